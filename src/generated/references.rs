//! The programs of `benches/programs`, on the shipped machines and on poorer ones.

use super::{check, machines, read};
use crate::backend::{self, Options, Scheduler, SpillPolicy};
use crate::data::{Type, Value};
use crate::diagnostics::{Colour, Sources};
use crate::driver::on_deep_stack;
use crate::front::{Entry, Program};
use crate::sim;

/// Those that compile quickly.
const SMALL: &str = "aes128 chacha20 crc32 qsort sha1";

struct Reference {
    program: Program,
    sources: Sources,
}

impl Reference {
    fn named(name: &str) -> Reference {
        let (text, mut sources) = (read(&format!("benches/programs/{name}.cdsl")), Sources::default());
        let program = on_deep_stack(|| check(&text, &mut sources)).unwrap().unwrap();
        Reference { program, sources }
    }

    fn cycles(&self, entry: &Entry, machine: &str, options: Options, arguments: &[Value]) -> u64 {
        let (context, machine) = (format!("{} on {machine}", entry.name), machines::load(machine).unwrap());
        let built = backend::compile(&self.program.lower(entry), &machine, &self.sources, &options);
        let built =
            built.unwrap_or_else(|error| panic!("{context}: {}", error.render(&self.sources, Colour::Off)));
        let outcome = sim::run(&built.program, &machine, arguments, 1 << 28, None);
        outcome.unwrap_or_else(|failure| panic!("{context}: {failure:?}")).cycles
    }

    fn kernel_cycles(&self, name: &str, arguments: [Type; 2]) -> u64 {
        let kernel = self.program.kernels().iter().find(|kernel| kernel.name == name).unwrap();
        self.cycles(kernel, "crypto4", Options::default(), &arguments.map(Value::zero))
    }
}

fn pass_their_tests(names: &str, machine: &str, spill: SpillPolicy) {
    // The search of `best` is too slow for so many programs in a debug build.
    let options = Options { scheduler: Scheduler::Unified, spill, ..Options::default() };
    for reference in names.split(' ').map(Reference::named) {
        assert!(!reference.program.tests().is_empty());
        reference.program.tests().iter().for_each(|test| _ = reference.cycles(test, machine, options, &[]));
    }
}

#[test]
fn on_crypto4() {
    pass_their_tests(
        &format!("{SMALL} aes128_textbook grain_v1 k163 secp128r1 semantics sha256"),
        "crypto4",
        SpillPolicy::Furthest,
    );
}

#[test]
fn with_four_registers_in_each_file() {
    pass_their_tests(
        &format!("{SMALL} semantics sha256"),
        "crypto4 files.drf.registers=4 files.krf.registers=4",
        SpillPolicy::Fifo,
    );
}

#[test]
fn on_two_clusters() {
    pass_their_tests(&format!("{SMALL} grain_v1"), "crypto4 clusters=2", SpillPolicy::Lifo);
}

#[test]
fn on_one_cluster() {
    pass_their_tests(SMALL, "crypto4 clusters=1", SpillPolicy::LeastUsed);
}

#[test]
fn on_the_other_machines() {
    pass_their_tests("semantics secp128r1 k163", "ecc4", SpillPolicy::default());
    pass_their_tests("semantics semantics_float", "dsp4", SpillPolicy::default());
}

#[test]
fn a_further_block_of_aes_takes_at_most_48_cycles() {
    let (aes, blocks) = (Reference::named("aes128"), |count: u32| Type::array(Type::BYTE, 16 * count));
    let [few, more] = [4, 24].map(|count| aes.kernel_cycles("ecb", [blocks(1), blocks(count)]));
    assert!(more - few <= 20 * 48, "20 blocks take {} cycles", more - few);
}

#[test]
fn a_block_of_sha1_takes_at_most_250_cycles() {
    let arguments = [5, 16].map(|words| Type::array(Type::Word(32), words));
    let cycles = Reference::named("sha1").kernel_cycles("compress", arguments);
    assert!(cycles <= 250, "it takes {cycles} cycles");
}
