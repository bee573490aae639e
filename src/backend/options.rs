//! What a user can choose about the back end.

#[derive(Clone, Copy, Debug, Default)]
pub struct Options {
    pub scheduler: Scheduler,
    pub spill: SpillPolicy,
    pub protect: crate::protect::Options,
    /// Whether complex values are split into reals even on a machine that has instructions for them.
    pub no_complex: bool,
    /// Whether each loop makes its trips one after another, neither spread over clusters nor pipelined.
    pub plain_loops: bool,
    /// Only C can be made small.
    pub is_small: bool,
    pub effort: Effort,
}

/// How much work `best` may spend on its search. The work grows in proportion.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Effort(pub u8);

impl Default for Effort {
    fn default() -> Effort {
        Effort(2)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Scheduler {
    #[default]
    Best,
    Unified,
    Bug,
    Uas,
    Wcet,
    Fbtp,
}

impl Scheduler {
    pub const ALL: [Scheduler; 6] = [
        Scheduler::Best,
        Scheduler::Unified,
        Scheduler::Bug,
        Scheduler::Uas,
        Scheduler::Wcet,
        Scheduler::Fbtp,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Scheduler::Best => "best",
            Scheduler::Unified => "unified",
            Scheduler::Bug => "bug",
            Scheduler::Uas => "uas",
            Scheduler::Wcet => "wcet",
            Scheduler::Fbtp => "fbtp",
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
    /// The one whose next use is furthest off.
    Furthest,
}

impl SpillPolicy {
    pub const ALL: [SpillPolicy; 4] =
        [SpillPolicy::Fifo, SpillPolicy::Lifo, SpillPolicy::LeastUsed, SpillPolicy::Furthest];

    pub fn name(self) -> &'static str {
        match self {
            SpillPolicy::Fifo => "fifo",
            SpillPolicy::Lifo => "lifo",
            SpillPolicy::LeastUsed => "least-used",
            SpillPolicy::Furthest => "furthest",
        }
    }
}
