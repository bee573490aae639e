//! The values of number and string literals.

use dashu_int::UBig;

use super::ast::{ExprKind, Name};
use crate::diagnostics::{Code, Diagnostic, Limit, Span};

pub(super) fn number(text: &str, span: Span) -> Result<ExprKind, Diagnostic> {
    if text.len() > Limit::LiteralLength.maximum() {
        return Err(Limit::LiteralLength.exceeded(span));
    }
    let (radix, base, body) = match text.get(..2) {
        Some("0x") => (16, "hexadecimal", &text[2..]),
        Some("0o") => (8, "octal", &text[2..]),
        Some("0b") => (2, "binary", &text[2..]),
        _ => (10, "decimal", text),
    };
    let suffix_starts: &[char] = if radix == 10 { &['u', 'i', 'f', 'j'] } else { &['u', 'i'] };
    let (digits, suffix) = body.split_at(body.find(suffix_starts).unwrap_or(body.len()));
    let digits = digits.replace('_', "");
    let suffix_span = Span { start: span.end - suffix.len() as u32, ..span };
    let named = (!suffix.is_empty()).then(|| Name { text: suffix.to_owned(), span: suffix_span });
    let malformed = |reason: String| invalid(format!("`{text}` is not a number"), span, reason);

    if radix == 10 && (digits.contains(['.', 'e', 'E']) || suffix.starts_with(['f', 'j'])) {
        if digits.parse::<f64>().is_err() {
            return Err(malformed("a real number looks like `1.5` or `1e-3`".to_owned()));
        }
        return match suffix {
            "" | "f32" | "f64" => Ok(ExprKind::Real { digits, suffix: named }),
            "j" => Ok(ExprKind::Imaginary { digits }),
            "i" => Err(imaginary_unit(suffix_span)),
            _ => Err(malformed("a real number's suffix is `f32`, `f64` or `j`".to_owned())),
        };
    }
    if suffix == "i" {
        return Err(imaginary_unit(suffix_span));
    }
    match UBig::from_str_radix(&digits, radix) {
        Ok(value) => Ok(ExprKind::Integer { value, suffix: named }),
        Err(_) => Err(malformed(match digits.chars().find(|digit| !digit.is_digit(radix)) {
            Some(digit) => format!("`{digit}` is not a {base} digit"),
            None => "it has no digits".to_owned(),
        })),
    }
}

fn imaginary_unit(span: Span) -> Diagnostic {
    invalid("`i` is not a suffix", span, "unknown suffix").with_fix("the imaginary unit is `j`", span, "j")
}

/// The bytes of `hex"…"` or `b"…"`.
pub(super) fn bytes(text: &str, span: Span) -> Result<Vec<u8>, Diagnostic> {
    if !text.starts_with("hex") {
        if let Some((at, character)) = text.char_indices().find(|(_, character)| !character.is_ascii()) {
            let place = within(span, at, character.len_utf8());
            return Err(invalid("a byte string holds only ASCII", place, "not ASCII")
                .with_help("write other bytes as `\\xNN`"));
        }
        return unescape(text, span);
    }
    let mut digits = Vec::new();
    for (at, character) in contents(text).filter(|(_, character)| !character.is_whitespace()) {
        if !character.is_ascii_hexdigit() {
            let message = format!("`{}` is not a hexadecimal digit", character.escape_debug());
            return Err(invalid(message, within(span, at, character.len_utf8()), "inside `hex\"…\"`"));
        }
        digits.push(character as u8);
    }
    hex::decode(&digits).map_err(|_| {
        invalid(
            "`hex\"…\"` needs two digits for each byte",
            span,
            format!("this has {} digits", digits.len()),
        )
    })
}

/// The bytes between the quotes, with Rust's escapes replaced.
pub(super) fn unescape(text: &str, span: Span) -> Result<Vec<u8>, Diagnostic> {
    let mut bytes = Vec::new();
    let mut characters = contents(text).peekable();
    while let Some((at, character)) = characters.next() {
        if character != '\\' {
            bytes.extend(character.encode_utf8(&mut [0; 4]).bytes());
            continue;
        }
        let unknown = || {
            invalid("unknown escape", within(span, at, 2), "not an escape")
                .with_note(r#"the escapes are \n, \r, \t, \0, \\, \', \" and \x with two hexadecimal digits"#)
        };
        match characters.next().ok_or_else(unknown)?.1 {
            'n' => bytes.push(b'\n'),
            'r' => bytes.push(b'\r'),
            't' => bytes.push(b'\t'),
            '0' => bytes.push(0),
            plain @ ('\\' | '\'' | '"') => bytes.push(plain as u8),
            'x' => {
                let mut digit =
                    || characters.next().and_then(|(_, digit)| digit.to_digit(16)).ok_or_else(unknown);
                bytes.push((digit()? * 16 + digit()?) as u8);
            }
            '\n' => while characters.next_if(|(_, next)| next.is_whitespace()).is_some() {},
            _ => return Err(unknown()),
        }
    }
    Ok(bytes)
}

/// The characters between the quotes, with their offsets in `text`.
fn contents(text: &str) -> impl Iterator<Item = (usize, char)> {
    text[..text.len() - 1].char_indices().skip_while(|(_, character)| *character != '"').skip(1)
}

fn within(span: Span, offset: usize, length: usize) -> Span {
    let start = span.start as usize + offset;
    Span::new(span.file, start..start + length)
}

fn invalid(message: impl Into<String>, span: Span, label: impl Into<String>) -> Diagnostic {
    Diagnostic::new(Code::InvalidLiteral, message).with_label(span, label)
}
