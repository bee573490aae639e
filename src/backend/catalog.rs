//! The machine's operations by meaning, and the configured uses that a program makes of them.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::hash::Hash;
use std::ops::Index;

use rustc_hash::FxHashMap;

use crate::ir::{NativeId, Op, handle};
use crate::machine::{FileId, Machine, Meaning, Operation, OperationId, Page};

handle!(ConfigurationId);

/// The registers that any one operation on pairs can need at once, however they lie.
pub const PAIR_RESERVE: u32 = 8;

/// The pages that one operation needs, one for each cluster that it takes.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Configuration {
    pub unit: crate::machine::UnitId,
    pub pages: Vec<Page>,
}

/// A machine operation with all but its operands chosen.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Opcode {
    pub operation: OperationId,
    pub literal: Option<u8>,
    pub configuration: Option<ConfigurationId>,
}

impl From<OperationId> for Opcode {
    fn from(operation: OperationId) -> Opcode {
        Opcode { operation, literal: None, configuration: None }
    }
}

/// What a [`NativeId`] stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Native {
    pub opcode: Opcode,
    /// The only bits of each source that matter, if not all do.
    pub reads: Option<u32>,
}

#[derive(Clone)]
pub struct Catalog<'m> {
    pub machine: &'m Machine,
    pub configurations: Interned<Configuration>,
    pub natives: Interned<Native>,
    /// Whether a `complex` stays one value, in a pair of registers.
    pub has_pairs: bool,
    plain: FxHashMap<Meaning, OperationId>,
    /// For an operation, those with narrower immediates that it stands for, the narrowest first.
    narrower: FxHashMap<OperationId, Vec<OperationId>>,
}

impl<'m> Catalog<'m> {
    pub fn new(machine: &'m Machine, splits_complex: bool) -> Self {
        // Of several with one meaning, take the one that the fewest rules hem in.
        let freedom = |&id: &OperationId| {
            let operation = &machine[id];
            let files: u32 = operation.operand_files().map(|files| files.0.count_ones()).sum();
            (
                operation.serves_data_file(),
                operation.groups.len(),
                files,
                Reverse(machine.latency(id)),
                operation.immediates.bits,
                Reverse(id),
            )
        };
        let meanings = machine.operations.iter().map(|operation| operation.meaning);
        let plain = meanings
            .filter_map(|meaning| Some((meaning, machine.operations_for(meaning).max_by_key(freedom)?)))
            .collect();
        let narrower = machine.operation_ids().map(|id| {
            let bits = |id: &OperationId| machine[*id].immediates.bits;
            let mut forms = Vec::from_iter(
                machine
                    .operation_ids()
                    .filter(|form| bits(form) < bits(&id) && machine.stands_for(id, *form)),
            );
            forms.sort_by_key(bits);
            (id, forms)
        });
        let mut catalog = Catalog {
            narrower: narrower.filter(|(_, forms)| !forms.is_empty()).collect(),
            machine,
            configurations: Interned::default(),
            natives: Interned::default(),
            has_pairs: false,
            plain,
        };
        catalog.has_pairs = !splits_complex && catalog.can_move_pairs();
        catalog
    }

    /// Pairs need every cluster to load, store, send and copy them, with no thought for ports.
    fn can_move_pairs(&self) -> bool {
        let (machine, data) = (self.machine, &self.machine[FileId::DATA]);
        let everywhere = |meaning| self.find(meaning).is_some_and(|id| machine.runs_everywhere(id));
        let readers = machine.slots * if data.is_local { 1 } else { machine.clusters.len() as u32 };
        let moves = &machine[self.copy()];
        let copies = (machine[moves.unit].count / moves.takes)
            .min(machine.slots)
            .min(machine.bundle_instructions.unwrap_or(2));
        machine.word_bits == 32
            && machine.all_files() == [FileId::DATA].into_iter().collect()
            && [Meaning::LoadPair, Meaning::StorePair].into_iter().all(everywhere)
            && (!data.is_local || machine.clusters.len() == 1 || everywhere(Meaning::SendPair))
            && copies >= 2
            && data.registers >= PAIR_RESERVE
            && data.read_ports >= 4 * readers + 2
            && data.write_ports
                >= 2 * machine.slots
                    * machine.operations.iter().map(|it| it.latency).collect::<BTreeSet<_>>().len() as u32
                    + 2 * machine.receives
    }

