//! The register files of all clusters, numbered so that tables can be flat.

use std::ops::Range;

use crate::asm::Register;
use crate::backend::catalog::{Catalog, PAIR_RESERVE};
use crate::machine::{ClusterId, FileId, FileSet, Machine};

/// One file of one cluster.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Bank {
    pub cluster: ClusterId,
    pub file: FileId,
}

impl Bank {
    pub fn of(register: Register) -> Bank {
        Bank { cluster: register.cluster, file: register.file }
    }

    pub fn register(self, number: u16) -> Register {
        Register { cluster: self.cluster, file: self.file, number }
    }
}

/// The registers that a value takes. A pair goes by its odd register, which holds the real part.
pub fn span(register: Register, is_pair: bool) -> impl Iterator<Item = Register> + Clone {
    let both = if is_pair { register.pair() } else { [register; 2] };
    both.into_iter().take(1 + usize::from(is_pair))
}

pub struct Banks<'m> {
    machine: &'m Machine,
    /// For each file, how many of its lowest registers are never homes, so that any one operation can always issue.
    reserved: Vec<u16>,
    /// The index of each bank's first register, and last the number of registers.
    starts: Vec<usize>,
}

impl<'m> Banks<'m> {
    pub fn new(catalog: &Catalog<'m>) -> Self {
        let machine = catalog.machine;
        let reserved = machine.file_ids().map(|file| {
            let widest = machine.operations.iter().map(|operation| {
                let fitting = operation.sources.iter().filter(|source| source.files.contains(file));
                fitting.map(|source| u32::from(source.words)).sum::<u32>()
            });
            let reads = widest.fold(3, u32::max).min(machine[file].read_ports);
            (if catalog.has_pairs { PAIR_RESERVE } else { reads + 1 }).min(machine[file].registers) as u16
        });
        let mut starts = vec![0];
        for file in machine.cluster_ids().flat_map(|_| &machine.files) {
            starts.push(starts[starts.len() - 1] + file.registers as usize);
        }
        Banks { machine, reserved: reserved.collect(), starts }
    }

    pub fn count(&self) -> usize {
        self.starts.len() - 1
    }

    pub fn register_count(&self) -> usize {
        self.starts[self.count()]
    }

    pub fn index(&self, bank: Bank) -> usize {
        bank.cluster.index() * self.machine.files.len() + bank.file.index()
    }

    pub fn register_index(&self, register: Register) -> usize {
        self.starts[self.index(Bank::of(register))] + usize::from(register.number)
    }

    /// Those of the data file first.
    pub fn with_files(&self, files: FileSet) -> impl Iterator<Item = Bank> + Clone + use<> {
        let clusters = self.machine.cluster_ids();
        files.iter().flat_map(move |file| clusters.clone().map(move |cluster| Bank { cluster, file }))
    }

    pub fn registers(&self, bank: Bank) -> impl DoubleEndedIterator<Item = Register> + Clone + use<> {
        (0..self.machine[bank.file].registers as u16).map(move |number| bank.register(number))
    }

    /// The numbers that may be homes.
    pub fn home_numbers(&self, bank: Bank) -> Range<u16> {
        self.reserved[bank.file.index()]..self.machine[bank.file].registers as u16
    }
}
