//! Calls, branches and loops in a symbolic run.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::state::{Held, Plan, State};
use super::{Runner, word};
use crate::data::TrapKind;
use crate::diagnostics::Span;
use crate::ir::{BlockId, Edge, Exit, Function, FunctionId, Op, Value};
use crate::prove::Doubt;
use crate::prove::netlist::{Effort, Search};
use crate::prove::terms::Term;

/// A loop is followed through so many tests that depend on the inputs.
const MOST_TESTS: u32 = 1024;
/// After so many, only each power of two is asked whether any input gets there.
const CHECKED_TESTS: u32 = 64;

/// One call of a function.
struct Activation<'a> {
    function: &'a Function,
    plan: Rc<Plan>,
    /// By their turns.
    waiting: BTreeMap<usize, (BlockId, State)>,
    /// For each header, the tests since its loop was entered.
    tests: FxHashMap<BlockId, u32>,
}

impl Runner<'_> {
    /// The state that returns has the results as its values. `None` if no run returns.
    pub(super) fn call(
        &mut self,
        id: FunctionId,
        mut state: State,
        passed: Vec<Held>,
    ) -> Result<Option<State>, Doubt> {
        let function = self.module.function(id);
        state.values = self.frame(id)?;
        function
            .parameters()
            .iter()
            .zip(passed)
            .for_each(|(parameter, held)| state.values[parameter.index()] = held);
        let plan = self.plans.entry(id).or_insert_with(|| Rc::new(Plan::of(function))).clone();
        let waiting = BTreeMap::from([(0, (Function::ENTRY, state))]);
        let (mut this, mut returned) =
            (Activation { function, plan, waiting, tests: FxHashMap::default() }, None::<State>);
        'states: while let Some((_, (block, mut state))) = this.waiting.pop_first() {
            self.terms.check().map_err(|doubt| this.blame(doubt))?;
            for &value in &function[block].body {
                let held = self
                    .execute(function, &function[value], &mut state)
                    .map_err(|doubt| this.blame(doubt))?;
                let Some(held) = held else { continue 'states };
                state.values[value.index()] = held;
            }
            match &function[block].exit {
                Exit::Jump(edge) => self.follow(&mut this, block, edge, state),
                Exit::Branch(condition, edges) => {
                    let condition = word(&state.values[condition.index()]);
                    self.branch(&mut this, block, condition, edges, state)?
                }
                Exit::Trap(kind, _) => self.stop(&state, *kind, Term::TRUE),
                Exit::Return(results) => {
                    state.values =
                        results.iter().map(|result| state.values[result.index()].clone()).collect();
                    match &mut returned {
                        Some(earlier) => earlier.merge(self.terms, state, |_| true),
                        None => returned = Some(state),
                    }
                }
                Exit::Unreachable => self.ledger.gap(self.terms, state.path.condition(), Doubt::Unconfirmed),
            }
        }
        Ok(returned)
    }

    fn follow(&mut self, this: &mut Activation, from: BlockId, edge: &Edge, mut state: State) {
        let passed =
            Vec::from_iter(edge.arguments.iter().map(|argument| state.values[argument.index()].clone()));
        let (to, plan) = (edge.target, &this.plan);
        this.function[to]
            .parameters
            .iter()
            .zip(passed)
            .for_each(|(at, held)| state.values[at.index()] = held);
        if !plan.flow.dominates(to, from) {
            this.tests.remove(&to);
        }
        match this.waiting.entry(plan.turn(from, to)) {
            Entry::Vacant(place) => _ = place.insert((to, state)),
            Entry::Occupied(earlier) => earlier.into_mut().1.merge(self.terms, state, |value| {
                plan.homes[value].is_some_and(|home| match home == to {
                    true => this.function[to].parameters.contains(&value.into()),
                    false => plan.flow.dominates(home, to),
                })
            }),
        }
    }

    fn branch(
        &mut self,
        this: &mut Activation,
        block: BlockId,
        condition: Term,
        edges: &[Edge; 2],
        state: State,
    ) -> Result<(), Doubt> {
        let conditions = [condition, self.terms.not(condition)];
        // A way that only traps needs no state of its own.
        if let Some((way, kind)) = (0..2).find_map(|way| Some((way, this.trap_at(edges[way].target)?))) {
            self.stop(&state, kind, conditions[way]);
            if conditions[way] != Term::TRUE {
                self.follow(this, block, &edges[1 - way], state);
            }
            return Ok(());
        }
        if let Some(value) = self.terms.settled(condition) {
            self.follow(this, block, &edges[usize::from(value.is_zero())], state);
            return Ok(());
        }
        let plan = this.plan.clone();
        let is_left = |it: &&_| edges.iter().any(|edge| !plan.flow.contains(it, edge.target));
        let tested = plan.flow.around(block).next().filter(is_left);
        for ((edge, condition), mut state) in edges.iter().zip(conditions).zip([state.clone(), state]) {
            state.path.push(self.terms, condition);
            let goes_on = match tested.filter(|it| plan.flow.contains(it, edge.target)) {
                Some(tested) => {
                    let tests = this.tests.entry(tested.header).or_default();
                    *tests += 1;
                    self.may_stay(&state, *tests, this.function[tested.header].loop_span)?
                }
                None => true,
            };
            if goes_on {
                self.follow(this, block, edge, state);
            }
        }
        Ok(())
    }

    fn may_stay(&mut self, state: &State, tests: u32, span: Span) -> Result<bool, Doubt> {
        if self.is_scouting {
            return Err(Doubt::Scouted);
        }
        let alive = self.ledger.alive(self.terms, state.path.condition());
        if (tests <= CHECKED_TESTS || tests.is_power_of_two())
            && self.terms.graph.search(self.terms.bit(alive), Effort::Glance) == Search::Impossible
        {
            let belief = self.terms.not(alive);
            self.terms.beliefs.push(belief);
            return Ok(false);
        }
        if tests > MOST_TESTS {
            self.ledger.gap(self.terms, state.path.condition(), Doubt::Loop(span));
        }
        Ok(tests <= MOST_TESTS)
    }
}

impl Activation<'_> {
    /// If the block does nothing but show values and trap.
    fn trap_at(&self, block: BlockId) -> Option<TrapKind> {
        let block = &self.function[block];
        let is_plain = |&value: &Value| !matches!(self.function[value].op, Op::Call(_) | Op::TrapIf(_));
        if let Exit::Trap(kind, _) = block.exit {
            block.body.iter().all(is_plain).then_some(kind)
        } else {
            None
        }
    }

    /// A run that is exhausted in a long loop has that loop for its cause.
    fn blame(&self, doubt: Doubt) -> Doubt {
        let longest = self
            .tests
            .iter()
            .filter(|(_, tests)| **tests > CHECKED_TESTS)
            .max_by_key(|&(at, tests)| (tests, at));
        match (doubt, longest) {
            (Doubt::Timeout | Doubt::TooLarge, Some((&header, _))) => {
                Doubt::Loop(self.function[header].loop_span)
            }
            (doubt, _) => doubt,
        }
    }
}
