//! Generic arguments: those that are written, and those that follow from the types of values.

use std::sync::Arc;

use dashu_int::IBig;

use super::definitions::{Definition, Owner, Syntax};
use super::draft::Shape;
use super::literals::{fits, number};
use super::scope::{Meaning, Namespace};
use super::types::Class;
use super::{Checked, Checker, Reported, all};
use crate::data::{Type, Value, bits};
use crate::diagnostics::{Code, Diagnostic, Span, counted};
use crate::syntax::ast::{self, ExprKind, GenericArgument, GenericParameter, Name, Path, TypeKind};

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Generic {
    Type(Type),
    Constant(Arc<Value>),
}

/// What is known so far of one generic argument.
#[derive(Clone)]
pub(super) enum Guess {
    Nothing,
    Shape(Shape),
    Number(IBig),
}

impl Guess {
    pub(super) fn of(generic: &Generic) -> Guess {
        match generic {
            Generic::Type(ty) => Guess::Shape(Shape::Known(ty.clone())),
            Generic::Constant(value) => Guess::Number(number(value)),
        }
    }

    /// An earlier guess stands, and the value that disagrees with it is then a mismatch.
    pub(super) fn learn(&mut self, more: Guess) {
        *self = match (std::mem::replace(self, Guess::Nothing), more) {
            (Guess::Shape(own), Guess::Shape(other)) => Guess::Shape(own.merge(&other)),
            (Guess::Nothing, more) => more,
            (own, _) => own,
        };
    }

    pub(super) fn is_complete(&self) -> bool {
        match self {
            Guess::Nothing => false,
            Guess::Shape(shape) => !shape.has_gap(),
            Guess::Number(_) => true,
        }
    }
}

