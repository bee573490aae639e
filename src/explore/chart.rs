//! An exploration as SVG: its front, and then a row for each variant, with a panel of bars for each kernel.

use maud::{Markup, PreEscaped, html};

use super::tables::{MEANING_OF_PARETO, width};
use super::{Exploration, Row, front};
use crate::diagnostics::grouped;
use crate::driver::Figures;

/// Image viewers know neither variables nor `light-dark()`, and pass over the second half.
const STYLE: &str = "
svg { max-width: 100%; height: auto; font: 12px Menlo, Consolas, 'DejaVu Sans Mono', monospace }
text { fill: #1b2029; dominant-baseline: central; white-space: pre }
.page { fill: #ffffff }
.stripe { fill: #f5f6f8 }
.head { font-weight: bold }
.quiet { fill: #5d6675 }
.failed { fill: #c92a2a }
.pareto { fill: #2f6fe0 }
.beaten { fill: #aab2c0 }
.bound { fill: #1b2029 }
.grid { stroke: #e2e5eb }
.front { fill: none; stroke: #2f6fe0 }
@media (prefers-color-scheme: dark) {
text { fill: #e4e7ee }
.page { fill: #1a1d24 }
.stripe { fill: #21252e }
.quiet { fill: #99a2b3 }
.failed { fill: #ff8f85 }
.pareto { fill: #5b96f5 }
.beaten { fill: #5a6375 }
.bound { fill: #e4e7ee }
.grid { stroke: #30353f }
.front { stroke: #5b96f5 }
}
";

/// In pixels; the font is fixed in width.
const LETTER: f64 = 7.3;
const MARGIN: f64 = 16.0;
const ROW: f64 = 24.0;
const LONGEST_BAR: f64 = 240.0;
/// A panel has room for the text after its longest bar.
const PANEL: f64 = LONGEST_BAR + 230.0;

impl Exploration {
    pub fn to_svg(&self) -> String {
        let mut columns = self.naming_columns();
        let marks = self.rows.iter().map(|row| match row.beaten_by {
            Some(other) => format!("beaten by {}", other + 1),
            None => if row.is_pareto() { "★" } else { "" }.to_owned(),
        });
        columns.push(std::iter::once(String::new()).chain(marks).collect());
        let ends = columns.iter().scan(0.0, |end, column| {
            *end += MARGIN + LETTER * width(column) as f64;
            Some(end.round())
        });
        let ends: Vec<f64> = ends.collect();
        let panel = |kernel: usize| ends[ends.len() - 1] + MARGIN + PANEL * kernel as f64;
        let middle = |line: usize| front::HEIGHT + MARGIN + ROW * (line as f64 + 0.5);
        let reasons = self.rows.iter().filter(|row| row.resources.is_none()).filter_map(Row::error);
        let longest_reason = reasons.map(|error| error.message.chars().count()).max().unwrap_or(0);
        let key = [
            format!("★ Pareto: {MEANING_OF_PARETO}."),
            "A tick is the schedule bound, and the words say what sets it.".to_owned(),
        ];
        let wide = panel(self.kernels.len())
            .max(panel(0) + LETTER * longest_reason as f64 + MARGIN)
            .max(front::WIDTH)
            .max(LETTER * width(&key) as f64 + 2.0 * MARGIN)
            .round();
        let high = middle(self.rows.len() + 3) + MARGIN;

        let chart = html! {
            svg xmlns="http://www.w3.org/2000/svg" width=(wide) height=(high) viewBox={ "0 0 " (wide) " " (high) } {
                title { "Cycles of " (self.kernels.join(", ")) " against area, for each variant" }
                style { (PreEscaped(STYLE)) }
                rect.page width="100%" height="100%" {}
                (self.front())
                @for line in (1..=self.rows.len()).step_by(2) {
                    rect.stripe y=(middle(line) - ROW / 2.0) width="100%" height=(ROW) {}
                }
                @for (column, end) in columns.iter().zip(&ends) {
                    @for (line, cell) in column.iter().enumerate() {
                        text.head[line == 0].quiet[cell.starts_with("beaten")] x=(end) y=(middle(line)) text-anchor="end" { (cell) }
                    }
                }
                @for (kernel, name) in self.kernels.iter().enumerate() {
                    text.head x=(panel(kernel)) y=(middle(0)) { "cycles of " (name) }
                    @let most = self.rows.iter().filter_map(|row| Some(row.runs[kernel].as_ref().ok()?.cycles)).max();
                    @for (row, line) in self.rows.iter().zip(1..) {
                        g transform={ "translate(" (panel(kernel)) " " (middle(line)) ")" } {
                            @match &row.runs[kernel] {
                                Ok(figures) => (bar(figures, most.unwrap_or(1), row.is_pareto())),
                                Err(error) if row.resources.is_some() => (reason(&error.message, (PANEL / LETTER) as usize - 2)),
                                Err(error) => @if kernel == 0 { (reason(&error.message, longest_reason)) },
                            }
                        }
                    }
                }
                @for (text, line) in key.iter().zip(self.rows.len() + 2..) {
                    text.quiet x=(MARGIN) y=(middle(line)) { (text) }
                }
            }
        };
        chart.into_string() + "\n"
    }
}

fn bar(figures: &Figures, most: u64, is_pareto: bool) -> Markup {
    let length = |cycles: u64| (LONGEST_BAR * cycles as f64 / most as f64).round();
    html! {
        rect.pareto[is_pareto].beaten[!is_pareto] y="-7" width=(length(figures.cycles)) height="14" rx="2" {}
        @if let Some(bound) = &figures.schedule_bound {
            rect.bound x=(length(bound.cycles) - 1.0) y="-9" width="1.5" height="18" { title { (bound) } }
            text x=(length(figures.cycles) + 6.0) {
                (grouped(figures.cycles)) " " tspan.quiet { "by " (bound.cause) }
            }
        }
    }
}

/// As much as fits in so many letters, and all of it on pointing.
fn reason(message: &str, letters: usize) -> Markup {
    let message = message.replace(char::is_control, " ");
    let shown: String = message.chars().take(letters).collect();
    html! { text.failed { title { (message) } (shown) @if shown != message { "…" } } }
}
