//! What a loop has to run on, as far as a guess at its cycles needs to know.

/// The kinds of operation, each of which is taken to run on one unit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Work {
    Load,
    Store,
    Sum,
    Shift,
    Product,
    FloatSum,
    FloatProduct,
    Quotient,
    Check,
}

impl Work {
    pub const ALL: [Work; 9] = [
        Work::Load,
        Work::Store,
        Work::Sum,
        Work::Shift,
        Work::Product,
        Work::FloatSum,
        Work::FloatProduct,
        Work::Quotient,
        Work::Check,
    ];
}

#[derive(Clone, Copy, Debug)]
pub struct Timing {
    /// Kinds with the same number share a unit.
    pub unit: usize,
    /// How many can start in a cycle.
    pub rate: f32,
    pub latency: u32,
}

/// Those of one cluster where values have to be sent, and otherwise those of the whole machine.
#[derive(Clone, Copy, Debug)]
pub struct Resources {
    pub registers: u32,
    pub slots: u32,
    /// By [`Work`].
    pub timings: [Timing; Work::ALL.len()],
    /// What a branch that is taken adds, at most.
    pub transfer_cycles: u32,
    /// Of the branch that repeats a loop: its stall, and its delay slots.
    pub loop_cycles: [u32; 2],
}

impl Default for Resources {
    fn default() -> Self {
        Resources {
            registers: 16,
            slots: 1,
            timings: Work::ALL.map(|_| Timing { unit: 0, rate: 1.0, latency: 1 }),
            transfer_cycles: 0,
            loop_cycles: [0; 2],
        }
    }
}

impl std::ops::Index<Work> for Resources {
    type Output = Timing;
    fn index(&self, work: Work) -> &Timing {
        &self.timings[work as usize]
    }
}
