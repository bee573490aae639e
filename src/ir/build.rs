//! Appending instructions to a function.

use dashu_int::UBig;

use super::types::Type;
use super::{BlockId, Comparison, Edge, Exit, Function, Gather, Intrinsic, Op, Run, Value};
use crate::data::bits;
use crate::diagnostics::Span;

/// Adds instructions at the end of the current block. An implementation may hand back an equal
/// value in place of a new instruction.
pub trait Builder {
    fn function(&self) -> &Function;

    fn function_mut(&mut self) -> &mut Function;

    /// The block that is being filled, and the span that new instructions get.
    fn position(&self) -> (BlockId, Span);

    fn emit(&mut self, op: Op, arguments: &[Value], ty: Type) -> Value {
        self.append(op, arguments, ty)
    }

    /// Adds exactly this instruction.
    fn append(&mut self, op: Op, arguments: &[Value], ty: Type) -> Value {
        let (block, span) = self.position();
        let function = self.function_mut();
        let value = function.define(op, arguments, ty, span);
        if !function[value].op.is_floating() {
            function[block].body.push(value);
        }
        value
    }

    /// Ends the current block.
    fn exit(&mut self, exit: Exit) {
        let (block, span) = self.position();
        let block = &mut self.function_mut()[block];
        (block.exit, block.exit_span) = (exit, span);
    }

    fn jump(&mut self, target: BlockId, arguments: Vec<Value>) {
        self.exit(Exit::Jump(Edge { target, arguments }));
    }

    fn ty(&self, value: Value) -> Type {
        self.function()[value].ty
    }

    fn bits(&self, value: Value) -> u32 {
        self.ty(value).bits()
    }

    /// The constant with the low bits of `value`.
    fn constant(&mut self, ty: Type, value: impl Into<UBig>) -> Value {
        self.emit(Op::Constant(bits::truncate(value.into(), ty.bits())), &[], ty)
    }

    fn index(&mut self, value: u32) -> Value {
        self.constant(Type::INDEX, value)
    }

    /// An operation whose result has the type of `a`.
    fn binary(&mut self, op: Op, a: Value, b: Value) -> Value {
        let ty = self.ty(a);
        self.emit(op, &[a, b], ty)
    }

    /// An operation on `a` and a constant of its type.
    fn binary_constant(&mut self, op: Op, a: Value, b: impl Into<UBig>) -> Value {
        let b = self.constant(self.ty(a), b);
        self.binary(op, a, b)
    }

    fn not(&mut self, value: Value) -> Value {
        self.binary_constant(Op::Xor, value, bits::ones(self.bits(value)))
    }

    fn compare(&mut self, comparison: Comparison, a: Value, b: Value) -> Value {
        self.emit(Op::Compare(comparison), &[a, b], Type::BOOL)
    }

    fn select(&mut self, condition: Value, if_true: Value, if_false: Value) -> Value {
        let ty = self.ty(if_true);
        self.emit(Op::Select, &[condition, if_true, if_false], ty)
    }

    /// The word that `runs` make, least significant first.
    fn gather(&mut self, runs: impl IntoIterator<Item = Run<Value>>) -> Value {
        let (gather, arguments) = Gather::new(runs);
        let ty = Type::word(gather.bits());
        self.emit(Op::Gather(gather), &arguments, ty)
    }

    fn extract(&mut self, value: Value, from: u32, length: u32) -> Value {
        self.gather([Run::of(value, from, length)])
    }

    /// Words joined, the first least significant.
    fn join(&mut self, words: &[Value]) -> Value {
        let runs: Vec<_> = words.iter().map(|&word| Run::of(word, 0, self.bits(word))).collect();
        self.gather(runs)
    }

    /// `value` truncated, or extended with zeros.
    fn resize(&mut self, value: Value, bits: u32) -> Value {
        let from = self.bits(value);
        if from == bits {
            return value;
        }
        self.gather([Run::of(value, 0, from.min(bits)), Run::zeros(bits.saturating_sub(from))])
    }

    /// `value` truncated, or extended with its sign.
    fn resize_signed(&mut self, value: Value, bits: u32) -> Value {
        if bits > self.bits(value) {
            self.emit(Op::SignExtend, &[value], Type::word(bits))
        } else {
            self.resize(value, bits)
        }
    }

    fn offset(&mut self, pointer: Value, bytes: u32) -> Value {
        if bytes == 0 {
            return pointer;
        }
        let bytes = self.index(bytes);
        self.binary(Op::Offset, pointer, bytes)
    }

    fn load(&mut self, pointer: Value, ty: Type) -> Value {
        self.emit(Op::Load, &[pointer], ty)
    }

    fn store(&mut self, pointer: Value, value: Value) {
        self.emit(Op::Store, &[pointer, value], Type::VOID);
    }

    /// One whose result has the type of its only argument.
    fn intrinsic(&mut self, intrinsic: Intrinsic, value: Value) -> Value {
        let ty = self.ty(value);
        self.emit(Op::Intrinsic(intrinsic), &[value], ty)
    }

    /// Calls a function whose results have these types.
    fn call(&mut self, callee: super::FunctionId, arguments: &[Value], results: &[Type]) -> Vec<Value> {
        let call = self.emit(Op::Call(callee), arguments, Type::VOID);
        (0..).zip(results).map(|(position, &ty)| self.emit(Op::Result(position), &[call], ty)).collect()
    }
}

/// Adds code to the end of a block.
pub struct Appender<'a> {
    pub function: &'a mut Function,
    pub block: BlockId,
    pub span: Span,
}

impl Builder for Appender<'_> {
    fn function(&self) -> &Function {
        self.function
    }

    fn function_mut(&mut self) -> &mut Function {
        self.function
    }

    fn position(&self) -> (BlockId, Span) {
        (self.block, self.span)
    }
}
