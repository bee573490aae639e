//! Evaluates constants, by lowering them and running the reference interpreter.

use super::lowerer::{Lowerer, Unit};
use crate::data::{Signature, TrapKind, Value};
use crate::diagnostics::{Code, Diagnostic, Limit, Span};
use crate::ir::interpret::{self, Stopped};
use crate::sema::Evaluator;
use crate::sema::tree::{Expr, Instance, Local};

const MOST_STEPS: u64 = Limit::EvaluationSteps.maximum() as u64;

/// All the constants of a program share its lowered functions, and one budget of steps.
#[derive(Default)]
pub(crate) struct Interpreter {
    unit: Unit,
    steps: u64,
}

impl Evaluator for Interpreter {
    fn evaluate(
        &mut self,
        instances: &[Instance],
        locals: &[Local],
        expr: &Expr,
    ) -> Result<Value, Option<Diagnostic>> {
        let budget = MOST_STEPS.checked_sub(self.steps).ok_or(None)?;
        let function = Lowerer::expression(&mut self.unit, instances, locals, expr);
        self.unit.complete(instances);
        let Unit { functions, data, fields, .. } = &self.unit;
        let signature = Signature { name: String::new(), parameters: Vec::new(), result: expr.ty.clone() };
        match interpret::run(
            interpret::Code { functions, data, fields },
            &function,
            &signature,
            &[],
            budget,
            &mut (),
        ) {
            Ok(finished) => {
                self.steps += finished.steps;
                Ok(finished.result)
            }
            Err(stopped) => {
                if matches!(stopped, Stopped::OutOfSteps { .. }) {
                    self.steps = u64::MAX;
                }
                Err(Some(explain(stopped, expr.span, &self.unit.messages)))
            }
        }
    }
}

fn explain(stopped: Stopped, constant: Span, messages: &[(Span, String)]) -> Diagnostic {
    let (error, span) = match stopped {
        Stopped::Trap { kind, span, shown } => {
            let message = match messages.iter().find(|(assertion, _)| *assertion == span) {
                Some((_, message)) => format!("{}: {message}", TrapKind::Assertion),
                None => format!("{kind}, while a constant is evaluated"),
            };
            let error = Diagnostic::new(Code::ConstantTrapped, message);
            let sides = ["left", "right"].into_iter().zip(shown);
            (
                sides.fold(error.with_label(span, "it traps here"), |error, (side, value)| {
                    error.with_note(format!("{side}: {value}"))
                }),
                span,
            )
        }
        Stopped::OutOfSteps { span } => (Limit::EvaluationSteps.exceeded(span), span),
        Stopped::OutOfMemory { span } => {
            let error = Diagnostic::new(
                Code::LimitExceeded,
                "compile-time evaluation needs more than the limit of 2 GiB",
            );
            (error.with_label(span, "the limit is passed here"), span)
        }
    };
    let is_inside = span.file == constant.file && constant.start <= span.start && span.end <= constant.end;
    if is_inside { error } else { error.with_label(constant, "while this is evaluated") }
}
