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

    /// `source(i)` gives the bits of a source.
    #[inline(always)]
    pub(super) fn evaluate(self, source: impl Fn(usize) -> u32) -> u32 {
        let (a, b) = (f32::from_bits(source(0)), || f32::from_bits(source(1)));
        match self {
            FloatOperation::Add => (a + b()).to_bits(),
            FloatOperation::Sub => (a - b()).to_bits(),
            FloatOperation::Mul => (a * b()).to_bits(),
            FloatOperation::Div => (a / b()).to_bits(),
            FloatOperation::Min => libm::fminimum_numf(a, b()).to_bits(),
            FloatOperation::Max => libm::fmaximum_numf(a, b()).to_bits(),
            FloatOperation::Eq => (a == b()).into(),
            FloatOperation::Lt => (a < b()).into(),
            FloatOperation::Le => (a <= b()).into(),
            FloatOperation::Abs => a.abs().to_bits(),
            FloatOperation::Sqrt => a.sqrt().to_bits(),
            FloatOperation::FromInteger { signed: true } => (source(0) as i32 as f32).to_bits(),
            FloatOperation::FromInteger { signed: false } => (source(0) as f32).to_bits(),
            FloatOperation::ToInteger { signed: true } => a as i32 as u32,
            FloatOperation::ToInteger { signed: false } => a as u32,
        }
    }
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

    #[inline(always)]
    pub fn evaluate(self, sources: &[u32]) -> [u32; 2] {
        let part = |index: usize| f32::from_bits(sources[index]);
        let sum = |subtract: bool, [re, im]: [f32; 2]| {
            if subtract { [part(0) - re, part(1) - im] } else { [part(0) + re, part(1) + im] }
        };
        let parts = match self {
            ComplexOperation::Sum { subtract, times_j, halved } => {
                let sum = sum(subtract, if times_j { [-part(3), part(2)] } else { [part(2), part(3)] });
                if halved { sum.map(|part| part / 2.0) } else { sum }
            }
            ComplexOperation::Accumulate { subtract } => sum(subtract, [part(2), part(3)]),
            ComplexOperation::Mul => {
                [part(0) * part(2) - part(1) * part(3), part(0) * part(3) + part(1) * part(2)]
            }
            ComplexOperation::Scale => [part(0) * part(2), part(1) * part(2)],
            ComplexOperation::Conjugate => [part(0), -part(1)],
            ComplexOperation::Zero => [0.0; 2],
            ComplexOperation::Move => [part(0), part(1)],
        };
        parts.map(f32::to_bits)
    }
}
