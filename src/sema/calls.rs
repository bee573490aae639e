//! Calls, and the rules for reference arguments.

use super::constants::Event;
use super::definitions::{Definition, Syntax};
use super::draft::{Draft, Shape};
use super::generics::Guess;
use super::loops::borrowed;
use super::overlap::Footprint;
use super::places::{Slicing, is_place};
use super::scope::{Meaning, Namespace, wrong_kind};
use super::tree::{Argument, Expr, Kind, Place, Root};
use super::types::passing;
use super::{Checked, Checker, Reported, all};
use crate::data::{Mode, Type};
use crate::diagnostics::{Code, Diagnostic, Span, counted};
use crate::syntax::ast::{self, ExprKind, Function, Name, Path};

/// An argument, before the parameter's type is known.
pub(super) enum Given {
    /// A value, or a temporary that is borrowed.
    Value(Draft),
    Place(Place),
}

impl Given {
    /// What is known of the type that a parameter of this mode writes: for a slice, that of an element.
    pub(super) fn shape(&self, mode: Mode) -> Option<Shape> {
        match self {
            Given::Value(draft) if mode.is_slice() => draft.shape.elements().map(|(element, _)| element),
            Given::Value(draft) => Some(draft.shape.clone()),
            Given::Place(place) if mode.is_slice() => {
                place.elements().map(|(element, _)| Shape::Known(element.clone()))
            }
            Given::Place(place) => (!place.is_slice).then(|| Shape::Known(place.ty.clone())),
        }
    }

    fn span(&self) -> Span {
        match self {
            Given::Value(Draft { span, .. }) | Given::Place(Place { span, .. }) => *span,
        }
    }
}

