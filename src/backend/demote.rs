//! The last resort when spills overfill their window: every value is kept in ordinary memory, which an address in a register
//! reaches, and is loaded for each use.

use rustc_hash::{FxHashMap, FxHashSet};

use super::catalog::Catalog;
use super::code::{Access, Action, Addressing, Block, Node, Routine, Temp, Word};
use super::memory::Memory;
use super::narrow::POOL;
use crate::diagnostics::Span;
use crate::ir;

/// Below the root of the compiler's constants, each place is a root of its own.
const FIRST_ROOT: u32 = POOL.0 - 1;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Place {
    Home(Temp),
    /// What an edge passes to this parameter, whose old value the branch's other edge may still need.
    Passed(Temp),
}

impl Place {
    fn temp(self) -> Temp {
        let (Place::Home(temp) | Place::Passed(temp)) = self;
        temp
    }
}

struct Demoter<'d> {
    routine: &'d mut Routine,
    catalog: &'d Catalog<'d>,
    memory: &'d mut Memory,
    /// Not those that nothing reads, nor the constants that no node makes.
    demoted: FxHashSet<Temp>,
    places: FxHashMap<Place, Access>,
    nodes: Vec<Node>,
    span: Span,
}

pub fn to_memory(routine: &mut Routine, catalog: &Catalog, memory: &mut Memory) {
    let (uses, mut blocks) = (routine.use_counts(), std::mem::take(&mut routine.blocks));
    let results = blocks.iter().flat_map(|block| &block.nodes).flat_map(|node| &node.results);
    let made = blocks.iter().flat_map(|block| &block.parameters).chain(results).copied();
    let demoted = made.filter(|temp| uses[temp.index()] > 0).collect();
    let targets = blocks.iter().flat_map(|block| block.exit.edges()).map(|edge| edge.target.index());
    let passed = FxHashMap::from_iter(targets.map(|target| (target, blocks[target].parameters.clone())));
    let (places, nodes, span) = Default::default();
    let mut demoter = Demoter { routine, catalog, memory, demoted, places, nodes, span };
    for (number, block) in blocks.iter_mut().enumerate() {
        demoter.block(block, passed.contains_key(&number), &passed);
    }
    routine.blocks = blocks;
}

impl Demoter<'_> {
    /// The parameters of the entry, and the results of a call, come by no edge, and stay parameters.
    fn block(&mut self, block: &mut Block, has_edges: bool, passed: &FxHashMap<usize, Vec<Temp>>) {
        self.span = block.exit_span;
        for &parameter in &block.parameters {
            let value = if has_edges { self.load(Place::Passed(parameter)) } else { parameter };
            self.store(Place::Home(parameter), Word::Temp(value));
        }
        block.parameters.retain(|_| !has_edges);
        for mut node in std::mem::take(&mut block.nodes) {
            self.span = node.span;
            node.sources.iter_mut().for_each(|word| self.reload(word));
            let results = node.results.clone();
            self.nodes.push(node);
            results.into_iter().for_each(|result| self.store(Place::Home(result), Word::Temp(result)));
        }
        self.span = block.exit_span;
        for edge in block.exit.edges_mut() {
            for (&parameter, mut word) in passed[&edge.target.index()].iter().zip(edge.arguments.drain(..)) {
                self.reload(&mut word);
                self.store(Place::Passed(parameter), word);
            }
        }
        block.exit.operands_mut().iter_mut().for_each(|word| self.reload(word));
        block.nodes = std::mem::take(&mut self.nodes);
    }

    fn reload(&mut self, word: &mut Word) {
        if let Word::Temp(temp) | Word::Imaginary(temp) = word
            && self.demoted.contains(temp)
        {
            *temp = self.load(Place::Home(*temp));
        }
    }

    fn load(&mut self, place: Place) -> Temp {
        let (access, is_pair) = self.access(place);
        let temp = self.routine.new_temp_or_pair(is_pair);
        self.push(Action::Access(self.catalog.load(is_pair).into(), access), None, Some(temp));
        temp
    }

    fn store(&mut self, place: Place, word: Word) {
        if self.demoted.contains(&place.temp()) {
            let (access, is_pair) = self.access(place);
            self.push(Action::Access(self.catalog.store(is_pair).into(), access), Some(word), None);
        }
    }

    fn push(&mut self, action: Action, source: Option<Word>, result: Option<Temp>) {
        let (sources, results) = (source.into_iter().collect(), result.into_iter().collect());
        self.nodes.push(Node { action, sources, results, span: self.span, planned: None });
    }

    /// With whether it holds a pair.
    fn access(&mut self, place: Place) -> (Access, bool) {
        let (is_pair, root) =
            (self.routine.pairs.contains(&place.temp()), ir::Value(FIRST_ROOT - self.places.len() as u32));
        let bytes = self.catalog.bytes(is_pair);
        let access = self.places.entry(place).or_insert_with(|| Access {
            addressing: Addressing::Absolute(self.memory.reserve(bytes.into())),
            place: Some((ir::Address { root, base: root, constant: 0 }, bytes)),
            stride: None,
            guard: None,
        });
        (*access, is_pair)
    }
}
