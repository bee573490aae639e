//! Writes a function anew, with each protected operation once for every lane or once on a vector.
//!
//! The C compiler must never be able to prove two lanes equal. So whatever they have in common reaches each
//! but the first through a barrier, and so does whatever a loop carries.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::diagnostics::Span;
use crate::ir::{
    BlockId, Builder, Checkpoint, Edge, Exit, Flow, Function, FunctionId, Intrinsic, Op, Type, Value,
};
use crate::opt;
use crate::protect::{Redundancy, Scheme};

/// Where a function takes and gives a value for each lane.
#[derive(Clone, Default)]
pub(super) struct LaneSignature {
    pub(super) parameters: Vec<bool>,
    pub(super) results: Vec<(Type, bool)>,
    /// It is left as it is, and each lane calls it.
    pub(super) is_in_turn: bool,
}

/// What the copying of each function needs to know.
pub(super) struct Context<'a> {
    pub(super) redundancy: &'a Redundancy,
    /// Lane `k` reads the table that is `k` times this further on.
    pub(super) tables: usize,
    pub(super) functions: FxHashMap<FunctionId, LaneSignature>,
}

pub struct Copier<'a> {
    context: &'a Context<'a>,
    pub redundancy: &'a Redundancy,
    pub old: &'a Function,
    has_lanes: &'a [bool],
    vectors: &'a FxHashSet<Value>,
    flow: Flow,
    new: Function,
    pub block: BlockId,
    span: Span,
    /// For each old value: one value, one for each lane, or one vector.
    made: FxHashMap<Value, Vec<Value>>,
    /// The copies of shared values that this block has made.
    copies: FxHashMap<(Value, usize), Value>,
}

impl Builder for Copier<'_> {
    fn function(&self) -> &Function {
        &self.new
    }

    fn function_mut(&mut self) -> &mut Function {
        &mut self.new
    }

    fn position(&self) -> (BlockId, Span) {
        (self.block, self.span)
    }
}

/// Whether a constant is unlikely to be kept in a register.
fn is_immediate(ty: Type) -> bool {
    ty.is_word() && ty.bits() <= 32
}

impl<'a> Copier<'a> {
    pub fn run(
        context: &'a Context,
        id: FunctionId,
        old: &'a Function,
        has_lanes: &'a [bool],
        vectors: &'a FxHashSet<Value>,
    ) -> Function {
        let new =
            Function { name: old.name.clone(), span: old.span, is_test: old.is_test, ..Function::default() };
        let (redundancy, flow, (made, copies)) = (context.redundancy, Flow::of(old), Default::default());
        let (block, span) = (Function::ENTRY, old.span);
        let mut copier =
            Copier { context, redundancy, old, has_lanes, vectors, flow, new, block, span, made, copies };
        let results = &context.functions[&id].results;
        copier.new.results = copier.types(results);
        old.block_ids().for_each(|block| copier.add_block(block));
        for (value, uses) in (0..).map(Value).zip(old.use_counts()) {
            if uses > 0 && old[value].op.is_floating() {
                copier.add_floating(value);
            }
        }
        for block in copier.flow.order.clone() {
            copier.enter(block);
            old[block].body.iter().for_each(|&value| copier.instruction(value));
            copier.end(block, results);
        }
        opt::prune(&mut copier.new);
        copier.new
    }

    pub fn enter(&mut self, block: BlockId) {
        self.block = block;
        self.copies.clear();
    }

    pub fn has_lanes(&self, value: Value) -> bool {
        self.has_lanes[value.index()]
    }

    fn width(&self, has_lanes: bool) -> usize {
        if has_lanes { self.redundancy.lanes.into() } else { 1 }
    }

    fn types(&self, results: &[(Type, bool)]) -> Vec<Type> {
        results.iter().flat_map(|&(ty, has_lanes)| vec![ty; self.width(has_lanes)]).collect()
    }

    fn vector_type(&self, value: Value) -> Type {
        Type { lanes: self.redundancy.lanes, ..self.old[value].ty }
    }

