//! Diagnostics.

mod span;

pub use span::{FileId, Span};
