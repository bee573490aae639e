//! Samples as text: CSV, or numbers parted by white space.

use super::{Cell, Format, Number, Samples};
use crate::data::{Type, Value, bits};
use crate::diagnostics::{ascii_look_alike, counted};
use crate::driver::slot::{Slot, innermost, scalars};

const REAL_NAMES: &str = "re real i 实部";
const IMAGINARY_NAMES: &str = "im imag imaginary q 虚部";
/// A column with one of these names is no part of a complex number.
const OTHER_NAMES: &str =
    "t time n index sample freq frequency mag magnitude amplitude phase angle 时间 序号 频率 幅度 幅值 相位";
/// What spreadsheets and statistics packages write for a gap. Such a row is no header.
const GAPS: [&str; 4] = ["na", "n/a", "null", "none"];

struct Row {
    line: usize,
    cells: Vec<String>,
}

/// An error completes a sentence that starts with the file's name.
pub fn read(text: &str, format: Format, slot: &Slot) -> Result<Samples, String> {
    let scalar = innermost(slot.element);
    // In a `.csv` file, or for an array, a decimal comma is caught below by the count of cells.
    let is_uncounted = format != Format::Csv && slot.length.is_none();
    let mut rows = rows(text, is_uncounted && matches!(slot.element, Type::F32 | Type::F64))?;
    let header = take_header(&mut rows);
    let Some(columns) = rows.first().map(|row| row.cells.len()) else {
        let text = header
            .map(|row| format!(", only the text `{}` on line {}", abridged(&row.cells.join(" ")), row.line));
        return Err(format!("has no numbers{}", text.unwrap_or_default()));
    };
    let is_complex = *scalar == Type::Complex;
    if let Some(row) =
        rows.iter().find(|row| row.cells.len() != columns && (is_complex || format == Format::Csv))
    {
        let cells = counted(row.cells.len(), "cell");
        return Err(format!("has {cells} on line {}, but {columns} on line {}", row.line, rows[0].line));
    }
    let named = header.as_ref().filter(|_| is_complex).and_then(part_columns);
    if let Some(header) = header.as_ref().filter(|header| header.cells.len() == columns && columns <= 2)
        && is_complex
        && named.is_none()
    {
        check_part_names(header)?;
    }
    if let Some(header) = header.filter(|header| named.is_some() && header.cells.len() != columns) {
        let names = counted(header.cells.len(), "name");
        return Err(format!(
            "has {names} on line {}, but {} on line {}",
            header.line,
            counted(columns, "cell"),
            rows[0].line
        ));
    }
    if let Some(parts) = named {
        rows.iter_mut().for_each(|row| row.cells = parts.map(|column| row.cells[column].clone()).into());
    }
    let columns = if named.is_some() { 2 } else { columns };
    // A slice has no count by which a stray column would be noticed.
    let widest = slot.element.scalar_count() as usize * if is_complex { 2 } else { 1 };
    if format == Format::Csv && slot.length.is_none() && rows.len() > 1 && columns > widest {
        return Err(format!(
            "has {columns} columns from line {}, where one sample a row is wanted",
            rows[0].line
        ));
    }

    let mut cells = Vec::new();
    for row in &rows {
        for text in &row.cells {
            let number =
                Number::parse(text, matches!(scalar, Type::F32 | Type::Complex)).ok_or_else(|| match text
                    .as_str()
                {
                    "" => format!("has an empty cell on line {}", row.line),
                    _ => format!("has `{}` on line {}, {}", abridged(text), row.line, why_no_number(text)),
                })?;
            cells.push(Cell { number, position: row.line });
        }
    }
    Ok(Samples { cells, columns })
}

