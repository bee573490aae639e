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
