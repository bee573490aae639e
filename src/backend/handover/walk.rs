//! Loops that visit each byte of a region once, in the widest pieces that fit.

use std::collections::VecDeque;

use super::regions::Region;
use crate::ir::{Appender, Builder, Comparison, Edge, Exit, Op, Type, Unrolling, Value};

/// What is done with one piece, given its address in each bank and its type. It may give a word, which is zero if
/// all is well.
type Visit<'v> = &'v dyn Fn(&mut Appender, &[Value], Type) -> Option<Value>;

#[derive(Clone, Copy)]
pub struct Walk<'w> {
    /// A pointer to the start of each.
    pub banks: &'w [Value],
    pub widest: Type,
    /// The type in which what the visits give is gathered.
    pub word: Type,
    /// The pieces in a trip of the first loop.
    pub stretch: u32,
    pub unrolling: Unrolling,
    pub visit: Visit<'w>,
}

impl Walk<'_> {
    /// The OR of what the visits give. For a slice, `header` is asked for the address and the length.
    pub fn over(
        &self,
        code: &mut Appender,
        region: &Region,
        header: impl FnOnce(&mut Appender, u32) -> [Value; 2],
    ) -> Value {
        let (mut start, mut bytes, known) = match *region {
            Region::Fixed(ref bytes) => {
                (code.index(bytes.start), code.index(bytes.len() as u32), bytes.len() as u32)
            }
            Region::Slice { header: at, element_bytes } => {
                let [start, length] = header(code, at);
                (start, code.binary_constant(Op::Multiply, length, element_bytes), element_bytes)
            }
        };
        // With an unknown length, unrolling would add much code for the last few pieces.
        let walk = if matches!(region, Region::Fixed(_)) {
            *self
        } else {
            Walk { unrolling: Unrolling::Never, ..*self }
        };
        let mut found = code.constant(self.word, 0u8);
        let mut steps =
            vec![(self.widest, self.stretch), (self.widest, 1), (Type::INDEX, 1), (Type::word(8), 1)];
        steps.dedup();
        for (piece, count) in steps {
            let step = piece.size() * count;
            let trips = code.binary_constant(Op::Divide { signed: false }, bytes, step);
            found = walk.repeat(code, start, trips, (piece, count), found);
            if known.is_multiple_of(step) {
                break;
            }
            let done = code.binary_constant(Op::Multiply, trips, step);
            start = code.binary(Op::Add, start, done);
            bytes = code.binary_constant(Op::Remainder { signed: false }, bytes, step);
        }
        found
    }

    fn repeat(
        &self,
        code: &mut Appender,
        start: Value,
        trips: Value,
        (piece, count): (Type, u32),
        found: Value,
    ) -> Value {
        let [head, body, end] = [(); 3].map(|()| code.function.add_block());
        let [trip, earlier] =
            [Type::INDEX, self.word].map(|ty| code.function.add_parameter(head, ty, code.span));
        let zero = code.index(0);
        code.jump(head, vec![zero, found]);

        (code.block, code.function[head].unrolling) = (head, self.unrolling);
        let goes_on = code.compare(Comparison::Less, trip, trips);
        code.exit(Exit::Branch(goes_on, [body, end].map(Edge::to)));

        code.block = body;
        let distance = code.binary_constant(Op::Multiply, trip, piece.size() * count);
        let offset = code.binary(Op::Add, start, distance);
        let firsts: Vec<Value> =
            self.banks.iter().map(|&bank| code.binary(Op::Offset, bank, offset)).collect();
        let mut given = VecDeque::new();
        for number in 0..count {
            let copies: Vec<Value> =
                firsts.iter().map(|&first| code.offset(first, number * piece.size())).collect();
            given.extend((self.visit)(code, &copies, piece).map(|word| code.resize(word, self.word.bits())));
        }
        // A tree, since a chain would take a cycle for each piece.
        while given.len() > 1 {
            let either = code.binary(Op::Or, given[0], given[1]);
            given.drain(..2);
            given.push_back(either);
        }
        let found = given.pop_front().map_or(earlier, |word| code.binary(Op::Or, earlier, word));
        let next = code.binary_constant(Op::Add, trip, 1u8);
        code.jump(head, vec![next, found]);
        code.block = end;
        earlier
    }
}
