//! Each pass by its name: what it does to one function, given what it may know.

use super::idioms::lookups::{self, Tables};
use super::idioms::{compose, exchanges, linear, matrices, pack};
use super::inline::{self, Summary};
use super::loops::lanes::{LaneKind, Outcomes, run_trips_together};
use super::loops::{
    counters, hoist, level, moves, overwritten, precheck, reorder, rotate, split, state, strength, unroll,
};
use super::rewrite::tidy;
use super::simplify::Globals;
use super::target::Target;
use super::{branches, checks, formulas, fuse, in_place, merge, promote, rebalance, speculate};
use crate::diagnostics::Diagnostic;
use crate::ir::Function;

/// What a pass may know beside its function.
pub struct Context<'a> {
    pub target: &'a Target,
    pub globals: Globals,
    pub summaries: Vec<Summary>,
    pub tables: Tables,
    /// New functions, which are to follow the module's own.
    pub outlined: Vec<Function>,
    pub outcomes: Outcomes,
}

macro_rules! passes {
    ($function:ident, $others:ident, $context:ident; $($variant:ident $name:literal => $changed:expr,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Pass {
            $($variant,)*
        }

        impl Pass {
            pub const ALL: &[Pass] = &[$(Pass::$variant,)*];

            pub fn name(self) -> &'static str {
                match self {
                    $(Pass::$variant => $name,)*
                }
            }

            /// Says whether it changed the function, or may have.
            pub(super) fn run(
                self,
                $function: &mut Function,
                $others: &[Function],
                $context: &mut Context,
            ) -> Result<bool, Diagnostic> {
                Ok(match self {
                    $(Pass::$variant => $changed,)*
                })
            }
        }
    };
}

passes! { f, others, c;
    Tidy "tidy" => tidy(f, &c.globals),
    Promote "promote" => promote::promote(f, &c.globals),
    Branches "branches" => branches::remove_branches(f, c.target),
    Speculate "speculate" => c.target.reorders && speculate::speculate_accesses(f, c.target),
    InPlace "in-place" => in_place::build_in_place(f),
    Inline "inline" => inline::inline(f, others, &c.summaries, c.target)?,
    Checks "checks" => checks::remove_proven_checks(f),
    Merge "merge" => merge::merge_accesses(f, c.target),
    Gathers "gathers" => always(|| fuse::fuse_gathers(f)),
    Formulas "formulas" => always(|| formulas::replace(f, &c.globals, &c.target.formulas)),
    Rebalance "rebalance" => always(|| rebalance::rebalance(f, c.target)),

    Unroll "unroll" => match c.target.lane_gain {
        // Lanes pay only for a long body, so no short loop waits for them.
        Some(_) => unroll::unroll(f, &c.globals, &Target { clusters: 1, ..c.target.clone() })?,
        None => unroll::unroll(f, &c.globals, c.target)?,
    },
    UnrollRest "unroll-rest" =>
        c.target.clusters > 1 && !f.is_lockstep && unroll::unroll(f, &c.globals, &Target { clusters: 1, ..c.target.clone() })?,
    Reorder "reorder" => c.target.reorders && reorder::reorder(f, c.target),
    Moves "moves" => c.target.clusters > 1 && moves::write_as_loops(f, c.target),
    Counters "counters" => c.target.clusters > 1 && counters::count_from_zero(f),
    Rotate "rotate" => rotate::rotate(f),
    Hoist "hoist" => always(|| hoist::hoist(f, None)),
    HoistLoads "hoist-loads" => always(|| hoist::hoist(f, Some(c.target))),
    Precheck "precheck" => precheck::check_before_loops(f),
    Split "split" => split::split_at_guards(f, c.target, c.globals.has_secrets),
    Level "level" => c.target.reorders && level::level_inner_loops(f),
    State "state" => state::keep_in_variables(f, c.target),
    Strength "strength" => strength::reduce_strength(f),
    Fills "fills" => always(|| overwritten::remove_overwritten_fills(f)),
    ByteLanes "byte-lanes" => in_lanes(f, others, c, LaneKind::Bytes),
    SlotLanes "slot-lanes" => in_lanes(f, others, c, LaneKind::Slots),
    ClusterLanes "cluster-lanes" => in_lanes(f, others, c, LaneKind::Clusters),

    Lookups "lookups" => c.target.units.table_pages > 0 && c.tables.replace_loads(f, &c.globals),
    Exchanges "exchanges" => c.target.units.permutation && exchanges::replace(f, &c.globals),
    Compose "compose" => c.target.units.table_pages > 0 && compose::replace(f, &c.globals, &c.target.units, &mut c.tables),
    Matrices "matrices" => c.target.units.matrix && matrices::replace(f, &c.globals),
    Linear "linear" => c.target.units.table_pages > 0 && linear::replace(f, &c.globals, &mut c.tables),
    Pack "pack" => c.target.units.packs && pack::pack(f, &c.target.units),
    Nibbles "nibbles" => c.target.units.nibble_tables && lookups::spread_indices(f),
    ByteMoves "byte-moves" => always(|| matrices::absorb_byte_moves(f, &c.globals)),
}

/// For a pass that does not tell.
fn always(pass: impl FnOnce()) -> bool {
    pass();
    true
}

fn in_lanes(function: &mut Function, others: &[Function], context: &mut Context, lanes: LaneKind) -> bool {
    let changed = run_trips_together(
        function,
        lanes,
        context.target,
        (others, &mut context.outlined),
        &mut context.outcomes,
    );
    context.outlined.iter_mut().for_each(|outlined| _ = tidy(outlined, &context.globals));
    changed
}
