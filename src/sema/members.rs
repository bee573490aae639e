//! What `TYPE::name` means: a member of an `impl` block, a variant, or a constant of a primitive type.

use std::sync::Arc;

use super::definitions::{Definition, Home, Syntax};
use super::draft::Shape;
use super::generics::{Generic, Guess};
use super::literals::extremes;
use super::modules::{defined_twice, suggest};
use super::scope::{Meaning, Namespace, wrong_kind};
use super::{Checked, Checker, Reported, builtins};
use crate::data::{Type, Value, bits};
use crate::diagnostics::{Code, Diagnostic, Limit, Span};
use crate::syntax::Node;
use crate::syntax::ast::{self, ExprKind, Name, Path, TypeKind};

impl Checker<'_> {
    /// `owner::name`, where `owner` is written as `written` and is no module.
    pub(super) fn under(
        &mut self,
        owner: Meaning,
        written: &Name,
        namespace: Namespace,
        name: &Name,
    ) -> Checked<Meaning> {
        // A struct need not be known yet: its size may be its own constant, and its arguments follow from a call's.
        if let Meaning::Definition(Definition { syntax: Syntax::Struct(declared), .. }) = &owner {
            let mut members = self.namesakes(namespace, name);
            members.retain(|member| self.head(member) == Some(declared.name.span));
            if let Ok([member]) = <[Definition; 1]>::try_from(members) {
                return self.reach(member, name);
            }
            if !declared.generics.is_empty() && !self.has_member(&name.text) {
                return self.fail(self.unknown_member(&written.text, Some(declared.name.span), name));
            }
        }
        let is_type = match &owner {
            Meaning::Definition(definition) => definition.syntax.namespace() == Some(Namespace::Type),
            other => matches!(other, Meaning::Type(_) | Meaning::Own(..) | Meaning::Words),
        };
        if !is_type {
            return self.fail(wrong_kind(written, &owner, "a module or a type"));
        }
        let ty = self.type_meant(owner, &Path::bare(vec![written.clone()]))?;
        self.associated(&ty, namespace, name)
    }

    pub(super) fn associated(&mut self, ty: &Type, namespace: Namespace, name: &Name) -> Checked<Meaning> {
        match self.member(ty, namespace, name)? {
            Some(meaning) => Ok(meaning),
            None => {
                let error = self.unknown_member(&self.show(ty), self.definitions.origin_of(ty), name);
                self.fail(suggest(error, name, built_in_names(ty)))
            }
        }
    }

    pub(super) fn member(
        &mut self,
        ty: &Type,
        namespace: Namespace,
        name: &Name,
    ) -> Checked<Option<Meaning>> {
        if let Some(meaning) = built_in(ty, &name.text).filter(|_| namespace == Namespace::Value) {
            let variant = self.definitions.variant(ty, &name.text);
            self.definitions.used_members.entry(name.span).or_default().extend(variant);
            return Ok(Some(meaning));
        }
        let Some(origin) = self.definitions.origin_of(ty) else { return Ok(None) };
        let mut is_doubtful = self.definitions.broken_members.contains(&name.text);
        let mut found: Option<Definition> = None;
        for mut member in self.namesakes(namespace, name) {
            if member.syntax.name().span.file != origin.file
                || self.head(&member).is_some_and(|head| head != origin)
            {
                continue;
            }
            let Some(owner) = &mut member.owner else { continue };
            match self.arguments_for(&owner.definition(member.home), ty, name) {
                Ok(Some(generics)) => owner.generics = generics,
                outcome => {
                    is_doubtful |= outcome.is_err();
                    continue;
                }
            }
            if let Some(first) = &found {
                return self.fail(defined_twice(member.syntax.name(), first.syntax.name().span));
            }
            found = Some(member);
        }
        match found {
            Some(member) => self.reach(member, name).map(Some),
            None if is_doubtful => Err(Reported),
            None => Ok(None),
        }
    }

    /// Whether any type has a member of this name.
    pub(super) fn has_member(&self, name: &str) -> bool {
        self.definitions.members.contains_key(name) || self.definitions.broken_members.contains(name)
    }

    fn namesakes(&self, namespace: Namespace, name: &Name) -> Vec<Definition> {
        let members = self.definitions.members.get(&name.text).into_iter().flatten();
        members.filter(|member| member.syntax.namespace() == Some(namespace)).cloned().collect()
    }

    /// Where the struct or the enum of a member is defined, unless its `impl` block names an alias.
    fn head(&self, member: &Definition) -> Option<Span> {
        self.definitions
            .head(member)
            .filter(|head| head.syntax.aliased().is_none())
            .map(|head| head.syntax.name().span)
    }

    /// The arguments with which an `impl` block is for `ty`, if there are any.
    fn arguments_for(&mut self, owner: &Definition, ty: &Type, at: &Name) -> Checked<Option<Vec<Generic>>> {
        let mut guesses = vec![Guess::Nothing; owner.generics().len()];
        let written = owner.syntax.aliased().ok_or(Reported)?;
        self.guess(owner, written, &Shape::Known(ty.clone()), &mut guesses);
        if !guesses.iter().all(Guess::is_complete) {
            return Ok(None);
        }
        let generics = self.conclude(owner, guesses, &Path::bare(vec![at.clone()]))?;
        Ok((self.defined_type(owner, generics.clone(), at.span)? == *ty).then_some(generics))
    }

    /// A member that is used at `name`, if it may be.
    fn reach(&mut self, member: Definition, name: &Name) -> Checked<Meaning> {
        let defined_at = member.syntax.name().span;
        self.definitions.used_members.entry(name.span).or_default().push(defined_at);
        match member.home {
            Home::Module(home) if !member.public && home != self.frame.module => {
                let module = &self.definitions.modules[home.0];
                let error = Diagnostic::new(
                    Code::PrivateItem,
                    format!("`{}` is private to `{}`", name.text, module.name),
                )
                .with_label(name.span, "not exported")
                .with_label(defined_at, "defined here, without `pub`");
                self.fail(if module.is_library() {
                    error
                } else {
                    error.with_help("write `pub` before its definition")
                })
            }
            _ => Ok(Meaning::Definition(member)),
        }
    }

    pub(super) fn unknown_member(&self, owner: &str, origin: Option<Span>, name: &Name) -> Diagnostic {
        let error = Diagnostic::new(Code::UnknownField, format!("`{owner}` has no member `{}`", name.text))
            .with_label(name.span, "not found");
        if origin.is_none() && super::builtins::named(&name.text).is_some() {
            return error.with_help(format!("it is a built-in function: write `{}(…)` alone", name.text));
        }
        let members = origin.into_iter().flat_map(|origin| self.definitions.members_of(origin));
        suggest(error, name, members.map(|member| member.syntax.name().text.as_str()))
    }

    /// An `impl` block is for a struct or an enum of its own file, and names each of its parameters there.
    pub(super) fn check_owner(&mut self, owner: &Definition) -> Checked<()> {
        let (written, span) = (owner.syntax.aliased().ok_or(Reported)?, owner.syntax.name().span);
        let origin = match &written.kind {
            TypeKind::Named(path) if !owner.generics().is_empty() => {
                let generics = owner.syntax.generics().iter();
                if let Some(unused) = generics.map(|it| &it.name).find(|name| !mentions(written, &name.text))
                {
                    let message = format!("`{}` is no part of this type", unused.text);
                    return self.refuse(
                        Code::GenericArguments,
                        message,
                        unused.span,
                        "nothing would give it a value",
                    );
                }
                match self.within(owner, &[], |this| this.resolve_path(path, Namespace::Type, "type"))? {
                    Meaning::Definition(definition) => Some(definition.syntax.name().span),
                    _ => None,
                }
            }
            TypeKind::Error => return Err(Reported),
            _ if !owner.generics().is_empty() => None,
            _ => self.defined_type(owner, Vec::new(), span).map(|ty| self.definitions.origin_of(&ty))?,
        };
        if origin.is_some_and(|origin| origin.file == span.file) {
            return Ok(());
        }
        let error =
            Diagnostic::new(Code::InvalidType, "an `impl` block is for a struct or an enum of its own file")
                .with_label(span, "this is neither")
                .with_help("write plain functions, or wrap the type in a struct");
        self.fail(error)
    }
}

