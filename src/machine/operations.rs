//! Reads one row of `[operations]`, and decides whether the machine could ever issue it.

use super::error::MachineError;
use super::file::{Name, Names, Number, OperationRow};
use super::functions::Functions;
use super::validate::{MAX_LATENCY, one_of, optional, position, within};
use super::vocabulary::{MEANINGS, written_out};
use super::{
    DroppedOperation, FileId, FileSet, Group, Immediates, Machine, Meaning, Operand, Operation, Product,
    RegisterFile, Span, UnitId,
};

pub fn read(
    name: String,
    row: &OperationRow,
    machine: &Machine,
    immediates: Immediates,
    functions: &mut Functions,
) -> Result<Operation, MachineError> {
    let unit_names: Vec<_> = machine.units.iter().map(|unit| &unit.name).collect();
    let unit = UnitId(position(&row.unit, "unit", &unit_names)? as u8);
    let meaning = match (meaning(row, machine)?, &row.source) {
        (Meaning::Function { .. }, None) if let Some(text) = written_out(row.does.get_ref()) => {
            functions.meaning(&name, &Name::new(row.does.span(), text.to_owned()))?
        }
        (Meaning::Function { .. }, Some(source)) if row.does.get_ref() == "function" => {
            functions.meaning(&name, source)?
        }
        (Meaning::Function { .. }, None) => {
            return Err(MachineError::invalid(row.does.span(), "`function` needs `source`")
                .with_help("as in `source = \"pub fn add3(a: u32, b: u32, c: u32) -> u32 { a + b + c }\"`"));
        }
        (_, Some(source)) => {
            return Err(MachineError::invalid(source.span(), format!("`{}` takes no `source`", row.does)));
        }
        (meaning, None) => meaning,
    };
    let shape = meaning.shape();
    let misplaced = [
        ("xor", &row.xor, shape.has_address || shape.is_paired),
        ("address", &row.address, !shape.has_address),
        ("writes", &row.writes, shape.result_words == 0),
    ];
    for (key, names, is_wrong) in misplaced {
        if let (Some(names), true) = (names, is_wrong) {
            return Err(MachineError::invalid(names.span(), format!("`{}` takes no `{key}`", row.does)));
        }
    }
    if let Some(reads) = row.reads.as_ref().filter(|reads| reads.get_ref().len() != shape.sources.len()) {
        let message =
            format!("`reads` needs one list of files for each of the {} sources", shape.sources.len());
        return Err(MachineError::invalid(reads.span(), message));
    }

    let lists = row.reads.iter().flat_map(|reads| reads.get_ref()).chain(&row.xor).chain(&row.writes);
    for names in lists.filter(|_| matches!(meaning, Meaning::Function { .. })) {
        if files(names, machine)?.0 & machine.all_files().0 == 0 {
            let message = "no move reaches a dedicated file, so a function's operand needs another too";
            return Err(MachineError::invalid(names.span(), message));
        }
    }

    let files_or = |names: Option<&Names>, default| names.map_or(Ok(default), |names| files(names, machine));
    let mut sources = Vec::new();
    for (index, &words) in shape.sources.iter().enumerate() {
        let names = row.reads.as_ref().map(|reads| &reads.get_ref()[index]);
        sources.push(Operand { words, files: files_or(names, machine.all_files())? });
    }
    if let Some(names) = &row.xor {
        sources.push(Operand { words: shape.result_words, files: files(names, machine)? });
    }
    let words = if shape.is_paired { 1 } else { shape.result_words.max(1) };
    let groups = machine.cluster_ids().step_by(words.into()).map(|first| Group { first, words });
    let has_unit = |group: &Group| group.clusters().all(|cluster| machine[unit].clusters.contains(cluster));
    Ok(Operation {
        name,
        unit,
        takes: optional(&row.takes, "takes", 1, 1..=64)?,
        latency: optional(&row.latency, "latency", machine[unit].latency, 1..=MAX_LATENCY)?,
        immediates: Immediates {
            shift: optional(
                &row.immediate_shift,
                "immediate_shift",
                0,
                0..=if meaning == Meaning::Move { 31 } else { 0 },
            )?,
            ..Immediates::read(&row.immediate_bits, "immediate_bits", immediates)?
        },
        guarded_move: None,
        meaning,
        words,
        sources,
        xors_last_source: row.xor.is_some(),
        result: Operand {
            words: shape.result_words,
            files: files_or(row.writes.as_ref(), FileSet::from_iter([FileId::DATA]))?,
        },
        address_files: files_or(row.address.as_ref(), machine.all_files())?,
        groups: groups
            .filter(|group| usize::from(group.first.0 + words) <= machine.clusters.len())
            .filter(has_unit)
            .collect(),
    })
}

