//! The atoms that are opened to compare two bits: first those that only one side has, the newest first, which ends at what
//! the two have in common; then a few of those.

use std::collections::BTreeSet;

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Atom, AtomId, Bit, Graph};

/// The weight up to which any window grows. Only two bits that each have code of their own get more: one that looks like a
/// constant, or like a bit that it is made from, mostly just differs on few inputs.
const SMALL: usize = 512;
const LARGE: usize = 32768;
/// The terms of sums that a window which may not be large reads.
const MOST_READ: usize = 16 * SMALL;
/// Of the common atoms that are opened.
const DEEPEST: usize = 128;
const BOTH: u8 = 0b11;

/// How each side reaches an atom: a bit for each.
#[derive(Clone, Copy, Default)]
struct Reach {
    /// As a term of its own sum, where two ways cancel.
    summed: u8,
    read: u8,
}

#[derive(Default)]
pub struct Window {
    reach: FxHashMap<AtomId, Reach>,
    /// The sums that have been read, and by which sides: each bit of an adder reads all those below it again.
    marked: FxHashSet<(Bit, u8)>,
    pending: BTreeSet<AtomId>,
    common: BTreeSet<AtomId>,
    pub opened: BTreeSet<AtomId>,
    weight: usize,
    read: usize,
    depth: usize,
    /// Those that alone reach an atom that is opened.
    sides: u8,
}

impl Reach {
    fn is_one_sided(self) -> bool {
        matches!(self.summed | self.read, 0b01 | 0b10)
    }
}

impl Window {
    pub fn new(graph: &Graph, sides: [Bit; 2]) -> Window {
        let mut window = Window::default();
        for (side, summed) in sides.into_iter().zip([0b01, 0b10]) {
            window.mark(graph.atoms_of(side), Reach { summed, read: 0 });
        }
        window
    }

    /// The work that it has taken.
    pub fn size(&self) -> usize {
        self.reach.len()
    }

    /// Opens more atoms, if any are left within its limits.
    pub fn widen(&mut self, graph: &Graph, may_be_large: bool) -> bool {
        let (before, limit) = (self.weight, if may_be_large && self.sides == BOTH { LARGE } else { SMALL });
        while let Some(&id) = self.pending.last() {
            let (atom, reach) = (&graph.atoms[id as usize], self.reach[&id]);
            // An older atom may seem one side's own only because the other reaches it through this sum.
            let is_own = |id: &AtomId| self.reach[id].is_one_sided() && !self.opened.contains(id);
            let hides =
                || matches!(atom, Atom::LongSum(_)) && reach.read != 0 && self.pending.iter().any(is_own);
            if !may_be_large && self.read > MOST_READ {
                return false;
            } else if is_own(&id) || hides() {
                // A long sum of products may have to be read through before the other side's begin.
                let is_term = reach.summed != 0 && matches!(atom, Atom::And(_) | Atom::LongSum(_));
                let limit = if may_be_large && is_term { LARGE } else { limit };
                if self.weight + atom.weight() > limit || self.weight >= 8 * before.max(1) {
                    return self.weight > before;
                }
                self.sides |= if reach.is_one_sided() { reach.summed | reach.read } else { 0 };
                self.open(graph, id);
            } else if reach.read != 0 {
                self.common.insert(id);
            }
            self.pending.remove(&id);
        }
        // In small steps, since each that is not needed gives the proof more inputs.
        let deeper = self.depth + self.depth / 4;
        while (self.weight == before || self.depth < deeper)
            && let Some(id) =
                self.common.pop_last().filter(|&id| self.depth + graph.atoms[id as usize].weight() <= DEEPEST)
        {
            self.depth += self.open(graph, id);
        }
        self.weight > before
    }

    /// Gives the weight that it adds.
    fn open(&mut self, graph: &Graph, id: AtomId) -> usize {
        let (atom, Reach { summed, read }) = (&graph.atoms[id as usize], self.reach[&id]);
        let Some(reads) = atom.reads().filter(|_| self.opened.insert(id)) else { return 0 };
        let how = if let Atom::LongSum(_) = atom {
            Reach { summed, read }
        } else {
            Reach { summed: 0, read: summed | read }
        };
        for bit in reads {
            if self.marked.insert((bit.plain(), how.read)) || how.summed != 0 {
                self.mark(graph.atoms_of(bit), how);
            }
        }
        self.weight += atom.weight();
        atom.weight()
    }

    fn mark(&mut self, atoms: &[AtomId], how: Reach) {
        self.read += atoms.len();
        for &atom in atoms {
            let reach = self.reach.entry(atom).or_default();
            (reach.summed, reach.read) = (reach.summed ^ how.summed, reach.read | how.read);
            self.pending.insert(atom);
        }
    }
}
