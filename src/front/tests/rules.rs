//! What the rules on literals, sizes, verdicts and repeated checks refuse, and what they let through.

use super::check;

/// Each line of `cases` is a program that follows `prelude`, and must give just these codes.
#[track_caller]
fn expect(codes: &[&str], prelude: &str, cases: &str) {
    let surprises = cases.trim().lines().filter_map(|case| {
        let outcome = check(&format!("{prelude}\n{case}"));
        let given = outcome.diagnostics.iter().map(|diagnostic| diagnostic.code.number());
        (!given.eq(codes.iter().copied())).then(|| format!("{case}\n{}\n", outcome.rendered()))
    });
    let surprises: String = surprises.collect();
    assert!(surprises.is_empty(), "expected {codes:?}:\n{surprises}");
}

#[test]
fn bare_literals_must_fit_wherever_they_stand() {
    let cases = "
        const E: u8 = 255 + 1;
        const E: u32 = -1;
        const E: u32 = 1 - 2;
        const E: u32 = !0 + 1;
        const E: u32 = !(1 << 32);
        const E: u32 = { 1 << 31 } * 2;
        const E: i8 = -128 / -1;
        const E: i32 = 1 << 31;
        const E: i8 = -(-128);
        const E: [u8; 2] = [0, 16 * 16];
        const E: u64 = 1 << ((1 << 32) + 1);
        fn f() { let x: u16 = 256 * 256; }
        fn f() -> u8 { id::<u8>(200 + 100) }
        fn f() { for _ in 0..(1 << 32) {} }
        fn f() { for _ in -1..3 {} }
        fn f(n: u8) { for _ in n..128 * 2 {} }
        fn f() { for _ in (0..9).step_by((1 << 32) + 1) {} }
        fn f(x: [u8; 4]) -> u8 { x[1 << 32] }
        fn f(x: u8) -> u2 { x[(1 << 32) +: 2] }
        fn f(x: [u8; (1 << 32) + 1]) {}
        fn f() -> u32 { value::<{ (1 << 32) + 1 }>() }
        fn f(x: u64) -> u64 { x << (1 << 32) }
        fn f(x: u16) -> u16 { mul_mod(x, x, (1 << 16) + 1) }
        fn f(x: u16) -> u16 { add_mod(x, x, (1 << 16) + 1) }
        fn f(x: u16) -> u16 { sub_mod(x, x, -1) }
        fn f(x: u8) -> u8 { match x { -1 => 1, _ => 0 } }
        fn f(x: u8) -> bool { x < 1 << 8 }
        fn f() -> u32 { (1 << 40) as u32 }
        fn f(x: u8) -> u8 { x + (255 + 1) }
        fn f(mut x: u8) { x *= 16 * 16; }
        fn f(n: u32) -> u8 { (1 << 8) >> n }
        fn f(c: bool) -> u8 { if c { 1 << 8 } else { 0 } }";
    expect(&["E0303"], "fn id<T>(x: T) -> T { x } fn value<const N: u32>() -> u32 { N }", cases);
}

#[test]
fn a_size_that_the_library_cannot_do_is_refused_at_the_call() {
    for (call, parameter, reason) in [
        ("fft::forward", "&mut [complex; 14]", "2, 3 and 5"),
        ("fft::inverse", "&mut [complex; 77]", "2, 3 and 5"),
        ("fft::forward", "&mut [complex; 0]", "2, 3 and 5"),
        ("aes::expand_key", "[u8; 20]", "16, 24 or 32 bytes"),
    ] {
        let outcome = check(&format!("use std::{{aes, fft}}; pub fn f(x: {parameter}) {{ {call}(x); }}"));
        let [error] = &outcome.diagnostics[..] else { panic!("{}", outcome.rendered()) };
        assert!(error.message.contains(reason), "{}", error.message);
        assert_eq!(outcome.sources.snippet(error.span().unwrap()), call);
    }
}

