//! S-boxes and GF(2^8) matrices where no unit does them.

use std::rc::Rc;
use std::sync::Arc;

use dashu_int::UBig;

use super::circuits::Circuit;
use super::expander::{Expander, Instructions, pieces};
use crate::data::{self, bits};
use crate::ir::{Builder, Comparison, Data, Intrinsic, Matrix, Op, Run, Table, Type, Value};

/// The operations of a scan: for each word of its table, and to pick the entry out.
const SCAN_OF_A_WORD: u32 = 3;
const SCAN_BESIDES: u32 = 6;

impl<T: Instructions> Expander<'_, '_, T> {
    pub fn substitute(&mut self, table: &Arc<Table>, value: Value) -> Value {
        let lanes = 0..self.bits(value) / table.input_bits;
        if let Some(circuit) = self.circuit(table, lanes.end) {
            return self.run_circuit(&circuit, value);
        }
        let outputs: Vec<Value> = lanes.map(|lane| self.lane_from_memory(table, value, lane)).collect();
        self.join(&outputs)
    }

    /// One that is cheaper than reading the whole table for each of so many lanes.
    fn circuit(&mut self, table: &Arc<Table>, lanes: u32) -> Option<Rc<Circuit>> {
        let words = (table.output_bits.next_power_of_two() << table.input_bits).div_ceil(self.word_bits());
        let scans = lanes * (SCAN_OF_A_WORD * words + SCAN_BESIDES);
        if !self.shared.has_secrets || lanes < 2 {
            return None;
        }
        let circuit =
            self.shared.circuits.entry(table.clone()).or_insert_with(|| Circuit::of(table).map(Rc::new));
        circuit.clone().filter(|circuit| circuit.cost(lanes, self.word_bits()) < scans)
    }

    pub fn lane_from_memory(&mut self, table: &Table, value: Value, lane: u32) -> Value {
        let (entries, ty) = (table.lane(lane), Type::word(table.output_bits));
        let index = self.extract(value, lane * table.input_bits, table.input_bits);
        let index = self.resize(index, 32);
        if self.shared.has_secrets {
            let words = pieces(ty.bits(), self.word_bits()).map(|(from, length)| {
                let parts: Vec<UBig> =
                    entries.iter().map(|entry| bits::extract(entry, from, length)).collect();
                self.scan(&parts, length, index)
            });
            let words: Vec<Value> = words.collect();
            return self.join(&words);
        }
        let index = T::unit(self, &Op::Intrinsic(Intrinsic::Index), &[index], Type::INDEX).unwrap_or(index);
        let (start, offset) = (self.table(entries, ty), self.binary_constant(Op::Multiply, index, ty.size()));
        let pointer = self.binary(Op::Offset, start, offset);
        self.load(pointer, ty)
    }

    /// Reads all the entries, so that no address tells which is wanted. They are packed, so that there is less to
    /// read, and a shift picks one out of its word.
    fn scan(&mut self, entries: &[UBig], bits: u32, index: Value) -> Value {
        let (word, stride) = (Type::word(self.word_bits()), bits.next_power_of_two());
        let each = word.bits() / stride;
        let pack = |entries: &[UBig]| {
            entries.iter().rev().fold(UBig::ZERO, |word, entry| word << stride as usize | entry)
        };
        let words: Vec<UBig> = entries.chunks(each as usize).map(pack).collect();
        let (table, length) = (self.table(&words, word), self.index(words.len() as u32));
        let position = self.shifted(index, -i64::from(each.ilog2()), 32);
        let found = T::unit(self, &Op::Intrinsic(Intrinsic::Scan), &[table, length, position], word)
            .unwrap_or_else(|| {
                let (start, nothing) = (self.index(0), self.zero(word.bits()));
                let wanted = self.shifted(position, word.size().ilog2().into(), 32);
                self.repeat_times(words.len() as u32, &[start, nothing], |this, carried| {
                    let pointer = this.binary(Op::Offset, table, carried[0]);
                    let (piece, is_wanted) =
                        (this.load(pointer, word), this.compare(Comparison::Equal, carried[0], wanted));
                    vec![
                        this.binary_constant(Op::Add, carried[0], word.size()),
                        this.select(is_wanted, piece, carried[1]),
                    ]
                })[1]
            });
        let within = self.binary_constant(Op::And, index, each - 1);
        let count = self.shifted(within, stride.ilog2().into(), 32);
        let entry = self.binary(Op::ShiftRight, found, count);
        self.resize(entry, bits)
    }

    fn table(&mut self, entries: &[UBig], ty: Type) -> Value {
        let mut value =
            data::Value::zero(data::Type::array(data::Type::Word(ty.bits()), entries.len() as u32));
        let places = value.bytes.chunks_mut(ty.size() as usize);
        entries.iter().zip(places).for_each(|(entry, place)| bits::write_le(entry, place));
        let data = &mut self.shared.data;
        let id = data.iter().position(|known| *known.value == value).unwrap_or_else(|| {
            data.push(Data { name: "sbox".to_owned(), value: Arc::new(value) });
            data.len() - 1
        });
        self.emit(Op::Data(id.into()), &[], Type::POINTER)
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
                    let row = |row| {
                        (0..4).map(|column| entry(4 * high_row + row, 4 * high_column + column)).collect()
                    };
                    self.multiply_block(Matrix { rows: (0..4).map(row).collect(), ..*matrix }, input)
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

    fn multiply_block(&mut self, block: Matrix, input: Value) -> Value {
        let block = Arc::new(block);
        if let Some(product) = T::unit(self, &Op::Matrix(block.clone()), &[input], Type::word(32)) {
            return product;
        }
        let Matrix { ref rows, polynomial } = *block;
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