impl Checker<'_> {
    pub(super) fn call(&mut self, callee: &Path, arguments: &[ast::Expr], span: Span) -> Checked<Draft> {
        let failure = match self.resolve_path(callee, Namespace::Value, "function") {
            Ok(Meaning::Builtin(row)) => return self.builtin(row, callee, arguments, span),
            Ok(Meaning::Definition(ref definition))
                if let Syntax::Function(function) = &definition.syntax =>
            {
                if arguments.len() == function.parameters.len() {
                    return self
                        .call_function(definition, function, callee, None, arguments, span)
                        .map(Draft::from);
                }
                let error = wrong_count(callee.last(), function.parameters.len(), arguments.len(), span);
                self.report(error.with_label(function.name.span, "defined here"))
            }
            Ok(other) => self.report(wrong_kind(callee.last(), &other, "a function")),
            Err(reported) => reported,
        };
        // The arguments may hold mistakes of their own.
        for argument in
            arguments.iter().map(|argument| borrowed(argument).map_or(argument, |(_, inner)| inner))
        {
            if is_place(argument) {
                _ = self.place(argument, Slicing::Allowed);
            } else {
                self.infer(argument);
            }
        }
        Err(failure)
    }

    pub(super) fn count_arguments(
        &mut self,
        callee: &Name,
        wanted: usize,
        given: usize,
        span: Span,
    ) -> Checked<()> {
        if wanted == given { Ok(()) } else { self.fail(wrong_count(callee, wanted, given, span)) }
    }

    /// `own` is what stands before the dot of a method's call.
    pub(super) fn call_function(
        &mut self,
        definition: &Definition,
        function: &Function,
        callee: &Path,
        own: Option<Checked<Given>>,
        arguments: &[ast::Expr],
        span: Span,
    ) -> Checked<Expr> {
        let guesses = self.explicit_generics(definition, callee);
        let parameters: Vec<_> = function.parameters.iter().map(|parameter| passing(&parameter.ty)).collect();
        let written = arguments.iter().zip(&parameters[usize::from(own.is_some())..]);
        let given: Vec<_> = own
            .into_iter()
            .chain(written.map(|(argument, (mode, _))| self.argument(argument, *mode)))
            .collect();
        let mut guesses = guesses?;
        let mut misfit = None;
        for (given, (mode, written)) in
            given.iter().zip(&parameters).filter(|_| !definition.generics().is_empty())
        {
            let given = given.as_ref().map_err(|reported| *reported)?;
            if matches!(given, Given::Value(draft) if draft.shape.is_broken()) {
                return Err(Reported);
            }
            if !given.shape(*mode).is_some_and(|shape| self.guess(definition, written, &shape, &mut guesses))
            {
                misfit = misfit.or(Some((given, *mode, written.span)));
            }
        }
        if let Some((given, mode, written)) = misfit.filter(|_| !guesses.iter().all(Guess::is_complete)) {
            return self.fail(self.wrong_argument(given, mode, self.sources.snippet(written)));
        }
        let generics = self.conclude(definition, guesses, callee)?;
        let instance = self.instance(definition, generics, callee.span())?;
        self.frame.events.push(Event::Call(instance, span));

        let signature = self.definitions.instances[instance.0].signature.clone();
        let arguments =
            all(given.into_iter().zip(&signature.parameters).map(|(given, parameter)| match given? {
                Given::Value(draft) if parameter.mode == Mode::Value => {
                    self.settle(draft, &parameter.ty).map(Argument::Value)
                }
                given => self.reference(given, parameter.mode, &parameter.ty).map(Argument::Reference),
            }))?;
        let references =
            arguments.iter().zip(&parameters).filter_map(|(argument, (mode, _))| match argument {
                Argument::Reference(place) => Some((place, *mode)),
                Argument::Value(_) => None,
            });
        self.refuse_overlaps(references)?;
        Ok(Expr { kind: Kind::Call(instance, arguments), ty: signature.result, span })
    }

    pub(super) fn argument(&mut self, expr: &ast::Expr, mode: Mode) -> Checked<Given> {
        let inner = match borrowed(expr) {
            _ if mode == Mode::Value => return Ok(Given::Value(self.infer(expr))),
            Some((false, inner)) if mode.is_mutable() => {
                let error = Diagnostic::new(Code::TypeMismatch, "expected `&mut`, found `&`")
                    .with_label(expr.span, "the function writes to this")
                    .with_fix("borrow it mutably", inner.span.before(), "mut ");
                return self.fail(error);
            }
            Some((_, inner)) => inner,
            None if self.is_reference_parameter(expr) => expr,
            None => {
                let borrow = if mode.is_mutable() { "&mut " } else { "&" };
                let error = Diagnostic::new(Code::TypeMismatch, "expected a reference, found a value")
                    .with_label(expr.span, format!("the parameter is `{borrow}…`"))
                    .with_fix("borrow it", expr.span.before(), borrow);
                return if is_place(expr) && self.place(expr, Slicing::Allowed).is_err() {
                    Err(Reported)
                } else {
                    self.fail(error)
                };
            }
        };
        if !is_place(inner) {
            return Ok(Given::Value(self.infer(inner)));
        }
        let place = self.place(inner, if mode.is_slice() { Slicing::Allowed } else { Slicing::Refused })?;
        self.lend(place, mode)
    }

    pub(super) fn lend(&mut self, place: Place, mode: Mode) -> Checked<Given> {
        let is_scratch = matches!(&place.root, Root::Temporary(value) if !matches!(value.kind, Kind::Constant(_, Some(_))));
        if mode.is_mutable() && !is_scratch {
            self.write(&place, place.span.before())?;
        }
        Ok(Given::Place(place))
    }

    pub(super) fn is_reference_parameter(&self, expr: &ast::Expr) -> bool {
        let ExprKind::Path(path) = &expr.without_parentheses().kind else { return false };
        let meaning = path.as_name().and_then(|name| self.lookup(Namespace::Value, &name.text));
        matches!(meaning, Some(Meaning::Local(local)) if self.frame.locals[local.0].mode != Mode::Value)
    }

    /// The place for a reference parameter.
    pub(super) fn reference(&mut self, given: Given, mode: Mode, ty: &Type) -> Checked<Place> {
        let fits = given.shape(mode).is_some_and(|shape| shape.known() == Some(ty));
        match given {
            Given::Place(place) if fits => Ok(place),
            Given::Value(draft) if !mode.is_slice() => self.settle(draft, ty).map(Place::temporary),
            Given::Value(draft) if let Some((_, length)) = draft.shape.elements() => {
                let ty = self.within_limits(Type::array(ty.clone(), length), draft.span)?;
                self.settle(draft, &ty).map(Place::temporary)
            }
            Given::Value(draft) if draft.shape.is_broken() => Err(Reported),
            _ => self.fail(self.wrong_argument(&given, mode, &self.show(ty))),
        }
    }

    pub(super) fn wrong_argument(&self, given: &Given, mode: Mode, wanted: &str) -> Diagnostic {
        let borrow = if mode == Mode::Value {
            ""
        } else if mode.is_mutable() {
            "&mut "
        } else {
            "&"
        };
        let show = |ty: &str, is_slice: bool| {
            if is_slice { format!("`{borrow}[{ty}]`") } else { format!("`{borrow}{ty}`") }
        };
        let found = match given {
            Given::Value(Draft { shape: Shape::Integer(_) | Shape::Real(_), .. }) => "a number".to_owned(),
            Given::Value(draft) => show(&self.show_shape(&draft.shape), false),
            Given::Place(place) => show(&self.show(&place.ty), place.is_slice),
        };
        let error = Diagnostic::new(
            Code::TypeMismatch,
            format!("expected {}, found {found}", show(wanted, mode.is_slice())),
        )
        .with_label(given.span(), format!("this is {found}"));
        match given {
            Given::Place(place) if place.is_slice && !mode.is_slice() => {
                error.with_help("take a fixed number of elements with `[start +: LEN]`")
            }
            _ => error,
        }
    }

    pub(super) fn refuse_overlaps<'p>(
        &mut self,
        references: impl Iterator<Item = (&'p Place, Mode)>,
    ) -> Checked<()> {
        let mut earlier: Vec<(Footprint, Mode)> = Vec::new();
        for (place, mode) in references {
            let footprint = Footprint::of(place);
            let clashes = |(other, its_mode): &&(Footprint, Mode)| {
                (mode.is_mutable() || its_mode.is_mutable()) && other.overlaps(&footprint)
            };
            if let (Some((other, its_mode)), Some(local)) = (earlier.iter().find(clashes), place.local()) {
                let borrow = |mode: Mode| if mode.is_mutable() { "with `&mut`" } else { "with `&`" };
                let message = format!(
                    "`{}` is borrowed twice in one call, once to be written",
                    self.frame.locals[local.0].name
                );
                let error = Diagnostic::new(Code::OverlappingReferences, message)
                    .with_label(place.span, format!("borrowed again {}", borrow(mode)))
                    .with_label(other.span, format!("borrowed {}", borrow(*its_mode)))
                    .with_note("two references may share a variable only as different fields, or disjoint constant ranges or indices");
                return self.fail(error);
            }
            earlier.push((footprint, mode));
        }
        Ok(())
    }
}

fn wrong_count(callee: &Name, wanted: usize, given: usize, span: Span) -> Diagnostic {
    Diagnostic::new(Code::ArgumentCount, format!("`{}` takes {}", callee.text, counted(wanted, "argument")))
        .with_label(span, format!("given {given}"))
}
