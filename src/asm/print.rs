//! The text form of a program. Parsing it gives the program back.

use std::collections::BTreeMap;

use rustc_hash::FxHashSet;

use super::{
    Address, Bundle, Condition, Control, Guard, Instruction, Lanes, PageSlot, Program, Register, Source,
    TrapSite,
};
use crate::data::{Mode, Type};
use crate::machine::{LiteralKind, Machine, Page, is_identifier};

/// The version of the text form.
pub(super) const FORMAT: u32 = 1;

impl Program {
    pub fn to_text(&self, machine: &Machine) -> String {
        let sections = [
            self.header(),
            self.interface(),
            self.data(),
            self.page_lines(machine),
            self.trap_lines(),
            self.code(machine),
        ];
        let sections = sections.into_iter().filter(|lines| !lines.is_empty());
        sections.map(|lines| lines.join("\n") + "\n").collect::<Vec<_>>().join("\n")
    }

    /// Each bundle on one line, for a trace.
    pub fn bundle_lines(&self, machine: &Machine) -> Vec<String> {
        let labels = self.all_labels();
        self.bundles.iter().map(|bundle| entries(bundle, &labels, machine).join(" | ")).collect()
    }

    /// By bundle.
    pub fn control_texts(&self, machine: &Machine) -> Vec<Option<String>> {
        let (labels, naming) = (self.all_labels(), |register: Register| register.name(machine));
        self.bundles
            .iter()
            .map(|bundle| Some(control_text(bundle.control.as_ref()?, &labels, &naming)))
            .collect()
    }

    fn header(&self) -> Vec<String> {
        let mut lines = vec![format!(".format {FORMAT}"), format!(".machine {}", name(&self.built_for.name))];
        lines.extend(
            self.built_for.overrides.iter().map(|setting| format!(".set {}", quoted(&setting.to_string()))),
        );
        lines.extend(
            self.built_for.fingerprint.map(|fingerprint| format!(".fingerprint {fingerprint:#018x}")),
        );
        lines
    }

    fn interface(&self) -> Vec<String> {
        let mut lines = vec![format!(".kernel {}", name(&self.signature.name))];
        for (parameter, address) in self.signature.parameters.iter().zip(&self.parameter_addresses) {
            let borrow = if parameter.mode.is_mutable() { "&mut " } else { "&" };
            let ty = type_text(&parameter.ty);
            let ty = match parameter.mode {
                Mode::Value => ty,
                Mode::Reference { .. } => format!("{borrow}{ty}"),
                Mode::Slice { .. } => format!("{borrow}[{ty}]"),
            };
            lines.push(format!(".param {}: {ty} at {address:#x}", name(&parameter.name)));
        }
        if !self.signature.result.is_unit() || self.result_address != 0 {
            lines.push(format!(
                ".result {} at {:#x}",
                type_text(&self.signature.result),
                self.result_address
            ));
        }
        lines.push(format!(".static {:#x}", self.static_bytes));
        if let Lanes { count: count @ 2.., stride, offset_at, .. } = self.lanes {
            let offset = offset_at.map(|address| format!(" offset at {address:#x}")).unwrap_or_default();
            lines.push(format!(".{} {count} stride {stride:#x}{offset}", self.lanes.directive()));
        }
        lines.push(format!(".spills {}", self.spills));
        lines
    }

    fn data(&self) -> Vec<String> {
        let constants = self.constants.iter();
        constants
            .map(|constant| {
                format!(".data {:#x} {}", constant.address, list(constant.bytes.iter().map(byte), 16))
            })
            .collect()
    }

    /// Equal pages are written once, under all their names.
    fn page_lines(&self, machine: &Machine) -> Vec<String> {
        let line = |(page, slots): (&Page, Vec<PageSlot>)| {
            let names: Vec<String> = slots.iter().map(|slot| slot.name(machine)).collect();
            format!(".page {} = {}", names.join(", "), page_text(page))
        };
        self.distinct_pages().into_iter().map(line).collect()
    }

