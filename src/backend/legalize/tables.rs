//! S-boxes and GF(2^8) matrices, cut to the shapes of the units or expanded without them.

use std::sync::Arc;

use dashu_int::UBig;

use super::expander::{Expander, pieces};
use crate::backend::catalog::Opcode;
use crate::data::{self, bits};
use crate::ir::{Builder, Comparison, Data, Matrix, Op, Run, Table, Type, Value};
use crate::machine::{Meaning, Page, SboxKind};

/// An S-box operation that looks up several lanes side by side.
struct Shape {
    kind: SboxKind,
    lanes: usize,
    input_bits: u32,
    /// The distance between lanes in the sources.
    input_stride: u32,
    output_bits: u32,
}

const SHAPES: [Shape; 3] = [
    Shape { kind: SboxKind::FourToFour, lanes: 8, input_bits: 4, input_stride: 4, output_bits: 4 },
    Shape { kind: SboxKind::SixToFour, lanes: 8, input_bits: 6, input_stride: 8, output_bits: 4 },
    Shape { kind: SboxKind::EightToEight, lanes: 4, input_bits: 8, input_stride: 8, output_bits: 8 },
];

impl Expander<'_, '_, '_, '_> {
    pub fn substitute(&mut self, table: &Table, value: Value) -> Value {
        let lanes = self.bits(value) / table.input_bits;
        // A load takes no page, and runs in any cluster.
        let is_cut_out = matches!(self.function()[value].op, Op::Gather(_));
        if table.is_array && lanes == 1 && table.output_bits <= 8 && !is_cut_out {
            return self.lane_from_memory(table, value, 0);
        }
        let mut outputs = Vec::new();
        while (outputs.len() as u32) < lanes {
            let first = outputs.len() as u32;
            let alone = |output: Value| vec![Run::of(output, 0, table.output_bits)];
            // A lone lane needs no shift and no mask in the form that takes any byte.
            let found = (lanes == 1).then(|| self.lane_on_unit(table, value, first)).flatten().map(alone);
            let found = found
                .or_else(|| SHAPES.iter().find_map(|shape| self.lanes_on_unit(table, value, first, shape)))
                .or_else(|| self.lane_on_unit(table, value, first).map(alone));
            outputs.extend(found.unwrap_or_else(|| alone(self.lane_from_memory(table, value, first))));
        }
        self.gather(outputs)
    }

    fn lanes_on_unit(
        &mut self,
        table: &Table,
        value: Value,
        first: u32,
        shape: &Shape,
    ) -> Option<Vec<Run<Value>>> {
        let (input_bits, output_bits) = (table.input_bits, table.output_bits);
        if input_bits > shape.input_bits || output_bits > shape.output_bits {
            return None;
        }
        // A lane's table repeats, so that the bits above its input do not matter.
        let entry = |lane: usize, index: usize| {
            bits::low_u64(&table.lane(first + lane as u32)[index % (1 << input_bits)]) as u8
        };
        let page = match shape.kind {
            SboxKind::FourToFour => Page::Sbox4x4(tabulate(entry)),
            SboxKind::SixToFour => Page::Sbox6x4(tabulate(entry)),
            _ => Page::Sbox8x8(tabulate(entry)),
        };
        let opcode = self.opcode(Meaning::Sbox(shape.kind), Some(page))?;
        let count = (shape.lanes as u32).min(self.bits(value) / input_bits - first);
        let spread = self.gather((first..first + count).flat_map(|lane| {
            [Run::of(value, lane * input_bits, input_bits), Run::zeros(shape.input_stride - input_bits)]
        }));
        let spread = self.resize(spread, shape.lanes as u32 * shape.input_stride);
        let lanes_read = 0..count.min(32 / shape.input_stride);
        let reads = lanes_read.map(|lane| ((1 << input_bits) - 1) << (lane * shape.input_stride)).sum();
        let sources = self.split(spread, 32);
        let result = self.native(opcode, Some(reads), &sources, 32);
        Some((0..count).map(|lane| Run::of(result, lane * shape.output_bits, output_bits)).collect())
    }

    /// One look-up for each 32 bits of the output.
    fn lane_on_unit(&mut self, table: &Table, value: Value, lane: u32) -> Option<Value> {
        let input_bits = Some(table.input_bits).filter(|&bits| bits <= 8)?;
        let start = lane * input_bits;
        let (value, start) = match self.function().origins(Run::of(value, start, input_bits))[..] {
            [Run { source: Some(source), from, .. }] => (source, from),
            _ => (value, start),
        };
        let byte = if start.is_multiple_of(8) { start % 32 / 8 } else { 0 };
        let source = self.shifted(value, i64::from(8 * byte) - i64::from(start), 32);
        let outputs = pieces(table.output_bits, 32).map(|(from, length)| {
            let entry =
                |index: usize| bits::extract(&table.lane(lane)[index % (1 << input_bits)], from, length);
            let page =
                Page::Sbox8x32(Box::new(std::array::from_fn(|index| bits::low_u64(&entry(index)) as u32)));
            let opcode = self.opcode(Meaning::Sbox(SboxKind::EightToWord), Some(page))?;
            let reads = ((1 << input_bits) - 1) << (8 * byte);
            Some(self.native(Opcode { literal: Some(byte as u8), ..opcode }, Some(reads), &[source], length))
        });
        let outputs: Vec<Value> = outputs.collect::<Option<_>>()?;
        Some(self.join(&outputs))
    }

