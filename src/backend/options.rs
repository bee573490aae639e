//! What a user can choose about the back end.

#[derive(Clone, Copy, Debug, Default)]
pub struct Options {
    pub scheduler: Scheduler,
    pub spill: SpillPolicy,
    /// Whether complex values are split into reals even on a machine that has instructions for them.
    pub no_complex: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Scheduler {
    #[default]
    Unified,
}

impl Scheduler {
    pub const ALL: [Scheduler; 1] = [Scheduler::Unified];

    pub fn name(self) -> &'static str {
        match self {
            Scheduler::Unified => "unified",
        }
    }
}

/// Which value leaves a full file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum SpillPolicy {
    /// The one that came first.
    #[default]
    Fifo,
    /// The one that came last.
    Lifo,
    /// The one with the fewest uses left.
    LeastUsed,
}

impl SpillPolicy {
    pub const ALL: [SpillPolicy; 3] = [SpillPolicy::Fifo, SpillPolicy::Lifo, SpillPolicy::LeastUsed];

    pub fn name(self) -> &'static str {
        match self {
            SpillPolicy::Fifo => "fifo",
            SpillPolicy::Lifo => "lifo",
            SpillPolicy::LeastUsed => "least-used",
        }
    }
}
