//! What people type for a value from habit, although the language would not take it.

use crate::data::{Parameter, Type};
use crate::diagnostics::Diagnostic;
use crate::driver::samples::Number;

/// As cdsl prints them, in text and in JSON. The language has no such literals.
const NOT_FINITE: [&str; 3] = ["NaN", "nan", "inf"];

/// `text` with `.0` after each whole number, if it is only numbers and the parameter holds only floats.
/// So `1+2j` and `[1,2,3]` do, while the length in `[0;64]` stays whole.
pub fn with_real_literals(text: &str, parameter: &Parameter) -> String {
    let finite = NOT_FINITE.iter().fold(text.to_owned(), |text, word| text.replace(word, ""));
    let is_plain = finite.chars().all(|letter| letter.is_ascii_digit() || ".eEj+-[],; ".contains(letter));
    if !is_plain || !matches!(parameter.ty.innermost(), Type::F32 | Type::F64 | Type::Complex) {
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

/// `text` with a quotient for each number that is not finite, so that `1.0+NaNj` reads back.
pub fn with_quotients(text: &str) -> String {
    let real = |part: f64| match part {
        _ if part.is_finite() => format!("{part:?}"),
        _ if part.is_nan() => "(0.0 / 0.0)".to_owned(),
        _ => format!("({:?} / 0.0)", part.signum()),
    };
    let is_mark = |mark: char| "[](){},; ".contains(mark);
    let spell = |piece: &str| {
        let word = piece.trim_end_matches(is_mark);
        let number = NOT_FINITE.iter().any(|name| word.contains(name)).then(|| Number::parse(word, false));
        match number.flatten() {
            Some(Number::Real(re)) => piece.replacen(word, &real(re), 1),
            Some(Number::Complex(re, im)) => {
                piece.replacen(word, &format!("complex({}, {})", real(re), real(im)), 1)
            }
            _ => piece.to_owned(),
        }
    };
    text.split_inclusive(is_mark).map(spell).collect()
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