fn meaning(row: &OperationRow, machine: &Machine) -> Result<Meaning, MachineError> {
    let names: Vec<_> = MEANINGS.iter().map(|(name, _)| name).collect();
    let base = MEANINGS[position(&row.does, "meaning", &names)?].1;
    let keys: &[&str] = match base {
        Meaning::Logic { .. } => &["inputs", "table"],
        Meaning::Shift { .. } => &["words"],
        Meaning::Add(_) | Meaning::Sub(_) if row.lane_bits.is_some() => &["lane_bits"],
        Meaning::Add(_) | Meaning::Sub(_) => &["words"],
        Meaning::Permute { .. } => &["inputs", "words"],
        Meaning::Load { .. } | Meaning::LoadSigned { .. } | Meaning::Store { .. } => &["bytes"],
        _ => &[],
    };
    let figures = [
        ("words", &row.words),
        ("inputs", &row.inputs),
        ("table", &row.table),
        ("lane_bits", &row.lane_bits),
        ("bytes", &row.bytes),
    ];
    for (key, number) in figures {
        if let Some(number) = number.as_ref().filter(|_| !keys.contains(&key)) {
            return Err(MachineError::invalid(
                number.span(),
                format!("this `{}` takes no `{key}`", row.does),
            ));
        }
    }

    let needed = |number: &Option<Number>, key: &str| {
        number
            .clone()
            .ok_or_else(|| MachineError::invalid(row.does.span(), format!("`{}` needs `{key}`", row.does)))
    };
    let words = row.words.as_ref().map_or(Ok(1), |words| one_of(words, "words", &[1, 2, 4]))? as u8;
    let span = match row.lane_bits.as_ref().map(|bits| one_of(bits, "lane_bits", &[8, 16, 32])).transpose()? {
        Some(bits) if bits < machine.word_bits => Span::Lanes(bits as u8),
        _ => Span::Words(words),
    };
    let mut sizes = vec![1, 2, 4, machine.word_bytes()];
    sizes.dedup();
    let bytes =
        row.bytes.as_ref().map_or(Ok(machine.word_bytes()), |bytes| one_of(bytes, "bytes", &sizes))? as u8;
    Ok(match base {
        Meaning::Logic { .. } => {
            let inputs = within(&needed(&row.inputs, "inputs")?, "inputs", 1..=3)?;
            let table = within(&needed(&row.table, "table")?, "table", 0..=(1 << (1 << inputs)) - 1)?;
            Meaning::Logic { inputs: inputs as u8, table: table as u8 }
        }
        Meaning::Shift { kind, .. } => Meaning::Shift { kind, words },
        Meaning::Add(_) => Meaning::Add(span),
        Meaning::Sub(_) => Meaning::Sub(span),
        Meaning::Permute { .. } => {
            let allowed = [if words == 4 { 4 } else { 2 }];
            Meaning::Permute {
                inputs: one_of(&needed(&row.inputs, "inputs")?, "inputs", &allowed)? as u8,
                words,
            }
        }
        Meaning::Load { .. } => Meaning::Load { bytes },
        Meaning::LoadSigned { .. } => {
            Meaning::LoadSigned { bytes: one_of(&needed(&row.bytes, "bytes")?, "bytes", &[1, 2])? as u8 }
        }
        Meaning::Store { .. } => Meaning::Store { bytes },
        other => other,
    })
}

fn files(names: &Names, machine: &Machine) -> Result<FileSet, MachineError> {
    if names.get_ref().is_empty() {
        return Err(MachineError::invalid(names.span(), "an operand needs at least one register file"));
    }
    let known: Vec<_> = machine.files.iter().map(|file| &file.name).collect();
    names.get_ref().iter().map(|name| Ok(FileId(position(name, "register file", &known)? as u8))).collect()
}

/// Why `operation` could never issue with a different register in each operand, if that is so.
pub fn obstacle(operation: &Operation, machine: &Machine) -> Option<DroppedOperation> {
    let unit = &machine[operation.unit];
    let shape = operation.meaning.shape();
    let mut reads = operation.sources.clone();
    reads.extend(shape.has_address.then_some(Operand { words: 1, files: operation.address_files }));
    let reason =
        if usize::from(operation.words) > machine.clusters.len() {
            format!("it takes {} clusters, and the machine has {}", operation.words, machine.clusters.len())
        } else if operation.groups.is_empty() || unit.count == 0 {
            format!("too few clusters have the `{}` unit", unit.name)
        } else if operation.takes > unit.count {
            format!("it takes {} `{}` units, and a cluster has {}", operation.takes, unit.name, unit.count)
        } else if shape.is_paired && machine.word_bits != 32 {
            "only 32-bit registers form pairs".to_owned()
        } else if shape.is_paired
            && operation.result.files.iter().all(|file| {
                machine[file].write_ports.min(machine[file].registers) < shape.result_words.into()
            })
        {
            "no file that it may write has the ports and registers for a pair".to_owned()
        } else if shape.page.is_some() && unit.pages == 0 {
            format!("the `{}` unit has no pages", unit.name)
        } else if operation.meaning == Meaning::Multiply(Product::Full) && machine.word_bits < 64 {
            "its product does not fit a register".to_owned()
        } else {
            read_shortage(&reads, operation.words, machine)?
        };
    Some(DroppedOperation { name: operation.name.clone(), meaning: operation.meaning, reason })
}

/// By Hall's theorem, the reads fit unless some set of files has more of them confined to it than it serves.
/// The reader takes `clusters` clusters.
pub fn read_shortage(reads: &[Operand], clusters: u8, machine: &Machine) -> Option<String> {
    (1..=FileSet::from_iter(machine.file_ids()).0).map(FileSet).find_map(|files| {
        let confined = reads.iter().filter(|operand| operand.files.is_subset(files));
        let wanted: u32 = confined.map(|operand| u32::from(operand.words)).sum();
        let serves = |file: &RegisterFile| {
            let copies = if file.is_local { clusters.into() } else { machine.clusters.len() as u32 };
            file.read_ports.min(file.registers) * copies
        };
        let served: u32 = files.iter().map(|file| serves(&machine[file])).sum();
        (wanted > served).then(|| {
            let names = machine.file_names(files);
            format!("it reads {wanted} registers of {names}, whose read ports and registers allow {served} a cycle")
        })
    })
}
