//! The types of one program, and how they and their values are written.

use std::sync::Arc;

use dashu_int::UBig;

use super::joined;
use crate::data::{Enumeration, Field, Type, Value};
use crate::generated::random::Random;
use crate::machine::{Machine, Meaning};

const USUAL_WIDTHS: [u32; 8] = [8, 8, 16, 32, 32, 32, 64, 128];
const AWKWARD_WIDTHS: [u32; 24] =
    [1, 2, 3, 4, 7, 9, 12, 17, 24, 31, 33, 40, 48, 63, 65, 80, 96, 127, 129, 160, 255, 256, 257, 512];

/// Each is a power of two, and what is added to it.
const PRIMES: [(usize, i64); 16] = [
    (1, 1),
    (3, -1),
    (8, -5),
    (8, 1),
    (12, -767),
    (16, 1),
    (31, -1),
    (32, -5),
    (32, 15),
    (61, -1),
    (64, -4_294_967_295),
    (64, 13),
    (127, -1),
    (130, -5),
    (255, -19),
    (256, 297),
];

const POLYNOMIALS: [&[usize]; 13] = [
    &[2, 1, 0],
    &[4, 3, 0],
    &[8, 4, 3, 1, 0],
    &[8, 7, 6, 1, 0],
    &[16, 5, 3, 1, 0],
    &[31, 28, 0],
    &[32, 7, 3, 2, 0],
    &[33, 10, 0],
    &[64, 4, 3, 1, 0],
    &[127, 126, 0],
    &[128, 7, 2, 1, 0],
    &[163, 7, 6, 3, 0],
    &[283, 12, 7, 5, 0],
];

pub struct Palette {
    pub scalars: Vec<Type>,
    pub aggregates: Vec<Type>,
    pub has_floats: bool,
}

pub fn width(random: &Random) -> u32 {
    match random.below(40) {
        0 => random.pick(&[1023, 1024, 1024, 521]),
        1..=4 => random.within(1..=200),
        5..=18 => random.pick(&AWKWARD_WIDTHS),
        _ => random.pick(&USUAL_WIDTHS),
    }
}

fn field(random: &Random) -> Field {
    if random.one_in(2) {
        return Field::Binary(random.pick(&POLYNOMIALS).iter().map(|&exponent| UBig::ONE << exponent).sum());
    }
    let (power, added) = random.pick(&PRIMES);
    Field::Prime(((UBig::ONE << power) + dashu_int::IBig::from(added)).try_into().expect("it is positive"))
}

fn enumeration(random: &Random) -> Enumeration {
    let (first, step) = (random.pick(&[0, 0, 1, -1, -200, 254]), random.pick(&[1, 1, 3, 1 << 16, 1 << 40]));
    Enumeration::new(
        "E".to_owned(),
        (0..random.within(1..=5)).map(|at| (format!("V{at}"), first + i64::from(at) * step)).collect(),
    )
}

impl Palette {
    pub fn new(random: &Random, machine: &Machine) -> Palette {
        let general = machine.without_dedicated_operands();
        let mut floats =
            general.operation_ids().filter(|&id| matches!(general[id].meaning, Meaning::Float(_))).peekable();
        let has_floats = floats.peek().is_some()
            && floats.all(|id| general.is_usable(id))
            && machine.dropped.iter().all(|dropped| !matches!(dropped.meaning, Meaning::Float(_)))
            && !random.one_in(3);
        let mut scalars = vec![Type::Word(width(random))];
        scalars.extend((0..random.below(4)).map(|_| match random.below(10) {
            0 => Type::Bool,
            1 | 2 => Type::Signed(random.pick(&[8, 16, 32, 64])),
            3 => Type::Field(Arc::new(field(random))),
            4 if random.one_in(2) => Type::Enum(Arc::new(enumeration(random))),
            _ => Type::Word(width(random)),
        }));
        let mut enums = 0;
        scalars.retain(|ty| {
            enums += u32::from(matches!(ty, Type::Enum(_)));
            enums <= 1 || !matches!(ty, Type::Enum(_))
        });
        if has_floats {
            scalars.extend([Type::F32, Type::Complex, Type::Complex]);
        }
        let mut aggregates: Vec<Type> = Vec::new();
        for number in 0..random.within(1..=3) {
            let part = || match random.any(aggregates.iter().filter(|ty| ty.scalar_count() <= 8)) {
                Some(aggregate) if random.one_in(3) => aggregate.clone(),
                _ => random.pick(&scalars),
            };
            let members = (0..random.within(2..=3)).map(|position| (format!("m{position}"), part()));
            aggregates.push(match random.below(6) {
                0 => Type::tuple(members.map(|(_, ty)| ty)),
                1 => Type::record(Some(format!("S{number}")), members),
                _ => Type::array(part(), random.pick(&[0, 1, 2, 3, 4, 4, 4, 5, 8, 8, 8, 16, 19, 70])),
            });
        }
        Palette { scalars, aggregates, has_floats }
    }

