//! `cdsl lsp`: the Language Server Protocol on standard input and output.

mod client;
mod diagnostics;
mod positions;
mod requests;
mod uri;
mod workspace;

use std::error::Error;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::Duration;

use lsp_server::{Connection, ErrorCode, Message, Notification, Request, Response};
use serde_json::{Value, json};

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

pub fn serve() -> Result<(), Diagnostic> {
    let (connection, threads) = Connection::stdio();
    // Joining sends what is still to be written.
    let outcome = converse(connection).and_then(|phase| match (threads.join()?, phase) {
        ((), Phase::ShutDown) => Ok(()),
        _ => Err("it ended before `shutdown`".into()),
    });
    outcome.map_err(|error| {
        Diagnostic::new(Code::UnreadableFile, format!("the session with the editor broke off: {error}"))
    })
}

/// Goes on until `exit`, or the end of the input.
fn converse(connection: Connection) -> Result<Phase, Box<dyn Error>> {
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
            (Some(Message::Request(request)), phase) => Some(phase.answer(request).into()),
            (Some(Message::Notification(notification)), _) if notification.method == "exit" => {
                return Ok(phase);
            }
            (Some(Message::Notification(notification)), Phase::Serving(workspace)) => {
                note(notification, workspace)
            }
            (None, Phase::Serving(workspace)) => workspace.next_unchecked().and_then(|(uri, version)| {
                let found = catch_unwind(AssertUnwindSafe(|| diagnostics::of(&uri, workspace))).ok()??;
                Some(published(&uri, version, found.into_iter().map(|found| found.shown).collect()))
            }),
            _ => None,
        };
        if let Some(reply) = reply {
            connection.sender.send(reply)?;
        }
    }
}

impl Phase {
    fn answer(&mut self, request: Request) -> Response {
        let refuse = |code: ErrorCode, message: &str| {
            Response::new_err(request.id.clone(), code as i32, message.to_owned())
        };
        match (&mut *self, request.method.as_str()) {
            (Phase::Starting, "initialize") => {
                let client = Client::new(&request.params["capabilities"]);
                let server = json!({ "name": "cdsl", "version": env!("CARGO_PKG_VERSION") });
                let result = json!({ "capabilities": requests::capabilities(&client), "serverInfo": server });
                *self = Phase::Serving(Box::new(Workspace::new(client)));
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
    let Some(handler) = requests::handler(&method) else {
        return Response::new_err(
            id,
            ErrorCode::MethodNotFound as i32,
            format!("cdsl does not serve `{method}`"),
        );
    };
    match catch_unwind(AssertUnwindSafe(|| handler(&params, workspace))) {
        Ok(result) => Response::new_ok(id, result),
        Err(_) => Response::new_err(id, ErrorCode::InternalError as i32, own_fault().message),
    }
}

fn note(Notification { method, params }: Notification, workspace: &mut Workspace) -> Option<Message> {
    let document = &params["textDocument"];
    let (uri, version) = (document["uri"].as_str()?, document["version"].as_i64());
    match method.strip_prefix("textDocument/")? {
        "didOpen" => workspace.set(uri, version, document["text"].as_str()?),
        "didChange" => {
            workspace.set(uri, version, params["contentChanges"].as_array()?.last()?["text"].as_str()?)
        }
        "didSave" => workspace.touch(uri),
        "didClose" => {
            workspace.close(uri);
            return Some(published(uri, None, Vec::new()));
        }
        _ => {}
    }
    None
}

fn published(uri: &str, version: Option<i64>, diagnostics: Vec<Value>) -> Message {
    let mut params = json!({ "uri": uri, "diagnostics": diagnostics });
    if let Some(version) = version {
        params["version"] = version.into();
    }
    Notification::new("textDocument/publishDiagnostics".to_owned(), params).into()
}
