//! The built-ins that check and show values.

use super::Call;
use crate::data::Type;
use crate::diagnostics::{Code, Diagnostic};
use crate::sema::constants::Event;
use crate::sema::draft::{Draft, Shape};
use crate::sema::loops::borrowed;
use crate::sema::places::{Slicing, is_place};
use crate::sema::tree::{Builtin, Claim, Expr, Kind, Probe};
use crate::sema::types::Class;
use crate::sema::{Checked, Checker};
use crate::syntax::ast::{self, ExprKind};

impl Checker<'_> {
    pub(super) fn assertion(&mut self, call: Call, claim: Claim) -> Checked<Draft> {
        let count = match claim {
            Claim::True | Claim::Assumed => 1,
            Claim::Equal => 2,
            Claim::Near => 3,
        };
        let message = match call.arguments.get(count..) {
            Some([message]) => Some(self.message(call, message)?),
            _ => self
                .count_arguments(call.path.last(), count, call.arguments.len(), call.span)
                .map(|()| None)?,
        };
        let arguments = if count == 1 {
            vec![self.check(&call.arguments[0], &Type::Bool)?]
        } else {
            self.comparison(call, call.arguments.get(2).filter(|_| claim == Claim::Near))?
        };
        call.giving(Type::unit(), Builtin::Assert(claim, message), arguments)
    }

    pub(super) fn assumption(&mut self, call: Call) -> Checked<Draft> {
        let draft = self.assertion(call, Claim::Assumed);
        if self.frame.is_property {
            return draft;
        }
        let error = Diagnostic::new(
            Code::MisplacedAssumption,
            "`assume` can stand only in a test that has parameters",
        )
        .with_label(call.span, "there is no input to pass over here")
        .with_help("use `assert`; or return the condition, and `assume` it in the test");
        self.fail(error)
    }

    /// The two sides, and the tolerance if there is one.
    fn comparison(&mut self, call: Call, tolerance: Option<&ast::Expr>) -> Checked<Vec<Expr>> {
        let (sides, tolerance) =
            (self.operands(call, &call.arguments[..2]), tolerance.map(|it| self.infer(it)));
        let sides = sides?;
        let ty = self.resolve(&Shape::common(&sides), call.span)?;
        let mut arguments = self.settle_all(sides, &ty)?;
        if let Some(tolerance) = tolerance {
            let number = ty.innermost();
            self.require(
                number,
                &[Class::Word, Class::Signed, Class::Float, Class::Complex],
                call.name,
                arguments[0].span,
            )?;
            arguments
                .push(self.settle(tolerance, if *number == Type::Complex { &Type::F32 } else { number })?);
        }
        Ok(arguments)
    }

    fn message(&mut self, call: Call, written: &ast::Expr) -> Checked<String> {
        match &written.kind {
            ExprKind::Text(text) => Ok(text.clone()),
            ExprKind::Bytes(bytes) => Ok(String::from_utf8_lossy(bytes).into_owned()),
            _ => {
                let label = "expected a string, such as `\"N must be even\"`";
                self.bad_argument(
                    format!("the last argument of `{}` is a message", call.name),
                    written.span,
                    label,
                )
            }
        }
    }

    /// A generic definition's demand on its arguments, so the mistake is where they are chosen.
    pub(super) fn static_assertion(&mut self, call: Call) -> Checked<Draft> {
        let claim = self.constant_draft(&call.arguments[0], "this claim")?;
        let reason = self.message(call, &call.arguments[1])?;
        if self.evaluate_as(claim, &Type::Bool)?.raw().is_one() {
            return Ok(Expr::unit(Kind::Block(Vec::new(), None), call.span).into());
        }
        let error = Diagnostic::new(Code::ConstantTrapped, reason);
        Err(self.report_at_use(error.with_label(call.arguments[0].span, "this is false")))
    }

    pub(super) fn probe(&mut self, call: Call) -> Checked<Draft> {
        let (written, mark) = (&call.arguments[0], self.mark());
        self.frame.events.push(Event::Control);
        let lent = borrowed(written).map(|(_, inner)| inner);
        let (shown, mut is_of_slice) = (lent.unwrap_or(written), false);
        let value = if is_place(shown) {
            let place = self.place(shown, Slicing::Allowed)?;
            is_of_slice = place.is_slice;
            let length = |place| Expr { kind: Kind::Length(place), ty: Type::Word(32), span: shown.span };
            Draft::from(if is_of_slice { length(place) } else { place.read() })
        } else {
            self.infer(shown)
        };
        let text = Vec::from_iter(self.sources.snippet(written.span).split_whitespace()).join(" ");
        let probe = Builtin::Debug(Probe { text, is_of_slice, is_inert: self.is_inert(mark, call.span) });
        let shape = if is_of_slice { Shape::Known(Type::unit()) } else { value.shape.clone() };
        self.operation(shape, call.span, move |this, ty| {
            Ok(Kind::Builtin(
                probe,
                vec![if is_of_slice { this.settle_alone(value)? } else { this.settle(value, ty)? }],
            ))
        })
    }
}
