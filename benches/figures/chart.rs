//! The comparison as an SVG chart: a row for each kernel, a panel for each figure, a bar for each scheduler.

use crate::comparison::{Comparison, Figures, SCHEDULERS};

/// Okabe and Ito's, which the colour-blind can tell apart.
const COLOURS: [&str; 6] = ["#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00"];
const NAMES_WIDTH: usize = 160;
const PANEL_WIDTH: usize = 270;
const LONGEST_BAR: f64 = 220.0;
const TOP: usize = 64;
const BAR: usize = 9;
const ROW: usize = 7 * BAR;

type Measure = fn(&Comparison, &Figures) -> f64;

const PANELS: [(&str, Measure); 3] = [
    ("Cycles over the schedule bound, %", |kernel, figures| 100.0 * (figures.cycles / kernel.bound - 1.0)),
    ("Spills", |_, figures| figures.spills),
    ("Compile time, ms", |_, figures| figures.milliseconds),
];

pub fn draw(comparisons: &[Comparison]) -> String {
    let (width, height) = (NAMES_WIDTH + PANELS.len() * PANEL_WIDTH, TOP + ROW * comparisons.len());
    let mut parts = vec![rectangle(0, 0, width as f64, height, "#ffffff")];
    for (at, (name, colour)) in SCHEDULERS.iter().zip(COLOURS).enumerate() {
        let x = NAMES_WIDTH + 90 * at;
        parts.extend([rectangle(x, 12, 12.0, 12, colour), label(x + 17, 23, 13, name)]);
    }
    for (row, kernel) in comparisons.iter().enumerate() {
        parts.push(label(8, TOP + ROW * row + ROW / 2, 13, kernel.name));
    }
    for (panel, (title, measure)) in PANELS.into_iter().enumerate() {
        let x = NAMES_WIDTH + PANEL_WIDTH * panel;
        parts.extend([
            label(x, TOP - 12, 13, title),
            rectangle(x - 1, TOP, 1.0, height - TOP - BAR, "#888888"),
        ]);
        let values: Vec<[f64; 6]> = comparisons
            .iter()
            .map(|kernel| kernel.figures.each_ref().map(|figures| measure(kernel, figures)))
            .collect();
        let greatest = values.iter().flatten().copied().fold(1.0, f64::max);
        for (row, values) in values.iter().enumerate() {
            for (at, (value, colour)) in values.iter().zip(COLOURS).enumerate() {
                let (y, length) = (TOP + ROW * row + BAR * at, LONGEST_BAR * value / greatest);
                parts.push(rectangle(x, y, length, BAR - 1, colour));
                parts.push(label(x + length as usize + 4, y + BAR - 1, BAR, &format!("{value:.0}")));
            }
        }
    }
    let namespace = "http://www.w3.org/2000/svg";
    format!(
        "<svg xmlns='{namespace}' viewBox='0 0 {width} {height}' font-family='sans-serif'>\n{}</svg>\n",
        parts.concat()
    )
}

fn rectangle(x: usize, y: usize, width: f64, height: usize, colour: &str) -> String {
    format!("<rect x='{x}' y='{y}' width='{width:.1}' height='{height}' fill='{colour}'/>\n")
}

fn label(x: usize, y: usize, size: usize, text: &str) -> String {
    format!("<text x='{x}' y='{y}' font-size='{size}'>{text}</text>\n")
}
