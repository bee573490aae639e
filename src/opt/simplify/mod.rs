//! A builder that folds constants, applies identities and shares equal computations as code is emitted.
//!
//! Blocks must be entered after all their predecessors, back edges aside.

mod arithmetic;
mod gathers;
mod memory;
mod possible;

use std::sync::Arc;

use dashu_int::UBig;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

pub use possible::possible_bits;

use crate::data::{self, Field, bits};
use crate::diagnostics::Span;
use crate::ir::{BlockId, Builder, Edge, Exit, Function, Module, Op, Type, Unrolling, Value, evaluate};

/// What folding needs to know of a module.
#[derive(Clone)]
pub struct Globals {
    pub data: Vec<Arc<data::Value>>,
    pub fields: Vec<Arc<Field>>,
    pub has_secrets: bool,
}

impl Globals {
    pub fn of(module: &Module) -> Globals {
        Globals {
            data: module.data.iter().map(|data| data.value.clone()).collect(),
            fields: module.fields.clone(),
            has_secrets: module.has_secrets(),
        }
    }
}

pub struct Simplifier<'a> {
    pub span: Span,
    pub globals: &'a Globals,
    function: Function,
    block: BlockId,
    scopes: Vec<Scope>,
    /// The blocks that dominate the current one, the entry first.
    open: Vec<BlockId>,
    computed: FxHashMap<Computation, (Value, BlockId)>,
    /// For each value, the bits that may be one.
    possible: Vec<UBig>,
    memory: memory::Contents,
}

type Computation = (Op, SmallVec<[Value; 3]>, Type);

/// A block's place in the dominator tree.
#[derive(Clone, Copy, Default)]
struct Scope {
    dominator: Option<BlockId>,
    depth: usize,
    entered: bool,
}

impl<'a> Simplifier<'a> {
    /// Starts at the entry block of `function`, which has no blocks yet.
    pub fn new(mut function: Function, globals: &'a Globals) -> Self {
        let block = function.add_block();
        Simplifier {
            span: function.span,
            globals,
            function,
            block,
            scopes: vec![Scope { entered: true, ..Scope::default() }],
            open: vec![block],
            computed: FxHashMap::default(),
            possible: Vec::new(),
            memory: memory::Contents::default(),
        }
    }

    pub fn finish(self) -> Function {
        self.function
    }

    pub fn block(&self) -> BlockId {
        self.block
    }

    pub fn add_block(&mut self) -> BlockId {
        self.scopes.push(Scope::default());
        self.function.add_block()
    }

    pub fn add_parameter(&mut self, block: BlockId, ty: Type) -> Value {
        self.possible.push(bits::ones(ty.bits()));
        self.function.add_parameter(block, ty, self.span)
    }

    /// Goes on in `block`. With `straight_on`, control comes there only from the end of the current block.
    pub fn enter(&mut self, block: BlockId, straight_on: bool) {
        if !straight_on {
            self.memory = memory::Contents::default();
        }
        self.block = block;
        let depth =
            self.scopes[block.index()].dominator.map_or(0, |above| self.scopes[above.index()].depth + 1);
        self.scopes[block.index()] = Scope { depth, entered: true, ..self.scopes[block.index()] };
        let ancestors = std::iter::successors(Some(block), |below| self.scopes[below.index()].dominator);
        let closed: Vec<BlockId> = ancestors.take_while(|&above| !self.is_open(above)).collect();
        self.open.truncate(depth + 1 - closed.len());
        self.open.extend(closed.into_iter().rev());
    }

    /// The bits of `value` that may be one.
    pub fn possible(&self, value: Value) -> &UBig {
        &self.possible[value.index()]
    }

    /// Emits a loop that runs `body` on the carried values until the condition that it gives is false.
    pub fn repeat(
        &mut self,
        initial: &[Value],
        body: impl FnOnce(&mut Self, &[Value]) -> (Vec<Value>, Value),
    ) -> Vec<Value> {
        let (header, after) = (self.add_block(), self.add_block());
        let carried: Vec<Value> =
            initial.iter().map(|&value| self.add_parameter(header, self.ty(value))).collect();
        self.function[header].unrolling = Unrolling::Never;
        self.jump(header, initial.to_vec());
        self.enter(header, false);
        let (next, again) = body(self, &carried);
        let back = Edge { target: header, arguments: next.clone() };
        self.exit(Exit::Branch(again, [back, Edge::to(after)]));
        self.enter(after, true);
        next
    }

