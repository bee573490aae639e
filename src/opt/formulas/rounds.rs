//! Custom instructions that XOR a table's entry for one byte into a word, as those for the rounds of AES and SM4 do.
//!
//! Whatever is linear in the outputs of S-boxes is an XOR of such entries, one for each S-box, however the program spells
//! its mixing. So each word of it is a chain of these instructions, if the machine has the tables.

use std::sync::Arc;

use dashu_int::UBig;
use rustc_hash::FxHashMap;

use crate::data::bits;
use crate::ir::{Appender, Builder, Formula, Function, Op, Run, Type, Value, evaluate};

/// The S-boxes that one value may depend on.
const MOST_TERMS: usize = 64;

/// An instruction of a sum and a word.
struct Round<'r> {
    formula: &'r Arc<Formula>,
    sum_comes_first: bool,
    /// The lowest bit of the word's byte.
    from: u32,
    entries: Vec<u32>,
}

/// An XOR of linear maps of the outputs of S-boxes, and of some other values.
#[derive(Clone, Default)]
struct Form {
    terms: Vec<Term>,
    others: Vec<Value>,
}

#[derive(Clone)]
struct Term {
    sbox: Value,
    lane: u32,
    /// What each bit of the output adds.
    images: [UBig; 8],
}

/// Gives what takes the place of each value that it has found.
pub fn replace(function: &mut Function, formulas: &[Arc<Formula>]) -> FxHashMap<Value, Value> {
    let (rounds, mut replacements) =
        (Vec::from_iter(formulas.iter().filter_map(Round::of)), FxHashMap::default());
    let uses = function.use_counts();
    for block in function.block_ids().filter(|_| !rounds.is_empty()) {
        let mut forms = FxHashMap::default();
        // What is found early, and then only serves something larger, is dead in the end.
        for value in std::mem::take(&mut function[block].body) {
            function[block].body.push(value);
            let Some(form) = form(function, value, &forms, &uses) else { continue };
            let span = function[value].span;
            replacements.extend(
                emit(&mut Appender { function, block, span }, value, &form, &rounds).map(|new| (value, new)),
            );
            forms.insert(value, form);
        }
    }
    replacements
}

