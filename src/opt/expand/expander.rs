//! A builder that takes any operation on words of any width, and emits only what the target has.
//!
//! On a target with limbs, a wide word is a gather of them. Taking a limb out of it again gives that limb, so the
//! gather itself ends up unused.

use std::rc::Rc;
use std::sync::Arc;

use dashu_int::UBig;
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

use super::circuits::Circuit;
use crate::data::bits;
use crate::diagnostics::Span;
use crate::ir::{
    BlockId, Builder, Comparison, Data, Exit, Function, FunctionId, Op, Run, Scalar, Table, Type, Value,
};
use crate::opt::rewrite::Parts;
use crate::opt::simplify::Simplifier;
use crate::opt::target::{Operations, Target};

/// The part of a target that emits its own operations.
pub trait Instructions: Sized {
    /// An operation that the target does in one step, or in a way of its own. It is asked for whole tables, field
    /// operations and custom instructions, and for the steps of all else: one wide sum, a product of two digits.
    fn unit(code: &mut Expander<Self>, op: &Op, arguments: &[Value], ty: Type) -> Option<Value>;

    /// An operation on floats, whose first argument had the type `operand`. With `None` it only moves bits.
    fn on_floats(
        code: &mut Expander<Self>,
        op: &Op,
        arguments: &[Value],
        operand: Type,
        ty: Type,
    ) -> Option<Value>;
}

/// What lasts from one function to the next.
pub struct Shared<T> {
    pub own: T,
    pub target: Target,
    /// Whether anything in the program is `secret`, as the input of any S-box then may be.
    pub has_secrets: bool,
    pub data: Vec<Data>,
    /// The result types of the module's functions, as they were.
    pub(super) results: Vec<Vec<Type>>,
    /// They follow the module's functions. Each is known by its operation, and the types of its arguments and result.
    pub(super) subroutines: Vec<Function>,
    pub(super) known: FxHashMap<(Op, Vec<Type>, Type), FunctionId>,
    pub(super) circuits: FxHashMap<Arc<Table>, Option<Rc<Circuit>>>,
    /// How many subroutines are being built.
    pub(super) depth: u32,
    /// Whether the module's field arithmetic is too much to be written out wherever it is used.
    pub(super) shares_fields: bool,
    /// For the limbs of a sum in a field, in the function at hand, that sum before it was reduced.
    pub(super) unreduced: FxHashMap<Parts, Value>,
}

impl<T> Shared<T> {
    /// The type that holds the bits of a scalar.
    pub fn holder(&self, ty: Type) -> Type {
        let has = &self.target.has;
        match ty.scalar {
            Scalar::Void | Scalar::Pointer => ty,
            _ if ty.is_float() && has.any_width || ty == Type::COMPLEX && has.pairs => ty,
            _ => Type::word(ty.bits()),
        }
    }

    pub(super) fn limb_types(&self, ty: Type) -> SmallVec<[Type; 2]> {
        match self.holder(ty) {
            whole if !whole.is_word() || self.target.has.any_width => smallvec![whole],
            whole => {
                pieces(whole.bits(), self.target.word_bits).map(|(_, length)| Type::word(length)).collect()
            }
        }
    }
}

/// The start and the length of each piece of at most `size`, out of `total`.
pub fn pieces(total: u32, size: u32) -> impl DoubleEndedIterator<Item = (u32, u32)> {
    (0..total.div_ceil(size)).map(move |piece| (piece * size, size.min(total - piece * size)))
}

pub struct Expander<'e, 'g, T> {
    pub new: &'e mut Simplifier<'g>,
    pub shared: &'e mut Shared<T>,
}

