//! Rules on what a program declares: its size, its memory and its pages, and where control may go.

use super::Checker;
use crate::asm::{Control, Lanes, PageSlot, Place};
use crate::diagnostics::{Code, counted};
use crate::machine::{Operation, Page};

impl Checker<'_> {
    pub(super) fn layout(&mut self) {
        self.code();
        self.delay_slots();
        self.memory();
        for (&slot, page) in &self.program.pages {
            if let Some(message) = self.page_fault(slot, page) {
                self.report(Code::BadPage, Place::Page(slot), message);
            }
        }
    }

    fn code(&mut self) {
        let (count, room) = (self.program.bundles.len(), self.machine.program_bundles as usize);
        if count > room {
            let message = format!("the program has {count} bundles, and program memory holds {room}");
            self.report(Code::DoesNotFit, Place::Bundle(room), message);
        }
        match count.checked_sub(1).map(|last| self.program.transfer_after(last, self.machine)) {
            None => self.report(Code::BadControl, Place::Header, "the program has no bundles"),
            Some(Some(Control::Jump { .. } | Control::Return | Control::Trap { .. } | Control::Halt)) => {}
            Some(_) => {
                let message = "control can run past the last bundle, which must jump, return, trap or halt";
                self.report(Code::BadControl, Place::Bundle(count - 1), message);
            }
        }
        for (bundle, contents) in self.program.bundles.iter().enumerate() {
            let Some(control) = &contents.control else { continue };
            if control.target().is_some_and(|target| target >= count) {
                self.report(Code::BadControl, Place::Control { bundle }, "there is no bundle at the target");
            }
            if matches!(control, Control::Loop { .. } | Control::EndLoop { .. })
                && !self.machine.control.has_hardware_loop
            {
                self.report(Code::BadControl, Place::Control { bundle }, "this machine has no hardware loop");
            }
            if let Some(site) = control.site().filter(|&site| site >= self.program.traps.len()) {
                self.report(
                    Code::BadControl,
                    Place::Control { bundle },
                    format!("no `.trap {site}` is declared"),
                );
            }
        }
    }

    fn delay_slots(&mut self) {
        let (bundles, slots) = (&self.program.bundles, self.machine.control.delay_slots as usize);
        let is_slot = |bundle: usize| {
            let earlier = bundles.iter().take(bundle).skip(bundle.saturating_sub(slots));
            earlier.flat_map(|it| &it.control).any(Control::is_delayed)
        };
        for (bundle, control) in
            bundles.iter().enumerate().filter_map(|(at, it)| Some((at, it.control.as_ref()?)))
        {
            let has = || counted(slots, "delay slot");
            let message = match control.target() {
                _ if control.is_delayed() && bundle + slots >= bundles.len() => {
                    format!("the program ends within this transfer's {}", has())
                }
                _ if !control.is_in_line() && is_slot(bundle) => {
                    format!("this stands within another transfer's {}", has())
                }
                Some(target) if is_slot(target) => format!("the target stands within a transfer's {}", has()),
                _ => continue,
            };
            self.report(Code::BadControl, Place::Control { bundle }, message);
        }
    }

    fn memory(&mut self) {
        let (end, size) = (self.program.static_bytes, self.machine.memory_bytes);
        if end > size {
            let message = format!("static memory takes {end} bytes, and the machine has {size}");
            self.report(Code::DoesNotFit, Place::StaticMemory, message);
        }
        let Lanes { count, stride, .. } = self.program.lanes;
        if count > 1 && (end > stride || u64::from(count) * u64::from(stride) > size.into()) {
            let message = format!(
                "each of {count} lanes needs {end} bytes, and may have at most {}",
                size / u32::from(count)
            );
            self.report(Code::DoesNotFit, Place::Lanes, message);
        }
        let mut regions = self.program.regions();
        for region in regions.iter().filter(|region| region.end() > end.into()) {
            let limit = if end == size { "memory" } else { "static memory" };
            let message = format!("this ends at {:#x}, past the end of {limit} at {end:#x}", region.end());
            self.report(Code::DoesNotFit, region.place, message);
        }
        // The kernel writes the other regions itself, so they may share memory with anything.
        regions
            .retain(|region| matches!(region.place, Place::Parameter(_) | Place::Constant(_) | Place::Lanes));
        regions.sort_by_key(|region| region.start);
        for pair in regions.windows(2).filter(|pair| pair[0].end() > pair[1].start.into()) {
            let other = match pair[0].place {
                Place::Parameter(index) => {
                    format!("the parameter `{}`", self.program.signature.parameters[index].name)
                }
                _ => "the data".to_owned(),
            };
            let message = format!("this overlaps {other} at {:#x}..{:#x}", pair[0].start, pair[0].end());
            self.report(Code::DoubleWrite, pair[1].place, message);
        }
    }

    fn page_fault(&self, slot: PageSlot, page: &Page) -> Option<String> {
        let (unit, word_bits) = (&self.machine[slot.unit], self.machine.word_bits);
        let uses_page = |operation: &Operation| {
            operation.unit == slot.unit
                && operation.meaning.shape().page.is_some_and(|kind| kind.admits(page))
        };
        Some(match page {
            _ if !unit.clusters.contains(slot.cluster) => {
                format!("cluster {} has no `{}` unit", self.machine.cluster_name(slot.cluster), unit.name)
            }
            _ if u32::from(slot.number) >= unit.pages => {
                format!(
                    "the `{}` unit has {} a cluster, numbered from 0",
                    unit.name,
                    counted(unit.pages as usize, "page")
                )
            }
            _ if !self.machine.operations.iter().any(uses_page) => {
                format!("the `{}` unit has no use for a `{}` page", unit.name, page.kind().keyword())
            }
            Page::Permutation(selectors) if selectors.len() != word_bits as usize => {
                format!("a permutation needs {word_bits} selectors, and this has {}", selectors.len())
            }
            Page::Field(field) if field.bits() > word_bits => {
                format!("the field's elements have {} bits, and a register has {word_bits}", field.bits())
            }
            Page::Sbox4x4(tables) if tables.as_flattened().iter().any(|&entry| entry > 0xf) => {
                WIDE_ENTRY.to_owned()
            }
            Page::Sbox6x4(tables) if tables.as_flattened().iter().any(|&entry| entry > 0xf) => {
                WIDE_ENTRY.to_owned()
            }
            _ => return None,
        })
    }
}

const WIDE_ENTRY: &str = "an entry of this S-box has more than 4 bits";
