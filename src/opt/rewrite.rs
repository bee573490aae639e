//! Builds a function anew through the simplifier, translating each instruction on the way.
//!
//! Branches on constants go, with the blocks that only they reach, and straight runs of blocks join.

use smallvec::{SmallVec, smallvec};

use super::prune::prune;
use super::simplify::{Globals, Simplifier};
use crate::ir::{BlockId, Builder, Edge, Exit, Flow, Function, Instruction, Type, Value};

/// The values that stand for one value of the old function.
pub type Parts = SmallVec<[Value; 2]>;

pub trait Translation {
    /// The types of the parts of a value of this type.
    fn types(&self, ty: Type) -> SmallVec<[Type; 2]> {
        smallvec![ty]
    }

    /// Emits the code for `old[value]`, given the parts of its arguments.
    fn instruction(
        &mut self,
        new: &mut Simplifier,
        old: &Function,
        value: Value,
        arguments: &[&[Value]],
    ) -> Parts;
}

/// A translation that may put one value in place of each; with `None` the instruction stays.
impl<F: FnMut(&mut Simplifier, Value, &[Value]) -> Option<Value>> Translation for F {
    fn instruction(
        &mut self,
        new: &mut Simplifier,
        old: &Function,
        value: Value,
        arguments: &[&[Value]],
    ) -> Parts {
        let arguments: SmallVec<[Value; 3]> = arguments.iter().map(|parts| parts[0]).collect();
        smallvec![self(new, value, &arguments).unwrap_or_else(|| new.emit(
            old[value].op.clone(),
            &arguments,
            old[value].ty
        ))]
    }
}

/// Folds and shares what can be, and removes what is left unused. Says whether the function shrank.
pub fn tidy(function: &mut Function, globals: &Globals) -> bool {
    let size = |function: &Function| (function.placed().count(), function.blocks.len());
    let before = size(function);
    *function = rewrite(function, globals, &mut |_: &mut Simplifier, _: Value, _: &[Value]| None);
    prune(function);
    size(function) < before
}

pub fn rewrite(old: &Function, globals: &Globals, translation: &mut impl Translation) -> Function {
    let shell = Function {
        name: old.name.clone(),
        results: old.results.iter().flat_map(|&ty| translation.types(ty)).collect(),
        slots: old.slots.clone(),
        blocks: Vec::new(),
        instructions: Vec::with_capacity(old.instructions.len()),
        secret_parameters: old.secret_parameters.clone(),
        lengths: old.lengths.clone(),
        sizes: old.sizes.clone(),
        protection: old.protection.clone(),
        ..*old
    };
    let mut rewriter = Rewriter {
        old,
        translation,
        new: Simplifier::new(shell, globals),
        parts: vec![None; old.instructions.len()],
        blocks: vec![None; old.blocks.len()],
        incoming: vec![Vec::new(); old.blocks.len()],
    };
    let flow = Flow::of(old);
    for &block in &flow.order {
        if rewriter.start(block, flow.headed_by(block).is_some()) {
            for &value in &old[block].body {
                rewriter.translate(value);
            }
            rewriter.end(block);
        }
    }
    rewriter.new.finish()
}

struct Rewriter<'a, T> {
    old: &'a Function,
    translation: &'a mut T,
    new: Simplifier<'a>,
    parts: Vec<Option<Parts>>,
    blocks: Vec<Option<BlockId>>,
    /// For each old block, the new blocks that lead to it, and which of their edges does.
    incoming: Vec<Vec<(BlockId, usize)>>,
}

