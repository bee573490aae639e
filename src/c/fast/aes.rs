//! Puts the instructions for AES in place of what they compute: its rounds, and any S-box that is an inversion.

use std::sync::LazyLock;

use dashu_int::UBig;

use super::{BLOCK, routine};
use crate::ir::{Builder, Function, Intrinsic, Matrix, Op, Routine, Run, Table, Value};
use crate::opt::expand::{Inversion, byte_entries};
use crate::opt::{Globals, Simplifier, prune, rewrite};

/// SubBytes, as FIPS 197 defines it.
static SUB_BYTES: LazyLock<Inversion> = LazyLock::new(|| Inversion {
    input: std::array::from_fn(|x| x as u8),
    output: std::array::from_fn(|x| (0..5).fold(0x63, |sum, turn| sum ^ (x as u8).rotate_left(turn))),
});

/// The first rows of MixColumns and of its inverse.
const MIX: [u8; 4] = [2, 3, 1, 1];
const UNMIX: [u8; 4] = [14, 11, 13, 9];

/// Without secrets, a table of a few lanes is better loaded from.
pub fn replace(function: &mut Function, globals: &Globals, has_secrets: bool) {
    let old = &*function;
    let mut new = rewrite(old, globals, &mut |new: &mut Simplifier, value: Value, arguments: &[Value]| {
        match (&old[value].op, arguments) {
            (Op::Sbox(table), &[x]) if has_secrets || new.bits(x) >= BLOCK.bits() => {
                let sbox = Sbox::of(table)?;
                Some(by_blocks(new, x, |new, block| sbox.apply(new, block)))
            }
            (Op::Gather(gather), _) => {
                // What undoes the shift of the rows must meet it.
                let runs =
                    Vec::from_iter(gather.runs_of(arguments).flat_map(|run| new.function().origins(run)));
                let source =
                    runs[0].source.filter(|&source| matches!(new.function()[source].op, Op::Intrinsic(_)))?;
                let is_in_place = |(at, run): (u32, Run<Value>)| (run.source, run.from) == (Some(source), at);
                (new.ty(source) == old[value].ty && Run::positioned(runs).all(is_in_place)).then_some(source)
            }
            (Op::Matrix(matrix), &[x]) if new.ty(x) == BLOCK => mix(new, matrix, x),
            (Op::Xor, &[a, b]) => add_key(new, a, b).or_else(|| add_key(new, b, a)),
            _ => None,
        }
    });
    prune(&mut new);
    *function = new;
}

fn by_blocks(new: &mut Simplifier, x: Value, apply: impl Fn(&mut Simplifier, Value) -> Value) -> Value {
    let width = new.bits(x);
    let blocks = crate::opt::expand::pieces(width, BLOCK.bits()).map(|(from, length)| {
        let block = new.gather([Run::of(x, from, length), Run::zeros(BLOCK.bits() - length)]);
        Run::of(apply(new, block), 0, length)
    });
    let blocks: Vec<_> = blocks.collect();
    new.gather(blocks)
}

/// Row `r` turns left by `r * step` columns.
fn shift_rows(block: Value, step: u32) -> impl Iterator<Item = Run<Value>> {
    (0..16).map(move |byte| Run::of(block, 8 * ((byte + 4 * step * (byte % 4)) % 16), 8))
}

/// An S-box as an instruction between two affine maps.
struct Sbox {
    before: [u8; 256],
    decrypts: bool,
    after: [u8; 256],
}

impl Sbox {
    fn of(table: &Table) -> Option<Sbox> {
        let (entries, same) = (byte_entries(table).filter(|_| table.output_bits == 8)?, SUB_BYTES.input);
        if entries.iter().copied().eq((0..=255).map(|x| SUB_BYTES.entry(x))) {
            return Some(Sbox { before: same, decrypts: false, after: same });
        }
        if entries.iter().map(|&entry| SUB_BYTES.entry(entry)).eq(0..=255) {
            return Some(Sbox { before: same, decrypts: true, after: same });
        }
        let (Inversion { input, output }, mut after) = (Inversion::of(&entries)?, [0; 256]);
        SUB_BYTES.output.iter().zip(output).for_each(|(&theirs, ours)| after[usize::from(theirs)] = ours);
        Some(Sbox { before: input, decrypts: false, after })
    }

