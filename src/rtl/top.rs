//! The core's own module: it takes a bundle apart, and joins the sequencer, the register files, the units and the pages.

use std::collections::BTreeMap;

use super::bits::Bits;
use super::module::{Definition, Design, Instance, Label, Module, comment, identifier};
use super::network::{Network, Operand, Reader, Writer, banks};
use super::primitives;
use super::slots::{Slot, slots};
use super::unit::{self, Request, Unit, port_bytes};
use crate::asm::PageSlot;
use crate::image::{Encoding, Transfer, bits_for, pages};
use crate::machine::{ClusterId, Group, Machine, OperationId, UnitId};

/// The outputs of each memory port.
const MEMORY: [&str; 5] =
    ["memory_read", "memory_write", "memory_address", "memory_size", "memory_write_data"];

/// One of a unit, in a cluster.
struct Copy {
    cluster: ClusterId,
    id: UnitId,
    unit: Unit,
}

struct Builder<'b> {
    module: Module<'b>,
    encoding: &'b Encoding<'b>,
    /// The clock, and the signals that clear a unit and that let it go on.
    control: [(&'static str, Bits); 3],
    /// What each port that has no unit yet will read.
    read_data: std::vec::IntoIter<Bits>,
    ports: Vec<[Bits; MEMORY.len()]>,
    writers: Vec<Writer>,
    /// For the pages of each cluster's unit, the number that each reader gives and the wire that it reads.
    page_readers: BTreeMap<(ClusterId, UnitId), Vec<[Bits; 2]>>,
}

pub fn page_number_bits(machine: &Machine) -> u32 {
    bits_for(pages::page_slots(machine).len() as u32).max(1)
}

/// Also gives the number of its memory ports.
pub fn define(design: &Design, encoding: &Encoding, functions: &[Definition]) -> (Definition, u32) {
    let (machine, mut module) = (encoding.machine, Module::new(design, "core"));
    let copies = copies(design, encoding, functions);
    let ports = copies.iter().filter(|copy| copy.unit.has_memory_port).count() as u32;
    let [clk, reset, start] = ["clk", "reset", "start"].map(|name| module.input(name, 1));
    let bundle = module.input("fetch_bundle", encoding.bundle_bits());
    let loading = [("page_write", 1), ("page_number", page_number_bits(machine)), ("page_word", 32)]
        .map(|(name, width)| module.input(name, width));
    let read_data =
        module.input("memory_read_data", ports * 8 * port_bytes(machine)).chunks(8 * port_bytes(machine));
    let [waits, fails] = ["memory_wait", "memory_error"].map(|name| module.input(name, 1));

    let sequencer = module.begin(&primitives::sequencer(encoding), "sequencer");
    for port in ["fetch_address", "done", "trap", "trap_cause", "trap_site"] {
        module.output(port, &sequencer[port]);
    }
    let clear = module.wire("restarts", 1, format!("{reset} || {start}"));
    let (mut slots, mut readers) = slots(&mut module, encoding, &bundle);
    for (field, name) in encoding.control.sides.into_iter().zip(["control_left", "control_right"]) {
        let operand = Operand {
            field: bundle.field(field),
            own: ClusterId(0),
            banks: banks(machine.cluster_ids(), machine.all_files()),
        };
        readers.push(Reader {
            name: name.to_owned(),
            operand,
            immediate: bundle.field(encoding.control.immediate).sign_extended(32),
        });
    }
    let (network, values) = Network::read(&mut module, encoding, &readers);
    let mut values = values.into_iter();
    slots
        .iter_mut()
        .flatten()
        .for_each(|slot| slot.take_operands(&mut module, encoding, &mut values, &sequencer["issuing"]));
    let mut inputs = vec![
        ("clk", clk.clone()),
        ("reset", reset),
        ("start", start),
        ("memory_wait", waits),
        ("memory_error", fails),
    ];
    inputs.extend(transfers(&mut module, encoding, &bundle, values.as_slice()));
    module.connect(&primitives::sequencer(encoding), &sequencer, &inputs);

    let control = [("clk", clk.clone()), ("clear", clear), ("advance", sequencer["advance"].clone())];
    let (writers, page_readers) = Default::default();
    let mut builder = Builder {
        module,
        encoding,
        control,
        read_data: read_data.into_iter(),
        ports: Vec::new(),
        writers,
        page_readers,
    };
    copies
        .chunk_by(|a, b| (a.cluster, a.id) == (b.cluster, b.id))
        .for_each(|copies| builder.units(copies, &slots));
    builder.pages(&loading);
    let Builder { mut module, ports: outputs, writers, .. } = builder;
    network.write(&mut module, &writers, [&clk, &sequencer["advance"]]);
    module.section("The memory ports, the first in the low bits.");
    for (at, name) in MEMORY.into_iter().enumerate() {
        module.output(name, &Bits::join(outputs.iter().map(|port| &port[at])));
    }
    let heading = comment("The core of the machine ", &machine.name.replace('\n', " "));
    (module.finish("core", &heading), ports)
}

/// Those that a program can use, by cluster and by name.
fn copies(design: &Design, encoding: &Encoding, functions: &[Definition]) -> Vec<Copy> {
    let (machine, mut units) = (encoding.machine, Vec::from_iter(encoding.machine.unit_ids()));
    units.sort_by_key(|&id| &machine[id].name);
    let mut copies = Vec::new();
    for (cluster, id) in machine.cluster_ids().flat_map(|cluster| units.iter().map(move |&id| (cluster, id)))
    {
        let starts_here = |it: &OperationId| {
            machine[*it].unit == id && machine[*it].groups.iter().any(|group| group.first == cluster)
        };
        let (all, unit) =
            (Vec::from_iter(encoding.operations.iter().copied().filter(starts_here)), &machine[id]);
        for copy in 0..unit.count.min(machine.slots * unit.busy) {
            // The copies before it have instructions that come first, or that are still under way.
            let can_reach = |it: &OperationId| {
                let may_precede = |other: &&OperationId| {
                    unit.busy > 1
                        || Encoding::precedence(&machine[**other]) >= Encoding::precedence(&machine[*it])
                };
                all.iter()
                    .filter(may_precede)
                    .any(|&other| copy * machine[other].takes + machine[*it].takes <= unit.count)
            };
            let operations = Vec::from_iter(all.iter().copied().filter(can_reach));
            copies.extend((!operations.is_empty()).then(|| Copy {
                cluster,
                id,
                unit: unit::define(design, encoding, functions, id, &operations),
            }));
        }
    }
    copies
}

/// What the sequencer is told of a bundle, whose condition has these `sides`.
fn transfers(
    module: &mut Module,
    encoding: &Encoding,
    bundle: &Bits,
    sides: &[Bits],
) -> Vec<(&'static str, Bits)> {
    module.section("The control transfer.");
    let inputs = [
        ("outcomes", bundle.field(encoding.control.comparison)),
        ("a", sides[0].clone()),
        ("b", sides[1].clone()),
    ];
    let holds =
        module.instance(&primitives::comparator(encoding.machine.word_bits), "condition", &inputs)["holds"]
            .clone();
    let transfer = module.named("transfer", &bundle.field(encoding.control.transfer));
    let signals = [
        ("jumps", Transfer::Jump, Some(Transfer::Branch)),
        ("calls", Transfer::Call, None),
        ("returns", Transfer::Return, None),
        ("traps", Transfer::Trap, Some(Transfer::TrapIf)),
        ("halts", Transfer::Halt, None),
        ("starts_loop", Transfer::Loop, None),
        ("ends_loop", Transfer::EndLoop, None),
    ];
    let signals = signals.map(|(name, always, sometimes)| {
        let mut is = |it: Transfer| module.is_any(&transfer, &[(it.name().to_ascii_uppercase(), it as u32)]);
        let text = is(always) + &sometimes.map(|it| format!(" || {} && {holds}", is(it))).unwrap_or_default();
        (name, module.wire(name, 1, text))
    });
    signals
        .into_iter()
        .chain([("target", bundle.field(encoding.control.target)), ("count", sides[0].slice(0, 32))])
        .collect()
}

impl Builder<'_> {
    fn name(&self, role: &str, cluster: ClusterId, unit: UnitId) -> String {
        let machine = self.encoding.machine;
        format!("{role}_{}_{}", identifier(machine.cluster_name(cluster)), identifier(&machine[unit].name))
    }

    /// The copies of one unit in one cluster. The first has all that any of them has.
    fn units(&mut self, copies: &[Copy], slots: &[Vec<Slot>]) {
        let Copy { cluster, id, unit: Unit { requests, .. } } = &copies[0];
        let (name, slots) = (self.name("unit", *cluster, *id), &slots[cluster.index()..]);
        self.module.section(&format!("The copies of {name}."));
        let instances = Vec::from_iter(
            (0..)
                .zip(copies)
                .map(|(number, copy)| self.module.begin(&copy.unit.definition, &format!("{name}_{number}"))),
        );
        let tests = Vec::from_iter(slots[0].iter().rev().map(|slot| slot.issues_to(*id)));
        let mut issues = self.module.wire(
            &format!("{name}_wanted"),
            tests.len() as u32,
            format!("{{{}}}", tests.join(", ")),
        );
        let asked = |slot: usize, request: &Request| match *request {
            Request::Source(at) => slots[at.part][slot].sources[at.operand].clone(),
            Request::Field(part, field) => slots[part][slot].part.field(field),
        };
        let offered = (0..tests.len()).map(|slot| {
            let all = Bits::join(&Vec::from_iter(requests.iter().map(|(_, request)| asked(slot, request))));
            if tests.len() > 1 { self.module.named(&format!("{name}_request{slot}"), &all) } else { all }
        });
        let mut given = Bits::join(&Vec::from_iter(offered));
        let width = given.width() / issues.width();
        if tests.len() * copies.len() > 1 {
            let definition = primitives::dispatch(issues.width(), copies.len() as u32, width);
            let inputs = [
                ("made", issues),
                ("requests", given),
                ("free", Bits::join(instances.iter().map(|it| &it["free"]))),
            ];
            let dispatch = self.module.instance(&definition, &format!("{name}_dispatch"), &inputs);
            (issues, given) = (dispatch["taken"].clone(), dispatch["given"].clone());
        }
        for (number, (copy, instance)) in (0..).zip(copies.iter().zip(&instances)) {
            let mut rest = given.slice(number * width, width);
            let mut inputs = vec![("issue".to_owned(), issues.slice(number, 1))];
            for (port, request) in requests {
                let value = rest.slice(0, asked(0, request).width());
                rest = rest.above(value.width());
                inputs.extend(
                    copy.unit.requests.iter().any(|(_, own)| own == request).then(|| (port.clone(), value)),
                );
            }
            self.connect(copy, instance, inputs);
        }
    }

    fn connect(
        &mut self,
        Copy { cluster, id, unit }: &Copy,
        instance: &Instance,
        mut inputs: Vec<(String, Bits)>,
    ) {
        let (machine, further) = (self.encoding.machine, |part: usize| ClusterId(cluster.0 + part as u8));
        inputs.splice(0..0, self.control.clone().map(|(port, signal)| (port.to_owned(), signal)));
        for part in 0..unit.pages {
            let contents = self.module.declare(
                "wire",
                &format!("{}_page_contents{part}", instance.name),
                pages::page_bits(machine, *id),
            );
            self.page_readers
                .entry((further(part), *id))
                .or_default()
                .push([instance[&format!("page_number{part}")].clone(), contents.clone()]);
            inputs.push((format!("page_contents{part}"), contents));
        }
        if unit.has_memory_port {
            inputs.extend(self.read_data.next().map(|data| ("memory_read_data".to_owned(), data)));
            self.ports.push(MEMORY.map(|port| instance[port].clone()));
        }
        self.module.connect(&unit.definition, instance, &inputs);
        for bus in &unit.buses {
            let (group, result) =
                (Group { first: *cluster, words: bus.words }, &instance[&format!("{}_result", bus.name)]);
            let banks =
                banks(machine.cluster_ids().filter(|&other| bus.sends || group.contains(other)), bus.files);
            self.writers.push(Writer {
                arrives: instance[&format!("{}_arrives", bus.name)].clone(),
                operand: Operand { field: result.above(machine.word_bits), own: further(bus.part), banks },
                value: result.slice(0, machine.word_bits),
            });
        }
    }

    fn pages(&mut self, [write, number, word]: &[Bits; 3]) {
        let (machine, slots) = (self.encoding.machine, pages::page_slots(self.encoding.machine));
        for ((cluster, unit), readers) in std::mem::take(&mut self.page_readers) {
            let name = self.name("pages", cluster, unit);
            self.module.section(&format!("The configurations in {name}."));
            let first = slots
                .iter()
                .position(|&slot| slot == PageSlot { cluster, unit, number: 0 })
                .expect("the unit has pages") as u32;
            let tests = (first..first + machine[unit].pages)
                .rev()
                .map(|own| format!("{write} && {}", self.module.is_any(number, &[(String::new(), own)])));
            let tests = format!("{{{}}}", Vec::from_iter(tests).join(", "));
            let writing = self.module.wire(&format!("{name}_writing"), machine[unit].pages, tests);
            let mut inputs = vec![
                ("clk".to_owned(), self.control[0].1.clone()),
                ("writing".to_owned(), writing),
                ("word".to_owned(), word.clone()),
            ];
            let (mut instance, count) = (Instance { name, outputs: Vec::new() }, readers.len());
            for (at, [number, contents]) in readers.into_iter().enumerate() {
                inputs.push((format!("number{at}"), number));
                instance.outputs.push((format!("contents{at}"), contents));
            }
            self.module.connect(
                &page_store(self.module.design, self.encoding, unit, count),
                &instance,
                &inputs,
            );
        }
    }
}

fn page_store(design: &Design, encoding: &Encoding, unit: UnitId, readers: usize) -> Definition {
    let (machine, mut module) = (encoding.machine, Module::new(design, "pages"));
    let (clk, writing, word) =
        (module.input("clk", 1), module.input("writing", machine[unit].pages), module.input("word", 32));
    let pages = (0..).zip(writing.chunks(1)).map(|(number, write)| {
        let inputs = [("clk", clk.clone()), ("write", write), ("word", word.clone())];
        let page = module.instance(
            &primitives::page(pages::page_bits(machine, unit)),
            &format!("page_{number}"),
            &inputs,
        );
        ((String::new(), number), page["contents"].clone())
    });
    let pages: Vec<(Label, Bits)> = pages.collect();
    for reader in 0..readers {
        let number = module.input(&format!("number{reader}"), encoding.detail.page.bits);
        let contents = module.choose(&format!("chosen{reader}"), &number, &pages);
        module.output(&format!("contents{reader}"), &contents);
    }
    module.finish(
        &format!("pages_{}", machine[unit].name),
        &comment("The pages of one cluster's unit ", &machine[unit].name),
    )
}
