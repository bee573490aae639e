//! What `secret` and `#[verdict]` demand of a function, and what only `protect` can give it.

use super::tree::InstanceId;
use super::{Checker, repeats, secrets, verdicts};

impl Checker<'_> {
    pub(super) fn check_markers(&mut self, id: InstanceId) {
        let leaks = secrets::leaks(&self.definitions.instances, &self.definitions.secret_fields, id);
        let (fates, misuses) = verdicts::follow(&self.definitions.instances, id);
        self.definitions.instances[id.0].fates = fates;
        for error in leaks.into_iter().chain(misuses) {
            self.report(error);
        }
    }

    /// It comes last, since a function's callers decide whether `protect` covers it.
    pub(super) fn check_repeats(&mut self) {
        for warning in repeats::warnings(&self.definitions.instances, &self.definitions.kernels) {
            self.report(warning);
        }
    }
}
