//! A machine file with more instructions. It keeps its comments and its layout.

use toml_edit::{DocumentMut, Item, Table, TableLike, Value, value};

use super::source;
use crate::ir::Formula;
use crate::machine::Machine;

const UNIT: &str = "custom";

pub struct Row<'r> {
    pub name: &'r str,
    pub formula: &'r Formula,
    pub latency: u32,
}

/// `text` is that of the machine, without its overrides. Also gives the mnemonic and the source of each row.
pub fn with_rows(text: &str, machine: &Machine, rows: &[Row]) -> (String, Vec<(String, String)>) {
    let mut document: DocumentMut = text.parse().expect("the machine has loaded");
    for setting in &machine.overrides {
        let mut path = Vec::from_iter(setting.key.split('.'));
        let (key, written) = (
            path.pop().unwrap_or_default(),
            setting.value.parse().unwrap_or_else(|_| Value::from(&setting.value)),
        );
        *table(&mut document, &path).entry(key).or_insert(Item::None) = value(written);
    }
    if rows.is_empty() {
        return (document.to_string(), Vec::new());
    }
    // Assembly records the name, and must not be taken for that of a built-in machine.
    document["name"] = value(format!("{}_{UNIT}", machine.name));
    let unit = unused(UNIT, table(&mut document, &["units"]));
    add(table(&mut document, &["units"]), &unit, Table::from_iter([("count", 1)]));
    let mut added = Vec::new();
    for Row { name, formula, latency } in rows {
        let mnemonic = unused(&name.to_ascii_uppercase(), table(&mut document, &["operations"]));
        let text = source::print(formula, &mnemonic.to_ascii_lowercase());
        let keys: [(_, Value); 4] = [
            ("unit", unit.as_str().into()),
            ("latency", i64::from(*latency).into()),
            ("does", "function".into()),
            ("source", text.as_str().into()),
        ];
        add(table(&mut document, &["operations"]), &mnemonic, Table::from_iter(keys));
        added.push((mnemonic, text));
    }
    (document.to_string(), added)
}

fn table<'d>(document: &'d mut DocumentMut, path: &[&str]) -> &'d mut dyn TableLike {
    path.iter().fold(document.as_table_mut(), |table, name| {
        table
            .entry(name)
            .or_insert(toml_edit::table())
            .as_table_like_mut()
            .expect("the overrides have been applied before")
    })
}

fn add(table: &mut dyn TableLike, name: &str, row: Table) {
    table.insert(name, Item::Table(row));
}

fn unused(name: &str, table: &dyn TableLike) -> String {
    let mut names = [name.to_owned()].into_iter().chain((2..).map(|copy| format!("{name}_{copy}")));
    names.find(|name| !table.contains_key(name)).expect("there are enough")
}
