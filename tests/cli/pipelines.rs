//! The keys of a real pipeline: what each costs in the simulator, what the checker refuses, and what the compiler makes of it.

use serde_json::{Value, json};

use crate::Folder;

const KERNELS: &str = "
pub fn sum(xs: &[u32]) -> u32 { let mut s = 0u32; for x in xs { s += x ^ 0x12345678; } s }
pub fn dot(a: [i16; 4], b: [i8; 4]) -> i32 { let mut s = 0i32; for i in 0..4 { s += (a[i] as i32) * (b[i] as i32); } s }
pub fn divide(a: u32, b: u32, c: i32, d: i32) -> (u32, i32) { (a / b, c % d) }
pub fn clip(xs: &mut [i32], most: i32) { for i in 0..xs.len() { if xs[i] > most { xs[i] = most; } } }
pub fn fused(a: u32, b: u32, c: u32) -> u32 { a * b + c }
pub fn odd(bytes: &[u8], at: u32) -> u32 { (bytes[at] as u32) | (bytes[at + 1] as u32) << 8 | (bytes[at + 2] as u32) << 16 | (bytes[at + 3] as u32) << 24 }
pub fn endless(n: u32) -> u32 { let mut i = 0u32; let mut s = 1u32; while i != n { s = s * s + i; i += 2; } s }
";

/// Counts down from 3, and loads a word in each trip.
const LOOP: &str = "
.result u32 at 0
      { A: MOV A.drf.0 = 3 }
again: { A: SUB32 A.drf.0 = A.drf.0, 1 | B: LOAD32 B.drf.0 = [64] | C: LOAD32 C.drf.0 = [80] }
      { branch again if A.drf.0 ne 0 }
      { A: STORE32 [0] = A.drf.0 | halt }
";

fn assembly(machine: &str, settings: &[&str], body: &str) -> Folder {
    let settings = String::from_iter(settings.iter().map(|setting| format!(".set \"{setting}\"\n")));
    Folder::with(&[("a.s", &format!(".format 1\n.machine {machine}\n{settings}{body}"))])
}

#[test]
fn stalls_are_counted_by_their_cause() {
    let run = |settings: &[&str]| {
        let run = assembly("crypto4", settings, LOOP).json("sim a.s");
        (run["cycles"].as_u64().unwrap(), run["stalls"].clone())
    };
    let stalls = |branches: u32, banks: u32, misses: u32| json!({ "branches": branches, "banks": banks, "misses": misses });
    assert_eq!(run(&[]), (8, Value::Null));
    assert_eq!(run(&["control.branch_cycles=2"]), (12, stalls(4, 0, 0)));
    assert_eq!(run(&["memory.banks=4"]), (11, stalls(0, 3, 0)));
    assert_eq!(run(&["memory.banks=8"]), (8, Value::Null));
    assert_eq!(run(&["cache.miss_cycles=10"]), (28, stalls(0, 0, 20)));
}

#[test]
fn delay_slots_loops_and_guards_run_as_the_manual_says() {
    let body = "
.result u32 at 0
      { A: MOV A.drf.0 = 0 | B: MOV B.drf.0 = 1 | loop 5 }
again: { A: ADD32 A.drf.0 = A.drf.0, 1 if B.drf.0 | B: XOR32 B.drf.0 = B.drf.0, 1 | endloop again }
      { jump end }
      { A: ADD32 A.drf.0 = A.drf.0, 100 unless B.drf.0 }
      { A: ADD32 A.drf.0 = A.drf.0, 1000 }
end:  { A: STORE32 [0] = A.drf.0 | halt }
";
    let run = assembly(
        "crypto4",
        &["control.delay_slots=1", "control.hardware_loop=true", "control.predication=true"],
        body,
    )
    .json("sim a.s");
    assert_eq!((&run["result"], &run["cycles"]), (&json!(103), &json!(9)));
}

