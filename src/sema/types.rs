//! Written types to types, within the limits; and types to words, for messages.

use super::definitions::{Definitions, Key};
use super::scope::{Meaning, Namespace, wrong_kind};
use super::{Checked, Checker, Reported, all};
use crate::data::{Mode, Type, bits};
use crate::diagnostics::{Code, Diagnostic, Limit, Span, listed};
use crate::syntax::ast::{self, Alias, AliasDefinition, Path, Struct, TypeKind};

pub(super) const WIDEST_WORD: u32 = 1024;

/// The primitives that a misspelt type is compared with.
pub(super) const PRIMITIVE_NAMES: [&str; 10] =
    ["bool", "complex", "f32", "f64", "u8", "u16", "u32", "u64", "u128", "i32"];

pub(super) fn primitive(name: &str) -> Option<Type> {
    let width =
        name.get(1..).filter(|digits| !digits.starts_with('0')).and_then(|digits| digits.parse().ok());
    Some(match (name, width) {
        ("bool", _) => Type::Bool,
        ("f32", _) => Type::F32,
        ("f64", _) => Type::F64,
        ("complex", _) => Type::Complex,
        (_, Some(bits @ ..=WIDEST_WORD)) if name.starts_with('u') => Type::Word(bits),
        (_, Some(bits @ (8 | 16 | 32 | 64))) if name.starts_with('i') => Type::Signed(bits),
        _ => return None,
    })
}

/// The kinds of type that operators and built-ins tell apart.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Class {
    Bool,
    Word,
    Signed,
    Float,
    Complex,
    Field,
    Enum,
    Compound,
}

impl Class {
    pub(super) const INTEGERS: &[Class] = &[Class::Word, Class::Signed];
    pub(super) const ORDERED: &[Class] = &[Class::Word, Class::Signed, Class::Float];

    pub(super) fn of(ty: &Type) -> Class {
        match ty {
            Type::Bool => Class::Bool,
            Type::Word(_) => Class::Word,
            Type::Signed(_) => Class::Signed,
            Type::F32 | Type::F64 => Class::Float,
            Type::Complex => Class::Complex,
            Type::Field(_) => Class::Field,
            Type::Enum(_) => Class::Enum,
            Type::Array(..) | Type::Record(_) => Class::Compound,
        }
    }

    fn plural(self) -> &'static str {
        match self {
            Class::Bool => "`bool`",
            Class::Word => "unsigned words",
            Class::Signed => "signed integers",
            Class::Float => "floats",
            Class::Complex => "`complex`",
            Class::Field => "field elements",
            Class::Enum => "enums",
            Class::Compound => "arrays, tuples and structs",
        }
    }
}

/// Whether a type is of one of these classes, or has a part that is.
pub(super) fn holds(ty: &Type, classes: &[Class]) -> bool {
    match ty {
        Type::Array(element, _) => holds(element, classes),
        Type::Record(record) => record.members.iter().any(|member| holds(&member.ty, classes)),
        scalar => classes.contains(&Class::of(scalar)),
    }
}

