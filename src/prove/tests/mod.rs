//! A wrong `proved` is the worst fault that cdsl could have, so the prover is held against real runs.
//!
//! `CDSL_SEEDS=0..2000 cargo test --release --lib prove::tests -- --include-ignored` runs more than the usual seeds.

mod generated;
mod small;

use std::time::Duration;

use super::Deadline;
use crate::diagnostics::Sources;
use crate::front::Program;

/// Long enough that no test depends on the clock.
fn never() -> Deadline {
    Deadline::after(Duration::MAX)
}

fn checked(source: &str, sources: &mut Sources) -> Program {
    crate::generated::check(source, sources).unwrap_or_else(|fault| panic!("{}\n{source}", fault.detail))
}
