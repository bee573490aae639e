//! One sample, between the way a file spells it and the bits of a scalar.

use std::fmt;

use dashu_int::{IBig, UBig};

use crate::data::{Type, Value, bits, write_complex};
use crate::diagnostics::Limit;
use crate::driver::slot::fitting;

#[derive(Clone, Debug, PartialEq)]
pub enum Number {
    Integer(IBig),
    Real(f64),
    Complex(f64, f64),
}

/// Past this, a float no longer tells neighbouring integers apart.
const EXACT_INTEGERS: f64 = (1u64 << f64::MANTISSA_DIGITS) as f64;

impl Number {
    /// Reads an integer, a real, or a complex number as NumPy or MATLAB writes it.
    /// With `single`, digits are rounded straight to `f32`, since rounding twice can differ.
    pub fn parse(text: &str, single: bool) -> Option<Number> {
        if text.len() > Limit::LiteralLength.maximum() {
            return None;
        }
        let real = |digits: &str| {
            let narrow = digits.parse::<f32>().ok().filter(|narrow| single && narrow.is_finite());
            narrow.map(f64::from).or_else(|| digits.parse().ok())
        };
        let text = text.to_ascii_lowercase();
        match (text.as_str(), IBig::from_str_with_radix_prefix(&text)) {
            ("true" | "false", _) => return Some(Number::Integer(u8::from(text == "true").into())),
            // Minus zero is a float of its own.
            (_, Ok((integer, _radix))) if text != "-0" => return Some(Number::Integer(integer)),
            _ => {}
        }
        let inner = text.strip_prefix('(').and_then(|rest| rest.strip_suffix(')')).unwrap_or(&text);
        let Some(parts) = inner.strip_suffix(['i', 'j']).map(|parts| parts.replace("+-", "-")) else {
            // Accountants mean a negative number by `(1.5)`, so only a complex one may have brackets.
            return real(&text).map(Number::Real);
        };
        let mut signs = parts.rmatch_indices(['+', '-']).map(|(at, _)| at);
        let (re, im) = parts.split_at(signs.find(|&at| !parts[..at].ends_with('e')).unwrap_or(0));
        Some(Number::Complex(if re.is_empty() { 0.0 } else { real(re)? }, real(im)?))
    }

    pub fn parse_hex(text: &str) -> Option<Number> {
        let (sign, digits) = text.split_at(usize::from(text.starts_with(['+', '-'])));
        let digits = digits.strip_prefix("0x").or(digits.strip_prefix("0X")).unwrap_or(digits);
        Number::parse(&format!("{sign}0x{digits}"), false)
    }

    pub fn of(scalar: &Value) -> Number {
        let low = bits::low_u64(&scalar.raw());
        let single = |raw: u64| f64::from(f32::from_bits(raw as u32));
        match *scalar.ty.underlying() {
            Type::F32 => Number::Real(single(low)),
            Type::F64 => Number::Real(f64::from_bits(low)),
            Type::Complex => Number::Complex(single(low), single(low >> 32)),
            Type::Signed(width) => Number::Integer(bits::signed(&scalar.raw(), width)),
            _ => Number::Integer(scalar.raw().into()),
        }
    }

    /// The real and the imaginary part.
    pub fn parts(&self) -> (f64, f64) {
        match *self {
            Number::Integer(ref integer) => (integer.to_f64().value(), 0.0),
            Number::Real(re) => (re, 0.0),
            Number::Complex(re, im) => (re, im),
        }
    }

    /// `None` if the type has no such value. A float takes the nearest, short of overflowing.
    pub fn to_bits(&self, ty: &Type) -> Option<UBig> {
        let single = |wide: f64| {
            ((wide as f32).is_finite() == wide.is_finite()).then(|| UBig::from((wide as f32).to_bits()))
        };
        let (re, im) = self.parts();
        let integer = match (ty, self) {
            (Type::Complex, _) => return Some(single(re)? | single(im)? << 32),
            _ if im != 0.0 => return None,
            (Type::F32, _) => return single(re),
            (Type::F64, _) => return Some(re.to_bits().into()),
            (_, Number::Integer(integer)) => integer.clone(),
            // NumPy writes integers as `1.000e+00` unless it is told not to.
            _ if re.fract() == 0.0 && re.abs() < EXACT_INTEGERS => IBig::from(re as i64),
            _ => return None,
        };
        let raw = match *ty.underlying() {
            Type::Signed(width) => {
                Some(bits::unsigned(integer.clone(), width)).filter(|raw| bits::signed(raw, width) == integer)
            }
            _ => integer.try_into().ok(),
        };
        fitting(raw?, ty)
    }
}

impl fmt::Display for Number {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Number::Integer(integer) => write!(formatter, "{integer}"),
            Number::Real(re) => write!(formatter, "{re:?}"),
            Number::Complex(re, im) => write_complex(formatter, re, im),
        }
    }
}
