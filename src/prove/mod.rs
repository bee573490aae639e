//! Decides a claim for all inputs. It reads IR that has not been optimised, and assembly, and imports neither `opt` nor
//! `backend`: it is their judge.
//!
//! ```text
//! source/, assembly ─► terms ─► graph/ ─► netlist/ ─► every input, or the SAT solver
//!                        └─► smt
//! ```

mod assembly;
mod datapath;
mod floats;
mod graph;
mod inputs;
mod ledger;
mod lengths;
mod memory;
mod netlist;
mod operator;
mod question;
mod semantics;
mod smt;
mod source;
mod terms;
#[cfg(test)]
mod tests;

use std::time::{Duration, Instant};

use rand_chacha::rand_core::Rng;

pub use self::inputs::Given;
use self::netlist::Effort;
use self::question::Question;
use crate::asm::Program;
use crate::data::Value;
use crate::diagnostics::Span;
use crate::ir::Module;
use crate::machine::Machine;

/// What is said of a module's entry, for each input that its assumptions admit.
#[derive(Clone, Copy)]
pub enum Claim<'a> {
    NeverTraps,
    AlwaysTraps,
    /// The program traps when the entry does, and otherwise has its outputs.
    IsCompiledTo(&'a Program, &'a Machine),
}

/// What a real run makes of some arguments.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Trial {
    Holds,
    Fails,
    PassedOver,
    /// It did not end.
    Open,
}

#[derive(Debug, PartialEq)]
pub enum Answer {
    Proved,
    /// A trial of these arguments has failed.
    Refuted(Vec<Value>),
    /// The assumptions admit no input.
    Vacuous,
    Unknown(Doubt),
}

/// Why there is no answer.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Doubt {
    Timeout,
    TooLarge,
    Loop(Span),
    /// Nothing bounds the length of this slice.
    NoLength(String),
    /// An address with too many unknown bits, in the source or else in the assembly.
    Address(Option<Span>),
    /// Where the assembly goes from this bundle depends on the inputs.
    Branch(usize),
    Floats,
    /// The slices do not fit in the machine's memory.
    DoesNotFit,
    /// The terms and a real run disagree, which is a fault in cdsl.
    Unconfirmed,
    /// Only ends a run that looks for lengths.
    Scouted,
}

#[derive(Clone, Copy)]
pub struct Deadline(Option<Instant>);

impl Deadline {
    pub fn after(time: Duration) -> Deadline {
        Deadline(Instant::now().checked_add(time))
    }

    pub fn has_passed(self) -> bool {
        self.0.is_some_and(|end| Instant::now() >= end)
    }
}

/// There is one of `given` for each parameter.
pub fn decide(
    module: &Module,
    claim: Claim,
    given: &[Given],
    deadline: Deadline,
    trial: &dyn Fn(&[Value]) -> Trial,
) -> Answer {
    let choices = match lengths::choices(module, given, deadline) {
        Ok((choices, _)) => choices,
        Err(doubt) => return Answer::Unknown(doubt),
    };
    let mut answer = Answer::Vacuous;
    for given in choices {
        let is_witnessed = answer != Answer::Vacuous;
        let question = Question::new(module, claim, &given, deadline);
        match question.and_then(|question| settle(&question, is_witnessed, trial)) {
            Ok(refuted @ Answer::Refuted(_)) => return refuted,
            Err(Doubt::Timeout) => return Answer::Unknown(Doubt::Timeout),
            _ if matches!(answer, Answer::Unknown(_)) => {}
            Ok(Answer::Vacuous) => {}
            outcome => answer = outcome.unwrap_or_else(Answer::Unknown),
        }
    }
    answer
}

/// One text for each choice of lengths, and one that asks for any others.
pub fn smt2(
    module: &Module,
    claim: Claim,
    given: &[Given],
    deadline: Deadline,
) -> Result<Vec<String>, Doubt> {
    let (choices, others) = lengths::choices(module, given, deadline)?;
    let texts = choices.iter().map(|given| Question::new(module, claim, given, deadline)?.smt2());
    texts.chain(others.iter().map(Question::smt2)).collect()
}

/// Unless another question `is_witnessed`, a proof needs an input that is admitted.
fn settle(
    question: &Question,
    is_witnessed: bool,
    trial: &dyn Fn(&[Value]) -> Trial,
) -> Result<Answer, Doubt> {
    let mut doubt = None;
    // So that a hard condition does not hide an easy refutation.
    let mut open = question.failures.clone();
    for effort in [Effort::Glance, Effort::Full] {
        for failure in std::mem::take(&mut open) {
            match question.search(failure, effort) {
                Ok(None) => {}
                Ok(Some(arguments)) if trial(&arguments) == Trial::Fails => {
                    return Ok(Answer::Refuted(arguments));
                }
                Ok(Some(_)) => _ = doubt.get_or_insert_with(|| question.excuse(failure)),
                Err(Doubt::Timeout) => return Err(doubt.unwrap_or(Doubt::Timeout)),
                Err(_) if effort == Effort::Glance => open.push(failure),
                Err(other) => _ = doubt.get_or_insert(other),
            }
        }
    }
    for (gap, cause) in &question.gaps {
        match question.search(*gap, if doubt.is_some() { Effort::Slight } else { Effort::Full }) {
            Ok(None) => {}
            Ok(Some(arguments)) if trial(&arguments) == Trial::Fails => {
                return Ok(Answer::Refuted(arguments));
            }
            _ => return Err(doubt.unwrap_or(cause.clone())),
        }
    }
    if let Some(doubt) = doubt {
        return Err(doubt);
    } else if is_witnessed {
        return Ok(Answer::Proved);
    }
    match question.search(question.admitted, Effort::Full)?.map(|arguments| (trial(&arguments), arguments)) {
        None => Ok(Answer::Vacuous),
        Some((Trial::Holds, _)) => Ok(Answer::Proved),
        Some((Trial::Fails, arguments)) => Ok(Answer::Refuted(arguments)),
        Some(_) => Err(question.excuse(question.admitted)),
    }
}

/// An input's values in 64 cases: one with all inputs zero, one with all ones, and some with few or most of them ones.
fn lopsided(random: &mut impl Rng) -> u64 {
    let [a, b, c, d, e] = std::array::from_fn(|_| random.next_u64());
    let sparse = a & b & (c | 0xffff) & ((d & e) | 0xffff_ffff);
    (sparse & !0b11) ^ 0xaaaa_aaaa_aaaa_aaaa
}
