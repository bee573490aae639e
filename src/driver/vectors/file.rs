//! Splits a known-answer file into records. It reads NIST's `.rsp`, Botan's `.vec` and eSTREAM's files.

use std::rc::Rc;

use crate::diagnostics::{Code, Diagnostic, FileId, Span};

#[derive(Clone, Debug)]
pub struct Field {
    pub name: String,
    /// Without white space.
    pub value: String,
    pub span: Span,
    /// Whether it comes from a header, as in `[Taglen = 96]`.
    pub in_header: bool,
}

#[derive(Debug)]
pub struct Record {
    /// Its first line.
    pub span: Span,
    /// The headers that it stands under, without their brackets.
    pub sections: Vec<String>,
    pub fields: Vec<Rc<Field>>,
    /// The headers' fields, and the latest of each that earlier records under them gave.
    pub context: Vec<Rc<Field>>,
}

#[derive(Default)]
struct Reader {
    records: Vec<Record>,
    open: Option<Record>,
    sections: Vec<String>,
    context: Vec<Rc<Field>>,
    /// Headers with no record between them nest.
    follows_header: bool,
}

pub fn records(text: &str, file: FileId) -> Result<Vec<Record>, Diagnostic> {
    let lines = text.split_inclusive('\n');
    // Between its records, an eSTREAM file has prose.
    let has_prose = lines.clone().any(|line| estream_set(line.trim()).is_some());
    let mut reader = Reader::default();
    let mut end = 0;
    for whole in lines {
        let start = end + whole.len() - whole.trim_start().len();
        end += whole.len();
        let span = Span::new(file, start..start + whole.trim().len());
        let line = whole.split('#').next().unwrap_or_default().trim();
        if whole.trim().is_empty() {
            // A record goes on over a blank line that follows its title.
            if reader.open.as_ref().is_some_and(|record| !record.fields.is_empty()) {
                reader.close();
            }
        } else if let Some(set) = estream_set(whole.trim()) {
            reader.header(set, span);
            reader.record(span);
        } else if line.is_empty() || has_prose && reader.open.is_none() {
            continue;
        } else if let Some(header) = line.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')) {
            reader.header(header.trim(), span);
        } else if line.eq_ignore_ascii_case("FAIL") {
            reader.field(Field { name: "FAIL".to_owned(), value: String::new(), span, in_header: false });
        } else if let Some(field) = field(line, span, false) {
            reader.field(field);
        } else if !reader.continue_field(line, span) {
            return Err(Diagnostic::new(
                Code::InvalidVectors,
                "this line is not part of a known-answer file",
            )
            .with_label(span, "expected `Name = value`, `[section]`, `FAIL` or a `#` comment"));
        }
    }
    reader.close();
    Ok(reader.records)
}

/// The `Set 1` of `Set 1, vector#  0:`.
fn estream_set(line: &str) -> Option<&str> {
    line.split_once(", vector#").map(|(set, _)| set).filter(|set| set.starts_with("Set "))
}

fn field(line: &str, span: Span, in_header: bool) -> Option<Field> {
    let (name, value) = line
        .split_once('=')
        .filter(|(name, _)| !name.is_empty() && !name.trim().contains(char::is_control))?;
    Some(Field { name: name.trim().to_owned(), value: value.split_whitespace().collect(), span, in_header })
}

impl Reader {
    fn header(&mut self, header: &str, span: Span) {
        self.close();
        self.context.retain(|field| field.in_header);
        if let Some(field) = field(header, span, true) {
            self.sections.retain(|section| section.split('=').next().map(str::trim) != Some(&field.name));
            self.remember(Rc::new(field));
        } else if !self.follows_header {
            self.sections.clear();
            self.context.clear();
        }
        self.sections.push(header.to_owned());
        self.follows_header = true;
    }

    fn field(&mut self, field: Field) {
        if self.open.iter().flat_map(|record| &record.fields).any(|known| known.name == field.name) {
            self.close();
        }
        self.record(field.span).fields.push(Rc::new(field));
    }

    /// Adds a line of hex digits to the field above it, if it is that and there is one.
    fn continue_field(&mut self, line: &str, span: Span) -> bool {
        let digits: String = line.split_whitespace().collect();
        let last = self.open.as_mut().and_then(|record| record.fields.last_mut());
        let Some(last) = last.filter(|_| digits.chars().all(|digit| digit.is_ascii_hexdigit())) else {
            return false;
        };
        let last = Rc::make_mut(last);
        last.value += &digits;
        last.span = last.span.to(span);
        true
    }

    fn record(&mut self, span: Span) -> &mut Record {
        self.follows_header = false;
        self.open.get_or_insert_with(|| Record {
            span,
            sections: self.sections.clone(),
            fields: Vec::new(),
            context: self.context.clone(),
        })
    }

    fn close(&mut self) {
        let Some(record) = self.open.take() else { return };
        record.fields.iter().for_each(|field| self.remember(field.clone()));
        self.records.push(record);
    }

    fn remember(&mut self, field: Rc<Field>) {
        self.context.retain(|known| known.name != field.name);
        self.context.push(field);
    }
}

/// The field of that name, or else one that differs only in case.
pub fn find<'a>(fields: &'a [Rc<Field>], name: &str) -> Option<&'a Field> {
    let exact = fields.iter().find(|field| field.name == name);
    exact.or_else(|| fields.iter().find(|field| field.name.eq_ignore_ascii_case(name))).map(Rc::as_ref)
}

impl Field {
    /// The `stream` and the 192 of `stream[192..255]`.
    pub fn stretch(&self) -> Option<(&str, usize)> {
        let (name, range) = self.name.strip_suffix(']')?.split_once('[')?;
        Some((name, range.split_once("..")?.0.parse::<u32>().ok()? as usize))
    }

    /// Whether `name` means it, or all the stretches of which it is one.
    pub fn answers_to(&self, name: &str) -> bool {
        self.name.eq_ignore_ascii_case(name)
            || self.stretch().is_some_and(|(whole, _)| whole.eq_ignore_ascii_case(name))
    }
}
