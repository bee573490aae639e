//! Checks each definition when it is first needed, and remembers the outcome.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::functions::calls_too_deep;
use super::generics::Generic;
use super::modules::{Module, ModuleId};
use super::scope::{Frame, Meaning, Namespace, Scope};
use super::secrets::SecretFields;
use super::survey::Origin;
use super::tree::{Instance, InstanceId};
use super::{Checked, Checker, Entry};
use crate::data::{Field, Record, Type, Value};
use crate::diagnostics::{Code, Diagnostic, Limit, Span};
use crate::syntax::ast::{
    self, Alias, AliasDefinition, Constant, Enum, Function, GenericParameter, Name, Struct, Test,
};

/// All that is known of a program.
#[derive(Default)]
pub(crate) struct Definitions {
    pub(crate) instances: Vec<Instance>,
    pub(crate) kernels: Vec<Entry>,
    pub(crate) tests: Vec<Entry>,
    pub(crate) target: Option<Name>,
    pub(super) modules: Vec<Module>,
    pub(super) items: Vec<Definition>,
    /// The `Self` of each `impl` block.
    pub(super) owners: Vec<Definition>,
    /// What stands in all the `impl` blocks, by name.
    pub(super) members: FxHashMap<String, Vec<Definition>>,
    pub(super) broken_members: FxHashSet<String>,
    pub(super) secret_fields: SecretFields,
    /// The structs and enums, by the name in the type, which is unique: the span of its definition's name, and its arguments.
    pub(super) structs: FxHashMap<String, Key>,
    /// Each valid field, with the first name that it was given.
    pub(super) fields: FxHashMap<Arc<Field>, String>,
    /// The structs whose field each name was found to be.
    pub(super) used_fields: FxHashMap<Span, Vec<Arc<Record>>>,
    /// The members and variants that each name was found to be.
    pub(super) used_members: FxHashMap<Span, Vec<Span>>,
    /// What each name in a `use` stands for.
    pub(super) imports: FxHashMap<Span, Origin>,
    outcomes: Outcomes,
    generic_instances: usize,
}

impl Definitions {
    /// The value of the constant that is named at `name`, if it has been needed.
    pub(crate) fn constant(&self, name: Span) -> Option<&Value> {
        self.outcomes.constants.get(&(name, Vec::new()))?.as_deref().ok()
    }
}

#[derive(Clone)]
pub(super) struct Definition {
    pub(super) syntax: Syntax,
    pub(super) home: Home,
    pub(super) public: bool,
    pub(super) owner: Option<Owner>,
}

/// The `impl` block that a definition stands in.
#[derive(Clone)]
pub(super) struct Owner {
    pub(super) alias: Arc<Alias>,
    /// The block's arguments, if the path to the definition gave them.
    pub(super) generics: Vec<Generic>,
}

impl Owner {
    pub(super) fn definition(&self, home: Home) -> Definition {
        Definition { syntax: Syntax::Alias(self.alias.clone()), home, public: false, owner: None }
    }
}

impl Definition {
    /// Those of its `impl` block, and then its own.
    pub(super) fn generics(&self) -> Vec<&GenericParameter> {
        self.owner.iter().flat_map(|owner| &owner.alias.generics).chain(self.syntax.generics()).collect()
    }
}

#[derive(Clone)]
pub(super) enum Syntax {
    Function(Arc<Function>),
    Constant(Arc<Constant>),
    Struct(Arc<Struct>),
    Enum(Arc<Enum>),
    Alias(Arc<Alias>),
    Test(Arc<Test>),
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Home {
    Module(ModuleId),
    /// A position among the scopes of the current frame. The next scope holds the block's variables.
    Block(usize),
}

pub(super) type Key = (Span, Vec<Generic>);
type Memory<T> = FxHashMap<Key, Checked<T>>;

#[derive(Default)]
pub(super) struct Outcomes {
    types: Memory<Type>,
    constants: Memory<Arc<Value>>,
    functions: Memory<InstanceId>,
}

/// A definition that is being checked.
pub(super) struct Active {
    /// With its generic arguments.
    pub(super) name: String,
    pub(super) used_at: Span,
    pub(super) is_generic: bool,
    defined_at: Span,
    is_function: bool,
}

impl Active {
    fn of(Definition { syntax, .. }: &Definition, used_at: Span) -> Active {
        let (name, is_function) = (syntax.name(), matches!(syntax, Syntax::Function(_)));
        Active { name: name.text.clone(), used_at, is_generic: false, defined_at: name.span, is_function }
    }
}

impl Syntax {
    pub(super) fn name(&self) -> &Name {
        match self {
            Syntax::Function(function) => &function.name,
            Syntax::Constant(constant) => &constant.name,
            Syntax::Struct(declared) => &declared.name,
            Syntax::Enum(declared) => &declared.name,
            Syntax::Alias(alias) => &alias.name,
            Syntax::Test(test) => &test.name,
        }
    }

    pub(super) fn namespace(&self) -> Option<Namespace> {
        match self {
            Syntax::Constant(constant) if constant.name.text == "_" => None,
            Syntax::Function(_) | Syntax::Constant(_) => Some(Namespace::Value),
            Syntax::Struct(_) | Syntax::Enum(_) | Syntax::Alias(_) => Some(Namespace::Type),
            Syntax::Test(_) => None,
        }
    }

