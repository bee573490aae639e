//! Names for the parts of a program, so that the checker and the simulator can point into its text.

use std::fmt;

use rustc_hash::FxHashMap;

use super::PageSlot;
use crate::diagnostics::Span;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Place {
    Header,
    Parameter(usize),
    Result,
    StaticMemory,
    Lanes,
    Constant(usize),
    Page(PageSlot),
    TrapSite(usize),
    Bundle(usize),
    Instruction { bundle: usize, index: usize },
    Control { bundle: usize },
}

/// Where the parser found each part.
pub type Places = FxHashMap<Place, Span>;

impl fmt::Display for Place {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Place::Header => write!(formatter, "the header"),
            Place::Parameter(index) => write!(formatter, "parameter {index}"),
            Place::Result => write!(formatter, "the result"),
            Place::StaticMemory => write!(formatter, "static memory"),
            Place::Lanes => write!(formatter, "the lanes"),
            Place::Constant(index) => write!(formatter, "constant {index}"),
            Place::Page(slot) => write!(formatter, "page {} of cluster {}", slot.number, slot.cluster.0),
            Place::TrapSite(index) => write!(formatter, "trap site {index}"),
            Place::Bundle(bundle) => write!(formatter, "bundle {bundle}"),
            Place::Instruction { bundle, index } => {
                write!(formatter, "instruction {index} of bundle {bundle}")
            }
            Place::Control { bundle } => write!(formatter, "the control transfer of bundle {bundle}"),
        }
    }
}
