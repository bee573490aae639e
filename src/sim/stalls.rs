//! The cycles in which the whole machine stands still. They change no result, since operations in flight wait too.

use smallvec::SmallVec;

use super::{Access, Simulator, State};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize)]
pub struct Stalls {
    pub branches: u64,
    pub banks: u64,
    pub misses: u64,
}

impl Stalls {
    pub fn total(self) -> u64 {
        self.branches + self.banks + self.misses
    }
}

impl Simulator<'_> {
    /// Counts those that the accesses of the next bundle cause.
    #[inline(never)]
    pub(super) fn wait_for_memory(&self, state: &mut State) {
        let (accesses, addressing) =
            (SmallVec::<[Access; 8]>::from_iter(self.accesses(state)), self.machine.addressing);
        let accesses = &accesses[..];
        if accesses
            .iter()
            .any(|access| access.bytes.end > self.machine.memory_bytes || access.bytes.is_empty())
        {
            return;
        }
        if accesses.len() > 1 {
            let taken = |access: &Access| addressing.banks_of(access.bytes.start, access.bytes.len() as u32);
            let queue =
                |bank: u32| accesses.iter().filter(|access| taken(access) >> bank & 1 == 1).count() as u64;
            state.stalls.banks += (0..addressing.banks).map(queue).max().unwrap_or(1) - 1;
        }
        if let Some(cache) = &mut state.cache {
            state.stalls.misses += cache.misses(accesses) as u64 * u64::from(self.machine.cache.miss_cycles);
            cache.serve(accesses.iter().cloned());
        }
    }
}
