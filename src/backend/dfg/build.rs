//! Makes a block's graph: its nodes and deliveries, the moves that register types call for, and the edges.

use std::collections::BTreeMap;

use petgraph::graph::{DiGraph, NodeIndex};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::{SmallVec, smallvec};

use super::{Dfg, Value};
use crate::backend::catalog::Catalog;
use crate::backend::code::{Access, Action, Addressing, Block, Exit, Guards, Node, Routine, Temp, Word};
use crate::backend::variables::Boundary;
use crate::diagnostics::Span;
use crate::ir;
use crate::machine::FileSet;

/// Past this many unsettled accesses to one object, a store is ordered after all of them.
const MOST_ACCESSES: usize = 256;

impl Dfg {
    pub fn new(routine: &Routine, block: &Block, boundary: &Boundary, catalog: &Catalog) -> Dfg {
        let dfg = Dfg {
            graph: DiGraph::new(),
            values: Vec::new(),
            asap: Vec::new(),
            alap: Vec::new(),
            order: Vec::new(),
            window: 0,
        };
        let mut builder = Builder {
            dfg,
            routine,
            catalog,
            locals: FxHashMap::default(),
            objects: BTreeMap::new(),
            last_check: None,
            last_for_loads: None,
        };
        block.nodes.iter().for_each(|node| builder.add(node.clone()));

        let inputs: FxHashSet<_> =
            boundary.inputs.iter().map(|&(variable, temp)| (variable, Word::Temp(temp))).collect();
        let (kept, changed): (Vec<_>, Vec<_>) =
            boundary.outputs.iter().partition(|output| inputs.contains(output));
        let last = |action, sources| Node {
            action,
            sources,
            results: SmallVec::new(),
            span: block.exit_span,
            planned: None,
        };
        changed
            .into_iter()
            .for_each(|(variable, word)| builder.add(last(Action::Deliver(variable), smallvec![word])));
        if let (Exit::Branch(comparison, sides, _), false) = (&block.exit, block.is_repeated) {
            builder.add(last(Action::Branch(*comparison), sides[..].into()));
        }
        for &(variable, temp) in &boundary.inputs {
            if let Some(local) = builder.locals.get(&temp) {
                let value = &mut builder.dfg.values[local[0].index()];
                (value.input, value.stays) =
                    (Some(variable), kept.binary_search(&(variable, Word::Temp(temp))).is_ok());
            }
        }
        builder.dfg.arrange(catalog.machine);
        builder.dfg
    }
}

struct Builder<'b> {
    dfg: Dfg,
    routine: &'b Routine,
    catalog: &'b Catalog<'b>,
    /// For each of the routine's temps, the block's own for it, and then any copies in other files.
    locals: FxHashMap<Temp, SmallVec<[Temp; 1]>>,
    /// The accesses to each object that later ones may have to follow.
    objects: BTreeMap<ir::Value, Vec<Touch>>,
    last_check: Option<NodeIndex>,
    last_for_loads: Option<NodeIndex>,
}

struct Touch {
    node: NodeIndex,
    /// `None` if it stands for all of the object.
    place: Option<(ir::Address, u32)>,
    writes: bool,
}

