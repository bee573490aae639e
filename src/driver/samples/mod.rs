//! Files of samples: what `NAME=@PATH` reads and `--save` writes.

mod location;
mod npy;
mod number;
mod recording;
mod shape;
mod sigmf;
mod table;
#[cfg(test)]
mod tests;
mod wav;

pub use self::location::Location;
use self::location::{Container, Format};
pub use self::number::Number;
use self::recording::Recording;
pub use self::recording::Timing;
use self::shape::{Cell, Samples, Shape};
use super::slot::{Slot, assemble};
use crate::data::{Mode, Parameter, Type, Value};
use crate::diagnostics::{Code, Diagnostic, counted};

/// Gives the contents of a file.
pub type Open<'a> = &'a dyn Fn(&str) -> Result<Vec<u8>, Diagnostic>;

/// The value in a file, and its timing if it is a recording that states its rate.
pub fn read(open: Open, location: Location, slot: &Slot) -> Result<(Value, Option<Timing>), Diagnostic> {
    let Some(Format::Recording(container)) = location.format_to_read(slot.holds_bytes()) else {
        return Ok((numbers(open(location.path)?, location, slot)?, None));
    };
    let refuse = |reason: String| slot.invalid(format!("`{}` {reason}", location.path));
    let recording = match container {
        Container::Wav => wav::read(&open(location.path)?),
        Container::Iq(encoding) => Ok(Recording::interleaved(open(location.path)?, encoding)),
        Container::SigmfArchive => sigmf::read_archive(&open(location.path)?),
        Container::SigmfPair => sigmf::read_pair(open, location)?,
    };
    recording.map_err(refuse)?.into_value(slot, location.path)
}

