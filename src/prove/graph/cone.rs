//! Turns part of the graph into gates: the atoms that are *opened*. The others may take any values.

use std::collections::{BTreeSet, BinaryHeap};
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::{Atom, AtomId, Bit, Graph, Operation, in_just_one};
use crate::ir::Modular;
use crate::prove::netlist::{Circuit, Netlist, Wire};
use crate::prove::operator::{Arithmetic, Operator};

const MOST_GATES: usize = 1 << 23;

/// All that a bit depends on.
pub struct Whole {
    /// Its inputs have the numbers of the graph's, unless it `has_reals`: their results are further inputs.
    pub circuit: Circuit,
    pub has_reals: bool,
}

struct Builder<'g> {
    graph: &'g Graph,
    netlist: Netlist,
    opened: FxHashMap<AtomId, Wire>,
    sums: FxHashMap<Bit, Wire>,
    /// Sums of atoms that are not opened, in echelon form by their highest atoms. Only independent ones are inputs.
    closed: FxHashMap<AtomId, (Vec<AtomId>, Wire)>,
    /// Long sums that are spelt out wherever they are used, so that their atoms can cancel.
    spelt: FxHashMap<AtomId, Bit>,
}

impl Atom {
    /// `None` if it has no gates.
    pub(super) fn reads(&self) -> Option<Vec<Bit>> {
        Some(match self {
            Atom::Input(_) => return None,
            Atom::And(sides) => sides.to_vec(),
            Atom::Select(all) => all.to_vec(),
            Atom::LongSum(sum) => vec![*sum],
            Atom::Table(index, _) => index.to_vec(),
            Atom::Output(operation, position) => {
                let width = operation.needed_width(*position)?;
                operation.operands.iter().flat_map(|operand| &operand[..width]).copied().collect()
            }
        })
    }

    /// Roughly its gates.
    pub(super) fn weight(&self) -> usize {
        let (operation, position) = match self {
            Atom::Input(_) | Atom::And(_) | Atom::Select(_) => return 1,
            Atom::LongSum(_) => return 4,
            Atom::Table(index, _) => return 1 + (1 << index.len()) / 4,
            Atom::Output(operation, position) => (operation, position),
        };
        let width = operation.operands[0].len();
        match &operation.operator {
            Operator::Arithmetic(Arithmetic::Add | Arithmetic::Subtract) => 5,
            Operator::Arithmetic(Arithmetic::Multiply) => 6 * (*position as usize + 1),
            Operator::Arithmetic(Arithmetic::Modular(Modular::Add | Modular::Subtract, _)) => 8 * width,
            Operator::Arithmetic(Arithmetic::Equal | Arithmetic::Less) => 2 * width,
            _ => 16 * width,
        }
    }
}

impl Operation {
    /// The bits of each operand on which the result depends, up to this position.
    fn needed_width(&self, position: u32) -> Option<usize> {
        let Operator::Arithmetic(operation) = &self.operator else { return None };
        Some(if operation.is_upward() { position as usize + 1 } else { self.operands[0].len() })
    }
}

impl Graph {
    /// A circuit that is true where two bits differ, and perhaps elsewhere.
    pub(super) fn miter(&self, sides: [Bit; 2], opened: &BTreeSet<AtomId>) -> Circuit {
        let mut builder = Builder::new(self);
        builder.spelt.extend(opened.iter().filter_map(|&atom| match self.atoms[atom as usize] {
            Atom::LongSum(sum) => Some((atom, sum)),
            _ => None,
        }));
        builder.open(opened);
        let [a, b] = sides;
        let goal = builder.sum(&in_just_one(self.atoms_of(a), self.atoms_of(b)));
        builder.netlist.circuit(goal.negated_if(a.is_negated() != b.is_negated()))
    }

    /// `None` if it has too many gates.
    pub fn whole(&self, goal: Bit) -> Option<Whole> {
        let (mut reached, mut seen, mut pending) = (BTreeSet::new(), BTreeSet::new(), vec![goal]);
        let mut gates = 0;
        while let Some(bit) = pending.pop() {
            for &atom in if seen.insert(bit.plain()) { self.atoms_of(bit) } else { &[] } {
                gates += 1;
                if reached.insert(atom) {
                    gates += self.atoms[atom as usize].weight();
                    pending.extend(self.atoms[atom as usize].reads().unwrap_or_default());
                }
            }
            if gates > MOST_GATES {
                return None;
            }
        }
        let (mut builder, mut has_reals) = (Builder::new(self), false);
        // No input has as high a number as there are atoms.
        let mut further = self.atoms.len() as u32..;
        reached.retain(|&atom| {
            let number = match &self.atoms[atom as usize] {
                Atom::Input(number) => Some(*number),
                other if other.reads().is_none() => further.next().inspect(|_| has_reals = true),
                _ => None,
            };
            builder.opened.extend(number.map(|number| (atom, builder.netlist.input(number))));
            number.is_none()
        });
        builder.open(&reached);
        let goal = builder.wire(goal);
        Some(Whole { circuit: builder.netlist.circuit(goal), has_reals })
    }
}

