//! The twin of a loop, which makes several trips at a time.

use rustc_hash::FxHashMap;

use crate::ir::{Appender, Builder, Comparison, Edge, Exit, Instruction, Op, Value};
use crate::opt::loops::nest::Count;

/// What makes a loop's twin.
pub(super) struct Round {
    /// The trips in a row that one copy of the twin makes, and the copies that run at once.
    pub(super) trips: u32,
    pub(super) clusters: u32,
    pub(super) count: Count,
    pub(super) body: Vec<(Value, Instruction)>,
    pub(super) parameters: Vec<Value>,
    pub(super) back: Vec<Value>,
    /// Those of the parameters that are inductions.
    pub(super) steps: Vec<Option<u32>>,
}

impl Round {
    pub(super) fn width(&self) -> u32 {
        self.trips * self.clusters
    }

    /// The carried values with each induction so many trips further on.
    pub(super) fn advanced(&self, code: &mut Appender, carried: &[Value], trips: Value) -> Vec<Value> {
        let moved = carried.iter().zip(&self.steps).map(|(&value, step)| {
            let Some(step) = *step else { return value };
            let distance = code.binary_constant(Op::Multiply, trips, step);
            code.binary(Op::Add, value, distance)
        });
        moved.collect()
    }

    /// Emits a loop of rounds, which ends when the counter is `end`, and gives what it carries then. `names` has what
    /// stands for the values from outside, if not themselves, and gets those of the last trip.
    pub(super) fn repeat(
        &self,
        code: &mut Appender,
        names: &mut FxHashMap<Value, Value>,
        starts: &[Value],
        end: Value,
    ) -> Vec<Value> {
        let (span, [header, after]) = (code.span, [(); 2].map(|()| code.function.add_block()));
        let first =
            starts.iter().map(|&start| code.function.add_parameter(header, code.function[start].ty, span));
        let first: Vec<Value> = first.collect();
        code.jump(header, starts.to_vec());
        code.block = header;
        let mut carried = first.clone();
        for trip in 1..=self.trips {
            names.extend(self.parameters.iter().copied().zip(carried));
            for (value, Instruction { op, arguments, ty, span }) in &self.body {
                let arguments: Vec<Value> =
                    arguments.iter().map(|value| *names.get(value).unwrap_or(value)).collect();
                code.span = *span;
                names.insert(*value, code.emit(op.clone(), &arguments, *ty));
            }
            code.span = span;
            let made = code.index(if trip < self.trips { trip } else { self.width() });
            carried = self.advanced(code, &first, made);
            for (at, value) in self.back.iter().enumerate().filter(|&(at, _)| self.steps[at].is_none()) {
                carried[at] = *names.get(value).unwrap_or(value);
            }
        }
        let again = code.compare(Comparison::NotEqual, carried[self.count.counter], end);
        code.exit(Exit::Branch(
            again,
            [Edge { target: header, arguments: carried.clone() }, Edge::to(after)],
        ));
        code.block = after;
        carried
    }
}
