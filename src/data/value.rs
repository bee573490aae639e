//! Values of any type, held as their bytes in memory, and their two renderings.

use std::fmt;

use dashu_int::UBig;
use serde_json::json;

use super::{Type, bits, types::write_tuple};

const NAN_32: u32 = 0x7fc0_0000;
const NAN_64: u64 = 0x7ff8_0000_0000_0000;

/// A value. `bytes` has the type's size and layout.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Value {
    pub ty: Type,
    pub bytes: Vec<u8>,
}

impl Value {
    /// Zeros, but for an enum, which is its first variant.
    pub fn initial(ty: Type) -> Value {
        let mut bytes = vec![0; ty.size() as usize];
        if matches!(ty.innermost(), Type::Enum(_) | Type::Record(_)) {
            ty.for_each_scalar(0, &mut |offset, scalar| {
                if let Type::Enum(enumeration) = scalar {
                    bits::write_le(
                        &enumeration.raw(0),
                        &mut bytes[offset as usize..][..scalar.size() as usize],
                    );
                }
            });
        }
        Value { ty, bytes }
    }

    pub fn zero(ty: Type) -> Value {
        Value { bytes: vec![0; ty.size() as usize], ty }
    }

    /// The scalar with these bits: two's complement for a signed integer, IEEE 754 for a float.
    pub fn scalar(ty: Type, raw: &UBig) -> Value {
        let mut value = Value::zero(ty);
        bits::write_le(raw, &mut value.bytes);
        value
    }

    /// The bits of a scalar.
    pub fn raw(&self) -> UBig {
        bits::truncate(UBig::from_le_bytes(&self.bytes), self.ty.bits().unwrap_or(0))
    }

    /// The form in which a value is shown. Targets differ in the sign and payload of a NaN and in padding,
    /// which no program can see: here each NaN is positive and quiet with no payload, and padding is zero.
    pub fn canonical(self) -> Value {
        if !matches!(self.ty.innermost(), Type::F32 | Type::F64 | Type::Complex | Type::Record(_)) {
            return self;
        }
        let mut shown = Value::zero(self.ty.clone());
        self.ty.for_each_scalar(0, &mut |offset, ty| {
            let place = offset as usize..(offset + ty.size()) as usize;
            let scalar = &mut shown.bytes[place.clone()];
            scalar.copy_from_slice(&self.bytes[place]);
            match ty {
                Type::F32 | Type::Complex => (scalar.as_chunks_mut().0.iter_mut())
                    .filter(|part| f32::from_le_bytes(**part).is_nan())
                    .for_each(|part| *part = NAN_32.to_le_bytes()),
                Type::F64 => (scalar.as_chunks_mut().0.iter_mut())
                    .filter(|whole| f64::from_le_bytes(**whole).is_nan())
                    .for_each(|whole| *whole = NAN_64.to_le_bytes()),
                _ => {}
            }
        });
        shown
    }

    /// The elements of an array or the members of a record; nothing for a scalar.
    pub fn parts(&self) -> Vec<Value> {
        let part = |ty: &Type, offset: u64| Value {
            ty: ty.clone(),
            bytes: self.bytes[offset as usize..][..ty.size() as usize].to_vec(),
        };
        match &self.ty {
            Type::Array(element, length) => {
                (0..u64::from(*length)).map(|index| part(element, index * element.size())).collect()
            }
            Type::Record(record) => {
                record.members.iter().map(|member| part(&member.ty, member.offset)).collect()
            }
            _ => Vec::new(),
        }
    }

    pub fn to_json(&self) -> serde_json::Value {
        let parts = || self.parts().into_iter().map(|part| part.to_json());
        match &self.ty {
            Type::Bool => json!(!self.raw().is_zero()),
            Type::Word(..=32) => json!(bits::low_u64(&self.raw())),
            Type::Signed(width @ ..=32) => json!(i64::try_from(bits::signed(&self.raw(), *width)).ok()),
            Type::Word(_) | Type::Signed(_) | Type::Field(_) => json!(format!("{:#x}", self.raw())),
            Type::Enum(enumeration) => {
                enumeration.variant(&self.raw()).map_or_else(|| self.number().to_json(), |name| json!(name))
            }
            Type::F32 => float_json(self.f32_at(0).into()),
            Type::F64 => float_json(f64::from_bits(bits::low_u64(&self.raw()))),
            Type::Complex => json!([float_json(self.f32_at(0).into()), float_json(self.f32_at(32).into())]),
            Type::Array(element, _) if **element == Type::BYTE => json!(hex::encode(&self.bytes)),
            ty if ty.is_unit() => serde_json::Value::Null,
            Type::Record(record) if record.name.is_some() => {
                record.members.iter().map(|member| member.name.clone()).zip(parts()).collect()
            }
            Type::Array(..) | Type::Record(_) => parts().collect(),
        }
    }

    /// An enum as its integer.
    pub fn number(&self) -> Value {
        Value { ty: self.ty.underlying().clone(), bytes: self.bytes.clone() }
    }

    fn f32_at(&self, bit: u32) -> f32 {
        f32::from_bits((bits::low_u64(&self.raw()) >> bit) as u32)
    }
}

fn float_json(number: f64) -> serde_json::Value {
    if number.is_finite() { json!(number) } else { json!(number.to_string().to_lowercase()) }
}

/// Writes `1.0+2.0j`.
pub fn write_complex(f: &mut fmt::Formatter<'_>, re: impl fmt::Debug, im: impl fmt::Debug) -> fmt::Result {
    // The `+` flag puts no sign before a NaN.
    let im = format!("{im:?}");
    write!(f, "{re:?}{}{im}j", if im.starts_with('-') { "" } else { "+" })
}

/// As the language writes it.
impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.ty {
            Type::Bool => write!(f, "{}", !self.raw().is_zero()),
            Type::Word(_) | Type::Field(_) if self.raw() < UBig::from(10u8) => write!(f, "{}", self.raw()),
            Type::Word(_) | Type::Field(_) => write!(f, "{:#x}", self.raw()),
            Type::Signed(width) => write!(f, "{}", bits::signed(&self.raw(), *width)),
            Type::Enum(enumeration) => match enumeration.variant(&self.raw()) {
                Some(variant) => write!(f, "{}::{variant}", enumeration.name),
                None => self.number().fmt(f),
            },
            Type::F32 => write!(f, "{:?}", self.f32_at(0)),
            Type::F64 => write!(f, "{:?}", f64::from_bits(bits::low_u64(&self.raw()))),
            Type::Complex => write_complex(f, self.f32_at(0), self.f32_at(32)),
            Type::Array(element, _) if **element == Type::BYTE => {
                write!(f, "hex\"{}\"", hex::encode(&self.bytes))
            }
            Type::Array(..) => {
                let elements: Vec<String> = self.parts().iter().map(Value::to_string).collect();
                write!(f, "[{}]", elements.join(", "))
            }
            Type::Record(record) => match &record.name {
                None => write_tuple(f, self.parts().iter()),
                Some(name) => {
                    let members = record.members.iter().zip(self.parts());
                    let members: Vec<String> =
                        members.map(|(member, part)| format!("{}: {part}", member.name)).collect();
                    write!(f, "{name} {{ {} }}", members.join(", "))
                }
            },
        }
    }
}
