//! A program's instructions and control transfers, in one list.

use smallvec::SmallVec;

use super::lines::Line;
use crate::asm::assignment::Location;
use crate::asm::{Address, Constant, Control, Instruction, Program};
use crate::backend::Built;
use crate::data::TrapKind;
use crate::diagnostics::{Sources, Span};
use crate::machine::{Group, Machine, OperationId, UnitId};

/// What a step is for.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Work {
    Unit(UnitId),
    /// It only carries a value between registers.
    Move,
    /// It only carries a value to or from memory.
    Spill,
    /// It loads a constant that no immediate can hold, or that was not worth a register.
    Constant,
    Control,
    /// A bounds check, or an assertion.
    Check,
    /// A comparison of lanes.
    FaultCheck,
}

impl Work {
    pub fn is_control(self) -> bool {
        self >= Work::Control
    }

    pub fn name(self, machine: &Machine) -> &str {
        match self {
            Work::Unit(unit) => &machine[unit].name,
            Work::Move => "moves between registers",
            Work::Spill => "spills and reloads",
            Work::Constant => "loads of constants",
            Work::Control => "branches",
            Work::Check => "checks",
            Work::FaultCheck => "fault checks",
        }
    }
}

pub struct Step {
    pub bundle: usize,
    pub work: Work,
    /// A control transfer has neither of these two.
    pub operation: Option<OperationId>,
    pub group: Option<Group>,
    /// As in assembly.
    pub text: String,
    pub span: Option<Span>,
    pub line: Option<Line>,
    /// Memory counts only where its address is a constant.
    pub reads: SmallVec<[Location; 4]>,
    /// Each with the cycles until it can be read.
    pub writes: SmallVec<[(Location, u32); 2]>,
    /// The steps of its block whose results it reads.
    pub producers: SmallVec<[usize; 3]>,
    pub is_critical: bool,
    /// Its share of the run's cycles.
    pub cycles: f64,
}

impl Step {
    fn new(bundle: usize, work: Work, text: String, span: Option<Span>, sources: &Sources) -> Step {
        Step {
            bundle,
            work,
            operation: None,
            group: None,
            text,
            span,
            line: span.and_then(|span| Line::of(span, sources)),
            reads: SmallVec::new(),
            writes: SmallVec::new(),
            producers: SmallVec::new(),
            is_critical: false,
            cycles: 0.0,
        }
    }

    pub fn latency(&self) -> u32 {
        self.writes.iter().map(|&(_, latency)| latency).max().unwrap_or(1)
    }

    /// A control transfer counts as one.
    pub fn slots(&self) -> u64 {
        self.group.map_or(1, |group| group.words.into())
    }

    pub fn mnemonic(&self) -> &str {
        self.text.split(' ').next().unwrap_or_default()
    }
}

pub fn list(built: &Built, machine: &Machine, sources: &Sources) -> Vec<Step> {
    let (program, mut steps) = (&built.program, Vec::new());
    for (index, (bundle, text)) in program.bundles.iter().zip(program.control_texts(machine)).enumerate() {
        for (instruction, &span) in bundle.instructions.iter().zip(&built.origins.spans[index]) {
            steps.push(of_instruction(instruction, index, span, program, machine, sources));
        }
        let Some((control, text)) = bundle.control.as_ref().zip(text) else { continue };
        let check = control.site().and_then(|site| program.traps[site].position.as_ref());
        let span = match (control, check) {
            (_, Some(at)) => sources.word_at(&at.file, at.line as usize, at.column as usize),
            (Control::TrapIf { .. }, None) => None,
            _ => Some(built.origins.exits[index]),
        };
        // A branch may be to a bundle that only traps.
        let aside = || match (control, &program.bundles[control.target()?].control) {
            (Control::Branch { .. }, Some(Control::Trap { site })) => Some(*site),
            _ => None,
        };
        let work = match control.site().or_else(aside).map(|site| program.traps[site].kind) {
            Some(TrapKind::Fault) => Work::FaultCheck,
            Some(_) => Work::Check,
            None => Work::Control,
        };
        let reads = control.reads().map(Location::Register).collect();
        steps.push(Step { reads, ..Step::new(index, work, text, span, sources) });
    }
    steps
}

fn of_instruction(
    instruction: &Instruction,
    bundle: usize,
    span: Option<Span>,
    program: &Program,
    machine: &Machine,
    sources: &Sources,
) -> Step {
    let holds =
        |constant: &Constant, at: u32| (at.wrapping_sub(constant.address) as usize) < constant.bytes.len();
    let work = match (span, instruction.address) {
        (Some(_), _) => Work::Unit(machine[instruction.operation].unit),
        (None, Some(Address::Absolute(at))) if program.constants.iter().any(|it| holds(it, at)) => {
            Work::Constant
        }
        (None, Some(_)) => Work::Spill,
        (None, None) => Work::Move,
    };
    let latency = machine.latency(instruction.operation);
    let results = instruction.results.iter().map(|&result| (Location::Register(result), latency));
    let increment = instruction.increment().map(|(base, _)| (Location::Register(base), 1));
    let mut step = Step {
        operation: Some(instruction.operation),
        group: Some(instruction.group(machine)),
        reads: instruction.reads().map(Location::Register).collect(),
        writes: results.chain(increment).collect(),
        ..Step::new(bundle, work, instruction.to_text(machine), span, sources)
    };
    match instruction.address {
        Some(Address::Absolute(at)) if instruction.results.is_empty() => {
            step.writes.push((Location::Memory(at), 1))
        }
        Some(Address::Absolute(at)) => step.reads.push(Location::Memory(at)),
        _ => {}
    }
    step
}
