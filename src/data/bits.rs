//! Fixed-width arithmetic on unbounded integers.

use dashu_int::ops::BitTest;
use dashu_int::{IBig, UBig};

/// A word of `bits` ones.
pub fn ones(bits: u32) -> UBig {
    UBig::ones(bits as usize)
}

/// The low `bits` bits of `value`.
pub fn truncate(mut value: UBig, bits: u32) -> UBig {
    value.clear_high_bits(bits as usize);
    value
}

/// Bits `from..from + length` of `value`.
pub fn extract(value: &UBig, from: u32, length: u32) -> UBig {
    truncate(value >> from as usize, length)
}

/// The number that `value` stands for in two's complement.
pub fn signed(value: &UBig, bits: u32) -> IBig {
    let magnitude = IBig::from(value.clone());
    if value.bit(bits as usize - 1) { magnitude - (IBig::ONE << bits as usize) } else { magnitude }
}

/// `value` in two's complement.
pub fn unsigned(value: IBig, bits: u32) -> UBig {
    value & ones(bits)
}

/// The low 64 bits of `value`.
pub fn low_u64(value: &UBig) -> u64 {
    value & u64::MAX
}

/// `value`, or `limit` if that is less.
pub fn clamp(value: &UBig, limit: u32) -> u32 {
    u32::try_from(value).map_or(limit, |small| small.min(limit))
}

/// The number of bits up to the highest one.
pub fn length(value: &UBig) -> u32 {
    value.bit_len() as u32
}

/// The stretches of equal bits among the low `width` of `mask`: start, length, and whether they are ones.
pub fn runs(mask: &UBig, width: u32) -> impl Iterator<Item = (u32, u32, bool)> {
    let mut start = 0;
    std::iter::from_fn(move || {
        let (rest, from) = (mask >> start as usize, start);
        let length = if rest.bit(0) { rest.trailing_ones() } else { rest.trailing_zeros() };
        start = length.map_or(width, |length| width.min(from + length as u32));
        (from < width).then(|| (from, start - from, rest.bit(0)))
    })
}

/// The product of two polynomials over GF(2).
pub fn carryless_multiply(a: &UBig, b: &UBig) -> UBig {
    (0..b.bit_len()).filter(|&bit| b.bit(bit)).fold(UBig::ZERO, |sum, bit| sum ^ (a << bit))
}

/// The remainder of one polynomial over GF(2) by another, which is not zero.
pub fn carryless_remainder(mut value: UBig, modulus: &UBig) -> UBig {
    while value.bit_len() >= modulus.bit_len() {
        let shift = value.bit_len() - modulus.bit_len();
        value ^= modulus << shift;
    }
    value
}

/// Writes `value` least significant byte first, filling `bytes`.
pub fn write_le(value: &UBig, bytes: &mut [u8]) {
    let mut source = value.as_words().iter().flat_map(|word| word.to_le_bytes());
    bytes.fill_with(|| source.next().unwrap_or(0));
}
