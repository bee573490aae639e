//! Chooses the machine's operations for a legal module.

mod addresses;
mod constants;
mod extremes;
mod fusion;
mod gathers;
mod halves;
mod live_bits;
mod logic;
mod permutations;
mod selector;

use self::live_bits::Bits;
use self::permutations::Permutations;
use self::selector::Selector;
use super::catalog::{Catalog, Interned};
use super::code::Routine;
use super::frequency;
use super::memory::Memory;
use super::pages::{Pages, Wishes};
use crate::asm::ComparedValues;
use crate::data::TrapKind;
use crate::diagnostics::Span;
use crate::ir::{FunctionId, Module};
use crate::opt::Costs;

/// A whole program, selected.
#[derive(Clone)]
pub struct Selected<'m> {
    pub catalog: Catalog<'m>,
    pub pages: Pages,
    pub memory: Memory,
    /// The address of each parameter of the kernel, and last that of its result.
    pub interface: Vec<u32>,
    pub traps: Interned<Trap>,
    /// Each after those that it calls, so the kernel is last.
    pub routines: Vec<(FunctionId, Routine)>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Trap {
    pub kind: TrapKind,
    pub span: Span,
    pub values: Option<ComparedValues>,
}

pub fn select<'m>(
    module: &Module,
    mut catalog: Catalog<'m>,
    mut pages: Pages,
    (memory, interface): (Memory, Vec<u32>),
    costs: &Costs,
) -> Selected<'m> {
    let (runs, mut wishes) = (frequency::of_blocks(module), Wishes::default());
    let studies = module.callees_first().into_iter().map(|id| {
        let function = module.function(id);
        let bits = Bits::of(function, &catalog);
        let permutations = Permutations::find(function, &bits, &runs[id.index()], &mut catalog, &mut wishes);
        (id, bits, permutations)
    });
    let studies: Vec<_> = studies.collect();
    pages.grant(&wishes, &catalog);

    let mut selected =
        Selected { catalog, pages, memory, interface, traps: Interned::default(), routines: Vec::new() };
    for (id, bits, permutations) in studies {
        let (mut routine, wide_constants) = Selector::run(module, id, bits, &permutations, &mut selected);
        extremes::fuse(&mut routine, &selected.catalog);
        routine.remove_unused();
        fusion::fuse_xors(&mut routine, &selected.catalog);
        logic::cover(&mut routine, &wide_constants, &selected.catalog);
        routine.remove_unused();
        constants::place(
            &mut routine,
            &wide_constants,
            &selected.catalog,
            &mut selected.memory,
            costs.spare_registers,
        );
        if selected.catalog.has_pairs {
            halves::read_in_place(&mut routine, &selected.catalog);
        }
        selected.routines.push((id, routine));
    }
    selected
}
