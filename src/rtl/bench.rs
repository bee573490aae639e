//! Builds a core's test bench with Verilator, and holds its runs against the simulator's.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs, io};

use sha2::{Digest, Sha256};

use super::{BENCH, Core};
use crate::asm::Program;
use crate::data::Value;
use crate::diagnostics::{Code, Diagnostic};
use crate::image::{Image, hex_lines};
use crate::machine::Machine;
use crate::sim::{self, Cause, Failure, Layout};
use crate::transient::{self, Folder};

/// Loops that stay rolled, and little optimisation of what runs once, keep the build short.
const OPTIONS: &str = "--binary -j 0 -Wno-fatal -Wno-lint -Wno-style --unroll-stmts 16 --expand-limit 4 --top-module testbench \
    -MAKEFLAGS OPT_FAST=-O1 -MAKEFLAGS OPT_GLOBAL=-O0";

pub struct Bench {
    program: PathBuf,
    /// It holds the program, if the cache could not.
    _folder: Option<Folder>,
}

fn unwritable(error: io::Error) -> Diagnostic {
    Diagnostic::new(Code::UnwritableFile, format!("cannot write a temporary file: {error}"))
}

impl Bench {
    /// Takes it from the user's cache if it has been built before, and otherwise first calls `building`.
    pub fn of(machine: &Machine, building: impl FnOnce()) -> Result<Bench, Diagnostic> {
        let mut files = Core::of(machine).files()?;
        files.retain(|path, _| path.ends_with(".v"));
        let verilator =
            env::var_os("VERILATOR").filter(|name| !name.is_empty()).unwrap_or("verilator".into());
        let key = hex::encode(&Sha256::digest(format!("{verilator:?} {OPTIONS} {files:?}"))[..16]);
        let cached = dirs::cache_dir().map(|cache| cache.join("cdsl").join(format!("core-{key}")));
        if let Some(program) = cached.clone().filter(|path| path.is_file()) {
            return Ok(Bench { program, _folder: None });
        }
        building();
        let folder = Folder::new("cdsl-").map_err(unwritable)?;
        let program = build(&files, folder.path(), &verilator)?;
        Ok(match cached.filter(|cached| keep(&program, cached).is_ok()) {
            Some(program) => Bench { program, _folder: None },
            None => Bench { program, _folder: Some(folder) },
        })
    }

    /// Runs a program on the core and on the simulator, which must end in the same way, with the same values, after as many
    /// cycles. What only the simulator can find, it is left to report.
    pub fn check(
        &self,
        program: &Program,
        machine: &Machine,
        arguments: &[Value],
        max_cycles: u64,
    ) -> Result<(), Diagnostic> {
        let (expected, cycles, values) = match sim::run(program, machine, arguments, max_cycles, None) {
            Ok(outcome) => {
                let values = Some([outcome.outputs, vec![outcome.result]].concat());
                (format!("halted after {} cycles", outcome.cycles), outcome.cycles, values)
            }
            Err(Failure::Fault(fault)) => {
                let cause = match (
                    &*fault.cause,
                    program.bundles[fault.bundle].control.as_ref().and_then(|it| it.site()),
                ) {
                    (Cause::Trap { .. }, Some(site)) => format!("0 at site {site}\n"),
                    (Cause::CallsTooDeep { .. }, _) => "2".to_owned(),
                    (Cause::ReturnWithoutCall, _) => "3".to_owned(),
                    _ => return Ok(()),
                };
                (
                    format!("trapped after {} cycles, with cause {cause}", fault.cycle + 1),
                    fault.cycle + 1,
                    None,
                )
            }
            Err(Failure::Loading(_)) => return Ok(()),
        };
        let (memory, layout) = sim::load(program, machine, arguments)?;
        let (ending, memory) = self.run(&Image::of(program, machine)?, memory, &layout, 2 * cycles + 1000)?;
        let disagreement = |note: String| {
            let error = Diagnostic::new(
                Code::CompilerFault,
                "the core and the simulator disagree, which is a fault of cdsl's own",
            );
            Err(error.with_note(note).with_help("please report this, with the command and its files"))
        };
        let listed = |values: &Option<Vec<Value>>| {
            Vec::from_iter(values.iter().flatten().map(Value::to_string)).join(", ")
        };
        match values {
            _ if !ending.starts_with(&expected) => disagreement(format!(
                "the simulator {}, and the core {}",
                expected.trim(),
                ending.lines().next().unwrap_or_default()
            )),
            Some(_) if layout.values(&memory) != values => disagreement(format!(
                "the simulator gives {}, and the core {}",
                listed(&values),
                listed(&layout.values(&memory))
            )),
            _ => Ok(()),
        }
    }

