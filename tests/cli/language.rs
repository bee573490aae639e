//! The parts of the language that show on the command line: enums, module folders, `dbg` and the kinds of assertion.

use serde_json::json;

use crate::Folder;

const TARGETS: [&str; 3] = ["interp", "crypto4", "native"];

#[test]
fn members_and_float_functions_pass_on_every_target() {
    let folder = Folder::with(&[
        ("members.cdsl", include_str!("../members.cdsl")),
        ("floats.cdsl", include_str!("../floats.cdsl")),
    ]);
    for (file, machine) in [("members", "crypto4"), ("floats", "dsp4")] {
        for target in ["interp", machine, "native"] {
            let counts = folder.json(&format!("test {file}.cdsl --target {target} --scheduler unified"));
            assert!(counts["passed"].as_u64() > Some(1), "{file} on {target}");
        }
    }
}

#[test]
fn an_enum_crosses_the_interface_by_name_and_no_other_number_does() {
    let source = "enum Mode { Fast, Slow = 7 }
                  pub fn other(modes: &[Mode], last: Mode) -> (Mode, u8) {
                      (match modes[0] { Mode::Fast => Mode::Slow, Mode::Slow => Mode::Fast }, last as u8)
                  }";
    let folder = Folder::with(&[("k.cdsl", source), ("three.bin", "\x03")]);
    folder.json("build k.cdsl -o k.s");
    for command in
        TARGETS.map(|target| format!("run k.cdsl --target {target}")).iter().chain([&"sim k.s".to_owned()])
    {
        assert_eq!(
            folder.json(&format!("{command} modes=[Mode::Fast] last=Slow"))["result"],
            json!(["Slow", 7])
        );
        assert!(
            folder
                .run(&format!("{command} modes=@three.bin last=Slow"))
                .errors
                .contains("not a value of type `Mode`")
        );
    }
}

#[test]
fn modules_are_found_in_folders_and_then_in_each_lib() {
    let main = "use local::one; use shared::two::TWO; pub fn f() -> u8 { one::ONE + TWO }";
    let folder = Folder::with(&[
        ("app/main.cdsl", main),
        ("app/local/one.cdsl", "pub const ONE: u8 = 1;"),
        ("first/local/one.cdsl", "pub const ONE: u8 = 100;"),
        ("second/shared/two.cdsl", "pub const TWO: u8 = 2;"),
    ]);
    assert_eq!(folder.json("run app/main.cdsl --lib first --lib second")["result"], 3);
    assert!(folder.run("check app/main.cdsl").errors.contains("--lib"));
    let compiler = cdsl::Compiler::new().lib(folder.path("first")).lib(folder.path("second"));
    assert_eq!(
        compiler.build(main, "f", "interp").unwrap().run(&[]).unwrap().bytes("return"),
        Some(&[102][..])
    );
}

#[test]
fn dbg_prints_on_every_target_and_changes_no_code() {
    let source =
        "pub fn f(xs: &[u32]) -> u32 {\nlet mut sum = 0u32;\nfor x in xs { sum += dbg(x * x); }\nsum }";
    let (with, without) =
        (Folder::with(&[("k.cdsl", source)]), Folder::with(&[("k.cdsl", &source.replace("dbg", "   "))]));
    for target in TARGETS {
        let line = format!("run k.cdsl xs=[2,3] --target {target}");
        let outcome = with.run(&line);
        assert_eq!(outcome.errors, "[k.cdsl:3:22] x * x = 4\n[k.cdsl:3:22] x * x = 9\n");
        assert_eq!(outcome.output, without.run(&line).output);
    }
    for form in ["asm", "c"] {
        let line = format!("build k.cdsl --emit {form}");
        // Comments quote the source.
        assert_eq!(with.run(&line).output.replace("dbg(x * x)", "   (x * x)"), without.run(&line).output);
    }
}

#[test]
fn failed_assertions_say_why() {
    let source = "fn third(xs: &[u8]) -> u8 { xs[2] }
test \"a message\" { assert(third(&[1, 2, 3]) == 4, \"the third is not four\"); }
test \"not near\" { assert_near([1i32, 5], [2, 9], 3); }
#[should_trap]
test \"traps\" { assert_eq(third(&[1]), 0); }
#[should_trap]
test \"does not trap\" { assert_eq(third(&[1, 2, 3]), 3); }
";
    let folder = Folder::with(&[("k.cdsl", source)]);
    for target in TARGETS {
        let outcome = folder.run(&format!("test k.cdsl --target {target}"));
        assert!(
            outcome.errors.contains("the third is not four") && outcome.output.contains("1 passed, 3 failed"),
            "{target}"
        );
    }
    insta::assert_snapshot!(folder.transcript(&["test k.cdsl --target interp"]));
}
