//! Reads the text form back. Only tests do, so a mistake in the text is a panic that shows the place.

use std::sync::Arc;

use dashu_int::UBig;
use logos::Logos;
use rustc_hash::FxHashMap;

use super::module::Module;
use super::text::snake_case;
use super::types::Type;
use super::{
    BlockId, Comparison, Edge, Exit, Formula, Function, FunctionId, Gather, Inlining, Op, Run, Table,
    Unrolling, Value,
};
use crate::data::{self, Field, Signature, TrapKind};

#[derive(Logos)]
#[logos(skip r"([ \t\r,]|//[^\n]*\n)+")]
enum Token {
    #[regex(r#"([A-Za-z0-9_]+|"[^"]*")(\.[a-z0-9]+)?|->|\.\.|[\n(){}\[\]:;=]"#)]
    Word,
}

#[rustfmt::skip]
const PLAIN: [Op; 41] = {
    use Op::*;
    [
        Add, Subtract, Multiply, And, Or, Xor, ShiftLeft, ShiftRight, ShiftRightSigned, RotateLeft, RotateRight, Select,
        SignExtend, CountOnes, LeadingZeros, MultiplyWide, CarrylessMultiply, ToField, FromField, Inverse, Negate,
        FloatDivide, Absolute, SquareRoot, Minimum, Maximum, FloatToFloat, MakeComplex, RealPart, ImaginaryPart, Conjugate,
        TimesJ, Scale, Unscale, Declassify, Protect, Offset, Load, Store, Fill, Reinterpret,
    ]
};

const COMPARISONS: [Comparison; 6] = {
    use Comparison::*;
    [Equal, NotEqual, Less, LessOrEqual, SignedLess, SignedLessOrEqual]
};

/// The module as its text gives it, if that prints the same again.
pub fn reread(module: &Module, formulas: &[Arc<Formula>]) -> Result<Module, String> {
    let (text, signature) = (module.to_string(), module.signature.clone());
    let again = Module { signature, ..parse(&text, formulas) };
    if again.to_string() == text { Ok(again) } else { Err(format!("{text}\nbecomes\n{again}")) }
}

/// The module has no signature.
pub fn parse(text: &str, formulas: &[Arc<Formula>]) -> Module {
    let mut words: Vec<&str> = Token::lexer(text).spanned().map(|(_, span)| &text[span]).collect();
    words.reverse();
    let signature = Signature { name: String::new(), parameters: Vec::new(), result: data::Type::unit() };
    let (functions, data, fields, entry, assignments, callees, function, values) = Default::default();
    let module = Module {
        functions,
        data,
        fields,
        entry,
        signature,
        further_entries: Vec::new(),
        assignments,
        messages: Vec::new(),
        has_secret_fields: false,
    };
    let mut parser = Parser { words, formulas, module, callees, function, values, block: Function::ENTRY };
    while !parser.words.is_empty() {
        parser.line();
    }
    parser.module
}

struct Parser<'t> {
    /// The next is the last.
    words: Vec<&'t str>,
    formulas: &'t [Arc<Formula>],
    module: Module,
    callees: FxHashMap<&'t str, FunctionId>,
    function: Function,
    values: FxHashMap<&'t str, Value>,
    block: BlockId,
}

/// The number in a word such as `slot3`.
fn numbered(word: &str, stem: &str) -> Option<u32> {
    word.strip_prefix(stem)?.parse().ok()
}

fn number(word: &str) -> UBig {
    UBig::from_str_with_radix_prefix(word).unwrap_or_else(|_| panic!("`{word}` is no number")).0
}

fn named<T: std::fmt::Debug>(name: &str, all: impl IntoIterator<Item = T>) -> Option<T> {
    all.into_iter().find(|item| snake_case(item) == name)
}

