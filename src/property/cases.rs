//! The arguments that a property is tried on. Each case depends only on the seed and its own number.

use std::collections::BTreeSet;

use dashu_int::{IBig, UBig};
use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{Rng, SeedableRng};

use crate::data::{Parameter, Type, Value, bits};
use crate::ir::{Module, Op};
use crate::prove::Given;

const LONGEST_SLICE: u32 = 300;
const MOST_SLICE_BYTES: u64 = 1 << 16;
const SPECIAL_REALS: [f64; 10] = [
    0.0,
    1.0,
    0.5,
    f64::INFINITY,
    f64::NAN,
    f32::MAX as f64,
    f32::MIN_POSITIVE as f64,
    f32::from_bits(1) as f64,
    f64::MAX,
    f64::from_bits(1),
];

pub struct Cases<'a> {
    parameters: Vec<(&'a Parameter, &'a Given)>,
    /// Those of the code, since faults and assumptions turn on them.
    constants: Vec<UBig>,
    seed: u64,
}

/// The draws of one case.
struct Drawing<'a> {
    random: ChaCha8Rng,
    constants: &'a [UBig],
    /// What it has drawn, since they also turn on values that are equal.
    scalars: Vec<UBig>,
    lengths: Vec<u32>,
}

fn values_of(ty: &Type) -> UBig {
    match ty {
        Type::Field(field) => field.order(),
        Type::Enum(enumeration) => enumeration.variants().len().into(),
        _ => UBig::ONE << ty.bits().unwrap_or(0) as usize,
    }
}

/// The scalar that has this rank among those of its type, counted round and round.
fn ranked(ty: &Type, rank: UBig) -> UBig {
    let rank = rank % values_of(ty);
    if let Type::Enum(enumeration) = ty { enumeration.raw(bits::low_u64(&rank) as usize) } else { rank }
}

fn filled(ty: Type, mut scalar: impl FnMut(&Type) -> UBig) -> Value {
    let mut value = Value::zero(ty.clone());
    ty.for_each_scalar(0, &mut |offset, ty| {
        bits::write_le(&scalar(ty), &mut value.bytes[offset as usize..][..ty.size() as usize])
    });
    value.canonical()
}

impl<'a> Cases<'a> {
    pub fn new(module: &'a Module, given: &'a [Given], seed: u64) -> Cases<'a> {
        let instructions = module.functions.iter().flat_map(|function| &function.instructions);
        let constants = instructions.filter_map(|instruction| match &instruction.op {
            Op::Constant(value) if instruction.ty.is_word() => Some(value.clone()),
            _ => None,
        });
        let constants = BTreeSet::from_iter(constants.chain([UBig::ZERO])).into_iter().collect();
        Cases { parameters: module.signature.parameters.iter().zip(given).collect(), constants, seed }
    }

    fn arguments(&self, mut open: impl FnMut(&Parameter, Option<u32>) -> Value) -> Vec<Value> {
        let arguments = self.parameters.iter().map(|&(parameter, given)| match given {
            Given::Value(value) => value.clone(),
            Given::Length(length) => open(parameter, Some(*length)),
            Given::Nothing => open(parameter, None),
        });
        arguments.collect()
    }

    /// Of all the arguments that there are, if that is within reach.
    pub fn count(&self) -> Option<u64> {
        let mut count = Some(1u64);
        for (parameter, _) in self.parameters.iter().filter(|(_, given)| !matches!(given, Given::Value(_))) {
            count = count.filter(|_| !parameter.mode.is_slice());
            parameter.ty.for_each_scalar(0, &mut |_, ty| {
                count = count.and_then(|count| count.checked_mul(values_of(ty).try_into().ok()?))
            });
        }
        count
    }

    /// One of those that `count` counts.
    pub fn nth(&self, number: u64) -> Vec<Value> {
        let mut rest = UBig::from(number);
        self.arguments(|parameter, _| {
            filled(parameter.ty.clone(), |ty| {
                let scalar = ranked(ty, rest.clone());
                rest /= values_of(ty);
                scalar
            })
        })
    }

    /// The first is all zeros.
    pub fn draw(&self, number: u64) -> Vec<Value> {
        let mut random = ChaCha8Rng::seed_from_u64(self.seed);
        random.set_stream(number);
        let mut drawing =
            Drawing { random, constants: &self.constants, scalars: Vec::new(), lengths: Vec::new() };
        self.arguments(|parameter, length| {
            let ty = match parameter.mode.is_slice() {
                true if number == 0 => Type::array(parameter.ty.clone(), length.unwrap_or(0)),
                true => {
                    Type::array(parameter.ty.clone(), length.unwrap_or_else(|| drawing.length(&parameter.ty)))
                }
                false => parameter.ty.clone(),
            };
            if number == 0 { Value::initial(ty) } else { drawing.value(ty, number % 4) }
        })
    }
}

