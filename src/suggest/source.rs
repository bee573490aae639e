//! A formula as a function of the language.

use std::fmt::Write;

use dashu_int::UBig;

use crate::data::bits;
use crate::ir::{Formula, Gather, Op, Run, Scalar, Type, Value};

const PARAMETERS: [&str; 4] = ["a", "b", "c", "d"];

/// An inverse in a field of up to so many bits is a table.
const SMALL_FIELD_BITS: u32 = 8;

pub fn can_print(op: &Op, ty: Type) -> bool {
    *op == Op::Inverse && ty.bits() <= SMALL_FIELD_BITS
        || matches!(
            op,
            Op::Add
                | Op::Subtract
                | Op::Multiply
                | Op::And
                | Op::Or
                | Op::Xor
                | Op::ShiftLeft
                | Op::ShiftRight
                | Op::ShiftRightSigned
                | Op::RotateLeft
                | Op::RotateRight
                | Op::Compare(_)
                | Op::Select
                | Op::Gather(_)
                | Op::SignExtend
                | Op::CountOnes
                | Op::LeadingZeros
                | Op::MultiplyWide
                | Op::CarrylessMultiply
                | Op::Sbox(_)
                | Op::Matrix(_)
                | Op::ToField
                | Op::FromField
        )
}

pub fn has_name(ty: Type) -> bool {
    matches!(ty.scalar, Scalar::Word(_) | Scalar::F32 | Scalar::Field { .. })
}

/// An expression, and its operator unless it needs no brackets.
#[derive(Clone)]
struct Text(String, Option<&'static str>);

struct Printer<'p> {
    formula: &'p Formula,
    texts: Vec<Text>,
    /// Types and tables.
    items: Vec<String>,
}

pub fn print(formula: &Formula, name: &str) -> String {
    let (function, uses) = (&formula.function, formula.function.use_counts());
    let (mut printer, mut lets) = (Printer { formula, texts: Vec::new(), items: Vec::new() }, Vec::new());
    for value in (0..function.instructions.len() as u32).map(Value) {
        let mut text = printer.value(value);
        // A gather names its argument once for each run.
        let runs = |user: Value| {
            if let (Op::Gather(gather), arguments) = function.parts(user) {
                let is_one_call = gather.rotation().is_some() || is_permutation(gather);
                gather.runs_of(arguments).filter(|run| run.source == Some(value) && !is_one_call).count()
            } else {
                0
            }
        };
        if !function[value].arguments.is_empty()
            && (uses[value.index()] > 1 || function.placed().any(|user| runs(user) > 1))
        {
            let name = format!("t{}", lets.len());
            lets.push(format!("    let {name} = {};\n", text.0));
            text = Text(name, None);
        }
        printer.texts.push(text);
    }
    let parameters = Vec::from_iter(
        PARAMETERS.iter().zip(formula.inputs()).map(|(name, ty)| format!("{name}: {}", printer.ty(ty))),
    );
    let head = format!("pub fn {name}({}) -> {}", parameters.join(", "), printer.ty(formula.ty()));
    let (result, items) = (
        &printer.texts[formula.results[0].index()].0,
        String::from_iter(printer.items.iter().map(|item| format!("{item}\n"))),
    );
    if lets.is_empty() {
        format!("{items}{head} {{ {result} }}")
    } else {
        format!("{items}{head} {{\n{}    {result}\n}}", lets.concat())
    }
}

pub fn is_permutation(gather: &Gather) -> bool {
    gather.is_intricate() && gather.runs().iter().all(|run| run.source == Some(0))
}

fn call(name: &str, arguments: &[&str]) -> Text {
    Text(format!("{name}({})", arguments.join(", ")), None)
}

impl Text {
    fn bracketed(&self) -> String {
        if self.1.is_some() { format!("({})", self.0) } else { self.0.clone() }
    }

    fn infix(&self, sign: &'static str, right: &Text) -> Text {
        let left = if self.1 == Some(sign) && ["+", "^", "&", "|", "*"].contains(&sign) {
            self.0.clone()
        } else {
            self.bracketed()
        };
        Text(format!("{left} {sign} {}", right.bracketed()), Some(sign))
    }

