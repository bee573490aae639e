//! Operations that several units offer.
//!
//! The compiler sees such an operation once, on a *pool* that has as many copies as those units together. Whatever runs
//! on a unit also counts against each pool that holds the unit. By Hall's theorem, a bundle that overloads no pool can then
//! have its operations dealt out to the units.

use std::collections::BTreeSet;

use super::{Machine, OperationId, Unit, UnitId};

/// Each is counted in every cycle.
const MOST_POOLS: usize = 32;

impl Machine {
    /// The operations that can stand for one, itself too, in the order of the file.
    pub fn twins(&self, id: OperationId) -> impl Iterator<Item = OperationId> {
        self.operation_ids().filter(move |&other| self.stands_for(other, id))
    }

    /// Whether the `twin` differs at most in its unit, and in holding wider immediates.
    pub fn stands_for(&self, twin: OperationId, id: OperationId) -> bool {
        let traits = |id: OperationId| {
            let (operation, unit) = (&self[id], &self[self[id].unit]);
            let is_plain = (operation.words, operation.takes, unit.busy, unit.pages) == (1, 1, 1, 0);
            is_plain.then_some((
                (
                    operation.meaning,
                    operation.xors_last_source,
                    operation.latency,
                    operation.immediates.shift,
                ),
                (&operation.sources, operation.result, operation.address_files),
                (unit.clusters, &operation.groups),
            ))
        };
        twin == id
            || traits(id).is_some()
                && traits(twin) == traits(id)
                && self[twin].immediates.bits >= self[id].immediates.bits
    }

    /// With its pools as further units. The operations keep their numbers.
    pub fn pooled(mut self) -> Machine {
        let offers: Vec<BTreeSet<UnitId>> =
            self.operation_ids().map(|id| self.twins(id).map(|twin| self[twin].unit).collect()).collect();
        let mut pools = BTreeSet::from_iter(offers.iter().filter(|units| units.len() > 1).cloned());
        // Pools that share a unit can be overloaded together.
        while let Some(union) = pools
            .iter()
            .flat_map(|a| pools.iter().filter(|b| !a.is_disjoint(b)).map(move |b| a | b))
            .find(|union| !pools.contains(union))
        {
            pools.insert(union);
            if pools.len() > MOST_POOLS {
                return self;
            }
        }
        let first = self.units.len();
        if first + pools.len() > u8::MAX.into() {
            return self;
        }
        let numbered = || (first as u8..).map(UnitId).zip(&pools);
        for (id, members) in numbered() {
            let units = || members.iter().map(|&member| &self[member]);
            let name = Vec::from_iter(units().map(|unit| unit.name.as_str())).join("/");
            let pools = numbered()
                .filter(|&(other, theirs)| other != id && members.is_subset(theirs))
                .map(|(other, _)| other)
                .collect();
            let pool = Unit {
                name,
                count: units().map(|unit| unit.count).sum(),
                pools,
                ..units().next().expect("it has members").clone()
            };
            self.units.push(pool);
        }
        for (id, members) in numbered() {
            members.iter().for_each(|member| self.units[member.index()].pools.push(id));
            self.operations
                .iter_mut()
                .zip(&offers)
                .filter(|(_, units)| *units == members)
                .for_each(|(operation, _)| operation.unit = id);
        }
        self
    }

    pub fn is_pool(&self, unit: UnitId) -> bool {
        self.units.iter().any(|member| member.pools.contains(&unit))
    }

    /// The operation's unit, and the pools that hold it.
    pub fn units_taken(&self, operation: OperationId) -> impl Iterator<Item = UnitId> + Clone {
        [self[operation].unit].into_iter().chain(self[self[operation].unit].pools.iter().copied())
    }

    /// Changes the operations that one cluster starts together into twins of theirs that find their units free.
    pub fn deal_out(&self, operations: &mut [OperationId]) {
        let mut free: Vec<i64> = self.units.iter().map(|unit| unit.count.into()).collect();
        operations.iter().for_each(|&id| free[self[id].unit.index()] -= i64::from(self[id].takes));
        let given = operations.to_vec();
        for at in 0..operations.len() {
            if free[self[operations[at]].unit.index()] < 0 {
                self.move_away(&given, operations, at, &mut free, &mut BTreeSet::new());
            }
        }
    }

    /// Finds an augmenting path.
    fn move_away(
        &self,
        given: &[OperationId],
        operations: &mut [OperationId],
        at: usize,
        free: &mut [i64],
        seen: &mut BTreeSet<UnitId>,
    ) -> bool {
        let from = self[operations[at]].unit;
        seen.insert(from);
        self.twins(given[at]).any(|twin| {
            let to = self[twin].unit;
            let has_room = seen.insert(to)
                && (free[to.index()] > 0
                    || (0..operations.len()).any(|other| {
                        self[operations[other]].unit == to
                            && self.move_away(given, operations, other, free, seen)
                    }));
            if has_room {
                (free[from.index()], free[to.index()], operations[at]) =
                    (free[from.index()] + 1, free[to.index()] - 1, twin);
            }
            has_room
        })
    }
}
