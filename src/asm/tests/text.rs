use insta::assert_snapshot;

use super::{assemble, assemble_file, refusals};
use crate::asm::{MachineRecord, Program};
use crate::machine::Machine;

/// Uses every directive and every form of operand.
fn sample(machine: &Machine) -> Program {
    let numbers = |count: u32, modulus: u32| {
        (0..count).map(|value| (value * 7 % modulus).to_string()).collect::<Vec<_>>().join(",")
    };
    let body = format!(
        r#".kernel "a \"test\" // 名"
        .param 密钥: struct "Key<2>" {{ words: [u80; 2], flags: (bool, (i8,), ()) }} at 0
        .param out: &mut [[u8; 2]] at 0x40
        .param x: &[prime_field(0x65); 2] at 0x48
        .result (binary_field(8, 4, 3, 1, 0), complex) at 0x50
        .spills 3
        .data 0x60 [1, 2, 0b11]
        .page A.sbox.0, B.sbox.1 = sbox_4x4 [{}]
        .page C.sbox.0 = sbox_6x4 [{}]
        .page A.perm.0, B.perm.2 = permutation [_, {}]
        .page D.modmul.0 = modulus 65_537
        .page D.gfmat.0 = matrix 0x11d [{}]
        .trap 0 bounds "my \"dir\"/算法.cdsl":12:5
        .trap 1 assert_eq shows [u8; 2] at 0x60, 0x61
        // 12: let s = b"{{ // }}";
        L2: {{ A+B: PERM64_XOR (A.krf.0, B.drf.1) = C.drf.0, 7, (C.krf.0, D.krf.0) page (0, 2)
          C: LOGIC3 C.drf.0 = A.drf.0, B.drf.0, 0xffff_ffff table 0x96 // dropped
          D: STORE16 [D.drf.0 + D.drf.1 * 2] = 9 | trap 0 if A.drf.0 geu 300 }}
        {{ }}
        next: {{ A: LOAD8 A.drf.0 = [A.drf.1 - 4] | B: LOAD32 B.krf.0 = [0x60] | branch next if 1 lts A.drf.0 }}
        {{ call L2 }} {{ return }} {{ trap 1 }} {{ jump next }} {{ halt }}"#,
        numbers(128, 13),
        numbers(64, 16),
        numbers(31, 64),
        numbers(16, 256),
    );
    assemble(machine, &body).unwrap()
}

#[test]
fn printing_then_parsing_gives_the_program_back() {
    let machine = Machine::for_test("crypto4", &["files.drf.registers=8"]);
    let program = Program { built_for: MachineRecord::of(&machine), ..sample(&machine) };
    let text = program.to_text(&machine);
    assert_snapshot!(text);
    assert_eq!(assemble_file(&machine, &text).unwrap(), program);
    let untidy = format!("\u{feff}{}", text.replace("    ", "\t").replace('\n', " \t\r\n").trim_end());
    assert_eq!(assemble_file(&machine, &untidy).unwrap(), program);
}

#[test]
fn comments_stay_comments_and_unnamed_targets_get_labels() {
    let machine = Machine::for_test("crypto4", &[]);
    let mut program = sample(&machine);
    program.labels.remove(&2);
    program.bundles[1].comments.push("x\n{ halt }".to_owned());
    let again = assemble_file(&machine, &program.to_text(&machine)).unwrap();
    assert_eq!(again.labels[&2], "L2_");
    assert_eq!(again.bundles[1].comments, ["x { halt }"]);
    assert_eq!(again.bundles[2..], program.bundles[2..]);
}

#[test]
fn the_schedule_lists_clusters_reads_and_writes() {
    let machine = Machine::for_test("crypto4", &[]);
    let schedule = sample(&machine).schedule_json(&machine);
    let first = serde_json::json!({
        "op": "PERM64_XOR",
        "clusters": ["A", "B"],
        "reads": ["C.drf.0", "C.krf.0", "D.krf.0"],
        "writes": ["A.krf.0", "B.drf.1"],
    });
    assert_eq!(schedule["bundles"][0][0], first);
    assert_eq!(
        schedule["bundles"][0][3],
        serde_json::json!({ "op": "TRAP", "clusters": [], "reads": ["A.drf.0"], "writes": [] })
    );
    assert_eq!(schedule["bundles"][1], serde_json::json!([]));
}

#[test]
fn syntax_errors() {
    assert_snapshot!(refusals(
        &Machine::for_test("crypto4", &["clusters=2"]),
        &[
            "{ A: ADD23 A.drf.0 = A.drf.0, 1 }",
            "{ A+B: ADD128 A.drf.0 = A.drf.0, 1 }",
            "{ C: MOV A.drf.0 = 1 }",
            "{ A: MOV A.drf.0 = 0x1_0000_0000 }",
            "{ A: MOV A.drf.0 = -1 }",
            "{ A: MOV A.drf.0 = A.drf.1，1 }",
            "{ A: MOV A.drf.0 = 1\n{ halt }",
            "halt",
            "again: { jump agian }",
            "a: { }\na: { halt }",
            ".parm x: u8 at 0",
            ".param x: u0 at 0",
            ".param x: [[(); 65536]; 65536] at 0",
            ".page A.modadd.0 = modulus 0",
            ".page A.sbox.0 = sbox_8x8 [1, 2]",
            ".machine other",
        ]
    ));
}

#[test]
fn a_file_for_another_machine_says_what_differs() {
    let machine = Machine::for_test("crypto4", &["clusters=2"]);
    let headers = [
        "",
        ".format 2",
        ".format 1\n.machine ecc4",
        ".format 1\n.machine crypto4\n.set \"units.mul.latency=3\"",
        ".format 1\n.machine crypto4\n.set \"clusters=2\"\n.fingerprint 0x1234",
    ];
    assert_snapshot!(headers.map(|header| assemble_file(&machine, header).unwrap_err()).join("\n"));
}

#[test]
fn no_truncation_of_a_file_panics() {
    let machine = Machine::for_test("crypto4", &[]);
    let text = sample(&machine).to_text(&machine);
    let refused =
        text.char_indices().step_by(7).filter(|&(end, _)| assemble_file(&machine, &text[..end]).is_err());
    assert!(refused.count() > 100);
}
