//! Bundles, instructions and control transfers.

use super::Parser;
use super::tokens::{Cursor, Parsed, Token, syntax_error};
use crate::asm::{
    Address, Bundle, Condition, Control, Guard, Instruction, Place, Register, Registers, Source,
};
use crate::diagnostics::{Code, Diagnostic};
use crate::machine::{ClusterId, Comparison, FileId, Machine, OperationId};

impl Parser<'_> {
    pub(super) fn bundle(&mut self) -> Parsed<()> {
        let number = self.program.bundles.len();
        let mut bundle = Bundle {
            comments: self.cursor.comments.drain(..).map(String::from).collect(),
            ..Bundle::default()
        };
        let open = self.cursor.span();
        self.cursor.expect("{")?;
        loop {
            self.cursor.skip_lines();
            let start = self.cursor.span();
            if self.cursor.eat("}") {
                break;
            }
            if self.cursor.token != Token::Word {
                let error = self.cursor.expected("an instruction or `}`");
                return Err(error.with_label(open, "the bundle starts here"));
            }
            if let Some(control) = self.control()? {
                if bundle.control.replace(control).is_some() {
                    return Err(Diagnostic::new(
                        Code::SlotsExceeded,
                        "a bundle may hold only one control transfer",
                    )
                    .with_label(self.cursor.since(start), "this is the second"));
                }
                self.places.insert(Place::Control { bundle: number }, self.cursor.since(start));
            } else {
                for instruction in self.cursor.instructions(self.machine)? {
                    let place = Place::Instruction { bundle: number, index: bundle.instructions.len() };
                    self.places.insert(place, self.cursor.since(start));
                    bundle.instructions.push(instruction);
                }
            }
            if !self.cursor.eat("|") && self.cursor.text() != "}" {
                self.cursor.end_line()?;
            }
        }
        self.places.insert(Place::Bundle(number), self.cursor.since(open));
        bundle.comments.extend(self.cursor.comments.drain(..).map(String::from));
        self.program.bundles.push(bundle);
        Ok(())
    }

    fn control(&mut self) -> Parsed<Option<Control>> {
        // A machine may have a cluster with the name of a keyword.
        if matches!(self.cursor.text_after(), ":" | "+") {
            return Ok(None);
        }
        Ok(Some(if self.cursor.eat("jump") {
            Control::Jump { target: self.target()? }
        } else if self.cursor.eat("call") {
            Control::Call { target: self.target()? }
        } else if self.cursor.eat("branch") {
            let target = self.target()?;
            self.cursor.expect("if")?;
            Control::Branch { target, condition: self.cursor.condition(self.machine)? }
        } else if self.cursor.eat("trap") {
            let site = self.cursor.number("a trap site's number")? as usize;
            match self.cursor.eat("if") {
                true => Control::TrapIf { site, condition: self.cursor.condition(self.machine)? },
                false => Control::Trap { site },
            }
        } else if self.cursor.eat("loop") {
            Control::Loop { count: self.cursor.source(Scope { machine: self.machine, implied: None })? }
        } else if self.cursor.eat("endloop") {
            Control::EndLoop { target: self.target()? }
        } else if self.cursor.eat("return") {
            Control::Return
        } else if self.cursor.eat("halt") {
            Control::Halt
        } else {
            return Err(self
                .cursor
                .expected("a cluster and `:`, or `jump`, `branch`, `call`, `return`, `loop`, `endloop`, `trap` or `halt`"));
        }))
    }

    /// Notes the label, and gives a target that holds its place until all labels are known.
    fn target(&mut self) -> Parsed<usize> {
        let span = self.cursor.span();
        self.references.push((self.program.bundles.len(), self.cursor.name("a label")?, span));
        Ok(0)
    }
}

/// Where registers are looked up.
#[derive(Clone, Copy)]
struct Scope<'a> {
    machine: &'a Machine,
    /// In a SIMD instruction, registers are written without their cluster, and read as this one's.
    implied: Option<ClusterId>,
}

