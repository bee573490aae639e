//! What a symbolic run finds on its way, each as a condition on the inputs.

use super::Doubt;
use super::terms::{Term, Terms};

pub struct Ledger {
    /// No assumption that has been reached so far is false.
    pub assumed: Term,
    /// Under each, the run traps: there, or before.
    pub traps: Vec<Term>,
    /// Any of them.
    pub trapped: Term,
    /// Under each, the run goes where it was not followed.
    pub gaps: Vec<(Term, Doubt)>,
}

impl Default for Ledger {
    fn default() -> Ledger {
        Ledger { assumed: Term::TRUE, traps: Vec::new(), trapped: Term::FALSE, gaps: Vec::new() }
    }
}

impl Ledger {
    pub fn pass_over(&mut self, terms: &mut Terms, condition: Term) {
        self.assumed = terms.and_not(self.assumed, condition);
    }

    pub fn trap(&mut self, terms: &mut Terms, condition: Term) {
        let condition = terms.and(self.assumed, condition);
        if condition != Term::FALSE {
            self.traps.push(condition);
            self.trapped = terms.or(self.trapped, condition);
        }
    }

    /// That the condition holds, and the run has not ended.
    pub fn alive(&self, terms: &mut Terms, condition: Term) -> Term {
        let admitted = terms.and(self.assumed, condition);
        terms.and_not(admitted, self.trapped)
    }

    pub fn gap(&mut self, terms: &mut Terms, condition: Term, doubt: Doubt) {
        if condition != Term::FALSE {
            self.gaps.push((self.alive(terms, condition), doubt));
        }
    }
}
