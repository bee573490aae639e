//! Functions of a few bits, computed at length, as one table.
//!
//! A rotated S-box, a byte S-box that is built from nibble tables, and an inverse that is multiplied out
//! are each tabulated by running their code on every input.

use std::sync::Arc;

use dashu_int::UBig;
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::affine::is_affine;
use super::lookups::{MOST_INDEX_BITS, Tables, look_up, table_of};
use super::replace::{substitute, width_up_to};
use crate::ir::{BlockId, Builder, Function, Op, Run, Table, Type, Value, evaluate};
use crate::opt::simplify::Globals;
use crate::opt::target::Units;

/// Code with no table in it must be this long to be worth a page.
const LEAST_WORK: usize = 10;

/// Shorter code must come so often in a block that a table saves this many operations. A look-up takes about three.
const LEAST_SAVING: usize = 256;
const LOOK_UP: usize = 3;

/// How many instructions may be tabulated in one function.
const MOST_TABULATED: usize = 4000;

/// The bits of one value that decide another, in ascending order.
type Support = (Value, SmallVec<[u32; MOST_INDEX_BITS]>);

#[derive(Clone, PartialEq, Eq, Hash)]
enum Operand {
    Source,
    Constant(UBig),
    Step(usize),
}

/// Code that stands by itself, so that each copy of it is tabulated once. Each step has the type of its
/// first operand, and that of its result.
type Expression = (SmallVec<[u32; MOST_INDEX_BITS]>, Vec<(Op, Vec<Operand>, Type, Type)>);

pub fn replace(function: &mut Function, globals: &Globals, units: &Units, tables: &mut Tables) -> bool {
    let uses = function.use_counts();
    let (mut known, mut found) =
        (FxHashMap::<Expression, Option<Arc<Table>>>::default(), FxHashMap::default());
    let (mut allowance, mut admitted) = (MOST_TABULATED, FxHashMap::default());
    for block in function.block_ids() {
        let supports = supports(function, block);
        let mut cones = cones(function, block, &supports, &uses);
        if cones.iter().map(|cone| cone.saving).sum::<usize>() < LEAST_SAVING {
            cones.retain(|cone| cone.is_long);
        }
        cones.sort_by_key(|cone| !cone.is_long);
        let tabulated = cones.into_iter().filter_map(|cone| {
            let expression = expression(function, &cone.steps, &supports[&cone.root]);
            let table = known.entry(expression).or_insert_with_key(|expression| {
                allowance = allowance.checked_sub(cone.steps.len())?;
                // Linear code may be part of a matrix, which is the better unit for it.
                tabulate(expression, globals)
                    .filter(|table| !(units.matrix && is_affine(table)))
                    .map(Arc::new)
            });
            Some((table.clone()?, cone))
        });
        let (tabulated, mut savings) = (Vec::from_iter(tabulated), FxHashMap::<&Table, usize>::default());
        tabulated.iter().for_each(|(table, cone)| *savings.entry(table).or_default() += cone.saving);
        for (table, cone) in &tabulated {
            let pays = cone.is_long || savings[&**table] >= LEAST_SAVING;
            if pays && *admitted.entry(table.clone()).or_insert_with(|| tables.reserve(table)) {
                found.insert(cone.root, (table.clone(), supports[&cone.root].clone()));
            }
        }
    }
    substitute(function, |code, root| {
        let (table, (source, bits)) = found.remove(&root)?;
        let index = code.gather(bits.iter().map(|&bit| Run::of(source, bit, 1)));
        let entry = look_up(code, table, index);
        Some(if code.ty(root).is_word() { code.resize(entry, code.bits(root)) } else { entry })
    })
}

fn supports(function: &Function, block: BlockId) -> FxHashMap<Value, Support> {
    let mut supports = FxHashMap::<Value, Support>::default();
    for &value in &function[block].body {
        let (op, arguments) = function.parts(value);
        let ty = function[value].ty;
        let is_small = width_up_to(function, value, 64).is_some() || ty.field().is_some() && ty.lanes == 1;
        if !op.is_pure() || !is_small || matches!(op, Op::Matrix(_)) {
            continue;
        }
        let runs: SmallVec<[Run<Value>; 4]> = match op {
            Op::Gather(gather) => gather.runs_of(arguments).collect(),
            _ => arguments.iter().map(|&argument| Run::of(argument, 0, function.bits(argument))).collect(),
        };
        let mut varying = runs
            .iter()
            .filter_map(|run| Some((run.source?, run)))
            .filter(|&(source, _)| function.constant(source).is_none());
        let support = varying.try_fold(None, |so_far: Option<Support>, (operand, run)| {
            let (source, more) = match supports.get(&operand) {
                Some(support) => support.clone(),
                None if run.length as usize > MOST_INDEX_BITS || !function[operand].ty.is_word() => {
                    return None;
                }
                None => (operand, (run.from..run.from + run.length).collect()),
            };
            let mut bits = so_far
                .map_or(Some(SmallVec::new()), |(earlier, bits)| (earlier == source).then_some(bits))?;
            bits.extend(more);
            bits.sort_unstable();
            bits.dedup();
            (bits.len() <= MOST_INDEX_BITS).then_some(Some((source, bits)))
        });
        // A round constant on the way in would make each round's table another.
        let is_input = || {
            is_tint(function, value)
                && supports
                    .get(&arguments[0])
                    .is_none_or(|(source, _)| is_cut_from(function, arguments[0], *source))
        };
        if let Some(support) = support.flatten().filter(|_| !is_input()) {
            supports.insert(value, support);
        }
    }
    supports
}

