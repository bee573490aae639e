//! A processor, as its machine file describes it.
//!
//! [`Machine::load`] reads the TOML, applies `--set` overrides and validates the result. Every
//! [`Operation`] of a loaded machine can issue, and those that all programs need are there.

mod datapath;
mod error;
mod evaluate;
mod file;
mod fingerprint;
mod float;
mod functions;
mod ids;
mod limbs;
mod meaning;
mod operations;
mod overrides;
mod page;
mod pipeline;
mod pools;
mod required;
mod tables;
#[cfg(test)]
mod tests;
mod validate;
mod vocabulary;

use std::ops::Index;
use std::sync::Arc;

pub use datapath::Datapath;
pub use evaluate::Numbers;
pub use float::{ComplexOperation, FloatOperation};
pub use functions::CustomFunction;
pub use ids::{ClusterId, ClusterSet, FileId, FileSet, Group, OperationId, UnitId};
pub use meaning::{
    Comparison, FieldOperation, LiteralKind, Meaning, ModularOperation, Product, ShiftKind, Span,
};
pub use overrides::{Override, describe};
pub use page::{Page, PageKind, SboxKind};
pub use pipeline::{Addressing, Control, Immediates};
pub use tables::LoadedPage;
pub use validate::is_identifier;

use crate::diagnostics::{self, Diagnostic, Sources};
use crate::ir::Formula;

/// The machine files built into the binary, by name. The first is the default target.
pub const SHIPPED: &[(&str, &str)] = &[
    ("crypto4", include_str!("../../machines/crypto4.toml")),
    ("ecc4", include_str!("../../machines/ecc4.toml")),
    ("dsp4", include_str!("../../machines/dsp4.toml")),
    ("rv32", include_str!("../../machines/rv32.toml")),
    ("c6000", include_str!("../../machines/c6000.toml")),
];

/// Which of the built-in targets to turn to when a machine lacks floating point.
pub const FLOATING_POINT_ADVICE: &str =
    "use `--target dsp4`, which has `f32` and `complex`, or `--target interp`, which has `f64` too";

/// The text of the built-in machine file called `name`.
pub fn shipped(name: &str) -> Option<&'static str> {
    SHIPPED.iter().find(|(known, _)| *known == name).map(|(_, text)| *text)
}

#[derive(Clone, Debug)]
pub struct Machine {
    pub name: String,
    pub description: String,
    /// The text that it was loaded from.
    pub file: diagnostics::FileId,
    /// The `--set` overrides that were applied to the file.
    pub overrides: Vec<Override>,
    /// The width of every register: 32, 64, 128 or 256.
    pub word_bits: u32,
    /// The names of the 1 to 8 clusters.
    pub clusters: Vec<String>,
    /// Instructions that one cluster issues in a cycle.
    pub slots: u32,
    /// Instructions in a whole bundle, if the slots alone do not limit them. A SIMD one counts once.
    pub bundle_instructions: Option<u32>,
    /// Whether instructions that differ only in their cluster issue as one.
    pub simd: bool,
    /// Sends, of a word or a pair, that may arrive in one cluster in a cycle.
    pub receives: u32,
    /// Whether an access may add an immediate to its address register, with a latency of 1.
    pub post_increment: bool,
    pub control: Control,
    pub addressing: Addressing,
    pub memory_bytes: u32,
    pub program_bundles: u32,
    pub call_depth: u32,
    pub cache: Cache,
    /// Every cluster has each of these. The first is the data file, [`FileId::DATA`].
    pub files: Vec<RegisterFile>,
    pub units: Vec<Unit>,
    /// In the order of the machine file.
    pub operations: Vec<Operation>,
    /// What the custom instructions compute.
    pub functions: Vec<CustomFunction>,
    /// The file's operations that could never issue, kept to explain their absence.
    pub dropped: Vec<DroppedOperation>,
}

#[derive(Clone, Copy, Debug)]
pub struct Cache {
    pub bytes: u32,
    pub ways: u32,
    pub line_bytes: u32,
    /// For which the machine stalls, for each line that it fetches.
    pub miss_cycles: u32,
}

