//! The Crypto-DSL compiler.
mod asm;
#[doc(hidden)]
pub mod cli;
mod data;
mod diagnostics;
mod driver;
mod front;
mod ir;
mod lower;
mod machine;
mod opt;
mod sema;
mod sim;
mod syntax;
