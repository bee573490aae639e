//! Arithmetic and tables as gates. A number is its wires, the least significant first.

use dashu_int::UBig;
use dashu_int::ops::BitTest;

use super::{Netlist, Wire};
use crate::ir::Modular;
use crate::prove::operator::Arithmetic;

fn resized(number: &[Wire], width: usize) -> Vec<Wire> {
    number.iter().copied().chain(std::iter::repeat(Wire::ZERO)).take(width).collect()
}

/// Without its leading zeros.
fn significant(number: &[Wire]) -> &[Wire] {
    &number[..number.iter().rposition(|&wire| wire != Wire::ZERO).map_or(0, |last| last + 1)]
}

impl Netlist {
    pub fn arithmetic(&mut self, operation: &Arithmetic, a: &[Wire], b: &[Wire]) -> Vec<Wire> {
        match operation {
            Arithmetic::Add => self.sum(a, b, Wire::ZERO).0,
            Arithmetic::Subtract => self.difference(a, b).0,
            Arithmetic::Multiply => self.product(a, b),
            Arithmetic::Divide => self.division(a, b).0,
            Arithmetic::Remainder => self.division(a, b).1,
            Arithmetic::Less => vec![!self.difference(a, b).1],
            Arithmetic::Equal => {
                let differences = Vec::from_iter(a.iter().zip(b).map(|(&a, &b)| self.xor(a, b)));
                vec![self.is_zero(&differences)]
            }
            Arithmetic::Modular(kind, modulus) => resized(&self.modular(*kind, [a, b], modulus), a.len()),
        }
    }

    /// Bit `index` of `truth`.
    pub fn table(&mut self, index: &[Wire], truth: &UBig) -> Wire {
        let mut rows = Vec::from_iter((0..1 << index.len()).map(|row| Wire::ZERO.negated_if(truth.bit(row))));
        for &wire in index {
            rows = rows.chunks(2).map(|pair| self.select(wire, pair[1], pair[0])).collect();
        }
        rows[0]
    }

    fn is_zero(&mut self, number: &[Wire]) -> Wire {
        number.iter().fold(Wire::ONE, |so_far, &wire| self.and(so_far, !wire))
    }

    /// With the carry out.
    fn sum(&mut self, a: &[Wire], b: &[Wire], mut carry: Wire) -> (Vec<Wire>, Wire) {
        let digits = a.iter().zip(b).map(|(&a, &b)| {
            let mut three = [a, b, carry];
            three.sort_unstable();
            let [a, b, c] = three;
            let half = self.xor(a, b);
            carry = match a {
                Wire::ZERO => self.and(b, c),
                Wire::ONE => self.or(b, c),
                _ => {
                    let (generated, passed) = (self.and(a, b), self.and(half, c));
                    self.or(generated, passed)
                }
            };
            self.xor(half, c)
        });
        (digits.collect(), carry)
    }

    /// With whether `a` is at least `b`.
    fn difference(&mut self, a: &[Wire], b: &[Wire]) -> (Vec<Wire>, Wire) {
        self.sum(a, &Vec::from_iter(b.iter().map(|&wire| !wire)), Wire::ONE)
    }

    fn product(&mut self, a: &[Wire], b: &[Wire]) -> Vec<Wire> {
        // A constant has fewer rows.
        let (a, b) = if a.iter().all(|wire| wire.is_constant()) { (b, a) } else { (a, b) };
        let mut total = vec![Wire::ZERO; a.len()];
        for (shift, &factor) in b.iter().enumerate().filter(|(_, factor)| **factor != Wire::ZERO) {
            let row = Vec::from_iter(a[..a.len() - shift].iter().map(|&wire| self.and(wire, factor)));
            let (above, _) = self.sum(&total[shift..], &row, Wire::ZERO);
            total[shift..].copy_from_slice(&above);
        }
        total
    }

    /// The quotient and the remainder, each as wide as the dividend. By zero they are all ones, and the dividend.
    fn division(&mut self, dividend: &[Wire], divisor: &[Wire]) -> (Vec<Wire>, Vec<Wire>) {
        let width = significant(divisor).len() + 1;
        let (divisor, mut rest) = (resized(divisor, width), vec![Wire::ZERO; width]);
        let mut quotient = vec![Wire::ZERO; dividend.len()];
        for (digit, &next) in quotient.iter_mut().zip(dividend).rev() {
            rest.rotate_right(1);
            rest[0] = next;
            let less;
            (less, *digit) = self.difference(&rest, &divisor);
            rest = less.into_iter().zip(rest).map(|(less, same)| self.select(*digit, less, same)).collect();
        }
        let (is_by_zero, rest) = (self.is_zero(&divisor), resized(&rest[..width - 1], dividend.len()));
        (quotient, dividend.iter().zip(rest).map(|(&all, rest)| self.select(is_by_zero, all, rest)).collect())
    }

    fn modular(&mut self, kind: Modular, sides: [&[Wire]; 2], modulus: &UBig) -> Vec<Wire> {
        let [a, b] = sides.map(significant);
        let width = match kind {
            Modular::Multiply => a.len() + b.len(),
            _ => a.len().max(b.len()),
        };
        let width = width.max(modulus.bit_len()) + 1;
        let modulus = Vec::from_iter((0..width).map(|bit| Wire::ZERO.negated_if(modulus.bit(bit))));
        let [a, mut b] = [a, b].map(|side| resized(side, width));
        if kind == Modular::Subtract {
            let (_, reduced) = self.division(&b, &modulus);
            b = self.difference(&modulus, &reduced).0;
        }
        let exact =
            if kind == Modular::Multiply { self.product(&a, &b) } else { self.sum(&a, &b, Wire::ZERO).0 };
        self.division(&exact, &modulus).1
    }
}
