//! The function that the header declares. It stands between the caller and the kernel: it refuses arguments that would
//! give a wrong answer, and leaves neither a secret nor half an output behind.

mod call;

use self::call::Call;
use super::helpers::Helpers;
use super::interface::{Interface, Passed, Passing};
use super::part::Part;
use super::print::{Callee, Lines, Unit};
use crate::protect::{Redundancy, Scheme};

/// A result of up to this many bytes is made apart and stored last, so that it may replace an input.
const LARGEST_STORED_LAST: u64 = 256;

/// The kernel's function on the portable path, and then on any other.
pub type Callees = Vec<Callee>;

pub struct Entry<'a> {
    /// Among the kernels of the file.
    number: usize,
    /// What the fast path needs of the processor.
    features: Option<u32>,
    redundancy: Option<&'a Redundancy>,
    /// For each parameter and the result: the lanes that it is passed in, and those of a slice's length.
    lanes: Vec<[u64; 2]>,
    has_secrets: bool,
    has_floats: bool,
}

impl Passed {
    /// Its bytes in memory, given how the length of a slice is read.
    fn size(&self, holder: &str) -> String {
        match (&self.passing, self.parameter.ty.size()) {
            (Passing::Slice(length), 1) => format!("{holder}{length}"),
            (Passing::Slice(length), element) => format!("{element} * {holder}{length}"),
            (_, size) => size.to_string(),
        }
    }

    fn is_in_memory(&self) -> bool {
        matches!(self.passing, Passing::Pointer | Passing::Slice(_))
    }
}

