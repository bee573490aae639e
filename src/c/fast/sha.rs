//! Puts the instructions for SHA-256 and SHA-1 in place of straight code that computes their rounds, four at a time, and
//! their schedules. Each round is proved by the normal forms of its words.

use dashu_int::UBig;
use rustc_hash::{FxHashMap, FxHashSet};

use super::words::{Bitwise, Words};
use super::{BLOCK, routine};
use crate::ir::{Appender, BlockId, Builder, Function, Op, Routine, Value};

const CHOICE: Bitwise = |x, y, z| x & y | !x & z;
const MAJORITY: Bitwise = |x, y, z| x & y | x & z | y & z;
const PARITY: Bitwise = |x, y, z| x ^ y ^ z;

/// Those of FIPS 180-4, which the instructions have built in.
const SHA1_STAGES: [(Bitwise, u32); 4] =
    [(CHOICE, 0x5a82_7999), (PARITY, 0x6ed9_eba1), (MAJORITY, 0x8f1b_bcdc), (PARITY, 0xca62_c1d6)];

fn big_sigma(counts: [u32; 3]) -> impl Fn(u32) -> u32 {
    move |x| counts.into_iter().fold(0, |sum, count| sum ^ x.rotate_right(count))
}

fn small_sigma([first, second, shift]: [u32; 3]) -> impl Fn(u32) -> u32 {
    move |x| x.rotate_right(first) ^ x.rotate_right(second) ^ x >> shift
}

const SIGMA_OF_A: [u32; 3] = [2, 13, 22];
const SIGMA_OF_E: [u32; 3] = [6, 11, 25];

/// A first round's state is no sum, so its sums are short. Trying later rounds, each in every way, would take long.
const FIRST_TERMS: usize = 8;

#[derive(Clone, Copy, PartialEq)]
enum Hash {
    Sha1,
    Sha256,
}

struct Round {
    /// The working variables, from a on.
    after: Vec<Value>,
    /// It adds this word, and a constant.
    word: Option<Value>,
    constant: u32,
    /// Of SHA-1.
    stage: u32,
}

/// Rounds in a row.
struct Chain {
    hash: Hash,
    start: Vec<Value>,
    rounds: Vec<Round>,
}

pub fn replace(function: &mut Function) {
    for block in function.block_ids() {
        let choices = function[block].body.iter().filter(|&&value| function[value].op == Op::And);
        if choices.count() >= 8 {
            let old = function.clone();
            let words = Words::of(&old, block);
            let chains = [Hash::Sha256, Hash::Sha1].into_iter().flat_map(|hash| hash.chains(&words));
            emit(function, block, &words, chains.collect());
        }
    }
}

impl Hash {
    fn chains(self, words: &Words) -> Vec<Chain> {
        let (mut chains, mut taken) = (Vec::new(), FxHashSet::<Value>::default());
        let sources = match self {
            Hash::Sha1 => words.all_mapped(|x| x.rotate_left(5)),
            Hash::Sha256 => words.all_mapped(big_sigma(SIGMA_OF_A)),
        };
        let majorities = if self == Hash::Sha256 && !sources.is_empty() {
            words.all_combined(MAJORITY)
        } else {
            Vec::new()
        };
        let is_first = |choice| {
            words.sums_with(choice).next().is_some_and(|sum| words.sum(sum).terms.len() <= FIRST_TERMS)
        };
        for (choice, operands) in words.all_combined(CHOICE).into_iter().filter(|_| !sources.is_empty()) {
            let starts = match self {
                _ if taken.contains(&operands[0]) || !is_first(choice) => continue,
                Hash::Sha1 => sha1_starts(words, choice, operands, &sources),
                Hash::Sha256 => sha256_starts(words, choice, operands, &sources, &majorities),
            };
            let followed = starts.into_iter().map(|start| self.follow(words, start));
            let best = followed.max_by_key(|chain| (chain.rounds.len(), chain.is_scheduled(words, 4)));
            if let Some(chain) = best.filter(|chain| chain.rounds.len() >= 8) {
                taken.extend(chain.start.iter().chain(chain.rounds.iter().flat_map(|round| &round.after)));
                chains.push(chain);
            }
        }
        chains
    }

    fn follow(self, words: &Words, start: Vec<Value>) -> Chain {
        let mut rounds: Vec<Round> = Vec::new();
        loop {
            let state = rounds.last().map_or(&start, |round| &round.after);
            let stage = rounds.last().filter(|_| !rounds.len().is_multiple_of(4)).map(|round| round.stage);
            let next =
                if self == Hash::Sha1 { sha1_round(words, state, stage) } else { sha256_round(words, state) };
            let Some(next) = next else { break };
            rounds.push(next);
        }
        rounds.truncate(rounds.len() / 4 * 4);
        Chain { hash: self, start, rounds }
    }
}