    fn trap_lines(&self) -> Vec<String> {
        let line = |(number, site): (usize, &TrapSite)| {
            let mut line = format!(".trap {number} {}", site.kind.name());
            if let Some(position) = &site.position {
                line += &format!(" {}:{}:{}", quoted(&position.file), position.line, position.column);
            }
            if let Some(values) = &site.values {
                line +=
                    &format!(" shows {} at {:#x}, {:#x}", type_text(&values.ty), values.left, values.right);
            }
            line
        };
        self.traps.iter().enumerate().map(line).collect()
    }

    fn code(&self, machine: &Machine) -> Vec<String> {
        let labels = self.all_labels();
        let mut lines = Vec::new();
        for (index, bundle) in self.bundles.iter().enumerate() {
            lines.extend(labels.get(&index).map(|label| format!("{}:", name(label))));
            for comment in &bundle.comments {
                lines
                    .push(format!("    // {}", comment.replace(char::is_control, " ")).trim_end().to_owned());
            }
            let entries = entries(bundle, &labels, machine);
            lines.push(if entries.is_empty() {
                "    { }".to_owned()
            } else {
                format!("    {{ {} }}", entries.join("\n      "))
            });
        }
        lines
    }

    /// The program's own labels, and one for every other target.
    fn all_labels(&self) -> BTreeMap<usize, String> {
        let taken: FxHashSet<&String> = self.labels.values().collect();
        let mut labels = self.labels.clone();
        for target in self.bundles.iter().filter_map(|bundle| bundle.control.as_ref()?.target()) {
            labels.entry(target).or_insert_with(|| {
                let mut label = format!("L{target}");
                while taken.contains(&label) {
                    label.push('_');
                }
                label
            });
        }
        labels
    }
}

impl Instruction {
    /// Without the clusters that it takes.
    pub fn to_text(&self, machine: &Machine) -> String {
        instruction_text(self, machine, &|register| register.name(machine))
    }
}

fn entries(bundle: &Bundle, labels: &BTreeMap<usize, String>, machine: &Machine) -> Vec<String> {
    let in_full = |register: Register| register.name(machine);
    let in_any_cluster = |register: Register| format!("{}.{}", machine[register.file].name, register.number);
    let instructions = bundle.issues(machine).into_iter().map(|issue| {
        let naming: Naming = if issue.len() == 1 { &in_full } else { &in_any_cluster };
        let text = instruction_text(&bundle.instructions[issue[0]], machine, naming);
        format!("{}: {text}", bundle.cluster_names(&issue, machine).join("+"))
    });
    instructions.chain(bundle.control.iter().map(|control| control_text(control, labels, &in_full))).collect()
}

/// How registers are written: a SIMD instruction leaves out their cluster.
type Naming<'a> = &'a dyn Fn(Register) -> String;

fn instruction_text(instruction: &Instruction, machine: &Machine, naming: Naming) -> String {
    let operation = &machine[instruction.operation];
    let address = instruction.address.map(|address| address_text(address, naming));
    let sources: Vec<_> = instruction.sources.iter().map(|source| source_text(source, naming)).collect();
    let (destination, operands): (String, Vec<String>) = match address {
        Some(address) if instruction.results.is_empty() => (address, sources),
        _ => (registers_text(&instruction.results, naming), address.into_iter().chain(sources).collect()),
    };
    let mut text = format!("{} {destination}", operation.name);
    if !operands.is_empty() {
        text += &format!(" = {}", operands.join(", "));
    }
    match (operation.meaning.shape().literal, instruction.literal) {
        (Some(kind @ LiteralKind::Byte), Some(number)) => text += &format!(" {} {number}", kind.keyword()),
        (Some(kind), Some(table)) => text += &format!(" {} {table:#04x}", kind.keyword()),
        _ => {}
    }
    if !instruction.pages.is_empty() {
        text += &format!(" page {}", tuple(instruction.pages.iter().map(u8::to_string).collect()));
    }
    if let Some(Guard { register, if_zero }) = instruction.guard {
        text += &format!(" {} {}", if if_zero { "unless" } else { "if" }, naming(register));
    }
    text
}

fn control_text(control: &Control, labels: &BTreeMap<usize, String>, naming: Naming) -> String {
    let mut words = vec![control.keyword().to_owned()];
    words.extend(control.target().map(|target| name(&labels[&target])));
    words.extend(control.site().map(|site| site.to_string()));
    if let Control::Loop { count } = control {
        words.push(source_text(count, naming));
    }
    words.extend(control.condition().map(|Condition { comparison, left, right }| {
        format!("if {} {} {}", source_text(left, naming), comparison.name(), source_text(right, naming))
    }));
    words.join(" ")
}

