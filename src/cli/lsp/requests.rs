//! The answer to each request. `None` is the protocol's `null`: there is nothing to say.

use std::collections::HashMap;

use gen_lsp_types::*;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::client::{Client, known_kind};
use super::diagnostics::{self, Fix};
use super::workspace::Workspace;
use crate::diagnostics::{FileId, Sources, Span};
use crate::editor::{self, Entry, Kind, Outline, References, Symbol};
use crate::front::ModuleLoader;

/// Why a request is not answered.
pub type Refusal = (lsp_server::ErrorCode, String);

pub fn capabilities(client: &Client) -> ServerCapabilities {
    let sync = TextDocumentSyncOptions {
        open_close: Some(true),
        change: Some(TextDocumentSyncKind::Full),
        save: Some(true.into()),
        ..Default::default()
    };
    let fixes =
        CodeActionOptions { code_action_kinds: Some(vec![CodeActionKind::QuickFix]), ..Default::default() };
    ServerCapabilities {
        position_encoding: Some(client.encoding.kind()),
        text_document_sync: Some(sync.into()),
        hover_provider: Some(true.into()),
        definition_provider: Some(true.into()),
        references_provider: Some(true.into()),
        rename_provider: Some(true.into()),
        completion_provider: Some(CompletionOptions {
            trigger_characters: Some(vec![".".into(), ":".into()]),
            ..Default::default()
        }),
        document_symbol_provider: Some(true.into()),
        document_formatting_provider: Some(true.into()),
        code_action_provider: Some(if client.takes_edits { fixes.into() } else { false.into() }),
        ..Default::default()
    }
}

pub fn answer(method: &str, params: LspAny, workspace: &mut Workspace) -> Result<LspAny, Refusal> {
    use LspRequestMethod::*;
    match method.into() {
        TextDocumentHover => typed(params, |params| Ok(hover(&params, workspace))),
        TextDocumentDefinition => typed(params, |params| Ok(definition(&params, workspace))),
        TextDocumentReferences => typed(params, |params| Ok(references(&params, workspace))),
        TextDocumentRename => typed(params, |params| rename(&params, workspace)),
        TextDocumentCompletion => typed(params, |params| Ok(completion(&params, workspace))),
        TextDocumentDocumentSymbol => typed(params, |params| Ok(symbols(&params, workspace))),
        // Its options are not read, since there is one style.
        TextDocumentFormatting => {
            typed(params, |params: DocumentSymbolParams| Ok(formatting(&params.text_document.uri, workspace)))
        }
        TextDocumentCodeAction => typed(params, |params| Ok(fixes(params, workspace))),
        _ => Err((lsp_server::ErrorCode::MethodNotFound, format!("cdsl does not serve `{method}`"))),
    }
}

fn typed<P: DeserializeOwned, R: Serialize>(
    params: LspAny,
    handler: impl FnOnce(P) -> Result<R, String>,
) -> Result<LspAny, Refusal> {
    let params = serde_json::from_value(params)
        .map_err(|error| (lsp_server::ErrorCode::InvalidParams, error.to_string()))?;
    let result = handler(params).map_err(|reason| (lsp_server::ErrorCode::RequestFailed, reason))?;
    Ok(serde_json::to_value(result).expect("the protocol's types are JSON"))
}

/// Puts a question about the request's position.
fn ask<T>(
    at: &TextDocumentPositionParams,
    workspace: &Workspace,
    question: impl FnOnce(FileId, u32, &mut Sources, &dyn ModuleLoader) -> Option<T>,
) -> Option<(T, Sources)> {
    let root = workspace.root(&at.text_document.uri)?;
    let (file, mut sources) = root.parse();
    let offset = workspace.client.encoding.offset(at.position, sources.text(file));
    Some((question(file, offset, &mut sources, &root)?, sources))
}

fn hover(at: &TextDocumentPositionParams, workspace: &Workspace) -> Option<Hover> {
    let ((name, Symbol { declaration, documentation, .. }), sources) = ask(at, workspace, editor::describe)?;
    let (kind, text) = match workspace.client.hover_in_markdown {
        true => (MarkupKind::Markdown, format!("```cdsl\n{declaration}\n```\n\n{documentation}")),
        false => (MarkupKind::PlainText, format!("{declaration}\n\n{documentation}")),
    };
    Some(Hover::new(
        MarkupContent::new(kind, text.trim_end().to_owned()).into(),
        Some(workspace.range(name, &sources)),
    ))
}

