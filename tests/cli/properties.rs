//! Tests with parameters, under `cdsl test` and `cdsl prove`.

use serde_json::{Value, json};

use crate::Folder;

const PROPERTIES: &str = r#"
enum Mode { Slow = 3, Fast = 9, Off = 200 }
type F = prime_field((1 << 127) - 1);
struct Pair { x: i16, on: bool }

fn fast(x: u32, y: u32, z: u32) -> u32 { ((x ^ y) & (y ^ z)) ^ y }

test "majority" (x: u32, y: u32, z: u32) { assert_eq(fast(x, y, z), (x & y) ^ (x & z) ^ (y & z)); }
test "few" (x: u8, mode: Mode) { assume(x != 0); assert(x / x == 1 && mode as u8 > 2); }
test "a square" (a: F, b: F) { assert_eq((a + b) * (a + b), a * a + b * (a + a + b)); }
test "sums" (a: &[u8], b: &mut [u8]) {
    assume(a.len() == b.len() && a.len() < 6);
    let mut sum = 0u8;
    for i in 0..a.len() { sum += a[i] + b[i]; }
    for x in a { sum -= x; }
    for i in (0..b.len()).rev() { sum -= b[i]; }
    assert_eq(sum, 0);
}
#[should_trap]
test "past the end" (table: [u8; 5], at: u32) { assume(at > 4); assert(table[at] >= 0); }
test "a bounded loop" (n: u32) {
    assume(n <= 20);
    let mut sum = 0u32;
    for i in 0..n { sum += 2 * i + 1; }
    assert_eq(sum, n * n);
}
test "plain" { assert(true); }
"#;

const WRONG: &str = r#"
enum Mode { Slow = 3, Fast = 9, Off = 200 }
struct Pair { x: i16, on: bool }

test "large" (x: u32, y: u64) { assert(x < 1000 || y == 5); }
test "it's \"long\"" (data: &[u8]) { assert(data.len() < 3 || data[1] < 7); }
test "kinds" (pair: Pair, mode: Mode, (a, b): (bool, u1), xs: &[i8]) { assert(pair.x > -5 || mode == Mode::Slow || a || b == 0); }
test "nan" (x: f32, z: complex) { assert(x == x || z != z); }
test "one of few" (x: u16) { assert(x * 3 != 0x1234); }
test "nothing" (x: u8) { assume(x > 9); assume(x < 5); }
test "a trap before an assumption" (x: u8) { let y = 1 / x; assume(x != 0); assert(y < 2); }
#[should_trap]
test "no trap" (x: u8) { assert(x == 77); }
"#;

fn answers(found: &Value) -> Vec<&str> {
    found["properties"].as_array().unwrap().iter().map(|it| it["answer"].as_str().unwrap()).collect()
}

#[test]
fn true_properties_pass_on_every_kind_of_target_and_are_proved() {
    let folder = Folder::with(&[("p.cdsl", PROPERTIES)]);
    for target in ["interp", "rv32 --cases 40", "ecc4 --cases 40", "native --cases 20"] {
        assert_eq!(folder.json(&format!("test p.cdsl --target {target}"))["passed"], 7);
    }
    assert_eq!(answers(&folder.json("prove p.cdsl")), ["proved"; 6]);
    assert_eq!(folder.json("fmt p.cdsl")["failed"], json!([]));
    assert!(folder.read("p.cdsl").contains("\ntest \"majority\" (x: u32, y: u32, z: u32) {"));
}

#[test]
fn each_failure_is_shrunk_and_its_command_replays_it() {
    let folder = Folder::with(&[("w.cdsl", WRONG)]);
    for line in ["test w.cdsl --target interp --seed 3", "prove w.cdsl"] {
        let outcome = folder.run(&format!("{line} --json"));
        let errors =
            Vec::from_iter(outcome.errors.lines().map(|line| serde_json::from_str::<Value>(line).unwrap()));
        assert_eq!((outcome.status, errors.len()), (1, 8), "{}", outcome.errors);
        for error in errors.iter().filter(|error| error["code"] != "E0858") {
            let command = error["help"].as_str().unwrap().strip_prefix("replay it with: cdsl ").unwrap();
            let again = folder.command("--json").args(shlex::split(command).unwrap()).output().unwrap();
            let again: Value = serde_json::from_slice(&again.stderr).unwrap();
            assert_eq!((&again["message"], &again["help"]), (&error["message"], &error["help"]));
        }
    }
    let found = folder.json_with_status("prove w.cdsl", 1);
    assert_eq!((&found["proved"], &found["refuted"], &found["unknown"]), (&json!(0), &json!(8), &json!(0)));
    let inputs =
        Value::from_iter(found["properties"].as_array().unwrap().iter().map(|it| it["input"].clone()));
    let kinds = json!({ "pair": { "x": -5, "on": false }, "mode": "Fast", "_2": [false, 1], "xs": [] });
    let nan = json!({ "x": "nan", "z": [0.0, 0.0] });
    assert_eq!(
        inputs,
        json!([{ "x": 1000, "y": "0x0" }, { "data": "000700" }, kinds, nan, { "x": 0xb0bc }, null, { "x": 0 }, { "x": 77 }])
    );
}

