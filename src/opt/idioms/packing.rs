//! Chooses which narrow operations share a word, after Larsen and Amarasinghe's superword parallelism.
//!
//! The words that values form by themselves come first. Stores and joins then ask for the rest, and
//! each pack asks for its operands. Packs that feed one another stand or fall together, by their cost.

use petgraph::unionfind::UnionFind;
use rustc_hash::{FxHashMap, FxHashSet};

use super::narrow::{Kind, NarrowOperations, Shape, WORD, stored_at};
use super::neighbours::{moved, neighbours};
use crate::ir::{BlockId, Flow, Function, Op, Value};
use crate::opt::target::Units;

/// Roughly how many operations take one lane out of a word.
const EXTRACTION: f64 = 1.5;

/// What it costs, roughly, to compute a lane by itself as well, for a user that comes before its pack.
const DUPLICATION: f64 = 4.0;

/// One operand of each lane; a sum may lack some.
pub type Column = Vec<Option<Value>>;

pub struct Pack {
    pub shape: Shape,
    pub members: Vec<Value>,
    pub columns: Vec<Column>,
    /// The distance between lanes in the operands, and in the result.
    pub strides: (u32, u32),
    /// The member after which all operands are ready.
    pub last: Value,
}

pub struct Packing<'a> {
    function: &'a Function,
    flow: &'a Flow,
    narrow: &'a NarrowOperations,
    units: &'a Units,
    uses: &'a [u32],
    /// Of each instruction, counted through all blocks in the order of the flow.
    positions: Vec<usize>,
    packs: Vec<Pack>,
    /// The pack and the lane of each member.
    homes: FxHashMap<Value, (usize, u32)>,
}

/// The packs that pay.
pub fn packing(
    function: &Function,
    flow: &Flow,
    narrow: &NarrowOperations,
    uses: &[u32],
    units: &Units,
) -> Vec<Pack> {
    let mut positions = vec![0; function.instructions.len()];
    let in_order =
        flow.order.iter().flat_map(|&block| function[block].parameters.iter().chain(&function[block].body));
    in_order.enumerate().for_each(|(position, value)| positions[value.index()] = position);
    let mut packing = Packing {
        function,
        flow,
        narrow,
        units,
        uses,
        positions,
        packs: Vec::new(),
        homes: FxHashMap::default(),
    };
    packing.add_natural_words();
    let mut deepest_first = flow.order.clone();
    deepest_first.reverse();
    deepest_first.sort_by_key(|&block| std::cmp::Reverse(flow.depth(block)));
    let mut served = 0;
    for block in deepest_first {
        packing.add_seeds(block);
        while let Some(pack) = packing.packs.get(served) {
            pack.columns.clone().iter().for_each(|column| packing.ask_for(column.iter().flatten().copied()));
            served += 1;
        }
    }
    packing.keep_what_pays()
}

