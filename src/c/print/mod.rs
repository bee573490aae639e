//! Writes expanded IR as C.
//!
//! A word of up to 32 bits is a `uint32_t`, one of up to 64 a `uint64_t`, and a wider one a struct of limbs,
//! always with zeros above its width. Every pointer is to bytes, and each access is a copy of bytes.

mod control;
mod data;
mod expressions;
mod gathers;
mod oblivious;
mod statements;
mod text;
mod vectors;

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

pub use self::data::has_padding;
use self::statements::Printer;
pub use self::text::{Lines, holder};
use super::entry::Entry;
use super::helpers::Helpers;
use super::interface::file_name;
use super::names::{self, Scope, Variables};
use super::part::Part;
use super::secrets::Secrets;
use super::stack::Stack;
use super::types::Types;
use super::{Path, Trap, fast};
use crate::data::Value as Constant;
use crate::diagnostics::Sources;
use crate::ir::{Data, Exit, Function, FunctionId, Module, Op, Type, Value};
use crate::protect::Scheme;

/// What all the functions of a file share, and those of the module that is being printed.
pub struct Unit<'a> {
    module: &'a Module,
    path: Path,
    has_sha: bool,
    variables: Variables,
    sources: &'a Sources,
    /// Whether two pointer parameters may lead to memory that is written.
    shares_memory: bool,
    /// Each trap that reports itself, if they do.
    pub traps: Option<Vec<Trap>>,
    /// With secrets, every function also takes the place where the depth of the stack is noted.
    secrets: Option<Secrets>,
    pub stack: Stack,
    pub helpers: &'a Helpers,
    scope: Scope,
    defined_tables: Vec<(Arc<Constant>, String)>,
    /// The names of those that the module uses.
    tables: Vec<Option<String>>,
    conventions: FxHashMap<FunctionId, Convention>,
}

/// What an entry knows of its kernel's function on one path.
pub struct Callee {
    pub name: String,
    pub can_trap: bool,
    /// For each parameter, whether it is read through.
    pub reads: Vec<bool>,
    /// The size of the widest scalar.
    pub widest_bytes: u32,
}

/// How a function is called.
struct Convention {
    name: String,
    /// It then returns a status.
    can_trap: bool,
    /// Whether it returns its one result. Otherwise each goes through a pointer.
    returns_result: bool,
    /// The parameters through which it writes.
    written: FxHashSet<Value>,
    read: FxHashSet<Value>,
}

