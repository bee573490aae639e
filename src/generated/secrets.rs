//! On a machine, neither the bundles that run nor the addresses that they use depend on a secret.

use std::ops::Range;

use super::random::Random;
use super::{check, machines, read};
use crate::backend::{self, Options, Scheduler};
use crate::data::Value;
use crate::diagnostics::Sources;
use crate::driver::on_deep_stack;
use crate::ir::Module;
use crate::sim::{self, Simulator};

/// Whether a few sets of arguments all look the same from outside.
fn is_oblivious(module: &Module, machine: &str, sources: &Sources) -> bool {
    let (machine, options) =
        (machines::load(machine).unwrap(), Options { scheduler: Scheduler::Unified, ..Options::default() });
    let program = backend::compile(module, &machine, sources, &options).unwrap().program;
    let simulator = Simulator::new(&program, &machine);
    let watch = |run: u64| {
        let arguments = module.signature.parameters.iter().map(|parameter| match run {
            0 => Value::zero(parameter.ty.clone()),
            _ => Random::new(run, &parameter.name).value(parameter.ty.clone()),
        });
        let mut state =
            simulator.start(sim::load(&program, &machine, &arguments.collect::<Vec<_>>()).unwrap().0);
        let mut seen = Vec::<(usize, Vec<Range<u32>>)>::new();
        while !state.halted {
            seen.push((state.bundle, simulator.accesses(&state).map(|access| access.bytes).collect()));
            let next = state.cycle + 1;
            simulator.advance(&mut state, next, &mut |_| {}).unwrap();
        }
        seen
    };
    let first = watch(0);
    (1..4).all(|run| watch(run) == first)
}

#[test]
fn no_operation_shows_its_secret_operands() {
    let work = || {
        let mut sources = Sources::default();
        let program = check(&read("tests/secrets.cdsl"), &mut sources).unwrap();
        for kernel in program.kernels() {
            let machines: &[&str] =
                if kernel.name == "floats" { &["dsp4"] } else { &["crypto4", "ecc4", "dsp4"] };
            for machine in machines {
                assert!(
                    is_oblivious(&program.lower(kernel), machine, &sources),
                    "{} on {machine}",
                    kernel.name
                );
            }
        }
        // With nothing secret the table is simply indexed, and that must show.
        let open = check(&read("tests/secrets.cdsl").replace("secret ", ""), &mut sources).unwrap();
        assert!(!is_oblivious(&open.kernel(Some("tables")).unwrap(), "crypto4", &sources));
    };
    on_deep_stack(work).unwrap();
}
