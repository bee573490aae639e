//! Protection on a machine. It works on selected code, when nothing shares computations any more.
//!
//! Each lane has its own registers and its own bank of memory, and computes its own addresses. So one fault
//! spoils one lane, and data need no comparing until the outputs are handed over. Only control is common to
//! the lanes: the first decides a branch, and the second confirms it in the block that follows.
//!
//! The lanes are either written out (`copier`), or, on a SIMD machine, are its two halves (`mirror`).

mod branches;
mod checks;
mod copier;
mod mirror;
mod widths;

use rustc_hash::FxHashMap;

use self::copier::Copier;
pub use self::mirror::Mirror;
use self::widths::Widths;
use super::select::Selected;
use crate::asm::Lanes;
use crate::ir::Module;
use crate::protect::{Reach, Redundancy, Scheme};

/// Gives the selected code of `legal` its lanes, and says how their memory is laid out.
pub fn replicate(
    selected: &mut Selected,
    legal: &Module,
    reach: &Reach,
    redundancy: &Redundancy,
    is_mirrored: bool,
) -> Lanes {
    let share = selected.catalog.machine.memory_bytes / u32::from(redundancy.lanes);
    let banks = match redundancy.scheme {
        Scheme::Eddi => Lanes::ONE,
        // With banks a power of two apart, one flipped bit would take an address to its twin.
        Scheme::Lanes => Lanes {
            count: redundancy.lanes,
            stride: (share / 8 * 7) & !31,
            offset_at: is_mirrored
                .then(|| selected.memory.reserve(selected.catalog.machine.word_bytes().into())),
            leans_on_loader: false,
        },
    };
    let mut interfaces = FxHashMap::default();
    for (id, mut routine) in std::mem::take(&mut selected.routines) {
        let is_copied = |root| banks.count > 1 && reach.is_copied(legal, id, root);
        let widths =
            Widths::of(&routine, redundancy.is_whole, |value| reach.has_lanes(id, value), &interfaces);
        Copier::new(&mut routine, selected, redundancy, banks, &widths, &is_copied).run(&interfaces);
        routine.remove_unused();
        interfaces.insert(id, widths.interface);
        selected.routines.push((id, routine));
    }
    banks
}
