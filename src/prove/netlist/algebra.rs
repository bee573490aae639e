//! A circuit as a polynomial over GF(2). That stays small for products without carries, which a solver finds hardest.

use std::collections::BTreeSet;

use dashu_int::UBig;
use smallvec::{SmallVec, smallvec};

use super::{Circuit, Gate, Search, Wire};

/// In terms that are made or copied.
const MOST_WORK: usize = 1 << 16;

/// Its inputs, in order.
type Monomial = SmallVec<[u32; 4]>;

fn toggle(polynomial: &mut BTreeSet<Monomial>, monomial: Monomial) {
    if !polynomial.remove(&monomial) {
        polynomial.insert(monomial);
    }
}

impl Circuit {
    pub(super) fn expand(&self) -> Search {
        let mut readers = vec![0; self.size()];
        for gate in &self.gates {
            gate.reads().into_iter().flatten().for_each(|wire| readers[wire.gate()] += 1);
        }
        let (mut polynomials, mut work) = (Vec::<BTreeSet<Monomial>>::with_capacity(self.size()), 0);
        // The last reader of a gate takes its terms, so that a long sum is not copied at each step.
        let mut take = |polynomials: &mut [BTreeSet<Monomial>], wire: Wire, work: &mut usize| {
            let own = &mut polynomials[wire.gate()];
            readers[wire.gate()] -= 1;
            *work += if readers[wire.gate()] > 0 { own.len() } else { 0 };
            let mut terms = if readers[wire.gate()] > 0 { own.clone() } else { std::mem::take(own) };
            wire.is_negated().then(|| toggle(&mut terms, Monomial::new()));
            terms
        };
        for gate in &self.gates {
            let mut sides = gate
                .reads()
                .map(|wires| wires.map(|wire| take(&mut polynomials, wire, &mut work)))
                .unwrap_or_default();
            sides.sort_by_key(BTreeSet::len);
            let [few, mut many] = sides;
            work += few.len() * if let Gate::And(..) = gate { many.len() } else { 1 };
            match *gate {
                _ if work > MOST_WORK => return Search::GaveUp,
                Gate::Zero => {}
                Gate::Input(number) => _ = many.insert(smallvec![number]),
                Gate::Xor(..) => few.into_iter().for_each(|term| toggle(&mut many, term)),
                Gate::And(..) => {
                    for (a, b) in
                        std::mem::take(&mut many).iter().flat_map(|a| few.iter().map(move |b| (a, b)))
                    {
                        let mut product = Monomial::from_iter(a.iter().chain(b).copied());
                        product.sort_unstable();
                        product.dedup();
                        toggle(&mut many, product);
                    }
                }
            }
            polynomials.push(many);
        }
        // Of the terms, only a shortest is one where just its own inputs are.
        let shortest = take(&mut polynomials, self.goal, &mut work).into_iter().min_by_key(Monomial::len);
        let ones = |term: Monomial| {
            term.into_iter().fold(UBig::ZERO, |ones, input| ones | UBig::ONE << input as usize)
        };
        shortest.map_or(Search::Impossible, |term| Search::Found(ones(term)))
    }
}
