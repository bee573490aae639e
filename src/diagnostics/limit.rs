//! The limits of the language, each with the error that names it.

use super::{Code, Diagnostic, Span};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Limit {
    FileBytes,
    Nesting,
    Chain,
    /// Chains within chains, which the two limits above do not bound tightly enough for the stack.
    TreeHeight,
    LiteralLength,
    ValueElements,
    ValueBytes,
    TypeNodes,
    GenericInstances,
    EvaluationSteps,
    Operations,
}

impl Limit {
    pub(crate) const fn maximum(self) -> usize {
        match self {
            Limit::FileBytes | Limit::ValueBytes => 64 << 20,
            Limit::Nesting => 256,
            Limit::Chain | Limit::LiteralLength => 4096,
            Limit::TreeHeight => 8192,
            Limit::ValueElements => 1 << 24,
            Limit::TypeNodes => 65_536,
            Limit::GenericInstances => 10_000,
            Limit::EvaluationSteps => 100_000_000,
            Limit::Operations => 1_000_000,
        }
    }

    /// The error for passing this limit at `span`.
    pub(crate) fn exceeded(self, span: Span) -> Diagnostic {
        let maximum = self.maximum();
        let mebibytes = maximum >> 20;
        let message = match self {
            Limit::FileBytes => format!("the file is larger than the limit of {mebibytes} MiB"),
            Limit::Nesting => format!("nesting is deeper than the limit of {maximum} levels"),
            Limit::Chain => format!("this chain is longer than the limit of {maximum} links"),
            Limit::TreeHeight => format!("nesting and chains together pass the limit of {maximum} levels"),
            Limit::LiteralLength => format!("this number is longer than the limit of {maximum} characters"),
            Limit::ValueElements => {
                format!("this value has more than the limit of {maximum} (2^24) elements")
            }
            Limit::ValueBytes => format!("this value is larger than the limit of {mebibytes} MiB"),
            Limit::TypeNodes => format!("this type has more than the limit of {maximum} nodes"),
            Limit::GenericInstances => {
                format!("the program needs more than the limit of {maximum} generic instances")
            }
            Limit::Operations => {
                format!("this attribute forces more than the limit of {maximum} (10^6) operations")
            }
            Limit::EvaluationSteps => {
                format!("compile-time evaluation passed the limit of {maximum} (10^8) steps")
            }
        };
        Diagnostic::new(Code::LimitExceeded, message).with_label(span, "the limit is passed here")
    }
}
