//! For machines with narrow fields: builds each constant that its instruction cannot hold, outside the loops that use it,
//! and gives far addresses a register.
//!
//! ```text
//! x = XOR a, 0x12345678     becomes     t = LUI 0x12345000;  u = ADD t, 0x678;  x = XOR a, u
//! ```

use rustc_hash::FxHashMap;
use smallvec::smallvec;

use super::catalog::Catalog;
use super::code::{Access, Action, Addressing, Exit, Node, Rematerialisation, Routine, Temp, Word};
use super::select::Selected;
use crate::diagnostics::Span;
use crate::ir::{self, BlockId};
use crate::machine::{self, Immediates, Meaning, OperationId, ShiftKind};

const ADD: Meaning = Meaning::Add(machine::Span::Words(1));
const SHIFT: Meaning = Meaning::Shift { kind: ShiftKind::Left, words: 1 };

/// The root of the compiler's own constants, to which nothing is stored.
pub const POOL: ir::Value = ir::Value(u32::MAX);

pub fn fit_constants(routine: &mut Routine, selected: &Selected) {
    let (catalog, machine) = (&selected.catalog, selected.catalog.machine);
    if !machine.has_narrow_fields() {
        return;
    }
    // The scheduler could not make these again in one step.
    let far = routine.constants.extract_if(|_, constant| match *constant {
        Rematerialisation::Immediate(value) => catalog.move_of(value).is_none(),
        Rematerialisation::Load(address) => u64::from(address) >= machine.addressing.reach(),
    });
    let (far, flow) = (far.collect(), routine.flow());
    let (made, sums, taken, span) = Default::default();
    let mut fitter = Fitter {
        routine,
        selected,
        catalog,
        far,
        made,
        sums,
        taken,
        span,
        block: BlockId(0),
        home: BlockId(0),
    };
    for &block in &flow.order {
        (fitter.block, fitter.home) = (block, fitter.routine.before_loops(&flow, block));
        fitter.sums.clear();
        for node in std::mem::take(&mut fitter.routine.blocks[block.index()].nodes) {
            if !node.results.first().is_some_and(|result| fitter.far.contains_key(result)) {
                fitter.node(node);
            }
        }
        fitter.exit();
    }
}

struct Fitter<'f> {
    routine: &'f mut Routine,
    selected: &'f Selected<'f>,
    catalog: &'f Catalog<'f>,
    far: FxHashMap<Temp, Rematerialisation>,
    made: FxHashMap<(BlockId, Rematerialisation, bool), Temp>,
    /// In the block at hand, a register plus the upper part of an offset.
    sums: FxHashMap<(Word, u32), Word>,
    /// The registers that wait for the loops after each block.
    taken: FxHashMap<BlockId, u32>,
    block: BlockId,
    home: BlockId,
    span: Span,
}

