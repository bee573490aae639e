//! Programs with so few inputs that the interpreter can run them all.

use std::collections::BTreeMap;
use std::io::Write;
use std::process::{Command, Stdio};

use super::{checked, never};
use crate::data::{Type, Value};
use crate::diagnostics::Sources;
use crate::generated::{Random, seeds};
use crate::ir::{Module, interpret};
use crate::prove::{Answer, Claim, Given, Trial, decide, smt2};

const ITEMS: &str = "
type P = prime_field(53);
type B = binary_field(6, 1, 0);
const T: [u6; 64] = [for i in 0..64 => (i * i * i / 5 + 3 * i) as u6];
fn signed(a: u6) -> i8 { concat(a, a[..2]) as i8 }
fn first(mut a: u6, b: u6) -> u6 { for i in 0..6 { if a[i] == b[5 - i] { return a; } a += b; } !a }
fn gcd(mut a: u6, mut b: u6) -> u6 { while b != 0 { (a, b) = (b, a % b); } a }
fn poke(a: u6, b: u6) -> u6 { let mut t = [a, b, 7, a ^ b, 9]; t[a % 5] += b; t[b & 3] ^= 1; t[(a >> 2) % 5] - t[4] }
fn slide(a: u6, b: u6) -> u6 { let (mut t, n) = ([a, 1, b, 2, 3], a as u32 & 3); copy(&mut t[1..1 + n], &[b, a, 5][..n]); t[1] + t[3] }
";

/// Each `#` is an expression of type `u6`.
const FORMS: &[&str] = &[
    "# + #",
    "# - #",
    "# * #",
    "# + # - #",
    "(# + #) * #",
    "# & #",
    "# | #",
    "# ^ #",
    "!#",
    "# / (# | 1)",
    "# % (# | 2)",
    "# % 11",
    "(signed(#) / signed(# | 1)) as u6",
    "(signed(#) % signed(# | 4)) as u6",
    "# << (# & 7)",
    "# >> #",
    "(signed(#) >> (# & 7)) as u6",
    "rotl(#, #)",
    "rotr(#, #)",
    "rotl(#, 2)",
    "count_ones(#) as u6",
    "leading_zeros(#) as u6",
    "trailing_zeros(#) as u6",
    "min(#, #)",
    "max(signed(#), signed(#)) as u6",
    "saturating_add(#, #)",
    "saturating_sub(signed(#), signed(#)) as u6",
    "mul_wide(#, #)[4..10]",
    "(mul_wide(signed(#), signed(#)) >> 6) as u6",
    "clmul(#, #)[3..9]",
    "add_mod(#, #, 37)",
    "sub_mod(#, #, 41)",
    "mul_mod(#, #, 60)",
    "(# as P * # as P - # as P) as u6",
    "inverse(# as P + # as P) as u6",
    "(# as B * # as B) as u6",
    "inverse(# as B) as u6",
    "(concat(#, #) as B) as u6",
    "(concat(#, #) as P) as u6",
    "sbox(T, #)",
    "T[#]",
    "T[T[#]]",
    "gf_matrix([[2, 3], [7, 1]], 0x11b, concat(#, #, 5u4))[5..11]",
    "(signed(#) as i16 >> 6) as u6",
    "if # < # { # } else { # }",
    "if signed(#) <= signed(#) || # == 5 { # } else { 3 }",
    "select(# != #, #, #)",
    "match # { 0..9 => #, 9 | 40 => 1, _ => # }",
    "first(#, #)",
    "gcd(#, #)",
    "poke(#, #)",
    "slide(#, #)",
];

fn expression(random: &Random, depth: u32) -> String {
    if depth == 0 {
        return if random.one_in(6) {
            format!("{}u6", random.bits(6))
        } else {
            random.word_of("x y").to_owned()
        };
    }
    let mut parts = random.pick(FORMS).split('#');
    let first = parts.next().unwrap().to_owned();
    format!("({})", parts.fold(first, |text, part| text + &expression(random, random.below(depth)) + part))
}

fn arguments(both: u32) -> [Value; 2] {
    [both % 64, both / 64].map(|it| Value::scalar(Type::Word(6), &it.into()))
}

/// Properties, each with the only input for which it fails, if there is one.
fn properties(seed: u64) -> Vec<(Module, Option<u32>, String)> {
    let (random, mut sources) = (Random::new(seed, "small"), Sources::default());
    let parts = [1, 2, 3].map(|depth| expression(&random, depth));
    let source = format!("{ITEMS}pub fn f(x: u6, y: u6) -> u18 {{ concat({}) }}\n", parts.join(", "));
    let kernel = checked(&source, &mut sources).kernel(None).unwrap();
    let mut inputs = BTreeMap::<u32, Vec<u32>>::new();
    for both in 0..1 << 12 {
        let result = interpret::run_kernel(&kernel, &arguments(both), u64::MAX).unwrap().result;
        inputs.entry(result.raw().try_into().unwrap()).or_default().push(both);
    }
    // A result that is one bit from a real one is the hardest to rule out.
    let near = inputs.keys().flat_map(|result| (0..18).map(move |bit| result ^ 1 << bit));
    let absent = near.filter(|result| !inputs.contains_key(result)).collect::<Vec<_>>();
    let mut claims = Vec::from_iter((0..3).map(|_| (random.pick(&absent), 1 << 12, None)));
    for _ in 0..3 {
        let (&result, all) = random.any(&inputs).unwrap();
        claims.extend(
            [(result, all[0] + 1, Some(all[0])), (result, all[0], None)].into_iter().filter(|it| it.1 > 0),
        );
    }
    let property = |(result, below, failing): (u32, u32, _)| {
        let test = format!(
            "test \"p\" (x: u6, y: u6) {{ assume(concat(y, x) as u32 < {below}); assert(f(x, y) != {result}); }}"
        );
        let program = checked(&(source.clone() + &test), &mut Sources::default());
        (program.lower(&program.tests()[0]), failing, format!("seed {seed}: {}\n{test}", parts.join(", ")))
    };
    claims.into_iter().map(property).collect()
}

#[test]
fn answers_are_those_of_all_runs() {
    for (module, failing, text) in seeds(0..24).flat_map(properties) {
        let trial = |it: &[Value]| {
            if interpret::run_kernel(&module, it, u64::MAX).is_ok() { Trial::Holds } else { Trial::Fails }
        };
        let answer = decide(&module, Claim::NeverTraps, &[Given::Nothing, Given::Nothing], never(), &trial);
        assert_eq!(
            answer,
            failing.map_or(Answer::Proved, |both| Answer::Refuted(arguments(both).into())),
            "{text}"
        );
    }
}

#[test]
#[ignore = "it needs Z3"]
fn another_solver_gives_those_answers() {
    for (module, failing, text) in seeds(0..6).flat_map(properties) {
        let question =
            smt2(&module, Claim::NeverTraps, &[Given::Nothing, Given::Nothing], never()).unwrap().concat();
        let mut solver =
            Command::new("z3").arg("-in").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        solver.stdin.take().unwrap().write_all(question.as_bytes()).unwrap();
        let answer = String::from_utf8(solver.wait_with_output().unwrap().stdout).unwrap();
        assert_eq!(answer, if failing.is_some() { "sat\n" } else { "unsat\n" }, "{text}");
    }
}
