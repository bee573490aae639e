//! The plot of cycles against area, with a numbered point for each variant that works.

use maud::{Markup, html};

use super::Exploration;
use crate::diagnostics::grouped;

/// In pixels.
pub const WIDTH: f64 = 760.0;
pub const HEIGHT: f64 = 400.0;
const ACROSS: [f64; 2] = [110.0, WIDTH - 50.0];
const UP: [f64; 2] = [HEIGHT - 60.0, 44.0];

/// An axis from zero, with ticks at round numbers.
struct Scale {
    step: u64,
    ticks: u64,
    ends: [f64; 2],
}

impl Scale {
    fn up_to(most: u64, ends: [f64; 2]) -> Scale {
        let mut steps = (0..19).flat_map(|power| [1, 2, 5].map(|digit| digit * 10u64.pow(power)));
        let step = steps.find(|&step| most / step < 6).unwrap_or(most);
        Scale { step, ticks: most.div_ceil(step).max(1), ends }
    }

    fn at(&self, value: u64) -> f64 {
        (self.ends[0] + (self.ends[1] - self.ends[0]) * value as f64 / (self.step * self.ticks) as f64)
            .round()
    }

    fn ticks(&self) -> impl Iterator<Item = (String, f64)> {
        (0..=self.ticks).map(|tick| (grouped(tick * self.step), self.at(tick * self.step)))
    }
}

impl Exploration {
    pub(super) fn front(&self) -> Markup {
        let points = self
            .rows
            .iter()
            .zip(1..)
            .filter_map(|(row, number)| Some((row.area()?, row.cycles()?, number, row.is_pareto())));
        let mut points: Vec<(u64, u64, usize, bool)> = points.collect();
        points.sort();
        let across = Scale::up_to(points.iter().map(|point| point.0).max().unwrap_or(1), ACROSS);
        let up = Scale::up_to(points.iter().map(|point| point.1).max().unwrap_or(1), UP);
        let (mut stairs, mut least) = (Vec::new(), None);
        for &(area, cycles, ..) in &points {
            if least.is_none_or(|least| cycles < least) {
                stairs.extend(
                    least
                        .replace(cycles)
                        .into_iter()
                        .chain([cycles])
                        .map(|cycles| format!("{},{}", across.at(area), up.at(cycles))),
                );
            }
        }
        html! {
            text.head x="16" y="20" { "cycles of " (self.kernels.join(" + ")) }
            text.head x=(ACROSS[1]) y=(UP[0] + 38.0) text-anchor="end" { "area, in gate equivalents" }
            @for (label, x) in across.ticks() {
                line.grid x1=(x) x2=(x) y1=(UP[0]) y2=(UP[1]) {}
                text.quiet x=(x) y=(UP[0] + 16.0) text-anchor="middle" { (label) }
            }
            @for (label, y) in up.ticks() {
                line.grid x1=(ACROSS[0]) x2=(ACROSS[1]) y1=(y) y2=(y) {}
                text.quiet x=(ACROSS[0] - 8.0) y=(y) text-anchor="end" { (label) }
            }
            polyline.front points=(stairs.join(" ")) {}
            @for &(area, cycles, number, is_pareto) in &points {
                circle.pareto[is_pareto].beaten[!is_pareto] cx=(across.at(area)) cy=(up.at(cycles)) r="4" {
                    title { "variant " (number) ": " (grouped(cycles)) " cycles, area " (grouped(area)) }
                }
                text.quiet[!is_pareto] x=(across.at(area) + 6.0) y=(up.at(cycles) - 9.0) { (number) }
            }
        }
    }
}
