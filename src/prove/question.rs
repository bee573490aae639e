//! A claim as conditions on its inputs, and the search for an input that meets one.

use super::assembly::Processor;
use super::graph::Bit;
use super::inputs::{Argument, Given};
use super::ledger::Ledger;
use super::netlist::{Effort, Search};
use super::operator::Arithmetic;
use super::source::{Passed, Runner};
use super::terms::{Term, Terms};
use super::{Claim, Deadline, Doubt};
use crate::data::Value;
use crate::ir::Module;

pub struct Question {
    pub(super) terms: Terms,
    pub(super) arguments: Vec<Argument>,
    /// Under each, the claim is false.
    pub(super) failures: Vec<Term>,
    /// Under each, a run was not followed to its end.
    pub(super) gaps: Vec<(Term, Doubt)>,
    /// The input is not passed over.
    pub(super) admitted: Term,
}

impl Question {
    pub fn new(
        module: &Module,
        claim: Claim,
        given: &[Given],
        deadline: Deadline,
    ) -> Result<Question, Doubt> {
        let mut terms = Terms::new(deadline);
        let parameters = module.signature.parameters.iter().zip(given);
        let arguments = parameters.map(|(parameter, given)| Argument::new(&mut terms, parameter, given));
        let arguments = arguments.collect::<Result<Vec<_>, _>>()?;
        let mut runner = Runner::new(&mut terms, module);
        let outputs = runner.run(&Vec::from_iter(arguments.iter().map(Passed::Whole)))?;
        let Ledger { assumed, traps, trapped, mut gaps } = runner.ledger;
        // Past a gap the terms say nothing of the run, so they cannot show that it ends well or ill.
        let lost = gaps.iter().fold(Term::FALSE, |any, (gap, _)| terms.or(any, *gap));
        let failures = match claim {
            Claim::NeverTraps => traps,
            Claim::AlwaysTraps => {
                let ends = terms.or(trapped, lost);
                vec![terms.and_not(assumed, ends)]
            }
            Claim::IsCompiledTo(program, machine) => {
                let mut processor = Processor::new(&mut terms, program, machine);
                let lanes = processor.run(&arguments)?;
                let theirs = processor.ledger;
                let mut failures = vec![terms.xor(trapped, theirs.trapped)];
                for (&wanted, got) in lanes.into_iter().flat_map(|lane| outputs.iter().flatten().zip(lane)) {
                    let is_equal = terms.arithmetic(Arithmetic::Equal, wanted, got);
                    let is_right = terms.or(is_equal, trapped);
                    failures.push(terms.not(is_right));
                }
                gaps.extend(theirs.gaps);
                failures
            }
        };
        let admitted = terms.or(assumed, trapped);
        terms.check()?;
        Ok(Question { terms, arguments, failures, gaps, admitted })
    }

    /// Arguments that meet the condition. They are a guess if it depends on floats or lies past a gap.
    pub(super) fn search(&self, condition: Term, effort: Effort) -> Result<Option<Vec<Value>>, Doubt> {
        let (graph, goal) = (&self.terms.graph, self.terms.bit(condition));
        match graph.search(goal, effort) {
            Search::Found(ones) => {
                Ok(Some(self.arguments.iter().map(|it| it.value(&self.terms, &ones)).collect()))
            }
            Search::Impossible => Ok(None),
            Search::GaveUp if graph.deadline.has_passed() => Err(Doubt::Timeout),
            Search::GaveUp => Err(Doubt::TooLarge),
        }
    }

    /// Why the arguments that met this condition did not do what it says.
    pub(super) fn excuse(&self, condition: Term) -> Doubt {
        let is_open = |(gap, _): &&(Term, Doubt)| self.terms.bit(*gap) != Bit::ZERO;
        match (self.terms.graph.whole(self.terms.bit(condition)), self.gaps.iter().find(is_open)) {
            (Some(whole), _) if whole.has_reals => Doubt::Floats,
            (_, Some((_, doubt))) => doubt.clone(),
            _ => Doubt::Unconfirmed,
        }
    }
}
