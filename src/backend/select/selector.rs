//! Translates one function, an instruction at a time. Later passes join what belongs together.

use dashu_int::UBig;
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

use super::gathers::Limb;
use super::live_bits::Bits;
use super::permutations::Permutations;
use super::statics::Statics;
use crate::asm::ComparedValues;
use crate::backend::catalog::{Catalog, Interned, Opcode};
use crate::backend::code::{Action, Block, Edge, Exit, Guards, Node, Routine, Temp, Word, words_in};
use crate::backend::memory::Memory;
use crate::backend::pages::Pages;
use crate::data::{TrapKind, bits};
use crate::diagnostics::Span;
use crate::ir::{self, BlockId, Flow, Function, FunctionId, Module, Op, Type, Value};
use crate::machine::{self, Comparison, Meaning, ShiftKind};
use crate::opt::Evolution;

/// A whole program, selected.
#[derive(Clone)]
pub struct Selected<'m> {
    pub catalog: Catalog<'m>,
    pub pages: Pages,
    pub memory: Memory,
    /// The address of each parameter of the kernel, and last that of its result.
    pub interface: Vec<u32>,
    pub traps: Interned<Trap>,
    /// Whether it has lanes, or hands over for a kernel that has.
    pub is_protected: bool,
    /// As in the target.
    pub spare_registers: u32,
    /// Each after those that it calls, so the kernel is last.
    pub routines: Vec<(FunctionId, Routine)>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Trap {
    pub kind: TrapKind,
    pub span: Span,
    pub values: Option<ComparedValues>,
}

/// The constants that are too wide for an immediate. No node defines them yet.
pub type WideConstants = FxHashMap<Temp, UBig>;

type Words = SmallVec<[Word; 2]>;

pub struct Selector<'s, 'm> {
    pub module: &'s Module,
    pub function: &'s Function,
    pub flow: Flow,
    pub bits: Bits,
    pub permutations: &'s Permutations,
    pub selected: &'s mut Selected<'m>,
    /// The address of each slot and constant that has one.
    pub addresses: FxHashMap<Op, u32>,
    /// The pointers to which a constant is added.
    pub is_stepped_from: Vec<bool>,
    pub id: FunctionId,
    pub statics: &'s Statics,
    /// The block of the function that is being translated.
    pub source_block: BlockId,
    /// If that block is a loop, what each trip adds to the bases of its accesses.
    pub strides: FxHashMap<Value, u32>,
    /// The sign extensions of each load.
    extensions: FxHashMap<Value, Vec<Value>>,
    routine: Routine,
    block: BlockId,
    span: Span,
    words: Vec<Words>,
    /// The bits of each value's registers that may be one, demanded or not.
    held: Vec<UBig>,
    /// By value, and by whether it is a pair.
    wide_constants: FxHashMap<(UBig, bool), Temp>,
    computed: FxHashMap<(Opcode, SmallVec<[Word; 4]>), Words>,
}

impl<'s, 'm> Selector<'s, 'm> {
    pub fn run(
        module: &'s Module,
        id: FunctionId,
        bits: Bits,
        permutations: &'s Permutations,
        statics: &'s Statics,
        selected: &'s mut Selected<'m>,
    ) -> (Routine, WideConstants) {
        let function = module.function(id);
        let mut selector = Selector {
            module,
            function,
            flow: Flow::of(function),
            held: bits.possible.clone(),
            bits,
            permutations,
            selected,
            addresses: FxHashMap::default(),
            is_stepped_from: super::addresses::stepped_from(function),
            id,
            statics,
            source_block: Function::ENTRY,
            strides: FxHashMap::default(),
            extensions: FxHashMap::default(),
            routine: Routine {
                name: function.name.clone(),
                is_spread: function.is_lockstep,
                blocks: vec![Block::default(); function.blocks.len()],
                ..Routine::default()
            },
            block: Function::ENTRY,
            span: function.span,
            words: vec![Words::new(); function.instructions.len()],
            wide_constants: FxHashMap::default(),
            computed: FxHashMap::default(),
        };
        for value in function.placed().filter(|&value| function[value].op == Op::SignExtend) {
            selector.extensions.entry(function[value].arguments[0]).or_default().push(value);
        }
        selector.flow.order.clone().into_iter().for_each(|block| selector.translate_block(block));
        for (value, words) in (0..).map(Value).zip(&selector.words) {
            selector.routine.holders.extend(words.iter().filter_map(|word| Some((value, word.temp()?))));
        }
        (
            selector.routine,
            selector.wide_constants.into_iter().map(|((value, _), temp)| (temp, value)).collect(),
        )
    }

