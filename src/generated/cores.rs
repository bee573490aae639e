//! Images, and the cores that run them, on generated machines. The tests of cores need Verilator, and run with `--ignored`.

use std::process::Command;

use super::random::Random;
use super::{bundles, judge, machines, marked, program, protection, seeds};
use crate::backend::{self, Effort, Options};
use crate::diagnostics::{Colour, Sources};
use crate::driver::on_deep_stack;
use crate::machine::{Machine, SHIPPED};
use crate::rtl::{Bench, Core};
use crate::{image, sim};

const MOST_CYCLES: u64 = 20_000;

#[test]
fn any_bundles_come_back_from_their_image() {
    for seed in seeds(0..60) {
        let (text, machine) = machines::generate(&Random::new(seed, "machine"));
        let (program, _) = bundles::generate(&Random::new(seed, "bundles"), &machine);
        if program.bundles.len() <= machine.program_bundles as usize {
            assert_eq!(
                image::tests::round_trip(&program, &machine),
                Ok(()),
                "seed {seed}: {}",
                marked::plain(&text)
            );
        }
    }
}

#[test]
#[ignore = "it needs Verilator"]
fn generated_cores_agree() {
    let faults = seeds(0..2).filter_map(|seed| {
        let (text, machine) = machines::generate(&Random::new(seed, "machine"));
        let outcome = on_deep_stack(|| try_core(&machine, seed)).unwrap();
        println!("seed {seed}: {outcome:?}");
        outcome.err().map(|fault| format!("seed {seed}: {}\n{fault}\n", marked::plain(&text)))
    });
    let faults = String::from_iter(faults);
    assert!(faults.is_empty(), "{faults}");
}

#[test]
#[ignore = "it needs Verilator"]
fn shipped_cores_agree() {
    for (name, _) in SHIPPED {
        on_deep_stack(|| try_core(&Machine::for_test(name, &[]), 0))
            .unwrap()
            .unwrap_or_else(|fault| panic!("{name}: {fault}"));
    }
}

/// Gives the runs that finished: of any bundles, and of compiled programs.
fn try_core(machine: &Machine, seed: u64) -> Result<[usize; 2], String> {
    let shown = |error: crate::diagnostics::Diagnostic| error.render(&Sources::default(), Colour::Off);
    lint(machine)?;
    let (bench, mut finished) = (Bench::of(machine, || ()).map_err(shown)?, [0; 2]);
    let mut run = |kind: usize, program: &_, arguments: &[_]| {
        finished[kind] += usize::from(sim::run(program, machine, arguments, MOST_CYCLES, None).is_ok());
        bench
            .check(program, machine, arguments, MOST_CYCLES)
            .map_err(|error| shown(error) + &program.to_text(machine))
    };
    for case in 0..60 {
        let (program, argument) = bundles::generate(&Random::new(seed << 8 | case, "bundles"), machine);
        if program.bundles.len() <= machine.program_bundles as usize {
            run(0, &program, &[argument])?;
        }
    }
    for case in 0..6 {
        let (source, mut sources) =
            (program::generate(&Random::new(seed << 8 | case, "program"), None, machine), Sources::default());
        let module = judge::check(&marked::plain(&source), &mut sources)
            .map_err(|fault| fault.detail)?
            .kernel(None)
            .map_err(shown)?;
        let options = Options { effort: Effort(0), protect: protection(case), ..Options::default() };
        let Ok(built) = backend::compile(&module, machine, &sources, &options) else { continue };
        for turn in 0..2 {
            run(
                1,
                &built.program,
                &Vec::from_iter(module.signature.parameters.iter().map(|it| judge::argument(it, turn))),
            )?;
        }
    }
    if finished == [0; 2] { Err("no run finished".to_owned()) } else { Ok(finished) }
}

fn lint(machine: &Machine) -> Result<(), String> {
    let (folder, mut files) =
        (tempfile::tempdir().unwrap(), Core::of(machine).files().map_err(|error| error.message)?);
    files.retain(|name, _| name.starts_with("cdsl_"));
    files.iter().for_each(|(name, text)| std::fs::write(folder.path().join(name), text).unwrap());
    let output = Command::new("verilator")
        .args(["--lint-only", "-Wall"])
        .args(files.keys())
        .current_dir(&folder)
        .output()
        .unwrap();
    if output.status.success() { Ok(()) } else { Err(String::from_utf8_lossy(&output.stderr).into_owned()) }
}
