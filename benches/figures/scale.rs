//! How the compiler bears very long kernels, and how fast the simulator runs.

use std::fs;
use std::path::Path;

use crate::tools::{CDSL, command, json, number, output, race, table, text};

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

/// What is counted, its usual number, the body of a kernel with so many, and the options of the build.
type Shape = (&'static str, usize, fn(usize) -> String, &'static str);

const SHAPES: [Shape; 8] = [
    ("operations in one block, `unified`", 10_000, mixing, "--scheduler unified"),
    ("operations in one block", 10_000, mixing, ""),
    ("operations in one block, to C", 10_000, mixing, "--emit c"),
    ("arms of a `match`", 400, arms, ""),
    ("arms of a `match`, to C", 400, arms, "--emit c"),
    ("loops", 200, |count| repeated(count, "for i in 0..n { x[0] = x[0] * i + N; }"), ""),
    ("unrolled trips", 2000, |count| format!("#[unroll] for i in 0..{count} {{ x[0] *= x[0] + i; }}"), ""),
    ("stores at unknown places", 400, |count| repeated(count, "x[x[1] & 15] += n * N;"), ""),
];

/// Each copy has its number in the place of `N`.
fn repeated(count: usize, text: &str) -> String {
    (0..count).map(|number| text.replace('N', &number.to_string()) + "\n").collect()
}

fn arms(count: usize) -> String {
    format!("x[0] = match n {{ {} _ => 0 }};", repeated(count, "N => x[1] * N,"))
}

pub fn compiler(folder: &Path) -> String {
    let rows = SHAPES.map(|(name, usual, body, options)| {
        let sources = [usual, 10 * usual].map(|count| {
            let path = folder.join(format!("size{count}.cdsl"));
            write_kernel(&path, &body(count));
            path
        });
        // GNU time reports the peak of resident memory.
        let builds = sources.each_ref().map(|source| {
            let mut build = command("time", &["-f", "%M", "-o"]);
            build.arg(source.with_extension("peak")).args([CDSL, "build"]).arg(source);
            build.args(options.split_whitespace()).args(["--set", "memory.program_bundles=100000"]);
            build
        });
        let times = race(builds);
        let peaks = sources.each_ref().map(|source| {
            let kibibytes = fs::read_to_string(source.with_extension("peak")).expect("time wrote its figure");
            kibibytes.trim().parse::<f64>().expect("it is a number") / 1024.0
        });
        let cells = [0, 1].map(|at| format!("{:.0} ms, {:.0} MiB", times[at], peaks[at]));
        let growths = [times, peaks].map(|[small, large]| format!("{:.1}×", large / small));
        [format!("{usual} {name}")].into_iter().chain(cells).chain(growths).collect()
    });
    table(&["Kernel", "At this size", "At ten times", "Time", "Memory"], rows)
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
