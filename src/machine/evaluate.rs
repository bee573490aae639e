//! The one definition of what each [`Meaning`] computes.

use dashu_int::UBig;

use super::limbs;
use super::{FieldOperation, LoadedPage, Meaning, ModularOperation, Product, SboxKind, ShiftKind, Span};
use crate::data::Field;

impl Meaning {
    /// Computes `result` on registers of `word` 32-bit limbs.
    ///
    /// `sources` starts with the sources' limbs, end to end, and `result` has the length that
    /// [`Meaning::shape`] says. `page(i)` is the page in the instruction's `i`th cluster, of the right
    /// kind. Loads and stores are the simulator's, since it has the memory.
    #[inline(always)]
    pub fn evaluate<'p>(
        self,
        word: usize,
        sources: &[u32],
        literal: u8,
        page: impl Fn(usize) -> &'p LoadedPage,
        result: &mut [u32],
    ) {
        let source = |index: usize| &sources[index * word..][..word];
        let low = |index: usize| sources[index * word];
        let subtract = matches!(self, Meaning::Sub(_));
        match self {
            Meaning::Move | Meaning::Send => result[..word].copy_from_slice(source(0)),
            Meaning::SendPair => result.copy_from_slice(&sources[..result.len()]),
            Meaning::Load { .. } | Meaning::Store { .. } | Meaning::LoadPair | Meaning::StorePair => {
                unreachable!("memory is not evaluated here")
            }
            Meaning::Logic { inputs, table } => {
                let input =
                    |index: u8, limb: usize| if index < inputs { source(index.into())[limb] } else { 0 };
                for (limb, output) in result[..word].iter_mut().enumerate() {
                    *output = limbs::logic(table, input(0, limb), input(1, limb), input(2, limb));
                }
            }
            Meaning::AnyLogic => {
                for (limb, output) in result[..word].iter_mut().enumerate() {
                    *output = limbs::logic(literal, source(0)[limb], source(1)[limb], source(2)[limb]);
                }
            }
            Meaning::Shift { kind, words: 1 } => {
                limbs::shift(kind, source(0), source(1), &mut result[..word])
            }
            Meaning::Shift { kind, words } => {
                limbs::shift(kind, &sources[..result.len()], source(words.into()), result)
            }
            Meaning::Window => {
                limbs::shift(ShiftKind::Right, &sources[..2 * word], source(2), &mut result[..word])
            }
            Meaning::Add(Span::Words(_)) | Meaning::Sub(Span::Words(_)) => {
                limbs::add(sources, &sources[result.len()..], subtract, result);
            }
            Meaning::Add(Span::Lanes(bits)) | Meaning::Sub(Span::Lanes(bits)) => {
                for (limb, output) in result[..word].iter_mut().enumerate() {
                    *output = limbs::add_lanes(source(0)[limb], source(1)[limb], subtract, bits);
                }
            }
            Meaning::Compare(comparison) => {
                extend(comparison.holds(source(0), source(1)).into(), &mut result[..word])
            }
            Meaning::Select => {
                let chosen = if source(0).iter().any(|&limb| limb != 0) { 1 } else { 2 };
                result[..word].copy_from_slice(source(chosen));
            }
            Meaning::Extreme(comparison) => {
                let chosen = if comparison.holds(source(0), source(1)) { 0 } else { 1 };
                result[..word].copy_from_slice(source(chosen));
            }
            Meaning::Absolute => {
                let is_negative = (sources[word - 1] as i32) < 0;
                limbs::add(&[0; 8], source(0), is_negative, &mut result[..word]);
            }
            Meaning::Float(operation) => extend(operation.evaluate(low), &mut result[..word]),
            Meaning::Complex(operation) => result.copy_from_slice(&operation.evaluate(sources)),
            Meaning::Multiply(part) => keep(part, u64::from(low(0)) * u64::from(low(1)), &mut result[..word]),
            Meaning::CarrylessMultiply(part) => {
                keep(part, limbs::carryless_product(low(0), low(1)), &mut result[..word])
            }
            Meaning::Modular(operation) => {
                extend(modular(operation, low(0), low(1), page(0)), &mut result[..word])
            }
            Meaning::Sbox(SboxKind::EightToWord) => {
                extend(tables(page(0))[0][(low(0) >> (8 * literal)) as usize & 0xff], &mut result[..word]);
            }
            Meaning::Sbox(SboxKind::SixToFour) => {
                let tables = tables(page(0));
                extend(look_up(tables, 1, low(0)) ^ look_up(&tables[4..], 1, low(1)), &mut result[..word]);
            }
            Meaning::Sbox(_) | Meaning::Matrix => {
                extend(look_up(tables(page(0)), 1, low(0)), &mut result[..word])
            }
            Meaning::Permute { .. } => {
                for (index, output) in result.iter_mut().enumerate() {
                    let tables = tables(page(index / word));
                    *output = 0;
                    for limb in 0..tables.len() / (4 * word) {
                        *output ^= look_up(&tables[4 * word * limb + index % word..], word, sources[limb]);
                    }
                }
            }
            Meaning::Field(operation) => {
                let LoadedPage::Field(field) = page(0) else {
                    unreachable!("the checker matches pages to meanings")
                };
                let second = if operation == FieldOperation::Square { 0 } else { 1 };
                in_field(operation, field, source(0), source(second), result);
            }
            Meaning::Function { sources: words, .. } => call(page(0), words, word, sources, result),
        }
    }
}

