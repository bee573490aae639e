//! Which bundle can issue right after which.

use std::collections::BTreeMap;

use rustc_hash::FxHashSet;

use crate::asm::{Bundle, Control};

/// The successors of each bundle. A return goes on after every call of a routine that can reach it.
pub fn successors(bundles: &[Bundle]) -> Vec<Vec<usize>> {
    let mut successors = Vec::with_capacity(bundles.len());
    let mut continuations: BTreeMap<usize, Vec<usize>> = BTreeMap::new();
    for (index, bundle) in bundles.iter().enumerate() {
        successors.push(match bundle.control {
            Some(Control::Call { target }) => {
                continuations.entry(target).or_default().push(index + 1);
                vec![target]
            }
            _ => within_routine(bundle, index),
        });
    }
    for (entry, after_calls) in continuations {
        let mut seen = FxHashSet::from_iter([entry]);
        let mut waiting = vec![entry];
        while let Some(index) = waiting.pop() {
            if bundles[index].control == Some(Control::Return) {
                successors[index].extend(&after_calls);
            }
            waiting
                .extend(within_routine(&bundles[index], index).into_iter().filter(|&next| seen.insert(next)));
        }
    }
    successors
}

/// Successors, stepping over a call.
fn within_routine(bundle: &Bundle, index: usize) -> Vec<usize> {
    match bundle.control {
        None | Some(Control::TrapIf { .. } | Control::Call { .. }) => vec![index + 1],
        Some(Control::Branch { target, .. }) => vec![index + 1, target],
        Some(Control::Jump { target }) => vec![target],
        Some(Control::Return | Control::Trap { .. } | Control::Halt) => Vec::new(),
    }
}
