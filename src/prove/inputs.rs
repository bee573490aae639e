//! The arguments of a property or a kernel, as terms that can have just the values of their types.

use dashu_int::UBig;

use super::Doubt;
use super::memory::Memory;
use super::terms::{Term, Terms};
use crate::data::{Parameter, Type, Value, bits};
use crate::ir::Op;

pub struct Argument {
    pub name: String,
    /// For a slice, an array.
    pub ty: Type,
    /// Each with its offset.
    pub scalars: Vec<(u32, Term)>,
}

/// What is said of a parameter beforehand.
#[derive(Clone)]
pub enum Given {
    Nothing,
    /// Of a slice.
    Length(u32),
    Value(Value),
}

const MOST_BYTES: u64 = 1 << 20;

impl Argument {
    pub fn new(terms: &mut Terms, parameter: &Parameter, given: &Given) -> Result<Argument, Doubt> {
        let ty = match given {
            Given::Length(length) => Type::array(parameter.ty.clone(), *length),
            Given::Value(value) => value.ty.clone(),
            Given::Nothing if parameter.mode.is_slice() => {
                return Err(Doubt::NoLength(parameter.name.clone()));
            }
            Given::Nothing => parameter.ty.clone(),
        };
        if ty.size() > MOST_BYTES {
            return Err(Doubt::TooLarge);
        }
        let mut scalars = Vec::new();
        ty.for_each_scalar(0, &mut |offset, ty| {
            let term = match given {
                Given::Value(value) => {
                    let bytes = &value.bytes[offset as usize..][..ty.size() as usize];
                    terms.constant(UBig::from_le_bytes(bytes), ty.bits().unwrap_or(0))
                }
                _ => any(terms, ty),
            };
            scalars.push((offset as u32, term));
        });
        Ok(Argument { name: parameter.name.clone(), ty, scalars })
    }

    pub fn write(&self, terms: &mut Terms, memory: &mut Memory, address: u32) {
        for &(offset, term) in &self.scalars {
            memory.write(terms, address + offset, Type::scalar_size(terms[term].width), term);
        }
    }

    /// What it is when the inputs are the bits of `ones`.
    pub fn value(&self, terms: &Terms, ones: &UBig) -> Value {
        let mut value = Value::zero(self.ty.clone());
        for &(offset, term) in &self.scalars {
            let bytes = Type::scalar_size(terms[term].width) as usize;
            bits::write_le(&terms.evaluate(term, ones), &mut value.bytes[offset as usize..][..bytes]);
        }
        value
    }
}

fn any(terms: &mut Terms, ty: &Type) -> Term {
    let width = ty.bits().unwrap_or(0);
    match ty {
        Type::Field(field) => {
            let word = terms.input(width);
            terms.in_field(&Op::ToField, &[word], field)
        }
        Type::Enum(enumeration) => {
            let count = enumeration.variants().len();
            let index = terms.input(count.next_power_of_two().ilog2().max(1));
            terms.table(index, width, |position| enumeration.raw(position % count))
        }
        _ => terms.input(width),
    }
}

/// The scalars of a value in memory, as they are compared: the parts of a `complex` apart, and all NaNs alike.
pub fn scalars(terms: &mut Terms, memory: &Memory, ty: &Type, address: u32) -> Vec<Term> {
    let mut scalars = Vec::new();
    ty.for_each_scalar(address.into(), &mut |address, ty| {
        let whole = memory.read(terms, address as u32, ty.size() as u32);
        match ty {
            Type::F32 | Type::F64 => scalars.push(terms.with_one_nan(whole)),
            Type::Complex => {
                scalars.extend(terms.split(whole, 32).into_iter().map(|it| terms.with_one_nan(it)))
            }
            _ => scalars.push(whole),
        }
    });
    scalars
}