fn definition(at: &TextDocumentPositionParams, workspace: &mut Workspace) -> Option<Location> {
    let ((_, symbol), sources) = ask(at, workspace, editor::describe)?;
    workspace.location(symbol.origin?, &sources)
}

fn search(at: &TextDocumentPositionParams, workspace: &Workspace) -> Option<(References, Sources)> {
    let neighbours = workspace.root(&at.text_document.uri)?.neighbours();
    ask(at, workspace, |file, offset, sources, loader| {
        let neighbours: Vec<FileId> =
            neighbours.into_iter().map(|(name, text)| sources.add(name, &text)).collect();
        References::find(file, offset, &neighbours, sources, loader)
    })
}

fn references(params: &ReferenceParams, workspace: &mut Workspace) -> Option<Vec<Location>> {
    let (found, sources) = search(&params.text_document_position_params, workspace)?;
    let definition = params.context.include_declaration.then_some(found.definition);
    Some(
        definition
            .into_iter()
            .chain(found.uses())
            .filter_map(|span| workspace.location(span, &sources))
            .collect(),
    )
}

fn rename(params: &RenameParams, workspace: &mut Workspace) -> Result<WorkspaceEdit, String> {
    let (found, sources) = search(&params.text_document_position_params, workspace)
        .ok_or("no name here has a known definition")?;
    let mut changes = HashMap::<Uri, Vec<TextEdit>>::new();
    for (span, text) in found.renamed(&params.new_name, &sources)? {
        let Location { uri, range } = workspace.location(span, &sources).ok_or("a file has no URI")?;
        changes.entry(uri).or_default().push(TextEdit::new(range, text));
    }
    Ok(WorkspaceEdit { changes: Some(changes), ..Default::default() })
}

fn completion(params: &CompletionParams, workspace: &Workspace) -> Option<Vec<CompletionItem>> {
    let (symbols, _) =
        ask(&params.text_document_position_params, workspace, |file, offset, sources, loader| {
            // `::` starts a name, but one `:` ends one.
            let is_colon =
                params.context.as_ref().is_some_and(|it| it.trigger_character.as_deref() == Some(":"));
            let is_premature = is_colon && !sources.text(file)[..offset as usize].ends_with("::");
            (!is_premature).then(|| editor::complete(file, offset, sources, loader))
        })?;
    let client = &workspace.client;
    let item = |(rank, symbol): (usize, Symbol)| CompletionItem {
        label: symbol.name,
        kind: Some(known_kind(&client.completion_kinds, kinds(symbol.kind).0)),
        detail: Some(one_line(&symbol.declaration)),
        documentation: Some(match client.completion_in_markdown {
            true => MarkupContent::new(MarkupKind::Markdown, symbol.documentation).into(),
            false => symbol.documentation.into(),
        }),
        sort_text: Some(format!("{rank:06}")),
        ..Default::default()
    };
    Some(symbols.into_iter().enumerate().map(item).collect())
}

fn symbols(
    DocumentSymbolParams { text_document, .. }: &DocumentSymbolParams,
    workspace: &Workspace,
) -> Option<DocumentSymbolResponse> {
    let (file, sources) = workspace.root(&text_document.uri)?.parse();
    let items = nested(&Outline::of(file, sources.text(file)).entries, &sources, workspace);
    let listed = |symbol: &DocumentSymbol, container: Option<&DocumentSymbol>| {
        let base = BaseSymbolInformation::new(
            symbol.name.clone(),
            symbol.kind,
            None,
            container.map(|it| it.name.clone()),
        );
        SymbolInformation::new(None, Location::new(text_document.uri.clone(), symbol.range), base)
    };
    let flat = items.iter().flat_map(|item| {
        [listed(item, None)]
            .into_iter()
            .chain(item.children.iter().flatten().map(|field| listed(field, Some(item))))
    });
    Some(if workspace.client.nests_symbols { items.clone().into() } else { flat.collect::<Vec<_>>().into() })
}

