//! The operations that the compiler expands everything else into. A machine without them is refused.

use super::error::MachineError;
use super::operations::read_shortage;
use super::{Comparison, FileId, Machine, Meaning, Operand, ShiftKind, Span};

pub fn check(machine: &Machine) -> Result<(), MachineError> {
    if let Some(reason) = read_shortage(&[Operand { words: 2, files: machine.all_files() }], 1, machine) {
        return Err(MachineError::unusable(format!("a branch on two registers could never issue: {reason}")));
    }
    for (meaning, keys) in needed(machine) {
        if machine.operations_for(meaning).any(|id| machine[id].serves_data_file()) {
            continue;
        }
        let present = machine
            .operation_ids()
            .find(|&id| machine[id].meaning == meaning && !machine[id].xors_last_source);
        let dropped = machine.dropped.iter().find(|dropped| dropped.meaning == meaning);
        return Err(MachineError::unusable(match (present, dropped) {
            (Some(id), _) => format!(
                "`{}` must be able to read and write the data file, `{}`",
                machine[id].name,
                machine[FileId::DATA].name
            ),
            (None, Some(dropped)) => {
                format!("`{}` is needed, and could never issue: {}", dropped.name, dropped.reason)
            }
            (None, None) => format!("it needs an operation with {keys}"),
        }));
    }
    check_moves(machine)?;
    check_constants(machine)?;
    check_sends(machine)
}

/// Each meaning, with the keys that would supply it.
fn needed(machine: &Machine) -> Vec<(Meaning, String)> {
    let plain = [
        (Meaning::Move, "move"),
        (Meaning::Shift { kind: ShiftKind::Left, words: 1 }, "shl"),
        (Meaning::Shift { kind: ShiftKind::Right, words: 1 }, "shr"),
        (Meaning::Add(Span::Words(1)), "add"),
        (Meaning::Sub(Span::Words(1)), "sub"),
        (Meaning::Compare(Comparison::Ltu), "ltu"),
        (Meaning::Compare(Comparison::Eq), "eq"),
    ];
    let mut needed: Vec<_> = plain.map(|(meaning, does)| (meaning, format!("`does = \"{does}\"`"))).into();
    for (meaning, table) in [(Meaning::AND, "1000"), (Meaning::OR, "1110"), (Meaning::XOR, "0110")] {
        needed.push((meaning, format!("`does = \"logic\", inputs = 2, table = 0b{table}`")));
    }
    for bytes in [1, 2, 4, machine.word_bytes() as u8] {
        needed.push((Meaning::Load { bytes }, format!("`does = \"load\", bytes = {bytes}`")));
        needed.push((Meaning::Store { bytes }, format!("`does = \"store\", bytes = {bytes}`")));
    }
    needed
}

/// Wide constants are built from these.
fn check_constants(machine: &Machine) -> Result<(), MachineError> {
    let builders =
        [Meaning::Move, Meaning::Add(Span::Words(1)), Meaning::Shift { kind: ShiftKind::Left, words: 1 }];
    let mut operations = builders.into_iter().flat_map(|meaning| machine.operations_for(meaning));
    match operations.find(|&id| machine[id].immediates.bits < 4) {
        Some(id) => Err(MachineError::unusable(format!(
            "`{}` needs `immediate_bits` of at least 4, since wider constants are built with it",
            machine[id].name
        ))),
        None => Ok(()),
    }
}

/// Clusters that cannot read each other's data must be able to pass it on.
fn check_sends(machine: &Machine) -> Result<(), MachineError> {
    let runs_everywhere = |id| machine.runs_everywhere(id) && machine[id].serves_data_file();
    if !machine[FileId::DATA].is_local
        || machine.clusters.len() == 1
        || machine.operations_for(Meaning::Send).any(runs_everywhere)
    {
        return Ok(());
    }
    Err(MachineError::unusable(
        "each cluster reads only its own data file, so each needs an operation with `does = \"send\"`",
    ))
}

/// One move must be able to carry any register to any other.
fn check_moves(machine: &Machine) -> Result<(), MachineError> {
    let reaches_everything = |id| {
        machine.runs_everywhere(id) && machine[id].operand_files().all(|files| files == machine.all_files())
    };
    if machine.operations_for(Meaning::Move).any(reaches_everything) {
        return Ok(());
    }
    Err(MachineError::unusable("it needs a move that runs in every cluster, and reads and writes every file")
        .with_help("list every file in the move's `writes`, and leave `clusters` out of its unit"))
}
