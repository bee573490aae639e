//! The errors and warnings of an open file, in the protocol's form.

use std::path::Path;

use gen_lsp_types::{DiagnosticRelatedInformation, DiagnosticSeverity, TextEdit, Uri};
use serde::{Deserialize, Serialize};

use super::workspace::Workspace;
use crate::cli::options::TargetChoice;
use crate::diagnostics::{Diagnostic, FileId, Sources, Span};
use crate::front::Program;
use crate::syntax::{Token, lex};

/// A list that is any longer only slows the editor.
const MOST_SHOWN: usize = 200;

/// An editor that keeps a diagnostic's `data` hands this back when it asks for code actions.
#[derive(Clone, Serialize, Deserialize)]
pub struct Fix {
    pub title: String,
    pub edit: TextEdit,
}

type Found = (gen_lsp_types::Diagnostic, Option<Fix>);

pub fn of(uri: &Uri, workspace: &mut Workspace) -> Option<Vec<Found>> {
    let root = workspace.root(uri)?;
    let (file, mut sources) = root.parse();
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
            related.push(DiagnosticRelatedInformation::new(location, label.message.clone()));
        }
    }
    let fix = diagnostic.help.as_ref().and_then(|help| {
        let fix = help.fix.as_ref().filter(|fix| fix.span.file == file)?;
        Some(Fix {
            title: help.message.clone(),
            edit: TextEdit::new(workspace.range(fix.span, sources), fix.replacement.clone()),
        })
    });
    let shown = gen_lsp_types::Diagnostic {
        range: workspace.range(shown_at, sources),
        severity: Some(if diagnostic.is_error() {
            DiagnosticSeverity::Error
        } else {
            DiagnosticSeverity::Warning
        }),
        code: Some(diagnostic.code.number().to_owned().into()),
        source: Some("cdsl".to_owned()),
        message: lines.join("\n").into(),
        related_information: workspace.client.shows_related.then_some(related),
        data: fix
            .as_ref()
            .filter(|_| workspace.client.keeps_data)
            .and_then(|fix| serde_json::to_value(fix).ok()),
        ..Default::default()
    };
    (shown, fix)
}

/// Where `file` first names the module, if it imports it directly.
fn import_of(module: FileId, file: FileId, sources: &Sources) -> Option<Span> {
    let name = Path::new(sources.name(module).trim_start_matches("std::")).file_stem()?;
    let lexemes = lex(file, sources.text(file)).lexemes;
    let after_use = lexemes.iter().skip_while(|lexeme| lexeme.token != Token::Use);
    after_use.map(|lexeme| lexeme.span).find(|&span| sources.snippet(span) == name)
}
