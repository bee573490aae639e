//! Each meaning against Rust's own integers, or against values from the standards.

use std::array::from_fn;
use std::num::NonZeroU32;

use dashu_int::UBig;
use proptest::prelude::*;

use crate::data::Field;
use crate::machine::{
    Comparison, FieldOperation, LoadedPage, Meaning, ModularOperation, Numbers, Page, Product, SboxKind,
    ShiftKind, Span,
};

fn evaluate(meaning: Meaning, word: usize, sources: &[u32], literal: u8, pages: &[Page]) -> Vec<u32> {
    let shape = meaning.shape();
    assert_eq!(sources.len(), word * usize::from(shape.sources.iter().sum::<u8>()));
    let pages: Vec<_> = pages.iter().map(LoadedPage::new).collect();
    let mut result = vec![0xdead_beef; word * usize::from(shape.result_words)];
    meaning.compute(&mut Numbers { literal, page: |index: usize| &pages[index] }, word, sources, &mut result);
    result
}

fn plain(meaning: Meaning, sources: &[u32]) -> u32 {
    evaluate(meaning, 1, sources, 0, &[])[0]
}

fn configured(meaning: Meaning, sources: &[u32], page: Page) -> u32 {
    evaluate(meaning, 1, sources, 0, &[page])[0]
}

fn limbs(value: u128) -> Vec<u32> {
    (0..4).map(|index| (value >> (32 * index)) as u32).collect()
}

proptest! {
    #[test]
    fn logic(a: u32, b: u32, c: u32) {
        assert_eq!(plain(Meaning::AND, &[a, b]), a & b);
        assert_eq!(plain(Meaning::OR, &[a, b]), a | b);
        assert_eq!(plain(Meaning::XOR, &[a, b]), a ^ b);
        assert_eq!(plain(Meaning::Logic { inputs: 2, table: 0b0010 }, &[a, b]), a & !b);
        assert_eq!(plain(Meaning::Logic { inputs: 1, table: 0b01 }, &[a]), !a);
        assert_eq!(evaluate(Meaning::AnyLogic, 1, &[a, b, c], 0xd8, &[]), [a & b | !a & c]);
        assert_eq!(evaluate(Meaning::AnyLogic, 1, &[a, b, c], 0xe8, &[]), [a & b | a & c | b & c]);
    }

    #[test]
    fn shifts(value: u128, count in prop_oneof![0u32..140, any::<u32>()]) {
        let narrow = value as u32;
        let cases = [
            (ShiftKind::Left, value.unbounded_shl(count), narrow.unbounded_shl(count)),
            (ShiftKind::Right, value.unbounded_shr(count), narrow.unbounded_shr(count)),
            (ShiftKind::RightSigned, (value as i128).unbounded_shr(count) as u128, (narrow as i32).unbounded_shr(count) as u32),
            (ShiftKind::RotateLeft, value.rotate_left(count), narrow.rotate_left(count)),
            (ShiftKind::RotateRight, value.rotate_right(count), narrow.rotate_right(count)),
        ];
        for (kind, wide, expected) in cases {
            assert_eq!(plain(Meaning::Shift { kind, words: 1 }, &[narrow, count]), expected);
            let quad = [limbs(value), vec![count]].concat();
            assert_eq!(evaluate(Meaning::Shift { kind, words: 4 }, 1, &quad, 0, &[]), limbs(wide));
            let one_register = [limbs(value), limbs(count.into())].concat();
            assert_eq!(evaluate(Meaning::Shift { kind, words: 1 }, 4, &one_register, 0, &[]), limbs(wide));
        }
        assert_eq!(plain(Meaning::Window, &[narrow, (value >> 32) as u32, count]), (value as u64).unbounded_shr(count) as u32);
    }

    #[test]
    fn sums(a: u128, b: u128) {
        let both = [limbs(a), limbs(b)].concat();
        assert_eq!(evaluate(Meaning::Add(Span::Words(4)), 1, &both, 0, &[]), limbs(a.wrapping_add(b)));
        assert_eq!(evaluate(Meaning::Sub(Span::Words(2)), 2, &both, 0, &[]), limbs(a.wrapping_sub(b)));
    }

    #[test]
    fn comparisons(a: u128, other: u128, same_high in 0..=128u32) {
        let b = a ^ other.unbounded_shr(same_high);
        let (x, y) = (a as i128, b as i128);
        let expected = [a == b, a != b, a < b, a <= b, x < y, x <= y, a > b, a >= b, x > y, x >= y];
        for ((comparison, _), expected) in Comparison::NAMES.into_iter().zip(expected) {
            let both = [limbs(a), limbs(b)].concat();
            assert_eq!(evaluate(Meaning::Compare(comparison), 4, &both, 0, &[]), limbs(expected.into()));
            assert_eq!(comparison.negated().holds(&limbs(a), &limbs(b)), !expected);
        }
    }

    #[test]
    fn modular(a: u32, b: u32, modulus: NonZeroU32) {
        let (x, y) = (i128::from(a), i128::from(b));
        for (operation, exact) in [(ModularOperation::Add, x + y), (ModularOperation::Sub, x - y), (ModularOperation::Mul, x * y)] {
            let expected = exact.rem_euclid(modulus.get().into()) as u32;
            assert_eq!(configured(Meaning::Modular(operation), &[a, b], Page::Modulus(modulus)), expected);
        }
    }
}

#[test]
fn a_count_is_the_whole_register() {
    assert_eq!(
        evaluate(Meaning::Shift { kind: ShiftKind::Left, words: 1 }, 2, &[1, 1, 1, 1], 0, &[]),
        [0, 0]
    );
}

