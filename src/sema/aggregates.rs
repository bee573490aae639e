//! Expressions that build tuples, arrays and structs.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::definitions::{Definition, Syntax};
use super::draft::{Draft, Shape};
use super::generics::Guess;
use super::modules::suggest;
use super::scope::{Meaning, Namespace, wrong_kind};
use super::tree::{Expr, Kind, part_of};
use super::{Checked, Checker, Reported, all};
use crate::data::{Record, Type, Value};
use crate::diagnostics::{Code, Diagnostic, Span, listed};
use crate::syntax::ast::{self, Name, Path, Struct};

/// A struct literal whose type is still to be found.
struct Literal {
    name: Name,
    fields: Vec<(Name, Draft)>,
    base: Option<Draft>,
    span: Span,
}

impl Checker<'_> {
    pub(super) fn tuple(&mut self, members: &[ast::Expr], span: Span) -> Draft {
        let members = self.infer_all(members);
        let shape = Shape::Tuple(members.iter().map(|member| member.shape.clone()).collect());
        Draft::new(shape.clone(), span, move |this, ty| match ty {
            Type::Record(record) if record.name.is_none() && record.members.len() == members.len() => {
                let members = members.into_iter().zip(&record.members);
                let members = all(members.map(|(draft, member)| this.settle(draft, &member.ty)))?;
                Ok(aggregate(members.into_iter().enumerate().collect(), ty))
            }
            _ => this.wrong_shape(&shape, ty, span),
        })
    }

    pub(super) fn array(&mut self, elements: &[ast::Expr], span: Span) -> Checked<Draft> {
        let length = self.limited_length(&elements.len().into(), span)?;
        let elements = self.infer_all(elements);
        let shape = if elements.is_empty() { Shape::Open(span) } else { Shape::common(&elements) };
        Ok(array_of(shape, length, span, move |this, element| {
            let elements = this.settle_all(elements, element)?;
            Ok(aggregate(elements.into_iter().enumerate().collect(), &Type::array(element.clone(), length)))
        }))
    }

    pub(super) fn repeat(&mut self, element: &ast::Expr, count: &ast::Expr, span: Span) -> Checked<Draft> {
        let element = self.infer(element);
        Ok(array_of(element.shape.clone(), self.length(count)?, span, |this, ty| {
            this.settle_boxed(element, ty).map(Kind::Repeat)
        }))
    }

    pub(super) fn struct_literal(
        &mut self,
        path: &Path,
        fields: &[(Name, ast::Expr)],
        base: Option<&ast::Expr>,
        span: Span,
    ) -> Checked<Draft> {
        let literal = Literal {
            name: path.last().clone(),
            fields: fields.iter().map(|(name, value)| (name.clone(), self.infer(value))).collect(),
            base: base.map(|base| self.infer(base)),
            span,
        };
        self.distinct(fields.iter().map(|(name, _)| name))?;
        if self.frame.is_outside && self.lookup(Namespace::Type, &path.segments[0].text).is_none() {
            return Ok(literal.deferred(|_, name, record| {
                record.name.as_ref().and_then(|full| full.split('<').next()?.rsplit("::").next())
                    == Some(name)
            }));
        }
        let ty = match self.resolve_path(path, Namespace::Type, "struct")? {
            Meaning::Type(ty) => ty,
            Meaning::Definition(definition) => {
                let mut guesses = self.explicit_generics(&definition, path)?;
                if let Syntax::Struct(declared) = &definition.syntax {
                    self.guess_from_fields(&definition, declared, &literal, &mut guesses)?;
                    if !guesses.iter().all(Guess::is_complete) {
                        return Ok(literal.deferred(move |this, _, record| {
                            this.struct_arguments(&definition, &Type::Record(record.clone())).is_some()
                        }));
                    }
                }
                let generics = self.conclude(&definition, guesses, path)?;
                self.defined_type(&definition, generics, path.span())?
            }
            other => return self.fail(wrong_kind(path.last(), &other, "a struct")),
        };
        match &ty {
            Type::Record(record) if record.name.is_some() => {
                Ok(Expr { kind: literal.finish(self, record)?, ty, span }.into())
            }
            _ => self.refuse(
                Code::WrongKindOfName,
                format!("`{}` is not a struct", path.last().text),
                path.span(),
                "expected a struct",
            ),
        }
    }

    fn guess_from_fields(
        &mut self,
        definition: &Definition,
        declared: &Struct,
        literal: &Literal,
        guesses: &mut [Guess],
    ) -> Checked<()> {
        if guesses.is_empty() {
            return Ok(());
        }
        for (name, draft) in &literal.fields {
            if draft.shape.is_broken() {
                return Err(Reported);
            }
            if let Some(field) = declared.fields.iter().find(|field| field.name.text == name.text) {
                self.guess(definition, &field.ty, &draft.shape, guesses);
            }
        }
        let base =
            literal.base.as_ref().and_then(|base| self.struct_arguments(definition, base.shape.known()?));
        guesses
            .iter_mut()
            .zip(base.into_iter().flatten())
            .for_each(|(guess, generic)| guess.learn(Guess::of(generic)));
        Ok(())
    }

    pub(super) fn unknown_field(&self, ty: &Type, name: &Name) -> Diagnostic {
        let error =
            Diagnostic::new(Code::UnknownField, format!("`{}` has no field `{}`", self.show(ty), name.text))
                .with_label(name.span, "no such field");
        let known: Vec<&str> = match ty {
            Type::Record(record) => record.members.iter().map(|member| member.name.as_str()).collect(),
            Type::Complex => vec!["re", "im"],
            _ => Vec::new(),
        };
        if known.is_empty() {
            return error;
        }
        let note = format!("its fields are {}", listed(known.iter().map(|name| format!("`{name}`")), "and"));
        suggest(error.with_note(note), name, known)
    }
}

