//! A kernel with all that it reaches.

use std::sync::Arc;

use petgraph::graph::DiGraph;
use petgraph::visit::{DfsPostOrder, Walker};

use super::function::Function;
use super::handle;
use crate::data;
use crate::data::Field;
use crate::diagnostics::Span;

handle!(FunctionId);
handle!(DataId);

/// A kernel or a test, with all that it reaches.
#[derive(Clone, Debug)]
pub struct Module {
    pub functions: Vec<Function>,
    pub data: Vec<Data>,
    pub fields: Vec<Arc<Field>>,
    pub entry: FunctionId,
    /// The entry as its caller sees it.
    pub signature: data::Signature,
    /// The other kernels of a library in C.
    pub further_entries: Vec<(FunctionId, data::Signature)>,
    /// The declarations of variables, and the expressions whose values go to them. Passes keep spans, and so names.
    pub assignments: Vec<(Span, String)>,
    /// What the assertion at each span says when it fails.
    pub messages: Vec<(Span, String)>,
    pub has_secret_fields: bool,
}

/// A constant in memory.
#[derive(Clone, Debug)]
pub struct Data {
    pub name: String,
    pub value: Arc<data::Value>,
}

impl Module {
    pub fn function(&self, id: FunctionId) -> &Function {
        &self.functions[id.index()]
    }

    pub fn has_secrets(&self) -> bool {
        self.has_secret_fields || self.functions.iter().any(|function| !function.secret_parameters.is_empty())
    }

    pub fn entries(&self) -> impl Iterator<Item = (FunctionId, &data::Signature)> {
        [(self.entry, &self.signature)]
            .into_iter()
            .chain(self.further_entries.iter().map(|(id, it)| (*id, it)))
    }

    pub fn entry_at(&self, position: usize) -> FunctionId {
        position.checked_sub(1).map_or(self.entry, |further| self.further_entries[further].0)
    }

    /// The functions that the entries reach, each after those that it calls.
    pub fn callees_first(&self) -> Vec<FunctionId> {
        let mut calls = DiGraph::<(), ()>::new();
        self.functions.iter().for_each(|_| _ = calls.add_node(()));
        for (caller, function) in (0u32..).zip(&self.functions) {
            calls.extend_with_edges(function.callees().map(|callee| (caller, callee.0)));
        }
        let (mut search, mut order) = (DfsPostOrder::empty(&calls), Vec::new());
        for (entry, _) in self.entries() {
            search.move_to(entry.0.into());
            order.extend((&mut search).iter(&calls).map(|node| FunctionId::from(node.index())));
        }
        order
    }
}