    /// The type that an alias stands for, unless it makes a field.
    pub(super) fn aliased(&self) -> Option<&ast::Type> {
        match self {
            Syntax::Alias(alias) if let AliasDefinition::Type(ty) = &alias.definition => Some(ty),
            _ => None,
        }
    }

    pub(super) fn generics(&self) -> &[GenericParameter] {
        match self {
            Syntax::Function(function) => &function.generics,
            Syntax::Struct(declared) => &declared.generics,
            Syntax::Alias(alias) => &alias.generics,
            Syntax::Constant(_) | Syntax::Enum(_) | Syntax::Test(_) => &[],
        }
    }
}

impl Checker<'_> {
    /// Checks every definition that needs no arguments. The library's are left until they are used.
    pub(super) fn check_everything(&mut self) {
        let own = |all: &[Definition]| {
            let is_library =
                |id: ModuleId| id != ModuleId::ROOT && self.definitions.modules[id.0].is_library();
            Vec::from_iter(
                all.iter().filter(|it| !matches!(it.home, Home::Module(id) if is_library(id))).cloned(),
            )
        };
        let (owners, items) = (own(&self.definitions.owners), own(&self.definitions.items));
        owners.iter().for_each(|owner| _ = self.check_owner(owner));
        for definition in items {
            let is_root = definition.home == Home::Module(ModuleId::ROOT) && definition.owner.is_none();
            let Some(instance) = self.check_definition(&definition).filter(|_| is_root) else { continue };
            let entry = Entry { name: definition.syntax.name().text.clone(), instance, should_trap: None };
            match definition.syntax {
                Syntax::Test(test) => self
                    .definitions
                    .tests
                    .push(Entry { should_trap: test.should_trap.then_some(test.name.span), ..entry }),
                _ if definition.public => self.definitions.kernels.push(entry),
                _ => continue,
            }
            self.refuse_compile_time_calls(instance);
        }
    }

    /// Checks a definition that need not be used, and gives its code if it has any.
    pub(super) fn check_definition(&mut self, definition: &Definition) -> Option<InstanceId> {
        let span = definition.syntax.name().span;
        match &definition.syntax {
            _ if !definition.generics().is_empty() => {
                _ = self.distinct(definition.generics().iter().map(|parameter| &parameter.name));
            }
            Syntax::Function(_) | Syntax::Test(_) => return self.instance(definition, Vec::new(), span).ok(),
            Syntax::Constant(constant) => _ = self.constant_value(definition, constant, Vec::new(), span),
            Syntax::Struct(_) | Syntax::Enum(_) | Syntax::Alias(_) => {
                _ = self.defined_type(definition, Vec::new(), span)
            }
        }
        None
    }

    pub(super) fn instance(
        &mut self,
        definition: &Definition,
        generics: Vec<Generic>,
        at: Span,
    ) -> Checked<InstanceId> {
        self.remembered(
            |outcomes| &mut outcomes.functions,
            definition,
            generics,
            at,
            |this, name| match &definition.syntax {
                Syntax::Function(function) => this.function(function, name),
                Syntax::Test(test) => this.test(test),
                _ => unreachable!("only functions and tests have code"),
            },
        )
    }

    pub(super) fn constant_value(
        &mut self,
        definition: &Definition,
        constant: &Constant,
        generics: Vec<Generic>,
        at: Span,
    ) -> Checked<Arc<Value>> {
        self.remembered(
            |outcomes| &mut outcomes.constants,
            definition,
            generics,
            at,
            |this, _| {
                let ty = this.value_type(&constant.ty);
                let draft = this.constant_draft(&constant.value, "a constant's value")?;
                this.evaluate_as(draft, &ty?)
            },
        )
    }

    pub(super) fn defined_type(
        &mut self,
        definition: &Definition,
        generics: Vec<Generic>,
        at: Span,
    ) -> Checked<Type> {
        let key = (definition.syntax.name().span, generics.clone());
        self.remembered(
            |outcomes| &mut outcomes.types,
            definition,
            generics,
            at,
            |this, name| match &definition.syntax {
                Syntax::Struct(declared) => this.struct_type(declared, name, key),
                Syntax::Enum(declared) => this.enum_type(declared, name, key),
                Syntax::Alias(alias) => this.alias_type(alias),
                _ => unreachable!("only structs, enums and aliases are types"),
            },
        )
    }

    fn remembered<T: Clone>(
        &mut self,
        memory: fn(&mut Outcomes) -> &mut Memory<T>,
        definition: &Definition,
        generics: Vec<Generic>,
        used_at: Span,
        check: impl FnOnce(&mut Self, String) -> Checked<T>,
    ) -> Checked<T> {
        let key = (definition.syntax.name().span, generics);
        if let Some(outcome) = memory(self.outcomes(definition.home)).get(&key) {
            return outcome.clone();
        }
        let name = self.instance_name(definition, &key.1);
        let active =
            Active { name: name.clone(), is_generic: !key.1.is_empty(), ..Active::of(definition, used_at) };
        let outcome = self.activate(active, |this| {
            this.within(definition, &key.1, |this| this.deeper(used_at, |this| check(this, name)))
        })?;
        memory(self.outcomes(definition.home)).insert(key, outcome.clone());
        outcome
    }

