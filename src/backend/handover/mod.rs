//! What lets a kernel with lanes stand alone. Its caller knows only the first bank, so the kernel starts by
//! copying its arguments to the others, and ends by comparing its outputs with theirs.
//!
//! Each such stage is a module of its own (`stages`), built without lanes for the whole machine, and joined to the
//! kernel as assembly (`link`). So no pass can see that the copies are equal, and no register outlives a stage.

mod link;
mod regions;
mod stages;
mod walk;

pub use self::link::link;
pub use self::regions::Handover;
pub use self::stages::Stage;