impl super::Definitions {
    /// The definition that the type of an alias starts with.
    fn named_by(&self, alias: &Syntax, home: Home) -> Option<&Definition> {
        let (TypeKind::Named(path), Home::Module(home)) = (&alias.aliased()?.kind, home) else { return None };
        match &self.modules[home.0].get(Namespace::Type, &path.segments[0].text)?.meaning {
            Meaning::Definition(named) => Some(named),
            _ => None,
        }
    }

    /// The type that a member's `impl` block names.
    fn head(&self, member: &Definition) -> Option<&Definition> {
        self.named_by(&member.owner.as_ref()?.definition(member.home).syntax, member.home)
    }

    /// Where the type is defined for which the alias, or the `Self`, that is named at `name` stands.
    pub(super) fn aliased_origin(&self, name: Span) -> Option<Span> {
        let alias = self.items.iter().chain(&self.owners).find(|item| item.syntax.name().span == name)?;
        let chain = std::iter::successors(Some(alias), |alias| self.named_by(&alias.syntax, alias.home));
        Some(chain.take(Limit::Nesting.maximum()).last()?.syntax.name().span)
    }

    /// The members of the struct or the enum that is named at `origin`, whatever its arguments.
    pub(super) fn members_of(&self, origin: Span) -> impl Iterator<Item = &Definition> {
        let owner = |member: &Definition| self.aliased_origin(member.owner.as_ref()?.alias.name.span);
        self.items.iter().filter(move |member| {
            member.syntax.name().span.file == origin.file && owner(member) == Some(origin)
        })
    }

