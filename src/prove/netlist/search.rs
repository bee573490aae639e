//! Chooses among a run on all inputs, a polynomial and the solver. Only the deadline depends on a clock.

use super::{Circuit, Search, Wire};
use crate::prove::Deadline;

/// The work of a run on all inputs is its gates times its cases. These are logarithms of it.
const INSTANT: u32 = 28;
const QUICK: u32 = 38;
const FEASIBLE: u32 = 46;

/// The solver's work is roughly its conflicts times the gates. The second is what it gets before a run that is slow.
const A_GLANCE: u64 = 1 << 20;
const BEFORE_A_RUN: u64 = 1 << 24;
const LEAST_CONFLICTS: u64 = 20;
const MOST_NARROWED_INPUTS: usize = 128;
const SAMPLED_GATES: usize = 1 << 24;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Effort {
    /// No solver.
    Slight,
    Glance,
    Full,
}

impl Circuit {
    pub fn search(self, effort: Effort, deadline: Deadline) -> Search {
        let rounds = if effort == Effort::Full { (SAMPLED_GATES / self.size()).clamp(1, 256) } else { 2 };
        match (self.sample(rounds), effort) {
            (Some(ones), _) => Search::Found(ones),
            _ if self.work() <= INSTANT => self.enumerate(deadline),
            (_, Effort::Slight) => Search::GaveUp,
            _ if let decided @ (Search::Found(_) | Search::Impossible) = self.expand() => decided,
            (_, Effort::Glance) => self.solve(self.conflicts_in(A_GLANCE), deadline),
            (_, Effort::Full) => self.narrow(deadline),
        }
    }

    fn conflicts_in(&self, work: u64) -> u64 {
        LEAST_CONFLICTS.max(work / self.size() as u64)
    }

    pub fn can_be_run(&self) -> bool {
        self.work() <= FEASIBLE
    }

    fn work(&self) -> u32 {
        self.size().ilog2() + self.inputs().len() as u32
    }

    /// First fixes the inputs that can have only one value, such as the high bits of a number that is assumed small.
    fn narrow(mut self, deadline: Deadline) -> Search {
        let (inputs, mut fixed) = (self.inputs(), Vec::new());
        if inputs.len() <= MOST_NARROWED_INPUTS {
            for input in inputs.into_iter().rev().take_while(|_| !deadline.has_passed()) {
                if let Some(value) =
                    [false, true].into_iter().find(|&it| self.given(input, !it).goal == Wire::ZERO)
                {
                    self = self.given(input, value);
                    fixed.push((input, value));
                }
            }
        }
        let outcome = match self.work() {
            ..=QUICK => self.enumerate(deadline),
            work if work <= FEASIBLE => match self.solve(self.conflicts_in(BEFORE_A_RUN), deadline) {
                Search::GaveUp => self.enumerate(deadline),
                decided => decided,
            },
            _ => self.solve(u64::MAX, deadline),
        };
        fixed.into_iter().fold(outcome, |outcome, (input, value)| outcome.given(input, value))
    }
}

#[test]
fn each_method_finds_the_one_input_of_a_product() {
    use crate::prove::operator::Arithmetic;
    let deadline = Deadline::after(std::time::Duration::MAX);
    // The square of a prime of 11 bits, and a number with no two factors of that width.
    for (product, expected) in
        [(2039 * 2039, Search::Found((2039u32 << 11 | 2039).into())), (4_157_497, Search::Impossible)]
    {
        let circuit = || {
            let mut netlist = super::Netlist::default();
            let mut number = |first: u32| {
                Vec::from_iter(
                    (0..22).map(|bit| if bit < 11 { netlist.input(first + bit) } else { Wire::ZERO }),
                )
            };
            let (a, b, wanted) =
                (number(0), number(11), (0..22).map(|bit| Wire::ZERO.negated_if(product >> bit & 1 == 1)));
            let got = netlist.arithmetic(&Arithmetic::Multiply, &a, &b);
            let goal = netlist.arithmetic(&Arithmetic::Equal, &got, &Vec::from_iter(wanted))[0];
            netlist.circuit(goal)
        };
        assert_eq!(circuit().enumerate(deadline), expected);
        assert_eq!(circuit().solve(u64::MAX, deadline), expected);
        assert_eq!(circuit().narrow(deadline), expected);
        assert_eq!(circuit().solve(1, deadline), Search::GaveUp);
    }
}

#[test]
fn the_methods_agree_on_any_gates() {
    let (deadline, mut met, mut expanded) = (Deadline::after(std::time::Duration::MAX), 0, 0);
    for seed in 0..400 {
        let (random, mut netlist) = (crate::generated::Random::new(seed, "gates"), super::Netlist::default());
        let mut wires = Vec::from_iter((0..random.within(2..=14)).map(|number| netlist.input(number)));
        let any = |wires: &[Wire]| random.pick(wires).negated_if(random.one_in(2));
        for _ in 0..25 {
            let (a, b) = (any(&wires), any(&wires));
            wires.push(if random.one_in(2 + seed as u32 % 8) {
                netlist.and(a, b)
            } else {
                netlist.xor(a, b)
            });
        }
        let goal = (0..random.within(2..=5)).fold(Wire::ONE, |goal, _| netlist.and(goal, any(&wires)));
        let circuit = netlist.circuit(goal);
        let is_possible = (0..1u32 << circuit.inputs().len()).any(|case| {
            let ones = (0..).zip(circuit.inputs()).map(|(bit, input)| (case >> bit & 1) << input);
            circuit.is_met_by(&ones.sum::<u32>().into())
        });
        met += u32::from(is_possible);
        expanded += u32::from(circuit.expand() != Search::GaveUp);
        for outcome in [circuit.enumerate(deadline), circuit.solve(u64::MAX, deadline), circuit.expand()] {
            match outcome {
                Search::Found(ones) => assert!(circuit.is_met_by(&ones), "seed {seed}"),
                Search::Impossible => assert!(!is_possible, "seed {seed}"),
                Search::GaveUp => {}
            }
        }
    }
    assert!((50..380).contains(&met) && expanded > 100, "{met}, {expanded}");
}
