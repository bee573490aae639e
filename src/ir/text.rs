//! The text form of the IR.

use std::fmt::{self, Display, Formatter};

use rustc_hash::FxHashMap;

use super::{Edge, Exit, Flow, Function, Instruction, Module, Op, Scalar, Type, Value};

impl Display for Module {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        for (index, field) in self.fields.iter().enumerate() {
            writeln!(f, "field{index} = {field}")?;
        }
        for (index, data) in self.data.iter().enumerate() {
            writeln!(f, "data{index} {}: {} = {}", data.name, data.value.ty, data.value)?;
        }
        for id in self.callees_first() {
            Printer::new(self, self.function(id)).function(f, id == self.entry)?;
        }
        Ok(())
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
    numbers: FxHashMap<Value, usize>,
    labels: FxHashMap<super::BlockId, usize>,
}

impl<'a> Printer<'a> {
    fn new(module: &'a Module, function: &'a Function) -> Self {
        let flow = Flow::of(function);
        let defined = flow
            .order
            .iter()
            .flat_map(|&block| function[block].parameters.iter().chain(&function[block].body));
        let named = defined
            .filter(|&&value| function[value].ty != Type::VOID || matches!(function[value].op, Op::Call(_)));
        let numbers = named.copied().zip(0..).collect();
        let labels = flow.order.iter().copied().zip(0..).collect();
        Printer { module, function, flow, numbers, labels }
    }

    fn function(&self, f: &mut Formatter<'_>, is_entry: bool) -> fmt::Result {
        let function = self.function;
        let results = list(function.results.iter().map(Type::to_string));
        writeln!(f, "\n{} {} -> ({results}) {{", if is_entry { "entry" } else { "fn" }, function.name)?;
        for &position in &function.secret_parameters {
            writeln!(f, "    secret {}", self.value(function.parameters()[position]))?;
        }
        let protection = function.protection.clone().unwrap_or_default();
        if protection.whole {
            writeln!(f, "    protect")?;
        }
        for &position in &protection.parameters {
            writeln!(f, "    protect {}", self.value(function.parameters()[position]))?;
        }
        for (index, slot) in function.slots.iter().enumerate() {
            let mark = if protection.slots.contains(&index.into()) { "protect " } else { "" };
            writeln!(f, "    {mark}slot{index} {}: {}", slot.name, slot.ty)?;
        }
        for &id in &self.flow.order {
            let block = &function[id];
            let parameters = block
                .parameters
                .iter()
                .map(|&value| format!("{}: {}", self.value(value), function[value].ty));
            writeln!(f, "block{}({}):", self.labels[&id], list(parameters))?;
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
                    None => format!("0u{}", run.length),
                });
                return format!("gather {}", list(runs));
            }
            Op::Divide { signed } => format!("divide.{}", sign(signed)),
            Op::Remainder { signed } => format!("remainder.{}", sign(signed)),
            Op::WordToFloat { signed } => format!("word_to_float.{}", sign(signed)),
            Op::FloatToWord { signed } => format!("float_to_word.{}", sign(signed)),
            Op::Compare(comparison) => snake_case(comparison),
            Op::Modular(kind, modulus) => format!("{}_modulo({modulus:#x})", snake_case(kind)),
            Op::Sbox(table) => {
                let lanes = table
                    .lanes
                    .iter()
                    .map(|lane| format!("[{}]", list(lane.iter().map(|entry| format!("{entry:x}")))));
                format!("sbox({})", list(lanes))
            }
            Op::Matrix(matrix) => format!("matrix({:?}, {:#x})", matrix.rows, matrix.polynomial),
            Op::Formula(formula) => formula.name().to_owned(),
            Op::Copy(element) => format!("copy({element})"),
            Op::Call(callee) => format!("call {}", self.module.function(*callee).name),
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

    fn values(&self, values: &[Value]) -> String {
        list(values.iter().map(|&value| self.value(value)))
    }

    fn value(&self, value: Value) -> String {
        match &self.function[value].op {
            Op::Constant(bits) if *bits < 100u8.into() => bits.to_string(),
            Op::Constant(bits) => format!("{bits:#x}"),
            Op::Slot(slot) => format!("slot{}", slot.0),
            Op::Data(data) => format!("data{}", data.0),
            _ => self.numbers.get(&value).map_or("undefined".into(), |number| format!("v{number}")),
        }
    }
}

fn list(items: impl Iterator<Item = String>) -> String {
    items.collect::<Vec<_>>().join(", ")
}

/// A variant's name as the text form spells it: `ShiftLeft` is `shift_left`.
fn snake_case(variant: &impl fmt::Debug) -> String {
    let mut name = String::new();
    for letter in format!("{variant:?}").chars() {
        if letter.is_uppercase() && name.ends_with(char::is_alphabetic) {
            name.push('_');
        }
        name.extend(letter.to_lowercase());
    }
    name
}
