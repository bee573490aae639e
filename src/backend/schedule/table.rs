//! A reservation table, for schedules that are only sketched.

use crate::backend::demand::Claim;

pub struct Table {
    capacities: Vec<u32>,
    /// By cycle, then resource.
    used: Vec<u32>,
}

impl Table {
    pub fn new(capacities: Vec<u32>) -> Table {
        Table { capacities, used: Vec::new() }
    }

    /// The first cycle from which nothing is taken.
    pub fn end(&self) -> u32 {
        (self.used.len() / self.capacities.len()) as u32
    }

    /// The first cycle, from `start` on, with room for the claims.
    pub fn first_fit(&self, claims: &[Claim], start: u32) -> u32 {
        (start..self.end()).find(|&cycle| self.fits(claims, cycle)).unwrap_or(self.end().max(start))
    }

    pub fn fits(&self, claims: &[Claim], cycle: u32) -> bool {
        claims.iter().all(|claim| {
            (cycle..cycle + claim.cycles).all(|cycle| {
                self.used(cycle, claim.resource) + claim.amount <= self.capacities[claim.resource]
            })
        })
    }

    pub fn used(&self, cycle: u32, resource: usize) -> u32 {
        self.used.get(cycle as usize * self.capacities.len() + resource).copied().unwrap_or(0)
    }

    pub fn take(&mut self, claims: &[Claim], cycle: u32) {
        let width = self.capacities.len();
        for claim in claims {
            let end = (cycle + claim.cycles) as usize;
            self.used.resize(self.used.len().max(end * width), 0);
            (cycle as usize..end).for_each(|cycle| self.used[cycle * width + claim.resource] += claim.amount);
        }
    }
}