impl<'t> Parser<'t> {
    fn next(&mut self) -> &'t str {
        self.words.pop().expect("the text goes on")
    }

    fn eat(&mut self, word: &str) -> bool {
        self.words.pop_if(|next| *next == word).is_some()
    }

    fn after(&mut self, word: &str) -> &mut Self {
        assert!(
            self.eat(word),
            "expected `{word}` before {:?}",
            self.words.iter().rev().take(12).collect::<Vec<_>>()
        );
        self
    }

    fn until<T>(&mut self, end: &str, mut item: impl FnMut(&mut Self) -> T) -> Vec<T> {
        std::iter::from_fn(|| (!self.eat(end)).then(|| item(self))).collect()
    }

    fn enclosed<T>(&mut self, item: impl FnOnce(&mut Self) -> T) -> T {
        (item(self.after("(")), self.after(")")).0
    }

    fn small(&mut self) -> u32 {
        number(self.next()).try_into().expect("the number is small")
    }

    fn name(&mut self) -> String {
        self.next().trim_matches('"').to_owned()
    }

    fn shape(&mut self) -> data::Type {
        match self.next() {
            "[" => (data::Type::array(self.shape(), self.after(";").small()), self.after("]")).0,
            "(" => data::Type::tuple(self.until(")", Self::shape)),
            "prime_field" => data::Type::Field(Arc::new(Field::Prime(number(self.enclosed(Self::next))))),
            "binary_field" => {
                let terms = self.after("(").until(")", |this| UBig::ONE << this.small() as usize);
                data::Type::Field(Arc::new(Field::Binary(terms.into_iter().sum())))
            }
            word => (numbered(word, "u")
                .map(data::Type::Word)
                .or(numbered(word, "i").map(data::Type::Signed)))
            .or(named(word, [data::Type::Bool, data::Type::F32, data::Type::F64, data::Type::Complex]))
            .unwrap_or_else(|| panic!("`{word}` is no type")),
        }
    }

    fn scalar(&mut self, word: &'t str) -> Type {
        let shape = match numbered(word, "field") {
            Some(id) => data::Type::Field(self.module.fields[id as usize].clone()),
            None if word == "pointer" => return Type::POINTER,
            None => (self.words.push(word), self.shape()).1,
        };
        Type::of(&shape, &mut self.module.fields).expect("it is a scalar")
    }

    fn ty(&mut self) -> Type {
        let word = self.next();
        Type { scalar: self.scalar(word).scalar, lanes: if self.eat("x") { self.small() as u8 } else { 1 } }
    }

    fn value(&mut self) -> Value {
        let word = self.next();
        let (op, ty) = match word.split_once('_') {
            _ if let Some(&known) = self.values.get(word) => return known,
            _ if let Some(slot) = numbered(word, "slot") => (Op::Slot(super::SlotId(slot)), Type::POINTER),
            _ if let Some(data) = numbered(word, "data") => (Op::Data(super::DataId(data)), Type::POINTER),
            Some((digits, ty)) => (Op::Constant(number(digits)), self.scalar(ty)),
            None => (Op::Constant(number(word)), Type::INDEX),
        };
        *self.values.entry(word).or_insert(self.function.define(op, &[], ty, self.function.span))
    }

    fn label(&mut self, word: &str) -> BlockId {
        let block = BlockId(numbered(word, "block").unwrap_or_else(|| panic!("`{word}` is no label")));
        self.function
            .blocks
            .resize(self.function.blocks.len().max(block.index() + 1), super::Block::default());
        block
    }

    fn edge(&mut self) -> Edge {
        let word = self.next();
        Edge { target: self.label(word), arguments: self.after("(").until(")", Self::value) }
    }

    fn trap(&mut self) -> TrapKind {
        let name = self.enclosed(Self::next);
        TrapKind::ALL.into_iter().find(|kind| kind.name() == name).expect("it is a kind of trap")
    }

    fn position(&mut self) -> usize {
        numbered(self.next(), "v").expect("it is a parameter") as usize
    }

    /// Reads one line, or one mark at the start of a line.
    fn line(&mut self) {
        match self.next() {
            "\n" => {}
            "entry" => self.module.entry = self.module.functions.len().into(),
            "inline" => self.function.inlining = Inlining::Always,
            "no_inline" => self.function.inlining = Inlining::Never,
            "test" => self.function.is_test = true,
            "verdict" => self.function.is_verdict = true,
            "lockstep" => self.function.is_lockstep = true,
            "fn" => {
                let label = self.next();
                self.callees.insert(label, self.module.functions.len().into());
                let name =
                    label.rsplit_once('.').filter(|_| !label.ends_with('"')).map_or(label, |(name, _)| name);
                self.function.name = name.trim_matches('"').to_owned();
                self.function.results = self.after("->").after("(").until(")", Self::ty);
                self.after("{").values.clear();
            }
            "}" => self.module.functions.push(std::mem::take(&mut self.function)),
            "secret" => {
                self.function.secret_parameters =
                    [self.function.secret_parameters.clone(), vec![self.position()]].concat()
            }
            "length" => {
                self.function.lengths = [self.function.lengths.clone(), vec![self.position()]].concat()
            }
            "size" => {
                let size = (self.position(), self.next().parse().expect("a size is a number"));
                self.function.sizes.push(size);
            }
            "protect" if self.function.blocks.is_empty() => {
                let mut protection = self.function.protection.take().unwrap_or_default();
                match self.words.last().and_then(|word| word.chars().next()) {
                    Some('v') => protection.parameters.push(self.position()),
                    Some('s') => protection.slots.push(self.function.slots.len().into()),
                    _ => protection.whole = true,
                }
                self.function.protection = Some(protection);
            }
            "jump" => self.function[self.block].exit = Exit::Jump(self.edge()),
            "branch" => {
                self.function[self.block].exit = Exit::Branch(self.value(), [self.edge(), self.edge()])
            }
            "return" => self.function[self.block].exit = Exit::Return(self.until("\n", Self::value)),
            "trap" => self.function[self.block].exit = Exit::Trap(self.trap(), self.until("\n", Self::value)),
            "unreachable" => {}
            word if numbered(word, "field").is_some() => {
                _ = Type::of(&self.after("=").shape(), &mut self.module.fields)
            }
            word if numbered(word, "data").is_some() => {
                let (name, ty) = (self.name(), self.after(":").shape());
                let bytes = hex::decode(self.after("=").name()).expect("data are in hex");
                self.module.data.push(super::Data { name, value: Arc::new(data::Value { ty, bytes }) });
            }
            word if numbered(word, "slot").is_some() => {
                let (name, ty) = (self.name(), self.after(":").shape());
                self.function.add_slot(name, ty);
            }
            word if numbered(word, "block").is_some() => {
                self.block = self.label(word);
                for (name, ty) in self.after("(").until(")", |this| (this.next(), this.after(":").ty())) {
                    self.values.insert(name, self.function.add_parameter(self.block, ty, self.function.span));
                }
                self.function[self.block].unrolling = match self.eat("unroll").then(|| self.next()) {
                    Some("by") => Unrolling::By(self.enclosed(Self::small)),
                    asked => asked
                        .and_then(|word| named(word, [Unrolling::Full, Unrolling::Never]))
                        .unwrap_or_default(),
                };
                self.after(":");
            }
            word if numbered(word, "v").is_some() => {
                let ty = if self.eat(":") { self.ty() } else { Type::VOID };
                let name = self.after("=").next();
                let value = self.instruction(name, ty);
                self.values.insert(word, value);
            }
            name => _ = self.instruction(name, Type::VOID),
        }
    }

    fn instruction(&mut self, name: &str, ty: Type) -> Value {
        let (op, arguments) = if name == "gather" {
            let (gather, sources) = Gather::new(self.until("\n", Self::run));
            (Op::Gather(gather), sources.into_vec())
        } else {
            (self.op(name, ty), self.until("\n", Self::value))
        };
        let value = self.function.define(op, &arguments, ty, self.function.span);
        self.function[self.block].body.push(value);
        value
    }

    fn op(&mut self, name: &str, ty: Type) -> Op {
        use super::{Elementary::*, FloatComparison as Float, Intrinsic::*, Modular};
        let (name, signed) =
            name.split_once('.').map_or((name, false), |(name, sign)| (name, sign == "signed"));
        let rows = |this: &mut Self| this.after("[").until("]", |this| number(this.next()));
        let found = match name {
            "divide" => Some(Op::Divide { signed }),
            "remainder" => Some(Op::Remainder { signed }),
            "word_to_float" => Some(Op::WordToFloat { signed }),
            "float_to_word" => Some(Op::FloatToWord { signed }),
            "add_lanes" => Some(Op::AddLanes(self.enclosed(Self::small))),
            "subtract_lanes" => Some(Op::SubtractLanes(self.enclosed(Self::small))),
            "result" => Some(Op::Result(self.enclosed(Self::small))),
            "native" => Some(Op::Native(super::NativeId(self.enclosed(Self::small)))),
            "power" => Some(Op::Power(number(self.enclosed(Self::next)))),
            "copy" => Some(Op::Copy(self.enclosed(Self::shape))),
            "trap_if" => Some(Op::TrapIf(self.trap())),
            "call" => Some(self.next()).map(|callee| Op::Call(self.callees[callee])),
            "formula" => Some(self.enclosed(Self::next))
                .and_then(|name| self.formulas.iter().find(|it| it.name() == name))
                .cloned()
                .map(Op::Formula),
            "elementary" => named(self.enclosed(Self::next), [Sin, Cos, Exp, Ln]).map(Op::Elementary),
            "float_compare" => {
                named(self.enclosed(Self::next), [Float::Equal, Float::Less, Float::LessOrEqual])
                    .map(Op::FloatCompare)
            }
            "intrinsic" => {
                let all = [Index, Hide, Opaque, Scan, LittleEndian, Reveal, Differ, Pack, Lane];
                named(self.enclosed(Self::next), all).map(Op::Intrinsic)
            }
            "modular" => {
                let (kind, modulus) = self.enclosed(|this| (this.next(), number(this.next())));
                named(kind, [Modular::Add, Modular::Subtract, Modular::Multiply])
                    .map(|kind| Op::Modular(kind, modulus))
            }
            "matrix" => self.enclosed(|this| {
                let (polynomial, rows) = (this.small() as u16, this.after("[").until("]", rows));
                let rows = rows.iter().map(|row| row.iter().flat_map(u8::try_from).collect()).collect();
                Some(Op::Matrix(Arc::new(super::Matrix { rows, polynomial })))
            }),
            "sbox" | "array" => {
                let (lanes, input) = (self.after("(").until(")", rows), self.words[self.words.len() - 1]);
                let (input_bits, input) = (lanes[0].len().ilog2(), (self.value(), self.words.push(input)).0);
                let output_bits = ty.bits() / (self.function.bits(input) / input_bits);
                Some(Op::Sbox(Arc::new(Table { input_bits, output_bits, lanes, is_array: name == "array" })))
            }
            _ => named(name, COMPARISONS).map(Op::Compare).or_else(|| named(name, PLAIN)),
        };
        found.unwrap_or_else(|| panic!("`{name}` is no operation"))
    }

    fn run(&mut self) -> Run<Value> {
        let source = self.value();
        match self.eat("[").then(|| (self.small(), self.after("..").small(), self.eat("]"))) {
            Some((from, to, _)) => Run::of(source, from, to - from),
            None if self.function.small_constant(source) == Some(0) => Run::zeros(self.function.bits(source)),
            None => Run::of(source, 0, self.function.bits(source)),
        }
    }
}
