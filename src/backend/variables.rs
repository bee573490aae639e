//! The values that cross from block to block, as variables that each have one home.
//!
//! A block's parameter and what is passed to it become one variable, unless the two would have to hold
//! different values at once. So a loop's edges need no copies: its body leaves each value where it belongs.

use std::collections::BTreeMap;

use petgraph::unionfind::UnionFind;
use rustc_hash::{FxHashMap, FxHashSet};

use super::code::{Edge, Exit, Routine, Temp, Word};
use super::edges;
use crate::ir::{BlockId, Flow, handle};

handle!(Variable);

/// A place in a routine at which a variable needs its home.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Point(pub u32);

impl Point {
    pub const IN_A_BLOCK: usize = 3;

    pub fn entry(block: BlockId) -> Point {
        Point(3 * block.0)
    }

    /// Any time between the entry and the exit.
    pub fn within(block: BlockId) -> Point {
        Point(3 * block.0 + 1)
    }

    pub fn exit(block: BlockId) -> Point {
        Point(3 * block.0 + 2)
    }
}

/// What a variable holds at each point where it is live.
type Life = BTreeMap<Point, Word>;

#[derive(Default)]
pub struct Boundary {
    pub inputs: Vec<(Variable, Temp)>,
    pub outputs: Vec<(Variable, Word)>,
}

/// The place in a callee's interface that a variable stands for.
#[derive(Clone, Copy)]
pub enum Passed {
    Argument(usize),
    Result(usize),
}

pub struct Variables {
    /// For each variable, in order.
    pub points: Vec<Vec<Point>>,
    pub is_pair: Vec<bool>,
    pub blocks: Vec<Boundary>,
    /// Those of the routine itself; `None` for a parameter that it never reads.
    pub parameters: Vec<Option<Variable>>,
    pub results: Vec<Variable>,
    /// The variables of each call, by the block that ends in it.
    pub passed: Vec<(BlockId, Passed, Variable)>,
}

impl Variables {
    /// Also gives an edge a block of its own where its arguments would overwrite what the other edge needs.
    pub fn of(routine: &mut Routine, reads_argument: impl Fn(&Exit, usize) -> bool) -> Variables {
        for block in &mut routine.blocks {
            let unread: Vec<bool> =
                (0..block.exit.operands().len()).map(|at| !reads_argument(&block.exit, at)).collect();
            if let Exit::Call(_, arguments, _) = &mut block.exit {
                arguments
                    .iter_mut()
                    .zip(unread)
                    .filter(|(_, unread)| *unread)
                    .for_each(|(word, _)| *word = Word::Immediate(0));
            }
        }
        routine.remove_unused();
        let mut live_in = liveness(routine);
        for repair in [edges::pass_old_values, edges::split] {
            if repair(routine, &live_in) {
                live_in = liveness(routine);
            }
        }
        let mut lives = Lives::of(routine, &live_in, reads_argument);
        lives.coalesce(routine, &routine.flow());
        lives.finish(routine)
    }
}

/// For each block, the temps that it needs on entry, its own parameters too, in order.
fn liveness(routine: &Routine) -> Vec<Vec<Temp>> {
    let flow = routine.flow();
    let mut makers = vec![None; routine.temps as usize];
    let mut users = vec![Vec::new(); routine.temps as usize];
    for &id in &flow.order {
        let block = &routine.blocks[id.index()];
        block.parameters.iter().for_each(|temp| makers[temp.index()] = Some((id, true)));
        block
            .nodes
            .iter()
            .flat_map(|node| &node.results)
            .for_each(|temp| makers[temp.index()] = Some((id, false)));
        for temp in block.nodes.iter().flat_map(|node| node.temps()).chain(block.exit.uses()) {
            users[temp.index()].extend(Some(id).filter(|&id| makers[temp.index()] != Some((id, false))));
        }
    }
    let mut live_in: Vec<Vec<Temp>> = vec![Vec::new(); routine.blocks.len()];
    for (temp, (mut pending, maker)) in (0..).map(Temp).zip(users.into_iter().zip(makers)) {
        // A constant that no node makes is made again wherever it is passed.
        let Some((maker, is_parameter)) = maker else { continue };
        while let Some(block) = pending.pop() {
            if (block != maker || is_parameter) && live_in[block.index()].last() != Some(&temp) {
                live_in[block.index()].push(temp);
                pending.extend(flow.predecessors(block).iter().filter(|_| block != maker));
            }
        }
    }
    live_in
}

/// The lives of the variables to be: one for each temp, and then those of the interfaces.
struct Lives {
    lives: Vec<Life>,
    merged: UnionFind<usize>,
    results: Vec<usize>,
    /// The lives that hold a result. No two merge, since a caller takes each result from a home of its own.
    returned: FxHashSet<usize>,
    passed: Vec<(BlockId, Passed, usize)>,
}