    pub fn word_bits(&self) -> u32 {
        self.selected.catalog.machine.word_bits
    }

    pub fn define(&mut self, value: Value, words: &[Word], held: UBig) {
        (self.words[value.index()], self.held[value.index()]) = (words.into(), held);
    }

    pub fn is_defined(&self, value: Value) -> bool {
        !self.words[value.index()].is_empty()
    }

    pub fn held(&self, (value, limb): Limb) -> UBig {
        bits::extract(&self.held[value.index()], limb * self.word_bits(), self.word_bits())
    }

    pub fn limb(&self, (value, limb): Limb) -> Word {
        self.words[value.index()][limb as usize]
    }

    pub fn word(&mut self, value: Value) -> Word {
        match &self.function[value].op {
            Op::Constant(constant) if self.function[value].ty == Type::COMPLEX => self.pooled(constant, true),
            Op::Constant(constant) => self.constant(constant),
            _ if self.is_defined(value) => self.limb((value, 0)),
            _ => self.pointer(value),
        }
    }

    pub fn constant(&mut self, value: &UBig) -> Word {
        u32::try_from(value).map_or_else(|_| self.pooled(value, false), Word::Immediate)
    }

    fn pooled(&mut self, value: &UBig, is_pair: bool) -> Word {
        Word::Temp(
            *self
                .wide_constants
                .entry((value.clone(), is_pair))
                .or_insert_with(|| self.routine.new_temp_or_pair(is_pair)),
        )
    }

    pub fn plain(&mut self, meaning: Meaning, sources: &[Word]) -> Word {
        self.compute(self.selected.catalog.required(meaning).into(), sources)[0]
    }

    pub fn compute(&mut self, opcode: Opcode, sources: &[Word]) -> Words {
        let key = (opcode, sources.into());
        self.computed.get(&key).cloned().unwrap_or_else(|| {
            let results = self.push(Action::Compute(opcode), sources);
            self.computed.insert(key, results.clone());
            results
        })
    }

    pub fn push(&mut self, action: Action, sources: &[Word]) -> Words {
        let mut node = Node {
            action,
            sources: sources.into(),
            results: SmallVec::new(),
            span: self.span,
            planned: None,
        };
        if let Some(operation) = node.opcode().map(|opcode| &self.selected.catalog.machine[opcode.operation])
        {
            let count = words_in(operation, operation.result);
            let is_pair = count < operation.result.words.into()
                || operation.meaning == Meaning::Move && sources.len() == 2;
            node.results.extend((0..count).map(|_| self.routine.new_temp_or_pair(is_pair)));
        }
        let results = node.results.iter().copied().map(Word::Temp).collect();
        self.routine.blocks[self.block.index()].nodes.push(node);
        results
    }

    fn all_words(&mut self, values: &[Value]) -> Vec<Word> {
        values.iter().map(|&value| self.word(value)).collect()
    }

    fn add_parameter(&mut self, ty: Type) -> Word {
        let temp = self.routine.new_temp_or_pair(ty == Type::COMPLEX);
        self.routine.blocks[self.block.index()].parameters.push(temp);
        Word::Temp(temp)
    }

