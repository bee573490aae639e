//! A test, before a loop, that two of its accesses to one array stay apart, where their distance is known only then.

use super::count::GREATEST_STRIDE;
use super::nest::{Affine, Evolution};
use crate::ir::{Appender, Builder, Comparison, Function, Op, Value};

pub struct Gap {
    pub store: Value,
    /// From the store's first address to the other access's.
    distance: Affine,
    /// The stride and the size of each.
    walks: [(i32, u32); 2],
}

impl Gap {
    /// Each access is given by its address and its size.
    pub fn between(
        function: &Function,
        evolution: &Evolution,
        store: Value,
        accesses: [(&Affine, u32); 2],
    ) -> Option<Gap> {
        let [own, other] = accesses.map(|(address, size)| {
            let stride = Some(evolution.stride_of(address)? as i32)
                .filter(|it| it.unsigned_abs() < GREATEST_STRIDE)?;
            let first = address.substituted(|term| evolution.first(function, term));
            let from_root = first.substituted(|term| {
                let offsets = function.offsets(term).map(|offset| Affine::term(function, offset));
                offsets.fold(Affine::term(function, function.root(term)), |sum, offset| sum.plus(1, &offset))
            });
            Some((from_root, (stride, size)))
        });
        let ((start, own), (other_start, other)) = (own?, other?);
        let distance = other_start.minus(&start);
        let later = i64::from(evolution.most_trips(function).unwrap_or(1 << 16)) - 1;
        let is_hopeless = |distance: u32| {
            let distance = i64::from(distance as i32);
            [(distance, own, other), (-distance, other, own)].into_iter().all(|(distance, lower, upper)| {
                distance < later * i64::from(closing(lower.0, upper.0)) + i64::from(lower.1)
            })
        };
        (!distance.known(function).is_some_and(is_hopeless)).then_some(Gap {
            store,
            distance,
            walks: [own, other],
        })
    }

    /// Whether the two make the same test.
    pub fn is_like(&self, other: &Gap) -> bool {
        let same = |sign: u32| self.distance.clone().plus(sign, &other.distance) == Affine::default();
        same(u32::MAX) && self.walks == other.walks
            || same(1) && self.walks == [other.walks[1], other.walks[0]]
    }

    /// Emits whether all that one touches in so many `trips`, of which there are some, lies past all that the other does.
    pub fn emit(&self, code: &mut Appender, trips: Value) -> Value {
        let [(stride, size), (other_stride, other_size)] = self.walks;
        let (later, distance) = (code.binary_constant(Op::Subtract, trips, 1u8), self.distance.emit(code));
        let zero = code.index(0);
        let back = code.binary(Op::Subtract, zero, distance);
        let sides = [(distance, stride, size, other_stride), (back, other_stride, other_size, stride)];
        let [ahead, behind] = sides.map(|(distance, lower, size, upper)| {
            let way = code.binary_constant(Op::Multiply, later, closing(lower, upper));
            let needed = code.binary_constant(Op::Add, way, size);
            code.compare(Comparison::SignedLessOrEqual, needed, distance)
        });
        // So few trips keep the arithmetic from wrapping round.
        let most = code.index((1 << 29) / stride.unsigned_abs().max(other_stride.unsigned_abs()).max(1));
        let (is_apart, is_short) =
            (code.binary(Op::Or, ahead, behind), code.compare(Comparison::Less, later, most));
        code.binary(Op::And, is_apart, is_short)
    }
}

/// What each trip takes from the room between the places of two accesses, given their strides.
fn closing(lower: i32, upper: i32) -> u32 {
    (lower.max(0) - upper.min(0)) as u32
}
