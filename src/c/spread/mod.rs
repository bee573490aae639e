//! Writes out a function that the middle end made for clusters in lockstep, as one that runs all their trips.

mod forms;
mod planes;

use std::sync::Arc;

use dashu_int::UBig;
use rustc_hash::FxHashMap;

pub use self::forms::Lanes;
use self::forms::{Form, Forms, on_four};
use self::planes::Planes;
use crate::ir::{
    Appender, BlockId, Builder, Edge, Flow, Function, FunctionId, Instruction, Intrinsic, Module, Op,
    Routine, Run, Table, Type, Value,
};
use crate::opt::expand::Circuit;

/// The functions that run S-boxes on planes.
type Sboxes = FxHashMap<Arc<Table>, FunctionId>;

pub fn write_out(module: &mut Module, lanes: &Lanes) {
    let mut sboxes = Sboxes::default();
    for caller in module.callees_first() {
        for call in Vec::from_iter(module.function(caller).placed()) {
            let function = module.function(caller);
            let (&Op::Call(callee), arguments) = function.parts(call) else { continue };
            if !module.function(callee).is_lockstep {
                continue;
            }
            let (old, mut constants) = (&module.function(callee).clone(), FxHashMap::default());
            let (mut passed, mut differing) = (Vec::new(), Vec::new());
            for (at, &parameter) in old.parameters().iter().enumerate() {
                let mut own = Vec::from_iter(arguments[at..].iter().step_by(old.parameters().len()).copied());
                if own.iter().all(|it| *it == own[0]) {
                    own.truncate(1)
                } else {
                    differing.push(parameter)
                }
                match own.iter().map(|&it| function.constant(it).cloned()).collect::<Option<Vec<UBig>>>() {
                    Some(known) => _ = constants.insert(parameter, known),
                    None => passed.extend(own),
                }
            }
            let forms = Forms::of(old, differing, lanes);
            for value in old.placed().filter(|&value| forms.at(value) == Form::Planes) {
                let Op::Sbox(table) = &old[value].op else { continue };
                sboxes.entry(table.clone()).or_insert_with(|| {
                    let circuit = Circuit::of(table).expect("its entries are bytes");
                    module.functions.push(planes::sbox(&circuit, old[value].span.before()));
                    (module.functions.len() - 1).into()
                });
            }
            let (held, stores) = Default::default();
            let new = Spreader { old, lanes, forms, sboxes: &sboxes, held, stores }.function(constants);
            // Unrolling may have copied the call, and each copy has its own arguments in common.
            let id = module.functions.len().into();
            module.functions.push(new);
            let call = &mut module.functions[caller.index()][call];
            (call.op, call.arguments) = (Op::Call(id), passed.into());
        }
    }
}

struct Spreader<'s> {
    old: &'s Function,
    lanes: &'s Lanes,
    forms: Forms,
    sboxes: &'s Sboxes,
    /// As many values as the form has.
    held: FxHashMap<Value, Vec<Value>>,
    /// They wait, so that each trip's can follow one another and be merged.
    stores: Vec<Value>,
}

