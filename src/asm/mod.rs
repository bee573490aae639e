//! Assembly: the program as data, its text form, and the checker of the machine's rules.
//!
//! Nothing here knows the back end, whose output it judges.

pub mod assignment;
mod check;
mod lanes;
mod origins;
mod parse;
mod place;
mod print;
mod program;
mod record;
mod regions;
mod schedule;
mod simd;
#[cfg(test)]
pub mod tests;

pub use check::check;
pub use lanes::Lanes;
pub use origins::Origins;
pub use parse::{parse, parse_record};
pub use place::{Place, Places};
pub use print::page_text;
pub use program::{
    Address, Bundle, ComparedValues, Condition, Constant, Control, Guard, Instruction, PageSlot, Program,
    Register, Registers, Source, SourcePosition, TrapSite,
};
pub use record::MachineRecord;

use self::print::FORMAT;
use crate::diagnostics::{Diagnostic, FileId, Sources};
use crate::machine::Machine;

/// One systematic mistake could otherwise give an error for every bundle.
const MOST_ERRORS: usize = 20;

/// Parses a file that is meant for `machine`, and checks it.
pub fn assemble(
    sources: &Sources,
    file: FileId,
    machine: &Machine,
) -> Result<(Program, Places), Vec<Diagnostic>> {
    let (program, places) =
        parse(sources, file, machine).map_err(|error| vec![error.with_ascii_offered(sources)])?;
    let violations = check(&program, machine);
    if violations.is_empty() {
        return Ok((program, places));
    }
    Err(violations
        .into_iter()
        .take(MOST_ERRORS)
        .map(|violation| violation.into_diagnostic(&places))
        .collect())
}
