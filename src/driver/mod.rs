//! Joins the stages, for the command line and for the library API. It touches no files.

pub mod arguments;
mod executable;
mod report;
pub mod samples;
pub mod slot;
mod target;
pub mod vectors;

use std::thread;

pub use executable::Executable;
pub use report::Report;
pub use target::{Target, shipped_machine, unknown_target};

use crate::diagnostics::{Code, Diagnostic};

pub const DEFAULT_MAX_CYCLES: u64 = 500_000_000;

/// The stages recurse on nesting, which the language's limits keep within this.
const STACK_BYTES: usize = 256 << 20;

/// Diagnostics that ended some work; at least one is an error.
#[derive(Debug)]
pub struct Errors(pub Vec<Diagnostic>);

impl From<Diagnostic> for Errors {
    fn from(error: Diagnostic) -> Errors {
        Errors(vec![error])
    }
}

/// Does `work` on a thread with a stack deep enough for any program. An error is its panic.
pub fn on_deep_stack<T: Send>(work: impl FnOnce() -> T + Send) -> thread::Result<T> {
    thread::scope(|scope| {
        let builder = thread::Builder::new().stack_size(STACK_BYTES);
        builder.spawn_scoped(scope, work).expect("the system refused a thread").join()
    })
}

/// The text of the file called `name`.
pub fn decode(bytes: Vec<u8>, name: &str) -> Result<String, Diagnostic> {
    String::from_utf8(bytes).map_err(|error| {
        let (before, rest) = error.as_bytes().split_at(error.utf8_error().valid_up_to());
        let line = before.split(|&byte| byte == b'\n').count();
        Diagnostic::new(
            Code::NotUtf8,
            format!("`{name}` is not UTF-8: line {line} has the byte {:#04x}", rest[0]),
        )
        .with_help("save it as UTF-8")
    })
}
