//! What `--protect all` costs, and what exhaustive campaigns find, on the published workloads and two ciphers' kernels.

use serde_json::Value;

use crate::tools::{cdsl, cores, geometric_mean, json, number, race, table};

const DRAWN: u32 = 100_000;

const AES: &str = "benches/programs/aes128.cdsl --entry encrypt key=random:16 block=random:16";

const WORKLOADS: [(&str, &str); 8] = [
    ("Quicksort", "benches/programs/qsort.cdsl xs=random:256"),
    ("CRC", "benches/programs/crc32.cdsl data=random:256"),
    ("Degrees", "examples/protection/degrees.cdsl radians=random:256"),
    ("FFT", "examples/protection/fft64.cdsl samples=random:64"),
    ("Convolution", "examples/protection/convolution.cdsl image=random:16 mask=random:3"),
    ("Matrix product", "benches/programs/matmul.cdsl a=random:16 b=random:16"),
    ("AES-128", AES),
    ("SHA-1", "benches/programs/sha1.cdsl --entry compress state=random:5 block=random:16"),
];

pub fn costs() -> String {
    let ratios = WORKLOADS.map(|(name, kernel)| {
        let [plain, two, three, eddi] = ["none", "all", "all --lanes 3", "all --protect-scheme eddi"]
            .map(|protection| json(&mut cdsl(&format!("run {kernel} --protect {protection}"))));
        let ratio = |field, above: &Value, below: &Value| number(&above[field]) / number(&below[field]);
        let [slower, voting, repeating] = [&two, &three, &eddi].map(|run| ratio("cycles", run, &plain));
        (name, plain["cycles"].to_string(), [slower, voting, repeating, ratio("instructions", &eddi, &two)])
    });
    let means = [0, 1, 2, 3].map(|at| geometric_mean(ratios.iter().map(|(_, _, ratios)| ratios[at])));
    let rows =
        ratios.into_iter().chain([("Geometric mean", String::new(), means)]).map(|(name, cycles, ratios)| {
            [name.to_owned(), cycles].into_iter().chain(ratios.map(|ratio| format!("{ratio:.2}×"))).collect()
        });
    table(
        &["Kernel", "Plain cycles", "Two lanes", "Three lanes", "EDDI", "Instructions, EDDI ÷ two lanes"],
        rows,
    )
}

pub fn campaigns() -> String {
    let rows = WORKLOADS.map(|(name, kernel)| {
        let campaign =
            |options| json(&mut cdsl(&format!("inject {kernel} --protect all --exhaustive {options}")));
        let [registers, cache, memory] = ["--site registers", "--site cache", "--site memory"].map(campaign);
        // A repaired fault does not end its trial, so an exhaustive campaign would take hours.
        let voted =
            json(&mut cdsl(&format!("inject {kernel} --protect all --lanes 3 --no-baseline --runs {DRAWN}")));
        let failed: f64 = ["detected", "sdc", "timeout"].map(|outcome| number(&voted[outcome])).iter().sum();
        let unrepaired = failed / f64::from(DRAWN) * number(&voted["fault_space"]);
        let repaired = percent(1.0 - unrepaired / number(&registers["detected"]));
        let mut row = vec![name.to_owned(), silent(&registers), repaired];
        for site in [&cache, &memory] {
            let [detected, sdc] = ["detected", "sdc"].map(|outcome| number(&site[outcome]));
            row.extend([silent(site), percent(detected / (detected + sdc))]);
        }
        let outside = [registers, cache, memory].map(|site| number(&site["sdc"]) - number(&site["boundary"]));
        row.push(outside.iter().sum::<f64>().to_string());
        row
    });
    let headings = [
        "Kernel",
        "SDC, registers",
        "Repaired",
        "SDC, cache",
        "Caught",
        "SDC, memory",
        "Caught",
        "Not boundary",
    ];
    let [milliseconds] = race([cdsl(&format!("inject {AES} --protect all --exhaustive"))]);
    format!(
        "{}\nThe register campaign on AES-128, with its baseline, takes {:.2} s on {} cores.\n",
        table(&headings, rows),
        milliseconds / 1000.0,
        cores()
    )
}

fn silent(findings: &Value) -> String {
    format!("{} → {}", findings["unprotected"]["weighted_sdc"], findings["weighted_sdc"])
}

fn percent(share: f64) -> String {
    format!("{:.2}%", 100.0 * share)
}
