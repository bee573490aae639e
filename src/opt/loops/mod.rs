//! Loops. `nest`, with `affine`, `count` and `closed`, is the one analysis of them. On it rest `dependence`, `reduction`,
//! `delays`, `independence` and `estimate`; each other file is a transformation.

mod affine;
mod closed;
mod count;
pub mod counters;
mod delays;
pub mod dependence;
mod estimate;
mod gap;
mod guard;
pub mod hoist;
pub mod independence;
pub mod lanes;
pub mod level;
pub mod moves;
pub mod nest;
pub mod overwritten;
pub mod precheck;
mod reduction;
pub mod reorder;
pub mod rotate;
pub mod split;
pub mod state;
pub mod strength;
pub mod unroll;
