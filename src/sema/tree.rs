//! The typed tree. Names are resolved, constants are values, and patterns and `match` are spelled out.

use std::collections::BTreeSet;
use std::sync::Arc;

use dashu_int::UBig;

use super::verdicts::Fate;
use crate::data::{Mode, Signature, Type, Value};
use crate::diagnostics::Span;
pub(crate) use crate::syntax::ast::{BinaryOperator, Inline, Protect, ProtectCheck};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct InstanceId(pub(crate) usize);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct LocalId(pub(crate) usize);

/// A function with its generic arguments, or a test.
pub(crate) struct Instance {
    pub(crate) signature: Signature,
    pub(crate) span: Span,
    pub(crate) inline: Option<Inline>,
    pub(crate) protect: Option<Protect>,
    pub(crate) is_test: bool,
    /// Whether its result says that something is accepted, so that no caller may drop it.
    pub(crate) is_verdict: bool,
    /// Whether a variable of it, or its result, holds a field that is marked `secret`.
    pub(crate) has_secret_fields: bool,
    /// The parameters come first.
    pub(crate) locals: Vec<Local>,
    /// `None` if there is an error in it, or in what it calls.
    pub(crate) body: Option<Expr>,
    /// What it does with a verdict in each parameter. Empty if none can hold one.
    pub(super) fates: Vec<Fate>,
    /// Whether it calls a verdict itself.
    pub(super) calls_verdict: bool,
    /// The length of the longest chain of calls from here.
    pub(super) call_depth: usize,
    /// The calls that it reaches of functions that only constants may use: each name, and the whole call.
    pub(super) compile_time_calls: BTreeSet<(Span, Span)>,
}

pub(crate) struct Local {
    pub(crate) name: String,
    pub(crate) span: Span,
    /// Of one element, for a slice.
    pub(crate) ty: Type,
    pub(crate) mode: Mode,
    pub(crate) secret: Option<Span>,
    pub(crate) protect: Option<Protect>,
    pub(crate) is_mutable: bool,
    /// Where it is assigned to or borrowed with `&mut`.
    pub(super) writes: BTreeSet<Span>,
}

impl Local {
    pub(crate) fn is_written(&self) -> bool {
        !self.writes.is_empty()
    }

    pub(crate) fn is_written_within(&self, span: Span) -> bool {
        self.writes.range(span.before()..span.after()).next().is_some()
    }
}

pub(crate) struct Expr {
    pub(crate) kind: Kind,
    pub(crate) ty: Type,
    pub(crate) span: Span,
}

pub(crate) enum Kind {
    /// With its name, if it has one.
    Constant(Arc<Value>, Option<String>),
    /// `kj`, which multiplies differently from the constant of the same value.
    Imaginary(f32),
    Read(Place),
    Length(Place),
    /// The elements or members, each with its position, in the order of their evaluation.
    Aggregate(Vec<(usize, Expr)>),
    Repeat(Box<Expr>),
    /// An array with one element for each trip.
    Generate(Box<Head>, Box<Expr>),
    Negate(Box<Expr>),
    Not(Box<Expr>),
    /// The operands have one type, but for a shift count and for an `f32` beside a `complex`.
    Binary(BinaryOperator, Box<Expr>, Box<Expr>),
    /// Whether an integer is in one of these inclusive ranges, whose bounds are bit patterns.
    Within(Box<Expr>, Vec<(UBig, UBig)>),
    Cast(Box<Expr>),
    Call(InstanceId, Vec<Argument>),
    Builtin(Builtin, Vec<Expr>),
    CopySlice {
        destination: Box<Place>,
        source: Box<Place>,
    },
    Let(LocalId, Box<Expr>),
    Assign {
        place: Box<Place>,
        operator: Option<BinaryOperator>,
        value: Box<Expr>,
    },
    /// Statements, and then the value. There is none if the type is unit or the end is never reached.
    Block(Vec<Expr>, Option<Box<Expr>>),
    If(Vec<(Expr, Expr)>, Option<Box<Expr>>),
    Loop(Box<Loop>),
    /// `outward` counts loops from the innermost; `value` is a position in that loop's `values`.
    Break {
        outward: usize,
        value: Option<usize>,
    },
    Continue {
        outward: usize,
    },
    Return(Box<Expr>),
}

