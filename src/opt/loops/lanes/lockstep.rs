//! A twin for clusters is a function that all of them run in lockstep, each on its own trips. A call of it lists
//! the arguments of each cluster in turn. Each leaves its parts of the reductions in memory.

use rustc_hash::FxHashSet;

use super::round::{Names, Round};
use crate::data;
use crate::ir::{Appender, Builder, Exit, Function, FunctionId, Op, Type, Value};

/// How far below a load the function repeats what was done to it.
const REMADE_DEPTH: u32 = 2;

/// The roots of the memory that a function writes anywhere.
pub type Written = FxHashSet<Value>;

/// A function in lockstep calls no other, so its stores show what a call of it writes.
pub fn written(function: &Function, others: &[Function]) -> Written {
    let pointers = function.placed().flat_map(|value| match function.parts(value) {
        (Op::Call(id), arguments) if others[id.index()].is_lockstep => {
            let (callee, own) = (&others[id.index()], written(&others[id.index()], others));
            callee
                .parameters()
                .iter()
                .zip(arguments)
                .filter(|(it, _)| own.contains(it))
                .map(|(_, &argument)| argument)
                .collect()
        }
        _ => Vec::from_iter(function.pointers_written(value)),
    });
    pointers.map(|pointer| function.root(pointer)).collect()
}

/// What the function must have from outside for these operands: what is passed, and what it remakes, in order.
///
/// Only whole objects are passed, so that two pointer parameters never reach the same memory. A load is made again if
/// nothing can have changed its place, since all clusters load in one instruction and a send reaches only one.
pub fn needed_for(
    function: &Function,
    written: &Written,
    operands: impl Iterator<Item = Value>,
) -> [Vec<Value>; 2] {
    let mut search = Search { function, written, seen: FxHashSet::default(), needed: Default::default() };
    operands.for_each(|value| search.add(value));
    search.needed
}

struct Search<'s> {
    function: &'s Function,
    written: &'s Written,
    seen: FxHashSet<Value>,
    needed: [Vec<Value>; 2],
}

impl Search<'_> {
    fn add(&mut self, value: Value) {
        let (op, arguments) = self.function.parts(value);
        if self.seen.insert(value) {
            let is_remade = matches!(op, Op::Constant(_) | Op::Data(_) | Op::Offset)
                || self.is_reloaded(value, REMADE_DEPTH);
            arguments.iter().filter(|_| is_remade).for_each(|&argument| self.add(argument));
            self.needed[usize::from(is_remade)].push(value);
        }
    }

    fn is_reloaded(&self, value: Value, depth: u32) -> bool {
        match self.function.parts(value) {
            (Op::Load, &[pointer]) => !self.written.contains(&self.function.root(pointer)),
            (
                Op::SignExtend
                | Op::Gather(_)
                | Op::Conjugate
                | Op::Negate
                | Op::RealPart
                | Op::ImaginaryPart,
                &[source],
            ) => depth > 0 && self.is_reloaded(source, depth - 1),
            _ => false,
        }
    }
}

/// Emits the call that makes so many `rounds`. Gives the reductions' values after it, and the function, which is to have
/// the number `id`.
pub fn outline(
    code: &mut Appender,
    round: &Round,
    rounds: Value,
    (id, written): (FunctionId, &Written),
) -> (Vec<Value>, Option<Function>) {
    let operands = round.operands().filter(|value| !round.instructions.contains_key(value));
    let ([passed, remade], starts) = (needed_for(code.function, written, operands), round.closed.starts());
    let parts = round.reductions().iter().flat_map(|reduction| &reduction.positions).map(|&at| {
        let slot = code
            .function
            .add_slot("parts", data::Type::array(data::Type::Word(code.bits(starts[at])), round.width));
        (at, code.emit(Op::Slot(slot), &[], Type::POINTER))
    });
    let parts: Vec<(usize, Value)> = parts.collect();
    let given = Vec::from_iter(passed.into_iter().chain(parts.iter().map(|&(_, array)| array)));
    let function = define(code, round, &given, &remade, &parts);

    let (mut first, mut arguments) = (round.fresh(code, &starts), Vec::new());
    for cluster in 0..round.width {
        arguments.extend([&[rounds, code.index(cluster)], &first[..], &given].concat());
        if round.is_in_runs() {
            first = round.closed.advanced(code, &first, rounds);
        }
    }
    code.call(id, &arguments, &[]);
    let (mut carried, mut part) = (starts.clone(), starts.clone());
    for cluster in 0..round.width {
        for &(at, array) in &parts {
            let place = code.offset(array, cluster * code.ty(starts[at]).size());
            part[at] = code.load(place, code.ty(starts[at]));
        }
        round.reductions().iter().for_each(|reduction| reduction.join(code, &mut carried, &part));
    }
    (carried, Some(function))
}

fn define(
    code: &Appender,
    round: &Round,
    given: &[Value],
    remade: &[Value],
    parts: &[(usize, Value)],
) -> Function {
    let (caller, span) = (&*code.function, code.span);
    let mut function =
        Function { name: format!("{}_spread", caller.name), span, is_lockstep: true, ..Function::default() };
    let block = function.add_block();
    let mut parameter = |ty: Type| function.add_parameter(block, ty, span);
    let [rounds, cluster] = [Type::INDEX; 2].map(&mut parameter);
    let starts: Vec<Value> =
        round.closed.starts().into_iter().map(|start| parameter(caller[start].ty)).collect();
    let mut names: Names = given.iter().map(|&value| (value, parameter(caller[value].ty))).collect();
    let inner = &mut Appender { function: &mut function, block, span };
    let remake = |code: &mut Appender, names: &mut Names, value: Value| {
        let (old, block) = (&caller[value], code.block);
        let arguments: Vec<Value> = old.arguments.iter().map(|argument| names[argument]).collect();
        names.insert(
            value,
            Appender { function: code.function, block, span: old.span }.emit(
                old.op.clone(),
                &arguments,
                old.ty,
            ),
        );
    };
    remade.iter().for_each(|&value| remake(inner, &mut names, value));
    let rounds = round.known_total.map_or(rounds, |total| inner.index(total / round.width));
    // What is not part of an index goes back into the loop, to be hoisted again if that is worth its register.
    let is_index = |value: &&Value| {
        round.closed.evolution.is_index(**value) || matches!(caller[**value].op, Op::Offset | Op::Compare(_))
    };
    let steps = round
        .closed
        .evolution
        .carried
        .iter()
        .filter_map(|it| it.next)
        .filter(|&next| caller[next].ty.is_word());
    let users = round.instructions.keys().filter(is_index).copied().chain(steps);
    let indices: FxHashSet<Value> = users.flat_map(|user| caller[user].arguments.iter().copied()).collect();
    let data = remade.iter().filter(|&value| {
        !round.is_in_vector && !indices.contains(value) && caller[*value].ty != Type::POINTER
    });
    let number = Some(cluster).filter(|_| !round.is_in_runs());
    let carried = round.repeat(inner, &mut names, &starts, (rounds, number), |code, names| {
        data.for_each(|&value| remake(code, names, value))
    });
    for &(at, array) in parts {
        let offset = inner.binary_constant(Op::Multiply, cluster, inner.ty(carried[at]).size());
        let place = inner.binary(Op::Offset, names[&array], offset);
        inner.store(place, carried[at]);
    }
    inner.exit(Exit::Return(Vec::new()));
    function
}
