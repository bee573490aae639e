//! What a record says that one output must be, and how an actual value differs from it.

use super::mapping::Mapping;
use super::record::{Field, Record, find};
use super::values::{Digits, Unusable, spelling};
use crate::data::Value;
use crate::diagnostics::{Code, Diagnostic, Span};

/// eSTREAM's digest of a keystream is the XOR of its blocks of this size.
const DIGEST_BYTES: usize = 64;
/// Of longer values, a failure shows this much.
const SHOWN_BYTES: usize = 128;

pub struct Expected {
    name: String,
    span: Span,
    bytes: Vec<u8>,
    part: Part,
}

enum Part {
    Whole,
    /// The bytes from this offset; more may follow them.
    From(usize),
    /// The digest of this many bytes.
    Digest(usize),
}

fn is_tag(name: &str) -> bool {
    ["tag", "mac", "digest"].iter().any(|known| known.eq_ignore_ascii_case(name))
}

impl Expected {
    /// One expectation, or one for each stretch of a keystream and its digest.
    pub fn all(mapping: &Mapping, position: usize, record: &Record) -> Result<Vec<Expected>, Unusable> {
        let check = &mapping.checks[position];
        if ["outLen", "Outputlen"].iter().any(|name| record.number(name).is_some_and(|bits| bits % 8 != 0)) {
            return Err(Unusable::Unsuited("its output is not whole bytes".to_owned()));
        }
        let read = |digits: Digits, part| {
            Ok(Expected { bytes: digits.bytes()?, name: digits.name, span: digits.span, part })
        };
        let stretch = |field: &Field| Some((Digits::of(field), field.stretch()?.1));
        let named = record
            .fields
            .iter()
            .filter(|field| matches!(&check.sources[..], [only] if field.answers_to(&only.name)));
        let stretches =
            named.filter_map(|field| stretch(field)).map(|(digits, start)| read(digits, Part::From(start)));
        let mut all = stretches.collect::<Result<Vec<_>, _>>()?;
        if let (2.., Some(digest)) = (all.len(), find(&record.fields, "xor-digest")) {
            all.push(read(Digits::of(digest), Part::Digest(Expected::length(&all)))?);
        }
        if !all.is_empty() {
            return Ok(all);
        }
        let mut digits = mapping.share(record, position, false)?;
        if let Some(offset) = check.offset {
            return Ok(vec![read(digits, Part::From(offset))?]);
        }
        let stated = record.tag_bytes().filter(|_| is_tag(&digits.name) || is_tag(&check.output.name));
        let is_cut = stated.is_some_and(|bytes| digits.text.len() / 2 == bytes);
        let expected = match digits.value(&check.target) {
            Ok(value) => Expected {
                bytes: spelling(&value.canonical()),
                name: digits.name,
                span: digits.span,
                part: Part::Whole,
            },
            Err(Unusable::Unsuited(_)) => {
                // An output of the wrong size fails, except for a tag that the file says is truncated.
                let part = if is_cut && !digits.text.is_empty() { Part::From(0) } else { Part::Whole };
                if digits.text.len() % 2 == 1 {
                    digits.text.insert(0, '0');
                }
                read(digits, part)?
            }
            Err(malformed) => return Err(malformed),
        };
        Ok(vec![expected])
    }

    /// The bytes that an output needs for all of these to be compared.
    pub fn length(all: &[Expected]) -> usize {
        let end = |expected: &Expected| match expected.part {
            Part::Whole => expected.bytes.len(),
            Part::From(start) => start + expected.bytes.len(),
            Part::Digest(length) => length,
        };
        all.iter().map(end).max().unwrap_or(0)
    }

    /// Whether it is a tag of the right length that the kernel does not give, which is how a MAC is refused.
    pub fn is_forged_tag(&self, actual: &Value) -> bool {
        let fits = matches!(self.part, Part::From(0)) || spelling(actual).len() == self.bytes.len();
        is_tag(&self.name) && fits && !self.bytes.is_empty() && self.compare("", actual).is_err()
    }

    pub fn compare(&self, output: &str, actual: &Value) -> Result<(), Diagnostic> {
        let whole = spelling(actual);
        let actual: Vec<u8> = match self.part {
            Part::Whole => whole,
            Part::From(start) => whole.into_iter().skip(start).take(self.bytes.len()).collect(),
            Part::Digest(length) => {
                let mut digest = vec![0; DIGEST_BYTES];
                whole
                    .iter()
                    .take(length)
                    .enumerate()
                    .for_each(|(index, byte)| digest[index % DIGEST_BYTES] ^= byte);
                digest
            }
        };
        if actual == self.bytes {
            return Ok(());
        }
        let mut error =
            Diagnostic::new(Code::WrongAnswer, format!("`{output}` differs from `{}`", self.name))
                .with_label(self.span, "this was expected");
        let mut start = 0;
        if actual.len().max(self.bytes.len()) > SHOWN_BYTES {
            start =
                actual.iter().zip(&self.bytes).take_while(|(actual, expected)| actual == expected).count();
            error = error.with_note(format!("from the first difference, at byte {start}:"));
        }
        for (title, bytes) in [("expected", &self.bytes), ("  actual", &actual)] {
            let shown = &bytes[start..bytes.len().min(start + SHOWN_BYTES)];
            let more = if start + SHOWN_BYTES < bytes.len() { "…" } else { "" };
            error = error.with_note(format!("{title} = {}{more}", hex::encode(shown)));
        }
        Err(error)
    }
}
