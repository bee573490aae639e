//! The candidates in a run: each value with some of the code that leads to it, grouped by the function that they compute.

use std::collections::BTreeMap;

use dashu_int::UBig;
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::{SmallVec, smallvec};

use super::{depth, source};
use crate::data::{self, bits};
use crate::ir::{Formula, Function, Instruction, Module, Op, Type, Value, interpret};
use crate::machine::{Machine, Meaning, ShiftKind};
use crate::opt::Globals;

/// How much of a run is followed to find its hot code.
const MOST_STEPS: u64 = 1 << 22;
const MOST_CUTS: usize = 24;
const MOST_OPERATIONS: usize = 24;
/// Of the hottest values; unrolled code repeats itself.
const MOST_ROOTS: usize = 6000;
const SAMPLES: u32 = 6;

/// The types of its inputs and its results on fixed inputs, with the inputs in the order that makes this least.
pub type Behaviour = (Vec<u32>, Vec<UBig>);

#[derive(Clone)]
pub struct Candidate {
    pub formula: Formula,
    pub behaviour: Behaviour,
    pub latency: u32,
    /// Each place: the kernel and the function, the values that it would replace, and the operations that this saves in the run.
    pub places: Vec<((usize, usize), Vec<Value>, f64)>,
}

/// The values that earlier candidates have replaced.
pub type Taken = FxHashSet<((usize, usize), Value)>;

impl Candidate {
    /// The operations that it saves where nothing else has been. It takes those places.
    pub fn claim(&self, taken: &mut Taken) -> f64 {
        let mut saved = 0.0;
        for (owner, values, saves) in &self.places {
            if values.iter().all(|&value| !taken.contains(&(*owner, value))) {
                taken.extend(values.iter().map(|&value| (*owner, value)));
                saved += saves;
            }
        }
        saved
    }
}

/// How often each instruction runs, by its address.
#[derive(Default)]
struct Counts(FxHashMap<*const Instruction, u64>);

impl interpret::Watcher for Counts {
    type Tag = ();

    fn compute(&mut self, _: &Function, instruction: &Instruction, _: &[&UBig], _: &[()]) {
        *self.0.entry(instruction).or_default() += 1;
    }
}

/// The inputs of a cone, in ascending order.
type Cut = SmallVec<[Value; 4]>;

/// Each run has a kernel's optimised code, and its arguments.
pub fn candidates(runs: &[(&Module, &[data::Value])], machine: &Machine, inputs: usize) -> Vec<Candidate> {
    let mut found = BTreeMap::<Behaviour, Candidate>::new();
    for (kernel, &(module, arguments)) in runs.iter().enumerate() {
        let (mut module, mut counts) = (module.clone(), Counts::default());
        module
            .functions
            .iter_mut()
            .flat_map(|function| &mut function.instructions)
            .for_each(|it| it.ty.lanes = 1);
        // A run that stops early has still shown where it spends its time.
        _ = interpret::watch_kernel(&module, arguments, MOST_STEPS, &mut counts);
        let (globals, mut often) = (Globals::of(&module), Vec::from_iter(counts.0.values().copied()));
        often.sort_by(|a, b| b.cmp(a));
        let (least, mut room) = (often.get(MOST_ROOTS).copied().unwrap_or(1), 2 * MOST_ROOTS);
        for (number, function) in module.functions.iter().enumerate() {
            let runs =
                |value: Value| counts.0.get(&std::ptr::from_ref(&function[value])).copied().unwrap_or(0);
            let (uses, homes, mut cuts) =
                (function.use_counts(), function.homes(), FxHashMap::<Value, Vec<Cut>>::default());
            for root in
                function.placed().filter(|&root| runs(root) >= least && is_admitted(function, root, machine))
            {
                if runs(root) == least && room == 0 {
                    continue;
                }
                room = room.saturating_sub(1);
                let own = cuts_of(function, root, inputs, |value| {
                    cuts.get(&value).filter(|_| homes[value.index()] == homes[root.index()])
                });
                for cut in &own {
                    let Some(values) = replaced(function, root, cut, &uses) else { continue };
                    let saves = values
                        .iter()
                        .map(|&value| cost(function, value, machine))
                        .sum::<u32>()
                        .saturating_sub(words(function[root].ty, machine));
                    let formula = (saves > 0).then(|| {
                        Formula::cut(
                            function,
                            cut,
                            &[root],
                            (&globals.data, &globals.fields),
                            3 * MOST_OPERATIONS,
                        )
                    });
                    let Some(formula) = formula.flatten() else { continue };
                    let (behaviour, latency) = (behaviour(&formula), depth::latency(&formula, machine));
                    let known = found.entry(behaviour.clone()).or_insert_with(|| Candidate {
                        formula: formula.clone(),
                        behaviour,
                        latency,
                        places: Vec::new(),
                    });
                    if (latency, formula.operations()) < (known.latency, known.formula.operations()) {
                        (known.formula, known.latency) = (formula, latency);
                    }
                    known.places.push(((kernel, number), values, f64::from(saves) * runs(root) as f64));
                }
                cuts.insert(root, own);
            }
        }
    }
    found.into_values().collect()
}

fn words(ty: Type, machine: &Machine) -> u32 {
    ty.bits().div_ceil(machine.word_bits).next_power_of_two()
}

fn is_admitted(function: &Function, value: Value, machine: &Machine) -> bool {
    let (op, arguments) = function.parts(value);
    let types = || arguments.iter().chain([&value]).map(|&it| function[it].ty);
    source::can_print(op, function[value].ty)
        && types()
            .all(|ty| source::has_name(ty) && words(ty, machine) as usize <= machine.clusters.len().min(2))
}