impl Builder<'_> {
    fn add(&mut self, mut node: Node) {
        let machine = self.catalog.machine;
        for (position, files) in node.source_files(machine).into_iter().enumerate() {
            if let Word::Temp(name) | Word::Imaginary(name) = &mut node.sources[position] {
                *name = self.typed(*name, files, node.span);
            }
        }
        let index = self.connect(node);
        let node = &self.dfg.graph[index];
        match (node.action, node.sources.first().and_then(|word| word.temp())) {
            (Action::Deliver(variable), Some(temp)) => self.dfg.values[temp.index()].outputs.push(variable),
            (Action::Access(_, access), _) => self.order_access(index, access),
            (Action::Check(.., guards), _) => {
                self.last_for_loads =
                    Some(index).filter(|_| guards == Guards::Accesses).or(self.last_for_loads);
                _ = self.last_check.replace(index).map(|last| self.dfg.graph.add_edge(last, index, 1))
            }
            _ => {}
        }
    }

    /// Adds a node whose sources are already the block's own temps.
    fn connect(&mut self, mut node: Node) -> NodeIndex {
        let (machine, index) = (self.catalog.machine, NodeIndex::new(self.dfg.graph.node_count()));
        let files = node.opcode().map_or(FileSet::default(), |opcode| machine[opcode.operation].result.files);
        node.results.iter_mut().for_each(|result| *result = self.new_value(*result, files, Some(index)));
        let mut makers = SmallVec::<[NodeIndex; 4]>::new();
        for temp in node.temps() {
            let value = &mut self.dfg.values[temp.index()];
            value.uses += 1;
            makers.extend(value.maker.filter(|maker| !makers.contains(maker)));
        }
        let is_delivery = matches!(node.action, Action::Deliver(_));
        self.dfg.graph.add_node(node);
        for maker in makers {
            // A result that is written straight to its home needs no cycle for the delivery.
            let latency = if is_delivery { 0 } else { self.dfg.graph[maker].latency(machine) };
            self.dfg.graph.add_edge(maker, index, latency);
        }
        index
    }

    fn new_value(&mut self, name: Temp, files: FileSet, maker: Option<NodeIndex>) -> Temp {
        let constant = self.routine.constants.get(&name).copied();
        self.dfg.values.push(Value {
            name,
            constant,
            is_pair: self.routine.pairs.contains(&name),
            files,
            clusters: self.routine.clusters.get(&name).copied(),
            turn: self.routine.turns.get(&name).copied(),
            uses: 0,
            maker,
            input: None,
            stays: false,
            outputs: SmallVec::new(),
        });
        let local = Temp::from(self.dfg.values.len() - 1);
        self.locals.entry(name).or_default().push(local);
        local
    }

    /// Step 1: narrows a value's files to those that this use allows, or, if none would be left, moves it.
    fn typed(&mut self, name: Temp, allowed: FileSet, span: Span) -> Temp {
        if !self.locals.contains_key(&name) {
            self.new_value(name, self.catalog.machine.all_files(), None);
        }
        let locals = &self.locals[&name];
        let local =
            locals.iter().copied().find(|local| self.dfg.values[local.index()].files.0 & allowed.0 != 0);
        let local = local.unwrap_or_else(|| {
            let action = Action::Compute(self.catalog.copy().into());
            let sources = smallvec![Word::Temp(self.locals[&name][0])];
            let copy = self.connect(Node { action, sources, results: smallvec![name], span, planned: None });
            self.dfg.graph[copy].results[0]
        });
        self.dfg.values[local.index()].files.0 &= allowed.0;
        local
    }

    fn order_access(&mut self, node: NodeIndex, access: Access) {
        let Some((address, size)) = access.place else { return };
        // An access that a check guards may be outside memory.
        let room = self.catalog.machine.memory_bytes.saturating_sub(size);
        let writes = self.dfg.graph[node].results.is_empty();
        let check = if writes { self.last_check } else { self.last_for_loads };
        if let Some(check) =
            check.filter(|_| !matches!(access.addressing, Addressing::Absolute(at) if at <= room))
        {
            self.dfg.graph.add_edge(check, node, 1);
        }
        let touches = self.objects.entry(address.root).or_default();
        let settles_all = writes && touches.len() >= MOST_ACCESSES;
        let candidates = if writes { touches.len() } else { touches.partition_point(|touch| touch.writes) };
        for touch in &touches[..candidates] {
            if settles_all
                || touch.place.is_none_or(|(other, other_size)| address.may_overlap(size, &other, other_size))
            {
                // A bundle reads memory before it writes.
                self.dfg.graph.add_edge(touch.node, node, touch.writes.into());
            }
        }
        if writes {
            touches.retain(|touch| !settles_all && touch.place != access.place);
        }
        // Stores stand first, so that a load need look at nothing else.
        let touch = Touch { node, place: access.place.filter(|_| !settles_all), writes };
        touches.insert(if writes { 0 } else { touches.len() }, touch);
    }
}
