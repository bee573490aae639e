//! Byte code that is linear over GF(2^8), as matrices.
//!
//! A row is a byte whose form multiplies each input by a constant, modulo one polynomial. Rows that
//! share inputs make one matrix, and an input that only one row takes, unchanged, is added afterwards.

use std::collections::BTreeMap;
use std::sync::Arc;

use petgraph::unionfind::UnionFind;
use rustc_hash::{FxHashMap, FxHashSet};

use super::affine::{Byte, Columns, Form, Forms};
use super::order::narrow_work_first;
use super::replace::{substitute, width_up_to};
use crate::data::gf256_multiply;
use crate::ir::{Appender, BlockId, Builder, Function, Matrix, Op, Run, Type, Value};
use crate::opt::prune;
use crate::opt::rewrite::rewrite;
use crate::opt::simplify::{Globals, Simplifier};

/// The rows and columns of the unit's matrix.
const SIDE: usize = 4;

/// No more rows than this make one matrix.
const MOST_ROWS: usize = 32;

/// How many inputs a row may look into, in search of those that it shares.
const MOST_EXPANSIONS: usize = 16;

/// The polynomial of a matrix of zeros and ones, for which any would do.
const PLAIN: u16 = 0x180;

/// A byte or a word that a matrix could compute.
struct Root {
    value: Value,
    form: Form,
    polynomial: u16,
}

struct Product {
    polynomial: u16,
    inputs: Vec<Byte>,
    /// The factor of each input.
    rows: Vec<Vec<u8>>,
}

/// How a root follows from a product.
struct Output {
    product: usize,
    /// For each byte, its row and the bytes that are added to it.
    bytes: Vec<(usize, Vec<Byte>)>,
    constant: u32,
}

pub fn replace(function: &mut Function, globals: &Globals) -> bool {
    let (uses, mut products, mut outputs) = (function.use_counts(), Vec::new(), FxHashMap::default());
    for block in function.block_ids() {
        let forms = Forms::of(function, block, &uses, globals);
        let mut candidates = Vec::new();
        for mut group in groups(roots(function, block, &forms), &forms) {
            share_inputs(&mut group, &forms);
            let (product, found) = product(function, &group, products.len());
            if product.rows.len() <= MOST_ROWS
                && !product.inputs.is_empty()
                && work(function, &group, &forms) > cost(&product, &found)
            {
                candidates.push((group.iter().map(|root| root.value).collect::<Vec<_>>(), products.len()));
                outputs.extend(group.iter().map(|root| root.value).zip(found));
                products.push(product);
            }
        }
        // The first row needs the inputs of all. Where they cannot come before it, the code stays as it is.
        let too_early = |body: &[Value]| -> Vec<Value> {
            let positions: FxHashMap<Value, usize> = body.iter().copied().zip(0..).collect();
            let misplaced = candidates.iter().filter(|(roots, product)| {
                let last_input =
                    products[*product].inputs.iter().filter_map(|input| positions.get(&input.0)).max();
                roots.iter().any(|root| positions.get(root) <= last_input)
            });
            misplaced.flat_map(|(roots, _)| roots).copied().collect()
        };
        if !candidates.is_empty() && !too_early(&function[block].body).is_empty() {
            let body = narrow_work_first(function, block, |value| !outputs.contains_key(&value));
            too_early(&body).iter().for_each(|root| _ = outputs.remove(root));
            function[block].body = body;
        }
    }
    let mut words = FxHashMap::<usize, Vec<Value>>::default();
    substitute(function, |code, value| {
        let output = outputs.get(&value)?;
        let words = words.entry(output.product).or_insert_with(|| multiply(code, &products[output.product]));
        Some(finish(code, output, words))
    })
}

