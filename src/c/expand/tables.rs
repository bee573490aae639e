//! S-boxes, and matrices over GF(2^8).

use std::sync::Arc;

use dashu_int::UBig;

use super::Expander;
use crate::c::intrinsic::Intrinsic;
use crate::c::prepare::INDEX;
use crate::data::{self, bits};
use crate::ir::{Builder, Data, Matrix, Op, Run, Table, Type, Value};

impl Expander<'_, '_> {
    pub fn substitute(&mut self, table: &Table, word: Value) -> Value {
        let mut outputs = Vec::new();
        for lane in 0..self.bits(word) / table.input_bits {
            let input = self.extract(word, lane * table.input_bits, table.input_bits);
            for from in (0..table.output_bits).step_by(64) {
                let width = 64.min(table.output_bits - from);
                let entries =
                    table.lane(lane).iter().map(|entry| bits::low_u64(&bits::extract(entry, from, width)));
                outputs.push(self.look_up(&entries.collect::<Vec<_>>(), width, input));
            }
        }
        self.join(&outputs)
    }

    fn look_up(&mut self, entries: &[u64], width: u32, input: Value) -> Value {
        let index = self.resize(input, 32);
        if !self.additions.has_secrets {
            let (table, index) = (self.table(entries, width), self.emit(INDEX, &[index], Type::INDEX));
            let offset = self.binary_constant(Op::Multiply, index, Type::word(width).size());
            let pointer = self.binary(Op::Offset, table, offset);
            return self.load(pointer, Type::word(width));
        }
        // Entries are packed, so that there is less to read, and a shift picks one out of its word.
        let stride = width.next_power_of_two();
        let pack =
            |word: &[u64]| (0..).zip(word).fold(0, |packed, (at, entry)| packed | entry << (at * stride));
        let words: Vec<u64> = entries.chunks(64 / stride as usize).map(pack).collect();
        let position = self.binary_constant(Op::Divide { signed: false }, index, 64 / stride);
        let arguments = [self.table(&words, 64), self.index(words.len() as u32), position];
        let word = Intrinsic::Scan.emit(self, &arguments, Type::word(64));
        let count = self.binary_constant(Op::Multiply, index, stride);
        let count = self.binary_constant(Op::And, count, 63u8);
        let entry = self.binary(Op::ShiftRight, word, count);
        self.resize(entry, width)
    }

    fn table(&mut self, entries: &[u64], width: u32) -> Value {
        let element = data::Type::Word(width);
        let bytes =
            entries.iter().flat_map(|entry| entry.to_le_bytes().into_iter().take(element.size() as usize));
        let value =
            data::Value { bytes: bytes.collect(), ty: data::Type::array(element, entries.len() as u32) };
        let data = &mut self.additions.data;
        let id = data.iter().position(|known| *known.value == value).unwrap_or_else(|| {
            data.push(Data { name: "SBOX".into(), value: Arc::new(value) });
            data.len() - 1
        });
        self.emit(Op::Data(id.into()), &[], Type::POINTER)
    }

    /// Horner's rule on the bits of the factors, for all the rows of a group at once.
    pub fn multiply_bytes(&mut self, matrix: &Matrix, word: Value) -> Value {
        let size = matrix.rows.len();
        let width = 8 * size as u32;
        let bytes = |byte: &dyn Fn(&[u8]) -> u8| {
            UBig::from_le_bytes(&matrix.rows.iter().map(|row| byte(row)).collect::<Vec<_>>())
        };
        let groups = (0..self.bits(word)).step_by(8 * size).map(|from| {
            let zero = self.word(width, 0u8);
            (0..8).rev().fold(zero, |sum, bit| {
                let carries = self.binary_constant(Op::ShiftRight, sum, 7u8);
                let carries = self.binary_constant(Op::And, carries, bytes(&|_| 1));
                let reduction = self.binary_constant(Op::Multiply, carries, matrix.polynomial as u8);
                let shifted = self.binary_constant(Op::ShiftLeft, sum, 1u8);
                let shifted = self.binary_constant(Op::And, shifted, bytes(&|_| 0xfe));
                let doubled = self.binary(Op::Xor, shifted, reduction);
                // Each diagonal meets the group turned by so many bytes.
                (0..size).fold(doubled, |sum, turn| {
                    let factors = (0..size).map(|row| matrix.rows[row][(row + turn) % size]);
                    let mask: Vec<u8> = factors.map(|factor| (factor >> bit & 1) * 0xff).collect();
                    let split = 8 * turn as u32;
                    let turned =
                        self.gather([Run::of(word, from + split, width - split), Run::of(word, from, split)]);
                    let term = self.binary_constant(Op::And, turned, UBig::from_le_bytes(&mask));
                    self.binary(Op::Xor, sum, term)
                })
            })
        });
        let groups: Vec<Value> = groups.collect();
        self.join(&groups)
    }
}