fn nested(entries: &[Entry], sources: &Sources, workspace: &Workspace) -> Vec<DocumentSymbol> {
    let convert = |Entry { symbol, extent, fields }: &Entry| {
        // The protocol forbids a blank name, which a test may have.
        let name = if symbol.name.trim().is_empty() { &symbol.declaration } else { &symbol.name };
        let [range, selected] =
            [*extent, symbol.origin.unwrap_or(*extent)].map(|span| workspace.range(span, sources));
        let (kind, detail) =
            (known_kind(&workspace.client.symbol_kinds, kinds(symbol.kind).1), one_line(&symbol.declaration));
        DocumentSymbol::new(
            name.clone(),
            Some(detail),
            kind,
            None,
            None,
            range,
            selected,
            Some(nested(fields, sources, workspace)),
        )
    };
    entries.iter().map(convert).collect()
}

/// A file with a syntax error is left as it is; its diagnostics say why.
fn formatting(uri: &Uri, workspace: &Workspace) -> Option<Vec<TextEdit>> {
    let root = workspace.root(uri)?;
    let (file, mut sources) = root.parse();
    let formatted = crate::format::format(root.name, root.text, &mut sources).ok()?;
    let whole = workspace.range(Span::new(file, 0..sources.text(file).len()), &sources);
    Some(Vec::from_iter((formatted != root.text).then(|| TextEdit::new(whole, formatted))))
}

fn fixes(
    CodeActionParams { text_document, context, .. }: CodeActionParams,
    workspace: &mut Workspace,
) -> Option<Vec<CodeAction>> {
    let is_wanted = context.only.is_none_or(|kinds| {
        kinds.iter().any(|it| matches!(it, CodeActionKind::QuickFix | CodeActionKind::Empty))
    });
    let asked = if is_wanted && workspace.client.takes_edits { context.diagnostics } else { Vec::new() };
    let found = if asked.iter().any(|it| it.data.is_none()) {
        diagnostics::of(&text_document.uri, workspace)?
    } else {
        Vec::new()
    };
    let action = |asked: Diagnostic| {
        let kept = asked
            .data
            .clone()
            .filter(|_| asked.source.as_deref() == Some("cdsl"))
            .and_then(|data| serde_json::from_value(data).ok());
        let same = || {
            found
                .iter()
                .find(|(shown, _)| (shown.range, &shown.code) == (asked.range, &asked.code))?
                .1
                .clone()
        };
        let Fix { title, edit } = kept.or_else(same)?;
        let edit = WorkspaceEdit {
            changes: Some([(text_document.uri.clone(), vec![edit])].into()),
            ..Default::default()
        };
        Some(CodeAction {
            title,
            kind: Some(CodeActionKind::QuickFix),
            diagnostics: Some(vec![asked]),
            edit: Some(edit),
            ..Default::default()
        })
    };
    Some(asked.into_iter().filter_map(action).collect())
}

fn one_line(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// Each with the nearest in the protocol's first version.
fn kinds(kind: Kind) -> ([CompletionItemKind; 2], [SymbolKind; 2]) {
    use {CompletionItemKind as Item, SymbolKind as Symbol};
    match kind {
        Kind::Module => ([Item::Module; 2], [Symbol::Module; 2]),
        Kind::Function | Kind::Test => ([Item::Function; 2], [Symbol::Function; 2]),
        Kind::Constant => ([Item::Constant, Item::Value], [Symbol::Constant; 2]),
        Kind::Struct => ([Item::Struct, Item::Class], [Symbol::Struct, Symbol::Class]),
        Kind::Type => ([Item::TypeParameter, Item::Class], [Symbol::TypeParameter, Symbol::Class]),
        Kind::Enum => ([Item::Enum; 2], [Symbol::Enum; 2]),
        Kind::Variant => ([Item::EnumMember, Item::Value], [Symbol::EnumMember, Symbol::Constant]),
        Kind::Method => ([Item::Method; 2], [Symbol::Method; 2]),
        Kind::Impl => ([Item::Class; 2], [Symbol::Namespace; 2]),
        Kind::Field => ([Item::Field; 2], [Symbol::Field; 2]),
        Kind::Variable => ([Item::Variable; 2], [Symbol::Variable; 2]),
        Kind::Keyword => ([Item::Keyword; 2], [Symbol::Key, Symbol::Variable]),
    }
}
