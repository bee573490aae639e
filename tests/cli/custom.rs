//! Instructions that a machine file defines by functions.

use crate::Folder;

const INSTRUCTIONS: &str = include_str!("../custom/instructions.toml");
const CRYPTO4: &str = include_str!("../../machines/crypto4.toml");

fn folder() -> Folder {
    Folder::with(&[
        ("kernels.cdsl", include_str!("../custom/kernels.cdsl")),
        ("narrow.toml", &[CRYPTO4, INSTRUCTIONS].concat()),
        ("wide.toml", &[include_str!("../../machines/ecc4.toml"), INSTRUCTIONS].concat()),
    ])
}

/// Checks a kernel's answer on both machines, and lists the custom instructions that it uses.
fn used(folder: &Folder, entry: &str, arguments: &str) -> String {
    let kernel = format!("kernels.cdsl --entry {entry} --scheduler unified");
    let answer =
        |target| folder.json(&format!("run {kernel} {arguments} --target {target}"))["result"].take();
    let expected = answer("interp");
    assert_eq!([answer("narrow.toml"), answer("wide.toml")], [expected.clone(), expected], "{entry}");
    let assembly = folder.run(&format!("build {kernel} --target narrow.toml")).output;
    let is_custom = |word: &&str| INSTRUCTIONS.contains(&format!("[operations.{word}]"));
    assembly.split_whitespace().filter(is_custom).collect::<Vec<_>>().join(" ")
}

#[test]
fn an_instruction_stands_for_any_spelling_of_its_function() {
    let folder = folder();
    for (entry, arguments, expected) in [
        ("mix_by_shifts", "x=random:1", "MIX"),
        ("mix_nested", "x=random:1", "MIX"),
        ("mix_among_others", "x=random:1 y=random:1", "MIX"),
        ("mix_in_loop", "xs=random:5", "MIX"),
        ("wide", "x=random:1", "WIDE_MIX"),
        ("fixed_count", "a=random:1 b=random:1", "XOR_ROTATE"),
        ("double_by_product", "x=0xc7", "DOUBLE"),
        ("by_odd", "a=6 b=1000", "DIVIDE"),
        ("same_table", "x=random:1 choice=2", "PICK"),
    ] {
        assert_eq!(used(&folder, entry, arguments), expected, "{entry}");
    }
}

#[test]
fn a_short_instruction_is_found_and_used_only_where_it_pays() {
    let folder = folder();
    let found = folder
        .run("build kernels.cdsl --entry sum_of_five --target narrow.toml --print-after formulas")
        .errors;
    assert_eq!(found.matches("ADD3").count(), 2, "{found}");
    folder.write("chacha20.cdsl", include_str!("../../benches/programs/chacha20.cdsl"));
    let kernel = "run chacha20.cdsl --entry block key=random:8 counter=1 nonce=random:3 --target";
    let [with, without] = ["narrow.toml", "crypto4"]
        .map(|target| folder.json(&format!("{kernel} {target}"))["cycles"].as_u64());
    assert!(with <= without, "{with:?} against {without:?}");
}

#[test]
fn code_that_nearly_computes_the_function_is_left_alone() {
    let folder = folder();
    for (entry, arguments) in [
        ("other_table", "x=random:1 choice=2"),
        ("other_shift", "x=0xffffffff"),
        ("other_input", "x=random:1 y=random:1"),
        ("other_polynomial", "x=0xc7"),
        ("other_width", "a=0xffff b=0xffff c=3"),
    ] {
        assert_eq!(used(&folder, entry, arguments), "", "{entry}");
    }
}

#[test]
fn the_example_machine_speeds_up_sha256() {
    let folder = Folder::with(&[
        ("sha256.cdsl", include_str!("../../benches/programs/sha256.cdsl")),
        ("machine.toml", include_str!("../../examples/crypto4_sha256.toml")),
    ]);
    let line = "run sha256.cdsl --entry compress state=random:8 block=random:16";
    let run = folder.json(&format!("{line} --target machine.toml"));
    assert_eq!(run["result"], folder.json(&format!("{line} --target interp"))["result"]);
    assert!(run["cycles"].as_u64().unwrap() <= 285, "{run}");
}

