//! Loads from small constant tables, as S-boxes of one lane.
//!
//! Only the bits of the offset that vary make the index, so a row of a larger table is a small table.
//! A check guards each load, which makes the bits above the size of the data irrelevant too.

use std::sync::Arc;

use dashu_int::UBig;
use rustc_hash::FxHashMap;

use super::replace::{substitute, width_up_to};
use crate::data::{bits, gf256_multiply};
use crate::ir::{
    Address, Appender, Builder, DataId, Flow, Function, Matrix, Module, Op, Run, Table, Type, Value,
};
use crate::opt::possible_bits;
use crate::opt::simplify::Globals;
use crate::opt::target::Units;

pub const MOST_INDEX_BITS: usize = 8;

/// The shares into which a page is counted: one for each lane of its narrowest tables.
const PAGE_SHARES: u32 = 8;

/// Which entries of some data a load can reach.
#[derive(Clone, PartialEq, Eq, Hash)]
struct View {
    data: DataId,
    start: u32,
    /// What each bit of the index adds to the offset.
    strides: Vec<u32>,
    ty: Type,
}

/// A table of words whose bytes are multiples, in GF(2^8), of the entries of a table of bytes.
type Factors = (Arc<Table>, Arc<Matrix>);

#[derive(Clone)]
struct Admitted {
    table: Arc<Table>,
    factors: Option<Factors>,
}

pub struct Tables {
    has_matrix: bool,
    free_shares: u32,
    /// `None` where no page was left.
    known: FxHashMap<View, Option<Admitted>>,
}

impl Tables {
    /// The tables that the source names with `sbox` come first.
    pub fn new(module: &Module, units: &Units) -> Tables {
        let mut named: Vec<&Arc<Table>> = Vec::new();
        for function in module.callees_first().into_iter().map(|id| module.function(id)) {
            for value in function.placed() {
                if let Op::Sbox(table) = &function[value].op
                    && named.len() < units.table_pages as usize
                    && !named.contains(&table)
                {
                    named.push(table);
                }
            }
        }
        let free_shares = (units.table_pages - named.len() as u32) * PAGE_SHARES;
        Tables { has_matrix: units.matrix, free_shares, known: FxHashMap::default() }
    }

    pub fn replace_loads(&mut self, function: &mut Function, globals: &Globals) -> bool {
        let reads_data = |value: Value| {
            let (op, arguments) = function.parts(value);
            *op == Op::Load && matches!(function[function.root(arguments[0])].op, Op::Data(_))
        };
        if self.known.is_empty() && self.free_shares == 0 || !function.placed().any(reads_data) {
            return false;
        }
        let flow = Flow::of(function);
        let possible = possible_bits(function, &flow);
        let mut deepest_first = flow.order.clone();
        deepest_first.sort_by_key(|&block| std::cmp::Reverse(flow.depth(block)));
        let mut found = FxHashMap::default();
        for &load in deepest_first.iter().flat_map(|&block| &function[block].body) {
            if let Some((view, index)) = view(function, load, &possible, globals) {
                found.extend(self.admit(view, globals).map(|admitted| (load, (admitted, index))));
            }
        }
        // Factors pay where look-ups are added up, since the sum takes one matrix.
        for value in function.placed() {
            let (op, arguments) = function.parts(value);
            let is_rotation =
                matches!(op, Op::Gather(gather) if gather.pieces() == 2 && arguments.len() == 1);
            for argument in arguments.iter().filter(|_| *op != Op::Xor && !is_rotation) {
                found.entry(*argument).and_modify(|(admitted, _)| admitted.factors = None);
            }
        }
        substitute(function, |code, load| {
            let (admitted, index) = found.remove(&load)?;
            let index = code.gather(index);
            let entry = match admitted.factors {
                Some((table, matrix)) => {
                    let byte = look_up(code, table, index);
                    let word = code.resize(byte, 32);
                    code.emit(Op::Matrix(matrix), &[word], Type::word(32))
                }
                None => look_up(code, admitted.table, index),
            };
            Some(code.resize(entry, code.bits(load)))
        })
    }

    /// Whether a page is left for one more table.
    pub fn reserve(&mut self, table: &Table) -> bool {
        let shares = if table.input_bits <= 6 && table.output_bits <= 4 { 1 } else { PAGE_SHARES };
        self.free_shares.checked_sub(shares).map(|left| self.free_shares = left).is_some()
    }

    fn admit(&mut self, view: View, globals: &Globals) -> Option<Admitted> {
        if !self.known.contains_key(&view) && self.free_shares > 0 {
            let table = tabulate(&view, globals);
            let factors = self.has_matrix.then(|| factorise(&table)).flatten();
            let admitted = self.reserve(&table).then(|| Admitted { table: Arc::new(table), factors });
            self.known.insert(view.clone(), admitted);
        }
        self.known.get(&view)?.clone()
    }
}

pub fn look_up(code: &mut Appender, table: Arc<Table>, index: Value) -> Value {
    let ty = Type::word(table.output_bits);
    code.emit(Op::Sbox(table), &[index], ty)
}

