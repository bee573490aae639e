//! Constant tables and padding.

use dashu_int::UBig;

use super::text::{Lines, Text};
use crate::c::helpers::Helpers;
use crate::c::interface::innermost;
use crate::c::types::Types;
use crate::data::{Type, Value};
use crate::ir;

/// Whether some of its bytes belong to no scalar.
pub fn has_padding(ty: &Type) -> bool {
    let Type::Record(record) = innermost(ty) else { return false };
    let used: u64 = record.members.iter().map(|member| member.ty.size()).sum();
    used < innermost(ty).size() || record.members.iter().any(|member| has_padding(&member.ty))
}

/// Tables have their own types, so that the C compiler lays them out in its byte order.
pub fn table(name: &str, value: &Value, types: &mut Types, helpers: &Helpers) -> String {
    if value.bytes.is_empty() {
        return format!("static const uint8_t {name}[1] = {{0}};\n\n");
    }
    let (element, count) = (types.name(&value.ty), value.ty.size() / innermost(&value.ty).size());
    let mut lines = Lines::default();
    lines.push(format!(
        "static const {element} {name}[{count}] = {};",
        elements(&value.ty, &value.bytes, helpers)
    ));
    format!("{lines}\n")
}

fn elements(ty: &Type, bytes: &[u8], helpers: &Helpers) -> Text {
    let element = innermost(ty);
    braced(bytes.chunks(element.size() as usize).map(|bytes| contents(element, bytes, helpers)))
}

fn contents(ty: &Type, bytes: &[u8], helpers: &Helpers) -> Text {
    let raw = || UBig::from_le_bytes(bytes);
    match ty {
        Type::Array(..) => elements(ty, bytes, helpers),
        Type::Record(record) => {
            braced(record.members.iter().filter(|member| member.ty.size() > 0).map(|member| {
                contents(&member.ty, &bytes[member.offset as usize..][..member.ty.size() as usize], helpers)
            }))
        }
        Type::F32 => helpers.initialiser(&raw(), ir::Type::F32),
        Type::F64 => helpers.initialiser(&raw(), ir::Type::F64),
        Type::Complex => helpers.initialiser(&raw(), ir::Type::COMPLEX),
        Type::Enum(_) if let &Type::Signed(width) = ty.underlying() => {
            super::expressions::signed_literal(&raw(), width)
        }
        &Type::Signed(width) => super::expressions::signed_literal(&raw(), width),
        _ => helpers.initialiser(&raw(), ir::Type::word(8 * bytes.len() as u32)),
    }
}

fn braced(items: impl Iterator<Item = Text>) -> Text {
    Text::new(format!("{{{}}}", Text::list(&items.collect::<Vec<_>>())))
}
