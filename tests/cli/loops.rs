//! Loops that are spread, pipelined or checked in advance, and the fused complex forms.

fn assembly(source: &str, target: &str) -> String {
    cdsl::build(source, "f", target).unwrap().assembly().unwrap()
}

/// The mnemonics of a kernel on `dsp4`, but for its loads and stores.
fn operations(source: &str) -> Vec<String> {
    let text = assembly(source, "dsp4");
    let instructions = text.lines().filter(|line| !line.trim_start().starts_with(['/', '.']));
    let mnemonics = instructions.filter_map(|line| line.split_once(": ")?.1.split(' ').next());
    mnemonics
        .filter(|name| !["LOAD", "STORE", "SEND"].iter().any(|kind| name.starts_with(kind)))
        .map(str::to_owned)
        .collect()
}

/// Runs `f` on each set of arguments, and demands the interpreter's outcome of each machine.
fn agrees(source: &str, targets: &[&str], cases: impl Iterator<Item = Vec<(&'static str, String)>>) {
    let kernels: Vec<_> =
        ["interp"].iter().chain(targets).map(|target| cdsl::build(source, "f", target).unwrap()).collect();
    for case in cases {
        let arguments: Vec<(&str, &str)> = case.iter().map(|(name, value)| (*name, value.as_str())).collect();
        let mut outcomes = kernels.iter().map(|kernel| match kernel.run(&arguments) {
            Ok(run) => Ok(["return", "x"].map(|name| run.bytes(name).map(<[u8]>::to_vec))),
            Err(error) => Err(error.code().to_owned()),
        });
        let expected = outcomes.next().unwrap();
        assert!(expected.as_ref().err().is_none_or(|code| code == "E0851"), "{expected:?}");
        outcomes.zip(targets).for_each(|(outcome, target)| {
            assert_eq!(outcome, expected, "{target} on {arguments:?}:\n{source}")
        });
    }
}

#[test]
fn a_spread_loop_is_right_for_every_trip_count() {
    let source = "pub fn f(a: &[complex], x: &mut [complex], w: complex) { for i in 0..x.len() { x[i] += a[i] * w; } }";
    assert!(assembly(source, "dsp4").contains("X+Y+Z+T: CMUL"));
    let lengths =
        (0..=70).chain([127, 128, 129]).map(|length| (length, length)).chain([(39, 40), (0, 1), (64, 65)]);
    let cases = lengths.map(|(a, x)| {
        vec![("a", format!("random:{a}")), ("x", format!("random:{x}")), ("w", "0.5-2j".to_owned())]
    });
    agrees(source, &["dsp4"], cases);
}

#[test]
fn the_spelling_of_a_loop_hardly_changes_its_cycles() {
    let cycles = |body: &&str| {
        let source = format!("pub fn f(a: &[f32; 519], x: &mut [f32; 512]) {{ {body} }}");
        let run = |target| {
            cdsl::build(&source, "f", target)
                .unwrap()
                .run(&[("a", "random:519"), ("x", "random:512")])
                .unwrap()
        };
        assert_eq!(run("dsp4").bytes("x"), run("interp").bytes("x"), "{body}");
        run("dsp4").cycles().unwrap()
    };
    let scale = [
        "for i in 0..512 { x[i] = a[i] * 3.0; }",
        "for i in 0..=511 { x[i] = a[i] * 3.0; }",
        "for i in (0..x.len()).rev() { x[i] = a[i] * 3.0; }",
        "for i in 1..=512 { x[512 - i] = a[512 - i] * 3.0; }",
        "for i in (0..512).step_by(2) { x[i] = a[i] * 3.0; x[i + 1] = a[i + 1] * 3.0; }",
        "let mut i: u32 = 512; while i > 0 { i -= 1; x[i] = a[i] * 3.0; }",
        "let mut i: u32 = 0; loop { x[i] = a[i] * 3.0; i += 1; if i == 512 { break; } }",
        "let mut i: u32 = 0; for v in a[..512] { x[i] = v * 3.0; i += 1; }",
    ];
    let window = [
        "for n in 0..512 { let mut s = 0.0f32; for k in 0..8 { s += a[n + k]; } x[n] = s; }",
        "for n in 0..512 { let mut s = 0.0f32; for k in n..n + 8 { s += a[k]; } x[n] = s; }",
        "for n in 0..512 { let mut s = 0.0f32; for k in n..=n + 7 { s += a[k]; } x[n] = s; }",
        "for n in 0..512 { let mut s = 0.0f32; for v in a[n +: 8] { s += v; } x[n] = s; }",
    ];
    for group in [&scale[..], &window] {
        let counts: Vec<u64> = group.iter().map(cycles).collect();
        assert!(5 * counts.iter().max().unwrap() <= 6 * counts.iter().min().unwrap(), "{counts:?}");
    }
}

#[test]
fn the_ir_is_shown_after_a_pass_and_the_passes_are_timed() {
    let folder =
        crate::Folder::with(&[("f.cdsl", "pub fn f(mut a: u32) -> u32 { for _ in 0..2 { a *= a; } a }")]);
    let shown = folder.run("build f.cdsl --print-after unroll --time-passes");
    assert_eq!(shown.output, folder.run("build f.cdsl").output);
    assert!(shown.errors.contains("// after unroll\nentry fn f") && !shown.errors.contains("// after tidy"));
    assert!(
        ["tidy ", "expand ", "schedule "]
            .iter()
            .all(|pass| shown.errors.lines().any(|line| line.starts_with(pass)))
    );
    assert!(folder.run("build f.cdsl --emit c --print-after all").errors.contains("// after expand"));
    assert_eq!(folder.run("build f.cdsl --print-after unrol").status, 2);
}

#[test]
fn an_outer_loop_is_spread_although_it_reads_many_places_of_one_array() {
    let source = "pub fn f(a: &[[f32; 16]; 16], b: &[[f32; 16]; 16], x: &mut [[f32; 16]; 16]) {
        for i in 0..16 { for j in 0..16 {
            let mut sum = 0.0f32;
            for k in 0..16 { sum += a[i][k] * b[k][j]; }
            x[i][j] = sum;
        } }
    }";
    assert!(assembly(source, "dsp4").contains("X+Y+Z+T: FMUL"));
    agrees(
        source,
        &["dsp4"],
        [["a", "b", "x"].map(|name| (name, "random:16".to_owned())).to_vec()].into_iter(),
    );
}