/// The figures are for one cluster, and none is zero.
#[derive(Clone, Debug)]
pub struct RegisterFile {
    pub name: String,
    pub registers: u32,
    pub read_ports: u32,
    pub write_ports: u32,
    /// Whether only its own cluster reads it, so that values travel by [`Meaning::Send`].
    pub is_local: bool,
    /// Whether only the operations that name it reach it, as with accumulators.
    pub is_dedicated: bool,
}

#[derive(Clone, Debug)]
pub struct Unit {
    pub name: String,
    pub clusters: ClusterSet,
    /// How many of it each of those clusters has.
    pub count: u32,
    /// That of its operations, unless they have their own.
    pub latency: u32,
    /// The cycles, from issue, in which it takes nothing else: 1 if it is pipelined.
    pub busy: u32,
    /// Configuration pages in each cluster.
    pub pages: u32,
    /// Those that hold it, in a machine that is [`Machine::pooled`].
    pub pools: Vec<UnitId>,
}

#[derive(Clone, Debug)]
pub struct Operation {
    pub name: String,
    pub unit: UnitId,
    /// How many of that unit it holds in each of its clusters.
    pub takes: u32,
    /// A result issued in cycle `t` takes its write port in `t + latency - 1`, and is read from `t + latency`.
    pub latency: u32,
    pub immediates: Immediates,
    /// In a machine [`Machine::with_guarded_moves`], the move that does this selection.
    pub guarded_move: Option<OperationId>,
    pub meaning: Meaning,
    /// The clusters that it takes a slot and a unit in: 1, 2 or 4.
    pub words: u8,
    /// The sources of the meaning, followed by the XORed source if there is one.
    pub sources: Vec<Operand>,
    /// Whether the last source is XORed into the result.
    pub xors_last_source: bool,
    /// A store's result has no words.
    pub result: Operand,
    /// The files that the registers of an address may be in.
    pub address_files: FileSet,
    /// Where it can run; never empty.
    pub groups: Vec<Group>,
}

/// A source or a result: `words` registers, least significant first, each in one of `files`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Operand {
    pub words: u8,
    pub files: FileSet,
}

#[derive(Clone, Debug)]
pub struct DroppedOperation {
    pub name: String,
    pub meaning: Meaning,
    pub reason: String,
}

impl Machine {
    /// Reads a machine file, with `overrides` replacing its keys.
    pub fn load(
        sources: &Sources,
        file: diagnostics::FileId,
        overrides: &[Override],
    ) -> Result<Machine, Diagnostic> {
        overrides::read(sources.text(file), overrides)
            .and_then(|keys| validate::machine(keys, (file, sources.text(file)), overrides))
            .and_then(|machine| required::check(&machine.without_dedicated_operands()).map(|()| machine))
            .map_err(|error| error.into_diagnostic(sources, file, overrides))
    }

    /// A shipped machine, with overrides written as `KEY=VALUE`.
    #[cfg(test)]
    pub fn for_test(name: &str, overrides: &[&str]) -> Machine {
        let mut sources = Sources::default();
        let file = sources.add(name, shipped(name).unwrap());
        let overrides: Vec<Override> = overrides.iter().map(|text| text.parse().unwrap()).collect();
        Machine::load(&sources, file, &overrides).unwrap()
    }

    pub fn word_bytes(&self) -> u32 {
        self.word_bits / 8
    }

    /// The 32-bit limbs in a register.
    pub fn word_limbs(&self) -> usize {
        self.word_bits as usize / 32
    }

    pub fn cluster_ids(&self) -> impl Iterator<Item = ClusterId> + Clone + use<> {
        (0..self.clusters.len() as u8).map(ClusterId)
    }

    pub fn file_ids(&self) -> impl Iterator<Item = FileId> + Clone + use<> {
        (0..self.files.len() as u8).map(FileId)
    }

    pub fn unit_ids(&self) -> impl Iterator<Item = UnitId> + Clone + use<> {
        (0..self.units.len() as u8).map(UnitId)
    }

    pub fn operation_ids(&self) -> impl Iterator<Item = OperationId> + Clone + use<> {
        (0..self.operations.len() as u16).map(OperationId)
    }

