//! Finds checks that are written twice. Against a glitch they are no use, since the optimiser may make them one.
//!
//! Values that must be equal get one number. A check repeats an earlier one if every path to it has already
//! settled the truth of its number.

mod numbers;
mod walk;

use super::Entry;
use super::tree::Instance;
use crate::diagnostics::{Code, Diagnostic, Span};
use walk::Walk;

/// What `protect` covers of a function at all of its calls.
#[derive(Clone)]
enum Cover {
    Whole,
    Parameters(Vec<bool>),
}

impl Cover {
    fn nothing() -> Cover {
        Cover::Parameters(Vec::new())
    }

    fn has(&self, parameter: usize) -> bool {
        match self {
            Cover::Whole => true,
            Cover::Parameters(covered) => covered.get(parameter) == Some(&true),
        }
    }

    fn narrow(&mut self, other: Cover) {
        match self {
            Cover::Whole => *self = other,
            Cover::Parameters(covered) => {
                covered
                    .iter_mut()
                    .enumerate()
                    .for_each(|(position, covered)| *covered &= other.has(position));
            }
        }
    }
}

/// A check, and the earlier one that it repeats.
struct Repeat {
    span: Span,
    /// `None` if it compares a value with itself.
    first: Option<Span>,
}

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

impl Repeat {
    fn explain(&self) -> Diagnostic {
        let warning = match self.first {
            Some(first) => Diagnostic::new(Code::RepeatedCheck, "this check repeats an earlier one")
                .with_label(self.span, "its outcome is already known")
                .with_label(first, "first checked here"),
            None => Diagnostic::new(Code::RepeatedCheck, "this check compares a value with its own copy")
                .with_label(self.span, "both sides are computed in the same way"),
        };
        warning
            .with_note("the compiler is free to merge the two, so the second is no defence against a glitch")
            .with_help("write it once, and mark the function `protect` to have it made twice")
    }
}