    fn lane_from_memory(&mut self, table: &Table, value: Value, lane: u32) -> Value {
        let (entries, ty) = (table.lane(lane), Type::word(table.output_bits));
        let mut bytes = vec![0; entries.len() * ty.size() as usize];
        entries
            .iter()
            .zip(bytes.chunks_mut(ty.size() as usize))
            .for_each(|(entry, place)| bits::write_le(entry, place));
        bytes.resize(bytes.len().next_multiple_of(self.word_bits() as usize / 8), 0);
        let (length, tables) = (bytes.len() as u32, &mut self.shared.tables);
        let position = tables.iter().position(|known| known.value.bytes == bytes).unwrap_or_else(|| {
            let ty = data::Type::array(data::Type::BYTE, bytes.len() as u32);
            tables.push(Data { name: "sbox".to_owned(), value: Arc::new(data::Value { ty, bytes }) });
            tables.len() - 1
        });
        let start = self.emit(Op::Data((self.shared.first_table + position).into()), &[], Type::POINTER);
        let (index, size) =
            (self.extract(value, lane * table.input_bits, table.input_bits), self.index(ty.size()));
        let offset = self.product(index, size, 32);
        if self.shared.has_secrets {
            return self.scan(start, length, offset, ty);
        }
        let pointer = self.binary(Op::Offset, start, offset);
        self.load(pointer, ty)
    }

    /// The entry at `offset` of a table, found by reading all of it, so that no address tells which.
    fn scan(&mut self, table: Value, length: u32, offset: Value, ty: Type) -> Value {
        let word_bytes = self.word_bits() / 8;
        let (stride, within) =
            if ty.size() < word_bytes { (word_bytes, word_bytes - 1) } else { (ty.size(), 0) };
        let (start, nothing) = (self.index(0), self.zero(8 * stride));
        let wanted = self.binary_constant(Op::And, offset, !within);
        let found = self.repeat_times(length / stride, &[start, nothing], |this, carried| {
            let pointer = this.binary(Op::Offset, table, carried[0]);
            let (piece, is_wanted) =
                (this.load(pointer, this.ty(nothing)), this.compare(Comparison::Equal, carried[0], wanted));
            vec![this.binary_constant(Op::Add, carried[0], stride), this.select(is_wanted, piece, carried[1])]
        })[1];
        let bytes_below = self.binary_constant(Op::And, offset, within);
        let count = self.shifted(bytes_below, 3, 32);
        let entry = self.binary(Op::ShiftRight, found, count);
        self.resize(entry, ty.bits())
    }

    /// Cuts the matrix into blocks of 4 × 4. Small ones repeat along the diagonal, and others are padded.
    pub fn multiply_bytes(&mut self, matrix: &Matrix, value: Value) -> Value {
        let size = matrix.rows.len();
        let together = if 4 % size == 0 { 4 } else { size };
        let entry = |row: usize, column: usize| {
            let is_inside = row.max(column) < together && row / size == column / size;
            if is_inside { matrix.rows[row % size][column % size] } else { 0 }
        };
        let groups = self.split(value, 8 * together as u32).into_iter().map(|group| {
            let inputs = self.split(group, 32);
            let outputs = (0..inputs.len()).map(|high_row| {
                let terms = inputs.iter().enumerate().map(|(high_column, &input)| {
                    let rows = *tabulate(|row, column| entry(4 * high_row + row, 4 * high_column + column));
                    self.multiply_block(rows, matrix.polynomial, input)
                });
                let terms = terms.collect();
                self.combine(&Op::Xor, terms, 32)
            });
            let outputs: Vec<Value> = outputs.collect();
            self.assemble(&outputs, 8 * together as u32)
        });
        let groups: Vec<Value> = groups.collect();
        self.assemble(&groups, self.bits(value))
    }

    fn multiply_block(&mut self, rows: [[u8; 4]; 4], polynomial: u16, input: Value) -> Value {
        if let Some(opcode) = self.opcode(Meaning::Matrix, Some(Page::Matrix { polynomial, rows })) {
            return self.native(opcode, Some(u32::MAX), &[input], 32);
        }
        // Horner's rule on the bits of the entries, a diagonal at a time.
        (0..8).rev().fold(self.zero(32), |sum, bit| {
            let mut terms = vec![self.double_bytes(sum, polynomial)];
            terms.extend((0..4).map(|diagonal| {
                self.gather((0..4).map(|row| {
                    let column = (row + diagonal) % 4;
                    if rows[row][column] >> bit & 1 == 1 {
                        Run::of(input, 8 * column as u32, 8)
                    } else {
                        Run::zeros(8)
                    }
                }))
            }));
            self.combine(&Op::Xor, terms, 32)
        })
    }

    /// Multiplies each of four bytes by x.
    fn double_bytes(&mut self, bytes: Value, polynomial: u16) -> Value {
        let (tops, raised) =
            (self.binary_constant(Op::And, bytes, 0x8080_8080u32), self.shifted(bytes, 1, 32));
        let raised = self.binary_constant(Op::And, raised, 0xfefe_fefeu32);
        let (above, bottoms) = (self.shifted(tops, 1, 32), self.shifted(tops, -7, 32));
        let overflowed = self.binary(Op::Subtract, above, bottoms);
        let reduction =
            self.binary_constant(Op::And, overflowed, UBig::from(polynomial & 0xff) * 0x0101_0101u32);
        self.binary(Op::Xor, raised, reduction)
    }
}

fn tabulate<const ROWS: usize, const COLUMNS: usize>(
    entry: impl Fn(usize, usize) -> u8,
) -> Box<[[u8; COLUMNS]; ROWS]> {
    Box::new(std::array::from_fn(|row| std::array::from_fn(|column| entry(row, column))))
}
