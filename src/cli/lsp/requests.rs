//! The answer to each request. `None` is the protocol's `null`: there is nothing to say.

use serde_json::{Value, json};

use super::client::Client;
use super::diagnostics::{self, Found};
use super::workspace::{Root, Workspace};
use crate::diagnostics::{FileId, Sources, Span};
use crate::editor::{self, Entry, Kind, Outline, Symbol};
use crate::front::ModuleLoader;

type Handler = fn(&Value, &mut Workspace) -> Option<Value>;

pub fn capabilities(client: &Client) -> Value {
    json!({
        "positionEncoding": client.encoding.name(),
        "textDocumentSync": { "openClose": true, "change": 1, "save": true },
        "hoverProvider": true,
        "definitionProvider": true,
        "completionProvider": { "triggerCharacters": [".", ":"] },
        "documentSymbolProvider": true,
        "documentFormattingProvider": true,
        "codeActionProvider": if client.takes_edits { json!({ "codeActionKinds": ["quickfix"] }) } else { json!(false) },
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
    let offset = workspace.client.encoding.offset(&params["position"], sources.text(file))?;
    Some((question(file, offset, &mut sources, &root)?, sources))
}

fn hover(params: &Value, workspace: &mut Workspace) -> Option<Value> {
    let ((name, symbol), sources) = ask(params, workspace, editor::describe)?;
    let Symbol { declaration, documentation, .. } = symbol;
    let contents = match workspace.client.hover_in_markdown {
        true => markdown(format!("```cdsl\n{declaration}\n```\n\n{documentation}").trim_end()),
        false => {
            json!({ "kind": "plaintext", "value": format!("{declaration}\n\n{documentation}").trim_end() })
        }
    };
    Some(json!({ "contents": contents, "range": workspace.range(name, &sources) }))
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
    let client = &workspace.client;
    let item = |(rank, symbol): (usize, &Symbol)| {
        json!({
            "label": symbol.name,
            "kind": client.completion_kinds.choose(kind_numbers(symbol.kind).0),
            "detail": one_line(&symbol.declaration),
            "documentation": match client.completion_in_markdown {
                true => markdown(&symbol.documentation),
                false => json!(symbol.documentation),
            },
            "sortText": format!("{rank:06}"),
        })
    };
    Some(symbols.iter().enumerate().map(item).collect())
}

fn symbols(params: &Value, workspace: &mut Workspace) -> Option<Value> {
    let (file, sources) = root(params, workspace)?.read();
    let entries = Outline::of(file, sources.text(file)).entries;
    if workspace.client.nests_symbols {
        return Some(nested(&entries, &sources, workspace));
    }
    let listed = |entry: &Entry, container: Option<&Entry>| {
        let range = workspace.range(entry.extent, &sources);
        let mut symbol = named(&entry.symbol, &workspace.client);
        symbol["location"] = json!({ "uri": params["textDocument"]["uri"], "range": range });
        if let Some(container) = container {
            symbol["containerName"] = json!(container.symbol.name);
        }
        symbol
    };
    let with_fields = entries.iter().flat_map(|entry| {
        let fields = entry.fields.iter().map(move |field| (field, Some(entry)));
        [(entry, None)].into_iter().chain(fields)
    });
    Some(with_fields.map(|(entry, container)| listed(entry, container)).collect())
}

fn nested(entries: &[Entry], sources: &Sources, workspace: &Workspace) -> Value {
    let convert = |Entry { symbol, extent, fields }: &Entry| {
        let mut shown = named(symbol, &workspace.client);
        shown["detail"] = one_line(&symbol.declaration).into();
        shown["range"] = workspace.range(*extent, sources);
        shown["selectionRange"] = workspace.range(symbol.origin.unwrap_or(*extent), sources);
        shown["children"] = nested(fields, sources, workspace);
        shown
    };
    entries.iter().map(convert).collect()
}

/// What both forms of a symbol start with.
fn named(symbol: &Symbol, client: &Client) -> Value {
    json!({
        // The protocol forbids a blank name, which a test may have.
        "name": if symbol.name.trim().is_empty() { &symbol.declaration } else { &symbol.name },
        "kind": client.symbol_kinds.choose(kind_numbers(symbol.kind).1),
    })
}

/// A file with a syntax error is left as it is; its diagnostics say why.
fn formatting(params: &Value, workspace: &mut Workspace) -> Option<Value> {
    let root = root(params, workspace)?;
    let (file, mut sources) = root.read();
    let formatted = crate::format::format(root.name, root.text, &mut sources).ok()?;
    let whole = workspace.range(Span::new(file, 0..sources.text(file).len()), &sources);
    Some(
        (formatted != root.text)
            .then(|| json!({ "range": whole, "newText": formatted }))
            .into_iter()
            .collect(),
    )
}

fn fixes(params: &Value, workspace: &mut Workspace) -> Option<Value> {
    let (uri, context) = (params["textDocument"]["uri"].as_str()?, &params["context"]);
    let is_wanted =
        context["only"].as_array().is_none_or(|kinds| kinds.iter().any(|it| it == "quickfix" || it == ""));
    if !is_wanted || !workspace.client.takes_edits {
        return Some(json!([]));
    }
    let asked = context["diagnostics"].as_array()?;
    let is_bare = |diagnostic: &Value| diagnostic["data"].is_null();
    let found = if asked.iter().any(is_bare) { diagnostics::of(uri, workspace)? } else { Vec::new() };
    let action = |diagnostic: &Value| {
        let is_same =
            |found: &&Found| ["range", "code"].iter().all(|key| found.shown[key] == diagnostic[key]);
        let kept = diagnostic.get("data").filter(|data| diagnostic["source"] == "cdsl" && !data.is_null());
        let fix = kept.or_else(|| found.iter().find(is_same)?.fix.as_ref())?;
        Some(json!({
            "title": fix.get("title")?,
            "kind": "quickfix",
            "diagnostics": [diagnostic],
            "edit": { "changes": { uri: [fix.get("edit")?] } },
        }))
    };
    Some(asked.iter().filter_map(action).collect())
}

fn markdown(text: &str) -> Value {
    json!({ "kind": "markdown", "value": text })
}

fn one_line(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// The protocol's `CompletionItemKind` and `SymbolKind`, each with the nearest in the protocol's first version.
fn kind_numbers(kind: Kind) -> ([u8; 2], [u8; 2]) {
    match kind {
        Kind::Module => ([9, 9], [2, 2]),
        Kind::Function | Kind::Test => ([3, 3], [12, 12]),
        Kind::Constant => ([21, 12], [14, 14]),
        Kind::Struct => ([22, 7], [23, 5]),
        Kind::Type => ([25, 7], [26, 5]),
        Kind::Field => ([5, 5], [8, 8]),
        Kind::Variable => ([6, 6], [13, 13]),
        Kind::Keyword => ([14, 14], [20, 13]),
    }
}
