//! What `--target` and `--set` choose, and `cdsl targets`.

use std::path::Path;

use serde_json::json;

use super::console::Console;
use super::files;
use super::options::{TargetChoice, Targets};
use crate::diagnostics::{Code, Diagnostic, Sources};
use crate::driver::{Target, shipped_machine, unknown_target};
use crate::front::Program;
use crate::image::Encoding;
use crate::machine::{self, Machine};

impl TargetChoice {
    /// The default is the program's own `#![target(…)]`, if it has one.
    pub fn load_for(&self, program: &Program, sources: &mut Sources) -> Result<Target, Diagnostic> {
        let Some((name, span)) = program.target().filter(|_| self.target.is_none()) else {
            return self.load(Target::DEFAULT, sources);
        };
        self.load(name, sources).map_err(|error| match error.code {
            Code::UnknownTarget => error.with_label(span, "it is named here"),
            _ => error,
        })
    }

    /// `default` is the name of a built-in target, for when none is given.
    pub fn load(&self, default: &str, sources: &mut Sources) -> Result<Target, Diagnostic> {
        let Some(path) = &self.target else { return Target::named(default, &self.overrides, sources) };
        let name = path.to_string_lossy();
        if [Target::INTERPRETER, Target::NATIVE].contains(&&*name)
            || machine::shipped(&name).is_some()
            || is_bare_name(path)
        {
            return Target::named(&name, &self.overrides, sources);
        }
        let file = files::read_source(path, sources)?;
        Ok(Target::Machine(Box::new(Machine::load(sources, file, &self.overrides)?)))
    }
}

/// Whether a path that leads nowhere was more likely meant as the name of a built-in target.
fn is_bare_name(path: &Path) -> bool {
    !path.exists() && path.extension().is_none() && path.components().count() <= 1
}

pub fn targets(options: &Targets, console: Console, sources: &mut Sources) -> Result<(), Diagnostic> {
    let Some(name) = &options.name else { return list(console, sources) };
    if options.encoding {
        let target = TargetChoice { target: Some(name.into()), overrides: options.overrides.clone() }
            .load(name, sources)?;
        let encoding = Encoding::of(target.machine("`--encoding`")?);
        return console.answer(|| encoding.to_string(), || encoding.to_json());
    }
    let text = machine::shipped(name).ok_or_else(|| unknown_target(name))?;
    console.answer(|| text.to_owned(), || json!({ "name": name, "file": text }))
}

fn list(console: Console, sources: &mut Sources) -> Result<(), Diagnostic> {
    let mut rows = Vec::new();
    for (name, _) in machine::SHIPPED {
        rows.push((*name, shipped_machine(name, &[], sources)?.description));
    }
    rows.push((Target::INTERPRETER, "the reference interpreter: results, but no cycles".to_owned()));
    rows.push((Target::NATIVE, "this processor, through C and $CC: results, but no cycles".to_owned()));
    console.answer(
        || rows.iter().map(|(name, description)| format!("{name:<9} {description}\n")).collect(),
        || {
            rows.iter()
                .map(|(name, description)| json!({ "name": name, "description": description }))
                .collect()
        },
    )
}
