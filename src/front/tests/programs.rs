//! Whole programs, unoptimised, on the interpreter.

use super::{check, check_files, read};

macro_rules! reference_programs {
    ($($name:ident)*) => {$(
        #[test]
        fn $name() {
            let text = read(concat!("benches/programs/", stringify!($name), ".cdsl"));
            assert_eq!(check(&text).pass_tests(), text.matches("\ntest \"").count());
        }
    )*};
}

reference_programs! {
    aes128 aes128_textbook chacha20 crc32 dot fft1024 grain_v1 k163 matmul qsort secp128r1 semantics
    semantics_float sha1 sha256
}

#[test]
fn edges() {
    assert_eq!(check(&read("tests/edges.cdsl")).pass_tests(), 17);
}

#[test]
fn modules_export_and_re_export() {
    let main = "use shapes; use shapes::{area as size, Square}; use numbers::TWO;
                fn shapes() -> Square { shapes::Square { side: shapes::TWO + TWO } }
                test \"t\" { assert_eq(size(shapes()), 16); }";
    let shapes = "pub use numbers::TWO; pub struct Square { side: u8 }
                  pub fn area(square: Square) -> u8 { square.side * square.side }
                  test \"not the root's\" { assert(false); }";
    let outcome = check_files(&[("main", main), ("shapes", shapes), ("numbers", "pub const TWO: u8 = 2;")]);
    assert_eq!(outcome.pass_tests(), 1);
}

#[test]
fn kernels_are_the_public_functions_that_are_not_generic() {
    let text = "#![target(dsp4)] pub fn b(xs: &mut [u8], (p, q): (u8, u8)) {} fn c() {} pub fn g<T>() {} pub fn a() {}";
    let program = check(text).program.unwrap();
    let names: Vec<&str> = program.kernels().iter().map(|kernel| kernel.name.as_str()).collect();
    assert_eq!((names, program.target().unwrap().0), (vec!["b", "a"], "dsp4"));
    let parameters = program.lower(&program.kernels()[0]).signature.parameters;
    assert_eq!(
        parameters.iter().map(ToString::to_string).collect::<Vec<_>>(),
        ["xs: &mut [u8]", "_1: (u8, u8)"]
    );
}

#[test]
fn a_trap_names_its_cause_and_its_place() {
    let cases = [
        ("xs[n];", "bounds at `xs[n]`"),
        ("xs[id(0x1_00000000u64)];", "bounds at `xs[id(0x1_00000000u64)]`"),
        ("xs[id(0xffffffffu32) +: 2];", "bounds at `xs[id(0xffffffffu32) +: 2]`"),
        ("xs[n - 4 +: 5];", "bounds at `xs[n - 4 +: 5]`"),
        ("n[id(0u8) +: 33] = 0;", "bounds at `n[id(0u8) +: 33]`"),
        ("n[8 * n +: 2] = 0;", "bounds at `n[8 * n +: 2]`"),
        ("take(&xs[n..2]);", "bounds at `xs[n..2]`"),
        ("take(&xs[..=n]);", "bounds at `xs[..=n]`"),
        ("take(&xs[1 +: n]);", "bounds at `xs[1 +: n]`"),
        ("take(&xs[..n - 3]);", "bounds at `xs[..2]`"),
        ("n %= n - 4;", "division at `n %= n - 4`"),
        ("for i in (0..0).step_by(n - 4) {}", "step at `n - 4`"),
        ("copy(&mut xs[..n], &[1]);", "length at `copy(&mut xs[..n], &[1])`"),
        ("assert(n == 0);", "assert at `assert(n == 0)`"),
        ("assert_eq((n, 1i8), (4, -1));", "assert_eq at `assert_eq((n, 1i8), (4, -1))`, (4, 1), (4, -1)"),
    ];
    let tests =
        cases.map(|(code, _)| format!("test \"\" {{ let (mut xs, mut n) = ([0u8; 4], 4u32); {code} }}"));
    let text = format!(
        "#[no_inline] fn id<T>(x: T) -> T {{ x }} fn take(xs: &[u8]) {{ xs[..2]; }} {}",
        tests.concat()
    );
    let traps: Vec<String> =
        check(&text).run_tests().into_iter().map(|(_, trap)| trap.unwrap_or_default()).collect();
    assert_eq!(traps, cases.map(|(_, trap)| trap));
}

/// Each form of range, with constant and with run-time bounds at the ends of a type, against Rust's.
#[test]
fn ranges_agree_with_rust() {
    let mut tests = String::new();
    for (ty, points) in [("i8", [-128, -127, 126, 127]), ("u3", [0, 1, 6, 7])] {
        for (start, end) in points.into_iter().flat_map(|start| points.map(|end| (start, end))) {
            for (dots, range) in [("..", start..end), ("..=", start..end + 1)] {
                let forms: [(&str, Vec<i32>); 5] = [
                    ("", range.clone().collect()),
                    (".rev()", range.clone().rev().collect()),
                    (".step_by(3)", range.clone().step_by(3).collect()),
                    (".rev().step_by(200)", range.clone().rev().step_by(200).collect()),
                    (".step_by(5).rev()", range.step_by(5).rev().collect()),
                ];
                for ((form, values), hide) in forms.iter().flat_map(|form| [(form, ""), (form, "id")]) {
                    let head = format!("({hide}({start}{ty}){dots}{hide}({end}{ty})){form}");
                    let digest = values
                        .iter()
                        .fold(1i32, |digest, value| digest.wrapping_mul(31).wrapping_add(*value));
                    tests += &format!(
                        "test \"{head}\" {{ let mut d = 1i32; for i in {head} {{ d = d * 31 + i as i32; }} assert_eq(d, {digest}); }}"
                    );
                }
            }
        }
    }
    assert_eq!(check(&format!("fn id<T>(x: T) -> T {{ x }} {tests}")).pass_tests(), 640);
}
