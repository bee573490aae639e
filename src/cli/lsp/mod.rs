//! `cdsl lsp`: the Language Server Protocol on standard input and output.

mod client;
mod diagnostics;
mod positions;
mod requests;
mod uri;
mod workspace;

use std::error::Error;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;
use std::time::Duration;

use gen_lsp_types as lsp;
use lsp_server::{Connection, ErrorCode, Message, Notification, Request, Response};
use serde::Deserialize;
use serde_json::from_value;

use self::client::Client;
use self::workspace::Workspace;
use crate::diagnostics::{Code, Diagnostic};
use crate::driver::own_fault;

/// Files are checked once the editor has been quiet for this long.
const PAUSE: Duration = Duration::from_millis(50);

/// Where a session is in the protocol's lifecycle.
enum Phase {
    Starting,
    Serving(Box<Workspace>),
    ShutDown,
}

pub fn serve(libraries: &[PathBuf]) -> Result<(), Diagnostic> {
    let (connection, threads) = Connection::stdio();
    // Joining sends what is still to be written.
    let outcome = converse(connection, libraries).and_then(|phase| match (threads.join()?, phase) {
        ((), Phase::ShutDown) => Ok(()),
        _ => Err("it ended before `shutdown`".into()),
    });
    outcome.map_err(|error| {
        Diagnostic::new(Code::UnreadableFile, format!("the session with the editor broke off: {error}"))
    })
}

/// Goes on until `exit`, or the end of the input.
fn converse(connection: Connection, libraries: &[PathBuf]) -> Result<Phase, Box<dyn Error>> {
    let mut phase = Phase::Starting;
    loop {
        let message = match &phase {
            Phase::Serving(workspace) if workspace.has_unchecked() => {
                connection.receiver.recv_timeout(PAUSE).ok()
            }
            _ => match connection.receiver.recv() {
                Ok(message) => Some(message),
                Err(_) => return Ok(phase),
            },
        };
        let reply = match (message, &mut phase) {
            (Some(Message::Request(request)), phase) => Some(phase.answer(request, libraries).into()),
            (Some(Message::Notification(notification)), _) if notification.method == "exit" => {
                return Ok(phase);
            }
            (Some(Message::Notification(notification)), Phase::Serving(workspace)) => {
                note(notification, workspace)
            }
            (None, Phase::Serving(workspace)) => workspace.next_unchecked().and_then(|(uri, version)| {
                let found = catch_unwind(AssertUnwindSafe(|| diagnostics::of(&uri, workspace))).ok()??;
                Some(published(uri, version, found.into_iter().map(|(shown, _)| shown).collect()))
            }),
            _ => None,
        };
        if let Some(reply) = reply {
            connection.sender.send(reply)?;
        }
    }
}

impl Phase {
    fn answer(&mut self, request: Request, libraries: &[PathBuf]) -> Response {
        let refuse = |code: ErrorCode, message: &str| {
            Response::new_err(request.id.clone(), code as i32, message.to_owned())
        };
        match (&mut *self, request.method.as_str()) {
            (Phase::Starting, "initialize") => {
                let client = Client::new(&request.params["capabilities"]);
                let server = lsp::ServerInfo::new("cdsl".into(), Some(env!("CARGO_PKG_VERSION").into()));
                let result = lsp::InitializeResult::new(requests::capabilities(&client), Some(server));
                *self = Phase::Serving(Box::new(Workspace::new(client, libraries, &request.params)));
                Response::new_ok(request.id, result)
            }
            (Phase::Starting, _) => refuse(ErrorCode::ServerNotInitialized, "`initialize` must come first"),
            (Phase::Serving(_), "initialize") => {
                refuse(ErrorCode::InvalidRequest, "`initialize` may be sent only once")
            }
            (Phase::Serving(_), "shutdown") => {
                *self = Phase::ShutDown;
                Response::new_ok(request.id, ())
            }
            (Phase::Serving(workspace), _) => respond(request, workspace),
            (Phase::ShutDown, _) => refuse(ErrorCode::InvalidRequest, "only `exit` may follow `shutdown`"),
        }
    }
}

/// A fault of our own fails one request, and leaves the session alive.
fn respond(Request { id, method, params }: Request, workspace: &mut Workspace) -> Response {
    let answer = catch_unwind(AssertUnwindSafe(|| requests::answer(&method, params, workspace)));
    match answer.unwrap_or_else(|_| Err((ErrorCode::InternalError, own_fault().message))) {
        Ok(result) => Response::new_ok(id, result),
        Err((code, reason)) => Response::new_err(id, code as i32, reason),
    }
}

/// What is read of the notifications about a document. Not every editor sends the rest.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Notice {
    text_document: Document,
    #[serde(default)]
    content_changes: Vec<lsp::TextDocumentContentChangeWholeDocument>,
}

#[derive(Deserialize)]
struct Document {
    uri: lsp::Uri,
    version: Option<i32>,
    text: Option<String>,
}

fn note(Notification { method, params }: Notification, workspace: &mut Workspace) -> Option<Message> {
    use lsp::LspNotificationMethod::*;
    let Notice { text_document: Document { uri, version, text }, content_changes } =
        from_value(params).ok()?;
    match method.as_str().into() {
        TextDocumentDidOpen => workspace.set(&uri, version, &text?),
        TextDocumentDidChange => workspace.set(&uri, version, &content_changes.last()?.text),
        TextDocumentDidSave => workspace.touch(&uri),
        TextDocumentDidClose => {
            workspace.close(&uri);
            return Some(published(uri, None, Vec::new()));
        }
        _ => {}
    }
    None
}

fn published(uri: lsp::Uri, version: Option<i32>, diagnostics: Vec<lsp::Diagnostic>) -> Message {
    let method = lsp::LspNotificationMethod::TextDocumentPublishDiagnostics;
    Notification::new(method.to_string(), lsp::PublishDiagnosticsParams { uri, version, diagnostics }).into()
}
