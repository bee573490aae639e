//! What `protect` and `secret` demand of a function.

use super::Checker;
use super::tree::InstanceId;
use crate::diagnostics::{Code, Diagnostic};

impl Checker<'_> {
    pub(super) fn check_markers(&mut self, id: InstanceId) {
        self.refuse_protect(id);
        self.warn_of_secrets(id);
    }

    fn refuse_protect(&mut self, id: InstanceId) {
        let instance = &self.definitions.instances[id.0];
        let marks = instance.protect.iter().chain(instance.locals.iter().flat_map(|local| &local.protect));
        for span in marks.map(|protect| protect.span).collect::<Vec<_>>() {
            let error = Diagnostic::new(Code::ProtectUnsupported, "`protect` is not supported yet");
            self.report(error.with_label(span, "the code would run without protection"));
        }
    }

    fn warn_of_secrets(&mut self, id: InstanceId) {
        let locals = &self.definitions.instances[id.0].locals;
        for span in locals.iter().filter_map(|local| local.secret).collect::<Vec<_>>() {
            let warning = Diagnostic::new(Code::SecretUnchecked, "`secret` is not checked yet");
            self.report(warning.with_label(span, "a branch or an index may still depend on this"));
        }
    }
}
