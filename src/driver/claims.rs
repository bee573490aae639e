//! Real runs that decide a claim for one input, their part in a proof, and what is said when it fails or stays open.

use super::{Executable, Report};
use crate::data::{TrapKind, Value};
use crate::diagnostics::{Code, Diagnostic, Sources, Span};
use crate::ir::interpret::{self, Stopped};
use crate::ir::{Module, Op};
use crate::property::{self, Plan, Tested};
use crate::prove::{self, Answer, Claim, Deadline, Doubt, Given, Trial};
use crate::rtl::Bench;

/// The test that comes before a proof: its cases, and the cycles that each may take.
const QUICK_CASES: u32 = 200;
const QUICK_CYCLES: u64 = 1 << 20;

/// A test, with or without parameters, on its target.
pub struct TestRun<'a> {
    pub module: &'a Module,
    /// Where it is named, if it is so marked.
    pub should_trap: Option<Span>,
    pub executable: &'a Executable,
    pub bench: Option<&'a Bench>,
    pub max_cycles: u64,
    pub sources: &'a Sources,
}

impl TestRun<'_> {
    /// There is no report if it traps as it should.
    pub fn run(&self, arguments: &[Value]) -> Result<Option<Report>, Diagnostic> {
        self.executable.check_on(self.bench, arguments, self.max_cycles)?;
        match (self.executable.run(arguments, self.max_cycles, None, self.sources), self.should_trap) {
            (Ok(_), Some(name)) => Err(Diagnostic::new(Code::MissingTrap, "the test did not trap")
                .with_label(name, "it is marked `#[should_trap]`")),
            (Err(error), Some(_)) if error.code == Code::Trapped => Ok(None),
            (outcome, _) => outcome.map(Some),
        }
    }

    pub fn trial(&self, arguments: &[Value]) -> Trial {
        // The interpreter tells this on every target: it is the quickest to start.
        if self.first_assumption().is_some()
            && let Err(Stopped::Trap { kind: TrapKind::Assumption, .. }) =
                interpret::run_kernel(self.module, arguments, self.max_cycles.max(super::DEFAULT_MAX_CYCLES))
        {
            return Trial::PassedOver;
        }
        trial_of(self.run(arguments).err())
    }

    fn first_assumption(&self) -> Option<Span> {
        let mut instructions = self.module.function(self.module.entry).instructions.iter();
        instructions.find(|it| it.op == Op::TrapIf(TrapKind::Assumption)).map(|it| it.span)
    }

    /// The error for assumptions that admit no input, or none of those that were `tried`.
    pub fn vacuous(&self, tried: Option<u64>) -> Diagnostic {
        let error = match tried {
            None => Diagnostic::new(Code::NoInput, "no input satisfies the assumptions"),
            Some(tried) => Diagnostic::new(
                Code::NoInput,
                format!("no input satisfies the assumptions, of {tried} that were tried"),
            )
            .with_help("if they are only rare, compute such values from the parameters, or use `cdsl prove`"),
        };
        self.first_assumption()
            .into_iter()
            .fold(error, |error, span| error.with_label(span, "they begin here"))
    }
}

/// `trial` is given a limit of cycles.
pub fn answer(
    module: &Module,
    claim: Claim,
    given: &[Given],
    deadline: Deadline,
    max_cycles: u64,
    trial: &(dyn Fn(&[Value], u64) -> Trial + Sync),
) -> Answer {
    let quick = |it: &[Value]| {
        if deadline.has_passed() { Trial::Open } else { trial(it, max_cycles.min(QUICK_CYCLES)) }
    };
    let tested = |cases| match property::test(module, given, Plan { cases, seed: 0 }, &quick) {
        Tested::Failed(arguments) if trial(&arguments, max_cycles.min(QUICK_CYCLES)) == Trial::Fails => {
            Some(Answer::Refuted(arguments))
        }
        Tested::Passed { is_all: true, held, .. } => {
            Some(if held == 0 { Answer::Vacuous } else { Answer::Proved })
        }
        _ => None,
    };
    tested(Some(QUICK_CASES)).unwrap_or_else(|| {
        match prove::decide(module, claim, given, deadline, &|it| trial(it, max_cycles)) {
            Answer::Refuted(arguments) => Answer::Refuted(property::shrink(module, given, arguments, &quick)),
            // The inputs may be few enough to run.
            unknown @ Answer::Unknown(_) => tested(None).unwrap_or(unknown),
            answer => answer,
        }
    })
}

