//! Fills a block's bundles a cycle at a time, choosing clusters and registers as it goes, with no backtracking.
//!
//! The oldest node that has not issued, in the strategy's order, is the *focus*. Only it may take a register
//! from another value, and it goes first once it is stuck, so every block comes to an end. Nodes far ahead
//! of it leave a quarter of each file free, which keeps loads from flooding the registers.

use petgraph::graph::NodeIndex;

use super::banks::Banks;
use super::bookings::Bookings;
use super::boundary::BlockVariables;
use super::goal::Cutoff;
use super::homes::Homes;
use super::ready::ReadyList;
use super::registers::Registers;
use super::strategy::Strategy;
use crate::asm::Register;
use crate::asm::assignment::{Annotated, Location};
use crate::backend::catalog::Catalog;
use crate::backend::code::{Action, Temp};
use crate::backend::dfg::Dfg;
use crate::backend::pages::Pages;
use crate::backend::variables::{Boundary, Variable};
use crate::diagnostics::Span;
use crate::machine::{FileId, Machine};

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
    pub variables: BlockVariables,
    pub ready: ReadyList<'e>,
    pub stall: Stall,
    /// Whether there is one cluster, with one file for values.
    pub has_one_bank: bool,
    /// For each unit, the nodes of this round of offers that found it busy wherever their operands are.
    pub queues: Vec<u32>,
}

/// What keeps the focus from issuing.
#[derive(Default)]
pub struct Stall {
    /// Whether it has had to make room, or to wait while others only moved values about.
    pub is_pressed: bool,
    /// Whether no node has issued for much longer than any operation takes.
    pub is_stuck: bool,
    /// The value that is on its way to a store unit, for the focus to have its register.
    pub begun_spill: Option<Temp>,
}

/// The block's bundles, or `None` if they would miss the cutoff. It is `None` too if the engine stopped making
/// progress, which is a fault of the compiler.
pub fn run(task: Task, strategy: &Strategy, cutoff: Option<Cutoff>) -> Option<Schedule> {
    let (machine, dfg) = (task.catalog.machine, task.dfg);
    let limit = cutoff.as_ref().map_or(usize::MAX, |cutoff| cutoff.limit as usize);
    let mut engine = Engine {
        task,
        machine,
        dfg,
        strategy,
        bookings: Bookings::new(machine, task.banks),
        registers: Registers::new(task.banks, dfg),
        schedule: Schedule::default(),
        variables: BlockVariables::default(),
        ready: ReadyList::new(dfg, strategy, cutoff),
        stall: Stall::default(),
        has_one_bank: task.banks.with_files(machine.all_files()).count() == 1,
        queues: vec![0; machine.units.len()],
    };
    engine.enter_block();
    let (patience, mut idle) = (64 * (engine.bookings.horizon() + 1), 0);
    while engine.ready.focus().is_some() {
        if idle > patience || engine.ready.is_too_late(engine.bookings.cycle) {
            return None;
        }
        engine.stall.is_stuck = idle > patience / 16;
        idle = if engine.fill_bundle() { 0 } else { idle + 1 };
    }
    Some(engine.finish()).filter(|schedule| schedule.bundles.len() < limit)
}

impl Engine<'_> {
    /// Whether any node issued.
    fn fill_bundle(&mut self) -> bool {
        self.schedule.bundles.push(Annotated::default());
        self.schedule.spans.push(Vec::new());
        // A spill and an operand may be taking turns in one register. The spill finishes alone.
        if let Some(temp) = self.stall.begun_spill.take().filter(|_| self.stall.is_stuck) {
            self.spill_to_memory(temp);
            self.bookings.advance();
            return false;
        }
        let mut issued = self.stall.is_pressed && self.offer_focus();
        // Steps 3 to 6. A node that issues may free a register, or let a successor into the same bundle.
        let mut offers: Vec<NodeIndex> = self.ready.offers(self.bookings.cycle).collect();
        while !offers.is_empty() {
            self.queues.fill(0);
            let count = offers.iter().filter(|&&node| self.offer(node)).count();
            issued |= count > 0;
            offers.clear();
            if count > 0 && !self.bookings.is_full() {
                offers.extend(self.ready.offers(self.bookings.cycle));
            }
        }
        while self.offer_focus() {
            issued = true;
        }
        self.stall.is_pressed |=
            !issued && self.schedule.bundles.last().is_some_and(|last| !last.computations.is_empty());
        self.bookings.advance();
        issued
    }

    fn offer_focus(&mut self) -> bool {
        self.ready.focus().is_some_and(|node| self.offer(node))
    }

    fn offer(&mut self, node: NodeIndex) -> bool {
        let Some(distance) = self.ready.distance(node) else { return false };
        let near = (2 * self.machine.slots).min(self.machine[FileId::DATA].registers / 4) as usize
            * self.machine.clusters.len();
        let urgency = match distance {
            0 => Urgency::Focus,
            _ if distance < near && !self.stall.is_pressed => Urgency::Near,
            _ => Urgency::Far,
        };
        let issued = match self.dfg.graph[node].action {
            Action::Deliver(variable) => self.deliver(node, variable, urgency),
            Action::Branch(_) if urgency != Urgency::Focus => false,
            Action::Branch(_) | Action::Check(..) | Action::Loop => self.issue_control(node, urgency),
            Action::Compute(opcode) | Action::Access(opcode, _) => {
                self.issue_operation(node, opcode, urgency)
            }
        };
        if issued {
            self.ready.retire(node, self.bookings.cycle);
            self.stall.is_pressed &= distance > 0;
        }
        issued
    }

    fn finish(mut self) -> Schedule {
        let has_control = self.schedule.bundles.iter().rposition(|last| last.bundle.control.is_some());
        let length = (self.bookings.drained as usize).max(has_control.map_or(0, |last| last + 1));
        self.schedule.bundles.resize(length, Annotated::default());
        self.schedule.spans.resize(length, Vec::new());
        self.fill_delay_slots();
        let banks = self.task.banks;
        let registers = banks.with_files(self.machine.all_files()).flat_map(|bank| banks.registers(bank));
        self.schedule.touched = registers.filter(|&register| self.registers[register].is_touched).collect();
        self.schedule
    }
}
