//! `build` and `sim`, and runs on a machine.

use serde_json::json;

use crate::{Folder, MIX};

const ARGUMENTS: &str = "key=0xdeadbeef data=random:21";

#[test]
fn build_then_sim_is_run() {
    let folder = Folder::with(&[("mix.cdsl", MIX)]);
    let reference = folder.json(&format!("run mix.cdsl {ARGUMENTS} --target interp"));
    let few = "--set files.drf.registers=4 --set files.krf.registers=4";
    for options in [
        "",
        "--target ecc4",
        "--set clusters=1 --spill lifo",
        &format!("{few} --scheduler unified --spill least-used"),
    ] {
        let mut run = folder.json(&format!("run mix.cdsl {ARGUMENTS} {options}"));
        assert_eq!((&run["result"], &run["outputs"]), (&reference["result"], &reference["outputs"]));
        let bound = run.as_object_mut().unwrap().remove("lower_bound").unwrap();
        for only_known_when_compiled in ["bound_by", "schedule_bound", "schedule_bound_by"] {
            run.as_object_mut().unwrap().remove(only_known_when_compiled).unwrap();
        }
        assert!((1..=run["cycles"].as_u64().unwrap()).contains(&bound.as_u64().unwrap()));
        folder.json(&format!("build mix.cdsl -o mix.s {options}"));
        assert_eq!(folder.json(&format!("sim mix.s {ARGUMENTS}")), run, "{options}");
    }
}

#[test]
fn every_form_is_emitted_the_same_each_time() {
    let folder = Folder::with(&[("mix.cdsl", MIX)]);
    for (form, mark) in
        [("asm", ".kernel mix"), ("ir", "mix"), ("dfg", "digraph"), ("schedule", "{\"bundles\":[[")]
    {
        let [first, second] = [(); 2].map(|()| folder.run(&format!("build mix.cdsl --emit {form}")).output);
        assert!(first.contains(mark) && first == second, "{first}");
    }
}

#[test]
fn edited_assembly_is_refused_with_its_line_and_rule() {
    let folder = Folder::with(&[("mix.cdsl", MIX)]);
    let built = folder.run("build mix.cdsl").output;
    let edits = [
        ("{ A: ADD32 A.drf.0 = A.drf.1, A.drf.2 | B: MOV B.drf.0 = A.drf.3 | halt }", "E0713", "read ports"),
        ("{ A: MOV B.drf.0 = 1 | halt }", "E0709", "own clusters"),
        ("{ D: GFMAT D.drf.0 = 1 page 3 | halt }", "E0710", "has no page"),
    ];
    for (bundle, code, rule) in edits {
        folder.write("edited.s", format!("{built}{bundle}\n"));
        let outcome = folder.run(&format!("sim edited.s {ARGUMENTS}"));
        let place = format!("edited.s:{}:", built.lines().count() + 1);
        assert!([code, rule, &place].iter().all(|part| outcome.errors.contains(part)), "{}", outcome.errors);
        assert_eq!((outcome.status, outcome.output.as_str()), (1, ""));
    }
    folder.write("mix.s", built);
    assert!(folder.run(&format!("sim mix.s {ARGUMENTS} --set clusters=2")).errors.contains("E0704"));
}

#[test]
fn a_failed_build_leaves_the_output_as_it_was() {
    let folder =
        Folder::with(&[("bad.cdsl", "pub fn f() -> u8 { 256 }"), ("mix.cdsl", MIX), ("out.s", "kept")]);
    for line in ["build bad.cdsl -o out.s", "build mix.cdsl -o out.s --set memory.program_bundles=1"] {
        let outcome = folder.run(line);
        assert_eq!((outcome.status, folder.read("out.s").as_str()), (1, "kept"));
        assert!(!outcome.errors.contains("E0899"), "{}", outcome.errors);
    }
}

#[test]
fn a_trap_on_a_machine_points_at_the_source_and_shows_both_values() {
    let folder = Folder::with(&[(
        "same.cdsl",
        "pub fn same(a: u32) {\n    assert_eq(a + 1, 0x77);\n}\ntest \"it\" { same(0x76); }",
    )]);
    assert_eq!(folder.json("test same.cdsl"), json!({ "passed": 1, "failed": 0, "skipped": 0 }));
    folder.json("build same.cdsl -o same.s");
    for line in ["run same.cdsl a=0x54", "sim same.s a=0x54"] {
        let outcome = folder.run(line);
        assert!(
            ["same.cdsl:2:5", "left = 0x55", "right = 0x77"].iter().all(|part| outcome.errors.contains(part)),
            "{}",
            outcome.errors
        );
        assert_eq!(outcome.status, 3);
    }
    assert_eq!(folder.run("run same.cdsl a=0x76 --max-cycles 1").status, 3);
}

#[test]
fn sim_takes_structs_by_name() {
    let folder = Folder::with(&[(
        "p.cdsl",
        "struct Pair { a: u8, b: [u16; 2] }\npub fn sum(p: Pair) -> u16 { p.a as u16 + p.b[1] }",
    )]);
    folder.json("build p.cdsl -o p.s");
    assert_eq!(folder.json("sim p.s p=Pair{a:1,b:[2,3]}")["result"], 4);
}

#[test]
fn a_machine_with_some_floating_point_is_told_what_it_lacks() {
    let folder = Folder::with(&[("add.cdsl", "pub fn add(a: f32, b: f32) -> f32 { a + b }")]);
    let error = folder.run(r#"build add.cdsl --target dsp4 --set operations.FADD.writes=["acc"]"#).errors;
    assert!(error.contains("E0801") && error.contains(r#"does = "float_add""#), "{error}");
}