#[test]
fn a_fixed_loop_that_cannot_be_spread_is_unrolled() {
    let source = "pub fn f(x: &mut [complex; 64], w: complex) {
        for i in 0..32 { let top = 2 * i - (i & 3); x[top % 64] += x[(top + 4) % 64] * w; }
    }";
    assert!(!assembly(source, "dsp4").contains("branch"));
    agrees(source, &["dsp4"], [vec![("x", "random:64".to_owned()), ("w", "0.5-2j".to_owned())]].into_iter());
}

#[test]
fn batches_are_right_for_every_trip_count_and_near_the_top_of_the_counter() {
    let source = "pub fn f(x: &[u32], from: u32, to: u32) -> u32 {
        let mut sum = 0u32;
        for i in from..to { sum = rotl(sum, 1) + x[i & 15]; }
        for i in (1..x.len()).step_by(3) { sum += x[i]; }
        sum
    }";
    assert!(assembly(source, "dsp4").matches("LOAD32").count() > 16);
    let ranges = (0..20).flat_map(|trips| [(3, 3 + trips), (u32::MAX - trips, u32::MAX)]).chain([(9, 2)]);
    let cases = ranges.zip(16..).map(|((from, to), length): ((u32, u32), u32)| {
        vec![("x", format!("random:{length}")), ("from", from.to_string()), ("to", to.to_string())]
    });
    agrees(source, &["dsp4", "ecc4"], cases);
}

#[test]
fn a_loop_with_conditional_stores_is_spread() {
    for body in
        ["if x[i] > 0.25 { x[i] = 0.25; }", "if a[i] > 0.25 { x[i] = a[i] - 1.0; } else { x[i] = 0.0; }"]
    {
        let source = format!("pub fn f(a: &[f32], x: &mut [f32], n: u32) {{ for i in 0..n {{ {body} }} }}");
        assert!(assembly(&source, "dsp4").contains("X+Y+Z+T: SELECT"), "{body}");
        let cases = [(70, 70), (70, 5), (69, 70), (0, 1)].map(|(x, n)| {
            vec![("a", "random:70".to_owned()), ("x", format!("random:{x}")), ("n", n.to_string())]
        });
        agrees(&source, &["dsp4"], cases.into_iter());
    }
}

