//! Blocks as loops and `if`s, nested as the dominator tree is, after Ramsey's "Beyond Relooper". What does not
//! nest is a `goto`.

use rustc_hash::{FxHashMap, FxHashSet};

use super::statements::Printer;
use super::text::{Lines, Text};
use crate::ir::{BlockId, Edge, Exit, Flow, Function, Value};

/// C compilers limit nesting, so deeper than this the longer arm of a branch follows the shorter.
const DEEPEST_ELSE: usize = 12;

/// Where each block stands.
#[derive(Default)]
pub struct Nesting {
    /// Those that stand at the one edge that enters them, each with the number of blocks that it dominates.
    in_place: FxHashMap<BlockId, usize>,
    after_block: FxHashMap<BlockId, Vec<BlockId>>,
    /// By the loop's header.
    after_loop: FxHashMap<BlockId, Vec<BlockId>>,
    labelled: FxHashSet<String>,
}

/// Where control goes without a `goto`.
#[derive(Clone, Copy, Default)]
struct Ways {
    by_falling: Option<BlockId>,
    by_continue: Option<BlockId>,
    by_break: Option<BlockId>,
    depth: usize,
}

fn label(block: BlockId) -> String {
    format!("block_{}", block.0)
}

impl Nesting {
    pub fn of(function: &Function, flow: &Flow) -> Nesting {
        let (mut nesting, mut sizes) = (Nesting::default(), vec![1; function.blocks.len()]);
        for &block in flow.order.iter().rev() {
            let Some(above) = flow.dominator(block) else { continue };
            sizes[above.index()] += sizes[block.index()];
            let entries =
                flow.predecessors(block).iter().filter(|&&from| !flow.dominates(block, from)).count();
            let around = std::iter::successors(flow.innermost(above), |&inner| flow.loops[inner].parent);
            let left =
                around.map(|index| &flow.loops[index]).take_while(|left| !flow.contains(left, block)).last();
            let is_trap = entries == 1 && matches!(function[block].exit, Exit::Trap(..));
            match left {
                Some(left) if !is_trap => nesting.after_loop.entry(left.header).or_default().insert(0, block),
                _ if entries > 1 => nesting.after_block.entry(above).or_default().insert(0, block),
                _ => _ = nesting.in_place.insert(block, sizes[block.index()]),
            }
        }
        nesting
    }
}

impl Printer<'_, '_> {
    pub fn body(&mut self) {
        self.tree(Function::ENTRY, Ways::default());
        if self.function.blocks.iter().all(|block| !block.exit.edges().is_empty()) {
            let end = self.dead_end();
            self.lines.push(end);
        }
        let labelled = &self.nesting.labelled;
        self.lines.0.retain(|(_, line)| line.strip_suffix(":;").is_none_or(|label| labelled.contains(label)));
    }

    /// Writes a block, and those that it dominates.
    fn tree(&mut self, block: BlockId, ways: Ways) {
        if self.flow.headed_by(block).is_none() {
            return self.block(block, ways);
        }
        let after = self.nesting.after_loop.remove(&block).unwrap_or_default();
        let (by_continue, by_break) = (Some(block), after.first().copied().or(ways.by_falling));
        let body = self.captured(|this| {
            this.lines.push(format!("again_{}:;", block.0));
            this.block(block, Ways { by_falling: by_continue, by_continue, by_break, depth: ways.depth + 1 });
        });
        self.lines.nest("for (;;)", body);
        self.in_turn(&after, ways);
    }

    fn in_turn(&mut self, blocks: &[BlockId], ways: Ways) {
        for (position, &block) in blocks.iter().enumerate() {
            self.lines.push(format!("{}:;", label(block)));
            self.tree(
                block,
                Ways { by_falling: blocks.get(position + 1).copied().or(ways.by_falling), ..ways },
            );
        }
    }

    fn block(&mut self, block: BlockId, outer: Ways) {
        let after = self.nesting.after_block.remove(&block).unwrap_or_default();
        let ways = Ways { by_falling: after.first().copied().or(outer.by_falling), ..outer };
        self.statements(block);
        let function = self.function;
        match &function[block].exit {
            Exit::Jump(edge) => self.follow(block, edge, ways),
            Exit::Branch(condition, edges) => self.branch(block, *condition, edges, ways),
            Exit::Return(values) => self.return_values(values, ways.depth == 0 && ways.by_falling.is_none()),
            Exit::Trap(kind, shown) => {
                let trap = self.trap(*kind, function[block].exit_span, None, shown);
                self.lines.0.extend(trap.0);
            }
            Exit::Unreachable => {
                let end = self.dead_end();
                self.lines.push(end);
            }
        }
        self.in_turn(&after, outer);
    }

