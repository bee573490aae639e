//! Bytes that are terms, at addresses that may be.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::rc::Rc;

use dashu_int::UBig;

use super::terms::{Term, Terms};
use crate::data::bits;
use crate::ir::{Comparison, Op, Run};

const PAGE: u32 = 64;
/// An address is followed in so many unknown bits.
const MOST_INDEX_BITS: usize = 12;

/// A term, and one of its bytes.
type Cell = (Term, u32);
type Page = [Cell; PAGE as usize];
const ZEROS: Page = [(Term::ZERO_BYTE, 0); PAGE as usize];

/// It starts as zeros, and a clone shares the pages.
#[derive(Clone, Default)]
pub struct Memory(BTreeMap<u32, Rc<Page>>);

/// Where an access may fall.
pub struct Places {
    /// The unknown bits of the address, and what it is for each value of them.
    index: Vec<Term>,
    addresses: Vec<Option<u32>>,
    sum: (u32, Term),
    bytes: u32,
    /// Holds if it falls anywhere else.
    pub strays: Term,
}

impl Places {
    /// At `base + offset`, if all its bytes are `within`, and the address is a multiple of `alignment`.
    pub fn of(
        terms: &mut Terms,
        (base, offset): (u32, Term),
        bytes: u32,
        within: Range<u32>,
        alignment: u32,
    ) -> Places {
        let sum = (base, offset);
        let checked = |offset: u32| {
            let address = base.wrapping_add(offset);
            let end = address.checked_add(bytes)?;
            (within.start <= address && end <= within.end && address.is_multiple_of(alignment))
                .then_some(address)
        };
        if let Some(offset) = terms.settled(offset) {
            let address = checked(bits::low_u64(&offset) as u32);
            let strays = terms.constant(address.is_none(), 1);
            return Places { index: Vec::new(), addresses: vec![address], sum, bytes, strays };
        }
        let word = terms.bits(offset).clone();
        let reach = u32::BITS - within.end.wrapping_sub(base).saturating_sub(bytes).leading_zeros();
        let unknown = (0..reach).filter(|&at| word[at as usize].constant().is_none()).take(MOST_INDEX_BITS);
        let unknown = Vec::from_iter(unknown);
        let fixed = (0..32).fold(0, |all, at| all | u32::from(word[at].constant() == Some(true)) << at);
        let spread =
            |row: usize| (0..).zip(&unknown).fold(0, |all, (bit, at)| all | (row as u32 >> bit & 1) << at);
        let addresses = Vec::from_iter((0..1 << unknown.len()).map(|row| checked(fixed | spread(row))));

        let index = Vec::from_iter(unknown.iter().map(|&at| terms.extract(offset, at, 1)));
        let others = terms.constant(!spread(usize::MAX), 32);
        let others = terms.and(offset, others);
        let (is_followed, none) =
            (terms.is(others, fixed), addresses.iter().map(|it| UBig::from(it.is_some())));
        let is_within = look_up(terms, &index, 1, &Vec::from_iter(none));
        let is_sound = terms.and(is_followed, is_within);
        Places { index, addresses, sum, bytes, strays: terms.not(is_sound) }
    }

    pub fn overlap(&self, terms: &mut Terms, other: &Places) -> Term {
        // Just then, the last byte of this is less than both lengths past the start of the other.
        let fixed = terms.constant(self.sum.0.wrapping_add(self.bytes - 1).wrapping_sub(other.sum.0), 32);
        let (open, reach) = (
            terms.binary(&Op::Subtract, self.sum.1, other.sum.1),
            terms.constant(self.bytes + other.bytes - 1, 32),
        );
        let distance = terms.binary(&Op::Add, open, fixed);
        terms.binary(&Op::Compare(Comparison::Less), distance, reach)
    }
}

fn look_up(terms: &mut Terms, index: &[Term], width: u32, entries: &[UBig]) -> Term {
    if entries.iter().all(|entry| *entry == entries[0]) {
        return terms.constant(entries[0].clone(), width);
    }
    let index = terms.join(index);
    terms.table(index, width, |row| entries[row].clone())
}

