//! The parts of a datapath, as Verilog. The operations of a unit share each large part, and their opcode picks its inputs.

use super::bits::Bits;
use super::module::{Definition, Instance, Label, Module};
use super::primitives::{self, Reduction};
use crate::data::bits::low_u64;
use crate::image::pages;
use crate::machine::{
    Comparison, Datapath, FieldOperation, FloatOperation, ModularOperation, SboxKind, ShiftKind, Span,
};

pub struct Circuit<'c> {
    pub module: Module<'c>,
    pub timing: Timing,
    pub instruction: Instruction,
    /// The modules of the machine's custom instructions.
    functions: &'c [Definition],
    shared: Vec<Shared>,
}

/// The signals of a unit.
pub struct Timing {
    pub clk: Bits,
    pub advance: Bits,
    pub opcode: Bits,
    /// Whether it has an instruction.
    pub is_active: Bits,
    /// The cycles since that issued.
    pub age: Bits,
}

/// The one whose meaning is being built.
#[derive(Default)]
pub struct Instruction {
    pub label: Label,
    /// For which its operands stand still.
    pub cycles: u32,
    pub literal: Bits,
    /// That of each of its clusters.
    pub pages: Vec<Bits>,
}

struct Shared {
    definition: Definition,
    instance: Instance,
    is_iterative: bool,
    uses: Vec<(Label, Vec<(String, Bits)>)>,
}

/// A modulus as the primitives take it: as a field's page has it, or else as a plain number.
pub enum Modulus {
    Page([Bits; 3]),
    Number(Bits),
}

impl Timing {
    /// For logic that stands by itself.
    pub fn none() -> Timing {
        let (no, age) = (Bits::flag(false), Bits::zeros(8));
        Timing { clk: no.clone(), advance: no, opcode: Bits::default(), is_active: Bits::flag(true), age }
    }
}