#[test]
fn recurrences_through_memory_hold_at_any_distance() {
    for distance in [0, 1, 2, 3, 4, 5, 8, 31, 32, 33] {
        for (read, written) in [(0, distance), (distance, 0)] {
            let source = format!(
                "pub fn f(x: &mut [u32], n: u32) {{ for i in 0..n {{ x[i + {written}] = x[i + {read}] * 3 + i; }} }}"
            );
            let cases = [0, 1, 2, 3, 7, 64, 67, 101]
                .into_iter()
                .map(|n| vec![("x", "random:100".to_owned()), ("n", n.to_string())]);
            agrees(&source, &["dsp4", "crypto4"], cases);
        }
    }
}

#[test]
fn a_distance_known_only_at_run_time_is_respected() {
    let source = "pub fn f(x: &mut [u32; 96], d: u32) { #[no_unroll] for i in 0..64 { x[i + d] = rotl(x[i], 3) + 1; } }";
    let cases = [0, 1, 2, 3, 4, 17, 32, 33, u32::MAX]
        .into_iter()
        .map(|d| vec![("x", "random:96".to_owned()), ("d", d.to_string())]);
    agrees(source, &["dsp4", "crypto4", "ecc4"], cases);
}

#[test]
fn a_pipelined_sum_keeps_its_order_and_overlaps_its_trips() {
    let source = "pub fn f(x: &[f32]) -> f32 { let mut sum: f32 = 0.0; for v in x { sum += v * v; } sum }";
    agrees(source, &["dsp4"], (0..8).chain([100]).map(|length| vec![("x", format!("random:{length}"))]));
    let kernel = cdsl::build(source, "f", "dsp4").unwrap();
    let cycles = |length: &str| kernel.run(&[("x", length)]).unwrap().cycles().unwrap();
    // A load, a product and a sum take four cycles one after another.
    assert!(cycles("random:200") - cycles("random:100") <= 2 * 100);
}

#[test]
fn each_fused_form_is_one_instruction() {
    let forms = [
        ("a + 1j * b", "CADDJ"),
        ("b * 1j + a", "CADDJ"),
        ("a - 1j * b", "CSUBJ"),
        ("(a + b) / 2.0", "CADDH"),
        ("(a - b) * 0.5", "CSUBH"),
        ("(a + 1j * b) / 2.0", "CADDJH"),
        ("(a - 1j * b) / 2.0", "CSUBJH"),
        ("conj(a)", "CONJ"),
        ("a * b.im", "CSCALE"),
    ];
    for (expression, instruction) in forms {
        let source = format!("pub fn f(a: complex, b: complex) -> complex {{ {expression} }}");
        assert_eq!(operations(&source), [instruction], "{expression}");
    }
}

#[test]
fn a_minimum_or_maximum_is_one_instruction() {
    let forms = [
        ("u32", "min(a, b)", "MINU"),
        ("u32", "if a >= b { a } else { b }", "MAXU"),
        ("i32", "min(a, 1000)", "MINS"),
        ("i32", "max(a, b)", "MAXS"),
    ];
    for (ty, expression, instruction) in forms {
        let source = format!("pub fn f(a: {ty}, b: {ty}) -> {ty} {{ {expression} }}");
        assert_eq!(operations(&source), [instruction], "{expression}");
        let pairs = [["1", "2000"], ["2000", "1"], ["7", "7"], ["0x7fffffff", "0"]];
        agrees(
            &source,
            &["dsp4"],
            pairs.map(|[a, b]| vec![("a", a.to_owned()), ("b", b.to_owned())]).into_iter(),
        );
    }
}

#[test]
fn only_a_product_with_exactly_j_is_fused() {
    let source = "pub fn f(a: complex, b: complex) -> complex { a + 2j * b }";
    assert!(operations(source).contains(&"CSCALE".to_owned()));
    agrees(source, &["dsp4"], [vec![("a", "1.0+2j".to_owned()), ("b", "3.0-5j".to_owned())]].into_iter());
}

#[test]
fn complex_division_takes_at_most_seven_instructions() {
    let operations = operations("pub fn f(a: complex, b: complex) -> complex { a / b }");
    assert!(operations.len() <= 7 && operations.contains(&"FDIV".to_owned()), "{operations:?}");
}

#[test]
fn casts_between_floats_and_words_of_any_width_agree() {
    let source = "pub fn f(v: f32) -> (u1, u24, u33, u128, u200, i8, i64, f32, f32) {
        (v as u1, v as u24, v as u33, v as u128, v as u200, v as i8, v as i64, (v as u200 * 3 + 1) as f32, (v as i64 - 1) as f32)
    }";
    let values = [
        "0.0",
        "-0.0",
        "0.99",
        "1.0",
        "-1.5",
        "127.5",
        "-128.5",
        "16777216.0",
        "8589934592.0",
        "-9.3e18",
        "3e38",
        "1.0 / 0.0",
        "0.0 / 0.0",
    ];
    agrees(source, &["dsp4"], values.into_iter().map(|v| vec![("v", v.to_owned())]));
}

