//! Hands a circuit to the SAT solver, in Tseitin's encoding.

use batsat::{Callbacks, ClauseKind, Lit, Solver, SolverInterface, lbool};
use dashu_int::UBig;

use super::{Circuit, Gate, Search, Wire};
use crate::prove::Deadline;

struct Patience {
    conflicts: u64,
    is_late: bool,
    deadline: Deadline,
}

impl Callbacks for Patience {
    fn on_new_clause(&mut self, _: &[Lit], kind: ClauseKind) {
        if kind == ClauseKind::Learnt {
            self.conflicts = self.conflicts.saturating_sub(1);
            self.is_late = self.deadline.has_passed();
        }
    }

    fn stop(&self) -> bool {
        self.conflicts == 0 || self.is_late
    }
}

impl Circuit {
    pub(super) fn solve(&self, conflicts: u64, deadline: Deadline) -> Search {
        let mut solver = Solver::new(Default::default(), Patience { conflicts, is_late: false, deadline });
        let variables = Vec::from_iter(self.gates.iter().map(|_| solver.new_var_default()));
        let literal = |wire: Wire| Lit::new(variables[wire.gate()], !wire.is_negated());
        let mut room = Vec::new();
        let mut clause = |wires: &[Wire]| {
            room.clear();
            room.extend(wires.iter().copied().map(literal));
            solver.add_clause_reuse(&mut room);
        };
        for (own, &gate) in (0..).step_by(2).map(Wire).zip(&self.gates) {
            match gate {
                Gate::Zero => clause(&[!own]),
                Gate::Input(_) => {}
                Gate::And(a, b) => {
                    [&[!own, a][..], &[!own, b], &[own, !a, !b]].into_iter().for_each(&mut clause)
                }
                Gate::Xor(a, b) => [[!own, a, b], [!own, !a, !b], [own, !a, b], [own, a, !b]]
                    .iter()
                    .for_each(|it| clause(it)),
            }
        }
        clause(&[self.goal]);
        match solver.solve_limited(&[]) {
            answer if answer == lbool::FALSE => Search::Impossible,
            answer if answer == lbool::TRUE => {
                let mut ones = UBig::ZERO;
                for (gate, &variable) in self.gates.iter().zip(&variables) {
                    if let (Gate::Input(number), true) = (gate, solver.value_var(variable) == lbool::TRUE) {
                        ones.set_bit(*number as usize);
                    }
                }
                Search::Found(ones)
            }
            _ => Search::GaveUp,
        }
    }
}
