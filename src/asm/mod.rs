//! Assembly: the program as data, its text form, and the checker of the machine's rules.
//!
//! Nothing here knows the back end, whose output it judges.

mod check;
mod parse;
mod place;
mod print;
mod program;
mod record;
mod regions;
mod schedule;

pub use check::check;
pub use parse::{parse, parse_record};
pub use place::{Place, Places};
pub use program::{
    Address, Bundle, ComparedValues, Condition, Constant, Control, Instruction, PageSlot, Program, Register,
    Registers, Source, SourcePosition, TrapSite,
};
pub use record::MachineRecord;

/// The version of the text form.
const FORMAT: u32 = 1;