impl<'c> Circuit<'c> {
    pub fn new(module: Module<'c>, timing: Timing, functions: &'c [Definition]) -> Circuit<'c> {
        Circuit {
            module,
            timing,
            instruction: Instruction { cycles: 1, ..Instruction::default() },
            functions,
            shared: Vec::new(),
        }
    }

    /// A part that the instruction at hand does not use yet. No two meanings chain the same parts in opposite orders, so
    /// sharing makes no loop.
    pub fn part(&mut self, definition: Definition, inputs: &[(&str, Bits)]) -> &Instance {
        let label = &self.instruction.label;
        let is_free =
            |part: &Shared| part.definition == definition && part.uses.iter().all(|(user, _)| user != label);
        let at = self.shared.iter().position(is_free).unwrap_or(self.shared.len());
        if at == self.shared.len() {
            let instance = self
                .module
                .begin(&definition, &format!("{}_{at}", definition.name.trim_start_matches("cdsl_")));
            let is_iterative = definition.parameters.iter().any(|(name, _)| *name == "CYCLES");
            self.shared.push(Shared { definition, instance, is_iterative, uses: Vec::new() });
        }
        self.shared[at].uses.push((
            label.clone(),
            inputs.iter().map(|(port, bits)| (port.to_string(), bits.clone())).collect(),
        ));
        &self.shared[at].instance
    }

    pub fn result_of(&mut self, definition: Definition, inputs: &[(&str, Bits)]) -> Bits {
        self.part(definition, inputs)["result"].clone()
    }

    /// Connects the parts.
    pub fn finish(self) -> Module<'c> {
        let Circuit { mut module, timing: Timing { clk, advance, opcode, is_active, age }, shared, .. } =
            self;
        for Shared { definition, instance, is_iterative, uses } in shared {
            module.line("");
            let mut inputs = Vec::new();
            if is_iterative {
                let mut enable = is_active.clone();
                if opcode.width() > 0 {
                    let is_used = module.is_any(&opcode, uses.iter().map(|(label, _)| label));
                    enable = module.wire(
                        &format!("{}_enable", instance.name),
                        1,
                        format!("{is_active} && {is_used}"),
                    );
                }
                inputs.extend([
                    ("clk", clk.clone()),
                    ("advance", advance.clone()),
                    ("enable", enable),
                    ("age", age.clone()),
                ]);
            }
            for (at, (port, _)) in uses[0].1.iter().enumerate() {
                let cases =
                    Vec::from_iter(uses.iter().map(|(label, inputs)| (label.clone(), inputs[at].1.clone())));
                inputs.push((port, module.choose(&format!("{}_{port}", instance.name), &opcode, &cases)));
            }
            module.connect(&definition, &instance, &inputs);
        }
        module
    }

    /// For a wire that serves only the instruction at hand.
    fn own(&self, role: &str) -> String {
        format!("{}_{role}", self.instruction.label.0.to_ascii_lowercase())
    }

    pub fn reduce(&mut self, value: Bits, modulus: Modulus) -> Bits {
        let (reduction, [terms, modulus, _]) = self.reduction(modulus);
        self.result_of(
            reduction.residue(value.width()),
            &[("modulus", modulus), ("terms", terms), ("value", value)],
        )
    }

    pub fn modulo(&mut self, operation: ModularOperation, sides: [Bits; 2], modulus: Modulus) -> Bits {
        let (reduction, [terms, modulus, is_binary]) = self.reduction(modulus);
        let [a, b] = sides.map(|side| side.resized(reduction.width));
        let mut inputs =
            vec![("modulus", modulus), ("terms", terms), ("is_binary", is_binary), ("a", a), ("b", b)];
        if operation == ModularOperation::Mul {
            return self.result_of(reduction.multiplier(), &inputs);
        }
        inputs.push(("subtract", Bits::flag(operation == ModularOperation::Sub)));
        self.result_of(reduction.adder(), &inputs)
    }

    fn reduction(&self, modulus: Modulus) -> (Reduction, [Bits; 3]) {
        let has_polynomials = matches!(modulus, Modulus::Page(_));
        let inputs = match modulus {
            Modulus::Page(fields) => fields,
            Modulus::Number(number) => {
                [Bits::zeros(number.width()), number.resized(number.width() + 1), Bits::flag(false)]
            }
        };
        (Reduction { width: inputs[0].width(), has_polynomials, cycles: self.instruction.cycles }, inputs)
    }

    /// A fixed truth table, taken apart by its last input.
    fn gates(&mut self, table: u64, inputs: &[Bits]) -> String {
        let Some((last, rest)) = inputs.split_last() else { unreachable!("a constant is dealt with before") };
        let (rows, variables) = (1 << rest.len(), inputs.iter().map(Bits::variables).min().unwrap_or(0));
        let all = (1 << rows) - 1;
        let (clear, set) = (table & all, table >> rows & all);
        let mut gate = |kind: &str, text: &str, table: u64| {
            self.module.count(kind, variables);
            let rest = self.gates(table, rest);
            if rest.contains(' ') { format!("{text} ({rest})") } else { format!("{text} {rest}") }
        };
        match (clear, set) {
            (0, 0) => Bits::zeros(last.width()).to_string(),
            _ if clear & set == all => format!("~{}", Bits::zeros(last.width())),
            _ if clear == set => self.gates(clear, rest),
            (0, _) if set == all => last.to_string(),
            (_, 0) if clear == all => format!("~{last}"),
            (0, _) => gate("gate", &format!("{last} &"), set),
            (_, 0) => gate("gate", &format!("~{last} &"), clear),
            _ if set == all => gate("gate", &format!("{last} |"), clear),
            _ if clear == all => gate("gate", &format!("~{last} |"), set),
            _ if clear ^ set == all => gate("xor", &format!("{last} ^"), clear),
            _ => format!(
                "{} | {}",
                gate("gate", &format!("{last} &"), set),
                gate("xor", &format!("~{last} &"), clear)
            ),
        }
    }
}

fn fill(result: &mut [Bits], value: &Bits) {
    result.clone_from_slice(&value.resized(32 * result.len() as u32).chunks(32));
}