pub fn trial_of(error: Option<Diagnostic>) -> Trial {
    match error.map(|error| error.code) {
        None => Trial::Holds,
        Some(Code::OutOfCycles | Code::DoesNotFit) => Trial::Open,
        Some(_) => Trial::Fails,
    }
}

/// How a program differs from its source, on these arguments.
pub fn difference(
    source: &Executable,
    program: &Executable,
    arguments: &[Value],
    max_cycles: u64,
    sources: &Sources,
) -> Option<Diagnostic> {
    let told = |run: Result<Report, Diagnostic>| match run {
        Ok(Report { result, outputs, .. }) => {
            let result = (!result.ty.is_unit()).then(|| format!("return = {result}"));
            let outputs = outputs.iter().map(|(name, value)| format!("{name} = {value}")).chain(result);
            Ok(format!("ends with {}", Vec::from_iter(outputs).join(", ")))
        }
        Err(error) if error.code == Code::Trapped => Ok("traps".to_owned()),
        Err(error) if trial_of(Some(error.clone())) == Trial::Fails => {
            Ok(format!("fails: {}", error.message))
        }
        Err(error) => Err(error),
    };
    match [source, program].map(|executable| told(executable.run(arguments, max_cycles, None, sources))) {
        [Err(error), _] | [_, Err(error)] => Some(error),
        [Ok(wanted), Ok(got)] => (wanted != got).then(|| {
            Diagnostic::new(Code::WrongAssembly, "the assembly does not compute what the source does")
                .with_note(format!("the source {wanted}"))
                .with_note(format!("the assembly {got}"))
        }),
    }
}

impl Doubt {
    /// `program` is the assembly that was asked about, if any.
    pub fn explained(&self, program: Option<&crate::asm::Program>) -> Diagnostic {
        let open = |reason: &str| Diagnostic::new(Code::Unproved, reason);
        match self {
            Doubt::Timeout => open("the time ran out")
                .with_help("raise `--timeout`, split the claim into smaller ones, or give `--emit smt2` to another solver"),
            Doubt::TooLarge => open("the question is too large").with_help("prove its steps one at a time"),
            Doubt::Loop(span) => open("a loop has no bound that could be found")
                .with_label(*span, "its trips depend on the inputs")
                .with_help("bound them first, as in `assume(n <= 16)`, or give a parameter its value, as in `n=16`"),
            Doubt::NoLength(name) => open(&format!("the length of `{name}` has no bound{}", if program.is_some() { "" } else { " of 4,096 or less" })).with_help(match program {
                Some(_) => format!("give it one: `{name}=random:16` stands for all contents of 16 elements"),
                None => format!("begin the property with `assume({name}.len() <= 64)`"),
            }),
            Doubt::Address(span) => {
                let error = open("an index that depends on the inputs can have too many values");
                span.iter().fold(error, |error, span| error.with_label(*span, "only 4,096 are followed"))
            }
            Doubt::Branch(bundle) => {
                let comments = program.iter().flat_map(|it| it.bundles[..=*bundle].iter().flat_map(|it| &it.comments));
                let error = open("the control flow of the assembly depends on its data").with_note(format!(
                    "it branches in bundle {bundle}{}",
                    comments.last().map(|comment| format!(", after `{}`", comment.trim())).unwrap_or_default()
                ));
                error.with_help("give the parameter that decides it a value, as in `n=16`, or use `select`")
            }
            Doubt::Floats => open("it depends on floating point, which is not modelled").with_help("`cdsl test` tries it on many values"),
            Doubt::DoesNotFit => open("the slices do not fit in the machine's memory").with_help("pass less, or raise `memory.data_bytes`"),
            Doubt::Unconfirmed | Doubt::Scouted => open("a run did not confirm the input that was found")
                .with_help("raise `--max-cycles`; if that is not the cause, the fault is cdsl's own"),
        }
    }
}
