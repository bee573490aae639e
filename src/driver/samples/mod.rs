//! Files of samples: what `NAME=@PATH` reads and `--save` writes. The path's ending gives the format.

mod npy;
mod number;
mod table;
#[cfg(test)]
mod tests;

use std::path::Path;

use self::number::Number;
use super::slot::{Slot, assemble, innermost};
use crate::data::{Type, Value};
use crate::diagnostics::{Code, Diagnostic};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Format {
    Raw,
    Text,
    Csv,
    Npy,
}

impl Format {
    fn of(path: &str) -> Option<Format> {
        match Path::new(path).extension()?.to_ascii_lowercase().to_str()? {
            "bin" | "raw" => Some(Format::Raw),
            "txt" => Some(Format::Text),
            "csv" => Some(Format::Csv),
            "npy" => Some(Format::Npy),
            _ => None,
        }
    }
}

/// The numbers of a file, row by row.
struct Samples {
    cells: Vec<Cell>,
    /// The length of the first row.
    columns: usize,
}

struct Cell {
    number: Number,
    /// Its line in a text, or its index in an array.
    position: usize,
}

/// Bytes are read as they are, whatever the ending, so that any file can be hashed or encrypted.
pub fn read(contents: Vec<u8>, path: &str, slot: &Slot) -> Result<Value, Diagnostic> {
    let format = Format::of(path).unwrap_or(Format::Text);
    let miscounted = |error: Diagnostic| error.with_note(format!("that is what `{path}` holds"));
    if slot.holds_bytes() || format == Format::Raw {
        return slot.fill(contents).map_err(miscounted);
    }
    let samples = match format {
        Format::Npy => npy::read(&contents),
        _ => table::read(&super::decode(contents, path)?, format, slot),
    };
    let Samples { mut cells, columns } =
        samples.map_err(|reason| slot.invalid(format!("`{path}` {reason}")))?;
    let are_parts = cells.iter().all(|cell| !matches!(cell.number, Number::Complex(..)));
    if *innermost(slot.element) == Type::Complex && columns == 2 && are_parts {
        let join = |[re, im]: &[Cell; 2]| Cell {
            number: Number::Complex(re.number.parts().0, im.number.parts().0),
            position: re.position,
        };
        cells = cells.as_chunks().0.iter().map(join).collect();
    }
    let place =
        |cell: &Cell| format!("{} {}", if format == Format::Npy { "index" } else { "line" }, cell.position);
    let ty =
        slot.type_for(cells.len() as u64, slot.element.scalar_count(), "sample").map_err(
            |error| match cells.last() {
                Some(last) => error.with_note(format!("the last sample of `{path}` is at {}", place(last))),
                None => miscounted(error),
            },
        )?;
    let mut cells = cells.iter();
    assemble(ty, |_, ty| {
        let cell = cells.next().expect("the cells were counted");
        cell.number.to_bits(ty).ok_or_else(|| {
            slot.invalid(format!(
                "`{path}` has {} at {}, which is not a value of type `{ty}`",
                cell.number,
                place(cell)
            ))
        })
    })
}

/// A warning, if the file is named like a table of numbers and [`read`] takes its bytes.
pub fn left_unparsed(path: &str, slot: &Slot) -> Option<Diagnostic> {
    (slot.holds_bytes() && matches!(Format::of(path), Some(Format::Csv | Format::Npy))).then(|| {
        Diagnostic::new(Code::UnparsedSamples, format!("`{path}` is read as raw bytes, not as numbers"))
            .with_help("if its numbers were meant, save them as `.bin`, one byte each")
    })
}

/// The contents of a file that holds `value`. A `.txt` file of bytes holds them as they are.
pub fn write(value: &Value, path: &str) -> Result<Vec<u8>, Diagnostic> {
    let is_bytes = value.ty.bits().is_none() && *innermost(&value.ty) == Type::BYTE;
    match Format::of(path) {
        Some(Format::Npy) => npy::write(value).ok_or_else(|| {
            let message = format!("`{path}` cannot hold values of type `{}`", innermost(&value.ty));
            Diagnostic::new(Code::WrongUsage, message).with_help("save it as `.csv`")
        }),
        Some(Format::Csv) => Ok(table::write(value, ",").into_bytes()),
        Some(Format::Text) if !is_bytes => Ok(table::write(value, " ").into_bytes()),
        _ => Ok(value.bytes.clone()),
    }
}
