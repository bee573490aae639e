//! Where lanes meet: to be compared, or to vote.

use super::copier::Copier;
use crate::data::TrapKind;
use crate::ir::{Address, BlockId, Builder, Checkpoint, Edge, Exit, Intrinsic, Op, Type, Value};
use crate::protect::Scheme;

impl Copier<'_> {
    fn checks(&self, place: Checkpoint) -> bool {
        self.redundancy
            .checkpoints
            .as_ref()
            .map_or(place == Checkpoint::Branch, |places| places.contains(&place))
    }

    fn votes(&self) -> bool {
        self.redundancy.lanes > 2
    }

    /// Gives the values that the lanes go on with.
    pub fn checkpoint(&mut self, place: Checkpoint, lanes: Vec<Value>) -> Vec<Value> {
        if self.checks(place) { self.meet(lanes) } else { lanes }
    }

    fn meet(&mut self, lanes: Vec<Value>) -> Vec<Value> {
        match lanes[..] {
            [_] => lanes,
            [a, b] => {
                let differ = self.emit(Op::Intrinsic(Intrinsic::Differ), &[a, b], Type::BOOL);
                self.emit(Op::TrapIf(TrapKind::Fault), &[differ], Type::VOID);
                lanes
            }
            _ => (0..lanes.len())
                .map(|lane| self.vote([0, 1, 2].map(|next| lanes[(lane + next) % lanes.len()])))
                .collect(),
        }
    }

    /// The majority, bit by bit. Barriers keep each lane's vote its own.
    fn vote(&mut self, three: [Value; 3]) -> Value {
        let ty = self.ty(three[0]);
        let [a, b, c] = three.map(|value| {
            let word = if ty.is_float() {
                self.emit(Op::Reinterpret, &[value], Type::word(ty.bits()))
            } else {
                value
            };
            self.intrinsic(Intrinsic::Opaque, word)
        });
        let (both, either) = (self.binary(Op::And, a, b), self.binary(Op::Or, a, b));
        let settled = self.binary(Op::And, either, c);
        let majority = self.binary(Op::Or, both, settled);
        if ty.is_float() { self.emit(Op::Reinterpret, &[majority], ty) } else { majority }
    }

    /// What follows an operation that gives a value.
    pub fn after(&mut self, op: &Op, lanes: Vec<Value>) -> Vec<Value> {
        if *op == Op::Load {
            return self.checkpoint(Checkpoint::Load, lanes);
        }
        // A lane that is outvoted on a bounds check must not use its own index.
        if *op == Op::Intrinsic(Intrinsic::Index) && self.votes() && lanes.len() > 1 {
            let indices = lanes.iter().map(|&lane| self.function()[lane].arguments[0]).collect();
            return self
                .meet(indices)
                .into_iter()
                .map(|index| self.intrinsic(Intrinsic::Index, index))
                .collect();
        }
        lanes
    }

    /// A store, a copy or a fill.
    pub fn write(&mut self, value: Value) {
        let (old, has_lanes) = (self.old, self.has_lanes(value));
        let ((op, arguments), is_eddi) = (old.parts(value), self.redundancy.scheme == Scheme::Eddi);
        let base = Address::of(old, arguments[0]).base;
        if let (Op::Offset, &[_, bytes]) = old.parts(base)
            && !is_eddi
            && !self.votes()
        {
            let offsets = self.lanes(bytes, self.has_lanes(bytes));
            self.checkpoint(Checkpoint::Store, offsets);
        }
        let operands = arguments.iter().enumerate().map(|(position, &argument)| {
            let is_count = position == 2;
            if old.constant(argument).is_some() && (is_count || is_eddi) {
                return vec![self.lane(argument, 0); self.redundancy.lanes.into()];
            }
            match self.lanes(argument, has_lanes) {
                lanes if old[argument].ty == Type::POINTER && !is_eddi => lanes,
                lanes if is_count && self.votes() => self.meet(lanes),
                lanes => self.checkpoint(Checkpoint::Store, lanes),
            }
        });
        let operands: Vec<Vec<Value>> = operands.collect();
        for lane in 0..if is_eddi { 1 } else { operands[0].len() } {
            self.emit(op.clone(), &operands.iter().map(|lanes| lanes[lane]).collect::<Vec<_>>(), Type::VOID);
        }
    }

    /// The lanes of a condition, after any vote.
    fn conditions(&mut self, condition: Value) -> Vec<Value> {
        let lanes = self.lanes(condition, self.has_lanes(condition));
        if self.votes() { self.meet(lanes) } else { lanes }
    }

    /// The second lane's condition, computed again in this block so that it need not wait in a register.
    fn second(&mut self, condition: Value, lanes: &[Value]) -> Value {
        let is_comparison = matches!(self.old[condition].op, Op::Compare(_) | Op::FloatCompare(_));
        if is_comparison && !self.votes() { self.compute(condition, 1) } else { lanes[1] }
    }

    /// Each lane guards its own memory, so two are tested whatever the checkpoints are.
    pub fn trap_if(&mut self, kind: TrapKind, condition: Value) {
        let lanes = self.conditions(condition);
        self.emit(Op::TrapIf(kind), &lanes[..lanes.len().min(2)], Type::VOID);
        if lanes.len() > 1 {
            let second = self.second(condition, &lanes);
            self.emit(Op::TrapIf(TrapKind::Fault), &[second], Type::VOID);
        }
    }

    pub fn branch(&mut self, from: BlockId, condition: Value, edges: &[Edge; 2]) {
        let (lanes, here) = (self.conditions(condition), self.block);
        let mut is_confirmed = lanes.len() > 1 && self.checks(Checkpoint::Branch);
        if self.redundancy.scheme == Scheme::Eddi && std::mem::take(&mut is_confirmed) {
            self.meet(lanes.clone());
        }
        let edges = [0, 1].map(|side| {
            let between = self.function_mut().add_block();
            self.enter(between);
            if is_confirmed {
                let second = self.second(condition, &lanes);
                let disagrees = if side == 0 { self.not(second) } else { second };
                self.emit(Op::TrapIf(TrapKind::Fault), &[disagrees], Type::VOID);
            }
            let onward = self.edge(from, &edges[side]);
            self.exit(Exit::Jump(onward));
            Edge::to(between)
        });
        self.enter(here);
        self.exit(Exit::Branch(lanes[0], edges));
    }
}
