//! Plain nests of loops come near the speed of assembly, and `run` says how near they could come and what stops them.

use serde_json::Value;

use crate::Folder;

fn figure(run: &Value, name: &str) -> u64 {
    run[name].as_u64().unwrap()
}

/// Runs `f` on `dsp4` with little search, and demands the interpreter's answer.
fn run(source: &str, arguments: &str) -> Value {
    let folder = Folder::with(&[("f.cdsl", source)]);
    let [run, expected] = ["dsp4 --effort 0 --explain", "interp"]
        .map(|target| folder.json(&format!("run f.cdsl {arguments} --target {target}")));
    assert_eq!([&run["result"], &run["outputs"]], [&expected["result"], &expected["outputs"]], "{source}");
    run
}

#[test]
fn the_textbook_kernels_lie_between_their_floors_and_a_small_multiple_of_their_references() {
    let read = |path: String| {
        std::fs::read_to_string(format!("{}/benches/kernels/{path}", env!("CARGO_MANIFEST_DIR"))).unwrap()
    };
    for (name, arguments) in read("arguments.tsv".to_owned()).lines().filter_map(|line| line.split_once('\t'))
    {
        let folder = Folder::with(&[("reference.s", &read(format!("reference/{name}.s")))]);
        let (ours, theirs) = (
            run(&read(format!("{name}.cdsl")), arguments),
            folder.json(&format!("sim reference.s {arguments}")),
        );
        let [floor, cycles, reference] =
            [figure(&ours, "lower_bound"), figure(&ours, "cycles"), figure(&theirs, "cycles")];
        assert!(
            floor <= reference.min(cycles) && 2 * cycles <= 5 * reference,
            "{name}: {floor}, {cycles}, {reference}"
        );
        // Products by constants are not counted, and the transform has no others.
        assert!(2 * floor >= reference || name == "ntt_kyber", "{name}: {floor}, {reference}");
    }
}

#[test]
fn each_kind_of_loop_comes_near_its_floor() {
    let cases = [
        ("interchange", "for m in 0..8 { for i in 0..64 { x[i] += a[m] * a[64 * m + i]; } }"),
        (
            "fusion",
            "for i in 0..512 { x[i] = a[i] * a[0]; } for i in 0..512 { x[i] += a[1]; } for i in 0..512 { x[i] += a[2]; }",
        ),
        ("a delay", "let mut last = a[0]; for i in 0..512 { x[i] = a[i] * conj(last); last = a[i]; }"),
        (
            "a run-time step",
            "let mut phase = k; for i in 0..512 { x[i] = a[i] * a[phase >> 24]; phase += k; }",
        ),
        (
            "guards",
            "for i in 0..512 { if i == 0 || i == 511 { x[i] = a[i]; } else { x[i] = a[i - 1] * a[i + 1]; } }",
        ),
        ("a copy", "x[..512] = a[..512];"),
        (
            "a run-time distance",
            "let h = k % 256 + 235; for i in 0..h { (x[i], x[i + h]) = (x[i + h] * a[i], x[i] * a[i]); }",
        ),
        (
            "a run-time row length",
            "let n = k % 2 + 2; for i in 0..128 { let mut s = a[0]; for j in 0..32 { s += a[i * n + j] * a[480 + j]; } x[i] = s; }",
        ),
        (
            "lags",
            "for l in 0..16 { let mut s = a[0]; for n in l..512 { s += a[n] * conj(a[n - l]); } x[l] = s; }",
        ),
        (
            "moving bounds",
            "for n in 0..500 { let mut s = a[0]; for j in max(n, 492) - 492..=min(n, 7) { s += a[504 + j] * a[n - j]; } x[n] = s; }",
        ),
        (
            "a store in one arm",
            "for i in 0..512 { let y = a[i] * a[i]; if y.re != 7.0 { x[i] = y * a[1]; } }",
        ),
    ];
    for (kind, body) in cases {
        let run = run(
            &format!("pub fn f(a: &[complex; 512], x: &mut [complex; 512], k: u32) {{ {body} }}"),
            "a=random:512 x=random:512 k=123456789",
        );
        assert!(
            2 * figure(&run, "cycles") <= 3 * figure(&run, "lower_bound"),
            "{kind}: {} and {}",
            run["cycles"],
            run["lower_bound"]
        );
    }
}

