//! Runs kernels on each variant of a machine, and finds the variants that no other beats.

mod axis;
mod chart;
mod front;
mod resources;
mod tables;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::OnceLock;

use rayon::prelude::*;

pub use axis::{Axis, combinations};

use self::resources::Resources;
use crate::backend;
use crate::data::Value;
use crate::diagnostics::{Code, Diagnostic, Sources};
use crate::driver::{self, Executable, Figures, Target};
use crate::ir::Module;
use crate::machine::Machine;

pub struct Kernel {
    pub name: String,
    pub module: Module,
    pub arguments: Vec<Value>,
}

pub struct Variant {
    /// One for each varied key.
    pub values: Vec<String>,
    pub machine: Result<Machine, Diagnostic>,
}

pub struct Sweep<'a> {
    pub keys: Vec<String>,
    pub kernels: &'a [Kernel],
    pub variants: Vec<Variant>,
    pub options: backend::Options,
    pub max_cycles: u64,
}

pub struct Exploration {
    keys: Vec<String>,
    kernels: Vec<String>,
    rows: Vec<Row>,
}

struct Row {
    values: Vec<String>,
    /// Those of a machine that loads.
    resources: Option<Resources>,
    /// One for each kernel.
    runs: Vec<Result<Figures, Diagnostic>>,
    /// A row that beats it, and that none beats.
    beaten_by: Option<usize>,
}

impl Sweep<'_> {
    /// `progress` is called after each run.
    pub fn run(self, progress: &(dyn Fn() + Sync), sources: &Sources) -> Exploration {
        let (count, answers) =
            (self.kernels.len(), Vec::from_iter(self.kernels.iter().map(|_| OnceLock::new())));
        let runs = (0..self.variants.len() * count).into_par_iter().with_max_len(1).map(|number| {
            let (variant, kernel) = (&self.variants[number / count], number % count);
            let measure =
                AssertUnwindSafe(|| self.measure(variant, &self.kernels[kernel], &answers[kernel], sources));
            let run = catch_unwind(measure).unwrap_or_else(|_| Err(driver::own_fault()));
            progress();
            run
        });
        let mut runs = runs.collect::<Vec<_>>().into_iter();
        let costs: Vec<_> =
            self.variants.par_iter().map(|it| it.machine.as_ref().ok().map(Resources::of)).collect();
        let rows = self.variants.into_iter().zip(costs).map(|(Variant { values, .. }, resources)| Row {
            values,
            resources,
            runs: runs.by_ref().take(self.kernels.len()).collect(),
            beaten_by: None,
        });
        let mut rows: Vec<Row> = rows.collect();
        let front = Vec::from_iter(
            (0..rows.len()).filter(|&index| !rows.iter().any(|other| other.beats(&rows[index]))),
        );
        for index in 0..rows.len() {
            rows[index].beaten_by = front.iter().copied().find(|&other| rows[other].beats(&rows[index]));
        }
        Exploration {
            keys: self.keys,
            kernels: self.kernels.iter().map(|it| it.name.clone()).collect(),
            rows,
        }
    }

    /// Every variant must give the same `answer`.
    fn measure(
        &self,
        variant: &Variant,
        kernel: &Kernel,
        answer: &OnceLock<Vec<Vec<u8>>>,
        sources: &Sources,
    ) -> Result<Figures, Diagnostic> {
        let target = Target::Machine(Box::new(variant.machine.clone()?));
        let executable = Executable::compile(kernel.module.clone(), &target, &self.options, sources)?;
        let report = executable.measure(&kernel.arguments, self.max_cycles, sources)?;
        if *answer.get_or_init(|| report.answer()) != report.answer() {
            return Err(driver::own_fault().with_note("two variants give different results"));
        }
        report.figures.ok_or_else(driver::own_fault)
    }
}

impl Exploration {
    /// The error that makes the whole a failure: a fault of the compiler's, or the first if no variant works.
    pub fn failure(&self) -> Option<&Diagnostic> {
        let none_works = self.rows.iter().all(|row| row.error().is_some());
        self.errors().find(|error| none_works || error.code == Code::CompilerFault)
    }

    /// The cycles and the area of each variant that works.
    pub fn points(&self) -> impl Iterator<Item = Option<(u64, u64)>> {
        self.rows.iter().map(|row| row.cycles().zip(row.area()))
    }

    /// Whether all variants fail in one way, as with a misspelt key, so that a table would say nothing.
    pub fn fails_alike(&self) -> bool {
        let message = |row: &Row| row.error().map(|error| error.message.clone());
        self.rows.iter().all(|row| row.error().is_some() && message(row) == message(&self.rows[0]))
    }

    fn errors(&self) -> impl Iterator<Item = &Diagnostic> {
        self.rows.iter().flat_map(|row| &row.runs).filter_map(|run| run.as_ref().err())
    }
}

impl Row {
    fn error(&self) -> Option<&Diagnostic> {
        self.runs.iter().find_map(|run| run.as_ref().err())
    }

    /// Of all kernels together, if they all work.
    fn cycles(&self) -> Option<u64> {
        self.runs.iter().map(|run| Some(run.as_ref().ok()?.cycles)).sum()
    }

    fn area(&self) -> Option<u64> {
        self.resources.as_ref().map(|resources| resources.area)
    }

    fn is_pareto(&self) -> bool {
        self.error().is_none() && self.beaten_by.is_none()
    }

    /// Whether both work, and this one is better in its area or some cycles, and worse in none.
    fn beats(&self, other: &Row) -> bool {
        let (Some(own), Some(others)) = (&self.resources, &other.resources) else { return false };
        let mut cycles = self.runs.iter().zip(&other.runs).map(|runs| match runs {
            (Ok(own), Ok(others)) => Some(own.cycles.cmp(&others.cycles)),
            _ => None,
        });
        cycles.clone().all(|order| order.is_some_and(|order| order.is_le()))
            && own.area <= others.area
            && (cycles.any(|order| order.is_some_and(|order| order.is_lt())) || own.area < others.area)
    }
}
