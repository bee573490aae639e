//! Images, and `cdsl rtl`. The tests that need Verilator or Yosys run with `--ignored`.

use std::fs;
use std::process::Command;

use crate::{Folder, MIX};

const ARGUMENTS: &str = "key=7 data=0102030405";

/// Each operation that a function can have, on types of odd widths.
const FUNCTIONS: [(&str, &str); 12] = [
    ("(a: u32, b: u32) -> u32 { rotl(a, b) ^ (a >> b) ^ (b << (a & 63)) }", "a=0x80000001 b=33"),
    ("(a: u20, b: u8) -> u20 { rotr(a, b) + 5 }", "a=0x80001 b=47"),
    (
        "(a: i16, b: i16) -> i32 { (a / (b | 1)) as i32 * (a % (b | 1)) as i32 + (a >> (b as u4)) as i32 }",
        "a=-30000 b=70",
    ),
    (
        "(a: u27, b: u32) -> u32 { count_ones(a) * 64 + leading_zeros(a) + leading_zeros(b) * 4096 }",
        "a=0x12345 b=0",
    ),
    ("(a: i32, b: i32) -> i32 { if a < b { a - b } else { a & b } }", "a=-5 b=3"),
    ("(a: u32, b: u2) -> u32 { const T: [u32; 4] = [3, 1000, 77, 0x12345678]; a * T[b] }", "a=9 b=3"),
    (
        "(a: u32) -> u32 { const T: [u8; 256] = [for i in 0..256 => (i * i * i / 7) as u8]; sbox(T, a) }",
        "a=0xfedc0190",
    ),
    ("(a: P, b: P) -> P { a * b - a + b }", "a=3000 b=1234"),
    ("(a: B, b: B) -> B { inverse(a) * b + a }", "a=0x53 b=0xca"),
    ("(a: f32, b: f32) -> f32 { max(sqrt(abs(a)) / b, -a * b + b) }", "a=-2.5 b=0.1"),
    ("(a: f32, b: i8) -> i16 { (a * b as f32) as i16 }", "a=300.7 b=-100"),
    (
        "(a: u32, b: u32) -> u32 { clmul(a, b) as u32 ^ (clmul(a, 0x87u32) >> 32) as u32 }",
        "a=0xdeadbeef b=0x12345",
    ),
];
const TYPES: &str = "type P = prime_field(3329); type B = binary_field(8, 4, 3, 1, 0);";

#[test]
fn an_image_runs_and_comes_back_as_the_same_bytes() {
    let folder = Folder::with(&[("mix.cdsl", MIX)]);
    for options in [
        "--set clusters=2",
        "--target ecc4",
        "--target dsp4 --protect all",
        "--target rv32",
        "--target c6000",
    ] {
        let run = folder.json(&format!("run mix.cdsl {ARGUMENTS} {options}"));
        for form in ["bin", "hex"] {
            folder.json(&format!("build mix.cdsl {options} --emit {form} -o image.{form}"));
            let again = folder.json(&format!("sim image.{form} {ARGUMENTS}"));
            ["result", "outputs", "cycles", "code_bytes"]
                .iter()
                .for_each(|key| assert_eq!(again[key], run[key], "{options}"));
            folder.json(&format!("disasm image.{form} -o back.s"));
            folder.json("build back.s --emit bin -o back.bin");
            assert_eq!(
                fs::read(folder.path("back.bin")).unwrap(),
                fs::read(folder.path("image.bin")).unwrap(),
                "{options}"
            );
        }
    }
    let (run, encoding) =
        (folder.json(&format!("run mix.cdsl {ARGUMENTS}")), folder.json("targets crypto4 --encoding"));
    assert_eq!(
        run["code_bytes"].as_u64(),
        Some(run["bundles"].as_u64().unwrap() * encoding["bundle_bytes"].as_u64().unwrap())
    );
}

#[test]
fn images_and_cores_that_are_wrong() {
    let wide = "[operations.WIDE]\nunit = \"add\"\ndoes = \"function\"\nsource = \"pub fn f(a: f64) -> f64 { a * a }\"\n";
    let folder = Folder::with(&[
        ("a.s", ".format 1\n.machine rv32\n{ halt }\n"),
        ("empty.bin", ""),
        ("mine/README.md", "mine"),
    ]);
    folder.write("wide.toml", folder.run("targets crypto4").output + wide);
    folder.json("build a.s --emit bin -o a.bin");
    let whole = fs::read(folder.path("a.bin")).unwrap();
    let changed = |at: usize| [&whole[..at], &[whole[at] ^ 2], &whole[at + 1..]].concat();
    folder.write("cut.bin", &whole[..50]);
    folder.write("flipped.bin", changed(40));
    folder.write("later.bin", changed(4));
    insta::assert_snapshot!(folder.transcript(&[
        "disasm a.bin",
        "sim cut.bin",
        "sim flipped.bin",
        "sim later.bin",
        "sim empty.bin",
        "disasm a.s",
        "sim a.bin --set files.x.registers=16",
        "build a.s --emit bin --json",
        "run std::sha1 --entry hash msg= --target interp --rtl",
        "rtl --target wide.toml -o core",
        "rtl --target rv32 -o mine",
        "targets rv32 --encoding",
    ]));
    assert!(!folder.path("core").exists() && fs::read_dir(folder.path("mine")).unwrap().count() == 1);
}

