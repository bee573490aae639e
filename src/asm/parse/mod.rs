//! Reads assembly text. It resolves names against a machine, and leaves the machine's rules to the checker.

mod code;
mod pages;
mod tokens;
mod types;

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};

use self::tokens::{Cursor, Parsed, Token, defined_twice, syntax_error, unknown_name};
use super::{
    ComparedValues, Constant, FORMAT, Lanes, MachineRecord, Place, Places, Program, SourcePosition, TrapSite,
};
use crate::data::{Parameter, Signature, TrapKind, Type};
use crate::diagnostics::{Diagnostic, FileId, Sources, Span, closest};
use crate::machine::Machine;

const DIRECTIVES: [&str; 10] =
    ["kernel", "param", "result", "static", "banks", "lanes", "spills", "data", "page", "trap"];
const HEADER_DIRECTIVES: [&str; 4] = ["format", "machine", "set", "fingerprint"];

/// Reads only the header, which says what machine the rest needs.
pub fn parse_record(sources: &Sources, file: FileId) -> Result<(MachineRecord, Span), Diagnostic> {
    header(&mut Cursor::new(sources, file)).map_err(|error| error.with_ascii_offered(sources))
}

/// Reads a whole file, which must be meant for `machine`.
pub fn parse(sources: &Sources, file: FileId, machine: &Machine) -> Result<(Program, Places), Diagnostic> {
    let mut cursor = Cursor::new(sources, file);
    let (built_for, header_span) = header(&mut cursor)?;
    built_for.require(machine, header_span)?;
    let program = Program {
        built_for,
        signature: Signature { name: "kernel".to_owned(), parameters: Vec::new(), result: Type::unit() },
        parameter_addresses: Vec::new(),
        result_address: 0,
        static_bytes: 0,
        lanes: Lanes::ONE,
        constants: Vec::new(),
        pages: BTreeMap::new(),
        traps: Vec::new(),
        spills: 0,
        labels: BTreeMap::new(),
        bundles: Vec::new(),
    };
    let mut parser = Parser {
        cursor,
        machine,
        program,
        places: Places::from_iter([(Place::Header, header_span)]),
        given: FxHashSet::default(),
        labels: FxHashMap::default(),
        references: Vec::new(),
    };
    while parser.cursor.token != Token::End {
        parser.item()?;
    }
    parser.finish()
}

fn header(cursor: &mut Cursor) -> Parsed<(MachineRecord, Span)> {
    if !cursor.eat_directive("format") {
        return Err(cursor.expected(&format!("`.format {FORMAT}`, which starts every assembly file")));
    }
    let span = cursor.span();
    if cursor.number("the format's version")? != FORMAT {
        return Err(syntax_error(
            span,
            format!("this version of cdsl reads only assembly of format {FORMAT}"),
        ));
    }
    cursor.end_line()?;
    let start = cursor.span();
    if !cursor.eat_directive("machine") {
        return Err(cursor.expected("`.machine` and the machine's name"));
    }
    let mut record =
        MachineRecord { name: cursor.name("the machine's name")?, overrides: Vec::new(), fingerprint: None };
    let written_at = cursor.since(start);
    cursor.end_line()?;
    while cursor.eat_directive("set") {
        let span = cursor.span();
        let setting = cursor.name("\"KEY=VALUE\"")?.parse();
        record.overrides.push(setting.map_err(|message: String| syntax_error(span, message))?);
        cursor.end_line()?;
    }
    if cursor.eat_directive("fingerprint") {
        record.fingerprint = Some(cursor.number_up_to("a fingerprint", u64::MAX)?);
        cursor.end_line()?;
    }
    Ok((record, written_at))
}

struct Parser<'a> {
    cursor: Cursor<'a>,
    machine: &'a Machine,
    program: Program,
    places: Places,
    /// What may be given only once, as an error would name it.
    given: FxHashSet<String>,
    labels: FxHashMap<String, usize>,
    /// Each bundle that names a label, which may be defined further on.
    references: Vec<(usize, String, Span)>,
}

