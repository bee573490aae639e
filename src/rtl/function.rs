//! A custom instruction as a module, from the IR of its own source.

use dashu_int::UBig;
use dashu_int::ops::BitTest;
use rustc_hash::FxHashMap;

use super::bits::Bits;
use super::circuit::{Circuit, Modulus, Timing};
use super::module::{Definition, Design, Module, comment};
use super::primitives;
use crate::data::{Field, bits};
use crate::image::bits_for;
use crate::ir::{self, FloatComparison, Formula, Modular, Op, Scalar, Type, Value};
use crate::machine::{CustomFunction, Datapath, FloatOperation, ModularOperation};

/// Each has whole registers.
pub const INPUTS: [&str; 4] = ["a", "b", "c", "d"];

const MOST_INDEX_BITS: u32 = 16;
/// A power in a field of up to so many bits is a table.
const SMALL_FIELD_BITS: u32 = 8;
const MOST_EXPONENT_BITS: usize = 64;

/// If something in it has no Verilog, the module gives zero, and that thing is named.
pub fn define(
    design: &Design,
    function: &CustomFunction,
    word_bits: u32,
) -> (Definition, Option<&'static str>) {
    let formula = &*function.formula;
    let mut module = Module::new(design, "function");
    let words = |ty: Type| ty.bits().div_ceil(word_bits).next_power_of_two();
    let inputs = Vec::from_iter(
        INPUTS.iter().zip(formula.inputs()).map(|(name, ty)| module.input(name, words(ty) * word_bits)),
    );
    let circuit = Circuit::new(module, Timing::none(), &[]);
    let mut printer =
        Printer { circuit, formula, values: Vec::new(), tables: FxHashMap::default(), name: String::new() };
    let outcome = (0..formula.function.instructions.len() as u32).map(Value).try_for_each(|value| {
        printer.name = format!("v{}", value.0);
        let bits = printer.value(value, &inputs)?;
        printer.values.push(bits);
        Ok(())
    });
    let result =
        printer.values.get(formula.results[0].index()).cloned().unwrap_or(Bits::zeros(formula.ty().bits()));
    let mut module = printer.circuit.finish();
    module.output("result", &result);
    let heading = format!("// A custom instruction:\n{}", comment("| ", &function.text));
    (module.finish(&format!("function_{}", formula.name()), &heading), outcome.err())
}

struct Printer<'p> {
    circuit: Circuit<'p>,
    formula: &'p Formula,
    /// A pointer has its offset here, and its constant in `tables`.
    values: Vec<Bits>,
    tables: FxHashMap<Value, &'p [u8]>,
    /// For the wires of the value at hand.
    name: String,
}

type Printed = Result<Bits, &'static str>;

