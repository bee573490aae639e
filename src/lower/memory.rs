//! Moving and visiting values that are held in memory.

use super::lowerer::Lowerer;
use crate::data;
use crate::ir::{Builder, Op, Type, Value};

/// Work on up to this many scalars is written out, and work on more is a loop.
const MOST_WRITTEN_OUT: u64 = 64;

impl Lowerer<'_> {
    /// Writes an operand to memory, which it may overlap.
    pub(super) fn put(&mut self, destination: Value, operand: Value, ty: &data::Type) {
        let (element, count) = match ty {
            data::Type::Array(element, length) => (&**element, *length),
            data::Type::Record(_) => (ty, 1),
            _ => return self.store(destination, operand),
        };
        let count = self.index(count);
        self.copy(destination, operand, element, count);
    }

    pub(super) fn copy(&mut self, destination: Value, source: Value, element: &data::Type, count: Value) {
        if element.size() > 0 && self.function().small_constant(count) != Some(0) {
            self.emit(Op::Copy(element.clone()), &[destination, source, count], Type::VOID);
        }
    }

    /// Fills a `whole`, which is made of nothing but values of the type `element`, with copies of an operand.
    pub(super) fn fill(
        &mut self,
        destination: Value,
        operand: Value,
        element: &data::Type,
        whole: &data::Type,
    ) {
        let Some(count @ 1..) = whole.size().checked_div(element.size()).map(|count| count as u32) else {
            return;
        };
        if element.bits().is_some() {
            let count = self.index(count);
            self.emit(Op::Fill, &[destination, operand, count], Type::VOID);
            return;
        }
        self.each_index(count, element.scalar_count(), &mut |this, index| {
            let destination = this.element(destination, index, element.size());
            this.put(destination, operand, element);
        });
    }

    pub(super) fn element(&mut self, array: Value, index: Value, stride: u64) -> Value {
        let bytes = if stride == 1 { index } else { self.binary_constant(Op::Multiply, index, stride) };
        match self.function().small_constant(bytes) {
            Some(bytes) => self.offset(array, bytes),
            None => self.binary(Op::Offset, array, bytes),
        }
    }

    /// Does `work`, which handles about `scalars` scalars, for each index below `count`.
    pub(super) fn each_index(&mut self, count: u32, scalars: u64, work: &mut dyn FnMut(&mut Self, Value)) {
        if count > 1 && u64::from(count) * scalars > MOST_WRITTEN_OUT {
            let count = self.index(count);
            return self.count_below(count, work);
        }
        for index in 0..count {
            let index = self.index(index);
            work(self, index);
        }
    }

    /// Does `work` for each scalar of several values of one type, with a pointer to it in each.
    pub(super) fn each_scalar<const N: usize>(
        &mut self,
        values: [Value; N],
        ty: &data::Type,
        work: &mut dyn FnMut(&mut Self, [Value; N], Type),
    ) {
        match ty {
            _ if ty.size() == 0 => {}
            data::Type::Array(element, length) => {
                self.each_index(*length, element.scalar_count(), &mut |this, index| {
                    let elements = values.map(|array| this.element(array, index, element.size()));
                    this.each_scalar(elements, element, work);
                })
            }
            data::Type::Record(record) => {
                for member in &record.members {
                    let members = values.map(|record| self.offset(record, member.offset as u32));
                    self.each_scalar(members, &member.ty, work);
                }
            }
            scalar => {
                let scalar = self.scalar_type(scalar);
                work(self, values, scalar);
            }
        }
    }
}
