//! The Crypto-DSL compiler.
mod data;
mod diagnostics;
mod ir;