impl Checker<'_> {
    pub(super) fn refuse_generics(&mut self, path: &Path) -> Checked<()> {
        if path.generics.is_none() {
            return Ok(());
        }
        let message = format!("`{}` takes no generic arguments", path.last().text);
        self.refuse(Code::GenericArguments, message, path.span(), "it is not generic")
    }

    /// One guess for each parameter, from the arguments that `path` writes.
    pub(super) fn explicit_generics(&mut self, definition: &Definition, path: &Path) -> Checked<Vec<Guess>> {
        let mut guesses = Vec::new();
        if let Some(Owner { alias, generics }) = &definition.owner {
            guesses.extend(generics.iter().map(Guess::of));
            guesses.resize(alias.generics.len(), Guess::Nothing);
        }
        guesses.extend(self.own_generics(definition, path)?);
        Ok(guesses)
    }

    fn own_generics(&mut self, definition: &Definition, path: &Path) -> Checked<Vec<Guess>> {
        let (name, parameters) = (definition.syntax.name(), definition.syntax.generics());
        let Some(arguments) = &path.generics else { return Ok(vec![Guess::Nothing; parameters.len()]) };
        // A function's arguments may give those at the end.
        let is_function = matches!(definition.syntax, Syntax::Function(_));
        if arguments.len() > parameters.len() || arguments.len() < parameters.len() && !is_function {
            let message = format!("`{}` takes {}", name.text, counted(parameters.len(), "generic argument"));
            let error = Diagnostic::new(Code::GenericArguments, message)
                .with_label(path.span(), format!("given {}", arguments.len()))
                .with_label(name.span, "defined here");
            return self.fail(error);
        }
        all(parameters
            .iter()
            .zip(arguments.iter().chain(std::iter::repeat_with(|| &GenericArgument::Inferred)))
            .map(|(parameter, argument)| match (&parameter.constant_type, argument) {
                (_, GenericArgument::Inferred) => Ok(Guess::Nothing),
                (None, GenericArgument::Type(ty)) => Ok(Guess::Shape(Shape::Known(self.value_type(ty)?))),
                (None, GenericArgument::Value(value)) => {
                    let message = format!("`{}` is a type parameter", parameter.name.text);
                    self.refuse(Code::GenericArguments, message, value.span, "expected a type")
                }
                (Some(written), _) => {
                    let ty = self.constant_parameter_type(definition, written)?;
                    Ok(Guess::Number(number(&*self.constant_argument(argument, &ty, path.span())?)))
                }
            }))
    }

    pub(super) fn constant_argument(
        &mut self,
        argument: &GenericArgument,
        ty: &Type,
        user: Span,
    ) -> Checked<Arc<Value>> {
        let mark = self.mark();
        let draft = match argument {
            GenericArgument::Value(value) => self.infer(value),
            GenericArgument::Type(ast::Type { kind: TypeKind::Named(path), .. }) => {
                self.path_place(path)?.read().into()
            }
            GenericArgument::Type(ast::Type { span, .. }) => {
                return self.refuse(
                    Code::GenericArguments,
                    "expected a constant, found a type",
                    *span,
                    "this is a type",
                );
            }
            GenericArgument::Inferred => {
                return self.refuse(
                    Code::GenericArguments,
                    "this argument cannot be inferred",
                    user,
                    "write it in place of `_`",
                );
            }
        };
        self.close(mark, "a generic argument")?;
        self.evaluate_as(draft, ty)
    }

    fn constant_parameter_type(&mut self, definition: &Definition, written: &ast::Type) -> Checked<Type> {
        let ty = self.within(definition, &[], |this| this.value_type(written))?;
        if matches!(Class::of(&ty), Class::Word | Class::Signed | Class::Bool | Class::Enum) {
            return Ok(ty);
        }
        self.refuse(
            Code::InvalidType,
            "a `const` parameter is an integer, a `bool` or an enum",
            written.span,
            "none of these",
        )
    }

    /// Learns from a value of this shape, given for a parameter or a field of `definition`.
    /// Says whether the value has the form of the written type.
    pub(super) fn guess(
        &mut self,
        definition: &Definition,
        written: &ast::Type,
        shape: &Shape,
        guesses: &mut [Guess],
    ) -> bool {
        guesses.is_empty()
            || self
                .within(definition, &[], |this| this.unify(&definition.generics(), written, shape, guesses))
    }

    fn unify(
        &mut self,
        parameters: &[&GenericParameter],
        written: &ast::Type,
        shape: &Shape,
        guesses: &mut [Guess],
    ) -> bool {
        match &written.kind {
            TypeKind::Named(path)
                if let Some(Meaning::Own(own, _)) =
                    path.as_name().and_then(|name| self.lookup(Namespace::Type, &name.text))
                    && let Some(owner) = own.syntax.aliased() =>
            {
                // `impl Self` is reported elsewhere.
                self.deeper(written.span, |this| Ok(this.unify(parameters, owner, shape, guesses)))
                    .unwrap_or(true)
            }
            TypeKind::Named(path) if path.generics.is_none() => {
                learn(parameters, path.as_name(), Guess::Shape(shape.clone()), guesses);
                true
            }
            TypeKind::Named(path) => {
                let Ok(found) = self.deeper(written.span, |this| this.arguments_in(path, shape)) else {
                    guesses.iter_mut().for_each(|guess| guess.learn(Guess::Shape(Shape::Broken)));
                    return true;
                };
                let fits = !found.is_empty();
                for (argument, guess) in path.generics.iter().flatten().zip(found) {
                    match (argument, guess) {
                        (GenericArgument::Type(ty), Guess::Shape(shape)) => {
                            _ = self.unify(parameters, ty, &shape, guesses)
                        }
                        (GenericArgument::Type(ast::Type { kind: TypeKind::Named(path), .. }), guess) => {
                            learn(parameters, path.as_name(), guess, guesses);
                        }
                        (GenericArgument::Value(value), guess) => {
                            learn(parameters, bare_name(value), guess, guesses)
                        }
                        _ => {}
                    }
                }
                fits
            }
            TypeKind::Array(element, length) => shape.elements().is_some_and(|(elements, count)| {
                learn(parameters, bare_name(length), Guess::Number(count.into()), guesses);
                self.unify(parameters, element, &elements, guesses)
            }),
            TypeKind::Tuple(members) => shape.members().is_some_and(|shapes| {
                shapes.len() == members.len()
                    && members
                        .iter()
                        .zip(shapes)
                        .all(|(member, shape)| self.unify(parameters, member, &shape, guesses))
            }),
            TypeKind::Slice(_) | TypeKind::Reference { .. } | TypeKind::Error => true,
        }
    }

    /// The arguments with which the generic struct or alias that `path` names has this shape.
    fn arguments_in(&mut self, path: &Path, shape: &Shape) -> Checked<Vec<Guess>> {
        // Its owner may hold parameters that are still unknown.
        if path.owner.is_some()
            || path.segments.len() > 1
                && !matches!(self.lookup(Namespace::Type, &path.segments[0].text), Some(Meaning::Module(_)))
        {
            return Ok(vec![Guess::Nothing]);
        }
        let definition = match (self.resolve_path(path, Namespace::Type, "type")?, shape) {
            (Meaning::Definition(definition), _) if definition.owner.is_none() => definition,
            (Meaning::Words, Shape::Known(Type::Word(width))) => {
                return Ok(vec![Guess::Number((*width).into())]);
            }
            (Meaning::Words, Shape::Integer(_)) => return Ok(vec![Guess::Nothing]),
            _ => return Ok(Vec::new()),
        };
        if let Some(aliased) = definition.syntax.aliased() {
            let mut guesses = vec![Guess::Nothing; definition.syntax.generics().len()];
            self.unless_cyclic(&definition, path.span(), |this| {
                _ = this.guess(&definition, aliased, shape, &mut guesses)
            })?;
            return Ok(guesses);
        }
        let generics = shape.known().and_then(|ty| self.struct_arguments(&definition, ty));
        Ok(generics.into_iter().flatten().map(Guess::of).collect())
    }

    /// The arguments of `ty`, if it is an instance of this struct.
    pub(super) fn struct_arguments(&self, definition: &Definition, ty: &Type) -> Option<&[Generic]> {
        let Type::Record(record) = ty else { return None };
        let (defined_at, generics) = self.definitions.structs.get(record.name.as_ref()?)?;
        (*defined_at == definition.syntax.name().span).then_some(generics)
    }

    /// The arguments, once there is nothing more to learn.
    pub(super) fn conclude(
        &mut self,
        definition: &Definition,
        guesses: Vec<Guess>,
        path: &Path,
    ) -> Checked<Vec<Generic>> {
        let span = path.span();
        let conclude =
            |(parameter, guess): (&GenericParameter, Guess)| match (guess, &parameter.constant_type) {
                (Guess::Shape(Shape::Broken), _) => Err(Reported),
                (Guess::Shape(shape), None) => self.resolve(&shape, span).map(Generic::Type),
                (Guess::Number(value), Some(written)) => {
                    let ty = self.constant_parameter_type(definition, written)?;
                    if !fits(&value, ty.underlying()) {
                        let message =
                            format!("`{}` would be {value}, which is no `{ty}`", parameter.name.text);
                        return self.refuse(Code::GenericArguments, message, span, "in this use");
                    }
                    let raw = bits::unsigned(value, ty.bits().unwrap_or(0));
                    Ok(Generic::Constant(Arc::new(Value::scalar(ty, &raw))))
                }
                _ => self.fail(not_inferred(definition, &parameter.name, path)),
            };
        definition.generics().into_iter().zip(guesses).map(conclude).collect()
    }

    pub(super) fn show_generic(&self, generic: &Generic) -> String {
        match generic {
            Generic::Type(ty) => self.show(ty),
            Generic::Constant(value) if matches!(value.ty, Type::Bool | Type::Enum(_)) => value.to_string(),
            Generic::Constant(value) => number(value).to_string(),
        }
    }
}

