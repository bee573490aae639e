//! Looks into a run and alters it, for fault injection.

use std::ops::Range;

use super::decode::{Cell, Operands};
use super::execute::{Cells, Sequencer};
use super::{Simulator, State};
use crate::asm::Register;

#[derive(Clone)]
pub struct Access {
    /// It may lie outside memory.
    pub bytes: Range<u32>,
    pub is_store: bool,
    /// The position of its instruction in the bundle.
    pub instruction: usize,
}

/// A state without its memory, and the registers of it that matter.
pub struct Snapshot {
    bundle: usize,
    cells: Cells,
    arriving: Vec<Vec<u32>>,
    sequencer: Sequencer,
    live: Vec<Cell>,
}

impl Simulator<'_> {
    pub fn registers(&self) -> &[Register] {
        &self.registers
    }

    /// Its position in [`Simulator::registers`].
    pub fn cell(&self, register: Register) -> usize {
        self.registers.binary_search(&register).expect("the machine has the register")
    }

    pub fn flip(&self, state: &mut State, cell: usize, bit: u32) {
        state.cells.limbs[cell * self.machine.word_limbs() + bit as usize / 32] ^= 1 << (bit % 32);
    }

    /// What the next bundle loads and stores, in the order of its instructions.
    pub fn accesses(&self, state: &State) -> impl Iterator<Item = Access> {
        let low = |cell: Cell| state.cells.limbs[cell as usize * self.machine.word_limbs()];
        self.steps[self.bundles[state.bundle].steps.clone()].iter().filter_map(move |step| {
            let step = match &step.operands {
                Operands::Guarded { guard, if_zero, step } => {
                    let limbs = &state.cells.limbs[*guard as usize * self.machine.word_limbs()..]
                        [..self.machine.word_limbs()];
                    (limbs.iter().all(|&limb| limb == 0) == *if_zero).then_some(&**step)?
                }
                _ => step,
            };
            let (sum, bytes, is_store) = match step.operands {
                Operands::Load { address, bytes, .. } | Operands::LoadSigned { address, bytes, .. } => {
                    (address, bytes, false)
                }
                Operands::Store { address, bytes, .. } => (address, bytes, true),
                Operands::LoadPair { address, .. } => (address, 8, false),
                Operands::StorePair { address, .. } => (address, 8, true),
                _ => return None,
            };
            let start = low(sum.base).wrapping_add(low(sum.index).wrapping_mul(sum.scale));
            Some(Access {
                bytes: start..start.saturating_add(bytes.into()),
                is_store,
                instruction: sum.instruction.into(),
            })
        })
    }

    /// Whether the run is where the snapshot was taken, with the same values in its live registers.
    pub fn matches(&self, state: &State, snapshot: &Snapshot) -> bool {
        let word = self.machine.word_limbs();
        let is_same = |&cell: &Cell| {
            let limbs = cell as usize * word..(cell as usize + 1) * word;
            state.cells.written[cell as usize]
                && state.cells.limbs[limbs.clone()] == snapshot.cells.limbs[limbs]
        };
        state.bundle == snapshot.bundle
            && snapshot.live.iter().all(is_same)
            && state.arriving == snapshot.arriving
            && state.sequencer == snapshot.sequencer
    }
}

impl Snapshot {
    pub fn keep(&mut self, cell: usize) {
        self.live.push(cell as Cell);
    }
}

impl State {
    /// No register is live in it yet.
    pub fn snapshot(&self) -> Snapshot {
        Snapshot {
            bundle: self.bundle,
            cells: self.cells.clone(),
            arriving: self.arriving.clone(),
            sequencer: self.sequencer.clone(),
            live: Vec::new(),
        }
    }

    /// Becomes `other` in all but its memory and cache, which are too large to copy often, and its counts.
    pub fn resume_from(&mut self, other: &State) {
        (self.cycle, self.bundle, self.halted) = (other.cycle, other.bundle, other.halted);
        self.cells.limbs.copy_from_slice(&other.cells.limbs);
        self.cells.written.copy_from_slice(&other.cells.written);
        self.arriving.clone_from(&other.arriving);
        self.sequencer.clone_from(&other.sequencer);
        self.stalls = other.stalls;
        self.stores.clear();
    }
}
