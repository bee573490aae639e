//! Long linear code on one word, such as eight steps of a CRC, as a shift and a table for each byte that is mixed.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::affine::{Byte, Columns, Form, Forms, apply};
use super::lookups::{Tables, look_up, table_of};
use super::replace::{substitute, width_up_to};
use crate::ir::{Builder, Function, Op, Run, Table, Value};
use crate::opt::simplify::Globals;

/// How many instructions each page must stand in for.
const WORK_FOR_A_PAGE: usize = 12;

pub fn replace(function: &mut Function, globals: &Globals, tables: &mut Tables) -> bool {
    let uses = function.use_counts();
    let (mut known, mut found) = (FxHashMap::<Columns, Option<Arc<Table>>>::default(), FxHashMap::default());
    for block in function.block_ids() {
        let forms = Forms::of(function, block, &uses, globals);
        for &root in function[block].body.iter().filter(|&&root| forms.is_exposed(root)) {
            let Some(form) = forms.get(root).filter(|form| form.has_one_source()) else { continue };
            let mixed = form.terms.iter().filter(|(_, columns)| distance(columns).is_none());
            let is_word = |value: Value| width_up_to(function, value, u32::MAX).is_some();
            if mixed.clone().count() == 0
                || !form.inputs().map(|input| input.0).chain([root]).all(is_word)
                || forms.private_work(root) < WORK_FOR_A_PAGE * mixed.clone().count()
            {
                continue;
            }
            let mut table = |columns: Columns| {
                let table = known.entry(columns).or_insert_with(|| {
                    let table = table_of((0..256).map(|byte| apply(&columns, byte).into()).collect(), false);
                    tables.reserve(&table).then(|| Arc::new(table))
                });
                table.clone()
            };
            let looked_up: Option<Vec<(Byte, Arc<Table>)>> =
                mixed.map(|&(input, columns)| Some((input, table(columns)?))).collect();
            found.extend(looked_up.map(|looked_up| (root, (form.clone(), looked_up))));
        }
    }
    substitute(function, |code, root| {
        let (Form { terms, constant }, looked_up) = found.remove(&root)?;
        let width = code.bits(root);
        let mut sum = code.constant(code.ty(root), constant);
        for ((source, byte), columns) in terms.iter().filter(|(_, columns)| distance(columns).is_some()) {
            let taken = |position: u32| columns.iter().position(|&column| column == 1 << position);
            let moved = code.gather((0..width).map(|position| {
                taken(position).map_or(Run::zeros(1), |bit| Run::of(*source, 8 * byte + bit as u32, 1))
            }));
            sum = code.binary(Op::Xor, sum, moved);
        }
        for ((source, byte), table) in looked_up {
            let index =
                code.gather(Run::slice([Run::of(source, 0, code.bits(source)), Run::zeros(8)], 8 * byte, 8));
            let entry = look_up(code, table, index);
            let entry = code.resize(entry, width);
            sum = code.binary(Op::Xor, sum, entry);
        }
        Some(sum)
    })
}

/// How far the bits of a byte move, if that is all that happens to them.
fn distance(columns: &Columns) -> Option<u32> {
    let kept = (0..).zip(columns).filter(|&(_, &column)| column != 0);
    let mut distances =
        kept.map(|(bit, column)| column.is_power_of_two().then(|| column.ilog2().wrapping_sub(bit)));
    let first = distances.next()??;
    distances.all(|other| other == Some(first)).then_some(first)
}
