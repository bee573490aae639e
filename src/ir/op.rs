//! The operations. [`super::evaluate`] gives the meaning of each one that only computes.

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use dashu_int::UBig;

use super::{DataId, Formula, FunctionId, Gather, SlotId};
use crate::data::{self, TrapKind};

/// Unless it says otherwise, an operation's arguments have the type of its result.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    /// A parameter of a block.
    Parameter,
    /// The bits of a scalar of any type; a `complex` has its real part in the low half.
    Constant(UBig),
    Slot(SlotId),
    Data(DataId),

    // These three wrap on words, and also serve fields, floats and `complex`.
    Add,
    Subtract,
    Multiply,
    /// On words, truncating. By zero it gives all ones, as unsigned long division does.
    Divide {
        signed: bool,
    },
    /// By zero it gives the dividend.
    Remainder {
        signed: bool,
    },
    And,
    Or,
    Xor,
    // Counts are words of any width; a shift by the width or more leaves zero, or the sign.
    ShiftLeft,
    ShiftRight,
    ShiftRightSigned,
    RotateLeft,
    RotateRight,
    /// Two words of one type to a `bool`. Fields may be compared for equality.
    Compare(Comparison),
    /// `(condition, if true, if false)`, on any type but pointers. No pass turns it into a branch.
    Select,
    /// Bits of the arguments, rearranged: every extraction, concatenation and permutation.
    Gather(Gather),
    /// To a wider word.
    SignExtend,
    /// To a 32-bit count.
    CountOnes,
    /// To a 32-bit count.
    LeadingZeros,
    /// To a word of twice the width.
    MultiplyWide,
    /// To a word of twice the width, or after expansion to the low half of that.
    CarrylessMultiply,
    /// The exact result of two words, reduced by a modulus that is not zero.
    Modular(Modular, UBig),
    /// Wraps within each lane of this many bits, which divides the width.
    AddLanes(u32),
    SubtractLanes(u32),
    Sbox(Arc<Table>),
    Matrix(Arc<Matrix>),

    /// A word of any width to a field, reducing.
    ToField,
    /// A field element to a word of exactly the field's width.
    FromField,
    Inverse,
    Power(UBig),

    // On `f32` and `f64`; the first two also on `complex`.
    Negate,
    FloatDivide,
    Absolute,
    SquareRoot,
    Minimum,
    Maximum,
    FloatCompare(FloatComparison),
    /// Between `f32` and `f64`.
    FloatToFloat,
    /// The bits of a float as a word, or the reverse. Those of a NaN differ between targets.
    Reinterpret,
    WordToFloat {
        signed: bool,
    },
    FloatToWord {
        signed: bool,
    },
    /// On `f64`, and only while a constant is evaluated.
    Elementary(Elementary),
    /// `(re, im)`.
    MakeComplex,
    /// These two give an `f32`, or its bits as a word.
    RealPart,
    ImaginaryPart,
    Conjugate,
    /// `(-im, re)`: the exact product with `1j`.
    TimesJ,
    /// `(complex, f32)`: each part times the real.
    Scale,
    /// `(complex, f32)`: each part divided by the real.
    Unscale,

    /// Its argument, no longer secret.
    Declassify,

    /// Gives no value, and marks its arguments for protection; for a pointer, what it points to as well.
    Protect,

    /// `(pointer, 32-bit count)`: what `dbg` prints. Only the interpreter meets it.
    Show(Arc<Shown>),

    /// A custom instruction of the target machine. Its arguments have the types of the formula's inputs.
    Formula(Arc<Formula>),

    /// An operation of the target machine, which the back end's catalog describes.
    Native(NativeId),
    Intrinsic(Intrinsic),

    /// `(pointer, 32-bit count of bytes)`.
    Offset,
    /// `(pointer)`.
    Load,
    /// `(pointer, value)`.
    Store,
    /// `(destination, source, 32-bit count)` of elements of this type. The two may overlap.
    Copy(data::Type),
    /// `(destination, scalar, 32-bit count)`.
    Fill,
    /// Gives no value itself: each result is an [`Op::Result`] that follows it at once.
    Call(FunctionId),
    /// `(call)`.
    Result(u32),
    /// `(condition)`.
    TrapIf(TrapKind),
}

#[derive(Debug, PartialEq, Eq, Hash)]
pub struct Shown {
    pub text: String,
    /// Of one element, for a slice.
    pub ty: data::Type,
    pub is_slice: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct NativeId(pub u32);

/// The operations that only code for a C compiler has. No pass sees through one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Intrinsic {
    /// Its argument, a count of elements. So no part of an offset can wrap round, and C may compute the whole in `size_t`.
    Index,
    /// Its argument, a count of bytes that may be below zero.
    Displacement,
    /// Its argument, of which the C compiler then knows nothing.
    Hide,
    /// The same, and no two of them are taken for one.
    Opaque,
    /// `(table, length, index)`: one word of a table, all of which is read.
    Scan,
    /// Between a word and its bytes in memory, the least significant first.
    LittleEndian,
    /// Its argument, declassified.
    Reveal,
    /// Whether two lanes disagree. All NaNs agree.
    Differ,
    /// A vector of its arguments.
    Pack,
    /// `(vector, constant lane)`.
    Lane,
    Routine(Routine),
}

