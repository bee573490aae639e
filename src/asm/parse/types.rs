//! Types, written as in the language, but with each struct's members and each enum's variants spelled out.

use std::sync::Arc;

use dashu_int::UBig;
use dashu_int::ops::BitTest;

use super::tokens::{Cursor, Parsed, syntax_error};
use crate::data::{Enumeration, Field, Mode, Type};
use crate::diagnostics::Limit;

const WIDEST_FIELD: u64 = 16_384;

pub fn value_type(cursor: &mut Cursor) -> Parsed<Type> {
    nested(cursor, 0)
}

pub fn parameter_type(cursor: &mut Cursor) -> Parsed<(Mode, Type)> {
    if !cursor.eat("&") {
        return Ok((Mode::Value, value_type(cursor)?));
    }
    let mutable = cursor.eat("mut");
    if !cursor.eat("[") {
        return Ok((Mode::Reference { mutable }, value_type(cursor)?));
    }
    let element = value_type(cursor)?;
    Ok(if cursor.eat("]") {
        (Mode::Slice { mutable }, element)
    } else {
        (Mode::Reference { mutable }, array(cursor, element)?)
    })
}

fn nested(cursor: &mut Cursor, depth: usize) -> Parsed<Type> {
    if depth > Limit::Nesting.maximum() {
        return Err(Limit::Nesting.exceeded(cursor.span()));
    }
    let inner = |cursor: &mut Cursor| nested(cursor, depth + 1);
    if cursor.eat("[") {
        let element = inner(cursor)?;
        return array(cursor, element);
    }
    if cursor.eat("struct") {
        let name = cursor.name("the struct's name")?;
        let members = cursor.list("{", "}", |cursor| {
            let member = cursor.name("a member's name")?;
            cursor.expect(":")?;
            Ok((member, inner(cursor)?))
        })?;
        return Ok(Type::record(Some(name), members));
    }
    if cursor.eat("enum") {
        return enumeration(cursor);
    }
    let width =
        |prefix| cursor.text().strip_prefix(prefix).and_then(|digits: &str| digits.parse::<u32>().ok());
    let scalar = match (cursor.text(), width('u'), width('i')) {
        ("(", ..) => return Ok(Type::tuple(cursor.list("(", ")", inner)?)),
        ("prime_field" | "binary_field", ..) => return Ok(Type::Field(Arc::new(field(cursor)?))),
        ("bool", ..) => Type::Bool,
        ("f32", ..) => Type::F32,
        ("f64", ..) => Type::F64,
        ("complex", ..) => Type::Complex,
        (_, Some(bits @ 1..=1024), _) => Type::Word(bits),
        (_, _, Some(bits @ (8 | 16 | 32 | 64))) => Type::Signed(bits),
        _ => return Err(cursor.expected("a type")),
    };
    cursor.advance();
    Ok(scalar)
}

/// The rest of `enum NAME { VARIANT = NUMBER, … }`.
fn enumeration(cursor: &mut Cursor) -> Parsed<Type> {
    let (start, name) = (cursor.span(), cursor.name("the enum's name")?);
    let variants = cursor.list("{", "}", |cursor| {
        let variant = cursor.name("a variant's name")?;
        cursor.expect("=")?;
        let is_negative = cursor.eat("-");
        let magnitude =
            cursor.number_up_to("a variant's number", i64::MAX as u64 + u64::from(is_negative))? as i64;
        Ok((variant, if is_negative { magnitude.wrapping_neg() } else { magnitude }))
    })?;
    if variants.is_empty() {
        return Err(syntax_error(cursor.since(start), "an enum has at least one variant"));
    }
    Ok(Type::Enum(Arc::new(Enumeration::new(name, variants))))
}

/// The rest of `[element; length]`.
fn array(cursor: &mut Cursor, element: Type) -> Parsed<Type> {
    cursor.expect(";")?;
    let span = cursor.span();
    let length = cursor.number("an array's length")?;
    if parts(&element).saturating_mul(length.into()) > Limit::ValueElements.maximum() as u64 {
        return Err(Limit::ValueElements.exceeded(span));
    }
    cursor.expect("]")?;
    Ok(Type::array(element, length))
}

/// Empty parts count too: they take no memory, but each is printed.
fn parts(ty: &Type) -> u64 {
    let inner = match ty {
        Type::Array(element, length) => parts(element) * u64::from(*length),
        Type::Record(record) => record.members.iter().map(|member| parts(&member.ty)).sum(),
        _ => 0,
    };
    inner.max(1)
}

/// `prime_field(P)` or `binary_field(E, …)`.
pub fn field(cursor: &mut Cursor) -> Parsed<Field> {
    let start = cursor.span();
    let field = if cursor.eat("prime_field") {
        cursor.expect("(")?;
        let modulus = cursor.big_number("a modulus")?;
        cursor.expect(")")?;
        Field::Prime(modulus)
    } else {
        cursor.expect("binary_field")?;
        let mut modulus = UBig::ZERO;
        for exponent in cursor.list("(", ")", |cursor| cursor.number_up_to("an exponent", WIDEST_FIELD))? {
            modulus.set_bit(exponent as usize);
        }
        Field::Binary(modulus)
    };
    if field.modulus().bit_len() < 2 {
        return Err(syntax_error(cursor.since(start), "a field has at least two elements"));
    }
    Ok(field)
}
