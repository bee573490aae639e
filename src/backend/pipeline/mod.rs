//! Software pipelining: lets the trips of a loop of one block overlap.
//!
//! A modulo schedule divides the body into stages. The loop is then turned once for each stage but the
//! last: its first part moves to the end of the trip before, with a copy ahead of the loop and a copy
//! of the rest behind it.
//!
//! ```text
//! do { a; b } while c     becomes     a; while c { b; a }; b
//! ```
//!
//! The test `c` is in the first stage, so nothing runs that the loop would not have run, whatever its
//! trip count. Nodes keep their order; it is the scheduler that overlaps them, where memory allows.

mod modulo;

use rustc_hash::{FxHashMap, FxHashSet};

use super::catalog::Catalog;
use super::code::{Action, Block, Edge, Exit, Node, Routine, Temp, Word};
use crate::ir::{self, BlockId};

pub fn pipeline_loops(routine: &mut Routine, catalog: &Catalog) {
    let (mut unknown_bases, mut kernels) = ((0..=u32::MAX).rev().map(ir::Value), Vec::new());
    for id in (0..routine.blocks.len()).map(BlockId::from) {
        let outcome = modulo::schedule(routine, id, catalog);
        routine.blocks[id.index()].hindrance = outcome.as_ref().and_then(|it| it.as_ref().err().copied());
        let Some(Ok((interval, cycles))) = outcome else { continue };
        routine.blocks[id.index()]
            .nodes
            .iter_mut()
            .zip(&cycles)
            .for_each(|(node, cycle)| node.planned = Some(cycle % interval));
        let mut stages: Vec<u32> = cycles.iter().map(|cycle| cycle / interval).collect();
        let mut kernel = id;
        for turn in 0..stages.iter().copied().max().unwrap_or(0) {
            let is_early: Vec<bool> = stages.iter().map(|&stage| stage <= turn).collect();
            kernel = turn_once(routine, kernel, &is_early, &mut unknown_bases);
            stages.sort_by_key(|&stage| stage <= turn);
        }
        kernels.push(kernel);
    }
    if !kernels.is_empty() {
        routine.remove_unused();
    }
    kernels.into_iter().for_each(|kernel| save_late_operands(routine, kernel, catalog));
    let ramps = routine.blocks.iter_mut().filter(|block| block.is_ramp);
    ramps.flat_map(|block| &mut block.nodes).for_each(|node| node.planned = None);
}

/// Copies each variable that is still needed once its next value is on the way. Otherwise that value would have to be
/// moved to its home after it arrived, which lengthens the trip.
fn save_late_operands(routine: &mut Routine, id: BlockId, catalog: &Catalog) {
    let mut block = std::mem::take(&mut routine.blocks[id.index()]);
    let back = block
        .exit
        .edges()
        .iter()
        .find(|edge| edge.target == id)
        .map(|edge| edge.arguments.clone())
        .unwrap_or_default();
    let planned: FxHashMap<Temp, (u32, u32)> = block
        .nodes
        .iter()
        .filter_map(|node| Some((*node.results.first()?, (node.planned?, node.latency(catalog.machine)))))
        .collect();
    for (parameter, next) in block.parameters.clone().into_iter().zip(back) {
        let Some(&(cycle, 2..)) = next.temp().and_then(|next| planned.get(&next)) else { continue };
        let is_late = |node: &Node| node.planned > Some(cycle) && node.temps().any(|temp| temp == parameter);
        let Some(span) = block.nodes.iter().find(|node| is_late(node)).map(|node| node.span) else {
            continue;
        };
        let mut names = Names::default();
        let copy = names.fresh(parameter, routine);
        for node in block.nodes.iter_mut().filter(|node| is_late(node)) {
            node.sources.iter_mut().for_each(|word| *word = names.word(*word));
        }
        let parts = [Word::Temp(parameter), Word::Imaginary(parameter)]
            [..1 + usize::from(routine.pairs.contains(&parameter))]
            .into();
        let action = Action::Compute(catalog.copy().into());
        block.nodes.insert(
            0,
            Node { action, sources: parts, results: [copy][..].into(), span, planned: Some(cycle) },
        );
    }
    routine.blocks[id.index()] = block;
}

/// A renaming of temps. Those that it does not know stay as they are.
#[derive(Default)]
struct Names(FxHashMap<Temp, Word>);

impl Names {
    fn word(&self, word: Word) -> Word {
        match (word, word.temp().and_then(|temp| self.0.get(&temp))) {
            (Word::Imaginary(_), Some(&Word::Temp(pair))) => Word::Imaginary(pair),
            (_, renamed) => renamed.copied().unwrap_or(word),
        }
    }

