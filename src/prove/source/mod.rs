//! Runs IR that has not been optimised on terms. Where a branch depends on the inputs both ways run, and join again.

mod accesses;
mod control;
mod state;

use std::ops::Range;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use self::state::{Held, Plan, State};
use super::Doubt;
use super::inputs::{self, Argument};
use super::ledger::Ledger;
use super::terms::{Term, Terms};
use crate::data::{Mode, TrapKind, Type};
use crate::ir::{Function, FunctionId, Instruction, Module, Op, SlotId};

const MOST_BYTES: u64 = 1 << 31;

pub struct Runner<'a> {
    terms: &'a mut Terms,
    module: &'a Module,
    pub ledger: Ledger,
    plans: FxHashMap<FunctionId, Rc<Plan>>,
    /// With no recursion, each slot has one address.
    slots: FxHashMap<(FunctionId, SlotId), Range<u32>>,
    data: Vec<Range<u32>>,
    end: u32,
    /// Whether it only looks for what is assumed of the lengths of slices.
    is_scouting: bool,
}

/// An argument, or only the length of a slice.
pub enum Passed<'a> {
    Whole(&'a Argument),
    Length(Term),
}

impl<'a> Runner<'a> {
    pub fn new(terms: &'a mut Terms, module: &'a Module) -> Runner<'a> {
        let (ledger, plans, slots, data) = Default::default();
        Runner { terms, module, ledger, plans, slots, data, end: 0, is_scouting: false }
    }

    /// Runs the entry, and gives the scalars of its `&mut` parameters and its result, unless every run traps. With a slice
    /// of unknown length it stops at the first loop or write that depends on that, and the ledger holds what came before.
    pub fn run(&mut self, arguments: &[Passed]) -> Result<Option<Vec<Term>>, Doubt> {
        let (module, mut state) = (self.module, State::default());
        for data in &module.data {
            let object = self.allocate(&data.value.ty)?;
            state.memory.fill(self.terms, object.start, &data.value.bytes);
            self.data.push(object);
        }
        let (mut passed, mut outputs, zero) = (Vec::new(), Vec::new(), self.terms.constant(0u8, 32));
        for (parameter, argument) in module.signature.parameters.iter().zip(arguments) {
            match *argument {
                Passed::Length(length) => {
                    self.is_scouting = true;
                    passed.extend([Held::Unsized, Held::Word(length)]);
                }
                Passed::Whole(argument) if parameter.mode == Mode::Value && parameter.ty.bits().is_some() => {
                    passed.push(Held::Word(argument.scalars[0].1))
                }
                Passed::Whole(argument) => {
                    let object = self.allocate(&argument.ty)?;
                    argument.write(self.terms, &mut state.memory, object.start);
                    outputs.extend(parameter.mode.is_mutable().then_some((&argument.ty, object.start)));
                    passed.push(Held::Pointer(object, zero));
                    if let (true, Type::Array(_, length)) = (parameter.mode.is_slice(), &argument.ty) {
                        passed.push(Held::Word(self.terms.constant(*length, 32)));
                    }
                }
            }
        }
        let result = self.allocate(&module.signature.result)?;
        outputs.push((&module.signature.result, result.start));
        passed.push(Held::Pointer(result.clone(), zero));
        let Some(State { mut memory, values, .. }) = self.call(module.entry, state, passed)? else {
            return Ok(None);
        };
        if let [Held::Word(scalar)] = values[..] {
            memory.write(self.terms, result.start, result.len() as u32, scalar);
        }
        Ok(Some(
            outputs.into_iter().flat_map(|(ty, at)| inputs::scalars(self.terms, &memory, ty, at)).collect(),
        ))
    }

    fn allocate(&mut self, ty: &Type) -> Result<Range<u32>, Doubt> {
        if ty.size() > MOST_BYTES - u64::from(self.end) {
            return Err(Doubt::TooLarge);
        }
        self.end += ty.size() as u32;
        Ok(self.end - ty.size() as u32..self.end)
    }

    /// The values of a function that stand in no block.
    fn frame(&mut self, id: FunctionId) -> Result<Vec<Held>, Doubt> {
        let (function, zero) = (self.module.function(id), self.terms.constant(0u8, 32));
        let values = function.instructions.iter().map(|Instruction { op, ty, .. }| {
            Ok(match *op {
                Op::Constant(ref value) => Held::Word(self.terms.constant(value.clone(), ty.bits())),
                Op::Data(data) => Held::Pointer(self.data[data.index()].clone(), zero),
                Op::Slot(slot) => {
                    if !self.slots.contains_key(&(id, slot)) {
                        let object = self.allocate(&function.slots[slot.index()].ty)?;
                        self.slots.insert((id, slot), object);
                    }
                    Held::Pointer(self.slots[&(id, slot)].clone(), zero)
                }
                _ => Held::Nothing,
            })
        });
        values.collect()
    }

    /// `None` if no run goes on.
    fn execute(
        &mut self,
        function: &Function,
        instruction: &Instruction,
        state: &mut State,
    ) -> Result<Option<Held>, Doubt> {
        let Instruction { op, arguments, ty, span } = instruction;
        let given = Vec::from_iter(arguments.iter().map(|argument| state.values[argument.index()].clone()));
        let argument_type = |position: usize| function[arguments[position]].ty;
        match (op, &given[..]) {
            (Op::Offset, [Held::Pointer(object, offset), Held::Word(bytes)]) => {
                let is_at_start = self.terms.literal(*offset).is_some_and(|offset| offset.is_zero());
                let offset = if is_at_start { *bytes } else { self.terms.binary(&Op::Add, *offset, *bytes) };
                return Ok(Some(Held::Pointer(object.clone(), offset)));
            }
            (Op::Offset, _) => return Ok(Some(Held::Unsized)),
            (Op::Load, [Held::Unsized]) => return Ok(Some(Held::Word(self.terms.input(ty.bits())))),
            (Op::Load, [from]) => {
                let places = self.places(state, from, ty.size(), Term::TRUE, *span)?;
                let whole = state.memory.load(self.terms, &places);
                return Ok(Some(Held::Word(self.terms.resize(whole, ty.bits()))));
            }
            (Op::Store, [to, Held::Word(value)]) => {
                let places = self.places(state, to, argument_type(1).size(), Term::TRUE, *span)?;
                state.memory.store(self.terms, &places, *value, Term::TRUE);
            }
            (Op::Copy(element), [to, from, Held::Word(count)]) => {
                self.copy(state, [to, from], element.size() as u32, *count, *span)?
            }
            (Op::Fill, [to, value, Held::Word(count)]) => {
                self.copy(state, [to, value], argument_type(1).size(), *count, *span)?
            }
            (Op::Call(callee), _) => {
                let entering = State {
                    path: state.path.clone(),
                    memory: std::mem::take(&mut state.memory),
                    values: Vec::new(),
                };
                let Some(State { memory, values, .. }) = self.call(*callee, entering, given)? else {
                    return Ok(None);
                };
                state.memory = memory;
                return Ok(Some(Held::Results(values.iter().map(word).collect())));
            }
            (Op::Result(position), [Held::Results(results)]) => {
                return Ok(Some(Held::Word(results[*position as usize])));
            }
            (Op::TrapIf(kind), [Held::Word(condition)]) => {
                self.stop(state, *kind, *condition);
                return Ok((*condition != Term::TRUE).then_some(Held::Nothing));
            }
            (Op::Protect | Op::Show(_), _) => {}
            _ => {
                let words = Vec::from_iter(given.iter().map(word));
                let value = self.terms.compute(op, &words, argument_type(0), *ty, &self.module.fields);
                return Ok(Some(Held::Word(value)));
            }
        }
        Ok(Some(Held::Nothing))
    }

    fn stop(&mut self, state: &State, kind: TrapKind, condition: Term) {
        let condition = self.terms.and(state.path.condition(), condition);
        match kind {
            TrapKind::Assumption => self.ledger.pass_over(self.terms, condition),
            _ => self.ledger.trap(self.terms, condition),
        }
    }
}

fn word(held: &Held) -> Term {
    let Held::Word(term) = held else { unreachable!("the IR is typed") };
    *term
}
