//! Writes one module of Verilog, and counts what it is made of.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::fmt::Display;
use std::ops::Index;

use rustc_hash::FxHashSet;

use super::area::Parts;
use super::bits::Bits;

const LINE_WIDTH: usize = 120;
/// A module's name is that of a file.
const LONGEST_NAME: usize = 64;

/// The generated modules of a core: the heading and the rest of the text of each, by its name.
#[derive(Default)]
pub struct Design(pub RefCell<BTreeMap<String, [String; 2]>>);

/// A module, as its parent needs to know it.
#[derive(Clone, PartialEq)]
pub struct Definition {
    pub name: String,
    pub parameters: Vec<(&'static str, u32)>,
    pub outputs: Vec<(String, u32)>,
    /// With those of the modules in it.
    pub parts: Parts,
}

pub struct Instance {
    pub name: String,
    /// The wire at each port.
    pub outputs: Vec<(String, Bits)>,
}

/// A wire or a port of no bits is left out.
pub struct Module<'d> {
    pub design: &'d Design,
    /// The kind of module under which the model of area has its own logic.
    kind: &'static str,
    ports: Vec<String>,
    outputs: Vec<(String, u32)>,
    constants: BTreeMap<String, Bits>,
    lines: Vec<String>,
    wires: Vec<Bits>,
    names: FxHashSet<String>,
    parts: Parts,
}

/// A name of the user's, as a part of one of ours.
pub fn identifier(name: &str) -> String {
    let letters = name.chars().map(|letter| match letter {
        'a'..='z' | 'A'..='Z' | '0'..='9' | '_' => letter.to_string(),
        _ => format!("u{:04x}", u32::from(letter)),
    });
    String::from_iter(letters).chars().take(LONGEST_NAME).collect()
}

/// Each line starts with our `prefix`, since tools obey a comment that starts with certain words.
pub fn comment(prefix: &str, text: &str) -> String {
    let line = |line: &str| {
        format!("// {prefix}{}", line.replace(|it: char| it.is_control() || it == '\\', " "))
            .trim_end()
            .to_owned()
    };
    Vec::from_iter(text.lines().map(line)).join("\n")
}

fn range(width: u32) -> String {
    if width == 1 { String::new() } else { format!("[{}:0] ", width - 1) }
}

/// Breaks a statement after commas and before bars.
fn folded(line: &str) -> String {
    let (indent, mut text, mut start) = (line.len() - line.trim_start().len() + 4, String::new(), 0);
    for word in line.split_inclusive(' ') {
        let may_break =
            (text.ends_with(", ") || word.starts_with('|')) && !line.trim_start().starts_with("//");
        if may_break && text.len() - start + word.len() > LINE_WIDTH - 24 && line.len() > LINE_WIDTH {
            text = format!("{}\n", text.trim_end());
            start = text.len();
            text += &" ".repeat(indent);
        }
        text += word;
    }
    text
}

