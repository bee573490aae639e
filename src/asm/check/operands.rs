//! Rules on one instruction or control transfer, taken by itself.

use super::Checker;
use crate::asm::{Address, Instruction, Place, Register, Source};
use crate::diagnostics::{Code, counted};
use crate::machine::{Immediates, Meaning, Operand, Page};

impl Checker<'_> {
    pub(super) fn operands(&mut self) {
        for (bundle, contents) in self.program.bundles.iter().enumerate() {
            for (index, instruction) in contents.instructions.iter().enumerate() {
                self.instruction(instruction, Place::Instruction { bundle, index });
            }
            let (Some(control), place) = (&contents.control, Place::Control { bundle }) else { continue };
            let sources = Vec::from_iter(control.sources().cloned());
            let operands = vec![Operand { words: 1, files: self.machine.all_files() }; sources.len()];
            let name = if control.condition().is_some() { "a condition" } else { "`loop`" };
            self.sources(&sources, &operands, self.machine.control.immediates, name, place);
            control.condition().inspect(|condition| self.condition_reach(condition, place));
        }
    }

    fn instruction(&mut self, instruction: &Instruction, place: Place) {
        let machine = self.machine;
        let operation = &machine[instruction.operation];
        let name = format!("`{}`", operation.name);
        let group = instruction.group(machine);
        if !operation.groups.contains(&group) {
            return self.report(Code::WrongClusters, place, machine.where_it_runs(instruction.operation));
        }
        self.sources(&instruction.sources, &operation.sources, operation.immediates, &name, place);
        self.registers(&instruction.results, operation.result, || format!("the result of {name}"), place);
        self.reach(instruction, &name, place);
        self.pairs(instruction, &name, place);

        let shape = operation.meaning.shape();
        match (shape.literal, instruction.literal) {
            (None, None) => {}
            (Some(kind), Some(literal)) if literal <= kind.maximum() => {}
            (Some(kind), _) => {
                self.report(
                    Code::BadOperands,
                    place,
                    format!("{name} needs a `{}` from 0 to {}", kind.keyword(), kind.maximum()),
                );
            }
            (None, Some(_)) => self.report(Code::BadOperands, place, format!("{name} takes no literal")),
        }
        if shape.has_address != instruction.address.is_some() {
            let message =
                format!("{name} {} address", if shape.has_address { "needs an" } else { "takes no" });
            self.report(Code::BadOperands, place, message);
        }
        for register in instruction.address.into_iter().flat_map(Address::registers) {
            let operand = Operand { words: 1, files: operation.address_files };
            self.registers(&[register], operand, || format!("the address of {name}"), place);
        }
        if matches!(instruction.address, Some(Address::Indexed { scale, .. }) if !Address::SCALES.contains(&scale))
        {
            self.report(Code::BadOperands, place, format!("a scale must be one of {:?}", Address::SCALES));
        }
        if instruction.increment().is_some() && !machine.post_increment {
            self.report(Code::BadOperands, place, "this machine has no post-increment addressing");
        }
        match instruction.address {
            Some(Address::Offset { offset, .. } | Address::PostIncrement { step: offset, .. }) => {
                self.immediate(offset, machine.addressing.offsets, || "an offset".to_owned(), place)
            }
            Some(Address::Absolute(address)) if u64::from(address) >= machine.addressing.reach() => {
                let message =
                    format!("an address with no register must be below {:#x}", machine.addressing.reach());
                self.report(Code::BadImmediate, place, message);
            }
            Some(Address::Indexed { .. }) if !machine.addressing.is_indexed => {
                self.report(Code::BadOperands, place, "this machine has no address of two registers")
            }
            _ => {}
        }
        match instruction.guard {
            Some(_) if !machine.control.has_predication => {
                self.report(Code::BadOperands, place, "this machine has no predication")
            }
            Some(guard) => {
                let operand = Operand { words: 1, files: machine.all_files() };
                self.registers(&[guard.register], operand, || "a guard".to_owned(), place)
            }
            None => {}
        }
        self.pages(instruction, &name, place);
    }

    fn immediate(&mut self, value: u32, field: Immediates, role: impl Fn() -> String, place: Place) {
        if !field.holds(value) {
            self.report(
                Code::BadImmediate,
                place,
                format!("{} holds {field}, and so not {value:#x}", role()),
            );
        }
    }

    fn sources(
        &mut self,
        sources: &[Source],
        operands: &[Operand],
        field: Immediates,
        name: &str,
        place: Place,
    ) {
        if sources.len() != operands.len() {
            let message =
                format!("{name} takes {}, not {}", counted(operands.len(), "source"), sources.len());
            return self.report(Code::BadOperands, place, message);
        }
        if sources.iter().filter(|source| matches!(source, Source::Immediate(_))).count() > 1 {
            self.report(Code::BadImmediate, place, format!("only one source of {name} may be an immediate"));
        }
        for (index, (source, &operand)) in sources.iter().zip(operands).enumerate() {
            let role = || format!("source {} of {name}", index + 1);
            match source {
                Source::Registers(registers) => self.registers(registers, operand, role, place),
                &Source::Immediate(value) if operand.takes_immediate() => {
                    self.immediate(value, field, role, place)
                }
                Source::Immediate(_) => {
                    let files = self.machine.file_names(operand.files);
                    self.report(
                        Code::BadImmediate,
                        place,
                        format!("{} must be in {files}, so it cannot be an immediate", role()),
                    );
                }
            }
        }
    }

    fn registers(
        &mut self,
        registers: &[Register],
        operand: Operand,
        role: impl Fn() -> String,
        place: Place,
    ) {
        let machine = self.machine;
        if registers.len() != usize::from(operand.words) {
            let message = format!(
                "{} is {}, not {}",
                role(),
                counted(operand.words.into(), "register"),
                registers.len()
            );
            self.report(Code::BadOperands, place, message);
        }
        for register in registers {
            let file = &machine[register.file];
            if u32::from(register.number) >= file.registers {
                let message = format!(
                    "there is no `{}`: {} has registers 0 to {}",
                    register.name(machine),
                    file.name,
                    file.registers - 1
                );
                self.report(Code::BadOperands, place, message);
            } else if !operand.files.contains(register.file) {
                let message = format!(
                    "{} must be in {}, not `{}`",
                    role(),
                    machine.file_names(operand.files),
                    register.name(machine)
                );
                self.report(Code::WrongFile, place, message);
            }
        }
    }

    fn pages(&mut self, instruction: &Instruction, name: &str, place: Place) {
        let machine = self.machine;
        let operation = &machine[instruction.operation];
        let kind = operation.meaning.shape().page;
        let wanted = if kind.is_some() { operation.words.into() } else { 0 };
        if instruction.pages.len() != wanted {
            let message =
                format!("{name} takes {}, not {}", counted(wanted, "page"), instruction.pages.len());
            return self.report(Code::BadPage, place, message);
        }
        let Some(kind) = kind else { return };
        for slot in instruction.page_slots(machine) {
            let message = match (self.program.pages.get(&slot), operation.meaning) {
                (None, _) => format!(
                    "cluster {} has no page `{}`: a configuration serves only its own cluster",
                    machine.cluster_name(slot.cluster),
                    slot.name(machine)
                ),
                (Some(page), _) if !kind.admits(page) => {
                    format!(
                        "{name} needs a `{}` page, and `{}` is `{}`",
                        kind.keyword(),
                        slot.name(machine),
                        page.kind().keyword()
                    )
                }
                (Some(Page::Permutation(selectors)), Meaning::Permute { inputs, .. }) => {
                    let bits = u32::from(inputs) * machine.word_bits;
                    let Some(bit) = selectors.iter().flatten().find(|&&bit| u32::from(bit) >= bits) else {
                        continue;
                    };
                    format!(
                        "`{}` selects bit {bit}, and the sources of {name} have {bits} bits",
                        slot.name(machine)
                    )
                }
                _ => continue,
            };
            self.report(Code::BadPage, place, message);
        }
    }
}
