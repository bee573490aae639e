//! Words as expressions of the inputs. They are kept as they were computed, for other solvers; the graph has their bits.

use std::rc::Rc;

use dashu_int::UBig;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::graph::{Bit, Graph, Word};
use super::operator::{Arithmetic, Operator};
use super::{Deadline, Doubt};
use crate::data::bits;
use crate::ir::{Gather, Run};

const MOST_BYTES: usize = 2 << 30;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Term(pub u32);

#[derive(PartialEq, Eq, Hash)]
pub struct Expression {
    pub operator: Operator,
    pub arguments: SmallVec<[Term; 3]>,
    pub width: u32,
}

pub struct Terms {
    pub graph: Graph,
    /// Each after its arguments.
    all: Vec<(Rc<Expression>, Word)>,
    known: FxHashMap<Rc<Expression>, Term>,
    input_bits: u32,
    /// What a run has taken from the graph to be true of all inputs. Another solver is asked about these too.
    pub beliefs: Vec<Term>,
    /// Once it is set, new terms are wrong, and [`Terms::check`] fails.
    exhaustion: Option<Doubt>,
}

impl Term {
    pub const FALSE: Term = Term(0);
    pub const TRUE: Term = Term(1);
    pub const ZERO_BYTE: Term = Term(2);
}

impl std::ops::Index<Term> for Terms {
    type Output = Expression;
    fn index(&self, term: Term) -> &Expression {
        &self.all[term.0 as usize].0
    }
}

impl Terms {
    pub fn new(deadline: Deadline) -> Terms {
        let (all, known, beliefs) = Default::default();
        let mut terms =
            Terms { graph: Graph::new(deadline), all, known, input_bits: 0, beliefs, exhaustion: None };
        for (value, width) in [(0u8, 1), (1, 1), (0, 8)] {
            terms.constant(value, width);
        }
        terms
    }

    pub fn check(&mut self) -> Result<(), Doubt> {
        if self.graph.size > MOST_BYTES {
            self.exhaustion.get_or_insert(Doubt::TooLarge);
        } else if self.graph.deadline.has_passed() {
            self.exhaustion.get_or_insert(Doubt::Timeout);
        }
        self.exhaustion.clone().map_or(Ok(()), Err)
    }

    pub fn bits(&self, term: Term) -> &Word {
        &self.all[term.0 as usize].1
    }

    pub fn bit(&self, condition: Term) -> Bit {
        self.bits(condition)[0]
    }

    pub fn literal(&self, term: Term) -> Option<&UBig> {
        if let Operator::Constant(value) = &self[term].operator { Some(value) } else { None }
    }

    /// Its value, if the graph has found that it has only one.
    pub fn settled(&mut self, term: Term) -> Option<UBig> {
        if let Some(value) = self.literal(term) {
            return Some(value.clone());
        }
        let value = (self.bits(term).iter().rev())
            .try_fold(UBig::ZERO, |all, bit| Some(all << 1 | UBig::from(bit.constant()?)))?;
        let belief = self.is(term, value.clone());
        self.beliefs.push(belief);
        Some(value)
    }

    /// For a term that is at most a few steps from the inputs, whose bits are those of `ones`.
    pub fn evaluate(&self, term: Term, ones: &UBig) -> UBig {
        let Expression { operator, arguments, width } = &self[term];
        if let Operator::Input(first) = operator {
            return bits::extract(ones, *first, *width);
        }
        let values = Vec::from_iter(arguments.iter().map(|&argument| self.evaluate(argument, ones)));
        operator.evaluate(&Vec::from_iter(&values), arguments.first().map_or(0, |&first| self[first].width))
    }

    pub fn apply(&mut self, operator: Operator, arguments: &[Term], width: u32) -> Term {
        let Some(&first) = arguments.first() else { return self.add(operator, arguments, width) };
        let values =
            arguments.iter().map(|&argument| self.literal(argument)).collect::<Option<SmallVec<[_; 3]>>>();
        match values.map(|values| operator.evaluate(&values, self[first].width)) {
            Some(value) => self.constant(value, width),
            None => self.add(operator, arguments, width),
        }
    }

