//! Proves comparisons from the branches and checks that control has passed.
//!
//! A word becomes a linear form over the integers, where its arithmetic is shown not to wrap. A goal
//! `form >= 0` is proven by cancelling its terms against known facts, as in Fourier-Motzkin elimination.
//! The search is bounded, and giving up only leaves a check in place.

use dashu_int::UBig;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::loops::nest::{Carried, Evolution};
use super::simplify::possible_bits;
use crate::data::bits;
use crate::ir::{BlockId, Comparison, Exit, Extent, Flow, Function, Op, Run, Value};

const WIDEST: u32 = 40;
const MOST_FACTS: usize = 24;
const MOST_BLOCKS: usize = 64;
const FORM_DEPTH: u32 = 6;
const SEARCH_DEPTH: u32 = 4;
const SEARCH_STEPS: u32 = 300;

/// A block, and how many of its instructions have run.
pub type Point = (BlockId, usize);

/// An unknown: a word, shifted right.
type Atom = (Value, u32);

#[derive(Clone, Default, PartialEq)]
struct Form {
    terms: SmallVec<[(Atom, i128); 4]>,
    constant: i128,
}

impl Form {
    fn constant(constant: i128) -> Form {
        Form { constant, ..Form::default() }
    }

    fn atom(atom: Atom) -> Form {
        Form { terms: [(atom, 1)].into_iter().collect(), constant: 0 }
    }

    /// `self + factor * other`.
    fn plus(&self, factor: i128, other: &Form) -> Option<Form> {
        let mut sum = self.clone();
        sum.constant = sum.constant.checked_add(other.constant.checked_mul(factor)?)?;
        for &(atom, coefficient) in &other.terms {
            let added = coefficient.checked_mul(factor)?;
            match sum.terms.iter_mut().find(|term| term.0 == atom) {
                Some(term) => term.1 = term.1.checked_add(added)?,
                None => sum.terms.push((atom, added)),
            }
        }
        sum.terms.retain(|term| term.1 != 0);
        Some(sum)
    }

    /// `self - other - gap`.
    fn exceeding(&self, other: &Form, gap: i128) -> Option<Form> {
        self.plus(-1, other)?.plus(-1, &Form::constant(gap))
    }

    fn coefficient(&self, atom: Atom) -> i128 {
        self.terms.iter().find(|term| term.0 == atom).map_or(0, |term| term.1)
    }
}

pub struct Prover<'a> {
    function: &'a Function,
    flow: &'a Flow,
    possible: Vec<UBig>,
    /// The checks of each block, with their positions.
    checks: Vec<Vec<(usize, Value)>>,
    /// What holds of a loop's parameter on every trip.
    invariants: FxHashMap<Value, Vec<Form>>,
    steps: u32,
}

impl<'a> Prover<'a> {
    pub fn new(function: &'a Function, flow: &'a Flow) -> Self {
        let checks = function.blocks.iter().map(|block| {
            let checks = block
                .body
                .iter()
                .enumerate()
                .filter(|(_, value)| matches!(function[**value].op, Op::TrapIf(_)));
            checks.map(|(position, &check)| (position, function[check].arguments[0])).collect()
        });
        let (possible, checks) = (possible_bits(function, flow), checks.collect());
        let mut prover =
            Prover { function, flow, possible, checks, invariants: FxHashMap::default(), steps: 0 };
        for evolution in flow.loops.iter().filter_map(|shape| Evolution::of(function, flow, shape)) {
            for &carried in &evolution.carried {
                let invariants = prover.find_invariants(&evolution, carried).unwrap_or_default();
                prover.invariants.insert(carried.parameter, invariants);
            }
        }
        prover
    }

    /// Whether `condition` is known to be `outcome` at `point`.
    pub fn proves(&mut self, condition: Value, outcome: bool, point: Point) -> bool {
        let passed = self.passed(point);
        passed.contains(&(condition, outcome)) || {
            let facts = self.facts(&passed);
            self.decide(condition, outcome, &facts, FORM_DEPTH)
        }
    }