    fn cast(&self, ty: impl std::fmt::Display) -> Text {
        Text(
            format!("{} as {ty}", if self.1 == Some("as") { self.0.clone() } else { self.bracketed() }),
            Some("as"),
        )
    }
}

fn number(value: impl Into<UBig>) -> Text {
    let value: UBig = value.into();
    Text(if value < UBig::from(256u32) { value.to_string() } else { format!("{value:#x}") }, None)
}

impl Printer<'_> {
    /// Declares it once, and gives its name.
    fn item(&mut self, keyword: &str, stem: &str, rest: String) -> String {
        let at = self.items.iter().position(|item| item.ends_with(&rest)).unwrap_or(self.items.len());
        let name = if at == 0 { stem.to_owned() } else { format!("{stem}{at}") };
        self.items.extend((at == self.items.len()).then(|| format!("{keyword} {name}{rest}")));
        name
    }

    fn ty(&mut self, ty: Type) -> String {
        match ty.field() {
            Some(id) => self.item("type", "Element", format!(" = {};", self.formula.fields[id.index()])),
            None if ty.is_float() => "f32".to_owned(),
            None => format!("u{}", ty.bits()),
        }
    }

    /// With its type, if it is a constant.
    fn typed(&mut self, value: Value) -> Text {
        let (text, ty) = (self.texts[value.index()].clone(), self.formula.function[value].ty);
        match self.formula.function.constant(value) {
            Some(_) if ty.is_word() => Text(format!("{}_{}", text.0, self.ty(ty)), None),
            Some(_) if !ty.is_float() => text.cast(self.ty(ty)),
            _ => text,
        }
    }

    fn value(&mut self, value: Value) -> Text {
        let function = &self.formula.function;
        let ((op, arguments), ty) = (function.parts(value), function[value].ty);
        let plain = Vec::from_iter(arguments.iter().map(|argument| self.texts[argument.index()].clone()));
        let typed = Vec::from_iter(arguments.iter().map(|&argument| self.typed(argument)));
        let signed = |at: usize| typed[at].cast(format_args!("i{}", function.bits(arguments[at])));
        let is_complement = arguments
            .last()
            .and_then(|&mask| function.constant(mask))
            .is_some_and(|mask| *mask == bits::ones(ty.bits()));
        match op {
            Op::Parameter => Text(PARAMETERS[value.index()].to_owned(), None),
            Op::Constant(bits) if ty.is_float() => {
                Text(format!("{:?}f32", f32::from_bits(bits::low_u64(bits) as u32)), Some("-"))
            }
            Op::Constant(bits) => number(bits.clone()),
            Op::Xor if is_complement => Text(format!("!{}", plain[0].bracketed()), None),
            Op::Add => plain[0].infix("+", &plain[1]),
            Op::Subtract => plain[0].infix("-", &plain[1]),
            Op::Multiply => plain[0].infix("*", &plain[1]),
            Op::And => plain[0].infix("&", &plain[1]),
            Op::Or => plain[0].infix("|", &plain[1]),
            Op::Xor => plain[0].infix("^", &plain[1]),
            Op::ShiftLeft => typed[0].infix("<<", &plain[1]),
            Op::ShiftRight => typed[0].infix(">>", &plain[1]),
            Op::ShiftRightSigned => signed(0).infix(">>", &plain[1]).cast(self.ty(ty)),
            Op::RotateLeft => call("rotl", &[&typed[0].0, &plain[1].0]),
            Op::RotateRight => call("rotr", &[&typed[0].0, &plain[1].0]),
            Op::Compare(comparison) => {
                let sign = comparison.symbol();
                if comparison.is_signed() {
                    signed(0).infix(sign, &signed(1))
                } else {
                    plain[0].infix(sign, &plain[1])
                }
                .cast("u1")
            }
            Op::Select => {
                let test = plain[0]
                    .0
                    .strip_suffix(") as u1")
                    .filter(|_| matches!(function[arguments[0]].op, Op::Compare(_)));
                call(
                    "select",
                    &[
                        &test.map_or(plain[0].infix("==", &number(1u8)).0, |test| test[1..].to_owned()),
                        &typed[1].0,
                        &typed[2].0,
                    ],
                )
            }
            Op::Gather(gather) => self.gather(gather, arguments, &typed),
            Op::SignExtend => signed(0).cast(format_args!("i{}", ty.bits())).cast(self.ty(ty)),
            Op::Inverse => call("inverse", &[&typed[0].0]),
            Op::CountOnes => call("count_ones", &[&plain[0].0]),
            Op::LeadingZeros => call("leading_zeros", &[&plain[0].0]),
            Op::MultiplyWide => call("mul_wide", &[&typed[0].0, &typed[1].0]),
            Op::CarrylessMultiply => call("clmul", &[&typed[0].0, &typed[1].0]),
            Op::Sbox(table) => {
                let lanes = Vec::from_iter(
                    table.lanes.iter().map(|lane| list(lane.iter().map(|entry| format!("{entry:#x}")))),
                );
                let one = format!("[u{}; {}]", table.output_bits, table.lanes[0].len());
                let rest = if let [only] = &lanes[..] {
                    format!(": {one} = {only};")
                } else {
                    format!(": [{one}; {}] = [{}];", lanes.len(), lanes.join(", "))
                };
                call("sbox", &[&self.item("const", "TABLE", rest), &plain[0].0])
            }
            Op::Matrix(matrix) => {
                let rest = format!(": [[u8; {0}]; {0}] = {1:?};", matrix.rows.len(), matrix.rows);
                call(
                    "gf_matrix",
                    &[&self.item("const", "MATRIX", rest), &format!("{:#x}", matrix.polynomial), &plain[0].0],
                )
            }
            _ => typed[0].cast(self.ty(ty)),
        }
    }

    fn gather(&mut self, gather: &Gather, arguments: &[Value], texts: &[Text]) -> Text {
        let (formula, width) = (self.formula, gather.bits());
        let function = &formula.function;
        let is_whole = |run: Run| {
            run.source.is_some_and(|at| (run.from, run.length) == (0, function.bits(arguments[at as usize])))
        };
        let keeps_width = matches!(arguments, &[only] if function.bits(only) == width);
        let piece = |run: &Run| match run.source.map(|at| &texts[at as usize]) {
            None => format!("0u{}", run.length),
            Some(text) if is_whole(*run) => text.0.clone(),
            Some(text) => format!("{}[{}..{}]", text.bracketed(), run.from, run.from + run.length),
        };
        match *gather.runs() {
            _ if let Some(count) = gather.rotation().filter(|_| keeps_width) => {
                call("rotr", &[&texts[0].0, &count.to_string()])
            }
            [low, Run { source: None, length, .. }] if keeps_width && low.from == length => {
                texts[0].infix(">>", &number(length))
            }
            [Run { source: None, length, .. }, Run { from: 0, .. }] if keeps_width => {
                texts[0].infix("<<", &number(length))
            }
            _ if keeps_width && gather.is_in_place() => {
                texts[0].infix("&", &number(gather.apply(&[&bits::ones(width)])))
            }
            [low, Run { source: None, .. }] if is_whole(low) => texts[0].cast(format_args!("u{width}")),
            [only] => Text(piece(&only), None),
            _ if is_permutation(gather) => {
                let bits = gather.runs().iter().flat_map(|run| run.from..run.from + run.length);
                let table = format!(": [u32; {width}] = {};", list(bits.map(|bit| bit.to_string())));
                call("permute", &[&self.item("const", "BITS", table), &texts[0].0])
            }
            _ => Text(
                format!("concat({})", Vec::from_iter(gather.runs().iter().rev().map(piece)).join(", ")),
                None,
            ),
        }
    }
}

fn list(items: impl Iterator<Item = String>) -> String {
    let items = Vec::from_iter(items);
    let mut text = "[".to_owned();
    items.chunks(16).for_each(|row| _ = write!(text, "\n    {},", row.join(", ")));
    text + "\n]"
}
