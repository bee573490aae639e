//! Two lanes as SIMD. The kernel is compiled for the first half of the clusters, and each instruction then
//! names its twin in the second half too, on the same register numbers, so that the two issue as one.

use smallvec::smallvec;

use crate::asm::{Address, Bundle, Control, Instruction, PageSlot, Register, Source};
use crate::backend::Built;
use crate::backend::catalog::Catalog;
use crate::data::TrapKind;
use crate::machine::{ClusterId, FileId, Machine, Meaning};
use crate::protect::Redundancy;

/// With this many registers and read ports, those of the bank's address can be spared.
const FEWEST_REGISTERS: u32 = 16;

pub struct Mirror<'m> {
    whole: &'m Machine,
    pub half: Machine,
}

impl<'m> Mirror<'m> {
    /// The halves never exchange a value, so they serve only where no checkpoint compares two.
    pub fn of(machine: &'m Machine, redundancy: &Redundancy) -> Option<Self> {
        let count = machine.clusters.len();
        let suits = redundancy.lanes == 2 && redundancy.checks_only_control();
        let is_uniform = machine.operation_ids().all(|id| machine.runs_everywhere(id));
        let has_room = machine.bundle_instructions.is_none_or(|most| most >= 4)
            && machine[FileId::DATA].registers.min(machine[FileId::DATA].read_ports) >= FEWEST_REGISTERS
            && machine
                .operations_for(Meaning::Move)
                .all(|id| (machine.latency(id), machine[machine[id].unit].busy) == (1, 1))
            && !machine.has_narrow_fields();
        let mirror =
            (suits && machine.simd && count.is_multiple_of(2) && is_uniform && has_room).then(|| {
                let mut half = machine.first_clusters(count / 2);
                let data = &mut half.files[FileId::DATA.index()];
                // A whole pair goes, so that the others stay aligned.
                (data.registers, data.read_ports) = (data.registers - 2, data.read_ports - 1);
                Mirror { whole: machine, half }
            });
        // Fewer clusters have fewer ports between them.
        mirror.filter(|mirror| {
            machine.operation_ids().all(|id| mirror.half.is_usable(id) == machine.is_usable(id))
        })
    }

    /// Adds the second lane to what was built for the half. A send counts twice, so a bundle may overflow. Then
    /// the half gets narrower bundles, and the answer is false: it must be built again.
    pub fn reflect(&mut self, built: &mut Built) -> bool {
        let shift = |cluster: ClusterId| ClusterId(cluster.0 + self.half.clusters.len() as u8);
        let Built { program, origins, .. } = built;
        for (bundle, spans) in program.bundles.iter_mut().zip(&mut origins.spans) {
            for Instruction { cluster, address, .. } in &mut bundle.instructions {
                if let Some(Address::Absolute(offset)) = *address {
                    *address = Some(Address::Offset { base: self.bank_register(*cluster), offset });
                }
            }
            let twins: Vec<_> = bundle.instructions.iter().map(|first| first.with_clusters(shift)).collect();
            bundle.instructions.extend(twins);
            spans.extend_from_within(..);
            if let Some(Control::TrapIf { condition, site }) = &mut bundle.control
                && program.traps[*site].kind == TrapKind::Fault
            {
                for side in [&mut condition.left, &mut condition.right] {
                    if let Source::Registers(registers) = side {
                        registers[0].cluster = shift(registers[0].cluster);
                    }
                }
            }
        }
        let pages = program.pages.clone().into_iter();
        program
            .pages
            .extend(pages.map(|(slot, page)| (PageSlot { cluster: shift(slot.cluster), ..slot }, page)));
        self.add_prologue(built);

        let program = &built.program;
        let widest =
            program.bundles.iter().map(|bundle| bundle.issues(self.whole).len() as u32).max().unwrap_or(0);
        match (self.whole.bundle_instructions, &mut self.half.bundle_instructions) {
            (Some(most), Some(own)) if widest > most && *own > most / 2 => {
                *own = own.saturating_sub(widest - most).max(most / 2);
                false
            }
            _ => true,
        }
    }

    /// It holds the address of the bank, so that the two lanes of an access have the same immediate.
    fn bank_register(&self, cluster: ClusterId) -> Register {
        Register { cluster, file: FileId::DATA, number: self.half[FileId::DATA].registers as u16 }
    }

    fn add_prologue(&self, Built { program, origins, bounds, .. }: &mut Built) {
        let operation = Catalog::new(self.whole, true).required(Meaning::Move);
        let set = |cluster: ClusterId| {
            let lane = (cluster.index() / self.half.clusters.len()) as u32;
            Instruction {
                operation,
                cluster,
                results: smallvec![self.bank_register(cluster)],
                sources: smallvec![Source::Immediate(lane * program.lanes.stride)],
                literal: None,
                pages: smallvec![],
                address: None,
                guard: None,
            }
        };
        let prologue =
            Bundle { instructions: self.whole.cluster_ids().map(set).collect(), ..Bundle::default() };
        program.bundles.iter_mut().filter_map(Bundle::target_mut).for_each(|target| *target += 1);
        let labels = std::mem::take(&mut program.labels).into_iter();
        program.labels = labels.map(|(bundle, label)| (bundle + usize::from(bundle > 0), label)).collect();
        bounds.iter_mut().for_each(|(bundle, _)| *bundle += 1);
        origins.spans.insert(0, vec![None; prologue.instructions.len()]);
        origins.exits.insert(0, origins.exits[0]);
        program.bundles.insert(0, prologue);
    }
}
