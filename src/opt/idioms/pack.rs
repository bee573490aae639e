//! Does the same work on neighbouring bytes, nibbles or half words in one operation.
//!
//! A pack's operation goes after its last member. Later users take their lanes from it, earlier ones
//! keep the narrow operations alive, and whatever is left unused is removed afterwards.

use std::sync::Arc;

use dashu_int::UBig;
use rustc_hash::FxHashMap;

use super::narrow::{Kind, NarrowOperations};
use super::order::narrow_work_first;
use super::packing::{Column, Pack, packing};
use crate::data::bits;
use crate::ir::{Appender, Block, BlockId, Builder, Flow, Function, Gather, Op, Run, Table, Type, Value};
use crate::opt::target::Units;

pub fn pack(function: &mut Function, units: &Units) -> bool {
    let (flow, uses) = (Flow::of(function), function.use_counts());
    let narrow = NarrowOperations::of(function, &flow, &uses, units);
    if narrow.operations.is_empty() {
        return false;
    }
    let only_computes = |value: Value| !matches!(function[value].op, Op::Load | Op::Offset);
    let bodies: Vec<Vec<Value>> =
        function.block_ids().map(|block| narrow_work_first(function, block, only_computes)).collect();
    let swap = |(block, body): (&mut Block, Vec<Value>)| std::mem::replace(&mut block.body, body);
    let original: Vec<Vec<Value>> = function.blocks.iter_mut().zip(bodies).map(swap).collect();
    let packs = packing(function, &flow, &narrow, &uses, units);
    if packs.is_empty() {
        function.blocks.iter_mut().zip(original).for_each(|(block, body)| block.body = body);
        return false;
    }
    let mut packer = Packer { narrow: &narrow, places: FxHashMap::default(), tables: FxHashMap::default() };
    let by_member: FxHashMap<Value, &Pack> =
        packs.iter().flat_map(|pack| pack.members.iter().map(move |&member| (member, pack))).collect();
    let mut carried = vec![Vec::new(); function.blocks.len()];
    for pack in packs.iter().filter(|pack| pack.shape.kind == Kind::Parameter) {
        let ty = Type::word(pack.members.len() as u32 * pack.strides.1);
        let word = function.add_parameter(pack.shape.block, ty, function[pack.last].span);
        packer.place(pack, word);
        for (&(from, edge), column) in narrow.incoming[pack.shape.block.index()].iter().zip(&pack.columns) {
            carried[from.index()].push((edge, column, pack.strides.0));
        }
    }
    for &block in &flow.order {
        packer.body(function, block, &by_member);
        let (span, mut exit) = (function[block].exit_span, std::mem::take(&mut function[block].exit));
        let mut code = Appender { function, block, span };
        exit.map_values(|value| packer.current(&mut code, value));
        for &(edge, column, stride) in &carried[block.index()] {
            exit.edges_mut()[edge].arguments.push(packer.join(&mut code, column, stride));
        }
        function[block].exit = exit;
    }
    true
}

/// The table of each lane, and the strides of the indices and the entries.
type TableShape = (Vec<Arc<Table>>, (u32, u32));

struct Packer<'a> {
    narrow: &'a NarrowOperations,
    /// The word that holds each member of the packs made so far, and the bit at which it starts.
    places: FxHashMap<Value, (Value, u32)>,
    tables: FxHashMap<TableShape, Arc<Table>>,
}