    /// Emits what `body` does, to run only if `condition` holds.
    pub fn when(&mut self, condition: Value, body: impl FnOnce(&mut Self)) {
        if let Some(known) = self.function.constant(condition) {
            return if known.is_zero() {
            } else {
                body(self)
            };
        }
        let (taken, after) = (self.add_block(), self.add_block());
        self.exit(Exit::Branch(condition, [taken, after].map(Edge::to)));
        self.enter(taken, true);
        body(self);
        self.jump(after, Vec::new());
        self.enter(after, false);
    }

    fn is_open(&self, block: BlockId) -> bool {
        self.open.get(self.scopes[block.index()].depth) == Some(&block)
    }

    fn fold(&mut self, op: &Op, arguments: &[Value], ty: Type) -> Option<Value> {
        let constants: SmallVec<[&UBig; 3]> =
            arguments.iter().map(|&value| self.function.constant(value)).collect::<Option<_>>()?;
        let operand = arguments.first().map_or(ty, |&value| self.ty(value));
        let result = evaluate(op, &constants, operand, ty, &self.globals.fields)?;
        drop(constants);
        Some(self.constant(ty, result))
    }

    /// An earlier instruction that computes the same, or a new one.
    pub fn share(&mut self, op: Op, arguments: &[Value], ty: Type) -> Value {
        let computation = (op, SmallVec::from(arguments), ty);
        if let Some(&(value, _)) = self.computed.get(&computation).filter(|(_, home)| self.is_open(*home)) {
            return value;
        }
        let value = self.record(computation.0.clone(), arguments, ty);
        let home = if computation.0.is_floating() { Function::ENTRY } else { self.block };
        self.computed.insert(computation, (value, home));
        value
    }

    fn record(&mut self, op: Op, arguments: &[Value], ty: Type) -> Value {
        let value = self.append(op, arguments, ty);
        self.possible.push(possible::of(&self.function, value, &self.possible));
        value
    }
}

impl Builder for Simplifier<'_> {
    fn function(&self) -> &Function {
        &self.function
    }

    fn function_mut(&mut self) -> &mut Function {
        &mut self.function
    }

    fn position(&self) -> (BlockId, Span) {
        (self.block, self.span)
    }

    fn emit(&mut self, op: Op, arguments: &[Value], ty: Type) -> Value {
        if op.is_floating() {
            return self.share(op, arguments, ty);
        }
        if !op.is_pure() {
            return self.emit_impure(op, arguments, ty);
        }
        if let Some(folded) = self.fold(&op, arguments, ty) {
            return folded;
        }
        if let Op::Gather(gather) = &op {
            return self.emit_gather(gather.runs_of(arguments).collect());
        }
        // Constants go last, and the rest in a fixed order, so that equal computations look alike.
        let rank = |value: Value| (self.function.constant(value).is_some(), value);
        let mut ordered = SmallVec::<[Value; 3]>::from(arguments);
        if op.is_commutative() && rank(arguments[0]) > rank(arguments[1]) {
            ordered.swap(0, 1);
        }
        self.apply_identities(&op, &ordered, ty).unwrap_or_else(|| self.share(op, &ordered, ty))
    }

    fn exit(&mut self, exit: Exit) {
        for edge in exit.edges() {
            let target = self.scopes[edge.target.index()];
            if !target.entered {
                let common = target.dominator.map_or(Some(self.block), |earlier| {
                    std::iter::successors(Some(earlier), |below| self.scopes[below.index()].dominator)
                        .find(|&above| self.is_open(above))
                });
                self.scopes[edge.target.index()].dominator = common;
            }
        }
        let block = &mut self.function[self.block];
        (block.exit, block.exit_span) = (exit, self.span);
    }
}
