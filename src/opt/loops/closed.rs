//! Counted loops whose only way out is their test, at the end of a trip. They can be cut into pieces that run one after
//! another, which is how trips are split off and how they run together.

use rustc_hash::{FxHashMap, FxHashSet};

use super::nest::{Count, Evolution, Step};
use crate::ir::{Appender, BlockId, Builder, Edge, Exit, Flow, Function, Loop, Op, Type, Value};

pub struct Closed<'f> {
    pub evolution: Evolution<'f>,
    pub count: Count,
    pub latch: BlockId,
    /// For each value that it carries, if that is an induction.
    pub steps: Vec<Option<Step>>,
}

impl<'f> Closed<'f> {
    pub fn of(function: &Function, flow: &'f Flow, shape: &'f Loop) -> Option<Closed<'f>> {
        let [latch] = shape.latches[..] else { return None };
        let leaves = |&block: &BlockId| {
            function[block].exit.edges().iter().any(|edge| !flow.contains(shape, edge.target))
        };
        if !shape.blocks.iter().copied().filter(leaves).eq([latch]) {
            return None;
        }
        let evolution = Evolution::of(function, flow, shape)?;
        let steps = evolution.carried.iter().map(|carried| evolution.step(function, carried)).collect();
        Some(Closed { count: evolution.count(function)?, evolution, latch, steps })
    }

    pub fn starts(&self) -> Vec<Value> {
        self.evolution.carried.iter().map(|carried| carried.start).collect()
    }

    /// The carried values with each induction so many trips further on.
    pub fn advanced(&self, code: &mut Appender, carried: &[Value], trips: Value) -> Vec<Value> {
        self.inductions(|value| value).advanced(code, carried, trips)
    }

    /// For a function in which the values from outside have other names.
    pub fn inductions(&self, named: impl Fn(Value) -> Value) -> Inductions {
        let renamed = |step| match step {
            Step::Variable { step, descends } => Step::Variable { step: named(step), descends },
            constant => constant,
        };
        Inductions(self.steps.iter().map(|step| step.map(renamed)).collect())
    }

    /// What is carried after a piece of the loop. An induction is better worked out than waited for.
    pub fn reached(&self, advanced: &[Value], carried: &[Value]) -> Vec<Value> {
        (0..carried.len())
            .map(|at| if self.steps[at].is_some() { advanced[at] } else { carried[at] })
            .collect()
    }
}

pub struct Inductions(Vec<Option<Step>>);

impl Inductions {
    pub fn advanced(&self, code: &mut Appender, carried: &[Value], trips: Value) -> Vec<Value> {
        let moved = carried.iter().zip(&self.0).map(|(&value, step)| {
            let (step, op) = match *step {
                None => return value,
                Some(Step::Constant(step)) => (code.index(step), Op::Add),
                Some(Step::Variable { step, descends }) => {
                    (step, if descends { Op::Subtract } else { Op::Add })
                }
            };
            let trips = code.resize(trips, code.bits(step));
            let distance = code.binary(Op::Multiply, trips, step);
            code.binary(op, value, distance)
        });
        moved.collect()
    }
}

/// Makes each of some disjoint closed loops pass along its way out all that is read after it, so that a piece of it can do
/// the same. No edge passes a pointer, so it gives the headers of those whose pointers are read.
pub fn pass_values_out(function: &mut Function, loops: &[&Loop]) -> FxHashSet<BlockId> {
    let (homes, blocks, mut owners) =
        (function.homes(), function.block_ids(), vec![None; function.blocks.len()]);
    let mut exits = Vec::new();
    for (number, shape) in loops.iter().enumerate() {
        shape.blocks.iter().for_each(|block| owners[block.index()] = Some(number));
        let (exit, latch) = (function.add_block(), shape.latches[0]);
        let out = function[latch]
            .exit
            .edges_mut()
            .iter_mut()
            .find(|edge| edge.target != shape.header)
            .expect("it has a way out");
        function[exit].exit = Exit::Jump(std::mem::replace(out, Edge::to(exit)));
        function[exit].exit_span = function[latch].exit_span;
        exits.push(exit);
    }
    let (mut passed, mut with_pointers) = (FxHashMap::default(), FxHashSet::default());
    let mut outside = |function: &mut Function, value: Value, block: BlockId| {
        let owner = homes.get(value.index()).and_then(|home| owners[(*home)?.index()]);
        let Some(number) = owner.filter(|_| owners.get(block.index()) != Some(&owner)) else { return value };
        if function[value].ty == Type::POINTER {
            with_pointers.insert(loops[number].header);
            return value;
        }
        *passed.entry(value).or_insert_with(|| {
            function.add_parameter(exits[number], function[value].ty, function[value].span)
        })
    };
    for block in blocks.chain(exits.clone()) {
        for value in function[block].body.clone() {
            let arguments = function[value].arguments.clone().into_iter();
            function[value].arguments =
                arguments.map(|argument| outside(function, argument, block)).collect();
        }
        let mut exit = std::mem::take(&mut function[block].exit);
        exit.map_values(|value| outside(function, value, block));
        function[block].exit = exit;
    }
    let sources: FxHashMap<Value, Value> =
        passed.into_iter().map(|(value, parameter)| (parameter, value)).collect();
    for (shape, exit) in loops.iter().zip(exits) {
        let arguments: Vec<Value> =
            function[exit].parameters.iter().map(|parameter| sources[parameter]).collect();
        let edges = function[shape.latches[0]].exit.edges_mut().iter_mut();
        edges.filter(|edge| edge.target == exit).for_each(|edge| edge.arguments.clone_from(&arguments));
    }
    with_pointers
}
