//! How the compiler bears one very long block, and how fast the simulator runs.

use std::fs;
use std::path::Path;

use crate::tools::{CDSL, command, json, number, output, race, table, text};

const OPERATIONS: [usize; 2] = [10_000, 100_000];
const TRIPS: u32 = 400_000;

/// Statements of three operations each, on sixteen words that all depend on one another.
fn mixing(operations: usize) -> String {
    let statement = |i: usize| {
        let [to, a, b] = [0, 5, 11].map(|offset| (i + offset) % 16);
        format!("    x[{to}] = rotl(x[{to}] + x[{a}], {}) ^ x[{b}];\n", 1 + i % 31)
    };
    (0..operations / 3).map(statement).collect()
}

fn write_kernel(path: &Path, body: &str) {
    let source = format!(
        "pub fn mix(start: [u32; 16], n: u32) -> [u32; 16] {{\n    let mut x = start;\n{body}    x\n}}\n"
    );
    fs::write(path, source).expect("the kernel can be written");
}

pub fn compiler(folder: &Path) -> String {
    let sources = OPERATIONS.map(|operations| {
        let path = folder.join(format!("block{operations}.cdsl"));
        write_kernel(&path, &mixing(operations));
        path
    });
    let rows = ["unified", "best"].map(|scheduler| {
        // GNU time reports the peak of resident memory.
        let builds = sources.each_ref().map(|source| {
            let mut build = command("time", &["-f", "%M", "-o"]);
            build.arg(source.with_extension("peak")).args([CDSL, "build"]).arg(source);
            build.args(["--scheduler", scheduler, "--set", "memory.program_bundles=100000"]);
            build
        });
        let times = race(builds);
        let peaks = sources.each_ref().map(|source| {
            let kibibytes = fs::read_to_string(source.with_extension("peak")).expect("time wrote its figure");
            kibibytes.trim().parse::<f64>().expect("it is a number") / 1024.0
        });
        let cells = [0, 1].map(|at| format!("{:.0} ms, {:.0} MiB", times[at], peaks[at]));
        let growths = [times, peaks].map(|[small, large]| format!("{:.1}×", large / small));
        [scheduler.to_owned()].into_iter().chain(cells).chain(growths).collect()
    });
    table(&["Scheduler", "10,000 operations", "100,000 operations", "Time", "Memory"], rows)
}

pub fn simulator(folder: &Path) -> String {
    let (source, assembly) = (folder.join("loop.cdsl"), folder.join("loop.s"));
    write_kernel(&source, &format!("    for _ in 0..n {{\n{}    }}\n", mixing(192)));
    output(command(CDSL, &["build"]).arg(source).arg("-o").arg(&assembly));
    let run = |trips: u32| {
        let mut run = command(CDSL, &["sim"]);
        run.arg(&assembly).args(["start=random:16", &format!("n={trips}")]);
        run
    };
    // A trace shows each write, and every operation of the loop makes one.
    let [few, more] = [16, 32].map(|trips| text(run(trips).arg("--trace")).matches(" = 0x").count() as f64);
    let operations = (more - few) / 16.0 * f64::from(TRIPS);
    let cycles = number(&json(&mut run(TRIPS))["cycles"]);
    let [milliseconds] = race([run(TRIPS)]);
    let [operations, cycles] = [operations, cycles].map(|count| count / milliseconds / 1000.0);
    format!(
        "On `crypto4` it runs {operations:.0} million operations a second, in {cycles:.0} million cycles.\n"
    )
}
