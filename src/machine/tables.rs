//! Pages made ready to run. S-boxes, permutations and matrices all become one look-up a source byte.

use std::num::NonZeroU32;
use std::sync::Arc;

use super::page::Page;
use crate::data::{Field, gf256_multiply};
use crate::ir::Formula;

#[derive(Clone, Debug)]
pub enum LoadedPage {
    Modulus(NonZeroU32),
    /// What each value of each source byte XORs into the result. A permutation on registers of `n`
    /// limbs has `n` tables for each byte, one for each result limb.
    Tables(Vec<[u32; 256]>),
    Field(Field),
    /// Not a page of any unit: it is wired in, as the meaning of a custom instruction.
    Function(Arc<Formula>),
}

impl LoadedPage {
    pub fn new(page: &Page) -> LoadedPage {
        match page {
            Page::Modulus(modulus) => LoadedPage::Modulus(*modulus),
            Page::Field(field) => LoadedPage::Field(field.clone()),
            Page::Sbox8x8(boxes) => tabulate(4, |byte, value| u32::from(boxes[byte][value]) << (8 * byte)),
            Page::Sbox4x4(boxes) => tabulate(4, |byte, value| {
                u32::from(boxes[2 * byte][value & 15] | boxes[2 * byte + 1][value >> 4] << 4) << (8 * byte)
            }),
            Page::Sbox6x4(boxes) => {
                tabulate(8, |byte, value| u32::from(boxes[byte][value & 63]) << (4 * byte))
            }
            Page::Sbox8x32(table) => LoadedPage::Tables(vec![**table]),
            Page::Matrix { polynomial, rows } => tabulate(4, |byte, value| {
                u32::from_le_bytes(rows.map(|row| gf256_multiply(row[byte], value as u8, *polynomial)))
            }),
            Page::Permutation(selectors) => permutation(selectors),
        }
    }
}

fn tabulate(bytes: usize, entry: impl Fn(usize, usize) -> u32) -> LoadedPage {
    LoadedPage::Tables((0..bytes).map(|byte| std::array::from_fn(|value| entry(byte, value))).collect())
}

fn permutation(selectors: &[Option<u16>]) -> LoadedPage {
    let limbs = selectors.len() / 32;
    let source_limbs = selectors.iter().flatten().map(|&bit| usize::from(bit) / 32 + 1).max().unwrap_or(0);
    let mut tables = vec![[0; 256]; 4 * source_limbs * limbs];
    for (target, selector) in selectors.iter().enumerate() {
        let Some(source) = selector.map(usize::from) else { continue };
        for (value, entry) in tables[source / 8 * limbs + target / 32].iter_mut().enumerate() {
            *entry |= (value as u32 >> (source % 8) & 1) << (target % 32);
        }
    }
    LoadedPage::Tables(tables)
}
