//! Runs a checked assembly program on terms, bundle by bundle, with each result arriving when its latency says.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::Doubt;
use super::datapath::Symbols;
use super::inputs::{self, Argument};
use super::ledger::Ledger;
use super::memory::{Memory, Places};
use super::operator::{Arithmetic, Operator};
use super::terms::{Term, Terms};
use crate::asm::{Address, Condition, Control, Instruction, Program, Register, Source};
use crate::data::{Value, bits};
use crate::ir::Op;
use crate::machine::{Machine, Meaning};
use crate::sim;

/// Each has the condition under which it happens.
enum Effect {
    Write(Register, Term, Term),
    Store(Places, Term, Term),
}

pub struct Processor<'a> {
    terms: &'a mut Terms,
    program: &'a Program,
    machine: &'a Machine,
    pub ledger: Ledger,
    memory: Memory,
    /// Each with the condition under which it has been written.
    registers: FxHashMap<Register, (Term, Term)>,
    /// The guard of the instruction at hand.
    guard: Term,
    /// By the cycle at whose end they happen.
    effects: BTreeMap<u64, Vec<Effect>>,
    cycle: u64,
    bundle: usize,
    returns: Vec<usize>,
    loop_count: u32,
}

impl<'a> Processor<'a> {
    pub fn new(terms: &'a mut Terms, program: &'a Program, machine: &'a Machine) -> Processor<'a> {
        let (ledger, memory, registers, effects, returns) = Default::default();
        Processor {
            terms,
            program,
            machine,
            ledger,
            memory,
            registers,
            guard: Term::TRUE,
            effects,
            cycle: 0,
            bundle: 0,
            returns,
            loop_count: 0,
        }
    }

    /// Gives the scalars of the `&mut` parameters and of the result, once for each lane that the loader reads.
    pub fn run(&mut self, arguments: &[Argument]) -> Result<Vec<Vec<Term>>, Doubt> {
        let zeros = Vec::from_iter(arguments.iter().map(|argument| Value::zero(argument.ty.clone())));
        let (bytes, layout) = sim::load(self.program, self.machine, &zeros).map_err(|_| Doubt::DoesNotFit)?;
        self.memory.fill(self.terms, 0, &bytes);
        for (number, argument) in arguments.iter().enumerate() {
            // A slice has its address and length first.
            let (_, place) =
                layout.arguments.iter().rfind(|(owner, _)| *owner == number).expect("each is loaded");
            for address in layout.lanes.served().copies(place.start) {
                argument.write(self.terms, &mut self.memory, address);
            }
        }
        // The last delay slot of a transfer that is taken, and where that goes.
        let mut pending = None;
        loop {
            self.terms.check()?;
            let bundle = &self.program.bundles[self.bundle];
            for instruction in &bundle.instructions {
                self.issue(instruction);
                self.guard = Term::TRUE;
            }
            let target = bundle.control.as_ref().map(|control| self.target(control)).transpose()?.flatten();
            self.complete();
            match (&bundle.control, target) {
                (Some(Control::Halt), _) => break,
                _ if self.ledger.traps.last() == Some(&Term::TRUE) => return Ok(Vec::new()),
                (Some(control), Some(target)) => {
                    let slots = if control.is_delayed() { self.machine.control.delay_slots } else { 0 };
                    pending = Some((self.bundle + slots as usize, target));
                }
                _ => {}
            }
            self.bundle =
                pending.take_if(|(last, _)| *last == self.bundle).map_or(self.bundle + 1, |(_, to)| to);
        }
        let lanes = layout.lanes.served().copies(0).map(|bank| {
            let outputs = layout.outputs.iter();
            outputs
                .flat_map(|(ty, at)| inputs::scalars(self.terms, &self.memory, ty, at.wrapping_add(bank)))
                .collect()
        });
        Ok(lanes.collect())
    }

    /// Its value, and the condition under which it has one.
    fn held(&mut self, register: Register) -> (Term, Term) {
        let known = self.registers.get(&register).copied();
        known.unwrap_or_else(|| (self.terms.constant(0u8, self.machine.word_bits), Term::FALSE))
    }

    fn read(&mut self, register: Register) -> Term {
        let (value, is_written) = self.held(register);
        let crashes = self.terms.not(is_written);
        self.gap(crashes, Doubt::Unconfirmed);
        value
    }

    fn word(&mut self, source: &Source, word: usize) -> Term {
        match *source {
            Source::Registers(ref registers) => self.read(registers[word]),
            Source::Immediate(value) => {
                self.terms.constant(if word == 0 { value } else { 0 }, self.machine.word_bits)
            }
        }
    }

    fn low(&mut self, register: Register) -> Term {
        let whole = self.read(register);
        self.terms.resize(whole, 32)
    }

    fn later(&mut self, delay: u32, effect: Effect) {
        self.effects.entry(self.cycle + u64::from(delay)).or_default().push(effect);
    }

    fn issue(&mut self, instruction: &Instruction) {
        let (machine, word_bits) = (self.machine, self.machine.word_bits);
        let guard = instruction.guard.map_or(Term::TRUE, |guard| {
            let tested = self.read(guard.register);
            let is_zero = self.terms.is(tested, 0u8);
            if guard.if_zero { is_zero } else { self.terms.not(is_zero) }
        });
        if guard == Term::FALSE {
            return;
        }
        self.guard = guard;
        let (operation, mut sources) = (&machine[instruction.operation], Vec::new());
        for (source, operand) in instruction.sources.iter().zip(&operation.sources) {
            sources.extend((0..operand.words).map(|word| self.word(source, word.into())));
        }
        let results = instruction.results.len();
        let xored = sources.split_off(sources.len() - if operation.xors_last_source { results } else { 0 });
        let value = match (instruction.address, operation.meaning) {
            (Some(address), Meaning::Store { .. } | Meaning::StorePair) => {
                let (places, value) = (self.places(address, operation.meaning), self.terms.join(&sources));
                self.refuse_overlaps(&places);
                self.later(0, Effect::Store(places, value, guard));
                value
            }
            (Some(address), meaning) => {
                let places = self.places(address, meaning);
                let loaded = self.memory.load(self.terms, &places);
                let is_signed = matches!(meaning, Meaning::LoadSigned { .. });
                if is_signed { self.terms.unary(&Op::SignExtend, loaded, 32) } else { loaded }
            }
            (None, _) => self.compute(instruction, &sources),
        };
        let value = self.terms.resize(value, word_bits * results.max(1) as u32);
        for (at, (&register, word)) in
            instruction.results.iter().zip(self.terms.split(value, word_bits)).enumerate()
        {
            let word = xored.get(at).map_or(word, |&xored| self.terms.xor(word, xored));
            self.later(machine.latency(instruction.operation) - 1, Effect::Write(register, word, guard));
        }
        if let Some((base, step)) = instruction.increment() {
            let (old, step) = (self.read(base), self.terms.constant(step, word_bits));
            let new = self.terms.binary(&Op::AddLanes(32), old, step);
            self.later(0, Effect::Write(base, new, guard));
        }
    }

    fn compute(&mut self, instruction: &Instruction, sources: &[Term]) -> Term {
        let (machine, word) = (self.machine, self.machine.word_limbs());
        let limbs = Vec::from_iter(sources.iter().flat_map(|&source| self.terms.split(source, 32)));
        let pages = instruction.page_slots(machine).map(|slot| &self.program.pages[&slot]).collect();
        let literal = instruction.literal.unwrap_or(0);
        let mut path = Symbols { terms: self.terms, machine, literal, pages, strays: Term::FALSE };
        let mut result = vec![Term::FALSE; word * instruction.results.len()];
        machine[instruction.operation].meaning.compute(&mut path, word, &limbs, &mut result);
        let strays = path.strays;
        self.gap(strays, Doubt::Address(None));
        self.terms.join(&result)
    }

    /// Where the machine crashes or is not followed. A real run tells which.
    fn gap(&mut self, condition: Term, doubt: Doubt) {
        let condition = self.terms.and(self.guard, condition);
        self.ledger.gap(self.terms, condition, doubt);
    }

    /// With the other stores of the bundle.
    fn refuse_overlaps(&mut self, places: &Places) {
        let mut crashes = Term::FALSE;
        for effect in self.effects.get(&self.cycle).into_iter().flatten() {
            if let Effect::Store(other, _, guard) = effect {
                let overlap = places.overlap(self.terms, other);
                let both = self.terms.and(*guard, overlap);
                crashes = self.terms.or(crashes, both);
            }
        }
        self.gap(crashes, Doubt::Unconfirmed);
    }

    fn places(&mut self, address: Address, meaning: Meaning) -> Places {
        let sum = match address {
            Address::Absolute(address) => (address, self.terms.constant(0u8, 32)),
            Address::Offset { base, offset } => (offset, self.low(base)),
            Address::PostIncrement { base, .. } => (0, self.low(base)),
            Address::Indexed { base, index, scale } => {
                let (base, index, shift) =
                    (self.low(base), self.low(index), self.terms.constant(scale.ilog2(), 32));
                let scaled = self.terms.binary(&Op::ShiftLeft, index, shift);
                (0, self.terms.binary(&Op::Add, base, scaled))
            }
        };
        let (sum, bytes) = (self.peeled(sum), meaning.bytes().unwrap_or(1));
        let places =
            Places::of(self.terms, sum, bytes, 0..self.machine.memory_bytes, self.machine.alignment(bytes));
        self.gap(places.strays, Doubt::Address(None));
        places
    }

    /// The same sum, with the constants of the term moved to the number. What is left is the index that the source has.
    fn peeled(&self, (base, offset): (u32, Term)) -> (u32, Term) {
        let peel = |constant: Term, rest: Term| {
            Some((base.wrapping_add(bits::low_u64(self.terms.literal(constant)?) as u32), rest))
        };
        let inner = match (&self.terms[offset].operator, &self.terms[offset].arguments[..]) {
            (Operator::Arithmetic(Arithmetic::Add), &[a, b]) => peel(a, b).or(peel(b, a)),
            _ => None,
        };
        inner.map_or((base, offset), |inner| self.peeled(inner))
    }

    fn complete(&mut self) {
        for effect in self.effects.remove(&self.cycle).unwrap_or_default() {
            match effect {
                Effect::Write(register, value, guard) => {
                    let (old, is_written) = self.held(register);
                    let is_written = self.terms.select(guard, Term::TRUE, is_written);
                    self.registers.insert(register, (self.terms.select(guard, value, old), is_written));
                }
                Effect::Store(places, value, guard) => self.memory.store(self.terms, &places, value, guard),
            }
        }
        self.cycle += 1;
    }

    fn holds(&mut self, Condition { comparison, left, right }: &Condition) -> Term {
        let (left, right) = (self.word(left, 0), self.word(right, 0));
        self.terms.holds(*comparison, left, right)
    }

    fn settled(&mut self, term: Term) -> Result<u32, Doubt> {
        self.terms.settled(term).map(|value| bits::low_u64(&value) as u32).ok_or(Doubt::Branch(self.bundle))
    }

    /// `None` if the transfer is not taken.
    fn target(&mut self, control: &Control) -> Result<Option<usize>, Doubt> {
        Ok(match control {
            Control::Jump { target } => Some(*target),
            Control::Branch { condition, target } => {
                let holds = self.holds(condition);
                (self.settled(holds)? == 1).then_some(*target)
            }
            Control::Call { .. } if self.returns.len() == self.machine.call_depth as usize => {
                return Err(Doubt::Unconfirmed);
            }
            Control::Call { target } => {
                self.returns.push(self.bundle + 1 + self.machine.control.delay_slots as usize);
                Some(*target)
            }
            Control::Return => Some(self.returns.pop().ok_or(Doubt::Unconfirmed)?),
            Control::TrapIf { .. } | Control::Trap { .. } => {
                let holds = control.condition().map_or(Term::TRUE, |condition| self.holds(condition));
                self.ledger.trap(self.terms, holds);
                None
            }
            Control::Halt => None,
            Control::Loop { count } => {
                let count = self.word(count, 0);
                self.loop_count = self.settled(count)?;
                None
            }
            Control::EndLoop { target } => {
                self.loop_count = self.loop_count.wrapping_sub(1);
                (self.loop_count != 0).then_some(*target)
            }
        })
    }
}