/// The rows that are neither blank nor comments, without their empty last cells.
fn rows(text: &str, is_column_of_floats: bool) -> Result<Vec<Row>, String> {
    let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n");
    let lines = text.split(['\n', '\r']).map(tidied).zip(1..).filter(|(line, _)| !line.is_empty());
    let (lines, numbers): (Vec<String>, Vec<usize>) = lines.unzip();
    let is_text = |line: &String| line.trim_start_matches('"').starts_with(char::is_alphabetic);
    // How CSV writers mark a gap in a single column. Above the header, it is only an empty row.
    let is_gap = |line: &String| line == "\"\"";
    let top = lines.iter().take_while(|line| is_text(line) || is_gap(line)).count();
    let is_name = |line: &String| is_text(line) && Number::parse(line, false).is_none();
    let header = lines[..top].iter().rposition(is_name).unwrap_or(0);
    if let Some(gap) = (header..lines.len()).find(|&at| is_gap(&lines[at])) {
        return Err(format!("has an empty cell on line {}", numbers[gap]));
    }
    let data = lines.iter().filter(|line| !is_text(line));
    let Some(delimiter) = [';', ','].into_iter().find(|&mark| data.clone().any(|line| line.contains(mark)))
    else {
        let words = |line: &String| {
            let words = line.split(|mark: char| mark.is_whitespace() || ",;\"".contains(mark));
            words.filter(|word| !word.is_empty()).map(String::from).collect()
        };
        let rows = lines.iter().zip(numbers).map(|(text, line)| Row { line, cells: words(text) });
        return Ok(rows.filter(|row| !row.cells.is_empty()).collect());
    };
    let having = |mark: char| lines.iter().position(|line| !is_text(line) && line.contains(mark));
    if let (';', Some(comma), Some(point)) = (delimiter, having(','), having('.')) {
        return Err(format!(
            "has a decimal comma on line {}, so the `.` on line {} may mark thousands; save it with one kind of mark",
            numbers[comma], numbers[point]
        ));
    }
    let has_pairs = data.clone().count() > 1
        && data.clone().all(|line| line.matches(',').count() <= 1 && !line.contains(' '));
    if let (',', Some(comma), None) = (delimiter, having(','), having('.'))
        && has_pairs
        && is_column_of_floats
    {
        return Err(format!(
            "has `{}` on line {}, which may be one number or two; write a decimal point, or one number a line",
            abridged(&lines[comma]),
            numbers[comma]
        ));
    }
    let joined = lines.join("\n");
    let mut builder = csv::ReaderBuilder::new();
    let mut reader =
        builder.has_headers(false).flexible(true).delimiter(delimiter as u8).from_reader(joined.as_bytes());
    let mut rows = Vec::new();
    for record in reader.records() {
        let record = record.map_err(|error| format!("is not CSV: {error}"))?;
        // Semicolons part the cells where the comma is the decimal mark.
        let cell = |cell: &str| {
            if delimiter == ';' { cell.trim().replace(',', ".") } else { cell.trim().to_owned() }
        };
        let mut cells: Vec<String> = record.iter().map(cell).collect();
        while cells.pop_if(|last| last.is_empty()).is_some() {}
        let line = numbers[record.position().map_or(0, |position| position.line() as usize - 1)];
        rows.extend((!cells.is_empty()).then_some(Row { line, cells }));
    }
    Ok(rows)
}

/// A line without its comment, and with MATLAB's `1 + 2i` closed up. `#N/A` and its like are cells.
fn tidied(line: &str) -> String {
    let is_comment = |&at: &usize| {
        !["N/A", "DIV/0", "VALUE!", "NUM!", "REF!"].iter().any(|error| line[at + 1..].starts_with(error))
    };
    let end = line.match_indices('#').map(|(at, _)| at).find(is_comment).unwrap_or(line.len());
    let content = line[..end]
        .trim_start()
        .trim_end_matches(|last: char| last.is_whitespace() || matches!(last, ',' | ';'));
    content.replace('\u{2212}', "-").replace(" + ", "+").replace(" - ", "-")
}

