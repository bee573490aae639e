//! The bound against an exhaustive search, on small random graphs.

use std::collections::BTreeSet;

use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{Rng, SeedableRng};

use super::{Cause, of_block};
use crate::backend::catalog::Catalog;
use crate::backend::code::{Action, Block, Node, Routine, Temp, Word};
use crate::backend::dfg::Dfg;
use crate::backend::variables::Boundary;
use crate::diagnostics::Span;
use crate::machine::{FileSet, Group, Machine, Operation};

const GRAPHS: usize = 150;
const INPUTS: u32 = 8;

fn random_nodes(machine: &Machine, names: &[&str], random: &mut ChaCha8Rng) -> Vec<Node> {
    let mut temps = INPUTS;
    let nodes = (0..3 + random.next_u32() % 5).map(|_| {
        let operation = machine.operation_named(names[random.next_u32() as usize % names.len()]).unwrap();
        let words = machine[operation].sources.iter().map(|source| source.words).sum();
        let sources = (0..words).map(|_| Word::Temp(Temp(random.next_u32() % temps))).collect();
        let first = temps;
        temps += u32::from(machine[operation].result.words);
        let results = (first..temps).map(Temp).collect();
        Node {
            action: Action::Compute(operation.into()),
            sources,
            results,
            span: Span::default(),
            planned: None,
        }
    });
    nodes.collect()
}

/// Tries every cycle and group for every node. The ports of the files that the nodes can use are pooled, so
/// what it finds impossible stays so whatever moves a scheduler adds.
struct Search<'s> {
    machine: &'s Machine,
    nodes: &'s [Node],
    placed: Vec<(u32, Group)>,
}

impl Search<'_> {
    fn operation(&self, node: usize) -> &Operation {
        &self.machine[self.nodes[node].opcode().unwrap().operation]
    }

    fn done(&self, node: usize) -> u32 {
        self.placed[node].0 + self.machine[self.operation(node).unit].latency
    }

    fn can_end_by(&mut self, length: u32) -> bool {
        let next = self.placed.len();
        let Some(node) = self.nodes.get(next) else { return true };
        let makers =
            (0..next).filter(|&maker| node.temps().any(|temp| self.nodes[maker].results.contains(&temp)));
        let ready = makers.map(|maker| self.done(maker)).max().unwrap_or(0);
        let groups = self.operation(next).groups.clone();
        (ready..length).flat_map(|cycle| groups.iter().map(move |&group| (cycle, group))).any(|place| {
            self.placed.push(place);
            let fits = self.done(next) <= length && self.last_fits() && self.can_end_by(length);
            self.placed.pop();
            fits
        })
    }

    fn last_fits(&self) -> bool {
        let (machine, last) = (self.machine, self.placed.len() - 1);
        let ((cycle, group), unit) = (self.placed[last], self.operation(last).unit);
        let bundle = || (0..=last).filter(|&node| self.placed[node].0 == cycle);
        let has_room = group.clusters().all(|cluster| {
            let is_there = |node: &usize| self.placed[*node].1.contains(cluster);
            let users = (0..=last).filter(|&node| self.operation(node).unit == unit).filter(is_there);
            let holds = |now: u32, node: usize| {
                (self.placed[node].0..self.placed[node].0 + machine[unit].busy).contains(&now)
            };
            bundle().filter(is_there).count() as u32 <= machine.slots
                && (cycle..cycle + machine[unit].busy).all(|now| {
                    users.clone().filter(|&node| holds(now, node)).count() as u32 <= machine[unit].count
                })
        });
        let reads: BTreeSet<Temp> = bundle().flat_map(|node| self.nodes[node].temps()).collect();
        let writes = (0..=last)
            .filter(|&node| self.done(node) == self.done(last))
            .map(|node| self.nodes[node].results.len());
        let operations = || (0..self.nodes.len()).map(|node| self.operation(node));
        let files = |sets: Vec<FileSet>| {
            let files: BTreeSet<_> = sets.into_iter().flat_map(FileSet::iter).collect();
            files.into_iter().flat_map(|file| machine.cluster_ids().map(move |_| &machine[file]))
        };
        let read =
            files(operations().flat_map(|operation| &operation.sources).map(|source| source.files).collect());
        let written = files(operations().map(|operation| operation.result.files).collect());
        has_room
            && reads.len() as u32 <= read.map(|file| file.read_ports).sum()
            && writes.sum::<usize>() as u32 <= written.map(|file| file.write_ports).sum()
    }
}

/// The causes that came up. The bound must never be beaten, and must be met on one graph in `rarity`.
fn check(machine: &Machine, names: &[&str], rarity: usize) -> BTreeSet<Cause> {
    let (catalog, mut random) = (Catalog::new(machine, false), ChaCha8Rng::seed_from_u64(1));
    let (mut causes, mut met) = (BTreeSet::new(), 0);
    for _ in 0..GRAPHS {
        let block = Block { nodes: random_nodes(machine, names, &mut random), ..Block::default() };
        let bound =
            of_block(&Dfg::new(&Routine::default(), &block, &Boundary::default(), &catalog), false, machine);
        let mut search = Search { machine, nodes: &block.nodes, placed: Vec::new() };
        assert!(!search.can_end_by(bound.cycles - 1), "{bound:?} is beaten on {:?}", block.nodes);
        met += usize::from(search.can_end_by(bound.cycles));
        causes.insert(bound.cause);
    }
    assert!(rarity * met > GRAPHS, "only {met} graphs meet their bound");
    causes
}

#[test]
fn slots_and_wide_operations() {
    let causes = check(&Machine::for_test("crypto4", &["clusters=2"]), &["ADD32", "XOR32", "ADD64"], 2);
    assert_eq!(causes, [Cause::CriticalPath, Cause::Slots].into());
}

#[test]
fn slow_units_in_some_clusters() {
    let machine = Machine::for_test("ecc4", &["units.fmul.latency=3", "units.fmul.busy=3"]);
    let multiplier = machine[machine.operation_named("FMUL").unwrap()].unit;
    assert!(check(&machine, &["FMUL", "FMUL", "FADD", "MULLO"], 2).contains(&Cause::Unit(multiplier)));
}

#[test]
fn ports() {
    let machine = Machine::for_test(
        "crypto4",
        &["clusters=1", "slots=4", "units.logic.count=4", "units.compare.count=4"],
    );
    // It counts one read of each value, so with few ports it is loose.
    let causes = check(&machine, &["LOGIC3", "SELECT", "ADD32"], 8);
    assert!(causes.contains(&Cause::WritePorts));
    let machine = Machine::for_test(
        "crypto4",
        &["clusters=1", "slots=4", "units.logic.count=4", "files.drf.write_ports=4"],
    );
    assert!(check(&machine, &["LOGIC3", "XOR32"], 8).contains(&Cause::ReadPorts));
}
