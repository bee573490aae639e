//! Removes the filling of a local array that is written all over before anything reads it.
//!
//! A `let` must give an array a value, even one that the next loop replaces.

use fixedbitset::FixedBitSet;

use crate::ir::{BlockId, Exit, Flow, Function, Op, TightLoop, Type, Value};

/// The stores that the search follows, counting every trip.
const MOST_STORES: u64 = 1 << 16;

pub fn remove_overwritten_fills(function: &mut Function) {
    let flow = Flow::of(function);
    for block in function.block_ids() {
        let body = &function[block].body;
        let is_needed = |&(at, &value): &(usize, &Value)| {
            let (Op::Fill, &[object, ..]) = function.parts(value) else { return true };
            let Op::Slot(slot) = function[object].op else { return true };
            let bytes = function.slots[slot.index()].ty.size();
            is_overwritten(function, &flow, (block, at + 1), object, bytes).is_none()
        };
        function[block].body = body.iter().enumerate().filter(is_needed).map(|(_, &value)| value).collect();
    }
}

/// Whether a function is sure to write all the `bytes` behind a parameter before it reads any.
pub fn is_written_first(function: &Function, parameter: Value, bytes: u64) -> bool {
    is_overwritten(function, &Flow::of(function), (Function::ENTRY, 0), parameter, bytes).is_some()
}

/// Follows control from a place in a block for as long as it has no choice, through loops of one block too.
fn is_overwritten(
    function: &Function,
    flow: &Flow,
    (mut block, at): (BlockId, usize),
    object: Value,
    bytes: u64,
) -> Option<()> {
    let mut written = FixedBitSet::with_capacity(bytes as usize);
    let (mut rest, mut repeated, mut stores) = (&function[block].body[at..], None, 0);
    for _ in 0..function.blocks.len() {
        for &value in rest {
            if function.pointers_read(value).any(|pointer| function.root(pointer) == object) {
                return written.is_full().then_some(());
            }
            let Some((_, size)) = function.access(value).filter(|(address, _)| address.root == object) else {
                continue;
            };
            let pointer = function[value].arguments[0];
            let (trips, stride, starts) = match &repeated {
                Some((tight, trips, starts)) => (*trips, TightLoop::stride(tight, pointer)?, *starts),
                None => (1u32, 0, &[][..]),
            };
            stores = Some(stores + u64::from(trips)).filter(|&stores| stores <= MOST_STORES)?;
            let first = first_value(function, pointer, &function[block].parameters, starts, 0)?;
            for start in (0..trips).map(|trip| first.wrapping_add(trip.wrapping_mul(stride)) as usize) {
                written.insert_range(start.min(written.len())..(start + size as usize).min(written.len()));
            }
        }

        if written.is_full() {
            return Some(());
        }
        let edge = match (&function[block].exit, &repeated) {
            (_, Some((tight, ..))) => tight.edges(function)[1],
            (Exit::Jump(edge), None) => edge,
            _ => return None,
        };
        (block, rest, repeated) = (edge.target, &function[edge.target].body, None);
        if flow.headed_by(block).is_some() {
            let tight = TightLoop::of(function, block)?;
            let count = tight.count(function)?;
            let reads = rest
                .iter()
                .flat_map(|&value| function.pointers_read(value))
                .any(|pointer| function.root(pointer) == object);
            let trips = count.known_trips(function, edge.arguments[count.counter]).filter(|_| !reads)?;
            repeated = Some((tight, trips, &edge.arguments[..]));
        }
    }
    None
}

/// A word, or a pointer's distance from its root, when the block's `parameters` have their `starts`.
fn first_value(
    function: &Function,
    value: Value,
    parameters: &[Value],
    starts: &[Value],
    depth: u32,
) -> Option<u32> {
    let of =
        |value: Value| (depth < 8).then(|| first_value(function, value, parameters, starts, depth + 1))?;
    match function.parts(value) {
        (Op::Slot(_) | Op::Parameter, _) if function[value].ty == Type::POINTER => Some(0),
        (Op::Constant(_), _) => function.small_constant(value),
        (Op::Parameter, _) => function
            .small_constant(*starts.get(parameters.iter().position(|&parameter| parameter == value)?)?),
        (Op::Add | Op::Offset, &[a, b]) => Some(of(a)?.wrapping_add(of(b)?)),
        _ => function.multiple(value).and_then(|(word, factor)| Some(of(word)?.wrapping_mul(factor))),
    }
}
