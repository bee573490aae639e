//! What a caller sees: the kernel's prototype, its types and its statuses. `docs/c.md` states the promise.

use std::path::Path;

use super::names::Scope;
use super::types::Types;
use crate::data::{Mode, Parameter, Signature, TrapKind, Type};
use crate::ir::Function;

pub struct Interface {
    pub symbol: String,
    pub signature: Signature,
    /// The parameters, and then the result.
    pub passed: Vec<Passed>,
    /// Whether a result of `false` is also a status.
    pub is_verdict: bool,
    scope: Scope,
}

pub struct Passed {
    pub parameter: Parameter,
    pub name: String,
    pub passing: Passing,
    /// The C type of the value, or of what is pointed to.
    pub ty: String,
    pub is_secret: bool,
    /// The name of the memory that the caller lends for a protected slice, and how many copies it holds.
    pub spare: Option<(String, u64)>,
}

#[derive(Clone, PartialEq, Eq)]
pub enum Passing {
    Value,
    Pointer,
    /// With the name of its length.
    Slice(String),
    /// It takes no memory.
    Omitted,
}

/// Whether C has a scalar type for it.
pub fn is_plain(ty: &Type) -> bool {
    ty.bits().is_some_and(|bits| bits <= 64) && *ty != Type::Complex
}

/// What an array of any depth is made of.
pub fn innermost(ty: &Type) -> &Type {
    if let Type::Array(element, _) = ty { innermost(element) } else { ty }
}

pub fn status(kind: TrapKind) -> &'static str {
    match kind {
        TrapKind::OutOfBounds => "CDSL_OUT_OF_BOUNDS",
        TrapKind::DivisionByZero => "CDSL_DIVISION_BY_ZERO",
        TrapKind::ZeroStep => "CDSL_ZERO_STEP",
        TrapKind::LengthMismatch => "CDSL_LENGTH_MISMATCH",
        TrapKind::Assertion | TrapKind::Assumption => "CDSL_ASSERTION_FAILED",
        TrapKind::Unequal => "CDSL_VALUES_DIFFER",
        TrapKind::Fault => "CDSL_FAULT_DETECTED",
    }
}

/// A file's name without its folder, which must not change the output.
pub fn file_name(name: &str) -> &str {
    Path::new(name).file_name().and_then(|name| name.to_str()).unwrap_or(name)
}

/// The brackets of an array, which is flat however deeply the source nests it.
pub fn extent(ty: &Type) -> String {
    if let Type::Array(..) = ty { format!("[{}]", ty.size() / innermost(ty).size()) } else { String::new() }
}

impl Interface {
    pub fn of(kernel: &Function, signature: &Signature, symbol: String, types: &mut Types) -> Interface {
        let (passed, scope, is_verdict) = (Vec::new(), Scope::default(), kernel.is_verdict);
        let mut interface = Interface { symbol, signature: signature.clone(), passed, is_verdict, scope };
        let result = Parameter {
            name: "result".into(),
            mode: Mode::Reference { mutable: true },
            ty: signature.result.clone(),
        };
        let mut position = 0;
        for parameter in signature.parameters.iter().cloned().chain([result]) {
            let name = interface.scope.local(&parameter.name);
            let is_secret = kernel.secret_parameters.contains(&position);
            position += 1 + usize::from(parameter.mode.is_slice());
            let passing = match parameter.mode {
                Mode::Slice { .. } => Passing::Slice(interface.scope.local(&format!("{name}_length"))),
                _ if parameter.ty.size() == 0 => Passing::Omitted,
                Mode::Value if is_plain(&parameter.ty) => Passing::Value,
                _ => Passing::Pointer,
            };
            let ty = types.name(&parameter.ty);
            interface.passed.push(Passed { parameter, name, passing, ty, is_secret, spare: None });
        }
        interface
    }

    /// A slice that is written has no size at which a kernel could keep copies of it.
    pub fn add_spare(&mut self, position: usize, copies: u64) {
        let passed = &mut self.passed[position];
        if passed.parameter.mode == (Mode::Slice { mutable: true }) {
            passed.spare = Some((self.scope.local(&format!("{}_spare", passed.name)), copies));
        }
    }

    pub fn prototype(&self) -> String {
        let declared =
            self.passed.iter().filter_map(|Passed { parameter, name, passing, ty, spare, .. }| {
                let constant = if parameter.mode.is_mutable() { "" } else { "const " };
                Some(match passing {
                    Passing::Omitted => return None,
                    Passing::Value => format!("{ty} {name}"),
                    Passing::Slice(length) => {
                        let spare =
                            spare.as_ref().map(|(spare, _)| format!(", {ty} *{spare}")).unwrap_or_default();
                        format!("{constant}{ty} *{name}, size_t {length}{spare}")
                    }
                    Passing::Pointer if matches!(parameter.ty, Type::Array(..)) => {
                        format!("{constant}{ty} {name}{}", extent(&parameter.ty))
                    }
                    Passing::Pointer => format!("{constant}{ty} *{name}"),
                })
            });
        let declared = declared.collect::<Vec<_>>().join(", ");
        format!("cdsl_status {}({})", self.symbol, if declared.is_empty() { "void" } else { &declared })
    }
}
