//! A builder that takes any operation on words of any width, and emits only what the machine has.
//!
//! A wide word is a gather of its limbs. Taking a limb out of it again gives that limb, so the
//! gather itself ends up unused.

use dashu_int::UBig;
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::{SmallVec, smallvec};

use super::fields::Subroutine;
use crate::backend::catalog::{Catalog, ConfigurationId, Native, Opcode};
use crate::data::bits;
use crate::diagnostics::Span;
use crate::ir::{
    BlockId, Builder, Comparison, Data, Exit, Formula, Function, FunctionId, Module, Op, Run, Type, Value,
};
use crate::machine::{Meaning, Page};
use crate::opt::{Parts, Simplifier};

/// What lasts from one function to the next.
pub struct Shared<'a, 'm> {
    pub catalog: &'a mut Catalog<'m>,
    /// Configurations for which no page is left.
    refused: &'a FxHashSet<ConfigurationId>,
    /// The result types of the module's functions, as they were.
    pub results: Vec<Vec<Type>>,
    pub first_subroutine: usize,
    pub subroutines: FxHashMap<Subroutine, FunctionId>,
    pub new_subroutines: Vec<Function>,
    pub in_subroutine: bool,
    pub first_table: usize,
    /// Whether anything in the program is `secret`, as the input of any S-box then may be.
    pub has_secrets: bool,
    /// Look-up tables that no unit holds.
    pub tables: Vec<Data>,
    /// The first operation that the machine cannot do.
    pub floating_point: Option<Span>,
    /// The unit that it needs, if a machine could have one.
    pub lacking: Option<Meaning>,
}

impl<'a, 'm> Shared<'a, 'm> {
    pub fn new(
        catalog: &'a mut Catalog<'m>,
        refused: &'a FxHashSet<ConfigurationId>,
        module: &Module,
    ) -> Self {
        Shared {
            catalog,
            refused,
            results: module.functions.iter().map(|function| function.results.clone()).collect(),
            first_subroutine: module.functions.len(),
            subroutines: FxHashMap::default(),
            new_subroutines: Vec::new(),
            in_subroutine: false,
            first_table: module.data.len(),
            has_secrets: module.functions.iter().any(|function| !function.secret_parameters.is_empty()),
            tables: Vec::new(),
            floating_point: None,
            lacking: None,
        }
    }

    pub fn limb_types(&self, ty: Type) -> SmallVec<[Type; 2]> {
        if !ty.is_word() {
            return smallvec![ty];
        }
        pieces(ty.bits(), self.catalog.machine.word_bits).map(|(_, length)| Type::word(length)).collect()
    }
}

/// The start and the length of each piece of at most `size`, out of `total`.
pub fn pieces(total: u32, size: u32) -> impl DoubleEndedIterator<Item = (u32, u32)> {
    (0..total.div_ceil(size)).map(move |piece| (piece * size, size.min(total - piece * size)))
}

pub struct Expander<'e, 'g, 'a, 'm> {
    pub new: &'e mut Simplifier<'g>,
    pub shared: &'e mut Shared<'a, 'm>,
}

impl Builder for Expander<'_, '_, '_, '_> {
    fn function(&self) -> &Function {
        self.new.function()
    }

    fn function_mut(&mut self) -> &mut Function {
        self.new.function_mut()
    }

    fn position(&self) -> (BlockId, Span) {
        self.new.position()
    }

    fn exit(&mut self, exit: Exit) {
        self.new.exit(exit);
    }

