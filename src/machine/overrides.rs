//! `--set KEY=VALUE`: edits the parsed TOML before it is given meaning, so any key can be set.
//!
//! An edited key or value gets a span past the end of the text, which says which override it came from.

use std::fmt;
use std::ops::Range;
use std::str::FromStr;

use serde::Deserialize;
use toml::Spanned;
use toml::de::{DeTable, DeValue, Deserializer};

use super::error::MachineError;
use super::file::{FORMAT, MachineFile};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Override {
    /// Dotted, as in `files.drf.registers`.
    pub key: String,
    /// A TOML value; anything else is taken as a string.
    pub value: String,
}

impl FromStr for Override {
    type Err = String;

    fn from_str(text: &str) -> Result<Override, String> {
        match text.split_once('=').map(|(key, value)| (key.trim(), value.trim())) {
            Some((key, value)) if !key.is_empty() && !value.is_empty() => {
                Ok(Override { key: key.to_owned(), value: value.to_owned() })
            }
            _ => Err("expected KEY=VALUE, as in files.drf.registers=16".to_owned()),
        }
    }
}

impl fmt::Display for Override {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}={}", self.key, self.value)
    }
}

/// As in `crypto4 --set clusters=2`.
pub fn describe(name: &str, overrides: &[Override]) -> String {
    let settings: String = overrides.iter().map(|setting| format!(" --set {setting}")).collect();
    format!("`{name}{settings}`")
}

pub fn read(text: &str, overrides: &[Override]) -> Result<MachineFile, MachineError> {
    let mut root = DeTable::parse(text)?;
    check_format(root.get_ref())?;
    // A file may leave this table out, and its keys can still be set.
    if root.get_ref().get("control").is_none() {
        root.get_mut()
            .insert(Spanned::new(0..0, "control".into()), Spanned::new(0..0, DeValue::Table(DeTable::new())));
    }
    for (index, setting) in overrides.iter().enumerate() {
        let start = text.len() + 1 + index;
        apply(root.get_mut(), setting, start..start)?;
    }
    check_format(root.get_ref())?;
    Ok(MachineFile::deserialize(Deserializer::from(root))?)
}

/// The override that `span` stands for, if it lies past the text.
pub fn at<'a>(span: &Range<usize>, text: &str, overrides: &'a [Override]) -> Option<&'a Override> {
    overrides.get(span.start.checked_sub(text.len() + 1)?)
}

/// Comes first, since a newer format would otherwise be refused for its unknown keys.
fn check_format(root: &DeTable) -> Result<(), MachineError> {
    let Some(format) = root.get("format") else {
        return Err(MachineError::invalid(0..0, "the machine file has no `format` key")
            .with_help(format!("start it with `format = {FORMAT}`")));
    };
    let number =
        format.get_ref().as_integer().map(|number| u32::from_str_radix(number.as_str(), number.radix()));
    if number != Some(Ok(FORMAT)) {
        let message = format!("this version of cdsl reads only machine files of format {FORMAT}");
        return Err(MachineError::invalid(format.span(), message));
    }
    Ok(())
}

fn apply<'a>(root: &mut DeTable<'a>, setting: &'a Override, span: Range<usize>) -> Result<(), MachineError> {
    let mut table = root;
    let mut rest = setting.key.as_str();
    while let Some((name, after)) = rest.split_once('.') {
        let tables = table.iter().filter(|(_, value)| value.get_ref().is_table());
        let known: Vec<_> = tables.map(|(key, _)| key.get_ref()).collect();
        let unknown = MachineError::unknown(span.clone(), "table", name, &known);
        let Some(DeValue::Table(inner)) = table.get_mut(name).map(Spanned::get_mut) else {
            return Err(unknown);
        };
        (table, rest) = (inner, after);
    }
    let value = DeValue::parse(&setting.value)
        .map_or(DeValue::String(setting.value.as_str().into()), Spanned::into_inner);
    let value = with_span(value, &span);
    match table.get_mut(rest) {
        Some(old) => *old = value,
        None => _ = table.insert(Spanned::new(span, rest.into()), value),
    }
    Ok(())
}

fn with_span<'a>(value: DeValue<'a>, span: &Range<usize>) -> Spanned<DeValue<'a>> {
    let inner = |value: Spanned<DeValue<'a>>| with_span(value.into_inner(), span);
    let value = match value {
        DeValue::Array(items) => DeValue::Array(items.into_iter().map(inner).collect()),
        DeValue::Table(table) => DeValue::Table(
            table
                .into_iter()
                .map(|(key, value)| (Spanned::new(span.clone(), key.into_inner()), inner(value)))
                .collect(),
        ),
        scalar => scalar,
    };
    Spanned::new(span.clone(), value)
}