impl Checker<'_> {
    /// The type of a value, which no reference or slice is.
    pub(super) fn value_type(&mut self, written: &ast::Type) -> Checked<Type> {
        let span = written.span;
        let ty = self.deeper(span, |this| match &written.kind {
            TypeKind::Named(path) => this.named_type(path),
            TypeKind::Array(element, length) => {
                let (element, length) = (this.value_type(element), this.length(length));
                Ok(Type::array(element?, length?))
            }
            TypeKind::Tuple(members) => {
                all(members.iter().map(|member| this.value_type(member))).map(Type::tuple)
            }
            TypeKind::Slice(_) => this.fail(
                Diagnostic::new(
                    Code::MisplacedReference,
                    "a slice can only be a parameter, behind `&` or `&mut`",
                )
                .with_label(span, "this has no length")
                .with_help("write `&[T]` for a parameter, or `[T; N]` for an array"),
            ),
            TypeKind::Reference { .. } => this.refuse(
                Code::MisplacedReference,
                "only a parameter can be a reference",
                span,
                "a value's type is needed here",
            ),
            TypeKind::Error => Err(Reported),
        })?;
        if matches!(written.kind, TypeKind::Named(_)) { Ok(ty) } else { self.within_limits(ty, span) }
    }

    fn named_type(&mut self, path: &Path) -> Checked<Type> {
        let meaning = self.resolve_path(path, Namespace::Type, "type")?;
        self.type_meant(meaning, path)
    }

    pub(super) fn type_meant(&mut self, meaning: Meaning, path: &Path) -> Checked<Type> {
        match meaning {
            Meaning::Type(ty) => self.refuse_generics(path).map(|()| ty),
            Meaning::Own(alias, generics) => self.defined_type(&alias, generics, path.span()),
            Meaning::Words => {
                let Some([width]) = path.generics.as_deref() else {
                    let error = Diagnostic::new(Code::GenericArguments, "`u` needs a width");
                    return self
                        .fail(error.with_label(path.span(), "write it as in `u32`, `u<N>` or `u<{2 * N}>`"));
                };
                let width = self.constant_argument(width, &Type::Word(32), path.span())?;
                self.word_of(bits::low_u64(&width.raw()), path.span())
            }
            Meaning::Definition(definition) if definition.syntax.namespace() == Some(Namespace::Type) => {
                let guesses = self.explicit_generics(&definition, path)?;
                let generics = self.conclude(&definition, guesses, path)?;
                self.defined_type(&definition, generics, path.span())
            }
            other => self.fail(wrong_kind(path.last(), &other, "a type")),
        }
    }

    pub(super) fn struct_type(&mut self, declared: &Struct, name: String, key: Key) -> Checked<Type> {
        let distinct = self.distinct(declared.fields.iter().map(|field| &field.name));
        let members = all(declared
            .fields
            .iter()
            .map(|field| Ok((field.name.text.clone(), self.value_type(&field.ty)?))))?;
        distinct?;
        // Arguments that no field uses can still double the name at each level.
        if name.matches(['<', ',']).count() > Limit::TypeNodes.maximum() {
            return self.fail(Limit::TypeNodes.exceeded(declared.name.span));
        }
        let name = self.register(name, key);
        self.definitions.secret_fields.declare(&name, &declared.fields);
        self.within_limits(Type::record(Some(name), members), declared.name.span)
    }

    /// Structs and enums are told apart by name, and `std::aes` and `aes` may each have one of this name.
    pub(super) fn register(&mut self, mut name: String, key: Key) -> String {
        while self.definitions.structs.contains_key(&name) {
            name.push('\'');
        }
        self.definitions.structs.insert(name.clone(), key);
        name
    }

    pub(super) fn alias_type(&mut self, alias: &Alias) -> Checked<Type> {
        match &alias.definition {
            AliasDefinition::Type(ty) => self.value_type(ty),
            AliasDefinition::Field { constructor, arguments, span } => {
                self.field_type(&alias.name, constructor, arguments, *span)
            }
        }
    }

    pub(super) fn word_of(&mut self, width: u64, span: Span) -> Checked<Type> {
        if (1..=WIDEST_WORD.into()).contains(&width) {
            return Ok(Type::Word(width as u32));
        }
        let message = format!("a word has from 1 to {WIDEST_WORD} bits");
        self.refuse(Code::InvalidType, message, span, format!("this would make a word of {width}"))
    }

    pub(super) fn within_limits(&mut self, ty: Type, span: Span) -> Checked<Type> {
        let mut nodes = 0;
        let passed = match count_elements(&ty, 0, &mut nodes) {
            Err(limit) => limit,
            Ok(elements) if elements > Limit::ValueElements.maximum() as u64 => Limit::ValueElements,
            Ok(_) if ty.size() > Limit::ValueBytes.maximum() as u64 => Limit::ValueBytes,
            Ok(_) => return Ok(ty),
        };
        self.fail(passed.exceeded(span))
    }

    /// Refuses a type that `user`, an operator or a built-in, does not work on.
    pub(super) fn require(&mut self, ty: &Type, classes: &[Class], user: &str, span: Span) -> Checked<()> {
        if classes.contains(&Class::of(ty)) {
            return Ok(());
        }
        let code = if user.starts_with(char::is_alphabetic) {
            Code::InvalidBuiltinArgument
        } else {
            Code::InvalidOperand
        };
        let found = self.show(ty);
        let error = Diagnostic::new(code, format!("`{user}` does not work on `{found}`"))
            .with_label(span, format!("applied to `{found}`"))
            .with_note(format!("it works on {}", listed(classes.iter().map(|class| class.plural()), "and")));
        self.fail(match ty {
            Type::Field(_) if user == "/" => error.with_help("multiply by `inverse(…)`"),
            _ => error,
        })
    }

    pub(super) fn show(&self, ty: &Type) -> String {
        self.definitions.show(ty)
    }
}

impl Definitions {
    /// A type as the program would write it: a field goes by its name.
    pub(crate) fn show(&self, ty: &Type) -> String {
        let fields = self.fields.iter();
        let text = ty.to_string();
        if !text.contains("_field(") {
            return text;
        }
        fields.fold(text, |text, (field, name)| text.replace(&field.to_string(), name))
    }
}

/// How a parameter of this written type is passed, and the type of its value or of its elements.
pub(super) fn passing(written: &ast::Type) -> (Mode, &ast::Type) {
    match &written.kind {
        TypeKind::Reference { mutable, target } => match &target.kind {
            TypeKind::Slice(element) => (Mode::Slice { mutable: *mutable }, element),
            _ => (Mode::Reference { mutable: *mutable }, target),
        },
        _ => (Mode::Value, written),
    }
}

/// An element counts even if it is empty, since a loop over the array still visits it.
fn count_elements(ty: &Type, depth: usize, nodes: &mut usize) -> Result<u64, Limit> {
    *nodes += 1;
    match ty {
        _ if *nodes > Limit::TypeNodes.maximum() => Err(Limit::TypeNodes),
        _ if depth > Limit::Nesting.maximum() => Err(Limit::Nesting),
        Type::Array(element, length) => {
            Ok(count_elements(element, depth + 1, nodes)?.max(1).saturating_mul((*length).into()))
        }
        Type::Record(record) => record.members.iter().try_fold(0u64, |sum, member| {
            Ok(sum.saturating_add(count_elements(&member.ty, depth + 1, nodes)?))
        }),
        _ => Ok(1),
    }
}