impl<'a> Entry<'a> {
    /// For the entry at this `position` of its part. The interface gains the memory that lanes need.
    pub fn new(interface: &mut Interface, number: usize, part: &'a Part, position: usize) -> Entry<'a> {
        let (&Part { has_secrets, has_floats, .. }, redundancy) = (part, part.redundancy.as_ref());
        let alone = vec![false; part.portable.function(part.portable.entry_at(position)).parameters().len()];
        let has_lanes = part.replicated.as_ref().map_or(&alone, |replicated| &replicated.parameters);
        let count = redundancy.map_or(1, |redundancy| u64::from(redundancy.lanes));
        let mut widths = has_lanes.iter().map(|&has_lanes| if has_lanes { count } else { 1 });
        // A unit result has no parameter, and so no lanes.
        let mut next = |exists: bool| if exists { widths.next().unwrap_or(0) } else { 0 };
        let lanes =
            interface.passed.iter().map(|passed| [next(true), next(passed.parameter.mode.is_slice())]);
        let features = part.fast.as_ref().map(|(_, features)| *features);
        let entry = Entry { number, features, redundancy, lanes: lanes.collect(), has_secrets, has_floats };
        for position in (0..entry.lanes.len()).filter(|&position| entry.copies(position) > 0) {
            interface.add_spare(position, entry.copies(position));
        }
        entry
    }

    /// That of something of which each kernel has its own.
    pub fn name(&self, stem: &str) -> String {
        if self.number == 0 { stem.to_owned() } else { format!("{stem}{}", self.number + 1) }
    }

    /// For each of the kernel's parameters, with its lanes: whether it is anything but a length.
    pub fn may_be_secret(&self) -> impl Iterator<Item = bool> {
        self.lanes.iter().flat_map(|&[own, length]| (0..own + length).map(move |lane| lane < own))
    }

    /// The sizes of its local arrays.
    pub fn arrays(&self, interface: &Interface) -> Vec<u64> {
        let passed =
            interface.passed.iter().enumerate().filter(|(_, passed)| passed.passing == Passing::Pointer);
        let sizes = passed.flat_map(|(position, passed)| {
            [self.copies(position), self.is_stored_last(position, passed).into()]
                .map(|count| count * passed.parameter.ty.size())
        });
        sizes.collect()
    }

    /// How many lanes have their own memory for an argument, beside the caller's.
    fn copies(&self, position: usize) -> u64 {
        let has_banks = self.redundancy.is_some_and(|redundancy| redundancy.scheme == Scheme::Lanes);
        if has_banks { self.lanes[position][0].saturating_sub(1) } else { 0 }
    }

    fn is_stored_last(&self, position: usize, passed: &Passed) -> bool {
        position + 1 == self.lanes.len() && (1..=LARGEST_STORED_LAST).contains(&passed.parameter.ty.size())
    }

    pub fn print(&self, interface: &Interface, callees: &[Callee], unit: &mut Unit) -> String {
        let call = Call::print(self, interface, callees, unit);
        let (definition, given) = arguments(interface, &self.name("Arguments"), unit.helpers);
        let mut body = Lines::default();
        // Each lane's arguments are set apart first, since until then one flip would reach them all.
        let lanes = self.redundancy.map_or(1, |redundancy| redundancy.lanes.into());
        body.push(format!(
            "{} Given[{lanes}] = {{{}}};",
            self.name("Arguments"),
            vec![given; lanes].join(", ")
        ));
        if lanes > 1 {
            body.push(format!("{}(Given, 0);", unit.helpers.name("Erase")));
        }
        body.push("cdsl_status Status;");
        let widest_bytes = callees.iter().map(|callee| callee.widest_bytes).max().unwrap_or(0);
        let (refusals, run) = self.checked_run(interface, widest_bytes, unit, &mut body);
        let mut otherwise = "";
        for (condition, status) in refusals {
            body.push(format!("{otherwise}if ({condition}) Status = {status};"));
            otherwise = "else ";
        }
        if otherwise.is_empty() {
            body.0.extend(run.0);
        } else {
            body.brace("else", run);
        }
        let scalars =
            interface.passed.iter().filter(|passed| self.has_secrets && passed.passing == Passing::Value);
        let scalars: Vec<&str> = scalars.map(|passed| passed.name.as_str()).collect();
        for name in scalars.iter().chain(scalars.first().map(|_| &"Given")) {
            body.push(format!("{}(&{name}, sizeof {name});", unit.helpers.name("Erase")));
        }
        body.push("return Status;");
        let mut whole = Lines::default();
        whole.brace(&interface.prototype(), body);
        format!("{definition}\n{call}\n{whole}")
    }

    /// The conditions on which the call is refused, each with its status, and what is done otherwise.
    fn checked_run(
        &self,
        interface: &Interface,
        widest_bytes: u32,
        unit: &Unit,
        before: &mut Lines,
    ) -> (Vec<(String, &str)>, Lines) {
        let helper = |name| unit.helpers.name(name);
        let (mut spares, mut outputs, mut last, mut inputs, mut refusals) = Default::default();
        let extend =
            |regions: &mut Vec<String>, start: &str, size: &str| regions.push(format!("{{{start}, {size}}}"));
        for (position, passed) in
            interface.passed.iter().enumerate().filter(|(_, passed)| passed.is_in_memory())
        {
            let (size, element) = (passed.size(""), passed.parameter.ty.size());
            let regions = match passed.parameter.mode.is_mutable() {
                true if self.is_stored_last(position, passed) => &mut last,
                true => &mut outputs,
                false => &mut inputs,
            };
            extend(regions, &passed.name, &size);
            passed
                .spare
                .iter()
                .for_each(|(spare, copies)| extend(&mut spares, spare, &format!("{copies} * {size}")));
            if let Passing::Slice(length) = &passed.passing {
                Vec::push(
                    &mut refusals,
                    (format!("{}({length}, {})", helper("IsTooLong"), element.max(1)), "CDSL_SLICE_TOO_LONG"),
                );
            }
        }
        let written = spares.len() + outputs.len();
        // Lanes are compared after the result is stored.
        let spoiled = written + if self.redundancy.is_some() { last.len() } else { 0 };
        let (spare_count, regions) = (spares.len(), [spares, outputs, last, inputs].concat());
        if spoiled > 0 {
            before.push(format!("const {} Regions[] = {{{}}};", helper("Region"), regions.join(", ")));
        }
        if written > 0 && regions.len() > 1 {
            refusals.push((
                format!("{}(Regions, {written}, {})", helper("Overlap"), regions.len()),
                "CDSL_OVERLAP",
            ));
        }

        let mut run = Lines::default();
        if self.has_floats {
            run.push(format!("FloatMode Mode = {}();", helper("UseStandardFloats")));
        }
        run.push(match self.has_secrets {
            true => {
                format!("Status = {}({}, Given, {widest_bytes});", helper("RunAndWipe"), self.name("Call"))
            }
            false => format!("Status = {}(Given);", self.name("Call")),
        });
        if self.has_floats {
            run.push(format!("{}(Mode);", helper("RestoreFloats")));
        }
        if spoiled > 0 {
            run.push(format!("if (Status != CDSL_OK) {}(Regions, {spoiled});", helper("EraseRegions")));
        }
        if self.has_secrets {
            unit.stack.erase_large(&mut run, unit.helpers);
            if spare_count > 0 {
                run.push(format!("{}(Regions, {spare_count});", helper("EraseRegions")));
            }
        }
        if let Some(result) = interface.passed.last().filter(|_| interface.is_verdict) {
            // Either lane can reject.
            let lanes = 0..self.redundancy.map_or(1, |_| 2);
            let verdicts: Vec<_> =
                lanes.map(|lane| format!("{}(Given[{lane}].{})", helper("Verdict"), result.name)).collect();
            run.push(format!("if (Status == CDSL_OK) Status = {};", verdicts.join(" | ")));
        }
        (refusals, run)
    }
}

/// The struct that holds the arguments, and its initialiser.
fn arguments(interface: &Interface, name: &str, helpers: &Helpers) -> (String, String) {
    let (mut members, mut values) = (Lines::default(), Vec::new());
    for passed in &interface.passed {
        let name = &passed.name;
        let constant = if passed.parameter.mode.is_mutable() { "" } else { "const " };
        let mut add = |ty: &str, name: &str, value: String| {
            members.push(format!("{ty}{name};"));
            values.push(value);
        };
        match &passed.passing {
            Passing::Omitted => {}
            Passing::Value => add(&format!("{} ", passed.ty), name, name.clone()),
            Passing::Pointer => {
                add(&format!("{constant}uint8_t *"), name, format!("({constant}uint8_t *){name}"))
            }
            Passing::Slice(length) => {
                for start in [name].into_iter().chain(passed.spare.as_ref().map(|(spare, _)| spare)) {
                    add(
                        &format!("{constant}uint8_t *"),
                        start,
                        format!("{}({start}, {})", helpers.name("Start"), passed.size("")),
                    );
                }
                add("size_t ", length, length.clone());
            }
        }
    }
    if values.is_empty() {
        members.push("char Nothing;");
        values.push("0".into());
    }
    let mut definition = Lines::default();
    definition.brace("typedef struct", members);
    definition.0.pop();
    definition.push(format!("}} {name};"));
    (definition.to_string(), format!("{{{}}}", values.join(", ")))
}
