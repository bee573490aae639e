//! What a block's nodes ask of slots and units, whichever clusters they end up in.

use petgraph::graph::NodeIndex;
use smallvec::SmallVec;

use super::catalog::Interned;
use super::code::Action;
use super::dfg::Dfg;
use crate::machine::{ClusterSet, Group, Machine, OperationId, UnitId};

/// Something that each cycle has only so much of.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Resource {
    Control,
    Instructions,
    Slots(ClusterSet),
    Unit(UnitId, ClusterSet),
    Pool(UnitId, ClusterSet),
}

/// So much of the resource of this number, for so many cycles from the issue.
#[derive(Clone, Copy)]
pub struct Claim {
    pub resource: usize,
    pub amount: u32,
    pub cycles: u32,
}

pub type Claims = SmallVec<[Claim; 4]>;

pub struct Demands {
    pub resources: Vec<Resource>,
    pub capacities: Vec<u32>,
    /// For each kind of node.
    claims: Vec<Claims>,
    /// For each node.
    kinds: Vec<u32>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Kind {
    Free,
    Control,
    Operation(OperationId, ClusterSet),
}

pub fn clusters_of(groups: &[Group]) -> ClusterSet {
    groups.iter().flat_map(|group| group.clusters()).collect()
}

impl Demands {
    /// `operation` says what a node issues and where that can run, if it is to be counted.
    pub fn new(
        dfg: &Dfg,
        machine: &Machine,
        operation: impl Fn(NodeIndex) -> Option<(OperationId, ClusterSet)>,
    ) -> Demands {
        let mut distinct = Interned::default();
        let kinds = dfg.graph.node_indices().map(|index| {
            distinct.add(match (operation(index), dfg.graph[index].action) {
                (Some((operation, clusters)), _) => Kind::Operation(operation, clusters),
                (None, Action::Check(..) | Action::Branch(_) | Action::Loop) => Kind::Control,
                (None, _) => Kind::Free,
            })
        });
        let kinds = kinds.collect();
        let distinct = distinct.into_items();
        let resources = resources(&distinct, machine);
        let claims = distinct.iter().map(|&kind| {
            let claims = resources.iter().enumerate().filter_map(|(number, &resource)| {
                claim(kind, resource, machine).map(|(amount, cycles)| Claim {
                    resource: number,
                    amount,
                    cycles,
                })
            });
            claims.collect()
        });
        let capacities = resources.iter().map(|&resource| capacity(resource, machine)).collect();
        Demands { claims: claims.collect(), resources, capacities, kinds }
    }

    pub fn of(&self, node: NodeIndex) -> &[Claim] {
        &self.claims[self.kinds[node.index()] as usize]
    }
}

/// Whether the slots alone would let too many of an operation reach its unit.
pub fn can_crowd_its_unit(operation: OperationId, machine: &Machine) -> bool {
    let unit = &machine[machine[operation].unit];
    unit.busy > 1 || !unit.pools.is_empty() || unit.count < machine.slots * machine[operation].takes
}

fn resources(kinds: &[Kind], machine: &Machine) -> Vec<Resource> {
    let mut resources = Interned::default();
    resources.add(Resource::Slots(machine.cluster_ids().collect()));
    machine.bundle_instructions.inspect(|_| _ = resources.add(Resource::Instructions));
    for &kind in kinds {
        match kind {
            Kind::Free => {}
            Kind::Control => _ = resources.add(Resource::Control),
            Kind::Operation(operation, clusters) => {
                resources.add(Resource::Slots(clusters));
                for unit in machine.units_taken(operation).filter(|_| can_crowd_its_unit(operation, machine))
                {
                    let resource = if machine.is_pool(unit) { Resource::Pool } else { Resource::Unit };
                    resources.add(resource(unit, clusters));
                    resources.add(resource(unit, machine[unit].clusters));
                }
            }
        }
    }
    resources.into_items()
}

/// The amount and the cycles.
fn claim(kind: Kind, resource: Resource, machine: &Machine) -> Option<(u32, u32)> {
    let Kind::Operation(id, own) = kind else {
        return (kind == Kind::Control && resource == Resource::Control).then_some((1, 1));
    };
    let (operation, is_within) = (&machine[id], |clusters: ClusterSet| own.0 & !clusters.0 == 0);
    match resource {
        Resource::Instructions => Some((1, 1)),
        Resource::Slots(clusters) if is_within(clusters) => Some((operation.words.into(), 1)),
        Resource::Unit(unit, clusters) | Resource::Pool(unit, clusters)
            if machine.units_taken(id).any(|taken| taken == unit) && is_within(clusters) =>
        {
            Some((u32::from(operation.words) * operation.takes, machine[unit].busy))
        }
        _ => None,
    }
}

fn capacity(resource: Resource, machine: &Machine) -> u32 {
    let copies = if machine.simd { machine.clusters.len() as u32 } else { 1 };
    match resource {
        Resource::Control => 1,
        Resource::Instructions => machine.bundle_instructions.unwrap_or(1) * copies,
        Resource::Slots(clusters) => machine.slots * clusters.0.count_ones(),
        Resource::Unit(unit, clusters) | Resource::Pool(unit, clusters) => {
            machine[unit].count * clusters.0.count_ones()
        }
    }
}