    fn translate_block(&mut self, id: BlockId) {
        let block = &self.function[id];
        (self.source_block, self.block) = (id, id);
        let evolution =
            self.flow.headed_by(id).and_then(|shape| Evolution::of(self.function, &self.flow, shape));
        self.routine.blocks[id.index()].usual_trips =
            evolution.as_ref().map(|it| it.usual_trips(self.function));
        self.routine.blocks[id.index()].loop_span = block.loop_span;
        let evolution = evolution.filter(|it| it.shape.blocks.len() == 1);
        self.routine.blocks[id.index()].is_counted = self.selected.catalog.machine.control.has_hardware_loop
            && evolution
                .as_ref()
                .and_then(|it| it.count(self.function))
                .is_some_and(|count| count.is_exact_given(&self.bits.possible));
        let bases = block.body.iter().filter_map(|&value| Some(self.function.access(value)?.0.base));
        self.strides = bases.filter_map(|base| Some((base, evolution.as_ref()?.stride(base)?))).collect();
        self.computed.clear();
        for (position, &parameter) in block.parameters.iter().enumerate() {
            let known = self
                .statics
                .parameters
                .get(&(self.id, position))
                .copied()
                .flatten()
                .filter(|_| id == Function::ENTRY);
            let word = self.add_parameter(self.function[parameter].ty);
            self.words[parameter.index()] = smallvec![known.map_or(word, Word::Immediate)];
        }
        for &value in &block.body {
            self.span = self.function[value].span;
            self.translate(value);
        }
        self.span = block.exit_span;
        let exit = match &block.exit {
            ir::Exit::Jump(edge) => Exit::Jump(self.edge(edge)),
            ir::Exit::Branch(condition, edges) => {
                let (comparison, sides) = self.condition(*condition);
                Exit::Branch(comparison, sides, edges.each_ref().map(|edge| self.edge(edge)))
            }
            ir::Exit::Return(values) if self.id != self.module.entry => Exit::Return(self.all_words(values)),
            ir::Exit::Trap(kind, shown) => Exit::Trap(self.trap(*kind, shown)),
            ir::Exit::Return(_) | ir::Exit::Unreachable => Exit::Halt,
        };
        self.end_block(exit);
    }

    fn end_block(&mut self, exit: Exit) {
        let block = &mut self.routine.blocks[self.block.index()];
        (block.exit, block.exit_span) = (exit, self.span);
    }

    fn edge(&mut self, edge: &ir::Edge) -> Edge {
        Edge { target: edge.target, arguments: self.all_words(&edge.arguments) }
    }

    fn trap(&mut self, kind: TrapKind, shown: &[Value]) -> u32 {
        let values = match *shown {
            [left, right] if let Op::Slot(slot) = self.function[left].op => {
                let ty = self.function.slots[slot.index()].ty.clone();
                Some(ComparedValues {
                    ty,
                    left: self.static_address(left),
                    right: self.static_address(right),
                })
            }
            _ => None,
        };
        self.selected.traps.add(Trap { kind, span: self.span, values })
    }

