//! The built-in functions, as the manual's table describes them.

use super::symbol::{Kind, Symbol};
use crate::sema::builtin_names;

const MANUAL: &str = include_str!("../../docs/language.md");

pub(super) fn builtins() -> impl Iterator<Item = Symbol> {
    let table = MANUAL.lines().skip_while(|line| *line != "## Built-in functions").skip(1);
    let rows: Vec<(&str, &str)> = (table.take_while(|line| !line.starts_with("## ")))
        .filter_map(|line| line.strip_prefix('|')?.strip_suffix('|')?.split_once('|'))
        .collect();
    builtin_names().map(move |name| {
        let described = rows.iter().filter_map(|(forms, gives)| {
            let form = forms.split('`').find(|form| form.split(['(', ':']).next() == Some(name))?;
            Some((form, gives.trim()))
        });
        let (forms, results): (Vec<&str>, Vec<&str>) = described.unzip();
        let kind = if forms == [name] { Kind::Constant } else { Kind::Function };
        let documentation = format!("Gives {}.", results.join("; or "));
        Symbol { documentation, ..Symbol::new(name, kind, forms.join("\n")) }
    })
}