fn learn(parameters: &[&GenericParameter], name: Option<&Name>, guess: Guess, guesses: &mut [Guess]) {
    if let Some(position) =
        name.and_then(|name| parameters.iter().position(|known| known.name.text == name.text))
    {
        guesses[position].learn(guess);
    }
}

/// The `N` of `N`, `(N)` or `{ N }`.
fn bare_name(expr: &ast::Expr) -> Option<&Name> {
    match &expr.without_parentheses().kind {
        ExprKind::Path(path) => path.as_name(),
        ExprKind::Block(block) if block.statements.is_empty() => bare_name(block.tail.as_ref()?),
        _ => None,
    }
}

fn not_inferred(definition: &Definition, parameter: &Name, path: &Path) -> Diagnostic {
    let name = &path.last().text;
    let list = |parameters: &[GenericParameter]| {
        Vec::from_iter(parameters.iter().map(|it| it.name.text.as_str())).join(", ")
    };
    let example = match (&definition.owner, &path.segments[..]) {
        (Some(Owner { alias, .. }), [.., owner, _])
            if alias.generics.iter().any(|it| it.name.span == parameter.span) =>
        {
            format!("{}::<{}>::{name}", owner.text, list(&alias.generics))
        }
        _ if matches!(definition.syntax, Syntax::Function(_)) => {
            format!("{name}::<{}>", list(definition.syntax.generics()))
        }
        _ => format!("{name}<{}>", list(definition.syntax.generics())),
    };
    Diagnostic::new(Code::GenericArguments, format!("nothing gives `{name}` its `{}`", parameter.text))
        .with_label(path.span(), format!("`{}` is unknown here", parameter.text))
        .with_label(parameter.span, "declared here")
        .with_help(format!("write the arguments, as in `{example}`"))
}
