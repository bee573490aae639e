//! The small C functions that the code calls. `helpers/` has their templates, each under a heading with its name,
//! in which `$A`, `$B` and `$C` stand for the numbers. A line that ends in `//? secrets` is only for kernels that have
//! some, and one in `//? no secrets` only for others. Only division and repair branch on their operands.

use std::collections::BTreeSet;

const TEMPLATES: &str = concat!(
    include_str!("helpers/base.c"),
    include_str!("helpers/words.c"),
    include_str!("helpers/limbs.c"),
    include_str!("helpers/floats.c"),
    include_str!("helpers/soft_floats.c"),
    include_str!("helpers/complex.c"),
    include_str!("helpers/lanes.c"),
    include_str!("helpers/entry.c")
);

/// The definitions that `code` needs, each after those that it needs itself.
pub fn used_by(code: &str, has_floats: bool, has_secrets: bool) -> String {
    let mut definitions = String::new();
    let floats = if has_floats { "Floats" } else { "" };
    let case = if has_secrets { "secrets" } else { "no secrets" };
    define(&format!("Prelude {floats}\n{code}"), case, &mut BTreeSet::new(), &mut definitions);
    definitions
}

fn define(code: &str, case: &str, seen: &mut BTreeSet<String>, definitions: &mut String) {
    let lines =
        code.lines().filter(|line| !["/*", "* "].iter().any(|mark| line.trim_start().starts_with(mark)));
    for word in lines.flat_map(|line| line.split(|sign: char| !sign.is_ascii_alphanumeric() && sign != '_')) {
        if word.starts_with(|sign: char| sign.is_ascii_uppercase())
            && !word.ends_with('_')
            && seen.insert(word.to_owned())
            && let Some(template) = instance(word)
        {
            let lines = template.trim_end().lines().filter_map(|line| match line.split_once(" //? ") {
                Some((line, only_for)) => (only_for == case).then_some(line),
                None => Some(line),
            });
            let definition = lines.collect::<Vec<_>>().join("\n");
            define(&definition, case, seen, definitions);
            *definitions += &format!("{definition}\n\n");
        }
    }
}

/// `Multiply8_4_4` is the template headed `Multiply$A_$B_$C`, with those numbers.
fn instance(name: &str) -> Option<String> {
    let (stem, numbers) = name.split_at(name.find(|sign: char| sign.is_ascii_digit()).unwrap_or(name.len()));
    let numbers: Vec<&str> = numbers.split_terminator('_').collect();
    let variables = &["$A", "$B", "$C"].get(..numbers.len())?;
    let headings = [format!("{name}\n"), format!("{stem}{}\n", variables.join("_"))];
    let template = headings
        .iter()
        .find_map(|heading| TEMPLATES.split("//: ").find_map(|part| part.strip_prefix(heading)))?;
    Some(
        variables
            .iter()
            .zip(numbers)
            .fold(template.to_owned(), |text, (variable, number)| text.replace(variable, number)),
    )
}
