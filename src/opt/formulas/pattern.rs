//! Matches a formula against code: by structure, up to the order and grouping of operands, and by value
//! wherever a part of the formula lies in a [`Family`].

use std::sync::Arc;

use dashu_int::UBig;
use rustc_hash::FxHashMap;

use super::chains::{self, Term};
use super::families::{Cuts, Family, Region};
use super::spellings::Spelling;
use crate::ir::{BlockId, Flow, Formula, Function, Gather, Op, Run, Type, Value};
use crate::opt::possible_bits;
use crate::opt::simplify::Globals;

/// How many partial matches one search may try, for each step of its formula.
const TRIES_A_STEP: usize = 256;

/// The code that is searched.
pub struct Subject<'a> {
    pub function: &'a Function,
    pub globals: &'a Globals,
    pub block: BlockId,
    pub uses: &'a [u32],
    pub homes: &'a [Option<BlockId>],
    pub possible: &'a [UBig],
    pub cuts: &'a Cuts,
}

impl Subject<'_> {
    pub fn terms(&self, root: Value) -> Vec<Term> {
        chains::terms(self.function, root, |link| self.uses[link.index()] == 1 && self.is_local(link))
    }

    /// Whether `value` has the type that `formula` calls `ty`. The two number their fields differently.
    pub fn has_type(&self, value: Value, ty: Type, formula: &Formula) -> bool {
        match (self.function[value].ty.field(), ty.field()) {
            (Some(own), Some(other)) => self.globals.fields[own.index()] == formula.fields[other.index()],
            _ => self.function[value].ty == ty,
        }
    }

    /// Work in another block may have been moved out of a loop, and is left there.
    fn is_local(&self, value: Value) -> bool {
        self.homes.get(value.index()).is_some_and(|home| home.is_none_or(|home| home == self.block))
    }
}

pub struct Match {
    pub formula: Arc<Formula>,
    pub inputs: Vec<Operand>,
    /// A constant that is XORed into the result.
    pub flipped: UBig,
    /// The terms of the chain that it leaves.
    pub rest: Vec<Term>,
}

#[derive(Clone, PartialEq)]
pub enum Operand {
    Value(Value),
    Constant(UBig, Type),
    /// Terms that have yet to be joined.
    Chain(Op, Vec<Term>),
}

impl Operand {
    pub fn values(&self) -> Vec<Value> {
        match self {
            Operand::Value(value) => vec![*value],
            Operand::Constant(..) => Vec::new(),
            Operand::Chain(_, terms) => terms.iter().map(|term| term.value).collect(),
        }
    }
}

/// In each, the formula's side comes first.
#[derive(Clone)]
enum Goal {
    Same(Value, Value),
    /// Tried once the structures have differed.
    Equivalent(Value, Value),
    /// Each wanted term takes an offered one. Only the chain at the root may leave some.
    Terms {
        link: Op,
        wanted: Vec<Term>,
        offered: Vec<Term>,
        is_root: bool,
    },
}

/// A partial match.
#[derive(Clone, Default)]
struct State {
    goals: Vec<Goal>,
    bound: FxHashMap<Value, Operand>,
    flipped: UBig,
    rest: Vec<Term>,
}

impl State {
    /// The last goal is pursued first.
    fn with(&self, goals: impl IntoIterator<Item = Goal>) -> State {
        let mut state = self.clone();
        state.goals.extend(goals);
        state
    }

    fn bind(mut self, own: Value, operand: Operand) -> Option<State> {
        self.bound.insert(own, operand.clone()).is_none_or(|earlier| earlier == operand).then_some(self)
    }

    fn spelled(&self, region: &Region, spelling: &Spelling) -> State {
        self.with(region.sources.iter().zip(&spelling.sources).map(|(&own, &value)| Goal::Same(own, value)))
    }
}

pub struct Pattern {
    pub formula: Arc<Formula>,
    uses: Vec<u32>,
    /// By the value that ends them.
    regions: Vec<Vec<Region>>,
}

impl Pattern {
    pub fn new(formula: &Arc<Formula>) -> Pattern {
        let function = &formula.function;
        let possible = possible_bits(function, &Flow::of(function));
        let mut regions: Vec<Vec<Region>> = function.instructions.iter().map(|_| Vec::new()).collect();
        // A region's inner values need none of their own.
        let mut is_reached = vec![false; regions.len()];
        is_reached[formula.results[0].index()] = true;
        for &value in function[Function::ENTRY].body.iter().rev() {
            if !is_reached[value.index()] {
                continue;
            }
            let found =
                Family::ALL.into_iter().filter_map(|family| Region::of(formula, value, family, &possible));
            let is_root = value == formula.results[0];
            let own: Vec<Region> = found.filter(|region| is_root || region.code.operations() > 1).collect();
            let next = own.iter().flat_map(|region| &region.sources);
            next.chain(function[value].arguments.iter().filter(|_| own.is_empty()))
                .for_each(|next| is_reached[next.index()] = true);
            regions[value.index()] = own;
        }
        Pattern { formula: formula.clone(), uses: function.use_counts(), regions }
    }

