//! The one analysis of a loop: what it carries, how each value moves from trip to trip, and how many trips it makes.
//!
//! However the source spells a loop, it comes to this form: *inductions*, which each trip changes by a constant; values
//! that are [`Affine`] in those and in what the loop does not change; and a [`Count`]. So no transformation knows
//! whether a loop runs up or down, or where its test is.
//!
//! ```text
//! block1(v1: u32):                    v1 is an induction of step -1, from `n`
//!     v2: u32 = add v1, 0xffffffff    v2 = v1 - 1, of stride -1
//!     v3: u1 = less 0, v2             it is passed n - 1 times
//!     branch v3, block1(v2), block2()
//! ```

use std::sync::Arc;

use dashu_int::UBig;
use rustc_hash::{FxHashMap, FxHashSet};

pub use super::affine::Affine;
pub use super::count::Count;
use crate::data::Field;
use crate::ir::{BlockId, Edge, Exit, Flow, Function, Loop, Op, Value, evaluate};

/// What an outermost loop and an inner one are taken to make, if their counts are not known.
const USUAL_TRIPS: [u32; 2] = [512, 32];

/// A loop that is entered along one edge.
pub struct Evolution<'f> {
    pub flow: &'f Flow,
    pub shape: &'f Loop,
    pub entrance: BlockId,
    /// By the header's parameters.
    pub carried: Vec<Carried>,
    /// What the loop defines, each with its form if it is a sum or a multiple.
    own: FxHashMap<Value, Option<Affine>>,
    /// Those of the inductions.
    steps: FxHashMap<Value, u32>,
}

#[derive(Clone, Copy)]
pub struct Carried {
    pub parameter: Value,
    pub start: Value,
    /// Unless the ways back pass different values.
    pub next: Option<Value>,
}

#[derive(Clone, Copy)]
pub enum Step {
    Constant(u32),
    Variable { step: Value, descends: bool },
}

/// A way out that every trip comes to.
#[derive(Clone, Copy)]
pub struct Test {
    pub block: BlockId,
    pub condition: Value,
    pub stays_if: bool,
}