/// The entries that `load` can reach, and the bits that choose among them.
fn view(
    function: &Function,
    load: Value,
    possible: &[UBig],
    globals: &Globals,
) -> Option<(View, Vec<Run<Value>>)> {
    let (Op::Load, &[pointer]) = function.parts(load) else { return None };
    width_up_to(function, load, 32)?;
    let address = Address::of(function, pointer);
    let (&Op::Data(data), (Op::Offset, &[root, step])) =
        (&function[address.root].op, function.parts(address.base))
    else {
        return None;
    };
    let reach =
        globals.data.get(data.index()).filter(|_| root == address.root)?.bytes.len().next_power_of_two();
    let (index, factor) = match function.parts(step) {
        (Op::Multiply, &[index, factor]) => (index, function.small_constant(factor)?),
        _ => (step, 1),
    };
    let (mut start, mut varying) = (address.constant, Vec::new());
    for position in (0..32).filter(|&position| bits::low_u64(&possible[index.index()]) >> position & 1 == 1) {
        let Run { source: Some(source), from, .. } = function.origins(Run::of(index, position, 1))[0] else {
            continue;
        };
        let stride = factor << position;
        if function.constant(source).is_some() {
            start = start.wrapping_add(stride);
        } else if !(stride as usize).is_multiple_of(reach) {
            varying.push((source, from, stride));
        } else if matches!(function[source].op, Op::Parameter | Op::Add) && function.bits(source) > 8 {
            // A counter that walks through the data is served well by loads.
            return None;
        }
    }
    // Where a row and a column are cut from one field, the field is the better index.
    let mut in_order = varying.clone();
    in_order.sort();
    if in_order.windows(2).all(|pair| (pair[0].0, pair[0].1 + 1) == (pair[1].0, pair[1].1)) {
        varying = in_order;
    }
    let strides = varying.iter().map(|&(.., stride)| stride).collect();
    let index = varying.iter().map(|&(source, from, _)| Run::of(source, from, 1)).collect();
    (2..=MOST_INDEX_BITS)
        .contains(&varying.len())
        .then(|| (View { data, start, strides, ty: function[load].ty }, index))
}

fn tabulate(view: &View, globals: &Globals) -> Table {
    let bytes = &globals.data[view.data.index()].bytes;
    let entry = |index: u32| {
        let chosen = view.strides.iter().enumerate().filter(|(bit, _)| index >> bit & 1 == 1);
        let offset = chosen.fold(view.start, |sum, (_, &stride)| sum.wrapping_add(stride));
        let offset = offset as usize % bytes.len().next_power_of_two();
        let entry = bytes.get(offset..offset + view.ty.size() as usize).unwrap_or_default();
        bits::truncate(UBig::from_le_bytes(entry), view.ty.bits())
    };
    table_of((0..1 << view.strides.len()).map(entry).collect(), true)
}

/// A table of one lane, in the narrowest shape that holds these words.
pub fn table_of(entries: Vec<UBig>, is_array: bool) -> Table {
    let needed = entries.iter().map(bits::length).max().unwrap_or(0);
    let output_bits = [4, 8].into_iter().find(|&bits| needed <= bits).unwrap_or(32);
    Table { input_bits: entries.len().ilog2(), output_bits, lanes: vec![entries], is_array }
}

/// The unit wants each index of five or six bits in a byte of its own. Where the indices are a
/// rearrangement plus a key, spreading both before the XOR saves a second rearrangement after it.
pub fn spread_indices(function: &mut Function) -> bool {
    let uses = function.use_counts();
    substitute(function, |code, value| {
        let (Op::Sbox(table), &[indices]) = code.function.parts(value) else { return None };
        let origins = code.function.origins(Run::of(indices, 0, code.bits(indices)));
        let [Run { source: Some(sum), from: 0, .. }] = origins[..] else { return None };
        let (Op::Xor, &[a, b]) = code.function.parts(sum) else { return None };
        let (table, width) = (table.clone(), table.input_bits);
        let is_gather = |side: Value| matches!(code.function[side].op, Op::Gather(_));
        let lanes = 0..code.bits(indices) / width;
        let has_shape = (5..=6).contains(&width) && table.output_bits <= 4 && lanes.len() > 1;
        if !has_shape || uses[sum.index()] > 1 || !is_gather(a) && !is_gather(b) {
            return None;
        }
        let [a, b] = [a, b].map(|side| {
            code.gather(
                lanes.clone().flat_map(|lane| [Run::of(side, lane * width, width), Run::zeros(8 - width)]),
            )
        });
        let spread = code.binary(Op::Xor, a, b);
        let indices = code.gather(lanes.map(|lane| Run::of(spread, 8 * lane, width)));
        Some(code.emit(Op::Sbox(table), &[indices], code.ty(value)))
    })
}

fn factorise(table: &Table) -> Option<Factors> {
    let entries: Vec<[u8; 4]> =
        table.lane(0).iter().map(|entry| (bits::low_u64(entry) as u32).to_le_bytes()).collect();
    // The least of the four serves, so that rotated tables agree on it.
    let columns = (0..4).map(|byte| entries.iter().map(|entry| entry[byte]).collect::<Vec<u8>>());
    let base = columns.filter(|column| column.contains(&1) && table.output_bits == 32).min()?;
    let factors = entries[base.iter().position(|&byte| byte == 1)?];
    let polynomial = (0x100..0x200).find(|&polynomial| {
        let product = |byte: u8| factors.map(|factor| gf256_multiply(factor, byte, polynomial));
        base.iter().zip(&entries).all(|(&byte, entry)| product(byte) == *entry)
    })?;
    let rows = factors.iter().map(|&factor| vec![factor, 0, 0, 0]).collect();
    let lanes = vec![base.into_iter().map(UBig::from).collect()];
    factors
        .iter()
        .any(|&factor| factor > 1)
        .then(|| (Arc::new(Table { output_bits: 8, lanes, ..*table }), Arc::new(Matrix { rows, polynomial })))
}
