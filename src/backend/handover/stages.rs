//! The code of the stages. It needs no lanes of its own: a fault in a copy spoils only the lanes that it is for, and a
//! comparison writes nothing.

use super::regions::{Handover, Region};
use super::walk::Walk;
use crate::asm::Lanes;
use crate::backend::catalog::Catalog;
use crate::backend::target;
use crate::data::{self, Mode, Parameter, Signature, TrapKind};
use crate::diagnostics::Span;
use crate::ir::{
    Appender, BlockId, Builder, Comparison, Edge, Exit, Function, FunctionId, Module, Op, Type, Unrolling,
    Value,
};

/// The pieces that a trip of a loop takes, on the narrowest machine and on the widest.
const STRETCHES: [u32; 2] = [8, 16];
/// The same for a copy that clusters will share, which lengthens its trips.
const SPREAD_STRETCH: u32 = 4;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Stage {
    /// Each byte is read once, so a later flip in the caller's copy reaches only the first lane.
    Copy,
    /// A fault in the copying would spoil all the other lanes alike, which could then outvote the first.
    Verify,
    /// Where the outputs differ, two lanes trap, and more take a vote.
    Compare,
}

impl Stage {
    pub const ALL: [Stage; 3] = [Stage::Copy, Stage::Verify, Stage::Compare];

    fn name(self) -> &'static str {
        match self {
            Stage::Copy => "copy_arguments",
            Stage::Verify => "verify_arguments",
            Stage::Compare => "compare_outputs",
        }
    }
}

impl Handover {
    /// The module of a stage that has work to do, and the addresses of its parameters and its result.
    pub fn stage(
        &self,
        stage: Stage,
        lanes: Lanes,
        catalog: &Catalog,
        span: Span,
        is_compact: bool,
    ) -> Option<(Module, Vec<u32>)> {
        let (count, machine) = (usize::from(lanes.count), catalog.machine);
        let regions = if stage == Stage::Compare { &self.outputs } else { &self.arguments };
        if regions.is_empty() || stage == Stage::Verify && count == 2 {
            return None;
        }
        let mut function = Function { name: stage.name().to_owned(), span, ..Function::default() };
        let entry = function.add_block();
        // What follows a difference has pointers of its own, so that it loads everything afresh.
        let [banks, afresh] = [(); 2]
            .map(|()| Vec::from_iter((0..count).map(|_| function.add_parameter(entry, Type::POINTER, span))));
        let width = machine.bundle_instructions.unwrap_or(machine.slots * machine.clusters.len() as u32);
        let word = Type::word(machine.word_bits);
        let fast = Walk {
            banks: &banks,
            widest: if catalog.has_pairs { Type::COMPLEX } else { word },
            word,
            stretch: if is_compact { 1 } else { width.clamp(STRETCHES[0], STRETCHES[1]).next_power_of_two() },
            unrolling: Unrolling::Automatic,
            visit: &difference,
        };
        let slow = Walk { banks: &afresh, widest: word, stretch: 1, unrolling: Unrolling::Never, ..fast };
        let code = &mut Appender { function: &mut function, block: entry, span };
        match stage {
            Stage::Copy => {
                let stretch = if target::lockstep_clusters(machine) > 1 {
                    fast.stretch.min(SPREAD_STRETCH)
                } else {
                    fast.stretch
                };
                copy(code, regions, Walk { stretch, visit: &duplicate, ..fast });
            }
            // One wrong lane does no harm, so the last is left out. A second look clears a fault in the first.
            Stage::Verify => {
                let [fast, slow] = [fast, slow].map(|walk| Walk { banks: &walk.banks[..count - 1], ..walk });
                insist(code, regions, &[fast, slow]);
            }
            Stage::Compare if count == 2 => insist(code, regions, &[fast]),
            Stage::Compare => {
                let majority = Walk { banks: &banks[..=count / 2], ..fast };
                insist(code, regions, &[majority, Walk { visit: &vote, ..slow }]);
            }
        }
        let addresses = lanes.copies(0).chain(lanes.copies(0)).chain([0]).collect();
        Some((module(function), addresses))
    }
}

fn module(function: Function) -> Module {
    let mode = Mode::Reference { mutable: true };
    let bank = |_| Parameter { name: "bank".to_owned(), mode, ty: data::Type::unit() };
    let parameters = function.parameters().iter().map(bank).collect();
    let signature = Signature { name: function.name.clone(), parameters, result: data::Type::unit() };
    let (data, fields, assignments) = Default::default();
    Module {
        functions: vec![function],
        data,
        fields,
        entry: FunctionId(0),
        signature,
        further_entries: Vec::new(),
        assignments,
        messages: Vec::new(),
        has_secret_fields: false,
    }
}

