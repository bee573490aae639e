//! `random:N`. The seed is the parameter's name, so each parameter differs and every run is alike.

use std::hash::Hasher;

use dashu_int::UBig;
use fnv::FnvHasher;
use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{Rng, SeedableRng};

use crate::data::{Type, Value, bits};
use crate::diagnostics::Diagnostic;
use crate::driver::slot::{Slot, assemble};

pub fn generate(count: u64, slot: &Slot) -> Result<Value, Diagnostic> {
    let mut seed = FnvHasher::default();
    seed.write(slot.parameter.name.as_bytes());
    let mut generator = ChaCha8Rng::seed_from_u64(seed.finish());
    assemble(slot.type_for(count, 1, "element")?, |_, ty| Ok(scalar(ty, &mut generator)))
}

/// Floats lie between -1 and 1; other types take any of their values.
fn scalar(ty: &Type, generator: &mut ChaCha8Rng) -> UBig {
    let mut fraction = || f64::from(generator.next_u32() as i32) / -f64::from(i32::MIN);
    match ty {
        Type::F32 => (fraction() as f32).to_bits().into(),
        Type::F64 => fraction().to_bits().into(),
        Type::Complex => scalar(&Type::F32, generator) | scalar(&Type::F32, generator) << 32,
        Type::Field(field) => word(field.bits() + 64, generator) % field.order(),
        Type::Enum(enumeration) => {
            enumeration.raw(generator.next_u32() as usize % enumeration.variants().len())
        }
        _ => word(ty.bits().unwrap_or(0), generator),
    }
}

fn word(width: u32, generator: &mut ChaCha8Rng) -> UBig {
    let mut bytes = vec![0; width.div_ceil(8) as usize];
    generator.fill_bytes(&mut bytes);
    bits::truncate(UBig::from_le_bytes(&bytes), width)
}
