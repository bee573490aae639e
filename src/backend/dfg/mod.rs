//! A block's data-flow graph, with the first two steps of the unified algorithm: register types and mobility.

mod build;
mod graphviz;
mod order;

use petgraph::Direction;
use petgraph::graph::{DiGraph, NodeIndex};
use petgraph::visit::EdgeRef;
use smallvec::SmallVec;

pub use graphviz::Graphs;

use super::code::{Node, Rematerialisation, Temp};
use super::variables::Variable;
use crate::machine::{ClusterSet, FileSet};

/// An edge says how many cycles its target must follow its source. Temps are numbered for this block alone.
pub struct Dfg {
    pub graph: DiGraph<Node, u32>,
    pub values: Vec<Value>,
    /// The earliest cycle of each node, and the latest that keeps the critical path, with resources ignored.
    pub asap: Vec<u32>,
    pub alap: Vec<u32>,
    /// An order in which the nodes could issue one by one without needing too many registers.
    pub order: Vec<NodeIndex>,
    /// How far ahead of that order a scheduler may look.
    pub window: usize,
}

#[derive(Clone)]
pub struct Value {
    /// The routine's temp whose bits it has.
    pub name: Temp,
    pub constant: Option<Rematerialisation>,
    pub is_pair: bool,
    /// The files that suit its definition and all its uses.
    pub files: FileSet,
    /// Where it is to be computed, if it is a lane of a protected value.
    pub clusters: Option<ClusterSet>,
    /// The number of that lane, if it has no clusters of its own.
    pub turn: Option<u8>,
    pub uses: u32,
    pub maker: Option<NodeIndex>,
    /// The variable that holds it when the block starts.
    pub input: Option<Variable>,
    /// Whether that variable still holds it when the block ends.
    pub stays: bool,
    /// The other variables that must hold it by then.
    pub outputs: SmallVec<[Variable; 1]>,
}

impl Dfg {
    pub fn value(&self, temp: Temp) -> &Value {
        &self.values[temp.index()]
    }

    pub fn mobility(&self, node: NodeIndex) -> u32 {
        self.alap[node.index()] - self.asap[node.index()]
    }

    /// Each node that must wait for this one, and for how long.
    pub fn successors(&self, node: NodeIndex) -> impl Iterator<Item = (NodeIndex, u32)> {
        self.graph.edges(node).map(|edge| (edge.target(), *edge.weight()))
    }

    pub fn predecessors(&self, node: NodeIndex) -> impl Iterator<Item = (NodeIndex, u32)> {
        self.graph.edges_directed(node, Direction::Incoming).map(|edge| (edge.source(), *edge.weight()))
    }
}
