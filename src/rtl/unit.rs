//! One copy of a unit, as a module: its operations, and the delays after which their results leave.
//!
//! An instruction on several clusters runs in the first. A unit that is not pipelined holds its operands while it is busy.

use std::collections::BTreeMap;

use super::bits::Bits;
use super::circuit::{Circuit, Instruction, Timing};
use super::module::{Definition, Design, Label, Module, comment, identifier};
use super::primitives;
use crate::image::{Encoding, Field, Position, SCALE_BITS, pages};
use crate::machine::{FileSet, Machine, Meaning, Operation, OperationId, UnitId};

pub struct Unit {
    pub definition: Definition,
    /// What it needs to know of an instruction, by the names of its ports.
    pub requests: Vec<(String, Request)>,
    pub buses: Vec<Bus>,
    /// How many clusters' pages it reads, from its own on.
    pub pages: usize,
    pub has_memory_port: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Request {
    /// The value of an operand.
    Source(Position),
    /// Bits of one of its parts.
    Field(usize, Field),
}

/// It has the outputs `NAME_arrives`, and `NAME_result`: an operand, as one of the parts names it, above a value.
pub struct Bus {
    pub name: String,
    pub part: usize,
    pub files: FileSet,
    /// The registers are those of so many clusters, from the unit's own on; or of any other, if it sends.
    pub words: u8,
    pub sends: bool,
}

/// Those of a memory port's data.
pub fn port_bytes(machine: &Machine) -> u32 {
    machine.operations.iter().filter_map(|operation| operation.meaning.bytes()).max().unwrap_or(1)
}

pub fn label(encoding: &Encoding, operation: OperationId) -> Label {
    (format!("OP_{}", identifier(&encoding.machine[operation].name)), encoding.opcode(operation))
}

/// One word of a result.
struct Delivery<'d> {
    label: Label,
    operation: &'d Operation,
    /// The cycle after its issue in which it is ready.
    age: u32,
    destination: Bits,
    value: Bits,
    xored: Bits,
}

struct Builder<'b> {
    encoding: &'b Encoding<'b>,
    circuit: Circuit<'b>,
    issue: Bits,
    /// Of a unit that is not pipelined.
    is_free: Option<Bits>,
    requests: Vec<(String, Request, Bits)>,
    pages: Vec<Bits>,
    /// By the cycles that they wait, and by the operand that names their register.
    deliveries: BTreeMap<(u32, Position), Vec<Delivery<'b>>>,
    buses: Vec<Bus>,
}

pub fn define(
    design: &Design,
    encoding: &Encoding,
    functions: &[Definition],
    unit: UnitId,
    operations: &[OperationId],
) -> Unit {
    let (machine, mut module) = (encoding.machine, Module::new(design, "unit"));
    let [clk, clear, advance, issue] = ["clk", "clear", "advance", "issue"].map(|name| module.input(name, 1));
    let (mut timing, mut is_free) =
        (Timing { clk, advance, is_active: issue.clone(), ..Timing::none() }, None);
    if machine[unit].busy > 1 {
        let Timing { clk, advance, .. } = &timing;
        let age = module.declare("reg", "age", 8);
        let free = module.wire("is_free", 1, format!("{age} == 0"));
        let is_active = module.wire("is_active", 1, format!("{issue} || !{free}"));
        module.line(format!("always @(posedge {clk})"));
        module.line(format!("    if ({clear}) age <= 0;"));
        module.line(format!(
            "    else if ({advance} && {is_active}) age <= age == {} ? 8'd0 : age + 1'b1;",
            machine[unit].busy - 1
        ));
        module.count("flop", 12);
        (timing.age, timing.is_active, is_free) = (age, is_active, Some(free));
    }
    module.output("free", is_free.as_ref().unwrap_or(&Bits::flag(true)));
    let (requests, pages, deliveries, buses) = Default::default();
    let mut builder = Builder {
        encoding,
        circuit: Circuit::new(module, timing, functions),
        issue,
        is_free,
        requests,
        pages,
        deliveries,
        buses,
    };
    builder.circuit.timing.opcode = builder.request("opcode", Request::Field(0, encoding.part.opcode));

    let (accesses, others): (Vec<_>, Vec<_>) =
        operations.iter().partition(|&&id| machine[id].meaning.bytes().is_some());
    others.iter().for_each(|&id| builder.compute(id));
    if !accesses.is_empty() {
        builder.access(&accesses);
    }
    builder.deliver(&clear);
    let names = Vec::from_iter(
        operations.iter().map(|&id| format!("{} ({})", machine[id].name, machine[id].latency)),
    );
    let names = Vec::from_iter(names.chunks(8).map(|line| line.join(", "))).join(",\n");
    let heading = format!(
        "{}\n{}",
        comment("A unit, with the latency of each operation: ", &machine[unit].name),
        comment("| ", &names)
    );
    Unit {
        definition: builder.circuit.finish().finish(&format!("unit_{}", machine[unit].name), &heading),
        requests: builder.requests.into_iter().map(|(name, request, _)| (name, request)).collect(),
        buses: builder.buses,
        pages: builder.pages.len(),
        has_memory_port: !accesses.is_empty(),
    }
}

