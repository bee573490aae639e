//! The explanation of each code, read from the manual. `docs/errors/README.md` gives the form of the pages.

use std::collections::BTreeMap;

use super::Code;

const PAGES: &[&str] = &[
    include_str!("../../docs/errors/syntax.md"),
    include_str!("../../docs/errors/names.md"),
    include_str!("../../docs/errors/types.md"),
    include_str!("../../docs/errors/references.md"),
    include_str!("../../docs/errors/constants.md"),
    include_str!("../../docs/errors/machines.md"),
    include_str!("../../docs/errors/assembly.md"),
    include_str!("../../docs/errors/running.md"),
    include_str!("../../docs/errors/files.md"),
];

const FIRST_FILE: &str = "main.cdsl";

pub(crate) struct Explanation {
    pub(crate) text: &'static str,
    /// With the mistake, and without it.
    pub(crate) examples: Option<[Example; 2]>,
}

#[derive(Default, serde::Serialize)]
pub(crate) struct Example {
    /// Their texts, by name.
    pub(crate) files: BTreeMap<&'static str, String>,
    pub(crate) commands: Vec<String>,
}

impl Code {
    pub(crate) fn explanation(self) -> Explanation {
        let mut sections = PAGES.iter().flat_map(|page| page.split("\n## "));
        let section = sections.find_map(|section| section.strip_prefix(self.number())).unwrap_or_default();
        let (text, diff) = section.split_once("```diff").unzip();
        Explanation {
            text: text.unwrap_or(section).trim(),
            examples: diff.map(|diff| ["-", "+"].map(|side| Example::from_diff(diff, side))),
        }
    }
}

impl Example {
    fn from_diff(diff: &'static str, side: &str) -> Example {
        let (mut example, mut file) = (Example::default(), FIRST_FILE);
        for line in diff.lines().skip(1).take_while(|line| *line != "```") {
            if let Some(name) = line.strip_prefix("@@ ").and_then(|rest| rest.strip_suffix(" @@")) {
                file = name;
            } else if let Some(line) = line.strip_prefix(side).or(line.strip_prefix(' ')) {
                match line.strip_prefix("$ ") {
                    Some(command) => example.commands.push(command.to_owned()),
                    None => *example.files.entry(file).or_default() += &format!("{line}\n"),
                }
            }
        }
        if example.commands.is_empty() {
            let is_assembly = file.ends_with(".s");
            example.commands.push(if is_assembly {
                format!("cdsl sim {file}")
            } else {
                format!("cdsl check {FIRST_FILE}")
            });
        }
        example
    }
}
