//! Files of `Name = value` or `Name: value` lines: NIST's `.rsp` and lightweight KATs, Botan's `.vec`, eSTREAM's and
//! BoringSSL's.

use std::rc::Rc;

use super::{malformed, spanned_lines, without_comment};
use crate::diagnostics::{Diagnostic, FileId, Span};
use crate::driver::vectors::record::{Field, Record, Spelling, find};

/// Each field is compared with the others of its record, so their number has a limit.
const MOST_FIELDS: usize = 256;

pub fn check_width(fields: usize, span: Span) -> Result<(), Diagnostic> {
    if fields <= MOST_FIELDS {
        return Ok(());
    }
    Err(malformed(
        &format!("a record may have at most {MOST_FIELDS} fields and headers"),
        span,
        "the limit is passed here",
    ))
}

#[derive(Default)]
struct Reader {
    records: Vec<Record>,
    open: Option<Record>,
    sections: Vec<String>,
    context: Vec<Rc<Field>>,
    /// Headers with no record between them nest.
    follows_header: bool,
    /// BoringSSL's records inherit nothing, and may truncate a `TAG` without a word.
    has_colons: bool,
}

pub fn records(text: &str, file: FileId) -> Result<Vec<Record>, Diagnostic> {
    let lines = spanned_lines(text, file);
    // Between its records, an eSTREAM file has prose.
    let has_prose = lines.clone().any(|(line, _)| estream_set(line).is_some());
    let mut reader = Reader::default();
    for (whole, span) in lines {
        let line = without_comment(whole);
        check_width(
            reader.context.len()
                + reader.sections.len()
                + reader.open.as_ref().map_or(0, |open| open.fields.len()),
            span,
        )?;
        if whole.is_empty() {
            // A record goes on over a blank line that follows its title.
            if reader.open.as_ref().is_some_and(|record| !record.fields.is_empty()) {
                reader.close();
            }
        } else if let Some(set) = estream_set(whole) {
            reader.header(set, span);
            reader.record(span);
        } else if line.is_empty() || has_prose && reader.open.is_none() {
            continue;
        } else if let Some(header) = line.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')) {
            reader.header(header.trim(), span);
        } else if line.eq_ignore_ascii_case("FAIL") {
            reader.field(Field::new("FAIL", "", span));
        } else if let Some((name, value)) = line.split_once(':').filter(|(name, _)| is_word(name.trim())) {
            reader.has_colons = true;
            reader.field(Field::written(name, value, span));
        } else if let Some(field) = field(line, span) {
            reader.field(field);
        } else if !reader.continue_field(line, span) {
            let expected = "expected `Name = value`, `Name: value`, `[section]`, `FAIL` or a `#` comment";
            return Err(malformed("this line is not part of a known-answer file", span, expected));
        }
    }
    reader.close();
    Ok(reader.records)
}

/// The `Set 1` of `Set 1, vector#  0:`.
fn estream_set(line: &str) -> Option<&str> {
    line.split_once(", vector#").map(|(set, _)| set).filter(|set| set.starts_with("Set "))
}

fn is_word(name: &str) -> bool {
    !name.is_empty() && name.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '_')
}

fn field(line: &str, span: Span) -> Option<Field> {
    let (name, value) = line
        .split_once('=')
        .filter(|(name, _)| !name.is_empty() && !name.trim().contains(char::is_control))?;
    Some(Field::written(name, value, span))
}

impl Reader {
    fn header(&mut self, header: &str, span: Span) {
        self.close();
        self.context.retain(|field| field.in_header);
        if let Some(field) = field(header, span).map(Field::in_header) {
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
        self.open
            .get_or_insert_with(|| Record::new(span, self.sections.clone(), Vec::new(), self.context.clone()))
    }

    fn close(&mut self) {
        let Some(mut record) = self.open.take() else { return };
        if !self.has_colons {
            record.fields.iter().for_each(|field| self.remember(field.clone()));
        } else if let Some(tag) = find(&record.fields, "TAG") {
            let length = Field::new("Tlen", &(tag.value.len() / 2).to_string(), tag.span);
            record.context.push(Rc::new(Field { spelling: Spelling::Decimal, ..length }));
        }
        self.records.push(record);
    }

    fn remember(&mut self, field: Rc<Field>) {
        self.context.retain(|known| known.name != field.name);
        self.context.push(field);
    }
}
