//! Arithmetic on numbers held as 32-bit limbs, least significant first. Nothing here allocates.

use std::cmp::Ordering;

use super::meaning::{Comparison, ShiftKind};

#[inline(always)]
pub fn shift(kind: ShiftKind, value: &[u32], count: &[u32], result: &mut [u32]) {
    let length = value.len();
    let width = 32 * length;
    let saturated =
        if count[1..].iter().any(|&limb| limb != 0) { width } else { width.min(count[0] as usize) };
    // Widths are powers of two, so wrapping an index is masking it.
    let rotation = count[0] as usize & (width - 1);
    let around = |index: usize| value[index & (length - 1)];
    let then = |fill: u32| move |index: usize| value.get(index).copied().unwrap_or(fill);
    match kind {
        ShiftKind::Left => extract(|index| then(0)(index.wrapping_sub(length)), width - saturated, result),
        ShiftKind::Right => extract(then(0), saturated, result),
        ShiftKind::RightSigned => extract(then((value[length - 1] as i32 >> 31) as u32), saturated, result),
        ShiftKind::RotateLeft => extract(around, width - rotation, result),
        ShiftKind::RotateRight => extract(around, rotation, result),
    }
}

/// Fills `result` with the bits from `offset` up of the number whose limbs `limb` gives.
#[inline(always)]
fn extract(limb: impl Fn(usize) -> u32, offset: usize, result: &mut [u32]) {
    for (index, output) in result.iter_mut().enumerate() {
        let low = index + offset / 32;
        *output = ((u64::from(limb(low + 1)) << 32 | u64::from(limb(low))) >> (offset % 32)) as u32;
    }
}

/// `a + b`, or `a - b`, wrapping.
#[inline(always)]
pub fn add(a: &[u32], b: &[u32], subtract: bool, result: &mut [u32]) {
    let mut carry = u64::from(subtract);
    for ((output, &a), &b) in result.iter_mut().zip(a).zip(b) {
        carry += u64::from(a) + u64::from(if subtract { !b } else { b });
        *output = carry as u32;
        carry >>= 32;
    }
}

/// [`add`] within each lane of one limb.
#[inline(always)]
pub fn add_lanes(a: u32, b: u32, subtract: bool, lane_bits: u8) -> u32 {
    let mask = u32::MAX >> (32 - lane_bits);
    (0..32).step_by(lane_bits.into()).fold(0, |sum, offset| {
        let (a, b) = (a >> offset, b >> offset);
        let lane = if subtract { a.wrapping_sub(b) } else { a.wrapping_add(b) };
        sum | (lane & mask) << offset
    })
}

#[inline(always)]
pub fn logic(table: u8, a: u32, b: u32, c: u32) -> u32 {
    let row = |index: u8| 0u32.wrapping_sub(u32::from(table >> index & 1));
    let choose = |selector: u32, clear: u32, set: u32| clear ^ (selector & (clear ^ set));
    let by_a = |index| choose(a, row(index), row(index + 1));
    choose(c, choose(b, by_a(0), by_a(2)), choose(b, by_a(4), by_a(6)))
}

pub fn carryless_product(a: u32, b: u32) -> u64 {
    (0..32).fold(0, |product, bit| product ^ ((u64::from(a) << bit) * u64::from(b >> bit & 1)))
}

impl Comparison {
    /// Compares two registers.
    #[inline(always)]
    pub fn holds(self, a: &[u32], b: &[u32]) -> bool {
        let unsigned: Ordering = a.iter().rev().cmp(b.iter().rev());
        let signed = || (a[a.len() - 1] as i32).cmp(&(b[b.len() - 1] as i32)).then(unsigned);
        match self {
            Comparison::Eq => unsigned.is_eq(),
            Comparison::Ne => unsigned.is_ne(),
            Comparison::Ltu => unsigned.is_lt(),
            Comparison::Leu => unsigned.is_le(),
            Comparison::Gtu => unsigned.is_gt(),
            Comparison::Geu => unsigned.is_ge(),
            Comparison::Lts => signed().is_lt(),
            Comparison::Les => signed().is_le(),
            Comparison::Gts => signed().is_gt(),
            Comparison::Ges => signed().is_ge(),
        }
    }
}
