mod rules;
mod signal;
mod text;

use super::Program;
use crate::diagnostics::{Colour, Sources};
use crate::machine::Machine;

/// Assembles `body` under a header for `machine`, or renders the errors.
pub fn assemble(machine: &Machine, body: &str) -> Result<Program, String> {
    let settings: String = machine.overrides.iter().map(|setting| format!(".set \"{setting}\"\n")).collect();
    assemble_file(machine, &format!(".format 1\n.machine {}\n{settings}{body}", machine.name))
}

fn assemble_file(machine: &Machine, text: &str) -> Result<Program, String> {
    let mut sources = Sources::default();
    let file = sources.add("test.s", text);
    match super::assemble(&sources, file, machine) {
        Ok((program, _)) => Ok(program),
        Err(errors) => Err(errors.iter().map(|error| error.render(&sources, Colour::Off)).collect()),
    }
}

/// The errors of several programs, each of which must be refused.
fn refusals(machine: &Machine, bodies: &[&str]) -> String {
    bodies.iter().map(|body| assemble(machine, body).expect_err(body)).collect::<Vec<_>>().join("\n")
}