#[test]
fn ciphers_as_their_standards_print_them_come_near_the_tuned_forms() {
    let folder = Folder::with(&[("f.cdsl", include_str!("../../benches/programs/standard_loops.cdsl"))]);
    for (name, arguments) in
        [("ntt", "f=random:256"), ("cbd", "bytes=random:128"), ("poly1305", "key=random:32 msg=random:333")]
    {
        let [standard, tuned] = ["standard", "tuned"]
            .map(|form| folder.json(&format!("run f.cdsl --entry {name}_{form} {arguments}")));
        assert_eq!(
            [&standard["result"], &standard["outputs"]],
            [&tuned["result"], &tuned["outputs"]],
            "{name}"
        );
        assert!(
            5 * figure(&standard, "cycles") <= 7 * figure(&tuned, "cycles"),
            "{name}: {}",
            standard["cycles"]
        );
    }
}

#[test]
fn three_lanes_take_turns_with_the_registers() {
    for (source, arguments) in [
        (include_str!("../../benches/programs/matmul.cdsl"), "a=random:16 b=random:16"),
        (include_str!("../../examples/protection/fft64.cdsl"), "samples=random:64"),
    ] {
        let folder = Folder::with(&[("f.cdsl", source)]);
        let [plain, voting] = ["none", "all --lanes 3"]
            .map(|how| folder.json(&format!("run f.cdsl {arguments} --protect {how}")));
        assert_eq!(plain["outputs"], voting["outputs"]);
        assert!(figure(&voting, "cycles") <= 5 * figure(&plain, "cycles"), "{}", voting["cycles"]);
    }
}

#[test]
fn a_spread_loop_may_spill() {
    let [run, expected] =
        ["dsp4 --set units.alu.latency=4 --set units.mul.latency=4", "interp"].map(|target| {
            Folder::with(&[]).json(&format!("run std::fft --entry fft1024 x=random:1024 --target {target}"))
        });
    assert_eq!(run["outputs"], expected["outputs"]);
    assert!(figure(&run, "cycles") <= 2000, "{}", run["cycles"]);
}

#[test]
fn a_crowded_block_gains_from_more_load_units() {
    let folder = Folder::with(&[
        ("f.cdsl", include_str!("../../benches/programs/matmul.cdsl")),
        ("c674x.toml", include_str!("../../benches/machines/c674x.toml")),
    ]);
    let run = folder.json("run f.cdsl a=random:16 b=random:16 --target c674x.toml --set units.D5.count=2");
    assert!(4 * figure(&run, "cycles") <= 5 * figure(&run, "lower_bound"), "{}", run["cycles"]);
}

#[test]
fn an_index_that_wraps_round_behind_a_guard_still_meets_itself() {
    let step = |more: &str| format!("let j = i << 28; if j < 64 {{ x[j] = x[j] * 3 + i + {more}; }}");
    for body in [
        format!("for i in 0..64 {{ {} }} for i in 0..64 {{ {} }}", step("1"), step("2")),
        format!("for t in 0..64 {{ for i in 0..64 {{ {} }} }}", step("t")),
        "for i in 0..40 { for t in 0..n { let j = t * 0x1555_5556; if j < 20 { x[j + i] = x[j + i] * 3 + t; } } }".to_owned(),
    ] {
        let run = run(&format!("pub fn f(x: &mut [u32; 64], n: u32) {{ {body} }}"), "x=[1;64] n=30");
        assert_ne!(run["outputs"]["x"][0], 1);
    }
}

