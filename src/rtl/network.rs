//! The register files of all clusters, and the paths by which operands and results reach their ports.

use std::collections::BTreeMap;

use super::bits::Bits;
use super::module::{Instance, Module, identifier};
use super::primitives;
use crate::image::{Encoding, OperandFields, bits_for};
use crate::machine::{ClusterId, FileId, FileSet};

/// One cluster's copy of a file.
pub type Bank = (ClusterId, FileId);

/// A field that names a register, as a part of the cluster `own` does, in one of `banks`.
pub struct Operand {
    pub field: Bits,
    pub own: ClusterId,
    pub banks: Vec<Bank>,
}

pub struct Reader {
    pub name: String,
    pub operand: Operand,
    /// It may have no bits.
    pub immediate: Bits,
}

pub struct Writer {
    pub arrives: Bits,
    pub operand: Operand,
    pub value: Bits,
}

/// The banks that something reads, with the registers that their ports ask for.
pub struct Network<'n> {
    encoding: &'n Encoding<'n>,
    banks: BTreeMap<Bank, (Instance, Bits)>,
}

pub fn banks(clusters: impl Iterator<Item = ClusterId>, files: FileSet) -> Vec<Bank> {
    clusters.flat_map(|cluster| files.iter().map(move |file| (cluster, file))).collect()
}

impl<'n> Network<'n> {
    /// Also gives the value of each reader, which is zero if it names nothing.
    pub fn read(module: &mut Module, encoding: &'n Encoding, readers: &[Reader]) -> (Network<'n>, Vec<Bits>) {
        let (machine, width) = (encoding.machine, encoding.machine.word_bits);
        let (mut network, mut terms) =
            (Network { encoding, banks: BTreeMap::new() }, vec![Vec::new(); readers.len()]);
        for bank in banks(machine.cluster_ids(), machine.file_ids().collect()) {
            let (own, operands): (Vec<usize>, Vec<&Operand>) = readers
                .iter()
                .map(|it| &it.operand)
                .enumerate()
                .filter(|(_, it)| it.banks.contains(&bank))
                .unzip();
            let (name, file, count) = (network.name(bank), &machine[bank.1], own.len() as u32);
            if count == 0 {
                continue;
            }
            module.section(&format!("Reads of {name}."));
            let tests =
                Vec::from_iter(operands.iter().rev().map(|operand| network.names(module, operand, bank)));
            let reading = module.wire(&format!("{name}_reading"), count, format!("{{{}}}", tests.join(", ")));
            let numbers =
                Bits::join(&Vec::from_iter(operands.iter().map(|operand| network.number(operand, bank))));
            let (ports, number_bits) =
                (file.read_ports.min(file.registers).min(count), numbers.width() / count);
            let registers =
                module.begin(&primitives::registers(file.registers, number_bits, width, [ports, 1]), &name);
            let (values, numbers) = if ports == count {
                module.count("choice", count * width);
                let gated = reading.chunks(1).into_iter().zip(registers["values"].chunks(width));
                (
                    gated
                        .map(|(is_wanted, value)| format!("{} & {value}", is_wanted.sign_extended(width)))
                        .collect(),
                    numbers,
                )
            } else {
                let inputs = [
                    ("reading", reading),
                    ("numbers", numbers),
                    ("port_values", registers["values"].clone()),
                ];
                let shared = module.instance(
                    &primitives::read_ports(count, ports, number_bits, width),
                    &format!("{name}_reads"),
                    &inputs,
                );
                module.count("gate", count * width);
                (
                    Vec::from_iter(shared["values"].chunks(width).iter().map(Bits::to_string)),
                    shared["port_numbers"].clone(),
                )
            };
            own.into_iter().zip(values).for_each(|(reader, value)| terms[reader].push(value));
            network.banks.insert(bank, (registers, numbers));
        }
        module.section("The operands.");
        let values = readers.iter().zip(terms).map(|(Reader { name, operand, immediate }, mut terms)| {
            if immediate.variables() > 0 {
                let kind = operand.field.field(encoding.operand.kind);
                let is_immediate =
                    module.is_any(&kind, &[("IMMEDIATE".to_owned(), OperandFields::IMMEDIATE)]);
                module.count("choice", immediate.variables());
                terms.push(format!(
                    "({is_immediate} ? {} : {})",
                    immediate.resized(width),
                    Bits::zeros(width)
                ));
            }
            if terms.is_empty() { Bits::zeros(width) } else { module.wire(name, width, terms.join(" | ")) }
        });
        let values = values.collect();
        (network, values)
    }

    pub fn write(self, module: &mut Module, writers: &[Writer], [clk, advance]: [&Bits; 2]) {
        for (&bank, (registers, numbers)) in &self.banks {
            let (machine, name) = (self.encoding.machine, self.name(bank));
            let (file, number_bits) = (&machine[bank.1], bits_for(machine[bank.1].registers).max(1));
            module.section(&format!("Writes to {name}."));
            let own = Vec::from_iter(writers.iter().filter(|writer| writer.operand.banks.contains(&bank)));
            let tests = Vec::from_iter(
                own.iter()
                    .rev()
                    .map(|it| format!("{} && {}", it.arrives, self.names(module, &it.operand, bank))),
            );
            let (count, bits) = (own.len() as u32, number_bits + machine.word_bits);
            let mut writing =
                module.wire(&format!("{name}_writing"), count, format!("{{{}}}", tests.join(", ")));
            let mut results = Bits::join(&Vec::from_iter(
                own.iter().flat_map(|it| [it.value.clone(), self.number(&it.operand, bank)]),
            ));
            let ports = file.write_ports.min(file.registers).min(count.max(1));
            if ports < count {
                let inputs = [
                    ("made", writing),
                    ("requests", results),
                    ("free", Bits::flag(true).sign_extended(ports)),
                ];
                let shared = module.instance(
                    &primitives::dispatch(count, ports, bits),
                    &format!("{name}_writes"),
                    &inputs,
                );
                (writing, results) = (shared["taken"].clone(), shared["given"].clone());
            }
            let definition = primitives::registers(
                file.registers,
                number_bits,
                machine.word_bits,
                [numbers.width() / number_bits, ports],
            );
            let inputs = [
                ("clk", clk.clone()),
                ("advance", advance.clone()),
                ("numbers", numbers.clone()),
                ("writing", writing.resized(ports)),
                ("results", results.resized(ports * bits)),
            ];
            module.connect(&definition, registers, &inputs);
        }
    }

    fn name(&self, (cluster, file): Bank) -> String {
        let machine = self.encoding.machine;
        format!("file_{}_{}", identifier(machine.cluster_name(cluster)), identifier(&machine[file].name))
    }

    /// The expression that an operand names a register of this bank.
    fn names(&self, module: &mut Module, operand: &Operand, (cluster, file): Bank) -> String {
        let fields = &self.encoding.operand;
        module.is_any(
            &operand.field.above(fields.number.bits),
            &[(String::new(), fields.bank(cluster, file, operand.own))],
        )
    }

    fn number(&self, operand: &Operand, (_, file): Bank) -> Bits {
        operand.field.slice(0, bits_for(self.encoding.machine[file].registers).max(1))
    }
}
