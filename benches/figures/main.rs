//! `cargo bench [-- PART…]`: measures the figures of the manual, and rewrites them there.

mod against_gcc;
mod chart;
mod comparison;
mod kernels;
mod loops;
mod manual;
mod native;
mod peers;
mod programs;
mod proofs;
mod protection;
mod scale;
mod tools;

use std::fs;
use std::path::Path;

use self::comparison::Comparison;
use self::manual::fill;
use self::tools::{command, text};

/// It is given a folder for temporary files.
type Part = fn(&Path);

const PARTS: &[(&str, Part)] = &[
    ("schedulers", schedulers),
    ("programs", |_| fill("performance.md", "programs", &programs::plain())),
    ("gcc", |folder| fill("performance.md", "gcc", &against_gcc::measure(&kernels::all(), folder))),
    ("scaling", |folder| fill("performance.md", "scaling", &scale::compiler(folder))),
    ("simulator", |folder| fill("performance.md", "simulator", &scale::simulator(folder))),
    ("references", |_| fill("performance.md", "references", &loops::references())),
    ("sizes", |folder| fill("performance.md", "sizes", &loops::sizes(folder))),
    ("machines", |_| fill("performance.md", "machines", &loops::machines())),
    ("signals", |_| fill("signals.md", "signals", &programs::signals())),
    ("protection", |_| fill("protection.md", "costs", &protection::costs())),
    ("campaigns", |_| fill("protection.md", "campaigns", &protection::campaigns())),
    ("proofs", |_| fill("properties.md", "times", &proofs::times())),
    ("c-speed", |folder| fill("c.md", "speed", &peers::speed(folder))),
    ("c-sizes", |folder| fill("c.md", "sizes", &peers::sizes(folder))),
    ("c-protection", |folder| fill("c.md", "costs", &native::costs(folder))),
    ("c-flips", |folder| fill("c.md", "flips", &native::flips(folder))),
];

fn main() {
    let (flags, wanted): (Vec<String>, Vec<String>) =
        std::env::args().skip(1).partition(|argument| argument.starts_with('-'));
    // `cargo test --all-targets` runs this too, unoptimised, and must leave the manual alone.
    if !flags.iter().any(|flag| flag == "--bench") {
        return;
    }
    let names: Vec<&str> = PARTS.iter().map(|&(name, _)| name).collect();
    assert!(wanted.iter().all(|name| names.contains(&name.as_str())), "the parts are {names:?}");
    let folder = tempfile::tempdir().expect("there is a folder for temporary files");
    for (name, part) in PARTS {
        if wanted.is_empty() || wanted.iter().any(|wanted| wanted == name) {
            part(folder.path());
        }
    }
}

fn schedulers(_: &Path) {
    let comparisons: Vec<Comparison> = kernels::all().iter().map(Comparison::measure).collect();
    fill("performance.md", "hardware", &hardware());
    fill("performance.md", "cycles", &comparison::cycles(&comparisons));
    fill("performance.md", "costs", &comparison::costs(&comparisons));
    manual::write("performance.svg", &chart::draw(&comparisons));
}

fn hardware() -> String {
    let processors = fs::read_to_string("/proc/cpuinfo").unwrap_or_default();
    let model =
        processors.lines().find_map(|line| Some(line.strip_prefix("model name")?.split_once(": ")?.1));
    format!(
        "Times were taken on {}, {} cores, with gcc {}. Each is the least of {} runs.\n",
        model.unwrap_or(std::env::consts::ARCH),
        tools::cores(),
        text(&mut command("gcc", &["-dumpfullversion"])).trim(),
        tools::RUNS
    )
}
