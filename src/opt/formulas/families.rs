//! Kinds of function that few inputs decide, so that two spellings of one are proved equal by running both.

use std::collections::BTreeSet;

use dashu_int::UBig;
use dashu_int::ops::{BitTest, PowerOfTwo};
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

use crate::ir::{BlockId, Formula, Function, Op, Type, Value};

const MOST_SOURCES: usize = 4;
const MOST_NARROW_BITS: u32 = 8;

/// Of each size, for one value.
const MOST_CUTS: usize = 8;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Family {
    /// Affine over GF(2): zero and the single bits decide it.
    Linear,
    /// Each bit depends only on the same bit of the inputs: inputs of all zeros or all ones decide it.
    Bitwise,
    /// Of so few bits that every input is tried.
    Narrow,
}

/// Values that decide another, in ascending order.
pub type Sources = SmallVec<[Value; MOST_SOURCES]>;

impl Family {
    pub const ALL: [Family; 3] = [Family::Linear, Family::Bitwise, Family::Narrow];

    /// What `value` is computed from, if that step keeps a function in the family.
    fn arguments(self, function: &Function, value: Value, possible: &[UBig]) -> Option<SmallVec<[Value; 3]>> {
        let (op, arguments) = function.parts(value);
        let is_constant = |value: Value| function.constant(value).is_some();
        let is_bit = |value: Value| possible[value.index()].is_power_of_two();
        let differs_by_constant = |a: Value, b: Value| {
            matches!(function.parts(a), (Op::Xor, &[same, mask])
            if same == b && is_constant(mask))
        };
        let is_admitted = match (self, op, arguments) {
            (Family::Narrow, ..) => op.is_pure() || *op == Op::Load,
            _ if !function[value].ty.is_word() => false,
            (Family::Bitwise, Op::And | Op::Or | Op::Xor, _) => true,
            (Family::Bitwise, Op::Gather(gather), _) => gather.is_in_place(),
            (Family::Bitwise, ..) => false,
            (_, Op::Xor | Op::Gather(_) | Op::SignExtend | Op::Matrix(_), _) => true,
            (_, Op::Or | Op::ShiftRightSigned | Op::CarrylessMultiply, &[_, b]) => is_constant(b),
            // Any function of one bit is affine.
            (_, Op::Add | Op::Subtract | Op::Multiply | Op::Compare(_), &[a, b]) => {
                is_constant(a) && is_bit(b) || is_bit(a) && is_constant(b)
            }
            (_, Op::Select, &[_, a, b]) => {
                is_constant(a) && is_constant(b) || differs_by_constant(a, b) || differs_by_constant(b, a)
            }
            _ => false,
        };
        is_admitted.then(|| arguments.iter().copied().filter(|&value| !is_fixed(function, value)).collect())
    }

    /// The inputs, within `masks`, that decide a function of the family. One that looks random comes first,
    /// and tells most functions apart at once.
    pub fn points(self, masks: &[UBig]) -> impl Iterator<Item = Vec<UBig>> {
        let set_bits = |(input, mask): (usize, &UBig)| {
            (0..mask.bit_len())
                .filter(|&bit| mask.bit(bit))
                .map(|bit| (input, UBig::ONE << bit))
                .collect::<Vec<_>>()
        };
        let parts: Vec<(usize, UBig)> = match self {
            Family::Bitwise => masks.iter().cloned().enumerate().collect(),
            _ => masks.iter().enumerate().flat_map(set_bits).collect(),
        };
        let count = if self == Family::Linear { parts.len() } else { (1 << parts.len()) - 1 };
        let deciding = (0..count).map(move |number| {
            let mut point = vec![UBig::ZERO; masks.len()];
            for (position, (input, part)) in parts.iter().enumerate() {
                if if self == Family::Linear { position == number } else { (number + 1) >> position & 1 == 1 }
                {
                    point[*input] |= part;
                }
            }
            point
        });
        let scrambled = |(mask, seed): (&UBig, u8)| UBig::from(seed).pow(mask.bit_len() + 16) >> 8 & mask;
        std::iter::once(masks.iter().zip([3, 5, 7, 11]).map(scrambled).collect()).chain(deciding)
    }
}