/// The first part goes without saying.
fn of_part(name: &str, part: usize) -> String {
    if part == 0 { name.to_owned() } else { format!("part{part}_{name}") }
}

impl<'b> Builder<'b> {
    /// It is the same for as long as the unit is busy.
    fn request(&mut self, name: &str, request: Request) -> Bits {
        if let Some((_, _, known)) = self.requests.iter().find(|(_, known, _)| *known == request) {
            return known.clone();
        }
        let (name, width) = match request {
            Request::Source(at) => (of_part(name, at.part), self.encoding.machine.word_bits),
            Request::Field(part, field) => (of_part(name, part), field.bits),
        };
        let module = &mut self.circuit.module;
        let mut value = module.input(&name, width);
        if let Some(is_free) = self.is_free.as_ref().filter(|_| width > 0) {
            let held = module.declare("reg", &format!("held_{name}"), width);
            value = module.select(&format!("current_{name}"), is_free, [&value, &held]);
            module.line(format!("always @(posedge {}) {} <= {value};", self.circuit.timing.clk, held.name()));
            module.count("flop", width);
        }
        self.requests.push((name, request, value.clone()));
        value
    }

    fn source(&mut self, at: Position) -> Bits {
        self.request(&format!("source{}", at.operand), Request::Source(at))
    }

    fn detail(&mut self, name: &str, part: usize, field: Field) -> Bits {
        self.request(name, Request::Field(part, field.within(self.encoding.part.detail)))
    }

    /// Each of an operation's.
    fn sources(&mut self, operation: &Operation) -> Vec<Bits> {
        let positions = self.encoding.source_positions(operation).into_iter();
        positions
            .map(|positions| Bits::join(&Vec::from_iter(positions.into_iter().map(|at| self.source(at)))))
            .collect()
    }

    fn compute(&mut self, id: OperationId) {
        let (encoding, machine) = (self.encoding, self.encoding.machine);
        let (operation, shape) = (&machine[id], machine[id].meaning.shape());
        let mut sources = self.sources(operation);
        let xored = sources.pop_if(|_| operation.xors_last_source).unwrap_or_default();
        for part in self.pages.len()..shape.page.map_or(0, |_| operation.words.into()) {
            let number = self.detail("page", part, encoding.detail.page);
            self.circuit.module.output(&format!("page_number{part}"), &number);
            self.pages.push(
                self.circuit
                    .module
                    .input(&format!("page_contents{part}"), pages::page_bits(machine, operation.unit)),
            );
        }
        self.circuit.instruction = Instruction {
            label: label(encoding, id),
            cycles: operation.latency.min(machine[operation.unit].busy),
            literal: shape
                .literal
                .map(|_| self.detail("literal", 0, encoding.detail.literal))
                .unwrap_or_default(),
            pages: self.pages.clone(),
        };
        let mut result = vec![Bits::default(); usize::from(operation.result.words) * machine.word_limbs()];
        operation.meaning.compute(
            &mut self.circuit,
            machine.word_limbs(),
            &Bits::join(&sources).chunks(32),
            &mut result,
        );
        self.give(id, self.circuit.instruction.cycles - 1, &Bits::join(&result), &xored);
    }

