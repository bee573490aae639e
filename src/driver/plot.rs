//! `--plot`: an array of numbers as a line chart in SVG.

use maud::{PreEscaped, html};

use super::samples::Number;
use super::slot::scalars;
use crate::data::{Type, Value};
use crate::diagnostics::{Code, Diagnostic};

/// Attributes hold the light colours, so that a viewer that reads no style sheet draws the chart too.
const STYLE: &str = "
svg { max-width: 100%; height: auto }
@media (prefers-color-scheme: dark) { svg { fill: #e4e7ee } rect { fill: #1a1d24 } line { stroke: #333947 } }
";
const GRID: &str = "#e2e5ea";
/// An array of rows no longer than this has a line for each column.
const COLOURS: [&str; 4] = ["#2f6fe0", "#e8590c", "#2b9348", "#ae3ec9"];

// In pixels.
const LEFT: f64 = 80.0;
const TOP: f64 = 36.0;
const WIDTH: f64 = 800.0;
const HEIGHT: f64 = 360.0;

/// How far below the peak a magnitude is drawn at most, in dB. Below that, an `f32` has only rounding to show.
const DYNAMIC_RANGE: f64 = 160.0;

/// Refuses what cannot be drawn.
pub fn check(ty: &Type, name: &str, path: &str) -> Result<(), Diagnostic> {
    let refuse = |message, help| Err(Diagnostic::new(Code::WrongUsage, message).with_help(help));
    if ty.bits().is_some() || ty.innermost().bits().is_none() {
        return refuse(
            format!("`{name}` is `{ty}`, and only an array of numbers can be drawn"),
            "give the samples an output of their own",
        );
    }
    if !path.to_lowercase().ends_with(".svg") {
        return refuse(format!("`{path}` is not named as an SVG file"), "end its name in `.svg`");
    }
    Ok(())
}

pub fn svg(value: &Value, name: &str) -> String {
    let is_complex = *value.ty.innermost() == Type::Complex;
    let levels = levels(value, is_complex);
    let row = if let Type::Array(row, _) = &value.ty { row.scalar_count() as usize } else { 1 };
    let columns = if (1..=COLOURS.len()).contains(&row) { row } else { 1 };
    let finite = levels.iter().copied().filter(|level| level.is_finite());
    let (low, high) =
        finite.clone().fold((f64::MAX, f64::MIN), |(low, high), level| (low.min(level), high.max(level)));
    let (across, up) =
        (Axis::new(0.0, (levels.len() / columns).max(2) as f64 - 1.0, 1.0), Axis::padded(low, high));
    let (x, y) = (
        |index: f64| LEFT + WIDTH * across.place(index),
        |level: f64| TOP + HEIGHT * (1.0 - up.place(level)),
    );
    let title = match levels.len() - finite.count() {
        0 => String::new(),
        gaps => format!(" ({gaps} not finite, left out)"),
    };
    let title = format!("{name}{}{title}", if is_complex { ": magnitude in dB" } else { "" });
    let (wide, tall) = (LEFT + WIDTH + 40.0, TOP + HEIGHT + 52.0);
    let chart = html! {
        svg xmlns="http://www.w3.org/2000/svg" width=(wide) height=(tall) viewBox={ "0 0 " (wide) " " (tall) }
            fill="#1b2029" font-family="monospace" font-size="12" {
            title { (title) }
            style { (PreEscaped(STYLE)) }
            rect width=(wide) height=(tall) fill="#ffffff" {}
            text x=(LEFT) y=(TOP / 2.0) font-weight="bold" { (title) }
            @for (level, label) in up.ticks() {
                @let at = format!("{:.1}", y(level));
                line stroke=(GRID) x1=(LEFT) x2=(LEFT + WIDTH) y1=(at) y2=(at) {}
                text x=(LEFT - 8.0) y=(at) dy="4" text-anchor="end" { (label) }
            }
            @for (index, label) in across.ticks() {
                @let at = format!("{:.1}", x(index));
                line stroke=(GRID) x1=(at) x2=(at) y1=(TOP) y2=(TOP + HEIGHT) {}
                text x=(at) y=(TOP + HEIGHT + 18.0) text-anchor="middle" { (label) }
            }
            text x=(LEFT + WIDTH / 2.0) y=(tall - 16.0) text-anchor="middle" { "index" }
            @for (column, colour) in COLOURS.iter().enumerate().take(columns) {
                @let line = Vec::from_iter(levels.iter().copied().skip(column).step_by(columns));
                path fill="none" stroke=(colour) stroke-width="1.3" stroke-linejoin="round" stroke-linecap="round"
                    d=(outline(&line, |index, level| format!("{:.1} {:.1}", x(index as f64), y(level)))) {}
                @if columns > 1 {
                    text x=(LEFT + WIDTH - 40.0 * (columns - column) as f64) y=(TOP / 2.0) fill=(colour) { "[" (column) "]" }
                }
            }
        }
    };
    chart.into_string() + "\n"
}

fn levels(value: &Value, is_complex: bool) -> Vec<f64> {
    let parts = scalars(value).into_iter().map(|scalar| Number::of(&scalar).parts());
    if !is_complex {
        return parts.map(|(re, _)| re).collect();
    }
    let decibels = Vec::from_iter(parts.map(|(re, im)| 20.0 * libm::log10(libm::hypot(re, im))));
    let peak = decibels.iter().copied().filter(|level| level.is_finite()).reduce(f64::max).unwrap_or(0.0);
    decibels.into_iter().map(|level| level.clamp(peak - DYNAMIC_RANGE, f64::INFINITY)).collect()
}

/// The path through the samples. Of those that share a pixel only the extremes are kept, so no peak is lost.
fn outline(line: &[f64], point: impl Fn(usize, f64) -> String) -> String {
    let (mut path, mut is_drawing) = (String::new(), false);
    let indexed = Vec::from_iter(line.iter().copied().enumerate());
    for pixel in indexed.chunks(line.len().div_ceil(WIDTH as usize).max(1)) {
        let finite = pixel.iter().filter(|(_, level)| level.is_finite());
        let order = |a: &&(usize, f64), b: &&(usize, f64)| a.1.total_cmp(&b.1);
        let mut kept = Vec::from_iter(finite.clone().min_by(order).into_iter().chain(finite.max_by(order)));
        kept.sort_by_key(|(index, _)| *index);
        kept.dedup();
        is_drawing &= !kept.is_empty();
        for &(index, level) in kept {
            // A step of no length makes a lone sample a dot.
            path += &if is_drawing {
                format!("L{}", point(index, level))
            } else {
                format!("M{}h0", point(index, level))
            };
            is_drawing = true;
        }
    }
    path
}

struct Axis {
    low: f64,
    high: f64,
    /// 1, 2 or 5 times a power of ten.
    step: f64,
}

impl Axis {
    fn new(low: f64, high: f64, least_step: f64) -> Axis {
        let rough = (high / 8.0 - low / 8.0).max(least_step);
        let power = libm::exp10(libm::log10(rough).floor());
        Axis {
            low,
            high,
            step: [1.0, 2.0, 5.0]
                .into_iter()
                .map(|it| it * power)
                .find(|&step| step >= rough)
                .unwrap_or(10.0 * power),
        }
    }

    /// With some room around the levels, even if they are all alike or there are none.
    fn padded(low: f64, high: f64) -> Axis {
        let (low, high) = if low > high { (0.0, 0.0) } else { (low, high) };
        let room = if low == high {
            low.abs().max(1.0) / 10.0
        } else {
            (high / 20.0 - low / 20.0).max(high.abs() * 1e-12)
        };
        Axis::new((low - room).max(f64::MIN), (high + room).min(f64::MAX), 1e-300)
    }

    /// From 0 to 1. Halving keeps the differences finite.
    fn place(&self, value: f64) -> f64 {
        (value / 2.0 - self.low / 2.0) / (self.high / 2.0 - self.low / 2.0).max(f64::MIN_POSITIVE)
    }

    fn ticks(&self) -> impl Iterator<Item = (f64, String)> {
        let digits = -libm::log10(self.step).floor();
        let counts = (self.low / self.step).ceil() as i64..=(self.high / self.step).floor() as i64;
        counts.map(move |count| {
            let value = count as f64 * self.step;
            let label = if (-6.0..=6.0).contains(&digits) {
                format!("{value:.*}", digits.max(0.0) as usize)
            } else {
                format!("{value:.2e}")
            };
            (value, label)
        })
    }
}