/// Removes the titles and the header, and the row numbers that pandas and R put under an empty name.
fn take_header(rows: &mut Vec<Row>) -> Option<Row> {
    let is_name = |cell: &String| {
        let starts_as_number = cell.starts_with(|first: char| first.is_numeric() || "+-.(#".contains(first));
        let is_bare_hex = cell.len() >= 4 && cell.bytes().all(|digit| digit.is_ascii_hexdigit());
        let is_gap = GAPS.contains(&cell.to_lowercase().as_str());
        !(starts_as_number || is_bare_hex || is_gap) && Number::parse(cell, false).is_none()
    };
    let is_heading = |row: &&Row| row.cells[0].is_empty() || is_name(&row.cells[0]);
    let headings = rows.iter().take_while(is_heading).count();
    let is_numbered = |first: usize| {
        rows[headings..].iter().zip(first..).all(|(row, index)| row.cells[0] == index.to_string())
    };
    if headings > 0 && rows[headings - 1].cells[0].is_empty() && (is_numbered(0) || is_numbered(1)) {
        rows[headings - 1..].iter_mut().for_each(|row| _ = row.cells.remove(0));
        return rows.drain(..headings).next_back();
    }
    // A row of data whose first cell is bad still ends in a number.
    let is_data = |row: &Row| {
        row.cells.len() > 1 && row.cells[1..].iter().all(|cell| Number::parse(cell, false).is_some())
    };
    let last_is_data = headings > 0 && is_data(&rows[headings - 1]);
    rows.drain(..headings - usize::from(last_is_data)).next_back()
}

/// The columns that the header names as the real and the imaginary part.
fn part_columns(header: &Row) -> Option<[usize; 2]> {
    Some([column_named(header, REAL_NAMES)?, column_named(header, IMAGINARY_NAMES)?])
}

/// Unnamed parts are taken in the order real, imaginary. This refuses a header that speaks against that.
fn check_part_names(header: &Row) -> Result<(), String> {
    let is_pair = header.cells.len() == 2;
    let objections = [
        (OTHER_NAMES, is_pair, "which is neither a real nor an imaginary part"),
        (REAL_NAMES, is_pair, "but none named `im`"),
        (IMAGINARY_NAMES, true, "but none named `re`"),
    ];
    for (names, applies, objection) in objections {
        if let Some(column) = column_named(header, names).filter(|_| applies) {
            let name = abridged(&header.cells[column]);
            return Err(format!("has a column `{name}` on line {}, {objection}", header.line));
        }
    }
    Ok(())
}

fn column_named(header: &Row, names: &str) -> Option<usize> {
    let is_named = |cell: &String| {
        let first_word = cell.split(|character: char| !character.is_alphabetic()).next().unwrap_or_default();
        names.split(' ').any(|name| name == first_word.to_lowercase())
    };
    // From the right, since `i` may also head a column of row numbers.
    header.cells.iter().rposition(is_named)
}

fn why_no_number(text: &str) -> String {
    match text.chars().find_map(|found| Some((found, ascii_look_alike(found)?))) {
        Some((found, ascii)) => format!("where `{found}` should be the ASCII `{ascii}`"),
        None => "which is not a number".to_owned(),
    }
}

fn abridged(text: &str) -> String {
    text.chars().take(40).collect()
}

/// A row for each element. A lone `complex` takes two columns.
pub fn write(value: &Value, separator: &str) -> String {
    let elements = if matches!(value.ty, Type::Array(..)) { value.parts() } else { vec![value.clone()] };
    let row = |element: &Value| {
        let cells: Vec<String> = match element.ty {
            Type::Complex => element
                .bytes
                .chunks(4)
                .map(|part| cell(&Value { ty: Type::F32, bytes: part.to_vec() }))
                .collect(),
            _ => scalars(element).iter().map(cell).collect(),
        };
        cells.join(separator) + "\n"
    };
    elements.iter().map(row).collect()
}

fn cell(scalar: &Value) -> String {
    match Number::of(scalar) {
        Number::Integer(_) if bits::length(&scalar.raw()) > 64 => format!("{:#x}", scalar.raw()),
        Number::Integer(integer) => integer.to_string(),
        // Rust writes no sign before a NaN, which an imaginary part needs.
        _ => scalar.to_string().replace("NaNj", "+NaNj"),
    }
}
