//! The narrow operations that could share a word, and the words that they form by themselves.
//!
//! Neighbouring loads and the fields of one word sit side by side from the start. The same operation
//! on operands that sit alike sits alike in turn.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::replace::width_up_to;
use crate::ir::{Address, BlockId, Flow, Function, Gather, Matrix, Op, Run, Value};
use crate::opt::target::Units;

/// The width of the words that lanes are packed into.
pub const WORD: u32 = 32;

pub const WIDEST_LANE: u32 = 16;

/// A sum of more terms than this is left alone.
const MOST_TERMS: usize = 16;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    /// Of any number of terms.
    Xor,
    Binary(Op),
    /// Any table with this many input bits.
    Lookup(u32),
    Scale(Arc<Matrix>),
    /// A rearrangement of one narrow value, of this width.
    Move(Gather, u32),
    /// Its operands are what each edge passes.
    Parameter,
    Store,
}

/// What must agree for two operations to share a word.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Shape {
    pub kind: Kind,
    pub block: BlockId,
    pub width: u32,
}

pub struct Lane {
    pub shape: Shape,
    pub operands: SmallVec<[Value; 2]>,
}

/// A place in one of the words that values form by themselves.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Seat {
    pub word: u32,
    pub lane: u32,
    pub capacity: u32,
}

/// What tells one such word from another.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Key {
    /// The base, the word, the width and the alignment of loads or of fields.
    Stored(BlockId, Value, [u32; 3]),
    /// The operands' words with how far each is turned against the first, and which part of the lanes.
    Computed(Shape, SmallVec<[(u32, u32); 2]>, u32),
}

#[derive(Default)]
pub struct NarrowOperations {
    pub operations: FxHashMap<Value, Lane>,
    pub seats: FxHashMap<Value, Seat>,
    /// The lanes of each word, if it is made by an operation.
    pub words: Vec<Vec<Value>>,
    /// For each value that only XORs a constant into another, the two. The constant follows the packing.
    pub tinted: FxHashMap<Value, (Value, u32)>,
    /// For each block, the edges that lead to it: where each starts, and its position there.
    pub incoming: Vec<Vec<(BlockId, usize)>>,
    numbers: FxHashMap<(Key, u32), u32>,
    occupants: FxHashMap<(Key, u32), u32>,
}

impl NarrowOperations {
    pub fn of(function: &Function, flow: &Flow, uses: &[u32], units: &Units) -> NarrowOperations {
        let mut lanes = NarrowOperations {
            incoming: vec![Vec::new(); function.blocks.len()],
            ..NarrowOperations::default()
        };
        for &block in &flow.order {
            for (position, edge) in function[block].exit.edges().iter().enumerate() {
                lanes.incoming[edge.target.index()].push((block, position));
            }
        }
        let is_narrow =
            |&value: &Value| width_up_to(function, value, WIDEST_LANE).is_some_and(|bits| bits > 2);
        for &block in &flow.order {
            for (position, &parameter) in function[block].parameters.iter().enumerate() {
                if block != Function::ENTRY && is_narrow(&parameter) {
                    let passed = |&(from, edge): &(BlockId, usize)| {
                        function[from].exit.edges()[edge].arguments[position]
                    };
                    let operands = lanes.incoming[block.index()].iter().map(passed).collect();
                    let shape = Shape { kind: Kind::Parameter, block, width: function.bits(parameter) };
                    lanes.add(parameter, Lane { shape, operands }, units);
                }
            }
            for value in function[block].body.iter().copied().filter(is_narrow) {
                lanes.visit(function, block, value, uses, units);
            }
        }
        let NarrowOperations { words, operations, .. } = &mut lanes;
        words.iter_mut().for_each(|word| word.retain(|member| operations.contains_key(member)));
        lanes
    }

    /// The value without the constant that is XORed into it.
    pub fn plain(&self, value: Value) -> Value {
        self.tinted.get(&value).map_or(value, |&(plain, _)| plain)
    }

