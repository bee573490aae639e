//! Long programs compile on a small stack, so no pass after the front end recurses on their length.

use std::thread;

use super::{check, machines};
use crate::backend::{self, Options, Scheduler};
use crate::data::{Type, Value};
use crate::diagnostics::Sources;
use crate::driver::on_deep_stack;
use crate::ir::interpret;
use crate::sim;

/// A pass that took 200 bytes of this for each statement would overflow it.
const STACK_BYTES: usize = 400 << 10;
const STATEMENTS: usize = 2000;

/// The statements work on `x` and `y`, and have their number in the place of each `N`.
fn compiles_on_a_small_stack(statement: &str) {
    let body: String = (0..STATEMENTS).map(|number| statement.replace('N', &number.to_string())).collect();
    let (text, mut sources) =
        (format!("pub fn f(mut x: u32, y: u32) -> u32 {{ {body} x }}"), Sources::default());
    let module = on_deep_stack(|| check(&text, &mut sources).unwrap().kernel(None).unwrap()).unwrap();
    let machine = machines::load("crypto4 memory.program_bundles=100000").unwrap();
    let compile = || {
        backend::compile(
            &module,
            &machine,
            &sources,
            &Options { scheduler: Scheduler::Unified, ..Options::default() },
        )
        .unwrap()
        .program
    };
    let program = thread::scope(|scope| {
        thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, compile).unwrap().join().unwrap()
    });
    let arguments = [7u32, 0x1234_5679].map(|word| Value::scalar(Type::Word(32), &word.into()));
    let expected = interpret::run_kernel(&module, &arguments, u64::MAX).unwrap().result;
    assert_eq!(sim::run(&program, &machine, &arguments, u64::MAX, None).unwrap().result, expected);
}

#[test]
fn a_chain_of_sums() {
    compiles_on_a_small_stack("x += y ^ N;");
}

#[test]
fn a_chain_of_logic() {
    compiles_on_a_small_stack("x = x & (y + N) ^ y;");
}

#[test]
fn a_chain_of_rearrangements() {
    compiles_on_a_small_stack("x = rotl(x, 7); x[3..9] = (y + N)[0..6];");
}

#[test]
fn a_chain_of_blocks() {
    compiles_on_a_small_stack("if x == y { return N; } x *= y;");
}