impl Printer<'_> {
    fn value(&mut self, value: Value, inputs: &[Bits]) -> Printed {
        let (function, ty) = (&self.formula.function, self.formula.function[value].ty);
        let (op, arguments) = function.parts(value);
        let (given, width) =
            (Vec::from_iter(arguments.iter().map(|it| self.values[it.index()].clone())), ty.bits());
        let operand = arguments.first().map_or(ty, |&first| function[first].ty);
        if [ty, operand].iter().any(|ty| matches!(ty.scalar, Scalar::F64 | Scalar::Complex)) {
            return Err("`f64` or `complex`");
        }
        Ok(match (op, &given[..]) {
            (Op::Parameter, _) => self.canonical(inputs[value.index()].slice(0, width), ty),
            (Op::Constant(constant), _) => Bits::number(constant.clone(), width),
            (Op::Data(id), _) => {
                self.tables.insert(value, &self.formula.data[id.index()].bytes);
                Bits::zeros(width)
            }
            (Op::Offset, [start, bytes]) => {
                self.tables.insert(value, self.tables[&arguments[0]]);
                if start.constant() == Some(UBig::ZERO) { bytes.clone() } else { self.sum(start, "+", bytes) }
            }
            (Op::Load, [offset]) => {
                let bytes = self.tables[&arguments[0]];
                let entry = |at: &UBig| {
                    bytes.get(bits::low_u64(at) as usize..).and_then(|rest| rest.get(..ty.size() as usize))
                };
                self.table(&offset.slice(0, bits_for(bytes.len() as u32)), width, |at| {
                    UBig::from_le_bytes(entry(at).unwrap_or_default())
                })?
            }
            (Op::Gather(gather), _) => {
                let run = |run: &ir::Run| {
                    run.source
                        .map_or(Bits::zeros(run.length), |at| given[at as usize].slice(run.from, run.length))
                };
                Bits::join(&Vec::from_iter(gather.runs().iter().map(run)))
            }
            (
                Op::Declassify | Op::FromField | Op::Reinterpret | Op::Intrinsic(ir::Intrinsic::Index),
                [same],
            ) => same.clone(),
            (Op::Select, [condition, a, b]) => self.circuit.module.select(&self.name, condition, [a, b]),
            _ if ty.is_float() || operand.is_float() => self.real(op, &given, width)?,
            _ if let Some(field) = ty.field() => {
                self.in_field(op, &given, &self.formula.fields[field.index()])?
            }
            (Op::Matrix(_), [bytes]) => self
                .linear(bytes, width, |bit| ir::evaluate(op, &[bit], operand, ty, &[]).unwrap_or_default()),
            (_, [a]) => self.unary(op, a, width)?,
            (_, [a, b]) => self.binary(op, a, b, width)?,
            _ => return Err("an operation that only a compiler's own code has"),
        })
    }

    fn wire(&mut self, width: u32, (part, amount): (&str, u32), text: String) -> Bits {
        self.circuit.module.count(part, amount);
        self.circuit.module.wire(&self.name, width, text)
    }

    fn sum(&mut self, a: &Bits, sign: &str, b: &Bits) -> Bits {
        self.wire(a.width(), ("adder", a.variables() + b.variables()), format!("{a} {sign} {b}"))
    }

    fn unary(&mut self, op: &Op, a: &Bits, width: u32) -> Printed {
        Ok(match op {
            Op::SignExtend => a.sign_extended(width),
            Op::CountOnes => self.ones(a).resized(width),
            Op::LeadingZeros => {
                let all = (a.width() + 1).next_power_of_two();
                let (mut rest, mut count) = (
                    Bits::join([&Bits::number(UBig::ones(all as usize), all - a.width()), a]),
                    Bits::default(),
                );
                while let half @ 1.. = rest.width() / 2 {
                    let is_zero = self.wire(1, ("gate", half), format!("{} == 0", rest.above(half)));
                    rest = self.circuit.module.select(
                        &self.name,
                        &is_zero,
                        [&rest.slice(0, half), &rest.above(half)],
                    );
                    count = Bits::join([&is_zero, &count]);
                }
                count.resized(width)
            }
            Op::Sbox(table) => {
                let lanes = (0..).zip(a.chunks(table.input_bits)).map(|(lane, index)| {
                    self.table(&index, table.output_bits, |index| {
                        table.lane(lane)[bits::low_u64(index) as usize].clone()
                    })
                });
                Bits::join(&lanes.collect::<Result<Vec<_>, _>>()?)
            }
            _ => return Err("an operation that only a compiler's own code has"),
        })
    }

    fn ones(&mut self, a: &Bits) -> Bits {
        let (half @ 1.., width) = (a.width() / 2, bits_for(a.width() + 1)) else { return a.clone() };
        let [low, high] = [a.slice(0, half), a.above(half)].map(|part| self.ones(&part).resized(width));
        self.sum(&low, "+", &high)
    }

    fn binary(&mut self, op: &Op, a: &Bits, b: &Bits, width: u32) -> Printed {
        let shared = a.variables().min(b.variables());
        Ok(match op {
            Op::Add => self.sum(a, "+", b),
            Op::Subtract => self.sum(a, "-", b),
            Op::AddLanes(lane) | Op::SubtractLanes(lane) => {
                let sign = if matches!(op, Op::AddLanes(_)) { "+" } else { "-" };
                Bits::join(&Vec::from_iter(
                    a.chunks(*lane).iter().zip(b.chunks(*lane)).map(|(a, b)| self.sum(a, sign, &b)),
                ))
            }
            Op::And => self.wire(width, ("gate", shared), format!("{a} & {b}")),
            Op::Or => self.wire(width, ("gate", shared), format!("{a} | {b}")),
            Op::Xor => self.wire(width, ("xor", shared), format!("{a} ^ {b}")),
            Op::Multiply | Op::MultiplyWide => {
                let weight = |side: &Bits| {
                    side.constant().map_or(side.variables(), |factor| factor.count_ones() as u32)
                };
                let cells = (weight(a) * weight(b)).min(width * weight(a).min(weight(b)).div_ceil(2).max(1));
                self.wire(width, ("product", cells), format!("{} * {}", a.resized(width), b.resized(width)))
            }
            Op::CarrylessMultiply => self.carryless(a, b).resized(width),
            Op::Divide { signed } => self.circuit.divide(*signed, [a.clone(), b.clone()])[0].clone(),
            Op::Remainder { signed } => self.circuit.divide(*signed, [a.clone(), b.clone()])[1].clone(),
            Op::Modular(kind, modulus) => {
                let operation = match kind {
                    Modular::Add => ModularOperation::Add,
                    Modular::Subtract => ModularOperation::Sub,
                    Modular::Multiply => ModularOperation::Mul,
                };
                let modulus =
                    Modulus::Number(Bits::number(modulus.clone(), width.max(bits::length(modulus))));
                self.circuit.modulo(operation, [a.clone(), b.clone()], modulus).resized(width)
            }
            Op::Compare(comparison) => {
                let sign = comparison.symbol();
                let text = if comparison.is_signed() {
                    format!("$signed({a}) {sign} $signed({b})")
                } else {
                    format!("{a} {sign} {b}")
                };
                self.wire(1, ("comparison", a.variables() + b.variables()), text)
            }
            Op::ShiftLeft | Op::ShiftRight | Op::ShiftRightSigned => {
                let (low, high) = (b.slice(0, bits_for(width + 1)), b.above(bits_for(width + 1)));
                let all = Bits::number(width, low.width());
                let count = if high.variables() > 0 {
                    self.circuit.module.select(&self.name, format!("|{high}"), [&all, &low])
                } else {
                    low
                };
                let count = if high.constant().is_some_and(|high| !high.is_zero()) { all } else { count };
                let text = match op {
                    Op::ShiftLeft => format!("{a} << {count}"),
                    Op::ShiftRight => format!("{a} >> {count}"),
                    _ => format!("$signed({a}) >>> {count}"),
                };
                self.wire(width, ("shifter", width * count.variables()), text)
            }
            Op::RotateLeft | Op::RotateRight => {
                let count = match width.is_power_of_two() {
                    true => b.resized(bits_for(width)).resized(bits_for(width + 1)),
                    false => {
                        self.circuit.reduce(b.clone(), Modulus::Number(Bits::number(width, bits_for(width))))
                    }
                };
                let (sign, kept) = if *op == Op::RotateLeft { ("<<", width) } else { (">>", 0) };
                self.wire(
                    2 * width,
                    ("shifter", width * count.variables()),
                    format!("{{2{{{a}}}}} {sign} {count}"),
                )
                .slice(kept, width)
            }
            _ => return Err("an operation that only a compiler's own code has"),
        })
    }

    fn carryless(&mut self, a: &Bits, b: &Bits) -> Bits {
        match [a, b].map(Bits::constant) {
            [Some(_), None] => self.carryless(b, a),
            [_, Some(factor)] => self.linear(a, 2 * a.width(), |bit| bits::carryless_multiply(bit, &factor)),
            _ => self.circuit.part(primitives::carryless(a.width()), &[("a", a.clone()), ("b", b.clone())])["product"].clone(),
        }
    }

    fn real(&mut self, op: &Op, given: &[Bits], width: u32) -> Printed {
        let (a, b) = (given[0].clone(), given[given.len() - 1].clone());
        let operation = match *op {
            Op::Add => FloatOperation::Add,
            Op::Subtract => FloatOperation::Sub,
            Op::Multiply => FloatOperation::Mul,
            Op::FloatDivide => FloatOperation::Div,
            Op::Absolute => FloatOperation::Abs,
            Op::SquareRoot => FloatOperation::Sqrt,
            Op::Minimum => FloatOperation::Min,
            Op::Maximum => FloatOperation::Max,
            Op::FloatCompare(FloatComparison::Equal) => FloatOperation::Eq,
            Op::FloatCompare(FloatComparison::Less) => FloatOperation::Lt,
            Op::FloatCompare(FloatComparison::LessOrEqual) => FloatOperation::Le,
            Op::Negate => {
                return Ok(Bits::join([
                    &a.slice(0, 31),
                    &self.wire(1, ("gate", 1), format!("!{}", a.top())),
                ]));
            }
            Op::WordToFloat { signed } => {
                let wide =
                    if signed { a.sign_extended(a.width().max(32)) } else { a.resized(a.width().max(32)) };
                return Ok(self.circuit.float(FloatOperation::FromInteger { signed }, [wide, b]));
            }
            Op::FloatToWord { signed } => {
                return Ok(self.circuit.result_of(
                    primitives::float_to_integer(width),
                    &[("is_signed", Bits::flag(signed)), ("a", a)],
                ));
            }
            _ => return Err("`f64` or `complex`"),
        };
        Ok(self.circuit.float(operation, [a, b]).resized(width))
    }

    /// A value that is less than twice the modulus, if it is of a prime field.
    fn canonical(&mut self, value: Bits, ty: Type) -> Bits {
        match ty.field().map(|field| &*self.formula.fields[field.index()]) {
            Some(Field::Prime(prime)) => self.below(&value, prime),
            _ => value,
        }
    }

    fn below(&mut self, value: &Bits, prime: &UBig) -> Bits {
        let width = bits::length(prime);
        let less = self.sum(&value.resized(width + 2), "-", &Bits::number(prime.clone(), width + 2));
        self.circuit.module.select(&self.name, less.top(), [&value.slice(0, width), &less.slice(0, width)])
    }

    fn in_field(&mut self, op: &Op, given: &[Bits], field: &Field) -> Printed {
        let width = field.bits();
        let number = |prime: &UBig| Bits::number(prime.clone(), width);
        Ok(match (op, given, field) {
            (Op::Add | Op::Subtract, [a, b], Field::Binary(_)) => self.binary(&Op::Xor, a, b, width)?,
            (Op::Add | Op::Subtract, [a, b], Field::Prime(prime)) => {
                let b = if *op == Op::Add { b.clone() } else { self.sum(&number(prime), "-", b) };
                let sum = self.sum(&a.resized(width + 1), "+", &b.resized(width + 1));
                self.below(&sum, prime)
            }
            (Op::Multiply, [a, b], Field::Prime(prime)) => self.circuit.modulo(
                ModularOperation::Mul,
                [a.clone(), b.clone()],
                Modulus::Number(number(prime)),
            ),
            (Op::Multiply, [a, b], Field::Binary(_)) => {
                let product = self.carryless(a, b);
                self.in_field(&Op::ToField, &[product], field)?
            }
            (Op::ToField, [a], Field::Prime(prime)) => {
                self.circuit.reduce(a.clone(), Modulus::Number(number(prime)))
            }
            (Op::ToField, [a], Field::Binary(_)) => self.linear(a, width, |bit| field.reduce(bit.clone())),
            (Op::Inverse, _, _) => self.in_field(&Op::Power(field.inverting_exponent()), given, field)?,
            (Op::Power(exponent), [a], _) if width <= SMALL_FIELD_BITS => {
                self.table(a, width, |base| field.power(base, exponent))?
            }
            (Op::Power(exponent), [a], _) if exponent.bit_len() <= MOST_EXPONENT_BITS => {
                let mut power = if exponent.is_zero() { Bits::number(1u8, width) } else { a.clone() };
                for bit in (0..exponent.bit_len().saturating_sub(1)).rev() {
                    for factor in [power.clone()].into_iter().chain(exponent.bit(bit).then(|| a.clone())) {
                        power = self.in_field(&Op::Multiply, &[power, factor], field)?;
                    }
                }
                power
            }
            _ => return Err("an inverse or a power with an exponent of over 64 bits"),
        })
    }

    /// A map that is linear over GF(2), from what it makes of each bit.
    fn linear(&mut self, input: &Bits, width: u32, image: impl Fn(&UBig) -> UBig) -> Bits {
        let images = Vec::from_iter((0..input.width() as usize).map(|at| image(&(UBig::ONE << at))));
        let terms = |row: usize| {
            let terms =
                (0..).zip(&images).filter(|(_, image)| image.bit(row)).map(|(at, _)| input.slice(at, 1));
            Bits::join(&Vec::from_iter(terms))
        };
        let rows = Vec::from_iter((0..width as usize).rev().map(terms));
        let texts = rows
            .iter()
            .map(|row| if row.width() > 1 { format!("^{row}") } else { row.resized(1).to_string() });
        let gates = rows.iter().map(|row| row.variables().saturating_sub(1)).sum();
        self.wire(width, ("xor", gates), format!("{{{}}}", Vec::from_iter(texts).join(", ")))
    }

    /// A read-only memory, whose address has the bits of `index` that vary.
    fn table(&mut self, index: &Bits, width: u32, entry: impl Fn(&UBig) -> UBig) -> Printed {
        let each = index.chunks(1);
        let address = Bits::join(each.iter().filter(|bit| bit.constant().is_none()));
        let at = |row: u32| {
            let mut rest = (0..).map(|bit| UBig::from(row >> bit & 1));
            (0..)
                .zip(&each)
                .map(|(place, bit)| bit.constant().or_else(|| rest.next()).unwrap_or_default() << place)
                .sum()
        };
        match address.width() {
            0 => return Ok(Bits::number(entry(&at(0)), width)),
            1..=MOST_INDEX_BITS => {}
            _ => return Err("a table of over 65,536 entries"),
        }
        let mut module = Module::new(self.circuit.module.design, "table");
        let (key, value) = (module.input("index", address.width()), module.declare("reg", "found", width));
        module.line(format!("always @* case ({key})"));
        for row in 0..1 << key.width() {
            module.line(format!(
                "    {}: found = {};",
                Bits::number(row, key.width()),
                Bits::number(entry(&at(row)), width)
            ));
        }
        module.line("endcase");
        module.count("bits", width << key.width());
        module.output("result", &value);
        let table = module.finish("table", "// A table of a custom instruction.");
        Ok(self.circuit.result_of(table, &[("index", address)]))
    }
}
