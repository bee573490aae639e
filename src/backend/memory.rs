//! Static data memory. With no recursion, everything has one address.

use std::ops::Range;

use dashu_int::UBig;
use rustc_hash::FxHashMap;

use crate::asm::Constant;
use crate::data::{Parameter, Signature, bits};
use crate::machine::Machine;

#[derive(Clone, Default)]
pub struct Memory {
    pub constants: Vec<Constant>,
    /// The variables and constants that have names.
    pub objects: Vec<(Range<u32>, String)>,
    end: u64,
    /// On a machine whose addresses do not reach all memory, so many bytes at the start are for spills.
    window: u32,
    /// What they have taken of it, or would have.
    pub spilled: u32,
    pooled: FxHashMap<Vec<u8>, u32>,
}

/// The most that spills could have on a machine.
pub fn widest_window(machine: &Machine) -> u32 {
    machine.addressing.reach().min(machine.memory_bytes.into()) as u32
}

/// What they are given at first, or 0 if addresses reach everything. The rest is then near too, unless it has lanes.
pub fn first_window(machine: &Machine, is_protected: bool) -> u32 {
    match widest_window(machine) {
        all if all == machine.memory_bytes => 0,
        widest if is_protected => widest.min(USUAL_SPILLS * 8),
        widest => (widest / 4).min(USUAL_SPILLS),
    }
}

const USUAL_SPILLS: u32 = 4096;
/// Until they get their places in a window, spills have addresses that no memory has.
const PROVISIONAL: u32 = 1 << 31;

impl Memory {
    /// What a kernel starts from, with the address of each parameter, and last that of the result.
    pub fn with_interface(signature: &Signature, window: u32) -> (Memory, Vec<u32>) {
        let (mut memory, sizes) = (
            Memory { window, end: window.into(), ..Memory::default() },
            signature.parameters.iter().map(Parameter::passed_bytes),
        );
        let interface = sizes.chain([signature.result.size()]).map(|size| memory.reserve(size)).collect();
        (memory, interface)
    }

    /// The bytes taken so far. Addresses mean nothing once it is past the machine's memory.
    pub fn end(&self) -> u64 {
        self.end
    }

    pub fn reserve(&mut self, bytes: u64) -> u32 {
        let start = self.end.next_multiple_of(bytes.clamp(1, 8).next_power_of_two());
        self.end = start + bytes;
        start as u32
    }

    /// Records what lies at `address`, and gives it back.
    pub fn name(&mut self, address: u32, bytes: u64, name: &str) -> u32 {
        self.objects.push((address..address.saturating_add(bytes as u32), name.to_owned()));
        address
    }

    /// Where the next spill or home in memory goes.
    pub fn next_spill(&self) -> u32 {
        if self.window > 0 { PROVISIONAL.saturating_add(self.spilled) } else { self.end as u32 }
    }

    pub fn provisional_spills(&self) -> Option<Range<u32>> {
        (self.window > 0).then(|| PROVISIONAL..self.next_spill())
    }

    pub fn take_spills(&mut self, bytes: u32) {
        match self.window {
            0 => self.skip(bytes),
            _ => self.spilled = self.spilled.saturating_add(bytes),
        }
    }

    pub fn align(&mut self, bytes: u32) {
        self.end = self.end.next_multiple_of(bytes.into());
    }

    /// Takes the next bytes, wherever they start.
    pub fn skip(&mut self, bytes: u32) {
        self.end += u64::from(bytes);
    }

    pub fn constant(&mut self, bytes: &[u8]) -> u32 {
        if let Some(&address) = self.pooled.get(bytes) {
            return address;
        }
        let address = self.reserve(bytes.len() as u64);
        self.pooled.insert(bytes.to_vec(), address);
        if !bytes.is_empty() {
            self.constants.push(Constant { address, bytes: bytes.to_vec() });
        }
        address
    }

    pub fn constant_word(&mut self, value: &UBig, word_bytes: u32) -> u32 {
        let mut bytes = vec![0; word_bytes as usize];
        bits::write_le(value, &mut bytes);
        self.constant(&bytes)
    }
}
