//! The keys of a machine file, as they are written. `validate` gives them meaning.

use std::collections::BTreeMap;

use serde::Deserialize;
use toml::Spanned;

pub const FORMAT: u32 = 1;

pub type Number = Spanned<i64>;
pub type Name = Spanned<String>;
pub type Names = Spanned<Vec<Name>>;
/// Sorted by name; [`in_file_order`] restores the order in which they were written.
pub type Rows<T> = BTreeMap<Name, T>;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct MachineFile {
    #[serde(rename = "format")]
    pub _format: Number,
    pub name: Name,
    #[serde(default)]
    pub description: String,
    pub clusters: Number,
    pub cluster_names: Option<Names>,
    pub slots: Number,
    pub bundle_instructions: Option<Number>,
    #[serde(default)]
    pub simd: bool,
    pub receives: Option<Number>,
    pub word_bits: Number,
    pub immediate_bits: Option<Number>,
    #[serde(default)]
    pub control: ControlRow,
    pub memory: MemoryRow,
    pub cache: CacheRow,
    pub files: Spanned<Rows<FileRow>>,
    pub units: Spanned<Rows<UnitRow>>,
    pub operations: Spanned<Rows<OperationRow>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table")]
pub struct MemoryRow {
    pub data_bytes: Number,
    pub program_bundles: Number,
    pub call_depth: Number,
    #[serde(default)]
    pub post_increment: bool,
    pub indexed: Option<bool>,
    pub offset_bits: Option<Number>,
    pub address_bits: Option<Number>,
    #[serde(default)]
    pub aligned: bool,
    pub banks: Option<Number>,
    pub bank_bytes: Option<Number>,
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table")]
pub struct ControlRow {
    pub branch_cycles: Option<Number>,
    pub delay_slots: Option<Number>,
    pub immediate_bits: Option<Number>,
    #[serde(default)]
    pub hardware_loop: bool,
    #[serde(default)]
    pub predication: bool,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table")]
pub struct CacheRow {
    pub bytes: Number,
    pub ways: Number,
    pub line_bytes: Number,
    pub miss_cycles: Option<Number>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table")]
pub struct FileRow {
    pub registers: Number,
    pub read_ports: Number,
    pub write_ports: Number,
    pub access: Option<Name>,
    pub dedicated: Option<Spanned<bool>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table")]
pub struct UnitRow {
    pub clusters: Option<Names>,
    pub count: Option<Number>,
    pub latency: Option<Number>,
    pub busy: Option<Number>,
    pub pages: Option<Number>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table")]
pub struct OperationRow {
    pub unit: Name,
    pub takes: Option<Number>,
    pub latency: Option<Number>,
    pub immediate_bits: Option<Number>,
    pub immediate_shift: Option<Number>,
    pub does: Name,
    pub source: Option<Name>,
    pub words: Option<Number>,
    pub inputs: Option<Number>,
    pub table: Option<Number>,
    pub lane_bits: Option<Number>,
    pub bytes: Option<Number>,
    pub reads: Option<Spanned<Vec<Names>>>,
    pub xor: Option<Names>,
    pub writes: Option<Names>,
    pub address: Option<Names>,
}

pub fn in_file_order<T>(rows: &Rows<T>) -> Vec<(&Name, &T)> {
    let mut rows: Vec<_> = rows.iter().collect();
    rows.sort_by_key(|(name, _)| name.span().start);
    rows
}
