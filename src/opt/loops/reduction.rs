//! What a loop carries only to sum up its trips, in a way that lets parts of them be summed up apart.

use super::delays::Delay;
use super::nest::{Carried, Evolution};
use crate::ir::{Builder, FloatComparison, Function, Op, Value};

pub struct Reduction {
    /// Those of the carried values that make it up.
    pub positions: Vec<usize>,
    kind: Kind,
}

enum Kind {
    /// By an associative and commutative operation.
    Fold(Op),
    /// The first value is replaced by a new one if `test` of the two is `takes_if`, and the others change with it: a
    /// maximum and its index.
    Best { test: Op, is_new_first: bool, takes_if: bool },
}

impl Reduction {
    /// All that the loop carries beside its inductions and `delays`, or the position of something that is no reduction.
    pub fn all(
        function: &Function,
        evolution: &Evolution,
        delays: &[Delay],
    ) -> Result<Vec<Reduction>, usize> {
        let mut left = Vec::from_iter(
            (0..evolution.carried.len())
                .filter(|&at| evolution.step(function, &evolution.carried[at]).is_none()),
        );
        left.retain(|&at| delays.iter().all(|delay| delay.position != at));
        let mut found = Vec::new();
        while !left.is_empty() {
            let of = |&at: &usize| fold(function, evolution, at).or_else(|| best(function, evolution, at));
            let reduction = left
                .iter()
                .take(MOST_CARRIED)
                .find_map(of)
                .filter(|_| found.len() < MOST_CARRIED)
                .ok_or(left[0])?;
            left.retain(|at| !reduction.positions.contains(at));
            found.push(reduction);
        }
        Ok(found)
    }

    /// Whether the parts must be runs of trips, joined in order, since the first of equals wins.
    pub fn is_ordered(&self) -> bool {
        self.positions.len() > 1 || matches!(self.kind, Kind::Best { test: Op::FloatCompare(_), .. })
    }

    /// Whether a part starts from zero. Otherwise it starts as the whole does, which may count any number of times.
    pub fn starts_from_zero(&self) -> bool {
        matches!(self.kind, Kind::Fold(Op::Add | Op::Xor))
    }

    /// Takes a `later` part into the carried values.
    pub fn join(&self, code: &mut impl Builder, carried: &mut [Value], later: &[Value]) {
        let key = self.positions[0];
        match self.kind {
            Kind::Fold(ref op) => carried[key] = code.binary(op.clone(), carried[key], later[key]),
            Kind::Best { ref test, is_new_first, takes_if } => {
                let sides =
                    if is_new_first { [later[key], carried[key]] } else { [carried[key], later[key]] };
                let holds = code.emit(test.clone(), &sides, crate::ir::Type::BOOL);
                for &at in &self.positions {
                    let [a, b] = if takes_if { [later[at], carried[at]] } else { [carried[at], later[at]] };
                    carried[at] = code.select(holds, a, b);
                }
            }
        }
    }
}

/// Each takes a walk over the loop.
const MOST_CARRIED: usize = 16;

/// Everything that is computed from the value must be the value and some terms, and serve only to be carried on.
fn fold(function: &Function, evolution: &Evolution, at: usize) -> Option<Reduction> {
    let Carried { parameter, next, .. } = evolution.carried[at];
    let (sums, mut kind) = (evolution.computed_from(function, [parameter]), None);
    for value in evolution.instructions(function).filter(|value| sums.contains(value)) {
        let (op, arguments) = function.parts(value);
        let op = match (op, &arguments.iter().map(|argument| sums.contains(argument)).collect::<Vec<_>>()[..])
        {
            (Op::Select, [false, true, true]) => continue,
            (Op::Minimum | Op::Maximum, [a, b]) if a != b => op,
            _ if function[value].ty.is_float() => return None,
            (Op::Add | Op::Xor | Op::And | Op::Or, [a, b]) if a != b => op,
            (Op::Subtract, [true, false]) => &Op::Add,
            _ => return None,
        };
        kind = Some(op).filter(|&op| kind.is_none_or(|known| known == op)).map(Some)?;
    }
    let exits = evolution.shape.blocks.iter().map(|&block| &function[block].exit);
    let edges = exits
        .clone()
        .flat_map(|exit| exit.edges())
        .filter(|edge| evolution.flow.contains(evolution.shape, edge.target));
    let mut passed = edges.flat_map(|edge| edge.arguments.iter().zip(&function[edge.target].parameters));
    let is_apart = passed.all(|(argument, parameter)| sums.contains(argument) == sums.contains(parameter))
        && !exits.flat_map(|exit| exit.operands()).any(|operand| sums.contains(operand));
    Some(Reduction { positions: vec![at], kind: Kind::Fold(kind?.clone()) })
        .filter(|_| is_apart && next.is_some())
}

fn best(function: &Function, evolution: &Evolution, at: usize) -> Option<Reduction> {
    // The condition of a choice between what is carried and something new, whether that is taken if it holds, and it.
    let choice = |carried: &Carried| match function.parts(carried.next?) {
        (Op::Select, &[condition, new, old]) if old == carried.parameter => Some((condition, true, new)),
        (Op::Select, &[condition, old, new]) if old == carried.parameter => Some((condition, false, new)),
        _ => None,
    };
    let (key, (condition, takes_if, new)) =
        (evolution.carried[at].parameter, choice(&evolution.carried[at])?);
    let (test, sides) = function.parts(condition);
    let riders = (0..evolution.carried.len()).filter(|&other| {
        other != at
            && choice(&evolution.carried[other]).is_some_and(|it| (it.0, it.1) == (condition, takes_if))
    });
    let positions: Vec<usize> = [at].into_iter().chain(riders).collect();
    // A part that took nothing still holds the start, which must not displace its equal. Nor may a NaN ever be taken.
    let is_sound = match test {
        Op::Compare(order) => {
            !order.is_symmetric() && (positions.len() == 1 || order.is_reflexive() != takes_if)
        }
        Op::FloatCompare(order) => *order == FloatComparison::Less && takes_if,
        _ => false,
    };
    let members = positions.iter().map(|&position| &evolution.carried[position]);
    let derived = evolution.computed_from(function, members.clone().map(|member| member.parameter));
    let is_apart = derived.len() == 2 * positions.len() + 1
        && members.clone().all(|member| choice(member).is_some_and(|(.., new)| !derived.contains(&new)))
        && evolution
            .shape
            .blocks
            .iter()
            .all(|&block| function[block].exit.operands().iter().all(|it| !derived.contains(it)))
        && evolution.carried.iter().filter(|it| it.next.is_none_or(|next| derived.contains(&next))).count()
            == positions.len();
    let is_new_first = sides == [new, key];
    (is_sound && is_apart && (is_new_first || sides == [key, new]))
        .then(|| Reduction { positions, kind: Kind::Best { test: test.clone(), is_new_first, takes_if } })
}