impl Cursor<'_> {
    /// One instruction, or one for each cluster of a SIMD instruction.
    fn instructions(&mut self, machine: &Machine) -> Parsed<Vec<Instruction>> {
        let start = self.span();
        let mut clusters = vec![self.cluster(machine)?];
        while self.eat("+") {
            clusters.push(self.cluster(machine)?);
        }
        let clusters_span = self.since(start);
        self.expect(":")?;
        let mut instruction = Instruction {
            operation: self.operation(machine)?,
            cluster: clusters[0],
            results: Registers::new(),
            sources: Default::default(),
            literal: None,
            pages: Default::default(),
            address: None,
            guard: None,
        };
        let is_distinct =
            clusters.iter().enumerate().all(|(index, cluster)| !clusters[..index].contains(cluster));
        let is_simd = clusters.len() > 1 && is_distinct && machine.allows_simd(instruction.operation);
        if !is_simd && !instruction.group(machine).clusters().eq(clusters.iter().copied()) {
            let message = machine.where_it_runs(instruction.operation);
            return Err(Diagnostic::new(Code::WrongClusters, message).with_label(clusters_span, ""));
        }
        let scope = Scope { machine, implied: is_simd.then_some(clusters[0]) };
        self.operands(&mut instruction, scope)?;
        let if_zero = self.eat("unless");
        if if_zero || self.eat("if") {
            instruction.guard = Some(Guard { register: self.register(scope)?, if_zero });
        }
        Ok(if is_simd {
            clusters.iter().map(|&cluster| instruction.moved_to(cluster)).collect()
        } else {
            vec![instruction]
        })
    }

    fn operands(&mut self, instruction: &mut Instruction, scope: Scope) -> Parsed<()> {
        let shape = scope.machine[instruction.operation].meaning.shape();
        if shape.result_words == 0 {
            instruction.address = Some(self.address(scope)?);
        } else {
            instruction.results = self.registers(scope)?;
        }
        if shape.sources.is_empty() && !shape.has_address {
            return Ok(());
        }
        self.expect("=")?;
        if shape.has_address && instruction.address.is_none() {
            instruction.address = Some(self.address(scope)?);
        } else {
            instruction.sources.push(self.source(scope)?);
            while self.eat(",") {
                instruction.sources.push(self.source(scope)?);
            }
        }
        if let Some(kind) = shape.literal {
            self.expect(kind.keyword())?;
            instruction.literal = Some(self.byte("a literal")?);
        }
        if self.eat("page") {
            instruction.pages = self.tuple(|cursor| cursor.byte("a page number"))?.into();
        }
        Ok(())
    }

    fn operation(&mut self, machine: &Machine) -> Parsed<OperationId> {
        if let Some(dropped) = machine.dropped.iter().find(|dropped| dropped.name == self.text()) {
            let message = format!("`{}` cannot issue on this machine", dropped.name);
            return Err(
                Diagnostic::new(Code::WrongClusters, message).with_label(self.span(), &dropped.reason)
            );
        }
        let names = machine.operations.iter().map(|operation| operation.name.as_str());
        Ok(OperationId(self.choice("operation", names)? as u16))
    }

    fn condition(&mut self, machine: &Machine) -> Parsed<Condition> {
        let scope = Scope { machine, implied: None };
        let left = self.source(scope)?;
        let comparison =
            Comparison::NAMES[self.choice("comparison", Comparison::NAMES.iter().map(|(_, name)| *name))?].0;
        Ok(Condition { comparison, left, right: self.source(scope)? })
    }

    fn address(&mut self, scope: Scope) -> Parsed<Address> {
        self.expect("[")?;
        let address = if self.token == Token::Number {
            Address::Absolute(self.number("an address")?)
        } else {
            let base = self.register(scope)?;
            let is_negative = self.eat("-");
            let signed = |number: u32| if is_negative { number.wrapping_neg() } else { number };
            if !is_negative && !self.eat("+") {
                Address::Offset { base, offset: 0 }
            } else if self.eat("=") {
                Address::PostIncrement { base, step: signed(self.number("a step")?) }
            } else if is_negative || self.token == Token::Number {
                Address::Offset { base, offset: signed(self.number("an offset")?) }
            } else {
                let index = self.register(scope)?;
                Address::Indexed { base, index, scale: if self.eat("*") { self.byte("a scale")? } else { 1 } }
            }
        };
        self.expect("]")?;
        Ok(address)
    }

    fn source(&mut self, scope: Scope) -> Parsed<Source> {
        if self.text() == "-" {
            return Err(syntax_error(self.span(), "an immediate is zero-extended, so it cannot be negative"));
        }
        match self.token {
            Token::Number => Ok(Source::Immediate(self.number("an immediate")?)),
            _ => Ok(Source::Registers(self.registers(scope)?)),
        }
    }

    fn registers(&mut self, scope: Scope) -> Parsed<Registers> {
        Ok(self.tuple(|cursor| cursor.register(scope))?.into())
    }

    fn register(&mut self, Scope { machine, implied }: Scope) -> Parsed<Register> {
        let data_file = &machine[FileId::DATA].name;
        let cluster = match implied {
            Some(cluster) if machine.files.iter().any(|file| file.name == self.text()) => cluster,
            Some(_) => {
                return Err(self.expected(&format!("a register of each cluster, such as `{data_file}.0`")));
            }
            None if self.token != Token::Word => {
                return Err(
                    self.expected(&format!("a register, such as `{}.{data_file}.0`", machine.clusters[0]))
                );
            }
            None => {
                let cluster = self.cluster(machine)?;
                self.expect(".")?;
                cluster
            }
        };
        let file =
            FileId(self.choice("register file", machine.files.iter().map(|file| file.name.as_str()))? as u8);
        self.expect(".")?;
        Ok(Register {
            cluster,
            file,
            number: self.number_up_to("a register number", u16::MAX.into())? as u16,
        })
    }

    pub(super) fn cluster(&mut self, machine: &Machine) -> Parsed<ClusterId> {
        Ok(ClusterId(self.choice("cluster", machine.clusters.iter().map(String::as_str))? as u8))
    }
}
