//! A circuit as a polynomial over GF(2). That stays small for products without carries, which a solver finds hardest.

use dashu_int::UBig;
use rustc_hash::FxHashSet;

use super::{Circuit, Gate, Search, Wire};

const HIGHEST_DEGREE: usize = 4;
/// In terms that are made or copied.
const MOST_WORK: usize = 1 << 18;

/// Its inputs in order, and then `ABSENT`.
type Monomial = [u32; HIGHEST_DEGREE];
type Polynomial = FxHashSet<Monomial>;

const ABSENT: u32 = u32::MAX;

fn inputs(monomial: Monomial) -> impl Iterator<Item = u32> {
    monomial.into_iter().filter(|&input| input != ABSENT)
}

fn times(mut monomial: Monomial, input: u32) -> Monomial {
    if !monomial.contains(&input) {
        monomial[HIGHEST_DEGREE - 1] = input;
        monomial.sort_unstable();
    }
    monomial
}

fn toggle(polynomial: &mut Polynomial, monomial: Monomial) {
    if !polynomial.remove(&monomial) {
        polynomial.insert(monomial);
    }
}

impl Circuit {
    fn has_low_degree(&self) -> bool {
        let mut degrees = Vec::<usize>::with_capacity(self.size());
        self.gates.iter().all(|gate| {
            let degree = match *gate {
                Gate::Zero => 0,
                Gate::Input(_) => 1,
                Gate::Xor(a, b) => degrees[a.gate()].max(degrees[b.gate()]),
                Gate::And(a, b) => degrees[a.gate()] + degrees[b.gate()],
            };
            degrees.push(degree);
            degree <= HIGHEST_DEGREE
        })
    }

    pub(super) fn expand(&self) -> Search {
        const ONE: Monomial = [ABSENT; HIGHEST_DEGREE];
        if !self.has_low_degree() {
            return Search::GaveUp;
        }
        let mut readers = vec![0; self.size()];
        for gate in &self.gates {
            gate.reads().into_iter().flatten().for_each(|wire| readers[wire.gate()] += 1);
        }
        let (mut polynomials, mut work) = (Vec::<Polynomial>::with_capacity(self.size()), 0);
        // The last reader of a gate takes its terms, so that a long sum is not copied at each step.
        let mut take = |polynomials: &mut [Polynomial], wire: Wire, work: &mut usize| {
            let own = &mut polynomials[wire.gate()];
            readers[wire.gate()] -= 1;
            *work += if readers[wire.gate()] > 0 { own.len() } else { 0 };
            let mut terms = if readers[wire.gate()] > 0 { own.clone() } else { std::mem::take(own) };
            wire.is_negated().then(|| toggle(&mut terms, ONE));
            terms
        };
        for gate in &self.gates {
            let mut sides = gate
                .reads()
                .map(|wires| wires.map(|wire| take(&mut polynomials, wire, &mut work)))
                .unwrap_or_default();
            sides.sort_by_key(Polynomial::len);
            let [few, mut many] = sides;
            work += few.len() * if let Gate::And(..) = gate { many.len() } else { 1 };
            match *gate {
                _ if work > MOST_WORK => return Search::GaveUp,
                Gate::Zero => {}
                Gate::Input(number) => _ = many.insert(times(ONE, number)),
                Gate::Xor(..) => few.into_iter().for_each(|term| toggle(&mut many, term)),
                Gate::And(..) => {
                    for term in std::mem::take(&mut many) {
                        few.iter().for_each(|&other| toggle(&mut many, inputs(other).fold(term, times)));
                    }
                }
            }
            polynomials.push(many);
        }
        // Of the terms, only a shortest is one where just its own inputs are.
        let terms = take(&mut polynomials, self.goal, &mut work);
        let shortest = terms.into_iter().min_by_key(|&term| (inputs(term).count(), term));
        let ones = |term| inputs(term).fold(UBig::ZERO, |ones, input| ones | UBig::ONE << input as usize);
        shortest.map_or(Search::Impossible, |term| Search::Found(ones(term)))
    }
}
