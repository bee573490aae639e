//! The graph of what a run computes from its inputs, with equal computations counted once.

use std::collections::BTreeMap;

use dashu_int::UBig;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::data::bits;
use crate::ir::interpret::Watcher;
use crate::ir::{Function, Instruction, Op, Type};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Kind {
    Input,
    Output,
    FloatSum,
    FloatProduct,
    Quotient,
    Product,
    FieldProduct,
}

/// Where a real or a word comes from.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Source {
    /// It depends on no input.
    #[default]
    Constant,
    /// In memory: the bytes of an argument from this address on, which nothing has loaded yet.
    Argument(u32),
    Node(u32),
}

#[derive(Clone, PartialEq, Eq, Hash)]
struct Node {
    /// What it counts as, and how much of that it is.
    work: Option<(Kind, u32)>,
    operands: SmallVec<[Source; 2]>,
    /// What else tells it from others: an address, or a constant operand.
    detail: u64,
}

#[derive(Default)]
pub struct Trace {
    nodes: Vec<Node>,
    numbers: FxHashMap<Node, u32>,
    /// For each byte.
    memory: Vec<Source>,
    decisions: Vec<Source>,
    outputs: Vec<std::ops::Range<usize>>,
}

type Chain = (u64, usize);

/// A real, and its bits if it is a constant.
type Real = (Source, u32);

impl Trace {
    /// The work of each kind that an output or a decision needs, and the cycles and the steps of its longest chain.
    pub fn needed(&self, latency: impl Fn(Kind) -> u64) -> (BTreeMap<Kind, u64>, Chain) {
        let mut waits = vec![None; self.nodes.len()];
        let demand = |waits: &mut [Option<Chain>], source: &Source, chain: Chain| {
            if let Source::Node(node) = *source {
                waits[node as usize] = waits[node as usize].max(Some(chain));
            }
        };
        let outputs = self.outputs.iter().flat_map(|range| &self.memory[range.clone()]);
        outputs.chain(&self.decisions).for_each(|source| demand(&mut waits, source, (0, 0)));
        let (mut amounts, mut latencies, mut longest) = (BTreeMap::new(), BTreeMap::new(), (0, 0));
        for (number, node) in self.nodes.iter().enumerate().rev() {
            let Some(mut wait) = waits[number] else { continue };
            if let Some((kind, amount)) = node.work {
                *amounts.entry(kind).or_default() += u64::from(amount);
                let cycles = *latencies.entry(kind).or_insert_with(|| latency(kind));
                wait = if self.can_be_regrouped(node) { wait } else { (wait.0 + cycles, wait.1 + 1) };
            }
            longest = longest.max(wait);
            node.operands.iter().for_each(|operand| demand(&mut waits, operand, wait));
        }
        (amounts, longest)
    }

    /// An exact product of a product, unless it is a square.
    fn can_be_regrouped(&self, node: &Node) -> bool {
        let is_product = |node: &Node| matches!(node.work, Some((Kind::Product | Kind::FieldProduct, _)));
        let is_made_by_one =
            |operand: &Source| matches!(*operand, Source::Node(at) if is_product(&self.nodes[at as usize]));
        is_product(node) && node.operands.len() > 1 && node.operands.iter().any(is_made_by_one)
    }

    fn node(
        &mut self,
        work: Option<(Kind, u32)>,
        operands: impl IntoIterator<Item = Source>,
        detail: u64,
    ) -> Source {
        let mut operands: SmallVec<[Source; 2]> =
            operands.into_iter().filter(|&it| it != Source::Constant).collect();
        if operands.is_empty() && work.is_none_or(|(kind, _)| kind != Kind::Input) {
            return Source::Constant;
        }
        operands.sort();
        operands.dedup();
        if let (None, &[only]) = (work, &operands[..]) {
            return only;
        }
        Source::Node(*self.numbers.entry(Node { work, operands, detail }).or_insert_with_key(|node| {
            self.nodes.push(node.clone());
            self.nodes.len() as u32 - 1
        }))
    }

    /// Signs are left out, since they are cheap to change; and so is what a constant makes trivial, or lets a sum do.
    fn real(&mut self, kind: Kind, a: Real, b: Real) -> Real {
        let constant =
            [a, b].into_iter().find(|it| it.0 == Source::Constant).map(|it| f32::from_bits(it.1).abs());
        let is_free = constant
            .is_some_and(|it| it == 0.0 || kind != Kind::FloatSum && it.to_bits().trailing_zeros() >= 23);
        let source = self.node(
            (!is_free).then_some((kind, 1)),
            [a.0, b.0],
            constant.map_or(0, |it| it.to_bits().into()),
        );
        (source, 0)
    }
}