impl Drawing<'_> {
    fn below(&mut self, limit: usize) -> usize {
        self.random.next_u32() as usize % limit
    }

    fn word(&mut self, width: u32) -> UBig {
        let mut bytes = vec![0; width.div_ceil(8) as usize];
        self.random.fill_bytes(&mut bytes);
        bits::truncate(UBig::from_le_bytes(&bytes), width)
    }

    fn length(&mut self, element: &Type) -> u32 {
        let short = self.constants.partition_point(|constant| *constant < LONGEST_SLICE.into());
        let length = match (self.below(6), self.lengths.last().copied()) {
            (0 | 1, Some(earlier)) => earlier,
            (0..=2, _) => {
                let constant = bits::clamp(&self.constants[self.below(short)], LONGEST_SLICE);
                (constant + [0, 1, 1, 2][self.below(4)]).saturating_sub(1)
            }
            (3, _) => 16 * self.below(9) as u32,
            _ => {
                let limit = [4, 20, 70, LONGEST_SLICE as usize][self.below(4)];
                self.below(limit) as u32
            }
        };
        self.lengths.push(length.min((MOST_SLICE_BYTES / element.size().max(1)).max(2) as u32));
        self.lengths[self.lengths.len() - 1]
    }

    /// So many quarters of its scalars, and more if there are three, are at an edge. Now and then all are alike.
    fn value(&mut self, ty: Type, quarters: u64) -> Value {
        let replay = (quarters > 0 && self.below(4) == 0).then(|| self.random.clone());
        let earlier = self.scalars.len();
        filled(ty, |ty| {
            if let Some(replay) = &replay {
                self.random = replay.clone();
                self.scalars.truncate(earlier);
            }
            let is_at_edge = quarters == 3 || (self.below(4) as u64) < quarters;
            let scalar = match ty {
                Type::F32 => (self.real(is_at_edge) as f32).to_bits().into(),
                Type::F64 => self.real(is_at_edge).to_bits().into(),
                Type::Complex => {
                    let [re, im] = [(); 2].map(|()| u64::from((self.real(is_at_edge) as f32).to_bits()));
                    (re | im << 32).into()
                }
                _ if is_at_edge => ranked(ty, self.edge(ty)),
                _ => ranked(ty, self.word(ty.bits().unwrap_or(0) + 32)),
            };
            self.scalars.push(scalar.clone());
            scalar
        })
    }

    fn edge(&mut self, ty: &Type) -> UBig {
        let width = ty.bits().unwrap_or(1);
        let (position, step) = (self.below(width as usize), [0, 0, -1, 1][self.below(4)]);
        let near = match self.below(10) {
            0 | 1 => IBig::ZERO,
            2 => IBig::NEG_ONE,
            3 => IBig::ONE << (width - 1) as usize,
            4 => IBig::ONE << position,
            5 if !self.scalars.is_empty() => {
                let at = self.below(self.scalars.len());
                self.scalars[at].clone().into()
            }
            5..=7 => IBig::from(self.constants[self.below(self.constants.len())].clone()),
            _ => IBig::from(self.word(position as u32 + 1)),
        };
        let is_negated = matches!(ty, Type::Signed(_)) && self.below(3) == 0;
        let (number, count) = (if is_negated { -near } else { near } + step, IBig::from(values_of(ty)));
        UBig::try_from((number % &count + &count) % count).expect("it is a least residue")
    }

    fn real(&mut self, is_at_edge: bool) -> f64 {
        let fraction = self.random.next_u64() as f64 / u64::MAX as f64;
        let size = match self.below(3) {
            _ if !is_at_edge => fraction,
            0 => libm::ldexp(fraction, self.below(256) as i32 - 128),
            _ => SPECIAL_REALS[self.below(SPECIAL_REALS.len())],
        };
        if self.below(2) == 0 { size } else { -size }
    }
}
