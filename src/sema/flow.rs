//! Takes an analysis along every path through a function, and round its loops until nothing changes.

use rustc_hash::FxHashMap;

use super::tree::{Expr, Head, LocalId, Loop};

/// What may hold at a point, or of a value. The default is that nothing gets there.
pub(super) trait Merge: Clone + Default {
    /// Adds another way of getting there, and says whether it brought anything new.
    fn absorb(&mut self, other: &Self) -> bool;
}

pub(super) struct Paths<'a, State, Value> {
    /// At the point that the analysis has reached.
    pub(super) state: State,
    pub(super) returned: Meeting<State, Value>,
    loops: Vec<OpenLoop<'a, State, Value>>,
    /// The state at the top of each loop. Going on from the last visit keeps nested loops from multiplying.
    tops: FxHashMap<*const Head, State>,
}

/// A point that several paths reach, each with a value.
#[derive(Default)]
pub(super) struct Meeting<State, Value> {
    pub(super) state: State,
    pub(super) value: Value,
}

#[derive(Default)]
struct OpenLoop<'a, State, Value> {
    exit: Meeting<State, Value>,
    latch: State,
    values: &'a [Expr],
}

impl<State: Merge, Value: Merge> From<State> for Paths<'_, State, Value> {
    fn from(state: State) -> Self {
        let (returned, loops, tops) = Default::default();
        Paths { state, returned, loops, tops }
    }
}

impl<State: Merge, Value: Merge> Meeting<State, Value> {
    /// Ends a path here.
    fn receive(&mut self, state: &mut State, value: &Value) {
        self.state.absorb(&std::mem::take(state));
        self.value.absorb(value);
    }
}

pub(super) trait Flow<'a>: Sized {
    type State: Merge;
    type Value: Merge;

    fn paths(&mut self) -> &mut Paths<'a, Self::State, Self::Value>;

    fn expr(&mut self, expr: &'a Expr) -> Self::Value;

    /// Evaluates the condition of an `if`, or of a `while`.
    fn branch_on(&mut self, condition: &'a Expr, is_loop: bool);

    /// Evaluates what a `for` runs over, and gives the value of its variable.
    fn source(&mut self, head: &'a Head) -> Self::Value;

    fn define(&mut self, local: LocalId, value: &Self::Value);

    fn begin_trip(&mut self) {}

    fn return_value(&mut self, value: &'a Expr) {
        let (value, paths) = (self.expr(value), self.paths());
        paths.returned.receive(&mut paths.state, &value);
    }

    fn break_out(&mut self, outward: usize, value: Option<usize>) {
        let target = self.paths().loops.len() - 1 - outward;
        let values = self.paths().loops[target].values;
        let value = value.map(|position| self.expr(&values[position])).unwrap_or_default();
        let paths = self.paths();
        paths.loops[target].exit.receive(&mut paths.state, &value);
    }

    fn continue_on(&mut self, outward: usize) {
        let Paths { state, loops, .. } = self.paths();
        let target = loops.len() - 1 - outward;
        loops[target].latch.absorb(&std::mem::take(state));
    }

    /// The right side of `&&` or `||`.
    fn perhaps(&mut self, expr: &'a Expr) -> Self::Value {
        let (skipping, value) = (self.paths().state.clone(), self.expr(expr));
        self.paths().state.absorb(&skipping);
        value
    }

    fn conditional(&mut self, branches: &'a [(Expr, Expr)], otherwise: Option<&'a Expr>) -> Self::Value {
        let mut end = Meeting::default();
        for (condition, body) in branches {
            self.branch_on(condition, false);
            let (skipping, value) = (self.paths().state.clone(), self.expr(body));
            end.receive(&mut self.paths().state, &value);
            self.paths().state = skipping;
        }
        let mut value = otherwise.map(|body| self.expr(body)).unwrap_or_default();
        self.paths().state.absorb(&end.state);
        value.absorb(&end.value);
        value
    }

    fn repetition(&mut self, Loop { head, body, values, .. }: &'a Loop) -> Self::Value {
        let mut exit = Meeting::default();
        self.iterate(head, |this| {
            this.paths().loops.push(OpenLoop { values, ..OpenLoop::default() });
            this.expr(body);
            let mut open = this.paths().loops.pop().unwrap_or_default();
            exit.receive(&mut open.exit.state, &open.exit.value);
            this.paths().state.absorb(&open.latch);
            Self::Value::default()
        });
        self.paths().state.absorb(&exit.state);
        exit.value
    }

    /// Goes round until the state at the top settles, and leaves the state in which the head ends the loop.
    fn iterate(&mut self, head: &'a Head, mut trip: impl FnMut(&mut Self) -> Self::Value) -> Self::Value {
        let element = self.source(head);
        let mut top = self.paths().tops.remove(&std::ptr::from_ref(head)).unwrap_or_default();
        top.absorb(&std::mem::take(&mut self.paths().state));
        loop {
            self.paths().state = top.clone();
            self.begin_trip();
            if let Head::While(condition) = head {
                self.branch_on(condition, true);
            }
            let ending = if matches!(head, Head::Forever) {
                Self::State::default()
            } else {
                self.paths().state.clone()
            };
            if let Head::Elements(local, _) | Head::Range(local, _) = head {
                self.define(*local, &element);
            }
            let value = trip(self);
            if !top.absorb(&std::mem::replace(&mut self.paths().state, ending)) {
                self.paths().tops.insert(head, top);
                return value;
            }
        }
    }
}