impl<T: Instructions> Builder for Expander<'_, '_, T> {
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
        if let Some(field) = ty.field() {
            return self.in_field(&op, field, arguments, ty);
        }
        if op.is_pure() && arguments.iter().all(|&argument| self.function().constant(argument).is_some()) {
            return self.new.emit(op, arguments, ty);
        }
        let (operand, operation) =
            (arguments.first().map_or(ty, |&first| self.ty(first)), (&op, arguments, ty));
        let has_floats = ty.is_float() || arguments.iter().any(|&argument| self.ty(argument).is_float());
        let is_whole = matches!(
            op,
            Op::AddLanes(_) | Op::SubtractLanes(_) | Op::Modular(..) | Op::Sbox(_) | Op::Formula(_)
        );
        match (&op, arguments) {
            _ if has_floats && let Some(result) = T::on_floats(self, &op, arguments, operand, ty) => result,
            _ if (is_whole || self.has().any_width)
                && let Some(result) = T::unit(self, &op, arguments, ty) =>
            {
                result
            }
            (Op::Gather(gather), _) => self.rearrange(gather.runs_of(arguments).collect()),
            (Op::And | Op::Or | Op::Xor, &[a, b]) => {
                self.word_by_word(a, b, |this, a, b| this.new.binary(op.clone(), a, b))
            }
            (Op::Select, &[condition, a, b]) => {
                self.word_by_word(a, b, |this, a, b| this.select_word(condition, a, b))
            }
            (Op::Add | Op::Subtract, &[a, b]) => self.add_or_subtract(&op, a, b),
            (Op::Compare(comparison), &[a, b]) => self.compare_words(*comparison, a, b),
            (Op::Multiply | Op::MultiplyWide, &[a, b]) => self.product(a, b, ty.bits()),
            (Op::CarrylessMultiply, &[a, b]) => self.carryless_product(a, b, ty.bits()),
            (Op::Divide { .. } | Op::Remainder { .. }, &[a, b]) => self.divide(&op, a, b),
            (Op::Modular(kind, modulus), _) => self.subroutine("modular", operation, false, |this, sides| {
                this.modular(*kind, sides[0], sides[1], modulus)
            }),
            (Op::ShiftLeft | Op::ShiftRight | Op::ShiftRightSigned, &[a, count]) => self.shift(&op, a, count),
            (Op::RotateLeft | Op::RotateRight, &[a, count]) => self.rotate(&op, a, count),
            (Op::SignExtend, &[a]) => self.sign_extend(a, ty.bits()),
            (Op::CountOnes, &[a]) => self.count_ones(a),
            (Op::LeadingZeros, _) => {
                self.subroutine("leading_zeros", operation, false, |this, a| this.leading_zeros(a[0]))
            }
            (Op::Sbox(table), &[a]) if self.shared.has_secrets && self.bits(a) > table.input_bits => {
                self.subroutine("sbox", operation, false, |this, a| this.substitute(table, a[0]))
            }
            (Op::Sbox(table), &[a]) => self.substitute(table, a),
            (Op::Matrix(matrix), _) => {
                self.subroutine("gf_matrix", operation, false, |this, a| this.multiply_bytes(matrix, a[0]))
            }
            (Op::Load, &[pointer]) if ty.is_word() => self.load_pieces(pointer, ty),
            (Op::Store, &[pointer, value]) if self.ty(value).is_word() => self.store_pieces(pointer, value),
            (Op::Copy(element), &[to, from, count]) => self.copy(to, from, count, element.size() as u32),
            (Op::Fill, &[to, value, count]) => self.fill(to, value, count),
            (Op::FromField | Op::Declassify, &[word]) => word,
            _ => self.new.emit(op, arguments, ty),
        }
    }
}

impl<T: Instructions> Expander<'_, '_, T> {
    pub fn target(&self) -> &Target {
        &self.shared.target
    }

    pub fn has(&self) -> &Operations {
        &self.target().has
    }

    pub fn word_bits(&self) -> u32 {
        self.target().word_bits
    }

