//! `cdsl explain`.

use clap::Args;
use serde_json::{Value, json};

use super::console::Console;
use crate::diagnostics::{Code, Diagnostic, Example, Explanation};

pub const EXAMPLES: &str = "\
Examples:
  cdsl explain E0301
  cdsl explain";

#[derive(Args)]
pub struct Explain {
    /// The code of an error or a warning [default: list them all]
    code: Option<String>,
}

pub fn explain(options: &Explain, console: Console) -> Result<(), Diagnostic> {
    let Some(given) = &options.code else {
        return console.answer(
            || Code::ALL.iter().map(|code| format!("{}  {}\n", code.number(), code.title())).collect(),
            || Code::ALL.iter().map(|&code| to_json(code)).collect(),
        );
    };
    let code = find(given).ok_or_else(|| {
        Diagnostic::new(Code::WrongUsage, format!("there is no code `{given}`"))
            .with_help("`cdsl explain` alone lists the codes")
    })?;
    console.answer(|| to_text(code), || to_json(code))
}

/// `e0301` and `301` are E0301 too.
fn find(given: &str) -> Option<Code> {
    let given = given.to_uppercase();
    let (letter, digits) = given.split_at(usize::from(given.starts_with(['E', 'W'])));
    let number = format!("{digits:0>4}");
    Code::ALL.iter().copied().find(|code| code.number().starts_with(letter) && code.number()[1..] == number)
}

fn to_text(code: Code) -> String {
    let Explanation { text, examples } = code.explanation();
    let mut page = format!("{}: {}\n\n{text}\n", code.number(), code.title());
    let headings = [format!("This gives {}:", code.number()), "Fixed:".to_owned()];
    for (heading, Example { files, commands }) in headings.iter().zip(examples.into_iter().flatten()) {
        page += &format!("\n{heading}\n");
        for (name, text) in files {
            page += &format!("\n  {name}\n");
            page.extend(text.lines().map(|line| format!("  | {line}").trim_end().to_owned() + "\n"));
        }
        page += "\n";
        page.extend(commands.iter().map(|command| format!("  $ {command}\n")));
    }
    page
}

fn to_json(code: Code) -> Value {
    let Explanation { text, examples } = code.explanation();
    let example = |which: usize| examples.as_ref().map(|examples| &examples[which]);
    json!({
        "code": code.number(),
        "title": code.title(),
        "explanation": text,
        "failing": example(0),
        "fixed": example(1),
    })
}
