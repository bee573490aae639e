//! The gates that stand for a generated kernel, and for its assembly on a generated machine, must compute what the
//! interpreter does. They are the graph's after all its merging, and are tried on inputs that it never sampled.

use dashu_int::UBig;
use dashu_int::ops::BitTest;

use super::{checked, never};
use crate::backend::{self, Effort, Options};
use crate::data::{Type, Value};
use crate::diagnostics::Sources;
use crate::driver::on_deep_stack;
use crate::generated::{Random, kernel_and_machine, seeds};
use crate::ir::{Module, interpret};
use crate::prove::assembly::Processor;
use crate::prove::inputs::{self, Argument};
use crate::prove::ledger::Ledger;
use crate::prove::memory::Memory;
use crate::prove::operator::Operator;
use crate::prove::source::{Passed, Runner};
use crate::prove::terms::{Term, Terms};
use crate::prove::{Doubt, Given};

const RUNS: usize = 24;
const CHECKSUMS: usize = 4;

#[test]
fn gates_compute_what_the_interpreter_does() {
    let (seeds, mut compared) = (seeds(0..16), [0; 2]);
    for seed in seeds.clone() {
        println!("seed {seed}");
        on_deep_stack(|| _ = compare(seed, &mut compared)).unwrap();
    }
    println!("runs of source and of assembly: {compared:?}");
    assert!(compared.iter().all(|&runs| runs >= 2 * seeds.clone().count()), "{compared:?}");
}

fn compare(seed: u64, compared: &mut [usize; 2]) -> Result<(), Doubt> {
    let ((source, machine), random, mut sources) =
        (kernel_and_machine(seed), Random::new(seed, "proof"), Sources::default());
    let (module, mut terms) = (checked(&source, &mut sources).kernel(None).unwrap(), Terms::new(never()));
    let arguments = module.signature.parameters.iter().map(|parameter| {
        let given = match parameter.name.as_str() {
            "n" => Given::Value(Value::scalar(Type::Word(32), &random.below(4).into())),
            _ if parameter.mode.is_slice() => Given::Length(random.within(3..=9)),
            // Wide products would take most of the time.
            _ if parameter.ty.innermost().bits() > Some(128) || random.one_in(4) => {
                Given::Value(random.value(parameter.ty.clone()))
            }
            _ => Given::Nothing,
        };
        Argument::new(&mut terms, parameter, &given)
    });
    let arguments = arguments.collect::<Result<Vec<_>, _>>()?;
    let mut runner = Runner::new(&mut terms, &module);
    let (outputs, ledger) =
        (runner.run(&Vec::from_iter(arguments.iter().map(Passed::Whole)))?, runner.ledger);
    let mut case =
        Case { module: &module, arguments: &arguments, terms: &mut terms, random: &random, source: &source };
    compared[0] += case.runs(outputs.unwrap_or_default(), ledger);

    let options = Options { effort: Effort(0), ..Options::default() };
    let Ok(built) = backend::compile(&module, &machine, &sources, &options) else { return Ok(()) };
    let mut processor = Processor::new(case.terms, &built.program, &machine);
    let (mut lanes, ledger) = (processor.run(&arguments)?, processor.ledger);
    compared[1] += case.runs(lanes.pop().unwrap_or_default(), ledger);
    Ok(())
}

struct Case<'a> {
    module: &'a Module,
    arguments: &'a [Argument],
    terms: &'a mut Terms,
    random: &'a Random,
    source: &'a str,
}

impl Case<'_> {
    /// The sum of some of their bits, which `choice` alone decides.
    fn checksum(&mut self, scalars: &[Term], choice: usize) -> Term {
        let (random, terms) = (Random::new(choice as u64, "checksum"), &mut *self.terms);
        let bits = Vec::from_iter(
            scalars.iter().flat_map(|&scalar| terms.split(scalar, 1)).filter(|_| random.one_in(2)),
        );
        bits.into_iter().fold(Term::FALSE, |sum, bit| terms.xor(sum, bit))
    }

    fn input(&self, term: Term) -> UBig {
        match (&self.terms[term].operator, self.terms[term].arguments.first()) {
            (Operator::Input(first), _) => self.random.bits(self.terms[term].width) << *first as usize,
            (_, inner) => inner.map_or(UBig::ZERO, |&inner| self.input(inner)),
        }
    }

    /// Gives the runs that were compared.
    fn runs(&mut self, outputs: Vec<Term>, ledger: Ledger) -> usize {
        let lost = ledger.gaps.iter().fold(Term::FALSE, |any, (gap, _)| self.terms.or(any, *gap));
        let sums = (0..CHECKSUMS).map(|choice| self.checksum(&outputs, choice));
        let goals = Vec::from_iter([lost, ledger.trapped].into_iter().chain(sums));
        let circuits =
            goals.iter().map(|&goal| self.terms.graph.whole(self.terms.bit(goal)).filter(|it| !it.has_reals));
        let Some(circuits) = circuits.collect::<Option<Vec<_>>>().filter(|_| self.terms.check().is_ok())
        else {
            return 0;
        };
        let mut count = 0;
        for _ in 0..RUNS {
            let scalars = self.arguments.iter().flat_map(|argument| &argument.scalars);
            let ones = scalars.fold(UBig::ZERO, |ones, &(_, term)| ones | self.input(term));
            let got = Vec::from_iter(circuits.iter().map(|whole| whole.circuit.is_met_by(&ones)));
            let values =
                Vec::from_iter(self.arguments.iter().map(|argument| argument.value(self.terms, &ones)));
            let wanted = match interpret::run_kernel(self.module, &values, 1 << 22) {
                _ if got[0] => continue,
                Err(interpret::Stopped::Trap { .. }) => vec![false, true],
                Err(_) => continue,
                Ok(finished) => {
                    let scalars = finished.outputs.iter().chain([&finished.result]).flat_map(|value| {
                        let mut memory = Memory::default();
                        memory.fill(self.terms, 0, &value.bytes);
                        inputs::scalars(self.terms, &memory, &value.ty, 0)
                    });
                    let scalars = Vec::from_iter(scalars);
                    let sums = (0..CHECKSUMS).map(|choice| {
                        let sum = self.checksum(&scalars, choice);
                        self.terms.literal(sum).unwrap().bit(0)
                    });
                    [false, false].into_iter().chain(sums).collect()
                }
            };
            assert_eq!(
                got[..wanted.len()],
                wanted,
                "{}\n{}",
                self.source,
                Vec::from_iter(values.iter().map(Value::to_string)).join("\n")
            );
            count += 1;
        }
        count
    }
}