impl Memory {
    fn cell(&self, address: u32) -> Cell {
        self.0.get(&(address / PAGE)).map_or(ZEROS[0], |page| page[(address % PAGE) as usize])
    }

    fn set(&mut self, address: u32, cell: Cell) {
        if self.cell(address) != cell {
            Rc::make_mut(self.0.entry(address / PAGE).or_insert_with(|| Rc::new(ZEROS)))
                [(address % PAGE) as usize] = cell;
        }
    }

    pub fn fill(&mut self, terms: &mut Terms, address: u32, bytes: &[u8]) {
        for (address, &byte) in (address..).zip(bytes) {
            self.set(address, (if byte == 0 { Term::ZERO_BYTE } else { terms.constant(byte, 8) }, 0));
        }
    }

    pub fn read(&self, terms: &mut Terms, address: u32, bytes: u32) -> Term {
        let cells = (address..address + bytes).map(|address| self.cell(address));
        terms.gather(cells.map(|(term, byte)| Run::of(term, 8 * byte, 8)))
    }

    /// With zeros above the value.
    pub fn write(&mut self, terms: &mut Terms, address: u32, bytes: u32, value: Term) {
        let value = terms.resize(value, 8 * bytes);
        (0..bytes).for_each(|byte| self.set(address + byte, (value, byte)));
    }

    /// The two may overlap.
    pub fn copy(&mut self, from: u32, to: u32, bytes: u32) {
        let cells = Vec::from_iter((from..from + bytes).map(|address| self.cell(address)));
        (to..).zip(cells).for_each(|(address, cell)| self.set(address, cell));
    }

    /// Zero if the access strays.
    pub fn load(&self, terms: &mut Terms, places: &Places) -> Term {
        let zero = terms.constant(0u8, 8 * places.bytes);
        let entries =
            places.addresses.iter().map(|at| at.map_or(zero, |at| self.read(terms, at, places.bytes)));
        let mut entries = Vec::from_iter(entries);
        if let Some(table) =
            entries.iter().map(|&entry| terms.literal(entry).cloned()).collect::<Option<Vec<_>>>()
        {
            return look_up(terms, &places.index, 8 * places.bytes, &table);
        }
        for &bit in &places.index {
            entries = entries.chunks(2).map(|pair| terms.select(bit, pair[1], pair[0])).collect();
        }
        entries[0]
    }

    /// Only if `guard` holds.
    pub fn store(&mut self, terms: &mut Terms, places: &Places, value: Term, guard: Term) {
        let (value, mut guards) = (terms.resize(value, 8 * places.bytes), vec![guard]);
        for &bit in places.index.iter().rev() {
            guards = guards
                .into_iter()
                .flat_map(|guard| [terms.and_not(guard, bit), terms.and(guard, bit)])
                .collect();
        }
        for (address, guard) in places.addresses.iter().zip(guards) {
            let Some(address) = *address else { continue };
            let old = if guard == Term::TRUE { value } else { self.read(terms, address, places.bytes) };
            let new = terms.select(guard, value, old);
            self.write(terms, address, places.bytes, new);
        }
    }

    /// Makes it `other` where the condition holds.
    pub fn merge(&mut self, terms: &mut Terms, condition: Term, other: &Memory) {
        for number in BTreeSet::from_iter(self.0.keys().chain(other.0.keys()).copied()) {
            if self.0.get(&number).map(Rc::as_ptr) == other.0.get(&number).map(Rc::as_ptr) {
                continue;
            }
            for address in (number * PAGE..).take(PAGE as usize) {
                if self.cell(address) != other.cell(address) {
                    let [theirs, own] = [other, self].map(|memory| memory.read(terms, address, 1));
                    self.set(address, (terms.select(condition, theirs, own), 0));
                }
            }
        }
    }
}