#[test]
fn assembly_is_tied_to_the_function() {
    let folder = folder();
    folder.json("build kernels.cdsl --entry mix_nested --target narrow.toml -o mix.s");
    assert_eq!(folder.json("sim mix.s x=8 --target narrow.toml")["result"], 0x1002_0001);

    folder.write("changed.toml", folder.read("narrow.toml").replace("x >> 3", "x >> 4"));
    assert!(folder.run("sim mix.s x=8 --target changed.toml").errors.contains("E0704"));
    folder.write("extra.s", folder.read("mix.s").replace("MIX", "ADD3"));
    assert!(folder.run("sim extra.s x=8 --target narrow.toml").errors.contains("E070"));
}

#[test]
fn a_bad_definition_is_explained() {
    let folder = Folder::with(&[("id.cdsl", "pub fn id(x: u32) -> u32 { x }")]);
    let sources = [
        "pub fn f(x: u32) -> u32 { rotr(x, 2) ^ y }",
        "pub fn f(x: u32) -> u32 { x + }",
        "fn f(x: u32) -> u32 { x + 1 }",
        "pub fn f(x: [u32; 2]) -> u32 { x[0] + x[1] }",
        "pub fn f(x: u32, y: u32) -> u32 { x / y }",
        "pub fn f(mut x: u32) -> u32 { while x > 9 { x >>= 1; } x }",
        "pub fn f(x: u32, y: u32) -> u32 { x * x }",
        "pub fn f(x: u32) -> u32 { x }",
        "pub fn f(x: u256) -> u256 { x * x }",
        "pub fn f(a: u8, b: u8, c: u8, d: u8, e: u8) -> u8 { a + b + c + d + e }",
    ];
    let rows = sources.map(|source| format!("does = \"function\"\nsource = \"{source}\""));
    let other_rows = ["does = \"function\"", "does = \"add\"\nsource = \"pub fn f() {}\""];
    let errors = rows.iter().map(String::as_str).chain(other_rows).map(|row| {
        folder.write("bad.toml", format!("{CRYPTO4}\n[operations.NEW]\nunit = \"add\"\n{row}\n"));
        let outcome = folder.run("build id.cdsl --target bad.toml");
        assert_eq!(outcome.status, 1, "{row}");
        outcome.errors
    });
    insta::assert_snapshot!(errors.collect::<String>());
}

#[test]
fn the_rounds_of_the_library_ciphers_find_their_instructions() {
    let folder = Folder::with(&[("rv32zk.toml", include_str!("../../benches/machines/rv32zk.toml"))]);
    let kernel = "run std::aes --entry ecb_encrypt128 key=random:16 data=random:160";
    let [run, expected] =
        ["rv32zk.toml", "interp"].map(|target| folder.json(&format!("{kernel} --target {target}")));
    assert!(run["outputs"] == expected["outputs"] && run["cycles"].as_u64() < Some(10 * 300), "{run}");
    let unused = run["unused_instructions"].to_string();
    assert!(unused.contains("SM4ED_0") && !unused.contains("AES"), "{unused}");
}

#[test]
fn a_copy_of_its_function_calls_an_instruction() {
    // The arms are too long for a program to run both.
    let function = "fn step(a: u32, b: u32) -> u32 { let mut x = a; if a < b { for i in 0..12 { x = x * x + b + i; } } x }";
    let machine = format!(
        "{CRYPTO4}\n[operations.STEP]\nunit = \"add\"\ndoes = \"function\"\nsource = \"pub {function}\"\n"
    );
    let kernel = "pub fn f(x: u32) -> u32 { step(x, 77) }";
    let near = function.replace("b + i", "b + i + (x == 12345) as u32");
    let folder = Folder::with(&[
        ("step.toml", &machine),
        ("copy.cdsl", &[function, kernel].concat()),
        ("near.cdsl", &[&near, kernel].concat()),
    ]);
    let [copy, expected] =
        ["step.toml", "interp"].map(|target| folder.json(&format!("run copy.cdsl x=5 --target {target}")));
    assert!(copy["result"] == expected["result"] && copy.get("unused_instructions").is_none(), "{copy}");
    let printed = folder.run("run near.cdsl x=5 --target step.toml").output;
    assert!(printed.contains("never used: STEP"), "{printed}");
}