/// What a helper of this name computes. Its template says what it takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Routine {
    PrimeSum,
    PrimeDifference,
    FoldedProduct,
    MontgomeryProduct,

    MapBytes,
    AesEncrypt,
    AesEncryptLast,
    AesDecrypt,
    AesDecryptLast,
    AesUnmix,
    CarrylessProduct,
    BinaryProduct,
    FourSums,
    FourDifferences,
    FourProducts,
    FourScalings,
    FourTurns,
    EightProducts,
    EightSignedShifts,
    EightPrimeSums,
    EightPrimeDifferences,
    EightPrimeProducts,

    Sha256Enter,
    Sha256Leave,
    Sha256Rounds,
    Sha256Schedule,
    Sha1Order,
    Sha1Rounds,
    Sha1Schedule,
}

impl Routine {
    pub fn is_on_vectors(self) -> bool {
        self >= Routine::MapBytes
    }

    pub fn is_of_sha(self) -> bool {
        self >= Routine::Sha256Enter
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Comparison {
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    SignedLess,
    SignedLessOrEqual,
}

impl Comparison {
    /// It does not tell whether the operands are signed.
    pub fn symbol(self) -> &'static str {
        match self {
            Comparison::Equal => "==",
            Comparison::NotEqual => "!=",
            Comparison::Less | Comparison::SignedLess => "<",
            Comparison::LessOrEqual | Comparison::SignedLessOrEqual => "<=",
        }
    }

    /// The comparison that holds when this one does not, with its arguments exchanged.
    pub fn opposite(self) -> Comparison {
        match self {
            Comparison::Equal => Comparison::NotEqual,
            Comparison::NotEqual => Comparison::Equal,
            Comparison::Less => Comparison::LessOrEqual,
            Comparison::LessOrEqual => Comparison::Less,
            Comparison::SignedLess => Comparison::SignedLessOrEqual,
            Comparison::SignedLessOrEqual => Comparison::SignedLess,
        }
    }

    pub fn is_signed(self) -> bool {
        matches!(self, Comparison::SignedLess | Comparison::SignedLessOrEqual)
    }

    pub fn is_symmetric(self) -> bool {
        matches!(self, Comparison::Equal | Comparison::NotEqual)
    }

    /// Whether it holds between a value and itself.
    pub fn is_reflexive(self) -> bool {
        matches!(self, Comparison::Equal | Comparison::LessOrEqual | Comparison::SignedLessOrEqual)
    }
}

/// Each is false if either argument is a NaN.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FloatComparison {
    Equal,
    Less,
    LessOrEqual,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Modular {
    Add,
    Subtract,
    Multiply,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Elementary {
    Sin,
    Cos,
    Exp,
    Ln,
}

/// Look-up tables for the lanes of a word.
#[derive(Debug, PartialEq, Eq)]
pub struct Table {
    pub input_bits: u32,
    pub output_bits: u32,
    /// One table for all lanes, or one for each, least significant first.
    pub lanes: Vec<Vec<UBig>>,
    /// Whether the source indexes an array, so that the input is no secret and a load would do.
    pub is_array: bool,
}

impl Table {
    pub fn lane(&self, lane: u32) -> &[UBig] {
        &self.lanes[lane as usize % self.lanes.len()]
    }
}

/// A few entries tell most tables apart, and hashing all of them at each use would be slow.
impl Hash for Table {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (self.input_bits, self.output_bits).hash(state);
        self.lanes.iter().flatten().take(4).for_each(|entry| entry.hash(state));
    }
}

/// A square matrix over GF(2^8), applied to each group of as many bytes as it has rows.
#[derive(Debug, PartialEq, Eq, Hash)]
pub struct Matrix {
    pub rows: Vec<Vec<u8>>,
    /// Of degree 8.
    pub polynomial: u16,
}

impl Op {
    /// Whether it stands in no block.
    pub fn is_floating(&self) -> bool {
        matches!(self, Op::Constant(_) | Op::Slot(_) | Op::Data(_))
    }

    /// Whether it must run even if nothing uses its value.
    pub fn has_effect(&self) -> bool {
        matches!(
            self,
            Op::Store | Op::Copy(_) | Op::Fill | Op::Call(_) | Op::TrapIf(_) | Op::Protect | Op::Show(_)
        )
    }

    /// Whether its value depends on its arguments alone, so that it may run anywhere.
    pub fn is_pure(&self) -> bool {
        !self.has_effect() && !matches!(self, Op::Parameter | Op::Load | Op::Result(_))
    }

    pub fn is_commutative(&self) -> bool {
        match self {
            Op::Add
            | Op::AddLanes(_)
            | Op::Multiply
            | Op::And
            | Op::Or
            | Op::Xor
            | Op::MultiplyWide
            | Op::CarrylessMultiply => true,
            Op::Compare(comparison) => comparison.is_symmetric(),
            Op::Modular(kind, _) => *kind != Modular::Subtract,
            _ => false,
        }
    }
}
