//! Plain loops: beside reference assembly, over a sweep of sizes, and on other machines.

use std::fs;
use std::path::Path;

use crate::programs::run;
use crate::tools::{cdsl, geometric_mean, json, number, race, table};

pub fn references() -> String {
    let (mut rows, mut ratios) = (Vec::new(), Vec::new());
    for (name, arguments) in
        include_str!("../kernels/arguments.tsv").lines().filter_map(|line| line.split_once('\t'))
    {
        let kernel = format!("benches/kernels/{name}.cdsl");
        let (ours, theirs) = (
            run(&format!("{kernel} {arguments}")),
            json(&mut cdsl(&format!("sim benches/kernels/reference/{name}.s {arguments}"))),
        );
        assert_eq!([&ours["outputs"], &ours["result"]], [&theirs["outputs"], &theirs["result"]], "{name}");
        let (ratio, [time]) =
            (number(&ours["cycles"]) / number(&theirs["cycles"]), race([cdsl(&format!("build {kernel}"))]));
        let figures =
            [&ours["lower_bound"], &theirs["cycles"], &ours["cycles"]].map(|figure| figure.to_string());
        rows.push(
            [
                &[format!("`{name}`")],
                &figures[..],
                &[format!("{ratio:.2}×"), ours["bundles"].to_string(), format!("{time:.0}")],
            ]
            .concat(),
        );
        ratios.push(ratio);
    }
    let mean = format!("{:.2}×", geometric_mean(ratios.into_iter()));
    rows.push(["Geometric mean", "", "", "", &mean, "", ""].map(str::to_owned).into());
    table(
        &["Kernel", "Lower bound", "Reference assembly", "Compiled", "Ratio", "Bundles", "Compile ms"],
        rows,
    )
}

/// Each kernel with one of its constants changed, in products a cycle.
pub fn sizes(folder: &Path) -> String {
    const SIZES: [u32; 10] = [8, 12, 15, 16, 17, 20, 23, 24, 32, 33];
    type Case = fn(u32) -> (String, u32);
    let sweeps: [(&str, &str, Case); 3] = [
        ("matrix_product", "N", |n| (format!("a=random:{n} b=random:{n} c=random:{n}"), n * n * n)),
        ("convolution", "M", |m| (format!("x=random:256 h=random:{m} y=random:{}", 255 + m), 256 * m)),
        ("fir_q15", "TAPS", |taps| {
            (format!("taps=random:{taps} x=random:{} y=random:256", 255 + taps), 256 * taps)
        }),
    ];
    let rows = sweeps.map(|(name, constant, case)| {
        let source = fs::read_to_string(format!("{}/benches/kernels/{name}.cdsl", crate::tools::ROOT))
            .expect("the kernel exists");
        let (start, file) = (format!("const {constant}: u32 = "), folder.join("sized.cdsl"));
        let (before, rest) = source.split_once(&start).expect("it has the constant");
        let after = rest
            .split_once("\ntest ")
            .map_or(rest, |(code, _)| code)
            .trim_start_matches(|it: char| it.is_ascii_digit());
        let rates = SIZES.map(|size| {
            fs::write(&file, format!("{before}{start}{size}{after}")).expect("the folder can be written");
            let (arguments, products) = case(size);
            format!(
                "{:.1}",
                f64::from(products) / number(&run(&format!("{} {arguments}", file.display()))["cycles"])
            )
        });
        [format!("`{name}`, `{constant}`")].into_iter().chain(rates).collect()
    });
    let headings = SIZES.map(|size| size.to_string());
    table(
        &Vec::from_iter(["Kernel, and its size"].into_iter().chain(headings.iter().map(String::as_str))),
        rows,
    )
}

pub fn machines() -> String {
    let (library, plain) =
        ("std::fft --entry fft1024 x=random:1024", "benches/programs/fft1024.cdsl x=random:1024");
    let latency = |cycles: u32| format!("--set units.alu.latency={cycles} --set units.mul.latency={cycles}");
    let sha256 = "benches/programs/sha256.cdsl --entry compress state=random:8 block=random:16";
    let [ecb, ctr] = ["ecb_encrypt128", "ctr128 counter=random:16"]
        .map(|entry| format!("std::aes --entry {entry} key=random:16 data=random:1024"));
    let [c674x, rv32zk] = ["c674x", "rv32zk"].map(|name| format!("--target benches/machines/{name}.toml"));
    let cases = [
        ("`std::fft`, 1,024 points", library, "`dsp4`, ALU and multiplier latency 2", latency(2)),
        ("", library, "the same with latency 4", latency(4)),
        ("", library, "`c674x`", c674x.clone()),
        ("`fft1024.cdsl`", plain, "`dsp4`, latency 4", latency(4)),
        ("", plain, "`dsp4`, 32 registers", "--set files.drf.registers=32".to_owned()),
        ("`sha256.cdsl`, `compress`", sha256, "`c674x`", c674x),
        ("`std::aes`, ECB on 1 KiB", &ecb, "`rv32zk`", rv32zk),
        ("`std::aes`, CTR on 1 KiB", &ctr, "`crypto4`", String::new()),
        ("", &ctr, "`crypto4`, eight clusters", "--set clusters=8".to_owned()),
    ];
    let rows = cases.map(|(name, kernel, machine, options)| {
        vec![name.to_owned(), machine.to_owned(), run(&format!("{kernel} {options}"))["cycles"].to_string()]
    });
    table(&["Kernel", "Machine", "Cycles"], rows)
}
