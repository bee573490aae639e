//! Runs commands, times them, and sets figures out as Markdown.

use std::process::Command;
use std::time::Instant;

use serde_json::Value;

pub const ROOT: &str = env!("CARGO_MANIFEST_DIR");
pub const CDSL: &str = env!("CARGO_BIN_EXE_cdsl");

/// A time is the least of so many runs, which sheds most of what other processes add.
pub const RUNS: usize = 5;

pub fn command(program: &str, arguments: &[&str]) -> Command {
    let mut command = Command::new(program);
    command.args(arguments).current_dir(ROOT);
    command
}

/// The words must need no quotes.
pub fn cdsl(words: &str) -> Command {
    command(CDSL, &words.split_whitespace().collect::<Vec<_>>())
}

pub fn output(command: &mut Command) -> Vec<u8> {
    let finished = command.output().unwrap_or_else(|error| panic!("cannot run {command:?}: {error}"));
    assert!(finished.status.success(), "{command:?}\n{}", String::from_utf8_lossy(&finished.stderr));
    finished.stdout
}

pub fn text(command: &mut Command) -> String {
    String::from_utf8_lossy(&output(command)).into_owned()
}

pub fn json(command: &mut Command) -> Value {
    serde_json::from_slice(&output(command.arg("--json"))).expect("cdsl prints JSON")
}

pub fn number(value: &Value) -> f64 {
    value.as_f64().expect("the figure is a number")
}

/// The milliseconds of each command. They take turns, so that a busy spell slows them all.
pub fn race<const N: usize>(mut commands: [Command; N]) -> [f64; N] {
    let mut least = [f64::INFINITY; N];
    for _ in 0..RUNS {
        for (command, least) in commands.iter_mut().zip(&mut least) {
            let start = Instant::now();
            output(command);
            *least = least.min(1000.0 * start.elapsed().as_secs_f64());
        }
    }
    least
}

pub fn cores() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}

pub fn geometric_mean(ratios: impl ExactSizeIterator<Item = f64>) -> f64 {
    let count = ratios.len() as f64;
    (ratios.map(f64::ln).sum::<f64>() / count).exp()
}

/// The first column is a name, and the others are figures.
pub fn table(headings: &[&str], rows: impl IntoIterator<Item = Vec<String>>) -> String {
    let rule = format!("| --- |{}\n", " ---: |".repeat(headings.len() - 1));
    let rows: String = rows.into_iter().map(|row| format!("| {} |\n", row.join(" | "))).collect();
    format!("| {} |\n{rule}{rows}", headings.join(" | "))
}
