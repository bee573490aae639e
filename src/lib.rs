//! The Crypto-DSL compiler.
mod asm;
#[doc(hidden)]
pub mod cli;
mod data;
mod diagnostics;
mod driver;
mod ir;
mod machine;
mod opt;
mod sim;
mod syntax;