#[inline(always)]
fn extend(value: u32, result: &mut [u32]) {
    result.fill(0);
    result[0] = value;
}

#[inline(always)]
fn keep(part: Product, product: u64, result: &mut [u32]) {
    let (low, high) = (product as u32, (product >> 32) as u32);
    extend(if part == Product::High { high } else { low }, result);
    if part == Product::Full {
        result[1] = high;
    }
}

#[inline(always)]
fn tables(page: &LoadedPage) -> &[[u32; 256]] {
    let LoadedPage::Tables(tables) = page else { unreachable!("the checker matches pages to meanings") };
    tables
}

/// XORs together the entries for the four bytes of `limb`, whose tables are `stride` apart.
#[inline(always)]
fn look_up(tables: &[[u32; 256]], stride: usize, limb: u32) -> u32 {
    let [a, b, c, d] = limb.to_le_bytes().map(usize::from);
    tables[3 * stride][d] ^ tables[2 * stride][c] ^ tables[stride][b] ^ tables[0][a]
}

fn modular(operation: ModularOperation, a: u32, b: u32, page: &LoadedPage) -> u32 {
    let LoadedPage::Modulus(modulus) = page else { unreachable!("the checker matches pages to meanings") };
    let (a, b, modulus) = (u64::from(a), u64::from(b), u64::from(modulus.get()));
    let exact = match operation {
        ModularOperation::Add => a + b,
        ModularOperation::Sub => a + modulus - b % modulus,
        ModularOperation::Mul => a * b,
    };
    (exact % modulus) as u32
}

fn in_field(operation: FieldOperation, field: &Field, a: &[u32], b: &[u32], result: &mut [u32]) {
    let (a, b) = (field.reduce(joined(a)), field.reduce(joined(b)));
    let value = match operation {
        FieldOperation::Add => field.add(&a, &b),
        FieldOperation::Sub => field.subtract(&a, &b),
        FieldOperation::Mul | FieldOperation::Square => field.multiply(&a, &b),
    };
    split(&value, result);
}

/// `words` has the number of registers in each source.
fn call(page: &LoadedPage, words: [u8; 4], word: usize, mut sources: &[u32], result: &mut [u32]) {
    let LoadedPage::Function(formula) = page else { unreachable!("the simulator gives each its function") };
    let inputs =
        words.map(|words| joined(sources.split_off(..usize::from(words) * word).unwrap_or_default()));
    split(&formula.evaluate(&inputs.each_ref())[0], result);
}

fn joined(limbs: &[u32]) -> UBig {
    let bytes: smallvec::SmallVec<[u8; 32]> = limbs.iter().flat_map(|limb| limb.to_le_bytes()).collect();
    UBig::from_le_bytes(&bytes)
}

fn split(value: &UBig, result: &mut [u32]) {
    result.fill(0);
    for (index, &byte) in value.to_le_bytes().iter().enumerate() {
        result[index / 4] |= u32::from(byte) << (8 * (index % 4));
    }
}
