//! `cargo bench`: measures every scheduler on every kernel, and rewrites the figures of `docs/performance.md`.

mod against_gcc;
mod chart;
mod comparison;
mod kernels;
mod scale;
mod tools;

use std::fs;
use std::path::Path;

use self::comparison::Comparison;
use self::tools::{ROOT, command, text};

fn main() {
    // `cargo test --all-targets` runs this too, unoptimised, and must leave the manual alone.
    if !std::env::args().any(|argument| argument == "--bench") {
        return;
    }
    let (kernels, docs) = (kernels::all(), Path::new(ROOT).join("docs"));
    let folder = tempfile::tempdir().expect("there is a folder for temporary files");
    let mut page = fs::read_to_string(docs.join("performance.md")).expect("the page exists");
    let mut fill = |name: &str, figures: String| {
        println!("{figures}");
        let (open, close) = (format!("<!-- {name} -->\n"), format!("<!-- end of {name} -->"));
        let (start, end) = page.find(&open).zip(page.find(&close)).expect("the page marks the place");
        page.replace_range(start + open.len()..end, &figures);
    };
    fill("hardware", hardware());
    let comparisons: Vec<Comparison> = kernels.iter().map(Comparison::measure).collect();
    fill("cycles", comparison::cycles(&comparisons));
    fill("costs", comparison::costs(&comparisons));
    fill("gcc", against_gcc::measure(&kernels, folder.path()));
    fill("scaling", scale::compiler(folder.path()));
    fill("simulator", scale::simulator(folder.path()));
    fs::write(docs.join("performance.svg"), chart::draw(&comparisons)).expect("the chart can be written");
    fs::write(docs.join("performance.md"), page).expect("the page can be written");
}

fn hardware() -> String {
    let processors = fs::read_to_string("/proc/cpuinfo").unwrap_or_default();
    let model =
        processors.lines().find_map(|line| Some(line.strip_prefix("model name")?.split_once(": ")?.1));
    format!(
        "Times were taken on {}, {} cores, with gcc {}. Each is the least of {} runs.\n",
        model.unwrap_or(std::env::consts::ARCH),
        std::thread::available_parallelism().map_or(1, usize::from),
        text(&mut command("gcc", &["-dumpfullversion"])).trim(),
        tools::RUNS
    )
}