    fn add_block(&mut self, block: BlockId) {
        self.new.add_block();
        for &parameter in &self.old[block].parameters {
            let types = match self.vectors.contains(&parameter) {
                true => vec![self.vector_type(parameter)],
                false => vec![self.old[parameter].ty; self.width(self.has_lanes(parameter))],
            };
            let made =
                types.into_iter().map(|ty| self.new.add_parameter(block, ty, self.old[parameter].span));
            self.made.insert(parameter, made.collect());
        }
    }

    fn add_floating(&mut self, value: Value) {
        let (op, ty) = (&self.old[value].op, self.old[value].ty);
        // A constant that stays in a register through a loop is state like any other.
        let is_copied = match op {
            Op::Constant(_) => !is_immediate(ty) && !self.flow.loops.is_empty(),
            _ => self.has_lanes(value),
        };
        let mut made = Vec::new();
        for lane in 0..self.width(is_copied) {
            let own = match *op {
                _ if lane > 0 && self.redundancy.scheme == Scheme::Eddi => made[0],
                Op::Slot(slot) => {
                    let slot = &self.old.slots[slot.index()];
                    let slot = self.new.add_slot(&slot.name, slot.ty.clone());
                    made.push(self.emit(Op::Slot(slot), &[], ty));
                    continue;
                }
                Op::Data(data) => {
                    self.emit(Op::Data((data.index() + lane * self.context.tables).into()), &[], ty)
                }
                _ => self.emit(op.clone(), &[], ty),
            };
            made.push(if lane > 0 { self.intrinsic(Intrinsic::Opaque, own) } else { own });
        }
        self.made.insert(value, made);
    }

    /// What one lane has for an old value.
    pub fn lane(&mut self, value: Value, lane: usize) -> Value {
        let made = &self.made[&value];
        if !self.vectors.contains(&value) && lane < made.len() {
            return made[lane];
        }
        let (first, ty) = (made[0], self.old[value].ty);
        if let Some(&copy) = self.copies.get(&(value, lane)) {
            return copy;
        }
        let copy = if self.vectors.contains(&value) {
            let lane = self.index(lane as u32);
            self.emit(Op::Intrinsic(Intrinsic::Lane), &[first, lane], ty)
        } else {
            self.intrinsic(Intrinsic::Opaque, first)
        };
        self.copies.insert((value, lane), copy);
        copy
    }

    pub fn lanes(&mut self, value: Value, has_lanes: bool) -> Vec<Value> {
        (0..self.width(has_lanes)).map(|lane| self.lane(value, lane)).collect()
    }

    fn vector(&mut self, value: Value) -> Value {
        if self.vectors.contains(&value) {
            return self.made[&value][0];
        }
        let (lanes, ty) = (self.lanes(value, true), self.vector_type(value));
        self.emit(Op::Intrinsic(Intrinsic::Pack), &lanes, ty)
    }

    /// One lane's copy of an operation that only computes or loads.
    pub fn compute(&mut self, value: Value, lane: usize) -> Value {
        let (op, arguments) = self.old.parts(value);
        let is_known =
            |argument: Value| self.old.constant(argument).is_some() && is_immediate(self.old[argument].ty);
        let varies = !arguments.iter().all(|&argument| is_known(argument));
        let lanes: Vec<usize> =
            arguments.iter().map(|&argument| if varies && is_known(argument) { 0 } else { lane }).collect();
        let arguments: Vec<Value> =
            arguments.iter().zip(lanes).map(|(&argument, lane)| self.lane(argument, lane)).collect();
        self.emit(op.clone(), &arguments, self.old[value].ty)
    }

