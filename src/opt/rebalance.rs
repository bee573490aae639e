//! Regroups chains of `+` and `^` so that the operands that arrive last are taken last.
//!
//! In `((late + a) + b) + c` the late operand passes three additions; in `((a + b) + c) + late`, one.
//! The earliest operands are joined first, as Huffman joins the rarest symbols.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use smallvec::SmallVec;

use super::target::Target;
use crate::ir::{BlockId, Function, Modular, Op, Value};

pub fn rebalance(function: &mut Function, target: &Target) {
    // Trips that run side by side hide each other's chains, and trees would take their registers.
    if function.is_lockstep {
        return;
    }
    let (uses, homes) = (function.use_counts(), function.homes());
    let mut is_inner = vec![false; function.instructions.len()];
    for value in function.placed().filter(|&value| is_link(function, value)) {
        for &argument in &function[value].arguments {
            is_inner[argument.index()] = function[argument].op == function[value].op
                && uses[argument.index()] == 1
                && homes[argument.index()] == homes[value.index()];
        }
    }
    let arrivals = vec![Arrival::default(); function.instructions.len()];
    let mut pass = Rebalancing { function, target, is_inner, arrivals };
    for block in pass.function.block_ids() {
        pass.block(block);
    }
}

fn is_link(function: &Function, value: Value) -> bool {
    matches!(function[value].op, Op::Add | Op::Xor | Op::Modular(Modular::Add, _))
        && function[value].ty.is_word()
}

/// When a value is ready, counted from the start of its block.
#[derive(Clone, Default)]
struct Arrival {
    cycle: u32,
    /// For a Boolean function, the words from which one operation could compute it.
    inputs: SmallVec<[Value; 3]>,
}

struct Rebalancing<'a> {
    function: &'a mut Function,
    target: &'a Target,
    is_inner: Vec<bool>,
    arrivals: Vec<Arrival>,
}

impl Rebalancing<'_> {
    fn block(&mut self, block: BlockId) {
        for value in std::mem::take(&mut self.function[block].body) {
            if self.is_inner[value.index()] {
                continue;
            }
            if is_link(self.function, value) {
                self.chain(block, value);
            } else {
                self.place(block, value);
            }
        }
        for value in &self.function[block].body {
            self.arrivals[value.index()] = Arrival::default();
        }
    }

    /// Rebuilds the chain that ends in `root`, out of its own instructions.
    fn chain(&mut self, block: BlockId, root: Value) {
        let (mut links, mut operands, mut pending) = (Vec::new(), Vec::new(), vec![root]);
        while let Some(value) = pending.pop() {
            if value == root || self.is_inner[value.index()] {
                links.push(value);
                pending.extend(self.function[value].arguments.iter().rev());
            } else {
                operands.push(value);
            }
        }
        let mut waiting: BinaryHeap<_> =
            operands.into_iter().map(|value| Reverse((self.cycle(value), value))).collect();
        let arity = if self.function[root].op == Op::Xor { self.target.logic_inputs } else { 2 };
        // An odd group goes first, so that all later ones are full.
        let mut group = (waiting.len() - 2) % (arity - 1) + 2;
        while let Some(Reverse((_, mut joined))) = waiting.pop().filter(|_| !links.is_empty()) {
            for (Reverse((_, next)), link) in (1..group).filter_map(|_| waiting.pop().zip(links.pop())) {
                let in_order = self.function.constant(joined).is_none();
                self.function[link].arguments =
                    if in_order { [joined, next] } else { [next, joined] }[..].into();
                self.function[block].body.push(link);
                self.arrivals[link.index()] = arrival(self.function, &self.arrivals, self.target, link);
                joined = link;
            }
            waiting.push(Reverse((self.cycle(joined), joined)));
            group = arity;
        }
    }

    fn place(&mut self, block: BlockId, value: Value) {
        self.arrivals[value.index()] = arrival(self.function, &self.arrivals, self.target, value);
        self.function[block].body.push(value);
    }

    fn cycle(&self, value: Value) -> u32 {
        self.arrivals[value.index()].cycle
    }
}

fn arrival(function: &Function, arrivals: &[Arrival], target: &Target, value: Value) -> Arrival {
    let (op, arguments) = function.parts(value);
    let after =
        |values: &[Value]| 1 + values.iter().map(|value| arrivals[value.index()].cycle).max().unwrap_or(0);
    if !matches!(op, Op::And | Op::Or | Op::Xor) {
        return Arrival { cycle: after(arguments), inputs: SmallVec::new() };
    }
    let is_complement = |value: &Value| {
        function.constant(*value).is_some_and(|mask| mask.count_ones() as u32 == function.bits(*value))
    };
    let inputs_through = |opened: &[Value]| {
        let mut inputs = SmallVec::<[Value; 3]>::new();
        for argument in arguments.iter().filter(|argument| !is_complement(argument)) {
            let inner = &arrivals[argument.index()].inputs;
            inputs.extend_from_slice(if opened.contains(argument) && !inner.is_empty() {
                inner
            } else {
                std::slice::from_ref(argument)
            });
        }
        inputs.sort();
        inputs.dedup();
        inputs
    };
    let choices = [arguments, &arguments[..1], &arguments[1..], &[]].map(inputs_through);
    let fitting = choices.into_iter().filter(|inputs| inputs.len() <= target.logic_inputs);
    let inputs = fitting.min_by_key(|inputs| after(inputs)).unwrap_or_default();
    Arrival { cycle: after(&inputs), inputs }
}
