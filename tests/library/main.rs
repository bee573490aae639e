//! The standard library, against independent implementations on seeded random inputs.

mod aes_modes;
mod block_ciphers;
mod curves;
mod harness;
mod hashes;
mod manual;
mod signals;
mod sources;
mod stream_ciphers;
