//! What the headings of a table say about its columns.

use super::Number;
use super::names::Names;
use super::rows::{Table, are_numbered};
use super::spelling::abridged;
use crate::data::Type;
use crate::diagnostics::counted;

impl Table {
    /// Those of each heading, from the nearest.
    fn names(&self) -> impl Iterator<Item = Names> {
        self.headings.iter().rev().map(|heading| Names::of(heading, self.columns(), self.delimiter.is_some()))
    }

    /// Whether a heading has a name for each column.
    pub fn has_header(&self) -> bool {
        let names_parts = |names: &Names| names.parts().iter().all(|columns| !columns.is_empty());
        self.names()
            .any(|names| names.all.len() == self.columns() && (!names.is_prose || names_parts(&names)))
    }

    /// Keeps the columns that make a `scalar`, or a struct, in its order.
    pub fn arrange_columns(&mut self, scalar: &Type) -> Result<(), String> {
        let mut headers: Vec<Names> = self.names().collect();
        self.drop_row_numbers(&mut headers);
        let is_complex = |cell: &String| matches!(Number::parse(cell, false), Some(Number::Complex(..)));
        let chosen = match scalar {
            Type::Complex if !self.rows[0].cells.iter().all(is_complex) => self.part_columns(&headers)?,
            Type::Record(record) if record.members.len() == self.columns() && record.name.is_some() => {
                headers.iter().filter(|names| names.all.len() == self.columns()).find_map(|names| {
                    let column = |member: &str| {
                        let exact = names.all.iter().position(|name| name == member);
                        exact.or(names.all.iter().position(|name| bare(name).eq_ignore_ascii_case(member)))
                    };
                    record.members.iter().map(|member| column(&member.name)).collect()
                })
            }
            _ => None,
        };
        if let Some(chosen) = chosen {
            for row in &mut self.rows {
                row.cells = chosen.iter().map(|&column| row.cells[column].clone()).collect();
            }
        }
        Ok(())
    }

    /// They stand under an empty name from pandas and from R's `write.csv`, and under none from `write.table`.
    fn drop_row_numbers(&mut self, headers: &mut [Names]) {
        let Some(names) = headers.first_mut().map(|nearest| &mut nearest.all) else { return };
        let is_unnamed = names.len() == self.columns() && names[0].is_empty();
        let is_quoted_alone = self.rows[0].text.starts_with('"') && !self.rows[0].text.ends_with('"');
        let is_left_out = names.len() + 1 == self.columns() && is_quoted_alone;
        if (is_unnamed || is_left_out) && are_numbered(&self.rows) {
            names.drain(..usize::from(is_unnamed));
            self.rows.iter_mut().for_each(|row| _ = row.cells.remove(0));
        }
    }

    /// Columns with no names are the real and the imaginary part. Columns with names must say so.
    fn part_columns(&self, headers: &[Names]) -> Result<Option<Vec<usize>>, String> {
        let columns = self.columns();
        let miscounted = |names: &Names| {
            let (named, cells) = (counted(names.all.len(), "name"), counted(columns, "cell"));
            Err(format!("has {named} on line {}, but {cells} on line {}", names.line, self.rows[0].line))
        };
        for names in headers {
            let [re, im] = names.parts();
            match (&re[..], &im[..]) {
                ([], _) | (_, []) => {}
                (&[re], &[im]) if names.all.len() == columns => return Ok(Some(vec![re, im])),
                _ if names.all.len() == columns => {
                    return Err(format!(
                        "names several real or imaginary parts on line {}; keep one pair",
                        names.line
                    ));
                }
                _ if !names.is_prose || columns == 2 && im[0] < re[0] => return miscounted(names),
                _ => {}
            }
        }
        for names in headers.iter().filter(|names| !names.is_prose && !names.are_default()) {
            let refuse = |column: usize, objection: &str| {
                Err(format!(
                    "has a column `{}` on line {}, {objection}",
                    abridged(&names.all[column]),
                    names.line
                ))
            };
            match (names.all.len(), columns, names.parts().map(|named| named.first().copied())) {
                (1 | 2, 1, [_, Some(im)]) | (2, 2, [_, Some(im)]) => {
                    return refuse(im, "but none named `re`");
                }
                (2, 2, [Some(re), _]) => return refuse(re, "but none named `im`"),
                (2, 2, _) => {
                    let objection =
                        "which is neither a real nor an imaginary part; name the parts `re` and `im`";
                    return refuse(0, objection);
                }
                (_, 2, _) if names.quantities() > 1 => return miscounted(names),
                (1, 2, _) if self.rows.len() > 2 && are_numbered(&self.rows) => return miscounted(names),
                _ => {}
            }
        }
        Ok(None)
    }
}

/// A name without its unit.
fn bare(name: &str) -> &str {
    name.split(['(', '[']).next().unwrap_or_default().trim()
}
