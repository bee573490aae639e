//! The library API: check, build and run, on text. It reads no file but the modules of the folders that it is given.

use std::fmt;
use std::path::PathBuf;

use crate::cli::folders::Folders;
use crate::diagnostics::{Code, Colour, Diagnostic, Sources};
use crate::driver::arguments::{self, Surroundings};
use crate::driver::{self, Errors, Executable, Report, Target};
use crate::front::Program;
use crate::opt::pipeline::Log;
use crate::{backend, c};

/// Checks a program, and gives its errors.
///
/// `source` is the program's text, or the name of a library module such as `std::aes`.
/// [`warnings`] does the same, and gives the warnings of a sound program.
pub fn check(source: &str) -> Result<(), Error> {
    warnings(source).map(drop)
}

/// Checks a program as [`check`] does, and gives its warnings.
pub fn warnings(source: &str) -> Result<Vec<Warning>, Error> {
    Compiler::new().warnings(source)
}

/// Compiles the kernel `entry` of a program for a built-in machine, for `interp`, or for `native`.
///
/// `source` is as for [`check`].
pub fn build(source: &str, entry: &str, target: &str) -> Result<Kernel, Error> {
    Compiler::new().build(source, entry, target)
}

/// Compiles kernels of a program to one file of C, as a build script would. `entries` has their names, parted by
/// commas; with none, it compiles them all.
///
/// `source` is as for [`check`]. A function is `cdsl_ENTRY`, or `cdsl_MODULE_ENTRY` for a library module.
pub fn build_c(source: &str, entries: &str) -> Result<CCode, Error> {
    Compiler::new().build_c(source, entries)
}

/// The same functions, with options.
///
/// ```no_run
/// let code = cdsl::Compiler::new().lib("modules").build_c("use a::b; pub fn f() -> u8 { b::X }", "f")?;
/// # Ok::<(), cdsl::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct Compiler {
    libraries: Folders,
    is_small: bool,
}

impl Compiler {
    pub fn new() -> Compiler {
        Compiler::default()
    }

    /// Adds a folder in which `use` looks for modules, as `--lib` does.
    #[must_use]
    pub fn lib(mut self, folder: impl Into<PathBuf>) -> Compiler {
        self.libraries.0.push(folder.into());
        self
    }

    /// Makes the C small rather than fast, as `--small` does.
    #[must_use]
    pub fn small(self) -> Compiler {
        Compiler { is_small: true, ..self }
    }

    /// See [`check`].
    pub fn check(&self, source: &str) -> Result<(), Error> {
        self.warnings(source).map(drop)
    }

    /// See [`warnings`].
    pub fn warnings(&self, source: &str) -> Result<Vec<Warning>, Error> {
        guarded(Sources::default(), |sources| Ok(self.open(source, sources)?.1))
    }

    /// See [`build`].
    pub fn build(&self, source: &str, entry: &str, target: &str) -> Result<Kernel, Error> {
        guarded(Sources::default(), |sources| {
            let (program, warnings) = self.open(source, sources)?;
            let module = program.kernel(Some(entry))?;
            let target = Target::named(target, &[], sources)?;
            let executable = Executable::compile(module, &target, &backend::Options::default(), sources)?;
            Ok(Kernel { executable, sources: sources.clone(), warnings })
        })
    }

    /// See [`build_c`].
    pub fn build_c(&self, source: &str, entries: &str) -> Result<CCode, Error> {
        guarded(Sources::default(), |sources| {
            let (program, warnings) = self.open(source, sources)?;
            let options = c::Options { is_small: self.is_small, ..c::Options::default() };
            let names = Vec::from_iter(entries.split(',').map(str::trim).filter(|name| !name.is_empty()));
            let modules = program.library(&names, options.protect)?;
            let c::Code { source, header, .. } = c::compile(&modules, sources, options, &mut Log::default())?;
            Ok(CCode { source, header, warnings })
        })
    }

    fn open(&self, source: &str, sources: &mut Sources) -> Result<(Program, Vec<Warning>), Errors> {
        let is_one_word = !source.contains(char::is_whitespace);
        let library = if is_one_word { driver::library_module(source, sources) } else { None };
        let root = library.unwrap_or_else(|| Ok(sources.add("source", source)))?;
        let (program, diagnostics) = Program::check(root, sources, &self.libraries);
        let Some(program) = program else { return Err(Errors(diagnostics)) };
        Ok((program, diagnostics.iter().map(|warning| Warning::of(warning, sources)).collect()))
    }
}

