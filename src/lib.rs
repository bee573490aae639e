//! The Crypto-DSL compiler.