pub(crate) enum Argument {
    Value(Expr),
    Reference(Place),
}

/// A variable or a temporary, or a part of one.
pub(crate) struct Place {
    pub(crate) root: Root,
    pub(crate) steps: Vec<Step>,
    /// Of one element, for a slice.
    pub(crate) ty: Type,
    pub(crate) is_slice: bool,
    pub(crate) span: Span,
}

pub(crate) enum Root {
    Local(LocalId),
    Temporary(Box<Expr>),
}

pub(crate) struct Step {
    pub(crate) part: Part,
    /// The type that the step leads to; of one element, for a slice.
    pub(crate) ty: Type,
    pub(crate) span: Span,
}

pub(crate) enum Part {
    Member(usize),
    Complex {
        imaginary: bool,
    },
    Element(Expr),
    /// An array of `length` elements.
    Window {
        start: Expr,
        length: u32,
    },
    /// A slice.
    Range {
        start: Expr,
        end: End,
    },
    Bits {
        start: Expr,
        length: u32,
    },
}

pub(crate) enum End {
    Open,
    Before(Expr),
    At(Expr),
    Length(Expr),
}

pub(crate) struct Loop {
    pub(crate) head: Head,
    pub(crate) body: Expr,
    pub(crate) unroll: Option<Unroll>,
    /// What its `break`s give. Each is evaluated where its `break` stands.
    pub(crate) values: Vec<Expr>,
}

#[derive(Clone, Copy)]
pub(crate) enum Unroll {
    Fully,
    By(u32),
    Never,
}

pub(crate) enum Head {
    Forever,
    While(Expr),
    Range(LocalId, Box<Range>),
    Elements(LocalId, Place),
}

pub(crate) struct Range {
    pub(crate) start: Expr,
    pub(crate) end: Expr,
    pub(crate) inclusive: bool,
    pub(crate) step: Option<Expr>,
    /// Whether the values go down.
    pub(crate) descends: bool,
    /// Whether `.rev()` follows `.step_by(…)`, so that the steps are counted from the end that comes last.
    pub(crate) is_reversed_after_step: bool,
}

