//! Fills a block's bundles a cycle at a time, choosing clusters and registers as it goes, with no backtracking.
//!
//! The oldest node that has not issued, in the strategy's order, is the *focus*. Only it may take a register
//! from another value, and it goes first once it is stuck, so every block comes to an end. Nodes far ahead
//! of it leave a quarter of each file free, which keeps loads from flooding the registers.

use std::collections::BTreeSet;

use petgraph::graph::NodeIndex;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::banks::Banks;
use super::bookings::Bookings;
use super::goal::Cutoff;
use super::homes::Homes;
use super::registers::Registers;
use super::strategy::{Strategy, reader_positions};
use crate::asm::Register;
use crate::asm::assignment::{Annotated, Location};
use crate::backend::catalog::Catalog;
use crate::backend::code::{Action, Temp};
use crate::backend::dfg::Dfg;
use crate::backend::pages::Pages;
use crate::backend::variables::{Boundary, Variable};
use crate::diagnostics::Span;
use crate::machine::{FileId, Machine};

/// The nodes that are offered each bundle. The rest of a long ready list would only be refused.
const MOST_OFFERS: usize = 48;

/// The cycles before its release from which a node is offered.
const GATHERING: u32 = 3;

/// What stays the same however a block is scheduled.
#[derive(Clone, Copy)]
pub struct Task<'t> {
    pub catalog: &'t Catalog<'t>,
    pub pages: &'t Pages,
    pub banks: &'t Banks<'t>,
    pub homes: &'t Homes<'t>,
    pub dfg: &'t Dfg,
    pub boundary: &'t Boundary,
    /// The first address that is free for spills and for homes in memory.
    pub free_memory: u32,
}

#[derive(Default)]
pub struct Schedule {
    pub bundles: Vec<Annotated>,
    /// For each bundle, the source of the nodes in it.
    pub spans: Vec<Vec<Span>>,
    /// The homes that it has chosen.
    pub bindings: Vec<(Variable, Location)>,
    pub touched: Vec<Register>,
    pub spills: u32,
    /// The bytes of free memory that it has taken.
    pub memory: u32,
}

impl Schedule {
    pub fn homes_in_memory(&self) -> u32 {
        self.bindings.iter().filter(|(_, home)| matches!(home, Location::Memory(_))).count() as u32
    }
}

/// How hard a node may push for registers.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Urgency {
    Far,
    Near,
    Focus,
}

pub struct Engine<'e> {
    pub task: Task<'e>,
    pub machine: &'e Machine,
    pub dfg: &'e Dfg,
    pub strategy: &'e Strategy,
    pub bookings: Bookings<'e>,
    pub registers: Registers<'e>,
    pub schedule: Schedule,
    pub bindings: FxHashMap<Variable, Location>,
    /// The same bindings, by register.
    pub tenants: FxHashMap<Register, Vec<Variable>>,
    /// The value that each variable holds when the block starts, if the block reads it.
    pub inputs: FxHashMap<Variable, Temp>,
    /// Those of them whose homes are in memory, by address. A call's result and argument may share a home.
    pub stored_inputs: FxHashMap<u32, Temp>,
    /// The value that each variable is given.
    pub outputs: FxHashMap<Variable, Temp>,
    /// Whether the focus has had to make room, or to wait while others only moved values about.
    pub is_pressed: bool,
    /// Whether no node has issued for much longer than any operation takes.
    pub is_stuck: bool,
    /// The value that is on its way to a store unit, for the focus to have its register.
    pub begun_spill: Option<Temp>,
    pub nodes: Vec<Progress>,
    /// For each value, the positions of its readers.
    pub readers: Vec<SmallVec<[u32; 4]>>,
    /// For each unit, the nodes of this round of offers that found it busy wherever their operands are.
    pub queues: Vec<u32>,
    /// By rank.
    ready: BTreeSet<(u32, NodeIndex)>,
    pub focus: usize,
    admitted: usize,
    cutoff: Option<Cutoff<'e>>,
}

#[derive(Clone, Default)]
pub struct Progress {
    /// In the strategy's order.
    pub position: usize,
    waiting: usize,
    pub earliest: u32,
    pub is_issued: bool,
}

/// The block's bundles, or `None` if they would miss the cutoff. It is `None` too if the engine stopped making
/// progress, which is a fault of the compiler.
pub fn run(task: Task, strategy: &Strategy, cutoff: Option<Cutoff>) -> Option<Schedule> {
    let (machine, dfg) = (task.catalog.machine, task.dfg);
    let mut nodes = vec![Progress::default(); dfg.order.len()];
    for (position, &node) in strategy.order.iter().enumerate() {
        nodes[node.index()] = Progress {
            position,
            waiting: dfg.predecessors(node).count(),
            earliest: strategy.assignment.release(node),
            is_issued: false,
        };
    }
    let mut engine = Engine {
        task,
        machine,
        dfg,
        strategy,
        bookings: Bookings::new(machine, task.banks),
        registers: Registers::new(task.banks, dfg),
        schedule: Schedule::default(),
        bindings: FxHashMap::default(),
        tenants: FxHashMap::default(),
        inputs: FxHashMap::default(),
        stored_inputs: FxHashMap::default(),
        outputs: FxHashMap::default(),
        is_pressed: false,
        is_stuck: false,
        begun_spill: None,
        nodes,
        readers: reader_positions(dfg, strategy),
        queues: vec![0; machine.units.len()],
        ready: BTreeSet::new(),
        focus: 0,
        admitted: 0,
        cutoff,
    };
    engine.enter_block();
    let (patience, mut idle) = (64 * (engine.bookings.horizon() + 1), 0);
    while engine.focus < dfg.order.len() {
        if idle > patience || engine.is_too_late() {
            return None;
        }
        engine.is_stuck = idle > patience / 16;
        idle = if engine.fill_bundle() { 0 } else { idle + 1 };
    }
    let limit = engine.cutoff.as_ref().map_or(usize::MAX, |cutoff| cutoff.limit as usize);
    Some(engine.finish()).filter(|schedule| schedule.bundles.len() < limit)
}

