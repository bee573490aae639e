//! Expands what neither C nor a helper does in one step. No expansion branches on its operands.
//!
//! Afterwards field elements are words, a shift's count has 32 bits and fits the type that holds the word, both factors
//! of any product have its type, and only words are selected. Long expansions become functions.

mod fields;
mod floats;
mod tables;
mod words;

use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

use crate::diagnostics::Span;
use crate::ir::{BlockId, Builder, Data, Exit, Function, FunctionId, Module, Op, Type, Value};
use crate::opt::{self, Globals, Parts, Simplifier, Translation};

/// An operation with the types of its arguments and of its result.
type Signature = (Op, Vec<Type>, Type);

/// What lasts from one function to the next.
struct Additions {
    has_secrets: bool,
    data: Vec<Data>,
    first_subroutine: usize,
    subroutines: Vec<Function>,
    known: FxHashMap<Signature, FunctionId>,
}

struct Expander<'a, 'g> {
    new: &'a mut Simplifier<'g>,
    additions: &'a mut Additions,
}

pub fn expand(module: &mut Module, has_secrets: bool) {
    let globals = Globals::of(module);
    let mut additions = Additions {
        has_secrets,
        data: std::mem::take(&mut module.data),
        first_subroutine: module.functions.len(),
        subroutines: Vec::new(),
        known: FxHashMap::default(),
    };
    for id in module.callees_first() {
        let mut function = opt::rewrite(module.function(id), &globals, &mut additions);
        opt::tidy(&mut function, &globals);
        module.functions[id.index()] = function;
    }
    module.data = additions.data;
    module.functions.extend(additions.subroutines);
}

fn as_word(ty: Type) -> Type {
    if ty.field().is_some() { Type::word(ty.bits()) } else { ty }
}

impl Translation for Additions {
    fn types(&self, ty: Type) -> SmallVec<[Type; 2]> {
        smallvec![as_word(ty)]
    }

    fn instruction(
        &mut self,
        new: &mut Simplifier,
        old: &Function,
        value: Value,
        arguments: &[&[Value]],
    ) -> Parts {
        let arguments = arguments.concat();
        smallvec![Expander { new, additions: self }.emit(old[value].op.clone(), &arguments, old[value].ty)]
    }
}

impl Builder for Expander<'_, '_> {
    fn function(&self) -> &Function {
        self.new.function()
    }

    fn function_mut(&mut self) -> &mut Function {
        self.new.function_mut()
    }

    fn position(&self) -> (BlockId, Span) {
        self.new.position()
    }

    fn emit(&mut self, op: Op, arguments: &[Value], ty: Type) -> Value {
        let expanded = match ty.field() {
            Some(field) => self.in_field(&op, arguments, field, ty),
            None if ty.is_float() || arguments.iter().any(|&argument| self.ty(argument).is_float()) => {
                self.on_floats(&op, arguments, ty)
            }
            None => self.on_words(&op, arguments, ty),
        };
        expanded.unwrap_or_else(|| self.new.emit(op, arguments, as_word(ty)))
    }
}

impl Expander<'_, '_> {
    /// Calls the function that does `op`, which `body` builds from its parameters when it is first needed.
    fn outlined(
        &mut self,
        name: &str,
        (op, arguments, ty): (&Op, &[Value], Type),
        body: impl FnOnce(&mut Expander, &[Value]) -> Value,
    ) -> Value {
        let types: Vec<Type> = arguments.iter().map(|&argument| self.ty(argument)).collect();
        let (signature, results) = ((op.clone(), types, ty), [as_word(ty)]);
        if !self.additions.known.contains_key(&signature) {
            // Its code belongs to no line of the source.
            let span = Span { file: crate::diagnostics::FileId(u32::MAX), ..Span::default() };
            let shell =
                Function { name: name.to_owned(), span, results: results.into(), ..Function::default() };
            let mut new = Simplifier::new(shell, self.new.globals);
            let parameters: Vec<_> =
                signature.1.iter().map(|&ty| new.add_parameter(Function::ENTRY, ty)).collect();
            let result = body(&mut Expander { new: &mut new, additions: self.additions }, &parameters);
            new.exit(Exit::Return(vec![result]));
            let id = self.additions.first_subroutine + self.additions.subroutines.len();
            self.additions.subroutines.push(new.finish());
            self.additions.known.insert(signature.clone(), id.into());
        }
        self.new.call(self.additions.known[&signature], arguments, &results)[0]
    }

    fn word(&mut self, bits: u32, value: impl Into<dashu_int::UBig>) -> Value {
        self.constant(Type::word(bits), value)
    }

    /// `op` on two words that are first cut or extended to `bits`.
    fn at_width(&mut self, bits: u32, op: Op, a: Value, b: Value) -> Value {
        let [a, b] = [a, b].map(|side| self.resize(side, bits));
        self.binary(op, a, b)
    }

    /// The bits up to the highest that may be one.
    fn significant(&self, value: Value) -> u32 {
        crate::data::bits::length(self.new.possible(value))
    }

    fn top_bit(&mut self, value: Value) -> Value {
        self.extract(value, self.bits(value) - 1, 1)
    }
}
