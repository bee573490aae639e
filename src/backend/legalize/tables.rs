//! S-boxes, cut to the shapes of the machine's units.

use std::sync::Arc;

use super::units::OnMachine;
use crate::backend::catalog::Opcode;
use crate::data::bits;
use crate::ir::{Builder, Op, Run, Table, Type, Value};
use crate::machine::{Meaning, Page, SboxKind};
use crate::opt::expand::{Expander, pieces};

/// An S-box operation that looks up several lanes side by side.
struct SboxShape {
    kind: SboxKind,
    lanes: usize,
    input_bits: u32,
    /// The distance between lanes in the sources.
    input_stride: u32,
    output_bits: u32,
}

const SHAPES: [SboxShape; 3] = [
    SboxShape { kind: SboxKind::FourToFour, lanes: 8, input_bits: 4, input_stride: 4, output_bits: 4 },
    SboxShape { kind: SboxKind::SixToFour, lanes: 8, input_bits: 6, input_stride: 8, output_bits: 4 },
    SboxShape { kind: SboxKind::EightToEight, lanes: 4, input_bits: 8, input_stride: 8, output_bits: 8 },
];

impl Expander<'_, '_, OnMachine<'_, '_>> {
    /// The lanes that no unit takes are looked up in memory.
    pub fn on_table_units(&mut self, table: &Arc<Table>, value: Value) -> Value {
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
            if found.is_none() && first == 0 && self.shared.has_secrets {
                return self.substitute(table, value);
            }
            outputs.extend(found.unwrap_or_else(|| alone(self.lane_from_memory(table, value, first))));
        }
        self.gather(outputs)
    }

    fn lanes_on_unit(
        &mut self,
        table: &Table,
        value: Value,
        first: u32,
        shape: &SboxShape,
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
        let result = self.native(opcode, Some(reads), &sources, Type::word(32));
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
            Some(self.native(
                Opcode { literal: Some(byte as u8), ..opcode },
                Some(reads),
                &[source],
                Type::word(length),
            ))
        });
        let outputs: Vec<Value> = outputs.collect::<Option<_>>()?;
        Some(self.join(&outputs))
    }
}

fn tabulate<const ROWS: usize, const COLUMNS: usize>(
    entry: impl Fn(usize, usize) -> u8,
) -> Box<[[u8; COLUMNS]; ROWS]> {
    Box::new(std::array::from_fn(|row| std::array::from_fn(|column| entry(row, column))))
}
