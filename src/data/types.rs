//! The types of values, and how they lie in memory.
//!
//! The layout is the same on every target. A scalar takes 1, 2, 4, 8, 16 or a multiple of 32 bytes,
//! least significant first, with zeros above its width (a signed integer too). Members are aligned
//! as C would align them, to at most 8 bytes.

use std::fmt;
use std::sync::Arc;

use super::{Enumeration, Field};

/// The type of a value. References and slices are not values: see [`super::Mode`].
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    Bool,
    Word(u32),
    Signed(u32),
    F32,
    F64,
    /// Two `f32`, the real part first.
    Complex,
    Field(Arc<Field>),
    Enum(Arc<Enumeration>),
    Array(Arc<Type>, u32),
    /// A tuple or a struct.
    Record(Arc<Record>),
}

/// Members with their offsets, worked out once.
#[derive(Debug, PartialEq, Eq, Hash)]
pub struct Record {
    /// `None` for a tuple.
    pub name: Option<String>,
    pub members: Vec<Member>,
    size: u64,
    alignment: u64,
}

#[derive(Debug, PartialEq, Eq, Hash)]
pub struct Member {
    /// The position, in a tuple.
    pub name: String,
    pub ty: Type,
    pub offset: u64,
}

impl Type {
    pub const BYTE: Type = Type::Word(8);

    pub fn array(element: Type, length: u32) -> Type {
        Type::Array(Arc::new(element), length)
    }

    pub fn unit() -> Type {
        Type::tuple([])
    }

    pub fn tuple(members: impl IntoIterator<Item = Type>) -> Type {
        Type::record(None, members.into_iter().enumerate().map(|(index, ty)| (index.to_string(), ty)))
    }

    pub fn record(name: Option<String>, members: impl IntoIterator<Item = (String, Type)>) -> Type {
        let mut record = Record { name, members: Vec::new(), size: 0, alignment: 1 };
        for (name, ty) in members {
            let offset = align(record.size, ty.alignment());
            record.size = offset.saturating_add(ty.size());
            record.alignment = record.alignment.max(ty.alignment());
            record.members.push(Member { name, ty, offset });
        }
        record.size = align(record.size, record.alignment);
        Type::Record(Arc::new(record))
    }

    pub fn is_unit(&self) -> bool {
        matches!(self, Type::Record(record) if record.name.is_none() && record.members.is_empty())
    }

    /// What is left once its arrays are peeled off.
    pub fn innermost(&self) -> &Type {
        match self {
            Type::Array(element, _) => element.innermost(),
            other => other,
        }
    }

    /// Itself, or for an enum the integer type that holds it.
    pub fn underlying(&self) -> &Type {
        if let Type::Enum(enumeration) = self { enumeration.integer() } else { self }
    }

    /// The width of a scalar; `None` for an array or a record.
    pub fn bits(&self) -> Option<u32> {
        match self {
            Type::Bool => Some(1),
            Type::Word(bits) | Type::Signed(bits) => Some(*bits),
            Type::F32 => Some(32),
            Type::F64 | Type::Complex => Some(64),
            Type::Field(field) => Some(field.bits()),
            Type::Enum(enumeration) => enumeration.integer().bits(),
            Type::Array(..) | Type::Record(_) => None,
        }
    }

    /// The bytes that a scalar of this width takes.
    pub fn scalar_size(bits: u32) -> u32 {
        let bytes = bits.div_ceil(8);
        if bytes <= 32 { bytes.next_power_of_two() } else { bytes.next_multiple_of(32) }
    }

    /// Bytes in memory, which is also the stride in an array. It saturates, so limits can be tested on it.
    pub fn size(&self) -> u64 {
        match self {
            Type::Array(element, length) => element.size().saturating_mul(u64::from(*length)),
            Type::Record(record) => record.size,
            scalar => scalar.bits().map_or(0, |bits| Type::scalar_size(bits).into()),
        }
    }

    pub fn alignment(&self) -> u64 {
        match self {
            Type::Array(element, _) => element.alignment(),
            Type::Record(record) => record.alignment,
            Type::Complex => 4,
            scalar => scalar.size().min(8),
        }
    }

    /// How many scalars a value holds; it saturates.
    pub fn scalar_count(&self) -> u64 {
        match self {
            Type::Array(element, length) => element.scalar_count().saturating_mul(u64::from(*length)),
            Type::Record(record) => {
                record.members.iter().fold(0, |sum, member| sum.saturating_add(member.ty.scalar_count()))
            }
            _ => 1,
        }
    }

    /// Calls `visit` with the offset and type of each scalar of a value that lies at `base`, in order.
    pub fn for_each_scalar(&self, base: u64, visit: &mut impl FnMut(u64, &Type)) {
        match self {
            _ if self.size() == 0 => {}
            Type::Array(element, length) => {
                let stride = element.size();
                (0..u64::from(*length))
                    .for_each(|index| element.for_each_scalar(base + index * stride, visit));
            }
            Type::Record(record) => {
                record
                    .members
                    .iter()
                    .for_each(|member| member.ty.for_each_scalar(base + member.offset, visit));
            }
            scalar => visit(base, scalar),
        }
    }
}

fn align(offset: u64, alignment: u64) -> u64 {
    offset.checked_next_multiple_of(alignment).unwrap_or(u64::MAX)
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Type::Bool => f.write_str("bool"),
            Type::Word(bits) => write!(f, "u{bits}"),
            Type::Signed(bits) => write!(f, "i{bits}"),
            Type::F32 => f.write_str("f32"),
            Type::F64 => f.write_str("f64"),
            Type::Complex => f.write_str("complex"),
            Type::Field(field) => field.fmt(f),
            Type::Enum(enumeration) => f.write_str(&enumeration.name),
            Type::Array(element, length) => write!(f, "[{element}; {length}]"),
            Type::Record(record) => match &record.name {
                Some(name) => f.write_str(name),
                None => f.write_str(&tuple_text(record.members.iter().map(|member| member.ty.to_string()))),
            },
        }
    }
}

/// `(a, b)`, or `(a,)` for a single item.
pub(super) fn tuple_text(items: impl Iterator<Item = String>) -> String {
    let items = Vec::from_iter(items);
    format!("({}{})", items.join(", "), if items.len() == 1 { "," } else { "" })
}
