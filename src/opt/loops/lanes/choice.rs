//! Which loop of a nest runs its trips together, and how many: whatever the estimate finds fastest.

use super::lockstep::{self, Written};
use super::{LaneKind, bytes};
use crate::diagnostics::Span;
use crate::ir::{Flow, Function, Loop, Op, Type, Unrolling};
use crate::opt::loops::closed::Closed;
use crate::opt::loops::estimate::Estimate;
use crate::opt::loops::independence::{Obstacle, side_by_side};
use crate::opt::loops::nest::Evolution;
use crate::opt::target::Target;

/// The cycles that it takes to give each cluster its range, to call and to return.
pub const LOCKSTEP_START: u32 = 6;

/// Those of a test that two accesses stay apart.
const GAP_TEST: u32 = 3;

/// The instructions of a round, beyond which it costs more to compile than it gains. In lockstep each counts for all the
/// clusters; elsewhere a round may grow further for each move that it saves.
pub const LARGEST_LOCKSTEP_ROUND: u32 = 1024;
const LARGEST_ROUND: u32 = 128;
const WORTH_OF_A_MOVE: u32 = 24;

pub const MOST_JAMMED: u32 = 16;

/// What more trips at a time must leave of the cycles, at most.
const WORTHWHILE: f32 = 0.95;
const WORTHWHILE_IN_LOCKSTEP: f32 = 0.98;
/// The same, for a loop whose inner loops could run their own trips together instead.
const WORTH_JAMMING: f32 = 0.9;

pub struct Choice<'f> {
    pub shape: &'f Loop,
    /// The trips of a round.
    pub width: u32,
    pub is_side_by_side: bool,
}

/// Loops of which none holds another. For clusters, it adds to `obstacles` why each of the others is not among them.
pub fn choose<'f>(
    function: &Function,
    flow: &'f Flow,
    lanes: LaneKind,
    target: &Target,
    written: &Written,
    obstacles: &mut Vec<(Span, Obstacle)>,
) -> Vec<Choice<'f>> {
    // For each loop, and for the function: what is best for the loops within it, and their cycles then.
    let mut within: Vec<(Vec<Choice>, f32)> = (0..=flow.loops.len()).map(|_| Default::default()).collect();
    for (number, shape) in flow.loops.iter().enumerate().rev() {
        let (mut chosen, mut cycles) = std::mem::take(&mut within[number]);
        let closed = Closed::of(function, flow, shape).ok_or(match shape.latches[..] {
            [latch, _, ..] => Obstacle::Branch(function[latch].exit_span),
            _ => Obstacle::NotCounted,
        });
        let outcome = closed.and_then(|Closed { evolution, .. }| {
            let nest = Nest { function, flow, evolution: &evolution, target, written, inner_cycles: cycles };
            match lanes {
                LaneKind::Bytes => bytes::trips_in_a_round(function, &evolution, target)
                    .map(|width| (width, false))
                    .ok_or(Obstacle::TooShort),
                LaneKind::Slots => nest.in_slots(&mut cycles),
                LaneKind::Clusters => nest.in_clusters(&mut cycles),
            }
        });
        match outcome {
            Ok((width, is_side_by_side)) => chosen = vec![Choice { shape, width, is_side_by_side }],
            Err(obstacle) if lanes == LaneKind::Clusters => {
                obstacles.push((function[shape.header].loop_span, obstacle))
            }
            Err(_) => {}
        }
        let around = &mut within[shape.parent.unwrap_or(flow.loops.len())];
        around.0.append(&mut chosen);
        around.1 += cycles;
    }
    within.pop().into_iter().flat_map(|(chosen, _)| chosen).rev().collect()
}

struct Nest<'n> {
    function: &'n Function,
    flow: &'n Flow,
    evolution: &'n Evolution<'n>,
    target: &'n Target,
    written: &'n Written,
    /// What the loops within it take at best, in one of its trips.
    inner_cycles: f32,
}