    fn temps(&self, temps: &[Temp]) -> Vec<Word> {
        temps.iter().map(|&temp| self.word(Word::Temp(temp))).collect()
    }

    fn fresh(&mut self, temp: Temp, routine: &mut Routine) -> Temp {
        let new = routine.new_temp_or_pair(routine.pairs.contains(&temp));
        routine.clusters.extend(routine.clusters.get(&temp).map(|&clusters| (new, clusters)));
        self.0.insert(temp, Word::Temp(new));
        new
    }

    fn copy(&mut self, node: &Node, routine: &mut Routine) -> Node {
        let sources = node.sources.iter().map(|&word| self.word(word)).collect();
        let results = node.results.iter().map(|&result| {
            let new = self.fresh(result, routine);
            routine
                .constants
                .get(&result)
                .copied()
                .inspect(|&constant| _ = routine.constants.insert(new, constant));
            new
        });
        Node { sources, results: results.collect(), ..node.clone() }
    }
}

/// The loop's block becomes the part ahead of it. Returns the new loop.
fn turn_once(
    routine: &mut Routine,
    id: BlockId,
    is_early: &[bool],
    unknown_bases: &mut impl Iterator<Item = ir::Value>,
) -> BlockId {
    let old = std::mem::take(&mut routine.blocks[id.index()]);
    let Exit::Branch(comparison, sides, edges) = &old.exit else { unreachable!("it is a loop") };
    let back = usize::from(edges[1].target == id);
    let part = |early: bool| {
        old.nodes.iter().zip(is_early).filter(move |(_, is_early)| **is_early == early).map(|(node, _)| node)
    };
    // Whatever the first part knows is passed on; what nothing reads goes later.
    let known: Vec<Temp> =
        old.parameters.iter().chain(part(true).flat_map(|node| &node.results)).copied().collect();
    let (kernel, behind) = (BlockId::from(routine.blocks.len()), BlockId::from(routine.blocks.len() + 1));
    let ramp = Block { is_ramp: true, exit_span: old.exit_span, ..Block::default() };
    let branch = |names: &Names| {
        let mut edges = [kernel, behind].map(|target| Edge { target, arguments: names.temps(&known) });
        edges.rotate_left(back);
        Exit::Branch(*comparison, sides.map(|side| names.word(side)), edges)
    };

    let mut first = Names::default();
    let parameters = old.parameters.iter().map(|&parameter| first.fresh(parameter, routine)).collect();
    let nodes = part(true).map(|node| first.copy(node, routine)).collect();
    routine.blocks[id.index()] = Block { parameters, nodes, exit: branch(&first), ..ramp.clone() };

    let (mut this, mut next, mut bases) = (Names::default(), Names::default(), FxHashMap::default());
    let parameters = known.iter().map(|&temp| this.fresh(temp, routine)).collect();
    let mut nodes: Vec<Node> = part(false).map(|node| this.copy(node, routine)).collect();
    next.0.extend(
        old.parameters
            .iter()
            .zip(&edges[back].arguments)
            .map(|(&parameter, &passed)| (parameter, this.word(passed))),
    );
    for node in part(true) {
        let mut node = next.copy(node, routine);
        if let Action::Access(_, access) = &mut node.action
            && let Some((address, _)) = &mut access.place
        {
            match access.stride {
                Some(stride) => address.constant = address.constant.wrapping_add(stride),
                None => {
                    address.base =
                        *bases.entry(address.base).or_insert_with(|| unknown_bases.next().unwrap_or_default())
                }
            }
        }
        nodes.push(node);
    }
    routine.blocks.push(Block {
        parameters,
        nodes,
        exit: branch(&next),
        exit_span: old.exit_span,
        is_ramp: false,
        is_repeated: false,
        is_counted: old.is_counted,
        loop_span: old.loop_span,
        hindrance: None,
        usual_trips: old.usual_trips.map(|trips| trips.saturating_sub(1)),
    });

    // The last part keeps the old names, which the code after the loop reads. As parameters they have no constants.
    let is_known: FxHashSet<&Temp> = known.iter().collect();
    routine.constants.retain(|temp, _| !is_known.contains(temp));
    routine.blocks.push(Block {
        parameters: known.clone(),
        nodes: part(false).cloned().collect(),
        exit: Exit::Jump(edges[1 - back].clone()),
        ..ramp
    });
    kernel
}
