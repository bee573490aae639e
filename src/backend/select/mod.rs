//! Chooses the machine's operations for a legal module.

mod addresses;
mod constants;
mod extremes;
mod fusion;
mod gathers;
mod guards;
mod halves;
mod live_bits;
mod logic;
mod permutations;
mod selector;
mod shifts;
mod statics;

use self::live_bits::Bits;
use self::permutations::Permutations;
use self::selector::Selector;
pub use self::selector::{Selected, Trap};
use self::statics::Statics;
use super::catalog::{Catalog, Interned};
use super::memory::Memory;
use super::pages::{Bids, Pages};
use crate::ir::Module;
use crate::opt::Target;

pub fn select<'m>(
    module: &Module,
    mut catalog: Catalog<'m>,
    mut pages: Pages,
    (mut memory, interface): (Memory, Vec<u32>),
    target: &Target,
    is_protected: bool,
) -> Selected<'m> {
    let (runs, mut bids) = (module.frequencies(), Bids::default());
    let studies = module.callees_first().into_iter().map(|id| {
        let function = module.function(id);
        let bits = Bits::of(function, &catalog);
        let permutations = Permutations::find(function, &bits, &runs[id.index()], &mut catalog, &mut bids);
        (id, bits, permutations)
    });
    let studies: Vec<_> = studies.collect();
    pages.grant(&bids, &catalog);

    let statics = Statics::place(module, &interface, &mut memory);
    let mut selected = Selected {
        catalog,
        pages,
        memory,
        interface,
        traps: Interned::default(),
        is_protected,
        spare_registers: target.spare_registers,
        routines: Vec::new(),
    };
    for (id, bits, permutations) in studies {
        let (mut routine, wide_constants) =
            Selector::run(module, id, bits, &permutations, &statics, &mut selected);
        extremes::fuse(&mut routine, &selected.catalog);
        routine.remove_unused();
        fusion::fuse_xors(&mut routine, &selected.catalog);
        logic::cover(&mut routine, &wide_constants, &selected.catalog);
        routine.remove_unused();
        shifts::share_with_multiplier(&mut routine, &selected.catalog);
        constants::place(
            &mut routine,
            &wide_constants,
            &selected.catalog,
            &mut selected.memory,
            target.spare_registers,
        );
        if selected.catalog.has_pairs {
            halves::read_in_place(&mut routine, &selected.catalog);
        }
        if selected.catalog.machine.control.has_predication && !is_protected && !module.has_secrets() {
            guards::guard_stores(&mut routine, &selected.catalog);
        }
        selected.routines.push((id, routine));
    }
    selected
}