fn numbers(contents: Vec<u8>, location: Location, slot: &Slot) -> Result<Value, Diagnostic> {
    let (path, name) = (location.path, &slot.parameter.name);
    let format = location.format_to_read(slot.holds_bytes()).ok_or_else(|| {
        slot.invalid(format!("`{path}` may be meant for the numbers in it, or for its own bytes")).with_help(
            format!("write `{name}=@numbers:{path}`, or `{name}=@bytes:{path}` to hash or encrypt the file"),
        )
    })?;
    let miscounted = |error: Diagnostic| error.with_note(format!("that is what `{path}` holds"));
    let samples = match format {
        Format::Raw => return slot.fill(contents).map_err(miscounted),
        Format::Npy => npy::read(&contents),
        Format::Table(_) | Format::Recording(_) => {
            table::read(&text(contents, location, slot)?, location, slot)
        }
    };
    let mut samples = samples.map_err(|reason| slot.invalid(format!("`{path}` {reason}")))?;
    let found = match samples.shape.axes[..] {
        [rows, columns] if format != Format::Npy => {
            let (rows, columns) = (counted(rows as usize, "row"), counted(columns as usize, "column"));
            format!("{rows} of {columns} from line {}", samples.cells.first().map_or(1, |cell| cell.position))
        }
        _ => format!("the shape {:?}", samples.shape.axes),
    };
    if *slot.element.innermost() == Type::Complex {
        samples.join_parts();
    }
    if !samples.shape.suits(slot) {
        let each = counted(slot.element.scalar_count() as usize, "sample");
        return Err(slot
            .invalid(format!("`{path}` has {found}, and rows of {each} are wanted"))
            .with_help("transpose or reshape it, or keep only the columns that are meant"));
    }
    let cells = samples.cells;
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

/// The contents of a table.
fn text(contents: Vec<u8>, location: Location, slot: &Slot) -> Result<String, Diagnostic> {
    let path = location.path;
    let text = super::decode(contents, path).and_then(|text| {
        match text.chars().find(|&found| found.is_ascii_control() && !found.is_ascii_whitespace()) {
            Some(control) => {
                Err(slot.invalid(format!("`{path}` is not text: it has the byte {:#04x}", control as u8)))
            }
            None => Ok(text),
        }
    });
    text.map_err(|error| match location.is_foreign() {
        true => error.with_help("cdsl does not read this format; export the samples as `.csv` or `.npy`"),
        false => error.with_help(format!(
            "save a table as UTF-8; for raw samples, write `{}=@bytes:{path}`",
            slot.parameter.name
        )),
    })
}

/// Refuses what [`write`] would refuse for every value of the type.
pub fn check_saving(ty: &Type, location: Location) -> Result<(), Diagnostic> {
    match location.format_to_save(ty)? {
        Format::Npy => write(&Value::zero(ty.innermost().clone()), location, None).map(drop),
        Format::Recording(_) => {
            let frame = if let Type::Array(frame, _) = ty { frame } else { ty };
            write(&Value::zero(Type::array(frame.clone(), 0)), location, None).map(drop)
        }
        _ => Ok(()),
    }
}

/// What a WAV file is given if nothing says, since it must have a rate.
const USUAL_RATE: f64 = 48_000.0;

/// The samples a second that a file would state, if it is one that does.
pub fn stated_rate(ty: &Type, location: Location, rate: Option<f64>) -> Option<f64> {
    match location.format_to_save(ty).ok()? {
        Format::Recording(Container::Wav) => Some(rate.unwrap_or(USUAL_RATE).round().max(1.0)),
        Format::Recording(Container::SigmfPair | Container::SigmfArchive) => rate,
        _ => None,
    }
}

/// The contents of each of the [`Location::paths`] that hold `value`.
pub fn write(value: &Value, location: Location, rate: Option<f64>) -> Result<Vec<Vec<u8>>, Diagnostic> {
    let Format::Recording(container) = location.format_to_save(&value.ty)? else {
        return write_numbers(value, location).map(|contents| vec![contents]);
    };
    let encoding = if let Container::Iq(encoding) = container { Some(encoding) } else { None };
    let files =
        Recording::of(value, encoding, stated_rate(&value.ty, location, rate)).and_then(|recording| {
            match container {
                Container::Wav => wav::write(&recording).map(|contents| vec![contents]),
                Container::SigmfPair => sigmf::write_pair(recording).map(Vec::from),
                Container::SigmfArchive => {
                    sigmf::write_archive(recording, location.path).map(|contents| vec![contents])
                }
                Container::Iq(_) if recording.columns() == 2 => Ok(vec![recording.bytes]),
                Container::Iq(_) => Err("holds `complex` samples, or pairs of I and Q".to_owned()),
            }
        });
    files.map_err(|reason| {
        Diagnostic::new(Code::WrongUsage, format!("`{}` {reason}", location.path))
            .with_help("`.npy` and `.csv` hold any samples")
    })
}

/// [`read`] gives the value again, or asks how the file is meant.
fn write_numbers(value: &Value, location: Location) -> Result<Vec<u8>, Diagnostic> {
    let path = location.path;
    let refuse = |message: String, help| Diagnostic::new(Code::WrongUsage, message).with_help(help);
    match location.format_to_save(&value.ty)? {
        Format::Table(separator) => Ok(table::write(value, separator).into_bytes()),
        Format::Npy => npy::write(value).ok_or_else(|| {
            refuse(
                format!("`{path}` cannot hold values of type `{}`", value.ty.innermost()),
                "save it as `.csv`",
            )
        }),
        Format::Raw if is_mistaken_for_table(value, location) => Err(refuse(
            format!("in `{path}`, these bytes would read as a table of other numbers"),
            "save it as `.bin`",
        )),
        Format::Raw | Format::Recording(_) => Ok(value.bytes.clone()),
    }
}

/// Under an ending that we do not know, a value is saved raw and read as a table, and its bytes may be digits.
fn is_mistaken_for_table(value: &Value, location: Location) -> bool {
    let (mode, ty) = match &value.ty {
        Type::Array(element, _) => (Mode::Slice { mutable: false }, (**element).clone()),
        whole => (Mode::Value, whole.clone()),
    };
    let parameter = Parameter { name: String::new(), mode, ty };
    let slot = Slot::of(&parameter);
    location.format_to_read(slot.holds_bytes()) != Some(Format::Raw)
        && numbers(value.bytes.clone(), location, &slot).is_ok()
}