    fn visit(&mut self, function: &Function, block: BlockId, value: Value, uses: &[u32], units: &Units) {
        let ((op, arguments), width) = (function.parts(value), function.bits(value));
        if let Some((source, from)) = stored_at(function, value) {
            let (index, capacity) = (from / width, capacity(width));
            let block = if *op == Op::Load { block } else { Function::ENTRY };
            let key = Key::Stored(block, source, [index / capacity, width, from % width]);
            return self.seat(value, key, index % capacity, capacity);
        }
        let mut operands = SmallVec::from(arguments);
        let has_adder = width == 8 && units.byte_adder || width == 16 && units.half_adder;
        let kind = match (op, arguments) {
            (Op::Xor, &[term, constant]) if let Some(constant) = function.small_constant(constant) => {
                let (plain, earlier) = self.tinted.get(&term).copied().unwrap_or((term, 0));
                self.tinted.insert(value, (plain, earlier ^ constant));
                return;
            }
            (Op::Xor, _) => {
                operands.clear();
                for &term in arguments {
                    let is_inner = |lane: &Lane| {
                        (&lane.shape.kind, lane.shape.block) == (&Kind::Xor, block)
                            && lane.operands.len() < MOST_TERMS / 2
                            && uses[term.index()] == 1
                    };
                    match self.operations.get(&term).is_some_and(is_inner) {
                        true => operands
                            .extend(self.operations.remove(&term).into_iter().flat_map(|lane| lane.operands)),
                        false => operands.push(term),
                    }
                }
                Kind::Xor
            }
            (Op::And | Op::Or, _) => Kind::Binary(op.clone()),
            (Op::Add, _) if has_adder => Kind::Binary(Op::AddLanes(width)),
            (Op::Subtract, _) if has_adder => Kind::Binary(Op::SubtractLanes(width)),
            (Op::Sbox(table), _)
                if table.output_bits == width
                    && width <= 8
                    && table.input_bits <= 8
                    && units.table_pages > 0 =>
            {
                Kind::Lookup(table.input_bits)
            }
            (Op::Matrix(matrix), _) if width == 8 => Kind::Scale(matrix.clone()),
            (Op::Gather(gather), &[source]) if function.bits(source) <= width.max(8) => {
                Kind::Move(gather.clone(), function.bits(source))
            }
            _ => return,
        };
        self.add(value, Lane { shape: Shape { kind, block, width }, operands }, units);
    }

    fn add(&mut self, value: Value, lane: Lane, units: &Units) {
        let seats = lane.operands.iter().filter_map(|&operand| self.seats.get(&self.plain(operand)));
        let mut seats: SmallVec<[Seat; 2]> = seats.copied().collect();
        seats.sort();
        if let Some(&first) = seats.first() {
            let capacity = first.capacity.min(lane.shape.capacity(units));
            let turned =
                |seat: &Seat| (seat.word, seat.lane.wrapping_sub(first.lane) % seat.capacity.min(capacity));
            let key =
                Key::Computed(lane.shape.clone(), seats.iter().map(turned).collect(), first.lane / capacity);
            self.seat(value, key, first.lane % capacity, capacity);
        }
        self.operations.insert(value, lane);
    }

    /// A lane that is already taken starts another word of the same kind.
    fn seat(&mut self, value: Value, key: Key, lane: u32, capacity: u32) {
        let earlier = self.occupants.entry((key.clone(), lane)).or_default();
        *earlier += 1;
        let word = *self.numbers.entry((key, *earlier)).or_insert_with(|| {
            self.words.push(Vec::new());
            self.words.len() as u32 - 1
        });
        self.words[word as usize].push(value);
        self.seats.insert(value, Seat { word, lane, capacity });
    }
}

impl Shape {
    /// How many such operations share a word.
    pub fn capacity(&self, units: &Units) -> u32 {
        match self.kind {
            Kind::Lookup(input_bits) if input_bits > 6 || self.width > 4 || !units.nibble_tables => 4,
            Kind::Move(_, source_width) => capacity(self.width.max(source_width)),
            _ => capacity(self.width),
        }
    }
}

/// Eight fields of six bits overflow a word, but one operation looks all of them up.
fn capacity(width: u32) -> u32 {
    if width <= 6 { 8 } else { WORD / width.next_power_of_two() }
}

/// For a load, its base and the bit at which it starts; and the like for a field of a wider word.
pub fn stored_at(function: &Function, value: Value) -> Option<(Value, u32)> {
    match function.parts(value) {
        (Op::Load, &[pointer]) if function.bits(value).is_multiple_of(8) => {
            let address = Address::of(function, pointer);
            Some((address.base, address.constant.wrapping_mul(8)))
        }
        (Op::Gather(gather), &[source]) if function.bits(source) > gather.bits().max(8) => {
            match *gather.runs() {
                [Run { from, .. }] | [Run { source: Some(_), from, .. }, Run { source: None, .. }] => {
                    Some((source, from))
                }
                _ => None,
            }
        }
        _ => None,
    }
}
