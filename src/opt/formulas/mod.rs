//! Puts a machine's custom instructions in place of the code that computes the same.
//!
//! Code is visited from its results back to its inputs, and larger formulas are tried first.

mod calls;
mod chains;
mod definition;
mod families;
mod pattern;
mod rounds;
mod spellings;

use std::cmp::Reverse;
use std::sync::Arc;

use rustc_hash::FxHashMap;

pub use calls::replace_copies;
pub use definition::formula;

use self::chains::Term;
use self::families::Cuts;
use self::pattern::{Match, Operand, Pattern, Subject};
use super::possible_bits;
use crate::ir::{Appender, BlockId, Builder, Flow, Formula, Function, Op, Value};
use crate::opt::rewrite::tidy;
use crate::opt::simplify::Globals;

pub fn replace(function: &mut Function, globals: &Globals, formulas: &[Arc<Formula>]) {
    if formulas.is_empty() {
        return;
    }
    let found = rounds::replace(function, formulas);
    if !found.is_empty() {
        function.replace_uses(&found);
        tidy(function, globals);
    }
    let mut patterns: Vec<Pattern> = formulas.iter().map(Pattern::new).collect();
    patterns.sort_by_key(|pattern| Reverse(pattern.formula.operations()));
    let flow = Flow::of(function);
    let (uses, homes, possible) = (function.use_counts(), function.homes(), possible_bits(function, &flow));
    let mut is_needed = vec![false; function.instructions.len()];
    let passed = function.blocks.iter().flat_map(|block| block.exit.uses());
    passed.for_each(|value| is_needed[value.index()] = true);
    let mut replacements = FxHashMap::default();

    for &block in flow.order.iter().rev() {
        let cuts = Cuts::of(function, block, &possible, patterns.iter().flat_map(Pattern::regions));
        let depths = depths(function, block);
        let mut backwards = Vec::new();
        for root in std::mem::take(&mut function[block].body).into_iter().rev() {
            if !is_needed[root.index()] && function[root].op.is_pure() {
                continue;
            }
            let subject = Subject {
                function,
                globals,
                block,
                uses: &uses,
                homes: &homes,
                possible: &possible,
                cuts: &cuts,
            };
            let matches = subject.cover(root, &patterns, &depths);
            if matches.is_empty() {
                function[block].body.push(root);
            } else {
                let span = function[root].span;
                replacements.insert(root, emit(&mut Appender { function, block, span }, root, matches));
            }
            for value in std::mem::take(&mut function[block].body).into_iter().rev() {
                for argument in &function[value].arguments {
                    is_needed.get_mut(argument.index()).into_iter().for_each(|is_needed| *is_needed = true);
                }
                backwards.push(value);
            }
        }
        function[block].body = backwards.into_iter().rev().collect();
    }
    if !replacements.is_empty() {
        function.replace_uses(&replacements);
        tidy(function, globals);
    }
}

/// The length of the longest chain of the block's instructions that ends in each.
type Depths = FxHashMap<Value, u32>;

fn depths(function: &Function, block: BlockId) -> Depths {
    let mut depths = Depths::default();
    for &value in &function[block].body {
        let arguments = function[value].arguments.iter().filter_map(|argument| depths.get(argument));
        depths.insert(value, 1 + arguments.max().unwrap_or(&0));
    }
    depths
}

impl Subject<'_> {
    /// The instructions that compute `root`. In a chain, each takes some terms and leaves the rest, with its
    /// own result, to the next. That result is named by a value past the end of the function.
    fn cover(&self, root: Value, patterns: &[Pattern], depths: &Depths) -> Vec<Match> {
        let Some(link) = chains::link(self.function, root) else {
            return patterns.iter().find_map(|pattern| pattern.find(self, root)).into_iter().collect();
        };
        let (mut terms, mut matches) = (self.terms(root), Vec::<Match>::new());
        let mut pending_depths = Depths::default();
        loop {
            // The terms that are ready first are taken first, which keeps the longest path short.
            let depth =
                |value: Value| depths.get(&value).or(pending_depths.get(&value)).copied().unwrap_or(0);
            terms.sort_by_key(|term| depth(term.value));
            let found = patterns.iter().find_map(|pattern| {
                let whole = || matches.is_empty().then(|| pattern.find(self, root))?;
                pattern.find_among(self, root, &link, &terms).or_else(whole)
            });
            let Some(found) = found else { return matches };
            let result = Value::from(self.function.instructions.len() + matches.len());
            let inputs = found.inputs.iter().flat_map(Operand::values);
            pending_depths.insert(result, 1 + inputs.map(depth).max().unwrap_or(0));
            terms = found.rest.iter().copied().chain([Term::plus(result)]).collect();
            matches.push(found);
            if terms.len() == 1 {
                return matches;
            }
        }
    }
}

/// Gives the value that takes the place of `root`.
fn emit(code: &mut Appender, root: Value, matches: Vec<Match>) -> Value {
    let (ty, first_pending) = (code.ty(root), code.function.instructions.len());
    let (mut results, mut rest) = (Vec::new(), Vec::new());
    for found in matches {
        let resolve =
            |value: Value| value.index().checked_sub(first_pending).map_or(value, |number| results[number]);
        let inputs = found.inputs.into_iter().map(|operand| match operand {
            Operand::Value(value) => resolve(value),
            Operand::Constant(bits, ty) => code.constant(ty, bits),
            Operand::Chain(link, terms) => chains::join(code, &link, &terms),
        });
        let inputs: Vec<Value> = inputs.collect();
        let mut result = code.emit(Op::Formula(found.formula), &inputs, ty);
        if !found.flipped.is_zero() {
            result = code.binary_constant(Op::Xor, result, found.flipped);
        }
        rest = found.rest.into_iter().map(|term| Term { value: resolve(term.value), ..term }).collect();
        rest.push(Term::plus(result));
        results.push(result);
    }
    match chains::link(code.function, root) {
        Some(link) => chains::join(code, &link, &rest),
        None => rest[0].value,
    }
}
