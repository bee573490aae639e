//! Tests a property on edge and random values, or on all, after Claessen and Hughes's QuickCheck.

mod cases;
mod shrink;

use rayon::prelude::*;

use self::cases::Cases;
pub use self::shrink::shrink;
use crate::data::Value;
use crate::ir::Module;
use crate::prove::{Given, Trial};

pub const DEFAULT_CASES: u32 = 1000;
/// So many values are few; if a number of cases is asked for, only the second.
const FEW: [u64; 2] = [1 << 16, 1 << 8];
/// The draws that the assumptions may pass over, for each case.
const DRAWS_A_CASE: u64 = 100;
const LEAST_DRAWS: u64 = 10_000;
const BATCH: u64 = 64;

#[derive(Clone, Copy)]
pub struct Plan {
    pub cases: Option<u32>,
    pub seed: u64,
}

pub enum Tested {
    /// `held` may be none, if the assumptions passed over all that was `tried`.
    Passed { held: u64, tried: u64, is_all: bool },
    /// Shrunk, unless the run did not end.
    Failed(Vec<Value>),
}

pub fn test(
    module: &Module,
    given: &[Given],
    plan: Plan,
    trial: &(dyn Fn(&[Value]) -> Trial + Sync),
) -> Tested {
    let (cases, wanted) =
        (Cases::new(module, given, plan.seed), u64::from(plan.cases.unwrap_or(DEFAULT_CASES)));
    let all = cases.count().filter(|&count| count <= wanted.max(FEW[usize::from(plan.cases.is_some())]));
    let case = |number| if all.is_some() { cases.nth(number) } else { cases.draw(number) };
    let (wanted, most) = all.map_or((wanted, LEAST_DRAWS.max(wanted * DRAWS_A_CASE)), |all| (all, all));
    let (mut held, mut tried) = (0, 0);
    while held < wanted && tried < most {
        let batch = tried..most.min(tried + BATCH.min(wanted - held));
        let outcomes = Vec::from_iter(batch.clone().map(|_| std::sync::OnceLock::new()));
        let failure = batch.clone().into_par_iter().find_first(|&number| {
            let outcome = outcomes[(number - tried) as usize].get_or_init(|| trial(&case(number)));
            matches!(outcome, Trial::Fails | Trial::Open)
        });
        match failure.map(|number| (case(number), outcomes[(number - tried) as usize].get())) {
            Some((arguments, Some(Trial::Open))) => return Tested::Failed(arguments),
            Some((arguments, _)) => return Tested::Failed(shrink(module, given, arguments, trial)),
            None => held += outcomes.iter().filter(|it| it.get() == Some(&Trial::Holds)).count() as u64,
        }
        tried = batch.end;
    }
    Tested::Passed { held, tried, is_all: all.is_some() }
}
