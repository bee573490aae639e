//! Tests of the whole compiler, above all on generated programs and generated machines.
//!
//! A case is a seed. `CDSL_SEEDS=1000..9000 cargo test --lib generated_programs -- --nocapture` runs others than
//! the usual ones. `generated_nests` does so with loops over arrays, and `generated_c` and `nests_in_c` in C, with `$CC` and `$CFLAGS`.
//! A failure is shrunk, and printed in the form that `tests/regressions.txt` holds.

mod bundles;
mod cores;
mod judge;
mod length;
mod machines;
mod marked;
mod nests;
mod program;
mod random;
mod references;
mod secrets;
mod upgrades;

use std::collections::BTreeMap;
use std::ops::Range;

pub use self::judge::check;
use self::judge::{Compared, Fault, judge};
pub use self::random::Random;
use crate::backend::{Effort, Options, Scheduler, SpillPolicy};
use crate::driver::on_deep_stack;
use crate::protect::{self, Extent, Scheme};

const USUAL_SEEDS: Range<u64> = 0..144;
const USUAL_NESTS: Range<u64> = 0..40;
const USUAL_SEEDS_IN_C: Range<u64> = 0..18;
/// Parts a program from its machine.
const ON: &str = "--- on\n";

fn read(path: &str) -> String {
    std::fs::read_to_string(format!("{}/{path}", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

fn every_choice() -> Vec<Options> {
    let with_each_policy = |scheduler| {
        SpillPolicy::ALL.map(|spill| Options { scheduler, spill, effort: Effort(1), ..Options::default() })
    };
    Scheduler::ALL.into_iter().flat_map(with_each_policy).collect()
}

#[derive(Clone, Copy, PartialEq)]
enum Output {
    Assembly,
    C,
}

fn judge_text(case: &str, output: Output, choices: &[Options]) -> Option<Result<Compared, Fault>> {
    let (source, machine) = case.split_once(ON)?;
    Some(judge(source, Some(&machines::load(machine).ok()?).filter(|_| output == Output::Assembly), choices))
}

/// The marked text of a case.
fn case(seed: u64) -> String {
    let (machine_text, machine) = machines::generate(&Random::new(seed, "machine"));
    let protection = (seed % 5 == 1).then(|| Random::new(seed, "protection"));
    format!(
        "{}{ON}{machine_text}",
        program::generate(&Random::new(seed, "program"), protection.as_ref(), &machine)
    )
}

pub fn kernel_and_machine(seed: u64) -> (String, crate::machine::Machine) {
    let case = marked::plain(&if seed % 4 == 3 { nests::case(seed) } else { case(seed) });
    let (source, machine) = case.split_once(ON).expect("a case has both");
    (source.to_owned(), machines::load(machine).expect("the machine loads"))
}

/// Some of the seeds that have no marks are protected as a whole.
fn protection(seed: u64) -> protect::Options {
    let all = protect::Options { extent: Extent::All, ..protect::Options::default() };
    match seed % 25 {
        2 | 7 => all,
        12 => protect::Options { lanes: Some(3), ..all },
        17 => protect::Options { scheme: Some(Scheme::Eddi), ..all },
        22 => protect::Options { lanes: Some(4 + (seed / 25 % 3) as u8), ..all },
        _ => protect::Options::default(),
    }
}

fn shrunk(case: String, output: Output, mut fault: Fault) -> String {
    let choices = Vec::from_iter(fault.options);
    let small = marked::shrink(case, |text| match judge_text(text, output, &choices) {
        Some(Err(same)) if same.kind == fault.kind => {
            fault = same;
            true
        }
        _ => false,
    });
    format!("=== {} {choices:?}\n{small}\n--- because\n{}", fault.kind, fault.detail)
}

#[test]
fn generated_programs_agree_everywhere() {
    try_seeds(USUAL_SEEDS, Output::Assembly, case);
}

#[test]
fn generated_nests_agree_everywhere() {
    try_seeds(USUAL_NESTS, Output::Assembly, nests::case);
}

#[test]
fn generated_c_agrees() {
    try_seeds(USUAL_SEEDS_IN_C, Output::C, case);
}

#[test]
fn nests_in_c_agree() {
    try_seeds(USUAL_SEEDS_IN_C, Output::C, nests::case);
}

pub fn seeds(usual: Range<u64>) -> Range<u64> {
    std::env::var("CDSL_SEEDS").map_or(usual, |text| {
        let (from, to) = text.split_once("..").expect("CDSL_SEEDS is FROM..TO");
        from.parse().unwrap()..to.parse().unwrap()
    })
}

fn try_seeds(usual: Range<u64>, output: Output, case: fn(u64) -> String) {
    let seeds = seeds(usual);
    let (choices, mut total, mut faults) = (every_choice(), Compared::default(), BTreeMap::new());
    for seed in seeds.clone() {
        println!("seed {seed}");
        // Neighbouring seeds take the choices in turn, which finds more in a given time than all for each.
        let choice = [Options {
            no_complex: seed % 7 == 0,
            plain_loops: seed % 11 == 0,
            protect: protection(seed),
            ..choices[seed as usize % choices.len()]
        }];
        let work = || {
            let case = case(seed);
            match judge_text(&marked::plain(&case), output, &choice).expect("the machine loads") {
                Ok(Compared { finished, trapped }) => {
                    total =
                        Compared { finished: total.finished + finished, trapped: total.trapped + trapped };
                }
                Err(fault) => {
                    let seeds: &mut Vec<u64> = faults.entry(fault.kind.clone()).or_default();
                    seeds.push(seed);
                    // Shrinking is slow, and the later ones of a kind mostly repeat the first.
                    println!("{}", if seeds.len() <= 3 { shrunk(case, output, fault) } else { fault.kind });
                }
            }
        };
        on_deep_stack(work).unwrap();
    }
    println!("{total:?}");
    assert!(faults.is_empty(), "the seeds of each kind of fault: {faults:?}");
    // Runs that trap show little, so most must finish.
    assert!(total.finished >= 2 * seeds.count(), "{total:?}");
}

#[test]
fn faults_that_were_found_stay_fixed() {
    // `best` would hide the failure of one scheduler behind the others.
    let singles = Scheduler::ALL.into_iter().filter(|&scheduler| scheduler != Scheduler::Best);
    let choices = singles.zip(SpillPolicy::ALL.into_iter().cycle());
    let choices: Vec<_> =
        choices.map(|(scheduler, spill)| Options { scheduler, spill, ..Options::default() }).collect();
    for case in read("tests/regressions.txt").split("=== ").skip(1) {
        let (title, case) = case.split_once('\n').expect("a case has a title");
        let outcome = judge_text(case, Output::Assembly, &choices).expect("the machine loads");
        let compared = outcome
            .unwrap_or_else(|fault| panic!("{title}: {} {:?}\n{}", fault.kind, fault.options, fault.detail));
        assert!(compared.finished + compared.trapped > 0, "{title}: nothing ran");
    }
}
