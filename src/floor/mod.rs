//! The cycles below which no assembly can do what a run of a kernel did.
//!
//! It counts what no way of compiling avoids: the distinct products and floating-point operations that reach an output
//! or a decision, the inputs that they need, the bytes that change, and the longest chain that cannot be regrouped. Other
//! work on words is left out, since one table or permutation may replace any amount of it. It follows the optimised IR, in
//! which what cancels out is gone.

mod trace;

use std::collections::BTreeMap;
use std::fmt;

use self::trace::{Kind, Trace};
use crate::data::Value;
use crate::ir::{Module, interpret};
use crate::machine::{ComplexOperation, FieldOperation, FloatOperation, Machine, Meaning};

/// How much of a run is followed. The floor of its beginning is one of the whole.
const MOST_STEPS: u64 = 1 << 21;

#[derive(Clone, Debug)]
pub struct Floor {
    pub cycles: u64,
    pub cause: &'static str,
}

impl fmt::Display for Floor {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "lower bound {}, set by {}", self.cycles, self.cause)
    }
}

/// `outputs` are those that the run gave: the `&mut` parameters, and then the result.
pub fn of_run(module: &Module, machine: &Machine, arguments: &[Value], outputs: &[&Value]) -> Floor {
    // The lanes of protected values are one way of compiling them.
    let (mut trace, module) = (Trace::default(), &mut module.clone());
    module
        .functions
        .iter_mut()
        .flat_map(|function| &mut function.instructions)
        .for_each(|it| it.ty.lanes = 1);
    // A run that stops early has still shown some of the work.
    let _ = interpret::watch_kernel(module, arguments, MOST_STEPS, &mut trace);
    let (mut amounts, (chain, steps)) = trace.needed(|kind| latency(machine, kind));
    let mutable = module
        .signature
        .parameters
        .iter()
        .zip(arguments)
        .filter(|(parameter, _)| parameter.mode.is_mutable());
    let before = mutable.map(|(_, argument)| &argument.bytes[..]).chain([&[][..]]);
    // The fewest of the widest stores that cover the bytes that differ.
    let widest = machine
        .operations
        .iter()
        .map(|operation| Kind::Output.done_by(operation.meaning) as usize)
        .max()
        .unwrap_or(1);
    let stores =
        outputs.iter().zip(before).map(|(after, before)| {
            let changed =
                (0..after.bytes.len()).filter(|&at| after.bytes[at] != before.get(at).copied().unwrap_or(0));
            let (count, _) = changed.fold((0usize, 0), |(count, covered), at| {
                if at < covered { (count, covered) } else { (count + 1, at + widest) }
            });
            // One may reach into the next output.
            count.saturating_sub(1)
        });
    amounts.insert(Kind::Output, (stores.sum::<usize>() * widest) as u64);
    let loads = amounts.into_iter().filter_map(|(kind, amount)| {
        let rate = Some(rate(machine, kind)).filter(|&rate| rate > 0.0)?;
        Some(Floor { cycles: (amount as f64 / rate).ceil() as u64, cause: kind.describe() })
    });
    let is_repeated = steps > module.functions.iter().map(|function| function.placed().count()).sum();
    let others = [
        Floor { cycles: chain, cause: if is_repeated { "a recurrence" } else { "the critical path" } },
        Floor { cycles: 1, cause: "the halt" },
    ];
    loads.chain(others).max_by_key(|floor| floor.cycles).expect("there are some")
}

impl Kind {
    fn describe(self) -> &'static str {
        match self {
            Kind::Input => "loading its inputs",
            Kind::Output => "storing its outputs",
            Kind::FloatSum => "its floating-point sums",
            Kind::FloatProduct => "its floating-point products",
            Kind::Quotient => "its quotients and roots",
            Kind::Product => "its products of words",
            Kind::FieldProduct => "its field products",
        }
    }

    /// How much of it one operation can do; for inputs and outputs, in bytes.
    fn done_by(self, meaning: Meaning) -> u32 {
        use {ComplexOperation as Complex, FloatOperation as Float};
        match (self, meaning) {
            (Kind::Input, Meaning::Load { bytes } | Meaning::LoadSigned { bytes })
            | (Kind::Output, Meaning::Store { bytes }) => bytes.into(),
            (Kind::Input, Meaning::LoadPair) | (Kind::Output, Meaning::StorePair) => 8,
            (Kind::FloatProduct, Meaning::Complex(Complex::Mul)) => 4,
            (Kind::FloatProduct, Meaning::Complex(Complex::Scale))
            | (
                Kind::FloatSum,
                Meaning::Complex(Complex::Sum { .. } | Complex::Accumulate { .. } | Complex::Mul),
            ) => 2,
            (Kind::FloatSum, Meaning::Float(Float::Add | Float::Sub))
            | (Kind::FloatProduct, Meaning::Float(Float::Mul))
            | (Kind::Quotient, Meaning::Float(Float::Div | Float::Sqrt))
            | (Kind::Product, Meaning::Multiply(_))
            | (Kind::FieldProduct, Meaning::Field(FieldOperation::Mul | FieldOperation::Square)) => 1,
            _ => 0,
        }
    }
}

/// How much all the units together can do in a cycle.
fn rate(machine: &Machine, kind: Kind) -> f64 {
    let mut rates = BTreeMap::new();
    for operation in &machine.operations {
        let unit = &machine[operation.unit];
        let starts =
            f64::min(f64::from(unit.count / operation.takes) / f64::from(unit.busy), machine.slots.into());
        let best: &mut f64 = rates.entry(operation.unit).or_default();
        *best = best.max(starts * f64::from(kind.done_by(operation.meaning)) * operation.groups.len() as f64);
    }
    rates.values().sum()
}

/// What it adds to a chain at least. A load can be made early, and a complex product does its real ones in the time of its
/// sums.
fn latency(machine: &Machine, kind: Kind) -> u64 {
    let has_complex = machine
        .operations
        .iter()
        .any(|operation| operation.meaning == Meaning::Complex(ComplexOperation::Mul));
    let is_ordered = kind != Kind::Input && !(kind == Kind::FloatProduct && has_complex);
    let able = machine.operation_ids().filter(|&id| is_ordered && kind.done_by(machine[id].meaning) > 0);
    able.map(|id| machine.latency(id).into()).min().unwrap_or(0)
}
