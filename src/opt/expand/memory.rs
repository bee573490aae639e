//! Loads, stores, copies and fills, in pieces that the target can move.

use super::expander::{Expander, Instructions, pieces};
use crate::ir::{Builder, Comparison, Op, Type, Value};

/// A copy or a fill of at most this many pieces needs no loop.
const STRAIGHT: u32 = 32;

/// The pieces that one trip of a loop moves, where the length allows.
const UNROLLED: u32 = 8;

impl<T: Instructions> Expander<'_, '_, T> {
    /// The widest access that divides `bytes`.
    fn piece_size(&self, bytes: u32) -> u32 {
        self.has().access_bytes.iter().copied().find(|&size| bytes.is_multiple_of(size)).unwrap_or(1)
    }

    pub fn load_pieces(&mut self, pointer: Value, ty: Type) -> Value {
        let size = self.piece_size(ty.size());
        let loaded = pieces(ty.bits(), 8 * size).map(|(from, length)| {
            let exact = Type::word(length);
            let ty = if self.piece_size(exact.size()) == exact.size() { exact } else { Type::word(8 * size) };
            let pointer = self.offset(pointer, from / 8);
            self.new.load(pointer, ty)
        });
        let loaded: Vec<Value> = loaded.collect();
        self.assemble(&loaded, ty.bits())
    }

    pub fn store_pieces(&mut self, pointer: Value, value: Value) -> Value {
        let bytes = self.ty(value).size();
        let (size, padded) = (self.piece_size(bytes), self.resize(value, 8 * bytes));
        for (position, piece) in (0..).zip(self.split(padded, 8 * size)) {
            let pointer = self.offset(pointer, position * size);
            self.new.store(pointer, piece);
        }
        pointer
    }

    pub fn copy(&mut self, to: Value, from: Value, count: Value, element_size: u32) -> Value {
        let bytes = self.binary_constant(Op::Multiply, count, element_size);
        let known = self.function().small_constant(bytes);
        let in_pairs = self.has().pairs && known.unwrap_or(element_size).is_multiple_of(8);
        let ty = if in_pairs {
            Type::COMPLEX
        } else {
            Type::word(8 * self.piece_size(known.unwrap_or(element_size)))
        };
        let size = ty.size();
        let move_pieces = |this: &mut Expander<T>, offset: Value, count: u32| {
            let [to, from] = [to, from].map(|pointer| this.binary(Op::Offset, pointer, offset));
            let loaded = (0..count).map(|piece| {
                let pointer = this.offset(from, piece * size);
                this.load(pointer, ty)
            });
            let loaded: Vec<Value> = loaded.collect();
            this.store_all(to, &loaded);
        };
        let is_straight = known.is_some_and(|bytes| bytes <= STRAIGHT * size);
        if is_straight || self.function().root(to) != self.function().root(from) {
            self.each_stretch(bytes, size, None, move_pieces);
        } else {
            // Within one object, start at the end that would otherwise be overwritten before it is read.
            let [to, from] = [to, from].map(|pointer| self.distance_from_root(pointer));
            let downwards = self.compare(Comparison::Less, from, to);
            self.each_stretch(bytes, size, Some(downwards), move_pieces);
        }
        to
    }

    pub fn fill(&mut self, to: Value, value: Value, count: Value) -> Value {
        let element_size = self.ty(value).size();
        let bytes = self.binary_constant(Op::Multiply, count, element_size);
        let widest = self.function().small_constant(bytes).map_or(1, |bytes| self.piece_size(bytes));
        let size = element_size.max(widest);
        let piece = if size == element_size {
            value
        } else {
            let element = self.resize(value, 8 * element_size);
            self.join(&vec![element; (size / element_size) as usize])
        };
        self.each_stretch(bytes, size, None, |this, offset, count| {
            let to = this.binary(Op::Offset, to, offset);
            this.store_all(to, &vec![piece; count as usize]);
        });
        to
    }

    fn store_all(&mut self, to: Value, pieces: &[Value]) {
        for (position, &piece) in (0..).zip(pieces) {
            let pointer = self.offset(to, position * self.ty(piece).size());
            self.store(pointer, piece);
        }
    }

    fn distance_from_root(&mut self, mut pointer: Value) -> Value {
        let mut steps = Vec::new();
        while let (Op::Offset, &[inner, step]) = self.function().parts(pointer) {
            steps.push(step);
            pointer = inner;
        }
        self.combine(&Op::Add, steps, 32)
    }

    /// Covers `bytes` with stretches of pieces of `size`, giving `visit` the offset and the pieces of each.
    fn each_stretch(
        &mut self,
        bytes: Value,
        size: u32,
        downwards: Option<Value>,
        visit: impl Fn(&mut Expander<T>, Value, u32),
    ) {
        let zero = self.index(0);
        let total = self.function().small_constant(bytes).map(|bytes| bytes / size);
        if let Some(total @ ..=STRAIGHT) = total {
            return visit(self, zero, total);
        }
        let count = total
            .and_then(|total| (1..=UNROLLED).rev().find(|&count| total.is_multiple_of(count)))
            .unwrap_or(1);
        let any = self.compare(Comparison::NotEqual, bytes, zero);
        self.when(any, |this| {
            this.repeat(&[zero], |this, done| {
                let next = this.binary_constant(Op::Add, done[0], count * size);
                let offset = downwards.map_or(done[0], |downwards| {
                    let from_end = this.binary(Op::Subtract, bytes, next);
                    this.select(downwards, from_end, done[0])
                });
                visit(this, offset, count);
                (vec![next], this.compare(Comparison::NotEqual, next, bytes))
            });
        });
    }
}