/// Each gives the width and whether the trips are side by side, and leaves the best `cycles` of the whole loop.
impl Nest<'_> {
    fn in_slots(&self, cycles: &mut f32) -> Result<(u32, bool), Obstacle> {
        let Nest { function, evolution, target, .. } = *self;
        let (total, is_alone) = (evolution.usual_trips(function), evolution.shape.blocks.len() == 1);
        let apart = side_by_side(function, evolution, evolution.most_trips(function).unwrap_or(u32::MAX));
        let (is_apart, tests) = (apart.is_ok(), apart.map_or(0, |(_, gaps)| GAP_TEST * gaps.len() as u32));
        let estimate = |is_side_by_side| {
            Estimate::new(function, evolution, target, function.is_lockstep, is_side_by_side)
        };
        let (alone, calls) = (
            self.left_alone(&estimate(false), total),
            evolution.instructions(function).any(|it| matches!(function[it].op, Op::Call(_))),
        );
        *cycles = alone;
        let may_change = !calls && function[evolution.shape.header].unrolling == Unrolling::Automatic;
        // One after another, the trips need no parts of their sums.
        let ways = [(true, is_apart), (false, is_alone)].into_iter().filter(|way| way.1 && may_change);
        let timed = ways.map(|(is_side_by_side, _)| {
            let (width, cycles) = self.fastest(&estimate(is_side_by_side), total, function.is_lockstep);
            (is_side_by_side, (width, cycles + if is_side_by_side { tests as f32 } else { 0.0 }))
        });
        let best = timed.reduce(|best, next| if next.1.1 < best.1.1 { next } else { best });
        let (is_side_by_side, (width, together)) = best
            .filter(|(_, (width, together))| {
                *width > 1 && *together < if is_alone { alone } else { WORTH_JAMMING * alone }
            })
            .ok_or(Obstacle::TooShort)?;
        *cycles = together;
        Ok((width, is_side_by_side))
    }

    fn in_clusters(&self, cycles: &mut f32) -> Result<(u32, bool), Obstacle> {
        let Nest { function, evolution, target, .. } = *self;
        let (total, known) = (evolution.usual_trips(function), evolution.most_trips(function));
        let reductions = side_by_side(function, evolution, known.unwrap_or(u32::MAX));
        let estimate = Estimate::new(function, evolution, target, true, reductions.is_ok());
        *cycles = match evolution.shape.blocks.len() {
            1 => self.fastest(&estimate, total, false).1,
            _ => self.left_alone(&estimate, total),
        };
        let ((reductions, gaps), body) = (reductions?, || evolution.instructions(function));
        if let Some(check) = body().find(|&value| matches!(function[value].op, Op::TrapIf(_))) {
            return Err(Obstacle::Check(function[check].span));
        }
        let operands = body().flat_map(|value| &function[value].arguments).copied();
        let [passed, _] =
            lockstep::needed_for(function, self.written, operands.filter(|&value| !evolution.defines(value)));
        let passed: u64 = passed
            .into_iter()
            .filter(|&it| function[it].ty != Type::POINTER)
            .map(|it| target.words(function.bits(it)))
            .sum();
        if passed > u64::from(target.resources.registers * 3 / 4) {
            return Err(Obstacle::Registers);
        }
        if let Some(gain) = &target.lane_gain {
            let blocks = evolution
                .shape
                .blocks
                .iter()
                .flat_map(|block| function[*block].body.iter().map(move |it| (block, it)));
            let gained: f64 =
                blocks.map(|(&block, &value)| self.flow.frequency(block) * gain(function, value)).sum();
            let pays = gained > 0.0 && total >= target.clusters && target.clusters <= self.widest();
            return pays.then_some((target.clusters, true)).ok_or(Obstacle::TooShort);
        }
        let (each, left) = (total / target.clusters, total % target.clusters);
        let start = (LOCKSTEP_START
            + GAP_TEST * gaps.len() as u32
            + passed as u32
            + 2 * target.clusters * reductions.len() as u32) as f32;
        let spread = start + self.fastest(&estimate, each, true).1 + *cycles * left as f32 / total as f32;
        let does_work = !reductions.is_empty() || body().any(|value| function[value].op == Op::Store);
        let pays = does_work && each > 0 && target.clusters <= self.widest() && spread < *cycles;
        let obstacle =
            gaps.first().map_or(Obstacle::TooShort, |gap| Obstacle::Dependence(function[gap.store].span));
        pays.then(|| *cycles = spread).map(|()| (target.clusters, true)).ok_or(obstacle)
    }

    /// What is left of a loop gets a narrower round than the loop did, so that taking it up again comes to an end.
    fn widest(&self) -> u32 {
        self.function[self.evolution.shape.header]
            .usual_trips
            .map_or(u32::MAX, |usual| usual.saturating_mul(2).saturating_sub(1))
    }

    fn left_alone(&self, estimate: &Estimate, total: u32) -> f32 {
        match self.evolution.shape.blocks.len() {
            1 => estimate.cycles(total, 1),
            _ => total as f32 * (estimate.outside_inner_loops(self.evolution) + self.inner_cycles),
        }
    }

    /// The trips at a time that get through `total` soonest, and those cycles.
    fn fastest(&self, estimate: &Estimate, total: u32, in_lockstep: bool) -> (u32, f32) {
        let (target, is_known) = (self.target, self.evolution.most_trips(self.function).is_some());
        let largest = if in_lockstep {
            LARGEST_LOCKSTEP_ROUND
        } else {
            LARGEST_ROUND.max(estimate.moves() * WORTH_OF_A_MOVE)
        };
        // A guess may be well above the count, but a cluster's share of it is small already.
        let is_share = in_lockstep && (!self.function.is_lockstep || self.evolution.shape.depth == 1);
        let most = self.widest().min(
            total
                / if is_known {
                    1
                } else if is_share {
                    2
                } else {
                    8
                },
        );
        let fits = |&width: &u32| {
            width == 1
                || width <= most.min(target.most_jammed)
                    && estimate.registers(width) <= target.resources.registers * 5 / 8
                    && estimate.size(width) <= largest.min(target.expansion as u32) as f32
        };
        let widths = (1..=MOST_JAMMED)
            .filter(|width: &u32| {
                width.is_power_of_two() || is_known && (total % width <= 1 || width.is_multiple_of(4))
            })
            .take_while(fits);
        let timed = widths.map(|width| {
            // The trips that are left make one more round, if their number is known.
            let rest = match total % width {
                _ if !is_known => estimate.cycles(width / 2, 1),
                0 => 0.0,
                left => estimate.cycles(1, left),
            };
            (width, estimate.cycles(total / width, width) + rest)
        });
        let share = if in_lockstep { WORTHWHILE_IN_LOCKSTEP } else { WORTHWHILE };
        timed.reduce(|best, next| if next.1 < share * best.1 { next } else { best }).expect("one trip fits")
    }
}
