//! Programs at and past the limits, and damaged programs.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::{check, read};
use crate::diagnostics::Code;

/// Demands one error, which names the limit.
#[track_caller]
fn passes_limit(text: &str, named: &str) {
    let errors: Vec<_> =
        check(text).diagnostics.into_iter().map(|error| (error.code, error.message)).collect();
    assert!(matches!(&errors[..], [(Code::LimitExceeded, message)] if message.contains(named)), "{errors:?}");
}

fn test_of(body: &str) -> String {
    format!("test \"\" {{ let x = 1u32; {body} }}")
}

fn nested(open: &str, middle: &str, close: &str, depth: usize) -> String {
    format!("{}{middle}{}", open.repeat(depth), close.repeat(depth))
}

fn numbered(count: usize, item: impl Fn(usize) -> String) -> String {
    (1..=count).map(item).collect()
}

#[test]
fn nesting() {
    for (open, close) in [
        ("(", ")"),
        ("{ ", " }"),
        ("-", ""),
        ("min(x, ", ")"),
        ("[", "][0]"),
        ("if true { ", " } else { 0 }"),
    ] {
        assert_eq!(
            check(&test_of(&format!("assert_eq(x, {});", nested(open, "x", close, 250)))).pass_tests(),
            1
        );
        passes_limit(&test_of(&format!("let y = {};", nested(open, "x", close, 20_000))), "256");
    }
    passes_limit(&format!("type T = {};", nested("[", "u8", "; 1]", 20_000)), "256");
    passes_limit(&format!("struct S<T> {{ x: T }} type T = {};", nested("S<", "u8", ">", 20_000)), "256");
    passes_limit(
        &format!("type T0 = u8; {}", numbered(300, |n| format!("type T{n} = [T{}; 1];", n - 1))),
        "256",
    );
    passes_limit(
        &format!("fn f0() {{}} {}", numbered(300, |n| format!("fn f{n}() {{ f{}(); }}", n - 1))),
        "256",
    );
}

#[test]
fn calls_are_limited_in_whatever_order_they_are_written() {
    let chain = |calls: usize| {
        format!("{} fn f{}() {{}}", numbered(calls, |n| format!("fn f{n}() {{ f{}(); }}", n + 1)), calls + 1)
    };
    assert_eq!(check(&chain(256)).rendered(), "");
    passes_limit(&chain(257), "256");
    passes_limit(&chain(9000), "256");
}

#[test]
fn chains() {
    let sum = |term: &str, links: usize| {
        test_of(&format!("assert_eq({term}{}, x + {links});", format!(" + {term}").repeat(links)))
    };
    let choice = |links: usize| {
        test_of(&format!("if x == 0 {{}}{} else {{ assert(x == 1); }}", " else if x == 0 {}".repeat(links)))
    };
    for text in [sum("x", 4096), sum("1", 4096), choice(4096)] {
        assert_eq!(check(&text).pass_tests(), 1);
    }
    passes_limit(&sum("x", 4097), "4096");
    passes_limit(&choice(4097), "4096");
}

#[test]
fn the_deepest_trees_fit_the_stack() {
    for (link, most) in [("[0]", 4000), (" as u32", 8000), (" = ()", 8000)] {
        let text = |links: usize| format!("pub fn f(secret mut x: u32) {{ x{}; }}", link.repeat(links));
        assert!(check(&text(most)).diagnostics.iter().all(|error| error.code != Code::LimitExceeded));
        passes_limit(&text(20_000), "8192");
    }
    assert_eq!(check(&test_of(&format!("assert_eq(x{}, 1);", " as u32".repeat(8000)))).pass_tests(), 1);
    // Each constant waits for the next, which is checked inside it.
    passes_limit(
        &format!("{} const C5001: u8 = 0;", numbered(5000, |n| format!("const C{n}: u8 = C{};", n + 1))),
        "8192",
    );
}

#[test]
fn sizes() {
    passes_limit(&format!("const A: u8 = {};", "0".repeat(4097)), "4096");
    passes_limit("type T = [u1; 16777217];", "2^24");
    passes_limit("type T = [[(); 65536]; 65536];", "2^24");
    passes_limit("fn f() { let xs = [0u1024; 1 << 20]; }", "64 MiB");
    passes_limit(
        &format!("type T0 = u8; {}", numbered(40, |n| format!("type T{n} = (T{0}, T{0});", n - 1))),
        "65536",
    );
    passes_limit(&format!("fn f(x: u8) {{ {} }}", "let x = (x, x);".repeat(40)), "65536");
}

#[test]
fn generic_instances() {
    let doubling = |n: usize| {
        format!("fn f{n}<const N: u32>() {{ f{0}::<{{2 * N}}>(); f{0}::<{{2 * N + 1}}>(); }}", n - 1)
    };
    passes_limit(
        &format!("fn f0<const N: u32>() {{}} {} fn g() {{ f30::<0>(); }}", numbered(30, doubling)),
        "10000",
    );
}

#[test]
fn evaluation_steps_are_weighted_by_size() {
    let forever = "fn f() -> u8 { let mut xs = [0u8; 1 << 20]; loop { let ys = xs; xs = ys; } }";
    passes_limit(&format!("{forever} const A: u8 = f(); const B: u8 = f();"), "10^8");
}

#[test]
fn secrets_in_nested_loops_settle_quickly() {
    let text = format!(
        "fn f(secret k: u8) {{ let mut x = 0u8; {} }}",
        nested("for _ in 0..2 { x = 0; ", "assert(x == 0);", " x = k; }", 100)
    );
    assert_eq!(check(&text).rendered(), "");
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 100, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    /// Whatever is accepted must give IR that verifies, and whatever is not must render.
    #[test]
    fn damaged_programs_are_refused_or_sound(edits in prop::collection::vec(any::<[prop::sample::Index; 2]>(), 1..3)) {
        let text = read("tests/edges.cdsl");
        let mut pieces: Vec<&str> = text.split_inclusive(|c: char| !c.is_alphanumeric()).collect();
        for [to, from] in edits {
            let (to, from) = (to.index(pieces.len()), from.index(pieces.len()));
            pieces[to] = pieces[from];
        }
        let outcome = check(&pieces.concat());
        match &outcome.program {
            Some(program) => for module in program.tests().iter().map(|test| program.lower(test)) {
                module.callees_first().into_iter().for_each(|id| crate::ir::verify(&module, id).unwrap());
            },
            None => prop_assert!(outcome.rendered().contains("error[")),
        }
    }
}
