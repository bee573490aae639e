//! Expressions of any type. Those of words and signed integers are in `words`.

use super::types::{record, width};
use super::{Variable, Writer, joined};
use crate::data::{Mode, Signature, Type};
use crate::generated::marked::mark;

impl Writer<'_> {
    /// It has the type in any context, and needs no parentheses.
    pub fn expression(&self, ty: &Type, depth: u32) -> String {
        let random = self.random;
        let Some(depth) = depth.checked_sub(1).filter(|_| !random.one_in(8)) else { return self.leaf(ty) };
        let (same, condition) = (|| self.expression(ty, depth), || self.expression(&Type::Bool, depth));
        let text = match (random.below(28), ty) {
            (0, _) => format!("(if {} {{ {} }} else {{ {} }})", condition(), same(), same()),
            (1, _) => format!("select({}, {}, {})", condition(), same(), same()),
            (2, _) if random.one_in(2) => {
                format!(
                    "(match {} {{ 0 | 7 => {}, 2..=4 => {}, _ => {} }})",
                    self.small(),
                    same(),
                    same(),
                    same()
                )
            }
            (3..=6, _) if let Some(call) = self.call(|function| function.result == *ty, depth) => call,
            (7, _) if let Type::Enum(enumeration) = self.scalar_type() => {
                let subject = self.expression(&Type::Enum(enumeration.clone()), depth);
                let arms = enumeration
                    .variants()
                    .iter()
                    .map(|(variant, _)| format!("E::{variant} => {}", self.leaf(ty)));
                format!("(match {subject} {{ {} }})", joined(arms))
            }
            (8, _) if random.one_in(4) => format!("dbg({})", same()),
            (_, Type::Enum(_)) => self.leaf(ty),
            (_, Type::Bool) => self.condition(depth),
            (_, Type::Word(bits)) if random.one_in(2) => self.word(*bits, depth),
            (_, Type::Word(_) | Type::Signed(_)) => self.integer(ty, depth),
            (_, Type::Field(field)) => self.field_element(ty, field.bits(), depth),
            (_, Type::F32) => self.real(depth),
            (_, Type::Complex) => self.complex(depth),
            (_, Type::Array(element, length)) => self.array(element, *length, depth),
            _ => record(ty, &|member| self.expression(member, depth)),
        };
        mark(self.palette.simplest(ty), text)
    }

    pub fn constant(&self, ty: &Type) -> String {
        self.palette.build(ty, &|ty| self.palette.literal(ty, &self.random.scalar(ty)))
    }

    pub fn leaf(&self, ty: &Type) -> String {
        let random = self.random;
        let is_integer = |it: &Variable| !it.is_slice && matches!(it.ty, Type::Word(_) | Type::Signed(_));
        let text = match ty {
            _ if random.one_in(6) => self.constant(ty),
            _ if let Some((place, _)) = self.place(ty, |it| !it.is_slice || self.is_reckless()) => place,
            Type::Word(_) | Type::Signed(_) | Type::F32 => {
                format!("({} as {ty})", self.variable(is_integer).expect("`n` is one").name)
            }
            Type::Bool => format!("({} < {})", self.small(), random.below(9)),
            _ if ty.bits().is_some() => self.constant(ty),
            _ => self.palette.build(ty, &|ty| self.leaf(ty)),
        };
        mark(self.palette.simplest(ty), text)
    }

    fn condition(&self, depth: u32) -> String {
        let (random, condition) = (self.random, || self.expression(&Type::Bool, depth));
        let ty = self.any_type();
        let is_ordered = matches!(ty, Type::Word(_) | Type::Signed(_) | Type::F32);
        let relation = random.word_of(if is_ordered { "== != < <= > >=" } else { "== !=" });
        match random.below(8) {
            0 => format!("(!{})", condition()),
            1 | 2 => format!("({} {} {})", condition(), random.word_of("&& || && || & | ^ =="), condition()),
            3 => format!("({} {relation} {})", self.small(), self.small()),
            4 => format!("({} {relation} {})", self.expression(&ty, depth), self.constant(&ty)),
            _ => format!("({} {relation} {})", self.expression(&ty, depth), self.expression(&ty, depth)),
        }
    }

    fn field_element(&self, ty: &Type, bits: u32, depth: u32) -> String {
        let (random, same) = (self.random, || self.expression(ty, depth));
        match random.below(12) {
            0 => format!("(-{})", same()),
            1 => format!("square({})", same()),
            2 if bits <= 33 || self.loop_depth == 0 && bits < 200 && random.one_in(4) => {
                format!("inverse({})", same())
            }
            3 if bits <= 64 && random.one_in(3) => {
                format!("pow({}, n as u5 ^ {})", same(), self.expression(&Type::Word(5), depth))
            }
            3 => format!("pow({}, {}u40)", same(), random.bits(if bits <= 64 { 40 } else { 5 })),
            4 | 5 => {
                let word = Type::Word(random.pick(&[bits, bits + 1, 2 * bits, width(random)]));
                format!("({} as {})", self.expression(&word, depth), self.palette.spell(ty))
            }
            _ => format!("({} {} {})", same(), random.word_of("+ - *"), same()),
        }
    }

    fn real(&self, depth: u32) -> String {
        let (random, same) = (self.random, || self.expression(&Type::F32, depth));
        match random.below(12) {
            0 => format!("{}({})", random.word_of("abs sqrt"), same()),
            5 if random.one_in(4) => {
                format!("clamp({}, -1.5, {})", same(), random.word_of("0.0 2.0 f32::MAX"))
            }
            5 => format!("{}({})", random.word_of("floor ceil round"), same()),
            6 if random.one_in(2) => format!("from_bits({})", self.expression(&Type::Word(32), depth)),
            1 => format!("{}({}, {})", random.word_of("min max"), same(), same()),
            2 => format!("(-{})", same()),
            3 => format!("({} as f32)", self.expression(&self.integer_type(), depth)),
            4 => format!("{}.{}", self.expression(&Type::Complex, depth), random.word_of("re im")),
            _ => format!("({} {} {})", same(), random.word_of("+ - * /"), same()),
        }
    }

    fn complex(&self, depth: u32) -> String {
        let (random, same) = (self.random, || self.expression(&Type::Complex, depth));
        let real = || self.expression(&Type::F32, depth);
        match random.below(14) {
            0 => format!("complex({}, {})", real(), real()),
            1 => format!("conj({})", same()),
            2 => format!("(-{})", same()),
            3 => format!("({} as complex)", real()),
            4 => format!("({} {} {})", same(), random.word_of("+ - * /"), real()),
            5 => format!("({} {} {})", real(), random.word_of("+ - *"), same()),
            6 => format!("({} * {})", random.word_of("1j -1j 0.5j 0.5 2.0"), same()),
            7..=9 => {
                let sum =
                    format!("{} {} {}{}", same(), random.word_of("+ -"), random.pick(&["", "1j * "]), same());
                format!("(({sum}){})", random.pick(&["", " / 2.0", " * 0.5"]))
            }
            _ => format!("({} {} {})", same(), random.word_of("+ - * * /"), same()),
        }
    }

    fn array(&self, element: &Type, length: u32, depth: u32) -> String {
        let random = self.random;
        let of_length = |length| self.expression(&Type::array(element.clone(), length), depth);
        let (order, split) = (random.word_of("le be"), random.within(0..=length));
        match (random.below(8), element) {
            (0, _) => format!("concat({}, {})", of_length(split), of_length(length - split)),
            (1, Type::Word(bits)) if (1..=1024).contains(&(bits * length)) => {
                format!("unpack_{order}::<{bits}>({})", self.expression(&Type::Word(bits * length), depth))
            }
            (2, Type::Word(bits)) if length > 0 => {
                let lane = self.divisor(bits * length, 40);
                let lanes = Type::array(Type::Word(lane), bits * length / lane);
                format!("regroup_{order}::<{bits}>({})", self.expression(&lanes, depth))
            }
            (3 | 4, Type::Word(_) | Type::Signed(_)) if length > 0 => {
                let (value, operator) = (self.expression(element, depth), random.word_of("+ * ^"));
                format!("[for k in 0..{length} => {value} {operator} (k * 0x9e3779b9) as {element}]")
            }
            (5..=7, _) if (1..=5).contains(&length) => {
                format!("[{}]", joined((0..length).map(|_| self.expression(element, depth))))
            }
            _ => format!("[{}; {length}]", self.expression(element, depth)),
        }
    }

    /// A width of at most 1,024 bits that cuts `bits` into `most` parts or fewer, if there is one.
    pub fn divisor(&self, bits: u32, most: u32) -> u32 {
        let divisors = (1..=bits.min(1024)).filter(|&part| bits.is_multiple_of(part));
        let coarse = self.random.any(divisors.clone().filter(|part| bits / part <= most));
        coarse.or(divisors.max()).expect("1 divides it")
    }

    pub fn call(&self, suits: impl Fn(&Signature) -> bool, depth: u32) -> Option<String> {
        let function = self.random.any(self.functions.iter().filter(|function| suits(function)))?;
        let (mut arguments, mut borrowed) = (vec![format!("{} % 9", self.small())], Vec::new());
        for parameter in &function.parameters {
            let (ty, is_mutable) = (&parameter.ty, parameter.mode.is_mutable());
            let is_free = |it: &Variable| (it.is_mutable || !is_mutable) && !borrowed.contains(&it.name);
            let place = match parameter.mode {
                Mode::Value => {
                    arguments.push(self.expression(ty, depth));
                    continue;
                }
                Mode::Reference { .. } => self.place(ty, is_free),
                Mode::Slice { .. } => {
                    self.sequence(|it, element| is_free(it) && element == ty).map(|(variable, _, length)| {
                        let range =
                            self.random.pick(&["[..]", "[min(n, L)..]", "[..min(n + 1, L)]", "[L / 2..L]"]);
                        (format!("{}{}", variable.name, range.replace('L', &length)), variable)
                    })
                }
            };
            borrowed.extend(place.as_ref().map(|(_, variable)| variable.name.clone()));
            arguments.push(match place {
                Some((place, _)) => format!("&{}{place}", if is_mutable { "mut " } else { "" }),
                None if is_mutable => return None,
                None if parameter.mode.is_slice() => {
                    format!("&[{}]", joined((0..3).map(|_| self.constant(ty))))
                }
                None => format!("&{}", self.constant(ty)),
            });
        }
        // A method's `n` is the only field of its receiver.
        Some(match function.name.strip_prefix(super::METHOD) {
            Some(_) => {
                format!("(Small {{ n: {} }}).{}({})", arguments[0], function.name, arguments[1..].join(", "))
            }
            None => format!("{}({})", function.name, arguments.join(", ")),
        })
    }
}
