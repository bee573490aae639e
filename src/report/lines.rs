//! Cycles by source line.

use std::collections::BTreeMap;

use super::Profile;
use super::blocks::Block;
use super::steps::{Step, Work};
use crate::diagnostics::{FileId, Sources, Span};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Line {
    pub file: FileId,
    /// From 1.
    pub number: usize,
}

impl Line {
    /// Where a span starts, unless it is of generated code.
    pub fn of(span: Span, sources: &Sources) -> Option<Line> {
        let is_written = sources.contains(span) && span != Span::default();
        is_written.then(|| Line { file: span.file, number: sources.line_number(span) })
    }

    /// As in `sha256.cdsl:12`, without the file's folder.
    pub fn name(self, sources: &Sources) -> String {
        let file = sources.name(self.file).rsplit(std::path::is_separator).next().unwrap_or_default();
        format!("{file}:{}", self.number)
    }

    pub fn text(self, sources: &Sources) -> &str {
        sources.text(self.file).lines().nth(self.number - 1).unwrap_or_default().trim()
    }
}

/// Divides each cycle evenly among the steps that are under way in it. If there are none, the last one waits.
pub fn share_cycles(block: &Block, steps: &mut [Step]) {
    let (mut next, mut under_way) = (block.steps.start, Vec::new());
    for bundle in block.bundles.clone() {
        under_way.retain(|&step: &usize| bundle < steps[step].bundle + steps[step].latency() as usize);
        while next < block.steps.end && steps[next].bundle == bundle {
            under_way.push(next);
            next += 1;
        }
        if under_way.is_empty() {
            under_way.push(next.saturating_sub(1));
        }
        under_way.iter().for_each(|&step| steps[step].cycles += block.runs as f64 / under_way.len() as f64);
    }
}

/// What cycles are charged to.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Account {
    Line(Line),
    /// Work that no line asked for.
    Overhead(Work),
    Stalls,
}

impl Profile<'_> {
    /// Those with the most cycles first.
    pub(super) fn accounts(&self) -> Vec<(Account, f64)> {
        let mut accounts = BTreeMap::<Account, f64>::new();
        for step in &self.steps {
            *accounts.entry(step.line.map_or(Account::Overhead(step.work), Account::Line)).or_default() +=
                step.cycles;
        }
        accounts.extend(
            Some(self.figures.stalls.total())
                .filter(|&cycles| cycles > 0)
                .map(|cycles| (Account::Stalls, cycles as f64)),
        );
        let mut accounts = Vec::from_iter(accounts);
        accounts.sort_by(|a, b| b.1.total_cmp(&a.1));
        accounts
    }
}
