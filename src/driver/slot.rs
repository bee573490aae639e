//! A place for a value, seen as a run of elements: how many it takes, and the errors that say so.

use dashu_int::UBig;

use crate::data::{Parameter, Type, Value, bits};
use crate::diagnostics::{Code, Diagnostic, Limit, counted};

/// A slice takes any number of elements, and what is neither slice nor array is one element.
pub struct Slot<'a> {
    pub parameter: &'a Parameter,
    pub element: &'a Type,
    pub length: Option<u32>,
    pub is_sequence: bool,
}

impl Slot<'_> {
    pub fn of(parameter: &Parameter) -> Slot<'_> {
        let (element, length, is_sequence) = match &parameter.ty {
            element if parameter.mode.is_slice() => (element, None, true),
            Type::Array(element, length) => (&**element, Some(*length), true),
            whole => (whole, Some(1), false),
        };
        Slot { parameter, element, length, is_sequence }
    }

    /// Whether it is an array or slice of `u8`, or of arrays of them.
    pub fn holds_bytes(&self) -> bool {
        self.is_sequence && *self.element.innermost() == Type::BYTE
    }

    /// The argument's type, when `given` items are supplied and each element takes `each` of them.
    pub fn type_for(&self, given: u64, each: u64, noun: &str) -> Result<Type, Diagnostic> {
        if let Some(length) = self.length {
            let wanted = each * u64::from(length);
            if given != wanted {
                return Err(self.invalid(format!("it takes {}, not {given}", counted(wanted as usize, noun))));
            }
            return Ok(self.parameter.ty.clone());
        }
        if !given.is_multiple_of(each) {
            let each = counted(each as usize, noun);
            return Err(self.invalid(format!("it takes a multiple of {each}, not {given}")));
        }
        let length = given.checked_div(each).unwrap_or(0);
        let (elements, bytes) = (Limit::ValueElements.maximum() as u64, Limit::ValueBytes.maximum() as u64);
        if length.saturating_mul(self.element.scalar_count().max(1)) > elements
            || length * self.element.size() > bytes
        {
            return Err(
                self.invalid(format!("a value is limited to {elements} elements and {} MiB", bytes >> 20))
            );
        }
        Ok(Type::array(self.element.clone(), length as u32))
    }

    /// The value that lies in memory as `bytes`.
    pub fn fill(&self, bytes: Vec<u8>) -> Result<Value, Diagnostic> {
        let ty = self.type_for(bytes.len() as u64, self.element.size(), "byte")?;
        if self.holds_bytes() {
            return Ok(Value { ty, bytes });
        }
        assemble(ty, |offset, ty| {
            let raw = UBig::from_le_bytes(&bytes[offset as usize..][..ty.size() as usize]);
            let stray =
                || self.invalid(format!("the bytes at offset {offset} are not a value of type `{ty}`"));
            fitting(raw, ty).ok_or_else(stray)
        })
    }

    pub fn invalid(&self, reason: impl AsRef<str>) -> Diagnostic {
        let message = format!("wrong value for `{}`: {}", self.parameter, reason.as_ref());
        Diagnostic::new(Code::InvalidValue, message)
    }
}

/// `raw`, if a scalar of this type can have those bits.
pub fn fitting(raw: UBig, ty: &Type) -> Option<UBig> {
    let fits = match ty {
        Type::Field(field) => raw < field.order(),
        Type::Enum(enumeration) => enumeration.variant(&raw).is_some(),
        _ => bits::length(&raw) <= ty.bits()?,
    };
    fits.then_some(raw)
}

/// Builds a value from the bits that `scalar` gives for the offset and type of each scalar, in order.
pub fn assemble<E>(ty: Type, mut scalar: impl FnMut(u64, &Type) -> Result<UBig, E>) -> Result<Value, E> {
    let mut value = Value::zero(ty.clone());
    let mut outcome = Ok(());
    ty.for_each_scalar(0, &mut |offset, ty| {
        if outcome.is_ok() {
            let bytes = &mut value.bytes[offset as usize..][..ty.size() as usize];
            outcome = scalar(offset, ty).map(|raw| bits::write_le(&raw, bytes));
        }
    });
    outcome.map(|()| value)
}

/// The scalars of a value, in order.
pub fn scalars(value: &Value) -> Vec<Value> {
    let mut scalars = Vec::new();
    value.ty.for_each_scalar(0, &mut |offset, ty| {
        let bytes = value.bytes[offset as usize..][..ty.size() as usize].to_vec();
        scalars.push(Value { ty: ty.clone(), bytes });
    });
    scalars
}