fn roots(function: &Function, block: BlockId, forms: &Forms) -> Vec<Root> {
    let root = |&value: &Value| {
        width_up_to(function, value, 32).filter(|bits| bits % 8 == 0 && forms.is_exposed(value))?;
        let mut root = Root { value, form: forms.get(value)?.clone(), polynomial: 0 };
        root.polynomial = polynomial(&root.form).or_else(|| is_long_sum(function, &root).then_some(PLAIN))?;
        // `a ^ xtime(a ^ b)` has two inputs, not three.
        for _ in 0..MOST_EXPANSIONS {
            let overlaps =
                |inner: &Form| inner.inputs().any(|byte| root.form.inputs().any(|own| own == byte));
            let Some(form) = root.form.inputs().find_map(|input| expanded(&root, input, forms, overlaps))
            else {
                break;
            };
            root.form = form;
        }
        Some(root)
    };
    function[block].body.iter().filter_map(root).collect()
}

/// The root's form without `input`, if that has a form of its own which is `wanted` and fits the field.
fn expanded(root: &Root, input: Byte, forms: &Forms, wanted: impl Fn(&Form) -> bool) -> Option<Form> {
    let definition = Some(forms.get(input.0)?.byte(input.1)).filter(wanted)?;
    Some(root.form.expand(input, &definition)).filter(|form| fits(form, root.polynomial))
}

/// What each bit of an input adds to each byte of a word.
fn blocks(form: &Form) -> impl Iterator<Item = [u8; 8]> {
    form.terms.iter().flat_map(|(_, columns)| (0..4).map(|byte| block(columns, byte)))
}

fn block(columns: &Columns, byte: u32) -> [u8; 8] {
    columns.map(|column| (column >> (8 * byte)) as u8)
}

fn fits(form: &Form, polynomial: u16) -> bool {
    blocks(form).all(|block| block.windows(2).all(|pair| pair[1] == gf256_multiply(pair[0], 2, polynomial)))
}

/// The polynomial shows where a product first overflows, which it does for any factor but 0 and 1.
fn polynomial(form: &Form) -> Option<u16> {
    let block = blocks(form).find(|block| block[0] > 1)?;
    let overflow = block.windows(2).find(|pair| pair[0] >= 0x80)?;
    Some(0x100 | u16::from(overflow[1] ^ overflow[0] << 1)).filter(|&polynomial| fits(form, polynomial))
}

/// Whether it adds up whole bytes: three or more, or those of one word.
fn is_long_sum(function: &Function, root: &Root) -> bool {
    let is_byte = function.bits(root.value) == 8;
    function[root.value].op == Op::Xor
        && root.form.terms.len() > 2
        && (is_byte || root.form.has_one_source())
        && blocks(&root.form).all(|block| block[0] <= 1)
        && fits(&root.form, PLAIN)
}

/// Joins the roots that take an input which one of them scales, and the plain sums that share one.
fn groups(roots: Vec<Root>, forms: &Forms) -> Vec<Vec<Root>> {
    let mut scaler = FxHashMap::default();
    for (number, root) in roots.iter().enumerate() {
        for (input, columns) in &root.form.terms {
            if root.polynomial == PLAIN || (0..4).any(|byte| block(columns, byte)[0] > 1) {
                scaler.entry((*input, root.polynomial)).or_insert(number);
            }
        }
    }
    let mut sets = UnionFind::<usize>::new(roots.len());
    for (number, root) in roots.iter().enumerate() {
        // A scaled sum belongs with the rows that scale its terms.
        let scaled = root.form.terms.iter().filter(|(_, columns)| block(columns, 0)[0] > 1);
        let terms = scaled.filter_map(|(input, _)| forms.get(input.0)).flat_map(Form::inputs);
        for &other in
            root.form.inputs().chain(terms).filter_map(|input| scaler.get(&(input, root.polynomial)))
        {
            sets.union(number, other);
        }
    }
    let mut groups = BTreeMap::<usize, Vec<Root>>::new();
    roots
        .into_iter()
        .enumerate()
        .for_each(|(number, root)| groups.entry(sets.find_mut(number)).or_default().push(root));
    groups.into_values().filter(|group| group.len() <= MOST_ROWS).collect()
}