/// Those of `root`, from those that are `known` of its arguments. The smallest cones and the largest are kept.
fn cuts_of<'c>(
    function: &Function,
    root: Value,
    inputs: usize,
    known: impl Fn(Value) -> Option<&'c Vec<Cut>>,
) -> Vec<Cut> {
    let mut cuts: Vec<Cut> = vec![smallvec![]];
    for &argument in function[root].arguments.iter().filter(|&&it| function.constant(it).is_none()) {
        let own = Vec::from_iter(
            [smallvec![argument]].into_iter().chain(known(argument).into_iter().flatten().cloned()),
        );
        let unions = cuts
            .iter()
            .flat_map(|left| own.iter().map(move |right| Cut::from_iter(left.iter().chain(right).copied())));
        let unions = unions.map(|mut cut| {
            cut.sort();
            cut.dedup();
            cut
        });
        cuts = unions.filter(|cut| cut.len() <= inputs).collect();
        cuts.sort_by(|a, b| a.len().cmp(&b.len()).then(b.cmp(a)));
        cuts.dedup();
        cuts.truncate(MOST_CUTS);
    }
    cuts.retain(|cut| !cut.is_empty());
    cuts
}

/// The values of a cone that nothing outside it needs, with its root. `None` if it is too large, or has no use for an input.
fn replaced(function: &Function, root: Value, cut: &Cut, uses: &[u32]) -> Option<Vec<Value>> {
    let (mut inside, mut pending, mut reached) = (vec![root], vec![root], 0);
    while let Some(value) = pending.pop() {
        for &argument in function[value].arguments.iter().filter(|&&it| function.constant(it).is_none()) {
            if let Some(at) = cut.iter().position(|&input| input == argument) {
                reached |= 1 << at;
            } else if !inside.contains(&argument) {
                (inside.len() < MOST_OPERATIONS).then(|| inside.push(argument))?;
                pending.push(argument);
            }
        }
    }
    let mut private = vec![root];
    while let Some(&next) = inside.iter().find(|value| {
        let own_uses =
            private.iter().flat_map(|&user| &function[user].arguments).filter(|argument| argument == value);
        !private.contains(value) && own_uses.count() as u32 == uses[value.index()]
    }) {
        private.push(next);
    }
    (reached + 1 == 1 << cut.len()).then_some(private)
}

/// Roughly the machine's operations for a value.
fn cost(function: &Function, value: Value, machine: &Machine) -> u32 {
    let has = |meaning| machine.operations_for(meaning).next().is_some();
    let (op, ty) = (&function[value].op, function[value].ty);
    let rotates = [ShiftKind::RotateLeft, ShiftKind::RotateRight]
        .into_iter()
        .any(|kind| has(Meaning::Shift { kind, words: 1 }));
    let permutes = has(Meaning::Permute { inputs: 2, words: 1 });
    let own = match op {
        Op::Gather(gather)
            if gather.pieces() > 1 && !permutes && !(rotates && gather.rotation().is_some()) =>
        {
            2 * gather.pieces() as u32 - 1
        }
        Op::RotateLeft | Op::RotateRight if !rotates => 4,
        Op::Select if !has(Meaning::Select) => 4,
        Op::SignExtend => 2,
        Op::Sbox(_) | Op::Matrix(_) if !has(Meaning::Matrix) => 16,
        Op::CarrylessMultiply | Op::CountOnes | Op::LeadingZeros => 16,
        Op::Multiply if ty.field().is_some() => 8,
        Op::Add | Op::Subtract if ty.field().is_some() => 4,
        _ => 1,
    };
    own * words(ty, machine)
}

/// The inputs of one sample, for so many of any width.
fn sample(number: u32, widths: &[u32]) -> Vec<UBig> {
    let input = |(at, &width): (u32, &u32)| {
        let scrambled = UBig::from(0x9e37_79b9_7f4a_7c15u64).pow((3 + 4 * number + at) as usize) >> 64;
        // Small counts show shifts, which large ones would hide.
        bits::truncate(scrambled, if number == at { width.min(4) } else { width })
    };
    (0..).zip(widths).map(input).collect()
}

/// `run` is given the inputs of a function of those `widths`.
pub fn behaviour_of(widths: &[u32], run: impl Fn(&[UBig]) -> UBig) -> Behaviour {
    let orders = (0..widths.len()).fold(vec![Vec::new()], |orders: Vec<Vec<usize>>, input| {
        orders
            .iter()
            .flat_map(|order| (0..=order.len()).map(|at| [&order[..at], &[input], &order[at..]].concat()))
            .collect()
    });
    let behaviours = orders.into_iter().map(|order| {
        let sorted = Vec::from_iter(order.iter().map(|&input| widths[input]));
        let result = |number| {
            let (mut inputs, given) = (vec![UBig::ZERO; widths.len()], sample(number, &sorted));
            order.iter().zip(given).for_each(|(&input, value)| inputs[input] = value);
            run(&inputs)
        };
        let results = (0..SAMPLES).map(result).collect();
        (sorted, results)
    });
    behaviours.min().expect("there is an order")
}

fn behaviour(formula: &Formula) -> Behaviour {
    behaviour_of(&Vec::from_iter(formula.inputs().map(Type::bits)), |inputs| {
        formula.evaluate(&Vec::from_iter(inputs)).swap_remove(0)
    })
}
