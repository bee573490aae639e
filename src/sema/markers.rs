//! What `secret` demands of a function.

use super::tree::InstanceId;
use super::{Checker, secrets};

impl Checker<'_> {
    pub(super) fn check_markers(&mut self, id: InstanceId) {
        for leak in secrets::leaks(&self.definitions.instances, id) {
            self.report(leak);
        }
    }
}
