//! The blocks of four trips as eight planes of 64 bits, in which whole rounds of a cipher run, as Käsper and Schwabe run AES.
//!
//! Plane `b` has bit `b` of every byte, with that of byte `i` of trip `t` at position `4 * i + t`. So an S-box is its circuit,
//! and what moves bytes moves nibbles.

use std::array::from_fn;

use crate::diagnostics::Span;
use crate::ir::{Appender, Builder, Exit, Function, Gather, Matrix, Op, Run, Type, Value};
use crate::opt::expand::{Circuit, transpose};

pub const TRIPS: u32 = 4;
const BYTES: u32 = 16;
pub const BLOCK: Type = Type::word(8 * BYTES);
pub const PLANE: Type = Type::word(TRIPS * BYTES);

pub type Planes = [Value; 8];

pub fn slice(code: &mut Appender, blocks: [Value; TRIPS as usize]) -> Planes {
    let mut words = from_fn(|word| {
        let positions = (word as u32..PLANE.bits()).step_by(8);
        code.gather(positions.map(|at| Run::of(blocks[(at % TRIPS) as usize], at / TRIPS * 8, 8)))
    });
    transpose(code, &mut words);
    words
}

pub fn block(code: &mut Appender, mut words: Planes, trip: u32) -> Value {
    transpose(code, &mut words);
    let positions = (trip..PLANE.bits()).step_by(TRIPS as usize);
    code.gather(positions.map(|at| Run::of(words[at as usize % 8], at / 8 * 8, 8)))
}

pub fn combine(code: &mut Appender, op: &Op, a: Planes, b: Planes) -> Planes {
    from_fn(|bit| code.binary(op.clone(), a[bit], b[bit]))
}

/// `origin` gives the source of each bit of the block, and where it is in that.
fn moved(code: &mut Appender, origin: impl Fn(u32) -> Option<(Planes, u32)>) -> Planes {
    from_fn(|bit| {
        code.gather((0..BYTES).map(|byte| match origin(8 * byte + bit as u32) {
            Some((source, from)) => Run::of(source[from as usize % 8], from / 8 * TRIPS, TRIPS),
            None => Run::zeros(TRIPS),
        }))
    })
}

pub fn gather(code: &mut Appender, gather: &Gather, sources: &[Planes]) -> Planes {
    moved(code, |at| Run::slice(gather.runs_of(sources), at, 1).find_map(|run| Some((run.source?, run.from))))
}

/// By Horner's rule on the bits of the entries, a diagonal at a time. Two neighbouring diagonals are one turn of a sum.
pub fn multiply(code: &mut Appender, matrix: &Matrix, x: Planes) -> Planes {
    let (size, zero) = (matrix.rows.len(), code.constant(PLANE, 0u8));
    let turned = |code: &mut Appender, x: Planes, by: usize, has_row: &dyn Fn(usize) -> bool| {
        moved(code, |at| {
            let (byte, row) = (at as usize / 8, at as usize / 8 % size);
            has_row(row).then_some((x, 8 * (byte - row + (row + by) % size) as u32 + at % 8))
        })
    };
    let next = turned(code, x, 1, &|_| true);
    let pairs = combine(code, &Op::Xor, x, next);
    (0..8).rev().fold([zero; 8], |sum, bit| {
        let has = |by: usize, row: usize| matrix.rows[row][(row + by) % size] >> bit & 1 == 1;
        let (raised, reduced) = (
            from_fn(|at| if at == 0 { zero } else { sum[at - 1] }),
            from_fn(|at| if matrix.polynomial >> at & 1 == 1 { sum[7] } else { zero }),
        );
        let (mut sum, mut left) = (combine(code, &Op::Xor, raised, reduced), size);
        while left > 0 {
            let is_pair = left > 1 && (0..size).all(|row| has(left - 1, row) == has(left - 2, row));
            left -= 1 + usize::from(is_pair);
            let term = turned(code, if is_pair { pairs } else { x }, left, &|row| has(left, row));
            sum = combine(code, &Op::Xor, sum, term);
        }
        sum
    })
}

/// It takes planes and gives planes.
pub fn sbox(circuit: &Circuit, span: Span) -> Function {
    let mut function = Function { name: "sbox".into(), span, results: vec![PLANE; 8], ..Function::default() };
    let block = function.add_block();
    let given: Planes = from_fn(|_| function.add_parameter(block, PLANE, span));
    let code = &mut Appender { function: &mut function, block, span };
    let planes = circuit.on_planes(code, &given);
    code.exit(Exit::Return(planes));
    function
}