    pub fn regions(&self) -> impl Iterator<Item = &Region> + Clone {
        self.regions.iter().flatten()
    }

    /// A match for all of `root`.
    pub fn find(&self, subject: &Subject, root: Value) -> Option<Match> {
        let own = self.formula.results[0];
        subject.has_type(root, self.formula.ty(), &self.formula).then_some(())?;
        let by_structure = self.search(subject, self.by_structure(subject, own, root, &State::default()));
        by_structure.or_else(|| self.find_by_value(subject, &[Term::plus(root)]))
    }

    /// A match for some `terms` of the chain that ends in `root`.
    pub fn find_among(&self, subject: &Subject, root: Value, link: &Op, terms: &[Term]) -> Option<Match> {
        let own = self.formula.results[0];
        subject.has_type(root, self.formula.ty(), &self.formula).then_some(())?;
        let by_structure = (chains::link(&self.formula.function, own).as_ref() == Some(link)).then(|| {
            let goal = Goal::Terms {
                link: link.clone(),
                wanted: self.terms(own),
                offered: terms.to_vec(),
                is_root: true,
            };
            self.search(subject, vec![State::default().with([goal])])
        });
        by_structure.flatten().or_else(|| (*link == Op::Xor).then(|| self.find_by_value(subject, terms))?)
    }

    fn find_by_value(&self, subject: &Subject, terms: &[Term]) -> Option<Match> {
        let values: Vec<Value> = terms.iter().map(|term| term.value).collect();
        self.regions[self.formula.results[0].index()].iter().find_map(|region| {
            let states = subject.spellings(region, &values).into_iter().map(|spelling| {
                let left = (0..terms.len()).filter(|at| !spelling.taken.contains(at));
                let rest = left.map(|at| terms[at]).collect();
                State { flipped: spelling.flipped.clone(), rest, ..State::default() }
                    .spelled(region, &spelling)
            });
            self.search(subject, states.collect())
        })
    }

    /// Depth first, from the first of `states`.
    fn search(&self, subject: &Subject, mut states: Vec<State>) -> Option<Match> {
        states.reverse();
        for _ in 0..TRIES_A_STEP * self.formula.operations() {
            let mut state = states.pop()?;
            let ways = match state.goals.pop() {
                Some(Goal::Same(own, value)) => self.same(subject, own, value, state),
                Some(Goal::Equivalent(own, value)) => self.equivalent(subject, own, value, &state),
                Some(Goal::Terms { link, wanted, offered, is_root }) => {
                    self.assign(subject, link, wanted, offered, is_root, state)
                }
                None => {
                    let inputs =
                        self.formula.function.parameters().iter().map(|input| state.bound.remove(input));
                    let (formula, inputs) = (self.formula.clone(), inputs.collect::<Option<_>>()?);
                    return Some(Match { formula, inputs, flipped: state.flipped, rest: state.rest });
                }
            };
            states.extend(ways.into_iter().rev());
        }
        None
    }

    fn same(&self, subject: &Subject, own: Value, value: Value, state: State) -> Vec<State> {
        // The result of an earlier match is a term of the same chain, and so has the right type.
        let is_pending = value.index() >= subject.function.instructions.len();
        let is_known = state.bound.contains_key(&own) || self.is_input(own);
        if !is_pending && !subject.has_type(value, self.formula.function[own].ty, &self.formula) {
            return Vec::new();
        }
        match state.bind(own, Operand::Value(value)) {
            Some(state) if is_known => vec![state],
            Some(state) if subject.is_local(value) => {
                let mut ways = self.by_structure(subject, own, value, &state);
                let has_regions = !self.regions[own.index()].is_empty();
                ways.extend(has_regions.then(|| state.with([Goal::Equivalent(own, value)])));
                ways
            }
            _ => Vec::new(),
        }
    }

    fn equivalent(&self, subject: &Subject, own: Value, value: Value, state: &State) -> Vec<State> {
        let mut ways = Vec::new();
        for region in &self.regions[own.index()] {
            let exact =
                subject.spellings(region, &[value]).into_iter().filter(|found| found.flipped.is_zero());
            ways.extend(exact.map(|spelling| state.spelled(region, &spelling)));
        }
        ways
    }

