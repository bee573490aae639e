//! Removes the filling of a local array that is written all over before anything reads it.
//!
//! A `let` must give an array a value, even one that the next loop replaces.

use fixedbitset::FixedBitSet;

use super::nest::{Affine, Evolution};
use crate::ir::{BlockId, Exit, Flow, Function, Op, Value};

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
    let (mut rest, mut repeated, mut stores) = (&function[block].body[at..], None::<(Evolution, u32)>, 0);
    let reads =
        |&value: &Value| function.pointers_read(value).any(|pointer| function.root(pointer) == object);
    for _ in 0..function.blocks.len() {
        for &value in rest {
            if reads(&value) {
                return written.is_full().then_some(());
            }
            let Some((_, size)) = function.access(value).filter(|(address, _)| address.root == object) else {
                continue;
            };
            let pointer = function[value].arguments[0];
            let (trips, stride, first) = match &repeated {
                Some((evolution, trips)) => {
                    (*trips, evolution.stride(pointer)?, evolution.first(function, pointer))
                }
                None => (1, 0, Affine::term(function, pointer)),
            };
            stores = Some(stores + u64::from(trips)).filter(|&stores| stores <= MOST_STORES)?;
            let first = first.minus(&Affine::term(function, object)).known(function)?;
            for start in (0..trips).map(|trip| first.wrapping_add(trip.wrapping_mul(stride)) as usize) {
                written.insert_range(start.min(written.len())..(start + size as usize).min(written.len()));
            }
        }
        if written.is_full() {
            return Some(());
        }
        block = match (&function[block].exit, repeated.take()) {
            (_, Some((evolution, _))) => evolution.edges(function)[1].target,
            (Exit::Jump(edge), None) => edge.target,
            _ => return None,
        };
        rest = &function[block].body;
        if flow.headed_by(block).is_some() {
            let evolution = Evolution::of_block(function, flow, block).filter(|_| !rest.iter().any(reads))?;
            let trips = evolution.known_trips(function)?;
            repeated = Some((evolution, trips));
        }
    }
    None
}