impl<T: Translation> Rewriter<'_, T> {
    /// Finds the place for a block's code, and values for its parameters; false if nothing reaches it.
    fn start(&mut self, old_block: BlockId, is_header: bool) -> bool {
        let incoming = std::mem::take(&mut self.incoming[old_block.index()]);
        if incoming.is_empty() && old_block != Function::ENTRY {
            return false;
        }
        let block = self.blocks[old_block.index()].unwrap_or(Function::ENTRY);
        let passed: Vec<Vec<Value>> =
            incoming.iter().map(|&edge| std::mem::take(&mut self.edge(edge).arguments)).collect();
        let mut position = 0;
        for &parameter in &self.old[old_block].parameters {
            self.new.span = self.old[parameter].span;
            let mut parts = Parts::new();
            for ty in self.translation.types(self.old[parameter].ty) {
                let first = passed.first().map(|arguments| arguments[position]);
                let same =
                    first.filter(|&first| !is_header && passed.iter().all(|other| other[position] == first));
                parts.push(same.unwrap_or_else(|| {
                    for (&edge, arguments) in incoming.iter().zip(&passed) {
                        self.edge(edge).arguments.push(arguments[position]);
                    }
                    self.new.add_parameter(block, ty)
                }));
                position += 1;
            }
            self.parts[parameter.index()] = Some(parts);
        }
        self.new.function_mut()[block].head_like(&self.old[old_block]);
        match incoming[..] {
            [(only, _)] if !is_header => {
                let joins = matches!(self.new.function()[only].exit, Exit::Jump(_));
                self.new.enter(if joins { only } else { block }, only == self.new.block());
            }
            _ => self.new.enter(block, false),
        }
        true
    }

    fn translate(&mut self, value: Value) {
        let Instruction { arguments, span, .. } = &self.old[value];
        arguments.iter().for_each(|&argument| self.translate_floating(argument));
        let parts =
            |argument: &Value| self.parts[argument.index()].as_deref().expect("definitions come before uses");
        let arguments: SmallVec<[&[Value]; 3]> = arguments.iter().map(parts).collect();
        self.new.span = *span;
        let parts = self.translation.instruction(&mut self.new, self.old, value, &arguments);
        drop(arguments);
        self.parts[value.index()] = Some(parts);
    }

    fn translate_floating(&mut self, value: Value) {
        if self.parts[value.index()].is_none() && self.old[value].op.is_floating() {
            self.translate(value);
        }
    }

    fn values(&mut self, values: &[Value]) -> Vec<Value> {
        values.iter().for_each(|&value| self.translate_floating(value));
        values
            .iter()
            .flat_map(|value| self.parts[value.index()].clone().expect("definitions come before uses"))
            .collect()
    }

    fn end(&mut self, old_block: BlockId) {
        let block = &self.old[old_block];
        let exit = match &block.exit {
            Exit::Jump(edge) => Exit::Jump(self.follow(edge, 0)),
            Exit::Branch(condition, [taken, other]) => {
                let condition = self.values(&[*condition])[0];
                match (self.new.function().constant(condition), self.new.negated(condition)) {
                    (Some(known), _) => {
                        Exit::Jump(self.follow(if known.is_zero() { other } else { taken }, 0))
                    }
                    _ if taken == other => Exit::Jump(self.follow(taken, 0)),
                    (_, Some(opposite)) => {
                        Exit::Branch(opposite, [self.follow(other, 0), self.follow(taken, 1)])
                    }
                    _ => Exit::Branch(condition, [self.follow(taken, 0), self.follow(other, 1)]),
                }
            }
            Exit::Return(values) => Exit::Return(self.values(values)),
            Exit::Trap(kind, shown) => Exit::Trap(*kind, self.values(shown)),
            Exit::Unreachable => Exit::Unreachable,
        };
        self.new.span = block.exit_span;
        self.new.exit(exit);
    }

    fn follow(&mut self, edge: &Edge, position: usize) -> Edge {
        let target = *self.blocks[edge.target.index()].get_or_insert_with(|| self.new.add_block());
        self.incoming[edge.target.index()].push((self.new.block(), position));
        Edge { target, arguments: self.values(&edge.arguments) }
    }

    fn edge(&mut self, (block, position): (BlockId, usize)) -> &mut Edge {
        &mut self.new.function_mut()[block].exit.edges_mut()[position]
    }
}