impl Engine<'_> {
    fn is_too_late(&self) -> bool {
        let focus =
            Some(self.strategy.order[self.focus]).filter(|&node| self.dfg.graph[node].opcode().is_some());
        let alap = focus.map(|node| self.dfg.alap[node.index()]);
        self.cutoff.as_ref().is_some_and(|cutoff| cutoff.is_missed(self.bookings.cycle, alap))
    }

    /// Whether any node issued.
    fn fill_bundle(&mut self) -> bool {
        self.schedule.bundles.push(Annotated::default());
        self.schedule.spans.push(Vec::new());
        // A spill and an operand may be taking turns in one register. The spill finishes alone.
        if let Some(temp) = self.begun_spill.take().filter(|_| self.is_stuck) {
            self.spill_to_memory(temp);
            self.bookings.advance();
            return false;
        }
        self.admit();
        let mut issued = self.is_pressed && self.offer_focus();
        // Steps 3 to 6. A node that issues may free a register, or let a successor into the same bundle.
        let mut offers: Vec<NodeIndex> = self.offers().collect();
        while !offers.is_empty() {
            self.queues.fill(0);
            let count = offers.iter().filter(|&&node| self.offer(node)).count();
            issued |= count > 0;
            offers.clear();
            if count > 0 && !self.bookings.is_full() {
                offers.extend(self.offers());
            }
        }
        while self.offer_focus() {
            issued = true;
        }
        self.is_pressed |=
            !issued && self.schedule.bundles.last().is_some_and(|last| !last.computations.is_empty());
        self.bookings.advance();
        issued
    }

    fn offers(&self) -> impl Iterator<Item = NodeIndex> {
        // Ahead of its release, a node may need time to gather its operands.
        let is_due =
            |&node: &NodeIndex| self.strategy.assignment.release(node) <= self.bookings.cycle + GATHERING;
        self.ready.iter().map(|&(_, node)| node).filter(is_due).take(MOST_OFFERS)
    }

    fn offer_focus(&mut self) -> bool {
        self.strategy.order.get(self.focus).is_some_and(|&node| self.offer(node))
    }

    fn offer(&mut self, node: NodeIndex) -> bool {
        let distance = self.nodes[node.index()].position.wrapping_sub(self.focus);
        let near = (2 * self.machine.slots).min(self.machine[FileId::DATA].registers / 4) as usize
            * self.machine.clusters.len();
        let urgency = match distance {
            _ if self.nodes[node.index()].is_issued => return false,
            0 => Urgency::Focus,
            _ if distance < near && !self.is_pressed => Urgency::Near,
            _ => Urgency::Far,
        };
        let issued = match self.dfg.graph[node].action {
            Action::Deliver(variable) => self.deliver(node, variable, urgency),
            Action::Branch(_) if urgency != Urgency::Focus => false,
            Action::Branch(_) | Action::Check(..) => self.issue_control(node, urgency),
            Action::Compute(opcode) | Action::Access(opcode, _) => {
                self.issue_operation(node, opcode, urgency)
            }
        };
        if issued {
            self.retire(node);
        }
        issued
    }

    /// Step 8: the successors of a node that has issued may now be ready.
    fn retire(&mut self, node: NodeIndex) {
        self.nodes[node.index()].is_issued = true;
        self.cutoff.iter_mut().for_each(|cutoff| cutoff.retire(node));
        self.ready.remove(&(self.strategy.ranks[node.index()], node));
        for (after, latency) in self.dfg.successors(node) {
            let progress = &mut self.nodes[after.index()];
            progress.waiting -= 1;
            progress.earliest = progress.earliest.max(self.bookings.cycle + latency);
            if progress.waiting == 0 && progress.position < self.admitted {
                self.ready.insert((self.strategy.ranks[after.index()], after));
            }
        }
        while self.strategy.order.get(self.focus).is_some_and(|node| self.nodes[node.index()].is_issued) {
            (self.focus, self.is_pressed) = (self.focus + 1, false);
        }
        self.admit();
    }

    fn admit(&mut self) {
        while self.admitted < self.strategy.order.len().min(self.focus + self.dfg.window) {
            let node = self.strategy.order[self.admitted];
            self.ready.extend(
                (self.nodes[node.index()].waiting == 0).then_some((self.strategy.ranks[node.index()], node)),
            );
            self.admitted += 1;
        }
    }

    fn finish(mut self) -> Schedule {
        let has_control = self.schedule.bundles.iter().rposition(|last| last.bundle.control.is_some());
        let length = (self.bookings.drained as usize).max(has_control.map_or(0, |last| last + 1));
        self.schedule.bundles.resize(length, Annotated::default());
        self.schedule.spans.resize(length, Vec::new());
        let banks = self.task.banks;
        let registers = banks.with_files(self.machine.all_files()).flat_map(|bank| banks.registers(bank));
        self.schedule.touched = registers.filter(|&register| self.registers[register].is_touched).collect();
        self.schedule
    }
}
