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

use rustc_hash::{FxHashMap, FxHashSet};

pub use self::data::has_padding;
use self::statements::Printer;
pub use self::text::{Lines, holder};
use super::Trap;
use super::helpers::Helpers;
use super::interface::{Interface, file_name};
use super::names::{self, Scope, Variables};
use super::secrets::Secrets;
use super::stack::Stack;
use crate::diagnostics::Sources;
use crate::ir::{Exit, Function, FunctionId, Module, Op, Value};

/// What the entry is called, behind the function that the header declares.
pub const KERNEL: &str = "Kernel";

/// What all the functions of a file share.
pub struct Unit<'a> {
    module: &'a Module,
    variables: Variables,
    sources: &'a Sources,
    /// Whether two pointer parameters may lead to memory that is written.
    pub shares_memory: bool,
    /// Each trap that reports itself, if they do.
    pub traps: Option<Vec<Trap>>,
    /// With secrets, every function also takes the place where the depth of the stack is noted.
    pub secrets: Option<Secrets>,
    pub stack: Stack,
    pub helpers: &'a Helpers,
    scope: Scope,
    tables: Vec<Option<String>>,
    conventions: FxHashMap<FunctionId, Convention>,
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
        let (scope, conventions) = Default::default();
        let tables = vec![None; module.data.len()];
        let mut unit = Unit {
            module,
            variables: Variables::of(module),
            helpers,
            sources,
            shares_memory: false,
            traps: None,
            secrets: None,
            stack,
            scope,
            tables,
            conventions,
        };
        for id in module.callees_first() {
            let convention = unit.convention(id);
            unit.conventions.insert(id, convention);
            let function = module.function(id);
            for (instruction, _) in
                function.instructions.iter().zip(function.use_counts()).filter(|(_, uses)| *uses > 0)
            {
                if let Op::Data(data) = instruction.op {
                    unit.tables[data.index()]
                        .get_or_insert_with(|| unit.scope.global(&module.data[data.index()].name));
                }
            }
        }
        unit
    }

    pub fn entry_can_trap(&self) -> bool {
        self.conventions[&self.module.entry].can_trap
    }

    /// Whether the kernel reads through its parameter at this position.
    pub fn entry_reads(&self, position: usize) -> bool {
        let entry = self.module.entry;
        self.conventions[&entry].read.contains(&self.module.function(entry).parameters()[position])
    }

    /// The size of the widest scalar.
    pub fn widest_bytes(&self) -> u32 {
        let functions = self.conventions.keys().map(|&id| self.module.function(id));
        let values = functions.flat_map(|function| function.placed().map(|value| function.bits(value)));
        8 * values.max().unwrap_or(0).div_ceil(64)
    }

    pub fn tables(&self, interface: &mut Interface) -> String {
        let named = self.tables.iter().zip(&self.module.data);
        named
            .filter_map(|(name, data)| {
                Some(data::table(name.as_ref()?, &data.value, interface, self.helpers))
            })
            .collect()
    }

    /// `with_vectors` has other forms of some functions, for processors with SIMD.
    pub fn functions(&mut self, with_vectors: &FxHashMap<FunctionId, Function>) -> String {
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

    fn convention(&mut self, id: FunctionId) -> Convention {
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
        let name =
            if id == self.module.entry { KERNEL.to_owned() } else { self.scope.global(&function.name) };
        Convention { name, can_trap, returns_result: !can_trap && function.results.len() == 1, written, read }
    }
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
