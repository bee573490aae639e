//! Fills the delay slots of a block's branch with the block's own last bundles.

use super::engine::Engine;
use crate::asm::assignment::Annotated;
use crate::asm::{Control, Instruction, Register};

impl Engine<'_> {
    /// The branch, which was issued last, moves up as far as its operands allow. Idle bundles make up the rest.
    pub fn fill_delay_slots(&mut self) {
        let (bundles, slots) = (&mut self.schedule.bundles, self.machine.control.delay_slots as usize);
        let branches = |last: &Annotated| matches!(last.bundle.control, Some(Control::Branch { .. }));
        let Some(issued) = bundles.iter().rposition(branches).filter(|_| slots > 0) else { return };
        let (control, compared) =
            (bundles[issued].bundle.control.take(), std::mem::take(&mut bundles[issued].compared));
        let reads = Vec::from_iter(control.iter().flat_map(Control::reads));
        let ready = reads.iter().map(|&register| self.registers[register].ready as usize).max().unwrap_or(0);
        let has_room = |&at: &usize| {
            let mut all: Vec<Register> = bundles[at]
                .bundle
                .instructions
                .iter()
                .flat_map(Instruction::reads)
                .chain(reads.iter().copied())
                .collect();
            all.sort();
            all.dedup();
            let mut files = all.chunk_by(|a, b| (a.cluster, a.file) == (b.cluster, b.file));
            bundles[at].bundle.control.is_none()
                && files.all(|read| read.len() <= self.machine[read[0].file].read_ports as usize)
        };
        let at =
            (ready.max(bundles.len().saturating_sub(slots + 1))..issued).find(has_room).unwrap_or(issued);
        (bundles[at].bundle.control, bundles[at].compared) = (control, compared);
        bundles.resize(at + slots + 1, Annotated::default());
        self.schedule.spans.resize(at + slots + 1, Vec::new());
    }
}
