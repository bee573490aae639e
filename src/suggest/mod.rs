//! Finds the custom instructions that save some kernels most cycles.
//!
//! Candidates are convex subgraphs of the hot code, as Atasu, Pozzi and Ienne have them, merged when they compute the same
//! function, as by Clark and Mahlke. A guess ranks them; what is kept, and all that is reported, is compiled and run.

mod cones;
mod depth;
mod file;
mod names;
mod search;
mod source;

use std::fmt;

use serde::Serialize;

pub use self::search::{Limits, Search};
use crate::diagnostics::{counted, grouped};

#[derive(Serialize)]
pub struct Suggestion {
    /// The cycles of all the kernels together.
    pub before: u64,
    pub after: u64,
    pub area_before: u64,
    pub area_after: u64,
    pub instructions: Vec<Instruction>,
    pub kernels: Vec<Gain>,
    /// The machine file.
    #[serde(skip)]
    pub text: String,
}

/// Its figures are what it adds to those before it.
#[derive(Serialize)]
pub struct Instruction {
    name: String,
    source: String,
    latency: u32,
    area: i64,
    saves: i64,
}

#[derive(Serialize)]
pub struct Gain {
    name: String,
    before: u64,
    after: u64,
}

impl fmt::Display for Suggestion {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        if self.instructions.is_empty() {
            return writeln!(
                formatter,
                "No instruction was found that saves 1% of the {} cycles.",
                grouped(self.before)
            );
        }
        for Instruction { name, source, latency, area, saves } in &self.instructions {
            writeln!(
                formatter,
                "{name}: saves {}; latency {latency}; {area} gate equivalents",
                counted(saves.unsigned_abs() as usize, "cycle")
            )?;
            source.lines().try_for_each(|line| writeln!(formatter, "    {line}"))?;
        }
        let line = |before: u64, after: u64| {
            format!(
                "{} → {} cycles, {:.2} times as fast",
                grouped(before),
                grouped(after),
                before as f64 / after as f64
            )
        };
        writeln!(formatter)?;
        for Gain { name, before, after } in self.kernels.iter().filter(|_| self.kernels.len() > 1) {
            writeln!(formatter, "{name}: {}", line(*before, *after))?;
        }
        let added = 100.0 * (self.area_after as f64 / self.area_before as f64 - 1.0);
        writeln!(
            formatter,
            "{}: {}, for {added:.1}% more area",
            counted(self.instructions.len(), "instruction"),
            line(self.before, self.after)
        )
    }
}
