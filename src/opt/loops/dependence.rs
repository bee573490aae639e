//! Whether two accesses of a loop can meet, and how many trips apart.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use super::gap::Gap;
use super::nest::{Affine, Evolution};
use crate::ir::{BlockId, Function, Op, Value};

/// Each is tested whenever the loop starts.
const MOST_GAPS: usize = 12;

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

/// The stride with which an inner loop moves an access, and the greatest number of its further trips.
type Sweep = (i64, Option<u32>);

/// Where an access in a `block` of the loop goes: its first address in each trip, and how inner loops move it.
pub fn footprint(
    function: &Function,
    evolution: &Evolution,
    block: BlockId,
    pointer: Value,
) -> Option<(Affine, Vec<Sweep>)> {
    let (flow, mut first, mut moves) = (evolution.flow, Affine::term(function, pointer), Vec::new());
    for shape in flow.around(block).take_while(|shape| shape.header != evolution.shape.header) {
        let inner = Evolution::of(function, flow, shape)?;
        // A block that follows the test runs once less than the header.
        let further = inner.count(function).zip(inner.most_trips(function)).map(|(count, trips)| {
            let is_after_test = block != count.test.block && flow.dominates(count.test.block, block);
            (trips - 1).saturating_sub(is_after_test.into())
        });
        let stride = i64::from(inner.stride_of(&first)? as i32);
        // Behind a branch, an index can wrap round unseen and come back.
        let may_wrap = further.is_none_or(|further| stride.abs() * i64::from(further) >= 1 << 30);
        if stride != 0 && may_wrap && !inner.is_always_run(block) {
            return None;
        }
        moves.extend((stride != 0).then_some((stride, further)));
        first = first.substituted(|term| inner.first(function, term));
    }
    Some((first.substituted(|term| evolution.form(function, term)), moves))
}

/// A write that may touch a byte that another trip touches, among any `trips` in a row that all take the same
/// branches.
pub fn first_conflict(function: &Function, evolution: &Evolution, trips: u32) -> Option<Value> {
    gaps(function, evolution, trips).map_or_else(Some, |gaps| gaps.first().map(|gap| gap.store))
}

/// The same as an error, unless tests before the loop could rule it out.
pub fn gaps(function: &Function, evolution: &Evolution, trips: u32) -> Result<Vec<Gap>, Value> {
    if function[evolution.shape.header].is_tested_apart {
        return Ok(Vec::new());
    }
    let (written, mut objects) = (evolution.written(function), BTreeMap::<Value, Vec<_>>::new());
    for &block in &evolution.shape.blocks {
        for &value in &function[block].body {
            match function.access(value) {
                Some((address, size)) if written.contains(&address.root) => {
                    let Some((first, moves)) =
                        footprint(function, evolution, block, function[value].arguments[0])
                    else {
                        return Err(value);
                    };
                    objects.entry(address.root).or_default().push((value, first, moves, size));
                }
                None if function.pointers_written(value).next().is_some() => return Err(value),
                _ => {}
            }
        }
    }
    let reach = i64::from(trips) - 1;
    let is_only_own = |apart: RangeInclusive<i64>| {
        (*apart.start().max(&-reach)..=*apart.end().min(&reach)).all(|apart| apart == 0)
    };
    let mut gaps = Vec::<Gap>::new();
    let conflict = objects.values().find_map(|accesses| {
        let mut stores = accesses.iter().filter(|access| function[access.0].op == Op::Store);
        let conflict = stores.find(|(store, written, own_moves, size)| {
            let Some(stride) = evolution.stride_of(written) else { return true };
            !accesses.iter().all(|(_, place, moves, other_size)| {
                let Some(distance) = place.clone().minus(written).known(function) else {
                    let gap =
                        Gap::between(function, evolution, *store, [(written, *size), (place, *other_size)]);
                    let Some(gap) = gap.filter(|_| own_moves.is_empty() && moves.is_empty()) else {
                        return false;
                    };
                    gaps.extend((!gaps.iter().any(|known| known.is_like(&gap))).then_some(gap));
                    return gaps.len() <= MOST_GAPS;
                };
                // In rows, each trip keeps within a stretch of its own.
                let in_rows = extent(own_moves, *size).zip(extent(moves, *other_size)).is_some_and(
                    |((low, size), (other_low, other_size))| {
                        is_only_own(trips_apart(
                            distance.wrapping_add(other_low).wrapping_sub(low),
                            stride,
                            [size, other_size],
                        ))
                    },
                );
                // In columns, inner loops move by whole rows, and all the trips together keep within one.
                let row = own_moves.iter().chain(moves).fold(0, |row, it| common_divisor(row, it.0.abs()));
                let in_columns = || {
                    let width = reach * i64::from(stride as i32).abs() + i64::from(*size.max(other_size));
                    let near = i64::from(distance as i32).rem_euclid(row);
                    let mut distances = [near, near - row].into_iter();
                    width <= row
                        && distances
                            .all(|near| is_only_own(trips_apart(near as u32, stride, [*size, *other_size])))
                };
                in_rows || row > 0 && in_columns()
            })
        });
        conflict.map(|store| store.0)
    });
    conflict.map_or(Ok(gaps), Err)
}

/// The least offset that inner loops give an access of `size`, and the bytes that they cover.
fn extent(moves: &[Sweep], size: u32) -> Option<(u32, u32)> {
    let (low, bytes) = moves.iter().try_fold((0, i64::from(size)), |(low, bytes), &(stride, further)| {
        let way = stride * i64::from(further?);
        Some((low + way.min(0), bytes + way.abs())).filter(|&(_, bytes)| bytes < 1 << 30)
    })?;
    Some((low as u32, bytes as u32))
}

fn common_divisor(a: i64, b: i64) -> i64 {
    if b == 0 { a } else { common_divisor(b, a % b) }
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