    /// Whether an access of `size` at `point` would lie inside its object.
    pub fn is_inside(&mut self, pointer: Value, size: u32, extent: Extent, point: Point) -> bool {
        let (function, facts) = (self.function, self.facts(&self.passed(point)));
        let start = function.offsets(pointer).try_fold(Form::default(), |sum, offset| {
            let signed = function.small_constant(offset).map(|bytes| Form::constant((bytes as i32).into()));
            sum.plus(1, &signed.unwrap_or_else(|| self.form(offset, &facts, FORM_DEPTH)))
        });
        let count = extent.count.map_or(Form::constant(1), |count| Form::atom((count, 0)));
        start.zip(Form::default().plus(extent.bytes.into(), &count)).is_some_and(|(start, end)| {
            self.exceeds(&start, &Form::default(), 0, &facts)
                && self.exceeds(&end, &start, size.into(), &facts)
        })
    }

    fn decide(&mut self, condition: Value, outcome: bool, facts: &[Form], depth: u32) -> bool {
        match self.function.parts(condition) {
            _ if depth == 0 => false,
            (op @ (Op::And | Op::Or), &[a, b]) if (*op == Op::And) == outcome => {
                self.decide(a, outcome, facts, depth - 1) && self.decide(b, outcome, facts, depth - 1)
            }
            (Op::And | Op::Or, &[a, b]) => {
                self.decide(a, outcome, facts, depth - 1) || self.decide(b, outcome, facts, depth - 1)
            }
            _ => match self.comparison(condition, outcome, facts) {
                Some((Comparison::Less, a, b)) => self.exceeds(&b, &a, 1, facts),
                Some((Comparison::LessOrEqual, a, b)) => self.exceeds(&b, &a, 0, facts),
                Some((Comparison::NotEqual, a, b)) => {
                    self.exceeds(&b, &a, 1, facts) || self.exceeds(&a, &b, 1, facts)
                }
                _ => false,
            },
        }
    }

    /// The conditions known at `point`, nearest first.
    fn passed(&self, (block, position): Point) -> Vec<(Value, bool)> {
        let mut passed = Vec::new();
        for above in std::iter::successors(Some(block), |&below| self.flow.dominator(below)).take(MOST_BLOCKS)
        {
            let checks = &self.checks[above.index()];
            let run = if above == block {
                checks.partition_point(|check| check.0 < position)
            } else {
                checks.len()
            };
            passed.extend(checks[..run].iter().rev().take(MOST_FACTS / 2).map(|check| (check.1, false)));
            if let &[only] = self.flow.predecessors(above) {
                passed.extend(self.taken(only, above));
            }
        }
        passed.truncate(MOST_FACTS);
        let mut next = 0;
        while let Some(&(condition, outcome)) = passed.get(next).filter(|_| next < 2 * MOST_FACTS) {
            if let (Op::And, parts, true) | (Op::Or, parts, false) =
                (&self.function[condition].op, &self.function[condition].arguments, outcome)
            {
                passed.extend(parts.iter().map(|&part| (part, outcome)));
            }
            next += 1;
        }
        passed
    }

    /// The condition that leads from one block to the next.
    fn taken(&self, from: BlockId, to: BlockId) -> Option<(Value, bool)> {
        match &self.function[from].exit {
            Exit::Branch(condition, [taken, other]) if taken.target != other.target => {
                Some((*condition, taken.target == to))
            }
            _ => None,
        }
    }

    /// Forms that are not negative. Earlier facts help to read later ones.
    fn facts(&mut self, passed: &[(Value, bool)]) -> Vec<Form> {
        let mut facts = Vec::new();
        for &(condition, outcome) in passed.iter().rev() {
            let Some((comparison, a, b)) = self.comparison(condition, outcome, &facts) else { continue };
            let learnt = match comparison {
                Comparison::Less => [b.exceeding(&a, 1), None],
                Comparison::LessOrEqual => [b.exceeding(&a, 0), None],
                Comparison::Equal => [b.exceeding(&a, 0), a.exceeding(&b, 0)],
                Comparison::NotEqual if self.exceeds(&b, &a, 0, &facts) => [b.exceeding(&a, 1), None],
                Comparison::NotEqual if self.exceeds(&a, &b, 0, &facts) => [a.exceeding(&b, 1), None],
                _ => continue,
            };
            facts.extend(learnt.into_iter().flatten());
        }
        facts
    }

