//! The tables under the schedule.

use std::collections::BTreeMap;

use maud::{Markup, html};

use super::{Page, prose};
use crate::asm::page_text;
use crate::diagnostics::{counted, grouped};
use crate::driver::Reason;
use crate::machine::UnitId;
use crate::report::blocks::{Block, routine_of};
use crate::report::lines::{Account, Line};
use crate::report::source_loops::SourceLoop;
use crate::report::steps::Work;
use crate::report::{Profile, percentage};

pub(super) fn meter(fraction: f64) -> Markup {
    html! { td.meter style={ "--part:" (format!("{fraction:.3}")) } { (percentage(fraction)) } }
}

/// With a decimal only where it tells something.
pub(super) fn rounded(number: f64) -> String {
    match format!("{number:.1}") {
        text if number < 10.0 && !text.ends_with('0') => text,
        _ => grouped(number.round() as u64),
    }
}

pub(super) fn anchor(line: Line) -> String {
    format!("L{}-{}", line.file.0, line.number)
}

/// The listing and the schedule have the others.
const MOST_LINES: usize = 12;
const MOST_LOOPS: usize = 20;
const MOST_ROWS: usize = 8;

impl Page<'_> {
    pub(super) fn tables(&self) -> Markup {
        html! {
            div.columns { (self.lines()) div { (self.loops()) (self.routines()) } }
            (self.paths())
            div.columns { (self.units()) div { (self.files()) (self.pages()) } }
        }
    }

    fn lines(&self) -> Markup {
        let (shown, others) = self.accounts.split_at(self.accounts.len().min(MOST_LINES));
        let rows = html! {
            @for &(account, cycles) in shown {
                tr {
                    @match account {
                        Account::Line(line) => (self.line_cells(line)),
                        Account::Overhead(work) => td colspan="2" { (self.swatch(work)) (work.name(self.profile.machine)) },
                        Account::Stalls => td colspan="2" { "stalls" },
                    }
                    (self.cycle_cells(cycles))
                }
            }
            @if !others.is_empty() {
                tr {
                    td.quiet colspan="2" { (counted(others.len(), "other")) }
                    (self.cycle_cells(others.iter().map(|(_, cycles)| cycles).sum()))
                }
            }
        };
        let note = "Each cycle is shared evenly by the instructions that are under way in it.";
        table("Cycles by source line", &["Line", "", "#Cycles", "#Share"], rows, note)
    }

    fn loops(&self) -> Markup {
        let Profile { source_loops, figures, sources, .. } = self.profile;
        let mut ranks = Vec::from_iter(source_loops.iter().map(|it| it.cycles));
        ranks.sort_by(|a, b| b.total_cmp(a));
        let least = ranks.get(MOST_LOOPS).copied().unwrap_or(0.0);
        let shown = Vec::from_iter(source_loops.iter().enumerate().filter(|(_, it)| it.cycles > least));
        let rows = html! {
            @for &(number, SourceLoop { line, depth, trips, cycles, .. }) in &shown {
                tr {
                    td style={ "padding-left:" (depth * 16) "px" } { a href={ "#loop=" (number) } { (line.name(sources)) } }
                    (self.repeated(*trips, *cycles))
                }
                @let slow = figures.slow_loops.iter().filter(|it| (&*it.file, it.line) == (sources.name(line.file), line.number));
                @for Reason { verdict, cause, help } in slow.flat_map(|it| &it.reasons) {
                    tr.reason {
                        td.wraps colspan="5" style={ "padding-left:" (depth * 16 + 16) "px" } { (prose(&format!("It is {verdict}: {cause}. To change that, {help}."))) }
                    }
                }
            }
            @if shown.len() < source_loops.len() { tr { td.quiet colspan="5" { (source_loops.len() - shown.len()) " with fewer cycles" } } }
        };
        let note = "A loop includes the loops under it and its calls, but no stalls. An unrolled one lacks the functions that something else calls too.";
        match source_loops.is_empty() {
            true => table("Cycles by loop", &[], html! {}, "The run goes through no loop."),
            false => table("Cycles by loop", &["Loop", "#Trips", "#A trip", "#Cycles", "#Share"], rows, note),
        }
    }

    fn routines(&self) -> Markup {
        let Profile { routines, blocks, .. } = self.profile;
        let mut called = Vec::from_iter(routines[1..].iter().filter(|routine| routine.calls > 0));
        called.sort_by(|a, b| b.cycles.total_cmp(&a.cycles));
        let rows = html! {
            @for routine in called.iter().take(MOST_ROWS) {
                tr { td.wraps { (bundle_link(blocks[routine.blocks.start].bundles.start, &routine.name)) } (self.repeated(Some(routine.calls), routine.cycles)) }
            }
            @if called.len() > MOST_ROWS { tr { td.quiet colspan="5" { (called.len() - MOST_ROWS) " with fewer cycles" } } }
        };
        let heads = ["Routine", "#Calls", "#A call", "#Cycles", "#Share"];
        if called.is_empty() {
            html! {}
        } else {
            table("Cycles by routine", &heads, rows, "Each includes the routines that it calls.")
        }
    }

    /// How often something ran, unless it was unrolled, and its cycles.
    fn repeated(&self, times: Option<u64>, cycles: f64) -> Markup {
        html! {
            @if let Some(times) = times {
                td.number { (grouped(times)) }
                td.number { (rounded(cycles / times as f64)) }
            } @else {
                td.number.quiet colspan="2" { "unrolled" }
            }
            (self.cycle_cells(cycles))
        }
    }

    fn paths(&self) -> Markup {
        let Profile { blocks, routines, machine, .. } = self.profile;
        let rows = html! {
            @for block in self.profile.hottest_blocks().into_iter().take(MOST_ROWS) {
                @let index = blocks.partition_point(|other| other.bundles.start < block.bundles.start);
                @let name = format!("{} {}–{}", routines[routine_of(index, routines)].name, block.bundles.start, block.bundles.end - 1);
                tr {
                    td { (bundle_link(block.bundles.start, &name)) }
                    td.number { (grouped(block.runs)) }
                    td.number { (grouped(block.bundles.len() as u64)) }
                    td.number { (block.bound.map_or(0, |bound| bound.cycles)) }
                    td { (block.bound.map(|bound| bound.cause.describe(machine)).unwrap_or_default()) }
                    td.number { (rounded(block.path.cycles)) }
                    td.wraps { (self.path_summary(block)) }
                    (meter(block.cycles() as f64 / self.profile.figures.cycles as f64))
                }
            }
        };
        let heads = ["Bundles", "#Runs", "#Length", "#Bound", "Set by", "#Path", "Made of", "#Share"];
        let note = "The path is the longest chain of dependent instructions, moves included, in cycles. \
                    In a loop, it may be the chain from one trip to the next.";
        table("Critical paths of the hottest blocks", &heads, rows, note)
    }

    fn path_summary(&self, block: &Block) -> Markup {
        let mut counts = BTreeMap::<(Work, &str), u64>::new();
        for step in block.path.steps.iter().map(|&step| &self.profile.steps[step]) {
            *counts.entry((step.work, step.mnemonic())).or_default() += 1;
        }
        let mut counts = Vec::from_iter(counts);
        counts.sort_by_key(|&(_, count)| std::cmp::Reverse(count));
        html! {
            @for ((work, name), count) in counts { span.tag style=(self.colour(work)) { (grouped(count)) " × " (name) } " " }
        }
    }

    fn units(&self) -> Markup {
        let profile = self.profile;
        let rows = html! {
            @for &work in &self.works {
                tr {
                    td { (self.swatch(work)) (work.name(profile.machine)) }
                    td.number { (grouped(profile.slots_of(work))) }
                    @if let Work::Unit(unit) = work {
                        td.number { (profile.machine[unit].latency) }
                        td.number { (profile.machine.copies_of(unit)) }
                        (meter(profile.load_of(unit)))
                    } @else {
                        td colspan="3" {}
                    }
                }
            }
        };
        let note = "The load of a unit counts the moves and spills that it runs.";
        table("Units", &["Unit", "#Slots taken", "#Latency", "#Copies", "#Load"], rows, note)
    }

    fn files(&self) -> Markup {
        let profile = self.profile;
        let rows = html! {
            @for (file, used) in profile.machine.files.iter().zip(&profile.files) {
                tr {
                    td { (file.name) }
                    @let (bundle, most) = used.peak(&profile.figures.bundle_counts);
                    td.number { (bundle_link(bundle, &format!("{most} of {}", file.registers))) }
                    (meter(profile.mean(&used.live) / f64::from(file.registers)))
                    (meter(profile.mean(&used.reads) / f64::from(file.read_ports)))
                    (meter(profile.mean(&used.writes) / f64::from(file.write_ports)))
                }
            }
        };
        let heads = ["File", "#Most live", "#Registers", "#Read ports", "#Write ports"];
        table(
            "Register pressure and port use",
            &heads,
            rows,
            "The most is in one cluster, and leads to its bundle. The others are means over the run.",
        )
    }

    fn pages(&self) -> Markup {
        let Profile { built, machine, figures, .. } = self.profile;
        let mut uses = BTreeMap::<_, u64>::new();
        for (bundle, runs) in built.program.bundles.iter().zip(&figures.bundle_counts) {
            let slots = bundle.instructions.iter().flat_map(|instruction| instruction.page_slots(machine));
            slots.for_each(|slot| *uses.entry(slot).or_default() += runs);
        }
        let rows = html! {
            @for (page, slots) in built.program.distinct_pages() {
                tr {
                    td.wraps { details { summary { (page.kind().keyword()) } pre { (page_text(page)) } } }
                    td.wraps { @for slot in &slots { code { (slot.name(machine)) } " " } }
                    td.number { (grouped(page.size_in_bytes() as u64)) }
                    td.number { (grouped(slots.iter().filter_map(|slot| uses.get(slot)).sum())) }
                }
            }
        };
        let filled = machine.units.iter().zip((0..=u8::MAX).map(UnitId)).filter_map(|(unit, id)| {
            let used = built.program.pages.keys().filter(|slot| slot.unit == id).count();
            (used > 0)
                .then(|| format!("The {} unit uses {used} of its {} pages.", unit.name, machine.pages_of(id)))
        });
        match Vec::from_iter(filled).join(" ") {
            note if note.is_empty() => table("Configuration pages", &[], html! {}, "The kernel needs none."),
            note => table("Configuration pages", &["Contents", "In", "#Bytes", "#Uses"], rows, &note),
        }
    }

    fn line_cells(&self, line: Line) -> Markup {
        html! { td { (self.line_link(line)) } td.clipped { code { (line.text(self.profile.sources)) } } }
    }

    fn line_link(&self, line: Line) -> Markup {
        html! { a href={ "#line=" (anchor(line)) } { (line.name(self.profile.sources)) } }
    }
}

fn bundle_link(bundle: usize, name: &str) -> Markup {
    html! { a href={ "#bundle=" (bundle) } { (name) } }
}

/// A head that starts with `#` is over numbers.
pub(super) fn table(title: &str, heads: &[&str], rows: Markup, note: &str) -> Markup {
    html! {
        section {
            h2 { (title) }
            @if !heads.is_empty() {
                table {
                    tr { @for head in heads { th.number[head.starts_with('#')] { (head.trim_start_matches('#')) } } }
                    (rows)
                }
            }
            p.note { (prose(note)) }
        }
    }
}