#[test]
fn a_core_takes_the_place_of_an_earlier_one_and_keeps_text_as_text() {
    let folder = Folder::with(&[("core/own.v", "module own; endmodule\n")]);
    folder.json("rtl --target c6000 -o core");
    let written = folder
        .json(r#"rtl --target rv32 -o core --set name="x\nendmodule\u2028*/" --set cluster_names=["簇"]"#);
    let modules = fs::read_dir(folder.path("core"))
        .unwrap()
        .filter(|entry| entry.as_ref().unwrap().path().extension().is_some_and(|it| it == "v"));
    assert_eq!(modules.count(), written["files"].as_array().unwrap().len() - 1);
    let top = folder.read("core/cdsl_core.v");
    assert_eq!(top.lines().filter(|line| line.starts_with("endmodule")).count(), 1);
    assert!(top.lines().all(|line| line.starts_with("//") || line.is_ascii()));
}

fn tool(folder: &Folder, line: &str) {
    let output = Command::new("sh").args(["-c", line]).current_dir(folder.path("core")).output().unwrap();
    assert!(
        output.status.success() && output.stderr.is_empty(),
        "{line}\n{}",
        String::from_utf8_lossy(&output.stderr)
    );
}

#[test]
#[ignore = "it needs Verilator and Yosys"]
fn the_cores_are_clean() {
    let folder = Folder::with(&[]);
    for machine in ["crypto4", "ecc4", "dsp4", "c6000", "rv32"] {
        folder.json(&format!("rtl --target {machine} -o core"));
        tool(&folder, "verilator --lint-only -Wall *.v");
        // Yosys is slow to read `dsp4`, whose float units `c6000` has too.
        if machine != "dsp4" {
            tool(&folder, "yosys -q -p 'hierarchy -top cdsl_core; proc; select -assert-none t:$*latch*' *.v");
        }
    }
    tool(&folder, "yosys -q -p 'synth -top cdsl_core; check -assert; select -assert-none t:$_DLATCH*' *.v");
}

#[test]
#[ignore = "it needs Verilator"]
fn the_library_runs_on_a_core() {
    let folder = Folder::with(&[(
        "abc.rsp",
        "Len = 24\nMsg = 616263\nMD = a9993e364706816aba3e25717850c26c9cd0d89d\n",
    )]);
    assert_eq!(folder.json("test std::aes std::des std::idea --rtl --cases 3")["failed"], 0);
    assert_eq!(folder.json("vectors std::sha1 abc.rsp --entry hash return=MD --rtl")["passed"], 1);
}

#[test]
#[ignore = "it needs Verilator"]
fn custom_instructions_run_on_a_core() {
    let folder = Folder::with(&[]);
    let rows = FUNCTIONS.iter().enumerate().map(|(number, (function, _))| {
        format!(
            "F{number} = {{ unit = \"mul\", does = \"function\", source = \"{TYPES} pub fn f{function}\" }}\n"
        )
    });
    folder.write("m.toml", folder.run("targets rv32").output + &String::from_iter(rows));
    folder.json("rtl --target m.toml -o core");
    tool(&folder, "verilator --lint-only -Wall *.v");
    for (number, (function, arguments)) in FUNCTIONS.iter().enumerate() {
        folder.write(
            "k.cdsl",
            format!(
                "{TYPES} fn f{function} pub fn k{} {{ f({}) }}",
                function.split(" {").next().unwrap(),
                if arguments.contains("b=") { "a, b" } else { "a" }
            ),
        );
        assert!(
            folder.run("build k.cdsl --target m.toml").output.contains(&format!(" F{number} ")),
            "{function}"
        );
        let random =
            String::from_iter(arguments.split(' ').map(|argument| format!("{}=random:1 ", &argument[..1])));
        for arguments in [arguments, &random[..]] {
            assert_eq!(folder.json(&format!("run k.cdsl {arguments} --target m.toml --rtl"))["rtl"], true);
        }
    }
}
