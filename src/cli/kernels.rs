//! Several kernels with their arguments, as `explore` and `suggest` take them.

use std::path::{Path, PathBuf};

use clap::Args;

use super::console::Console;
use super::options::{Libraries, named};
use super::source;
use crate::data::{Parameter, Type};
use crate::diagnostics::{Code, Diagnostic, Sources, suggestion};
use crate::driver::Errors;
use crate::explore::Kernel;
use crate::front::Program;
use crate::ir::Module;

/// The elements of a slice that is not given.
const RANDOM_ELEMENTS: u32 = 256;

#[derive(Args)]
pub struct Kernels {
    /// A source file, or a library module such as std::aes
    file: PathBuf,
    #[command(flatten)]
    libraries: Libraries,
    /// Further files, and arguments. One goes to each kernel that has the name; KERNEL.NAME=VALUE, to just one
    #[arg(value_name = "FILE|NAME=VALUE")]
    rest: Vec<String>,
    /// The kernels, if a file has more than one
    #[arg(long = "entry", value_name = "NAME,…", value_delimiter = ',')]
    entries: Vec<String>,
}

/// What becomes of a kernel that is not named, and of an argument that is not given.
#[derive(Clone, Copy, PartialEq)]
pub enum Omissions {
    AreErrors,
    /// A file gives the kernels that have all their arguments, or else all; an argument is random.
    AreGuessed,
}

fn random(parameter: &Parameter) -> String {
    match parameter.ty {
        _ if parameter.mode.is_slice() => format!("random:{RANDOM_ELEMENTS}"),
        Type::Array(_, length) => format!("random:{length}"),
        _ => "random:1".to_owned(),
    }
}

impl Kernels {
    pub fn programs(&self, console: Console, sources: &mut Sources) -> Result<Vec<Program>, Errors> {
        self.files().map(|file| source::open(file, &self.libraries, console, sources)).collect()
    }

    fn given(&self) -> Vec<(String, String)> {
        self.rest.iter().filter_map(|text| named(text).ok()).collect()
    }

    fn files(&self) -> impl Iterator<Item = &Path> {
        let further = self.rest.iter().filter(|text| named(text).is_err());
        std::iter::once(self.file.as_path()).chain(further.map(Path::new))
    }

    /// Of each program, the kernels that `--entry` names, or else its only one.
    fn modules(
        &self,
        programs: &[Program],
        omissions: Omissions,
    ) -> Result<Vec<(usize, Module)>, Diagnostic> {
        let known = programs.iter().flat_map(Program::kernels).map(|kernel| kernel.name.as_str());
        if let Some(name) = self.entries.iter().find(|name| !known.clone().any(|known| known == *name)) {
            let error = Diagnostic::new(Code::WrongUsage, format!("there is no kernel `{name}`"));
            return Err(error.with_help(suggestion(name, known)));
        }
        let mut modules = Vec::new();
        for (index, program) in programs.iter().enumerate() {
            let chosen = program.kernels().iter().filter(|kernel| self.entries.contains(&kernel.name));
            modules.extend(chosen.map(|kernel| (index, program.lower(kernel))));
            if modules.last().is_none_or(|(last, _)| *last != index) {
                let unnamed = match omissions {
                    Omissions::AreGuessed if program.kernels().len() > 1 => self.guessed(program),
                    _ => vec![program.kernel(None)?],
                };
                modules.extend(unnamed.into_iter().map(|module| (index, module)));
            }
        }
        Ok(modules)
    }

    fn guessed(&self, program: &Program) -> Vec<Module> {
        let (mut all, given) =
            (Vec::from_iter(program.kernels().iter().map(|kernel| program.lower(kernel))), self.given());
        let is_given = |parameter: &Parameter| {
            given.iter().any(|(name, _)| name.rsplit('.').next() == Some(&parameter.name))
        };
        let is_served = |module: &Module| {
            let mut parameters = module.signature.parameters.iter();
            parameters.clone().any(is_given)
                && parameters.all(|it| is_given(it) || it.mode.is_mutable() && !it.mode.is_slice())
        };
        if all.iter().any(is_served) {
            all.retain(is_served);
        }
        all
    }

    pub fn bind(
        &self,
        programs: &mut [Program],
        omissions: Omissions,
        sources: &mut Sources,
    ) -> Result<Vec<Kernel>, Errors> {
        let (modules, files) = (self.modules(programs, omissions)?, Vec::from_iter(self.files()));
        let given = self.given();
        let names = modules.iter().map(|(index, module)| {
            let name = &module.signature.name;
            let is_shared = modules.iter().filter(|(_, other)| other.signature.name == *name).count() > 1;
            if is_shared {
                format!("{}::{name}", files[*index].with_extension("").display())
            } else {
                name.clone()
            }
        });
        let names: Vec<String> = names.collect();
        let takes =
            |module: &Module, name: &str| module.signature.parameters.iter().any(|it| it.name == name);
        let mut kernels = Vec::<Kernel>::new();
        for ((index, module), kernel) in modules.iter().zip(&names) {
            if kernels.iter().any(|earlier| earlier.name == *kernel) {
                return Err(Diagnostic::new(Code::WrongUsage, format!("`{kernel}` is given twice")).into());
            }
            // What suits no kernel is kept, so that `bind` reports it.
            let own = given.iter().filter_map(|(name, value)| match name.rsplit_once('.') {
                Some((owner, name)) if names.iter().any(|known| known == owner) => {
                    (owner == kernel).then_some((name, value.as_str()))
                }
                _ if given.iter().any(|(other, _)| *other == format!("{kernel}.{name}")) => None,
                _ if !takes(module, name) && modules.iter().any(|(_, other)| takes(other, name)) => None,
                _ => Some((name.as_str(), value.as_str())),
            });
            let (mut own, scope) = (Vec::from_iter(own), &mut programs[*index]);
            let missing = module.signature.parameters.iter().filter(|it| {
                omissions == Omissions::AreGuessed && own.iter().all(|(name, _)| *name != it.name)
            });
            let guesses =
                Vec::from_iter(missing.map(|parameter| (parameter.name.as_str(), random(parameter))));
            own.extend(guesses.iter().map(|(name, value)| (*name, value.as_str())));
            let arguments = source::bind_arguments(&module.signature, &own, scope, sources)?;
            kernels.push(Kernel { name: kernel.clone(), module: module.clone(), arguments });
        }
        Ok(kernels)
    }
}