/// Guesses at the state of the round that has this choice. Its last word is any term of the round's sum.
fn sha256_starts(
    words: &Words,
    choice: Value,
    [e, f, g]: [Value; 3],
    sources: &FxHashMap<Value, Value>,
    majorities: &[(Value, [Value; 3])],
) -> Vec<Vec<Value>> {
    let mut starts = Vec::new();
    for sum in words.sums_with(choice).map(|sum| words.sum(sum)) {
        let own = majorities.iter().filter(|(majority, [a, ..])| {
            sum.terms.contains_key(majority) && sum.terms.keys().any(|term| sources.get(term) == Some(a))
        });
        let terms = words.sums_with(choice).take(8).flat_map(|sum| words.sum(sum).terms.into_keys());
        let terms = Vec::from_iter(terms.collect::<std::collections::BTreeSet<_>>().into_iter().take(16));
        for &(_, [a, b, c]) in own {
            starts
                .extend(terms.iter().flat_map(|&d| terms.iter().map(move |&h| vec![a, b, c, d, e, f, g, h])));
        }
        if !starts.is_empty() {
            break;
        }
    }
    starts
}

fn sha256_round(words: &Words, state: &[Value]) -> Option<Round> {
    let &[a, b, c, d, e, f, g, h] = state else { return None };
    let (of_e, choice) = (words.mapped(e, big_sigma(SIGMA_OF_E))?, words.combined([e, f, g], CHOICE)?);
    let (of_a, majority) = (words.mapped(a, big_sigma(SIGMA_OF_A))?, words.combined([a, b, c], MAJORITY)?);
    words.sums_with(choice).find_map(|new_e| {
        let (word, constant) = words.near(&words.total(&[new_e], &[d, h, of_e, choice]))?;
        let new_a = words.equal_to(&words.total(&[new_e, of_a, majority], &[d]))?;
        Some(Round { after: vec![new_a, a, b, c, new_e, e, f, g], word, constant, stage: 0 })
    })
}

fn sha1_starts(
    words: &Words,
    choice: Value,
    [b, c, d]: [Value; 3],
    sources: &FxHashMap<Value, Value>,
) -> Vec<Vec<Value>> {
    let terms = words.sums_with(choice).take(5).flat_map(|sum| words.sum(sum).terms.into_keys());
    let terms = Vec::from_iter(terms.collect::<std::collections::BTreeSet<_>>().into_iter().take(16));
    let firsts = terms.iter().filter_map(|term| sources.get(term));
    firsts.flat_map(|&a| terms.iter().map(move |&e| vec![a, b, c, d, e])).collect()
}

/// Within four rounds, all must be of one `stage`.
fn sha1_round(words: &Words, state: &[Value], stage: Option<u32>) -> Option<Round> {
    let &[a, b, c, d, e] = state else { return None };
    let (of_a, of_b) = (words.mapped(a, |x| x.rotate_left(5))?, words.mapped(b, |x| x.rotate_left(30))?);
    let stages = (0..).zip(SHA1_STAGES).filter(|&(number, _)| stage.is_none_or(|stage| stage == number));
    let rounds = stages.flat_map(|(stage, (function, built_in))| {
        let mixed = words.combined([b, c, d], function);
        mixed.into_iter().flat_map(|mixed| words.sums_with(mixed).map(move |sum| (sum, mixed))).filter_map(
            move |(new_a, mixed)| {
                let (word, constant) = words.near(&words.total(&[new_a], &[of_a, mixed, e]))?;
                Some(Round {
                    after: vec![new_a, a, of_b, c, d],
                    word,
                    constant: constant.wrapping_sub(built_in),
                    stage,
                })
            },
        )
    });
    // The sum is whole once it has the word and the constant.
    rounds.min_by_key(|round| (round.constant != 0, round.word.is_none()))
}

impl Chain {
    /// Whether the words of this group of four rounds follow from the sixteen before them.
    fn is_scheduled(&self, words: &Words, group: usize) -> bool {
        let follows = |t: usize| {
            let word = |back: usize| self.rounds.get(t.checked_sub(back)?)?.word;
            Some(match self.hash {
                Hash::Sha256 => {
                    let sigmas = [
                        words.mapped(word(2)?, small_sigma([17, 19, 10]))?,
                        words.mapped(word(15)?, small_sigma([7, 18, 3]))?,
                    ];
                    words.total(&[sigmas[0], word(7)?, sigmas[1], word(16)?], &[]) == words.sum(word(0)?)
                }
                Hash::Sha1 => {
                    let mut terms = [word(3)?, word(8)?, word(14)?, word(16)?];
                    terms.sort();
                    let (own, sum) = (word(0)?, *words.function[word(0)?].arguments.first()?);
                    words.mapped(sum, |x| x.rotate_left(1))? == own && words.xored(sum, &terms, 3) == terms
                }
            })
        };
        (4 * group..4 * group + 4).all(|t| follows(t) == Some(true))
    }
}

