//! Expressions of words and signed integers.

use dashu_int::UBig;

use super::types::width;
use super::{INDEX, Writer, joined};
use crate::data::Type;

impl Writer<'_> {
    pub fn integer_type(&self) -> Type {
        match self.scalar_type() {
            ty @ (Type::Word(_) | Type::Signed(_)) if !self.random.one_in(4) => ty,
            _ if self.random.one_in(3) => Type::Signed(self.random.pick(&[8, 16, 32, 64])),
            _ => Type::Word(width(self.random)),
        }
    }

    pub fn shift_count(&self, bits: u32, depth: u32) -> String {
        let random = self.random;
        match random.below(10) {
            0 => self.expression(&Type::Word(width(random)), depth),
            1 => self.small(),
            2 => format!("({} % {})", self.expression(&INDEX, depth), bits + random.below(3)),
            3 => random.pick(&[0, bits, bits + 1, 8, 32, 64]).to_string(),
            _ => random.below(bits).to_string(),
        }
    }

    /// What words and signed integers both have.
    pub fn integer(&self, ty: &Type, depth: u32) -> String {
        let (random, same) = (self.random, || self.expression(ty, depth));
        let (bits, is_signed) = (ty.bits().expect("it is a scalar"), matches!(ty, Type::Signed(_)));
        match random.below(24) {
            0 => format!("({}{})", random.word_of("- !"), same()),
            1 if bits <= 64 || self.loop_depth == 0 && bits < 300 => {
                let odd = if self.is_reckless() { "" } else { " | 1" };
                let divisor = match self.random.scalar(ty) {
                    raw if random.one_in(2) && !raw.is_zero() => self.palette.literal(ty, &raw),
                    _ => format!("({} ^ n as {ty}{odd})", same()),
                };
                format!("({} {} {divisor})", same(), random.word_of("/ %"))
            }
            2..=5 => format!("({} {} {})", same(), random.word_of("<< >>"), self.shift_count(bits, depth)),
            6 => format!("{}({}, {})", random.word_of("min max"), same(), same()),
            7..=9 => format!("({} as {ty})", self.expression(&self.integer_type(), depth)),
            10 => format!("({} as {ty})", self.expression(&Type::Bool, depth)),
            11 if is_signed => format!("abs({})", same()),
            12 if self.palette.has_floats => format!("({} as {ty})", self.expression(&Type::F32, depth)),
            13..=15 => format!("({} {} {})", same(), random.word_of("+ - * & | ^"), self.constant(ty)),
            16 if bits <= 300 => format!("({} * {})", same(), same()),
            17 => match (random.below(6), self.scalar_type()) {
                (0, _) => format!("clamp({}, {ty}::MIN, {})", same(), same()),
                (1, _) if bits <= 64 => {
                    format!("pow({}, n as u3 ^ {})", same(), self.expression(&Type::Word(3), depth))
                }
                (2, _) if self.palette.has_floats => {
                    format!("(to_bits({}) as {ty})", self.expression(&Type::F32, depth))
                }
                (_, other @ Type::Enum(_)) => format!("({} as {ty})", self.expression(&other, depth)),
                _ => format!("saturating_{}({}, {})", random.word_of("add sub"), same(), same()),
            },
            _ => format!("({} {} {})", same(), random.word_of("+ + - & | ^ ^"), same()),
        }
    }

    /// What only words have.
    pub fn word(&self, bits: u32, depth: u32) -> String {
        let (random, ty) = (self.random, Type::Word(bits));
        let of = |bits| self.expression(&Type::Word(bits), depth);
        let other = self.integer_type().bits().expect("it is a scalar");
        match random.below(22) {
            0..=2 => {
                format!("{}({}, {})", random.word_of("rotl rotr"), of(bits), self.shift_count(bits, depth))
            }
            3 | 4 if bits > 1 => {
                let low = random.pick(&[bits / 2, random.within(1..=bits - 1), other.min(bits - 1)]);
                format!("concat({}, {})", of(bits - low), of(low))
            }
            5 if bits <= 300 => format!("reverse_bits({})", of(bits)),
            6 if bits.is_multiple_of(8) => format!("swap_bytes({})", of(bits)),
            7 => format!(
                "({}({}) as u<{bits}>)",
                random.word_of("count_ones leading_zeros trailing_zeros"),
                of(other)
            ),
            8 => {
                let lane = self.divisor(bits, 16);
                let lanes = Type::array(Type::Word(lane), bits / lane);
                format!("pack_{}({})", random.word_of("le be"), self.expression(&lanes, depth))
            }
            9 | 10 => self.sbox(bits, depth),
            11 | 12 if bits <= 300 => {
                let (step, start) = (random.pick(&[1, 1, 7, 8, 25]), random.below(other));
                let bit = random.pick(&["k", "(k ^ 5)", "(k / 2)", "(k * k)", "(k + k / 6 * 2)"]);
                let table = format!("[for k in 0..{bits} => ({bit} * {step} + {start}) % {other}]");
                format!("({{ const P: [u32; {bits}] = {table}; permute(P, {}) }})", of(other))
            }
            13 if bits.is_multiple_of(8) && bits <= 256 => {
                let size = random.any((1..=8).chain([4; 8]).filter(|&size| (bits / 8).is_multiple_of(size)));
                let size = size.expect("1 divides it");
                let entry = || random.pick(&[0, 1, 2, 3, random.below(256)]).to_string();
                let rows = joined((0..size).map(|_| format!("[{}]", joined((0..size).map(|_| entry())))));
                let (matrix, polynomial) =
                    (format!("[[u8; {size}]; {size}] = [{rows}]"), random.word_of("0x11b 0x14d"));
                format!("({{ const M: {matrix}; gf_matrix(M, {polynomial}, {}) }})", of(bits))
            }
            14 | 15 => {
                let half = random.pick(&[bits.div_ceil(2), other]).min(170);
                format!("({}({}, {}) as {ty})", random.word_of("clmul mul_wide"), of(half), of(half))
            }
            16 if bits <= 64 || self.loop_depth == 0 && bits <= 160 => {
                let modulus = self.palette.literal(&ty, &random.bits(bits).max(UBig::ONE));
                format!("{}_mod({}, {}, {modulus})", random.word_of("add sub mul"), of(bits), of(bits))
            }
            17 => format!("({}[{}] as {ty})", of(other), self.index(other)),
            18 | 19 if let field @ Type::Field(_) = self.scalar_type() => {
                let canonical = Type::Word(field.bits().expect("it is a scalar") + random.below(2));
                format!("({} as {canonical} as {ty})", self.expression(&field, depth))
            }
            _ => {
                let whole = if other >= bits { other } else { (bits + other).min(1024) };
                format!("{}{}", of(whole), self.range(whole, bits))
            }
        }
    }

    fn sbox(&self, bits: u32, depth: u32) -> String {
        let random = self.random;
        let odd = (random.within(1..=7), width(random).min(70));
        let (input, output) = random.pick(&[(8, 8), (8, 8), (4, 4), (6, 4), (8, 32), odd, odd]);
        let lanes = bits.div_ceil(output).min(12);
        let seed = random.below(3);
        let entry = format!("((k + {seed} + lane) as u96 * 0x9e3779b97f4a7c15f39cc061 >> 19) as u{output}");
        let (ty, table) =
            (format!("[u{output}; {}]", 1 << input), format!("[for k in 0..{} => {entry}]", 1 << input));
        let constant = match lanes <= 8 && random.one_in(3) {
            true => format!("[{ty}; {lanes}] = [for lane in 0..{lanes} => {table}]"),
            false => format!("{ty} = {}", table.replace(" + lane", "")),
        };
        let argument = self.expression(&Type::Word(input * lanes), depth);
        match constant.contains("lane") || !random.one_in(4) {
            true => format!("({{ const T: {constant}; sbox(T, {argument}) as u{bits} }})"),
            false => format!("({{ const T: {constant}; T[{argument} as u{input}] as u{bits} }})"),
        }
    }
}
