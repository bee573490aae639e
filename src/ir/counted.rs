//! Loops of one block, and the values in them that change by a constant from trip to trip.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Address, BlockId, Builder, Comparison, Edge, Exit, Function, Op, Type, Value};
use crate::data::bits;

/// A block that branches back to itself.
pub struct TightLoop {
    pub block: BlockId,
    /// The values that the block defines.
    pub own: FxHashSet<Value>,
    /// What each trip adds to a 32-bit value or a pointer, modulo 2^32.
    strides: FxHashMap<Value, u32>,
}

/// `counter` runs while its next value is below `bound`.
pub struct Count {
    /// Its position among the block's parameters.
    pub counter: usize,
    pub step: u32,
    pub bound: Value,
}

impl TightLoop {
    pub fn of(function: &Function, block: BlockId) -> Option<TightLoop> {
        let Exit::Branch(_, edges) = &function[block].exit else { return None };
        let back =
            edges.iter().find(|edge| edge.target == block).filter(|_| edges[0].target != edges[1].target)?;
        let (parameters, body) = (&function[block].parameters, &function[block].body);
        let mut found = TightLoop {
            block,
            own: parameters.iter().chain(body).copied().collect(),
            strides: FxHashMap::default(),
        };
        for (&parameter, &next) in
            parameters.iter().zip(&back.arguments).filter(|(value, _)| function[**value].ty == Type::INDEX)
        {
            if let (Op::Add, &[from, step]) = function.parts(next) {
                found.strides.extend(
                    function.small_constant(step).filter(|_| from == parameter).map(|step| (parameter, step)),
                );
            }
        }
        for &value in body.iter().filter(|&&value| [Type::INDEX, Type::POINTER].contains(&function[value].ty))
        {
            let both = |a, b| found.stride(a).zip(found.stride(b));
            let stride = match function.parts(value) {
                (Op::Add | Op::Offset, &[a, b]) => both(a, b).map(|(a, b)| a.wrapping_add(b)),
                (Op::Subtract, &[a, b]) => both(a, b).map(|(a, b)| a.wrapping_sub(b)),
                _ => function
                    .multiple(value)
                    .and_then(|(word, factor)| Some(found.stride(word)?.wrapping_mul(factor))),
            };
            found.strides.extend(stride.map(|stride| (value, stride)));
        }
        Some(found)
    }

    pub fn stride(&self, value: Value) -> Option<u32> {
        if self.own.contains(&value) { self.strides.get(&value).copied() } else { Some(0) }
    }

    /// The edge back, and the way out.
    pub fn edges<'f>(&self, function: &'f Function) -> [&'f Edge; 2] {
        let edges = function[self.block].exit.edges();
        let back = usize::from(edges[1].target == self.block);
        [&edges[back], &edges[1 - back]]
    }

    /// The counter, if it cannot wrap round on its way to the bound.
    pub fn count(&self, function: &Function) -> Option<Count> {
        self.counter(function).filter(|&Count { step, bound, .. }| {
            step == 1 || function.small_constant(bound).is_some_and(|bound| bound.checked_add(step).is_some())
        })
    }

    pub fn counter(&self, function: &Function) -> Option<Count> {
        let Exit::Branch(condition, edges) = &function[self.block].exit else { return None };
        let (next, bound) = match (function.parts(*condition), edges[0].target == self.block) {
            ((Op::Compare(Comparison::Less), &[next, bound]), true)
            | ((Op::Compare(Comparison::LessOrEqual), &[bound, next]), false) => (next, bound),
            _ => return None,
        };
        let counter = self.edges(function)[0].arguments.iter().position(|&passed| passed == next)?;
        let step = self
            .stride(function[self.block].parameters[counter])
            .filter(|step| (1..1 << 24).contains(step))?;
        (!self.own.contains(&bound)).then_some(Count { counter, step, bound })
    }

    /// Whether no trip, of at most `trips`, touches a byte that another writes.
    pub fn has_independent_trips(&self, function: &Function, trips: u32) -> bool {
        let mut objects = FxHashMap::<Value, Vec<(Address, u32, bool)>>::default();
        for &value in &function[self.block].body {
            match function.access(value) {
                Some((address, size)) => objects.entry(address.root).or_default().push((
                    address,
                    size,
                    function[value].op == Op::Store,
                )),
                None if function.pointers_written(value).next().is_some() => return false,
                None => {}
            }
        }
        objects.values().all(|accesses| {
            accesses.iter().filter(|access| access.2).all(|&(written, size, _)| {
                accesses.iter().all(|&(other, other_size, _)| {
                    let Some(stride @ 1..) =
                        self.stride(written.base).map(|stride| i64::from(stride as i32).abs())
                    else {
                        return false;
                    };
                    // The trips `apart` from this one whose access would start within reach of it.
                    let distance = i64::from(other.constant.wrapping_sub(written.constant) as i32);
                    let apart = (distance - i64::from(size)).div_euclid(stride) + 1
                        ..=(distance + i64::from(other_size) - 1).div_euclid(stride);
                    other.base == written.base
                        && !apart.into_iter().any(|apart| apart != 0 && apart.abs() < trips.into())
                })
            })
        })
    }
}

impl Count {
    /// Emits the number of trips after the first, given the counter's start.
    pub fn later_trips(&self, builder: &mut impl Builder, start: Value) -> Value {
        let (next, zero) = (builder.binary_constant(Op::Add, start, self.step), builder.index(0));
        let goes_on = builder.compare(Comparison::Less, next, self.bound);
        let distance = builder.binary(Op::Subtract, self.bound, next);
        let rounded = builder.binary_constant(Op::Add, distance, self.step - 1);
        let trips = if self.step == 1 {
            distance
        } else {
            builder.binary_constant(Op::Divide { signed: false }, rounded, self.step)
        };
        builder.select(goes_on, trips, zero)
    }

    /// All the trips, if the counter's start and its bound are constants.
    pub fn known_trips(&self, function: &Function, start: Value) -> Option<u32> {
        let [start, bound] = [start, self.bound].map(|value| function.constant(value).map(bits::low_u64));
        let (start, bound) = start.zip(bound).filter(|(start, bound)| start < bound)?;
        Some((bound - start).div_ceil(self.step.into()) as u32)
    }
}
