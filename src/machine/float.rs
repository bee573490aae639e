//! The meanings on `f32` and on complex values. Every step rounds to nearest even.

use smallvec::{SmallVec, smallvec};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FloatOperation {
    Add,
    Sub,
    Mul,
    Div,
    /// These two pass over a NaN, and put −0 below +0.
    Min,
    Max,
    /// These three give 0 or 1, and 0 if either source is a NaN.
    Eq,
    Lt,
    Le,
    Abs,
    Sqrt,
    FromInteger {
        signed: bool,
    },
    /// Toward zero, saturating; a NaN gives 0.
    ToInteger {
        signed: bool,
    },
}

/// Sources and results are register pairs, the real part first, unless said otherwise.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ComplexOperation {
    /// `a ± b` or `a ± j*b`, and then perhaps half of that.
    Sum {
        subtract: bool,
        times_j: bool,
        halved: bool,
    },
    Mul,
    /// A pair, and one register that multiplies both its parts.
    Scale,
    Conjugate,
    /// `a ± b`, where the result must be the registers of `a`.
    Accumulate {
        subtract: bool,
    },
    /// No source.
    Zero,
    Move,
}

impl FloatOperation {
    pub fn source_count(self) -> u8 {
        match self {
            FloatOperation::Abs
            | FloatOperation::Sqrt
            | FloatOperation::FromInteger { .. }
            | FloatOperation::ToInteger { .. } => 1,
            _ => 2,
        }
    }

    #[inline(always)]
    pub(super) fn evaluate(self, sides: [u32; 2]) -> u32 {
        let [a, b] = sides.map(f32::from_bits);
        match self {
            FloatOperation::Add => with_one_nan(a + b),
            FloatOperation::Sub => with_one_nan(a - b),
            FloatOperation::Mul => with_one_nan(a * b),
            FloatOperation::Div => with_one_nan(a / b),
            FloatOperation::Min => with_one_nan(libm::fminimum_numf(a, b)),
            FloatOperation::Max => with_one_nan(libm::fmaximum_numf(a, b)),
            FloatOperation::Eq => (a == b).into(),
            FloatOperation::Lt => (a < b).into(),
            FloatOperation::Le => (a <= b).into(),
            FloatOperation::Abs => a.abs().to_bits(),
            FloatOperation::Sqrt => with_one_nan(a.sqrt()),
            FloatOperation::FromInteger { signed: true } => (sides[0] as i32 as f32).to_bits(),
            FloatOperation::FromInteger { signed: false } => (sides[0] as f32).to_bits(),
            FloatOperation::ToInteger { signed: true } => a as i32 as u32,
            FloatOperation::ToInteger { signed: false } => a as u32,
        }
    }
}

/// The bits of a result, which must not depend on the processor that simulates it.
#[inline(always)]
pub(super) fn with_one_nan(real: f32) -> u32 {
    if real.is_nan() { 0x7fc0_0000 } else { real.to_bits() }
}

impl ComplexOperation {
    /// The registers in each source.
    pub(super) fn sources(self) -> SmallVec<[u8; 4]> {
        match self {
            ComplexOperation::Sum { .. } | ComplexOperation::Mul | ComplexOperation::Accumulate { .. } => {
                smallvec![2, 2]
            }
            ComplexOperation::Scale => smallvec![2, 1],
            ComplexOperation::Conjugate | ComplexOperation::Move => smallvec![2],
            ComplexOperation::Zero => smallvec![],
        }
    }
}
