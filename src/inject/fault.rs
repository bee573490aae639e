//! One fault, its text form, and what may come of it.

use serde::{Deserialize, Serialize};

use super::Campaign;
use super::trial::Bench;
use crate::diagnostics::{Code, Diagnostic};

#[derive(Clone, Copy)]
pub enum Sampling {
    Exhaustive,
    Sampled { runs: u32, seed: u64 },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Site {
    Registers,
    /// The data bits of the cache.
    Cache,
    /// The bytes in use, behind the cache.
    Memory,
}

impl Site {
    pub const ALL: [Site; 3] = [Site::Registers, Site::Cache, Site::Memory];

    pub fn name(self) -> &'static str {
        match self {
            Site::Registers => "registers",
            Site::Cache => "cache",
            Site::Memory => "memory",
        }
    }

    pub(super) fn has_no_faults(self) -> Diagnostic {
        let site = self.name();
        let message =
            format!("the campaign would inject no fault: no value of this run is ever in the {site}");
        Diagnostic::new(Code::WrongUsage, message)
            .with_help("choose another `--site`, or give the kernel arguments or a result to work on")
    }
}

/// A bit that flips just before a cycle.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Fault {
    pub cycle: u32,
    /// The number of a register, or the address of a byte.
    pub place: u32,
    pub bit: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    Correct,
    /// The lanes were found to differ.
    Detected,
    /// Any other trap, or an access outside memory.
    Crashed,
    /// Silent data corruption: the kernel halted with a wrong output.
    Sdc,
    Timeout,
}

impl Outcome {
    pub const ALL: [Outcome; 5] =
        [Outcome::Correct, Outcome::Detected, Outcome::Crashed, Outcome::Sdc, Outcome::Timeout];

    pub fn name(self) -> &'static str {
        match self {
            Outcome::Correct => "correct",
            Outcome::Detected => "detected",
            Outcome::Crashed => "crashed",
            Outcome::Sdc => "sdc",
            Outcome::Timeout => "timeout",
        }
    }
}

impl Campaign<'_> {
    /// As in `12:A.drf.3:7` or `12:0x40:7`.
    pub(super) fn spell(&self, Fault { cycle, place, bit }: Fault) -> String {
        match self.site {
            Site::Registers => {
                format!("{cycle}:{}:{bit}", self.simulator.registers()[place as usize].name(self.machine))
            }
            Site::Cache | Site::Memory => format!("{cycle}:{place:#x}:{bit}"),
        }
    }

    /// Reads what [`Campaign::spell`] writes.
    pub fn fault(&self, text: &str) -> Result<Fault, Diagnostic> {
        let wrong = |reason: String| {
            Diagnostic::new(Code::WrongUsage, format!("`{text}` is not a fault of this run: {reason}"))
                .with_help("write it as in `12:A.drf.3:7`, or as in `12:0x40:7` with `--site cache` or `--site memory`")
        };
        let below = |text: &str, what: &str, end: u32| {
            let number =
                text.strip_prefix("0x").map_or(text.parse(), |digits| u32::from_str_radix(digits, 16));
            number
                .ok()
                .filter(|&number| number < end)
                .ok_or_else(|| wrong(format!("{what} is a number below {end}")))
        };
        let [cycle, place, bit] = text.split(':').collect::<Vec<_>>()[..] else {
            return Err(wrong("it has a cycle, a place and a bit".to_owned()));
        };
        let place = match self.site {
            Site::Registers => {
                let mut registers = self.simulator.registers().iter();
                let found = registers.position(|register| register.name(self.machine) == place);
                found.ok_or_else(|| wrong(format!("there is no register `{place}`")))? as u32
            }
            Site::Cache | Site::Memory => below(place, "the address", self.machine.memory_bytes)?,
        };
        let (cycle, bit) = (below(cycle, "the cycle", self.cycles)?, below(bit, "the bit", self.bits())?);
        if self.site == Site::Cache && !Bench::new(self).finds_in_cache(cycle, place) {
            return Err(wrong("the cache does not hold that byte at that cycle".to_owned()));
        }
        Ok(Fault { cycle, place, bit })
    }
}
