//! Splits arrays and records into scalars, and takes them out of memory.
//!
//! A slot is promoted when every access to it is at a constant offset. Block parameters are placed at
//! dominance frontiers, after Cytron, Ferrante, Rosen, Wegman and Zadeck, but only where a load asks.

use rustc_hash::{FxHashMap, FxHashSet};

use super::rewrite::rewrite;
use super::simplify::{Globals, Simplifier};
use crate::data;
use crate::ir::{Address, BlockId, Builder, Flow, Function, Op, Type, Value};

/// Copies of up to this many scalars are split whatever else touches the slot.
const SMALL_COPY: u64 = 256;

/// Whether any slot was promoted. Equal addresses must already be one value.
pub fn promote(function: &mut Function, globals: &Globals) -> bool {
    let mut slots = promotable(function);
    if slots.is_empty() {
        return false;
    }
    let touches = |value: Value| {
        matches!(function[value].op, Op::Copy(_) | Op::Fill)
            && function
                .pointers_read(value)
                .chain(function.pointers_written(value))
                .any(|pointer| slots.contains(&function.root(pointer)))
    };
    if function.placed().any(touches) {
        *function =
            rewrite(function, globals, &mut |new: &mut Simplifier, value: Value, arguments: &[Value]| {
                touches(value).then(|| split(new, &function[value].op, arguments))
            });
        slots = promotable(function);
        // Splitting may have fixed the offsets into more slots, whose copies are still whole.
        for value in function.placed().filter(|&value| matches!(function[value].op, Op::Copy(_) | Op::Fill)) {
            function[value].arguments.iter().for_each(|&pointer| _ = slots.remove(&function.root(pointer)));
        }
    }
    Renaming::new(function).run(&slots);
    true
}

fn promotable(function: &Function) -> FxHashSet<Value> {
    #[derive(Default)]
    struct Usage {
        accesses: u64,
        largest_copy: u64,
        escapes: bool,
    }
    let mut usages = FxHashMap::<Value, Usage>::default();
    for value in function.placed() {
        let (op, arguments) = function.parts(value);
        let count = || function.small_constant(arguments[2]).map_or(u64::MAX, u64::from);
        for pointer in function.pointers_read(value).chain(function.pointers_written(value)) {
            let address = Address::of(function, pointer);
            let usage = usages.entry(address.root).or_default();
            usage.escapes |= !address.is_fixed();
            match op {
                Op::Load | Op::Store => usage.accesses += 1,
                Op::Copy(element) => {
                    usage.largest_copy =
                        usage.largest_copy.max(count().saturating_mul(element.scalar_count()))
                }
                Op::Fill => usage.largest_copy = usage.largest_copy.max(count()),
                _ => usage.escapes = true,
            }
        }
    }
    for shown in function.blocks.iter().flat_map(|block| block.exit.operands()) {
        usages.remove(shown);
    }
    usages.retain(|&root, usage| {
        matches!(function[root].op, Op::Slot(_))
            && !usage.escapes
            && usage.largest_copy <= SMALL_COPY.max(2 * usage.accesses)
    });
    usages.into_keys().collect()
}

/// Emits a copy or a fill of a constant count as loads and stores, and gives the last of them.
pub fn split(new: &mut Simplifier, op: &Op, arguments: &[Value]) -> Value {
    let (destination, source) = (arguments[0], arguments[1]);
    let count = new.function().small_constant(arguments[2]).expect("only constant counts are split");
    let mut scalars = Vec::new();
    match op {
        // Every load comes first, since the two may overlap.
        Op::Copy(element) => {
            let mut fields = new.globals.fields.clone();
            data::Type::array(element.clone(), count).for_each_scalar(0, &mut |offset, scalar| {
                let pointer = new.offset(source, offset as u32);
                scalars
                    .extend(Type::of(scalar, &mut fields).map(|ty| (offset as u32, new.load(pointer, ty))));
            });
        }
        _ => scalars.extend((0..count).map(|index| (index * new.ty(source).size(), source))),
    }
    for (offset, scalar) in scalars {
        let pointer = new.offset(destination, offset);
        new.store(pointer, scalar);
    }
    destination
}

/// One scalar of a slot. An access that a failing check guards may have any offset, hence the type.
type Variable = (Value, u32, Type);

