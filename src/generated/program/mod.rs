//! Writes well-typed programs, as marked text.
//!
//! Each program keeps to a few types, so that its values meet one another. Every function has a small
//! parameter `n: u32`, from which loops and indices are made that the compiler cannot foresee.

mod expressions;
mod idioms;
mod loops;
mod places;
mod statements;
mod types;
mod words;

use self::types::Palette;
use super::marked::{mark, optional};
use super::random::Random;
use crate::data::{Mode, Parameter, Signature, Type};
use crate::machine::Machine;

const INDEX: Type = Type::Word(32);

/// The start of the name of a function that stands in an `impl` block.
const METHOD: &str = "method";

#[derive(Clone)]
struct Variable {
    name: String,
    /// Of one element, for a slice.
    ty: Type,
    is_slice: bool,
    is_mutable: bool,
    /// Whether it is a `u32` that stays small, as a loop's counter does.
    is_counter: bool,
}

struct Writer<'w> {
    random: &'w Random,
    palette: Palette,
    functions: Vec<Signature>,
    scope: Vec<Variable>,
    names: u32,
    loop_depth: u32,
    result: Type,
    /// How deep expressions may be.
    depth: u32,
    /// One check in this many is written so that it may well trap.
    caution: u32,
    /// It has a stream of its own, so that a seed gives the same program with and without marks.
    protection: Option<&'w Random>,
}

/// A program with one kernel, which uses floats only if the machine has them.
pub fn generate(random: &Random, protection: Option<&Random>, machine: &Machine) -> String {
    let mut writer = Writer {
        random,
        palette: Palette::new(random, machine),
        functions: Vec::new(),
        scope: Vec::new(),
        names: 0,
        loop_depth: 0,
        result: Type::unit(),
        depth: random.within(1..=3),
        caution: random.pick(&[6, 30, 1000]),
        protection,
    };
    let mut text = writer.palette.declarations() + &optional("struct Small { n: u32 }\n");
    for _ in 0..random.pick(&[0, 0, 0, 1, 2, 3]) {
        let attribute = random.pick(&["", "#[inline] ", "#[no_inline] ", "#[no_inline] "]);
        let is_method = random.one_in(3);
        let function = format!("{}{}", optional(attribute), writer.function(false, is_method));
        text += &optional(if is_method { format!("impl Small {{\n{function}}}\n") } else { function });
    }
    text + "pub " + &writer.function(true, false)
}

impl Writer<'_> {
    fn name(&mut self, stem: &str) -> String {
        self.names += 1;
        format!("{stem}{}", self.names)
    }

    fn declare(&mut self, stem: &str, ty: &Type, is_mutable: bool) -> String {
        let name = self.name(stem);
        self.scope.push(Variable {
            name: name.clone(),
            ty: ty.clone(),
            is_slice: false,
            is_mutable,
            is_counter: false,
        });
        name
    }

    fn parameter(&mut self, ty: Type, mode: Mode) -> (Parameter, String) {
        let name = self.declare("p", &ty, mode == Mode::Value || mode.is_mutable());
        self.scope.last_mut().expect("it was declared").is_slice = mode.is_slice();
        let protect = self.protect(&[""]);
        let (borrow, spelled) = (if mode.is_mutable() { "&mut " } else { "&" }, self.palette.spell(&ty));
        let text = match mode {
            Mode::Value => format!(", {protect}mut {name}: {spelled}"),
            Mode::Reference { .. } => format!(", {protect}{name}: {borrow}{spelled}"),
            Mode::Slice { .. } => format!(", {protect}{name}: {borrow}[{spelled}]"),
        };
        (Parameter { name, mode, ty }, text)
    }

    fn function(&mut self, is_kernel: bool, is_method: bool) -> String {
        let random = self.random;
        self.scope = vec![Variable {
            name: "n".to_owned(),
            ty: INDEX,
            is_slice: false,
            is_mutable: false,
            is_counter: true,
        }];
        let mut wanted: Vec<(Type, Mode)> = Vec::new();
        if is_kernel {
            wanted.extend(self.palette.scalars.iter().map(|ty| (ty.clone(), Mode::Value)));
        }
        wanted.extend((0..random.within(1..=4)).map(|_| match random.below(5) {
            0 => (self.any_type(), Mode::Reference { mutable: !random.one_in(3) }),
            1 | 2 => (self.scalar_type(), Mode::Slice { mutable: random.one_in(2) }),
            _ => (self.any_type(), Mode::Value),
        }));
        let (parameters, texts): (Vec<_>, Vec<_>) =
            wanted.into_iter().map(|(ty, mode)| self.parameter(ty, mode)).unzip();
        let mut head: String =
            texts.into_iter().map(|text| if is_kernel { optional(text) } else { text }).collect();
        self.result = if random.one_in(4) { Type::unit() } else { self.any_type() };
        let count = if is_kernel { random.pick(&[1, 2, 3, 5, 8]) } else { random.within(0..=3) };
        let mut body: String = (0..count).map(|_| self.statement(2)).collect();
        // What the kernel has computed must be seen.
        let is_kept = |variable: &&Variable| {
            let is_borrowed =
                |parameter: &Parameter| parameter.name == variable.name && parameter.mode != Mode::Value;
            is_kernel && !variable.is_counter && !parameters.iter().any(is_borrowed) && !random.one_in(4)
        };
        for Variable { name, ty, .. } in self.scope.iter().filter(is_kept) {
            head += &optional(format!(", out_{name}: &mut {}", self.palette.spell(ty)));
            body += &optional(format!("out_{name} = {name};\n"));
        }
        let (name, result) = (self.name(if is_method { METHOD } else { "f" }), self.result.clone());
        let last = match result.is_unit() {
            true => String::new(),
            false => mark(self.palette.simplest(&result), self.expression(&result, self.depth)),
        };
        let protect = self.protect(&[
            "",
            "(lanes = 3)",
            "(check = [load, call])",
            "(lanes = 3, check = [store, branch])",
        ]);
        let (first, unpacking) = match is_method {
            true => (random.pick(&["self", "&self", "&mut self"]), "let n = self.n;\n"),
            false => ("n: u32", ""),
        };
        let text = format!(
            "{protect}fn {name}({first}{head}) -> {} {{\n{unpacking}{body}{last}\n}}\n",
            self.palette.spell(&result)
        );
        self.functions.push(Signature { name, parameters, result });
        text
    }

    /// Now and then the mark, with one of `settings`.
    fn protect(&self, settings: &[&str]) -> String {
        let random = self.protection.filter(|random| random.one_in(4));
        random.map(|random| optional(format!("protect{} ", random.pick(settings)))).unwrap_or_default()
    }

    fn scalar_type(&self) -> Type {
        self.random.pick(&self.palette.scalars)
    }

    fn any_type(&self) -> Type {
        if self.random.one_in(3) { self.random.pick(&self.palette.aggregates) } else { self.scalar_type() }
    }

    fn is_reckless(&self) -> bool {
        self.random.one_in(self.caution)
    }
}

fn joined(items: impl Iterator<Item = String>) -> String {
    items.collect::<Vec<_>>().join(", ")
}