impl Lives {
    fn of(routine: &Routine, live_in: &[Vec<Temp>], reads_argument: impl Fn(&Exit, usize) -> bool) -> Lives {
        let mut lives = vec![Life::new(); routine.temps as usize];
        let (mut results, mut passed) = (Vec::new(), Vec::new());
        for (id, block) in (0..).map(BlockId).zip(&routine.blocks) {
            live_in[id.index()]
                .iter()
                .for_each(|&temp| _ = lives[temp.index()].insert(Point::entry(id), Word::Temp(temp)));
            for successor in block.exit.successors() {
                let parameters = &routine.blocks[successor.index()].parameters;
                for &temp in live_in[successor.index()].iter().filter(|temp| !parameters.contains(temp)) {
                    lives[temp.index()].insert(Point::exit(id), Word::Temp(temp));
                }
            }
            for edge in block.exit.edges() {
                for (parameter, &argument) in
                    routine.blocks[edge.target.index()].parameters.iter().zip(&edge.arguments)
                {
                    lives[parameter.index()].insert(Point::exit(id), argument);
                }
            }
            if let Exit::Return(words) = &block.exit {
                if results.is_empty() {
                    results.extend(lives.len()..lives.len() + words.len());
                    lives.resize(lives.len() + words.len(), Life::new());
                }
                results
                    .iter()
                    .zip(words)
                    .for_each(|(&result, &word)| _ = lives[result].insert(Point::exit(id), word));
            }
        }
        for (id, block) in (0..).map(BlockId).zip(&routine.blocks) {
            let Exit::Call(_, arguments, next) = &block.exit else { continue };
            let read = arguments.iter().enumerate().filter(|&(at, _)| reads_argument(&block.exit, at));
            let mut fixed: Vec<_> =
                read.map(|(at, &word)| (Passed::Argument(at), Point::exit(id), word)).collect();
            for (at, temp) in routine.blocks[next.index()].parameters.iter().enumerate() {
                fixed.extend(
                    lives[temp.index()]
                        .remove(&Point::entry(*next))
                        .map(|word| (Passed::Result(at), Point::entry(*next), word)),
                );
            }
            for (place, point, word) in fixed {
                passed.push((id, place, lives.len()));
                lives.push(Life::from([(point, word)]));
            }
        }
        let returned = results.iter().copied().collect();
        Lives { merged: UnionFind::new(lives.len()), lives, results, returned, passed }
    }

    fn coalesce(&mut self, routine: &Routine, flow: &Flow) {
        let mut blocks = flow.order.clone();
        blocks.sort_by_key(|&block| std::cmp::Reverse(flow.depth(block)));
        for block in blocks.into_iter().map(|block| &routine.blocks[block.index()]) {
            let mut edges: Vec<&Edge> = block.exit.edges().iter().collect();
            edges.sort_by_key(|edge| std::cmp::Reverse(flow.depth(edge.target)));
            for edge in edges {
                for (parameter, argument) in
                    routine.blocks[edge.target.index()].parameters.iter().zip(&edge.arguments)
                {
                    argument.temp().inspect(|argument| self.merge(parameter.index(), argument.index()));
                }
            }
            if let Exit::Return(words) = &block.exit {
                for (position, word) in words.iter().enumerate() {
                    word.temp().inspect(|temp| self.merge(self.results[position], temp.index()));
                }
            }
        }
        // The two edges of a branch may pass one value to different parameters.
        for block in &routine.blocks {
            let mut receivers = FxHashMap::default();
            for edge in block.exit.edges() {
                for (parameter, argument) in
                    routine.blocks[edge.target.index()].parameters.iter().zip(&edge.arguments)
                {
                    self.merge(*receivers.entry(argument).or_insert(parameter.index()), parameter.index());
                }
            }
        }
    }

    fn merge(&mut self, a: usize, b: usize) {
        let (mut small, mut large) = (self.merged.find_mut(a), self.merged.find_mut(b));
        if self.lives[small].len() > self.lives[large].len() {
            std::mem::swap(&mut small, &mut large);
        }
        let agrees =
            |(point, word): (&Point, &Word)| self.lives[large].get(point).is_none_or(|other| other == word);
        let results = [small, large].iter().filter(|life| self.returned.contains(life)).count();
        if small != large && results < 2 && self.lives[small].iter().all(agrees) {
            let mut life = std::mem::take(&mut self.lives[large]);
            life.extend(std::mem::take(&mut self.lives[small]));
            self.merged.union(small, large);
            self.lives[self.merged.find(small)] = life;
            self.returned.extend((results > 0).then(|| self.merged.find(small)));
        }
    }

    fn finish(self, routine: &Routine) -> Variables {
        let mut numbers = vec![None; self.lives.len()];
        let (mut points, mut is_pair) = (Vec::new(), Vec::new());
        let mut blocks: Vec<Boundary> = routine.blocks.iter().map(|_| Boundary::default()).collect();
        for (index, life) in self.lives.iter().enumerate().filter(|(_, life)| !life.is_empty()) {
            let variable = *numbers[index].insert(Variable::from(points.len()));
            let mut own: Vec<Point> = life.keys().copied().collect();
            for (&point, &word) in life {
                let block = BlockId(point.0 / 3);
                if point == Point::exit(block) {
                    blocks[block.index()].outputs.push((variable, word));
                    own.extend(
                        (life.get(&Point::entry(block)) == Some(&word)).then_some(Point::within(block)),
                    );
                } else {
                    blocks[block.index()].inputs.extend(word.temp().map(|temp| (variable, temp)));
                }
            }
            own.sort();
            points.push(own);
            is_pair.push(
                life.values().any(|word| word.temp().is_some_and(|temp| routine.pairs.contains(&temp))),
            );
        }
        let variable = |index: usize| numbers[self.merged.find(index)];
        let is_input =
            |temp: Temp| blocks[0].inputs.iter().find(|input| input.1 == temp).map(|input| input.0);
        Variables {
            parameters: routine.blocks[0].parameters.iter().map(|&temp| is_input(temp)).collect(),
            results: self.results.iter().filter_map(|&result| variable(result)).collect(),
            passed: self
                .passed
                .iter()
                .filter_map(|&(block, place, index)| Some((block, place, variable(index)?)))
                .collect(),
            points,
            is_pair,
            blocks,
        }
    }
}