#[test]
fn a_loop_that_must_make_its_own_last_trip_is_taken_up_only_once() {
    let source = "pub fn f(x: &mut [[f32; 100]; 4]) -> f32 {
        let mut last: f32 = 0.0;
        for row in 0..4 { last = x[row][0]; for i in 1..100 { x[row][i] += x[row][i - 1]; } }
        last
    }
    pub fn g(x: &mut [[f32; 100]; 4]) -> f32 {
        let mut row: u32 = 0;
        loop {
            for i in 1..100 { x[row][i] += x[row][i - 1]; }
            let twice = x[row][99] * 2.0;
            row += 1;
            if row == 4 { return twice; }
        }
    }";
    for entry in ["f", "g"] {
        assert!(figure(&run(source, &format!("--entry {entry} x=random:4")), "cycles") < 1000);
    }
}

#[test]
fn the_edges_of_a_long_convolution_cost_their_share() {
    // Beyond what can be unrolled, an edge still passes over the taps that its guard leaves out.
    for (taps, most) in [(33, 2), (100, 16)] {
        let source = format!(
            "pub fn f(x: &[f32; 256], h: &[f32; {taps}], y: &mut [f32; 255 + {taps}]) {{ for n in 0..y.len() {{
                let mut sum: f32 = 0.0;
                for k in 0..h.len() {{ if n >= k && n - k < 256 {{ sum += h[k] * x[n - k]; }} }}
                y[n] = sum;
            }} }}"
        );
        let run = run(&source, &format!("x=random:256 h=random:{taps}"));
        assert!(figure(&run, "cycles") <= most * figure(&run, "lower_bound"), "{taps}: {}", run["cycles"]);
    }
}

#[test]
fn taps_in_a_slice_cost_little_more() {
    let source = "pub fn f(h: &[complex], a: &[complex], x: &mut [complex]) {
        for n in 0..x.len() {
            let mut sum: complex = 0.0;
            for k in 0..h.len() { sum += h[k] * a[n + h.len() - 1 - k]; }
            x[n] = sum;
        }
    }";
    let run = run(source, "h=random:8 a=random:519 x=random:512");
    assert!(figure(&run, "lower_bound") == 1024 && figure(&run, "cycles") < 2048, "{}", run["cycles"]);
}

#[test]
fn the_floor_is_below_a_chain_of_squares() {
    let source = "type F = binary_field(163, 7, 6, 3, 0);
    pub fn f(mut p: F, n: u32) -> F { for _ in 0..n { p += p * p; } p }";
    let run = Folder::with(&[("f.cdsl", source)]).json("run f.cdsl p=3 n=100 --target ecc4");
    assert!((100..=figure(&run, "cycles")).contains(&figure(&run, "lower_bound")), "{run}");
}

#[test]
fn the_floor_counts_only_distinct_work_that_reaches_an_output() {
    let floor = |body: &str| {
        let run = run(
            &format!("pub fn f(a: &[complex; 64], x: &mut [f32; 1], n: u32) {{ {body} }}"),
            "a=random:64 x=[1] n=64",
        );
        (figure(&run, "lower_bound"), run["bound_by"].as_str().unwrap().to_owned())
    };
    assert_eq!(floor("for i in 0..n { x[0] += a[i].re; }"), (64, "a recurrence".to_owned()));
    assert_eq!(floor("for i in 0..n { x[0] = a[i].re / a[i].im; }").0, 8);
    assert_eq!(
        floor("for i in 0..n { x[0] = max(x[0], a[i].re / a[i].im); }"),
        (128, "its quotients and roots".to_owned())
    );
    assert_eq!(floor("for i in 0..n { x[0] = max(x[0], a[i % 2].re / a[i % 2].im); }").0, 8);
}

