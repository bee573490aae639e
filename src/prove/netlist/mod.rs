//! Plain gates, and the search for inputs that make one of them true.

mod algebra;
mod arithmetic;
mod enumerate;
mod sat;
mod search;

use std::ops::Not;

use dashu_int::UBig;
use rustc_hash::FxHashMap;

pub use search::Effort;

/// The output of a gate, or its complement.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Wire(u32);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Gate {
    Zero,
    Input(u32),
    And(Wire, Wire),
    Xor(Wire, Wire),
}

/// No two gates are alike, and each stands after those that it reads.
pub struct Netlist {
    gates: Vec<Gate>,
    known: FxHashMap<Gate, Wire>,
}

/// A wire, with only the gates that it depends on.
pub struct Circuit {
    gates: Vec<Gate>,
    goal: Wire,
}

#[derive(Debug, PartialEq, Eq)]
pub enum Search {
    /// Bit `i` is input `i`.
    Found(UBig),
    Impossible,
    GaveUp,
}

impl Wire {
    pub const ZERO: Wire = Wire(0);
    pub const ONE: Wire = Wire(1);

    fn gate(self) -> usize {
        self.0 as usize / 2
    }

    fn is_negated(self) -> bool {
        self.0 % 2 == 1
    }

    fn is_constant(self) -> bool {
        self.gate() == 0
    }

    pub fn negated_if(self, is_negated: bool) -> Wire {
        Wire(self.0 ^ u32::from(is_negated))
    }

    /// The same wire, once each gate has moved to its place in `moved`.
    fn among(self, moved: &[Wire]) -> Wire {
        moved[self.gate()].negated_if(self.is_negated())
    }
}

impl Gate {
    fn reads(self) -> Option<[Wire; 2]> {
        if let Gate::And(a, b) | Gate::Xor(a, b) = self { Some([a, b]) } else { None }
    }
}

impl Not for Wire {
    type Output = Wire;
    fn not(self) -> Wire {
        self.negated_if(true)
    }
}

impl Default for Netlist {
    fn default() -> Netlist {
        Netlist { gates: vec![Gate::Zero], known: FxHashMap::default() }
    }
}

impl Netlist {
    fn gate(&mut self, gate: Gate) -> Wire {
        *self.known.entry(gate).or_insert_with(|| {
            self.gates.push(gate);
            Wire(2 * (self.gates.len() as u32 - 1))
        })
    }

    pub fn input(&mut self, number: u32) -> Wire {
        self.gate(Gate::Input(number))
    }

    pub fn and(&mut self, a: Wire, b: Wire) -> Wire {
        match (a.min(b), a.max(b)) {
            (Wire::ONE, other) => other,
            (a, b) if a == Wire::ZERO || a == !b => Wire::ZERO,
            (a, b) if a == b => a,
            (a, b) => self.gate(Gate::And(a, b)),
        }
    }

    pub fn xor(&mut self, a: Wire, b: Wire) -> Wire {
        let plain = match (Wire(a.min(b).0 & !1), Wire(a.max(b).0 & !1)) {
            (Wire::ZERO, other) => other,
            (a, b) if a == b => Wire::ZERO,
            (a, b) => self.gate(Gate::Xor(a, b)),
        };
        plain.negated_if(a.is_negated() != b.is_negated())
    }

    fn or(&mut self, a: Wire, b: Wire) -> Wire {
        !self.and(!a, !b)
    }

    pub fn select(&mut self, condition: Wire, a: Wire, b: Wire) -> Wire {
        match (a, b) {
            _ if a == b => a,
            _ if a == !b => self.xor(condition, b),
            (Wire::ONE, _) => self.or(condition, b),
            (_, Wire::ONE) => self.or(!condition, a),
            _ => {
                let (a, b) = (self.and(condition, a), self.and(!condition, b));
                self.or(a, b)
            }
        }
    }

    pub fn circuit(self, goal: Wire) -> Circuit {
        let mut is_needed = vec![false; self.gates.len()];
        (is_needed[0], is_needed[goal.gate()]) = (true, true);
        for (at, gate) in self.gates.iter().enumerate().rev() {
            if let (true, Gate::And(a, b) | Gate::Xor(a, b)) = (is_needed[at], gate) {
                (is_needed[a.gate()], is_needed[b.gate()]) = (true, true);
            }
        }
        let (mut gates, mut moved) = (Vec::new(), Vec::with_capacity(self.gates.len()));
        for (gate, is_needed) in self.gates.into_iter().zip(is_needed) {
            moved.push(Wire(2 * gates.len() as u32));
            gates.extend(is_needed.then(|| match gate {
                Gate::And(a, b) => Gate::And(a.among(&moved), b.among(&moved)),
                Gate::Xor(a, b) => Gate::Xor(a.among(&moved), b.among(&moved)),
                leaf => leaf,
            }));
        }
        Circuit { gates, goal: goal.among(&moved) }
    }
}

impl Circuit {
    pub fn size(&self) -> usize {
        self.gates.len()
    }

    /// In rising order.
    fn inputs(&self) -> Vec<u32> {
        let input = |gate: &Gate| if let Gate::Input(number) = gate { Some(*number) } else { None };
        let mut inputs = Vec::from_iter(self.gates.iter().filter_map(input));
        inputs.sort_unstable();
        inputs
    }

    /// What is left of it when an input has this value.
    fn given(&self, input: u32, value: bool) -> Circuit {
        let (mut netlist, mut moved) = (Netlist::default(), Vec::with_capacity(self.size()));
        for &gate in &self.gates {
            moved.push(match gate {
                Gate::Zero => Wire::ZERO,
                Gate::Input(number) if number == input => Wire::ZERO.negated_if(value),
                Gate::Input(number) => netlist.input(number),
                Gate::And(a, b) => netlist.and(a.among(&moved), b.among(&moved)),
                Gate::Xor(a, b) => netlist.xor(a.among(&moved), b.among(&moved)),
            });
        }
        netlist.circuit(self.goal.among(&moved))
    }
}

impl Search {
    /// The outcome for a circuit, from that for what `given` left of it.
    fn given(self, input: u32, value: bool) -> Search {
        match self {
            Search::Found(ones) => Search::Found(ones | UBig::from(value) << input as usize),
            other => other,
        }
    }
}