#[test]
fn carries_stay_in_their_lanes() {
    assert_eq!(plain(Meaning::Add(Span::Lanes(8)), &[0xff80_01ff, 0x0180_0101]), 0x0000_0200);
    assert_eq!(plain(Meaning::Sub(Span::Lanes(16)), &[0x0005_0000, 0x0002_0001]), 0x0003_ffff);
    assert_eq!(evaluate(Meaning::Add(Span::Lanes(32)), 2, &[u32::MAX, 1, 1, 1], 0, &[]), [0, 2]);
}

#[test]
fn moves_and_selections() {
    assert_eq!(evaluate(Meaning::Move, 2, &[1, 2], 0, &[]), [1, 2]);
    assert_eq!(plain(Meaning::Select, &[0, 5, 6]), 6);
    assert_eq!(evaluate(Meaning::Select, 2, &[0, 8, 1, 2, 3, 4], 0, &[]), [1, 2]);
}

#[test]
fn products() {
    assert_eq!(plain(Meaning::Multiply(Product::Low), &[u32::MAX, u32::MAX]), 1);
    assert_eq!(plain(Meaning::Multiply(Product::High), &[u32::MAX, u32::MAX]), 0xffff_fffe);
    assert_eq!(evaluate(Meaning::Multiply(Product::Full), 2, &[u32::MAX, 7, 2, 7], 0, &[]), [0xffff_fffe, 1]);
    assert_eq!(plain(Meaning::CarrylessMultiply(Product::Low), &[0x57, 0x83]), 0x2b79);
    assert_eq!(plain(Meaning::CarrylessMultiply(Product::High), &[u32::MAX, u32::MAX]), 0x5555_5555);
}

#[test]
fn each_lane_has_its_own_table() {
    let bytes = Page::Sbox8x8(Box::new(from_fn(|lane| from_fn(|value| (value + lane) as u8))));
    assert_eq!(configured(Meaning::Sbox(SboxKind::EightToEight), &[0xff20_1000], bytes), 0x0222_1100);
    let nibbles = Page::Sbox4x4(Box::new(from_fn(|lane| from_fn(|value| (value + lane) as u8 % 16))));
    assert_eq!(configured(Meaning::Sbox(SboxKind::FourToFour), &[0xf000_0011], nibbles), 0x6654_3221);
    let sixes = Page::Sbox6x4(Box::new(from_fn(|lane| from_fn(|value| (value / 4 + lane) as u8 % 16))));
    assert_eq!(
        configured(Meaning::Sbox(SboxKind::SixToFour), &[0x0000_00c4, 0x3c00_0008], sixes),
        0x6656_3211
    );
    let words = Page::Sbox8x32(Box::new(from_fn(|value| value as u32 * 0x0101_0101)));
    assert_eq!(evaluate(Meaning::Sbox(SboxKind::EightToWord), 1, &[0x4433_2211], 2, &[words]), [0x3333_3333]);
}

#[test]
fn permutations_take_a_page_for_each_result_word() {
    let reversal = |word: u16, bits: u16| {
        Page::Permutation((0..bits).map(|bit| Some(127 - bits * word - bit)).collect())
    };
    let value = 0x0123_4567_89ab_cdef_0f1e_2d3c_4b5a_6978_u128;
    let quad = evaluate(
        Meaning::Permute { inputs: 4, words: 4 },
        1,
        &limbs(value),
        0,
        &[0, 1, 2, 3].map(|word| reversal(word, 32)),
    );
    assert_eq!(quad, limbs(value.reverse_bits()));
    let double = evaluate(
        Meaning::Permute { inputs: 2, words: 2 },
        2,
        &limbs(value),
        0,
        &[0, 1].map(|word| reversal(word, 64)),
    );
    assert_eq!(double, limbs(value.reverse_bits()));
    let spread = Page::Permutation((0..32).map(|bit| (bit % 2 == 0).then_some(33)).collect());
    assert_eq!(configured(Meaning::Permute { inputs: 2, words: 1 }, &[0, 2], spread), 0x5555_5555);
}

#[test]
fn the_matrix_mixes_a_column_as_in_aes() {
    let page =
        Page::Matrix { polynomial: 0x11b, rows: [[2, 3, 1, 1], [1, 2, 3, 1], [1, 1, 2, 3], [3, 1, 1, 2]] };
    let mixed = configured(Meaning::Matrix, &[u32::from_le_bytes([0xd4, 0xbf, 0x5d, 0x30])], page);
    assert_eq!(mixed.to_le_bytes(), [0x04, 0x66, 0x81, 0xe5]);
}

#[test]
fn field_results_are_canonical() {
    let prime = |operation, a, b| {
        configured(Meaning::Field(operation), &[a, b], Page::Field(Field::Prime(UBig::from(101u8))))
    };
    assert_eq!(prime(FieldOperation::Add, 100, 5), 4);
    assert_eq!(prime(FieldOperation::Sub, 3, 207), 99);
    assert_eq!(prime(FieldOperation::Mul, 100, 100), 1);
    let binary = || Page::Field(Field::Binary(UBig::from(0x11b_u16)));
    assert_eq!(configured(Meaning::Field(FieldOperation::Mul), &[0x57, 0x83], binary()), 0xc1);
    assert_eq!(configured(Meaning::Field(FieldOperation::Square), &[0x10], binary()), 0x1b);
    assert_eq!(configured(Meaning::Field(FieldOperation::Add), &[0x100, 1], binary()), 0x1a);
}
