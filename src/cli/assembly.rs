//! Opens a file of assembly or an image, with its machine; and `cdsl disasm`.

use std::path::{Path, PathBuf};

use clap::Args;
use serde_json::json;

use super::console::Console;
use super::files;
use super::options::TargetChoice;
use super::outputs::Outputs;
use crate::asm::{self, MachineRecord};
use crate::diagnostics::{FileId, Sources};
use crate::driver::{self, Errors, Target};
use crate::image::{self, Image};

pub const EXAMPLES: &str = "\
Examples:
  cdsl disasm aes.bin -o aes.s
  cdsl disasm aes.hex --target mine.toml";

#[derive(Args)]
pub struct Disassemble {
    /// An image, as bytes or as hex; it names its own machine unless --target is given
    #[arg(value_name = "IMAGE")]
    file: PathBuf,
    /// Where to write the assembly [default: standard output]
    #[arg(short, long, value_name = "PATH")]
    output: Option<PathBuf>,
    #[command(flatten)]
    target: TargetChoice,
}

pub fn disasm(options: &Disassemble, console: Console, sources: &mut Sources) -> Result<(), Errors> {
    let (file, _) = disassemble(files::read_bytes(&options.file)?, &options.file, &options.target, sources)?;
    let text = sources.text(file);
    match options.output.as_deref().filter(|path| path.as_os_str() != "-") {
        Some(path) => {
            Outputs::claim([path])?.write([text])?;
            Ok(console.answer(String::new, || json!({ "output": path.to_string_lossy() }))?)
        }
        None => Ok(console.answer(|| text.to_owned(), || json!({ "text": text }))?),
    }
}

/// Whether its ending is that of assembly or of an image.
pub fn is_named_so(path: &Path) -> bool {
    has_ending(path, &["s", "bin", "hex"])
}

fn has_ending(path: &Path, endings: &[&str]) -> bool {
    path.extension().is_some_and(|own| endings.iter().any(|ending| own.eq_ignore_ascii_case(ending)))
}

/// Gives the assembly, which for an image is its disassembly.
pub fn open(path: &Path, choice: &TargetChoice, sources: &mut Sources) -> Result<(FileId, Target), Errors> {
    let bytes = files::read_bytes(path)?;
    let is_assembly = || str::from_utf8(&bytes).is_ok_and(|text| text.contains(".format"));
    if Image::is_one(&bytes) || has_ending(path, &["bin", "hex"]) && !is_assembly() {
        return disassemble(bytes, path, choice, sources);
    }
    let name = path.to_string_lossy();
    let file = sources.add(name.clone(), &driver::decode(bytes, &name)?);
    Ok((file, choice.load_recorded(&asm::parse_record(sources, file)?.0, sources)?))
}

fn disassemble(
    bytes: Vec<u8>,
    path: &Path,
    choice: &TargetChoice,
    sources: &mut Sources,
) -> Result<(FileId, Target), Errors> {
    let name = path.to_string_lossy();
    let image = Image::read(bytes, &name)?;
    let notes = sources.add(name.clone(), &image.notes());
    let target = choice.load_recorded(&asm::parse_record(sources, notes)?.0, sources)?;
    let machine = target.machine("an image")?;
    let program = image.decode(asm::parse(sources, notes, machine)?.0, machine);
    let program = program.ok_or_else(|| {
        image::invalid(&name, "is damaged: it holds no program that keeps the machine's rules")
    })?;
    Ok((sources.add(format!("{name}, disassembled"), &program.to_text(machine)), target))
}

impl TargetChoice {
    /// The default is the built-in machine that a file records.
    fn load_recorded(&self, record: &MachineRecord, sources: &mut Sources) -> Result<Target, Errors> {
        let recorded = if self.target.is_none() { &record.overrides[..] } else { &[] };
        let choice =
            TargetChoice { target: self.target.clone(), overrides: [recorded, &self.overrides].concat() };
        Ok(choice.load(&record.name, sources)?)
    }
}
