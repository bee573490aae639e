//! The types of values.

use std::sync::Arc;

use super::handle;
use crate::data;
use crate::data::Field;

handle!(FieldId);

/// The type of a value: `lanes` copies of a scalar, more than one only under `protect`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Type {
    pub scalar: Scalar,
    pub lanes: u8,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Scalar {
    /// The type of an instruction that gives no value.
    Void,
    Word(u32),
    Pointer,
    F32,
    F64,
    Complex,
    Field {
        id: FieldId,
        bits: u32,
    },
}

impl Type {
    pub const VOID: Type = Type::single(Scalar::Void);
    pub const BOOL: Type = Type::word(1);
    /// The type of lengths and byte offsets.
    pub const INDEX: Type = Type::word(32);
    pub const POINTER: Type = Type::single(Scalar::Pointer);
    pub const F32: Type = Type::single(Scalar::F32);
    pub const F64: Type = Type::single(Scalar::F64);
    pub const COMPLEX: Type = Type::single(Scalar::Complex);

    pub const fn single(scalar: Scalar) -> Type {
        Type { scalar, lanes: 1 }
    }

    pub const fn word(bits: u32) -> Type {
        Type::single(Scalar::Word(bits))
    }

    /// The type that holds a scalar of the language, whose field is added to `fields` if it is new.
    pub fn of(ty: &data::Type, fields: &mut Vec<Arc<Field>>) -> Option<Type> {
        Some(match ty {
            data::Type::F32 => Type::F32,
            data::Type::F64 => Type::F64,
            data::Type::Complex => Type::COMPLEX,
            data::Type::Field(field) => {
                let index = fields.iter().position(|known| known == field).unwrap_or_else(|| {
                    fields.push(field.clone());
                    fields.len() - 1
                });
                Type::single(Scalar::Field { id: index.into(), bits: field.bits() })
            }
            _ => Type::word(ty.bits()?),
        })
    }

    /// The width of one lane.
    pub fn bits(self) -> u32 {
        match self.scalar {
            Scalar::Void => 0,
            Scalar::Word(bits) | Scalar::Field { bits, .. } => bits,
            Scalar::Pointer | Scalar::F32 => 32,
            Scalar::F64 | Scalar::Complex => 64,
        }
    }

    /// Bytes in memory.
    pub fn size(self) -> u32 {
        data::Type::scalar_size(self.bits())
    }

    pub fn is_word(self) -> bool {
        matches!(self.scalar, Scalar::Word(_))
    }

    pub fn is_float(self) -> bool {
        matches!(self.scalar, Scalar::F32 | Scalar::F64 | Scalar::Complex)
    }

    pub fn field(self) -> Option<FieldId> {
        match self.scalar {
            Scalar::Field { id, .. } => Some(id),
            _ => None,
        }
    }
}