    pub fn declarations(&self) -> String {
        let declaration = |(position, ty): (usize, &Type)| match ty {
            Type::Field(field) => Some(format!("type F{position} = {field};\n")),
            Type::Enum(enumeration) => Some(format!("enum E {}\n", enumeration.body(str::to_owned))),
            Type::Record(record) => {
                let members = record
                    .members
                    .iter()
                    .map(|member| format!("{}: {}", member.name, self.spell(&member.ty)));
                Some(format!("struct {} {{ {} }}\n", record.name.as_ref()?, joined(members)))
            }
            _ => None,
        };
        let declarations = self.scalars.iter().chain(&self.aggregates).enumerate().filter_map(declaration);
        declarations.map(crate::generated::marked::optional).collect()
    }

    pub fn spell(&self, ty: &Type) -> String {
        match ty {
            Type::Field(_) => {
                format!("F{}", self.scalars.iter().position(|known| known == ty).expect("it is here"))
            }
            Type::Array(element, length) => format!("[{}; {length}]", self.spell(element)),
            Type::Record(record) if record.name.is_none() => {
                format!("({})", joined(record.members.iter().map(|member| self.spell(&member.ty))))
            }
            _ => ty.to_string(),
        }
    }

    /// A value whose scalars are each written by `scalar`. An array repeats one element.
    pub fn build(&self, ty: &Type, scalar: &dyn Fn(&Type) -> String) -> String {
        match ty {
            Type::Array(element, length) => format!("[{}; {length}]", self.build(element, scalar)),
            Type::Record(_) => record(ty, &|member| self.build(member, scalar)),
            _ => scalar(ty),
        }
    }

    pub fn simplest(&self, ty: &Type) -> String {
        self.build(ty, &|ty| self.literal(ty, &UBig::ONE))
    }

    /// It has its type in any context.
    pub fn literal(&self, ty: &Type, raw: &UBig) -> String {
        let value = Value::scalar(ty.clone(), raw);
        let float = |raw: UBig| match f32::from_bits(u32::try_from(raw).expect("it is an `f32`")) {
            number if number.is_finite() => format!("({number:?}f32)"),
            _ => "(1.0f32 / 0.0)".to_owned(),
        };
        match ty {
            Type::Bool => value.to_string(),
            Type::Enum(enumeration) => format!("E::{}", enumeration.variant(raw).unwrap_or("V0")),
            Type::Signed(_) => format!("({value}{ty})"),
            Type::Field(field) => format!("({value}u{} as {})", field.bits(), self.spell(ty)),
            Type::F32 => float(raw.clone()),
            Type::Complex => format!("complex({}, {})", float(raw & UBig::from(u32::MAX)), float(raw >> 32)),
            _ => format!("{value}{ty}"),
        }
    }
}

/// A tuple or a struct, with each member written by `member`.
pub fn record(ty: &Type, member: &dyn Fn(&Type) -> String) -> String {
    let Type::Record(record) = ty else { unreachable!("it is a record") };
    let members = record.members.iter();
    match &record.name {
        Some(name) => {
            format!("({name} {{ {} }})", joined(members.map(|it| format!("{}: {}", it.name, member(&it.ty)))))
        }
        None => format!("({})", joined(members.map(|it| member(&it.ty)))),
    }
}
