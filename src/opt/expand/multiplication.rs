//! Integer and carry-less products of any width, from 32 × 32-bit ones or from shifts.

use dashu_int::UBig;
use dashu_int::ops::BitTest;

use super::expander::{Expander, Instructions};
use crate::data::bits;
use crate::ir::{Builder, Op, Type, Value};
use crate::opt::target::Multiplier;

/// The factors that a multiplier takes.
pub const DIGIT: u32 = 32;

/// A constant factor with at most this many ones is done by shifts where there is no multiplier.
const MOST_SHIFTS: usize = 32;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Carries {
    Yes,
    No,
}

impl Carries {
    fn sum(self) -> Op {
        if self == Carries::Yes { Op::Add } else { Op::Xor }
    }

    fn product(self) -> Op {
        if self == Carries::Yes { Op::Multiply } else { Op::CarrylessMultiply }
    }
}

impl<T: Instructions> Expander<'_, '_, T> {
    /// The low `bits` of the product of two words of any widths.
    pub fn product(&mut self, a: Value, b: Value, bits: u32) -> Value {
        self.multiply(a, b, bits, Carries::Yes)
    }

    pub fn carryless_product(&mut self, a: Value, b: Value, bits: u32) -> Value {
        self.multiply(a, b, bits, Carries::No)
    }

    pub fn number(&mut self, value: &UBig) -> Value {
        self.constant(Type::word(bits::length(value).max(1)), value.clone())
    }

    fn multiply(&mut self, a: Value, b: Value, bits: u32, carries: Carries) -> Value {
        let (a, b) = if self.known(a).is_some() { (b, a) } else { (a, b) };
        let (a_bits, b_bits) = (self.significant(a).min(bits), self.significant(b).min(bits));
        if a_bits == 0 || b_bits == 0 {
            return self.zero(bits);
        }
        let width = bits.min(a_bits + b_bits);
        let (a, b) = (self.resize(a, a_bits), self.resize(b, b_bits));
        let multiplier =
            if carries == Carries::Yes { self.has().multiplier } else { self.has().carryless_multiplier };
        let has_multiplier =
            multiplier == Multiplier::Whole || multiplier == Multiplier::LowHalf && width <= DIGIT;
        let shifts = match carries {
            _ if !has_multiplier => MOST_SHIFTS,
            Carries::Yes if width <= DIGIT => 1,
            Carries::No if width > DIGIT => 5,
            _ => 2,
        };
        let product = match self.known(b) {
            Some(factor) if factor.count_ones() <= shifts => {
                let ones = (0..b_bits).filter(|&bit| factor.bit(bit as usize));
                let terms = ones.map(|bit| self.shifted(a, bit.into(), width)).collect();
                self.combine(&carries.sum(), terms, width)
            }
            _ if self.has().any_width => {
                let factors = [a, b].map(|factor| self.resize(factor, width));
                T::unit(self, &carries.product(), &factors, Type::word(width)).expect("it has any width")
            }
            _ if has_multiplier => self.by_digits(a, b, width, carries),
            _ => self.bit_by_bit(a, b, width, carries),
        };
        self.resize(product, bits)
    }

    /// Sums the digit products of each column apart, so that carries travel only once, at the end.
    fn by_digits(&mut self, a: Value, b: Value, width: u32, carries: Carries) -> Value {
        let digits = width.div_ceil(DIGIT) as usize;
        let mut columns = vec![Vec::new(); digits];
        let (a, b) = (self.split(a, DIGIT), self.split(b, DIGIT));
        let mut piece_bits = DIGIT;
        for (i, &x) in a.iter().enumerate() {
            for (j, &y) in b.iter().enumerate().take(digits - i) {
                // In the square of a polynomial, the cross terms cancel.
                if carries == Carries::No && a == b && i != j {
                    continue;
                }
                let pieces = self.digit_product(x, y, i + j + 1 < digits, carries);
                piece_bits = pieces.iter().map(|&piece| self.bits(piece)).fold(piece_bits, u32::max);
                columns[i + j..].iter_mut().zip(pieces).for_each(|(column, piece)| column.push(piece));
            }
        }
        let has_overlaps = carries == Carries::Yes && columns.iter().any(|column| column.len() > 1);
        let stride = piece_bits.div_ceil(DIGIT) + u32::from(has_overlaps);
        let mut rows = vec![Vec::new(); stride as usize];
        for (position, column) in (0..).zip(columns) {
            let sum_bits = (stride * DIGIT).min(width - position * DIGIT);
            let terms = column.into_iter().map(|piece| self.resize(piece, sum_bits)).collect();
            rows[(position % stride) as usize].push(self.combine(&carries.sum(), terms, sum_bits));
        }
        let rows = (0..).zip(rows).map(|(position, row)| {
            let row = self.assemble(&row, width);
            self.shifted(row, position * i64::from(DIGIT), width)
        });
        let rows = rows.collect();
        self.combine(&carries.sum(), rows, width)
    }

    /// The product whole, or its low digit followed by its high one if that is wanted.
    fn digit_product(&mut self, a: Value, b: Value, wants_high: bool, carries: Carries) -> Vec<Value> {
        for (factor, other) in [(a, b), (b, a)] {
            if self.significant(factor) <= 1 {
                let (bit, zero) = (self.extract(factor, 0, 1), self.zero(DIGIT));
                return vec![self.select(bit, other, zero)];
            }
        }
        let bits = self.significant(a) + self.significant(b);
        let ty = Type::word(if wants_high { bits } else { bits.min(DIGIT) });
        let product =
            T::unit(self, &carries.product(), &[a.min(b), a.max(b)], ty).expect("it has this multiplier");
        self.limbs(product).into_vec()
    }

    /// Horner's rule on the bits of `b`, in the same time whatever they are.
    fn bit_by_bit(&mut self, a: Value, b: Value, width: u32, carries: Carries) -> Value {
        let (a, zero, trips) = (self.resize(a, width), self.zero(width), self.bits(b));
        self.repeat_times(trips, &[zero, b], |this, carried| {
            let bit = this.extract(carried[1], trips - 1, 1);
            let (doubled, term) = (this.shifted(carried[0], 1, width), this.select(bit, a, zero));
            vec![this.binary(carries.sum(), doubled, term), this.shifted(carried[1], 1, trips)]
        })[0]
    }
}
