//! The search for inputs that make a bit one.

use super::{Bit, Graph};
use crate::prove::netlist::{Effort, Search};

/// So many bits that no sample sets are tried as leads.
const MOST_LEADS: usize = 64;

impl Graph {
    pub fn search(&self, goal: Bit, effort: Effort) -> Search {
        if goal == Bit::ZERO {
            return Search::Impossible;
        } else if let Some(ones) = self.sample_with(goal) {
            return Search::Found(ones);
        }
        let Some(whole) = self.whole(goal) else { return Search::GaveUp };
        // A fault that few inputs trigger may be easy to trigger, and hard to follow through the rounds after it.
        let leads = self.rare_bits().iter().take(if effort == Effort::Full && !whole.circuit.can_be_run() {
            MOST_LEADS
        } else {
            0
        });
        for &lead in leads.take_while(|&&lead| lead < goal.plain() && !self.deadline.has_passed()) {
            if let Search::Found(ones) = self.search(lead, Effort::Glance)
                && whole.circuit.is_met_by(&ones)
            {
                return Search::Found(ones);
            }
        }
        whole.circuit.search(effort, self.deadline)
    }
}