#[test]
fn what_a_pipeline_forbids_is_refused() {
    let bodies = [
        ("rv32", "{ A: ADD A.x.0 = A.x.1, 2048 | halt }"),
        ("rv32", "{ A: LUI A.x.0 = 0x1800 | halt }"),
        ("rv32", "{ A: LW A.x.0 = [A.x.1 + 2048] | halt }"),
        ("rv32", "{ A: LW A.x.0 = [0x800] | halt }"),
        ("rv32", "{ A: LW A.x.0 = [A.x.1 + A.x.2 * 4] | halt }"),
        ("rv32", "{ A: LW A.x.0 = [2] | halt }"),
        ("rv32", "{ A: MV A.x.0 = 1 if A.x.1 | halt }"),
        ("rv32", "{ loop 0 }\n{ halt }"),
        ("c6000", "top: { jump top }\n{ halt }\n{ }\n{ }\n{ }\n{ }"),
    ];
    let transcripts = bodies.map(|(machine, body)| assembly(machine, &[], body).transcript(&["sim a.s"]));
    insta::assert_snapshot!(transcripts.join("\n"));
}

#[test]
fn the_compiler_uses_what_a_pipeline_offers() {
    let folder = Folder::with(&[("k.cdsl", KERNELS)]);
    let cases = [
        ("sum xs=random:37", "rv32", "LUI"),
        ("sum xs=random:37", "c6000", "endloop"),
        ("dot a=[-1,2,-3,4] b=[5,-6,7,-128]", "rv32", "LH "),
        ("divide a=100 b=7 c=-100 d=7", "rv32", "REM "),
        ("clip xs=random:21 most=5", "c6000", "] = "),
        ("fused a=3 b=4 c=5", "c6000", "MAC"),
        ("odd bytes=0102030405060708 at=1", "rv32", "LBU"),
    ];
    for (call, machine, wanted) in cases {
        let [given, expected] = [machine, "interp"]
            .map(|target| folder.json(&format!("run k.cdsl --entry {call} --target {target}")));
        assert_eq!(
            (&given["result"], &given["outputs"]),
            (&expected["result"], &expected["outputs"]),
            "{call}"
        );
        let text = folder
            .run(&format!("build k.cdsl --entry {} --target {machine}", call.split(' ').next().unwrap()))
            .output;
        assert!(text.contains(wanted), "{call}:\n{text}");
        assert!(
            !call.starts_with("clip")
                || text.lines().filter(|line| line.contains("STW")).all(|line| line.contains(" if ")),
            "{text}"
        );
    }
    // The hardware must not count a loop that steps over its end.
    assert_eq!(folder.run("run k.cdsl --entry endless n=7 --target c6000 --max-cycles 5000").status, 3);
}

#[test]
fn delay_slots_are_filled_and_a_hardware_loop_saves_the_stalls() {
    let folder = Folder::with(&[("k.cdsl", KERNELS)]);
    let cycles = |settings: &str| {
        folder.json(&format!("run k.cdsl --entry sum xs=random:512 --target rv32 {settings}"))["cycles"]
            .as_u64()
            .unwrap()
    };
    let stalling = cycles("");
    assert!(cycles("--set control.branch_cycles=0 --set control.delay_slots=2") + 100 < stalling);
    assert!(cycles("--set control.hardware_loop=true") + 100 < stalling);
}

/// An address with no register reaches 1,024 bytes, and each variable takes 128.
#[test]
fn spills_may_take_more_than_an_address_reaches() {
    let kernel = |variables: usize, loops: usize| {
        let each = |line: &dyn Fn(usize) -> String| String::from_iter((0..variables).map(line));
        let body = each(&|at| format!("v{at} = (v{at} >> 32) ^ v{};", (at + 1) % variables));
        format!(
            "pub fn f(x: [u1024; {variables}], n: u32) -> u1024 {{ {} {} {} 0 }}",
            each(&|at| format!("let mut v{at} = x[{at}];")),
            format!("for _ in 0..n {{ {body} }}").repeat(loops),
            each(&|at| format!("v{at} ^"))
        )
    };
    let [short, long, wide] = [(2, 1), (2, 12), (10, 1)].map(|(variables, loops)| {
        let folder = Folder::with(&[("k.cdsl", &kernel(variables, loops))]);
        let [given, expected] = ["rv32 --set memory.address_bits=10 --scheduler unified", "interp"]
            .map(|target| folder.json(&format!("run k.cdsl x=random:{variables} n=5 --target {target}")));
        assert_eq!(given["result"], expected["result"]);
        given["cycles"].as_u64().unwrap()
    });
    // Spills that can share their places cost no more for being many.
    assert!(long < 13 * short && wide > 5 * short, "{short}, {long}, {wide}");
}