    /// The unsigned comparison that holds when `condition` is `outcome`.
    fn comparison(
        &mut self,
        condition: Value,
        outcome: bool,
        facts: &[Form],
    ) -> Option<(Comparison, Form, Form)> {
        if let (Op::Gather(_), &[_]) = self.function.parts(condition) {
            let (bit, truth) = (self.form(condition, facts, FORM_DEPTH), Form::constant(outcome.into()));
            return Some((Comparison::Equal, bit, truth));
        }
        let (&Op::Compare(comparison), &[a, b]) = self.function.parts(condition) else { return None };
        if comparison.is_signed() || !self.is_small(a) || !self.is_small(b) {
            return None;
        }
        let (a, b) = (self.form(a, facts, FORM_DEPTH), self.form(b, facts, FORM_DEPTH));
        Some(if outcome { (comparison, a, b) } else { (comparison.opposite(), b, a) })
    }

    fn is_small(&self, value: Value) -> bool {
        self.function[value].ty.is_word() && bits::length(&self.possible[value.index()]) <= WIDEST
    }

    /// The value of a small word.
    fn form(&mut self, value: Value, facts: &[Form], depth: u32) -> Form {
        if let Some(constant) = self.function.constant(value) {
            return Form::constant(bits::low_u64(constant).into());
        }
        self.unwrapped(value, facts, depth).unwrap_or(Form::atom((value, 0)))
    }

    fn unwrapped(&mut self, value: Value, facts: &[Form], depth: u32) -> Option<Form> {
        let (depth, (op, arguments)) = (depth.checked_sub(1)?, self.function.parts(value));
        if !arguments.iter().all(|&argument| self.is_small(argument)) {
            return None;
        }
        let exact = match (op, arguments) {
            (Op::Add, &[a, b]) => self.form(a, facts, depth).plus(1, &self.form(b, facts, depth))?,
            (Op::Subtract, &[a, b]) => self.form(a, facts, depth).plus(-1, &self.form(b, facts, depth))?,
            (Op::Multiply, &[a, b]) => {
                Form::default().plus(self.function.small_constant(b)?.into(), &self.form(a, facts, depth))?
            }
            (Op::Gather(gather), _) if gather.pieces() <= 2 => {
                return Run::positioned(gather.runs_of(arguments)).try_fold(
                    Form::default(),
                    |sum, (position, run)| match run.source {
                        Some(source) => {
                            sum.plus(1 << position.min(WIDEST), &self.bit_range(source, run, facts, depth)?)
                        }
                        None => Some(sum),
                    },
                );
            }
            _ => return None,
        };
        // Adding a large constant is how a small one is subtracted.
        let modulus = Form::constant(1 << self.function.bits(value).min(100));
        [Some(exact.clone()), exact.plus(-1, &modulus)].into_iter().flatten().find(|form| {
            self.exceeds(form, &Form::default(), 0, facts) && self.exceeds(&modulus, form, 1, facts)
        })
    }

    fn bit_range(&mut self, source: Value, run: Run<Value>, facts: &[Form], depth: u32) -> Option<Form> {
        let (whole, end) = (self.form(source, facts, depth), (run.from + run.length).min(WIDEST));
        let low = if run.from == 0 { whole.clone() } else { Form::atom((source, run.from)) };
        if self.exceeds(&Form::constant(1 << end), &whole, 1, facts) {
            return Some(low);
        }
        // Only the source's own value ties the two shifted unknowns together.
        let low = if run.from == 0 { Form::atom((source, 0)) } else { low };
        low.plus(-(1 << run.length.min(WIDEST)), &Form::atom((source, end)))
    }

    /// Whether `a >= b + gap`.
    fn exceeds(&mut self, a: &Form, b: &Form, gap: i128, facts: &[Form]) -> bool {
        self.steps = SEARCH_STEPS;
        a.exceeding(b, gap)
            .is_some_and(|goal| (0..=SEARCH_DEPTH).any(|depth| self.search(&goal, facts, depth)))
    }

    fn search(&mut self, goal: &Form, facts: &[Form], depth: u32) -> bool {
        let least = goal.terms.iter().try_fold(goal.constant, |sum, &(atom, coefficient)| {
            sum.checked_add(coefficient.min(0).checked_mul(self.greatest(atom))?)
        });
        if least.is_some_and(|least| least >= 0) {
            return true;
        }
        if depth == 0 {
            return false;
        }
        for &(atom, coefficient) in &goal.terms {
            for fact in facts.iter().chain(&self.axioms(atom)) {
                let known = fact.coefficient(atom);
                if known.signum() != coefficient.signum() || self.steps == 0 {
                    continue;
                }
                self.steps -= 1;
                // Over the integers, `k * goal > -k` is enough.
                let rest = Form::constant(known.abs() - 1)
                    .plus(known.abs(), goal)
                    .and_then(|scaled| scaled.plus(-coefficient.abs(), fact));
                if rest.is_some_and(|rest| self.search(&rest, facts, depth - 1)) {
                    return true;
                }
            }
        }
        false
    }

