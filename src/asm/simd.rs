//! SIMD instructions. A program holds one [`Instruction`] for each cluster; those of a bundle that
//! differ only in their cluster are written, and counted, as one.

use smallvec::{SmallVec, smallvec};

use super::{Address, Bundle, Instruction, Register, Source};
use crate::machine::{ClusterId, Machine};

/// The instructions of a bundle that issue as one, by their indices. It is never empty.
pub type Issue = SmallVec<[usize; 4]>;

impl Bundle {
    /// In the order of their first members.
    pub fn issues(&self, machine: &Machine) -> Vec<Issue> {
        let mut issues: Vec<Issue> = Vec::new();
        for (index, instruction) in self.instructions.iter().enumerate() {
            let is_twin = |&other: &usize| {
                let other = &self.instructions[other];
                other.cluster != instruction.cluster && *other == instruction.moved_to(other.cluster)
            };
            let can_join = instruction.can_be_simd(machine);
            match issues.iter_mut().find(|issue| can_join && issue.iter().all(is_twin)) {
                Some(issue) => issue.push(index),
                None => issues.push(smallvec![index]),
            }
        }
        issues
    }

    /// The names of the clusters that an issue takes.
    pub fn cluster_names<'a>(&self, issue: &Issue, machine: &'a Machine) -> Vec<&'a str> {
        let clusters = issue.iter().flat_map(|&index| self.instructions[index].group(machine).clusters());
        clusters.map(|cluster| machine.cluster_name(cluster)).collect()
    }
}

impl Instruction {
    fn can_be_simd(&self, machine: &Machine) -> bool {
        machine.allows_simd(self.operation)
            && self.reads().chain(self.writes()).all(|register| register.cluster == self.cluster)
    }

    /// The same instruction in another cluster, on that cluster's registers.
    pub fn moved_to(&self, cluster: ClusterId) -> Instruction {
        self.with_clusters(|_| cluster)
    }

    /// The same instruction, with another cluster in place of each that it names.
    pub fn with_clusters(&self, replace: impl Fn(ClusterId) -> ClusterId) -> Instruction {
        let mut moved = Instruction { cluster: replace(self.cluster), ..self.clone() };
        let sources = moved.sources.iter_mut().flat_map(|source| match source {
            Source::Registers(registers) => registers.as_mut_slice(),
            Source::Immediate(_) => &mut [],
        });
        let address: SmallVec<[&mut Register; 2]> = match &mut moved.address {
            Some(Address::Offset { base, .. } | Address::PostIncrement { base, .. }) => smallvec![base],
            Some(Address::Indexed { base, index, .. }) => smallvec![base, index],
            Some(Address::Absolute(_)) | None => smallvec![],
        };
        sources
            .chain(address)
            .chain(&mut moved.results)
            .chain(moved.guard.as_mut().map(|guard| &mut guard.register))
            .for_each(|register| register.cluster = replace(register.cluster));
        moved
    }
}
