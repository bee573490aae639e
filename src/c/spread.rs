//! Writes out a function that the middle end made for clusters in lockstep, as one that runs all their trips.
//!
//! A value that differs between the trips is a word with all of them side by side where the path has an operation on
//! that, and otherwise one value for each.

use rustc_hash::{FxHashMap, FxHashSet};

use super::Path;
use crate::ir::{
    Appender, BlockId, Builder, Edge, Flow, Function, Instruction, Intrinsic, Module, Op, Routine, Run, Type,
    Value,
};
use crate::opt::exposure::reached;

impl Path {
    /// The trips that run at a time. As S-boxes of a block each, four fill the planes of a 64-bit core.
    pub fn lanes(self) -> u32 {
        if self == Path::Fast { 8 } else { 4 }
    }

    /// Whether one operation does it for all the trips.
    fn joins(self, function: &Function, value: Value) -> bool {
        let ((op, arguments), ty) = (function.parts(value), function[value].ty);
        let is_on_words = ty == Type::INDEX && arguments.iter().all(|&argument| function[argument].ty == ty);
        match op {
            _ if ty == Type::COMPLEX => {
                self == Path::Fast && (on_four(op).is_some() || matches!(op, Op::Load | Op::Parameter))
            }
            Op::Sbox(table) => {
                table.lanes.len() == 1 && if self == Path::Fast { is_on_words } else { ty.bits() <= 256 }
            }
            Op::Add | Op::Subtract | Op::And | Op::Or | Op::Xor | Op::Gather(_) | Op::Parameter => {
                self == Path::Fast && is_on_words
            }
            _ => false,
        }
    }

    /// What an instruction saves or costs in a loop that is spread, for each trip.
    pub fn gain(self) -> fn(&Function, Value) -> f64 {
        match self {
            Path::Portable => |function, value| match function[value].op {
                Op::Sbox(_) if Path::Portable.joins(function, value) => 64.0,
                Op::Load | Op::Store | Op::Offset | Op::Gather(_) => 0.0,
                _ => -1.0,
            },
            Path::Fast => |function, value| match function[value].op {
                Op::Sbox(_) if Path::Fast.joins(function, value) => 16.0,
                Op::Load | Op::Store if function.access(value).is_some_and(|(_, bytes)| bytes == 8) => -1.0,
                Op::Multiply if Path::Fast.joins(function, value) => 8.0,
                _ if Path::Fast.joins(function, value) => {
                    1.0 + f64::from(function[value].ty == Type::COMPLEX)
                }
                Op::Offset | Op::Gather(_) => 0.0,
                // Each takes its word out of a vector, or puts it in, and has its address computed.
                _ => -f64::from(function.access(value).map_or(4, |(_, bytes)| bytes)),
            },
        }
    }
}

/// The routine that does it on four complex numbers.
fn on_four(op: &Op) -> Option<Routine> {
    Some(match op {
        Op::Add => Routine::FourSums,
        Op::Subtract => Routine::FourDifferences,
        Op::Multiply => Routine::FourProducts,
        Op::Scale => Routine::FourScalings,
        Op::TimesJ => Routine::FourTurns,
        _ => return None,
    })
}

pub fn write_out(module: &mut Module, path: Path) {
    for caller in module.callees_first() {
        for call in Vec::from_iter(module.function(caller).placed()) {
            let (&Op::Call(callee), arguments) = module.function(caller).parts(call) else { continue };
            let old = module.function(callee);
            if old.is_lockstep {
                let each = old.parameters().len();
                let differs =
                    |at: &usize| arguments[*at..].iter().step_by(each).any(|it| *it != arguments[*at]);
                let differing = Vec::from_iter((0..each).filter(differs).map(|at| old.parameters()[at]));
                let passed = (0..each).flat_map(|at| {
                    arguments[at..]
                        .iter()
                        .step_by(each)
                        .take(if differs(&at) { usize::MAX } else { 1 })
                        .copied()
                });
                let (passed, new) = (passed.collect(), Spreader::spread(old, differing, path));
                // Unrolling may have copied the call, and each copy has its own arguments in common.
                let id = module.functions.len().into();
                module.functions.push(new);
                let call = &mut module.functions[caller.index()][call];
                (call.op, call.arguments) = (Op::Call(id), passed);
            }
        }
    }
}

#[derive(Clone)]
enum Held {
    /// One for each trip, or one for them all.
    Apart(Vec<Value>),
    Joined(Value),
}

struct Spreader<'s> {
    old: &'s Function,
    path: Path,
    varying: FxHashSet<Value>,
    joined: FxHashSet<Value>,
    held: FxHashMap<Value, Held>,
    /// They wait, so that each trip's can follow one another and be merged.
    stores: Vec<Value>,
}

