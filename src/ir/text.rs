//! The text form of the IR. It is for people and for the tests of passes, and no stored format. It leaves out spans, and
//! the names of structs and their fields.

use std::fmt::{self, Display, Formatter};

use rustc_hash::FxHashMap;

use super::module::Module;
use super::types::{Scalar, Type};
use super::{BlockId, Edge, Exit, Flow, Function, FunctionId, Inlining, Instruction, Op, Unrolling, Value};
use crate::data;

impl Display for Module {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        for (index, field) in self.fields.iter().enumerate() {
            writeln!(f, "field{index} = {field}")?;
        }
        for (index, data) in self.data.iter().enumerate() {
            writeln!(
                f,
                "data{index} {}: {} = {:?}",
                word(&data.name),
                shape(&data.value.ty),
                hex::encode(&data.value.bytes)
            )?;
        }
        let order = self.callees_first();
        order.iter().try_for_each(|&id| Printer::new(self, &order, self.function(id)).function(f, id))
    }
}

impl Module {
    pub fn function_text(&self, id: FunctionId) -> impl Display {
        fmt::from_fn(move |f| Printer::new(self, &self.callees_first(), self.function(id)).function(f, id))
    }
}

impl Display for Type {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self.scalar {
            Scalar::Word(bits) => write!(f, "u{bits}")?,
            Scalar::Field { id, .. } => write!(f, "field{}", id.0)?,
            other => f.write_str(&format!("{other:?}").to_lowercase())?,
        }
        if self.lanes > 1 { write!(f, " x {}", self.lanes) } else { Ok(()) }
    }
}

/// Numbers values and blocks as they appear, so that the text does not depend on how they were made.
struct Printer<'a> {
    module: &'a Module,
    function: &'a Function,
    flow: Flow,
    order: &'a [FunctionId],
    numbers: FxHashMap<Value, usize>,
    labels: FxHashMap<BlockId, usize>,
}

impl<'a> Printer<'a> {
    fn new(module: &'a Module, order: &'a [FunctionId], function: &'a Function) -> Self {
        let flow = Flow::of(function);
        let defined = flow
            .order
            .iter()
            .flat_map(|&block| function[block].parameters.iter().chain(&function[block].body));
        let named = defined
            .filter(|&&value| function[value].ty != Type::VOID || matches!(function[value].op, Op::Call(_)));
        let numbers = named.copied().zip(0..).collect();
        let labels = flow.order.iter().copied().zip(0..).collect();
        Printer { module, function, flow, order, numbers, labels }
    }

    fn function(&self, f: &mut Formatter<'_>, id: FunctionId) -> fmt::Result {
        let function = self.function;
        let results = list(function.results.iter().map(Type::to_string));
        let marks = [
            ("entry ", id == self.module.entry),
            ("inline ", function.inlining == Inlining::Always),
            ("no_inline ", function.inlining == Inlining::Never),
            ("test ", function.is_test),
            ("verdict ", function.is_verdict),
            ("lockstep ", function.is_lockstep),
        ];
        let marks: String = marks.into_iter().filter_map(|(mark, holds)| holds.then_some(mark)).collect();
        writeln!(f, "\n{marks}fn {} -> ({results}) {{", self.name(id))?;
        for (mark, positions) in [("secret", &function.secret_parameters), ("length", &function.lengths)] {
            positions.iter().try_for_each(|&position| writeln!(f, "    {mark} v{position}"))?;
        }
        function
            .sizes
            .iter()
            .try_for_each(|(position, bytes)| writeln!(f, "    size v{position} {bytes}"))?;
        let protection = function.protection.clone().unwrap_or_default();
        if protection.whole {
            writeln!(f, "    protect")?;
        }
        for &position in &protection.parameters {
            writeln!(f, "    protect v{position}")?;
        }
        for (index, slot) in function.slots.iter().enumerate() {
            let mark = if protection.slots.contains(&index.into()) { "protect " } else { "" };
            writeln!(f, "    {mark}slot{index} {}: {}", word(&slot.name), shape(&slot.ty))?;
        }
        for &id in &self.flow.order {
            let block = &function[id];
            let parameters = block
                .parameters
                .iter()
                .map(|&value| format!("{}: {}", self.value(value), function[value].ty));
            let asked = if block.unrolling == Unrolling::Automatic {
                String::new()
            } else {
                format!(" unroll {}", snake_case(&block.unrolling))
            };
            writeln!(f, "block{}({}){asked}:", self.labels[&id], list(parameters))?;
            for &value in &block.body {
                match function[value].ty {
                    _ if !self.numbers.contains_key(&value) => write!(f, "    ")?,
                    Type::VOID => write!(f, "    {} = ", self.value(value))?,
                    ty => write!(f, "    {}: {ty} = ", self.value(value))?,
                }
                writeln!(f, "{}", self.instruction(&function[value]))?;
            }
            writeln!(f, "    {}", self.exit(&block.exit).trim_end())?;
        }
        writeln!(f, "}}")
    }