impl Watcher for Trace {
    /// Those of the real part and of the imaginary part. Any other scalar has the same twice.
    type Tag = [Source; 2];

    fn argument(&mut self, place: std::ops::Range<usize>, is_input: bool, is_output: bool) {
        self.memory.resize(self.memory.len().max(place.end), Source::Constant);
        place.clone().filter(|_| is_input).for_each(|at| self.memory[at] = Source::Argument(at as u32));
        self.outputs.extend(is_output.then_some(place));
    }

    fn scalar(&mut self, position: usize) -> Self::Tag {
        [0, 1].map(|part| self.node(Some((Kind::Input, 0)), [], u64::MAX - 2 * position as u64 - part))
    }

    fn load(&mut self, address: usize, ty: Type, pointer: Self::Tag) -> Self::Tag {
        let size = if ty == Type::COMPLEX { 4 } else { ty.size() };
        [0, ty.size() - size].map(|offset| {
            let source = match self.memory.get(address + offset as usize).copied().unwrap_or_default() {
                // Of a wide word, only a part may be needed.
                Source::Argument(at) => self.node(Some((Kind::Input, size.min(4))), [], at.into()),
                known => known,
            };
            self.node(None, [source, pointer[0]], 0)
        })
    }

    fn store(&mut self, address: usize, ty: Type, tag: Self::Tag) {
        let size = ty.size() as usize;
        self.memory.resize(self.memory.len().max(address + size), Source::Constant);
        (0..size).for_each(|at| self.memory[address + at] = tag[2 * at / size]);
    }

    fn copy(&mut self, from: std::ops::Range<usize>, to: usize) {
        self.memory.resize(self.memory.len().max(from.end).max(to + from.len()), Source::Constant);
        self.memory.copy_within(from, to);
    }

    fn decide(&mut self, condition: Self::Tag) {
        self.decisions.extend(Some(condition[0]).filter(|&it| it != Source::Constant));
    }

    fn compute(
        &mut self,
        function: &Function,
        instruction: &Instruction,
        values: &[&UBig],
        tags: &[Self::Tag],
    ) -> Self::Tag {
        let (op, ty) = (&instruction.op, instruction.ty);
        if tags.iter().flatten().all(|&source| source == Source::Constant) {
            return Self::Tag::default();
        }
        let is_complex = |at: usize| function[instruction.arguments[at]].ty == Type::COMPLEX;
        let part = |at: usize, part: usize| {
            (tags[at][part], (bits::low_u64(values[at]) >> (32 * part * usize::from(is_complex(at)))) as u32)
        };
        let kind = match op {
            Op::Select => {
                self.decide(tags[0]);
                return tags[1 + usize::from(values[0].is_zero())];
            }
            Op::MakeComplex => return [tags[0][0], tags[1][0]],
            Op::RealPart | Op::ImaginaryPart => return [tags[0][usize::from(*op == Op::ImaginaryPart)]; 2],
            Op::TimesJ => return [tags[0][1], tags[0][0]],
            Op::Conjugate | Op::Negate => return tags[0],
            Op::Multiply if ty == Type::COMPLEX => {
                return [0, 1].map(|result| {
                    let [a, b] = [0, 1]
                        .map(|first| self.real(Kind::FloatProduct, part(0, first), part(1, first ^ result)));
                    self.real(Kind::FloatSum, a, b).0
                });
            }
            Op::Add | Op::Subtract if ty.is_float() => Kind::FloatSum,
            Op::Multiply | Op::Scale if ty.is_float() => Kind::FloatProduct,
            Op::FloatDivide if ty == Type::F32 => Kind::Quotient,
            Op::SquareRoot => return [self.node(Some((Kind::Quotient, 1)), [tags[0][0]], u64::MAX); 2],
            _ => {
                let is_product = matches!(op, Op::Multiply | Op::MultiplyWide)
                    && tags.iter().all(|tag| tag[0] != Source::Constant);
                let kind = if ty.is_word() {
                    (ty.bits() >= 16).then_some(Kind::Product)
                } else {
                    // A few products of words may beat a field unit on a smaller field.
                    (ty.bits() > 128).then_some(Kind::FieldProduct)
                };
                return [self.node(
                    kind.filter(|_| is_product).map(|kind| (kind, 1)),
                    tags.iter().flatten().copied(),
                    0,
                ); 2];
            }
        };
        [0, usize::from(ty == Type::COMPLEX)].map(|which| self.real(kind, part(0, which), part(1, which)).0)
    }
}
