//! Variables and their parts, with indices that mostly stay within bounds.

use super::{INDEX, Variable, Writer};
use crate::data::Type;
use crate::generated::marked::mark;

/// Whether a value of type `outer` has a `wanted` in it.
fn holds(outer: &Type, wanted: &Type) -> bool {
    outer == wanted
        || match (outer, wanted) {
            (Type::Array(element, length), Type::Array(same, shorter)) if element == same => {
                shorter <= length
            }
            (Type::Array(element, length), _) => *length > 0 && holds(element, wanted),
            (Type::Record(record), _) => record.members.iter().any(|member| holds(&member.ty, wanted)),
            (Type::Complex, Type::F32) => true,
            _ => false,
        }
}

impl Writer<'_> {
    /// Later variables are likelier, so that results feed one another.
    pub fn variable(&self, suits: impl Fn(&Variable) -> bool) -> Option<&Variable> {
        let suitable: Vec<&Variable> = self.scope.iter().filter(|variable| suits(variable)).collect();
        let count = suitable.len() as u32;
        (count > 0).then(|| suitable[self.random.below(count).max(self.random.below(count)) as usize])
    }

    /// A place of the type, and the variable that it is in.
    pub fn place(&self, wanted: &Type, suits: impl Fn(&Variable) -> bool) -> Option<(String, &Variable)> {
        let variable = self.variable(|variable| suits(variable) && holds(&variable.ty, wanted))?;
        let name = &variable.name;
        let root =
            if variable.is_slice { format!("{name}[{}]", self.index_into(name)) } else { name.clone() };
        Some((self.descend(root, &variable.ty, wanted), variable))
    }

    fn descend(&self, path: String, outer: &Type, wanted: &Type) -> String {
        match (outer, wanted) {
            _ if outer == wanted => path,
            (Type::Array(element, length), Type::Array(same, shorter)) if element == same => {
                format!("{path}{}", self.range(*length, *shorter))
            }
            (Type::Array(element, length), _) => {
                self.descend(format!("{path}[{}]", self.index(*length)), element, wanted)
            }
            (Type::Record(record), _) => {
                let member =
                    self.random.any(record.members.iter().filter(|member| holds(&member.ty, wanted)));
                let member = member.expect("one holds it");
                self.descend(format!("{path}.{}", member.name), &member.ty, wanted)
            }
            _ => format!("{path}.{}", self.random.word_of("re im")),
        }
    }

    /// Takes `part` of the `whole` elements or bits.
    pub fn range(&self, whole: u32, part: u32) -> String {
        let start = self.random.within(0..=whole - part);
        match self.random.below(4) {
            0 => format!("[{} +: {part}]", self.index(whole - part + 1)),
            1 => format!("[..{part}]"),
            _ => format!("[{start}..{}]", start + part),
        }
    }

    pub fn counter(&self) -> &str {
        &self.variable(|variable| variable.is_counter).expect("`n` is one").name
    }

    /// A `u32` that is no constant expression, and is often small. It may wrap.
    pub fn small(&self) -> String {
        let (counter, constant) = (self.counter(), self.random.within(1..=5));
        match self.random.below(12) {
            0 | 1 => format!("({counter} + {constant})"),
            2 => format!("({counter} - {constant})"),
            3 => format!("({constant} - {counter})"),
            4 => format!("({counter} {} {constant})", self.random.word_of("* / % & | ^ << >>")),
            5 => format!("({counter} {} {})", self.random.word_of("+ - * ^"), self.counter()),
            6 => format!("({constant} * {counter} + {})", self.counter()),
            7 if let Some(word) = self.variable(|it| !it.is_slice && matches!(it.ty, Type::Word(_))) => {
                format!("({} as u32)", word.name)
            }
            8 if let Some(slice) = self.variable(|variable| variable.is_slice) => {
                format!("({}.len() - {})", slice.name, self.random.pick(&["0", "1", counter]))
            }
            9 if self.random.one_in(2) => format!("({counter} ^ {})", self.leaf(&INDEX)),
            _ => counter.to_owned(),
        }
    }

    pub fn index(&self, length: u32) -> String {
        let index = match self.random.below(8) {
            _ if self.is_reckless() => {
                match self.variable(|it| !it.is_slice && matches!(it.ty, Type::Word(_))) {
                    Some(word) if self.random.one_in(3) => word.name.clone(),
                    _ => self.small(),
                }
            }
            0 | 1 => format!("{} % {length}", self.small()),
            2 => format!("{} & {}", self.small(), length - 1),
            3 => format!("min({}, {})", self.small(), length - 1),
            4 if length < 256 => {
                format!("{} as u{} % {length}", self.small(), self.random.word_of("8 9 64 70"))
            }
            _ => self.random.below(length).to_string(),
        };
        mark(0, index)
    }

    fn index_into(&self, slice: &str) -> String {
        let index = match self.random.below(4) {
            _ if self.is_reckless() => self.small(),
            0 => format!("{slice}.len() / 2"),
            1 => format!("{slice}.len() - 1"),
            _ => format!("{} % {slice}.len()", self.small()),
        };
        mark(0, index)
    }

    /// A slice or an array of `element`s, with its length.
    pub fn sequence(&self, suits: impl Fn(&Variable, &Type) -> bool) -> Option<(&Variable, Type, String)> {
        let element = |variable: &Variable| match &variable.ty {
            ty if variable.is_slice => Some(ty.clone()),
            Type::Array(element, _) => Some((**element).clone()),
            _ => None,
        };
        let variable = self.variable(|variable| element(variable).is_some_and(|ty| suits(variable, &ty)))?;
        Some((variable, element(variable)?, format!("{}.len()", variable.name)))
    }
}
