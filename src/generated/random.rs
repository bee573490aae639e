//! Seeded choices, and values that favour the edges of their types.

use std::cell::RefCell;
use std::ops::RangeInclusive;

use dashu_int::UBig;
use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{Rng, SeedableRng};

use crate::data::{Type, Value, bits};

const EDGE_FLOATS: [f32; 16] = [
    0.0,
    -0.0,
    1.0,
    -1.0,
    0.5,
    2.0,
    -255.5,
    16_777_216.0,
    2_147_483_648.0,
    -2_147_483_648.0,
    4_294_967_296.0,
    1e19,
    1e-45,
    f32::MAX,
    f32::NEG_INFINITY,
    f32::NAN,
];

/// It is drawn from through a shared reference, so that choices can nest within one expression.
pub struct Random(RefCell<ChaCha8Rng>);

impl Random {
    /// Each `purpose` has a stream of its own.
    pub fn new(seed: u64, purpose: &str) -> Random {
        let seed = purpose.bytes().fold(seed, |seed, byte| seed.wrapping_mul(257).wrapping_add(byte.into()));
        Random(RefCell::new(ChaCha8Rng::seed_from_u64(seed)))
    }

    pub fn below(&self, bound: u32) -> u32 {
        self.0.borrow_mut().next_u32() % bound
    }

    pub fn within(&self, range: RangeInclusive<u32>) -> u32 {
        range.start() + self.below(range.end() - range.start() + 1)
    }

    pub fn one_in(&self, count: u32) -> bool {
        self.below(count) == 0
    }

    pub fn pick<T: Clone>(&self, items: &[T]) -> T {
        items[self.below(items.len() as u32) as usize].clone()
    }

    pub fn any<T>(&self, items: impl IntoIterator<Item = T>) -> Option<T> {
        let mut items: Vec<T> = items.into_iter().collect();
        (!items.is_empty()).then(|| items.swap_remove(self.below(items.len() as u32) as usize))
    }

    /// One of the words of `choices`.
    pub fn word_of<'c>(&self, choices: &'c str) -> &'c str {
        self.any(choices.split(' ')).expect("there is a choice")
    }

    pub fn bits(&self, width: u32) -> UBig {
        let power = UBig::ONE << self.below(width) as usize;
        let mut bytes = vec![0; width.div_ceil(8) as usize];
        self.0.borrow_mut().fill_bytes(&mut bytes);
        let raw = match self.below(14) {
            0 => self.below(2).into(),
            1 | 2 => self.below(40).into(),
            3 => bits::ones(width),
            4 => UBig::ONE << (width - 1) as usize,
            5 => bits::ones(width - 1),
            6 => power,
            7 => power - 1u8,
            8 => bits::ones(width) - power + 1u8,
            _ => UBig::from_le_bytes(&bytes),
        };
        bits::truncate(raw, width)
    }

    fn float(&self) -> UBig {
        let plain = (self.below(1 << 24) as f32 - 8e6) / self.pick(&[3.0, 1e3, 7e6]);
        (if self.one_in(4) { self.pick(&EDGE_FLOATS) } else { plain }).to_bits().into()
    }

    pub fn scalar(&self, ty: &Type) -> UBig {
        match ty {
            Type::F32 => self.float(),
            Type::Complex => self.float() | self.float() << 32,
            Type::Field(field) if self.one_in(5) => field.order() - 1u8 - self.below(2),
            Type::Field(field) => self.bits(field.bits()) % field.order(),
            Type::Enum(enumeration) => {
                enumeration.raw(self.below(enumeration.variants().len() as u32) as usize)
            }
            _ => self.bits(ty.bits().expect("it is a scalar")),
        }
    }

    pub fn value(&self, ty: Type) -> Value {
        let mut value = Value::zero(ty);
        value.ty.for_each_scalar(0, &mut |offset, ty| {
            bits::write_le(&self.scalar(ty), &mut value.bytes[offset as usize..][..ty.size() as usize]);
        });
        value
    }
}
