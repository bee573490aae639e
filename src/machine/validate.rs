//! Turns the keys of a machine file into a [`Machine`], refusing figures out of range and unknown names.

use std::ops::RangeInclusive;

use toml::Spanned;

use super::error::MachineError;
use super::file::{CacheRow, FileRow, MachineFile, Name, Names, Number, Rows, UnitRow, in_file_order};
use super::functions::Functions;
use super::{
    Addressing, Cache, ClusterId, Control, Immediates, Machine, Override, RegisterFile, Unit, operations,
};
use crate::diagnostics::FileId;

const DEFAULT_CLUSTER_NAMES: [&str; 8] = ["A", "B", "C", "D", "E", "F", "G", "H"];
const MAX_MEMORY_BYTES: u32 = 1 << 28;
pub const MAX_LATENCY: u32 = 128;

pub fn machine(
    file: MachineFile,
    (id, text): (FileId, &str),
    overrides: &[Override],
) -> Result<Machine, MachineError> {
    let cluster_count = within(&file.clusters, "clusters", 1..=8)? as usize;
    let names = cluster_names(file.cluster_names.as_ref(), cluster_count)?;
    if file.name.get_ref().is_empty() {
        return Err(MachineError::invalid(file.name.span(), "the machine's name is empty"));
    }
    let immediates = Immediates::read(&file.immediate_bits, "immediate_bits", Immediates::ALL)?;
    let mut machine = Machine {
        name: file.name.into_inner(),
        description: file.description,
        file: id,
        overrides: overrides.to_vec(),
        word_bits: one_of(&file.word_bits, "word_bits", &[32, 64, 128, 256])?,
        clusters: names[..cluster_count].to_vec(),
        slots: within(&file.slots, "slots", 1..=16)?,
        bundle_instructions: file
            .bundle_instructions
            .map(|most| within(&most, "bundle_instructions", 1..=128))
            .transpose()?,
        simd: file.simd,
        receives: optional(&file.receives, "receives", 1, 1..=64)?,
        post_increment: file.memory.post_increment,
        control: Control::read(&file.control, immediates)?,
        addressing: Addressing::read(&file.memory)?,
        memory_bytes: within(&file.memory.data_bytes, "data_bytes", 1..=MAX_MEMORY_BYTES)?,
        program_bundles: within(&file.memory.program_bundles, "program_bundles", 1..=1 << 24)?,
        call_depth: within(&file.memory.call_depth, "call_depth", 0..=1 << 16)?,
        cache: cache(&file.cache)?,
        files: rows(&file.files, "register files", 8, register_file)?,
        units: rows(&file.units, "units", 255, |name, row| unit(name, row, &names, cluster_count))?,
        operations: Vec::new(),
        functions: Vec::new(),
        dropped: Vec::new(),
    };
    if let Some(flag) =
        in_file_order(file.files.get_ref())[0].1.dedicated.as_ref().filter(|flag| *flag.get_ref())
    {
        return Err(MachineError::invalid(
            flag.span(),
            "the first file is the data file, which cannot be dedicated",
        ));
    }
    let mut functions = Functions { file_text: text, word_bits: machine.word_bits, known: Vec::new() };
    let read = |name, row: &_| operations::read(name, row, &machine, immediates, &mut functions);
    for operation in rows(&file.operations, "operations", 4096, read)? {
        match operations::obstacle(&operation, &machine) {
            None => machine.operations.push(operation),
            Some(dropped) => machine.dropped.push(dropped),
        }
    }
    Ok(Machine { functions: functions.known, ..machine })
}

fn rows<Row, T>(
    table: &Spanned<Rows<Row>>,
    what: &str,
    most: usize,
    mut read: impl FnMut(String, &Row) -> Result<T, MachineError>,
) -> Result<Vec<T>, MachineError> {
    let count = table.get_ref().len();
    if !(1..=most).contains(&count) {
        return Err(MachineError::invalid(
            table.span(),
            format!("a machine has 1 to {most} {what}, not {count}"),
        ));
    }
    in_file_order(table.get_ref()).into_iter().map(|(name, row)| read(identifier(name)?, row)).collect()
}

/// There may be more names than clusters, so that `clusters` can be varied alone.
fn cluster_names(written: Option<&Names>, count: usize) -> Result<Vec<String>, MachineError> {
    let Some(written) = written else { return Ok(DEFAULT_CLUSTER_NAMES.map(String::from).to_vec()) };
    let mut names = Vec::new();
    for name in written.get_ref() {
        if names.contains(name.get_ref()) {
            return Err(MachineError::invalid(name.span(), format!("two clusters are called `{name}`")));
        }
        names.push(identifier(name)?);
    }
    if names.len() < count {
        let message = format!("there are {count} clusters, but names for only {}", names.len());
        return Err(MachineError::invalid(written.span(), message));
    }
    Ok(names)
}

