//! The Crypto-DSL compiler.
mod asm;
mod data;
mod diagnostics;
mod ir;
mod machine;
mod opt;
mod sim;