/// Kernels in C11.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct CCode {
    /// The definition, which needs no other file.
    pub source: String,
    /// The declarations, for callers in C or C++.
    pub header: String,
    /// What `cdsl build` would print about the program.
    pub warnings: Vec<Warning>,
}

/// A compiled kernel, which can be run any number of times.
pub struct Kernel {
    executable: Executable,
    sources: Sources,
    warnings: Vec<Warning>,
}

impl Kernel {
    /// Runs it on pairs of a parameter's name and its value, written as on the command line.
    /// A value cannot name a file, or an item of the program.
    pub fn run(&self, arguments: &[(&str, &str)]) -> Result<Run, Error> {
        guarded(self.sources.clone(), |sources| {
            let signature = self.executable.signature();
            let scope = &mut Program::for_signature(signature, sources);
            let arguments =
                arguments::bind(signature, arguments, &mut Surroundings::new(scope, sources, refuse_file))?;
            Ok(Run(self.executable.run(&arguments, driver::DEFAULT_MAX_CYCLES, None, sources)?))
        })
    }

    /// What `cdsl build` would print about the program.
    pub fn warnings(&self) -> &[Warning] {
        &self.warnings
    }

    /// The text that `cdsl sim` runs. There is none for `interp` or `native`.
    pub fn assembly(&self) -> Option<String> {
        self.executable.program().map(|(machine, program)| program.to_text(machine))
    }
}

impl fmt::Debug for Kernel {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter
            .debug_struct("Kernel")
            .field("name", &self.executable.signature().name)
            .field("warnings", &self.warnings)
            .finish_non_exhaustive()
    }
}

/// What a run gave. It displays as `cdsl run` prints it.
#[derive(Clone, Debug)]
pub struct Run(Report);

impl Run {
    /// The result, called `return`, or a `&mut` parameter, as it lies in memory: little-endian.
    /// Padding is zero, and every NaN is positive and quiet, with no payload.
    pub fn bytes(&self, name: &str) -> Option<&[u8]> {
        self.0.value(name).map(|value| &value.bytes[..])
    }

    /// There are none on `interp` or `native`.
    pub fn cycles(&self) -> Option<u64> {
        self.0.figures.as_ref().map(|figures| figures.cycles)
    }

    /// What `cdsl run --json` prints.
    pub fn to_json(&self) -> String {
        self.0.to_json().to_string()
    }
}

impl fmt::Display for Run {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.0.text(false))
    }
}

/// Mistakes in a program or its arguments, or a trap. It displays as `cdsl` prints them.
#[derive(Clone, Debug)]
pub struct Error {
    code: &'static str,
    text: String,
}

impl Error {
    /// The stable code of the first error, such as `E0301`.
    pub fn code(&self) -> &str {
        self.code
    }
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(self.text.trim_end())
    }
}

impl std::error::Error for Error {}

/// Something doubtful in a program that compiles. It displays as `cdsl` prints it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Warning {
    code: &'static str,
    text: String,
}

impl Warning {
    /// Its stable code, such as `W0301`.
    pub fn code(&self) -> &str {
        self.code
    }

    fn of(diagnostic: &Diagnostic, sources: &Sources) -> Warning {
        let text = diagnostic.render(sources, Colour::Off).trim_end().to_owned();
        Warning { code: diagnostic.code.number(), text }
    }
}

impl fmt::Display for Warning {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.text)
    }
}

fn guarded<T: Send>(
    mut sources: Sources,
    work: impl FnOnce(&mut Sources) -> Result<T, Errors> + Send,
) -> Result<T, Error> {
    let outcome = driver::on_deep_stack(|| work(&mut sources));
    outcome.unwrap_or_else(|_panic| Err(driver::own_fault().into())).map_err(|errors| Error {
        code: errors.code().number(),
        text: errors.0.iter().map(|diagnostic| diagnostic.render(&sources, Colour::Off)).collect(),
    })
}

fn refuse_file(path: &str) -> Result<Vec<u8>, Diagnostic> {
    Err(Diagnostic::new(Code::UnreadableFile, format!("only the command line reads files, such as `{path}`")))
}
