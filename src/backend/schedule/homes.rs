//! Where each variable lives. A variable gets its home in the first block to be scheduled that needs it,
//! and the busiest blocks go first.

use fixedbitset::FixedBitSet;

use super::banks::{Banks, span};
use crate::asm::Register;
use crate::asm::assignment::Location;
use crate::backend::variables::{Point, Variable, Variables};

#[derive(Clone)]
pub struct Homes<'h> {
    pub variables: &'h Variables,
    banks: &'h Banks<'h>,
    of: Vec<Option<Location>>,
    /// For each register, the points at which something has it.
    taken: Vec<FixedBitSet>,
}

impl<'h> Homes<'h> {
    pub fn new(variables: &'h Variables, banks: &'h Banks<'h>) -> Self {
        Homes {
            variables,
            banks,
            of: vec![None; variables.points.len()],
            taken: vec![FixedBitSet::new(); banks.register_count()],
        }
    }

    pub fn of(&self, variable: Variable) -> Option<Location> {
        self.of[variable.index()]
    }

    /// Whether the register is free wherever the variable is live.
    pub fn fits(&self, variable: Variable, register: Register) -> bool {
        (register.number % 2 == 1 || !self.is_pair(variable))
            && self.span(variable, register).all(|register| {
                let taken = &self.taken[self.banks.register_index(register)];
                taken.is_empty()
                    || !self.variables.points[variable.index()]
                        .iter()
                        .any(|point| taken.contains(point.0 as usize))
            })
    }

    pub fn is_pair(&self, variable: Variable) -> bool {
        self.variables.is_pair[variable.index()]
    }

    /// The registers that a variable takes if this is its home.
    pub fn span(&self, variable: Variable, home: Register) -> impl Iterator<Item = Register> + Clone + use<> {
        span(home, self.is_pair(variable))
    }

    pub fn overlap(&self, a: Variable, b: Variable) -> bool {
        let points = &self.variables.points;
        points[a.index()].iter().any(|point| points[b.index()].binary_search(point).is_ok())
    }

    pub fn bind(&mut self, variable: Variable, home: Location) {
        self.of[variable.index()] = Some(home);
        if let Location::Register(home) = home {
            for register in self.span(variable, home) {
                self.variables.points[variable.index()].iter().for_each(|&point| self.take(register, point));
            }
        }
    }

    pub fn take(&mut self, register: Register, point: Point) {
        let taken = &mut self.taken[self.banks.register_index(register)];
        taken.grow(Point::IN_A_BLOCK * self.variables.blocks.len());
        taken.insert(point.0 as usize);
    }
}