/// Does away with the inputs that are sums of other inputs and at most one more byte, and with the roots that are inputs.
fn share_inputs(group: &mut Vec<Root>, forms: &Forms) {
    let inputs: FxHashSet<Byte> = group.iter().flat_map(|root| root.form.inputs()).collect();
    let is_redundant = |definition: &Form| {
        let others = definition.inputs().filter(|byte| !inputs.contains(byte)).count();
        others < definition.terms.len().min(2)
    };
    group.retain(|root| !inputs.contains(&(root.value, 0)));
    for root in group {
        for _ in 0..MOST_EXPANSIONS {
            let Some(form) = root.form.inputs().find_map(|input| expanded(root, input, forms, is_redundant))
            else {
                break;
            };
            root.form = form;
        }
    }
}

fn product(function: &Function, group: &[Root], number: usize) -> (Product, Vec<Output>) {
    let bytes = |root: &Root| 0..function.bits(root.value) / 8;
    let row = |root: &Root, byte: u32| -> BTreeMap<Byte, u8> {
        let factors = root.form.terms.iter().map(|(input, columns)| (*input, block(columns, byte)[0]));
        factors.filter(|&(_, factor)| factor != 0).collect()
    };
    let rows: Vec<_> = group.iter().flat_map(|root| bytes(root).map(|byte| row(root, byte))).collect();
    let mut weights = BTreeMap::<Byte, u32>::new();
    rows.iter()
        .flatten()
        .for_each(|(&input, &factor)| *weights.entry(input).or_default() += u32::from(factor));
    let is_addend = |input: &Byte| weights[input] == 1;

    // The order of the inputs follows from the factors, so that equal matrices share a page.
    let mut inputs: Vec<Byte> = Vec::new();
    for row in &rows {
        let free = row.iter().filter(|(input, _)| !is_addend(input) && !inputs.contains(input));
        inputs.extend(free.min_by_key(|&(_, &factor)| (factor == 1, factor)).map(|(&input, _)| input));
    }
    let rest: Vec<Byte> =
        weights.keys().copied().filter(|input| !is_addend(input) && !inputs.contains(input)).collect();
    inputs.extend(rest);

    let mut numbered =
        rows.iter().enumerate().map(|(at, row)| (at, row.keys().copied().filter(is_addend).collect()));
    let outputs = group.iter().map(|root| Output {
        product: number,
        bytes: numbered.by_ref().take(bytes(root).len()).collect(),
        constant: root.form.constant,
    });
    let outputs = outputs.collect();
    let factors =
        |row: &BTreeMap<Byte, u8>| inputs.iter().map(|input| row.get(input).copied().unwrap_or(0)).collect();
    let rows = rows.iter().map(factors).collect();
    (Product { polynomial: group[0].polynomial, inputs, rows }, outputs)
}

/// How many instructions compute the roots from their inputs.
fn work(function: &Function, group: &[Root], forms: &Forms) -> usize {
    let inputs: FxHashSet<Value> =
        group.iter().flat_map(|root| root.form.inputs()).map(|input| input.0).collect();
    let (mut visited, mut pending) =
        (FxHashSet::default(), group.iter().map(|root| root.value).collect::<Vec<_>>());
    while let Some(value) = pending.pop() {
        let is_enough = visited.len() > 8 * MOST_ROWS * MOST_ROWS;
        if !is_enough && !inputs.contains(&value) && forms.get(value).is_some() && visited.insert(value) {
            pending.extend(&function[value].arguments);
        }
    }
    visited.len()
}

fn cost(product: &Product, outputs: &[Output]) -> usize {
    let joins =
        product.inputs.chunks(SIDE).map(|word| word.windows(2).filter(|pair| pair[0].0 != pair[1].0).count());
    let blocks = product.rows.len().div_ceil(SIDE) * product.inputs.len().div_ceil(SIDE);
    let finishing = outputs.iter().map(|output| layers(output) + usize::from(output.constant != 0));
    joins.sum::<usize>() + blocks + finishing.sum::<usize>() + outputs.len() - 1
}

/// How many words are added to the product.
fn layers(output: &Output) -> usize {
    output.bytes.iter().map(|(_, addends)| addends.len()).max().unwrap_or(0)
}

