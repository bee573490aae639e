//! Samples as text: CSV, or numbers parted by white space.
//!
//! An error here completes a sentence that starts with the file's name.

mod doubts;
mod header;
mod names;
mod rows;
mod spelling;

use self::rows::Table;
use self::spelling::{abridged, is_digits, is_float, is_hex_digits, unsigned};
use super::location::{Location, Radix};
use super::{Cell, Number, Samples, Shape};
use crate::data::{Type, Value, bits};
use crate::diagnostics::{ascii_look_alike, counted};
use crate::driver::slot::{Slot, scalars};

/// All that is saved of an empty value, since an empty file is more likely a mistake.
const EMPTY: &str = "# no samples";

pub fn read(text: &str, location: Location, slot: &Slot) -> Result<Samples, String> {
    if text.trim_end() == EMPTY {
        return Ok(Samples { cells: Vec::new(), shape: Shape { axes: vec![0], is_list: true } });
    }
    // The types that the cells have in turn.
    let mut types = Vec::new();
    slot.element.innermost().for_each_scalar(0, &mut |_, ty| types.push(ty.clone()));
    let wants_integers = !types.iter().all(is_float);
    let mut table = Table::split(text)?;
    table.take_headings(location.radix(), wants_integers);
    if table.rows.is_empty() {
        let text = table.headings.iter().rfind(|heading| !heading.is_comment);
        let text = text.map(|it| format!(", only the text `{}` on line {}", abridged(&it.text), it.line));
        return Err(format!("has no numbers{}", text.unwrap_or_default()));
    }
    let has_header = table.has_header();
    if !has_header {
        doubts::check_split_numbers(&table, slot)?;
        doubts::check_column_numbers(&table, location)?;
    }
    doubts::check_split_parts(&table)?;

    let (first, is_complex) = (&table.rows[0], types == [Type::Complex]);
    let is_flat_array = slot.length.is_some() && slot.element.bits().is_some() && !is_complex;
    let shape = match table.rows.iter().find(|row| row.cells.len() != first.cells.len()) {
        None => {
            table.arrange_columns(slot.element.innermost())?;
            let (rows, columns) = (table.rows.len() as u64, table.columns() as u64);
            let each = slot.element.scalar_count() * if is_complex { 2 } else { 1 };
            // The length of a slice would not show that named columns were taken for samples.
            if has_header && rows == 1 && columns > each && slot.length.is_none() {
                return Err(format!(
                    "has {columns} named columns on line {}; keep only those that are meant",
                    table.rows[0].line
                ));
            }
            Shape { axes: vec![rows, columns], is_list: rows == 1 }
        }
        // The count of an array vouches for a list that is wrapped over lines.
        Some(_) if is_flat_array && !has_header && table.delimiter.is_none() => {
            Shape { axes: vec![table.cells().count() as u64], is_list: true }
        }
        Some(row) => {
            // A word is the likelier cause.
            parse(&table, &types, location)?;
            let (cells, columns) = (counted(row.cells.len(), "cell"), first.cells.len());
            return Err(format!("has {cells} on line {}, but {columns} on line {}", row.line, first.line));
        }
    };
    let cells = parse(&table, &types, location)?;
    if location.radix().is_none() {
        doubts::check_radix(&table, &types, location)?;
    }
    Ok(Samples { cells, shape })
}

fn parse(table: &Table, types: &[Type], location: Location) -> Result<Vec<Cell>, String> {
    let cell = |((text, line), ty): ((&str, usize), &Type)| {
        let number = match location.radix() {
            Some(Radix::Hex) => Number::parse_hex(text),
            _ => Number::parse(text, matches!(ty, Type::F32 | Type::Complex)),
        };
        let number = number.ok_or_else(|| match text {
            "" => format!("has an empty cell on line {line}"),
            _ => format!("has `{}` on line {line}, {}", abridged(text), why_no_number(text, location)),
        })?;
        Ok(Cell { number, position: line })
    };
    table.cells().zip(types.iter().cycle()).map(cell).collect()
}

fn why_no_number(text: &str, location: Location) -> String {
    let is_mark = |found: char| ",.'’".contains(found) || found.is_whitespace();
    let is_marked = is_digits(&unsigned(text).replace(is_mark, ""));
    match text.chars().find_map(|found| Some((found, ascii_look_alike(found)?))) {
        _ if location.radix() == Some(Radix::Hex) => "which is not a hex number".to_owned(),
        _ if is_marked => {
            "which is not a plain number; write a decimal point, and no mark for thousands".to_owned()
        }
        Some((found, ascii)) => format!("where `{found}` should be the ASCII `{ascii}`"),
        None if is_hex_digits(text) => {
            format!("which is not a decimal number; {}", doubts::ask_radix(location))
        }
        None => "which is not a number".to_owned(),
    }
}

/// A row for each element. A lone `complex` takes two columns.
pub fn write(value: &Value, separator: &str) -> String {
    if value.bytes.is_empty() {
        return format!("{EMPTY}\n");
    }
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
    match (Number::of(scalar), &scalar.ty) {
        (Number::Integer(_), Type::Word(_) | Type::Field(_)) if bits::length(&scalar.raw()) > 64 => {
            format!("{:#x}", scalar.raw())
        }
        (Number::Integer(integer), _) => integer.to_string(),
        _ => scalar.to_string(),
    }
}