    fn variant(&self, ty: &Type, name: &str) -> Option<Span> {
        self.variants(self.origin_of(ty)?).find(|variant| variant.text == name).map(|variant| variant.span)
    }

    pub(super) fn variants(&self, origin: Span) -> impl Iterator<Item = &Name> {
        let variants = self.items.iter().flat_map(move |item| match &item.syntax {
            Syntax::Enum(declared) if declared.name.span == origin => &declared.variants[..],
            _ => &[],
        });
        variants.map(|(name, _)| name)
    }
}

fn mentions(ty: &ast::Type, name: &str) -> bool {
    Node::Type(ty).descendants().any(|node| match node {
        Node::Type(ast::Type { kind: TypeKind::Named(path), .. })
        | Node::Expr(ast::Expr { kind: ExprKind::Path(path), .. }) => {
            path.as_name().is_some_and(|only| only.text == name)
        }
        _ => false,
    })
}

const FLOAT_CONSTANTS: [(&str, f32, f64); 7] = [
    ("MAX", f32::MAX, f64::MAX),
    ("MIN", f32::MIN, f64::MIN),
    ("MIN_POSITIVE", f32::MIN_POSITIVE, f64::MIN_POSITIVE),
    ("EPSILON", f32::EPSILON, f64::EPSILON),
    ("INFINITY", f32::INFINITY, f64::INFINITY),
    ("NEG_INFINITY", f32::NEG_INFINITY, f64::NEG_INFINITY),
    ("NAN", f32::NAN, f64::NAN),
];

/// What follows a type and `::` with no `impl` block.
pub(super) fn built_in_names(ty: &Type) -> Vec<&str> {
    match ty {
        Type::Word(_) | Type::Signed(_) => vec!["MAX", "MIN", "BITS"],
        Type::Field(_) => vec!["BITS"],
        Type::F32 | Type::F64 => {
            FLOAT_CONSTANTS.iter().map(|(name, ..)| *name).chain(["from_bits"]).collect()
        }
        Type::Enum(enumeration) => enumeration.variants().iter().map(|(name, _)| name.as_str()).collect(),
        _ => Vec::new(),
    }
}

fn built_in(ty: &Type, name: &str) -> Option<Meaning> {
    let (width, float) = (ty.bits()?, || FLOAT_CONSTANTS.iter().find(|(known, ..)| *known == name));
    let (ty, raw) = match (ty, name) {
        (Type::Enum(enumeration), _) => (ty.clone(), enumeration.raw(enumeration.position(name)?)),
        (Type::Word(_) | Type::Signed(_) | Type::Field(_), "BITS") => (Type::Word(32), width.into()),
        (Type::Word(_) | Type::Signed(_), "MIN") => (ty.clone(), bits::unsigned(extremes(ty).0, width)),
        (Type::Word(_) | Type::Signed(_), "MAX") => (ty.clone(), bits::unsigned(extremes(ty).1, width)),
        (Type::F32 | Type::F64, "from_bits") => return Some(builtins::from_bits(ty)),
        (Type::F32, _) => (Type::F32, float()?.1.to_bits().into()),
        (Type::F64, _) => (Type::F64, float()?.2.to_bits().into()),
        _ => return None,
    };
    Some(Meaning::Constant(Arc::new(Value::scalar(ty, &raw))))
}
