//! The errors and warnings of an open file, in the protocol's form.

use std::path::Path;

use serde_json::{Value, json};

use super::workspace::Workspace;
use crate::cli::options::TargetChoice;
use crate::diagnostics::{Diagnostic, FileId, Sources, Span};
use crate::front::Program;
use crate::syntax::{Token, lex};

/// A list that is any longer only slows the editor.
const MOST_SHOWN: usize = 200;

pub struct Found {
    /// The protocol's `Diagnostic`. An editor that keeps its `data` hands that back when it asks for code actions.
    pub shown: Value,
    /// A `title` and an `edit`.
    pub fix: Option<Value>,
}

pub fn of(uri: &str, workspace: &mut Workspace) -> Option<Vec<Found>> {
    let root = workspace.root(uri)?;
    let (file, mut sources) = root.read();
    let (program, mut found) = Program::check(file, &mut sources, &root);
    found.extend(program.and_then(|program| TargetChoice::default().load_for(&program, &mut sources).err()));
    // A module's warnings are shown when it is opened itself.
    found
        .retain(|diagnostic| diagnostic.is_error() || diagnostic.span().is_none_or(|span| span.file == file));
    Some(
        found
            .iter()
            .take(MOST_SHOWN)
            .map(|diagnostic| convert(diagnostic, file, &sources, workspace))
            .collect(),
    )
}

fn convert(diagnostic: &Diagnostic, file: FileId, sources: &Sources, workspace: &mut Workspace) -> Found {
    let labels = diagnostic.labels.iter().filter(|label| sources.contains(label.span));
    let elsewhere = labels.clone().next().map(|label| label.span).filter(|span| span.file != file);
    let shown_at = (labels.clone().map(|label| label.span).find(|span| span.file == file))
        .or_else(|| import_of(elsewhere?.file, file, sources))
        .unwrap_or(Span::new(file, 0..0));

    let mut lines = vec![match elsewhere {
        Some(span) => format!("{}: {}", sources.location(span), diagnostic.message),
        None => diagnostic.message.clone(),
    }];
    lines.extend(labels.clone().filter(|label| label.span == shown_at).map(|label| label.message.clone()));
    lines.extend(diagnostic.notes.iter().map(|note| format!("note: {note}")));
    lines.extend(diagnostic.help.iter().map(|help| format!("help: {}", help.message)));
    let mut related = Vec::new();
    for label in labels.filter(|label| label.span != shown_at) {
        if !workspace.client.shows_related {
            lines.push(format!("{}: {}", sources.location(label.span), label.message));
        } else if let Some(location) = workspace.location(label.span, sources) {
            related.push(json!({ "location": location, "message": label.message }));
        }
    }
    let fix = diagnostic.help.as_ref().and_then(|help| {
        let fix = help.fix.as_ref().filter(|fix| fix.span.file == file)?;
        Some(json!({ "title": help.message, "edit": { "range": workspace.range(fix.span, sources), "newText": fix.replacement } }))
    });
    let mut shown = json!({
        "range": workspace.range(shown_at, sources),
        "severity": if diagnostic.is_error() { 1 } else { 2 },
        "code": diagnostic.code.number(),
        "source": "cdsl",
        "message": lines.join("\n"),
    });
    if workspace.client.shows_related {
        shown["relatedInformation"] = related.into();
    }
    if let Some(fix) = fix.as_ref().filter(|_| workspace.client.keeps_data) {
        shown["data"] = fix.clone();
    }
    Found { shown, fix }
}

/// Where `file` first names the module, if it imports it directly.
fn import_of(module: FileId, file: FileId, sources: &Sources) -> Option<Span> {
    let name = Path::new(sources.name(module).trim_start_matches("std::")).file_stem()?;
    let lexemes = lex(file, sources.text(file)).lexemes;
    let after_use = lexemes.iter().skip_while(|lexeme| lexeme.token != Token::Use);
    after_use.map(|lexeme| lexeme.span).find(|&span| sources.snippet(span) == name)
}
