//! The lengths that the slices of a property may have. Each choice of them is a question of its own.

use super::inputs::{Argument, Given};
use super::netlist::{Effort, Search};
use super::operator::Arithmetic;
use super::question::Question;
use super::source::{Passed, Runner};
use super::terms::{Term, Terms};
use super::{Deadline, Doubt};
use crate::ir::Module;

const LONGEST: u32 = 4096;
const MOST_CHOICES: usize = 1 << 16;

/// Ways to complete `given`. The assumptions pass over every input that none of them covers: that is the question.
pub fn choices(
    module: &Module,
    given: &[Given],
    deadline: Deadline,
) -> Result<(Vec<Vec<Given>>, Option<Question>), Doubt> {
    let parameters = &module.signature.parameters;
    let is_open = |at: usize| parameters[at].mode.is_slice() && matches!(given[at], Given::Nothing);
    if !(0..given.len()).any(is_open) {
        return Ok((vec![given.to_vec()], None));
    }
    let mut terms = Terms::new(deadline);
    let mut arguments = Vec::new();
    for (at, parameter) in parameters.iter().enumerate() {
        arguments.push(match is_open(at) {
            true => {
                let length = terms.input(31);
                Err(terms.resize(length, 32))
            }
            false => Ok(Argument::new(&mut terms, parameter, &given[at])?),
        });
    }
    let passed =
        arguments.iter().map(|it| it.as_ref().map_or_else(|length| Passed::Length(*length), Passed::Whole));
    let mut runner = Runner::new(&mut terms, module);
    if let Some(doubt) = runner.run(&Vec::from_iter(passed)).err().filter(|doubt| *doubt != Doubt::Scouted) {
        return Err(doubt);
    }
    let ledger = runner.ledger;
    let admitted = ledger
        .gaps
        .iter()
        .map(|(gap, _)| *gap)
        .chain([ledger.trapped])
        .fold(ledger.assumed, |a, b| terms.or(a, b));

    let mut choices = vec![(given.to_vec(), admitted)];
    for (at, length) in arguments.iter().enumerate().filter_map(|(at, it)| Some((at, *it.as_ref().err()?))) {
        let (unbounded, mut longer) = (Doubt::NoLength(parameters[at].name.clone()), Vec::new());
        for (given, condition) in choices {
            let reaches = |terms: &mut Terms, count: u32| {
                let count = terms.constant(count, 32);
                let is_less = terms.arithmetic(Arithmetic::Less, length, count);
                let reaches = terms.and_not(condition, is_less);
                is_possible(terms, reaches)
            };
            if reaches(&mut terms, LONGEST + 1)? {
                return Err(unbounded);
            }
            for count in 0..=LONGEST {
                if !reaches(&mut terms, count)? {
                    break;
                }
                let is_it = terms.is(length, count);
                let condition = terms.and(condition, is_it);
                if is_possible(&mut terms, condition)? {
                    let mut given = given.clone();
                    given[at] = Given::Length(count);
                    longer.push((given, condition));
                }
            }
            if longer.len() > MOST_CHOICES {
                return Err(Doubt::TooLarge);
            }
        }
        choices = longer;
    }
    let missed = choices.iter().fold(admitted, |missed, (_, condition)| terms.and_not(missed, *condition));
    terms.check()?;
    let question =
        Question { terms, arguments: Vec::new(), failures: vec![missed], gaps: Vec::new(), admitted };
    Ok((choices.into_iter().map(|(given, _)| given).collect(), Some(question)))
}

fn is_possible(terms: &mut Terms, condition: Term) -> Result<bool, Doubt> {
    terms.check()?;
    Ok(terms.graph.search(terms.bit(condition), Effort::Glance) != Search::Impossible)
}
