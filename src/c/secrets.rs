//! Which values of a kernel with secrets are computed obliviously.
//!
//! A function may hand its secrets back to a caller that has no marks, so the marks are not followed. Instead all is
//! secret that is not plainly public: short words made from constants, lengths, counters and what is declassified.

use fixedbitset::FixedBitSet;
use rustc_hash::FxHashMap;

use crate::ir::{Exit, Flow, Function, FunctionId, Intrinsic, Module, Op, Type, Value};

/// For each function, the positions of the parameters that some call gives a secret.
pub struct Secrets(FxHashMap<FunctionId, FixedBitSet>);

impl Secrets {
    /// For each entry, `of_entries` says which of its parameters may be secret.
    pub fn of(
        module: &Module,
        other_forms: &FxHashMap<FunctionId, Function>,
        of_entries: impl Iterator<Item = impl Iterator<Item = bool>>,
    ) -> Secrets {
        let entries = module.entries().zip(of_entries).map(|((id, _), own)| {
            (id, own.enumerate().filter(|(_, is_secret)| *is_secret).map(|(at, _)| at).collect())
        });
        let mut secrets = Secrets(entries.collect());
        for id in module.callees_first().into_iter().rev() {
            for function in [module.function(id)].into_iter().chain(other_forms.get(&id)) {
                let values = secrets.values(id, function);
                for call in function.placed() {
                    let (&Op::Call(callee), arguments) = function.parts(call) else { continue };
                    // The constants of a test stand for secrets.
                    let is_secret = |&at: &usize| function.is_test || values[arguments[at].index()];
                    secrets.0.entry(callee).or_default().extend((0..arguments.len()).filter(is_secret));
                }
            }
        }
        secrets
    }

    pub fn values(&self, id: FunctionId, function: &Function) -> FixedBitSet {
        let (mut users, mut pending) = (vec![Vec::new(); function.instructions.len()], Vec::new());
        for block in &function.blocks {
            for &value in block.parameters.iter().chain(&block.body) {
                function[value].arguments.iter().for_each(|argument| users[argument.index()].push(value));
                let is_short = function[value].ty.is_word() && function.bits(value) <= 32;
                if !is_short || matches!(function[value].op, Op::Load | Op::Result(_)) {
                    pending.push(value);
                }
            }
            for edge in block.exit.edges() {
                let pairs = edge.arguments.iter().zip(&function[edge.target].parameters);
                pairs.for_each(|(argument, &parameter)| users[argument.index()].push(parameter));
            }
        }
        let positions = self.0.get(&id).into_iter().flat_map(FixedBitSet::ones);
        pending.extend(positions.map(|position| function.parameters()[position]));

        let (mut secret, needed) = (FixedBitSet::with_capacity(users.len()), needed_as_data(function));
        while let Some(value) = pending.pop() {
            let is_public = match function.parts(value) {
                // With one instruction, a comparison shows no more than the branch on it does.
                (Op::Compare(_), &[a, _]) => function.bits(a) <= 32 && !needed[value.index()],
                (op, _) => {
                    matches!(function[value].ty, Type::POINTER | Type::VOID)
                        || matches!(
                            op,
                            Op::Intrinsic(
                                Intrinsic::Index
                                    | Intrinsic::Displacement
                                    | Intrinsic::Reveal
                                    | Intrinsic::Differ
                            )
                        )
                }
            };
            if !is_public && !secret.put(value.index()) {
                pending.extend(&users[value.index()]);
            }
        }
        secret
    }
}

/// The values that do more than decide branches and traps.
fn needed_as_data(function: &Function) -> FixedBitSet {
    let mut uses = function.use_counts();
    let traps = function.placed().filter(|&value| matches!(function[value].op, Op::TrapIf(_)));
    let branches = function.blocks.iter().filter(|block| matches!(block.exit, Exit::Branch(..)));
    let conditions = traps
        .flat_map(|trap| &function[trap].arguments[..])
        .chain(branches.flat_map(|block| block.exit.operands()));
    conditions.for_each(|condition| uses[condition.index()] -= 1);
    let mut needed = FixedBitSet::with_capacity(uses.len());
    needed.extend((0..uses.len()).filter(|&value| uses[value] > 0));
    needed
}

/// The stores in loops that may store the same on every trip.
pub fn repeating_stores(function: &Function, flow: &Flow) -> Vec<Value> {
    // For each value, the depth of the innermost loop with whose trips it changes.
    let (mut depths, mut stores) = (vec![0; function.instructions.len()], Vec::new());
    for &block in &flow.order {
        function[block].parameters.iter().for_each(|parameter| depths[parameter.index()] = flow.depth(block));
        for &value in &function[block].body {
            let (op, arguments) = function.parts(value);
            depths[value.index()] =
                arguments.iter().map(|argument| depths[argument.index()]).max().unwrap_or(0);
            if *op == Op::Store && depths[arguments[1].index()] < flow.depth(block) {
                stores.push(value);
            }
        }
    }
    stores
}
