//! The syntax tree. It keeps spans, parentheses and documentation, for the formatter and for editors.

use std::sync::Arc;

use dashu_int::UBig;

use crate::diagnostics::Span;

#[derive(Debug, Default)]
pub(crate) struct File {
    pub(crate) items: Vec<Item>,
    /// The text of the `//!` comments.
    pub(crate) documentation: String,
}

#[derive(Clone, Debug)]
pub(crate) struct Name {
    pub(crate) text: String,
    pub(crate) span: Span,
}

#[derive(Debug)]
pub(crate) struct Item {
    pub(crate) kind: ItemKind,
    pub(crate) public: bool,
    /// The text of the `///` comments before the item.
    pub(crate) documentation: String,
    pub(crate) span: Span,
}

#[derive(Debug)]
pub(crate) enum ItemKind {
    Target(Name),
    Use(UseTree),
    Function(Arc<Function>),
    Constant(Arc<Constant>),
    Struct(Arc<Struct>),
    Enum(Arc<Enum>),
    Alias(Arc<Alias>),
    Impl(Impl),
    Test(Arc<Test>),
    /// An item with a syntax error, and the names that it may have defined.
    Broken(Vec<Name>),
}

#[derive(Debug)]
pub(crate) struct Impl {
    /// `impl<const N: u32> Buffer<N>` is held as `type Self<const N: u32> = Buffer<N>`.
    pub(crate) owner: Arc<Alias>,
    pub(crate) members: Vec<Item>,
}

impl Item {
    /// What it defines.
    pub(crate) fn name(&self) -> Option<&Name> {
        Some(match &self.kind {
            ItemKind::Function(function) => &function.name,
            ItemKind::Constant(constant) => &constant.name,
            ItemKind::Struct(declared) => &declared.name,
            ItemKind::Enum(declared) => &declared.name,
            ItemKind::Alias(alias) => &alias.name,
            _ => return None,
        })
    }

    /// What stands in it, if it is an `impl` block.
    pub(crate) fn members(&self) -> &[Item] {
        if let ItemKind::Impl(block) = &self.kind { &block.members } else { &[] }
    }
}

#[derive(Debug)]
pub(crate) enum UseTree {
    Single { path: Vec<Name>, alias: Option<Name> },
    Group { path: Vec<Name>, members: Vec<UseTree> },
}

#[derive(Debug)]
pub(crate) struct Function {
    pub(crate) protect: Option<Protect>,
    pub(crate) inline: Option<Inline>,
    /// Where `#[verdict]` stands.
    pub(crate) verdict: Option<Span>,
    pub(crate) name: Name,
    pub(crate) generics: Vec<GenericParameter>,
    pub(crate) parameters: Vec<Parameter>,
    pub(crate) result: Option<Type>,
    pub(crate) body: Block,
}

impl Function {
    pub(crate) fn is_method(&self) -> bool {
        self.parameters.first().is_some_and(Parameter::is_receiver)
    }
}

#[derive(Debug)]
pub(crate) struct GenericParameter {
    pub(crate) name: Name,
    /// Present for `const N: u32`, absent for a type parameter.
    pub(crate) constant_type: Option<Type>,
}

#[derive(Debug)]
pub(crate) struct Parameter {
    pub(crate) secret: Option<Span>,
    pub(crate) protect: Option<Protect>,
    pub(crate) pattern: Pattern,
    pub(crate) ty: Type,
}

