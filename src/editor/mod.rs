//! What an editor asks of a source text: its outline, what a name means, and what may be typed next.
//!
//! `sema` says what names mean. Tokens only tell what is being typed at the cursor, which seldom parses.

mod builtins;
mod completion;
mod meaning;
mod outline;
mod references;
mod survey;
mod symbol;
#[cfg(test)]
mod tests;
mod tokens;

pub(crate) use completion::complete;
pub(crate) use meaning::describe;
pub(crate) use outline::{Entry, Outline};
pub(crate) use references::References;
pub(crate) use symbol::{Kind, Symbol};
