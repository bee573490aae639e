//! The library API.

use crate::MIX;

#[test]
fn a_kernel_is_built_once_and_run_many_times() {
    for target in ["interp", "crypto4"] {
        let kernel = cdsl::build(MIX, "mix", target).unwrap();
        for key in [1u32, 2] {
            let run = kernel.run(&[("key", &key.to_string()), ("data", "05")]).unwrap();
            let sum = key * 8 + 5;
            assert_eq!(run.bytes("return").unwrap(), sum.to_le_bytes());
            assert_eq!(run.bytes("data").unwrap(), [5 ^ sum as u8]);
            assert_eq!(run.cycles().is_some(), target != "interp");
            assert!(run.to_json().starts_with(&format!("{{\"result\":{sum},")));
        }
        assert_eq!(kernel.assembly().is_some(), target != "interp");
    }
}

#[test]
fn errors_have_codes_and_text() {
    cdsl::check(MIX).unwrap();
    let error = cdsl::check("fn f() -> u8 { missing }").unwrap_err();
    assert_eq!(error.code(), "E0201");
    assert!(error.to_string().contains("source:1:16"), "{error}");
    assert_eq!(cdsl::check("use helpers;").unwrap_err().code(), "E0203");
    assert_eq!(cdsl::build(MIX, "mix", "crypto5").unwrap_err().code(), "E0604");
    let kernel = cdsl::build("pub fn f(n: u8) -> u8 { 1 / n }", "f", "interp").unwrap();
    assert_eq!(kernel.run(&[("n", "0")]).unwrap_err().code(), "E0851");
    assert_eq!(kernel.run(&[("n", "@Cargo.toml")]).unwrap_err().code(), "E0901");
}

#[test]
fn warnings_reach_the_caller() {
    let source = "pub fn f(x: u8) -> u8 { x + 1; x }";
    let warnings = cdsl::warnings(source).unwrap();
    assert!(
        matches!(&warnings[..], [only] if only.code() == "W0301" && only.to_string().contains("source:1:25"))
    );
    assert_eq!(cdsl::build(source, "f", "interp").unwrap().warnings(), warnings);
    assert_eq!(cdsl::build_c(source, "f").unwrap().warnings, warnings);
    assert!(matches!(cdsl::check(source), Ok(())));
    assert_eq!(cdsl::warnings(MIX).unwrap(), []);
}
