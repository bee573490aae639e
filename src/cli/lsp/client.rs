//! What the editor says that it understands. It is sent nothing else.

use serde_json::Value;

use super::positions::Encoding;

/// An editor that lists no kinds of completions, or of symbols, knows those up to this.
const LAST_BASIC_KIND: u8 = 18;

#[derive(Clone, Default)]
pub struct Client {
    pub encoding: Encoding,
    pub hover_in_markdown: bool,
    pub completion_in_markdown: bool,
    pub nests_symbols: bool,
    pub shows_related: bool,
    pub keeps_data: bool,
    pub checks_versions: bool,
    /// Whether a code action may be an edit, and need not be a command.
    pub takes_edits: bool,
    pub completion_kinds: Kinds,
    pub symbol_kinds: Kinds,
}

/// The kinds that the editor lists, if it does.
#[derive(Clone, Default)]
pub struct Kinds(Option<Vec<Value>>);

impl Client {
    pub fn new(capabilities: &Value) -> Client {
        let document = &capabilities["textDocument"];
        let (completion, symbol) = (&document["completion"], &document["documentSymbol"]);
        let diagnostics = &document["publishDiagnostics"];
        Client {
            encoding: Encoding::choose(&capabilities["general"]["positionEncodings"]),
            hover_in_markdown: prefers_markdown(&document["hover"]["contentFormat"]),
            completion_in_markdown: prefers_markdown(&completion["completionItem"]["documentationFormat"]),
            nests_symbols: symbol["hierarchicalDocumentSymbolSupport"] == true,
            shows_related: diagnostics["relatedInformation"] == true,
            keeps_data: diagnostics["dataSupport"] == true,
            checks_versions: diagnostics["versionSupport"] == true,
            takes_edits: document["codeAction"]["codeActionLiteralSupport"].is_object(),
            completion_kinds: Kinds(completion["completionItemKind"]["valueSet"].as_array().cloned()),
            symbol_kinds: Kinds(symbol["symbolKind"]["valueSet"].as_array().cloned()),
        }
    }
}

impl Kinds {
    /// The `exact` kind if the editor knows it, and else the `basic` one.
    pub fn choose(&self, [exact, basic]: [u8; 2]) -> u8 {
        let is_known =
            self.0.as_ref().map_or(exact <= LAST_BASIC_KIND, |kinds| kinds.contains(&exact.into()));
        if is_known { exact } else { basic }
    }
}

/// The formats are listed in order of preference.
fn prefers_markdown(formats: &Value) -> bool {
    let mut formats = formats.as_array().into_iter().flatten();
    formats
        .find(|format| **format == "markdown" || **format == "plaintext")
        .is_some_and(|first| first == "markdown")
}
