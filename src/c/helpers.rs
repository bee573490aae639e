//! The small C functions that the code calls. `helpers/` has their templates, each under a heading with its name,
//! in which `$A`, `$B` and `$C` stand for the numbers. A line that ends in `//? secrets` is only for kernels that have
//! some, and one in `//? no secrets` only for others. One in `//* each` is repeated with each number below `$A` for its `#`,
//! and one in `//* later` the same from 1 on. Only division and repair branch on their operands.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::fmt::Display;

const TEMPLATES: &str = concat!(
    include_str!("helpers/base.c"),
    include_str!("helpers/words.c"),
    include_str!("helpers/limbs.c"),
    include_str!("helpers/fields.c"),
    include_str!("helpers/floats.c"),
    include_str!("helpers/soft_floats.c"),
    include_str!("helpers/complex.c"),
    include_str!("helpers/lanes.c"),
    include_str!("helpers/entry.c")
);

/// Only the fast path has these.
const FAST_TEMPLATES: &str = include_str!("helpers/fast.c");

/// Those that one file needs. Whatever prints the name of a helper gets it from here.
#[derive(Default)]
pub struct Helpers(RefCell<BTreeSet<String>>);

impl Helpers {
    pub fn name(&self, name: impl Display) -> String {
        self.0.borrow_mut().insert(name.to_string());
        name.to_string()
    }

    /// Each after those that it needs itself.
    pub fn definitions(&self, has_floats: bool, has_secrets: bool, code: &str) -> String {
        let (mut definitions, mut defined, asked) = (String::new(), BTreeSet::new(), self.0.borrow());
        let first = ["Prelude"].into_iter().chain(has_floats.then_some("Floats"));
        for name in first.chain(asked.iter().map(String::as_str)) {
            define(name, if has_secrets { "secrets" } else { "no secrets" }, &mut defined, &mut definitions);
        }
        debug_assert_eq!(
            names_in(code).find(|&name| !defined.contains(name) && instance(name).is_some()),
            None
        );
        definitions
    }
}

fn define(name: &str, case: &str, defined: &mut BTreeSet<String>, definitions: &mut String) {
    let Some(template) = defined.insert(name.to_owned()).then(|| instance(name)).flatten() else { return };
    let lines = template.trim_end().lines().filter_map(|line| match line.split_once(" //? ") {
        Some((line, only_for)) => (only_for == case).then_some(line),
        None => Some(line),
    });
    let definition = lines.collect::<Vec<_>>().join("\n");
    names_in(&definition).for_each(|needed| define(needed, case, defined, definitions));
    *definitions += &format!("{definition}\n\n");
}

/// The words that could name a helper. Those of the user's that start with a capital end in `_`.
fn names_in(code: &str) -> impl Iterator<Item = &str> {
    let lines =
        code.lines().filter(|line| !["/*", "* "].iter().any(|mark| line.trim_start().starts_with(mark)));
    let words = lines.flat_map(|line| line.split(|sign: char| !sign.is_ascii_alphanumeric() && sign != '_'));
    words.filter(|word| word.starts_with(|sign: char| sign.is_ascii_uppercase()) && !word.ends_with('_'))
}

/// `Multiply8_4_4` is the template headed `Multiply$A_$B_$C`, with those numbers.
fn instance(name: &str) -> Option<String> {
    let (stem, numbers) = name.split_at(name.find(|sign: char| sign.is_ascii_digit()).unwrap_or(name.len()));
    let numbers: Vec<&str> = numbers.split_terminator('_').collect();
    let variables = &["$A", "$B", "$C"].get(..numbers.len())?;
    let headings = [format!("{name}\n"), format!("{stem}{}\n", variables.join("_"))];
    let find = |all: &'static str| {
        headings.iter().find_map(|heading| all.split("//: ").find_map(|part| part.strip_prefix(heading)))
    };
    let guarded = || Some(format!("#if CDSL_FAST\n{}\n#endif", find(FAST_TEMPLATES)?.trim_end()));
    let template = find(TEMPLATES).map(str::to_owned).or_else(guarded)?;
    let count: usize = numbers.first().and_then(|number| number.parse().ok()).unwrap_or(0);
    let lines = template.lines().flat_map(|line| match line.split_once(" //* ") {
        Some((line, which)) => Vec::from_iter(
            (usize::from(which == "later")..count).map(|at| line.replace('#', &at.to_string())),
        ),
        None => vec![line.to_owned()],
    });
    let text = Vec::from_iter(lines).join("\n");
    Some(variables.iter().zip(numbers).fold(text, |text, (variable, number)| text.replace(variable, number)))
}
