//! An exploration as text, as CSV and as JSON.

use std::fmt;

use serde_json::{Map, Value, json};

use super::resources::Resources;
use super::{Exploration, Row};
use crate::diagnostics::Diagnostic;
use crate::driver::Figures;

/// What is told of each run.
const FIGURES: [&str; 7] =
    ["cycles", "lower_bound", "bound_by", "schedule_bound", "schedule_bound_by", "bundles", "spills"];

pub const MEANING_OF_PARETO: &str = "no other variant is better in cycles or area without being worse in one";

fn figures(run: &Result<Figures, Diagnostic>) -> [Value; 7] {
    let Ok(Figures { cycles, lower_bound: Some(floor), schedule_bound: Some(bound), size, .. }) = run else {
        return Default::default();
    };
    [
        json!(cycles),
        json!(floor.cycles),
        json!(floor.cause),
        json!(bound.cycles),
        json!(bound.cause),
        json!(size.bundles),
        json!(size.spills),
    ]
}

fn totals(row: &Row) -> [Value; 4] {
    row.resources.as_ref().map(|resources| resources.totals.map(Value::from)).unwrap_or_default()
}

fn cell(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        other => other.to_string(),
    }
}

impl Exploration {
    pub fn to_json(&self) -> Value {
        let reason = |error: Option<&Diagnostic>| error.map(|error| error.message.clone());
        let variants = self.rows.iter().zip(1..).map(|(row, number)| {
            let runs = self.kernels.iter().zip(&row.runs).map(|(name, run)| {
                let mut fields = object(FIGURES, figures(run));
                fields.insert("error".to_owned(), reason(run.as_ref().err()).into());
                (name.clone(), fields.into())
            });
            let values =
                row.values.iter().map(|text| serde_json::from_str(text).unwrap_or_else(|_| json!(text)));
            json!({
                "variant": number,
                "set": object(&self.keys, values),
                "cycles": row.cycles(),
                "area": row.area(),
                "pareto": row.is_pareto(),
                "beaten_by": row.beaten_by.map(|index| index + 1),
                "error": reason(row.error()),
                "resources": row.resources.as_ref().map(|_| object(Resources::TOTALS, totals(row))),
                "kernels": Map::from_iter(runs),
            })
        });
        json!({ "variants": Value::from_iter(variants) })
    }

    /// A record for each kernel on each variant.
    pub fn to_csv(&self) -> String {
        let mut writer = csv::Writer::from_writer(Vec::new());
        let mut write = |cells: Vec<String>| {
            writer.write_record(cells.into_iter().map(inert)).expect("writing to memory cannot fail");
        };
        let totals_heads = Resources::TOTALS.map(|name| format!("total_{name}"));
        let keys = self.keys.iter().map(String::as_str);
        let heads = ["variant"].into_iter().chain(keys).chain(["kernel"]).chain(FIGURES);
        let heads = heads.chain(totals_heads.iter().map(String::as_str)).chain([
            "pareto",
            "beaten_by",
            "error",
            "area",
        ]);
        write(heads.map(str::to_owned).collect());
        for (row, number) in self.rows.iter().zip(1..) {
            for (name, run) in self.kernels.iter().zip(&row.runs) {
                let values = row.values.iter().chain([name]).map(|text| json!(text));
                let error = run.as_ref().err().map(|error| &error.message);
                let standing = [
                    json!(row.is_pareto()),
                    json!(row.beaten_by.map(|index| index + 1)),
                    json!(error),
                    json!(row.area()),
                ];
                let cells = [json!(number)].into_iter().chain(values).chain(figures(run)).chain(totals(row));
                write(cells.chain(standing).map(|value| cell(&value)).collect());
            }
        }
        String::from_utf8(writer.into_inner().expect("writing to memory cannot fail"))
            .expect("the cells are text")
    }

    /// The columns that tell the variants apart, with their heads first: the number, the varied keys, the
    /// totals that differ and are not just a key again, and the area.
    pub(super) fn naming_columns(&self) -> Vec<Vec<String>> {
        let mut columns = vec![self.column("#", |index, _| (index + 1).to_string())];
        for (position, key) in self.keys.iter().enumerate() {
            columns.push(self.column(key, |_, row| row.values[position].clone()));
        }
        for (position, name) in Resources::TOTALS.iter().enumerate() {
            let column = self.column(&name.replace('_', " "), |_, row| cell(&totals(row)[position]));
            let filled = || column.iter().enumerate().skip(1).filter(|(_, text)| !text.is_empty());
            let differs = filled().zip(filled().skip(1)).any(|(a, b)| a.1 != b.1);
            let repeats = |other: &Vec<String>| filled().all(|(index, text)| other[index] == *text);
            if differs && !columns[1..].iter().any(repeats) {
                columns.push(column);
            }
        }
        columns.push(self.column("area", |_, row| cell(&json!(row.area()))));
        columns
    }

    fn column(&self, head: &str, text: impl Fn(usize, &Row) -> String) -> Vec<String> {
        let cells = self.rows.iter().enumerate().map(|(index, row)| text(index, row));
        std::iter::once(head.to_owned())
            .chain(cells)
            .map(|text| text.replace(char::is_control, " "))
            .collect()
    }

    fn standing(&self, row: &Row) -> String {
        let failed =
            self.kernels.iter().zip(&row.runs).find_map(|(name, run)| Some((name, run.as_ref().err()?)));
        match (failed, row.beaten_by) {
            (Some((_, error)), _) if self.kernels.len() == 1 || row.resources.is_none() => {
                error.message.clone()
            }
            (Some((name, error)), _) => format!("{name}: {}", error.message),
            (None, Some(other)) => format!("beaten by {}", other + 1),
            (None, None) => "* Pareto".to_owned(),
        }
    }
}

impl fmt::Display for Exploration {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let mut columns = self.naming_columns();
        let figure = |head: &str, kernel: usize, position: usize| {
            self.column(head, |_, row| cell(&figures(&row.runs[kernel])[position]))
        };
        if self.kernels.len() == 1 {
            let heads = FIGURES.iter().enumerate();
            columns.extend(heads.map(|(position, head)| figure(&head.replace('_', " "), 0, position)));
        } else {
            columns.extend(self.kernels.iter().enumerate().map(|(kernel, name)| figure(name, kernel, 0)));
        }
        let standings = self.column("", |_, row| self.standing(row));
        let widths: Vec<usize> = columns.iter().map(|column| width(column)).collect();
        for (index, standing) in standings.iter().enumerate() {
            let cells =
                columns.iter().zip(&widths).map(|(column, width)| format!("{:>width$}  ", column[index]));
            writeln!(formatter, "{}", (cells.collect::<String>() + standing).trim_end())?;
        }
        writeln!(formatter, "\n* {MEANING_OF_PARETO}")
    }
}

/// In characters.
pub fn width(column: &[String]) -> usize {
    column.iter().map(|text| text.chars().count()).max().unwrap_or(0)
}

fn object(
    keys: impl IntoIterator<Item: ToString>,
    values: impl IntoIterator<Item = Value>,
) -> Map<String, Value> {
    keys.into_iter().map(|key| key.to_string()).zip(values).collect()
}

/// A spreadsheet would run text that starts like a formula.
fn inert(text: String) -> String {
    let is_formula = text.starts_with(['=', '+', '-', '@', '\t', '\r']) && text.parse::<i64>().is_err();
    if is_formula { format!("'{text}") } else { text }
}
