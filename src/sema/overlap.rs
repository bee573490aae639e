//! Whether two places could share memory.

use std::ops::Range;

use super::tree::{End, Expr, LocalId, Part, Place};
use crate::diagnostics::Span;

/// The part of a variable that a place may cover: at each level of its type, a stretch of members,
/// elements or bits.
pub(super) struct Footprint {
    local: Option<LocalId>,
    levels: Vec<Range<u64>>,
    pub(super) span: Span,
}

impl Footprint {
    pub(super) fn of(place: &Place) -> Footprint {
        let constant = |expr: &Expr| u32::try_from(expr.raw()?).ok().map(u64::from);
        let mut levels: Vec<Range<u64>> = Vec::new();
        // After a range, the next step narrows the same level. It can do so only if the range's start is known.
        let mut narrowing: Option<bool> = None;
        for step in &place.steps {
            let (start, length) = match &step.part {
                Part::Member(position) => (Some(*position as u64), Some(1)),
                Part::Complex { imaginary } => (Some(u64::from(*imaginary)), Some(1)),
                Part::Element(index) => (constant(index), Some(1)),
                Part::Window { start, length } | Part::Bits { start, length } => {
                    (constant(start), Some(u64::from(*length)))
                }
                Part::Range { start, end: End::Open } => (constant(start), None),
                Part::Range { .. } => (None, None),
            };
            let outer = narrowing.and_then(|_| levels.pop()).unwrap_or(0..u64::MAX);
            let start = start.filter(|_| narrowing != Some(false)).map(|start| outer.start + start);
            levels.push(
                start.map_or(outer.clone(), |start| start..length.map_or(outer.end, |length| start + length)),
            );
            let stays = matches!(step.part, Part::Window { .. } | Part::Bits { .. } | Part::Range { .. });
            narrowing = stays.then_some(start.is_some());
        }
        Footprint { local: place.local(), levels, span: place.span }
    }

    pub(super) fn overlaps(&self, other: &Footprint) -> bool {
        let meet = |(a, b): (&Range<u64>, &Range<u64>)| a.start.max(b.start) < a.end.min(b.end);
        self.local.is_some() && self.local == other.local && self.levels.iter().zip(&other.levels).all(meet)
    }
}
