//! What attributes and the options of `protect` mean, and where each may stand.

use std::ops::RangeInclusive;
use std::sync::Arc;

use super::Builder;
use crate::diagnostics::{Code, Diagnostic, Span, closest};
use crate::syntax::ast::*;
use crate::syntax::expected::DERIVE;

const LANES: RangeInclusive<u8> = 2..=16;

/// Each attribute, and where it belongs.
const ATTRIBUTES: [(&str, &str); 7] = [
    ("inline", "`#[inline]` stands before a function, with no argument"),
    ("no_inline", "`#[no_inline]` stands before a function, with no argument"),
    ("verdict", "`#[verdict]` stands before a function that returns `bool`, with no argument"),
    ("should_trap", "`#[should_trap]` stands before a test, with no argument"),
    ("unroll", "`#[unroll]` and `#[unroll(4)]` stand before a loop"),
    ("no_unroll", "`#[no_unroll]` stands before a loop, with no argument"),
    ("target", "`#![target(NAME)]` stands at the top of a file"),
];

impl Builder<'_> {
    pub(in crate::syntax) fn file_attribute(
        &mut self,
        span: Span,
        name: Name,
        argument: Option<Name>,
    ) -> Item {
        let kind = match argument {
            Some(target) if name.text == "target" => ItemKind::Target(target),
            _ => {
                self.misplaced(&name, span);
                ItemKind::Broken(Vec::new())
            }
        };
        Item { kind, public: false, documentation: String::new(), span }
    }

    pub(in crate::syntax) fn item(
        &mut self,
        span: Span,
        attributes: Vec<Attribute>,
        public: bool,
        mut kind: ItemKind,
    ) -> Item {
        for attribute in attributes {
            if let (ItemKind::Test(test), "should_trap", None) =
                (&mut kind, &*attribute.name.text, &attribute.argument)
            {
                if Arc::get_mut(test).is_some_and(|test| std::mem::replace(&mut test.should_trap, true)) {
                    self.repeated("trapping", attribute.span);
                }
                continue;
            }
            let function = match &mut kind {
                ItemKind::Function(function) => Arc::get_mut(function),
                _ => None,
            };
            let (is_second, subject) = match (function, attribute.name.text.as_str(), attribute.argument) {
                (Some(function), "inline", None) => {
                    (function.inline.replace(Inline::Always).is_some(), "inlining")
                }
                (Some(function), "no_inline", None) => {
                    (function.inline.replace(Inline::Never).is_some(), "inlining")
                }
                (Some(function), "verdict", None) => {
                    (function.verdict.replace(attribute.span).is_some(), "the result")
                }
                _ => {
                    self.misplaced(&attribute.name, attribute.span);
                    continue;
                }
            };
            if is_second {
                self.repeated(subject, attribute.span);
            }
        }
        Item { kind, public, documentation: String::new(), span }
    }

    pub(in crate::syntax) fn attributed(&mut self, attributes: Vec<Attribute>, mut expr: Expr) -> Expr {
        for attribute in attributes {
            let (repeated, unroll) = match (&mut expr.kind, attribute.name.text.as_str(), attribute.argument)
            {
                (ExprKind::Loop(repeated), "unroll", factor) => {
                    (repeated, factor.map_or(Unroll::Fully, Unroll::By))
                }
                (ExprKind::Loop(repeated), "no_unroll", None) => (repeated, Unroll::Never),
                _ => {
                    self.misplaced(&attribute.name, attribute.span);
                    continue;
                }
            };
            if let Unroll::By(factor) = &unroll {
                expr.height = expr.height.max(factor.height + 1);
            }
            if repeated.unroll.replace(unroll).is_some() {
                self.repeated("unrolling", attribute.span);
            }
        }
        expr
    }

    fn misplaced(&mut self, name: &Name, span: Span) {
        let error = match ATTRIBUTES.iter().find(|(known, _)| *known == name.text) {
            Some((_, place)) => Diagnostic::new(Code::InvalidAttribute, "this attribute does not fit here")
                .with_label(span, "misplaced or malformed")
                .with_note(*place),
            None => {
                let error =
                    Diagnostic::new(Code::InvalidAttribute, format!("unknown attribute `{}`", name.text))
                        .with_label(name.span, "not an attribute");
                let in_rust = (name.text == "should_panic").then_some("should_trap");
                match in_rust.or_else(|| closest(&name.text, ATTRIBUTES.map(|(known, _)| known))) {
                    _ if name.text == "derive" => error.with_fix(DERIVE, span, ""),
                    Some(meant) => error.with_fix(format!("did you mean `{meant}`?"), name.span, meant),
                    None => error.with_note(
                        "the attributes are inline, no_inline, verdict, should_trap, unroll, no_unroll and target",
                    ),
                }
            }
        };
        self.errors.push(error);
    }

    fn repeated(&mut self, subject: &str, span: Span) {
        let error = Diagnostic::new(Code::InvalidAttribute, format!("a second attribute about {subject}"));
        self.errors.push(error.with_label(span, "only one may be given"));
    }

    pub(in crate::syntax) fn protect(&mut self, span: Span, options: Vec<(Name, Expr)>) -> Protect {
        let mut protect = Protect { lanes: None, checks: None, span };
        for (name, value) in options {
            let outcome = match name.text.as_str() {
                "lanes" if protect.lanes.is_none() => lanes(&value).map(|lanes| protect.lanes = Some(lanes)),
                "check" if protect.checks.is_none() => {
                    checks(&value).map(|checks| protect.checks = Some(checks))
                }
                _ => Err((name.span, "the options are `lanes` and `check`, each at most once".to_owned())),
            };
            if let Err((span, rule)) = outcome {
                self.errors.push(
                    Diagnostic::new(Code::InvalidProtect, "invalid option of `protect`")
                        .with_label(span, rule),
                );
            }
        }
        protect
    }
}

fn lanes(value: &Expr) -> Result<u8, (Span, String)> {
    let count = match &value.kind {
        ExprKind::Integer { value, .. } => u8::try_from(value).ok().filter(|count| LANES.contains(count)),
        _ => None,
    };
    count
        .ok_or_else(|| (value.span, format!("`lanes` is a number from {} to {}", LANES.start(), LANES.end())))
}

fn checks(value: &Expr) -> Result<Vec<ProtectCheck>, (Span, String)> {
    let wrong =
        |span| (span, "`check` is a list in `[…]` of `branch`, `load`, `store` and `call`".to_owned());
    let ExprKind::Array(entries) = &value.kind else { return Err(wrong(value.span)) };
    let check = |entry: &Expr| {
        let ExprKind::Path(path) = &entry.kind else { return None };
        match path.as_name()?.text.as_str() {
            "branch" => Some(ProtectCheck::Branch),
            "load" => Some(ProtectCheck::Load),
            "store" => Some(ProtectCheck::Store),
            "call" => Some(ProtectCheck::Call),
            _ => None,
        }
    };
    entries.iter().map(|entry| check(entry).ok_or_else(|| wrong(entry.span))).collect()
}