    fn emit(&mut self, op: Op, arguments: &[Value], ty: Type) -> Value {
        if op.is_pure() && arguments.iter().all(|&argument| self.known(argument).is_some()) {
            return self.new.emit(op, arguments, ty);
        }
        match (&op, arguments) {
            (Op::Gather(gather), _) => self.rearrange(gather.runs_of(arguments).collect()),
            (Op::Select, &[condition, a, b]) if ty == Type::COMPLEX => self.select_pair(condition, a, b),
            (Op::Store, &[_, value]) if self.ty(value) == Type::COMPLEX => self.new.emit(op, arguments, ty),
            (Op::And | Op::Or | Op::Xor, &[a, b]) => {
                self.word_by_word(a, b, |this, a, b| this.new.binary(op.clone(), a, b))
            }
            (Op::Select, &[condition, a, b]) => {
                self.word_by_word(a, b, |this, a, b| this.select_word(condition, a, b))
            }
            (Op::Add | Op::Subtract, &[a, b]) => self.add_or_subtract(&op, a, b),
            (Op::AddLanes(_) | Op::SubtractLanes(_), &[a, b]) => self.in_lanes(&op, a, b),
            (Op::Compare(comparison), &[a, b]) => self.compare_words(*comparison, a, b),
            (Op::Multiply | Op::MultiplyWide, &[a, b]) => self.product(a, b, ty.bits()),
            (Op::CarrylessMultiply, &[a, b]) => self.carryless_product(a, b, ty.bits()),
            (Op::Divide { signed }, &[a, b]) => self.divide(a, b, *signed).0,
            (Op::Remainder { signed }, &[a, b]) => self.divide(a, b, *signed).1,
            (Op::Modular(kind, modulus), &[a, b]) => self.modular(*kind, a, b, modulus),
            (Op::ShiftLeft | Op::ShiftRight | Op::ShiftRightSigned, &[a, count]) => self.shift(&op, a, count),
            (Op::RotateLeft | Op::RotateRight, &[a, count]) => self.rotate(&op, a, count),
            (Op::SignExtend, &[a]) => self.sign_extend(a, ty.bits()),
            (Op::CountOnes, &[a]) => self.count_ones(a),
            (Op::LeadingZeros, &[a]) => self.leading_zeros(a),
            (Op::Sbox(table), &[a]) => self.substitute(table, a),
            (Op::Matrix(matrix), &[a]) => self.multiply_bytes(matrix, a),
            (Op::Formula(formula), _) => self.custom_instruction(formula, arguments),
            (Op::Load, &[pointer]) if ty.is_word() => self.load_pieces(pointer, ty),
            (Op::Store, &[pointer, value]) => self.store_pieces(pointer, value),
            (Op::Copy(element), &[to, from, count]) => self.copy(to, from, count, element.size() as u32),
            (Op::Fill, &[to, value, count]) => self.fill(to, value, count),
            _ => self.new.emit(op, arguments, ty),
        }
    }
}

impl Expander<'_, '_, '_, '_> {
    pub fn word_bits(&self) -> u32 {
        self.shared.catalog.machine.word_bits
    }

    pub fn has(&self, meaning: Meaning) -> bool {
        self.shared.catalog.has(meaning)
    }

    pub fn known(&self, value: Value) -> Option<UBig> {
        self.function().constant(value).cloned()
    }

    /// The bits up to the highest that may be one.
    pub fn significant(&self, value: Value) -> u32 {
        bits::length(self.new.possible(value))
    }

    pub fn zero(&mut self, bits: u32) -> Value {
        self.constant(Type::word(bits), 0u8)
    }

    pub fn whole(&mut self, limbs: &[Value]) -> Value {
        if let [only] = limbs { *only } else { self.join(limbs) }
    }

    pub fn limbs(&mut self, value: Value) -> Parts {
        if self.bits(value) <= self.word_bits() || !self.ty(value).is_word() {
            return smallvec![value];
        }
        pieces(self.bits(value), self.word_bits())
            .map(|(from, length)| self.extract(value, from, length))
            .collect()
    }

    /// `value` in pieces of `size` bits, the last extended with zeros.
    pub fn split(&mut self, value: Value, size: u32) -> Vec<Value> {
        pieces(self.bits(value), size)
            .map(|(from, length)| self.gather([Run::of(value, from, length), Run::zeros(size - length)]))
            .collect()
    }

    pub fn words(&mut self, value: Value) -> Vec<Value> {
        self.split(value, self.word_bits())
    }

    /// `pieces` joined, and cut or extended to `bits`.
    pub fn assemble(&mut self, pieces: &[Value], bits: u32) -> Value {
        let whole = pieces.iter().map(|&piece| Run::of(piece, 0, self.bits(piece)));
        let runs: Vec<_> = Run::slice(whole.chain([Run::zeros(bits)]), 0, bits).collect();
        self.gather(runs)
    }

    /// `value` moved up by `count` bits, or down if it is negative, in a word of `bits`.
    pub fn shifted(&mut self, value: Value, count: i64, bits: u32) -> Value {
        let (up, down) = (count.max(0) as u32, (-count).max(0) as u32);
        let runs = [Run::zeros(up), Run::of(value, 0, self.bits(value)), Run::zeros(down + bits)];
        self.gather(Run::slice(runs, down, bits))
    }

    /// Joins the operands pairwise, so that the longest path is short.
    pub fn combine(&mut self, op: &Op, mut operands: Vec<Value>, bits: u32) -> Value {
        operands.retain(|&operand| self.significant(operand) > 0);
        while operands.len() > 1 {
            let pair =
                |pair: &[Value]| if let &[a, b] = pair { self.binary(op.clone(), a, b) } else { pair[0] };
            operands = operands.chunks(2).map(pair).collect();
        }
        operands.pop().unwrap_or_else(|| self.zero(bits))
    }

    /// The operation with this meaning and this page, if the machine has it and a page is left.
    pub fn opcode(&mut self, meaning: Meaning, page: Option<Page>) -> Option<Opcode> {
        let operation = self.shared.catalog.find(meaning)?;
        let opcode =
            page.map_or(operation.into(), |page| self.shared.catalog.configured(operation, vec![page]));
        opcode.configuration.is_none_or(|id| !self.shared.refused.contains(&id)).then_some(opcode)
    }

