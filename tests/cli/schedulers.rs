//! `compare`, the schedulers side by side, and the lower bound.

use serde_json::Value;

use crate::{Folder, MIX};

const SCHEDULERS: [&str; 6] = ["best", "unified", "bug", "uas", "wcet", "fbtp"];

/// One block, with more live values than a small file holds.
const NETWORK: &str = "
pub fn network(start: [u32; 16]) -> [u32; 16] {
    let mut x = start;
    #[unroll]
    for i in 0..40 {
        x[i % 16] = rotl(x[i % 16] + x[(i + 5) % 16], 1 + i % 7) ^ x[(i + 11) % 16] * x[(i + 2) % 16];
    }
    x
}
";

fn program(name: &str) -> String {
    std::fs::read_to_string(format!("{}/benches/programs/{name}.cdsl", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

fn count(value: &Value) -> u64 {
    value.as_u64().unwrap()
}

/// `compare` itself fails if the results differ, and the interpreter vouches for one of them.
#[test]
fn all_agree_and_best_lies_between_the_bound_and_the_others() {
    let folder = Folder::with(&[("mix.cdsl", MIX), ("network.cdsl", NETWORK)]);
    let few = "--set files.drf.registers=4 --set files.krf.registers=4";
    for kernel in ["mix.cdsl key=7 data=random:40", "network.cdsl start=random:16"] {
        let reference = folder.json(&format!("run {kernel} --target interp"));
        for options in
            ["", "--target ecc4", "--target dsp4", few, &format!("{few} --spill furthest --effort 0")]
        {
            let [run, compared] =
                ["run", "compare"].map(|command| folder.json(&format!("{command} {kernel} {options}")));
            let cycles = SCHEDULERS.map(|name| count(&compared["schedulers"][name]["cycles"]));
            assert_eq!((&run["result"], count(&run["cycles"])), (&reference["result"], cycles[0]));
            assert!(
                ["lower_bound", "schedule_bound"].iter().all(|bound| count(&compared[bound]) <= cycles[0]),
                "{kernel} {options}: {compared}"
            );
            assert_eq!(cycles.iter().min(), cycles.first(), "{kernel} {options}: {compared}");
        }
    }
}

#[test]
fn compare_prints_a_table_and_needs_a_machine() {
    let folder = Folder::with(&[("mix.cdsl", MIX)]);
    let table = folder.run("compare mix.cdsl key=1 data=00").output;
    let names: Vec<&str> = table.lines().skip(1).filter_map(|line| line.split(' ').next()).collect();
    assert_eq!(names, [&SCHEDULERS[..], &["", "schedule", "lower"]].concat(), "{table}");
    let refused = folder.run("compare mix.cdsl key=1 data=00 --target interp");
    assert!(refused.status == 2 && refused.errors.contains("`compare`"), "{}", refused.errors);
}

#[test]
fn best_keeps_the_hashes_within_their_budgets() {
    for (name, words, budget) in [("sha1", 5, 210), ("sha256", 8, 460)] {
        let folder = Folder::with(&[("hash.cdsl", &program(name))]);
        let run =
            folder.json(&format!("run hash.cdsl --entry compress state=random:{words} block=random:16"));
        assert!(count(&run["cycles"]) <= budget && run["schedule_bound_by"] == "slots", "{name}: {run}");
    }
}

#[test]
fn the_search_is_repeatable_and_more_effort_does_not_lengthen_a_block() {
    let folder = Folder::with(&[("network.cdsl", NETWORK)]);
    let [first, second] = [(); 2].map(|()| folder.run("build network.cdsl --target ecc4").output);
    assert!(first.contains(".kernel") && first == second);
    let cycles = [0, 1, 4].map(|effort| {
        count(&folder.json(&format!("run network.cdsl start=random:16 --target ecc4 --effort {effort}"))["cycles"])
    });
    assert!(cycles.is_sorted_by(|a, b| a >= b), "{cycles:?}");
}

#[test]
fn a_recurrence_may_pass_through_several_variables() {
    let source = "
        pub fn weave(n: u32, x: u32, y: u32) -> u32 {
            let (mut a, mut b) = (x, y);
            for _ in 0..n {
                (a, b) = (b * b, a * a);
            }
            a ^ b
        }";
    let folder = Folder::with(&[("weave.cdsl", source)]);
    let [few, many] =
        [100, 200].map(|n| folder.json(&format!("run weave.cdsl n={n} x=3 y=5 --set units.mul.latency=6")));
    for (bound, cause) in [("lower_bound", "bound_by"), ("schedule_bound", "schedule_bound_by")] {
        assert_eq!(
            (many[cause].as_str(), count(&many[bound]) - count(&few[bound])),
            (Some("a recurrence"), 600)
        );
    }
}

#[test]
fn work_that_crowds_one_cluster_goes_to_the_others() {
    // Every load needs the one pointer, and a cluster makes two loads a cycle.
    let text = "pub fn sums(xs: &[u32]) -> [u32; 4] {
        let all: [u32; 128] = xs[0 +: 128];
        [for row in 0..4 => { let mut sum: u32 = 0; for i in 0..32 { sum ^= all[32 * row + i]; } sum }]
    }";
    let folder = Folder::with(&[("sums.cdsl", text)]);
    for scheduler in ["unified", "uas", "wcet"] {
        let run = folder.json(&format!("run sums.cdsl xs=random:128 --target dsp4 --scheduler {scheduler}"));
        assert!(run["cycles"].as_u64() < Some(128 / 2), "{scheduler}: {}", run["cycles"]);
    }
}

#[test]
fn loads_do_not_wait_for_the_comparisons_of_eddi() {
    let folder =
        Folder::with(&[("convolution.cdsl", include_str!("../../examples/protection/convolution.cdsl"))]);
    let run = "run convolution.cdsl image=random:16 mask=random:3 --scheduler unified";
    let [plain, eddi] = ["--plain-loops", "--protect all --protect-scheme eddi"]
        .map(|options| folder.json(&format!("{run} {options}"))["cycles"].as_u64().unwrap());
    assert!(eddi < 2 * plain, "{eddi} against {plain}");
}