impl Packer<'_> {
    fn body(&mut self, function: &mut Function, block: BlockId, by_member: &FxHashMap<Value, &Pack>) {
        for value in std::mem::take(&mut function[block].body) {
            let (instruction, pack) = (function[value].clone(), by_member.get(&value));
            let code = &mut Appender { function, block, span: instruction.span };
            if pack.is_none_or(|pack| pack.shape.kind != Kind::Store) {
                let is_tinted = |argument: &Value| self.narrow.tinted.contains_key(argument);
                let (op, arguments) = match &instruction.op {
                    Op::Gather(gather)
                        if instruction.arguments.len() > 1 && instruction.arguments.iter().any(is_tinted) =>
                    {
                        let word = self.gather(code, gather.runs_of(&instruction.arguments));
                        let (whole, arguments) = Gather::new([Run::of(word, 0, gather.bits())]);
                        (Op::Gather(whole), arguments)
                    }
                    op => (
                        op.clone(),
                        instruction.arguments.iter().map(|&argument| self.current(code, argument)).collect(),
                    ),
                };
                (code.function[value].op, code.function[value].arguments) = (op, arguments);
                code.function[block].body.push(value);
            }
            if let Some(pack) = pack.filter(|pack| pack.last == value) {
                self.make(code, pack);
            }
        }
    }

    fn place(&mut self, pack: &Pack, word: Value) {
        self.places.extend(
            pack.members.iter().zip(0..).map(|(&member, lane)| (member, (word, lane * pack.strides.1))),
        );
    }

    /// `value`, taken from its pack if that has been made.
    fn current(&self, code: &mut Appender, value: Value) -> Value {
        match self.places.contains_key(&self.narrow.plain(value)) {
            true => self.gather(code, [Run::of(value, 0, code.bits(value))]),
            false => value,
        }
    }

    /// The word that `runs` make, with their bits taken from packs, and all their constants XORed in at once.
    fn gather(&self, code: &mut Appender, runs: impl IntoIterator<Item = Run<Value>>) -> Value {
        let mut tint = UBig::ZERO;
        let runs = Run::positioned(runs).map(|(position, run)| {
            let Some(source) = run.source else { return run };
            let (plain, constant) = self.narrow.tinted.get(&source).copied().unwrap_or((source, 0));
            tint |= bits::extract(&constant.into(), run.from, run.length) << position as usize;
            let (word, start) = self.places.get(&plain).copied().unwrap_or((plain, 0));
            Run::of(word, start + run.from, run.length)
        });
        let runs: Vec<_> = runs.collect();
        let word = code.gather(runs);
        if tint.is_zero() { word } else { code.binary_constant(Op::Xor, word, tint) }
    }

    fn join(&self, code: &mut Appender, column: &Column, stride: u32) -> Value {
        let runs = column.iter().flat_map(|operand| {
            let width = operand.map_or(0, |operand| code.bits(operand));
            [Run { source: *operand, from: 0, length: width }, Run::zeros(stride - width)]
        });
        let runs: Vec<_> = runs.collect();
        self.gather(code, runs)
    }

    fn make(&mut self, code: &mut Appender, pack: &Pack) {
        let (lanes, width) = (pack.members.len() as u32, pack.shape.width);
        let (operand_stride, stride) = pack.strides;
        let operands: Vec<Value> =
            pack.columns.iter().map(|column| self.join(code, column, operand_stride)).collect();
        let ty = Type::word(lanes * stride);
        let word = match &pack.shape.kind {
            Kind::Xor => operands[1..].iter().fold(operands[0], |sum, &term| code.binary(Op::Xor, sum, term)),
            Kind::Binary(op) => code.emit(op.clone(), &operands, ty),
            Kind::Scale(matrix) => code.emit(Op::Matrix(matrix.clone()), &operands, ty),
            Kind::Lookup(_) => {
                let table = self.table(code.function, pack);
                code.emit(Op::Sbox(table), &operands, ty)
            }
            Kind::Move(gather, _) => {
                let moved = |lane: u32| {
                    let runs = gather.runs_of(&operands).map(move |run| match run.source {
                        Some(_) => Run { from: run.from + lane * operand_stride, ..run },
                        None => run,
                    });
                    runs.chain([Run::zeros(stride - width)])
                };
                code.gather((0..lanes).flat_map(moved))
            }
            // They stay narrow, as memory has it, and the back end merges them.
            Kind::Store => {
                for (&store, lane) in pack.members.iter().zip(0..) {
                    let stored = code.extract(operands[0], lane * stride, width);
                    code.store(code.function[store].arguments[0], stored);
                }
                return;
            }
            Kind::Parameter => unreachable!("parameters stand in no body"),
        };
        self.place(pack, word);
    }

    /// The members' tables side by side. Each repeats, so that the bits above its index do not matter.
    fn table(&mut self, function: &Function, pack: &Pack) -> Arc<Table> {
        let tables = pack.members.iter().filter_map(|&member| match &function[member].op {
            Op::Sbox(table) => Some(table.clone()),
            _ => None,
        });
        let joined =
            self.tables.entry((tables.collect(), pack.strides)).or_insert_with_key(|(tables, strides)| {
                let repeated =
                    |table: &Arc<Table>| table.lane(0).iter().cycle().take(1 << strides.0).cloned().collect();
                let mut lanes: Vec<Vec<UBig>> = tables.iter().map(repeated).collect();
                if lanes.iter().all(|lane| *lane == lanes[0]) {
                    lanes.truncate(1);
                }
                let is_array = tables.iter().all(|table| table.is_array);
                Arc::new(Table { input_bits: strides.0, output_bits: strides.1, lanes, is_array })
            });
        joined.clone()
    }
}