    fn instruction(&mut self, value: Value) {
        let ((op, arguments), has_lanes) = (self.old.parts(value), self.has_lanes(value));
        self.span = self.old[value].span;
        let made = match *op {
            Op::TrapIf(kind) => return self.trap_if(kind, arguments[0]),
            Op::Store | Op::Copy(_) | Op::Fill => return self.write(value),
            Op::Call(callee) => self.call_lanes(callee, arguments),
            Op::Result(position) => self.result(value, arguments[0], position),
            _ if self.vectors.contains(&value) => {
                let arguments = arguments.iter().map(|&argument| match self.old.constant(argument) {
                    Some(_) if self.old[argument].ty == Type::COMPLEX => {
                        let (both, ty) = ([self.lane(argument, 0); 2], self.vector_type(argument));
                        self.emit(Op::Intrinsic(Intrinsic::Pack), &both, ty)
                    }
                    Some(_) => self.lane(argument, 0),
                    None => self.vector(argument),
                });
                let (arguments, ty) = (arguments.collect::<Vec<_>>(), self.vector_type(value));
                vec![self.emit(op.clone(), &arguments, ty)]
            }
            _ => {
                let made = (0..self.width(has_lanes)).map(|lane| self.compute(value, lane)).collect();
                self.after(op, made)
            }
        };
        self.made.insert(value, made);
    }

    /// Gives the values of all the results, one result after another.
    fn call_lanes(&mut self, callee: FunctionId, arguments: &[Value]) -> Vec<Value> {
        let lanes = &self.context.functions[&callee];
        let passed = arguments.iter().zip(&lanes.parameters).map(|(&argument, &has_lanes)| {
            let copies = self.lanes(argument, has_lanes);
            if self.old[argument].ty == Type::POINTER {
                copies
            } else {
                self.checkpoint(Checkpoint::Call, copies)
            }
        });
        let passed: Vec<Vec<Value>> = passed.collect();
        if !lanes.is_in_turn {
            let types = self.types(&lanes.results);
            return self.call(callee, &passed.concat(), &types);
        }
        let types: Vec<Type> = lanes.results.iter().map(|&(ty, _)| ty).collect();
        let calls = (0..self.width(true)).map(|lane| {
            self.call(callee, &passed.iter().map(|copies| copies[lane]).collect::<Vec<_>>(), &types)
        });
        let calls: Vec<Vec<Value>> = calls.collect();
        (0..types.len()).flat_map(|position| calls.iter().map(move |results| results[position])).collect()
    }

    fn result(&mut self, value: Value, call: Value, position: u32) -> Vec<Value> {
        let Op::Call(callee) = self.old[call].op else { unreachable!("a result is of a call") };
        let mut widths =
            self.context.functions[&callee].results.iter().map(|&(_, has_lanes)| self.width(has_lanes));
        let before: usize = widths.by_ref().take(position as usize).sum();
        let mut made =
            self.made[&call][before..][..widths.next().expect("the callee has this result")].to_vec();
        while made.len() < self.width(self.has_lanes(value)) {
            made.push(self.intrinsic(Intrinsic::Opaque, made[0]));
        }
        made
    }

    fn end(&mut self, block: BlockId, results: &[(Type, bool)]) {
        self.span = self.old[block].exit_span;
        let exit = match &self.old[block].exit {
            Exit::Jump(edge) => Exit::Jump(self.edge(block, edge)),
            Exit::Branch(condition, edges) => return self.branch(block, *condition, edges),
            Exit::Return(values) => Exit::Return(
                values.iter().zip(results).flat_map(|(&value, &(_, has))| self.lanes(value, has)).collect(),
            ),
            Exit::Trap(kind, shown) => {
                Exit::Trap(*kind, shown.iter().map(|&slot| self.lane(slot, 0)).collect())
            }
            Exit::Unreachable => Exit::Unreachable,
        };
        self.exit(exit);
    }

    pub fn edge(&mut self, from: BlockId, edge: &Edge) -> Edge {
        let mut arguments = Vec::new();
        for (&argument, &parameter) in edge.arguments.iter().zip(&self.old[edge.target].parameters) {
            if self.vectors.contains(&parameter) {
                arguments.push(self.vector(argument));
                continue;
            }
            // Otherwise one lane's counter may be worked out from another's.
            let ty = self.old[parameter].ty;
            let is_stepped = self.flow.dominates(edge.target, from)
                && argument != parameter
                && ty.is_word()
                && ty.bits() <= 64;
            for (lane, copy) in self.lanes(argument, self.has_lanes(parameter)).into_iter().enumerate() {
                arguments.push(if lane > 0 && is_stepped {
                    self.intrinsic(Intrinsic::Hide, copy)
                } else {
                    copy
                });
            }
        }
        Edge { target: edge.target, arguments }
    }
}
