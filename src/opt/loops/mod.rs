//! Loops. `nest` is the one analysis of them and `dependence` the one test of their accesses; each other file is a
//! transformation.

mod affine;
mod count;
pub mod dependence;
pub mod hoist;
pub mod lanes;
pub mod nest;
pub mod overwritten;
pub mod precheck;
pub mod rotate;
pub mod strength;
pub mod unroll;
