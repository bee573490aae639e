//! What a kernel can run on.

use crate::diagnostics::{Code, Diagnostic, Sources, suggestion};
use crate::machine::{self, Machine, Override};

#[derive(Clone, Debug)]
pub enum Target {
    Interpreter,
    /// C, built by the system's compiler.
    Native,
    Machine(Box<Machine>),
}

impl Target {
    pub const INTERPRETER: &str = "interp";
    pub const NATIVE: &str = "native";
    pub const DEFAULT: &str = machine::SHIPPED[0].0;

    /// A built-in target.
    pub fn named(name: &str, overrides: &[Override], sources: &mut Sources) -> Result<Target, Diagnostic> {
        let target = match name {
            Target::INTERPRETER => Target::Interpreter,
            Target::NATIVE => Target::Native,
            _ => return Ok(Target::Machine(Box::new(shipped_machine(name, overrides, sources)?))),
        };
        if !overrides.is_empty() {
            return Err(Diagnostic::new(
                Code::WrongUsage,
                format!("`--set` changes a machine, and `{name}` is not one"),
            ));
        }
        Ok(target)
    }

    /// The machine, for a `purpose` that no other target can serve.
    pub fn machine(&self, purpose: &str) -> Result<&Machine, Diagnostic> {
        let name = match self {
            Target::Machine(machine) => return Ok(machine),
            Target::Interpreter => Target::INTERPRETER,
            Target::Native => Target::NATIVE,
        };
        Err(Diagnostic::new(Code::WrongUsage, format!("{purpose} needs a machine, not `{name}`")))
    }
}

pub fn shipped_machine(
    name: &str,
    overrides: &[Override],
    sources: &mut Sources,
) -> Result<Machine, Diagnostic> {
    let text = machine::shipped(name).ok_or_else(|| unknown_target(name))?;
    let file = sources.add(name, text);
    Machine::load(sources, file, overrides)
}

pub fn unknown_target(name: &str) -> Diagnostic {
    let known = machine::SHIPPED.iter().map(|(name, _)| *name).chain([Target::INTERPRETER, Target::NATIVE]);
    Diagnostic::new(Code::UnknownTarget, format!("there is no built-in machine `{name}`"))
        .with_note("for a machine of your own, give `--target` the path of its file")
        .with_help(suggestion(name, known.filter(|known| *known != name)))
}