fn address_text(address: Address, naming: Naming) -> String {
    let sign = |offset: u32| if (offset as i32) < 0 { '-' } else { '+' };
    let magnitude = |offset: u32| number((offset as i32).unsigned_abs());
    match address {
        Address::Absolute(address) => format!("[{address:#x}]"),
        Address::Offset { base, offset: 0 } => format!("[{}]", naming(base)),
        Address::Offset { base, offset } => {
            format!("[{} {} {}]", naming(base), sign(offset), magnitude(offset))
        }
        Address::PostIncrement { base, step } => {
            format!("[{} {}= {}]", naming(base), sign(step), magnitude(step))
        }
        Address::Indexed { base, index, scale } => {
            format!("[{} + {} * {scale}]", naming(base), naming(index))
        }
    }
}

fn source_text(source: &Source, naming: Naming) -> String {
    match source {
        Source::Registers(registers) => registers_text(registers, naming),
        Source::Immediate(value) => number(*value),
    }
}

fn registers_text(registers: &[Register], naming: Naming) -> String {
    tuple(registers.iter().copied().map(naming).collect())
}

pub fn page_text(page: &Page) -> String {
    let contents = match page {
        Page::Field(field) => return field.to_string(),
        Page::Modulus(modulus) => format!("{modulus:#x}"),
        Page::Sbox8x8(tables) => lanes(&tables[..]),
        Page::Sbox4x4(tables) => lanes(&tables[..]),
        Page::Sbox6x4(tables) => lanes(&tables[..]),
        Page::Sbox8x32(table) => list(table.iter().map(|entry| format!("{entry:#010x}")), 8),
        Page::Permutation(selectors) => {
            list(selectors.iter().map(|selector| selector.map_or("_".to_owned(), |bit| bit.to_string())), 16)
        }
        Page::Matrix { polynomial, rows } => {
            format!("{polynomial:#x} {}", list(rows.iter().flatten().map(byte), 4))
        }
    };
    format!("{} {contents}", page.kind().keyword())
}

/// One table stands for all the lanes when they are alike.
fn lanes<const ENTRIES: usize>(tables: &[[u8; ENTRIES]]) -> String {
    let distinct = if tables.iter().all(|table| *table == tables[0]) { &tables[..1] } else { tables };
    list(distinct.iter().flatten().map(byte), 16)
}

fn type_text(ty: &Type) -> String {
    match ty {
        Type::Array(element, length) => format!("[{}; {length}]", type_text(element)),
        Type::Record(record) => {
            let members = record.members.iter().map(|member| match record.name {
                Some(_) => format!("{}: {}", name(&member.name), type_text(&member.ty)),
                None => type_text(&member.ty),
            });
            let members = members.collect::<Vec<_>>().join(", ");
            match &record.name {
                Some(title) => format!("struct {} {{ {members} }}", name(title)),
                None => format!("({members}{})", if record.members.len() == 1 { "," } else { "" }),
            }
        }
        Type::Enum(enumeration) => format!(
            "enum {} {}",
            name(&enumeration.name),
            enumeration.body(|variant| name(variant).to_string())
        ),
        scalar => scalar.to_string(),
    }
}

fn list(items: impl Iterator<Item = String>, per_line: usize) -> String {
    let items: Vec<String> = items.collect();
    if items.len() <= per_line {
        return format!("[{}]", items.join(", "));
    }
    let rows: String = items.chunks(per_line).map(|row| format!("    {},\n", row.join(", "))).collect();
    format!("[\n{rows}]")
}

fn tuple(items: Vec<String>) -> String {
    if items.len() == 1 { items.concat() } else { format!("({})", items.join(", ")) }
}

fn byte(value: &u8) -> String {
    format!("{value:#04x}")
}

fn number(value: u32) -> String {
    if value <= 128 { value.to_string() } else { format!("{value:#x}") }
}

fn name(text: &str) -> String {
    if is_identifier(text) { text.to_owned() } else { quoted(text) }
}

fn quoted(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}
