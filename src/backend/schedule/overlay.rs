//! Gives spills their places in the window that an address with no register reaches. Two share one unless a block needs
//! both, or one must outlast a call that needs the other.

use std::collections::BTreeMap;
use std::ops::Range;

use fixedbitset::FixedBitSet;
use rustc_hash::FxHashMap;

use super::engine::Schedule;
use super::scheduled::Scheduled;
use crate::asm::Address;
use crate::asm::assignment::Location;
use crate::backend::code::Exit;
use crate::ir::FunctionId;
use crate::machine::{Machine, OperationId};

/// Blocks, numbered through all routines.
#[derive(Clone, Default)]
struct Life {
    needed_in: FixedBitSet,
    /// Those that run in the calls that it outlasts.
    outlasts: FixedBitSet,
}

impl Life {
    fn meets(&self, other: &Life) -> bool {
        !(self.needed_in.is_disjoint(&other.needed_in)
            && self.needed_in.is_disjoint(&other.outlasts)
            && self.outlasts.is_disjoint(&other.needed_in))
    }

    fn absorb(&mut self, other: &Life) {
        self.needed_in.union_with(&other.needed_in);
        self.outlasts.union_with(&other.outlasts);
    }
}

/// Moves the spills from their `provisional` addresses to the start of memory, and gives the bytes that they then take.
/// Callees come before their callers.
pub fn place(routines: &mut [Scheduled], provisional: Range<u32>, machine: &Machine) -> u32 {
    let (word, mut lives) = (machine.word_bytes(), lives(routines, &provisional));
    let mut words = FxHashMap::default();
    for schedule in routines.iter_mut().flat_map(|it| &mut it.schedules) {
        for (address, operation) in transfers(schedule, &provisional) {
            words
                .insert(*address, machine[operation].meaning.bytes().map_or(1, |bytes| bytes.div_ceil(word)));
        }
    }
    let (mut taken, mut places) = (Vec::<Life>::new(), FxHashMap::default());
    while let Some((address, mut life)) = lives.pop_first() {
        let count = words.get(&address).copied().unwrap_or(1);
        let parts = (0..count).map(|part| address + part * word);
        parts.clone().filter_map(|part| lives.remove(&part)).for_each(|part| life.absorb(&part));
        let clashes = |group: &[Life]| group.iter().any(|other| other.meets(&life));
        let first = count * taken.chunks(count as usize).take_while(|group| clashes(group)).count() as u32;
        taken.resize(taken.len().max((first + count) as usize), Life::default());
        for (part, place) in parts.zip(first..) {
            taken[place as usize].absorb(&life);
            places.insert(part, place * word);
        }
    }
    for Scheduled { schedules, on_entry, parameters, results, .. } in routines {
        let homes = on_entry.iter_mut().flatten().map(|(home, _)| home);
        let homes =
            homes.chain(parameters.iter_mut().flatten()).chain(results.iter_mut().map(|it| &mut it.0));
        let homes = homes.filter_map(|home| if let Location::Memory(at) = home { Some(at) } else { None });
        let moved = schedules.iter_mut().flat_map(|it| transfers(it, &provisional)).map(|(at, _)| at);
        homes.chain(moved).for_each(|address| *address = places.get(address).copied().unwrap_or(*address));
    }
    taken.len() as u32 * word
}

/// For each word, by its address.
fn lives(routines: &mut [Scheduled], provisional: &Range<u32>) -> BTreeMap<u32, Life> {
    let (mut lives, mut numbers) = (BTreeMap::<u32, Life>::new(), 0..);
    let mut blocks_of_call = FxHashMap::<FunctionId, FixedBitSet>::default();
    for Scheduled { id, routine, schedules, on_entry, .. } in routines {
        let held = |block: usize| {
            let homes = on_entry[block].iter();
            homes.filter_map(|(home, _)| if let Location::Memory(at) = home { Some(*at) } else { None })
        };
        let mut own = FixedBitSet::new();
        for ((block, schedule), number) in schedules.iter_mut().enumerate().zip(&mut numbers) {
            own.grow_and_insert(number);
            for address in transfers(schedule, provisional).map(|(at, _)| *at).chain(held(block)) {
                lives.entry(address).or_default().needed_in.grow_and_insert(number);
            }
            if let Exit::Call(callee, _, next) = routine.blocks[block].exit {
                own.union_with(&blocks_of_call[&callee]);
                for address in held(next.index()) {
                    lives.entry(address).or_default().outlasts.union_with(&blocks_of_call[&callee]);
                }
            }
        }
        blocks_of_call.insert(*id, own);
    }
    lives
}

/// The addresses of the spills that it stores and loads.
fn transfers<'s>(
    schedule: &'s mut Schedule,
    provisional: &'s Range<u32>,
) -> impl Iterator<Item = (&'s mut u32, OperationId)> {
    let all =
        schedule.bundles.iter_mut().flat_map(|it| it.bundle.instructions.iter_mut().zip(&it.computations));
    all.filter_map(|(instruction, computation)| match (&mut instruction.address, computation) {
        (Some(Address::Absolute(at)), None) if provisional.contains(at) => Some((at, instruction.operation)),
        _ => None,
    })
}