    /// The files that can hold any value: all but the dedicated ones.
    pub fn all_files(&self) -> FileSet {
        self.file_ids().filter(|&file| !self[file].is_dedicated).collect()
    }

    /// Whether one instruction may run this operation in several clusters.
    pub fn allows_simd(&self, operation: OperationId) -> bool {
        self.simd && self[operation].words == 1 && !self[operation].meaning.is_send()
    }

    /// Whether the read ports allow this access an address of two registers.
    pub fn allows_index(&self, access: OperationId) -> bool {
        let address = Operand { words: 2, files: self[access].address_files };
        self.addressing.is_indexed
            && operations::read_shortage(&[&self[access].sources[..], &[address]].concat(), 1, self).is_none()
    }

    /// The registers that the ports let one instruction read.
    pub fn most_sources(&self) -> usize {
        let fits = |&words: &u8| {
            operations::read_shortage(&[Operand { words, files: self.all_files() }], 1, self).is_none()
        };
        (1..=8).take_while(fits).count()
    }

    pub fn cluster_name(&self, cluster: ClusterId) -> &str {
        &self.clusters[cluster.index()]
    }

    /// As in `A+B`.
    pub fn group_name(&self, group: Group) -> String {
        group.clusters().map(|cluster| self.cluster_name(cluster)).collect::<Vec<_>>().join("+")
    }

    /// As in `drf or krf`.
    pub fn file_names(&self, files: FileSet) -> String {
        files.iter().map(|file| self[file].name.as_str()).collect::<Vec<_>>().join(" or ")
    }

    /// As in "`ADD64` runs only on A+B or C+D".
    pub fn where_it_runs(&self, operation: OperationId) -> String {
        let groups = self[operation].groups.iter().map(|&group| self.group_name(group));
        format!("`{}` runs only on {}", self[operation].name, diagnostics::listed(groups, "or"))
    }

    #[cfg(test)]
    pub fn operation_named(&self, name: &str) -> Option<OperationId> {
        self.operation_ids().find(|&id| self[id].name == name)
    }

    /// The usable operations that compute just `meaning`, with no XORed source and no shifted immediate.
    pub fn operations_for(&self, meaning: Meaning) -> impl Iterator<Item = OperationId> {
        let is_plain = move |&id: &OperationId| {
            self[id].meaning == meaning && !self[id].xors_last_source && self[id].immediates.shift == 0
        };
        self.operation_ids().filter(is_plain).filter(|&id| self.is_usable(id))
    }

    /// The machine as compiled code sees it, which keeps nothing in a dedicated file.
    pub fn without_dedicated_operands(&self) -> Machine {
        let mut general = self.clone();
        for Operation { sources, result, address_files, .. } in &mut general.operations {
            let operands = sources.iter_mut().chain([result]).map(|operand| &mut operand.files);
            operands.chain([address_files]).for_each(|files| files.0 &= self.all_files().0);
        }
        general
    }

    /// Every operation of a loaded machine is, but a part of the machine may lack its files or ports.
    pub fn is_usable(&self, operation: OperationId) -> bool {
        let operation = &self[operation];
        operation.operand_files().all(|files| files.0 != 0) && operations::obstacle(operation, self).is_none()
    }

    pub fn runs_everywhere(&self, operation: OperationId) -> bool {
        self[operation].groups.len() == self.clusters.len()
    }

    /// The first clusters alone, of a machine whose clusters are alike. Its operations keep their numbers.
    pub fn first_clusters(&self, count: usize) -> Machine {
        let mut alone = self.clone();
        alone.clusters.truncate(count);
        alone.units.iter_mut().for_each(|unit| unit.clusters.0 &= (1 << count) - 1);
        alone.operations.iter_mut().for_each(|operation| operation.groups.truncate(count));
        alone
    }

    /// The functions that some operation computes as they are.
    pub fn formulas(&self) -> impl Iterator<Item = (Meaning, &Arc<Formula>)> {
        let meanings = self.operations.iter().map(|operation| operation.meaning);
        let formulas = meanings.filter_map(|meaning| Some((meaning, &self.function(meaning)?.formula)));
        formulas.filter(|&(meaning, _)| self.operations_for(meaning).next().is_some())
    }