    fn give(&mut self, id: OperationId, age: u32, value: &Bits, xored: &Bits) {
        let (encoding, operation) = (self.encoding, &self.encoding.machine[id]);
        for (at, word) in encoding.result_positions(operation).into_iter().zip(0..) {
            let destination = self.request(
                &format!("result{}", at.operand),
                Request::Field(at.part, encoding.part.results[at.operand]),
            );
            let [value, xored] = [value, xored]
                .map(|all| all.above(word * encoding.machine.word_bits).resized(encoding.machine.word_bits));
            let delivery = Delivery { label: label(encoding, id), operation, age, destination, value, xored };
            self.deliveries.entry((operation.latency - 1 - age, at)).or_default().push(delivery);
        }
    }

    /// Memory is read and written in the cycle of the issue.
    fn access(&mut self, accesses: &[OperationId]) {
        let (encoding, machine, opcode) =
            (self.encoding, self.encoding.machine, self.circuit.timing.opcode.clone());
        let (base, offset) = (
            self.source(Position { part: 0, operand: 0 }),
            self.detail("offset", 0, encoding.detail.offset).sign_extended(32),
        );
        let mut added = offset.clone();
        if machine.addressing.is_indexed {
            let (index, is_indexed) = (
                self.source(Position { part: 0, operand: 1 }),
                self.detail("is_indexed", 0, encoding.detail.is_indexed),
            );
            let scaled = self.circuit.module.wire(
                "scaled",
                32,
                format!("{} << {}", index.slice(0, 32), offset.slice(0, SCALE_BITS)),
            );
            self.circuit.module.count("choice", 2 * 32 * SCALE_BITS);
            added = self.circuit.module.select("added", is_indexed, [&scaled, &offset]);
        }
        let mut address = self.circuit.module.wire("sum", 32, format!("{} + {added}", base.slice(0, 32)));
        self.circuit.module.count("adder", 64);
        if machine.post_increment {
            let increments = self.detail("increments", 0, encoding.detail.increments);
            let register = self.request("base", Request::Field(0, encoding.part.sources[0]));
            let is_access = self
                .circuit
                .module
                .is_any(&opcode, &Vec::from_iter(accesses.iter().map(|&id| label(encoding, id))));
            let arrives = self.circuit.module.wire(
                "is_incrementing",
                1,
                format!("{} && {increments} && {is_access}", self.issue),
            );
            let files = FileSet(accesses.iter().fold(0, |all, &id| all | machine[id].address_files.0));
            self.bus(
                Bus { name: "increment".to_owned(), part: 0, files, words: 1, sends: false },
                &arrives,
                &Bits::join([&address, &base.above(32), &register]),
            );
            address = self.circuit.module.select("address", increments, [&base.slice(0, 32), &address]);
        }

        let loaded = self.circuit.module.input("memory_read_data", 8 * port_bytes(machine));
        let (mut sizes, mut stored, mut kinds) = (Vec::new(), Vec::new(), [Vec::new(), Vec::new()]);
        for &id in accesses {
            let (operation, bytes) = (&machine[id], machine[id].meaning.bytes().unwrap_or(1));
            let value = loaded.slice(0, 8 * bytes);
            let value = if matches!(operation.meaning, Meaning::LoadSigned { .. }) {
                value.sign_extended(32)
            } else {
                value
            };
            self.give(id, 0, &value, &Bits::default());
            sizes.push((label(encoding, id), Bits::number(bytes.ilog2(), 3)));
            kinds[operation.sources.len()].push(label(encoding, id));
            stored.extend(
                self.sources(operation)
                    .pop()
                    .map(|value| (label(encoding, id), value.resized(loaded.width()))),
            );
        }
        let module = &mut self.circuit.module;
        for (port, labels) in ["read", "write"].into_iter().zip(kinds) {
            let is_wanted = (!labels.is_empty())
                .then(|| format!("{} && {}", self.issue, module.is_any(&opcode, &labels)));
            let is_wanted =
                is_wanted.map_or(Bits::flag(false), |text| module.wire(&format!("{port}s"), 1, text));
            module.output(&format!("memory_{port}"), &is_wanted);
        }
        let stored = if stored.is_empty() {
            Bits::zeros(loaded.width())
        } else {
            module.choose("stored", &opcode, &stored)
        };
        let size = module.choose("size", &opcode, &sizes);
        module.output("memory_address", &address);
        module.output("memory_size", &size);
        module.output("memory_write_data", &stored);
    }

