//! Finds, reads and writes places, with the checks on their indices.

use super::lowerer::Lowerer;
use crate::data::{self, TrapKind, bits};
use crate::ir::{Builder, Comparison, Op, Run, Type, Value};
use crate::sema::tree::{End, Expr, Part, Place, Root, Step, part_of};

#[derive(Clone, Copy)]
pub(super) enum Location {
    /// A scalar that is not in memory, and is never written.
    Value(Value),
    Memory(Value),
    /// The pointer and the length.
    Slice(Value, Value),
    /// A piece of a scalar of the type `whole`, which is read and written as one.
    Piece {
        pointer: Value,
        whole: Type,
        piece: Piece,
    },
}

#[derive(Clone, Copy)]
pub(super) enum Piece {
    Bits { start: Value, length: u32 },
    Complex { imaginary: bool },
}

impl Location {
    pub(super) fn of(operand: Value, ty: &data::Type) -> Location {
        if ty.bits().is_some() { Location::Value(operand) } else { Location::Memory(operand) }
    }

    pub(super) fn pointer(self) -> Value {
        match self {
            Location::Memory(pointer) | Location::Slice(pointer, _) => pointer,
            _ => unreachable!("only a scalar can be outside memory, and it is never written there"),
        }
    }
}

impl<'a> Lowerer<'a> {
    pub(super) fn locate(&mut self, place: &'a Place) -> Location {
        match &place.root {
            Root::Local(local) => self.follow(self.homes[local], &self.locals[local.0].ty, &place.steps),
            Root::Temporary(value) => {
                let operand = self.operand(value, place.span);
                self.follow(Location::of(operand, &value.ty), &value.ty, &place.steps)
            }
        }
    }

    /// A temporary that is borrowed with `&mut` needs memory of its own.
    pub(super) fn locate_to_write(&mut self, place: &'a Place) -> Location {
        let Root::Temporary(value) = &place.root else { return self.locate(place) };
        let slot = self.fresh(value);
        self.follow(Location::Memory(slot), &value.ty, &place.steps)
    }

    /// The pointer to an array or a slice, and its length.
    pub(super) fn elements(&mut self, place: &'a Place) -> (Value, Value) {
        let location = self.locate(place);
        self.extent(location, &place.ty)
    }

    pub(super) fn extent(&mut self, location: Location, ty: &data::Type) -> (Value, Value) {
        match (location, ty) {
            (Location::Slice(pointer, length), _) => (pointer, length),
            (_, data::Type::Array(_, length)) => (location.pointer(), self.index(*length)),
            _ => unreachable!("the checker allows only an array or a slice here"),
        }
    }

    fn follow(&mut self, mut location: Location, mut ty: &'a data::Type, steps: &'a [Step]) -> Location {
        for step in steps {
            location = self.at(step.span, |this| this.step(location, ty, step));
            ty = &step.ty;
        }
        location
    }

    fn step(&mut self, from: Location, ty: &data::Type, step: &'a Step) -> Location {
        match &step.part {
            Part::Member(position) => {
                let offset = part_of(ty, *position).map_or(0, |(_, offset)| offset);
                Location::Memory(self.offset(from.pointer(), offset as u32))
            }
            Part::Complex { imaginary } => self.piece(from, ty, Piece::Complex { imaginary: *imaginary }),
            Part::Bits { start, length } => {
                let width = self.index(ty.bits().unwrap_or(0));
                let start = self.window(start, *length, width);
                self.piece(from, ty, Piece::Bits { start, length: *length })
            }
            Part::Element(index) => {
                let (pointer, length) = self.extent(from, ty);
                let index = self.window(index, 1, length);
                Location::Memory(self.element(pointer, index, step.ty.size()))
            }
            Part::Window { start, length } => {
                let (pointer, available) = self.extent(from, ty);
                let start = self.window(start, *length, available);
                let stride = part_of(&step.ty, 1).map_or(0, |(_, offset)| offset);
                Location::Memory(self.element(pointer, start, stride))
            }
            Part::Range { start, end } => {
                let (pointer, available) = self.extent(from, ty);
                let (start, length) = self.range(start, end, available);
                Location::Slice(self.element(pointer, start, step.ty.size()), length)
            }
        }
    }

    fn piece(&mut self, from: Location, ty: &data::Type, piece: Piece) -> Location {
        match (from, piece) {
            (Location::Value(whole), _) => Location::Value(self.take(whole, piece)),
            (
                Location::Piece { pointer, whole, piece: Piece::Bits { start: outer, .. } },
                Piece::Bits { start, length },
            ) => Location::Piece {
                pointer,
                whole,
                piece: Piece::Bits { start: self.binary(Op::Add, outer, start), length },
            },
            _ => Location::Piece { pointer: from.pointer(), whole: self.scalar_type(ty), piece },
        }
    }

