//! The standard library, against independent implementations on seeded random inputs.

mod aes_modes;
mod block_ciphers;
mod curves;
mod filters;
mod harness;
mod hashes;
mod manual;
mod public_key;
mod signals;
mod sources;
mod stream_ciphers;
