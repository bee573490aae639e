//! Inversion in GF(2^8) through its subfields, after Satoh, Morioka, Takano and Munetoh, and Canright.
//!
//! The inverse of x is its conjugate over its norm, and the norm lies in a field of half the bits. Each product of two
//! halves is Karatsuba's: ANDs of like traces of both. What lies between the ANDs is linear, and is left to a search.

use super::inversion::{multiply, power};
use super::netlist::{Netlist, Truth, truth};
use crate::ir::Op;

/// It generates the field.
const GENERATOR: u8 = 3;

type Elements = [u8; 256];

/// From the field of `bits` to that of `to`.
fn trace(x: u8, bits: u32, to: u32) -> u8 {
    (0..bits / to).fold(0, |sum, step| sum ^ power(x, 1 << (to * step)))
}

/// The bits that Karatsuba's product takes of an element of GF(4) or GF(16).
fn forms(elements: &Elements, bits: u32) -> Vec<Truth> {
    let factors =
        (0..if bits == 4 { 3 } else { 1 }).flat_map(|way| (0..3).map(move |unit| 17 * (way + 5 * unit)));
    let form = |factor: u8| truth(|x| trace(multiply(factor, elements[usize::from(x)]), bits, 1));
    factors.map(|exponent| form(power(GENERATOR, exponent))).collect()
}

/// The forms of both halves of an element of `bits`, in the normal basis of `base`.
fn halves(elements: &Elements, bits: u32, base: u8) -> Vec<Truth> {
    let half = |base: u8| forms(&elements.map(|x| trace(multiply(base, x), bits, bits / 2)), bits / 2);
    [half(base), half(power(base, 1 << (bits / 2)))].concat()
}

fn products(netlist: &mut Netlist, left: &[usize], right: &[usize]) -> Vec<usize> {
    left.iter().zip(right.iter().cycle()).map(|(&a, &b)| netlist.gate(Op::And, a, b)).collect()
}

/// A circuit for the `wanted` bits, which are linear in the inverse of `element`, itself linear in the input.
pub fn invert(element: impl Fn(u8) -> u8, wanted: &[Truth]) -> (Netlist, Vec<usize>) {
    let elements: Elements = std::array::from_fn(|x| element(x as u8));
    let norms = elements.map(|x| power(x, 17));
    // Bases differ in the XORs that they need. These lie in no smaller field.
    let tops = (1..=8).map(|exponent| {
        let mut netlist = Netlist::new(8);
        let outer = netlist.sums(0..8, &halves(&elements, 8, power(GENERATOR, exponent)));
        (netlist, outer)
    });
    let (mut netlist, outer) = tops.min_by_key(|(netlist, _)| netlist.signals()).expect("there are bases");
    products(&mut netlist, &outer[..9], &outer[9..]);
    let inner = netlist.sums(0..netlist.signals(), &halves(&norms, 4, power(GENERATOR, 17)));
    let terms = products(&mut netlist, &inner[..3], &inner[3..]);
    let smallest = netlist.sums([inner.clone(), terms].concat(), &forms(&norms.map(|x| power(x, 10)), 2));
    let terms = products(&mut netlist, &inner, &smallest);
    let inverse = netlist.sums(terms, &forms(&norms.map(|x| power(x, 14)), 4));
    let terms = products(&mut netlist, &outer, &inverse);
    let outputs = netlist.sums(terms, wanted);
    (netlist, outputs)
}