impl Spreader<'_> {
    fn spread(old: &Function, differing: Vec<Value>, path: Path) -> Function {
        let mut users = FxHashMap::<Value, Vec<Value>>::default();
        for block in &old.blocks {
            let operands =
                block.body.iter().flat_map(|&value| old[value].arguments.iter().map(move |&it| (it, value)));
            let passed = block
                .exit
                .edges()
                .iter()
                .flat_map(|edge| edge.arguments.iter().copied().zip(old[edge.target].parameters.clone()));
            operands.chain(passed).for_each(|(used, user)| users.entry(used).or_default().push(user));
        }
        let varying = reached(differing, &users, |_| true);
        // Addresses and conditions are wanted one by one, and so is what they are made from.
        let offsets = old.placed().filter(|&value| old[value].op == Op::Offset);
        let conditions = old.blocks.iter().flat_map(|block| block.exit.operands()).copied();
        let mut sources = FxHashMap::<Value, Vec<Value>>::default();
        users.iter().for_each(|(&used, all)| {
            all.iter().for_each(|&user| sources.entry(user).or_default().push(used))
        });
        let single = reached(offsets.chain(conditions).collect(), &sources, |_| true);
        let joins = |&value: &Value| {
            path.joins(old, value) && !single.contains(&value) && !old.parameters().contains(&value)
        };
        let joined = varying.iter().copied().filter(joins).collect();
        Spreader { old, path, varying, joined, held: FxHashMap::default(), stores: Vec::new() }.function()
    }

    fn function(mut self) -> Function {
        let old = self.old;
        let mut new = Function { name: old.name.clone(), span: old.span, ..Function::default() };
        for id in old.block_ids() {
            new.add_block();
            new[id].head_like(&old[id]);
            for &parameter in &old[id].parameters {
                let (ty, span) = (old[parameter].ty, old[parameter].span);
                let held = match self.joined.contains(&parameter) {
                    true => Held::Joined(new.add_parameter(id, self.widened(ty), span)),
                    false => Held::Apart(
                        (0..self.copies(parameter)).map(|_| new.add_parameter(id, ty, span)).collect(),
                    ),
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
                edge.arguments = Vec::from_iter(pairs.flat_map(|(parameter, &argument)| {
                    match self.joined.contains(parameter) {
                        true => vec![self.whole(code, argument)],
                        false => {
                            (0..self.copies(*parameter)).map(|lane| self.lane(code, argument, lane)).collect()
                        }
                    }
                }));
            }
            code.exit(exit);
        }
        new
    }

    fn copies(&self, value: Value) -> u32 {
        if self.varying.contains(&value) { self.path.lanes() } else { 1 }
    }

    fn widened(&self, ty: Type) -> Type {
        Type::word(ty.bits() * self.path.lanes())
    }

    fn instruction(&mut self, function: &mut Function, block: BlockId, value: Value) {
        let ((op, arguments), ty) = (self.old.parts(value), self.old[value].ty);
        let code = &mut Appender { function, block, span: self.old[value].span };
        match op {
            Op::Store => return self.stores.push(value),
            Op::Load => self.store(code),
            _ => {}
        }
        let held = if self.joined.contains(&value) && ty == Type::COMPLEX {
            Held::Joined(self.on_complex_numbers(code, op, arguments))
        } else if self.joined.contains(&value) {
            let arguments = Vec::from_iter(arguments.iter().map(|&argument| self.whole(code, argument)));
            Held::Joined(match op {
                Op::Gather(gather) => code.gather((0..self.path.lanes()).flat_map(|lane| {
                    gather
                        .runs_of(&arguments)
                        .map(move |run| Run { from: run.source.map_or(0, |_| run.from + 32 * lane), ..run })
                })),
                Op::Add => code.emit(Op::AddLanes(32), &arguments, self.widened(ty)),
                Op::Subtract => code.emit(Op::SubtractLanes(32), &arguments, self.widened(ty)),
                _ => code.emit(op.clone(), &arguments, self.widened(ty)),
            })
        } else {
            let copy = |lane| {
                let arguments =
                    Vec::from_iter(arguments.iter().map(|&argument| self.lane(code, argument, lane)));
                code.emit(op.clone(), &arguments, ty)
            };
            Held::Apart((0..self.copies(value)).map(copy).collect())
        };
        self.held.insert(value, held);
    }

    fn on_complex_numbers(&self, code: &mut Appender, op: &Op, arguments: &[Value]) -> Value {
        let (four, lanes) = (Type::word(256), 0..self.path.lanes());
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
        for lane in 0..self.path.lanes() {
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
        let Held::Joined(whole) = self.held.get(&value)? else { return None };
        Some(code.extract(*whole, lane * self.old.bits(value), self.old.bits(value)))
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
            (Some(bits), _) => bits,
            (_, Some(Held::Apart(copies))) => copies[lane as usize % copies.len()],
            _ => code.emit(op.clone(), &[], *ty),
        }
    }

    /// A real, which only scales complex numbers, stands for both their parts.
    fn whole(&self, code: &mut Appender, value: Value) -> Value {
        if let Some(&Held::Joined(whole)) = self.held.get(&value) {
            return whole;
        }
        let lanes = (0..self.path.lanes()).flat_map(|lane| {
            let own = self.lane(code, value, lane);
            let reals = match code.ty(own) {
                Type::COMPLEX => {
                    [Op::RealPart, Op::ImaginaryPart].map(|part| code.emit(part, &[own], Type::F32))
                }
                Type::F32 => [own; 2],
                _ => return vec![own],
            };
            reals.map(|real| code.emit(Op::Reinterpret, &[real], Type::INDEX)).to_vec()
        });
        let lanes = Vec::from_iter(lanes);
        code.join(&lanes)
    }
}
