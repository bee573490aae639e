//! What people type for a value from habit, although the language would not take it.

use crate::data::{Parameter, Type};
use crate::diagnostics::Diagnostic;

/// `text` with `.0` after each whole number, if it is only numbers and the parameter holds only floats.
/// So `1+2j` and `[1,2,3]` do, while the length in `[0;64]` stays whole.
pub fn with_real_literals(text: &str, parameter: &Parameter) -> String {
    let innermost = std::iter::successors(Some(&parameter.ty), |ty| {
        if let Type::Array(element, _) = ty { Some(&**element) } else { None }
    });
    let is_plain = text.chars().all(|letter| letter.is_ascii_digit() || ".eEj+-[],; ".contains(letter));
    if !is_plain || !matches!(innermost.last(), Some(Type::F32 | Type::F64 | Type::Complex)) {
        return text.to_owned();
    }
    let (mut real, mut is_length) = (String::new(), false);
    for piece in text.split_inclusive(['+', '-', '[', ']', ',', ';', ' ']) {
        let number = piece.trim_end_matches(['+', '-', '[', ']', ',', ';', ' ']);
        let is_exponent = real.trim_end_matches(['+', '-']).ends_with(['e', 'E']);
        let is_whole = !number.is_empty() && number.bytes().all(|digit| digit.is_ascii_digit());
        real += &piece.replacen(
            number,
            &format!("{number}{}", if is_whole && !is_length && !is_exponent { ".0" } else { "" }),
            1,
        );
        is_length = piece.ends_with(';') || is_length && !piece.ends_with(']');
    }
    real
}

/// The spelling that was probably meant by a value that is in error.
pub fn advise(mut error: Diagnostic, text: &str, parameter: &Parameter) -> Diagnostic {
    let is_sequence = parameter.mode.is_slice() || matches!(parameter.ty, Type::Array(..));
    if is_sequence && text.contains(',') && !text.contains(['[', '(']) {
        error.message = "a list needs brackets".to_owned();
        return error.with_help(format!("write `{}=[{text}]`", parameter.name));
    }
    let is_hexadecimal = text.bytes().all(|digit| digit.is_ascii_hexdigit())
        && !text.bytes().all(|digit| digit.is_ascii_digit());
    if is_hexadecimal
        && matches!(parameter.ty, Type::Word(_) | Type::Signed(_) | Type::Field(_))
        && !is_sequence
    {
        return error.with_help(format!("for a hexadecimal number, write `{}=0x{text}`", parameter.name));
    }
    error
}
