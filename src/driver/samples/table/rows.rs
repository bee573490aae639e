//! Splits a text into rows of cells, and the headings above them.

use super::spelling::is_hex_digits;
use super::{Number, Radix};

/// What spreadsheets and statistics packages write for a gap. Such a row is no heading.
const GAPS: [&str; 6] = ["na", "n/a", "null", "none", "missing", "<na>"];
/// Names of columns that happen to be hex digits.
const CONVERTERS: [&str; 2] = ["adc", "dac"];
/// In bytes, with room for any language.
const LONGEST_ERROR: usize = 32;

pub struct Table {
    /// The titles, headers and comments above the numbers, in order.
    pub headings: Vec<Heading>,
    pub rows: Vec<Row>,
    /// `None` for white space.
    pub delimiter: Option<char>,
}

pub struct Heading {
    pub line: usize,
    pub text: String,
    pub is_comment: bool,
}

pub struct Row {
    pub line: usize,
    pub text: String,
    /// Without the empty ones at its end.
    pub cells: Vec<String>,
}

impl Table {
    /// Every comment is a heading, and every other line that is not blank a row, until [`Table::take_headings`].
    pub fn split(text: &str) -> Result<Table, String> {
        let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\u{2212}', "-");
        let (mut headings, mut rows) = (Vec::new(), Vec::new());
        for (whole, line) in text.split(['\n', '\r']).zip(1..) {
            let (content, comment) = whole.split_at(comment_start(whole));
            let is_filler = |last: char| last.is_whitespace() || matches!(last, ',' | ';');
            match content.trim_start().trim_end_matches(is_filler) {
                "" if comment.is_empty() => {}
                "" => headings.push(Heading { line, text: comment.trim_end().to_owned(), is_comment: true }),
                content => rows.push(Row { line, text: content.to_owned(), cells: Vec::new() }),
            }
        }
        check_gaps(&rows)?;
        let delimiter = delimiter(&rows)?;
        match delimiter {
            Some(delimiter) => split_at_delimiter(&mut rows, delimiter)?,
            None => rows.iter_mut().for_each(|row| row.cells = words(&row.text)),
        }
        rows.retain(|row| !row.cells.is_empty());
        Ok(Table { headings, rows, delimiter })
    }

    /// Moves the titles and the header out of the rows.
    pub fn take_headings(&mut self, radix: Option<Radix>, wants_integers: bool) {
        let is_heading = |row: &&Row| row.cells[0].is_empty() || is_name(&row.cells[0]);
        let mut count = self.rows.iter().take_while(is_heading).count();
        let is_hex = |row: &Row| row.cells.iter().all(|cell| is_hex_digits(cell));
        let hex_rows = self.rows[..count].iter().rev().take_while(|row| is_hex(row)).count();
        if let Some(last) = self.rows[..count].last() {
            let is_short = |most: usize| last.cells.iter().all(|cell| cell.len() <= most);
            let is_known = CONVERTERS.iter().any(|name| last.text.eq_ignore_ascii_case(name));
            let may_be_dump = wants_integers && self.rows[count..].iter().all(is_hex);
            let is_dump = match radix {
                Some(radix) => radix == Radix::Hex,
                None => !is_short(3) || may_be_dump && (hex_rows > 1 || !is_short(1) && !is_known),
            };
            // A row of data whose first cell is bad still ends in numbers. So does pandas' `,0,1`.
            let is_data = last.cells.len() > 1
                && last.cells[1..].iter().all(|cell| Number::parse(cell, false).is_some())
                && !(last.cells[0].is_empty() && are_numbered(&self.rows[count..]));
            count -= if is_dump && hex_rows > 0 { hex_rows } else { usize::from(is_data) };
        }
        let taken =
            self.rows.drain(..count).map(|row| Heading { line: row.line, text: row.text, is_comment: false });
        self.headings.extend(taken);
        self.headings.retain(|heading| self.rows.first().is_none_or(|first| heading.line < first.line));
        self.headings.sort_by_key(|heading| heading.line);
    }

    /// Those of the first row.
    pub fn columns(&self) -> usize {
        self.rows[0].cells.len()
    }

    /// Each with its line.
    pub fn cells(&self) -> impl Iterator<Item = (&str, usize)> + Clone {
        self.rows.iter().flat_map(|row| row.cells.iter().map(|cell| (cell.as_str(), row.line)))
    }
}

/// Whether the first column counts the rows, from 0 or from 1.
pub fn are_numbered(rows: &[Row]) -> bool {
    (0..2).any(|first| {
        rows.iter().zip(first..).all(|(row, index): (_, usize)| row.cells[0] == index.to_string())
    })
}

/// A spreadsheet's `#N/A` or `#DIV/0!`, and the `1.#INF` of Microsoft's C library, are cells.
fn comment_start(line: &str) -> usize {
    let is_comment = |&at: &usize| {
        let start = &line[at + 1..line.floor_char_boundary(at + LONGEST_ERROR)];
        let word = start.split([',', ';', '"', ' ', '\t']).next().unwrap_or_default();
        let is_error = word.ends_with(['!', '?']) && !word.contains(char::is_lowercase);
        !(is_error || ["N/A", "N/D", "NV"].contains(&word) || line[..at].ends_with('.'))
    };
    line.match_indices('#').map(|(at, _)| at).find(is_comment).unwrap_or(line.len())
}