impl Parameter {
    pub(crate) fn is_receiver(&self) -> bool {
        matches!(&self.pattern.kind, PatternKind::Binding { name, .. } if name.text == "self")
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Protect {
    pub(crate) lanes: Option<u8>,
    pub(crate) checks: Option<Vec<ProtectCheck>>,
    pub(crate) span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ProtectCheck {
    Branch,
    Load,
    Store,
    Call,
}

/// `#[name]` or `#[name(argument)]`, before it is known what it means.
#[derive(Debug)]
pub(crate) struct Attribute {
    pub(crate) name: Name,
    pub(crate) argument: Option<Expr>,
    pub(crate) span: Span,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Inline {
    Always,
    Never,
}

#[derive(Debug)]
pub(crate) enum Unroll {
    Fully,
    By(Expr),
    Never,
}

#[derive(Debug)]
pub(crate) struct Constant {
    pub(crate) name: Name,
    pub(crate) ty: Type,
    pub(crate) value: Expr,
}

#[derive(Debug)]
pub(crate) struct Struct {
    pub(crate) name: Name,
    pub(crate) generics: Vec<GenericParameter>,
    pub(crate) fields: Vec<StructField>,
}

#[derive(Debug)]
pub(crate) struct StructField {
    pub(crate) secret: Option<Span>,
    pub(crate) name: Name,
    pub(crate) ty: Type,
}

#[derive(Debug)]
pub(crate) struct Enum {
    pub(crate) name: Name,
    /// Each with its number, if that is written.
    pub(crate) variants: Vec<(Name, Option<Expr>)>,
}

#[derive(Debug)]
pub(crate) struct Alias {
    pub(crate) name: Name,
    pub(crate) generics: Vec<GenericParameter>,
    pub(crate) definition: AliasDefinition,
}

#[derive(Debug)]
pub(crate) enum AliasDefinition {
    Type(Type),
    /// `prime_field(…)` or `binary_field(…)`.
    Field {
        constructor: Name,
        arguments: Vec<Expr>,
        span: Span,
    },
}

impl AliasDefinition {
    pub(crate) fn span(&self) -> Span {
        match self {
            AliasDefinition::Type(Type { span, .. }) | AliasDefinition::Field { span, .. } => *span,
        }
    }
}

#[derive(Debug)]
pub(crate) struct Test {
    pub(crate) name: Name,
    pub(crate) should_trap: bool,
    /// A test that has any is a property.
    pub(crate) parameters: Vec<Parameter>,
    pub(crate) body: Block,
}

/// `a::b::<…>`, with one segment or more.
#[derive(Debug)]
pub(crate) struct Path {
    /// The `Buffer::<64>` of `Buffer::<64>::new`, whose one segment is then `new`.
    pub(crate) owner: Option<Box<Type>>,
    pub(crate) segments: Vec<Name>,
    pub(crate) generics: Option<Vec<GenericArgument>>,
}

impl Path {
    pub(crate) fn bare(segments: Vec<Name>) -> Path {
        Path { owner: None, segments, generics: None }
    }

    pub(crate) fn last(&self) -> &Name {
        &self.segments[self.segments.len() - 1]
    }

    /// The span of the names, without the generic arguments.
    pub(crate) fn span(&self) -> Span {
        self.owner.as_ref().map_or(self.segments[0].span, |owner| owner.span).to(self.last().span)
    }

    /// The name, if the path is nothing more.
    pub(crate) fn as_name(&self) -> Option<&Name> {
        (self.segments.len() == 1 && self.generics.is_none() && self.owner.is_none()).then(|| self.last())
    }
}

#[derive(Debug)]
pub(crate) enum GenericArgument {
    /// Also a constant's bare name, which looks the same.
    Type(Type),
    Value(Expr),
    Inferred,
}

#[derive(Debug)]
pub(crate) struct Type {
    pub(crate) kind: TypeKind,
    pub(crate) span: Span,
    /// The levels of the tree from here down, which the parser bounds.
    pub(super) height: usize,
}

#[derive(Debug)]
pub(crate) enum TypeKind {
    Named(Path),
    Array(Box<Type>, Box<Expr>),
    Slice(Box<Type>),
    Tuple(Vec<Type>),
    Reference { mutable: bool, target: Box<Type> },
    Error,
}

#[derive(Debug)]
pub(crate) struct Pattern {
    pub(crate) kind: PatternKind,
    pub(crate) span: Span,
}

#[derive(Debug)]
pub(crate) enum PatternKind {
    Binding {
        name: Name,
        mutable: bool,
    },
    Wildcard,
    /// `..` among the parts of a tuple or array.
    Rest,
    Tuple(Vec<Pattern>),
    Array(Vec<Pattern>),
}

#[derive(Debug)]
pub(crate) struct Block {
    pub(crate) statements: Vec<Statement>,
    pub(crate) tail: Option<Box<Expr>>,
    pub(crate) span: Span,
}

#[derive(Debug)]
pub(crate) enum Statement {
    Let(Box<Let>),
    Constant(Arc<Constant>),
    Alias(Arc<Alias>),
    Expr {
        expr: Expr,
        semicolon: Option<Span>,
    },
    Empty(Span),
    /// A statement with a syntax error, and the names that it may have defined.
    Broken(Vec<Name>),
}

#[derive(Debug)]
pub(crate) struct Let {
    pub(crate) protect: Option<Protect>,
    pub(crate) pattern: Pattern,
    pub(crate) ty: Option<Type>,
    pub(crate) value: Expr,
}

#[derive(Debug)]
pub(crate) struct Expr {
    pub(crate) kind: ExprKind,
    pub(crate) span: Span,
    /// The levels of the tree from here down, which the parser bounds.
    pub(super) height: usize,
}

impl Expr {
    pub(crate) fn without_parentheses(&self) -> &Expr {
        match &self.kind {
            ExprKind::Parenthesised(inner) => inner.without_parentheses(),
            _ => self,
        }
    }
}

#[derive(Debug)]
pub(crate) enum ExprKind {
    Integer {
        value: UBig,
        suffix: Option<Name>,
    },
    /// The digits stay text until the type is known, so that they are rounded only once.
    Real {
        digits: String,
        suffix: Option<Name>,
    },
    Imaginary {
        digits: String,
    },
    Bool(bool),
    Bytes(Vec<u8>),
    /// A plain string, which only an assertion takes.
    Text(String),
    Path(Path),
    Underscore,
    Parenthesised(Box<Expr>),
    Tuple(Vec<Expr>),
    Array(Vec<Expr>),
    Repeat(Box<Expr>, Box<Expr>),
    Comprehension {
        pattern: Pattern,
        source: Box<Expr>,
        element: Box<Expr>,
    },
    Struct {
        path: Path,
        fields: Vec<(Name, Expr)>,
        base: Option<Box<Expr>>,
    },
    Unary(UnaryOperator, Box<Expr>),
    Binary {
        operator: BinaryOperator,
        operator_span: Span,
        left: Box<Expr>,
        right: Box<Expr>,
    },
    Assign {
        operator: Option<BinaryOperator>,
        operator_span: Span,
        place: Box<Expr>,
        value: Box<Expr>,
    },
    Cast(Box<Expr>, Box<Type>),
    Call {
        callee: Path,
        arguments: Vec<Expr>,
    },
    Method {
        receiver: Box<Expr>,
        method: Path,
        arguments: Vec<Expr>,
    },
    Field(Box<Expr>, Name),
    Index(Box<Expr>, Box<Index>),
    Range {
        start: Box<Expr>,
        end: Box<Expr>,
        inclusive: bool,
    },
    Block(Block),
    /// `const { … }`.
    Constant(Box<Expr>),
    /// An `if` with all its `else if` branches.
    If {
        branches: Vec<(Expr, Block)>,
        otherwise: Option<Block>,
    },
    Match {
        scrutinee: Box<Expr>,
        arms: Vec<Arm>,
    },
    Loop(Box<Loop>),
    Break {
        label: Option<Name>,
        value: Option<Box<Expr>>,
    },
    Continue {
        label: Option<Name>,
    },
    Return(Option<Box<Expr>>),
    /// Already reported.
    Error,
}

#[derive(Debug)]
pub(crate) enum Index {
    Element(Expr),
    Range {
        start: Option<Expr>,
        end: Option<Expr>,
        inclusive: bool,
    },
    /// `start +: length`.
    Window {
        start: Expr,
        length: Expr,
    },
}

#[derive(Debug)]
pub(crate) struct Arm {
    pub(crate) cases: Vec<Case>,
    pub(crate) body: Expr,
}

#[derive(Debug)]
pub(crate) struct Case {
    pub(crate) kind: CaseKind,
    pub(crate) span: Span,
}

#[derive(Debug)]
pub(crate) enum CaseKind {
    Wildcard,
    Value(Expr),
    Range { start: Option<Expr>, end: Option<Expr>, inclusive: bool },
}

#[derive(Debug)]
pub(crate) struct Loop {
    pub(crate) label: Option<Name>,
    pub(crate) unroll: Option<Unroll>,
    pub(crate) head: LoopHead,
    pub(crate) body: Block,
}

#[derive(Debug)]
pub(crate) enum LoopHead {
    Forever,
    While(Expr),
    For { pattern: Pattern, source: Expr },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum UnaryOperator {
    Negate,
    Not,
    /// Parsed only so that the checker can say that it is not needed.
    Dereference,
    Borrow {
        mutable: bool,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum BinaryOperator {
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
    BitAnd,
    BitOr,
    BitXor,
    ShiftLeft,
    ShiftRight,
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
    And,
    Or,
}
