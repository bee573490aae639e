//! A machine as a core in Verilog, which runs its images cycle for cycle as the simulator does; and that core's area.

mod area;
mod bench;
mod bits;
mod circuit;
mod function;
mod module;
mod network;
mod primitives;
mod slots;
mod top;
mod unit;

use std::collections::BTreeMap;

pub use self::area::Parts;
pub use self::bench::Bench;
use self::module::Design;
use crate::diagnostics::{Code, Diagnostic};
use crate::image::{self, Encoding, Header, pages};
use crate::machine::{self, Machine};

/// Each file has it in its first line.
pub const HEADING: &str = "Written by `cdsl rtl`.";

const BENCH: &str = "test/testbench.v";
/// For the declarations in an image.
const NOTES_BYTES: u64 = 1 << 20;
const MOST_IMAGE_BYTES: u64 = 1 << 28;

pub struct Core<'m> {
    encoding: Encoding<'m>,
    design: Design,
    memory_ports: u32,
    /// They leave out a custom instruction that has no Verilog.
    pub parts: Parts,
    /// What has none, in words.
    lacks: Vec<String>,
}

impl<'m> Core<'m> {
    pub fn of(machine: &'m Machine) -> Core<'m> {
        let (encoding, design, mut lacks) = (Encoding::of(machine), Design::default(), Vec::new());
        let functions = Vec::from_iter(machine.functions.iter().map(|function| {
            let (definition, lack) = function::define(&design, function, machine.word_bits);
            let users = machine
                .operations
                .iter()
                .filter(|it| machine.function(it.meaning).is_some_and(|own| own.text == function.text));
            lacks.extend(users.filter_map(|operation| {
                Some(format!("`{}` has no Verilog, since it uses {}", operation.name, lack?))
            }));
            definition
        }));
        let (top, memory_ports) = top::define(&design, &encoding, &functions);
        Core { encoding, design, memory_ports, parts: top.parts, lacks }
    }

    /// Their texts, by their paths. Those at the top that end in `.v` are the design, with one module each.
    pub fn files(&self) -> Result<BTreeMap<String, String>, Diagnostic> {
        if let Some((first, others)) = self.lacks.split_first() {
            let error = Diagnostic::new(Code::NoVerilog, first.clone())
                .with_help("take it out of the machine file, or write it without that");
            return Err(others.iter().cloned().fold(error, Diagnostic::with_note));
        }
        let generated = self.design.0.borrow();
        let generated = generated
            .iter()
            .map(|(name, [heading, rest])| (name.as_str(), format!("{heading}\nmodule {name}{rest}")));
        let mut unused = BTreeMap::from_iter(
            primitives::TEXTS.iter().map(|&(name, text)| (name, text.to_owned())).chain(generated),
        );
        let (mut files, mut wanted) = (BTreeMap::new(), vec!["cdsl_core".to_owned()]);
        while let Some(name) = wanted.pop() {
            let Some(text) = unused.remove(name.as_str()) else { continue };
            wanted.extend(text.lines().filter_map(|line| line.split_whitespace().next()).map(str::to_owned));
            files.insert(format!("{name}.v"), format!("// {HEADING}\n{text}"));
        }
        files.extend([(BENCH.to_owned(), self.bench()), ("README.md".to_owned(), self.readme())]);
        Ok(files)
    }

    fn bench(&self) -> String {
        let (encoding, machine) = (&self.encoding, self.encoding.machine);
        let (cache, addressing) = (machine.cache, machine.addressing);
        let page_words: u32 =
            pages::page_slots(machine).iter().map(|slot| pages::page_bits(machine, slot.unit) / 32).sum();
        let code = u64::from(machine.program_bundles) * encoding.bundle_bytes() as u64;
        let image = code + 2 * u64::from(machine.memory_bytes) + 16 * u64::from(page_words) + NOTES_BYTES;
        let header = [
            ("VERSION_AT", Header::Version),
            ("FINGERPRINT_AT", Header::Fingerprint),
            ("BUNDLES_AT", Header::Bundles),
            ("PAGES_AT", Header::Pages),
            ("CONSTANTS_AT", Header::Constants),
            ("CODE_AT", Header::End),
        ];
        let figures = [
            ("VERSION", image::VERSION),
            ("IMAGE_BYTES", image.min(MOST_IMAGE_BYTES) as u32),
            ("BUNDLE_BITS", encoding.bundle_bits()),
            ("BUNDLE_BYTES", encoding.bundle_bytes() as u32),
            ("ADDRESS_BITS", primitives::address_bits(encoding)),
            ("TARGET_BITS", encoding.control.target.bits),
            ("PAGE_NUMBER_BITS", top::page_number_bits(machine)),
            ("PAGE_WORDS", page_words),
            ("MEMORY_BYTES", machine.memory_bytes),
            ("PORTS", self.memory_ports),
            ("PORT_BYTES", unit::port_bytes(machine)),
            ("ALIGNMENT", machine.alignment(u32::MAX)),
            ("BANKS", addressing.banks),
            ("BANK_BYTES", addressing.bank_bytes),
            ("SETS", cache.bytes / cache.line_bytes / cache.ways),
            ("WAYS", cache.ways),
            ("LINE_BYTES", cache.line_bytes),
            ("MISS_CYCLES", cache.miss_cycles),
        ];
        let figures = header.map(|(name, word)| (name, word.at() as u32)).into_iter().chain(figures);
        let mut lines = Vec::from_iter(figures.map(|(name, value)| format!("localparam {name} = {value};")));
        lines.push(format!("localparam [31:0] MAGIC = 32'h{:x};", u32::from_le_bytes(image::MAGIC)));
        lines.push(format!("localparam [63:0] FINGERPRINT = 64'h{:x};", machine.fingerprint()));
        format!(
            "// {HEADING}\n{}",
            include_str!("verilog/testbench.v").replace("// The machine's figures.", &lines.join("\n    "))
        )
    }

    fn readme(&self) -> String {
        let machine = self.encoding.machine;
        format!(
            include_str!("README.md"),
            heading = HEADING,
            machine = machine::describe(&machine.name, &machine.overrides).replace(char::is_control, " "),
            ports = self.memory_ports,
            port_bytes = unit::port_bytes(machine),
            encoding = self
                .encoding
                .to_string()
                .lines()
                .map(|line| format!("    {line}").trim_end().to_owned() + "\n")
                .collect::<String>(),
        )
    }
}