    /// The start of `length` items, checked to lie among `available`.
    fn window(&mut self, start: &'a Expr, length: u32, available: Value) -> Value {
        let start = self.value(start);
        if length == 1 {
            return self.checked(start, Comparison::Less, available);
        }
        let length = self.index(length);
        self.checked(length, Comparison::LessOrEqual, available);
        let last_start = self.binary(Op::Subtract, available, length);
        self.checked(start, Comparison::LessOrEqual, last_start)
    }

    /// The start and the length of a slice.
    fn range(&mut self, start: &'a Expr, end: &'a End, available: Value) -> (Value, Value) {
        let start = self.value(start);
        let end = match end {
            End::Open => available,
            End::Before(end) => {
                let end = self.value(end);
                self.checked(end, Comparison::LessOrEqual, available)
            }
            End::At(last) => {
                let last = self.window(last, 1, available);
                self.binary_constant(Op::Add, last, 1u8)
            }
            End::Length(length) => {
                let length = self.value(length);
                let start = self.checked(start, Comparison::LessOrEqual, available);
                let rest = self.binary(Op::Subtract, available, start);
                return (start, self.checked(length, Comparison::LessOrEqual, rest));
            }
        };
        let start = self.checked(start, Comparison::LessOrEqual, end);
        (start, self.binary(Op::Subtract, end, start))
    }

    /// A word of any width as a 32-bit index, after a trap unless it compares so with `limit`.
    fn checked(&mut self, index: Value, holds: Comparison, limit: Value) -> Value {
        let width = self.bits(index).max(32);
        let [wide_index, wide_limit] = [index, limit].map(|word| self.resize(word, width));
        let fails = self.compare(holds.opposite(), wide_limit, wide_index);
        self.trap_if(fails, TrapKind::OutOfBounds);
        self.resize(wide_index, 32)
    }

    /// The scalar at a location.
    pub(super) fn read(&mut self, location: Location, ty: &data::Type) -> Value {
        match location {
            Location::Value(value) => value,
            Location::Piece { pointer, whole, piece } => {
                let whole = self.load(pointer, whole);
                self.take(whole, piece)
            }
            _ => {
                let ty = self.scalar_type(ty);
                self.load(location.pointer(), ty)
            }
        }
    }

    pub(super) fn overwrite(&mut self, location: Location, operand: Value, ty: &data::Type) {
        let Location::Piece { pointer, whole, piece } = location else {
            return self.put(location.pointer(), operand, ty);
        };
        let old = self.load(pointer, whole);
        let new = match piece {
            Piece::Complex { imaginary } => {
                let kept = self.take(old, Piece::Complex { imaginary: !imaginary });
                self.emit(Op::MakeComplex, &if imaginary { [kept, operand] } else { [operand, kept] }, whole)
            }
            Piece::Bits { start, length } => self.insert(old, start, length, operand),
        };
        self.store(pointer, new);
    }

    fn take(&mut self, whole: Value, piece: Piece) -> Value {
        match piece {
            Piece::Complex { imaginary } => {
                self.emit(if imaginary { Op::ImaginaryPart } else { Op::RealPart }, &[whole], Type::F32)
            }
            Piece::Bits { start, length } => match self.fixed_start(whole, start, length) {
                Some(start) => self.extract(whole, start, length),
                None => {
                    let shifted = self.binary(Op::ShiftRight, whole, start);
                    self.resize(shifted, length)
                }
            },
        }
    }

    fn insert(&mut self, word: Value, start: Value, length: u32, field: Value) -> Value {
        let width = self.bits(word);
        if let Some(start) = self.fixed_start(word, start, length) {
            let end = start + length;
            return self.gather([
                Run::of(word, 0, start),
                Run::of(field, 0, length),
                Run::of(word, end, width - end),
            ]);
        }
        let (mask, field) = (self.constant(self.ty(word), bits::ones(length)), self.resize(field, width));
        let [mask, field] = [mask, field].map(|low| self.binary(Op::ShiftLeft, low, start));
        let others = self.not(mask);
        let kept = self.binary(Op::And, word, others);
        self.binary(Op::Or, kept, field)
    }

    /// A constant start may still be out of range, after a trap that always fires.
    fn fixed_start(&self, word: Value, start: Value, length: u32) -> Option<u32> {
        self.function().small_constant(start).filter(|&start| start.saturating_add(length) <= self.bits(word))
    }
}
