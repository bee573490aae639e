//! Plain code reaches the units that suit it, and computes what the interpreter does.

use std::collections::BTreeMap;

use crate::Folder;

const FILES: [(&str, &str); 3] = [
    ("bytes.cdsl", include_str!("../idioms/bytes.cdsl")),
    ("bits.cdsl", include_str!("../idioms/bits.cdsl")),
    ("aes.cdsl", include_str!("../../benches/programs/aes128_textbook.cdsl")),
];

/// Checks a kernel's answers, with pages to spare and with too few, and lists the operations that
/// compute them. An `_XOR` form counts as its plain form.
fn operations(kernel: &str, arguments: &str) -> String {
    let folder = Folder::with(&FILES);
    let answer = |options: &str| {
        let run = folder.json(&format!("run {kernel} {arguments} {options}"));
        (run["result"].clone(), run["outputs"].clone())
    };
    let expected = answer("--target interp");
    for options in ["", "--set clusters=1 --set units.sbox.pages=1", "--target dsp4"] {
        assert_eq!(answer(&format!("--scheduler unified {options}")), expected, "{kernel} {options}");
    }
    let assembly = folder.run(&format!("build {kernel} --scheduler unified")).output;
    let mut counts = BTreeMap::<&str, u32>::new();
    let code = assembly.lines().filter(|line| !line.trim_start().starts_with("//"));
    let after_clusters =
        code.flat_map(|line| line.split(": ").skip(1)).filter_map(|rest| rest.split([' ', '_']).next());
    for name in after_clusters.filter(|name| name.starts_with(|first: char| first.is_ascii_uppercase())) {
        *counts.entry(name).or_default() += 1;
    }
    counts.retain(|name, _| !["MOV", "LOAD32", "STORE32"].contains(name));
    counts.iter().map(|(name, count)| format!("{count} {name}")).collect::<Vec<_>>().join(", ")
}

fn in_bytes(entry: &str, arguments: &str) -> String {
    operations(&format!("bytes.cdsl --entry {entry}"), arguments)
}

fn in_bits(entry: &str, arguments: &str) -> String {
    operations(&format!("bits.cdsl --entry {entry}"), arguments)
}

#[test]
fn textbook_aes_takes_three_cycles_a_round() {
    let folder = Folder::with(&FILES);
    let cycles = |bytes: u32| {
        let line = format!("run aes.cdsl --entry ecb key=random:16 data=random:{bytes} --scheduler unified");
        folder.json(&line)["cycles"].as_u64().unwrap()
    };
    assert!(cycles(32) - cycles(16) <= 36);
}

#[test]
fn bytes_carried_round_a_loop_stay_in_words() {
    assert_eq!(
        in_bytes("rounds --plain-loops", "state=random:16 key=random:16 count=3"),
        "1 ADD32, 4 GFMAT, 1 PERM128, 4 SBOX8X8"
    );
}

#[test]
fn linear_byte_code_becomes_one_matrix() {
    assert_eq!(in_bytes("products", "a=random:4"), "1 GFMAT");
    assert_eq!(in_bytes("word_at_once", "w=0x80c3f17e"), "1 GFMAT");
    assert_eq!(in_bytes("sums", "t=random:4"), "1 GFMAT");
}

#[test]
fn look_ups_share_an_operation() {
    assert_eq!(in_bytes("word_tables", "x=0x80c3f17e"), "1 GFMAT, 1 SBOX8X8");
    assert_eq!(in_bytes("boxes", "x=random:4"), "1 SBOX8X8");
    assert_eq!(in_bits("network", "x=0x80c3f17e"), "1 PERM, 1 SBOX4X4");
    assert_eq!(in_bits("feistel", "x=0x80c3f17e key=0x1234fedc9a78"), "5 PERM, 1 SBOX6X4, 2 XOR32");
}

#[test]
fn a_look_up_keeps_its_check() {
    assert!(in_bytes("checked", "x=0f000701").contains("1 SBOX8X8"));
    let outcome = Folder::with(&FILES).run("run bytes.cdsl --entry checked x=0f001001");
    assert!(outcome.status != 0 && outcome.errors.contains("out of bounds"), "{}", outcome.errors);
}

#[test]
fn neighbours_are_added_and_xored_together() {
    assert_eq!(in_bytes("lanes", "a=random:4 b=random:4 c=random:2 d=random:2"), "1 ADD8, 1 SUB16, 1 XOR32");
}

#[test]
fn a_bytewise_loop_is_widened_unless_its_trips_depend_on_each_other() {
    for length in [15, 16, 35] {
        let used = in_bytes("stream", &format!("data=random:{length} keystream=random:35"));
        assert!(used.contains("1 STORE8") && used.contains("5 XOR32"), "{used}");
    }
    assert!(in_bytes("chained", "data=random:35").contains("STORE8"));
    assert!(!Folder::with(&FILES).run("build bytes.cdsl --entry chained").output.contains("STORE32"));
}

#[test]
fn exchanges_of_bits_become_permutations() {
    assert_eq!(in_bits("exchanges", "l=0x80c3f17e r=0x1234abcd"), "2 PERM");
    assert!(in_bits("no_exchange", "x=0x80c3f17e").contains("XOR32"));
}

#[test]
fn eight_steps_of_a_checksum_are_one_look_up() {
    assert_eq!(in_bits("checksum", "crc=0x80c3f17e byte=0x5a"), "1 LOAD8, 1 SBOX8X32, 1 SHR32, 2 XOR32");
}