/// Each is wrong for one value of `x`, which no constant of the program gives away.
#[test]
fn a_mutant_that_is_wrong_once_in_2_to_the_64_is_refuted() {
    let source = "
use std::aes;
fn is_it(x: u64) -> bool { rotl(x + 0x9e3779b97f4a7c15, 17) ^ 0x0123456789abcdef == 0xfedcba9876543210 + 0x1111 }
fn chain(a: u64, b: u64) -> u64 {
    let low = a as u32 + b as u32;
    concat(a[32..] + b[32..] + (low < a as u32 && !is_it(a)) as u32, low)
}
test \"a carry\" (x: u64) { assert_eq(chain(x, 0x7654321_ffffffff), x + 0x7654321_ffffffff); }
test \"a sum\" (x: u64, y: u64) { assert_eq((x + y + 5) + is_it(x) as u64 * 256, 5 + y + x); }
test \"a cipher\" (x: u64, key: [u8; 16]) {
    let block = unpack_le::<8>(x as u128);
    assert_eq(aes::encrypt128(key, block), aes::encrypt128(key, unpack_le::<8>(concat(is_it(x) as u64, x))));
}
test \"a branch\" (x: u64) { let mut t = [1u8, 2, 3]; if is_it(x) { t[x % 3] = 0; } assert(t[0] * t[1] * t[2] == 6); }
test \"an assumption\" (x: u64) { assume(is_it(x)); assert(x == 0); }
";
    let found = Folder::with(&[("m.cdsl", source)]).json_with_status("prove m.cdsl", 1);
    let x = (0x0123_4567_89ab_cdef_u64 ^ (0xfedc_ba98_7654_3210 + 0x1111))
        .rotate_right(17)
        .wrapping_sub(0x9e37_79b9_7f4a_7c15);
    assert_eq!(found["refuted"], 5, "{found}");
    for property in found["properties"].as_array().unwrap() {
        assert_eq!(property["input"]["x"], format!("{x:#x}"));
    }
}

#[test]
fn kernels_are_proved_as_compiled() {
    let folder = Folder::with(&[("mix.cdsl", crate::MIX)]);
    for line in [
        "std::aes --entry encrypt128",
        "std::aes --entry encrypt128 --protect all",
        "std::sha1 --entry compress --target c6000",
        "std::chacha20 --entry block --target rv32",
        "std::grain --entry start",
        "std::fft --entry fft64",
        "mix.cdsl data=random:9 --target ecc4",
    ] {
        assert_eq!(answers(&folder.json(&format!("prove --compiled {line}"))), ["proved"]);
    }
}

#[test]
fn assembly_that_is_wrong_for_one_input_is_refuted() {
    let kernel = |constant: &str| {
        format!("pub fn f(x: u64, y: u32) -> u32 {{ y + (x * 5 + 3 == {constant}) as u32 }}")
    };
    let folder = Folder::with(&[
        ("k.cdsl", &kernel("0x1234_5678_9abc_def0")),
        ("other.cdsl", &kernel("0x1234_5678_9abc_def1")),
    ]);
    folder.json("build k.cdsl --emit bin -o k.bin --target rv32");
    assert_eq!(folder.json("prove k.cdsl --compiled --assembly k.bin")["proved"], 1);
    let found = folder.json_with_status("prove other.cdsl --compiled --assembly k.bin", 1);
    let x = u64::from_str_radix(&found["properties"][0]["input"]["x"].as_str().unwrap()[2..], 16).unwrap();
    assert_eq!(x.wrapping_mul(5).wrapping_add(3) | 1, 0x1234_5678_9abc_def1);
}

