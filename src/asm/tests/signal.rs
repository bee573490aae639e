//! The rules and the text of a machine with local files, pairs, sends and SIMD.

use insta::assert_snapshot;

use super::{assemble, assemble_file, refusals};
use crate::machine::Machine;

fn dsp4() -> Machine {
    Machine::for_test("dsp4", &[])
}

/// Makes an instruction from its number.
type Numbered<'a> = &'a dyn Fn(u32) -> String;

/// A bundle of `count` instructions that halts.
fn bundle(count: u32, instruction: Numbered) -> String {
    format!("{{ {}\nhalt }}", (0..count).map(instruction).collect::<Vec<_>>().join("\n"))
}

fn pair(index: u32) -> String {
    format!("(X.drf.{}, X.drf.{})", 2 * index + 1, 2 * index)
}

#[test]
fn clusters_and_pairs() {
    assert_snapshot!(refusals(
        &dsp4(),
        &[
            "{ X: ADD X.drf.0 = Y.drf.0, 1 | halt }",
            "{ X: LOAD8 X.drf.0 = [Y.drf.0] | halt }",
            "top: { branch top if X.drf.0 eq Y.drf.0 }\n{ halt }",
            "{ X: SEND X.drf.1 = X.drf.0 | halt }",
            "{ X+Y: SEND drf.1 = drf.0 | halt }",
            "{ X+X: MOV drf.1 = 0 | halt }",
            "{ X+Y: MOV X.drf.1 = 0 | halt }",
            "{ X: CONJ (X.drf.0, X.drf.1) = (X.drf.3, X.drf.2) | halt }",
            "{ X: STOREPAIR [0] = (X.drf.2, X.drf.1) | halt }",
            "{ X: MOV X.drf.0 = X.acc.0 | halt }",
            "{ X: ACCADD (X.acc.1, X.acc.0) = (X.acc.3, X.acc.2), (X.drf.1, X.drf.0) | halt }",
            "{ X: ACCCLEAR (X.acc.9, X.acc.8) | halt }",
            "{ X: LOAD8 X.drf.1 = [X.drf.0 += 1] | X: MOV X.drf.0 = 0 | halt }",
        ]
    ));
    let error = assemble(&Machine::for_test("crypto4", &[]), "{ A: LOAD8 A.drf.1 = [A.drf.0 += 1] | halt }");
    assert!(error.unwrap_err().contains("no post-increment"));
}

#[test]
fn each_limit_is_reached_and_not_passed() {
    let names = ["X", "Y", "Z", "T"];
    let cases: [(u32, &str, Numbered); 9] = [
        (8, "8 `alu` units", &|n| format!("X: MOV X.drf.{n} = 0")),
        (4, "8 `alu` units", &|n| format!("X: CADD {0} = {0}, {0}", pair(n))),
        (1, "4 `mul` units", &|n| format!("X: CMUL {0} = {0}, {0}", pair(n))),
        (2, "4 `mul` units", &|n| format!("X: CSCALE {0} = {0}, 0", pair(n))),
        (2, "2 `load` units", &|n| format!("X: LOADPAIR {} = [0]", pair(n))),
        (1, "1 `store` unit", &|n| format!("X: STORE8 [{n}] = 0")),
        (1, "1 `bus` unit", &|n| format!("X: SEND {}.drf.0 = X.drf.0", names[n as usize + 1])),
        (2, "can receive 2 sends", &|n| format!("{}: SENDPAIR {} = 0", names[n as usize + 1], pair(n))),
        (16, "holds 16 instructions", &|n| format!("{0}: MOV {0}.drf.{n} = 0", names[n as usize % 4])),
    ];
    for (most, complaint, instruction) in cases {
        assemble(&dsp4(), &bundle(most, instruction)).unwrap();
        let error = assemble(&dsp4(), &bundle(most + 1, instruction)).unwrap_err();
        assert!(error.contains(complaint), "{error}");
    }
}

#[test]
fn a_simd_instruction_counts_once_however_it_is_written() {
    let machine = dsp4();
    let together = bundle(8, &|n| format!("X+Y+Z+T: MOV drf.{n} = 7"));
    let apart =
        bundle(32, &|n| format!("{0}: MOV {0}.drf.{1} = 7", ["X", "Y", "Z", "T"][n as usize / 8], n % 8));
    let [together, apart] = [together, apart].map(|body| assemble(&machine, &body).unwrap());
    assert_eq!(
        (together.instruction_count(&machine), apart.to_text(&machine)),
        (9, together.to_text(&machine))
    );
    let entry = &together.schedule_json(&machine)["bundles"][0][1];
    assert_eq!(entry["clusters"], serde_json::json!(["X", "Y", "Z", "T"]));
    assert_eq!(entry["writes"], serde_json::json!(["X.drf.1", "Y.drf.1", "Z.drf.1", "T.drf.1"]));
}

#[test]
fn printing_then_parsing_gives_the_program_back() {
    let machine = dsp4();
    let program = assemble_file(&machine, include_str!("../../../examples/dot.s")).unwrap();
    assert_eq!(assemble_file(&machine, &program.to_text(&machine)).unwrap(), program);
    let backwards = "X: STORE8 [X.drf.0 -= 8] = 1";
    let program = assemble(&machine, &format!("{{ {backwards} | halt }}")).unwrap();
    assert!(program.to_text(&machine).contains(backwards));
}
