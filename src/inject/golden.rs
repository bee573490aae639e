//! The fault-free run, with all that trials need to know of it.

use std::hash::{Hash, Hasher};
use std::ops::Range;

use fnv::FnvHasher;
use rustc_hash::FxHashMap;

use super::Site;
use super::blame::Tracker;
use super::classes::{ByteClasses, Class};
use super::fault::Sampling;
use crate::asm::{Control, Instruction, Origins, Program};
use crate::data::Value;
use crate::diagnostics::Diagnostic;
use crate::machine::Machine;
use crate::sim::Cache;
use crate::sim::{self, Event, Layout, Simulator, Snapshot, State};

/// The record of a run grows with its length.
pub const MOST_CYCLES: u64 = 4_000_000;

const MOST_SNAPSHOTS: u32 = 4096;
const SHORTEST_INTERVAL: u32 = 8;

pub struct Campaign<'c> {
    pub(super) program: &'c Program,
    pub(super) machine: &'c Machine,
    pub(super) origins: &'c Origins,
    pub(super) simulator: Simulator<'c>,
    pub(super) site: Site,
    pub(super) layout: Layout,
    pub(super) objects: Vec<(Range<u32>, String)>,
    pub(super) start: State,
    pub(super) cycles: u32,
    pub(super) last_memory: Vec<u8>,
    pub(super) outputs: Option<Vec<Value>>,
    /// One for every `interval` cycles.
    pub(super) snapshots: Vec<Snapshot>,
    pub(super) interval: u32,
    pub(super) stores: Vec<StoredByte>,
    pub(super) uses: FxHashMap<u32, Uses>,
    /// In order of their cycles.
    pub(super) classes: Vec<Class>,
}

#[derive(Clone, Copy)]
pub struct StoredByte {
    pub cycle: u32,
    pub address: u32,
    pub value: u8,
}

/// The cycles in which a byte is used.
#[derive(Clone, Copy, Default)]
pub struct Uses {
    first: u32,
    pub last_read: Option<u32>,
    pub last_write: Option<u32>,
}

impl<'c> Campaign<'c> {
    /// With no fault, the program must halt on these arguments within [`MOST_CYCLES`].
    pub fn new(
        (program, origins): (&'c Program, &'c Origins),
        machine: &'c Machine,
        arguments: &[Value],
        site: Site,
    ) -> Result<Self, Diagnostic> {
        let (memory, layout) = sim::load(program, machine, arguments)?;
        let simulator = Simulator::new(program, machine);
        let start = simulator.start(memory);
        let mut end = start.clone();
        let ran = simulator.advance(&mut end, MOST_CYCLES, &mut |_| {});
        assert!(ran.is_ok() && end.halted, "the run has been made before");
        // It counts no stalls.
        let cycles = end.cycle as u32;
        let name = |parameter: usize| program.signature.parameters[parameter].name.clone();
        let mut objects: Vec<_> =
            layout.arguments.iter().map(|(parameter, bytes)| (bytes.clone(), name(*parameter))).collect();
        let result = program.result_address..program.result_address + program.signature.result.size() as u32;
        objects.extend(origins.objects.iter().cloned().chain([(result, "return".to_owned())]));
        let (last_memory, outputs, snapshots, stores, uses, classes) = Default::default();
        let mut campaign = Campaign {
            start,
            interval: cycles.div_ceil(MOST_SNAPSHOTS).max(SHORTEST_INTERVAL),
            program,
            machine,
            origins,
            simulator,
            site,
            layout,
            objects,
            cycles,
            last_memory,
            outputs,
            snapshots,
            stores,
            uses,
            classes,
        };
        campaign.record();
        campaign.mark_boundaries();
        campaign.classes.sort_by_key(|class| class.cycle);
        Ok(campaign)
    }

    /// The bits of one place.
    pub(super) fn bits(&self) -> u32 {
        if self.site == Site::Registers { self.machine.word_bits } else { 8 }
    }

    /// Bits times cycles.
    pub(super) fn fault_space(&self) -> u64 {
        let places = match self.site {
            Site::Registers => self.simulator.registers().len() as u64,
            Site::Cache => self.machine.cache.bytes.into(),
            Site::Memory => u64::from(self.layout.end) * u64::from(self.layout.lanes.count),
        };
        places * u64::from(self.bits()) * u64::from(self.cycles)
    }

