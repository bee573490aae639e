//! Gives each cluster the parts of a bundle that are its own, and decodes them.

use super::bits::Bits;
use super::module::{Definition, Design, Instance, Module, identifier};
use super::network::{Operand, Reader, banks};
use super::primitives;
use super::unit::label;
use crate::image::{Encoding, address_operands};
use crate::machine::{ClusterId, FileSet, UnitId};

pub struct Slot {
    name: String,
    pub part: Bits,
    decoder: Instance,
    /// These two come with [`Slot::take_operands`].
    pub sources: Vec<Bits>,
    issues: Bits,
}

/// Those of each cluster, and the readers of their sources and guards.
pub fn slots(module: &mut Module, encoding: &Encoding, bundle: &Bits) -> (Vec<Vec<Slot>>, Vec<Reader>) {
    let (machine, decoder, mut readers) = (encoding.machine, decoder(module.design, encoding), Vec::new());
    let slots = machine.cluster_ids().map(|cluster| {
        let name = format!("slot_{}", identifier(machine.cluster_name(cluster)));
        module.section(&format!("The parts of each {name}."));
        let parts = own_parts(module, encoding, bundle, cluster, &name).into_iter().enumerate();
        let slots = parts.map(|(number, part)| {
            let name = format!("{name}_{number}");
            let part = module.named(&name, &part);
            let inputs = [("opcode", encoding.part.opcode), ("constant", encoding.part.immediate)]
                .map(|(port, field)| (port, part.field(field)));
            let decoder = module.instance(&decoder, &format!("{name}_decoder"), &inputs);
            for (at, &field) in encoding.part.sources.iter().enumerate() {
                let operand = operand(encoding, part.field(field), cluster, files_at(encoding, at));
                readers.push(Reader {
                    name: format!("{name}_source{at}"),
                    operand,
                    immediate: decoder["immediate"].clone(),
                });
            }
            if machine.control.has_predication {
                let operand =
                    operand(encoding, part.field(encoding.part.guard), cluster, machine.all_files());
                readers.push(Reader { name: format!("{name}_guard"), operand, immediate: Bits::default() });
            }
            Slot { name, part, decoder, sources: Vec::new(), issues: Bits::default() }
        });
        slots.collect()
    });
    (slots.collect(), readers)
}

fn own_parts(
    module: &mut Module,
    encoding: &Encoding,
    bundle: &Bits,
    cluster: ClusterId,
    name: &str,
) -> Vec<Bits> {
    let (parts, slots) =
        (Vec::from_iter(encoding.parts.iter().map(|&part| bundle.field(part))), encoding.machine.slots);
    if !encoding.shares_parts() {
        return parts[cluster.index() * slots as usize..][..slots as usize].to_vec();
    }
    let is_own = Vec::from_iter(
        parts.iter().map(|part| part.field(encoding.part.clusters).slice(cluster.0.into(), 1)),
    );
    let (count, width) = (parts.len() as u32, parts[0].width());
    if slots >= count && encoding.machine.operations.iter().all(|operation| operation.words == 1) {
        let gated = (0..).zip(is_own).zip(&parts);
        return gated
            .map(|((at, is_own), part)| {
                module.select(&format!("{name}_own{at}"), is_own, [part, &Bits::zeros(width)])
            })
            .collect();
    }
    let places = slots.min(count);
    let inputs = [
        ("made", Bits::join(&is_own)),
        ("requests", Bits::join(&parts)),
        ("free", Bits::flag(true).sign_extended(places)),
    ];
    module.instance(&primitives::dispatch(count, places, width), &format!("{name}_parts"), &inputs)["given"]
        .chunks(width)
}

/// Those that any operation reads through that source of a part.
fn files_at(encoding: &Encoding, operand: usize) -> FileSet {
    let files = encoding.machine.operations.iter().flat_map(|operation| {
        let sources = encoding.source_positions(operation).into_iter().zip(&operation.sources);
        let sources = sources
            .filter(|(positions, _)| positions.iter().any(|at| at.operand == operand))
            .map(|(_, source)| source.files);
        sources.chain(
            (operand < address_operands(operation, encoding.machine)).then_some(operation.address_files),
        )
    });
    FileSet(files.fold(0, |all, files| all | files.0))
}

fn operand(encoding: &Encoding, field: Bits, own: ClusterId, files: FileSet) -> Operand {
    let machine = encoding.machine;
    let groups = || {
        machine.operations.iter().flat_map(|operation| &operation.groups).filter(|group| group.contains(own))
    };
    let mut banks = banks(machine.cluster_ids(), files);
    banks.retain(|&(cluster, file)| !machine[file].is_local || groups().any(|group| group.contains(cluster)));
    Operand { field, own, banks }
}

fn decoder(design: &Design, encoding: &Encoding) -> Definition {
    let (machine, mut module) = (encoding.machine, Module::new(design, "decoder"));
    let opcode = module.input("opcode", encoding.part.opcode.bits);
    let constant = module.input("constant", encoding.part.immediate.bits).sign_extended(32);
    let shifted = |shift: u32| Bits::join([&Bits::zeros(shift), &constant]).resized(32);
    // A further part of a wide instruction has no opcode, and must get the usual form.
    let plain = encoding.operations.iter().map(|_| ((String::new(), 0), shifted(0)));
    let cases =
        encoding.operations.iter().map(|&id| (label(encoding, id), shifted(machine[id].immediates.shift)));
    let immediate = module.choose("extended", &opcode, &Vec::from_iter(cases.chain(plain)));
    module.output("immediate", &immediate);
    let units = machine.unit_ids().map(|unit| {
        let labels = Vec::from_iter(
            encoding.operations.iter().filter(|&&id| machine[id].unit == unit).map(|&id| label(encoding, id)),
        );
        let test = (!labels.is_empty()).then(|| module.is_any(&opcode, &labels));
        test.map_or(Bits::flag(false), |test| {
            module.wire(&format!("is_for_{}", identifier(&machine[unit].name)), 1, test)
        })
    });
    let units = Bits::join(&Vec::from_iter(units));
    module.output("units", &units);
    module
        .finish("decoder", "// From a part of a bundle, its immediate, and a bit for the unit that it needs.")
}

impl Slot {
    /// Takes the values of its readers. It issues nothing unless the core is `issuing`.
    pub fn take_operands(
        &mut self,
        module: &mut Module,
        encoding: &Encoding,
        values: &mut impl Iterator<Item = Bits>,
        issuing: &Bits,
    ) {
        self.sources = values.take(encoding.part.sources.len()).collect();
        self.issues = issuing.clone();
        if let Some(value) = values.take(encoding.machine.control.has_predication.into()).next() {
            let (kind, if_zero) = (
                self.part.field(encoding.operand.kind.within(encoding.part.guard)),
                self.part.field(encoding.part.if_zero),
            );
            module.count("gate", value.width());
            self.issues = module.wire(
                &format!("{}_issues", self.name),
                1,
                format!("{issuing} && ({kind} == 0 || ({value} == 0) == {if_zero})"),
            );
        }
    }

    /// The expression that it has an instruction for that unit.
    pub fn issues_to(&self, unit: UnitId) -> String {
        format!("{} && {}", self.issues, self.decoder["units"].slice(unit.0.into(), 1))
    }
}
