//! Calls of the form `value.name(…)`.

use super::calls::Given;
use super::constants::Mark;
use super::definitions::{Definition, Syntax};
use super::draft::Draft;
use super::places::{Slicing, is_place};
use super::scope::{Meaning, Namespace};
use super::tree::{Expr, Kind, Place, Root};
use super::types::passing;
use super::{Checked, Checker};
use crate::data::{Mode, Type};
use crate::diagnostics::{Code, Diagnostic, Span};
use crate::syntax::ast::{self, Function, Name, Path};

impl Checker<'_> {
    pub(super) fn method(
        &mut self,
        receiver: &ast::Expr,
        path: &Path,
        arguments: &[ast::Expr],
        span: Span,
    ) -> Checked<Draft> {
        let (name, mark) = (path.last(), self.mark());
        let is_known = name.text == "len" || self.has_member(&name.text);
        if !is_known
            && !is_place(receiver)
            && !matches!(receiver.kind, ast::ExprKind::Call { .. } | ast::ExprKind::Method { .. })
        {
            return self.fail(self.unknown_method(receiver, name, arguments, span));
        }
        let place = self.place(receiver, Slicing::Refused)?;
        let Some(origin) = self.definitions.origin_of(&place.ty).filter(|_| !place.is_slice) else {
            if name.text != "len" {
                return self.fail(self.unknown_method(receiver, name, arguments, span));
            }
            self.refuse_generics(path)?;
            self.count_arguments(name, 0, arguments.len(), span)?;
            return self.length_of(place, mark, name, span);
        };
        match self.member(&place.ty, Namespace::Value, name)? {
            Some(Meaning::Definition(ref definition))
                if let Syntax::Function(function) = &definition.syntax
                    && function.is_method() =>
            {
                self.count_arguments(name, function.parameters.len() - 1, arguments.len(), span)?;
                self.call_method(definition, function, place, path, arguments, span)
            }
            Some(_) => {
                let error =
                    Diagnostic::new(Code::WrongKindOfName, format!("`{}` takes no `self`", name.text))
                        .with_label(name.span, "not a method");
                self.fail(error.with_help(format!(
                    "reach it through its type, as in `{}::{}`",
                    self.sources.snippet(origin),
                    name.text
                )))
            }
            None => self.fail(self.unknown_member(&self.show(&place.ty), Some(origin), name)),
        }
    }

    fn call_method(
        &mut self,
        definition: &Definition,
        function: &Function,
        mut place: Place,
        path: &Path,
        arguments: &[ast::Expr],
        span: Span,
    ) -> Checked<Draft> {
        let (mode, mut before) = (passing(&function.parameters[0].ty).0, Vec::new());
        // Arguments are evaluated before anything is borrowed, but `a().b(c())` runs `a` first.
        place.root = match place.root {
            Root::Temporary(value) if mode != Mode::Value && !matches!(value.kind, Kind::Constant(..)) => {
                let (local, binding) = self.hold(*value);
                self.frame.locals[local.0].is_mutable = true;
                before.push(binding);
                Root::Local(local)
            }
            root => root,
        };
        let own =
            if mode == Mode::Value { Ok(Given::Value(place.read().into())) } else { self.lend(place, mode) };
        Ok(self.call_function(definition, function, path, Some(own), arguments, span)?.after(before).into())
    }

    fn length_of(&mut self, place: Place, mark: Mark, method: &Name, span: Span) -> Checked<Draft> {
        match place.elements() {
            Some((_, Some(length))) if self.discard_reads(mark) => {
                Ok(Expr::scalar(Type::Word(32), length, span).into())
            }
            Some(_) => Ok(Expr { kind: Kind::Length(place), ty: Type::Word(32), span }.into()),
            None => {
                let message = format!("`{}` has no length", self.show(&place.ty));
                self.refuse(Code::UnknownField, message, method.span, "only arrays and slices have `.len()`")
            }
        }
    }

    /// Offers what stands here for a method of Rust's.
    fn unknown_method(
        &self,
        receiver: &ast::Expr,
        method: &Name,
        arguments: &[ast::Expr],
        span: Span,
    ) -> Diagnostic {
        let error = Diagnostic::new(Code::UnknownField, format!("there is no method `{}`", method.text))
            .with_label(method.span, "only structs and enums have methods, and arrays `.len()`");
        let texts: Vec<&str> =
            [receiver].into_iter().chain(arguments).map(|expr| self.sources.snippet(expr.span)).collect();
        let infix = |symbol: &str| {
            error.clone().with_fix("the operators wrap", span, format!("({})", texts.join(symbol)))
        };
        let function = match method.text.as_str() {
            "wrapping_add" => return infix(" + "),
            "wrapping_sub" => return infix(" - "),
            "wrapping_mul" => return infix(" * "),
            "rev" | "step_by" => {
                return error.with_note("`.rev()` and `.step_by(n)` apply only to a range after `in`");
            }
            "powi" => "pow",
            "rotate_left" => "rotl",
            "rotate_right" => "rotr",
            name if self.lookup(Namespace::Value, name).is_some() => name,
            _ => return error,
        };
        error.with_fix("call the function", span, format!("{function}({})", texts.join(", ")))
    }
}
