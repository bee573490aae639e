//! The header: the statuses, the types, and each kernel's prototype under its doc comment.

use std::fmt;

use super::interface::{Interface, Passing, file_name};
use super::names;
use super::types::Types;
use crate::data::{Parameter, Signature};
use crate::diagnostics::{Sources, Span};
use crate::ir::Module;
use crate::syntax::ast::Item;
use crate::syntax::parse_file;

/// How each file that we write starts.
pub const HEADING: &str = "/* Made by cdsl from ";

const COMMON: &str = include_str!("common.h");

pub struct Header {
    file: String,
    items: Vec<Item>,
    pub types: Types,
    /// Each with the place of its kernel in the source.
    declarations: Vec<(Option<Span>, String)>,
}

impl Header {
    pub fn new(modules: &[Module], sources: &Sources) -> Header {
        let id = modules[0].function(modules[0].entry).span.file;
        let file = file_name(sources.name(id));
        let stem = file.strip_prefix("std::").or(file.strip_suffix(".cdsl")).unwrap_or_default();
        let kernels = modules.iter().flat_map(Module::entries).map(|(_, signature)| signature.name.as_str());
        Header {
            file: names::remark(file),
            items: parse_file(id, sources.text(id), &mut Vec::new()).items,
            types: Types::new(names::spelled(&format!("cdsl_{stem}")), kernels),
            declarations: Vec::new(),
        }
    }

    pub fn symbol(&self, kernel: usize) -> String {
        self.types.symbols[kernel].clone()
    }

    pub fn declare(&mut self, interface: &Interface, stack_bytes: u64) {
        let Signature { name, parameters, result } = &interface.signature;
        let item =
            self.items.iter().find(|item| item.public && item.name().is_some_and(|own| own.text == *name));
        let parameters = parameters.iter().map(Parameter::to_string).collect::<Vec<_>>().join(", ");
        let result = if result.is_unit() { String::new() } else { format!(" -> {result}") };
        let mut notes =
            Vec::from_iter(item.into_iter().flat_map(|item| item.documentation.lines()).map(str::to_owned));
        notes.push(format!("fn {name}({parameters}){result}"));
        notes.push(format!("Its local arrays take {stack_bytes} bytes of stack."));
        notes.extend(
            interface.is_verdict.then(|| "Its result is a verdict: `false` gives CDSL_REJECTED.".into()),
        );
        notes.extend(interface.passed.iter().filter_map(|passed| match (&passed.spare, &passed.passing) {
            (Some((spare, copies)), Passing::Slice(length)) => {
                Some(format!("`{spare}` is scratch memory for {copies} * {length} elements."))
            }
            _ => None,
        }));
        let notes = notes
            .iter()
            .filter(|note| !note.is_empty())
            .map(|note| format!("/* {} */\n", names::remark(note)));
        let declaration = format!("{}CDSL_KERNEL {};\n", String::from_iter(notes), interface.prototype());
        self.declarations.push((item.map(|item| item.span), declaration));
        self.declarations.sort();
    }
}

/// It needs no guard: all that it defines has its own.
impl fmt::Display for Header {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let declarations = Vec::from_iter(self.declarations.iter().map(|(_, text)| text.as_str())).join("\n");
        write!(
            formatter,
            "{HEADING}{}. */\n\n{COMMON}\n{}{declarations}",
            self.file,
            self.types.definitions()
        )
    }
}
