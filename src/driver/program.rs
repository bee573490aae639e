//! What commands ask of a checked program: a kernel by its name, and the values of expressions.

use std::collections::BTreeMap;

use crate::data::{Parameter, Signature, Type, Value};
use crate::diagnostics::{Code, Diagnostic, FileId, Sources, listed, suggestion};
use crate::front::{self, Entry, NoFiles, Program, Wanted};
use crate::ir::Module;
use crate::machine::is_identifier;
use crate::protect;

/// Diagnostics that ended some work; at least one is an error.
#[derive(Debug)]
pub struct Errors(pub Vec<Diagnostic>);

impl Errors {
    /// That of the first error.
    pub fn code(&self) -> Code {
        self.0.iter().find(|diagnostic| diagnostic.is_error()).map_or(Code::CompilerFault, |error| error.code)
    }
}

impl From<Diagnostic> for Errors {
    fn from(error: Diagnostic) -> Errors {
        Errors(vec![error])
    }
}

/// Adds the module that a name such as `std::aes` stands for. Any other name gives `None`.
pub fn library_module(name: &str, sources: &mut Sources) -> Option<Result<FileId, Diagnostic>> {
    let module = name.strip_prefix("std::")?;
    Some(match front::library().iter().find(|(known, _)| *known == module) {
        Some((_, text)) => Ok(sources.add(name, text)),
        None => Err(Diagnostic::new(Code::ModuleNotFound, format!("the library has no module `{module}`"))
            .with_help(suggestion(module, front::library().iter().map(|(known, _)| *known)))),
    })
}

impl Program {
    /// A program that declares only the structs and enums of a signature, for arguments that have no source to refer to.
    /// It is empty if the language cannot spell one of them.
    pub fn for_signature(signature: &Signature, sources: &mut Sources) -> Program {
        let mut structs = BTreeMap::new();
        signature.parameters.iter().for_each(|parameter| declare_structs(&parameter.ty, &mut structs));
        let root = sources.add("the kernel's types", &structs.into_values().collect::<String>());
        Program::check(root, sources, &NoFiles).0.unwrap_or_default()
    }

    /// The kernel of that name, or else the only one.
    pub fn kernel(&self, name: Option<&str>) -> Result<Module, Diagnostic> {
        self.entry(name).map(|entry| self.lower(entry))
    }

    /// For C, the kernels of these names, or else all. Those with secrets share a module, and so do those without; one
    /// that is protected has its own.
    pub fn library(&self, names: &[&str], protect: protect::Options) -> Result<Vec<Module>, Diagnostic> {
        let named = names.iter().map(|name| self.entry(Some(name))).collect::<Result<Vec<_>, _>>()?;
        if self.kernels().is_empty() {
            self.entry(None)?;
        }
        let is_wanted = |kernel: &&Entry| named.is_empty() || named.iter().any(|it| it.name == kernel.name);
        let (mut modules, mut shared) = (Vec::new(), [Vec::new(), Vec::new()]);
        for kernel in self.kernels().iter().filter(is_wanted) {
            match self.lower(kernel) {
                module if protect.cover(&module) => modules.push(module),
                module => shared[usize::from(module.has_secrets())].push(kernel),
            }
        }
        if modules.is_empty() {
            let what = if let [only] = &shared.concat()[..] {
                format!("`{}`", only.name)
            } else {
                "these kernels".to_owned()
            };
            protect.refuse_in_vain(&what)?;
        }
        modules.extend(shared.iter().filter(|all| !all.is_empty()).map(|all| self.lower_together(all)));
        Ok(modules)
    }

    pub fn entry(&self, name: Option<&str>) -> Result<&Entry, Diagnostic> {
        let names = self.kernels().iter().map(|kernel| kernel.name.as_str());
        match (name, self.kernels()) {
            (_, []) => Err(Diagnostic::new(Code::NoKernel, "the program has no kernel")
                .with_help("a kernel is a `pub fn` with no generic parameters")),
            (None, [only]) => Ok(only),
            (None, _) => Err(Diagnostic::new(Code::WrongUsage, "the program has several kernels").with_help(
                format!("choose with `--entry`: {}", listed(names.map(|name| format!("`{name}`")), "or")),
            )),
            (Some(name), kernels) => match kernels.iter().find(|kernel| kernel.name == name) {
                Some(kernel) => Ok(kernel),
                None => Err(Diagnostic::new(Code::WrongUsage, format!("there is no kernel `{name}`"))
                    .with_help(suggestion(name, names))),
            },
        }
    }

    pub fn constant(&mut self, expression: &str, sources: &mut Sources) -> Result<Value, Errors> {
        self.evaluate(sources.add("the expression", expression), Wanted::Any, sources).map_err(Errors)
    }

    pub fn argument(
        &mut self,
        expression: &str,
        parameter: &Parameter,
        sources: &mut Sources,
    ) -> Result<Value, Errors> {
        let wanted = if parameter.mode.is_slice() {
            Wanted::Elements(&parameter.ty)
        } else {
            Wanted::Type(&parameter.ty)
        };
        self.evaluate(sources.add(format!("the value of `{}`", parameter.name), expression), wanted, sources)
            .map_err(Errors)
    }
}

/// Adds the declaration of each struct within a type, by its name.
fn declare_structs<'a>(ty: &'a Type, structs: &mut BTreeMap<&'a str, String>) {
    match ty {
        Type::Array(element, _) => declare_structs(element, structs),
        Type::Record(record) => {
            record.members.iter().for_each(|member| declare_structs(&member.ty, structs));
            if let Some(name) = record.name.as_deref().filter(|name| is_identifier(name)) {
                let members: Vec<_> =
                    record.members.iter().map(|member| format!("{}: {}", member.name, member.ty)).collect();
                structs.insert(name, format!("struct {name} {{ {} }}\n", members.join(", ")));
            }
        }
        Type::Enum(enumeration) if is_identifier(&enumeration.name) => {
            structs.insert(
                &enumeration.name,
                format!("enum {} {}\n", enumeration.name, enumeration.body(str::to_owned)),
            );
        }
        _ => {}
    }
}