impl Fitter<'_> {
    fn node(&mut self, mut node: Node) {
        let machine = self.catalog.machine;
        self.span = node.span;
        if let ([Word::Immediate(value)], Action::Compute(opcode)) = (&node.sources[..], &mut node.action)
            && (machine[opcode.operation].meaning, node.results.len()) == (Meaning::Move, 1)
        {
            opcode.operation = self.catalog.move_of(*value).unwrap_or(opcode.operation);
        }
        let field = node.opcode().map_or(machine.control.immediates, |it| machine[it.operation].immediates);
        node.sources.iter_mut().for_each(|word| *word = self.word(*word, field));
        if let Action::Access(opcode, access) = &mut node.action {
            let at = machine[opcode.operation].sources.len();
            match access.addressing {
                Addressing::Absolute(address) if u64::from(address) >= machine.addressing.reach() => {
                    let offset = machine.addressing.offsets.cut(address);
                    node.sources.insert(
                        at,
                        self.constant(Rematerialisation::Immediate(address.wrapping_sub(offset)), false),
                    );
                    access.addressing = Addressing::Offset(offset);
                }
                Addressing::Offset(whole) if !machine.addressing.offsets.holds(whole) => {
                    let offset = machine.addressing.offsets.cut(whole);
                    node.sources[at] = self.sum(node.sources[at], whole.wrapping_sub(offset));
                    access.addressing = Addressing::Offset(offset);
                }
                _ => {}
            }
        }
        self.push(self.block, node);
    }

    fn push(&mut self, at: BlockId, mut node: Node) {
        if let Action::Compute(opcode) | Action::Access(opcode, _) = &mut node.action {
            let immediates = node
                .sources
                .iter()
                .filter_map(|word| if let Word::Immediate(value) = word { Some(*value) } else { None });
            opcode.operation = self.catalog.form_for(opcode.operation, immediates.max().unwrap_or(0));
        }
        self.routine.blocks[at.index()].nodes.push(node);
    }

    fn exit(&mut self) {
        let (machine, block) = (self.catalog.machine, &mut self.routine.blocks[self.block.index()]);
        let mut exit = std::mem::take(&mut block.exit);
        self.span = block.exit_span;
        match &mut exit {
            Exit::Branch(_, sides, _) => {
                *sides = sides.map(|side| self.word(side, machine.control.immediates))
            }
            Exit::Call(_, words, _) | Exit::Return(words) => {
                words.iter_mut().for_each(|word| *word = self.passed(*word))
            }
            _ => {}
        }
        exit.edges_mut()
            .iter_mut()
            .flat_map(|edge| &mut edge.arguments)
            .for_each(|word| *word = self.passed(*word));
        self.routine.blocks[self.block.index()].exit = exit;
    }

    /// The scheduler moves it to a home, or stores it there.
    fn passed(&mut self, word: Word) -> Word {
        match word {
            Word::Immediate(value) if self.catalog.move_of(value).is_some() => {
                if self.catalog.machine[self.catalog.store(false)].immediates.holds(value) {
                    return word;
                }
                let temp = self.routine.new_temp();
                self.routine.constants.insert(temp, Rematerialisation::Immediate(value));
                Word::Temp(temp)
            }
            _ => self.word(word, Immediates { bits: 0, shift: 0 }),
        }
    }

    fn word(&mut self, word: Word, field: Immediates) -> Word {
        match word {
            Word::Immediate(value) if !field.holds(value) => {
                self.constant(Rematerialisation::Immediate(value), false)
            }
            Word::Temp(temp) | Word::Imaginary(temp) if let Some(&constant) = self.far.get(&temp) => {
                match (word, self.constant(constant, self.routine.pairs.contains(&temp))) {
                    (Word::Imaginary(_), Word::Temp(pair)) => Word::Imaginary(pair),
                    (_, whole) => whole,
                }
            }
            _ => word,
        }
    }

    fn sum(&mut self, base: Word, upper: u32) -> Word {
        if let Some(&known) = self.sums.get(&(base, upper)) {
            return known;
        }
        let add = self.catalog.required(ADD);
        let sources = [base, self.word(Word::Immediate(upper), self.catalog.machine[add].immediates)];
        let sum = Word::Temp(self.emit(self.block, Action::Compute(add.into()), &sources, false));
        *self.sums.entry((base, upper)).or_insert(sum)
    }

    /// Lanes share none, since a flip in it would reach them all.
    fn constant(&mut self, constant: Rematerialisation, is_pair: bool) -> Word {
        let known =
            [self.home, self.block].into_iter().find_map(|at| self.made.get(&(at, constant, is_pair)));
        if let Some(&temp) = known.filter(|_| !self.selected.is_protected) {
            return Word::Temp(temp);
        }
        let taken = self.taken.entry(self.home).or_default();
        *taken += 1;
        let has_room = *taken <= self.selected.spare_registers && !self.selected.is_protected;
        let at = if has_room { self.home } else { self.block };
        let temp = match constant {
            Rematerialisation::Immediate(value) => self.build(at, value),
            Rematerialisation::Load(address) => {
                let offset = self.catalog.machine.addressing.offsets.cut(address);
                let base = Word::Temp(self.build(at, address.wrapping_sub(offset)));
                let place = Some((
                    ir::Address { root: POOL, base: POOL, constant: address },
                    self.catalog.bytes(is_pair),
                ));
                let access =
                    Access { addressing: Addressing::Offset(offset), place, stride: None, guard: None };
                self.emit(at, Action::Access(self.catalog.load(is_pair).into(), access), &[base], is_pair)
            }
        };
        self.made.insert((at, constant, is_pair), temp);
        Word::Temp(temp)
    }

    /// A move, and then sums and shifts that bring in the lower bits.
    fn build(&mut self, at: BlockId, value: u32) -> Temp {
        let (catalog, machine) = (self.catalog, self.catalog.machine);
        let step = |this: &mut Self, operation: OperationId, from: u32, by: u32| {
            let sources = [Word::Temp(this.build(at, from)), Word::Immediate(by)];
            this.emit(at, Action::Compute(operation.into()), &sources, false)
        };
        if let Some(operation) = catalog.move_of(value) {
            let temp = self.emit(at, Action::Compute(operation.into()), &[Word::Immediate(value)], false);
            self.routine.constants.insert(temp, Rematerialisation::Immediate(value));
            return temp;
        }
        // In a wider register, nothing may wrap round at 32 bits.
        let ([add, shift], wraps) =
            ([ADD, SHIFT].map(|meaning| catalog.required(meaning)), machine.word_bits == 32);
        let greatest = |operation: OperationId| u32::MAX >> (33 - machine[operation].immediates.bits);
        match if wraps { machine[add].immediates.cut(value) } else { value & greatest(add) } {
            0 => {
                let count = value.trailing_zeros().min(greatest(shift));
                step(self, shift, if wraps { (value as i32 >> count) as u32 } else { value >> count }, count)
            }
            low => step(self, add, value.wrapping_sub(low), low),
        }
    }

    fn emit(&mut self, at: BlockId, action: Action, sources: &[Word], is_pair: bool) -> Temp {
        let temp = self.routine.new_temp_or_pair(is_pair);
        let node = Node {
            action,
            sources: sources.into(),
            results: smallvec![temp],
            span: self.span,
            planned: None,
        };
        self.push(at, node);
        temp
    }
}