impl<'g> Builder<'g> {
    fn new(graph: &'g Graph) -> Builder<'g> {
        let (opened, sums, closed, spelt) = Default::default();
        Builder { graph, netlist: Netlist::default(), opened, sums, closed, spelt }
    }

    fn open(&mut self, atoms: &BTreeSet<AtomId>) {
        let graph = self.graph;
        let mut highest = FxHashMap::default();
        for &atom in atoms {
            if let Atom::Output(operation, position) = &graph.atoms[atom as usize] {
                highest.insert(Rc::as_ptr(operation), *position);
            }
        }
        let mut results = FxHashMap::default();
        for &atom in atoms {
            let wire = match &graph.atoms[atom as usize] {
                _ if self.spelt.contains_key(&atom) => continue,
                Atom::And(sides) => {
                    let [a, b] = sides.map(|side| self.wire(side));
                    self.netlist.and(a, b)
                }
                Atom::Select(all) => {
                    let [condition, a, b] = all.map(|bit| self.wire(bit));
                    self.netlist.select(condition, a, b)
                }
                Atom::LongSum(sum) => self.wire(*sum),
                Atom::Table(index, truth) => {
                    let index = self.wires(index);
                    self.netlist.table(&index, truth)
                }
                Atom::Output(operation, position) => {
                    let key = Rc::as_ptr(operation);
                    results.entry(key).or_insert_with(|| self.result(operation, highest[&key]))
                        [*position as usize]
                }
                Atom::Input(_) => unreachable!("an input is not opened"),
            };
            self.opened.insert(atom, wire);
        }
    }

    fn result(&mut self, operation: &Operation, highest: u32) -> Vec<Wire> {
        let (Operator::Arithmetic(arithmetic), Some(width)) =
            (&operation.operator, operation.needed_width(highest))
        else {
            unreachable!("only what has gates is opened")
        };
        let [a, b] = [0, 1].map(|side| self.wires(&operation.operands[side][..width]));
        self.netlist.arithmetic(arithmetic, &a, &b)
    }

    fn wires(&mut self, bits: &[Bit]) -> Vec<Wire> {
        bits.iter().map(|&bit| self.wire(bit)).collect()
    }

    fn wire(&mut self, bit: Bit) -> Wire {
        let plain = self.sums.get(&bit.plain()).copied().unwrap_or_else(|| {
            let wire = self.sum(self.graph.atoms_of(bit));
            self.sums.insert(bit.plain(), wire);
            wire
        });
        plain.negated_if(bit.is_negated())
    }

    fn sum(&mut self, atoms: &[AtomId]) -> Wire {
        let (mut pending, mut plain) = (BinaryHeap::from(atoms.to_vec()), Vec::new());
        while let Some(atom) = pending.pop() {
            match self.spelt.get(&atom) {
                _ if pending.peek() == Some(&atom) => _ = pending.pop(),
                Some(&sum) => pending.extend(self.graph.atoms_of(sum)),
                None => plain.push(atom),
            }
        }
        // From the oldest atom up, so that sums share their beginnings.
        let (opened, closed): (Vec<_>, _) =
            plain.into_iter().rev().partition(|atom| self.opened.contains_key(atom));
        let closed = self.closed_sum(closed);
        opened.iter().fold(closed, |sum, atom| self.netlist.xor(sum, self.opened[atom]))
    }

    fn closed_sum(&mut self, mut atoms: Vec<AtomId>) -> Wire {
        let mut taken = Wire::ZERO;
        while let Some(&highest) = atoms.last() {
            let Some((row, wire)) = self.closed.get(&highest) else {
                let input = self.netlist.input(self.closed.len() as u32);
                self.closed.insert(highest, (atoms, self.netlist.xor(input, taken)));
                return input;
            };
            (atoms, taken) = (in_just_one(&atoms, row), self.netlist.xor(taken, *wire));
        }
        taken
    }
}
