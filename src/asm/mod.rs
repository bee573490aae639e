//! Assembly: the program as data, its text form, and the checker of the machine's rules.

mod program;

pub use program::{
    Address, Bundle, ComparedValues, Condition, Constant, Control, Instruction, MachineRecord, PageSlot, Program,
    Register, Registers, Source, SourcePosition, TrapSite,
};
