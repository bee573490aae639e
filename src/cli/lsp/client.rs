//! What the editor says that it understands. It is sent nothing else.

use gen_lsp_types::*;
use serde::de::DeserializeOwned;

use super::positions::Encoding;

/// An editor that lists no kinds of completions, or of symbols, knows those up to this.
const LAST_BASIC_KIND: u32 = 18;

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
    pub completion_kinds: Option<Vec<CompletionItemKind>>,
    pub symbol_kinds: Option<Vec<SymbolKind>>,
}

impl Client {
    /// Each part is read by itself, so that an odd one loses no other.
    pub fn new(capabilities: &LspAny) -> Client {
        fn part<T: DeserializeOwned + Default>(json: &LspAny) -> T {
            T::deserialize(json).unwrap_or_default()
        }
        let document = &capabilities["textDocument"];
        let (completion, symbol) = (
            part::<CompletionClientCapabilities>(&document["completion"]),
            part::<DocumentSymbolClientCapabilities>(&document["documentSymbol"]),
        );
        let diagnostics = part::<PublishDiagnosticsClientCapabilities>(&document["publishDiagnostics"]);
        Client {
            encoding: Encoding::choose(&part::<Vec<_>>(&capabilities["general"]["positionEncodings"])),
            hover_in_markdown: prefers_markdown(
                part::<HoverClientCapabilities>(&document["hover"]).content_format,
            ),
            completion_in_markdown: prefers_markdown(
                completion.completion_item.and_then(|it| it.documentation_format),
            ),
            nests_symbols: symbol.hierarchical_document_symbol_support == Some(true),
            shows_related: diagnostics.diagnostics_capabilities.related_information == Some(true),
            keeps_data: diagnostics.diagnostics_capabilities.data_support == Some(true),
            checks_versions: diagnostics.version_support == Some(true),
            takes_edits: document["codeAction"]["codeActionLiteralSupport"].is_object(),
            completion_kinds: completion.completion_item_kind.and_then(|it| it.value_set),
            symbol_kinds: symbol.symbol_kind.and_then(|it| it.value_set),
        }
    }
}

/// The `exact` kind if the editor knows it, and else the `basic` one.
pub fn known_kind<Kind: Copy + PartialEq + Into<u32>>(
    listed: &Option<Vec<Kind>>,
    [exact, basic]: [Kind; 2],
) -> Kind {
    if listed.as_ref().map_or(exact.into() <= LAST_BASIC_KIND, |kinds| kinds.contains(&exact)) {
        exact
    } else {
        basic
    }
}

/// The formats are listed in order of preference.
fn prefers_markdown(formats: Option<Vec<MarkupKind>>) -> bool {
    formats.into_iter().flatten().find(|format| !matches!(format, MarkupKind::Custom(_)))
        == Some(MarkupKind::Markdown)
}