    /// Runs `opcode` on words, of which only the bits of `reads` matter. Its result has zeros above `bits`.
    pub fn native(&mut self, opcode: Opcode, reads: Option<u32>, words: &[Value], bits: u32) -> Value {
        let native = self.shared.catalog.natives.add(Native { opcode, reads });
        self.new.emit(Op::Native(native), words, Type::word(bits))
    }

    fn custom_instruction(&mut self, formula: &Formula, arguments: &[Value]) -> Value {
        let mut known = self.shared.catalog.machine.formulas();
        let (meaning, _) = known.find(|(_, own)| ***own == *formula).expect("it came from this machine");
        let (shape, mut words) = (meaning.shape(), Vec::new());
        for (&argument, count) in arguments.iter().zip(shape.sources) {
            let whole = self.assemble(&[argument], u32::from(count) * self.word_bits());
            words.extend(self.words(whole));
        }
        let opcode = self.shared.catalog.required(meaning).into();
        let result = self.native(opcode, None, &words, u32::from(shape.result_words) * self.word_bits());
        self.assemble(&[result], formula.ty().bits())
    }

    /// Emits a loop that runs `body` on the carried values until the condition that it gives is false.
    pub fn repeat(
        &mut self,
        initial: &[Value],
        body: impl FnOnce(&mut Expander, &[Value]) -> (Vec<Value>, Value),
    ) -> Vec<Value> {
        let limbs: Vec<Parts> = initial.iter().map(|&value| self.limbs(value)).collect();
        let regroup = |this: &mut Expander, mut flat: &[Value]| -> Vec<Value> {
            limbs.iter().map(|parts| this.whole(flat.split_off(..parts.len()).unwrap_or_default())).collect()
        };
        let flat: Vec<Value> = limbs.iter().flatten().copied().collect();
        let shared = &mut *self.shared;
        let last = self.new.repeat(&flat, |new, carried| {
            let mut this = Expander { new, shared };
            let carried = regroup(&mut this, carried);
            let (next, again) = body(&mut this, &carried);
            (next.into_iter().flat_map(|value| this.limbs(value)).collect(), again)
        });
        regroup(self, &last)
    }

    /// Runs `body` on the carried values `trips` times, which is at least once.
    pub fn repeat_times(
        &mut self,
        trips: u32,
        initial: &[Value],
        body: impl FnOnce(&mut Expander, &[Value]) -> Vec<Value>,
    ) -> Vec<Value> {
        let done = self.zero(self.word_bits());
        let mut last = self.repeat(&[initial, &[done]].concat(), |this, carried| {
            let mut next = body(this, &carried[..initial.len()]);
            let done = this.binary_constant(Op::Add, carried[initial.len()], 1u8);
            let trips = this.constant(this.ty(done), trips);
            next.push(done);
            (next, this.compare(Comparison::NotEqual, done, trips))
        });
        last.pop();
        last
    }

    pub fn when(&mut self, condition: Value, body: impl FnOnce(&mut Expander)) {
        let shared = &mut *self.shared;
        self.new.when(condition, |new| body(&mut Expander { new, shared }));
    }

    fn rearrange(&mut self, runs: Vec<Run<Value>>) -> Value {
        let is_wide =
            |run: &Run<Value>| run.source.is_some_and(|source| self.bits(source) > self.word_bits());
        let opened = runs
            .into_iter()
            .flat_map(|run| if is_wide(&run) { self.function().origins(run) } else { vec![run] });
        let opened: Vec<_> = opened.collect();
        self.new.gather(opened)
    }

    fn word_by_word(
        &mut self,
        a: Value,
        b: Value,
        apply: impl Fn(&mut Self, Value, Value) -> Value,
    ) -> Value {
        let pairs = self.words(a).into_iter().zip(self.words(b));
        let words: Vec<Value> = pairs.map(|(a, b)| apply(self, a, b)).collect();
        self.assemble(&words, self.bits(a))
    }

    fn select_word(&mut self, condition: Value, if_true: Value, if_false: Value) -> Value {
        if self.has(Meaning::Select) {
            return self.new.select(condition, if_true, if_false);
        }
        let mask = self.spread(condition, self.word_bits());
        let difference = self.binary(Op::Xor, if_true, if_false);
        let change = self.binary(Op::And, difference, mask);
        self.binary(Op::Xor, if_false, change)
    }

    /// A word of `bits` copies of one bit.
    pub fn spread(&mut self, bit: Value, bits: u32) -> Value {
        let (zero, one) = (self.zero(self.word_bits()), self.resize(bit, self.word_bits()));
        let mask = self.binary(Op::Subtract, zero, one);
        self.assemble(&vec![mask; bits.div_ceil(self.word_bits()) as usize], bits)
    }
}
