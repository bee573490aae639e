//! The two checkers can fail: each kind of damage to a sound schedule is caught, wherever it is done.

use rustc_hash::FxHashMap;

use super::catalog::Catalog;
use super::memory::Memory;
use super::{Options, compile, legalize, schedule, select, target};
use crate::asm::assignment::{self, Annotated, Routine};
use crate::asm::{self, Address, Register, Source};
use crate::diagnostics::{Code, Sources};
use crate::generated;
use crate::ir::Module;
use crate::machine::{FileId, Machine};
use crate::opt::pipeline::{self, FOR_MACHINES, Log};

/// Every word is needed again after the first sum, so few registers must spill.
const KERNEL: &str = "pub fn f(xs: [u32; 24]) -> u32 {
    let products = [for i in 0..24 => xs[i] * xs[(i + 1) % 24]];
    let mut sum: u32 = 0;
    for product in products { sum = rotl(sum, 1) - product; }
    for product in products { sum = sum * product - sum; }
    sum
}";

fn kernel_and_machine(sources: &mut Sources) -> (Module, Machine) {
    let poor = ["slots=2", "files.drf.registers=4", "files.krf.registers=1", "units.mul.latency=3"];
    (generated::check(KERNEL, sources).unwrap().kernel(None).unwrap(), Machine::for_test("crypto4", &poor))
}

/// Does `damage` at each bundle in turn. It says whether that bundle had anything to damage.
fn assignment_check_catches(damage: impl Fn(&mut Vec<Annotated>, usize, &Machine) -> bool) {
    let (mut module, machine) = kernel_and_machine(&mut Sources::default());
    let (mut catalog, log) = (Catalog::new(&machine, false), &mut Log::default());
    let target = target::of(&catalog);
    pipeline::run(&mut module, FOR_MACHINES, &target, log).unwrap();
    let (legal, pages) = legalize::legalize(module, &[], &mut catalog, &target, log).unwrap();
    let mut selected =
        select::select(&legal, catalog, pages, Memory::with_interface(&legal.signature, 0), &target, false);
    let routines = schedule::schedule(&mut selected, &Options::default()).unwrap().unwrap();
    let sound: Routine = routines[0].claims(&FxHashMap::default());
    assert_eq!(assignment::check(std::slice::from_ref(&sound), &machine), Ok(()));
    let mut places = 0;
    for cycle in 0..sound.blocks[0].bundles.len() {
        let mut damaged = sound.clone();
        if damage(&mut damaged.blocks[0].bundles, cycle, &machine) {
            assert!(assignment::check(&[damaged], &machine).is_err(), "the damage in cycle {cycle} passes");
            places += 1;
        }
    }
    assert!(places >= 5, "only {places} places could be damaged");
}

#[test]
fn swapped_registers_are_caught() {
    assignment_check_catches(|bundles, cycle, _| {
        let mut instructions = bundles[cycle].bundle.instructions.iter_mut();
        let with_two = instructions
            .find(|it| matches!(&it.sources[..], [Source::Registers(a), Source::Registers(b)] if a != b));
        with_two.map(|instruction| instruction.sources.swap(0, 1)).is_some()
    });
}

#[test]
fn an_early_read_is_caught() {
    // The reader of a product that has only just arrived goes a bundle earlier.
    assignment_check_catches(|bundles, cycle, machine| {
        let Some(issued) = cycle.checked_sub(3) else { return false };
        let slow = bundles[issued].bundle.instructions.iter().filter(|it| machine.latency(it.operation) == 3);
        let products: Vec<Register> = slow.flat_map(|it| it.writes()).collect();
        let mut readers = bundles[cycle].bundle.instructions.iter();
        let Some(at) = readers.position(|it| it.reads().any(|read| products.contains(&read))) else {
            return false;
        };
        let moved = (bundles[cycle].bundle.instructions.remove(at), bundles[cycle].computations.remove(at));
        bundles[cycle - 1].bundle.instructions.push(moved.0);
        bundles[cycle - 1].computations.push(moved.1);
        true
    });
}

#[test]
fn a_dropped_spill_is_caught() {
    assignment_check_catches(|bundles, cycle, _| {
        let (now, later) = bundles[cycle..].split_first_mut().unwrap();
        let is_reloaded = |address: Option<Address>| {
            let mut accesses = later.iter().flat_map(|it| &it.bundle.instructions);
            accesses.find(|it| it.address == address).is_some_and(|it| !it.results.is_empty())
        };
        let mut instructions = now.bundle.instructions.iter().zip(&now.computations);
        let spill = instructions
            .position(|(it, meant)| meant.is_none() && it.results.is_empty() && is_reloaded(it.address));
        spill.map(|at| (now.bundle.instructions.remove(at), now.computations.remove(at))).is_some()
    });
}

#[test]
fn an_overused_port_is_caught() {
    let mut sources = Sources::default();
    let (module, machine) = kernel_and_machine(&mut sources);
    let sound = compile(&module, &machine, &sources, &Options::default()).unwrap().program;
    let mut places = 0;
    for (cycle, bundle) in sound.bundles.iter().enumerate() {
        if bundle.instructions.iter().flat_map(|it| &it.sources).flat_map(Source::registers).count() < 3 {
            continue;
        }
        // Every source becomes a different register of one file, which has two read ports.
        let mut damaged = sound.clone();
        let sources = damaged.bundles[cycle].instructions.iter_mut().flat_map(|it| &mut it.sources);
        for (number, source) in (0..4).cycle().zip(sources.filter(|source| !source.registers().is_empty())) {
            *source = Register { cluster: bundle.instructions[0].cluster, file: FileId::DATA, number }.into();
        }
        assert!(
            asm::check(&damaged, &machine).iter().any(|violation| violation.code == Code::ReadPortsExceeded)
        );
        places += 1;
    }
    assert!(places >= 5, "only {places} places could be damaged");
}
