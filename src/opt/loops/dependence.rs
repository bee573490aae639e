//! Whether two accesses of a loop can meet, and how many trips apart.

use std::ops::RangeInclusive;

use rustc_hash::FxHashMap;

use super::nest::{Affine, Evolution};
use crate::ir::{Function, Op, Value};

/// The numbers of trips by which one access may follow another and touch one of its bytes.
///
/// Both move by `stride` each trip, and within a trip the second lies `distance` bytes past the first. A loop that went
/// round the whole address space would have left its array, so the arithmetic is that of integers.
pub fn trips_apart(distance: u32, stride: u32, [first_size, second_size]: [u32; 2]) -> RangeInclusive<i64> {
    let (distance, stride) = (i64::from(distance as i32), i64::from(stride as i32));
    // They meet when `stride × trips` lies strictly between these.
    let (below, above) = (-distance - i64::from(second_size), i64::from(first_size) - distance);
    let (below, above) = if stride < 0 { (-above, -below) } else { (below, above) };
    match stride.abs() {
        0 if below < 0 && 0 < above => i64::MIN..=i64::MAX,
        0 => RangeInclusive::new(1, 0),
        stride => below.div_euclid(stride) + 1..=(above - 1).div_euclid(stride),
    }
}

/// Whether no trip touches a byte that another writes, among any `trips` in a row.
pub fn are_independent(function: &Function, evolution: &Evolution, trips: u32) -> bool {
    let mut objects = FxHashMap::<Value, Vec<(Value, Affine, u32)>>::default();
    for value in evolution.instructions(function) {
        match function.access(value) {
            Some((address, size)) => {
                let place = evolution.form(function, function[value].arguments[0]);
                objects.entry(address.root).or_default().push((value, place, size));
            }
            None if function.pointers_written(value).next().is_some() => return false,
            None => {}
        }
    }
    objects.values().all(|accesses| {
        accesses.iter().filter(|access| function[access.0].op == Op::Store).all(|(store, written, size)| {
            let Some(stride) = evolution.stride(function[*store].arguments[0]) else { return false };
            accesses.iter().all(|(_, place, other_size)| {
                place.clone().minus(written).known(function).is_some_and(|distance| {
                    let (apart, reach) =
                        (trips_apart(distance, stride, [*size, *other_size]), i64::from(trips) - 1);
                    (*apart.start().max(&-reach)..=*apart.end().min(&reach)).all(|apart| apart == 0)
                })
            })
        })
    })
}

#[test]
fn the_trips_apart_are_those_at_which_bytes_meet() {
    for (distance, stride) in
        (-20..20i64).flat_map(|distance| (-9..9i64).map(move |stride| (distance, stride)))
    {
        for sizes in [[1, 1], [4, 1], [2, 8]] {
            let apart = trips_apart(distance as u32, stride as u32, sizes);
            for trips in -40..40 {
                let start = distance + stride * trips;
                let meets = start < sizes[0].into() && start + i64::from(sizes[1]) > 0;
                assert_eq!(apart.contains(&trips), meets, "{distance} {stride} {sizes:?} {trips}");
            }
        }
    }
}
