//! Sets an occupancy table up for a block: an owner for each node and input, and a cell for each value. A variable's old and
//! new values share a cell, since they share its home.

use std::collections::BTreeMap;

use petgraph::graph::NodeIndex;
use smallvec::SmallVec;

use super::occupancy::Occupancy;
use crate::asm::assignment::Location;
use crate::backend::code::{Action, Temp};
use crate::backend::schedule::banks::Bank;
use crate::backend::schedule::engine::Task;
use crate::backend::variables::Variable;
use crate::machine::{ClusterId, FileSet, Group};

pub struct Owners<'o> {
    /// Its first owners are the nodes.
    pub occupancy: Occupancy<'o>,
    /// For each value, unless it is in memory.
    pub cells: Vec<Option<usize>>,
    /// The deliveries that take a move, each with the value that it overwrites, if the block reads that.
    pub moves: BTreeMap<NodeIndex, Option<Temp>>,
}

struct Builder<'b> {
    task: Task<'b>,
    is_hopeful: bool,
    /// For each variable that the block reads, its value and the readers of that.
    inputs: BTreeMap<Variable, (Temp, Vec<NodeIndex>)>,
    /// The cell that each variable's next value ends up in.
    outputs: BTreeMap<Variable, usize>,
    owners: Owners<'b>,
}

impl<'o> Owners<'o> {
    /// If it `is_hopeful`, a result is taken to go straight to its home wherever it might.
    pub fn of(task: Task<'o>, is_hopeful: bool) -> Owners<'o> {
        let (dfg, occupancy) = (task.dfg, Occupancy::new(task.catalog.machine, task.banks));
        let mut inputs = BTreeMap::new();
        for node in dfg.graph.node_indices() {
            for (temp, variable) in
                dfg.graph[node].temps().filter_map(|temp| Some((temp, dfg.value(temp).input?)))
            {
                inputs.entry(variable).or_insert((temp, Vec::new())).1.push(node);
            }
        }
        let owners = Owners { occupancy, cells: vec![None; dfg.values.len()], moves: BTreeMap::new() };
        let mut builder = Builder { task, is_hopeful, inputs, outputs: BTreeMap::new(), owners };
        for node in dfg.graph.node_indices() {
            match dfg.graph[node].action {
                Action::Deliver(variable) => builder.add_delivery(node, variable),
                _ => builder.add_operation(node),
            }
        }
        std::mem::take(&mut builder.inputs)
            .into_iter()
            .for_each(|(variable, (temp, _))| builder.add_input(variable, temp));
        builder.owners
    }
}

fn alone(first: ClusterId) -> Group {
    Group { first, words: 1 }
}

impl Builder<'_> {
    fn add_operation(&mut self, index: NodeIndex) {
        let (dfg, mut groups) = (self.task.dfg, self.task.groups(index));
        let results = &dfg.graph[index].results;
        let mut files: SmallVec<[FileSet; 2]> =
            results.iter().map(|&result| dfg.value(result).files).collect();
        let mut direct = SmallVec::<[(Variable, usize); 2]>::new();
        for (word, &result) in results.iter().enumerate() {
            let Some(&variable) = dfg.value(result).outputs.first().filter(|&&to| self.is_vacated(to, index))
            else {
                continue;
            };
            match self.task.homes.of(variable) {
                None => {}
                Some(Location::Register(home)) if self.can_write(index, &groups, word, Bank::of(home)) => {
                    groups.retain(|group| group.clusters().nth(word) == Some(home.cluster));
                    files[word] = [home.file].into_iter().collect();
                }
                Some(_) => continue,
            }
            direct.push((variable, word));
        }
        let cells = self.owners.occupancy.add_owner(&groups, &files);
        self.outputs.extend(direct.into_iter().map(|(variable, word)| (variable, cells[word])));
        results.iter().zip(cells).for_each(|(result, cell)| self.owners.cells[result.index()] = Some(cell));
    }

    /// Whether a variable's old value has been read by the time that `writer` issues.
    fn is_vacated(&self, variable: Variable, writer: NodeIndex) -> bool {
        let graph = &self.task.dfg.graph;
        self.inputs.get(&variable).into_iter().flat_map(|(_, readers)| readers).all(|&reader| {
            reader == writer
                || graph.contains_edge(reader, writer)
                || self.is_hopeful && graph[reader].opcode().is_some()
        })
    }

    /// Waiting for one slow unit may cost more than a move.
    fn can_write(&self, node: NodeIndex, groups: &[Group], word: usize, home: Bank) -> bool {
        let machine = self.task.catalog.machine;
        self.task.dfg.graph[node].opcode().map(|opcode| &machine[opcode.operation]).is_some_and(|operation| {
            (self.is_hopeful || machine[operation.unit].busy == 1)
                && operation.result.files.contains(home.file)
                && groups.iter().any(|group| group.clusters().nth(word) == Some(home.cluster))
        })
    }

    fn add_delivery(&mut self, node: NodeIndex, variable: Variable) {
        let dfg = self.task.dfg;
        let is_made_here = dfg.graph[node].temps().any(|temp| dfg.value(temp).maker.is_some());
        let is_moved =
            !self.outputs.contains_key(&variable) && (is_made_here || self.task.certain_move(node).is_some());
        match is_moved.then(|| self.add_home(variable, self.task.catalog.machine.all_files())).flatten() {
            Some(cell) => {
                self.outputs.insert(variable, cell);
                self.owners.moves.insert(node, self.inputs.get(&variable).map(|input| input.0));
            }
            None => _ = self.owners.occupancy.add_owner(&[], &[]),
        }
    }

    fn add_input(&mut self, variable: Variable, temp: Temp) {
        let (files, cells) = (self.task.dfg.value(temp).files, &mut self.owners.occupancy.cells);
        let is_homeless = self.task.homes.of(variable).is_none();
        let next = self
            .outputs
            .get(&variable)
            .copied()
            .filter(|&next| is_homeless && cells[next].files.0 & files.0 != 0);
        next.inspect(|&next| cells[next].files.0 &= files.0);
        let cell = next.or_else(|| self.add_home(variable, files));
        cell.inspect(|&cell| self.owners.occupancy.set_live(cell, !is_homeless));
        self.owners.cells[temp.index()] = cell;
    }

    /// Adds an owner and its cell, unless the home is in memory.
    fn add_home(&mut self, variable: Variable, files: FileSet) -> Option<usize> {
        let (groups, files): (SmallVec<[Group; 8]>, _) = match self.task.homes.of(variable) {
            Some(Location::Memory(_)) => return None,
            Some(Location::Register(home)) => {
                ([alone(home.cluster)].into_iter().collect(), [home.file].into_iter().collect())
            }
            None => (self.task.catalog.machine.cluster_ids().map(alone).collect(), files),
        };
        self.owners.occupancy.add_owner(&groups, &[files]).pop()
    }
}
