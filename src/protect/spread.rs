//! Follows protection from its marks to all that is computed from them, through memory and calls.

use rustc_hash::{FxHashMap, FxHashSet};

use super::Redundancy;
use crate::ir::{Exit, Function, FunctionId, Module, Op, Protection, SlotId, Type, Value};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Item {
    Value(FunctionId, Value),
    Slot(FunctionId, SlotId),
    /// What any other root of a pointer points to.
    Behind(FunctionId, Value),
    Result(FunctionId, u32),
}

/// What has lanes.
pub struct Reach {
    is_whole: bool,
    protected: FxHashSet<Item>,
    /// The objects that exist in every lane: the protected ones, constants, and arguments that lanes are loaded from.
    copied: FxHashSet<Item>,
}

#[derive(Default)]
struct Graph {
    marked: Vec<Item>,
    constants: Vec<Item>,
    /// The objects of the kernel's caller.
    given: Vec<Item>,
    /// Each loaded value, and its object.
    loads: Vec<(Item, Item)>,
    flows: FxHashMap<Item, Vec<Item>>,
    /// The same object, as a caller and a callee know it.
    aliases: FxHashMap<Item, Vec<Item>>,
}

fn object(id: FunctionId, function: &Function, pointer: Value) -> Item {
    let root = function.root(pointer);
    if let Op::Slot(slot) = function[root].op { Item::Slot(id, slot) } else { Item::Behind(id, root) }
}

fn closure(mut pending: Vec<Item>, edges: &[&FxHashMap<Item, Vec<Item>>]) -> FxHashSet<Item> {
    let mut reached = FxHashSet::default();
    while let Some(item) = pending.pop() {
        if reached.insert(item) {
            pending.extend(edges.iter().filter_map(|edges| edges.get(&item)).flatten());
        }
    }
    reached
}

impl Reach {
    /// Takes the marks out of the module.
    pub fn of(module: &mut Module, redundancy: &Redundancy) -> Reach {
        let (order, mut reach) =
            (module.callees_first(), Reach::spread(module, redundancy, FxHashSet::default()));
        // Marks on constants are lost when those are folded, which must not leave the kernel with no protection.
        let is_reached =
            |&id: &FunctionId| module.function(id).placed().any(|value| reach.has_lanes(id, value));
        if !order.iter().any(is_reached) {
            reach = Reach::spread(module, redundancy, [module.entry].into_iter().collect());
        }
        for id in order {
            let Function { blocks, instructions, .. } = &mut module.functions[id.index()];
            for block in blocks {
                block.body.retain(|value| instructions[value.index()].op != Op::Protect);
            }
        }
        reach
    }

    /// From the marks, and from all the values of the `whole` functions.
    fn spread(module: &Module, redundancy: &Redundancy, mut whole: FxHashSet<FunctionId>) -> Reach {
        let mut graph = Graph::default();
        for id in module.callees_first().into_iter().rev().filter(|_| !redundancy.is_whole) {
            let function = module.function(id);
            let is_whole = whole.contains(&id) || function.protection.is_some();
            whole.extend(function.callees().filter(|_| is_whole));
            graph.add(module, id, is_whole);
        }
        let protected = closure(graph.marked, &[&graph.flows, &graph.aliases]);
        let given = closure(graph.given, &[&graph.aliases]);
        let loads =
            graph.loads.into_iter().filter(|(value, from)| protected.contains(value) && given.contains(from));
        let copied = closure(loads.map(|(_, from)| from).chain(graph.constants).collect(), &[&graph.aliases]);
        Reach { is_whole: redundancy.is_whole, protected, copied }
    }

    pub fn has_lanes(&self, id: FunctionId, value: Value) -> bool {
        self.is_whole || self.protected.contains(&Item::Value(id, value))
    }

    /// Whether what the pointer leads to is protected.
    pub fn holds_lanes(&self, id: FunctionId, function: &Function, pointer: Value) -> bool {
        self.is_whole || self.protected.contains(&object(id, function, pointer))
    }