#[test]
fn floating_point_without_a_unit_names_a_target_that_has_one() {
    let error = cdsl::build("pub fn f(a: f32) -> f32 { a * a }", "f", "crypto4").unwrap_err();
    assert_eq!(error.code(), "E0801");
    assert!(error.to_string().contains("--target dsp4"));
}

#[test]
fn a_secret_s_box_without_a_unit_reads_its_whole_table() {
    for (output, bytes) in [("u8", 1), ("u12", 2), ("u40", 8)] {
        let source = |marker: &str| {
            let table =
                format!("const T: [{output}; 128] = [for i in 0..128 => (i * i * 77 + 5) as {output}];");
            format!("{table} pub fn f({marker} v: u7) -> {output} {{ sbox(T, v) }}")
        };
        agrees(&source("secret"), &["dsp4", "ecc4"], (0..128).map(|v| vec![("v", v.to_string())]));
        let cycles = |marker, v| {
            cdsl::build(&source(marker), "f", "ecc4").unwrap().run(&[("v", v)]).unwrap().cycles().unwrap()
        };
        assert_eq!(cycles("secret", "0"), cycles("secret", "127"));
        assert!(cycles("secret", "0") >= cycles("", "0") + 128 * bytes / 32);
    }
}

#[test]
fn rows_of_an_odd_size_are_walked_without_a_product() {
    let source = "pub fn f(x: &mut [[u32; 3]]) { for i in 0..x.len() { x[i][2] = x[i][0] + x[i][1]; } }";
    let assembly = crate::Folder::with(&[("f.cdsl", source)]).run("build f.cdsl --plain-loops").output;
    assert!(assembly.contains("STORE32") && !assembly.contains("MULLO"), "{assembly}");
    agrees(
        source,
        &["crypto4", "dsp4"],
        [0, 1, 2, 50].into_iter().map(|rows| vec![("x", format!("random:{rows}"))]),
    );
}

#[test]
fn a_wide_product_of_short_signed_numbers_is_one_multiplication() {
    let source = "pub fn f(a: i16, b: i16) -> i64 { a as i64 * b as i64 }";
    assert_eq!(operations(source).iter().filter(|name| name.starts_with("MUL")).count(), 1);
    let kernel = cdsl::build(source, "f", "dsp4").unwrap();
    for (a, b) in [(-32768i64, -32768i64), (-32768, 32767), (3, -1)] {
        let run = kernel.run(&[("a", &a.to_string()), ("b", &b.to_string())]).unwrap();
        assert_eq!(run.bytes("return").unwrap(), (a * b).to_le_bytes());
    }
}

#[test]
fn a_shift_register_is_moved_once_for_several_trips() {
    let source = "pub fn f(mut cells: [u32; 8], n: u32) -> [u32; 8] {
        for _ in 0..n { cells = concat(cells[1..], [rotl(cells[0], 3) + cells[5]]); }
        cells
    }";
    let with = |n: u32| vec![("cells", "random:8".to_owned()), ("n", n.to_string())];
    agrees(source, &["crypto4", "dsp4"], (0..20).map(with));
    let kernel = cdsl::build(source, "f", "crypto4").unwrap();
    let cycles = kernel.run(&[("cells", "random:8"), ("n", "800")]).unwrap().cycles().unwrap();
    // A trip at a time takes ten operations, and so three cycles.
    assert!(cycles < 1000, "{cycles}");
}

#[test]
fn no_loop_is_split_where_a_secret_says() {
    let source = "
        fn limit(secret key: u32) -> u32 { key % 128 }
        pub fn f(key: u32, xs: &[u32], out: &mut [u32]) {
            let n = limit(key);
            for i in 0..out.len() {
                if i >= 2 { out[i] = xs[i - 2] * 3; }
                out[i] += select(i < n, xs[i], 0) ^ (i + n != 40) as u32;
            }
        }";
    let folder = crate::Folder::with(&[("k.cdsl", source)]);
    for target in ["crypto4", "dsp4"] {
        let run =
            |key| folder.json(&format!("run k.cdsl key={key} xs=random:64 out=random:64 --target {target}"));
        let [first, others @ ..] = [0, 30, 64].map(|key| run(key)["cycles"].take());
        assert!(others.iter().all(|cycles| *cycles == first), "{first} and {others:?} on {target}");
    }
}
