//! A program's bundles as JSON, for tools that draw or audit a schedule.

use serde_json::{Value, json};

use super::{Bundle, Instruction, Program, Register};
use crate::machine::Machine;

impl Program {
    pub fn schedule_json(&self, machine: &Machine) -> Value {
        let bundles: Value = self.bundles.iter().map(|bundle| entries(bundle, machine)).collect();
        json!({ "bundles": bundles })
    }
}

fn entries(bundle: &Bundle, machine: &Machine) -> Value {
    let instructions = bundle.issues(machine).into_iter().map(|issue| {
        let members = issue.iter().map(|&index| &bundle.instructions[index]);
        json!({
            "op": machine[bundle.instructions[issue[0]].operation].name,
            "clusters": bundle.cluster_names(&issue, machine),
            "reads": names(members.clone().flat_map(Instruction::reads), machine),
            "writes": names(members.flat_map(Instruction::writes), machine),
        })
    });
    let control = bundle.control.iter().map(|control| {
        let reads = names(control.reads(), machine);
        let mut entry =
            json!({ "op": control.keyword().to_uppercase(), "clusters": [], "reads": reads, "writes": [] });
        if let Some(target) = control.target() {
            entry["target"] = target.into();
        }
        entry
    });
    instructions.chain(control).collect()
}

fn names(registers: impl Iterator<Item = Register>, machine: &Machine) -> Value {
    registers.map(|register| register.name(machine)).collect()
}
