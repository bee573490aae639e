//! Gives a loop that treats each byte of an array by itself a faster twin, whose trip covers several words.
//!
//! The twin runs first, and the loop does what is left. The copies of the body are packed afterwards,
//! like any other code.

use rustc_hash::FxHashMap;

use super::Units;
use crate::ir::{
    Address, BlockId, Builder, Comparison, Edge, Exit, Flow, Function, Op, Type, Unrolling, Value,
};
use crate::opt::{Appender, add_preheaders};

/// What one trip of the twin covers.
const BYTES: u32 = 16;

const LARGEST_BODY: usize = 48;

/// A loop of one block with no checks left, whose only parameter counts up by one.
struct Walk {
    block: BlockId,
    counter: Value,
    end: Value,
    exit: Edge,
    element_bytes: u32,
}

pub fn widen(function: &mut Function, units: &Units) -> bool {
    let (uses, homes) = (function.use_counts(), function.homes());
    let walks: Vec<Walk> =
        function.block_ids().filter_map(|block| Walk::of(function, block, &uses, &homes, units)).collect();
    if walks.is_empty() {
        return false;
    }
    add_preheaders(function);
    let flow = Flow::of(function);
    for mut walk in walks {
        // A loop that follows at once has just been given a preheader.
        walk.exit = function[walk.block].exit.edges()[1].clone();
        if let Some(entrance) = flow.headed_by(walk.block).and_then(|entered| flow.entrance(entered)) {
            walk.add_twin(function, entrance);
        }
    }
    true
}

impl Walk {
    fn of(
        function: &Function,
        block: BlockId,
        uses: &[u32],
        homes: &[Option<BlockId>],
        units: &Units,
    ) -> Option<Walk> {
        let (body, &[counter]) = (&function[block].body, &function[block].parameters[..]) else {
            return None;
        };
        let Exit::Branch(again, [back, exit]) = &function[block].exit else { return None };
        let (Op::Compare(Comparison::Less), &[next, end]) = function.parts(*again) else { return None };
        let is_outside = |value: Value| homes[value.index()] != Some(block);
        let counts = matches!(function.parts(next), (Op::Add, &[from, step])
            if from == counter && function.small_constant(step) == Some(1));
        if *back != (Edge { target: block, arguments: vec![next] })
            || !counts
            || function[counter].ty != Type::INDEX
            || !is_outside(end)
            || body.len() > LARGEST_BODY
            || function[block].unrolling == Unrolling::Never
        {
            return None;
        }
        let inner_uses = body
            .iter()
            .flat_map(|&value| &function[value].arguments)
            .filter(|&&argument| !is_outside(argument));
        let all_uses: u32 = body.iter().chain([&counter]).map(|value| uses[value.index()]).sum();
        // Besides the body, only the branch and its edge back use anything.
        if all_uses != inner_uses.count() as u32 + 2 {
            return None;
        }

        let is_index = |index: Value| match function.parts(index) {
            (Op::Add, &[a, b]) => a == counter && is_outside(b) || b == counter && is_outside(a),
            _ => index == counter,
        };
        let mut walk = Walk { block, counter, end, exit: exit.clone(), element_bytes: 0 };
        let mut accesses: Vec<(Address, bool)> = Vec::new();
        for &value in body {
            let ((op, arguments), width) = (function.parts(value), function.bits(value));
            if let Some((address, size)) = function.access(value) {
                let (Op::Offset, &[_, step]) = function.parts(address.base) else { return None };
                let (index, stride) = function.multiple(step).unwrap_or((step, 1));
                if !is_index(index) || stride != size || size > 2 {
                    return None;
                }
                walk.element_bytes = walk.element_bytes.max(size);
                accesses.push((address, *op == Op::Store));
                continue;
            }
            match op {
                Op::Offset | Op::Compare(_) => {}
                Op::Add if is_index(value) => {}
                Op::Gather(_) if function.multiple(value).is_some_and(|(index, _)| is_index(index)) => {}
                _ if width > 16
                    || arguments
                        .iter()
                        .any(|&argument| function.bits(argument) > 16 || function.bits(argument) == 1) =>
                {
                    return None;
                }
                Op::Add | Op::Subtract
                    if width == 8 && units.byte_adder || width == 16 && units.half_adder => {}
                Op::And | Op::Or | Op::Xor | Op::Gather(_) | Op::Matrix(_) => {}
                Op::Sbox(_) if units.table_pages > 0 => {}
                _ => return None,
            }
        }
        let mut stores = accesses.iter().filter(|(_, is_store)| *is_store).peekable();
        let is_alone = |(store, _): &(Address, bool)| {
            accesses.iter().all(|(other, _)| other == store || other.root != store.root)
        };
        (stores.peek().is_some() && stores.all(is_alone)).then_some(walk)
    }

    fn add_twin(&self, function: &mut Function, entrance: BlockId) {
        let (start, trips) = (function[entrance].exit.edges()[0].arguments[0], BYTES / self.element_bytes);
        let (span, twin, after) =
            (function[self.block].exit_span, function.add_block(), function.add_block());
        let to = |target: BlockId, counter: Value| Edge { target, arguments: vec![counter] };

        let mut code = Appender { function, block: entrance, span };
        let (zero, others) = (code.index(0), code.index(trips - 1));
        let (is_short, limit) =
            (code.compare(Comparison::Less, self.end, others), code.binary(Op::Subtract, self.end, others));
        let limit = code.select(is_short, zero, limit);
        let fits = code.compare(Comparison::Less, start, limit);
        code.exit(Exit::Branch(fits, [to(twin, start), to(self.block, start)]));

        code.block = twin;
        let first = code.function.add_parameter(twin, Type::INDEX, span);
        for trip in 0..trips {
            let mut copies =
                FxHashMap::from_iter([(self.counter, code.binary_constant(Op::Add, first, trip))]);
            for value in code.function[self.block].body.clone() {
                let original = code.function[value].clone();
                let arguments: Vec<Value> = original
                    .arguments
                    .iter()
                    .map(|argument| *copies.get(argument).unwrap_or(argument))
                    .collect();
                code.span = original.span;
                copies.insert(value, code.emit(original.op, &arguments, original.ty));
            }
        }
        code.span = span;
        let next = code.binary_constant(Op::Add, first, trips);
        let fits = code.compare(Comparison::Less, next, limit);
        code.exit(Exit::Branch(fits, [to(twin, next), Edge::to(after)]));

        code.block = after;
        let any_left = code.compare(Comparison::Less, next, self.end);
        code.exit(Exit::Branch(any_left, [to(self.block, next), self.exit.clone()]));
    }
}