    fn instruction(&self, Instruction { op, arguments, .. }: &Instruction) -> String {
        let sign = |signed: &bool| if *signed { "signed" } else { "unsigned" };
        let name = match op {
            Op::Gather(gather) => {
                let runs = gather.runs_of(arguments).map(|run| match run.source {
                    Some(source) if run.length == self.function.bits(source) => self.value(source),
                    Some(source) => {
                        format!("{}[{}..{}]", self.value(source), run.from, run.from + run.length)
                    }
                    None => format!("0_u{}", run.length),
                });
                return format!("gather {}", list(runs));
            }
            Op::Divide { signed } => format!("divide.{}", sign(signed)),
            Op::Remainder { signed } => format!("remainder.{}", sign(signed)),
            Op::WordToFloat { signed } => format!("word_to_float.{}", sign(signed)),
            Op::FloatToWord { signed } => format!("float_to_word.{}", sign(signed)),
            Op::Compare(comparison) => snake_case(comparison),
            Op::Modular(kind, modulus) => format!("modular({}, {modulus:#x})", snake_case(kind)),
            Op::Sbox(table) => {
                let lanes = table
                    .lanes
                    .iter()
                    .map(|lane| format!("[{}]", list(lane.iter().map(|entry| format!("{entry:#x}")))));
                format!("{}({})", if table.is_array { "array" } else { "sbox" }, list(lanes))
            }
            Op::Matrix(matrix) => format!("matrix({:#x}, {:?})", matrix.polynomial, matrix.rows),
            Op::Formula(formula) => format!("formula({})", formula.name()),
            Op::Power(exponent) => format!("power({exponent:#x})"),
            Op::Native(id) => format!("native({})", id.0),
            Op::Copy(element) => format!("copy({})", shape(element)),
            Op::Call(callee) => format!("call {}", self.name(*callee)),
            Op::TrapIf(kind) => format!("trap_if({})", kind.name()),
            other => snake_case(other),
        };
        format!("{name} {}", self.values(arguments))
    }

    fn exit(&self, exit: &Exit) -> String {
        let edge =
            |edge: &Edge| format!("block{}({})", self.labels[&edge.target], self.values(&edge.arguments));
        match exit {
            Exit::Jump(only) => format!("jump {}", edge(only)),
            Exit::Branch(condition, [taken, other]) => {
                format!("branch {}, {}, {}", self.value(*condition), edge(taken), edge(other))
            }
            Exit::Return(values) => format!("return {}", self.values(values)),
            Exit::Trap(kind, shown) => format!("trap({}) {}", kind.name(), self.values(shown)),
            Exit::Unreachable => "unreachable".into(),
        }
    }

    /// Of functions with one name, the later ones have a number.
    fn name(&self, id: FunctionId) -> String {
        let (name, order) = (&self.module.function(id).name, &self.order);
        let earlier = order
            .iter()
            .take_while(|&&other| other != id)
            .filter(|&&other| self.module.function(other).name == *name);
        match earlier.count() {
            0 => word(name),
            count => format!("{}.{count}", word(name)),
        }
    }

    fn values(&self, values: &[Value]) -> String {
        list(values.iter().map(|&value| self.value(value)))
    }

    fn value(&self, value: Value) -> String {
        match &self.function[value].op {
            Op::Constant(bits) => {
                let digits = if *bits < 100u8.into() { bits.to_string() } else { format!("{bits:#x}") };
                let ty = self.function[value].ty;
                if ty == Type::INDEX { digits } else { format!("{digits}_{ty}") }
            }
            Op::Slot(slot) => format!("slot{}", slot.0),
            Op::Data(data) => format!("data{}", data.0),
            _ => self.numbers.get(&value).map_or("undefined".into(), |number| format!("v{number}")),
        }
    }
}

/// Quoted, unless it is one word.
fn word(name: &str) -> String {
    let is_word =
        !name.is_empty() && name.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '_');
    if is_word { name.to_owned() } else { format!("\"{}\"", name.replace('"', "'")) }
}

fn shape(ty: &data::Type) -> String {
    match ty {
        data::Type::Array(element, length) => format!("[{}; {length}]", shape(element)),
        data::Type::Record(record) => {
            format!("({})", list(record.members.iter().map(|member| shape(&member.ty))))
        }
        scalar => scalar.underlying().to_string(),
    }
}

fn list(items: impl Iterator<Item = String>) -> String {
    items.collect::<Vec<_>>().join(", ")
}

/// A variant's name as the text form spells it: `ShiftLeft` is `shift_left`.
pub(super) fn snake_case(variant: &impl fmt::Debug) -> String {
    let mut name = String::new();
    for letter in format!("{variant:?}").chars() {
        if letter.is_uppercase() && name.ends_with(char::is_alphabetic) {
            name.push('_');
        }
        name.extend(letter.to_lowercase());
    }
    name
}