struct Renaming<'a> {
    function: &'a mut Function,
    flow: Flow,
    frontiers: Vec<Vec<BlockId>>,
    at_exit: FxHashMap<(Variable, BlockId), Value>,
    at_entry: FxHashMap<(Variable, BlockId), Value>,
    stored_in: FxHashMap<Variable, Vec<BlockId>>,
    /// For a set of storing blocks, the blocks where different stores meet.
    meetings: FxHashMap<Vec<BlockId>, FxHashSet<BlockId>>,
    /// New parameters whose edges have no argument yet.
    unfilled: std::collections::VecDeque<(Variable, BlockId)>,
}

impl<'a> Renaming<'a> {
    fn new(function: &'a mut Function) -> Self {
        let flow = Flow::of(function);
        let mut frontiers = vec![Vec::new(); function.blocks.len()];
        for &block in &flow.order {
            for &predecessor in flow.predecessors(block) {
                for above in std::iter::successors(Some(predecessor), |&below| flow.dominator(below)) {
                    if Some(above) == flow.dominator(block) || frontiers[above.index()].last() == Some(&block)
                    {
                        break;
                    }
                    frontiers[above.index()].push(block);
                }
            }
        }
        let (at_exit, at_entry, stored_in, meetings, unfilled) = Default::default();
        Renaming { function, flow, frontiers, at_exit, at_entry, stored_in, meetings, unfilled }
    }

    fn run(mut self, slots: &FxHashSet<Value>) {
        let mut replacements = FxHashMap::default();
        let mut exposed = Vec::new();
        for &block in &self.flow.order {
            let mut body = std::mem::take(&mut self.function[block].body);
            body.retain(|&value| {
                let Some((address, _)) =
                    self.function.access(value).filter(|(address, _)| slots.contains(&address.root))
                else {
                    return true;
                };
                let stored = self.function[value].arguments.get(1).copied();
                let variable = (address.root, address.constant, self.function[stored.unwrap_or(value)].ty);
                match (stored, self.at_exit.get(&(variable, block))) {
                    (Some(stored), earlier) => {
                        self.stored_in
                            .entry(variable)
                            .or_default()
                            .extend(earlier.is_none().then_some(block));
                        self.at_exit.insert((variable, block), stored);
                    }
                    (None, Some(&stored)) => _ = replacements.insert(value, stored),
                    (None, None) => exposed.push((value, variable, block)),
                }
                false
            });
            self.function[block].body = body;
        }
        for (load, variable, block) in exposed {
            replacements.insert(load, self.on_entry(variable, block));
        }
        // First in, first out, so that each edge gets its arguments in the order of the parameters.
        while let Some((variable, block)) = self.unfilled.pop_front() {
            let mut predecessors = self.flow.predecessors(block).to_vec();
            predecessors.dedup();
            for from in predecessors {
                let value = self
                    .at_exit
                    .get(&(variable, from))
                    .copied()
                    .unwrap_or_else(|| self.on_entry(variable, from));
                let edges = self.function[from].exit.edges_mut().iter_mut();
                edges.filter(|edge| edge.target == block).for_each(|edge| edge.arguments.push(value));
            }
        }
        self.function.replace_uses(&replacements);
    }

    fn on_entry(&mut self, variable: Variable, mut block: BlockId) -> Value {
        let stored_in = self.stored_in.get(&variable).map_or(&[][..], Vec::as_slice);
        if !self.meetings.contains_key(stored_in) {
            let (mut meetings, mut pending) = (FxHashSet::default(), stored_in.to_vec());
            while let Some(block) = pending.pop() {
                pending.extend(
                    self.frontiers[block.index()].iter().filter(|&&meeting| meetings.insert(meeting)),
                );
            }
            self.meetings.insert(stored_in.to_vec(), meetings);
        }
        let (meetings, span) = (&self.meetings[stored_in], self.function[variable.0].span);
        let mut passed = Vec::new();
        let value = loop {
            if let Some(&known) = self.at_entry.get(&(variable, block)) {
                break known;
            }
            passed.push(block);
            if meetings.contains(&block) {
                self.unfilled.push_back((variable, block));
                break self.function.add_parameter(block, variable.2, span);
            }
            let Some(above) = self.flow.dominator(block) else {
                break self.function.define(Op::Constant(0u8.into()), &[], variable.2, span);
            };
            if let Some(&stored) = self.at_exit.get(&(variable, above)) {
                break stored;
            }
            block = above;
        };
        self.at_entry.extend(passed.into_iter().map(|block| ((variable, block), value)));
        value
    }
}