    /// A digest that the shards of one campaign share.
    pub(super) fn name(&self, plan: Sampling) -> String {
        let mut digest = FnvHasher::default();
        (self.program.bundle_lines(self.machine), &self.start.memory, self.site.name()).hash(&mut digest);
        self.fault_space().hash(&mut digest);
        if let Sampling::Sampled { runs, seed } = plan {
            (runs, seed).hash(&mut digest);
        }
        format!("{:016x}", digest.finish())
    }

    fn output_bytes(&self) -> Vec<u32> {
        self.layout.outputs.iter().flat_map(|(ty, address)| *address..address + ty.size() as u32).collect()
    }

    fn record(&mut self) {
        let (simulator, mut state) = (&self.simulator, self.start.clone());
        let mut tracker = Tracker::new(&self.objects, self.layout.lanes, simulator.registers().len());
        let mut bytes = ByteClasses::new(self.site, Cache::new(self.machine.cache));
        // For each register, the first cycle after its last access.
        let mut since = vec![0u32; simulator.registers().len()];
        for cycle in 0..self.cycles {
            self.snapshots.extend(cycle.is_multiple_of(self.interval).then(|| state.snapshot()));
            let (bundle, spans) = (&self.program.bundles[state.bundle], &self.origins.spans[state.bundle]);
            let reads = bundle.instructions.iter().flat_map(Instruction::reads);
            for cell in reads
                .chain(bundle.control.iter().flat_map(Control::reads))
                .map(|register| simulator.cell(register))
            {
                let start = std::mem::replace(&mut since[cell], cycle + 1);
                let passed = &mut self.snapshots[start.div_ceil(self.interval) as usize..];
                passed.iter_mut().for_each(|snapshot| snapshot.keep(cell));
                if self.site == Site::Registers && start <= cycle {
                    let (place, cycles, blame) = (cell as u32, cycle + 1 - start, tracker.registers[cell]);
                    self.classes.push(Class { cycle, place, cycles, blame, is_boundary: false });
                }
            }
            let accesses: Vec<_> = simulator.accesses(&state).collect();
            for access in &accesses {
                for address in access.bytes.clone() {
                    let uses = self.uses.entry(address).or_insert(Uses { first: cycle, ..Uses::default() });
                    *(if access.is_store { &mut uses.last_write } else { &mut uses.last_read }) = Some(cycle);
                }
            }
            if self.site != Site::Registers {
                let reader = |number: usize| spans[accesses[number].instruction];
                bytes.serve(cycle, &accesses, |address, number| {
                    tracker.of_byte(address, number.and_then(reader))
                });
            }
            tracker.issue(bundle, spans, &accesses, simulator);
            let ran = simulator.advance(&mut state, u64::from(cycle) + 1, &mut |event| match event {
                Event::Written { register, .. } => {
                    since[simulator.cell(register)] = cycle + 1;
                    tracker.arrive(simulator.cell(register));
                }
                Event::Stored { address, bytes } => {
                    self.stores.extend((address as u32..).zip(bytes).map(|(address, &value)| StoredByte {
                        cycle,
                        address,
                        value,
                    }))
                }
            });
            ran.expect("the run has been made before");
        }
        if self.site != Site::Registers {
            bytes.finish(self.cycles - 1, &self.output_bytes(), |address| tracker.of_byte(address, None));
            self.classes = bytes.classes;
        }
        self.outputs = self.shown(&state.memory);
        self.last_memory = state.memory;
    }

    fn mark_boundaries(&mut self) {
        if self.site == Site::Registers {
            return;
        }
        let Layout { arguments, outputs, .. } = &self.layout;
        for Class { cycle, place, is_boundary, .. } in &mut self.classes {
            let uses = self.uses.get(place);
            let is_argument = arguments.iter().any(|(_, bytes)| bytes.contains(place));
            let is_output =
                outputs.iter().any(|(ty, start)| u64::from(place.wrapping_sub(*start)) < ty.size());
            *is_boundary = is_argument && uses.is_none_or(|uses| *cycle <= uses.first)
                || is_output && uses.and_then(|uses| uses.last_write).is_none_or(|last| last < *cycle);
        }
    }
}
