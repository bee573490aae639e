//! What a run gave, as text and as JSON.

use std::fmt;

use serde_json::json;

use super::slow_loops::SlowLoop;
use crate::asm::Program;
use crate::backend::ScheduleBound;
use crate::data::{Type, Value};
use crate::diagnostics::counted;
use crate::floor::Floor;
use crate::image::Encoding;
use crate::machine::Machine;
use crate::sim::Stalls;

#[derive(Clone, Debug)]
pub struct Report {
    pub result: Value,
    /// The `&mut` parameters, by name.
    pub outputs: Vec<(String, Value)>,
    /// The interpreter has none.
    pub figures: Option<Figures>,
    /// Whether the machine's Verilog gave the same.
    pub ran_on_core: bool,
}

#[derive(Clone, Debug)]
pub struct Figures {
    pub cycles: u64,
    /// Those of them in which the machine stood still.
    pub stalls: Stalls,
    /// Known only for a kernel that was compiled, not for one read from assembly.
    pub schedule_bound: Option<ScheduleBound>,
    /// These two are known only after [`super::Executable::measure`].
    pub lower_bound: Option<Floor>,
    pub slow_loops: Vec<SlowLoop>,
    pub size: Size,
    /// The names of the machine's custom instructions that a compiled kernel does not use.
    pub unused: Vec<String>,
    /// How often each bundle ran.
    pub bundle_counts: Vec<u64>,
}

/// The figures that need no run.
#[derive(Clone, Copy, Debug, serde::Serialize)]
pub struct Size {
    pub bundles: usize,
    instructions: usize,
    code_bytes: usize,
    pub spills: u32,
    constant_bytes: usize,
    pages: usize,
    page_bytes: usize,
}

impl Figures {
    /// As fields of JSON.
    pub fn bounds(&self) -> Vec<(String, serde_json::Value)> {
        let floor = self
            .lower_bound
            .iter()
            .flat_map(|it| [("lower_bound", json!(it.cycles)), ("bound_by", json!(it.cause))]);
        let schedule = self
            .schedule_bound
            .iter()
            .flat_map(|it| [("schedule_bound", json!(it.cycles)), ("schedule_bound_by", json!(it.cause))]);
        floor.chain(schedule).map(|(name, value)| (name.to_owned(), value)).collect()
    }
}

impl Size {
    pub fn of(program: &Program, machine: &Machine) -> Size {
        Size {
            bundles: program.bundles.len(),
            instructions: program.instruction_count(machine),
            code_bytes: program.bundles.len() * Encoding::of(machine).bundle_bytes(),
            spills: program.spills,
            constant_bytes: program.constant_bytes(),
            pages: program.pages.len(),
            page_bytes: program.page_bytes(),
        }
    }
}

impl Report {
    /// The name by which the command line and the API ask for the result.
    pub const RESULT: &str = "return";

    /// The result, or an output.
    pub fn value(&self, name: &str) -> Option<&Value> {
        let output = self.outputs.iter().find(|(known, _)| known == name);
        if name == Report::RESULT { Some(&self.result) } else { output.map(|(_, value)| value) }
    }

    /// The bytes of the outputs and the result, which are the same however the kernel was built.
    pub fn answer(&self) -> Vec<Vec<u8>> {
        let values = self.outputs.iter().map(|(_, value)| value).chain([&self.result]);
        values.map(|value| value.bytes.clone()).collect()
    }

    pub fn to_json(&self) -> serde_json::Value {
        let outputs: serde_json::Map<_, _> =
            self.outputs.iter().map(|(name, value)| (name.clone(), value.to_json())).collect();
        let mut fields = serde_json::Map::new();
        fields.insert("result".to_owned(), self.result.to_json());
        fields.insert("outputs".to_owned(), outputs.into());
        if let Some(figures) = &self.figures {
            fields.insert("cycles".to_owned(), figures.cycles.into());
            fields.extend((figures.stalls.total() > 0).then(|| ("stalls".to_owned(), json!(figures.stalls))));
            fields.extend(figures.bounds());
            fields.extend(
                (!figures.unused.is_empty())
                    .then(|| ("unused_instructions".to_owned(), json!(figures.unused))),
            );
            fields.extend(json!(figures.size).as_object().cloned().unwrap_or_default());
        }
        fields.extend(self.ran_on_core.then(|| ("rtl".to_owned(), true.into())));
        fields.into()
    }
}

impl Report {
    /// If it `shortens`, a long array keeps only its ends.
    pub fn text(&self, shortens: bool) -> String {
        let result = (!self.result.ty.is_unit() || self.outputs.is_empty()).then_some((
            "result",
            Report::RESULT,
            &self.result,
        ));
        let values =
            result.into_iter().chain(self.outputs.iter().map(|(name, value)| (&**name, &**name, value)));
        let lines = values.map(|(title, name, value)| match shortens.then(|| value.shortened()).flatten() {
            Some(short) => {
                let ending = if *value.ty.innermost() == Type::BYTE { "bin" } else { "csv" };
                format!("{title} = {short}\n  (shortened from `{}`; `--save {name}={title}.{ending}` writes all of it)\n", value.ty)
            }
            None => format!("{title} = {value}\n"),
        });
        let core = self
            .ran_on_core
            .then(|| "the core in Verilog gave the same results in the same cycles\n".to_owned());
        lines.chain(self.figures.iter().map(Figures::to_string)).chain(core).collect()
    }
}

impl fmt::Display for Figures {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let Figures { cycles, lower_bound, schedule_bound, size, unused, .. } = self;
        let bound = lower_bound.as_ref().map(|bound| format!(" ({bound})")).unwrap_or_default();
        writeln!(formatter, "\n{}{bound}", counted(*cycles as usize, "cycle"))?;
        let Stalls { branches, banks, misses } = self.stalls;
        let causes = [(branches, "taken branches"), (banks, "memory banks"), (misses, "cache misses")];
        let causes = Vec::from_iter(
            causes.iter().filter(|it| it.0 > 0).map(|(cycles, cause)| format!("{cycles} for {cause}")),
        );
        if !causes.is_empty() {
            writeln!(formatter, "stalls: {}", causes.join(", "))?;
        }
        schedule_bound.iter().try_for_each(|bound| writeln!(formatter, "{bound}"))?;
        writeln!(
            formatter,
            "{}, {}, {}",
            counted(size.bundles, "bundle"),
            counted(size.instructions, "instruction"),
            counted(size.spills as usize, "spill")
        )?;
        writeln!(
            formatter,
            "{} of code, {} of constants, {} in {}",
            counted(size.code_bytes, "byte"),
            counted(size.constant_bytes, "byte"),
            counted(size.page_bytes, "byte"),
            counted(size.pages, "configuration page")
        )?;
        match unused.is_empty() {
            true => Ok(()),
            false => writeln!(formatter, "custom instructions that are never used: {}", unused.join(", ")),
        }
    }
}