impl Packing<'_> {
    fn add_natural_words(&mut self) {
        for word in self.narrow.words.iter().filter(|word| word.len() > 1) {
            if word.len() as u32 >= self.narrow.seats[&word[0]].capacity.min(4) {
                let mut members = word.clone();
                members.sort_by_key(|member| self.narrow.seats[member].lane);
                self.add(members);
            }
        }
    }

    fn add_seeds(&mut self, block: BlockId) {
        let function = self.function;
        let stored = |store: &Value| function[*store].arguments[1];
        let is_wanted = |access: Value| {
            function[access].op == Op::Store && function.bits(stored(&access)).is_multiple_of(8)
        };
        for members in neighbours(function, block, &[4, 2], |access, _| {
            moved(function, access).is_word() && moved(function, access).size() <= 2 && is_wanted(access)
        }) {
            let width = function.bits(stored(&members[0]));
            if members.iter().all(|store| function.bits(stored(store)) == width) {
                let columns = vec![members.iter().map(|store| Some(stored(store))).collect()];
                self.push(Shape { kind: Kind::Store, block, width }, members, columns);
            }
        }
        for &value in function[block].body.iter().rev() {
            if let (Op::Gather(_), joined @ [_, _, ..]) = function.parts(value) {
                self.ask_for(joined.iter().copied());
            }
        }
    }

    /// Packs those of `values` that have no pack yet and are alike.
    fn ask_for(&mut self, values: impl Iterator<Item = Value>) {
        let mut alike: Vec<(&Shape, Vec<Value>)> = Vec::new();
        for value in
            values.map(|value| self.narrow.plain(value)).filter(|value| !self.homes.contains_key(value))
        {
            let Some(lane) = self.narrow.operations.get(&value) else { continue };
            match alike.iter_mut().find(|(shape, _)| **shape == lane.shape) {
                Some((_, members)) => members.extend((!members.contains(&value)).then_some(value)),
                None => alike.push((&lane.shape, vec![value])),
            }
        }
        for (shape, members) in alike {
            let words = members.chunks(shape.capacity(self.units) as usize);
            words.filter(|members| members.len() > 1).for_each(|members| self.add(members.to_vec()));
        }
    }

    fn add(&mut self, members: Vec<Value>) {
        let shape = self.narrow.operations[&members[0]].shape.clone();
        let commutes = matches!(shape.kind, Kind::Xor | Kind::Binary(Op::And | Op::Or | Op::AddLanes(_)));
        let mut columns: Vec<Column> = Vec::new();
        for (lane, member) in members.iter().enumerate() {
            let mut operands = self.narrow.operations[member].operands.to_vec();
            // The likeliest pair of a column and an operand goes first.
            while !operands.is_empty() {
                let open = columns.iter().enumerate().filter(|(_, column)| column[lane].is_none());
                let pairs = open
                    .flat_map(|(at, column)| (0..operands.len()).map(move |operand| (at, column, operand)));
                let best = pairs.min_by_key(|&(_, column, operand)| match commutes {
                    true => {
                        column.iter().flatten().map(|&other| self.unlikeness(other, operands[operand])).min()
                    }
                    false => None,
                });
                let (at, operand) = best.map_or((columns.len(), 0), |(at, _, operand)| (at, operand));
                columns.resize(columns.len().max(at + 1), vec![None; members.len()]);
                columns[at][lane] = Some(operands.remove(operand));
            }
        }
        self.push(shape, members, columns);
    }

    /// Small if two values are likely to be found in one word.
    fn unlikeness(&self, a: Value, b: Value) -> u32 {
        let (function, pair) = (self.function, [a, b].map(|value| self.narrow.plain(value)));
        fn agree<T: PartialEq>([a, b]: [Option<T>; 2]) -> bool {
            a.is_some() && a == b
        }
        let signs = [
            agree(pair.map(|value| self.narrow.seats.get(&value).map(|seat| seat.word))),
            agree(pair.map(|value| stored_at(function, value).map(|(source, _)| source))),
            agree(pair.map(|value| self.narrow.operations.get(&value).map(|lane| &lane.shape))),
            agree(pair.map(|value| Some(std::mem::discriminant(&function[value].op)))),
        ];
        signs.iter().position(|&holds| holds).unwrap_or(signs.len()) as u32
    }

    fn push(&mut self, shape: Shape, members: Vec<Value>, columns: Vec<Column>) {
        let is_field = |operand: &Option<Value>| {
            operand.is_some_and(|operand| stored_at(self.function, operand).is_some())
        };
        // Up to four nibbles keep a byte each, unless they are cut from one word.
        let is_dense = members.len() > 4 || columns[0].iter().all(is_field);
        let stride = |width: u32| if is_dense { width } else { width.max(8) };
        let strides = match shape.kind {
            Kind::Lookup(operand_width) | Kind::Move(_, operand_width) => {
                (stride(operand_width), stride(shape.width))
            }
            _ => (stride(shape.width), stride(shape.width)),
        };
        let last = members
            .iter()
            .copied()
            .max_by_key(|member| self.positions[member.index()])
            .expect("a pack has members");
        self.homes.extend(members.iter().zip(0..).map(|(&member, lane)| (member, (self.packs.len(), lane))));
        self.packs.push(Pack { shape, members, columns, strides, last });
    }

    /// Whether a pack is made before the instruction at `position`.
    fn is_ready(&self, pack: usize, position: usize) -> bool {
        self.positions[self.packs[pack].last.index()] < position
    }

    fn keep_what_pays(self) -> Vec<Pack> {
        let mut gains = vec![0.0; self.packs.len()];
        let mut teams = UnionFind::<usize>::new(self.packs.len());
        for (number, pack) in self.packs.iter().enumerate() {
            gains[number] += self.flow.frequency(pack.shape.block) * self.saving(pack);
            for (position, column) in pack.columns.iter().enumerate() {
                let (block, at) = match pack.shape.kind {
                    Kind::Parameter => {
                        (self.narrow.incoming[pack.shape.block.index()][position].0, usize::MAX)
                    }
                    _ => (pack.shape.block, self.positions[pack.last.index()]),
                };
                gains[number] -= self.flow.frequency(block) * self.joining(column, pack.strides.0, at);
                for &(home, _) in
                    column.iter().flatten().filter_map(|&operand| self.homes.get(&self.narrow.plain(operand)))
                {
                    teams.union(number, home);
                }
            }
        }
        self.charge_other_users(&mut gains);
        let mut totals = vec![0.0; gains.len()];
        gains.iter().enumerate().for_each(|(number, gain)| totals[teams.find_mut(number)] += gain);
        let packs = self.packs.into_iter().enumerate();
        packs.filter(|(number, _)| totals[teams.find(*number)] > 0.0).map(|(_, pack)| pack).collect()
    }

    /// The operations that a pack saves, if its operands are at hand.
    fn saving(&self, pack: &Pack) -> f64 {
        let (lanes, operands) =
            (pack.members.len() as f64, pack.columns.iter().flatten().flatten().count() as f64);
        match pack.shape.kind {
            Kind::Xor => operands - lanes - (pack.columns.len() - 1) as f64,
            // Alone, each lane would need a mask too.
            Kind::Binary(Op::AddLanes(_) | Op::SubtractLanes(_)) => 1.5 * lanes - 1.0,
            Kind::Parameter => (lanes - 1.0) / 8.0,
            Kind::Move(ref gather, _) if gather.is_in_place() => 0.0,
            Kind::Move(..) => lanes - 2.0,
            _ => lanes - 1.0,
        }
    }

    /// The operations that bring a column together at `position`, less those that no longer take it apart.
    fn joining(&self, column: &Column, stride: u32, position: usize) -> f64 {
        let (mut motions, mut cost) = (Vec::new(), 0.0);
        for (lane, operand) in
            (0..).zip(column).filter_map(|(lane, operand)| Some((lane, self.narrow.plain((*operand)?))))
        {
            let (word, from) = match (self.homes.get(&operand), stored_at(self.function, operand)) {
                _ if self.function.constant(operand).is_some() => continue,
                (Some(&(home, lane)), _) if self.is_ready(home, position) => {
                    ((self.packs[home].last, 0), lane * self.packs[home].strides.1)
                }
                (Some(_), _) => {
                    cost += DUPLICATION;
                    ((operand, 1), 0)
                }
                (None, Some((source, from))) => {
                    let is_load = self.function[operand].op == Op::Load;
                    cost -= if is_load { 0.75 } else { 1.0 } / f64::from(self.uses[operand.index()].max(1));
                    ((source, from / WORD), from % WORD)
                }
                (None, None) => ((operand, 0), 0),
            };
            motions.push((word, (lane * stride).wrapping_sub(from) % WORD));
        }
        motions.sort_unstable();
        motions.dedup();
        let shifts = motions.iter().filter(|(_, distance)| *distance != 0).count();
        let by_shifts = shifts + motions.len().saturating_sub(1);
        motions.dedup_by_key(|(word, _)| *word);
        // Permutations of several words at once usually serve several columns.
        let is_shared =
            motions.len() > 2 && motions.iter().all(|((word, _), _)| self.homes.contains_key(word));
        let by_permutations = if is_shared { 2 } else { motions.len().max(2) - 1 };
        cost + if self.units.permutation { by_shifts.min(by_permutations) } else { by_shifts } as f64
    }

    /// Users that are not packed must take their lanes out again, but a join has less to do.
    fn charge_other_users(&self, gains: &mut [f64]) {
        let function = self.function;
        // The sums inside a packed sum, and the constants that follow a packing, go with it.
        let mut is_gone = FxHashSet::default();
        let mut charged = FxHashSet::default();
        for &block in self.flow.order.iter().rev() {
            let mut charge = |operand: Value, position: usize, is_join: bool| {
                let Some(&(home, _)) = self.homes.get(&self.narrow.plain(operand)) else { return };
                let cost = match self.is_ready(home, position) {
                    false => DUPLICATION,
                    true if is_join => -0.75,
                    true => EXTRACTION,
                };
                if charged.insert((operand, block, is_join)) {
                    gains[home] -= self.flow.frequency(block) * cost;
                }
            };
            let exit = &function[block].exit;
            exit.operands().iter().for_each(|&operand| charge(operand, usize::MAX, false));
            for edge in exit.edges() {
                let passed = function[edge.target].parameters.iter().zip(&edge.arguments);
                passed
                    .filter(|(parameter, _)| !self.homes.contains_key(parameter))
                    .for_each(|(_, &argument)| charge(argument, usize::MAX, false));
            }
            for &value in function[block].body.iter().rev() {
                let (op, arguments) = function.parts(value);
                if self.homes.contains_key(&value) || is_gone.contains(&value) {
                    let is_inner = |argument: &&Value| {
                        function[**argument].op == Op::Xor && !self.narrow.operations.contains_key(argument)
                    };
                    is_gone.extend(arguments.iter().filter(is_inner).copied());
                } else if !self.narrow.tinted.contains_key(&value) {
                    let is_join = matches!(op, Op::Gather(_)) && arguments.len() > 1;
                    arguments
                        .iter()
                        .for_each(|&operand| charge(operand, self.positions[value.index()], is_join));
                }
            }
        }
    }
}
