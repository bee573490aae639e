//! A configuration page as the bits that its unit holds.

use std::num::NonZeroU32;

use dashu_int::UBig;
use dashu_int::ops::BitTest;

use super::encoding::{Field, bits_for};
use crate::asm::PageSlot;
use crate::data::{self, bits};
use crate::machine::{Machine, Page, PageKind, SboxKind, UnitId};

/// No kind takes more.
pub const MOST_BYTES: usize = 1024;

/// A matrix has its 16 bytes, row by row, and then the low terms of its polynomial.
pub const MATRIX_BYTES: u32 = 17;

/// A field has the terms of a polynomial but the first; the modulus or else that first term; and a bit if it is binary.
pub fn field_fields(word_bits: u32) -> [Field; 3] {
    [(0, word_bits), (word_bits, word_bits + 1), (2 * word_bits + 1, 1)].map(|(at, bits)| Field { at, bits })
}

/// A selector has the number of a bit of up to four words, below a bit that says whether it is taken.
pub fn selector_bits(word_bits: u32) -> u32 {
    bits_for(4 * word_bits) + 1
}

/// An S-box has the table of each lane in turn. The bytes of a word count as four lanes.
pub fn index_bits(kind: SboxKind) -> u32 {
    match kind {
        SboxKind::EightToEight | SboxKind::EightToWord => 8,
        SboxKind::FourToFour => 4,
        SboxKind::SixToFour => 6,
    }
}

/// Those of each page of a unit: whole words of 32, for the largest kind that it uses.
pub fn page_bits(machine: &Machine, unit: UnitId) -> u32 {
    let kinds =
        machine.operations.iter().filter(|it| it.unit == unit).filter_map(|it| it.meaning.shape().page);
    let bits = kinds.map(|kind| match kind {
        PageKind::Modulus => 32,
        PageKind::Sbox(kind) => 32 << index_bits(kind),
        PageKind::Permutation => machine.word_bits * selector_bits(machine.word_bits),
        PageKind::Matrix => 8 * MATRIX_BYTES,
        PageKind::Field | PageKind::BinaryField => field_fields(machine.word_bits)[2].end(),
    });
    bits.max().unwrap_or(0).next_multiple_of(32)
}

/// Every page of a machine, in the order of their numbers.
pub fn page_slots(machine: &Machine) -> Vec<PageSlot> {
    let mut units = Vec::from_iter(machine.unit_ids().filter(|&unit| page_bits(machine, unit) > 0));
    units.sort_by_key(|&unit| &machine[unit].name);
    let mut slots = Vec::new();
    for cluster in machine.cluster_ids() {
        for &unit in units.iter().filter(|&&unit| machine[unit].clusters.contains(cluster)) {
            slots.extend((0..machine[unit].pages as u8).map(|number| PageSlot { cluster, unit, number }));
        }
    }
    slots
}

fn entry(index: usize, bits: u32) -> Field {
    Field { at: index as u32 * bits, bits }
}

/// `bytes` are zeros, and enough.
pub fn pack(page: &Page, word_bits: u32, bytes: &mut [u8]) {
    match page {
        Page::Modulus(modulus) => entry(0, 32).set(bytes, modulus.get()),
        Page::Sbox8x8(tables) => pack_lanes(tables, bytes),
        Page::Sbox4x4(tables) => pack_lanes(tables, bytes),
        Page::Sbox6x4(tables) => pack_lanes(tables, bytes),
        Page::Sbox8x32(table) => {
            pack_lanes(&[0, 1, 2, 3].map(|lane| table.map(|word| word.to_le_bytes()[lane])), bytes)
        }
        Page::Permutation(selectors) => {
            for (at, selector) in selectors.iter().enumerate() {
                entry(at, selector_bits(word_bits))
                    .set(bytes, selector.map_or(0, |bit| u32::from(bit) | (4 * word_bits)));
            }
        }
        Page::Matrix { polynomial, rows } => bytes[..MATRIX_BYTES as usize]
            .copy_from_slice(&[rows.as_flattened(), &[*polynomial as u8]].concat()),
        Page::Field(field) => {
            let values = match field {
                data::Field::Prime(modulus) => [UBig::ZERO, modulus.clone(), UBig::ZERO],
                data::Field::Binary(modulus) => [modulus ^ field.order(), field.order(), UBig::ONE],
            };
            let placed = values
                .into_iter()
                .zip(field_fields(word_bits))
                .map(|(value, field)| value << field.at as usize);
            bits::write_le(&placed.sum(), bytes);
        }
    }
}

fn pack_lanes<const LANES: usize, const ENTRIES: usize>(tables: &[[u8; ENTRIES]; LANES], bytes: &mut [u8]) {
    for at in 0..LANES * ENTRIES {
        entry(at, 32 / LANES as u32).set(bytes, tables[at / ENTRIES][at % ENTRIES].into());
    }
}

/// `bytes` are enough for the kind.
pub fn unpack(kind: PageKind, word_bits: u32, bytes: &[u8]) -> Option<Page> {
    Some(match kind {
        PageKind::Modulus => Page::Modulus(NonZeroU32::new(entry(0, 32).get(bytes))?),
        PageKind::Sbox(SboxKind::EightToEight) => Page::Sbox8x8(unpack_lanes(bytes)),
        PageKind::Sbox(SboxKind::FourToFour) => Page::Sbox4x4(unpack_lanes(bytes)),
        PageKind::Sbox(SboxKind::SixToFour) => Page::Sbox6x4(unpack_lanes(bytes)),
        PageKind::Sbox(SboxKind::EightToWord) => {
            let lanes = unpack_lanes::<4, 256>(bytes);
            Page::Sbox8x32(Box::new(std::array::from_fn(|at| {
                u32::from_le_bytes(lanes.each_ref().map(|lane| lane[at]))
            })))
        }
        PageKind::Permutation => {
            let selectors =
                (0..word_bits as usize).map(|at| entry(at, selector_bits(word_bits)).get(bytes) as u16);
            Page::Permutation(selectors.map(|selector| selector.checked_sub(4 * word_bits as u16)).collect())
        }
        PageKind::Matrix => Page::Matrix {
            polynomial: 0x100 | u16::from(bytes[16]),
            rows: std::array::from_fn(|row| bytes.as_chunks().0[row]),
        },
        PageKind::Field | PageKind::BinaryField => {
            let all = UBig::from_le_bytes(bytes);
            let [terms, first, is_binary] =
                field_fields(word_bits).map(|field| bits::extract(&all, field.at, field.bits));
            let modulus = Some(terms | first).filter(|modulus| modulus.bit_len() > 1)?;
            Page::Field(if is_binary.is_zero() {
                data::Field::Prime(modulus)
            } else {
                data::Field::Binary(modulus)
            })
        }
    })
}

fn unpack_lanes<const LANES: usize, const ENTRIES: usize>(bytes: &[u8]) -> Box<[[u8; ENTRIES]; LANES]> {
    Box::new(std::array::from_fn(|lane| {
        std::array::from_fn(|at| entry(lane * ENTRIES + at, 32 / LANES as u32).get(bytes) as u8)
    }))
}
