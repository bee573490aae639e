//! Proves that no verdict is dropped, or handed on as a plain `bool`.
//!
//! The result of each call of a `#[verdict]` is followed through the calling function, to the places where it
//! counts: an assertion, a decision, the result or an output. Each parameter that holds a `bool` is followed in
//! the same way, which tells callers what becomes of a verdict that they pass.

mod carried;
mod walk;

use super::tree::{Instance, InstanceId, LocalId};
use crate::data::Type;
use crate::diagnostics::{Code, Diagnostic, Span};

use self::carried::Origin;
pub(in crate::sema) use self::walk::Fate;
use self::walk::holds_bool;
use walk::Walk;

/// The fate of each parameter, and an error for each verdict that the function misuses.
pub(super) fn follow(instances: &[Instance], id: InstanceId) -> (Vec<Fate>, Vec<Diagnostic>) {
    let instance = &instances[id.0];
    let takes_bool = instance.signature.parameters.iter().any(|parameter| holds_bool(&parameter.ty));
    let Some(body) = instance.body.as_ref().filter(|_| takes_bool || instance.calls_verdict) else {
        return Default::default();
    };
    let (mut parameters, mut errors) = (Vec::new(), Vec::new());
    let (fates, flag) = Walk::follow(instances, instance, body);
    for (origin, fate) in fates {
        match origin {
            Origin::Parameter(_) => parameters.push(fate),
            Origin::Call(call) => {
                errors.extend(dropped(call, &fate).or_else(|| unmarked(instance, call, &fate, flag)));
            }
        }
    }
    (parameters, errors)
}

fn dropped(call: Span, fate: &Fate) -> Option<Diagnostic> {
    if let Some(assignment) = fate.overwritten_at {
        let error = Diagnostic::new(Code::DroppedVerdict, "a verdict is overwritten before it is read")
            .with_label(call, "this says whether its input is accepted")
            .with_label(assignment, "a rejection is lost here");
        return Some(error.with_help("test it first, or gather verdicts with `&=`"));
    }
    let counts = fate.is_asserted || fate.decides || fate.is_returned || !fate.outputs.is_empty();
    (!counts).then(|| {
        Diagnostic::new(Code::DroppedVerdict, "a verdict is dropped")
            .with_label(call, "this says whether its input is accepted, and nothing depends on it")
            .with_help("`assert` it, branch on it, or return it from a `#[verdict]` function")
    })
}

/// `flag` is a `&mut` parameter in which the function writes a `bool`.
fn unmarked(instance: &Instance, call: Span, fate: &Fate, flag: Option<LocalId>) -> Option<Diagnostic> {
    let error = |message: String, span: Span, label: &str| {
        Diagnostic::new(Code::UnmarkedVerdict, message)
            .with_label(span, label)
            .with_label(call, "this is the verdict")
            .with_note("a caller could drop it, and C would get `CDSL_OK` for what is rejected")
    };
    // A `bool` that is set after a branch on the verdict may repeat it.
    let shapes_result = fate.is_returned || fate.decides;
    let (name, result) = (&instance.signature.name, &instance.signature.result);
    if shapes_result && instance.is_verdict {
        return None;
    }
    if shapes_result && holds_bool(result) {
        let message = format!("`{name}` may return a verdict as a plain `bool`");
        return Some(error(message, instance.span, "this is not marked `#[verdict]`").with_help(match result {
            Type::Bool => "mark it `#[verdict]`, so that C sees a status; `true` must mean accepted",
            _ => "return the `bool` alone and mark it `#[verdict]`, so that C sees a status; move the rest to `&mut` parameters",
        }));
    }
    let stored = fate.outputs.iter().copied().find(|output| holds_bool(&instance.locals[output.0].ty));
    let output = stored.filter(|_| flag.is_some()).or(flag.filter(|_| fate.decides));
    let output = &instance.locals[output.filter(|_| !fate.is_asserted)?.0];
    let message = format!("`{name}` may leave a verdict in `{}` as a plain `bool`", output.name);
    let help = "return it from a function marked `#[verdict]`, so that C sees a status";
    Some(error(message, output.span, "this is an output").with_help(help))
}
