//! What `protect` and `secret` demand of a function.

use super::tree::InstanceId;
use super::{Checker, secrets};
use crate::diagnostics::{Code, Diagnostic};

impl Checker<'_> {
    pub(super) fn check_markers(&mut self, id: InstanceId) {
        self.refuse_protect(id);
        for leak in secrets::leaks(&self.definitions.instances, id) {
            self.report(leak);
        }
    }

    fn refuse_protect(&mut self, id: InstanceId) {
        let instance = &self.definitions.instances[id.0];
        let marks = instance.protect.iter().chain(instance.locals.iter().flat_map(|local| &local.protect));
        for span in marks.map(|protect| protect.span).collect::<Vec<_>>() {
            let error = Diagnostic::new(Code::ProtectUnsupported, "`protect` is not supported yet");
            self.report(error.with_label(span, "the code would run without protection"));
        }
    }
}