    fn add(&mut self, operator: Operator, arguments: &[Term], width: u32) -> Term {
        let expression = Expression { operator, arguments: arguments.into(), width };
        if let Some(&known) = self.known.get(&expression) {
            return known;
        } else if !matches!(expression.operator, Operator::Constant(_)) && self.check().is_err() {
            return self.constant(0u8, width);
        }
        let operands = SmallVec::<[Word; 3]>::from_iter(arguments.iter().map(|&it| self.bits(it).clone()));
        let (word, term) =
            (self.graph.apply(&expression.operator, &operands, width), Term(self.all.len() as u32));
        self.graph.size += 2 * size_of::<Expression>() + size_of_val(&*word);
        let expression = Rc::new(expression);
        self.all.push((expression.clone(), word));
        self.known.insert(expression, term);
        term
    }

    pub fn input(&mut self, width: u32) -> Term {
        self.input_bits += width;
        self.add(Operator::Input(self.input_bits - width), &[], width)
    }

    pub fn constant(&mut self, value: impl Into<UBig>, width: u32) -> Term {
        self.add(Operator::Constant(value.into()), &[], width)
    }

    pub fn gather(&mut self, runs: impl IntoIterator<Item = Run<Term>>) -> Term {
        match Gather::new(runs) {
            (gather, sources) if sources.is_empty() => self.constant(0u8, gather.bits()),
            (gather, sources) if gather.runs() == [Run::of(0, 0, self[sources[0]].width)] => sources[0],
            (gather, sources) => {
                let width = gather.bits();
                self.apply(Operator::Gather(gather), &sources, width)
            }
        }
    }

    pub fn whole(&self, term: Term) -> Run<Term> {
        Run::of(term, 0, self[term].width)
    }

    pub fn extract(&mut self, term: Term, from: u32, length: u32) -> Term {
        self.gather([Run::of(term, from, length)])
    }

    /// The least significant first.
    pub fn join(&mut self, terms: &[Term]) -> Term {
        self.gather(Vec::from_iter(terms.iter().map(|&term| self.whole(term))))
    }

    pub fn split(&mut self, term: Term, each: u32) -> Vec<Term> {
        (0..self[term].width / each).map(|at| self.extract(term, at * each, each)).collect()
    }

    pub fn resize(&mut self, term: Term, width: u32) -> Term {
        let kept = width.min(self[term].width);
        self.gather([Run::of(term, 0, kept), Run::zeros(width - kept)])
    }

    pub fn arithmetic(&mut self, operation: Arithmetic, a: Term, b: Term) -> Term {
        let width = if matches!(operation, Arithmetic::Equal | Arithmetic::Less) { 1 } else { self[a].width };
        self.apply(Operator::Arithmetic(operation), &[a, b], width)
    }

    pub fn is(&mut self, term: Term, value: impl Into<UBig>) -> Term {
        let value = self.constant(value, self[term].width);
        self.arithmetic(Arithmetic::Equal, term, value)
    }

    pub fn and(&mut self, a: Term, b: Term) -> Term {
        match (a.min(b), a.max(b)) {
            (Term::FALSE, _) => Term::FALSE,
            (Term::TRUE, other) => other,
            _ => self.apply(Operator::And, &[a, b], self[a].width),
        }
    }

    pub fn xor(&mut self, a: Term, b: Term) -> Term {
        self.apply(Operator::Xor, &[a, b], self[a].width)
    }

    pub fn not(&mut self, term: Term) -> Term {
        let ones = self.constant(bits::ones(self[term].width), self[term].width);
        self.xor(term, ones)
    }

    pub fn or(&mut self, a: Term, b: Term) -> Term {
        if a.min(b) == Term::FALSE {
            return a.max(b);
        }
        let [a, b] = [a, b].map(|side| self.not(side));
        let neither = self.and(a, b);
        self.not(neither)
    }

    pub fn and_not(&mut self, a: Term, b: Term) -> Term {
        let not = self.not(b);
        self.and(a, not)
    }

    pub fn select(&mut self, condition: Term, a: Term, b: Term) -> Term {
        match condition {
            Term::FALSE => b,
            _ if condition == Term::TRUE || a == b => a,
            _ => self.apply(Operator::Select, &[condition, a, b], self[a].width),
        }
    }

    /// `entry` is asked about each value of the index.
    pub fn table(&mut self, index: Term, width: u32, entry: impl Fn(usize) -> UBig) -> Term {
        match self.literal(index) {
            Some(at) => self.constant(entry(bits::low_u64(at) as usize), width),
            None => {
                self.add(Operator::Table((0..1 << self[index].width).map(entry).collect()), &[index], width)
            }
        }
    }
}
