//! How full each register file is in each bundle, and how many of its ports are in use.

use std::collections::BTreeSet;

use fixedbitset::FixedBitSet;

use super::blocks::{Block, Routine, routine_of};
use super::steps::Step;
use crate::asm::Register;
use crate::asm::assignment::Location;
use crate::machine::Machine;

/// Each list has a count for every cluster of the first bundle, then of the second, and so on.
#[derive(Clone, serde::Serialize)]
pub struct FileUse {
    /// The registers whose values the bundle, or a later one, reads.
    pub live: Vec<u32>,
    pub reads: Vec<u32>,
    pub writes: Vec<u32>,
}

/// For each file of the machine.
pub fn use_of_files(
    machine: &Machine,
    steps: &[Step],
    blocks: &[Block],
    routines: &[Routine],
) -> Vec<FileUse> {
    let liveness = Liveness::new(steps, blocks, routines);
    let zeros = vec![0; liveness.reads.len() * machine.clusters.len()];
    let mut files =
        vec![FileUse { live: zeros.clone(), reads: zeros.clone(), writes: zeros }; machine.files.len()];
    let mut count = |bundle: usize, set: &FixedBitSet, list: fn(&mut FileUse) -> &mut Vec<u32>| {
        for Register { cluster, file, .. } in set.ones().map(|number| liveness.registers[number]) {
            list(&mut files[file.index()])[bundle * machine.clusters.len() + cluster.index()] += 1;
        }
    };
    for (block, after) in blocks.iter().zip(liveness.after_blocks()) {
        liveness.walk(block, after, |bundle, live| {
            count(bundle, live, |file| &mut file.live);
            count(bundle, &liveness.reads[bundle], |file| &mut file.reads);
            count(bundle, &liveness.arrivals[bundle], |file| &mut file.writes);
        });
    }
    files
}

/// For each block.
pub fn live_after(steps: &[Step], blocks: &[Block], routines: &[Routine]) -> Vec<Vec<Register>> {
    let liveness = Liveness::new(steps, blocks, routines);
    let named = |live: FixedBitSet| live.ones().map(|number| liveness.registers[number]).collect();
    liveness.after_blocks().into_iter().map(named).collect()
}

struct Liveness<'a> {
    blocks: &'a [Block],
    routines: &'a [Routine],
    /// Those that the program names. The sets hold positions in this list.
    registers: Vec<Register>,
    /// By bundle.
    reads: Vec<FixedBitSet>,
    arrivals: Vec<FixedBitSet>,
}

/// What a routine does to its caller's registers.
#[derive(Clone, Default)]
struct Effect {
    needs: FixedBitSet,
    overwrites: FixedBitSet,
}

impl<'a> Liveness<'a> {
    fn new(steps: &[Step], blocks: &'a [Block], routines: &'a [Routine]) -> Self {
        let register =
            |location: Location| if let Location::Register(it) = location { Some(it) } else { None };
        let named = steps.iter().flat_map(|step| step.writes.iter().map(|write| &write.0).chain(&step.reads));
        let registers = Vec::from_iter(named.copied().filter_map(register).collect::<BTreeSet<_>>());
        let number = |location| registers.binary_search(&register(location)?).ok();
        let bundles = blocks.last().map_or(0, |last| last.bundles.end);
        let mut reads = vec![FixedBitSet::with_capacity(registers.len()); bundles];
        let mut arrivals = reads.clone();
        for block in blocks {
            for step in &steps[block.steps.clone()] {
                reads[step.bundle].extend(step.reads.iter().copied().filter_map(number));
                for &(location, latency) in &step.writes {
                    let arrival = (step.bundle + latency as usize).min(block.bundles.end) - 1;
                    arrivals[arrival].extend(number(location));
                }
            }
        }
        Liveness { blocks, routines, registers, reads, arrivals }
    }

    /// What is live as each block ends. Callees are summed up first, so that a value which one caller keeps
    /// is not taken to be live in another.
    fn after_blocks(&self) -> Vec<FixedBitSet> {
        let mut effects = vec![Effect::default(); self.routines.len()];
        let mut before = vec![FixedBitSet::new(); self.blocks.len()];
        for (index, routine) in self.routines.iter().enumerate().rev() {
            self.solve(routine, &FixedBitSet::new(), &effects, &mut before);
            let mut overwrites = FixedBitSet::new();
            for block in &self.blocks[routine.blocks.clone()] {
                self.arrivals[block.bundles.clone()].iter().for_each(|arrivals| overwrites |= arrivals);
                self.callee(block).inspect(|&callee| overwrites |= &effects[callee].overwrites);
            }
            effects[index] = Effect { needs: before[routine.blocks.start].clone(), overwrites };
        }
        let (mut on_return, mut after) = (vec![FixedBitSet::new(); self.routines.len()], Vec::new());
        for (index, routine) in self.routines.iter().enumerate() {
            let own_return = on_return[index].clone();
            self.solve(routine, &own_return, &effects, &mut before);
            for block in &self.blocks[routine.blocks.clone()] {
                self.callee(block).inspect(|&callee| on_return[callee] |= &before[block.successors[0]]);
                after.push(self.after(block, &own_return, &effects, &before));
            }
        }
        after
    }

    fn solve(
        &self,
        routine: &Routine,
        on_return: &FixedBitSet,
        effects: &[Effect],
        before: &mut [FixedBitSet],
    ) {
        let mut has_grown = true;
        while std::mem::take(&mut has_grown) {
            for index in routine.blocks.clone().rev() {
                let block = &self.blocks[index];
                let live = self.walk(block, self.after(block, on_return, effects, before), |_, _| {});
                has_grown |= !live.is_subset(&before[index]);
                before[index] |= live;
            }
        }
    }

    fn after(
        &self,
        block: &Block,
        on_return: &FixedBitSet,
        effects: &[Effect],
        before: &[FixedBitSet],
    ) -> FixedBitSet {
        let mut live = if block.successors.is_empty() { on_return.clone() } else { FixedBitSet::new() };
        block.successors.iter().for_each(|&next| live |= &before[next]);
        if let Some(callee) = self.callee(block) {
            live.difference_with(&effects[callee].overwrites);
            live |= &effects[callee].needs;
        }
        live
    }

    /// Goes back through a block from what is `live` at its end, and gives what is live at its start.
    fn walk(
        &self,
        block: &Block,
        mut live: FixedBitSet,
        mut visit: impl FnMut(usize, &FixedBitSet),
    ) -> FixedBitSet {
        for bundle in block.bundles.clone().rev() {
            live.difference_with(&self.arrivals[bundle]);
            live |= &self.reads[bundle];
            visit(bundle, &live);
        }
        live
    }

    fn callee(&self, block: &Block) -> Option<usize> {
        Some(routine_of(block.callee?, self.routines))
    }
}

impl FileUse {
    /// The bundle in which one cluster has most live, with that number. Of several, it is the one that ran most.
    pub fn peak(&self, bundle_counts: &[u64]) -> (usize, u32) {
        let bundles = self
            .live
            .chunks(self.live.len() / bundle_counts.len())
            .map(|live| live.iter().copied().max().unwrap_or(0));
        bundles
            .enumerate()
            .rev()
            .max_by_key(|&(bundle, live)| (live, bundle_counts[bundle]))
            .unwrap_or_default()
    }
}