fn is_tint(function: &Function, value: Value) -> bool {
    matches!(function.parts(value), (Op::Xor | Op::Add, &[_, constant]) if function.constant(constant).is_some())
}

fn is_cut_from(function: &Function, value: Value, source: Value) -> bool {
    matches!(function.parts(value), (Op::Gather(_), &[only]) if only == source)
}

/// A value, with the instructions that only it needs, in order.
struct Cone {
    root: Value,
    steps: Vec<Value>,
    /// The operations that a look-up would save.
    saving: usize,
    /// Whether it is worth a table by itself.
    is_long: bool,
}

fn cones(
    function: &Function,
    block: BlockId,
    supports: &FxHashMap<Value, Support>,
    uses: &[u32],
) -> Vec<Cone> {
    let body = &function[block].body;
    let positions: FxHashMap<Value, usize> =
        body.iter().copied().zip(0..).filter(|(value, _)| supports.contains_key(value)).collect();
    let mut inner_uses = FxHashMap::<Value, u32>::default();
    let (mut cones, mut allowance) = (Vec::new(), 4 * body.len());
    for &root in body.iter().rev().filter(|value| supports.contains_key(value)) {
        let (op, arguments) = function.parts(root);
        let is_needed = inner_uses.get(&root).copied().unwrap_or(0) < uses[root.index()];
        // What only puts the entry in its place is better left to the word that it joins.
        let only_places = matches!(op, Op::Gather(gather)
            if gather.pieces() == 1 || gather.bits() > 8 && arguments.len() == 1);
        if is_needed && (only_places || is_tint(function, root) || function.bits(root) > 32) {
            continue;
        }
        arguments.iter().for_each(|&argument| *inner_uses.entry(argument).or_default() += 1);
        if !is_needed || supports[&root].1.len() < 2 {
            continue;
        }
        let (mut cone_uses, mut steps, mut next) = (FxHashMap::<Value, u32>::default(), vec![root], 0);
        while let Some(&step) = steps.get(next) {
            for &argument in
                function[step].arguments.iter().filter(|argument| supports.contains_key(argument))
            {
                *cone_uses.entry(argument).or_default() += 1;
                steps.extend((cone_uses[&argument] == 1).then_some(argument));
            }
            next += 1;
        }
        let Some(left) = allowance.checked_sub(steps.len()) else { break };
        allowance = left;
        let work: FxHashSet<Value> =
            steps.iter().copied().filter(|&step| !is_cut_from(function, step, supports[&root].0)).collect();
        let is_closed = work.iter().all(|&step| step == root || cone_uses[&step] == uses[step.index()]);
        let has_table = work.iter().any(|&step| matches!(function[step].op, Op::Sbox(_)));
        let is_long = work.len() >= if has_table { 2 } else { LEAST_WORK };
        let goes = |&&step: &&Value| {
            (step == root || cone_uses[&step] == uses[step.index()])
                && !matches!(function[step].op, Op::ToField | Op::FromField)
        };
        let saving = steps.iter().filter(goes).count().saturating_sub(LOOK_UP);
        if is_closed && (is_long || saving > 0) {
            steps.sort_by_key(|step| positions[step]);
            cones.push(Cone { root, steps, saving, is_long });
        }
    }
    cones
}

fn expression(function: &Function, steps: &[Value], (_, bits): &Support) -> Expression {
    let numbers: FxHashMap<Value, usize> = steps.iter().copied().zip(0..).collect();
    let operand = |value: &Value| match (numbers.get(value), function.constant(*value)) {
        (Some(&number), _) => Operand::Step(number),
        (_, Some(constant)) => Operand::Constant(constant.clone()),
        _ => Operand::Source,
    };
    let step = |&value: &Value| {
        let (op, arguments) = function.parts(value);
        (op.clone(), arguments.iter().map(operand).collect(), function[arguments[0]].ty, function[value].ty)
    };
    (bits.clone(), steps.iter().map(step).collect())
}

fn tabulate((bits, steps): &Expression, globals: &Globals) -> Option<Table> {
    let entry = |index: u32| {
        let chosen = bits.iter().enumerate().filter(|(position, _)| index >> position & 1 == 1);
        let source = chosen.fold(UBig::ZERO, |word, (_, &bit)| word | UBig::ONE << bit as usize);
        let mut results: Vec<UBig> = Vec::with_capacity(steps.len());
        for (op, operands, first, ty) in steps {
            let inputs = operands.iter().map(|operand| match operand {
                Operand::Source => &source,
                Operand::Constant(constant) => constant,
                Operand::Step(number) => &results[*number],
            });
            let result = evaluate(op, &inputs.collect::<SmallVec<[_; 3]>>(), *first, *ty, &globals.fields)?;
            results.push(result);
        }
        results.pop()
    };
    // The input may be a secret.
    Some(table_of((0..1 << bits.len()).map(entry).collect::<Option<_>>()?, false))
}