    pub fn function(&self, meaning: Meaning) -> Option<&CustomFunction> {
        let Meaning::Function { number, .. } = meaning else { return None };
        Some(&self.functions[usize::from(number)])
    }

    /// Over all clusters.
    pub fn copies_of(&self, unit: UnitId) -> u32 {
        self[unit].count * self.clusters_with(unit)
    }

    /// Over all clusters.
    pub fn pages_of(&self, unit: UnitId) -> u32 {
        self[unit].pages * self.clusters_with(unit)
    }

    pub fn clusters_with(&self, unit: UnitId) -> u32 {
        self.cluster_ids().filter(|&cluster| self[unit].clusters.contains(cluster)).count() as u32
    }

    pub fn latency(&self, operation: OperationId) -> u32 {
        self[operation].latency
    }

    /// The cycles within which any operation has delivered its result and freed its unit.
    pub fn horizon(&self) -> u32 {
        let latencies = self.operations.iter().map(|operation| operation.latency);
        self.units.iter().map(|unit| unit.busy).chain(latencies).max().unwrap_or(1)
    }

    /// What the address of an access of so many bytes must be a multiple of.
    pub fn alignment(&self, bytes: u32) -> u32 {
        if self.addressing.is_aligned { bytes.min(self.word_bytes()).min(8) } else { 1 }
    }

    /// Whether some constant is too wide for some instruction.
    pub fn has_narrow_fields(&self) -> bool {
        let operations = self.operations.iter().map(|operation| operation.immediates);
        operations.chain([self.control.immediates, self.addressing.offsets]).any(|it| it != Immediates::ALL)
            || self.addressing.address_bits < 32
    }

    /// With a further operation if it has predication and no `select`: two moves to one register, under opposite guards.
    pub fn with_guarded_moves(mut self) -> Machine {
        let moves_twice = |&id: &OperationId| {
            let room = self[self[id].unit].count / self[id].takes;
            room.min(self.slots).min(self.bundle_instructions.unwrap_or(2)) >= 2
                && self[id].serves_data_file()
        };
        let lacks_select =
            self.control.has_predication && self.operations_for(Meaning::Select).next().is_none();
        let found = self.operations_for(Meaning::Move).find(moves_twice).filter(|_| lacks_select);
        if let Some(id) = found {
            let sources = vec![self[id].sources[0]; 3];
            let select =
                Operation { meaning: Meaning::Select, sources, guarded_move: Some(id), ..self[id].clone() };
            self.operations.extend(operations::obstacle(&select, &self).is_none().then_some(select));
        }
        self
    }

    /// Whether the read ports allow this access so many registers for its address, and a guard.
    pub fn allows_guard(&self, access: OperationId, address_words: u8) -> bool {
        let others = Operand { words: address_words + 1, files: self[access].address_files };
        self.control.has_predication
            && operations::read_shortage(&[&self[access].sources[..], &[others]].concat(), 1, self).is_none()
    }
}

impl Operation {
    /// The files of each source, of the result and of an address.
    pub fn operand_files(&self) -> impl Iterator<Item = FileSet> {
        let operands = self.sources.iter().chain([&self.result]);
        operands.map(|operand| operand.files).chain([self.address_files])
    }

    pub fn serves_data_file(&self) -> bool {
        self.operand_files().all(|files| files.contains(FileId::DATA))
    }
}

impl Operand {
    /// An immediate may stand only where the data file may.
    pub fn takes_immediate(self) -> bool {
        self.files.contains(FileId::DATA)
    }
}

impl Index<FileId> for Machine {
    type Output = RegisterFile;
    fn index(&self, file: FileId) -> &RegisterFile {
        &self.files[file.index()]
    }
}

impl Index<UnitId> for Machine {
    type Output = Unit;
    fn index(&self, unit: UnitId) -> &Unit {
        &self.units[unit.index()]
    }
}

impl Index<OperationId> for Machine {
    type Output = Operation;
    fn index(&self, operation: OperationId) -> &Operation {
        &self.operations[operation.index()]
    }
}