    fn by_structure(&self, subject: &Subject, own: Value, value: Value, state: &State) -> Vec<State> {
        let function = &self.formula.function;
        let ((own_op, own_arguments), (op, arguments)) = (function.parts(own), subject.function.parts(value));
        let pairwise = |arguments: &[Value]| {
            state.with(own_arguments.iter().zip(arguments).map(|(&own, &value)| Goal::Same(own, value)))
        };
        let link = chains::link(function, own)
            .filter(|link| chains::link(subject.function, value).as_ref() == Some(link));
        match (own_op, op) {
            _ if let Some(link) = link => {
                let (wanted, offered) = (self.terms(own), subject.terms(value));
                vec![state.with([Goal::Terms { link, wanted, offered, is_root: false }])]
            }
            (Op::Data(own), Op::Data(id)) => {
                let is_same = self.formula.data[own.index()].bytes == subject.globals.data[id.index()].bytes;
                is_same.then(|| state.clone()).into_iter().collect()
            }
            // A shift by a constant has become a gather.
            (_, Op::Gather(gather))
                if let Some(count) = count_of(own_op, gather, subject.function.bits(arguments[0])) =>
            {
                let (input, ty) = (own_arguments[1], function[own_arguments[1]].ty);
                let fits = self.is_input(input) && count.checked_shr(ty.bits()).unwrap_or(0) == 0;
                let state = pairwise(arguments).bind(input, Operand::Constant(count.into(), ty));
                state.filter(|_| fits).into_iter().collect()
            }
            _ if own_op != op => Vec::new(),
            _ if op.is_commutative() => vec![pairwise(arguments), pairwise(&[arguments[1], arguments[0]])],
            _ => vec![pairwise(arguments)],
        }
    }

    /// The ways to find a term for the first that is wanted.
    fn assign(
        &self,
        subject: &Subject,
        link: Op,
        wanted: Vec<Term>,
        offered: Vec<Term>,
        is_root: bool,
        state: State,
    ) -> Vec<State> {
        let Some((first, others)) = wanted.split_first() else {
            return match is_root {
                true => vec![State { rest: offered, ..state }],
                false => offered.is_empty().then_some(state).into_iter().collect(),
            };
        };
        if others.is_empty() && offered.len() > 1 && !is_root {
            // An input that is used only here takes all that is left.
            let is_free = self.is_input(first.value) && self.uses[first.value.index()] == 1;
            let sign = |term: Term| Term { is_subtracted: term.is_subtracted != first.is_subtracted, ..term };
            let terms: Vec<Term> = offered.into_iter().map(sign).collect();
            let can_join = is_free && terms.iter().any(|term| !term.is_subtracted);
            return state
                .bind(first.value, Operand::Chain(link, terms))
                .filter(|_| can_join)
                .into_iter()
                .collect();
        }
        let goal = |wanted: &[Term], offered| Goal::Terms {
            link: link.clone(),
            wanted: wanted.to_vec(),
            offered,
            is_root,
        };
        let ways = offered.iter().enumerate().filter_map(|(at, &term)| {
            let left = [&offered[..at], &offered[at + 1..]].concat();
            if offered.len() < wanted.len() {
                // Links that other code needs too are opened only when there are too few terms.
                let opens =
                    subject.is_local(term.value) && chains::link(subject.function, term.value)? == link;
                opens.then(|| {
                    state.with([goal(&wanted, [&left[..], &chains::open(subject.function, term)].concat())])
                })
            } else {
                (term.is_subtracted == first.is_subtracted)
                    .then(|| state.with([goal(others, left), Goal::Same(first.value, term.value)]))
            }
        });
        ways.collect()
    }

    /// Inputs match anything, and so come last; those that are used once come last of all.
    fn terms(&self, root: Value) -> Vec<Term> {
        let mut terms = chains::terms(&self.formula.function, root, |link| self.uses[link.index()] == 1);
        terms.sort_by_key(|term| {
            (self.is_input(term.value), self.uses[term.value.index()] == 1, !term.is_subtracted)
        });
        terms
    }

    fn is_input(&self, own: Value) -> bool {
        self.formula.function[own].op == Op::Parameter
    }
}

/// The count with which the shift or rotation `op` does what `gather` does to a word of `width` bits.
fn count_of(op: &Op, gather: &Gather, width: u32) -> Option<u32> {
    let &[low, high] = gather.runs() else { return None };
    let (bottom, top) = (Run::of(0, 0, high.length), Run::of(0, high.length, low.length));
    let (expected, count) = match op {
        Op::ShiftLeft => ([Run::zeros(low.length), bottom], low.length),
        Op::ShiftRight => ([top, Run::zeros(high.length)], high.length),
        Op::RotateLeft => ([top, bottom], low.length),
        Op::RotateRight => ([top, bottom], high.length),
        _ => return None,
    };
    ([low, high] == expected && gather.bits() == width).then_some(count)
}
