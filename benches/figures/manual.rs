//! Writes figures into the manual.

use std::fs;
use std::path::Path;

use crate::tools::ROOT;

pub fn write(file: &str, text: &str) {
    fs::write(Path::new(ROOT).join("docs").join(file), text).expect("the manual can be written");
}

/// Replaces what stands between the two comments that bear the name of `place`.
pub fn fill(page: &str, place: &str, figures: &str) {
    println!("{figures}");
    let mut text = fs::read_to_string(Path::new(ROOT).join("docs").join(page)).expect("the page exists");
    let (open, close) = (format!("<!-- {place} -->\n"), format!("<!-- end of {place} -->"));
    let (start, end) = text.find(&open).zip(text.find(&close)).expect("the page marks the place");
    text.replace_range(start + open.len()..end, figures);
    write(page, &text);
}
