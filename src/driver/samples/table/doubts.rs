//! Tables that have two readings. Each check refuses one kind, and says how to settle it.

use super::names::is_among;
use super::rows::{Row, Table};
use super::spelling::{abridged, is_digits, is_float, is_hex_digits, unsigned};
use super::{Location, Number};
use crate::data::Type;
use crate::driver::slot::Slot;

/// Refuses cells that may be the pieces of one number, parted by a decimal comma or a mark for thousands.
pub fn check_split_numbers(table: &Table, slot: &Slot) -> Result<(), String> {
    let scalar = slot.element.innermost();
    let is_counted = slot.element.bits().is_none() || slot.length.is_some() && table.rows.len() == 1;
    let split = || table.rows.iter().filter(|row| row.cells.len() > 1);
    let Some(first) = split().next().filter(|_| !is_counted || *scalar == Type::Complex) else {
        return Ok(());
    };
    // Numbers that all have three digits are a list, more likely than not.
    let is_plain = |cell: &String| unsigned(cell).len() == 3 && !unsigned(cell).starts_with('0');
    let is_uneven = |row: &Row| !row.cells.iter().all(is_plain);
    let Some(mark @ (',' | ' ')) = table.delimiter.or(Some(' ')) else { return Ok(()) };
    let has_thousands = split().all(|row| has_thousands(&row.text, mark)) && split().any(is_uneven);
    let has_commas = is_float(scalar) && split().all(|row| has_decimal_comma(&row.text));
    if !has_thousands && !has_commas {
        return Ok(());
    }
    let marks = if has_commas { "a decimal point for a decimal comma" } else { "no mark for thousands" };
    let apart =
        if *scalar == Type::Complex { "put the header `re,im` over two parts" } else { "one number a line" };
    Err(format!(
        "has `{}` on line {}, which may be one number or {}; write {marks}, or {apart}",
        abridged(&first.text),
        first.line,
        if first.cells.len() == 2 { "two" } else { "more" }
    ))
}

fn is_grouped(whole: &str, mark: char) -> bool {
    let mut groups = unsigned(whole).split(mark);
    groups.next().is_some_and(|first| is_digits(first) && first.len() <= 3 && !first.starts_with('0'))
        && groups.all(|group| is_digits(group) && group.len() == 3)
}

fn has_thousands(text: &str, mark: char) -> bool {
    let (whole, fraction) = text.split_once('.').unwrap_or((text, "0"));
    is_grouped(whole, mark) && is_digits(fraction)
}

fn has_decimal_comma(text: &str) -> bool {
    let Some((whole, rest)) = text.split_once(',') else { return false };
    let (fraction, exponent) = rest.split_once(['e', 'E']).unwrap_or((rest, "0"));
    let is_whole = is_digits(unsigned(whole)) || is_grouped(whole, '.') && fraction == rest;
    is_whole && is_digits(fraction) && is_digits(unsigned(exponent))
}

/// Refuses a first row such as `0,1` over fractions: pandas gives those names to columns that have none.
pub fn check_column_numbers(table: &Table, location: Location) -> Result<(), String> {
    let [first, rest @ ..] = &table.rows[..] else { return Ok(()) };
    let counts = first.cells.iter().enumerate().all(|(index, cell)| *cell == index.to_string());
    let has_points = rest.iter().flat_map(|row| &row.cells).all(|cell| cell.contains('.'));
    // Only pandas would write `0` in one row and `1.0` in another.
    let has_whole = rest.iter().flat_map(|row| &row.cells).any(|cell| cell.ends_with(".0"));
    let is_top = location.ends_in("csv tsv") && table.headings.is_empty();
    if is_top && counts && has_points && (has_whole || first.cells.len() > 1 && !rest.is_empty()) {
        return Err(format!(
            "has `{}` on line {}, which may be a header that numbers the columns; remove it, or write it with decimal points",
            abridged(&first.text),
            first.line
        ));
    }
    Ok(())
}

/// Refuses `1 -2j`, where a space may also part two samples.
pub fn check_split_parts(table: &Table) -> Result<(), String> {
    let is_real =
        |cell: &str| Number::parse(cell, false).is_some_and(|number| !matches!(number, Number::Complex(..)));
    let is_imaginary = |cell: &str| {
        cell.trim_end_matches(')')
            .strip_suffix(['i', 'j', 'I', 'J'])
            .is_some_and(|digits| digits.parse::<f64>().is_ok())
    };
    for row in table.rows.iter().filter(|_| table.delimiter.is_none()) {
        if let Some([re, im]) =
            row.cells.array_windows().find(|[re, im]| is_imaginary(im) && is_real(re.trim_start_matches('(')))
        {
            let (re, im) = (abridged(re), abridged(im));
            let sign = if im.starts_with(['+', '-']) { "" } else { "+" };
            return Err(format!(
                "has `{re} {im}` on line {}, which may be one sample or two; write `{re}{sign}{im}`, or one sample a line",
                row.line
            ));
        }
    }
    Ok(())
}

/// Refuses integers that may not be the decimal ones that they parse as. The cells have `types` in turn.
pub fn check_radix(table: &Table, types: &[Type], location: Location) -> Result<(), String> {
    let cells = || table.cells().map(|(text, line)| (unsigned(text), line));
    let integers = || cells().zip(types.iter().cycle()).filter(|(_, ty)| !is_float(ty)).map(|(cell, _)| cell);
    let is_thousands = |text: &str| text.ends_with(".000") && is_grouped(text, '.');
    if let Some((text, line)) = integers().find(|(text, _)| is_thousands(text)) {
        return Err(format!(
            "has `{text}` on line {line}, whose mark may be for thousands; remove the marks, or write `@dec:{}` if they are decimal",
            location.path
        ));
    }
    let is_dump = cells().all(|(text, _)| is_hex_digits(text) || text.starts_with("0x"));
    let is_binary = |text: &str| text.starts_with("0b") || text.starts_with("0B");
    let is_even = || cells().all(|(text, _)| text.len() == unsigned(&table.rows[0].cells[0]).len());
    let is_mixed = is_even() && !cells().all(|(text, _)| is_binary(text));
    let is_padded =
        |text: &str| text.len() > 1 && text.starts_with('0') && is_hex_digits(text) && !is_binary(text);
    // Below 10, every radix gives the same.
    let differs =
        |text: &str| is_hex_digits(text) && !is_binary(text) && text.trim_start_matches('0').len() > 1;
    let says_hex =
        location.ends_in("hex mem") || table.headings.iter().any(|it| is_among(&it.text, "hex hexadecimal"));
    let is_lettered =
        |text: &str| is_hex_digits(text) && (text.contains(['e', 'E']) || is_binary(text) && is_mixed);
    let doubtful = (cells().find(|(text, _)| is_padded(text) || says_hex && differs(text)))
        .filter(|_| cells().any(|(text, _)| differs(text)))
        .or_else(|| integers().find(|(text, _)| is_lettered(text)));
    match doubtful.filter(|_| is_dump) {
        Some((text, line)) => Err(format!(
            "has `{}` on line {line}, which may not be decimal; {}",
            abridged(text),
            ask_radix(location)
        )),
        None => Ok(()),
    }
}

pub fn ask_radix(location: Location) -> String {
    format!("write `@hex:{0}` or `@dec:{0}` to say which the numbers are", location.path)
}
