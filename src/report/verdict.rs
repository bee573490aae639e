//! Where the cycles go: as rows that add up to the run's, and as a sentence with the same numbers. Text between backticks is code.

use super::Profile;
use super::steps::Work;
use crate::diagnostics::{grouped, listed};

pub(super) fn percentage(fraction: f64) -> String {
    match 100.0 * fraction {
        percent if percent > 0.0 && percent < 1.0 => "<1%".to_owned(),
        percent => format!("{percent:.0}%"),
    }
}

impl Profile<'_> {
    /// What sets the schedule bound of some of the code, with the cycles of that; the greatest first.
    pub(super) fn causes(&self) -> Vec<(String, u64)> {
        let shares = self.bound.shares.iter().rev().filter(|(_, cycles)| **cycles > 0);
        let mut causes =
            Vec::from_iter(shares.map(|(cause, &cycles)| (cause.describe(self.machine), cycles)));
        causes.sort_by_key(|&(_, cycles)| std::cmp::Reverse(cycles));
        causes
    }

    pub fn verdict(&self) -> String {
        let (name, total, causes) =
            (&self.built.program.signature.name, grouped(self.figures.cycles), self.causes());
        let (excess, (cause, cycles)) = (self.excess(), causes.first().cloned().unwrap_or_default());
        let mut rest =
            Vec::from_iter(causes.iter().map(|(cause, cycles)| format!("{} by {cause}", grouped(*cycles))));
        let start = match () {
            () if excess > cycles => {
                format!("`{name}` loses {} of its {total} cycles to {}", grouped(excess), self.overhead())
            }
            () if cycles == self.figures.cycles => {
                return format!("`{name}` is bound by {cause} in all of its {total} cycles.");
            }
            () => {
                rest.remove(0);
                format!("`{name}` is bound by {cause} in {} of its {total} cycles", grouped(cycles))
            }
        };
        let bound = (!rest.is_empty()).then(|| {
            format!(
                " It is bound in {}.",
                listed(rest, "and").replace(", ", ", in ").replace(" and ", " and in ")
            )
        });
        let lost = (1..=cycles)
            .contains(&excess)
            .then(|| format!(" The schedule loses {} more to {}.", grouped(excess), self.overhead()));
        format!("{start}.{}{}", bound.unwrap_or_default(), lost.unwrap_or_default())
    }

    /// What most likely keeps the schedule above its bound.
    fn overhead(&self) -> &str {
        if 2 * self.figures.stalls.banks > self.excess() {
            return "stalls for memory banks";
        }
        let kinds = [Work::Move, Work::Spill, Work::Constant, Work::FaultCheck].into_iter();
        let most = kinds
            .max_by_key(|&work| self.slots_of(work))
            .filter(|&work| self.slots_of(work) >= self.excess());
        most.map_or("branches, checks and slots that stay empty", |work| work.name(self.machine))
    }
}