    fn branch(&mut self, block: BlockId, condition: Value, edges: &[Edge; 2], ways: Ways) {
        let condition = self.text(condition);
        let heads = [format!("if ({condition})"), format!("if ({})", condition.negation())];
        let sizes = edges.each_ref().map(|edge| match self.nesting.in_place.get(&edge.target) {
            _ if self.flow.dominates(edge.target, block) => 0,
            Some(_) if self.function[edge.target].exit.edges().is_empty() => 1,
            size => size.map_or(0, |size| size + 1),
        });
        let leaves = |side: usize| sizes[side] <= 1 && Some(edges[side].target) != ways.by_falling;
        let (inner, shorter) = (Ways { depth: ways.depth + 1, ..ways }, usize::from(sizes[1] < sizes[0]));
        let alone =
            [shorter, 1 - shorter].into_iter().find(|&side| leaves(side) || ways.depth > DEEPEST_ELSE);
        if let Some(side) = alone {
            let arm =
                self.captured(|this| this.follow(block, &edges[side], Ways { by_falling: None, ..inner }));
            self.lines.nest(&heads[side], arm);
            return self.follow(block, &edges[1 - side], ways);
        }
        let [taken, other] =
            edges.each_ref().map(|edge| self.captured(|this| this.follow(block, edge, inner)));
        if other.0.is_empty() {
            self.lines.nest(&heads[0], taken);
        } else if taken.0.is_empty() {
            self.lines.nest(&heads[1], other);
        } else {
            self.lines.brace(&heads[0], taken);
            self.lines.0.pop();
            self.lines.brace("} else", other);
        }
    }

    fn follow(&mut self, from: BlockId, edge: &Edge, ways: Ways) {
        self.pass(edge);
        let (target, is_back) = (Some(edge.target), self.flow.dominates(edge.target, from));
        if !is_back && self.nesting.in_place.contains_key(&edge.target) {
            self.tree(edge.target, ways);
        } else if target == ways.by_falling {
        } else if target == ways.by_continue {
            self.lines.push("continue;");
        } else if target == ways.by_break {
            self.lines.push("break;");
        } else {
            let label = if is_back { format!("again_{}", edge.target.0) } else { label(edge.target) };
            self.lines.push(format!("goto {label};"));
            self.nesting.labelled.insert(label);
        }
    }

    /// Gives the parameters their values as if all at once: none is written while another still needs it.
    fn pass(&mut self, edge: &Edge) {
        let pairs =
            self.function[edge.target].parameters.iter().zip(&edge.arguments).filter(|(to, from)| to != from);
        let mut moves: Vec<(Value, String, Text)> = pairs
            .map(|(&to, &from)| {
                (
                    to,
                    self.name(to),
                    if self.vectors.contains(&to) { self.vector(from) } else { self.text(from) },
                )
            })
            .collect();
        let mut readers = FxHashMap::<String, i32>::default();
        let count = |readers: &mut FxHashMap<String, i32>, name: &str, text: &Text, change: i32| {
            text.words()
                .filter(|&word| word != name)
                .for_each(|word| *readers.entry(word.into()).or_default() += change)
        };
        moves.iter().for_each(|(_, name, text)| count(&mut readers, name, text, 1));
        let mut postponed = Vec::new();
        while !moves.is_empty() {
            let free =
                moves.iter().position(|(_, name, _)| readers.get(name).is_none_or(|&readers| readers == 0));
            let (to, name, text) = moves.remove(free.unwrap_or(0));
            count(&mut readers, &name, &text, -1);
            if free.is_some() {
                self.lines.push(format!("{name} = {text};"));
            } else {
                let next = self.scope.local(&format!("next_{name}"));
                self.lines.push(format!("{}{next} = {text};", self.type_of(to)));
                postponed.push(format!("{name} = {next};"));
            }
        }
        postponed.into_iter().for_each(|line| self.lines.push(line));
    }

    fn captured(&mut self, write: impl FnOnce(&mut Self)) -> Lines {
        let outer = std::mem::take(&mut self.lines);
        write(self);
        std::mem::replace(&mut self.lines, outer)
    }
}