#[test]
fn a_slow_loop_is_explained_at_its_line() {
    let cases = [
        ("x[0] += a[i];", "the order of the floating-point sum on line 3"),
        ("x[i + 1] = x[i] * a[i];", "another trip may touch what is stored on line 3"),
        ("x[i] = a[i * i];", "a check remains on line 3"),
        ("if a[i] > 0.0 { x[i + n - 100] = a[i]; }", "differ in a branch"),
        ("x[i] = a[i]; if a[i] > 9.0 { break; }", "its number of trips is not known"),
    ];
    let source = |body: &str| {
        format!(
            "pub fn f(a: &[f32; 10000], x: &mut [f32; 101], n: u32) {{\nfor i in 0..n % 101 {{\n{body}\n}} }}"
        )
    };
    let arguments = "a=random:10000 x=random:101 n=100";
    for (body, cause) in cases {
        let slow = run(&source(body), arguments)["slow_loops"][0].take();
        assert!(
            slow["line"] == 2 && slow["reasons"][0]["cause"].as_str().unwrap().contains(cause),
            "{body}: {slow}"
        );
    }
    assert_eq!(run(&source("x[i] = a[i] * a[i];"), arguments)["slow_loops"], serde_json::json!([]));
    let printed = Folder::with(&[("f.cdsl", &source(cases[0].0))])
        .run(&format!("run f.cdsl {arguments} --target dsp4 --explain"))
        .output;
    assert!(
        printed.contains("f.cdsl:2: this loop takes") && printed.contains("help: keep several partial sums"),
        "{printed}"
    );
}

#[test]
fn an_array_that_is_built_in_the_result_is_still_shown_by_an_assertion() {
    let source = "pub fn f(n: u32) -> [u8; 900] { let mut t = [1u8; 900]; for i in 0..n { t[i] = 7; } assert_eq(t, [1u8; 900]); t }";
    let errors = Folder::with(&[("f.cdsl", source)]).run("run f.cdsl n=2 --target dsp4").errors;
    assert!(errors.contains("left = hex\"070701"), "{errors}");
}

#[test]
fn arrays_whose_lives_do_not_overlap_share_memory() {
    let source = "#[no_inline]
    fn apart(n: u32) -> u32 { let mut t = [1u32; 1000]; t[n % 1000] = n; t[n / 2 % 1000] }
    pub fn f(n: u32) -> u32 {
        let mut sum = apart(n);
        for _ in 0..n {
            let mut a = [sum; 1000];
            a[n % 1000] = 5;
            for i in 0..n { sum += a[7 * i % 1000]; }
            for _ in 0..n { sum = sum * sum + 1; }
            let mut b = [sum; 1000];
            b[sum % 1000] = 6;
            for i in 0..n { sum ^= b[(sum + i) % 1000] + i; }
        }
        sum
    }";
    let folder = Folder::with(&[("f.cdsl", source)]);
    let [small, expected] = ["--set memory.data_bytes=4400", "--target interp"]
        .map(|options| folder.json(&format!("run f.cdsl n=9 {options}")));
    assert_eq!(small["result"], expected["result"]);
}

#[test]
fn an_operation_that_several_units_offer_uses_them_all() {
    let source = "pub fn f(x: [u32; 8]) -> [u32; 8] { let mut y = x; #[unroll] for r in 0..64 { y[r % 8] += y[(r + 1) % 8] ^ r; } y }";
    let folder = Folder::with(&[
        ("f.cdsl", source),
        ("c674x.toml", include_str!("../../benches/machines/c674x.toml")),
    ]);
    let [run, expected] = ["c674x.toml", "interp"]
        .map(|target| folder.json(&format!("run f.cdsl x=random:8 --target {target}")));
    let assembly = folder.run("build f.cdsl --target c674x.toml").output;
    assert!(["_L ", "_S ", "_D "].iter().all(|unit| assembly.contains(unit)), "{assembly}");
    assert!(run["result"] == expected["result"] && figure(&run, "cycles") < 128 / 2, "{run}");
}
