//! Enums: a few named numbers.

use dashu_int::UBig;

use super::{Type, bits};

#[derive(Debug, PartialEq, Eq, Hash)]
pub struct Enumeration {
    pub name: String,
    variants: Vec<(String, i64)>,
    integer: Type,
}

impl Enumeration {
    /// It is held in the narrowest of `u8` to `u64` that has all its numbers; if one is negative, of `i8` to `i64`.
    pub fn new(name: String, variants: Vec<(String, i64)>) -> Enumeration {
        let is_signed = variants.iter().any(|(_, number)| *number < 0);
        let magnitudes = variants.iter().map(|&(_, number)| if number < 0 { !number } else { number });
        let needed = i64::BITS - magnitudes.max().unwrap_or(0).leading_zeros() + u32::from(is_signed);
        let width = needed.next_power_of_two().max(8);
        Enumeration {
            name,
            variants,
            integer: if is_signed { Type::Signed(width) } else { Type::Word(width) },
        }
    }

    pub fn integer(&self) -> &Type {
        &self.integer
    }

    /// Each name with its number. There is at least one.
    pub fn variants(&self) -> &[(String, i64)] {
        &self.variants
    }

    /// The bits of the variant at this position.
    pub fn raw(&self, position: usize) -> UBig {
        bits::unsigned(self.variants[position].1.into(), self.integer.bits().unwrap_or(0))
    }

    pub fn position(&self, variant: &str) -> Option<usize> {
        self.variants.iter().position(|(name, _)| name == variant)
    }

    /// The name of the variant with these bits. Assembly or a fault can make bits that have none.
    pub fn variant(&self, raw: &UBig) -> Option<&str> {
        (0..self.variants.len())
            .find(|&position| self.raw(position) == *raw)
            .map(|position| &*self.variants[position].0)
    }

    /// `{ A = 0, B = 5 }`, as the language and assembly write it.
    pub fn body(&self, spell: impl Fn(&str) -> String) -> String {
        let variants = self.variants.iter().map(|(name, number)| format!("{} = {number}", spell(name)));
        format!("{{ {} }}", Vec::from_iter(variants).join(", "))
    }
}
