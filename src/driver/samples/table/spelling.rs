//! What the text of a cell looks like.

use crate::data::Type;

pub(super) fn is_float(ty: &Type) -> bool {
    matches!(ty, Type::F32 | Type::F64 | Type::Complex)
}

pub(super) fn is_digits(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|digit| digit.is_ascii_digit())
}

pub(super) fn is_hex_digits(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|digit| digit.is_ascii_hexdigit())
}

pub(super) fn unsigned(text: &str) -> &str {
    text.strip_prefix(['+', '-']).unwrap_or(text)
}

pub(super) fn abridged(text: &str) -> String {
    text.chars().take(40).collect()
}