    /// Whether clusters have to send each other their values.
    pub fn has_transfers(&self) -> bool {
        self.machine[FileId::DATA].is_local && self.machine.clusters.len() > 1
    }

    pub fn find(&self, meaning: Meaning) -> Option<OperationId> {
        self.plain.get(&meaning).copied()
    }

    pub fn has(&self, meaning: Meaning) -> bool {
        self.plain.contains_key(&meaning)
    }

    /// One of the operations without which no machine loads.
    pub fn required(&self, meaning: Meaning) -> OperationId {
        self.plain[&meaning]
    }

    /// The form of an operation that the most units offer, if it must hold this immediate.
    pub fn form_for(&self, operation: OperationId, immediate: u32) -> OperationId {
        let mut forms = self.narrower.get(&operation).into_iter().flatten().copied();
        forms.find(|&form| self.machine[form].immediates.holds(immediate)).unwrap_or(operation)
    }

    /// The move of a register.
    pub fn copy(&self) -> OperationId {
        self.form_for(self.required(Meaning::Move), 0)
    }

    /// A move that can put this immediate in any register.
    pub fn move_of(&self, value: u32) -> Option<OperationId> {
        let (machine, usual) = (self.machine, self.required(Meaning::Move));
        let found = [usual].into_iter().chain(machine.operation_ids()).find(|&id| {
            let Operation { meaning, immediates, sources, result, .. } = &machine[id];
            immediates.holds(value)
                && (id == usual
                    || *meaning == Meaning::Move
                        && matches!(sources[..], [only] if only.takes_immediate())
                        && machine.all_files().is_subset(result.files)
                        && machine.runs_everywhere(id))
        });
        found.map(|id| self.form_for(id, value))
    }

    /// The load of a whole register, or of a pair.
    pub fn load(&self, is_pair: bool) -> OperationId {
        self.required(if is_pair {
            Meaning::LoadPair
        } else {
            Meaning::Load { bytes: self.machine.word_bytes() as u8 }
        })
    }

    pub fn store(&self, is_pair: bool) -> OperationId {
        self.required(if is_pair {
            Meaning::StorePair
        } else {
            Meaning::Store { bytes: self.machine.word_bytes() as u8 }
        })
    }

    pub fn bytes(&self, is_pair: bool) -> u32 {
        self.machine.word_bytes() << u32::from(is_pair)
    }

    pub fn native(&mut self, native: Native) -> Op {
        Op::Native(NativeId(self.natives.add(native)))
    }

    pub fn configuration(&self, id: ConfigurationId) -> &Configuration {
        &self.configurations.items[id.index()]
    }

    pub fn configured(&mut self, operation: OperationId, pages: Vec<Page>) -> Opcode {
        let configuration = Configuration { unit: self.machine[operation].unit, pages };
        Opcode {
            configuration: Some(ConfigurationId(self.configurations.add(configuration))),
            ..operation.into()
        }
    }

    /// The form of an operation that also XORs a source into its result, and can use the same pages.
    pub fn xor_form(&self, plain: OperationId) -> Option<OperationId> {
        let plain = &self.machine[plain];
        self.machine.operation_ids().filter(|_| !plain.xors_last_source).find(|&id| {
            let other = &self.machine[id];
            other.xors_last_source
                && (other.meaning, other.unit) == (plain.meaning, plain.unit)
                && self.machine.is_usable(id)
        })
    }
}

/// Distinct items, numbered in order of arrival.
#[derive(Clone)]
pub struct Interned<T> {
    items: Vec<T>,
    numbers: FxHashMap<T, u32>,
}

impl<T> Default for Interned<T> {
    fn default() -> Self {
        Interned { items: Vec::new(), numbers: FxHashMap::default() }
    }
}

impl<T: Clone + Eq + Hash> Interned<T> {
    pub fn add(&mut self, item: T) -> u32 {
        *self.numbers.entry(item).or_insert_with_key(|item| {
            self.items.push(item.clone());
            self.items.len() as u32 - 1
        })
    }

    pub fn into_items(self) -> Vec<T> {
        self.items
    }
}

impl<T> Index<u32> for Interned<T> {
    type Output = T;
    fn index(&self, number: u32) -> &T {
        &self.items[number as usize]
    }
}