    /// The width at which counting is cheapest.
    pub fn count_bits(&self) -> u32 {
        if self.has().any_width { 32 } else { self.word_bits() }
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

    pub fn top_bit(&mut self, value: Value) -> Value {
        self.extract(value, self.bits(value) - 1, 1)
    }

    pub fn whole(&mut self, limbs: &[Value]) -> Value {
        if let [only] = limbs { *only } else { self.join(limbs) }
    }

    pub fn limbs(&mut self, value: Value) -> Parts {
        if self.bits(value) <= self.word_bits() || !self.ty(value).is_word() || self.has().any_width {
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

    /// Emits what `body` makes of the arguments, cut to the result's width. That is a call of a function which all such
    /// operations share, if the target can make one, and either the body `is_long` or the target inlines by itself.
    pub fn subroutine(
        &mut self,
        name: &str,
        (op, arguments, ty): (&Op, &[Value], Type),
        is_long: bool,
        body: impl FnOnce(&mut Expander<T>, &[Value]) -> Value,
    ) -> Value {
        let fitted = |this: &mut Expander<T>, arguments: &[Value]| {
            let result = body(this, arguments);
            this.resize(result, ty.bits())
        };
        if self.shared.depth >= self.has().subroutine_depth || !is_long && !self.has().any_width {
            return fitted(self, arguments);
        }
        let signature =
            (op.clone(), arguments.iter().map(|&argument| self.ty(argument)).collect::<Vec<_>>(), ty);
        let results = self.shared.limb_types(ty);
        if !self.shared.known.contains_key(&signature) {
            let shell = Function {
                name: name.to_owned(),
                span: self.new.span.before(),
                results: results.to_vec(),
                ..Function::default()
            };
            let mut new = Simplifier::new(shell, self.new.globals);
            let mut inner = Expander { new: &mut new, shared: self.shared };
            let limbs = signature.1.iter().map(|&ty| {
                let types = inner.shared.limb_types(ty).into_iter();
                types.map(|ty| inner.new.add_parameter(Function::ENTRY, ty)).collect::<Parts>()
            });
            let parameters: Vec<Value> =
                limbs.collect::<Vec<_>>().iter().map(|limbs| inner.whole(limbs)).collect();
            inner.shared.depth += 1;
            let result = fitted(&mut inner, &parameters);
            inner.shared.depth -= 1;
            let returned = inner.limbs(result).into_vec();
            new.exit(Exit::Return(returned));
            let Shared { results, subroutines, known, .. } = self.shared;
            known.insert(signature.clone(), (results.len() + subroutines.len()).into());
            subroutines.push(new.finish());
        }
        let limbs: Vec<Value> = arguments.iter().flat_map(|&argument| self.limbs(argument)).collect();
        let returned = self.new.call(self.shared.known[&signature], &limbs, &results);
        self.whole(&returned)
    }

    /// Emits a loop that runs `body` on the carried values until the condition that it gives is false.
    pub fn repeat(
        &mut self,
        initial: &[Value],
        body: impl FnOnce(&mut Expander<T>, &[Value]) -> (Vec<Value>, Value),
    ) -> Vec<Value> {
        let limbs: Vec<Parts> = initial.iter().map(|&value| self.limbs(value)).collect();
        let regroup = |this: &mut Expander<T>, mut flat: &[Value]| -> Vec<Value> {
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
        body: impl FnOnce(&mut Expander<T>, &[Value]) -> Vec<Value>,
    ) -> Vec<Value> {
        let done = self.zero(self.count_bits());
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

    pub fn when(&mut self, condition: Value, body: impl FnOnce(&mut Expander<T>)) {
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
        if self.has().select {
            return self.new.select(condition, if_true, if_false);
        }
        let mask = self.spread(condition, self.word_bits());
        let difference = self.binary(Op::Xor, if_true, if_false);
        let change = self.binary(Op::And, difference, mask);
        self.binary(Op::Xor, if_false, change)
    }

    /// A word of `bits` copies of one bit.
    pub fn spread(&mut self, bit: Value, bits: u32) -> Value {
        let (zero, one) = (self.zero(self.count_bits()), self.resize(bit, self.count_bits()));
        let mask = self.binary(Op::Subtract, zero, one);
        self.assemble(&vec![mask; bits.div_ceil(self.count_bits()) as usize], bits)
    }
}