impl Spreader<'_> {
    /// It has no parameters for those that are given `constants`.
    fn function(mut self, mut constants: FxHashMap<Value, Vec<UBig>>) -> Function {
        let old = self.old;
        let mut new = Function { name: old.name.clone(), span: old.span, ..Function::default() };
        for id in old.block_ids() {
            new.add_block();
            new[id].head_like(&old[id]);
            for &parameter in &old[id].parameters {
                let (ty, span) = (old[parameter].ty, old[parameter].span);
                let held = match (constants.remove(&parameter), self.forms.at(parameter)) {
                    (Some(known), _) => {
                        known.into_iter().map(|it| new.define(Op::Constant(it), &[], ty, span)).collect()
                    }
                    (_, Form::Joined) => vec![new.add_parameter(id, self.widened(ty), span)],
                    (_, Form::Planes) => (0..8).map(|_| new.add_parameter(id, planes::PLANE, span)).collect(),
                    _ => (0..self.copies(parameter)).map(|_| new.add_parameter(id, ty, span)).collect(),
                };
                self.held.insert(parameter, held);
            }
        }
        for &block in &Flow::of(old).order {
            old[block].body.iter().for_each(|&value| self.instruction(&mut new, block, value));
            let code = &mut Appender { function: &mut new, block, span: old[block].exit_span };
            self.store(code);
            let mut exit = old[block].exit.clone();
            // The trips agree on every branch.
            exit.map_values(|value| self.lane(code, value, 0));
            for (edge, Edge { target, arguments }) in exit.edges_mut().iter_mut().zip(old[block].exit.edges())
            {
                let pairs = old[*target].parameters.iter().zip(arguments);
                edge.arguments =
                    Vec::from_iter(pairs.flat_map(
                        |(&parameter, &argument)| {
                            match self.forms.at(parameter) {
                                Form::Joined => vec![self.whole(code, argument)],
                                Form::Planes => self.planes(code, argument).into(),
                                _ => (0..self.copies(parameter))
                                    .map(|lane| self.lane(code, argument, lane))
                                    .collect(),
                            }
                        },
                    ));
            }
            code.exit(exit);
        }
        new
    }

    fn copies(&self, value: Value) -> u32 {
        if self.forms.at(value) == Form::Shared { 1 } else { self.lanes.count() }
    }

    fn widened(&self, ty: Type) -> Type {
        Type::word(self.lanes.bits(ty) * self.lanes.count())
    }

    fn instruction(&mut self, function: &mut Function, block: BlockId, value: Value) {
        let ((op, arguments), ty) = (self.old.parts(value), self.old[value].ty);
        let code = &mut Appender { function, block, span: self.old[value].span };
        match op {
            Op::Store => return self.stores.push(value),
            Op::Load => self.store(code),
            _ => {}
        }
        let held = match self.forms.at(value) {
            Form::Joined if ty == Type::COMPLEX => vec![self.on_complex_numbers(code, op, arguments)],
            Form::Joined => vec![self.on_words(code, op, arguments, ty)],
            Form::Planes => self.on_planes(code, op, arguments),
            Form::Shared | Form::Apart => Vec::from_iter((0..self.copies(value)).map(|lane| {
                let arguments =
                    Vec::from_iter(arguments.iter().map(|&argument| self.lane(code, argument, lane)));
                code.emit(op.clone(), &arguments, ty)
            })),
        };
        self.held.insert(value, held);
    }

    /// Each lane has zeros above the bits of its type.
    fn on_words(&self, code: &mut Appender, op: &Op, given: &[Value], ty: Type) -> Value {
        let mut arguments = Vec::from_iter(given.iter().map(|&argument| self.whole(code, argument)));
        let (prime, bits, whole) = (self.lanes.prime(ty), ty.bits(), self.widened(ty));
        let routine = |routine| Op::Intrinsic(Intrinsic::Routine(routine));
        arguments.extend(prime.map(|prime| code.index(prime)));
        let op = match op {
            Op::Gather(gather) => return self.in_each_lane(code, Vec::from_iter(gather.runs_of(&arguments))),
            Op::Add if prime.is_some() => routine(Routine::EightPrimeSums),
            Op::Subtract if prime.is_some() => routine(Routine::EightPrimeDifferences),
            Op::Multiply if prime.is_some() => {
                arguments.push(code.index(bits));
                routine(Routine::EightPrimeProducts)
            }
            Op::Add => Op::AddLanes(32),
            Op::Subtract => Op::SubtractLanes(32),
            Op::Multiply => routine(Routine::EightProducts),
            Op::SignExtend | Op::ShiftRightSigned => {
                let own = self.old.bits(given[0]);
                let count =
                    given.get(1).and_then(|&it| self.old.small_constant(it)).unwrap_or(0).min(own - 1);
                let raised =
                    self.in_each_lane(code, vec![Run::zeros(32 - own), Run::of(arguments[0], 0, own)]);
                arguments = vec![raised, code.index(32 - own + count)];
                routine(Routine::EightSignedShifts)
            }
            _ => return code.emit(op.clone(), &arguments, whole),
        };
        let result = code.emit(op, &arguments, whole);
        if prime.is_some() { result } else { self.in_each_lane(code, vec![Run::of(result, 0, bits)]) }
    }

    /// The `runs` are those of the first lane.
    fn in_each_lane(&self, code: &mut Appender, mut runs: Vec<Run<Value>>) -> Value {
        runs.push(Run::zeros(32 - runs.iter().map(|run| run.length).sum::<u32>()));
        code.gather((0..self.lanes.count()).flat_map(|lane| {
            runs.iter().map(move |&run| Run { from: run.source.map_or(0, |_| run.from + 32 * lane), ..run })
        }))
    }

    fn on_planes(&self, code: &mut Appender, op: &Op, arguments: &[Value]) -> Vec<Value> {
        let given = Vec::from_iter(arguments.iter().map(|&argument| self.planes(code, argument)));
        match op {
            Op::Sbox(table) => code.call(self.sboxes[table], &given[0], &[planes::PLANE; 8]),
            Op::Gather(gather) => planes::gather(code, gather, &given).into(),
            Op::Matrix(matrix) => planes::multiply(code, matrix, given[0]).into(),
            _ => planes::combine(code, op, given[0], given[1]).into(),
        }
    }

    fn planes(&self, code: &mut Appender, value: Value) -> Planes {
        if self.forms.at(value) == Form::Planes {
            return std::array::from_fn(|bit| self.held[&value][bit]);
        }
        let blocks = std::array::from_fn(|lane| self.lane(code, value, lane as u32));
        planes::slice(code, blocks)
    }

    fn on_complex_numbers(&self, code: &mut Appender, op: &Op, arguments: &[Value]) -> Value {
        let (four, lanes) = (Type::word(256), 0..self.lanes.count());
        let parts = match on_four(op) {
            Some(routine) => {
                let wholes = Vec::from_iter(arguments.iter().map(|&argument| self.whole(code, argument)));
                Vec::from_iter(lanes.step_by(4).map(|first| {
                    let operands =
                        Vec::from_iter(wholes.iter().map(|&whole| code.extract(whole, 64 * first, 256)));
                    code.emit(Op::Intrinsic(Intrinsic::Routine(routine)), &operands, four)
                }))
            }
            None => Vec::from_iter(lanes.map(|lane| {
                let pointer = self.lane(code, arguments[0], lane);
                code.load(pointer, Type::word(64))
            })),
        };
        code.join(&parts)
    }

    fn store(&mut self, code: &mut Appender) {
        let stores = std::mem::take(&mut self.stores);
        for lane in 0..self.lanes.count() {
            for &store in stores.iter().filter(|&&store| lane < self.copies(store)) {
                let &[pointer, stored] = &self.old[store].arguments[..] else { unreachable!("verified") };
                let pointer = self.lane(code, pointer, lane);
                let stored =
                    self.joined_lane(code, stored, lane).unwrap_or_else(|| self.lane(code, stored, lane));
                code.store(pointer, stored);
            }
        }
    }

    /// Its bits, if it is joined.
    fn joined_lane(&self, code: &mut Appender, value: Value, lane: u32) -> Option<Value> {
        let whole = self.held.get(&value).filter(|_| self.forms.at(value) == Form::Joined)?[0];
        Some(code.extract(whole, lane * self.lanes.bits(self.old[value].ty), self.old.bits(value)))
    }

    fn lane(&self, code: &mut Appender, value: Value, lane: u32) -> Value {
        let Instruction { op, ty, .. } = &self.old[value];
        match (self.joined_lane(code, value, lane), self.held.get(&value)) {
            (Some(bits), _) if *ty == Type::COMPLEX => {
                let parts = [0, 32].map(|from| {
                    let part = code.extract(bits, from, 32);
                    code.emit(Op::Reinterpret, &[part], Type::F32)
                });
                code.emit(Op::MakeComplex, &parts, *ty)
            }
            (Some(bits), _) if ty.field().is_some() => code.emit(Op::ToField, &[bits], *ty),
            (Some(bits), _) => bits,
            _ if self.forms.at(value) == Form::Planes => {
                let planes = self.planes(code, value);
                planes::block(code, planes, lane)
            }
            (_, Some(copies)) => copies[lane as usize % copies.len()],
            _ => code.emit(op.clone(), &[], *ty),
        }
    }

    /// A real, which only scales complex numbers, stands for both their parts.
    fn whole(&self, code: &mut Appender, value: Value) -> Value {
        if self.forms.at(value) == Form::Joined {
            return self.held[&value][0];
        }
        let lanes = (0..self.lanes.count()).flat_map(|lane| {
            let own = self.lane(code, value, lane);
            let reals = match code.ty(own) {
                Type::COMPLEX => {
                    [Op::RealPart, Op::ImaginaryPart].map(|part| code.emit(part, &[own], Type::F32))
                }
                Type::F32 => [own; 2],
                ty if ty.field().is_some() => {
                    let word = code.emit(Op::FromField, &[own], Type::word(ty.bits()));
                    return vec![code.resize(word, self.lanes.bits(ty))];
                }
                ty => return vec![code.resize(own, self.lanes.bits(ty))],
            };
            reals.map(|real| code.emit(Op::Reinterpret, &[real], Type::INDEX)).to_vec()
        });
        let lanes = Vec::from_iter(lanes);
        code.join(&lanes)
    }
}