impl<'r> Round<'r> {
    fn of(formula: &'r Arc<Formula>) -> Option<Round<'r>> {
        let function = &formula.function;
        let &[first, second] = function.parameters() else { return None };
        let users =
            |value: Value| function.placed().filter(move |&user| function[user].arguments.contains(&value));
        let is_sum = |sum: Value| {
            let uses = function.use_counts();
            let mut chain = std::iter::successors(Some(sum), |&link| {
                users(link).next().filter(|&user| uses[link.index()] == 1 && function[user].op == Op::Xor)
            });
            chain.any(|link| link == formula.results[0])
        };
        let word = [(first, second), (second, first)].into_iter().find(|&(sum, _)| is_sum(sum))?.1;
        let mut read = 0u64;
        for user in users(word).filter(|_| formula.inputs().chain([formula.ty()]).all(|ty| ty == Type::INDEX))
        {
            let (Op::Gather(gather), arguments) = function.parts(user) else { return None };
            gather
                .runs_of(arguments)
                .filter(|run| run.source == Some(word))
                .for_each(|run| read |= ((1 << run.length) - 1) << run.from);
        }
        let from = Some(read.trailing_zeros()).filter(|&from| from <= 24 && read >> from <= 0xff)?;
        let entry = |byte: u32| {
            let mut inputs = [&UBig::ZERO, &UBig::from(byte << from)];
            inputs.rotate_left(usize::from(word == first));
            bits::low_u64(&formula.evaluate(&inputs)[0]) as u32
        };
        Some(Round { formula, sum_comes_first: word == second, from, entries: (0..256).map(entry).collect() })
    }
}

fn form(function: &Function, value: Value, forms: &FxHashMap<Value, Form>, uses: &[u32]) -> Option<Form> {
    let (op, arguments) = function.parts(value);
    if let Op::Sbox(table) = op {
        let term = |lane: u32| Term {
            sbox: value,
            lane,
            images: std::array::from_fn(|bit| UBig::ONE << (8 * lane as usize + bit)),
        };
        let terms = (0..function.bits(value) / 8).map(term).collect();
        return ((table.input_bits, table.output_bits) == (8, 8))
            .then_some(Form { terms, others: Vec::new() });
    }
    let is_whole = |argument: &Value| forms.get(argument).is_some_and(|form| form.others.is_empty());
    match op {
        Op::Xor if arguments.iter().any(|argument| forms.contains_key(argument)) => {}
        Op::Gather(_) | Op::Matrix(_) if arguments.iter().all(is_whole) => {}
        _ => return None,
    }
    let mut sum = Form::default();
    for (at, argument) in arguments.iter().enumerate() {
        // A sum that others read too is finished, or all later rounds would compute it again.
        let Some(form) =
            forms.get(argument).filter(|form| form.others.is_empty() || uses[argument.index()] == 1)
        else {
            sum.others.push(*argument);
            continue;
        };
        sum.others.extend(&form.others);
        for term in &form.terms {
            let image = |image: &UBig| {
                let zero = UBig::ZERO;
                let inputs =
                    Vec::from_iter((0..arguments.len()).map(|other| if other == at { image } else { &zero }));
                evaluate(op, &inputs, function[arguments[0]].ty, function[value].ty, &[])
                    .expect("it is linear")
            };
            let images = term.images.each_ref().map(image);
            match sum.terms.iter_mut().find(|known| (known.sbox, known.lane) == (term.sbox, term.lane)) {
                Some(known) => known.images.iter_mut().zip(images).for_each(|(known, image)| *known ^= image),
                None => sum.terms.push(Term { images, ..*term }),
            }
        }
    }
    sum.terms.retain(|term| term.images.iter().any(|image| !image.is_zero()));
    (1..=MOST_TERMS).contains(&sum.terms.len()).then_some(sum)
}

fn emit(code: &mut Appender, value: Value, form: &Form, rounds: &[Round]) -> Option<Value> {
    let words = Some(code.bits(value)).filter(|bits| bits.is_multiple_of(32))? / 32;
    let mut chains = vec![Vec::new(); words as usize];
    for (term, word) in form.terms.iter().flat_map(|term| (0..words).map(move |word| (term, word))) {
        let (Op::Sbox(table), &[input]) = code.function.parts(term.sbox) else {
            unreachable!("it is an S-box")
        };
        let images =
            term.images.each_ref().map(|image| bits::low_u64(&bits::extract(image, 32 * word, 32)) as u32);
        let entry = |output: &UBig| {
            (0..8).filter(|&bit| bits::low_u64(output) >> bit & 1 == 1).fold(0, |sum, bit| sum ^ images[bit])
        };
        if images != [0; 8] {
            let round = rounds
                .iter()
                .find(|round| table.lane(term.lane).iter().map(entry).eq(round.entries.iter().copied()))?;
            chains[word as usize].push((round, input, 8 * term.lane));
        }
    }
    let sums = (0..).zip(chains).map(|(word, chain)| {
        let others = form.others.iter().map(|&other| code.extract(other, 32 * word, 32)).collect::<Vec<_>>();
        let zero = code.index(0);
        let start = others.into_iter().fold(zero, |sum, other| code.binary(Op::Xor, sum, other));
        chain.into_iter().fold(start, |sum, (round, input, from)| {
            let source = match from
                .checked_sub(round.from)
                .filter(|start| start.is_multiple_of(32) && start + 32 <= code.bits(input))
            {
                Some(start) => code.extract(input, start, 32),
                None => code.gather([
                    Run::zeros(round.from),
                    Run::of(input, from, 8),
                    Run::zeros(24 - round.from),
                ]),
            };
            code.emit(
                Op::Formula(round.formula.clone()),
                &if round.sum_comes_first { [sum, source] } else { [source, sum] },
                Type::INDEX,
            )
        })
    });
    let sums: Vec<Value> = sums.collect();
    Some(code.join(&sums))
}
