//! `check`, `run`, `test`, `eval` and `targets`, and the values that they take and print.

use std::process::Stdio;

use insta::assert_snapshot;
use serde_json::json;

use crate::{Folder, MIX};

#[test]
fn every_kind_of_value_goes_in_and_comes_out() {
    let source = "
        struct Point { x: i8, y: u80 }
        const BASE: u32 = 40;
        pub fn echo(n: u32, p: Point, z: complex, xs: &[i64], key: [u8; 2], out: &mut [u16; 2])
            -> (u32, Point, complex, i64, [u8; 2], f32) {
            out[1] = xs.len() as u16;
            (n, p, z, xs[0], key, z.re / 0.0)
        }";
    let folder = Folder::with(&[("echo.cdsl", source)]);
    let printed = folder
        .json("run echo.cdsl --target interp n=BASE+2 p=Point{x:-1,y:255} z=1.5-2j xs=[-2,0,0] key=0aFF");
    let result = json!([42, { "x": -1, "y": "0xff" }, [1.5, -2.0], "0xfffffffffffffffe", "0aff", "inf"]);
    assert_eq!(printed, json!({ "result": result, "outputs": { "out": [0, 3] } }));
}

#[test]
fn bytes_come_from_digits_expressions_files_and_a_seed() {
    let folder = Folder::with(&[("mix.cdsl", MIX), ("abc.csv", "abc")]);
    let run = |data: &str| folder.json(&format!("run mix.cdsl --target interp key=7 data={data}"));
    for same in ["b\"abc\"", "[97,98,99]", "@bytes:abc.csv"] {
        assert_eq!(run(same), run("616263"));
    }
    assert_eq!(run(""), json!({ "result": 7, "outputs": { "data": "" } }));
    assert_eq!(run("random:9"), run("random:9"));
    assert_eq!(run("random:9")["outputs"]["data"].as_str().unwrap().len(), 18);
}

#[test]
fn hex_digits_that_name_a_constant_are_refused() {
    let source = "const FACE: [u8; 2] = [1, 2];\npub fn f(x: [u8; 2]) -> [u8; 2] { x }";
    let folder = Folder::with(&[("f.cdsl", source)]);
    let run = |value: &str| format!("run f.cdsl --target interp x={value}");
    assert!(folder.run(&run("FACE")).errors.contains("both hex digits and a constant"));
    for (value, bytes) in [("(FACE)", "0102"), ("hex\"FACE\"", "face"), ("FADE", "fade")] {
        assert_eq!(folder.json(&run(value))["result"], bytes);
    }
}

#[test]
fn samples_are_saved_and_read_back() {
    let source = "pub fn turn(x: &mut [complex; 2]) { for i in 0..2 { x[i] = 1j * x[i]; } }";
    let folder = Folder::with(&[("turn.cdsl", source), ("in.csv", "re,im\r\n1,2\r\n3,4")]);
    folder.json("run turn.cdsl --target interp x=@in.csv --save x=once.npy");
    folder.json("run turn.cdsl --target interp x=@once.npy --save x=twice.csv");
    assert_eq!(folder.read("twice.csv"), "-1.0,-2.0\n-3.0,-4.0\n");
}

#[test]
fn a_nan_is_the_same_on_every_target() {
    let source = "pub fn f(x: &mut [f32], z: &mut complex) -> (u8, f32, f32, u32, bool) {
        let (nan, odd) = (x[0] / x[0], x[1]);
        x[0] = nan;
        x[2] = -nan;
        x[3] = odd * nan + sqrt(x[3]);
        z = complex(z.re, -z.im);
        (1, min(odd, 2.0), max(-2.0, -odd), odd as u32, [odd] == [odd])
    }";
    let folder = Folder::with(&[("f.cdsl", source)]);
    let bytes = |words: &[u32]| Vec::from_iter(words.iter().flat_map(|word| word.to_le_bytes()));
    // The second is negative and signalling.
    folder.write("in.bin", bytes(&[0, 0xff80_0123, 0, (-1f32).to_bits()]));
    for target in ["interp", "dsp4", "native"] {
        let saves = "--save x=x.bin --save z=z.bin --save return=return.bin";
        let outcome = folder.run(&format!("run f.cdsl --target {target} x=@in.bin z=1.0+NaNj {saves}"));
        assert!(outcome.output.contains("z = 1.0+NaNj"), "{}{}", outcome.errors, outcome.output);
        let saved = ["x.bin", "z.bin", "return.bin"].map(|name| std::fs::read(folder.path(name)).unwrap());
        let [one, two, nan] = [1f32.to_bits(), 2f32.to_bits(), 0x7fc0_0000];
        assert_eq!(
            saved,
            [bytes(&[nan; 4]), bytes(&[one, nan]), bytes(&[1, two, two | 1 << 31, 0, 0])],
            "{target}"
        );
    }
    let printed = folder.json("run f.cdsl --target interp x=[1,-inf,NaN,4] z=inf-1j");
    assert_eq!(printed["outputs"], json!({ "x": [1.0, "-inf", -1.0, "-inf"], "z": ["inf", 1.0] }));
}