    /// Gives what the bench prints, and the start of the core's memory. Of `memory`, it is told only the arguments.
    fn run(
        &self,
        image: &Image,
        memory: Vec<u8>,
        layout: &Layout,
        max_cycles: u64,
    ) -> Result<(String, Vec<u8>), Diagnostic> {
        let (folder, banks) = (Folder::new("cdsl-").map_err(unwritable)?, layout.lanes.served());
        let copies = layout
            .arguments
            .iter()
            .flat_map(|(_, bytes)| banks.copies(bytes.start).map(|start| (start as usize, bytes.len())));
        let arguments = copies
            .filter(|(_, length)| *length > 0)
            .map(|(start, length)| format!("@{start:x}\n{}", hex_lines(&memory[start..][..length])));
        let end = banks.copies(layout.end).fold(1, u32::max).min(memory.len() as u32);
        let path = |name: &str| folder.path().join(name);
        fs::write(path("image.hex"), image.to_hex())
            .and_then(|()| fs::write(path("arguments.hex"), String::from_iter(arguments)))
            .map_err(unwritable)?;

        let mut command = Command::new(&self.program);
        // Registers start as ones, so that none is taken for zero.
        command.args([
            "+verilator+rand+reset+1",
            "+image=image.hex",
            "+arguments=arguments.hex",
            "+dump=dump.hex",
        ]);
        command
            .args([format!("+dump_bytes={end}"), format!("+max_cycles={max_cycles}")])
            .current_dir(folder.path());
        command.stdin(Stdio::null()).stdout(fs::File::create(path("ending")).map_err(unwritable)?);
        let failed = |reason: String| {
            Diagnostic::new(Code::NoVerilator, format!("the core's test bench failed: {reason}"))
                .with_help(format!("remove `{}`, so that it is built again", self.program.display()))
        };
        let ((), exit) = transient::finish(command, |_| ()).map_err(|error| failed(error.to_string()))?;
        let [ending, dump] =
            ["ending", "dump.hex"].map(|name| fs::read_to_string(path(name)).unwrap_or_default());
        match hex::decode(String::from_iter(dump.split_whitespace())) {
            Ok(memory) if exit.status.success() && memory.len() == end as usize => Ok((ending, memory)),
            _ => Err(exit.quoted_in(failed(format!("{} ({})", ending.trim(), exit.status)))),
        }
    }
}

fn build(
    files: &BTreeMap<String, String>,
    folder: &Path,
    verilator: &OsString,
) -> Result<PathBuf, Diagnostic> {
    fs::create_dir_all(folder.join(BENCH).with_file_name("")).map_err(unwritable)?;
    files.iter().try_for_each(|(path, text)| fs::write(folder.join(path), text)).map_err(unwritable)?;
    let mut command = Command::new(verilator);
    command.args(OPTIONS.split_whitespace()).args(files.keys()).current_dir(folder).env("TMPDIR", folder);
    command.stdin(Stdio::null()).stdout(Stdio::null());
    let help = "`--rtl` needs Verilator 5, with make and a C++ compiler: `apt install verilator g++ make`, or name it in `VERILATOR`";
    let ((), exit) = transient::finish(command, |_| ()).map_err(|error| {
        Diagnostic::new(
            Code::NoVerilator,
            format!("cannot run Verilator as `{}`: {error}", verilator.display()),
        )
        .with_help(help)
    })?;
    let program = folder.join("obj_dir/Vtestbench");
    if !exit.status.success() || !program.is_file() {
        return Err(exit.quoted_in(
            Diagnostic::new(Code::NoVerilator, format!("Verilator built no test bench ({})", exit.status))
                .with_help(help),
        ));
    }
    Ok(program)
}

/// Another process sees all of it or none.
fn keep(program: &Path, cached: &Path) -> io::Result<()> {
    let cache = cached.with_file_name("");
    fs::create_dir_all(&cache)?;
    let temporary = tempfile::NamedTempFile::new_in(cache)?.into_temp_path();
    fs::copy(program, &temporary)?;
    Ok(temporary.persist(cached)?)
}