    fn deliver(&mut self, clear: &Bits) {
        for (number, ((delay, at), all)) in std::mem::take(&mut self.deliveries).into_iter().enumerate() {
            let (name, Circuit { module, timing, .. }) = (format!("bus{number}"), &mut self.circuit);
            module.section(&format!(
                "Results for operand {} of part {}, which wait for {delay} more cycles.",
                at.operand, at.part
            ));
            let mut choose = |role: &str, value: fn(&Delivery) -> Bits| {
                module.choose(
                    &format!("{name}_{role}"),
                    &timing.opcode,
                    &Vec::from_iter(all.iter().map(|it| (it.label.clone(), value(it)))),
                )
            };
            let (mut value, xored) =
                (choose("value", |it| it.value.clone()), choose("xored", |it| it.xored.clone()));
            let age = choose("age", |it| Bits::number(it.age, 8));
            if xored.constant().is_none() {
                module.count("xor", value.width());
                value = module.wire(&format!("{name}_whole"), value.width(), format!("{value} ^ {xored}"));
            }
            let is_time =
                if self.is_free.is_some() { format!(" && {} == {age}", timing.age) } else { String::new() };
            let is_own = module.is_any(&timing.opcode, all.iter().map(|it| &it.label));
            let mut arrives = module.wire(
                &format!("{name}_is_ready"),
                1,
                format!("{}{is_time} && {is_own}", timing.is_active),
            );
            let mut result = Bits::join([&value, &all[0].destination]);
            if delay > 0 {
                let definition = primitives::delay(delay, result.width());
                let inputs = [
                    ("clk", &timing.clk),
                    ("clear", clear),
                    ("advance", &timing.advance),
                    ("enters", &arrives),
                    ("entering", &result),
                ];
                let line = module.instance(
                    &definition,
                    &format!("delay_{number}"),
                    &inputs.map(|(port, bits)| (port, bits.clone())),
                );
                (arrives, result) = (line["leaves"].clone(), line["leaving"].clone());
            }
            let operations = || all.iter().map(|it| it.operation);
            let files = FileSet(operations().fold(0, |all, it| all | it.result.files.0));
            let (words, sends) = (
                operations().map(|it| it.words).fold(1, u8::max),
                operations().any(|it| it.meaning.is_send()),
            );
            self.bus(Bus { name, part: at.part, files, words, sends }, &arrives, &result);
        }
    }

    fn bus(&mut self, bus: Bus, arrives: &Bits, result: &Bits) {
        self.circuit.module.output(&format!("{}_arrives", bus.name), arrives);
        self.circuit.module.output(&format!("{}_result", bus.name), result);
        self.buses.push(bus);
    }
}
