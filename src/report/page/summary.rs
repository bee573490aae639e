//! The top of the page: the run's figures, where its cycles go, what protection costs, and what to try.

use maud::{Markup, html};

use super::tables::table;
use super::{Page, prose};
use crate::diagnostics::{counted, grouped};
use crate::report::advice::MeasuredChange;
use crate::report::steps::Work;
use crate::report::{Profile, checks, percentage};

fn difference(new: u64, old: u64) -> String {
    match new.cmp(&old) {
        std::cmp::Ordering::Equal => "the same".to_owned(),
        order => format!(
            "{}{}",
            if order.is_lt() { "−" } else { "+" },
            percentage(new.abs_diff(old) as f64 / old.max(1) as f64)
        ),
    }
}

impl Page<'_> {
    pub(super) fn figures(&self) -> Markup {
        let Profile { figures, bound, machine, .. } = self.profile;
        let (slots, room) = (self.profile.slots_taken(), machine.slots as usize * machine.clusters.len());
        let tiles = [
            ("cycles", grouped(figures.cycles)),
            ("lower bound", grouped(figures.lower_bound.as_ref().map_or(0, |floor| floor.cycles))),
            ("schedule bound", grouped(bound.cycles)),
            ("slots used a cycle", format!("{:.1} of {room}", slots as f64 / figures.cycles as f64)),
            ("bundles", grouped(figures.size.bundles as u64)),
            ("spills", grouped(figures.size.spills.into())),
            ("area, in gate equivalents", grouped(self.trials.area)),
        ];
        html! { dl.figures { @for (name, value) in tiles { div { dd { (value) } dt { (name) } } } } }
    }

    pub(super) fn causes(&self) -> Markup {
        let causes =
            self.profile.causes().into_iter().map(|(cause, cycles)| (format!("Bound by {cause}"), cycles));
        let rows = causes.chain([("Above the schedule bound".to_owned(), self.profile.excess())]);
        html! {
            section {
                h2 { "Where the cycles go" }
                table { @for (name, cycles) in rows { tr { td { (name) } (self.cycle_cells(cycles as f64)) } } }
                p.note {
                    "Each block of straight code has its own bound, and counts for what sets that. No schedule of the same operations "
                    "can run in fewer cycles than the bounds add up to."
                }
            }
        }
    }

    pub(super) fn protection(&self) -> Markup {
        let Some((redundancy, plain)) = &self.trials.protection else { return html! {} };
        let (total, plain) = (self.profile.figures.cycles, *plain);
        let Profile { steps, blocks, routines, .. } = self.profile;
        let checks =
            checks::of_faults(steps, blocks, routines).iter().map(|step| step.cycles).sum::<f64>().round()
                as u64;
        let checks = checks.min(total.saturating_sub(plain));
        let rows = [
            ("The kernel without protection", plain.min(total)),
            ("Further lanes, and copying to them", total.saturating_sub(plain + checks)),
            ("Fault checks", checks),
        ];
        let rows =
            html! { @for (name, cycles) in rows { tr { td { (name) } (self.cycle_cells(cycles as f64)) } } };
        let note = format!(
            "{} is protected by {} copies, in the scheme `{}`, and takes {:.2} times the cycles. Lanes are compared {}; that, and what only it needs, counts for its share of the cycles that it runs in.",
            if redundancy.is_whole { "The whole kernel" } else { "Part of the kernel" },
            redundancy.lanes,
            redundancy.scheme.name(),
            total as f64 / plain as f64,
            counted(self.profile.slots_of(Work::FaultCheck) as usize, "time"),
        );
        table("What protection costs", &["", "#Cycles", "#Share"], rows, &note)
    }

    pub(super) fn advice(&self) -> Markup {
        let (profile, trials) = (self.profile, self.trials);
        html! {
            section #advice {
                h2 { "What to try" }
                @if !trials.gains.is_empty() {
                    table {
                        tr { th { "Change the machine" } th.number { "Cycles" } th.number { "Area" } }
                        @for MeasuredChange { change, cycles, area } in &trials.gains {
                            tr {
                                td.wraps { (change.reason) ":" @for setting in &change.settings { " " code { @if setting.value.contains('[') { "--set '" (setting) "'" } @else { "--set " (setting) } } } }
                                td.number { (grouped(*cycles)) br; span.quiet { (difference(*cycles, profile.figures.cycles)) } }
                                td.number { (grouped(*area)) br; span.quiet { (difference(*area, trials.area)) } }
                            }
                        }
                    }
                }
                p.note {
                    @match (trials.gains.len(), trials.count) {
                        (_, 0) => "Nothing in the run points to a change of the machine.",
                        (0, count) => { "Changes to the machine were compiled and run, " (count) " in all, and none gained." },
                        (_, count) => { "Each was compiled and run, of " (count) " that were tried. Those that gain under 1% are left out." },
                    }
                }
                ul { @for hint in profile.hints() { li { (prose(&hint)) } } }
            }
        }
    }
}
