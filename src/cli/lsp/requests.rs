//! The answer to each request. `None` is the protocol's `null`: there is nothing to say.

use serde_json::{Value, json};

use super::positions::{offset, range};
use super::workspace::{Root, Workspace};
use crate::diagnostics::{FileId, Sources, Span};
use crate::editor::{self, Entry, Kind, Outline, Symbol};
use crate::front::ModuleLoader;

type Handler = fn(&Value, &mut Workspace) -> Option<Value>;

pub fn capabilities() -> Value {
    json!({
        "textDocumentSync": { "openClose": true, "change": 1, "save": true },
        "hoverProvider": true,
        "definitionProvider": true,
        "completionProvider": { "triggerCharacters": [".", ":"] },
        "documentSymbolProvider": true,
        "documentFormattingProvider": true,
        "codeActionProvider": { "codeActionKinds": ["quickfix"] },
    })
}

pub fn handler(method: &str) -> Option<Handler> {
    Some(match method.strip_prefix("textDocument/")? {
        "hover" => hover,
        "definition" => definition,
        "completion" => completion,
        "documentSymbol" => symbols,
        "formatting" => formatting,
        "codeAction" => fixes,
        _ => return None,
    })
}

fn root<'a>(params: &Value, workspace: &'a Workspace) -> Option<Root<'a>> {
    workspace.root(params["textDocument"]["uri"].as_str()?)
}

/// Puts a question about the request's position.
fn ask<T>(
    params: &Value,
    workspace: &Workspace,
    question: impl FnOnce(FileId, u32, &mut Sources, &dyn ModuleLoader) -> Option<T>,
) -> Option<(T, Sources)> {
    let root = root(params, workspace)?;
    let (file, mut sources) = root.read();
    let offset = offset(&params["position"], sources.text(file))?;
    Some((question(file, offset, &mut sources, &root)?, sources))
}

fn hover(params: &Value, workspace: &mut Workspace) -> Option<Value> {
    let ((name, symbol), sources) = ask(params, workspace, editor::describe)?;
    let text = format!("```cdsl\n{}\n```\n\n{}", symbol.declaration, symbol.documentation);
    Some(json!({ "contents": markdown(text.trim_end()), "range": range(name, &sources) }))
}

fn definition(params: &Value, workspace: &mut Workspace) -> Option<Value> {
    let ((_, symbol), sources) = ask(params, workspace, editor::describe)?;
    workspace.location(symbol.origin?, &sources)
}

fn completion(params: &Value, workspace: &mut Workspace) -> Option<Value> {
    let (symbols, _) = ask(params, workspace, |file, offset, sources, loader| {
        // `::` starts a name, but one `:` ends one.
        let before = &sources.text(file)[..offset as usize];
        let is_premature = params["context"]["triggerCharacter"] == ":" && !before.ends_with("::");
        (!is_premature).then(|| editor::complete(file, offset, sources, loader))
    })?;
    let item = |(rank, symbol): (usize, &Symbol)| {
        json!({
            "label": symbol.name,
            "kind": kind_numbers(symbol.kind).0,
            "detail": one_line(&symbol.declaration),
            "documentation": markdown(&symbol.documentation),
            "sortText": format!("{rank:06}"),
        })
    };
    Some(symbols.iter().enumerate().map(item).collect())
}

fn symbols(params: &Value, workspace: &mut Workspace) -> Option<Value> {
    let (file, sources) = root(params, workspace)?.read();
    Some(outlined(&Outline::of(file, sources.text(file)).entries, &sources))
}

fn outlined(entries: &[Entry], sources: &Sources) -> Value {
    let convert = |Entry { symbol, extent, fields }: &Entry| {
        json!({
            // The protocol forbids a blank name, which a test may have.
            "name": if symbol.name.trim().is_empty() { &symbol.declaration } else { &symbol.name },
            "detail": one_line(&symbol.declaration),
            "kind": kind_numbers(symbol.kind).1,
            "range": range(*extent, sources),
            "selectionRange": range(symbol.origin.unwrap_or(*extent), sources),
            "children": outlined(fields, sources),
        })
    };
    entries.iter().map(convert).collect()
}

/// A file with a syntax error is left as it is; its diagnostics say why.
fn formatting(params: &Value, workspace: &mut Workspace) -> Option<Value> {
    let root = root(params, workspace)?;
    let (file, mut sources) = root.read();
    let formatted = crate::format::format(root.name, root.text, &mut sources).ok()?;
    let whole = range(Span::new(file, 0..sources.text(file).len()), &sources);
    Some(
        (formatted != root.text)
            .then(|| json!({ "range": whole, "newText": formatted }))
            .into_iter()
            .collect(),
    )
}

fn fixes(params: &Value, _: &mut Workspace) -> Option<Value> {
    let uri = params["textDocument"]["uri"].as_str()?;
    let action = |diagnostic: &Value| {
        let fix = Some(&diagnostic["data"]).filter(|_| diagnostic["source"] == "cdsl")?;
        Some(json!({
            "title": fix.get("title")?,
            "kind": "quickfix",
            "diagnostics": [diagnostic],
            "edit": { "changes": { uri: [fix.get("edit")?] } },
        }))
    };
    Some(params["context"]["diagnostics"].as_array()?.iter().filter_map(action).collect())
}

fn markdown(text: &str) -> Value {
    json!({ "kind": "markdown", "value": text })
}

fn one_line(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// The protocol's `CompletionItemKind` and `SymbolKind`.
fn kind_numbers(kind: Kind) -> (u8, u8) {
    match kind {
        Kind::Module => (9, 2),
        Kind::Function | Kind::Test => (3, 12),
        Kind::Constant => (21, 14),
        Kind::Struct => (22, 23),
        Kind::Type => (25, 26),
        Kind::Field => (5, 8),
        Kind::Variable => (6, 13),
        Kind::Keyword => (14, 20),
    }
}