    fn apply(&self, new: &mut Simplifier, block: Value) -> Value {
        let (last, step) =
            if self.decrypts { (Routine::AesDecryptLast, 3) } else { (Routine::AesEncryptLast, 1) };
        let (block, zero) = (map_bytes(new, block, &self.before), new.constant(BLOCK, 0u8));
        // The instruction shifts the rows too. The program may have just done so, or else the shift is undone after it.
        let unshifted =
            Vec::from_iter(shift_rows(block, 4 - step).flat_map(|run| new.function().origins(run)));
        let in_order =
            |source: Value| unshifted.iter().copied().eq(shift_rows(source, 0)) && new.ty(source) == BLOCK;
        let substituted = match unshifted[0].source.filter(|&source| in_order(source)) {
            Some(source) => routine(new, last, &[source, zero]),
            None => {
                let shifted = routine(new, last, &[block, zero]);
                new.gather(shift_rows(shifted, 4 - step))
            }
        };
        map_bytes(new, substituted, &self.after)
    }
}

/// An affine map of each byte.
fn map_bytes(new: &mut Simplifier, block: Value, map: &[u8; 256]) -> Value {
    if *map == SUB_BYTES.input {
        return block;
    }
    let high: [u8; 16] = std::array::from_fn(|nibble| map[nibble << 4] ^ map[0]);
    let [low, high] = [&map[..16], &high].map(|entries| new.constant(BLOCK, UBig::from_le_bytes(entries)));
    routine(new, Routine::MapBytes, &[block, low, high])
}

/// The state and the key, if `value` is the result of such an instruction.
fn round_of(new: &Simplifier, value: Value, kind: Routine) -> Option<[Value; 2]> {
    let (op, arguments) = new.function().parts(value);
    (*op == Op::Intrinsic(Intrinsic::Routine(kind))).then(|| [arguments[0], arguments[1]])
}

fn mix(new: &mut Simplifier, matrix: &Matrix, x: Value) -> Option<Value> {
    let is_circulant = |first: [u8; 4]| {
        let rows = (0..4).map(|row| Vec::from_iter((0..4).map(|column| first[(4 + column - row) % 4])));
        matrix.polynomial == 0x11b && rows.eq(matrix.rows.iter().cloned())
    };
    let zero = new.constant(BLOCK, 0u8);
    if is_circulant(MIX) {
        let state = match round_of(new, x, Routine::AesEncryptLast) {
            Some([state, key]) if key == zero => state,
            _ => routine(new, Routine::AesDecryptLast, &[x, zero]),
        };
        return Some(routine(new, Routine::AesEncrypt, &[state, zero]));
    }
    is_circulant(UNMIX).then(|| match round_of(new, x, Routine::AesDecryptLast) {
        Some([state, key]) => {
            let key = if key == zero { zero } else { routine(new, Routine::AesUnmix, &[key]) };
            routine(new, Routine::AesDecrypt, &[state, key])
        }
        None => routine(new, Routine::AesUnmix, &[x]),
    })
}

fn add_key(new: &mut Simplifier, round: Value, key: Value) -> Option<Value> {
    let kinds = [Routine::AesEncrypt, Routine::AesEncryptLast, Routine::AesDecrypt, Routine::AesDecryptLast];
    let (kind, [state, own]) =
        kinds.into_iter().find_map(|kind| Some((kind, round_of(new, round, kind)?)))?;
    new.function().constant(own).is_some_and(UBig::is_zero).then(|| routine(new, kind, &[state, key]))
}
