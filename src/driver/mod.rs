//! Joins the stages, for the command line and for the library API. It touches no files.

pub mod arguments;
pub mod claims;
mod executable;
pub mod plot;
mod probes;
mod program;
mod report;
pub mod samples;
pub mod slot;
mod slow_loops;
mod target;
pub mod vectors;

use std::thread;

pub use executable::Executable;
pub use program::library_module;
pub use report::{Figures, Report, Size};
pub use slow_loops::Reason;
pub use target::{Target, shipped_machine, unknown_target};

pub use self::program::Errors;
use crate::diagnostics::{Code, Diagnostic};

pub const DEFAULT_MAX_CYCLES: u64 = 500_000_000;

/// The stages recurse on nesting, which the language's limits keep within this.
const STACK_BYTES: usize = 256 << 20;

/// Does `work` on a thread with a stack deep enough for any program. An error is its panic.
pub fn on_deep_stack<T: Send>(work: impl FnOnce() -> T + Send) -> thread::Result<T> {
    thread::scope(|scope| {
        let builder = thread::Builder::new().stack_size(STACK_BYTES);
        builder.spawn_scoped(scope, work).expect("the system refused a thread").join()
    })
}

/// Does `work` with so many such threads for its parallel parts, or with one for each core.
pub fn in_parallel<T: Send>(threads: Option<usize>, work: impl FnOnce() -> T + Send) -> T {
    let pool =
        rayon::ThreadPoolBuilder::new().num_threads(threads.unwrap_or(0)).stack_size(STACK_BYTES).build();
    pool.expect("the system refused a thread").install(work)
}

/// What a panic is reported as.
pub fn own_fault() -> Diagnostic {
    Diagnostic::new(Code::CompilerFault, "cdsl failed by a fault of its own, and wrote no output")
        .with_help("please report this, with the command and its files")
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
