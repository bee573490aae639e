//! A machine that is better in one respect should not be slower.

use super::judge::cycles;
use super::random::Random;
use super::{ON, machines, marked, nests, seeds};
use crate::driver::on_deep_stack;
use crate::machine::Machine;

/// An override that takes nothing away.
fn upgrade(machine: &Machine, random: &Random) -> String {
    let (unit, file) = (random.pick(&machine.units), random.pick(&machine.files));
    match random.below(7) {
        0 => format!("slots={}", machine.slots + 1),
        1 => format!("files.{}.registers={}", file.name, 2 * file.registers),
        2 => format!("files.{}.read_ports={}", file.name, file.read_ports + 1),
        3 => format!("files.{}.write_ports={}", file.name, file.write_ports + 1),
        4 if unit.latency > unit.busy => format!("units.{}.latency={}", unit.name, unit.latency - 1),
        _ => format!("units.{}.count={}", unit.name, 2 * unit.count),
    }
}

/// `CDSL_SEEDS` and `--nocapture` give the share of a longer sweep.
#[test]
fn few_upgrades_are_slower() {
    let (mut pairs, mut slower) = (0, Vec::new());
    for seed in seeds(0..24) {
        let case = match seed % 2 {
            0 => marked::plain(&super::case(seed)),
            _ => marked::plain(&nests::case(seed)),
        };
        let (source, base) = case.split_once(ON).expect("a case has a machine");
        let machine = machines::load(base).expect("it loads");
        let change = upgrade(&machine, &Random::new(seed, "upgrade"));
        let Ok(better) = machines::load(&format!("{base} {change}")) else { continue };
        let Some((before, after)) =
            on_deep_stack(|| cycles(source, &machine).zip(cycles(source, &better))).unwrap()
        else {
            continue;
        };
        pairs += 1;
        slower.extend(
            (100 * after > 102 * before).then(|| format!("seed {seed}, {change}: {before} to {after}")),
        );
    }
    println!("{} of {pairs} are slower by more than 2%: {slower:#?}", slower.len());
    assert!(pairs > 0 && 10 * slower.len() <= pairs);
}
