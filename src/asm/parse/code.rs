//! Bundles, instructions and control transfers.

use super::Parser;
use super::tokens::{Cursor, Parsed, Token, syntax_error};
use crate::asm::{Address, Bundle, Condition, Control, Instruction, Place, Register, Registers, Source};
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
            let place = if let Some(control) = self.control()? {
                if bundle.control.replace(control).is_some() {
                    return Err(Diagnostic::new(
                        Code::SlotsExceeded,
                        "a bundle may hold only one control transfer",
                    )
                    .with_label(self.cursor.since(start), "this is the second"));
                }
                Place::Control { bundle: number }
            } else {
                bundle.instructions.push(self.cursor.instruction(self.machine)?);
                Place::Instruction { bundle: number, index: bundle.instructions.len() - 1 }
            };
            self.places.insert(place, self.cursor.since(start));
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
        } else if self.cursor.eat("return") {
            Control::Return
        } else if self.cursor.eat("halt") {
            Control::Halt
        } else {
            return Err(self
                .cursor
                .expected("a cluster and `:`, or `jump`, `branch`, `call`, `return`, `trap` or `halt`"));
        }))
    }

    /// Notes the label, and gives a target that holds its place until all labels are known.
    fn target(&mut self) -> Parsed<usize> {
        let span = self.cursor.span();
        self.references.push((self.program.bundles.len(), self.cursor.name("a label")?, span));
        Ok(0)
    }
}

impl Cursor<'_> {
    fn instruction(&mut self, machine: &Machine) -> Parsed<Instruction> {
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
        };
        if !instruction.group(machine).clusters().eq(clusters) {
            let message = machine.where_it_runs(instruction.operation);
            return Err(Diagnostic::new(Code::WrongClusters, message).with_label(clusters_span, ""));
        }

        let shape = machine[instruction.operation].meaning.shape();
        if shape.result_words == 0 {
            instruction.address = Some(self.address(machine)?);
        } else {
            instruction.results = self.registers(machine)?;
        }
        self.expect("=")?;
        if shape.has_address && instruction.address.is_none() {
            instruction.address = Some(self.address(machine)?);
        } else {
            instruction.sources.push(self.source(machine)?);
            while self.eat(",") {
                instruction.sources.push(self.source(machine)?);
            }
        }
        if let Some(kind) = shape.literal {
            self.expect(kind.keyword())?;
            instruction.literal = Some(self.byte("a literal")?);
        }
        if self.eat("page") {
            instruction.pages = self.tuple(|cursor| cursor.byte("a page number"))?.into();
        }
        Ok(instruction)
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
        let left = self.source(machine)?;
        let comparison =
            Comparison::NAMES[self.choice("comparison", Comparison::NAMES.iter().map(|(_, name)| *name))?].0;
        Ok(Condition { comparison, left, right: self.source(machine)? })
    }

    fn address(&mut self, machine: &Machine) -> Parsed<Address> {
        self.expect("[")?;
        let address = if self.token == Token::Number {
            Address::Absolute(self.number("an address")?)
        } else {
            let base = self.register(machine)?;
            if self.eat("-") {
                Address::Offset { base, offset: self.number("an offset")?.wrapping_neg() }
            } else if !self.eat("+") {
                Address::Offset { base, offset: 0 }
            } else if self.token == Token::Number {
                Address::Offset { base, offset: self.number("an offset")? }
            } else {
                let index = self.register(machine)?;
                Address::Indexed { base, index, scale: if self.eat("*") { self.byte("a scale")? } else { 1 } }
            }
        };
        self.expect("]")?;
        Ok(address)
    }

    fn source(&mut self, machine: &Machine) -> Parsed<Source> {
        if self.text() == "-" {
            return Err(syntax_error(self.span(), "an immediate is zero-extended, so it cannot be negative"));
        }
        match self.token {
            Token::Number => Ok(Source::Immediate(self.number("an immediate")?)),
            _ => Ok(Source::Registers(self.registers(machine)?)),
        }
    }

    fn registers(&mut self, machine: &Machine) -> Parsed<Registers> {
        Ok(self.tuple(|cursor| cursor.register(machine))?.into())
    }

    fn register(&mut self, machine: &Machine) -> Parsed<Register> {
        if self.token != Token::Word {
            let example = Register { cluster: ClusterId(0), file: FileId::DATA, number: 0 };
            return Err(self.expected(&format!("a register, such as `{}`", example.name(machine))));
        }
        let cluster = self.cluster(machine)?;
        self.expect(".")?;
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
