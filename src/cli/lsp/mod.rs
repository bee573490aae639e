//! `cdsl lsp`: the Language Server Protocol on standard input and output.

mod diagnostics;
mod positions;
mod requests;
mod workspace;

use std::error::Error;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::Duration;

use lsp_server::{Connection, ErrorCode, Message, Notification, Request, Response};
use serde_json::{Value, json};

use self::workspace::Workspace;
use crate::diagnostics::{Code, Diagnostic};
use crate::driver::own_fault;

/// Files are checked once the editor has been quiet for this long.
const PAUSE: Duration = Duration::from_millis(50);

pub fn serve() -> Result<(), Diagnostic> {
    let (connection, threads) = Connection::stdio();
    let outcome = converse(connection).and_then(|()| Ok(threads.join()?));
    outcome.map_err(|error| {
        Diagnostic::new(Code::UnreadableFile, format!("the session with the editor broke off: {error}"))
    })
}

fn converse(connection: Connection) -> Result<(), Box<dyn Error>> {
    let (id, _) = connection.initialize_start()?;
    let server = json!({ "name": "cdsl", "version": env!("CARGO_PKG_VERSION") });
    connection
        .initialize_finish(id, json!({ "capabilities": requests::capabilities(), "serverInfo": server }))?;
    let mut workspace = Workspace::default();
    loop {
        let message = match workspace.has_unchecked() {
            true => connection.receiver.recv_timeout(PAUSE).ok(),
            false => Some(connection.receiver.recv().map_err(|_| "the input ended")?),
        };
        let reply = match message {
            None => workspace.next_unchecked().and_then(|uri| {
                let found = catch_unwind(AssertUnwindSafe(|| diagnostics::of(&uri, &mut workspace)));
                Some(published(&uri, workspace.version(&uri), found.ok()??))
            }),
            Some(Message::Request(request)) if connection.handle_shutdown(&request)? => return Ok(()),
            Some(Message::Request(request)) => Some(respond(request, &mut workspace).into()),
            Some(Message::Notification(notification)) => note(notification, &mut workspace),
            Some(Message::Response(_)) => None,
        };
        if let Some(reply) = reply {
            connection.sender.send(reply)?;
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