/// Bytes joined into a word, with zeros for those that are missing.
fn join(code: &mut Appender, bytes: impl Iterator<Item = Option<Byte>>) -> Value {
    let mut runs = Vec::new();
    for byte in bytes {
        let mut present = 0;
        if let Some((mut value, byte)) = byte {
            if code.ty(value).field().is_some() {
                value = code.emit(Op::FromField, &[value], Type::word(code.bits(value)));
            }
            present = (code.bits(value) - 8 * byte).min(8);
            runs.push(Run::of(value, 8 * byte, present));
        }
        runs.push(Run::zeros(8 - present));
    }
    code.gather(runs)
}

/// The words that hold the rows. A lone factor stays on its byte, where it may be packed with others.
fn multiply(code: &mut Appender, product: &Product) -> Vec<Value> {
    let side = if product.rows.len().max(product.inputs.len()) == 1 { 1 } else { SIDE };
    let ty = Type::word(8 * side as u32);
    let inputs =
        product.inputs.chunks(side).map(|bytes| join(code, (0..side).map(|at| bytes.get(at).copied())));
    let inputs: Vec<Value> = inputs.collect();
    let word = |rows: &[Vec<u8>]| {
        let zero = code.constant(ty, 0u8);
        inputs.iter().enumerate().fold(zero, |sum, (number, &input)| {
            let factor = |row: usize, column: usize| {
                *rows.get(row).and_then(|row| row.get(side * number + column)).unwrap_or(&0)
            };
            let rows: Vec<Vec<u8>> =
                (0..side).map(|row| (0..side).map(|column| factor(row, column)).collect()).collect();
            let term = apply(code, Matrix { rows, polynomial: product.polynomial }, input);
            code.binary(Op::Xor, sum, term)
        })
    };
    product.rows.chunks(side).map(word).collect()
}

/// A matrix that only moves bytes needs no page.
fn apply(code: &mut impl Builder, matrix: Matrix, input: Value) -> Value {
    let moved = matrix.rows.iter().map(|row| match row.iter().position(|&factor| factor != 0) {
        Some(column) => (row.iter().map(|&factor| u32::from(factor)).sum::<u32>() == 1)
            .then(|| Run::of(input, 8 * column as u32, 8)),
        None => Some(Run::zeros(8)),
    });
    match moved.collect::<Option<Vec<_>>>() {
        Some(runs) => code.gather(runs),
        None => code.emit(Op::Matrix(Arc::new(matrix)), &[input], code.ty(input)),
    }
}

fn finish(code: &mut Appender, output: &Output, words: &[Value]) -> Value {
    let rows = output.bytes.iter().map(|&(row, _)| Some((words[row / SIDE], (row % SIDE) as u32)));
    let product = join(code, rows);
    let sum = (0..layers(output)).fold(product, |sum, layer| {
        let addend = join(code, output.bytes.iter().map(|(_, addends)| addends.get(layer).copied()));
        code.binary(Op::Xor, sum, addend)
    });
    code.binary_constant(Op::Xor, sum, output.constant)
}

/// Lets a matrix take its bytes where they are, if all are in one word.
pub fn absorb_byte_moves(function: &mut Function, globals: &Globals) {
    if !function.placed().any(|value| matches!(function[value].op, Op::Matrix(_))) {
        return;
    }
    let absorbed = rewrite(function, globals, &mut |new: &mut Simplifier, value: Value, inputs: &[Value]| {
        let Op::Matrix(matrix) = &function[value].op else { return None };
        let (Op::Gather(gather), &[source]) = new.function().parts(inputs[0]) else { return None };
        let is_bytewise = gather.runs().iter().all(|run| run.from % 8 == 0 && run.length % 8 == 0);
        if !is_bytewise
            || matrix.rows.len() != SIDE
            || new.ty(source) != function[value].ty
            || gather.bits() != 32
        {
            return None;
        }
        let mut rows = vec![vec![0; SIDE]; SIDE];
        for column in 0..SIDE {
            for run in Run::slice(gather.runs().iter().copied(), 8 * column as u32, 8)
                .filter(|run| run.source.is_some())
            {
                (0..SIDE).for_each(|row| rows[row][run.from as usize / 8] ^= matrix.rows[row][column]);
            }
        }
        Some(apply(new, Matrix { rows, polynomial: matrix.polynomial }, source))
    });
    *function = absorbed;
    prune(function);
}