    fn greatest(&self, (value, shift): Atom) -> i128 {
        bits::low_u64(&(&self.possible[value.index()] >> shift as usize)).into()
    }

    /// What is true of an unknown wherever it is defined.
    fn axioms(&self, atom @ (value, shift): Atom) -> Vec<Form> {
        let this = Form::atom(atom);
        let quotient = |dividend: Value, divisor: i128| {
            let remainder = Form::atom((dividend, 0)).plus(-divisor, &this);
            [
                remainder.as_ref().and_then(|remainder| Form::constant(divisor).exceeding(remainder, 1)),
                remainder,
            ]
        };
        let divisor =
            |value: Value| self.function.small_constant(value).filter(|&divisor| divisor > 0).map(i128::from);
        let axioms = match self.function.parts(value) {
            _ if shift > 0 => quotient(value, 1 << shift.min(WIDEST)),
            (Op::Divide { signed: false }, &[a, b])
                if self.is_small(a)
                    && let Some(divisor) = divisor(b) =>
            {
                quotient(a, divisor)
            }
            (Op::Remainder { signed: false }, &[_, b]) if let Some(divisor) = divisor(b) => {
                [Form::constant(divisor).exceeding(&this, 1), None]
            }
            _ => return self.invariants.get(&value).cloned().unwrap_or_default(),
        };
        axioms.into_iter().flatten().collect()
    }

    /// Bounds on a loop's parameter that hold on entry, and that each trip keeps.
    fn find_invariants(&mut self, evolution: &Evolution, carried: Carried) -> Option<Vec<Form>> {
        let (function, header, entrance) = (self.function, evolution.shape.header, evolution.entrance);
        let (Carried { parameter, start, next: Some(next) }, &[latch]) =
            (carried, &evolution.shape.latches[..])
        else {
            return None;
        };
        let steps = matches!(function.parts(next), (Op::Add | Op::Subtract, [from, _]) if *from == parameter);
        if !steps || !self.is_small(parameter) {
            return None;
        }
        let [on_entry, on_return] = [entrance, latch].map(|block| {
            self.taken(block, header)
                .into_iter()
                .chain(self.passed((block, function[block].body.len())))
                .collect::<Vec<_>>()
        });

        // The bounds worth trying are the start, and whatever fixed value the loop compares its counter with.
        let is_counter = |side: &Value| [parameter, next].contains(side);
        let sides = on_return.iter().map(|&(condition, _)| &function[condition].arguments);
        // A test of what is left, `step <= end - counter`, compares it with `end`.
        let differences = sides.clone().flatten().filter(|&&side| function[side].op == Op::Subtract);
        let compared = sides.chain(differences.map(|&side| &function[side].arguments));
        let compared = compared.filter(|sides| sides.iter().any(is_counter));
        let is_fixed = |&bound: &Value| self.is_small(bound) && !evolution.defines(bound);
        let bounds: Vec<Value> = compared.flatten().copied().chain([start]).filter(is_fixed).collect();
        let entry_facts = self.facts(&on_entry);
        let (this, first) = (Form::atom((parameter, 0)), self.form(start, &entry_facts, FORM_DEPTH));
        let mut proven = Vec::new();
        for bound in bounds {
            let bound = self.form(bound, &entry_facts, FORM_DEPTH);
            for (sign, gap) in [(-1, 1), (-1, 0), (1, 1), (1, 0)] {
                let claim = |value: &Form| Form::constant(-gap).plus(sign, &value.exceeding(&bound, 0)?);
                if !self.exceeds(&claim(&first)?, &Form::default(), 0, &entry_facts) {
                    continue;
                }
                self.invariants.insert(parameter, [&proven[..], &[claim(&this)?]].concat());
                let facts = self.facts(&on_return);
                let following = self.form(next, &facts, FORM_DEPTH);
                if self.exceeds(&claim(&following)?, &Form::default(), 0, &facts) {
                    proven.push(claim(&this)?);
                }
            }
        }
        Some(proven)
    }
}
