//! Where a compiled program's instructions and memory come from in the source.

use std::ops::Range;

use crate::diagnostics::Span;

#[derive(Clone, Debug, Default)]
pub struct Origins {
    /// By bundle, then by instruction; `None` for one that only carries a word from place to place.
    pub spans: Vec<Vec<Option<Span>>>,
    /// By bundle, what ends its block: a loop, an `if`, a call or a function.
    pub exits: Vec<Span>,
    /// The name of each routine, in the order of their labels.
    pub routines: Vec<String>,
    /// Those of them that the compiler has made of loops, for the clusters to run in lockstep.
    pub spread_routines: Vec<String>,
    /// The variables and constants in static memory.
    pub objects: Vec<(Range<u32>, String)>,
    /// The expressions whose values go to variables.
    pub assignments: Vec<(Span, String)>,
}

impl Origins {
    /// The variable for which the code at `span` works.
    pub fn variable(&self, span: Span) -> Option<&str> {
        let around = self.assignments.iter().filter(|(outer, _)| {
            outer.file == span.file && outer.start <= span.start && span.end <= outer.end
        });
        around.min_by_key(|(outer, _)| outer.end - outer.start).map(|(_, name)| name.as_str())
    }
}
