//! Finds, in plain code, the work that a machine's richer units do in one operation.
//!
//! Each pass goes by what the code computes, and feeds the next.

mod affine;
pub mod compose;
pub mod exchanges;
pub mod linear;
pub mod lookups;
pub mod matrices;
mod narrow;
pub mod neighbours;
mod order;
pub mod pack;
mod packing;
mod replace;
