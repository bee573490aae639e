//! Which bundle can issue right after which.

use std::collections::BTreeMap;

use rustc_hash::FxHashSet;

use crate::asm::{Control, Program};
use crate::machine::Machine;

/// The successors of each bundle. A return goes on after every call of a routine that can reach it.
pub fn successors(program: &Program, machine: &Machine) -> Vec<Vec<usize>> {
    let transfer = |index: usize| program.transfer_after(index, machine);
    // It steps over a call.
    let within_routine = |index: usize| match transfer(index) {
        Some(&(Control::Branch { target, .. } | Control::EndLoop { target })) => vec![index + 1, target],
        Some(&Control::Jump { target }) => vec![target],
        Some(Control::Return | Control::Trap { .. } | Control::Halt) => Vec::new(),
        _ => vec![index + 1],
    };
    let mut successors = Vec::with_capacity(program.bundles.len());
    let mut continuations: BTreeMap<usize, Vec<usize>> = BTreeMap::new();
    for index in 0..program.bundles.len() {
        successors.push(match transfer(index) {
            Some(&Control::Call { target }) => {
                continuations.entry(target).or_default().push(index + 1);
                vec![target]
            }
            _ => within_routine(index),
        });
    }
    for (entry, after_calls) in continuations {
        let mut seen = FxHashSet::from_iter([entry]);
        let mut waiting = vec![entry];
        while let Some(index) = waiting.pop() {
            if transfer(index) == Some(&Control::Return) {
                successors[index].extend(&after_calls);
            }
            waiting.extend(within_routine(index).into_iter().filter(|&next| seen.insert(next)));
        }
    }
    successors
}
