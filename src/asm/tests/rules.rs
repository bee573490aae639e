//! Each rule of the checker, broken and only just kept.

use insta::assert_snapshot;

use super::{assemble, refusals};
use crate::machine::Machine;

fn crypto4() -> Machine {
    Machine::for_test("crypto4", &[])
}

const FIELD: &str = ".page A.fmul.0, C.alu.0 = prime_field(101)\n";
const MULTIPLY: &str = "A: FMUL A.drf.0 = A.drf.1, A.drf.2 page 0";

#[test]
fn operands() {
    assert_snapshot!(refusals(
        &crypto4(),
        &[
            "{ A: ADD32 B.drf.0 = A.drf.0, 1 | halt }",
            "{ A: XOR32 A.krf.0 = A.drf.0, 1 | halt }",
            "{ A: ADD32 A.drf.32 = A.drf.0, 1 | halt }",
            "{ A: ADD32 A.drf.0 = 1, 2 | halt }",
            "{ A: ADD32 A.drf.0 = A.drf.0 | halt }",
            "{ A+B: ADD64 A.drf.0 = (A.drf.0, B.drf.0), 1 | halt }",
            "{ B+C: ADD64 (B.drf.0, C.drf.0) = (A.drf.0, B.drf.0), 1 | halt }",
            "{ A: ADD64 (A.drf.0, B.drf.0) = (A.drf.0, B.drf.0), 1 | halt }",
            "{ A: LOAD8 A.drf.0 = [A.drf.0 + A.drf.1 * 3] | halt }",
            "top: { branch top if 1 eq 1 }\n{ halt }",
        ]
    ));
}

#[test]
fn pages() {
    let matrix = ".page A.gfmat.0 = matrix 0x11b [1,0,0,0, 0,1,0,0, 0,0,1,0, 0,0,0,1]\n";
    let far_bit = format!(".page A.perm.0 = permutation [64{}]\n", ", _".repeat(31));
    assert_snapshot!(refusals(
        &crypto4(),
        &[
            &format!("{matrix}{{ B: GFMAT B.drf.0 = A.drf.0 page 0 | halt }}"),
            &format!("{matrix}{{ A: GFMAT A.drf.0 = A.drf.0 | halt }}"),
            &format!("{matrix}{{ A: GFMAT_XOR A.drf.0 = A.drf.0, A.drf.1 page 0 | halt }}"),
            &format!("{matrix}{{ A: GFMAT_XOR A.drf.0 = A.drf.0, 5 page 0 | halt }}"),
            &format!("{far_bit}{{ A: PERM A.drf.0 = A.drf.0, 0 page 0 | halt }}"),
            ".page A.sbox.0 = sbox_4x4 [0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15]\n{ A: SBOX8X32 A.drf.0 = 1 byte 4 page 0 | halt }",
            ".page A.modadd.4 = modulus 7\n{ halt }",
            ".page A.sbox.0 = modulus 7\n{ halt }",
            ".page A.perm.0 = permutation [0, 1]\n{ halt }",
        ]
    ));
}

#[test]
fn slots_and_ports() {
    assert_snapshot!(refusals(
        &crypto4(),
        &[
            "{ A: MOV A.drf.0 = 1\n  A: ADD32 A.drf.1 = A.drf.0, 1 | halt }",
            "{ A: ADD32 A.drf.0 = A.drf.0, A.drf.1\n  B: MOV B.drf.0 = A.drf.2 | halt }",
            "top: { A: STORE32 [A.krf.0] = 1\n  branch top if A.krf.1 eq 0 }\n{ halt }",
            "{ A+B: SHL64 (A.drf.0, A.drf.1) = 1, A.drf.0 | halt }",
            "{ A+B: SHL64 (A.drf.0, A.drf.0) = 1, A.drf.0 | halt }",
            "top: { jump top | halt }",
        ]
    ));
}

#[test]
fn a_register_named_twice_takes_one_port() {
    let body = "{ A: ADD32 A.drf.0 = A.drf.0, A.drf.1 | B: LOGIC3 B.drf.0 = A.drf.1, A.drf.0, A.drf.1 table 1 | halt }";
    assert_eq!(assemble(&crypto4(), body).err(), None);
}

#[test]
fn sizes_and_targets() {
    assert_snapshot!(refusals(
        &Machine::for_test("crypto4", &["memory.program_bundles=2"]),
        &[
            "",
            "{ }\n{ }\n{ halt }",
            "{ A: MOV A.drf.0 = 1 }",
            "{ jump end }\nend:",
            "{ trap 0 }",
            ".static 0x200000\n{ halt }",
            ".param x: [u8; 16] at 0xffff8\n{ halt }",
            ".static 4\n.result u64 at 0\n{ halt }",
            ".param x: &[u8] at 0\n.data 4 [1]\n{ halt }",
        ]
    ));
}

#[test]
fn slow_units_are_followed_across_branches_and_calls() {
    let product = "C: MUL C.drf.0 = C.drf.1, 3";
    assert_snapshot!(refusals(
        &Machine::for_test("ecc4", &[]),
        &[
            &format!("{FIELD}{{ {MULTIPLY} }}\n{}{{ {MULTIPLY} | halt }}", "{ }".repeat(6)),
            &format!("{FIELD}top: {{ {MULTIPLY} }}\n{{ branch top if A.drf.0 eq 0 }}\n{{ halt }}"),
            &format!("{{ {product} | jump far }}\n{{ halt }}\nfar: {{ C: MOV C.drf.5 = 1 | halt }}"),
            &format!("{{ call f }}\n{{ C: MOV C.drf.0 = 1 | halt }}\nf: {{ {product} | return }}"),
            "{ A: ADD A.drf.0 = A.drf.0, 1 | halt }",
            ".page C.fmul.0 = prime_field(7)\n{ halt }",
            ".page A.fmul.0 = binary_field(283, 12, 7, 5, 0)\n{ halt }",
            &format!("{FIELD}{{ C: FSQUARE C.drf.0 = C.drf.0 page 0 | halt }}"),
        ]
    ));
}

#[test]
fn slow_units_conflict_only_along_one_path() {
    let ecc4 = Machine::for_test("ecc4", &[]);
    let spaced = format!("{FIELD}{{ {MULTIPLY} }}\n{}{{ {MULTIPLY} | halt }}", "{ }".repeat(7));
    assert_eq!(assemble(&ecc4, &spaced).err(), None);
    let apart = "{ C: MUL C.drf.0 = C.drf.1, 3 | jump end }\n{ C: MOV C.drf.5 = 1 }\nend: { halt }";
    assert_eq!(assemble(&ecc4, apart).err(), None);
    let other_routine = "{ call f }\n{ call g }\n{ C: MOV C.drf.5 = 1 | halt }\nf: { C: MUL C.drf.0 = C.drf.1, 3 | return }\ng: { return }";
    assert_eq!(assemble(&ecc4, other_routine).err(), None);
    let joining = "{ branch other if A.drf.0 eq 0 }\n{ C: MUL C.drf.0 = C.drf.1, 3 | jump end }\n\
                   other: { C: MUL C.drf.2 = C.drf.1, 5 }\nend: { C: MOV C.drf.5 = 1 | halt }";
    assert_eq!(assemble(&Machine::for_test("ecc4", &["files.drf.write_ports=2"]), joining).err(), None);
}