impl Literal {
    /// Leaves the type to the context, which must want a struct that `accepts` takes.
    fn deferred(self, accepts: impl FnOnce(&Checker, &str, &Arc<Record>) -> bool + 'static) -> Draft {
        Draft::new(Shape::Open(self.span), self.span, move |this, ty| match ty {
            Type::Record(record) if accepts(this, &self.name.text, record) => self.finish(this, record),
            _ => this.fail(this.mismatch(ty, &format!("`{}`", self.name.text), self.span)),
        })
    }

    fn finish(self, checker: &mut Checker, record: &Arc<Record>) -> Checked<Kind> {
        let ty = Type::Record(record.clone());
        let mut is_given = vec![false; record.members.len()];
        let positions: FxHashMap<&str, usize> =
            record.members.iter().map(|member| member.name.as_str()).zip(0..).collect();
        let mut parts = all(self.fields.into_iter().map(|(name, draft)| {
            let position = positions.get(name.text.as_str()).copied();
            let position = position.ok_or_else(|| checker.report(checker.unknown_field(&ty, &name)))?;
            checker.definitions.used_fields.entry(name.span).or_default().push(record.clone());
            is_given[position] = true;
            Ok((position, checker.settle(draft, &record.members[position].ty)?))
        }))?;
        let missing = (0..is_given.len()).filter(|&position| !is_given[position]);
        let Some(base) = self.base else {
            let missing: Vec<String> =
                missing.map(|position| format!("`{}`", record.members[position].name)).collect();
            if missing.is_empty() {
                return Ok(aggregate(parts, &ty));
            }
            let message = format!("this `{}` lacks {}", checker.show(&ty), listed(missing, "and"));
            return checker.refuse(Code::MissingField, message, self.name.span, "every field needs a value");
        };
        // The base is evaluated after the fields that are written, along with the first member that it gives.
        let base = checker.settle(base, &ty)?;
        let span = base.span;
        let (local, binding) = checker.hold(base);
        let mut pending = vec![binding];
        for position in missing {
            let member = checker.local_place(local, span).part(position, span).read();
            parts.push((position, member.after(std::mem::take(&mut pending))));
        }
        let Some(binding) = pending.pop() else { return Ok(Kind::Aggregate(parts)) };
        // It gives no member, but may still write or trap.
        let (whole, built) = checker.hold(Expr { kind: Kind::Aggregate(parts), ty, span: self.span });
        Ok(Kind::Block(vec![built, binding], Some(Box::new(checker.local_place(whole, self.span).read()))))
    }
}

/// An array whose `kind` is built from the type of its elements.
pub(super) fn array_of(
    element: Shape,
    length: u32,
    span: Span,
    kind: impl FnOnce(&mut Checker, &Type) -> Checked<Kind> + 'static,
) -> Draft {
    let shape = Shape::Array(Box::new(element), length);
    Draft::new(shape.clone(), span, move |this, ty| match ty {
        Type::Array(element, wanted) if *wanted == length => kind(this, element),
        _ => this.wrong_shape(&shape, ty, span),
    })
}

/// An aggregate of constants is a constant, so that a table that is written out becomes data and not code.
fn aggregate(parts: Vec<(usize, Expr)>, ty: &Type) -> Kind {
    if !parts.iter().all(|(_, part)| matches!(part.kind, Kind::Constant(..))) {
        return Kind::Aggregate(parts);
    }
    let mut whole = Value::zero(ty.clone());
    for (position, part) in &parts {
        if let (Kind::Constant(value, _), Some((_, offset))) = (&part.kind, part_of(ty, *position)) {
            whole.bytes[offset as usize..][..value.bytes.len()].copy_from_slice(&value.bytes);
        }
    }
    Kind::Constant(Arc::new(whole), None)
}