/// A chain's instructions stand where its last word was made. Earlier uses keep the plain code, which is mostly dead.
fn emit(function: &mut Function, block: BlockId, words: &Words, chains: Vec<Chain>) {
    let position: FxHashMap<Value, usize> = function[block].body.iter().copied().zip(0..).collect();
    let end = |chain: &Chain| {
        let needed = chain.rounds.iter().flat_map(|round| round.after.iter().chain(&round.word));
        needed.chain(&chain.start).filter_map(|word| position.get(word)).max().copied()
    };
    let ends = Vec::from_iter(chains.iter().map(end));
    let mut names = FxHashMap::<Value, Value>::default();
    let place = |function: &mut Function, names: &FxHashMap<Value, Value>, value: Value| {
        function[value]
            .arguments
            .iter_mut()
            .for_each(|argument| *argument = *names.get(argument).unwrap_or(argument));
        function[block].body.push(value);
    };
    for (at, value) in std::mem::take(&mut function[block].body).into_iter().enumerate() {
        place(function, &names, value);
        for (chain, _) in chains.iter().zip(&ends).filter(|(_, end)| **end == Some(at)) {
            let code = &mut Appender { span: function[value].span, function, block };
            let (state, after) =
                (chain.emit(code, words, &names), &chain.rounds[chain.rounds.len() - 1].after);
            // The state that it started with is mostly added, and that can be done in the vectors too.
            for ((own, start), after) in
                state.chunks_exact(4).zip(chain.start.chunks_exact(4)).zip(after.chunks(4))
            {
                let renamed = Vec::from_iter(start.iter().map(|word| *names.get(word).unwrap_or(word)));
                let sides = [code.join(own), code.join(&renamed)];
                let sums = code.emit(Op::AddLanes(32), &sides, BLOCK);
                for (lane, (&first, &last)) in (0..).zip(start.iter().zip(after)) {
                    let sum = words.equal_to(&words.total(&[first, last], &[]));
                    names.extend(sum.map(|sum| (sum, code.extract(sums, 32 * lane, 32))));
                }
            }
            names.extend(after.iter().copied().zip(state));
        }
    }
    let body = std::mem::take(&mut function[block].body);
    let arguments = Vec::from_iter(body.iter().map(|&value| function[value].arguments.clone()));
    function.replace_uses(&names);
    body.iter().zip(arguments).for_each(|(&value, arguments)| function[value].arguments = arguments);
    function[block].body = body;
}

impl Chain {
    /// Gives the working variables after the last round.
    fn emit(&self, code: &mut Appender, words: &Words, names: &FxHashMap<Value, Value>) -> Vec<Value> {
        let (is_sha1, zero) = (self.hash == Hash::Sha1, code.index(0));
        let order =
            |code: &mut Appender, x: Value| if is_sha1 { routine(code, Routine::Sha1Order, &[x]) } else { x };
        let pack = |code: &mut Appender, four: &[Value]| {
            let joined = code.join(&Vec::from_iter(four.iter().map(|word| *names.get(word).unwrap_or(word))));
            order(code, joined)
        };
        let halves = |code: &mut Appender, kind: Routine, given: &[Value]| {
            [0, 1].map(|half| {
                let half = code.index(half);
                routine(code, kind, &[given, &[half]].concat())
            })
        };
        let mut state = if is_sha1 {
            let earlier = code.binary_constant(
                Op::RotateLeft,
                *names.get(&self.start[4]).unwrap_or(&self.start[4]),
                2u8,
            );
            [pack(code, &self.start[..4]), pack(code, &[earlier, zero, zero, zero])]
        } else {
            let given = [pack(code, &self.start[..4]), pack(code, &self.start[4..])];
            halves(code, Routine::Sha256Enter, &given)
        };
        let mut schedule: Vec<Value> = Vec::new();
        for (group, rounds) in self.rounds.chunks(4).enumerate() {
            schedule.push(match self.is_scheduled(words, group) {
                true => routine(
                    code,
                    if is_sha1 { Routine::Sha1Schedule } else { Routine::Sha256Schedule },
                    &schedule[group - 4..],
                ),
                false => pack(code, &Vec::from_iter(rounds.iter().map(|round| round.word.unwrap_or(zero)))),
            });
            let constants = rounds.iter().rfold(UBig::ZERO, |all, round| all << 32 | round.constant);
            let mut added = schedule[group];
            if !constants.is_zero() {
                let constants = code.constant(BLOCK, constants);
                let constants = order(code, constants);
                added = code.binary(Op::AddLanes(32), added, constants);
            }
            state = if is_sha1 {
                let stage = code.index(rounds[0].stage);
                [routine(code, Routine::Sha1Rounds, &[state[0], state[1], added, stage]), state[0]]
            } else {
                halves(code, Routine::Sha256Rounds, &[state[0], state[1], added])
            };
        }
        let state = if is_sha1 {
            state.map(|half| order(code, half))
        } else {
            halves(code, Routine::Sha256Leave, &state)
        };
        let mut last =
            Vec::from_iter((0..8).map(|word| code.extract(state[word / 4], 32 * (word as u32 % 4), 32)));
        if is_sha1 {
            last[4] = code.binary_constant(Op::RotateLeft, last[4], 30u8);
        }
        last
    }
}
