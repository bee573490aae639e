//! The Crypto-DSL compiler and cycle simulator for clustered VLIW processors.
//!
//! ```
//! let source = "pub fn mix(x: u32, y: u32) -> u32 { rotl(x, 8) ^ y }";
//! let kernel = cdsl::build(source, "mix", "crypto4")?;
//! let run = kernel.run(&[("x", "0x12"), ("y", "0x34")])?;
//! assert_eq!(run.bytes("return"), Some(&0x1234u32.to_le_bytes()[..]));
//! # Ok::<(), cdsl::Error>(())
//! ```
//!
//! `docs/architecture.md` maps the modules.

mod api;
mod asm;
mod backend;
mod c;
#[doc(hidden)]
pub mod cli;
mod data;
mod diagnostics;
mod driver;
mod editor;
mod explore;
mod floor;
mod format;
mod front;
#[cfg(any(fuzzing, test))]
#[doc(hidden)]
pub mod fuzzing;
#[cfg(test)]
mod generated;
mod image;
mod inject;
mod ir;
mod lower;
mod machine;
mod native;
mod opt;
mod property;
mod protect;
mod prove;
mod report;
mod rtl;
mod sema;
mod sim;
mod suggest;
mod syntax;
mod transient;

pub use api::{CCode, Compiler, Error, Kernel, Run, Warning, build, build_c, check, warnings};
