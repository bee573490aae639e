//! The names by which a machine file says what an operation does.

use super::ComplexOperation::Sum;
use super::{
    Comparison, ComplexOperation, FieldOperation, FloatOperation, Meaning, ModularOperation, Product,
    SboxKind, ShiftKind, Span,
};

/// The values of `does`. The row's other keys replace the figures given here.
pub const MEANINGS: &[(&str, Meaning)] = &[
    ("move", Meaning::Move),
    ("logic", Meaning::AND),
    ("any_logic", Meaning::AnyLogic),
    ("shl", Meaning::Shift { kind: ShiftKind::Left, words: 1 }),
    ("shr", Meaning::Shift { kind: ShiftKind::Right, words: 1 }),
    ("sar", Meaning::Shift { kind: ShiftKind::RightSigned, words: 1 }),
    ("rotl", Meaning::Shift { kind: ShiftKind::RotateLeft, words: 1 }),
    ("rotr", Meaning::Shift { kind: ShiftKind::RotateRight, words: 1 }),
    ("window", Meaning::Window),
    ("add", Meaning::Add(Span::Words(1))),
    ("sub", Meaning::Sub(Span::Words(1))),
    ("eq", Meaning::Compare(Comparison::Eq)),
    ("ne", Meaning::Compare(Comparison::Ne)),
    ("ltu", Meaning::Compare(Comparison::Ltu)),
    ("leu", Meaning::Compare(Comparison::Leu)),
    ("lts", Meaning::Compare(Comparison::Lts)),
    ("les", Meaning::Compare(Comparison::Les)),
    ("select", Meaning::Select),
    ("mul_low", Meaning::Multiply(Product::Low)),
    ("mul_high", Meaning::Multiply(Product::High)),
    ("mul_full", Meaning::Multiply(Product::Full)),
    ("mul_add", FUNCTION),
    ("mul_sub", FUNCTION),
    ("divu", Meaning::Divide { signed: false }),
    ("divs", Meaning::Divide { signed: true }),
    ("remu", Meaning::Remainder { signed: false }),
    ("rems", Meaning::Remainder { signed: true }),
    ("clmul_low", Meaning::CarrylessMultiply(Product::Low)),
    ("clmul_high", Meaning::CarrylessMultiply(Product::High)),
    ("mod_add", Meaning::Modular(ModularOperation::Add)),
    ("mod_sub", Meaning::Modular(ModularOperation::Sub)),
    ("mod_mul", Meaning::Modular(ModularOperation::Mul)),
    ("sbox_8x8", Meaning::Sbox(SboxKind::EightToEight)),
    ("sbox_4x4", Meaning::Sbox(SboxKind::FourToFour)),
    ("sbox_6x4", Meaning::Sbox(SboxKind::SixToFour)),
    ("sbox_8x32", Meaning::Sbox(SboxKind::EightToWord)),
    ("permute", Meaning::Permute { inputs: 2, words: 1 }),
    ("gf_matrix", Meaning::Matrix),
    ("field_add", Meaning::Field(FieldOperation::Add)),
    ("field_sub", Meaning::Field(FieldOperation::Sub)),
    ("field_mul", Meaning::Field(FieldOperation::Mul)),
    ("binary_field_square", Meaning::Field(FieldOperation::Square)),
    ("load", Meaning::Load { bytes: 4 }),
    ("load_signed", Meaning::LoadSigned { bytes: 1 }),
    ("store", Meaning::Store { bytes: 4 }),
    ("load_pair", Meaning::LoadPair),
    ("store_pair", Meaning::StorePair),
    ("send", Meaning::Send),
    ("send_pair", Meaning::SendPair),
    ("minu", Meaning::Extreme(Comparison::Ltu)),
    ("maxu", Meaning::Extreme(Comparison::Gtu)),
    ("mins", Meaning::Extreme(Comparison::Lts)),
    ("maxs", Meaning::Extreme(Comparison::Gts)),
    ("abs", Meaning::Absolute),
    ("float_add", Meaning::Float(FloatOperation::Add)),
    ("float_sub", Meaning::Float(FloatOperation::Sub)),
    ("float_mul", Meaning::Float(FloatOperation::Mul)),
    ("float_div", Meaning::Float(FloatOperation::Div)),
    ("float_min", Meaning::Float(FloatOperation::Min)),
    ("float_max", Meaning::Float(FloatOperation::Max)),
    ("float_eq", Meaning::Float(FloatOperation::Eq)),
    ("float_lt", Meaning::Float(FloatOperation::Lt)),
    ("float_le", Meaning::Float(FloatOperation::Le)),
    ("float_abs", Meaning::Float(FloatOperation::Abs)),
    ("float_sqrt", Meaning::Float(FloatOperation::Sqrt)),
    ("unsigned_to_float", Meaning::Float(FloatOperation::FromInteger { signed: false })),
    ("signed_to_float", Meaning::Float(FloatOperation::FromInteger { signed: true })),
    ("float_to_unsigned", Meaning::Float(FloatOperation::ToInteger { signed: false })),
    ("float_to_signed", Meaning::Float(FloatOperation::ToInteger { signed: true })),
    ("complex_add", Meaning::Complex(Sum { subtract: false, times_j: false, halved: false })),
    ("complex_sub", Meaning::Complex(Sum { subtract: true, times_j: false, halved: false })),
    ("complex_add_j", Meaning::Complex(Sum { subtract: false, times_j: true, halved: false })),
    ("complex_sub_j", Meaning::Complex(Sum { subtract: true, times_j: true, halved: false })),
    ("complex_add_half", Meaning::Complex(Sum { subtract: false, times_j: false, halved: true })),
    ("complex_sub_half", Meaning::Complex(Sum { subtract: true, times_j: false, halved: true })),
    ("complex_add_j_half", Meaning::Complex(Sum { subtract: false, times_j: true, halved: true })),
    ("complex_sub_j_half", Meaning::Complex(Sum { subtract: true, times_j: true, halved: true })),
    ("complex_mul", Meaning::Complex(ComplexOperation::Mul)),
    ("complex_scale", Meaning::Complex(ComplexOperation::Scale)),
    ("complex_conj", Meaning::Complex(ComplexOperation::Conjugate)),
    ("complex_zero", Meaning::Complex(ComplexOperation::Zero)),
    ("complex_move", Meaning::Complex(ComplexOperation::Move)),
    ("accumulate_add", Meaning::Complex(ComplexOperation::Accumulate { subtract: false })),
    ("accumulate_sub", Meaning::Complex(ComplexOperation::Accumulate { subtract: true })),
    ("function", FUNCTION),
];

const FUNCTION: Meaning = Meaning::Function { number: 0, sources: [0; 4], words: 1 };

/// The meanings that are functions of the language, and are found as custom instructions are.
const WRITTEN_OUT: [(&str, &str); 2] = [
    ("mul_add", "pub fn mul_add(a: u32, b: u32, c: u32) -> u32 { a * b + c }"),
    ("mul_sub", "pub fn mul_sub(a: u32, b: u32, c: u32) -> u32 { c - a * b }"),
];

pub fn written_out(does: &str) -> Option<&'static str> {
    WRITTEN_OUT.iter().find(|(name, _)| *name == does).map(|(_, text)| *text)
}

impl super::CustomFunction {
    /// Whether the machine file has its source.
    pub fn is_users_own(&self) -> bool {
        WRITTEN_OUT.iter().all(|(_, text)| *text != self.text)
    }
}

impl Meaning {
    /// The `does` that gives it with no other key.
    pub fn name(self) -> Option<&'static str> {
        MEANINGS.iter().find(|(_, meaning)| *meaning == self).map(|(name, _)| *name)
    }
}
