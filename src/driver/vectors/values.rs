//! The digits of a record's fields as values. Numbers, alone or in an array, are big-endian.

use dashu_int::UBig;

use super::file::{Field, Record, find};
use super::mapping::without_radix;
use crate::data::{Parameter, Type, Value};
use crate::diagnostics::{Code, Diagnostic, Span, counted};
use crate::driver::slot::{Slot, assemble, fitting, scalars};

/// Why a record gives no value.
pub enum Unusable {
    /// The record is sound, but not one for this kernel.
    Unsuited(String),
    Malformed(Diagnostic),
}

/// The digits of one field, or of several end to end.
pub struct Digits {
    pub name: String,
    pub text: String,
    pub span: Span,
    radix: u32,
}

/// Fields that count something are decimal, as are those whose names end in `len` or `length`.
const COUNTS: [&str; 5] = ["count", "counter", "iterations", "offset", "seek"];

impl Digits {
    pub fn of(field: &Field) -> Digits {
        let name = field.name.to_lowercase();
        let is_count = field.in_header
            || COUNTS.contains(&name.as_str())
            || name.ends_with("len")
            || name.ends_with("length");
        let (text, radix) = match field.value.strip_prefix("0x") {
            Some(digits) => (digits, 16),
            None => (field.value.as_str(), if is_count { 10 } else { 16 }),
        };
        Digits { name: field.name.clone(), text: text.to_owned(), span: field.span, radix }
    }

    /// With `inherits`, a field that the record lacks may come from a header or an earlier record.
    pub fn gather(record: &Record, names: &[String], inherits: bool) -> Result<Digits, Unusable> {
        let mut parts = Vec::new();
        for name in names {
            let (name, radix) = without_radix(name);
            let inherited = || find(&record.context, name).filter(|field| inherits || field.in_header);
            let field = find(&record.fields, name).or_else(inherited);
            let mut digits =
                Digits::of(field.ok_or_else(|| Unusable::Unsuited(format!("it has no `{name}`")))?);
            digits.radix = radix.unwrap_or(digits.radix);
            if let (true, Some(length)) = (name.eq_ignore_ascii_case("Msg"), find(&record.fields, "Len")) {
                digits.cut_to(&Digits::of(length))?;
            }
            parts.push(digits);
        }
        let join = |first: Digits, next: Digits| Digits {
            name: format!("{},{}", first.name, next.name),
            text: first.text + &next.text,
            ..first
        };
        Ok(parts.into_iter().reduce(join).expect("a list of fields is never empty"))
    }

    /// NIST writes the empty message as `Len = 0` and `Msg = 00`.
    fn cut_to(&mut self, length: &Digits) -> Result<(), Unusable> {
        let bits = usize::try_from(length.number()?).unwrap_or(usize::MAX);
        if bits == 0 {
            self.text.clear();
        } else if !bits.is_multiple_of(8) {
            return Err(Unusable::Unsuited("its message is not whole bytes".to_owned()));
        }
        Ok(())
    }

    pub fn bytes(&self) -> Result<Vec<u8>, Unusable> {
        hex::decode(&self.text).map_err(|_| {
            match self.text.chars().find(|digit| !digit.is_ascii_hexdigit()) {
                Some(other) => self.malformed(format!("`{other}` is not a hex digit")),
                None => self
                    .malformed(format!("{} do not make whole bytes", counted(self.text.len(), "hex digit"))),
            }
        })
    }

    fn number(&self) -> Result<UBig, Unusable> {
        let kind = if self.radix == 10 { "decimal" } else { "hexadecimal" };
        UBig::from_str_radix(&self.text, self.radix)
            .map_err(|_| self.malformed(format!("this is not a {kind} number")))
    }

    fn malformed(&self, reason: String) -> Unusable {
        let error = Diagnostic::new(Code::InvalidVectors, format!("the field `{}` is malformed", self.name));
        Unusable::Malformed(error.with_label(self.span, reason))
    }

    pub fn value(&self, target: &Parameter) -> Result<Value, Unusable> {
        let slot = Slot::of(target);
        let unsuited = || Unusable::Unsuited(format!("its `{}` does not fit `{target}`", self.name));
        if !slot.is_sequence && target.ty.bits().is_some() {
            return Ok(Value::scalar(
                target.ty.clone(),
                &fitting(self.number()?, &target.ty).ok_or_else(unsuited)?,
            ));
        }
        let bytes = self.bytes()?;
        let ty = slot.type_for(bytes.len() as u64, width(slot.element), "byte").map_err(|_| unsuited())?;
        let mut rest = &bytes[..];
        assemble(ty, |_, ty| {
            let digits = rest.split_off(..width(ty) as usize).expect("the bytes were counted");
            fitting(UBig::from_be_bytes(digits), ty).ok_or_else(unsuited)
        })
    }
}

/// The bytes that a file takes to spell a value of this type.
pub fn width(ty: &Type) -> u64 {
    let mut bytes = 0;
    ty.for_each_scalar(0, &mut |_, scalar| bytes += u64::from(scalar.bits().unwrap_or(0).div_ceil(8)));
    bytes
}

/// A value as a file would spell it.
pub fn spelling(value: &Value) -> Vec<u8> {
    let big_endian = |scalar: Value| scalar.bytes.into_iter().take(width(&scalar.ty) as usize).rev();
    scalars(value).into_iter().flat_map(big_endian).collect()
}