#[test]
fn modules_are_found_beside_an_untidy_file() {
    let main = "\u{feff}#![target(interp)]\r\nuse helpers;\t \r\npub fn f() -> u8 { helpers::SEVEN }";
    let folder = Folder::with(&[("src/main.cdsl", main), ("src/helpers.cdsl", "pub const SEVEN: u8 = 7;")]);
    assert_eq!(folder.json("run src/main.cdsl"), json!({ "result": 7, "outputs": {} }));
    assert_eq!(folder.json("check src/main.cdsl src/helpers.cdsl"), json!({ "errors": 0, "warnings": 0 }));
    assert_eq!(folder.json("eval src/main.cdsl [helpers::SEVEN;2]"), json!("0707"));
}

#[test]
fn tests_are_counted_and_failures_shown() {
    let source = "fn double(x: u32) -> u32 { 2 * x }
test \"right\" { assert_eq(double(2), 4); }
test \"wrong\" { assert_eq(double(2), 5); }
";
    let folder = Folder::with(&[("t.cdsl", source), ("none.cdsl", "")]);
    assert_eq!(
        folder.json("test t.cdsl --target interp --filter right"),
        json!({ "passed": 1, "failed": 0, "skipped": 1 })
    );
    assert_snapshot!(folder.transcript(&[
        "test t.cdsl --target interp",
        "test t.cdsl --target interp --filter neither",
        "test none.cdsl --target interp",
    ]));
}

#[test]
fn a_printed_machine_is_a_machine_file() {
    let folder = Folder::with(&[("sum.s", include_str!("../../examples/checksum.s"))]);
    let listed = folder.json("targets");
    let names: Vec<_> = listed.as_array().unwrap().iter().map(|target| target["name"].clone()).collect();
    assert_eq!(names, ["crypto4", "ecc4", "dsp4", "rv32", "c6000", "interp", "native"]);
    folder.write("mine.toml", folder.run("targets crypto4").output);
    let printed = folder.json("sim sum.s data=010203 --target mine.toml");
    assert_eq!((&printed["result"], &printed["cycles"]), (&json!(11), &json!(9)));
}

#[test]
fn a_closed_pipe_ends_a_trace_quietly() {
    let folder = Folder::with(&[("spin.s", ".format 1\n.machine crypto4\ntop: { jump top }")]);
    let mut child =
        folder.command("sim spin.s --trace").stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    drop(child.stdout.take());
    let finished = child.wait_with_output().unwrap();
    assert_eq!((finished.status.code(), finished.stderr), (Some(0), Vec::new()));
}

#[test]
fn values_typed_from_habit_are_taken_or_put_right() {
    let source = "pub fn f(x: &[f32], z: complex, n: u32, ns: &[u32]) -> (f32, complex) { (x[0] + x[x.len() - 1], z) }";
    let folder = Folder::with(&[
        ("f.cdsl", source),
        ("power.cdsl", "pub fn f(x: u32) -> u32 { x ** 2 }"),
        ("k.s", ".format 1\n"),
    ]);
    let run = |values: &str| format!("run f.cdsl --target interp {values}");
    assert_eq!(folder.json(&run("x=[1,25e-1,-3] z=1+2j n=1 ns=[]"))["result"], json!([-2.0, [1.0, 2.0]]));
    assert_eq!(folder.json(&run("x=[2;12] z=1e+1 n=1 ns=[]"))["result"], json!([4.0, [10.0, 0.0]]));
    let advice = [
        (run("x=[1] z=1 n=ff ns=[]"), "write `n=0xff`"),
        (run("x=[1] z=1 n=1 ns=1,2"), "write `ns=[1,2]`"),
        ("check power.cdsl".to_owned(), "there is no `**` operator"),
        ("run k.s".to_owned(), "cdsl sim"),
    ];
    for (command, expected) in advice {
        let errors = folder.run(&command).errors;
        assert!(errors.contains(expected) && errors.matches("error[").count() == 1, "{errors}");
    }
}
