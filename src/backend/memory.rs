//! Static data memory. With no recursion, everything has one address.

use std::ops::Range;

use dashu_int::UBig;
use rustc_hash::FxHashMap;

use crate::asm::Constant;
use crate::data::{Parameter, Signature, bits};

#[derive(Clone, Default)]
pub struct Memory {
    pub constants: Vec<Constant>,
    /// The variables and constants that have names.
    pub objects: Vec<(Range<u32>, String)>,
    end: u64,
    pooled: FxHashMap<Vec<u8>, u32>,
}

impl Memory {
    /// What a kernel starts from, with the address of each parameter, and last that of the result.
    pub fn with_interface(signature: &Signature) -> (Memory, Vec<u32>) {
        let (mut memory, sizes) =
            (Memory::default(), signature.parameters.iter().map(Parameter::passed_bytes));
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