fn cache(row: &CacheRow) -> Result<Cache, MachineError> {
    let cache = Cache {
        bytes: within(&row.bytes, "bytes", 1..=MAX_MEMORY_BYTES)?,
        ways: within(&row.ways, "ways", 1..=1024)?,
        line_bytes: within(&row.line_bytes, "line_bytes", 1..=4096)?,
        miss_cycles: optional(&row.miss_cycles, "miss_cycles", 0, 0..=4096)?,
    };
    let set_bytes = cache.ways * cache.line_bytes;
    if !cache.bytes.is_multiple_of(set_bytes) {
        let message =
            format!("the cache's size must be a multiple of ways × line_bytes, which is {set_bytes}");
        return Err(MachineError::invalid(row.bytes.span(), message));
    }
    Ok(cache)
}

fn register_file(name: String, row: &FileRow) -> Result<RegisterFile, MachineError> {
    Ok(RegisterFile {
        name,
        registers: within(&row.registers, "registers", 1..=4096)?,
        read_ports: within(&row.read_ports, "read_ports", 1..=255)?,
        write_ports: within(&row.write_ports, "write_ports", 1..=255)?,
        is_local: row
            .access
            .as_ref()
            .map(|rule| position(rule, "access rule", &["any", "own"]))
            .transpose()?
            == Some(1),
        is_dedicated: row.dedicated.as_ref().is_some_and(|flag| *flag.get_ref()),
    })
}

fn unit(name: String, row: &UnitRow, names: &[String], cluster_count: usize) -> Result<Unit, MachineError> {
    let clusters: Vec<usize> = match &row.clusters {
        None => (0..cluster_count).collect(),
        Some(list) => {
            list.get_ref().iter().map(|name| position(name, "cluster", names)).collect::<Result<_, _>>()?
        }
    };
    Ok(Unit {
        name,
        clusters: clusters
            .into_iter()
            .filter(|&index| index < cluster_count)
            .map(|index| ClusterId(index as u8))
            .collect(),
        count: optional(&row.count, "count", 1, 0..=64)?,
        latency: optional(&row.latency, "latency", 1, 1..=MAX_LATENCY)?,
        busy: optional(&row.busy, "busy", 1, 1..=MAX_LATENCY)?,
        pages: optional(&row.pages, "pages", 0, 0..=255)?,
        pools: Vec::new(),
    })
}

/// Names appear in assembly, so each must be one word there.
fn identifier(name: &Name) -> Result<String, MachineError> {
    if !is_identifier(name.get_ref()) {
        return Err(MachineError::invalid(name.span(), format!("`{name}` cannot be used as a name"))
            .with_help("a name is a letter or `_`, then letters, digits and `_`"));
    }
    Ok(name.get_ref().clone())
}

pub fn is_identifier(text: &str) -> bool {
    let mut characters = text.chars();
    characters.next().is_some_and(|first| first == '_' || unicode_ident::is_xid_start(first))
        && characters.all(unicode_ident::is_xid_continue)
}

pub fn position(name: &Name, what: &str, known: &[impl AsRef<str>]) -> Result<usize, MachineError> {
    let found = known.iter().position(|candidate| candidate.as_ref() == name.get_ref());
    found.ok_or_else(|| MachineError::unknown(name.span(), what, name.get_ref(), known))
}

pub fn within(number: &Number, key: &str, range: RangeInclusive<u32>) -> Result<u32, MachineError> {
    u32::try_from(*number.get_ref()).ok().filter(|value| range.contains(value)).ok_or_else(|| {
        let message = format!("`{key}` must be from {} to {}, not {number}", range.start(), range.end());
        MachineError::invalid(number.span(), message)
    })
}

pub fn optional(
    number: &Option<Number>,
    key: &str,
    default: u32,
    range: RangeInclusive<u32>,
) -> Result<u32, MachineError> {
    number.as_ref().map_or(Ok(default), |number| within(number, key, range))
}

pub fn one_of(number: &Number, key: &str, allowed: &[u32]) -> Result<u32, MachineError> {
    allowed.iter().copied().find(|&value| i64::from(value) == *number.get_ref()).ok_or_else(|| {
        MachineError::invalid(number.span(), format!("`{key}` must be one of {allowed:?}, not {number}"))
    })
}
