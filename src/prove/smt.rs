//! A question in SMT-LIB 2, logic `QF_BV`. It has the terms as they were computed, and trusts nothing that the graph found.

use std::collections::BTreeSet;
use std::fmt::Write;

use dashu_int::UBig;
use rustc_hash::FxHashMap;

use super::Doubt;
use super::operator::{Arithmetic, Operator};
use super::question::Question;
use super::terms::{Expression, Term};
use crate::data::Type;
use crate::ir::Modular;

fn number(value: &UBig, width: u32) -> String {
    format!("(_ bv{value} {width})")
}

fn name(term: Term) -> String {
    format!("t.{}", term.0)
}

/// A tree of choices, by the bits of `index`.
fn choices(entries: &[UBig], width: u32) -> String {
    if entries.iter().all(|entry| *entry == entries[0]) {
        return number(&entries[0], width);
    }
    let ((low, high), bit) = (entries.split_at(entries.len() / 2), entries.len().ilog2() - 1);
    format!("(ite (= ((_ extract {bit} {bit}) index) #b1) {} {})", choices(high, width), choices(low, width))
}

fn arithmetic(operation: &Arithmetic, [a, b]: [&String; 2], width: u32) -> String {
    let word = match operation {
        Arithmetic::Add => "bvadd",
        Arithmetic::Subtract => "bvsub",
        Arithmetic::Multiply => "bvmul",
        Arithmetic::Divide => "bvudiv",
        Arithmetic::Remainder => "bvurem",
        Arithmetic::Equal => "bvcomp",
        Arithmetic::Less => return format!("(ite (bvult {a} {b}) #b1 #b0)"),
        Arithmetic::Modular(kind, modulus) => {
            let more = if *kind == Modular::Multiply { width } else { 2 };
            let ([a, b], modulus) =
                ([a, b].map(|it| format!("((_ zero_extend {more}) {it})")), number(modulus, width + more));
            let exact = match kind {
                Modular::Add => format!("(bvadd {a} {b})"),
                Modular::Subtract => format!("(bvsub (bvadd {a} {modulus}) (bvurem {b} {modulus}))"),
                Modular::Multiply => format!("(bvmul {a} {b})"),
            };
            return format!("((_ extract {} 0) (bvurem {exact} {modulus}))", width - 1);
        }
    };
    format!("({word} {a} {b})")
}

impl Question {
    /// It is `unsat` if the claim holds for all inputs, and a solver is left as it was found.
    pub fn smt2(&self) -> Result<String, Doubt> {
        let terms = &self.terms;
        let mut goals = Vec::from_iter(
            self.failures.iter().chain(self.gaps.iter().map(|(gap, _)| gap)).map(|&it| (it, 1)),
        );
        goals.extend(terms.beliefs.iter().map(|&belief| (belief, 0)));
        let inputs = self.arguments.iter().flat_map(|argument| &argument.scalars).map(|(_, term)| *term);
        let (mut reached, mut pending) =
            (BTreeSet::new(), Vec::from_iter(goals.iter().map(|(term, _)| *term).chain(inputs)));
        while let Some(term) = pending.pop() {
            if reached.insert(term) {
                pending.extend(&terms[term].arguments);
            }
        }

        let (mut text, mut tables) = ("(set-logic QF_BV)\n".to_owned(), FxHashMap::default());
        for argument in &self.arguments {
            let scalars = Vec::from_iter(argument.scalars.iter().map(|(_, term)| name(*term)));
            let order =
                if matches!(argument.ty, Type::Array(..) | Type::Record(_)) { ", in order" } else { "" };
            _ = writeln!(text, "; {}{order}: {}", argument.name, scalars.join(" "));
        }
        for &term in &reached {
            let Expression { operator, arguments, width } = &terms[term];
            let given = Vec::from_iter(arguments.iter().copied().map(name));
            let (all, sort) = (given.join(" "), format!("(_ BitVec {width})"));
            let value = match operator {
                Operator::Input(_) => {
                    _ = writeln!(text, "(declare-const {} {sort})", name(term));
                    continue;
                }
                Operator::Constant(value) => number(value, *width),
                Operator::Gather(gather) => {
                    let runs = Vec::from_iter(gather.runs().iter().map(|run| match run.source {
                        Some(at) => format!(
                            "((_ extract {} {}) {})",
                            run.from + run.length - 1,
                            run.from,
                            given[at as usize]
                        ),
                        None => number(&UBig::ZERO, run.length),
                    }));
                    let opened =
                        String::from_iter(runs[1..].iter().rev().map(|run| format!("(concat {run} ")));
                    format!("{opened}{}{}", runs[0], ")".repeat(runs.len() - 1))
                }
                Operator::And => format!("(bvand {all})"),
                Operator::Xor => format!("(bvxor {all})"),
                Operator::Select => format!("(ite (= {} #b1) {} {})", given[0], given[1], given[2]),
                Operator::Table(entries) => {
                    let table = tables.entry((entries, width)).or_insert_with(|| {
                        let (index, choices) = (entries.len().ilog2(), choices(entries, *width));
                        _ = writeln!(
                            text,
                            "(define-fun table.{} ((index (_ BitVec {index}))) {sort} {choices})",
                            term.0
                        );
                        term.0
                    });
                    format!("(table.{table} {all})")
                }
                Operator::Arithmetic(operation) => {
                    arithmetic(operation, [&given[0], &given[1]], terms[arguments[0]].width)
                }
                Operator::Real(_) => return Err(Doubt::Floats),
            };
            _ = writeln!(text, "(define-fun {} () {sort} {value})", name(term));
        }
        let ways = BTreeSet::from_iter(goals)
            .into_iter()
            .map(|(term, bit)| format!("\n  (= {} #b{bit})", name(term)));
        Ok(text + &format!("(assert (or false false{}))\n(check-sat)\n(reset)\n", String::from_iter(ways)))
    }
}
