//! Why each hot loop is not spread over the clusters, or does not overlap its trips, and what to change.

use std::fmt;

use serde::Serialize;

use crate::backend::{Built, Hindrance, LoopAccount};
use crate::diagnostics::{Sources, Span};
use crate::opt::Obstacle;

/// The least share of a run's cycles that makes a loop hot.
const HOT: f64 = 0.05;

#[derive(Clone, Debug, Serialize)]
pub struct SlowLoop {
    pub file: String,
    pub line: usize,
    pub cycles: u64,
    #[serde(skip)]
    pub share: f64,
    pub reasons: Vec<Reason>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Reason {
    /// As in "not spread".
    pub verdict: String,
    pub cause: String,
    pub help: &'static str,
}

impl fmt::Display for SlowLoop {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        writeln!(
            formatter,
            "{}:{}: this loop takes {:.0}% of the cycles",
            self.file,
            self.line,
            100.0 * self.share
        )?;
        self.reasons
            .iter()
            .try_for_each(|it| writeln!(formatter, "  {}: {}\n    help: {}", it.verdict, it.cause, it.help))
    }
}

/// The hottest first.
pub fn of_run(built: &Built, bundle_counts: &[u64], sources: &Sources) -> Vec<SlowLoop> {
    let (total, mut slow) = (bundle_counts.iter().sum::<u64>() as f64, Vec::<SlowLoop>::new());
    let cycles = |account: &LoopAccount| {
        account.bundles.iter().flat_map(|range| &bundle_counts[range.clone()]).sum::<u64>()
    };
    let mut accounts =
        Vec::from_iter(built.loops.iter().filter(|account| sources.contains(account.nest[0].0)));
    accounts.sort_by_key(|account| std::cmp::Reverse(cycles(account)));
    // A loop may have several copies, of which the hottest speaks for all.
    for account in accounts {
        let (span, reasons) = (account.nest[0].0, reasons(built, account, sources));
        let (file, line, cycles) = (
            sources.name(span.file).to_owned(),
            sources.position(span.file, span.start).line,
            cycles(account),
        );
        match slow.iter_mut().find(|known| (&known.file, known.line) == (&file, line)) {
            _ if reasons.is_empty() => {}
            Some(known) => known.cycles += cycles,
            None => slow.push(SlowLoop { file, line, cycles, share: 0.0, reasons }),
        }
    }
    slow.iter_mut().for_each(|it| it.share = it.cycles as f64 / total);
    slow.retain(|it| it.share >= HOT);
    slow.sort_by_key(|it| std::cmp::Reverse(it.cycles));
    slow
}

fn reasons(built: &Built, account: &LoopAccount, sources: &Sources) -> Vec<Reason> {
    let line = |span: Span| {
        if sources.contains(span) {
            format!(" on line {}", sources.position(span.file, span.start).line)
        } else {
            String::new()
        }
    };
    let mut reasons = Vec::new();
    for (depth, &(span, obstacle)) in account.nest.iter().enumerate().filter(|_| !account.is_spread) {
        let Some(obstacle) = obstacle.or(built.no_spreading.filter(|_| depth == 0)) else { continue };
        let (cause, help) = match obstacle {
            Obstacle::NotCounted => (
                "its number of trips is not known when it starts".to_owned(),
                "let a 32-bit counter move by a constant towards a fixed bound, with no `break` or `return`",
            ),
            Obstacle::Call(at) => (
                format!("it makes a call or a copy{}", line(at)),
                "mark the function `#[inline]`, and assign elements rather than whole arrays",
            ),
            Obstacle::WideField(at) => (
                format!("it computes in a field of more than 32 bits{}", line(at)),
                "write the arithmetic on words, or run it on a machine with a field unit",
            ),
            Obstacle::Branch(at) => (
                format!("its trips differ in a branch or an inner loop's length{}", line(at)),
                "compute both arms and store `select(…)`, or give the inner loop the same length in every trip",
            ),
            Obstacle::Check(at) => (
                format!("a check remains{}", line(at)),
                "keep the index in range by its type or a mask, as in `i % N`, or assert before the loop",
            ),
            Obstacle::Carried(at) => (
                format!("each trip needs a value from the one before{}", line(at)),
                "work the value out from the counter, or put a loop over independent channels around this one",
            ),
            Obstacle::FloatSum(at) => (
                format!("the order of the floating-point sum{} must be kept", line(at)),
                "keep several partial sums, as `std::dsp::dot` does",
            ),
            Obstacle::Dependence(at) => (
                format!("another trip may touch what is stored{}", line(at)),
                "if the algorithm allows, store to a second array, at an index that moves by a constant each trip",
            ),
            Obstacle::Registers => (
                "its values do not fit the registers of one cluster".to_owned(),
                "divide it into several loops, or try a machine with more registers",
            ),
            Obstacle::TooShort => (
                "it has too little work to repay starting the clusters".to_owned(),
                "give it longer arrays, or join it with the loop around it",
            ),
            Obstacle::PlainLoops => (
                "`--plain-loops` is given, or the code would not fit otherwise".to_owned(),
                "leave out the option, or raise `memory.program_bundles`",
            ),
            Obstacle::Checkpoints => (
                "clusters in lockstep cannot stop at a checkpoint".to_owned(),
                "protect it with no checkpoint but `branch`",
            ),
        };
        let verdict = if depth == 0 {
            "not spread".to_owned()
        } else {
            format!("not spread by the loop{}", line(span))
        };
        let reason = Reason { verdict, cause, help };
        reasons.extend((!reasons.contains(&reason)).then_some(reason));
    }
    let overlap = account.hindrance.and_then(|hindrance| match hindrance {
        Hindrance::Branch => Some((
            "it has a branch",
            "compute both arms and take `select(…)`, and move rare cases out of the loop",
        )),
        Hindrance::Call => Some(("it makes a call", "mark the function `#[inline]`")),
        Hindrance::TooLarge => Some(("its body is too large", "unroll less of it")),
        Hindrance::Recurrence => Some((
            "each trip waits for a value of the one before, or for a store that may meet its loads",
            "interleave independent work, such as a second block or channel",
        )),
        Hindrance::Registers => Some((
            "there are not enough registers",
            "keep fewer values live at once, or try a machine with more registers",
        )),
        Hindrance::FewTrips => {
            Some(("it has too few trips to repay filling the pipeline", "mark it `#[unroll]`"))
        }
        Hindrance::Busy => None,
    });
    reasons.extend(overlap.map(|(cause, help)| Reason {
        verdict: "not overlapped".to_owned(),
        cause: cause.to_owned(),
        help,
    }));
    reasons
}
