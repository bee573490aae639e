//! The page of `cdsl report`: one file that needs nothing else.
//!
//! Its text is written here, through maud, which escapes it. The schedule can be too long for that, so it is
//! given as JSON, and `page.js` draws the part in view.

mod data;
mod summary;
mod tables;

use std::collections::{BTreeMap, BTreeSet};

use maud::{DOCTYPE, Markup, PreEscaped, html};

use self::tables::{anchor, meter, rounded};
use super::lines::{Account, Line};
use super::steps::Work;
use super::{Profile, Trials};
use crate::backend::Scheduler;
use crate::diagnostics::FileId;
use crate::machine;

/// Even if some text were to escape, the page could fetch and send nothing.
const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'";

/// In OKLCH, with those that are furthest apart first.
const HUES: [u32; 12] = [255, 60, 150, 330, 200, 100, 295, 20, 175, 230, 125, 355];

struct Page<'a> {
    profile: &'a Profile<'a>,
    trials: &'a Trials,
    works: Vec<Work>,
    accounts: Vec<(Account, f64)>,
}

pub fn render(profile: &Profile, trials: &Trials, scheduler: Scheduler) -> String {
    let page =
        Page { profile, trials, works: profile.works().into_iter().collect(), accounts: profile.accounts() };
    let (kernel, machine) = (&profile.built.program.signature.name, profile.machine);
    let document = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                meta name="generator" content={ "cdsl " (env!("CARGO_PKG_VERSION")) };
                meta http-equiv="Content-Security-Policy" content=(POLICY);
                title { (kernel) " on " (machine.name) }
                style { (PreEscaped(include_str!("page.css"))) }
            }
            body {
                header {
                    h1 { (kernel) }
                    p.quiet {
                        "on " (prose(&machine::describe(&machine.name, &machine.overrides)))
                        ", scheduled by " code { (scheduler.name()) }
                        @if let Some((redundancy, _)) = &trials.protection { ", and protected by " (redundancy.lanes) " copies" }
                    }
                    button #theme { "Light or dark" }
                }
                p #verdict { (prose(&profile.verdict())) }
                (page.figures())
                div.columns { div { (page.causes()) (page.protection()) } (page.advice()) }
                (page.timeline())
                (page.schedule())
                (page.tables())
                script #data type="application/json" { (PreEscaped(page.data())) }
                script { (PreEscaped(include_str!("page.js"))) }
            }
        }
    };
    document.into_string() + "\n"
}

impl Page<'_> {
    fn timeline(&self) -> Markup {
        html! {
            section {
                div.bar {
                    h2 { "Over time" }
                    label { input #by-cycles type="checkbox" checked; " Widen code by how often it ran" }
                }
                div #timeline {}
                p.note {
                    "Each track runs from none to all that the machine has. For registers, the line is the "
                    "fullest cluster, and ▼ its peak. Click to go to that bundle."
                }
            }
        }
    }

    fn schedule(&self) -> Markup {
        html! {
            section #schedule {
                div.bar {
                    h2 { "Schedule" }
                    label { input #only-critical type="checkbox"; " Only the critical path" }
                    span.walk { "Along it: " button #previous title="Key: p" { "Previous" } " " button #next title="Key: n" { "Next" } }
                    span.legend {
                        @for &work in &self.works { span { (self.swatch(work)) (work.name(self.profile.machine)) } }
                        span { i.swatch.critical {} "critical path" }
                    }
                }
                div.panes {
                    div #grid tabindex="0" role="group" aria-label="Bundles by clusters" {
                        div #heading .row {}
                        div #rows { noscript { "The schedule is drawn by a script." } }
                    }
                    div #source role="group" aria-label="Source" { (self.listing()) }
                }
                p #detail aria-live="polite" { "Point at an instruction or at a source line. Click to keep it lit; Escape lets go. With the keyboard: Tab, the arrows and Enter; n and p follow the critical path." }
            }
        }
    }

    /// Each file that has some of the code, that of the kernel first.
    fn listing(&self) -> Markup {
        let lines = self.accounts.iter().filter_map(|&(account, cycles)| match account {
            Account::Line(line) => Some((line, cycles)),
            Account::Overhead(_) | Account::Stalls => None,
        });
        let lines: BTreeMap<Line, f64> = lines.collect();
        let (sources, most) =
            (self.profile.sources, lines.values().copied().fold(f64::MIN_POSITIVE, f64::max));
        let files: BTreeSet<FileId> = lines.keys().map(|line| line.file).collect();
        html! {
            @for file in files {
                h3 { (sources.name(file)) }
                @for (text, line) in sources.text(file).lines().zip((1..).map(|number| Line { file, number })) {
                    @if let Some(&cycles) = lines.get(&line) {
                        div.line.has-code id=(anchor(line)) tabindex="-1" role="button" data-name=(line.name(sources))
                            style={ "--heat:" (format!("{:.2}", cycles / most)) } {
                            b { (self.profile.share(cycles)) } i { (line.number) } code { (text) }
                        }
                    } @else {
                        div.line { b {} i { (line.number) } code { (text) } }
                    }
                }
            }
        }
    }

    fn colour(&self, work: Work) -> String {
        let position = self.works.iter().position(|&known| known == work).unwrap_or(0);
        match work {
            Work::Unit(_) => format!("--hue:{}", HUES[position % HUES.len()]),
            Work::Move => "--hue:260;--chroma:0.1".to_owned(),
            Work::Spill => "--hue:25;--chroma:1.5".to_owned(),
            Work::Constant => "--hue:200;--chroma:0.3".to_owned(),
            Work::Control => "--hue:90;--chroma:0.25".to_owned(),
            Work::Check => "--hue:130;--chroma:0.35".to_owned(),
            Work::FaultCheck => "--hue:310;--chroma:0.6".to_owned(),
        }
    }

    fn swatch(&self, work: Work) -> Markup {
        html! { i.swatch style=(self.colour(work)) {} }
    }

    /// A number of cycles, and its share of the run.
    fn cycle_cells(&self, cycles: f64) -> Markup {
        html! { td.number { (rounded(cycles)) } (meter(cycles / self.profile.figures.cycles as f64)) }
    }
}

/// Sets what is between backticks as code.
fn prose(text: &str) -> Markup {
    html! {
        @for (index, part) in text.split('`').enumerate() {
            @if index % 2 == 1 { code { (part) } } @else { (part) }
        }
    }
}