fn is_text(row: &Row) -> bool {
    row.text.trim_start_matches(['"', '%', '/', ' ']).starts_with(char::is_alphabetic)
}

/// Anything else at the top of a file is a sample, and is reported if it is a bad one.
fn is_name(cell: &str) -> bool {
    let starts_as_number = cell.starts_with(|first: char| first.is_numeric() || "+-.(#".contains(first));
    let has_digits = cell.contains(char::is_numeric);
    let is_worded = cell.contains(char::is_alphabetic) || !has_digits && (cell.len() > 3 || cell == "%");
    let is_gap = GAPS.contains(&cell.to_lowercase().as_str());
    let is_rule = cell.len() >= 3 && cell.bytes().all(|mark| b"-=*_".contains(&mark));
    is_rule || is_worded && !starts_as_number && !is_gap && Number::parse(cell, false).is_none()
}

/// CSV writers mark a gap in a single column by `""`. Above the header, that is only an empty row.
fn check_gaps(rows: &[Row]) -> Result<(), String> {
    let is_gap = |row: &Row| row.text == "\"\"";
    let top = rows.iter().take_while(|row| is_text(row) || is_gap(row)).count();
    let header = rows[..top].iter().rposition(|row| is_text(row) && is_name(&row.text)).unwrap_or(0);
    match rows[header..].iter().find(|row| is_gap(row)) {
        Some(gap) => Err(format!("has an empty cell on line {}", gap.line)),
        None => Ok(()),
    }
}

fn delimiter(rows: &[Row]) -> Result<Option<char>, String> {
    let having = |mark: char| rows.iter().find(|row| !is_text(row) && row.text.contains(mark));
    match (having(';'), having(',')) {
        (Some(_), Some(comma)) if let Some(point) = having('.') => Err(format!(
            "has a decimal comma on line {}, so the `.` on line {} may mark thousands; save it with one kind of mark",
            comma.line, point.line
        )),
        (Some(_), _) => Ok(Some(';')),
        (None, Some(_)) if rows.iter().any(|row| !is_text(row) && has_parting_tab(&row.text)) => {
            Ok(Some('\t'))
        }
        (None, comma) => Ok(comma.map(|_| ',')),
    }
}

/// Whether a tab stands between two numbers, and is not padding beside a comma.
fn has_parting_tab(text: &str) -> bool {
    let mut pairs = text.split('\t').zip(text.split('\t').skip(1));
    let is_padding = |end: Option<char>| end.is_none_or(|end| ", ".contains(end));
    pairs.any(|(before, after)| !is_padding(before.chars().last()) && !is_padding(after.chars().next()))
}

fn split_at_delimiter(rows: &mut [Row], delimiter: char) -> Result<(), String> {
    let joined = Vec::from_iter(rows.iter().map(|row| row.text.as_str())).join("\n");
    let mut builder = csv::ReaderBuilder::new();
    let mut reader =
        builder.has_headers(false).flexible(true).delimiter(delimiter as u8).from_reader(joined.as_bytes());
    // Semicolons part the cells where the comma is the decimal mark. Between tabs, `1,234` proves nothing.
    let data = || rows.iter().filter(|row| !is_text(row)).map(|row| &row.text);
    let is_fraction = |after: &str| after.bytes().take_while(u8::is_ascii_digit).count() != 3;
    let has_fractions = data().any(|text| text.split(',').skip(1).any(is_fraction));
    let is_decimal =
        delimiter == ';' || delimiter == '\t' && has_fractions && !data().any(|text| text.contains('.'));
    for record in reader.records() {
        let record = record.map_err(|error| format!("is not CSV: {error}"))?;
        let cell = |cell: &str| {
            let cell = cell.trim().trim_matches('"').replace(" +", "+").replace(" -", "-");
            closed_up(&if is_decimal { cell.replace(',', ".") } else { cell })
        };
        let cells = &mut rows[record.position().map_or(0, |position| position.line() as usize - 1)].cells;
        cells.extend(record.iter().map(cell));
        while cells.pop_if(|last| last.is_empty()).is_some() {}
    }
    Ok(())
}

/// A space that does not break marks thousands, so it parts nothing.
fn words(line: &str) -> Vec<String> {
    let line = closed_up(line);
    let words = line.split(|mark: char| mark.is_ascii_whitespace() || ",;\"\u{3000}".contains(mark));
    words.map(str::trim).filter(|word| !word.is_empty()).map(String::from).collect()
}

/// Joins the parts of `1 + 2i` and `1+ 2j`: a sign before a space starts no number of its own.
fn closed_up(text: &str) -> String {
    let (mut closed, mut is_joining) = (String::new(), false);
    for piece in text.split_inclusive(' ') {
        let word = piece.trim_end_matches(' ');
        if matches!(word, "+" | "-") {
            closed.truncate(closed.trim_end_matches(' ').len());
        }
        let follows_number = |rest: &str| rest.ends_with(|last: char| last.is_alphanumeric() || last == '.');
        closed += word;
        is_joining =
            closed.strip_suffix(['+', '-']).is_some_and(follows_number) || is_joining && word.is_empty();
        if !is_joining {
            closed += &piece[word.len()..];
        }
    }
    closed
}