impl<'d> Module<'d> {
    pub fn new(design: &'d Design, kind: &'static str) -> Module<'d> {
        let (ports, outputs, constants, lines, wires, names, parts) = Default::default();
        Module { design, kind, ports, outputs, constants, lines, wires, names, parts }
    }

    fn unique(&mut self, name: &str) -> String {
        let mut names = [name.to_owned()].into_iter().chain((2..).map(|copy| format!("{name}_{copy}")));
        names.find(|name| self.names.insert(name.clone())).expect("there are enough")
    }

    fn new_wire(&mut self, name: &str, width: u32) -> Bits {
        let wire = Bits::of_wire(self.unique(name), width);
        self.wires.push(wire.clone());
        wire
    }

    pub fn line(&mut self, text: impl Display) {
        self.lines.push(folded(format!("    {text}").trim_end()));
    }

    pub fn section(&mut self, title: &str) {
        self.line("");
        self.line(comment("", title));
    }

    pub fn count(&mut self, part: &str, amount: u32) {
        self.parts.add(format!("{}.{part}", self.kind), amount.into());
    }

    pub fn input(&mut self, name: &str, width: u32) -> Bits {
        self.ports.extend((width > 0).then(|| format!("input wire {}{name}", range(width))));
        self.new_wire(name, width)
    }

    pub fn output(&mut self, name: &str, value: &Bits) {
        self.names.insert(name.to_owned());
        self.outputs.push((name.to_owned(), value.width()));
        if value.width() > 0 {
            self.ports.push(format!("output wire {}{name}", range(value.width())));
            self.line(format!("assign {name} = {value};"));
        }
    }

    /// A `wire` or a `reg` that something else drives.
    pub fn declare(&mut self, keyword: &str, name: &str, width: u32) -> Bits {
        let wire = self.new_wire(name, width);
        if width > 0 {
            self.line(format!("{keyword} {}{};", range(width), wire.name()));
        }
        wire
    }

    pub fn wire(&mut self, name: &str, width: u32, value: impl Display) -> Bits {
        let wire = self.new_wire(name, width);
        if width > 0 {
            self.line(format!("wire {}{} = {value};", range(width), wire.name()));
        }
        wire
    }

    pub fn named(&mut self, name: &str, value: &Bits) -> Bits {
        self.wire(name, value.width(), value)
    }

    /// A `localparam`, which is declared since it is used.
    pub fn constant(&mut self, name: &str, value: Bits) -> String {
        let names = [name.to_owned()].into_iter().chain((2..).map(|copy| format!("{name}_{copy}")));
        names
            .into_iter()
            .find(|name| *self.constants.entry(name.clone()).or_insert(value.clone()) == value)
            .expect("there are enough")
    }

    pub fn select(&mut self, name: &str, condition: impl Display, [if_true, if_false]: [&Bits; 2]) -> Bits {
        self.count("choice", if_true.variables() + if_false.variables());
        self.wire(name, if_true.width(), format_args!("{condition} ? {if_true} : {if_false}"))
    }

    /// The value beside the label that `key` equals. The most common value stands for all other labels.
    pub fn choose(&mut self, name: &str, key: &Bits, cases: &[(Label, Bits)]) -> Bits {
        let mut arms: Vec<(Vec<&Label>, &Bits)> = Vec::new();
        for (label, value) in cases {
            match arms.iter_mut().find(|(_, known)| *known == value) {
                Some((labels, _)) => labels.push(label),
                None => arms.push((vec![label], value)),
            }
        }
        arms.sort_by_key(|(labels, _)| labels.len());
        let [others @ .., (_, usual)] = &arms[..] else { unreachable!("there is a case") };
        if others.is_empty() {
            return (*usual).clone();
        }
        let chosen = self.declare("reg", name, usual.width());
        self.line(format!("always @* case ({key})"));
        for (labels, value) in others {
            let labels = Vec::from_iter(labels.iter().map(|label| self.label(label, key))).join(", ");
            self.line(format!("    {labels}: {} = {value};", chosen.name()));
        }
        self.line(format!("    default: {} = {usual};", chosen.name()));
        self.line("endcase");
        self.count("choice", arms.iter().map(|(_, value)| value.variables()).sum());
        chosen
    }

    /// The expression that `key` equals one of the labels.
    pub fn is_any<'l>(&mut self, key: &Bits, labels: impl IntoIterator<Item = &'l Label>) -> String {
        let tests =
            Vec::from_iter(labels.into_iter().map(|label| format!("{key} == {}", self.label(label, key))));
        if let [only] = &tests[..] { only.clone() } else { format!("({})", tests.join(" || ")) }
    }

    fn label(&mut self, (name, number): &Label, key: &Bits) -> String {
        self.count("label", key.width());
        let value = Bits::number(*number, key.width());
        if name.is_empty() { value.to_string() } else { self.constant(name, value) }
    }

    /// Declares the outputs of an instance that is yet to be connected.
    pub fn begin(&mut self, definition: &Definition, name: &str) -> Instance {
        let name = self.unique(name);
        let outputs = definition
            .outputs
            .iter()
            .map(|(port, width)| (port.clone(), self.declare("wire", &format!("{name}_{port}"), *width)));
        Instance { outputs: outputs.collect(), name }
    }

    pub fn connect(&mut self, definition: &Definition, instance: &Instance, inputs: &[(impl Display, Bits)]) {
        let parameters =
            Vec::from_iter(definition.parameters.iter().map(|(name, value)| format!(".{name}({value})")));
        let parameters =
            if parameters.is_empty() { String::new() } else { format!(" #({})", parameters.join(", ")) };
        let inputs =
            inputs.iter().filter(|(_, bits)| bits.width() > 0).map(|(port, bits)| format!(".{port}({bits})"));
        let outputs = instance
            .outputs
            .iter()
            .filter(|(_, wire)| wire.width() > 0)
            .map(|(port, wire)| format!(".{port}({})", wire.name()));
        let ports = Vec::from_iter(inputs.chain(outputs));
        self.line(format!("{}{parameters} {} (", definition.name, instance.name));
        for (at, port) in ports.iter().enumerate() {
            self.line(format!("    {port}{}", if at + 1 < ports.len() { "," } else { "" }));
        }
        self.line(");");
        self.parts.include(&definition.parts);
    }

    pub fn instance(
        &mut self,
        definition: &Definition,
        name: &str,
        inputs: &[(impl Display, Bits)],
    ) -> Instance {
        let instance = self.begin(definition, name);
        self.connect(definition, &instance, inputs);
        instance
    }

    /// `heading` is a comment. Modules with the same text are one.
    pub fn finish(mut self, stem: &str, heading: &str) -> Definition {
        let unread = Bits::join(&Vec::from_iter(self.wires.iter().map(Bits::unread)));
        if unread.width() > 0 {
            self.section("Nothing here needs these bits.");
            self.line(format!("wire unused = ^{unread};"));
        }
        let constants = self
            .constants
            .iter()
            .map(|(name, value)| format!("    localparam {}{name} = {value};\n", range(value.width())));
        let rest = format!(
            " (\n    {}\n);\n{}{}\nendmodule\n",
            self.ports.join(",\n    "),
            String::from_iter(constants),
            self.lines.join("\n")
        );
        let (text, mut modules) = ([heading.to_owned(), rest], self.design.0.borrow_mut());
        // Some file systems ignore case.
        let stem = format!("cdsl_{}", identifier(stem).to_ascii_lowercase());
        let mut names = [stem.clone()].into_iter().chain((2..).map(|copy| format!("{stem}_{copy}")));
        let name = names.find(|name| *modules.entry(name.clone()).or_insert_with(|| text.clone()) == text);
        Definition {
            name: name.expect("there are enough"),
            parameters: Vec::new(),
            outputs: self.outputs,
            parts: self.parts,
        }
    }
}

/// A number, after its name if it has one.
pub type Label = (String, u32);

impl Index<&str> for Instance {
    type Output = Bits;
    fn index(&self, port: &str) -> &Bits {
        &self.outputs.iter().find(|(known, _)| known == port).expect("the module has that output").1
    }
}
