//! `--vary KEY=A,B,C`, and the combinations of several.

use std::str::FromStr;

use crate::diagnostics::{Code, Diagnostic};

const MOST_VARIANTS: usize = 4096;

#[derive(Clone)]
pub struct Axis {
    pub key: String,
    /// Distinct, and at least one.
    values: Vec<String>,
}

impl FromStr for Axis {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Axis, Self::Err> {
        let usage = "expected KEY=A,B,C, as in files.drf.registers=8,16,32";
        let (key, list) = text.split_once('=').ok_or(usage)?;
        let mut values = Vec::new();
        for value in split(list).map(|value| value.trim().to_owned()) {
            if !value.is_empty() && !values.contains(&value) {
                values.push(value);
            }
        }
        if key.trim().is_empty() || values.is_empty() {
            return Err(usage);
        }
        Ok(Axis { key: key.trim().to_owned(), values })
    }
}

/// At the commas that are outside TOML's brackets and quotes.
fn split(list: &str) -> impl Iterator<Item = &str> {
    let (mut depth, mut quote) = (0, None);
    list.split(move |letter| {
        match (letter, quote) {
            ('"' | '\'', None) => quote = Some(letter),
            (_, Some(open)) if letter == open => quote = None,
            ('[' | '{', None) => depth += 1,
            (']' | '}', None) => depth -= 1,
            _ => {}
        }
        letter == ',' && depth == 0 && quote.is_none()
    })
}

/// Each way to take one value of each axis. The last axis changes fastest.
pub fn combinations(axes: &[Axis]) -> Result<Vec<Vec<String>>, Diagnostic> {
    let mut all = vec![Vec::new()];
    for (index, Axis { key, values }) in axes.iter().enumerate() {
        if axes[..index].iter().any(|earlier| earlier.key == *key) {
            let error = Diagnostic::new(Code::WrongUsage, format!("`{key}` is varied twice"));
            return Err(error.with_help("give all its values to one `--vary`, parted by commas"));
        }
        if all.len() * values.len() > MOST_VARIANTS {
            let error =
                Diagnostic::new(Code::WrongUsage, format!("there are more than {MOST_VARIANTS} variants"));
            return Err(error.with_help("vary fewer keys at once, or give them fewer values"));
        }
        let longer = all
            .iter()
            .flat_map(|start| values.iter().map(move |value| [start, &[value.clone()][..]].concat()));
        all = longer.collect();
    }
    Ok(all)
}