#[test]
fn the_library_traps_on_what_it_would_get_wrong() {
    let outcome = check(
        r#"use std::{binary_curve, curve::Point, dsp, k163, p256, prime_curve, tables};
        test "no permutation" { tables::invert([0u2, 1, 1, 3]); }
        test "too much history" { dsp::fir([1j, 1j], &[1j; 4], &mut [0j; 2]); }
        test "off a prime curve" { prime_curve::multiply(p256::CURVE, Point { x: 1, ..p256::GENERATOR }, 3); }
        test "off a binary curve" { binary_curve::multiply(k163::CURVE, Point { x: 1, ..k163::GENERATOR }, 3); }"#,
    );
    let outcomes = outcome.run_tests();
    assert!(
        outcomes.iter().all(|(_, trap)| trap.as_ref().is_some_and(|trap| trap.contains("assert("))),
        "{outcomes:?}"
    );
}

const VERDICTS: &str = "
    #[verdict] fn verify(tag: u8) -> bool { tag == 7 }
    fn id<T>(x: T) -> T { x }
    fn ignore(ok: bool) {}
    fn require(ok: bool) { assert(ok); }
    fn store(ok: bool, to: &mut bool) { to = ok; }
    struct Reply { ok: bool, count: u8 }";

#[test]
fn a_verdict_cannot_be_dropped() {
    let cases = "
        fn f() { verify(1); }
        test \"t\" { verify(1); }
        fn f() { let _ = verify(1); }
        fn f() { _ = verify(1); }
        fn f() { let ok = verify(1); }
        fn f() { let ok = verify(1); let copy = !ok; }
        fn f() { let ok = verify(1); let ok = true; assert(ok); }
        fn f() { let mut ok = verify(1); ok = verify(2); assert(ok); }
        fn f() { let mut ok = verify(1); ok = false; assert(ok); }
        fn f(c: bool) { let mut ok = verify(1); if c { ok = true; } assert(ok); }
        fn f() { let mut ok = true; for i in 0..4u8 { let now = verify(i); ok = now; } assert(ok); }
        fn f() { let mut all = true; for i in 0..4u8 { all &= verify(i); } }
        fn f() -> u8 { let (_, n) = (verify(1), 2u8); n }
        fn f() -> u8 { let (ok, n) = (verify(1), 2u8); n }
        fn f() -> u8 { (verify(1), 2u8).1 }
        fn f() -> u8 { Reply { ok: verify(1), count: 1 }.count }
        fn f() { let [a, b] = [verify(1), verify(2)]; assert(a); }
        fn f() -> u32 { let all = [for i in 0..4u8 => verify(i)]; all.len() }
        fn f() { !verify(1); }
        fn f() { verify(1) as u8; }
        fn f(c: bool) { c && verify(1); }
        fn f(c: bool) { if c { verify(1) } else { true }; }
        fn f() { loop { break verify(1); }; }
        fn f() { if verify(1) {} }
        fn f() { ignore(verify(1)); }
        fn f() { id(verify(1)); }
        fn f() { let mut ok = false; store(verify(1), &mut ok); }
        #[verdict] fn f() -> bool { verify(1); true }";
    expect(&["E0315"], VERDICTS, cases);
}

#[test]
fn a_verdict_cannot_become_a_plain_bool() {
    let cases = "
        fn f() -> bool { verify(1) }
        fn f() -> bool { return !verify(1); }
        fn f() -> bool { id(verify(1)) }
        fn f() -> bool { if !verify(1) { return false; } true }
        fn f() -> bool { match verify(1) { true => true, false => false } }
        fn f() -> bool { verify(1) as u8 == 1 }
        fn f() -> [bool; 1] { [verify(1)] }
        fn f() -> Reply { Reply { ok: verify(1), count: 0 } }
        fn f(ok: &mut bool) { ok = verify(1); }
        fn f(ok: &mut bool) { store(verify(1), ok); }
        fn f(ok: &mut bool) { if verify(1) { ok = true; } }
        fn f(all: &mut [bool], i: u32) { all[i] = verify(1); }
        fn f(reply: &mut Reply) { reply.ok = verify(1); }
        #[verdict] fn f(ok: &mut bool) -> bool { ok = verify(1); true }";
    expect(&["E0316"], VERDICTS, cases);
}