    pub fn is_copied(&self, module: &Module, id: FunctionId, pointer: Value) -> bool {
        let function = module.function(id);
        self.holds_lanes(id, function, pointer) || self.copied.contains(&object(id, function, pointer))
    }

    /// Puts the lanes into the types of the module, which no pass can work on afterwards.
    pub fn write_types(&self, module: &mut Module, redundancy: &Redundancy) {
        let has = |item| self.is_whole || self.protected.contains(&item);
        for (id, function) in (0..).map(FunctionId).zip(&mut module.functions) {
            let values = (0..).zip(&mut function.instructions);
            let values =
                values.map(|(value, instruction)| (Item::Value(id, Value(value)), &mut instruction.ty));
            let results =
                (0..).zip(&mut function.results).map(|(position, ty)| (Item::Result(id, position), ty));
            for (_, ty) in values.chain(results).filter(|(item, ty)| has(*item) && **ty != Type::VOID) {
                ty.lanes = redundancy.lanes;
            }
            let slots = (0..function.slots.len()).map(SlotId::from).filter(|&slot| has(Item::Slot(id, slot)));
            function.protection = Some(Protection {
                slots: slots.collect(),
                lanes: Some(redundancy.lanes),
                ..Protection::default()
            });
        }
    }
}

impl Graph {
    fn flow(&mut self, from: Item, to: Item) {
        self.flows.entry(from).or_default().push(to);
    }

    fn add(&mut self, module: &Module, id: FunctionId, is_whole: bool) {
        let function = module.function(id);
        let own = |value: Value| Item::Value(id, value);
        for (value, instruction) in (0..).map(Value).zip(&function.instructions) {
            self.marked.extend(is_whole.then_some(own(value)));
            if instruction.ty == Type::POINTER && instruction.op != Op::Offset {
                match instruction.op {
                    Op::Data(_) => self.constants.push(object(id, function, value)),
                    Op::Parameter | Op::Load if id == module.entry => {
                        self.given.push(object(id, function, value))
                    }
                    _ => {}
                }
                self.marked.extend(is_whole.then(|| object(id, function, value)));
            }
        }
        function.placed().for_each(|value| self.add_instruction(module, id, value));
        for block in &function.blocks {
            for edge in block.exit.edges() {
                let pairs = edge.arguments.iter().zip(&function[edge.target].parameters);
                pairs.for_each(|(&argument, &parameter)| self.flow(own(argument), own(parameter)));
            }
            if let Exit::Return(values) = &block.exit {
                (0..)
                    .zip(values)
                    .for_each(|(position, &value)| self.flow(own(value), Item::Result(id, position)));
            }
        }
    }

    fn add_instruction(&mut self, module: &Module, id: FunctionId, value: Value) {
        let function = module.function(id);
        let (own, behind) = (|value| Item::Value(id, value), |pointer| object(id, function, pointer));
        match function.parts(value) {
            (Op::Protect, marked) => {
                // A constant is one value for all that use it, most of which the mark is not meant for.
                self.marked.extend(
                    marked.iter().copied().filter(|&value| !function[value].op.is_floating()).map(own),
                );
                self.marked.extend(function.pointers_read(value).map(behind));
            }
            (&Op::Call(callee), arguments) => {
                for (&argument, &parameter) in arguments.iter().zip(module.function(callee).parameters()) {
                    self.flow(own(argument), Item::Value(callee, parameter));
                    if function[argument].ty == Type::POINTER {
                        let (outer, inner) = (behind(argument), Item::Behind(callee, parameter));
                        self.aliases.entry(outer).or_default().push(inner);
                        self.aliases.entry(inner).or_default().push(outer);
                    }
                }
            }
            (&Op::Result(position), &[call]) if let Op::Call(callee) = function[call].op => {
                self.flow(Item::Result(callee, position), own(value));
            }
            (op, arguments) => {
                self.loads.extend((*op == Op::Load).then(|| (own(value), behind(arguments[0]))));
                let made = function.pointers_written(value).next().map_or(own(value), behind);
                let inputs =
                    arguments.iter().copied().map(own).chain(function.pointers_read(value).map(behind));
                inputs.for_each(|input| self.flow(input, made));
            }
        }
    }
}
