//! Checks a program against every rule of its machine that can be seen without running it:
//!
//! - `layout`: sizes, addresses in memory, pages, targets and trap sites;
//! - `operands`: each instruction by itself: its clusters, operands, files, immediates and pages;
//! - `clusters`: whose registers it may name, and which of them form pairs;
//! - `resources`: slots, units, ports and double writes, along every path through the program.

mod clusters;
mod flow;
mod layout;
mod operands;
mod resources;

use std::fmt;

use super::{Place, Places, Program};
use crate::diagnostics::{Code, Diagnostic};
use crate::machine::Machine;

/// A broken rule. The code's title names the rule.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Violation {
    pub code: Code,
    pub place: Place,
    pub message: String,
}

/// Lists the broken rules, in the order of the program. The simulator needs there to be none.
pub fn check(program: &Program, machine: &Machine) -> Vec<Violation> {
    let mut checker = Checker { program, machine, violations: Vec::new() };
    checker.layout();
    checker.operands();
    // Resources cannot be counted for instructions that make no sense.
    if checker.violations.is_empty() {
        checker.resources();
    }
    checker.violations.sort_by_key(|violation| match violation.place {
        Place::Bundle(bundle) | Place::Instruction { bundle, .. } | Place::Control { bundle } => Some(bundle),
        _ => None,
    });
    checker.violations.dedup();
    checker.violations
}

struct Checker<'a> {
    program: &'a Program,
    machine: &'a Machine,
    violations: Vec<Violation>,
}

impl Checker<'_> {
    fn report(&mut self, code: Code, place: Place, message: impl Into<String>) {
        self.violations.push(Violation { code, place, message: message.into() });
    }
}

impl Violation {
    pub fn into_diagnostic(self, places: &Places) -> Diagnostic {
        let span = places.get(&self.place).unwrap_or(&places[&Place::Header]);
        Diagnostic::new(self.code, self.message).with_label(*span, self.code.title())
    }
}

impl fmt::Display for Violation {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}: {}", self.place, self.message)
    }
}