fn copy(code: &mut Appender, regions: &[Region], walk: Walk) {
    for region in regions {
        // The elements are found by the very words that the other lanes are given.
        walk.over(code, region, |code, header| {
            [header, header + 4].map(|address| {
                let copies = in_each(code, walk.banks, address);
                pass_on(code, &copies, Type::INDEX)
            })
        });
    }
    code.exit(Exit::Return(Vec::new()));
}

/// Returns after the first of `walks` that finds all well, and traps if none does.
fn insist(code: &mut Appender, regions: &[Region], walks: &[Walk]) {
    for walk in walks {
        let otherwise = code.function.add_block();
        for region in regions {
            let found = walk.over(code, region, |code, header| {
                // A wrong length could take the walk out of memory.
                let found =
                    walk.over(code, &Region::Fixed(header..header + 8), |_, _| unreachable!("no slice"));
                leave_unless_zero(code, found, otherwise);
                [header, header + 4].map(|address| {
                    let pointer = code.offset(walk.banks[0], address);
                    code.load(pointer, Type::INDEX)
                })
            });
            leave_unless_zero(code, found, otherwise);
        }
        code.exit(Exit::Return(Vec::new()));
        code.block = otherwise;
    }
    code.exit(Exit::Trap(TrapKind::Fault, Vec::new()));
}

fn leave_unless_zero(code: &mut Appender, found: Value, otherwise: BlockId) {
    let (zero, next) = (code.constant(code.ty(found), 0u8), code.function.add_block());
    let is_zero = code.compare(Comparison::Equal, found, zero);
    code.exit(Exit::Branch(is_zero, [next, otherwise].map(Edge::to)));
    code.block = next;
}

fn in_each(code: &mut Appender, banks: &[Value], address: u32) -> Vec<Value> {
    banks.iter().map(|&bank| code.offset(bank, address)).collect()
}

fn pass_on(code: &mut Appender, copies: &[Value], ty: Type) -> Value {
    let piece = code.load(copies[0], ty);
    copies[1..].iter().for_each(|&copy| code.store(copy, piece));
    piece
}

fn duplicate(code: &mut Appender, copies: &[Value], ty: Type) -> Option<Value> {
    pass_on(code, copies, ty);
    None
}

/// The bits in which any copy differs from the first.
fn difference(code: &mut Appender, copies: &[Value], ty: Type) -> Option<Value> {
    let mut words = |copy: Value| match code.load(copy, ty) {
        pair if ty == Type::COMPLEX => {
            [Op::RealPart, Op::ImaginaryPart].map(|part| code.emit(part, &[pair], Type::word(32))).to_vec()
        }
        word => vec![word],
    };
    let first = words(copies[0]);
    let others: Vec<Value> = copies[1..].iter().flat_map(|&copy| words(copy)).collect();
    let bits: Vec<Value> =
        first.iter().cycle().zip(others).map(|(&a, b)| code.binary(Op::Xor, a, b)).collect();
    bits.into_iter().reduce(|a, b| code.binary(Op::Or, a, b))
}

/// Gives the first bank what more than half of the banks hold, and says whether there is no such piece.
fn vote(code: &mut Appender, copies: &[Value], ty: Type) -> Option<Value> {
    let pieces: Vec<Value> = copies.iter().map(|&copy| code.load(copy, ty)).collect();
    let (needed, mut winner, mut is_open) = (pieces.len() / 2, pieces[0], code.constant(Type::BOOL, 1u8));
    // The first lane of a majority has `needed` more after it.
    for (lane, &candidate) in pieces.iter().enumerate().take(pieces.len() - needed) {
        let seconders = pieces[lane + 1..].iter().fold(code.index(0), |count, &other| {
            let agrees = code.compare(Comparison::Equal, candidate, other);
            let agrees = code.resize(agrees, Type::INDEX.bits());
            code.binary(Op::Add, count, agrees)
        });
        let needed = code.index(needed as u32);
        let loses = code.compare(Comparison::Less, seconders, needed);
        (winner, is_open) = (code.select(loses, winner, candidate), code.binary(Op::And, is_open, loses));
    }
    code.store(copies[0], winner);
    Some(is_open)
}