#[test]
fn assembly_that_crashes_for_one_input_is_refuted() {
    let head = ".format 1\n.machine c6000\n.kernel same\n.param x: u32 at 0x1000\n.result u32 at 0x1004
{ A: LDW A.r.0 = [0x1000] | B: MVKH B.r.0 = 0x12340000 }\n{ A: ADD_S A.r.1 = B.r.0, 0x5678 }\n{ }\n{ }\n{ }
{ A: XOR_S A.r.1 = A.r.1, A.r.0 }\n";
    for (crash, reason) in [
        ("{ A: MV_L A.r.2 = 1 if A.r.1 }\n{ A: ADD_L A.r.3 = A.r.2, 1 }", "A.r.2"),
        ("{ A: STW [0x1008] = A.r.0 unless A.r.1 | B: STB [0x100b] = B.r.0 }", "stores twice"),
    ] {
        let assembly = format!("{head}{crash}\n{{ A: STW [0x1004] = A.r.0 | halt }}");
        let folder = Folder::with(&[("k.cdsl", "pub fn same(x: u32) -> u32 { x }"), ("k.s", &assembly)]);
        let outcome = folder.run("prove k.cdsl --compiled --assembly k.s");
        assert!(
            outcome.output.starts_with("refuted") && outcome.errors.contains("x = 0x12345678"),
            "{}",
            outcome.errors
        );
        assert!(outcome.errors.contains(reason), "{}", outcome.errors);
    }
}

#[test]
fn identities_that_no_solver_finds_alone_are_proved() {
    let source = "
type G = binary_field(128, 7, 2, 1, 0);
test \"rotations\" (a: u32, n: u5) { assert_eq(rotr(rotl(a, n), n), a); }
test \"shifts\" (a: u32, b: u32) { assert_eq((a + b) * (a + b), a * a + (a * b << 1) + b * b); }
test \"complements\" (a: u64, b: u64) { assert_eq((!a + 1) * b, 0 - a * b); }
test \"GHASH\" (a: G, b: G, c: G) { assert_eq(a * (b + c), a * b + a * c); }
test \"floats of few inputs\" (x: u10) { assert_eq(x as f32 as u10, x); }
";
    assert_eq!(answers(&Folder::with(&[("i.cdsl", source)]).json("prove i.cdsl")), ["proved"; 5]);
}

#[test]
fn what_is_not_proved_says_why() {
    let source = "
pub fn count(mut x: u32) -> u32 { let mut n = 0u32; while x != 0 { x &= x - 1; n += 1; } n }
test \"a loop\" (mut n: u32) { while n >= 7 { n ^= 1; } assert(n < 7); }
test \"a slice\" (data: &[u8]) { assert(data.len() == 0 || data[0] >= 0); }
test \"floats\" (x: f32) { assume(x > 1.0); assert(x * x >= x); }
test \"hard\" (a: u64, b: u64) { assume(b != 0); assert_eq(a / b * b + a % b, a); }
test \"small\" (x: u8) { assert(x < 200); }
";
    let folder = Folder::with(&[
        ("u.cdsl", source),
        ("none.cdsl", "test \"plain\" { assume(true); }"),
        ("mix.cdsl", crate::MIX),
    ]);
    insta::assert_snapshot!(folder.transcript(&[
        "prove u.cdsl --filter loop --max-cycles 100000",
        "prove u.cdsl --filter loop n=4",
        "prove u.cdsl --filter slice",
        "prove u.cdsl --filter floats",
        "prove u.cdsl --filter floats --emit smt2",
        "prove u.cdsl --filter hard --timeout 0.2",
        "prove u.cdsl --filter small --emit smt2",
        "prove u.cdsl --filter small --emit smt2 -o u.cdsl",
        "prove u.cdsl --filter small y=1",
        "prove u.cdsl --compiled",
        "prove u.cdsl --compiled --target interp",
        "prove mix.cdsl --compiled",
        "prove mix.cdsl",
        "prove u.cdsl --target rv32",
        "prove u.cdsl data=random:3 --json",
        "prove none.cdsl",
        "test u.cdsl --filter small --set clusters=2 --cases 7",
        "test u.cdsl --filter small x=3",
    ]));
}
