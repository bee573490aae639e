//! Values of any type, held as their bytes in memory, and their two renderings.

use std::fmt;

use dashu_int::UBig;
use serde_json::json;

use super::types::tuple_text;
use super::{Record, Type, bits};

/// Past these an array is long, and then shows this much of each end.
const MOST_BYTES_SHOWN: usize = 512;
const MOST_SCALARS_SHOWN: u64 = 64;
const END_BYTES: usize = 16;
const END_SCALARS: usize = 4;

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

    /// As it is displayed, but with only the ends of each long array. `None` if it has none.
    pub fn shortened(&self) -> Option<String> {
        let text = |part: &Value| part.shortened().unwrap_or_else(|| part.to_string());
        match &self.ty {
            Type::Array(element, _) if **element == Type::BYTE => {
                (self.bytes.len() > MOST_BYTES_SHOWN).then(|| {
                    let [first, last] = [0, self.bytes.len() - END_BYTES]
                        .map(|at| hex::encode(&self.bytes[at..][..END_BYTES]));
                    format!("hex\"{first}…{last}\"")
                })
            }
            Type::Array(element, length) if self.ty.scalar_count() > MOST_SCALARS_SHOWN => {
                let (size, length) = (element.size() as usize, *length as usize);
                let part = |at: usize| {
                    text(&Value { ty: (**element).clone(), bytes: self.bytes[at * size..][..size].to_vec() })
                };
                let end = if element.bits().is_some() { END_SCALARS } else { 1 };
                let parts = match length > 2 * end {
                    true => Vec::from_iter(
                        (0..end).map(part).chain(["…".to_owned()]).chain((length - end..length).map(part)),
                    ),
                    false => (0..length).map(part).collect(),
                };
                Some(format!("[{}]", parts.join(", "))).filter(|text| text.contains('…'))
            }
            Type::Record(record) => {
                Some(record_text(record, self.parts().iter().map(text))).filter(|text| text.contains('…'))
            }
            _ => None,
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
            Type::Record(record) => {
                f.write_str(&record_text(record, self.parts().iter().map(Value::to_string)))
            }
        }
    }
}

fn record_text(record: &Record, parts: impl Iterator<Item = String>) -> String {
    let Some(name) = &record.name else { return tuple_text(parts) };
    let members = record.members.iter().zip(parts).map(|(member, part)| format!("{}: {part}", member.name));
    format!("{name} {{ {} }}", Vec::from_iter(members).join(", "))
}
