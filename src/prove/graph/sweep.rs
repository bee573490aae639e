//! Sweeping, after Kuehlmann and Krohm, and Mishchenko's FRAIGs: a new bit that has the samples of an old one is replaced by
//! it, once that is proved. The proof looks at a *window* that reaches down to what the two have in common.

use dashu_int::UBig;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::window::Window;
use super::{Atom, Bit, Graph, Samples, in_just_one};
use crate::prove::netlist::{Effort, Search};

/// Failures use it up, and each success earns some. Without any there are only small windows, and no solver.
const CREDIT: usize = 1 << 21;
const REWARD: usize = 1 << 8;
const COST_OF_GIVING_UP: usize = 1 << 17;

#[derive(Default)]
pub struct Sweeper {
    /// The distinct bits that have each samples, negated so that the first sample is zero.
    classes: FxHashMap<Samples, SmallVec<[Bit; 1]>>,
    debt: usize,
}

impl Graph {
    /// The bit or its complement, whichever is zero in the first sample.
    fn in_phase(&self, bit: Bit) -> Bit {
        bit.negated_if(self.samples(bit)[0] & 1 == 1)
    }

    pub(super) fn classify(&mut self, bit: Bit) {
        let bit = self.in_phase(bit);
        self.sweeper.classes.entry(self.samples(bit)).or_default().push(bit);
    }

    /// An older bit that is equal to it on all inputs.
    pub(super) fn twin(&mut self, bit: Bit) -> Option<Bit> {
        let own = self.in_phase(bit);
        let candidates: SmallVec<[Bit; 2]> =
            match (self.samples(own), self.sweeper.classes.get(&self.samples(own))) {
                (samples, _) if samples == Samples::default() => [Bit::ZERO][..].into(),
                (_, Some(class)) => class[..1].iter().chain(class[1..].last()).copied().collect(),
                (_, None) => return None,
            };
        let twin = candidates.into_iter().find(|&candidate| self.are_equal([own, candidate]))?;
        Some(twin.negated_if(own != bit))
    }

    fn are_equal(&mut self, sides: [Bit; 2]) -> bool {
        // If their difference is a bit, it has been compared with zero already.
        if let Some(difference) =
            self.known_sums.get(&*in_just_one(self.atoms_of(sides[0]), self.atoms_of(sides[1])))
        {
            return difference.constant() == Some(sides[0].is_negated() != sides[1].is_negated());
        }
        let effort = if self.sweeper.debt < CREDIT { Effort::Glance } else { Effort::Slight };
        let (mut window, mut cost) = (Window::new(self, sides), 0);
        while window.widen(self, effort == Effort::Glance) {
            let miter = self.miter(sides, &window.opened);
            cost += miter.size() + window.size();
            match miter.search(effort, self.deadline) {
                Search::Impossible => {
                    self.sweeper.debt = self.sweeper.debt.saturating_sub(REWARD);
                    return true;
                }
                Search::Found(_) => {}
                Search::GaveUp => {
                    cost += COST_OF_GIVING_UP;
                    break;
                }
            }
        }
        self.sweeper.debt += if effort == Effort::Glance { cost } else { 0 };
        false
    }

    /// The bits that are zero in every sample, but not known to be so always. The oldest is first.
    pub(super) fn rare_bits(&self) -> &[Bit] {
        self.sweeper.classes.get(&Samples::default()).map_or(&[], |class| class)
    }

    /// The inputs of a sample in which it is one.
    pub(super) fn sample_with(&self, bit: Bit) -> Option<UBig> {
        let samples = self.samples(bit);
        let word = samples.iter().position(|&word| word != 0)?;
        let mut ones = UBig::ZERO;
        for sum in &self.sums {
            if let [atom] = *sum.atoms
                && let Atom::Input(number) = self.atoms[atom as usize]
                && sum.samples[word] >> samples[word].trailing_zeros() & 1 == 1
            {
                ones.set_bit(number as usize);
            }
        }
        Some(ones)
    }
}