/// A built-in function, holding its constant arguments.
#[derive(PartialEq, Eq, Hash)]
pub(crate) enum Builtin {
    RotateLeft,
    RotateRight,
    Concatenate,
    /// Reverses the order of the groups of this many bits.
    Reverse(u32),
    CountOnes,
    LeadingZeros,
    TrailingZeros,
    SaturatingAdd,
    SaturatingSubtract,
    /// Packing, unpacking or both: the types tell which.
    Regroup {
        big_endian: bool,
    },
    Sbox(Arc<Value>),
    Permute(Vec<u32>),
    Matrix(Arc<Value>, u16),
    CarrylessMultiply,
    MultiplyWide,
    AddModulo(UBig),
    SubtractModulo(UBig),
    MultiplyModulo(UBig),
    Select,
    Minimum,
    Maximum,
    Clamp,
    Round(Rounding),
    ToBits,
    FromBits,
    Absolute,
    SquareRoot,
    Square,
    Inverse,
    Power(UBig),
    /// With an exponent that is known only at run time.
    Raise,
    MakeComplex,
    Conjugate,
    Sin,
    Cos,
    Exp,
    Ln,
    /// With the program's message, if it has one.
    Assert(Claim, Option<String>),
    Declassify,
    Debug(Probe),
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Rounding {
    Down,
    Up,
    /// Away from zero, from half way.
    Nearest,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Claim {
    True,
    Equal,
    Near,
    /// Of `assume`.
    Assumed,
}

/// A call of `dbg`.
#[derive(PartialEq, Eq, Hash)]
pub(crate) struct Probe {
    /// Its argument, as it is written.
    pub(crate) text: String,
    /// Whether it shows a slice, for which the argument is the slice's [`Kind::Length`].
    pub(crate) is_of_slice: bool,
    /// Whether the argument neither writes nor jumps, so that only its value matters.
    pub(crate) is_inert: bool,
}

impl Expr {
    /// Whether it is a `dbg` whose argument writes nothing, so that as a statement it can be left out.
    pub fn is_inert_probe(&self) -> bool {
        matches!(&self.kind, Kind::Builtin(Builtin::Debug(probe), _) if probe.is_inert)
    }

    pub(super) fn unit(kind: Kind, span: Span) -> Expr {
        Expr { kind, ty: Type::unit(), span }
    }

    pub(super) fn scalar(ty: Type, raw: impl Into<UBig>, span: Span) -> Expr {
        Expr::constant(Arc::new(Value::scalar(ty, &raw.into())), span)
    }

    pub(super) fn constant(value: Arc<Value>, span: Span) -> Expr {
        Expr { ty: value.ty.clone(), kind: Kind::Constant(value, None), span }
    }

    /// `statements`, and then this.
    pub(super) fn after(self, statements: Vec<Expr>) -> Expr {
        if statements.is_empty() {
            return self;
        }
        Expr { ty: self.ty.clone(), span: self.span, kind: Kind::Block(statements, Some(Box::new(self))) }
    }

    /// The bits of a scalar constant.
    pub(crate) fn raw(&self) -> Option<UBig> {
        match &self.kind {
            Kind::Constant(value, _) => Some(value.raw()),
            _ => None,
        }
    }
}

impl Range {
    /// The start, the end and the step, in the order of their evaluation.
    pub(super) fn bounds(&self) -> impl Iterator<Item = &Expr> {
        [&self.start, &self.end].into_iter().chain(&self.step)
    }
}

impl Part {
    /// The index, or the bounds.
    pub(super) fn indices(&self) -> impl Iterator<Item = &Expr> {
        let indices = match self {
            Part::Member(_) | Part::Complex { .. } => [None, None],
            Part::Element(start)
            | Part::Window { start, .. }
            | Part::Bits { start, .. }
            | Part::Range { start, end: End::Open } => [Some(start), None],
            Part::Range { start, end: End::Before(end) | End::At(end) | End::Length(end) } => {
                [Some(start), Some(end)]
            }
        };
        indices.into_iter().flatten()
    }

    /// Which member or element it is, if it is one and that is known.
    pub(super) fn position(&self) -> Option<usize> {
        match self {
            Part::Member(position) => Some(*position),
            Part::Element(index) => index.raw()?.try_into().ok(),
            _ => None,
        }
    }
}

impl Place {
    pub(super) fn temporary(value: Expr) -> Place {
        let (ty, span) = (value.ty.clone(), value.span);
        Place { root: Root::Temporary(Box::new(value)), steps: Vec::new(), ty, is_slice: false, span }
    }

    pub(crate) fn local(&self) -> Option<LocalId> {
        match self.root {
            Root::Local(local) => Some(local),
            Root::Temporary(_) => None,
        }
    }

    /// The type of the elements and, but for a slice, their number.
    pub(crate) fn elements(&self) -> Option<(&Type, Option<u32>)> {
        match &self.ty {
            element if self.is_slice => Some((element, None)),
            Type::Array(element, length) => Some((element, Some(*length))),
            _ => None,
        }
    }

    pub(super) fn then(mut self, part: Part, ty: Type, span: Span) -> Place {
        self.is_slice = matches!(part, Part::Range { .. });
        self.steps.push(Step { part, ty: ty.clone(), span });
        Place { ty, span, ..self }
    }

    /// An element or a member that is known to exist.
    pub(super) fn part(self, position: usize, span: Span) -> Place {
        let ty = part_of(&self.ty, position).map_or_else(Type::unit, |(ty, _)| ty.clone());
        let part = match self.ty {
            Type::Array(..) => Part::Element(Expr::scalar(Type::Word(32), position, span)),
            _ => Part::Member(position),
        };
        self.then(part, ty, span)
    }

    /// The value of what is not a slice.
    pub(super) fn read(self) -> Expr {
        match self.root {
            Root::Temporary(value) if self.steps.is_empty() => *value,
            _ => Expr { ty: self.ty.clone(), span: self.span, kind: Kind::Read(self) },
        }
    }
}

/// The type and the offset of an element or a member.
pub(crate) fn part_of(ty: &Type, position: usize) -> Option<(&Type, u64)> {
    match ty {
        Type::Array(element, _) => Some((element, element.size() * position as u64)),
        Type::Record(record) => record.members.get(position).map(|member| (&member.ty, member.offset)),
        _ => None,
    }
}