impl<'f> Evolution<'f> {
    pub fn of(function: &Function, flow: &'f Flow, shape: &'f Loop) -> Option<Evolution<'f>> {
        let edges =
            |block: BlockId| function[block].exit.edges().iter().filter(|edge| edge.target == shape.header);
        let entrance = flow.entrance(shape)?;
        let (first, back) =
            (edges(entrance).next()?, Vec::from_iter(shape.latches.iter().copied().flat_map(edges)));
        let carried = function[shape.header].parameters.iter().enumerate().map(|(position, &parameter)| {
            let next = Some(back[0].arguments[position]);
            let next = next.filter(|&next| back.iter().all(|edge| edge.arguments[position] == next));
            Carried { parameter, start: first.arguments[position], next }
        });
        let (own, steps) = Default::default();
        let mut evolution = Evolution { flow, shape, entrance, carried: carried.collect(), own, steps };
        for block in shape.blocks.iter().map(|&block| &function[block]) {
            for &value in block.parameters.iter().chain(&block.body) {
                let form = Affine::of(function, value, |argument| Some(evolution.form(function, argument)));
                evolution.own.insert(value, form);
            }
        }
        for &Carried { parameter, next, .. } in &evolution.carried {
            let form = next.and_then(|next| evolution.own.get(&next)?.as_ref());
            let step =
                form.filter(|form| form.terms[..] == [(parameter, 1)]).map(|form| (parameter, form.constant));
            evolution.steps.extend(step);
        }
        Some(evolution)
    }

    /// The loop that is this block alone, if it is one.
    pub fn of_block(function: &Function, flow: &'f Flow, block: BlockId) -> Option<Evolution<'f>> {
        Evolution::of(function, flow, flow.headed_by(block).filter(|shape| shape.blocks.len() == 1)?)
    }

    pub fn defines(&self, value: Value) -> bool {
        self.own.contains_key(&value)
    }

    pub fn instructions(&self, function: &Function) -> impl Iterator<Item = Value> {
        self.shape.blocks.iter().flat_map(|&block| &function[block].body).copied()
    }

    /// A value in terms of those that are no sums or multiples, or that come from outside.
    pub fn form(&self, function: &Function, value: Value) -> Affine {
        self.own.get(&value).cloned().flatten().unwrap_or_else(|| Affine::term(function, value))
    }

    /// What each trip adds to a 32-bit word or a pointer, modulo 2^32.
    pub fn stride(&self, value: Value) -> Option<u32> {
        match self.own.get(&value) {
            Some(Some(form)) => self.stride_of(form),
            Some(None) => self.steps.get(&value).copied(),
            None => Some(0),
        }
    }

    /// Whether it is a sum of multiples of the inductions and of values from outside.
    pub fn is_index(&self, value: Value) -> bool {
        self.defines(value) && self.stride(value).is_some()
    }

    /// What each trip adds to a carried word of any width, if that is always the same.
    pub fn step(&self, function: &Function, carried: &Carried) -> Option<Step> {
        if let Some(stride) = self.stride(carried.parameter) {
            return Some(Step::Constant(stride));
        }
        let (op, step) = match function.parts(carried.next?) {
            (op @ (Op::Add | Op::Subtract), &[from, step]) if from == carried.parameter => (op, step),
            (op @ Op::Add, &[step, from]) if from == carried.parameter => (op, step),
            _ => return None,
        };
        (function[step].ty.is_word() && !self.defines(step))
            .then_some(Step::Variable { step, descends: *op == Op::Subtract })
    }

    pub fn stride_of(&self, sum: &Affine) -> Option<u32> {
        sum.terms.iter().try_fold(0u32, |sum, &(value, factor)| {
            Some(sum.wrapping_add(factor.wrapping_mul(self.stride(value)?)))
        })
    }

    /// What a value that has a stride is in the first trip, in terms of values from outside.
    pub fn first(&self, function: &Function, value: Value) -> Affine {
        self.form(function, value).substituted(|term| {
            let induction = self.carried.iter().find(|carried| carried.parameter == term);
            Affine::term(function, induction.map_or(term, |carried| carried.start))
        })
    }

    /// The roots of the memory that it may write.
    pub fn written(&self, function: &Function) -> FxHashSet<Value> {
        self.instructions(function)
            .flat_map(|value| function.pointers_written(value))
            .map(|it| function.root(it))
            .collect()
    }

    /// The `sources`, and what one trip computes from them, also through the loops within it.
    pub fn computed_from(
        &self,
        function: &Function,
        sources: impl IntoIterator<Item = Value>,
    ) -> FxHashSet<Value> {
        let mut found: FxHashSet<Value> = sources.into_iter().collect();
        loop {
            let count = found.len();
            for block in self.shape.blocks.iter().map(|&block| &function[block]) {
                for &value in &block.body {
                    found.extend(
                        function[value].arguments.iter().any(|it| found.contains(it)).then_some(value),
                    );
                }
                let is_inner = |edge: &&Edge| {
                    edge.target != self.shape.header && self.flow.contains(self.shape, edge.target)
                };
                for edge in block.exit.edges().iter().filter(is_inner) {
                    for (argument, &parameter) in edge.arguments.iter().zip(&function[edge.target].parameters)
                    {
                        found.extend(found.contains(argument).then_some(parameter));
                    }
                }
            }
            if found.len() == count || self.shape.blocks.len() == 1 {
                return found;
            }
        }
    }

    /// The values that may differ from trip to trip, if all trips take the same branches.
    pub fn varying(&self, function: &Function) -> FxHashSet<Value> {
        let written = self.written(function);
        let reloads = |&value: &Value| {
            function.pointers_read(value).any(|pointer| written.contains(&function.root(pointer)))
        };
        self.computed_from(
            function,
            self.instructions(function).filter(reloads).chain(self.carried.iter().map(|it| it.parameter)),
        )
    }

    pub fn is_always_run(&self, block: BlockId) -> bool {
        self.shape.latches.iter().all(|&latch| self.flow.dominates(block, latch))
    }

    pub fn tests(&self, function: &Function) -> impl Iterator<Item = Test> {
        self.shape.blocks.iter().copied().filter(|&block| self.is_always_run(block)).filter_map(|block| {
            let Exit::Branch(condition, edges) = &function[block].exit else { return None };
            let leaving = edges.iter().position(|edge| !self.flow.contains(self.shape, edge.target))?;
            Some(Test { block, condition: *condition, stays_if: leaving == 1 })
        })
    }

    pub fn count(&self, function: &Function) -> Option<Count> {
        self.tests(function).find_map(|test| Count::of(function, self, test))
    }

    /// How often the header runs at most, if a constant says so.
    pub fn most_trips(&self, function: &Function) -> Option<u32> {
        self.known_trips(function).or_else(|| self.count(function)?.passes_if_any(function)?.checked_add(1))
    }

    /// The same, if only another way out can make it fewer.
    pub fn known_trips(&self, function: &Function) -> Option<u32> {
        self.count(function)?.known_passes(function)?.checked_add(1)
    }

    /// The same, or a guess.
    pub fn usual_trips(&self, function: &Function) -> u32 {
        let guess = USUAL_TRIPS[usize::from(self.shape.depth > 1)];
        self.most_trips(function).or(function[self.shape.header].usual_trips).unwrap_or(guess)
    }

    /// For a loop that is tested at its one latch: the edge back, and the way out.
    pub fn edges<'e>(&self, function: &'e Function) -> [&'e Edge; 2] {
        let edges = function[self.shape.latches[0]].exit.edges();
        let back = usize::from(edges[1].target == self.shape.header);
        [&edges[back], &edges[1 - back]]
    }

    /// The values that follow from the number of the trip alone, by any operations.
    pub fn determined(&self, function: &Function) -> FxHashSet<Value> {
        let mut counters = self.carried.clone();
        counters.retain(|carried| function.constant(carried.start).is_some());
        loop {
            let mut known: FxHashSet<Value> = counters.iter().map(|counter| counter.parameter).collect();
            let has = |known: &FxHashSet<Value>, value| {
                known.contains(&value) || function.constant(value).is_some()
            };
            for value in self.instructions(function) {
                let (op, arguments) = function.parts(value);
                // An offset from a pointer is as good as known when its count of bytes is.
                let varying = &arguments[usize::from(*op == Op::Offset)..];
                if op.is_pure() && varying.iter().all(|&argument| has(&known, argument)) {
                    known.insert(value);
                }
            }
            let count = counters.len();
            counters.retain(|counter| counter.next.is_some_and(|next| has(&known, next)));
            if counters.len() == count {
                return known;
            }
        }
    }

    /// How often the header runs at most, found by running what decides it: for counters that double or halve, and
    /// those of any width. Past `most` it gives one more than that.
    pub fn trips_by_running(
        &self,
        function: &Function,
        determined: &FxHashSet<Value>,
        fields: &[Arc<Field>],
        most: usize,
    ) -> Option<usize> {
        let tests: Vec<Test> =
            self.tests(function).filter(|test| determined.contains(&test.condition)).collect();
        let (mut needed, mut pending) =
            (FxHashSet::default(), Vec::from_iter(tests.iter().map(|test| test.condition)));
        while let Some(value) = pending.pop() {
            if needed.insert(value) {
                pending.extend(&function[value].arguments);
                pending.extend(
                    self.carried.iter().find(|carried| carried.parameter == value).and_then(|it| it.next),
                );
            }
        }
        let steps: Vec<Value> = self.instructions(function).filter(|value| needed.contains(value)).collect();
        let counters: Vec<&Carried> =
            self.carried.iter().filter(|it| needed.contains(&it.parameter)).collect();
        let mut values = FxHashMap::<Value, UBig>::default();
        for trip in (1..=most).take_while(|_| !tests.is_empty()) {
            let given = counters.iter().map(|counter| {
                let from = if trip == 1 { counter.start } else { counter.next? };
                Some((counter.parameter, function.constant(from).or(values.get(&from))?.clone()))
            });
            values.extend(given.collect::<Option<Vec<_>>>()?);
            for &value in &steps {
                let (op, arguments) = function.parts(value);
                let inputs = arguments.iter().map(|&input| function.constant(input).or(values.get(&input)));
                let inputs: Vec<&UBig> = inputs.collect::<Option<_>>()?;
                let result = evaluate(op, &inputs, function[arguments[0]].ty, function[value].ty, fields)?;
                values.insert(value, result);
            }
            if tests.iter().any(|test| values[&test.condition].is_one() != test.stays_if) {
                return Some(trip);
            }
        }
        (!tests.is_empty()).then_some(most + 1)
    }
}
