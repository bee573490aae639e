//! A record of a known-answer file, whatever the file's format.

use std::rc::Rc;

use super::monte_carlo::Chain;
use crate::diagnostics::Span;

#[derive(Clone, Debug)]
pub struct Field {
    pub name: String,
    /// Without white space. For text, its bytes in hex.
    pub value: String,
    pub spelling: Spelling,
    pub span: Span,
    /// Whether it holds for many records, as `[Taglen = 96]` does.
    pub in_header: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Spelling {
    /// Its name says whether a number is hex or decimal.
    Digits,
    Decimal,
    Hex,
    Text,
}

#[derive(Clone, Debug)]
pub struct Record {
    /// Its first line.
    pub span: Span,
    /// The headers that it stands under, without their brackets.
    pub sections: Vec<String>,
    pub fields: Vec<Rc<Field>>,
    /// The headers' fields and, where the format says so, the latest of each that earlier records under them gave.
    pub context: Vec<Rc<Field>>,
    /// How a Monte Carlo test gets from its inputs to its answer.
    pub chain: Option<Chain>,
    /// Whether its format counts any failed assertion as a rejection, as one that tries wrong lengths must.
    pub expects_refusals: bool,
}

/// The fields that say how long a tag is, each with the units in a byte.
const TAG_LENGTHS: [(&str, usize); 5] =
    [("Tlen", 1), ("TruncatedSize", 1), ("Taglen", 8), ("tagSize", 8), ("macLen", 8)];

impl Record {
    pub fn new(span: Span, sections: Vec<String>, fields: Vec<Rc<Field>>, context: Vec<Rc<Field>>) -> Record {
        Record { span, sections, fields, context, chain: None, expects_refusals: false }
    }

    /// Its own field, or else one of its context.
    pub fn get(&self, name: &str) -> Option<&Field> {
        find(&self.fields, name).or_else(|| find(&self.context, name))
    }

    pub fn number(&self, name: &str) -> Option<usize> {
        self.get(name)?.word().parse().ok()
    }

    pub fn tag_bytes(&self) -> Option<usize> {
        TAG_LENGTHS.iter().find_map(|(name, units)| Some(self.number(name)? / units))
    }

    /// Gives a field these bytes, and adds it if the record has none of that name.
    pub fn set(&mut self, name: &str, bytes: &[u8]) {
        let known = self.fields.iter().position(|field| field.name.eq_ignore_ascii_case(name));
        let span = known.map_or(self.span, |known| self.fields[known].span);
        let field = Rc::new(Field::new(name, &hex::encode(bytes), span));
        match known {
            Some(known) => self.fields[known] = field,
            None => self.fields.push(field),
        }
    }
}

pub fn is_tag_length(name: &str) -> bool {
    TAG_LENGTHS.iter().any(|(known, _)| known.eq_ignore_ascii_case(name))
}

/// The field of that name, or else one that answers to it.
pub fn find<'a>(fields: &'a [Rc<Field>], name: &str) -> Option<&'a Field> {
    let exact = fields.iter().find(|field| field.name == name);
    let alike = || fields.iter().find(|field| field.name.eq_ignore_ascii_case(name));
    exact.or_else(alike).or_else(|| fields.iter().find(|field| is_called(&field.name, name))).map(Rc::as_ref)
}

/// `salt` is short for `Ctrl.salt`, and `wx` for `publicKey.wx`.
pub fn is_called(full: &str, name: &str) -> bool {
    full.eq_ignore_ascii_case(name)
        || full.rsplit_once('.').is_some_and(|(_, last)| last.eq_ignore_ascii_case(name))
}

impl Field {
    pub fn new(name: &str, value: &str, span: Span) -> Field {
        let value = value.split_whitespace().collect();
        Field { name: name.trim().to_owned(), value, spelling: Spelling::Digits, span, in_header: false }
    }

    pub fn text(name: &str, text: &str, span: Span) -> Field {
        Field { spelling: Spelling::Text, ..Field::new(name, &hex::encode(text), span) }
    }

    /// Digits, or text in double quotes.
    pub fn written(name: &str, value: &str, span: Span) -> Field {
        match value.trim().strip_prefix('"').and_then(|rest| rest.strip_suffix('"')) {
            Some(text) => Field::text(name, text, span),
            None => Field::new(name, value, span),
        }
    }

    pub fn in_header(self) -> Field {
        Field { in_header: true, ..self }
    }

    /// Its value as people read it.
    pub fn word(&self) -> String {
        match self.spelling {
            Spelling::Text => {
                String::from_utf8_lossy(&hex::decode(&self.value).unwrap_or_default()).into_owned()
            }
            _ => self.value.clone(),
        }
    }

    /// The `stream` and the 192 of `stream[192..255]`.
    pub fn stretch(&self) -> Option<(&str, usize)> {
        let (name, range) = self.name.strip_suffix(']')?.split_once('[')?;
        Some((name, range.split_once("..")?.0.parse::<u32>().ok()? as usize))
    }

    /// Whether `name` means it, or all the stretches of which it is one.
    pub fn answers_to(&self, name: &str) -> bool {
        is_called(&self.name, name)
            || self.stretch().is_some_and(|(whole, _)| whole.eq_ignore_ascii_case(name))
    }
}