#[test]
fn a_verdict_that_counts_is_let_through() {
    let cases = "
        fn f() { assert(verify(7)); assert(!verify(1)); assert_eq(verify(2), false); }
        fn f() { require(verify(1)); }
        fn f(x: u8) -> bool { assert(verify(x)); x > 1 }
        fn f(x: u8) -> bool { let ok = verify(x); require(ok); x > 1 }
        fn f() -> u8 { if verify(1) { 0 } else { 1 } }
        fn f(out: &mut u8) { out = select(verify(1), 1, 2); }
        fn f(reply: &mut Reply) { if verify(1) { reply.count += 1; } }
        fn f(ok: &mut bool) { ok = verify(1); assert(ok); }
        fn f() { let mut i = 0u8; while !verify(i) { i += 1; } }
        fn f() { let (mut ok, mut i) = (true, 0u8); while ok { ok = verify(i); i += 1; } }
        fn f() { for i in 0..4u8 { let ok = verify(i); assert(ok); } }
        fn f() { let mut all = [true; 4]; for i in 0..4u8 { all[i] = verify(i); } for ok in all { assert(ok); } }
        #[verdict] fn f() -> bool { let (a, b) = (verify(1), verify(2)); a && b }
        #[verdict] fn f() -> bool { let mut ok = true; for i in 0..4u8 { ok &= verify(i); } ok }
        #[verdict] fn f() -> bool { let mut ok = true; for i in 0..4u8 { ok = ok && verify(i); } ok }
        #[verdict] fn f() -> bool { let mut ok = verify(1); if !ok { ok = verify(2); } ok }
        #[verdict] fn f(late: bool) -> bool { let mut ok = verify(1); if late { ok = false; } ok }
        #[verdict] fn f() -> bool { let (mut a, mut b) = (verify(1), true); (a, b) = (b, a); b }
        #[verdict] fn f(copy: &mut bool) -> bool { copy = verify(1); copy }";
    expect(&[], VERDICTS, cases);
}

#[test]
fn only_a_marked_function_is_lowered_as_a_verdict() {
    let program =
        check("#[verdict] pub fn f() -> bool { true } pub fn g() -> bool { true }").program.unwrap();
    let modules = program.kernels().iter().map(|kernel| program.lower(kernel));
    assert!(modules.map(|module| module.function(module.entry).is_verdict).eq([true, false]));
}

const CHECKS: &str = "
    use std::bytes;
    fn is_odd(x: u8) -> bool { x[0] == 1 }
    fn require(x: u8) { assert(x > 1); }
    fn step(x: &mut u8) -> bool { x += 1; x == 0 }";

