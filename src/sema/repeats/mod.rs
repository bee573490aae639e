//! Finds checks that are written twice. Against a glitch they are no use, since the optimiser may make them one.
//!
//! Values that must be equal get one number. A check repeats an earlier one if every path to it has already
//! settled the truth of its number.

mod numbers;
mod walk;

use walk::Walk;

use self::walk::{Cover, Repeat};
use super::Entry;
use super::tree::Instance;
use crate::diagnostics::Diagnostic;

pub(super) fn warnings(instances: &[Instance], kernels: &[Entry]) -> Vec<Diagnostic> {
    let mut covers: Vec<Option<Cover>> = vec![None; instances.len()];
    kernels.iter().for_each(|kernel| covers[kernel.instance.0] = Some(Cover::nothing()));
    let mut warnings = Vec::new();
    // A function stands after all that it calls.
    for (id, instance) in instances.iter().enumerate().rev().filter(|(_, instance)| !instance.is_test) {
        let Some(body) = &instance.body else { continue };
        let cover = match instance.protect {
            Some(_) => Cover::Whole,
            None => covers[id].take().unwrap_or_else(Cover::nothing),
        };
        let (repeats, calls) = Walk::search(instances, instance, &cover, body);
        warnings.extend(repeats.iter().map(Repeat::explain));
        for (callee, cover) in calls {
            covers[callee.0].get_or_insert(Cover::Whole).narrow(cover);
        }
    }
    warnings
}