impl Parser<'_> {
    fn item(&mut self) -> Parsed<()> {
        let start = self.cursor.span();
        if self.cursor.eat(".") {
            self.directive(start)?;
            self.cursor.comments.clear();
            return self.cursor.end_line();
        }
        if self.cursor.text() == "{" {
            self.bundle()?;
        } else {
            let label = self.cursor.name("a directive, a label or `{`")?;
            if !self.cursor.eat(":") {
                return Err(self
                    .cursor
                    .expected("`:` after a label")
                    .with_help("instructions go between `{` and `}`"));
            }
            self.once(format!("the label `{label}`"), start)?;
            self.program.labels.entry(self.program.bundles.len()).or_insert_with(|| label.clone());
            self.labels.insert(label, self.program.bundles.len());
        }
        self.cursor.skip_lines();
        Ok(())
    }

    fn directive(&mut self, start: Span) -> Parsed<()> {
        if HEADER_DIRECTIVES.contains(&self.cursor.text()) {
            return Err(syntax_error(
                self.cursor.span(),
                format!("`.{}` is out of place", self.cursor.text()),
            )
            .with_help(
                "a file starts with `.format`, `.machine`, any `.set` and `.fingerprint`, in that order",
            ));
        }
        let directive = DIRECTIVES[self.cursor.choice("directive", DIRECTIVES.into_iter())?];
        if matches!(directive, "kernel" | "result" | "static" | "spills") {
            self.once(format!("`.{directive}`"), self.cursor.since(start))?;
        }
        let place = match directive {
            "kernel" => {
                return self.cursor.name("the kernel's name").map(|name| self.program.signature.name = name);
            }
            "spills" => return self.cursor.number("a count").map(|count| self.program.spills = count),
            "page" => return self.pages(),
            "param" => self.parameter()?,
            "result" => {
                self.program.signature.result = types::value_type(&mut self.cursor)?;
                self.program.result_address = self.at_address()?;
                Place::Result
            }
            "static" => {
                self.program.static_bytes = self.cursor.number("an address")?;
                Place::StaticMemory
            }
            "banks" | "lanes" => {
                self.once("`.banks` or `.lanes`".to_owned(), self.cursor.since(start))?;
                self.lanes(directive == "lanes")?
            }
            "data" => {
                let address = self.cursor.number("an address")?;
                self.places.insert(Place::Constant(self.program.constants.len()), self.cursor.since(start));
                let bytes = self.cursor.list("[", "]", |cursor| cursor.byte("a byte"))?;
                self.program.constants.push(Constant { address, bytes });
                return Ok(());
            }
            _ => self.trap_site()?,
        };
        self.places.insert(place, self.cursor.since(start));
        Ok(())
    }

    fn parameter(&mut self) -> Parsed<Place> {
        let span = self.cursor.span();
        let name = self.cursor.name("the parameter's name")?;
        if name != "_" {
            self.once(format!("the parameter `{name}`"), span)?;
        }
        self.cursor.expect(":")?;
        let (mode, ty) = types::parameter_type(&mut self.cursor)?;
        let address = self.at_address()?;
        self.program.signature.parameters.push(Parameter { name, mode, ty });
        self.program.parameter_addresses.push(address);
        Ok(Place::Parameter(self.program.parameter_addresses.len() - 1))
    }

    fn lanes(&mut self, leans_on_loader: bool) -> Parsed<Place> {
        let span = self.cursor.span();
        let count = self.cursor.byte("the number of lanes")?;
        if count < 2 {
            return Err(syntax_error(span, "a kernel with lanes has at least 2"));
        }
        self.cursor.expect("stride")?;
        let stride = self.cursor.number("the bytes of one lane")?;
        let offset_at = self.cursor.eat("offset").then(|| self.at_address()).transpose()?;
        self.program.lanes = Lanes { count, stride, offset_at, leans_on_loader };
        Ok(Place::Lanes)
    }

    fn trap_site(&mut self) -> Parsed<Place> {
        let (span, number) = (self.cursor.span(), self.program.traps.len());
        if self.cursor.number("the trap site's number")? as usize != number {
            return Err(syntax_error(
                span,
                format!("trap sites are numbered in order from 0, so this one is {number}"),
            ));
        }
        let kind = TrapKind::ALL
            [self.cursor.choice("kind of trap", TrapKind::ALL.iter().map(|kind| kind.name()))?];
        let mut site = TrapSite { kind, position: None, values: None };
        if self.cursor.token == Token::Text {
            let file = self.cursor.name("a file's name")?;
            self.cursor.expect(":")?;
            let line = self.cursor.number("a line")?;
            self.cursor.expect(":")?;
            site.position = Some(SourcePosition { file, line, column: self.cursor.number("a column")? });
        }
        if self.cursor.eat("shows") {
            let ty = types::value_type(&mut self.cursor)?;
            let left = self.at_address()?;
            self.cursor.expect(",")?;
            site.values = Some(ComparedValues { ty, left, right: self.cursor.number("an address")? });
        }
        self.program.traps.push(site);
        Ok(Place::TrapSite(number))
    }

    fn at_address(&mut self) -> Parsed<u32> {
        self.cursor.expect("at")?;
        self.cursor.number("an address")
    }

    fn once(&mut self, what: String, span: Span) -> Parsed<()> {
        self.given.replace(what).map_or(Ok(()), |what| Err(defined_twice(span, &what)))
    }

    fn finish(mut self) -> Parsed<(Program, Places)> {
        for (bundle, label, span) in self.references {
            let Some(&found) = self.labels.get(&label) else {
                let error = unknown_name(span, "label", &label);
                return Err(match closest(&label, self.labels.keys().map(String::as_str)) {
                    Some(meant) => error.with_fix(format!("did you mean `{meant}`?"), span, meant),
                    None => error,
                });
            };
            if let Some(target) = self.program.bundles[bundle].target_mut() {
                *target = found;
            }
        }
        if !self.places.contains_key(&Place::StaticMemory) {
            let end = self.program.regions().iter().map(|region| region.end()).max().unwrap_or(0);
            self.program.static_bytes = end.min(self.machine.memory_bytes.into()) as u32;
        }
        Ok((self.program, self.places))
    }
}