    fn outcomes(&mut self, home: Home) -> &mut Outcomes {
        match home {
            Home::Module(_) => &mut self.definitions.outcomes,
            Home::Block(scope) => &mut self.frame.scopes[scope].outcomes,
        }
    }

    /// Does `work`, which looks into `definition` without checking it.
    pub(super) fn unless_cyclic(
        &mut self,
        definition: &Definition,
        used_at: Span,
        work: impl FnOnce(&mut Self),
    ) -> Checked<()> {
        self.activate(Active::of(definition, used_at), work)
    }

    fn activate<T>(&mut self, next: Active, work: impl FnOnce(&mut Self) -> T) -> Checked<T> {
        self.admit(&next)?;
        self.active.push(next);
        let outcome = work(self);
        self.active.pop();
        Ok(outcome)
    }

    /// Refuses a definition that waits for itself, one call too deep, or one instance too many.
    fn admit(&mut self, next: &Active) -> Checked<()> {
        if let Some(first) = self.active.iter().position(|active| active.defined_at == next.defined_at) {
            return self.fail(cycle(&self.active[first..], next));
        }
        if self.active.iter().rev().take_while(|active| active.is_function).count() > Limit::Nesting.maximum()
            && next.is_function
        {
            return self.fail(calls_too_deep(next.used_at));
        }
        if !next.is_generic {
            return Ok(());
        }
        self.definitions.generic_instances += 1;
        if self.definitions.generic_instances > Limit::GenericInstances.maximum() {
            return self.fail(Limit::GenericInstances.exceeded(next.used_at));
        }
        Ok(())
    }

    /// Does `work` with the names that `definition` sees, and as many of its generic parameters as are given.
    pub(super) fn within<T>(
        &mut self,
        definition: &Definition,
        generics: &[Generic],
        work: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let mut scope = Scope::of_generics(&definition.generics(), generics);
        if let Some(owner) = &definition.owner {
            let generics = generics.iter().take(owner.alias.generics.len()).cloned().collect();
            scope.insert(
                Namespace::Type,
                &owner.alias.name,
                Meaning::Own(owner.definition(definition.home), generics),
            );
        }
        match definition.home {
            Home::Module(module) => {
                let outer = std::mem::replace(&mut self.frame, Frame::new(module, scope));
                let outcome = work(self);
                self.frame = outer;
                outcome
            }
            Home::Block(home) => {
                let hidden = self.frame.scopes.split_off(home + 2);
                let outcome = self.scoped(scope, work);
                self.frame.scopes.extend(hidden);
                outcome
            }
        }
    }

    /// Does `work` one level further down, unless the stack might not hold it.
    pub(super) fn deeper<T>(&mut self, span: Span, work: impl FnOnce(&mut Self) -> Checked<T>) -> Checked<T> {
        if self.depth > Limit::TreeHeight.maximum() {
            return self.fail(Limit::TreeHeight.exceeded(span));
        }
        self.depth += 1;
        let outcome = work(self);
        self.depth -= 1;
        outcome
    }

    /// `aes::cipher<u8, 4>`; the root module's names stand bare.
    fn instance_name(&self, definition: &Definition, generics: &[Generic]) -> String {
        let mut name = definition.syntax.name().text.clone();
        if let Some(Owner { alias, .. }) = &definition.owner {
            let written = self.sources.snippet(alias.name.span);
            let end = written.find('<').filter(|_| !alias.generics.is_empty()).unwrap_or(written.len());
            name = format!("{}::{name}", String::from_iter(written[..end].split_whitespace()));
        }
        if let Home::Module(module @ ModuleId(1..)) = definition.home {
            name = format!("{}::{name}", self.definitions.modules[module.0].name.trim_start_matches("std::"));
        }
        if generics.is_empty() {
            return name;
        }
        let arguments: Vec<String> = generics.iter().map(|generic| self.show_generic(generic)).collect();
        format!("{name}<{}>", arguments.join(", "))
    }
}

fn cycle(waiting: &[Active], next: &Active) -> Diagnostic {
    let name = &waiting[0].name;
    let error = if waiting.iter().all(|active| active.is_function) {
        Diagnostic::new(Code::Recursion, format!("`{name}` calls itself"))
            .with_help("there is no recursion, so that a kernel's memory is known: use a loop")
    } else {
        Diagnostic::new(Code::CyclicDefinition, format!("`{name}` depends on itself"))
    };
    let names: Vec<&str> = waiting.iter().chain([next]).map(|active| active.name.as_str()).collect();
    let error = error
        .with_label(next.used_at, "this closes the cycle")
        .with_note(format!("the cycle is {}", names.join(" -> ")));
    waiting.windows(2).take(4).fold(error, |error, pair| {
        error.with_label(pair[1].used_at, format!("`{}` uses `{}`", pair[0].name, pair[1].name))
    })
}
