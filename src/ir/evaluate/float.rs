//! The meaning of the operations on `f32`, `f64` and `complex`. Every step rounds to nearest even.

use dashu_int::{IBig, UBig};

use crate::data::bits;
use crate::ir::{Elementary, FloatComparison, Op, Scalar, Type};

pub fn evaluate(op: &Op, arguments: &[&UBig], operand: Type, ty: Type) -> Option<UBig> {
    let argument = |position: usize| arguments.get(position).map_or(0, |value| bits::low_u64(value));
    let (a, b) = (argument(0), argument(1));
    match (op, operand.scalar) {
        (Op::WordToFloat { signed }, Scalar::Word(width)) => {
            let number =
                if *signed { bits::signed(arguments[0], width) } else { arguments[0].clone().into() };
            Some(match ty.scalar {
                Scalar::F32 => number.to_f32().value().to_bits().into(),
                _ => number.to_f64().value().to_bits().into(),
            })
        }
        (Op::MakeComplex, _) => Some((a | b << 32).into()),
        (_, Scalar::Complex) => complex(op, parts(a), parts(b)).map(UBig::from),
        // Rounding a sum, product, quotient or root of `f32` to `f64` first changes no result.
        (_, Scalar::F32) => real(op, parts(a).0.into(), parts(b).0.into(), ty),
        (_, Scalar::F64) => real(op, f64::from_bits(a), f64::from_bits(b), ty),
        _ => None,
    }
}

fn real(op: &Op, a: f64, b: f64, ty: Type) -> Option<UBig> {
    let result = match op {
        Op::FloatCompare(FloatComparison::Equal) => return Some((a == b).into()),
        Op::FloatCompare(FloatComparison::Less) => return Some((a < b).into()),
        Op::FloatCompare(FloatComparison::LessOrEqual) => return Some((a <= b).into()),
        Op::FloatToWord { signed } => return Some(saturate(a, ty.bits(), *signed)),
        Op::Add => a + b,
        Op::Subtract => a - b,
        Op::Multiply => a * b,
        Op::FloatDivide => a / b,
        Op::Negate => -a,
        Op::Absolute => a.abs(),
        Op::SquareRoot => a.sqrt(),
        Op::Minimum => libm::fminimum_num(a, b),
        Op::Maximum => libm::fmaximum_num(a, b),
        Op::FloatToFloat => a,
        Op::Elementary(Elementary::Sin) => libm::sin(a),
        Op::Elementary(Elementary::Cos) => libm::cos(a),
        Op::Elementary(Elementary::Exp) => libm::exp(a),
        Op::Elementary(Elementary::Ln) => libm::log(a),
        _ => return None,
    };
    Some(if ty == Type::F32 { (result as f32).to_bits().into() } else { result.to_bits().into() })
}

fn complex(op: &Op, (a, b): (f32, f32), (c, d): (f32, f32)) -> Option<u64> {
    let product = |c: f32, d: f32| (a * c - b * d, a * d + b * c);
    let (re, im) = match op {
        Op::RealPart => (a, 0.0),
        Op::ImaginaryPart => (b, 0.0),
        Op::Add => (a + c, b + d),
        Op::Subtract => (a - c, b - d),
        Op::Multiply => product(c, d),
        Op::FloatDivide => {
            let ((re, im), norm) = (product(c, -d), c * c + d * d);
            (re / norm, im / norm)
        }
        Op::Negate => (-a, -b),
        Op::Conjugate => (a, -b),
        Op::TimesJ => (-b, a),
        Op::Scale => (a * c, b * c),
        Op::Unscale => (a / c, b / c),
        _ => return None,
    };
    Some(u64::from(re.to_bits()) | u64::from(im.to_bits()) << 32)
}

fn parts(raw: u64) -> (f32, f32) {
    (f32::from_bits(raw as u32), f32::from_bits((raw >> 32) as u32))
}

fn saturate(number: f64, width: u32, signed: bool) -> UBig {
    let greatest = IBig::from(bits::ones(width - u32::from(signed)));
    let least = if signed { !&greatest } else { IBig::ZERO };
    let whole = match IBig::try_from(number.trunc()) {
        Ok(whole) => whole.clamp(least, greatest),
        Err(_) if number.is_nan() => IBig::ZERO,
        Err(_) if number > 0.0 => greatest,
        Err(_) => least,
    };
    bits::unsigned(whole, width)
}