impl<'a> Unit<'a> {
    pub fn new(module: &'a Module, sources: &'a Sources, helpers: &'a Helpers, stack: Stack) -> Unit<'a> {
        let (scope, conventions, tables, defined_tables) = Default::default();
        Unit {
            module,
            path: Path::Portable,
            has_sha: false,
            variables: Variables::of(module),
            helpers,
            sources,
            shares_memory: false,
            traps: None,
            secrets: None,
            stack,
            scope,
            defined_tables,
            tables,
            conventions,
        }
    }

    /// The functions of one form of a part, and the tables that the file does not have yet.
    pub fn print(
        &mut self,
        part: &Part,
        (path, module): (Path, &'a Module),
        entries: &[&Entry],
        types: &mut Types,
    ) -> String {
        let none = FxHashMap::default();
        let with_vectors = part.replicated.as_ref().map_or(&none, |replicated| &replicated.with_vectors);
        (self.module, self.path, self.variables) = (module, path, Variables::of(module));
        self.has_sha = part.fast.as_ref().is_some_and(|(_, features)| features & fast::SHA != 0);
        self.shares_memory = part.redundancy.as_ref().is_some_and(|plan| plan.scheme == Scheme::Eddi);
        let parameters = entries.iter().map(|entry| entry.may_be_secret());
        self.secrets = part.has_secrets.then(|| Secrets::of(module, with_vectors, parameters));
        (self.conventions, self.tables) = (FxHashMap::default(), vec![None; module.data.len()]);
        let mut text = String::new();
        for id in module.callees_first() {
            let (function, entry) =
                (module.function(id), module.entries().position(|(entry, _)| entry == id));
            let name = match entry {
                Some(at) => entries[at].name(if path == Path::Fast { "FastKernel" } else { "Kernel" }),
                None => self.scope.global(&function.name),
            };
            self.conventions.insert(id, self.convention(id, name));
            for (instruction, _) in
                function.instructions.iter().zip(function.use_counts()).filter(|(_, uses)| *uses > 0)
            {
                if let Op::Data(id) = instruction.op
                    && self.tables[id.index()].is_none()
                {
                    self.tables[id.index()] = Some(self.table(&module.data[id.index()], types, &mut text));
                }
            }
        }
        text += &self.functions(with_vectors);
        if path == Path::Fast {
            format!("#if {}\n{text}#endif\n\n", self.helpers.name("CDSL_FAST"))
        } else {
            text
        }
    }

    /// Gives its name, and adds to `text` its definition if it is new.
    fn table(&mut self, Data { name, value }: &Data, types: &mut Types, text: &mut String) -> String {
        if let Some((_, name)) = self.defined_tables.iter().find(|(known, _)| known == value) {
            return name.clone();
        }
        let name = self.scope.global(name);
        *text += &data::table(&name, value, types, self.helpers);
        self.defined_tables.push((value.clone(), name.clone()));
        name
    }

    /// For an entry of the module that was printed last.
    pub fn callee(&self, id: FunctionId) -> Callee {
        let Convention { name, can_trap, read, .. } = &self.conventions[&id];
        let functions = self.conventions.keys().map(|&id| self.module.function(id));
        let widths = functions.flat_map(|function| function.placed().map(|value| function.bits(value)));
        Callee {
            name: name.clone(),
            can_trap: *can_trap,
            reads: self
                .module
                .function(id)
                .parameters()
                .iter()
                .map(|parameter| read.contains(parameter))
                .collect(),
            widest_bytes: 8 * widths.max().unwrap_or(0).div_ceil(64),
        }
    }

    /// `with_vectors` has other forms of some functions, for processors with SIMD.
    fn functions(&mut self, with_vectors: &FxHashMap<FunctionId, Function>) -> String {
        let mut text = String::new();
        for id in self.module.callees_first() {
            let function = self.module.function(id);
            if self.sources.contains(function.span) {
                let file = file_name(self.sources.name(function.span.file));
                let line = self.sources.line_number(function.span);
                text +=
                    &format!("/* {} */\n", names::remark(&format!("{}, from {file}:{line}", function.name)));
            }
            let plain = Printer::print(self, id, function);
            text += &match with_vectors.get(&id) {
                Some(other) => {
                    self.helpers.name("CDSL_VECTORS");
                    format!("#if CDSL_VECTORS\n{}#else\n{plain}#endif\n\n", Printer::print(self, id, other))
                }
                None => plain + "\n",
            };
        }
        text
    }

    fn convention(&self, id: FunctionId, name: String) -> Convention {
        let function = self.module.function(id);
        let mut can_trap = function.blocks.iter().any(|block| matches!(block.exit, Exit::Trap(..)));
        let (mut written, mut read) = (FxHashSet::default(), FxHashSet::default());
        for value in function.placed() {
            match function.parts(value) {
                (Op::TrapIf(_), _) => can_trap = true,
                (&Op::Call(callee), arguments) => {
                    let convention = &self.conventions[&callee];
                    for (&argument, parameter) in
                        arguments.iter().zip(self.module.function(callee).parameters())
                    {
                        written.extend(convention.written.get(parameter).map(|_| origin(function, argument)));
                        read.extend(convention.read.get(parameter).map(|_| origin(function, argument)));
                    }
                    can_trap |= convention.can_trap;
                }
                _ => {
                    written.extend(function.pointers_written(value).map(|pointer| origin(function, pointer)));
                    read.extend(function.pointers_read(value).map(|pointer| origin(function, pointer)));
                }
            }
        }
        let returns_result = !can_trap && matches!(function.results[..], [only] if !goes_by_pointer(only));
        Convention { name, can_trap, returns_result, written, read }
    }
}

/// A compiler copies such a word in vectors, and those loads wait long for limbs that have just been stored.
fn goes_by_pointer(ty: Type) -> bool {
    ty.bits() > 128
}

/// The root of a pointer, past any barrier.
fn origin(function: &Function, pointer: Value) -> Value {
    let root = function.root(pointer);
    if matches!(function[root].op, Op::Intrinsic(_)) {
        origin(function, function[root].arguments[0])
    } else {
        root
    }
}