fn is_fixed(function: &Function, value: Value) -> bool {
    matches!(function[value].op, Op::Constant(_) | Op::Data(_))
}

/// The largest part of a formula that ends in one value and lies in one family.
pub struct Region {
    pub family: Family,
    /// The values of the formula that it starts from.
    pub sources: Sources,
    /// The bits of each that may be one.
    pub possible: Vec<UBig>,
    pub code: Formula,
}

impl Region {
    pub fn of(formula: &Formula, root: Value, family: Family, possible: &[UBig]) -> Option<Region> {
        let function = &formula.function;
        let (mut pending, mut sources) = (BTreeSet::from([root]), Sources::new());
        while let Some(value) = pending.pop_last() {
            match family.arguments(function, value, possible) {
                Some(arguments) => pending.extend(arguments),
                None => sources.push(value),
            }
        }
        let bits: u32 = sources.iter().map(|&source| function.bits(source)).sum();
        if sources.contains(&root)
            || sources.len() > MOST_SOURCES
            || family == Family::Narrow && bits > MOST_NARROW_BITS
        {
            return None;
        }
        let code = Formula::cut(function, &sources, &[root], (&formula.data, &formula.fields), usize::MAX)?;
        let possible = sources.iter().map(|source| possible[source.index()].clone()).collect();
        Some(Region { family, sources, possible, code })
    }
}

/// For each value of a block, the nearest sets of values of which it is a function in some family.
pub struct Cuts {
    families: Vec<(Family, Wanted, FxHashMap<Value, Vec<Sources>>)>,
}

/// The sources that some region could take.
#[derive(Default)]
struct Wanted {
    widths: BTreeSet<u32>,
    most: usize,
}

impl Cuts {
    pub fn of<'r>(
        function: &Function,
        block: BlockId,
        possible: &[UBig],
        regions: impl Iterator<Item = &'r Region> + Clone,
    ) -> Cuts {
        let mut cuts = Cuts { families: Vec::new() };
        for family in Family::ALL {
            let mut wanted = Wanted::default();
            for region in regions.clone().filter(|region| region.family == family) {
                wanted.widths.extend(region.code.inputs().map(Type::bits));
                wanted.most = wanted.most.max(region.sources.len());
            }
            let most = wanted.most;
            cuts.families.push((family, wanted, FxHashMap::default()));
            for &value in function[block].body.iter().filter(|_| most > 0) {
                let Some(arguments) = family.arguments(function, value, possible) else { continue };
                let mut own = vec![Sources::new()];
                for argument in arguments {
                    own = unions(&own, &cuts.with_itself(family, function, argument), most);
                    keep_nearest(&mut own);
                }
                cuts.families[family as usize].2.insert(value, own);
            }
        }
        cuts
    }

    /// A value past the end of the function is the result of a match, and has none.
    pub fn with_itself(&self, family: Family, function: &Function, value: Value) -> Vec<Sources> {
        let (_, wanted, known) = &self.families[family as usize];
        let Some(ty) = function.instructions.get(value.index()).map(|instruction| instruction.ty) else {
            return Vec::new();
        };
        let itself = (ty != Type::POINTER && wanted.widths.contains(&ty.bits())).then(|| smallvec![value]);
        known.get(&value).into_iter().flatten().cloned().chain(itself).collect()
    }
}

/// Each of `left` with each of `right`, where that makes no more than `most` sources.
pub fn unions(left: &[Sources], right: &[Sources], most: usize) -> Vec<Sources> {
    let pairs = left.iter().flat_map(|left| right.iter().map(move |right| (left, right)));
    let joined = pairs.filter_map(|(left, right)| {
        let mut sources = left.clone();
        for source in right {
            if let Err(position) = sources.binary_search(source) {
                (sources.len() < most).then(|| sources.insert(position, *source))?;
            }
        }
        Some(sources)
    });
    joined.collect()
}

/// Later values have greater numbers, so the nearest cuts are those whose first source is greatest.
fn keep_nearest(cuts: &mut Vec<Sources>) {
    cuts.sort_by(|a, b| b.cmp(a));
    cuts.dedup();
    let mut counts = [0; MOST_SOURCES + 1];
    cuts.retain(|cut| {
        counts[cut.len()] += 1;
        counts[cut.len()] <= MOST_CUTS
    });
}
