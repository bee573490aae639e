//! OpenSSL's `evp` files: a paragraph of `Name = value` lines for each test, and keys in PEM that tests name.

use std::rc::Rc;

use base64::prelude::{BASE64_STANDARD, Engine};
use rustc_hash::FxHashMap;

use super::{Budget, malformed, spanned_lines};
use crate::diagnostics::{Diagnostic, FileId, Span};
use crate::driver::vectors::record::{Field, Record};

/// What a paragraph starts with.
const KEYWORDS: [&str; 13] = [
    "Title",
    "Availablein",
    "FIPSversion",
    "Cipher",
    "Digest",
    "KDF",
    "MAC",
    "Sign",
    "Verify",
    "Decrypt",
    "Derive",
    "PrivateKey",
    "PublicKey",
];
/// These are empty where they are left out.
const OPTIONAL: [&str; 3] = ["AAD", "Ctrl.salt", "Ctrl.info"];

pub fn is_evp(text: &str) -> bool {
    let lines = text.lines().map(str::trim).filter(|line| !line.starts_with('#'));
    // NIST's `MAC` and `Digest` are hex, and Botan's `Cipher` stands under a header.
    let starts_test = |(before, line): (&str, &str)| {
        let names_algorithm = |(name, value): (&str, &str)| {
            KEYWORDS.contains(&name.trim()) && !value.chars().all(|it| it.is_ascii_hexdigit() || it == ' ')
        };
        before.is_empty() && line.split_once('=').is_some_and(names_algorithm)
    };
    [""].into_iter().chain(lines.clone()).zip(lines.clone()).any(starts_test)
        && !lines.clone().any(|line| line.starts_with('['))
}

pub fn records(text: &str, file: FileId) -> Result<Vec<Record>, Diagnostic> {
    let lines = Vec::from_iter(spanned_lines(text, file).filter(|(line, _)| !line.starts_with('#')));
    let (mut records, mut title, mut budget) = (Vec::new(), None, Budget::new());
    let mut keys: FxHashMap<String, Rc<Field>> = FxHashMap::default();
    for paragraph in lines.split(|(line, _)| line.is_empty()) {
        let end =
            paragraph.iter().position(|(line, _)| line.starts_with("-----BEGIN")).unwrap_or(paragraph.len());
        let mut fields: Vec<Field> = Vec::new();
        for &(line, span) in &paragraph[..end] {
            // A flag, such as `NoReinit`, may stand alone.
            let flag = line
                .chars()
                .all(char::is_alphanumeric)
                .then_some((line, ""))
                .filter(|_| hex::decode(line).is_err());
            let expected = || {
                malformed("this line is not part of an OpenSSL test file", span, "expected `Name = value`")
            };
            match line
                .split_once('=')
                .or(flag)
                .map(|(name, value)| (name.trim(), value.trim()))
                .ok_or_else(expected)?
            {
                ("Title", words) => title = Some(words.to_owned()),
                (name, value) => add(&mut fields, field(name, value, span), &mut budget)?,
            }
            super::lines::check_width(fields.len(), span)?;
        }
        match (fields.last(), &paragraph[end..]) {
            (None, []) => {}
            (None, [(_, span), ..]) => {
                return Err(malformed("a key has no name", *span, "`PrivateKey = NAME` must come first"));
            }
            (Some(last), []) => {
                let span = last.span;
                let named = fields.iter().filter_map(|field| keys.get(&field.value).cloned());
                let context = named.chain(OPTIONAL.map(|name| Rc::new(Field::new(name, "", span)))).collect();
                let (span, fields) = (
                    fields[0].span,
                    fields
                        .into_iter()
                        .map(|field| Rc::new(Field { value: field.value.replace(PIECE, ""), ..field }))
                        .collect(),
                );
                records.push(Record {
                    expects_refusals: true,
                    ..Record::new(span, Vec::from_iter(title.clone()), fields, context)
                });
            }
            (Some(last), pem) => {
                _ = keys.insert(last.value.clone(), Rc::new(Field::new(&last.name, &der(pem)?, last.span)))
            }
        }
    }
    Ok(records)
}

/// A control, such as `Ctrl.salt = hexsalt:00ff`, is text unless its value starts with `hex`.
fn field(name: &str, value: &str, span: Span) -> Field {
    let Some((key, setting)) = value.split_once(':').filter(|_| name.starts_with("Ctrl")) else {
        return Field::written(name, &value.replace("\\n", "\n"), span);
    };
    let name =
        if name.contains('.') { name.to_owned() } else { format!("Ctrl.{}", key.trim_start_matches("hex")) };
    if key.starts_with("hex") { Field::new(&name, setting, span) } else { Field::text(&name, setting, span) }
}

/// The values of one name are joined, and `Ncopy` and `Count` repeat the `Input` before them.
fn add(fields: &mut Vec<Field>, new: Field, budget: &mut Budget) -> Result<(), Diagnostic> {
    let is_count = matches!(&*new.name, "Ncopy" | "Count");
    match fields.iter_mut().find(|known| known.name == if is_count { "Input" } else { &new.name }) {
        Some(input) if is_count => {
            let count = new
                .value
                .parse()
                .map_err(|_| malformed("this is no count", new.span, "expected a decimal number"))?;
            // Only the last `Input` line is repeated.
            let last = input.value.split_off(input.value.rfind(PIECE).map_or(0, |at| at + 1));
            input.value += &budget.repeat(&last, count, new.span)?;
        }
        Some(known) => known.value += &format!("{PIECE}{}", new.value),
        None => fields.push(new),
    }
    Ok(())
}

/// Parts the values of one name while their paragraph is read.
const PIECE: char = ' ';

/// The hex digits of a PEM block.
fn der(pem: &[(&str, Span)]) -> Result<String, Diagnostic> {
    let start = pem[0].1;
    let [_, body @ .., (last, _)] = pem else {
        return Err(malformed("a key is cut short", start, "it never ends"));
    };
    if !last.starts_with("-----END") {
        return Err(malformed("a key is cut short", start, "it never ends"));
    }
    let bytes = BASE64_STANDARD.decode(String::from_iter(body.iter().map(|(line, _)| *line)));
    bytes.map(hex::encode).map_err(|error| malformed("a key is damaged", start, &error.to_string()))
}