impl Datapath for Circuit<'_> {
    type Limb = Bits;

    fn constant(&mut self, value: u32) -> Bits {
        Bits::number(value, 32)
    }

    fn literal(&mut self) -> Bits {
        self.instruction.literal.resized(32)
    }

    fn logic(&mut self, table: Bits, inputs: &[&[Bits]], result: &mut [Bits]) {
        let inputs = Vec::from_iter(inputs.iter().map(|&input| Bits::join(input)));
        let width = inputs[0].width();
        let value = match table.constant() {
            Some(table) => {
                let (gates, name) = (self.gates(low_u64(&table), &inputs), self.own("logic"));
                self.module.wire(&name, width, gates)
            }
            None => {
                let ports = ["a", "b", "c"].into_iter().zip(inputs).chain([("truth", table.slice(0, 8))]);
                self.result_of(primitives::logic(width), &Vec::from_iter(ports))
            }
        };
        fill(result, &value)
    }

    fn shift(&mut self, kind: ShiftKind, value: &[Bits], count: &[Bits], result: &mut [Bits]) {
        let (value, count) = (Bits::join(value), Bits::join(count));
        let shifter = primitives::shifter(value.width(), count.width());
        let inputs = [
            ("leftward", Bits::flag(matches!(kind, ShiftKind::Left | ShiftKind::RotateLeft))),
            ("rotates", Bits::flag(matches!(kind, ShiftKind::RotateLeft | ShiftKind::RotateRight))),
            ("is_signed", Bits::flag(kind == ShiftKind::RightSigned)),
            ("value", value),
            ("count", count),
        ];
        fill(result, &self.result_of(shifter, &inputs))
    }

    fn add(&mut self, span: Span, subtract: bool, sides: [&[Bits]; 2], result: &mut [Bits]) {
        let [a, b] = sides.map(Bits::join);
        let adder =
            primitives::adder(a.width(), if let Span::Lanes(bits) = span { bits.into() } else { a.width() });
        fill(result, &self.result_of(adder, &[("subtract", Bits::flag(subtract)), ("a", a), ("b", b)]))
    }

    fn compare(&mut self, comparison: Comparison, sides: [&[Bits]; 2]) -> Bits {
        let ([a, b], outcomes) = (sides.map(Bits::join), Bits::number(comparison.outcomes(), 4));
        self.part(primitives::comparator(a.width()), &[("outcomes", outcomes), ("a", a), ("b", b)])["holds"]
            .resized(32)
    }

    fn select(&mut self, condition: &[Bits], sides: [&[Bits]; 2], result: &mut [Bits]) {
        let (condition, name) = (Bits::join(condition), self.own("choice"));
        let condition = condition.slice(0, condition.variables());
        self.module.count("gate", condition.width());
        fill(result, &self.module.select(&name, format!("|{condition}"), sides.map(Bits::join).each_ref()))
    }

    fn multiply(&mut self, is_carryless: bool, [a, b]: [Bits; 2]) -> [Bits; 2] {
        let part = if is_carryless { primitives::carryless(32) } else { primitives::multiplier() };
        let product = &self.part(part, &[("a", a), ("b", b)])["product"];
        [product.slice(0, 32), product.above(32)]
    }

    fn divide(&mut self, signed: bool, [a, b]: [Bits; 2]) -> [Bits; 2] {
        let divider = primitives::divider(a.width(), self.instruction.cycles);
        let divider = self.part(divider, &[("is_signed", Bits::flag(signed)), ("a", a), ("b", b)]);
        ["quotient", "remainder"].map(|port| divider[port].clone())
    }

    fn float(&mut self, operation: FloatOperation, [a, b]: [Bits; 2]) -> Bits {
        let both = [("a", a.clone()), ("b", b)];
        let mut order = |port: &str| self.part(primitives::float_order(), &both)[port].resized(32);
        match operation {
            FloatOperation::Min => order("least"),
            FloatOperation::Max => order("greatest"),
            FloatOperation::Eq => order("is_equal"),
            FloatOperation::Lt => order("is_less"),
            FloatOperation::Le => order("is_at_most"),
            FloatOperation::Add | FloatOperation::Sub => {
                let subtract = [("subtract", Bits::flag(operation == FloatOperation::Sub))];
                self.result_of(primitives::fixed("float_adder"), &[&subtract[..], &both].concat())
            }
            FloatOperation::Mul => self.result_of(primitives::fixed("float_multiplier"), &both),
            FloatOperation::Div => self.result_of(primitives::float_divider(self.instruction.cycles), &both),
            FloatOperation::Abs => a.slice(0, 31).resized(32),
            FloatOperation::Sqrt => self.result_of(primitives::fixed("float_root"), &both[..1]),
            FloatOperation::FromInteger { signed } => self.result_of(
                primitives::integer_to_float(a.width()),
                &[("is_signed", Bits::flag(signed)), ("a", a)],
            ),
            FloatOperation::ToInteger { signed } => self
                .result_of(primitives::float_to_integer(32), &[("is_signed", Bits::flag(signed)), ("a", a)]),
        }
    }

    fn halve(&mut self, real: Bits) -> Bits {
        self.result_of(primitives::fixed("float_halver"), &[("a", real)])
    }

    fn modular(&mut self, operation: ModularOperation, sides: [Bits; 2]) -> Bits {
        self.modulo(operation, sides, Modulus::Number(self.instruction.pages[0].slice(0, 32)))
    }

    fn substitute(&mut self, kind: SboxKind, [a, b]: [Bits; 2]) -> Bits {
        let index_bits = pages::index_bits(kind);
        let indices = match kind {
            SboxKind::EightToEight | SboxKind::FourToFour => a.chunks(index_bits),
            SboxKind::SixToFour => {
                Bits::join([&a, &b]).chunks(8).iter().map(|byte| byte.slice(0, index_bits)).collect()
            }
            SboxKind::EightToWord => {
                let bytes = Vec::from_iter((0..).map(|number| (String::new(), number)).zip(a.chunks(8)));
                let name = self.own("byte");
                vec![self.module.choose(&name, &self.instruction.literal.slice(0, 2), &bytes); 4]
            }
        };
        let inputs = [
            ("tables", self.instruction.pages[0].slice(0, 32 << index_bits)),
            ("indices", Bits::join(&indices)),
        ];
        self.result_of(primitives::lookup(indices.len() as u32, index_bits), &inputs)
    }

    fn matrix(&mut self, bytes: Bits) -> Bits {
        let page = self.instruction.pages[0].slice(0, 8 * pages::MATRIX_BYTES);
        self.result_of(
            primitives::fixed("matrix"),
            &[("rows", page.slice(0, 128)), ("terms", page.above(128)), ("bytes", bytes)],
        )
    }

    fn permute(&mut self, cluster: usize, sources: &[Bits], result: &mut [Bits]) {
        let (width, sources) = (32 * result.len() as u32, Bits::join(sources));
        let selectors = self.instruction.pages[cluster].slice(0, width * pages::selector_bits(width));
        let permutation = primitives::permutation(width, sources.width(), pages::selector_bits(width));
        fill(result, &self.result_of(permutation, &[("selectors", selectors), ("sources", sources)]))
    }

    fn field(&mut self, operation: FieldOperation, sides: [&[Bits]; 2], result: &mut [Bits]) {
        let sides = sides.map(Bits::join);
        let modulus = Modulus::Page(
            pages::field_fields(sides[0].width()).map(|field| self.instruction.pages[0].field(field)),
        );
        let value = match operation {
            FieldOperation::Add => self.modulo(ModularOperation::Add, sides, modulus),
            FieldOperation::Sub => self.modulo(ModularOperation::Sub, sides, modulus),
            FieldOperation::Mul => self.modulo(ModularOperation::Mul, sides, modulus),
            // The square of a polynomial has its terms at twice the powers.
            FieldOperation::Square => self.reduce(
                Bits::join(&Vec::from_iter(sides[0].chunks(1).iter().map(|bit| bit.resized(2)))),
                modulus,
            ),
        };
        fill(result, &value)
    }

    fn call(&mut self, number: u16, limbs: [usize; 4], mut sources: &[Bits], result: &mut [Bits]) {
        let function = self.functions[usize::from(number)].clone();
        let inputs = super::function::INPUTS
            .into_iter()
            .zip(limbs)
            .map(|(port, limbs)| (port, Bits::join(sources.split_off(..limbs).unwrap_or_default())));
        fill(result, &self.result_of(function, &Vec::from_iter(inputs)))
    }
}