    fn translate(&mut self, value: Value) {
        let (op, arguments) = self.function.parts(value);
        let words = match op {
            Op::Gather(_) => return self.gather(value),
            Op::Offset => return self.offset(value),
            Op::Load | Op::Store => {
                for extension in self.extensions.remove(&value).unwrap_or_default() {
                    self.words[extension.index()] = self.access(value, true);
                }
                self.access(value, false)
            }
            Op::SignExtend if self.is_defined(value) => return,
            // Its load has given way to what was stored.
            Op::SignExtend => {
                let (word, sign) =
                    (self.word(arguments[0]), Word::Immediate(1 << (self.function.bits(arguments[0]) - 1)));
                let biased = self.plain(Meaning::XOR, &[word, sign]);
                smallvec![self.plain(meaning(&Op::Subtract), &[biased, sign])]
            }
            Op::Compare(_) => smallvec![self.comparison(value)],
            Op::MakeComplex | Op::RealPart | Op::ImaginaryPart => {
                let mut sources = self.all_words(arguments);
                if let (Op::ImaginaryPart, Word::Temp(pair)) = (op, sources[0]) {
                    sources[0] = Word::Imaginary(pair);
                }
                smallvec![self.plain(Meaning::Move, &sources)]
            }
            Op::TrapIf(kind) => {
                let ((comparison, sides), site) = (self.condition(arguments[0]), self.trap(*kind, &[]));
                self.push(Action::Check(comparison, site, Guards::Accesses), &sides)
            }
            Op::Call(callee) => return self.call(value, *callee),
            Op::Result(position) => smallvec![self.limb((arguments[0], *position))],
            Op::Native(native) => {
                let sources = self.all_words(arguments);
                self.compute(self.selected.catalog.natives[native.0].opcode, &sources)
            }
            _ => {
                let sources = self.all_words(arguments);
                // Whatever the arguments hold beyond their values reaches only bits that are not demanded.
                let possible = &self.bits.possible;
                if arguments.iter().any(|&argument| {
                    &self.held[argument.index()] | &possible[argument.index()] != possible[argument.index()]
                }) {
                    self.held[value.index()] |= bits::ones(self.selected.catalog.machine.word_bits)
                        ^ &self.bits.demanded[value.index()];
                }
                smallvec![self.plain(meaning(op), &sources)]
            }
        };
        self.words[value.index()] = words;
    }

    fn call(&mut self, call: Value, callee: FunctionId) {
        let (arguments, next) =
            (self.all_words(&self.function[call].arguments), self.routine.blocks.len().into());
        self.end_block(Exit::Call(callee, arguments, next));
        self.routine.blocks.push(Block::default());
        self.block = next;
        self.computed.clear();
        self.words[call.index()] =
            self.module.function(callee).results.iter().map(|&ty| self.add_parameter(ty)).collect();
    }

    /// What a branch or a trap compares.
    fn condition(&mut self, condition: Value) -> (Comparison, [Word; 2]) {
        match self.function.parts(condition) {
            (Op::Compare(comparison), &[a, b]) => (on_machine(*comparison), [self.word(a), self.word(b)]),
            _ => (Comparison::Ne, [self.word(condition), Word::Immediate(0)]),
        }
    }

    fn comparison(&mut self, value: Value) -> Word {
        let (comparison, [a, b]) = self.condition(value);
        if self.selected.catalog.has(Meaning::Compare(comparison)) {
            return self.plain(Meaning::Compare(comparison), &[a, b]);
        }
        let opposite = match comparison {
            Comparison::Ne => Comparison::Eq,
            Comparison::Les => Comparison::Lts,
            _ => Comparison::Ltu,
        };
        let opposite = self.plain(Meaning::Compare(opposite), &[b, a]);
        self.plain(Meaning::XOR, &[opposite, Word::Immediate(1)])
    }
}

fn meaning(op: &Op) -> Meaning {
    let shift = |kind| Meaning::Shift { kind, words: 1 };
    match op {
        Op::And => Meaning::AND,
        Op::Or => Meaning::OR,
        Op::Xor => Meaning::XOR,
        Op::Add => Meaning::Add(machine::Span::Words(1)),
        Op::Subtract => Meaning::Sub(machine::Span::Words(1)),
        Op::Select => Meaning::Select,
        Op::ShiftLeft => shift(ShiftKind::Left),
        Op::ShiftRight => shift(ShiftKind::Right),
        Op::ShiftRightSigned => shift(ShiftKind::RightSigned),
        Op::RotateLeft => shift(ShiftKind::RotateLeft),
        Op::RotateRight => shift(ShiftKind::RotateRight),
        _ => unreachable!("{op:?} is not legal"),
    }
}

fn on_machine(comparison: ir::Comparison) -> Comparison {
    match comparison {
        ir::Comparison::Equal => Comparison::Eq,
        ir::Comparison::NotEqual => Comparison::Ne,
        ir::Comparison::Less => Comparison::Ltu,
        ir::Comparison::LessOrEqual => Comparison::Leu,
        ir::Comparison::SignedLess => Comparison::Lts,
        ir::Comparison::SignedLessOrEqual => Comparison::Les,
    }
}