#[test]
fn a_repeated_check_is_reported_once() {
    let cases = "
        fn f(a: u8, b: u8) { if a == b { if a == b { return; } } }
        fn f(a: u8, b: u8) { if a != b { return; } if a != b { return; } }
        fn f(a: u8, b: u8) { if a == b { if b != a { return; } } }
        fn f(a: u8, b: u8) { if a == b {} else { return; } assert(!(a != b)); }
        fn f(a: u8, b: u8) { if a == b { return; } else if a != b { return; } }
        fn f(a: u8, b: u8) { assert(a < b); assert(b > a); }
        fn f(a: u8, b: u8) { assert(a < b); if a >= b { return; } }
        fn f(a: u8, b: u8) { assert_eq(a, b); assert(b == a); }
        fn f(a: u8, b: u8) { if a != b { assert(false); } assert_eq(a, b); }
        fn f(a: u8, b: u8) -> bool { a == b && b == a }
        fn f(a: u8, b: u8) -> bool { (a != b) | (a != b) }
        fn f(a: u8, b: u8) { let first = a == b; let second = a == b; if first { assert(second); } }
        fn f(a: u8, b: u8) { let (first, second) = (a == b, a == b); assert(first && second); }
        fn f(a: u8, b: u8) { let first = a == b; let second = a == b; assert(first == second); }
        fn f(secret a: u8, b: u8) { if declassify(a == b) { assert(declassify(a == b)); } }
        fn f(secret a: u8, b: u8) -> u8 { select(a == b, select(a == b, 1, 0), 0) }
        fn f(c: bool) -> bool { c && c }
        fn f(c: bool) { if c { assert(c == true); } }
        fn f(c: bool) { match c { true => assert(c), false => {} } }
        fn f(c: bool, d: bool) { assert(c && d); assert(c && d); }
        fn f(c: bool, d: bool) { if c || d { return; } if d { return; } }
        fn f(a: u8) { if is_odd(a) { assert(is_odd(a)); } }
        fn f(a: u8) { require(a); require(a); }
        fn f(a: [u8; 16], b: &[u8; 16]) { if a == b { assert(a == b); } }
        fn f(a: &[u8], b: &[u8]) { if !bytes::equal(a, b) { return; } assert(bytes::equal(a, b)); }
        fn f(a: &[u8]) { for i in 0..a.len() { if a[i] == 0 { continue; } assert(a[i] != 0); } }
        fn f(a: u8, n: &mut u8) { assert(a == 1); n += 1; assert(a == 1); }
        fn f(protect key: u8, a: u8) { assert(a == 1); assert(a == 1); }
        fn g(a: u8) { assert(a == 1); assert(a == 1); } protect fn f(a: u8) { g(a); } fn h(a: u8) { g(a); }";
    expect(&["W0501"], CHECKS, cases);
}

#[test]
fn other_checks_are_not_reported() {
    let cases = "
        protect fn f(a: u8) { assert(a == 1); assert(a == 1); }
        fn f(protect a: u8) { let b = a + 1; assert(b == 1); assert(b == 1); }
        fn f(a: u8) { protect let b = a; assert(b == 1); assert(b == 1); }
        fn g(a: u8) { assert(a == 1); assert(a == 1); } protect fn f(a: u8) { g(a); }
        fn g(a: u8) { assert(a == 1); assert(a == 1); } fn f(protect a: u8) { g(a); }
        fn f(a: u8, b: u8) { if a <= b { if a < b { return; } } }
        fn f(a: u8, b: u8) { assert(a < b); assert(b < a); }
        fn f(a: f32, b: f32) { if a < b { return; } if a >= b { return; } }
        fn f(a: f32) -> bool { a != a }
        fn f(mut a: u8) { assert(a == 1); a += 1; assert(a == 1); }
        fn f(mut a: u8, c: bool) { assert(a == 1); if c { a = 2; } assert(a == 1); }
        fn f(mut a: u8) { assert(a > 0); while a > 0 { a -= 1; } }
        fn f(mut a: u8) { assert(a > 0); for _ in 0..3 { assert(a > 0); a -= 1; } }
        fn f(a: &mut [u8], i: u32) { assert(a[0] == 1); a[i] = 2; assert(a[0] == 1); }
        fn f(mut a: u8) { if step(&mut a) { assert(step(&mut a)); } }
        fn f(mut a: u8) { assert(a == 1); step(&mut a); assert(a == 1); }
        fn f(c: bool, n: &mut u8) { if c { n += 1; } if c { n += 2; } }
        fn f(c: bool, d: bool) { if c && d { return; } assert(c); }
        fn f(a: i8) -> u8 { if a < 0 { 0 } else if a >= 0 && a < 9 { 1 } else { 2 } }
        fn f(a: &[u8], i: u32) -> u8 { assert(i < a.len()); a[i] + a[i] }
        fn f(a: u8) -> u8 { match a { 1 => 1, 1 => 2, _ => 3 } }
        fn f() { const ON: bool = true; if ON { assert(ON); } }
        test \"t\" { let a = 1u8; assert(is_odd(a)); assert(is_odd(a)); }";
    expect(&[], CHECKS, cases);
}
