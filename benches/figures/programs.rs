//! The cycles of the plain programs, and of the signal kernels with parts of the compiler turned off.

use serde_json::Value;

use crate::tools::{cdsl, geometric_mean, json, number, table};

const FURTHER_BLOCKS: u32 = 100;

pub fn run(words: &str) -> Value {
    json(&mut cdsl(&format!("run {words}")))
}

fn figures(run: &Value) -> [f64; 2] {
    ["cycles", "schedule_bound"].map(|field| number(&run[field]))
}

pub fn plain() -> String {
    let once = |name: &str, entry: &str, arguments: &str| {
        figures(&run(&format!("benches/programs/{name}.cdsl --entry {entry} {arguments}")))
    };
    let ciphers = ["aes128", "aes128_textbook"].map(|name| {
        let [few, more] = [10, 10 + FURTHER_BLOCKS]
            .map(|blocks| once(name, "ecb", &format!("key=random:16 data=random:{}", 16 * blocks)));
        let each = [0, 1].map(|at| (more[at] - few[at]) / f64::from(FURTHER_BLOCKS));
        (format!("`{name}`, `ecb`, each further block"), each)
    });
    let others = [
        ("sha1", "compress", "state=random:5 block=random:16"),
        ("sha256", "compress", "state=random:8 block=random:16"),
        ("chacha20", "block", "key=random:8 counter=1 nonce=random:3"),
    ]
    .map(|(name, entry, arguments)| (format!("`{name}`, `{entry}`"), once(name, entry, arguments)));
    let rows = ciphers.into_iter().chain(others);
    let rows = rows.map(|(name, [cycles, bound])| vec![name, cycles.to_string(), bound.to_string()]);
    table(&["Kernel", "Cycles", "Schedule bound"], rows)
}

pub fn signals() -> String {
    let kernels = [
        ("FFT, radix 4", "std::fft --entry fft1024 x=random:1024"),
        ("FFT, plain radix 2", "benches/programs/fft1024.cdsl --entry fft x=random:1024"),
        ("Dot product", "std::dsp --entry dot1024 a=random:1024 b=random:1024"),
        ("Element-wise sum", "std::dsp --entry add a=random:1024 b=random:1024 out=[0.0;1024]"),
        ("Reduction", "std::dsp --entry reduce1024 x=random:1024"),
    ];
    let mut gains = [Vec::new(), Vec::new()];
    let mut rows = Vec::new();
    for (name, kernel) in kernels {
        let [[cycles, bound], [split, _], [expanded, _]] = ["", "--no-complex", "--no-complex --plain-loops"]
            .map(|options| figures(&run(&format!("{kernel} {options}"))));
        let mut row = vec![name.to_owned(), bound.to_string(), cycles.to_string()];
        for (slower, gains) in [split, expanded].into_iter().zip(&mut gains) {
            row.push(format!("{slower} ({:.2}×)", slower / cycles));
            gains.push(slower / cycles);
        }
        rows.push(row);
    }
    let means = gains.map(|gains| format!("{:.2}×", geometric_mean(gains.into_iter())));
    rows.push(["Geometric mean", "", ""].map(str::to_owned).into_iter().chain(means).collect());
    let headings = [
        "Kernel",
        "Schedule bound",
        "Complex instructions",
        "Without them",
        "Expanded, with no SIMD or pipelining",
    ];
    table(&headings, rows)
}
