//! Arithmetic in finite fields, on canonical values.

use std::fmt;

use dashu_int::UBig;
use dashu_int::ops::BitTest;

use super::bits;

/// A finite field. Two fields with one modulus are one field.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Field {
    /// Integers modulo an odd prime.
    Prime(UBig),
    /// Polynomials over GF(2); bit `i` of the modulus is its coefficient of x^i.
    Binary(UBig),
}

impl Field {
    pub fn modulus(&self) -> &UBig {
        match self {
            Field::Prime(modulus) | Field::Binary(modulus) => modulus,
        }
    }

    /// The width of the narrowest word that holds every element.
    pub fn bits(&self) -> u32 {
        match self {
            Field::Prime(modulus) => bits::length(modulus),
            Field::Binary(modulus) => bits::length(modulus) - 1,
        }
    }

    /// The number of elements, which every canonical value is below.
    pub fn order(&self) -> UBig {
        match self {
            Field::Prime(modulus) => modulus.clone(),
            Field::Binary(_) => UBig::ONE << self.bits() as usize,
        }
    }

    pub fn reduce(&self, value: UBig) -> UBig {
        match self {
            Field::Prime(modulus) => value % modulus,
            Field::Binary(modulus) => bits::carryless_remainder(value, modulus),
        }
    }

    pub fn add(&self, a: &UBig, b: &UBig) -> UBig {
        match self {
            Field::Prime(modulus) => (a + b) % modulus,
            Field::Binary(_) => a ^ b,
        }
    }

    pub fn subtract(&self, a: &UBig, b: &UBig) -> UBig {
        match self {
            Field::Prime(modulus) => (a + modulus - b % modulus) % modulus,
            Field::Binary(_) => a ^ b,
        }
    }

    pub fn multiply(&self, a: &UBig, b: &UBig) -> UBig {
        self.reduce(match self {
            Field::Prime(_) => a * b,
            Field::Binary(_) => bits::carryless_multiply(a, b),
        })
    }

    pub fn power(&self, base: &UBig, exponent: &UBig) -> UBig {
        (0..exponent.bit_len()).rev().fold(UBig::ONE, |result, bit| {
            let squared = self.multiply(&result, &result);
            if exponent.bit(bit) { self.multiply(&squared, base) } else { squared }
        })
    }

    /// The exponent that inverts every element, and takes zero to zero.
    pub fn inverting_exponent(&self) -> UBig {
        (self.order() - 2u8).max(UBig::ONE)
    }

    /// By Euclid's algorithm, which is far quicker than a power: tables of curve points take hundreds.
    pub fn inverse(&self, value: &UBig) -> UBig {
        // Each pair is a remainder, and what `value` must be multiplied by to give it.
        let mut larger = (self.modulus().clone(), UBig::ZERO);
        let mut smaller = (value.clone(), UBig::ONE);
        while !smaller.0.is_zero() {
            match self {
                Field::Prime(_) => {
                    let multiple = self.multiply(&(&larger.0 / &smaller.0), &smaller.1);
                    larger = (larger.0 % &smaller.0, self.subtract(&larger.1, &multiple));
                }
                Field::Binary(_) => {
                    while let Some(shift) = larger.0.bit_len().checked_sub(smaller.0.bit_len()) {
                        larger.0 ^= &smaller.0 << shift;
                        larger.1 ^= &smaller.1 << shift;
                    }
                }
            }
            std::mem::swap(&mut larger, &mut smaller);
        }
        larger.1
    }
}

/// As the language writes it: `prime_field(0x7)` or `binary_field(8, 4, 3, 1, 0)`.
impl fmt::Display for Field {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Field::Prime(modulus) => write!(f, "prime_field({modulus:#x})"),
            Field::Binary(modulus) => {
                let exponents = (0..modulus.bit_len()).rev().filter(|&bit| modulus.bit(bit));
                let exponents: Vec<String> = exponents.map(|bit| bit.to_string()).collect();
                write!(f, "binary_field({})", exponents.join(", "))
            }
        }
    }
}

/// The product of two bytes modulo `polynomial`, whose degree is 8.
pub fn gf256_multiply(a: u8, b: u8, polynomial: u16) -> u8 {
    let product = (0..8).rev().fold(0u16, |sum, bit| {
        let doubled = if sum & 0x80 == 0 { sum << 1 } else { (sum << 1) ^ polynomial };
        if b >> bit & 1 == 0 { doubled } else { doubled ^ u16::from(a) }
    });
    product as u8
}
