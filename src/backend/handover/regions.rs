//! What a kernel with lanes must copy and compare.

use std::ops::Range;

use crate::ir::{Module, Op, Type, Value};
use crate::opt;
use crate::protect::Reach;

/// Bytes of the first bank.
#[derive(Clone)]
pub(super) enum Region {
    Fixed(Range<u32>),
    /// The address and the length at `header`, and the elements that they stand for.
    Slice {
        header: u32,
        element_bytes: u32,
    },
}

#[derive(Default)]
pub struct Handover {
    /// What every lane needs before the kernel's own code runs.
    pub(super) arguments: Vec<Region>,
    /// What every lane has written after it.
    pub(super) outputs: Vec<Region>,
}

impl Handover {
    /// `reach` is that of `legal`, whose parameters and result lie at `addresses`.
    pub fn of(optimised: &Module, legal: &Module, reach: &Reach, addresses: &[u32]) -> Handover {
        let (entry, before) = (legal.function(legal.entry), optimised.function(optimised.entry));
        let is_copied = |&pointer: &Value| reach.is_copied(legal, legal.entry, pointer);
        let is_protected = |&pointer: &Value| reach.holds_lanes(legal.entry, entry, pointer);
        let fixed = |address: u32, bytes: u64| Region::Fixed(address..address.saturating_add(bytes as u32));
        let (mut handover, mut originals) = (Handover::default(), before.parameters().iter().copied());
        let mut places = entry.parameters().iter().zip(addresses);
        for (parameter, (pointer, &address)) in legal.signature.parameters.iter().zip(places.clone()) {
            let (original, is_output) = (originals.next(), parameter.mode.is_mutable());
            let mut region = fixed(address, parameter.passed_bytes());
            let (mut is_needed, mut is_compared) = (is_copied(pointer), is_output && is_protected(pointer));
            if parameter.mode.is_slice() {
                originals.next();
                let is_start = |&value: &Value| {
                    entry[value].ty == Type::POINTER && entry.parts(value) == (&Op::Load, &[*pointer][..])
                };
                let starts: Vec<Value> = entry.placed().filter(is_start).collect();
                is_compared = is_output && starts.iter().any(is_protected);
                if starts.iter().any(is_copied) {
                    let element_bytes = parameter.ty.size() as u32;
                    (region, is_needed) = (Region::Slice { header: address, element_bytes }, true);
                }
            } else if let Some(object) = original.filter(|_| is_output) {
                is_needed &= !opt::is_written_first(before, object, parameter.ty.size());
            }
            add(&mut handover.arguments, is_needed.then(|| region.clone()));
            add(&mut handover.outputs, is_compared.then_some(region));
        }
        let result = places.next_back().filter(|(pointer, _)| is_protected(pointer));
        add(&mut handover.outputs, result.map(|(_, &address)| fixed(address, legal.signature.result.size())));
        handover
    }
}

/// Neighbours become one region, which wider words can cover.
pub(super) fn add(regions: &mut Vec<Region>, new: Option<Region>) {
    match (regions.last_mut(), new) {
        (_, Some(Region::Fixed(bytes))) if bytes.is_empty() => {}
        (Some(Region::Fixed(last)), Some(Region::Fixed(bytes))) if last.end == bytes.start => {
            last.end = bytes.end
        }
        (_, new) => regions.extend(new),
    }
}
