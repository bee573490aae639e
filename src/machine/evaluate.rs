//! The parts of a datapath, on numbers.

use dashu_int::UBig;

use super::float::with_one_nan;
use super::{
    Comparison, Datapath, FieldOperation, FloatOperation, LoadedPage, Meaning, ModularOperation, SboxKind,
    ShiftKind, Span, limbs,
};

/// For one instruction. `page(i)` is the page in its `i`th cluster, of the right kind.
pub struct Numbers<Pages> {
    pub literal: u8,
    pub page: Pages,
}

impl Meaning {
    /// Of two registers of 32 bits, with no page.
    pub fn on_words(self, a: u32, b: u32) -> u32 {
        let mut result = [0];
        self.compute(
            &mut Numbers { literal: 0, page: |_| unreachable!("it has no page") },
            1,
            &[a, b],
            &mut result,
        );
        result[0]
    }
}

impl<'p, Pages: Fn(usize) -> &'p LoadedPage> Datapath for Numbers<Pages> {
    type Limb = u32;

    #[inline(always)]
    fn constant(&mut self, value: u32) -> u32 {
        value
    }

    #[inline(always)]
    fn literal(&mut self) -> u32 {
        self.literal.into()
    }

    #[inline(always)]
    fn logic(&mut self, table: u32, inputs: &[&[u32]], result: &mut [u32]) {
        for (limb, output) in result.iter_mut().enumerate() {
            let input = |index: usize| inputs.get(index).map_or(0, |input| input[limb]);
            *output = limbs::logic(table as u8, input(0), input(1), input(2));
        }
    }

    #[inline(always)]
    fn shift(&mut self, kind: ShiftKind, value: &[u32], count: &[u32], result: &mut [u32]) {
        limbs::shift(kind, value, count, result)
    }

    #[inline(always)]
    fn add(&mut self, span: Span, subtract: bool, [a, b]: [&[u32]; 2], result: &mut [u32]) {
        let Span::Lanes(bits) = span else { return limbs::add(a, b, subtract, result) };
        for (limb, output) in result.iter_mut().enumerate() {
            *output = limbs::add_lanes(a[limb], b[limb], subtract, bits);
        }
    }

    #[inline(always)]
    fn compare(&mut self, comparison: Comparison, [a, b]: [&[u32]; 2]) -> u32 {
        comparison.holds(a, b).into()
    }

    #[inline(always)]
    fn select(&mut self, condition: &[u32], [a, b]: [&[u32]; 2], result: &mut [u32]) {
        result.copy_from_slice(if condition.iter().any(|&limb| limb != 0) { a } else { b })
    }

    #[inline(always)]
    fn multiply(&mut self, is_carryless: bool, [a, b]: [u32; 2]) -> [u32; 2] {
        let product = if is_carryless { limbs::carryless_product(a, b) } else { u64::from(a) * u64::from(b) };
        [product as u32, (product >> 32) as u32]
    }

    fn divide(&mut self, signed: bool, [a, b]: [u32; 2]) -> [u32; 2] {
        match (b, signed) {
            (0, _) => [u32::MAX, a],
            (_, false) => [a / b, a % b],
            (_, true) => [(a as i32).wrapping_div(b as i32) as u32, (a as i32).wrapping_rem(b as i32) as u32],
        }
    }

    #[inline(always)]
    fn float(&mut self, operation: FloatOperation, sides: [u32; 2]) -> u32 {
        operation.evaluate(sides)
    }

    #[inline(always)]
    fn halve(&mut self, real: u32) -> u32 {
        with_one_nan(f32::from_bits(real) / 2.0)
    }

    fn modular(&mut self, operation: ModularOperation, sides: [u32; 2]) -> u32 {
        let LoadedPage::Modulus(modulus) = (self.page)(0) else {
            unreachable!("the checker matches pages to meanings")
        };
        let ([a, b], modulus) = (sides.map(u64::from), u64::from(modulus.get()));
        let exact = match operation {
            ModularOperation::Add => a + b,
            ModularOperation::Sub => a + modulus - b % modulus,
            ModularOperation::Mul => a * b,
        };
        (exact % modulus) as u32
    }

    #[inline(always)]
    fn substitute(&mut self, kind: SboxKind, [a, b]: [u32; 2]) -> u32 {
        let tables = tables((self.page)(0));
        match kind {
            SboxKind::EightToWord => tables[0][(a >> (8 * self.literal)) as usize & 0xff],
            SboxKind::SixToFour => look_up(tables, 1, a) ^ look_up(&tables[4..], 1, b),
            SboxKind::EightToEight | SboxKind::FourToFour => look_up(tables, 1, a),
        }
    }

    #[inline(always)]
    fn matrix(&mut self, bytes: u32) -> u32 {
        look_up(tables((self.page)(0)), 1, bytes)
    }

    #[inline(always)]
    fn permute(&mut self, cluster: usize, sources: &[u32], result: &mut [u32]) {
        let (tables, word) = (tables((self.page)(cluster)), result.len());
        for (index, output) in result.iter_mut().enumerate() {
            let parts = tables.chunks(4 * word).zip(sources);
            *output = parts.fold(0, |all, (tables, &limb)| all ^ look_up(&tables[index..], word, limb));
        }
    }

    fn field(&mut self, operation: FieldOperation, sides: [&[u32]; 2], result: &mut [u32]) {
        let LoadedPage::Field(field) = (self.page)(0) else {
            unreachable!("the checker matches pages to meanings")
        };
        let [a, b] = sides.map(|side| field.reduce(joined(side)));
        let value = match operation {
            FieldOperation::Add => field.add(&a, &b),
            FieldOperation::Sub => field.subtract(&a, &b),
            FieldOperation::Mul | FieldOperation::Square => field.multiply(&a, &b),
        };
        split(&value, result);
    }

    fn call(&mut self, _: u16, limbs: [usize; 4], mut sources: &[u32], result: &mut [u32]) {
        let LoadedPage::Function(formula) = (self.page)(0) else {
            unreachable!("the simulator gives each its function")
        };
        let inputs = limbs.map(|limbs| joined(sources.split_off(..limbs).unwrap_or_default()));
        split(&formula.evaluate(&inputs.each_ref())[0], result);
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
