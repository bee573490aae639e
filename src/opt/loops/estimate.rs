//! A guess at the cycles of a loop that makes some trips at a time.
//!
//! Trips that run together share their loads and their counter, and hide each other's latencies. But they take registers
//! and code, and leave more trips over.

use std::ops::RangeInclusive;

use rustc_hash::{FxHashMap, FxHashSet};

use super::dependence::footprint;
use super::nest::Evolution;
use crate::ir::{BlockId, Function, Op, Type, Value};
use crate::opt::resources::Work;
use crate::opt::target::Target;

/// As many as the modulo scheduler overlaps.
const STAGES: f32 = 4.0;

/// The trips that an inner loop is expected to make at a time, once it is looked at itself.
const INNER_TRIPS: u32 = 4;

/// How busy the load units should be beside the busiest other one, since loads must be early to be of use.
const LOAD_SHARE: f32 = 0.6;

pub struct Estimate<'e> {
    target: &'e Target,
    /// Otherwise each trip of a round waits for what the one before it carries.
    is_side_by_side: bool,
    /// How much of an allowance a trip gets for moves, and for waits that overlap does not hide. One cluster has little room.
    slack: f32,
    blocks: Vec<Profile>,
}

/// What one run of a block does.
#[derive(Default)]
struct Profile {
    /// Its runs for each trip of the loop, not counting those of a loop that it is by itself.
    runs: f32,
    repeats: Repeats,
    steps: Vec<Step>,
    /// In cycles: its longest chain, and the longest from a value that it carries to that value's successor.
    depth: u32,
    recurrence: u32,
    /// The values that it hands from one variable to another.
    moves: u32,
    /// At each instruction, the words that each trip holds, loads aside.
    held: Vec<u32>,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Repeats {
    #[default]
    No,
    /// It is the whole loop.
    AsTheLoop,
    /// It is an inner loop of so many trips.
    Within(u32),
}

struct Step {
    work: Work,
    /// Its place among those of its instruction.
    part: u8,
    amount: f32,
    instructions: f32,
    copies: Copies,
    /// The positions of its instruction and of the last that reads it, and the words of its result.
    life: RangeInclusive<usize>,
    words: u32,
}

enum Copies {
    One,
    EachTrip,
    /// One for each place that it touches, in units of `1 << grain` bytes. The strides are the loop's and the inner loop's.
    EachPlace {
        base: Value,
        constant: u32,
        strides: [u32; 2],
        grain: u32,
    },
}

impl<'e> Estimate<'e> {
    pub fn new(
        function: &Function,
        evolution: &Evolution,
        target: &'e Target,
        in_lockstep: bool,
        is_side_by_side: bool,
    ) -> Self {
        let (flow, varying, mut runs) = (evolution.flow, evolution.varying(function), FxHashMap::default());
        let profiler =
            Profiler { function, evolution, target, varying, in_pairs: in_lockstep && target.has.pairs };
        let blocks = evolution.shape.blocks.iter().map(|&block| {
            let shape = &flow.loops[flow.innermost(block).expect("it is in a loop")];
            let inner = Evolution::of(function, flow, shape)
                .filter(|_| shape.header == block && block != evolution.shape.header);
            let (trips, is_alone) =
                (inner.as_ref().map_or(1, |it| it.usual_trips(function)), shape.blocks.len() == 1);
            let around =
                shape.parent.and_then(|parent| runs.get(&flow.loops[parent].header)).copied().unwrap_or(1.0);
            let runs =
                *runs.entry(shape.header).or_insert(around * if is_alone { 1.0 } else { trips as f32 });
            let repeats = match &inner {
                _ if !is_alone => Repeats::No,
                // Its start must be paid for by fewer trips than the guess, too.
                Some(inner) if inner.most_trips(function).is_none() => Repeats::Within(trips.div_ceil(4)),
                Some(_) => Repeats::Within(trips),
                None => Repeats::AsTheLoop,
            };
            Profile {
                runs,
                repeats,
                ..profiler.profile(block, is_alone.then(|| inner.as_ref().unwrap_or(evolution)))
            }
        });
        Estimate {
            target,
            is_side_by_side,
            slack: if in_lockstep { 1.0 } else { 0.0 },
            blocks: blocks.collect(),
        }
    }

    /// The instructions of a round.
    pub fn size(&self, trips: u32) -> f32 {
        self.blocks.iter().map(|block| self.load(block, [trips, 1]).1).sum()
    }

    pub fn moves(&self) -> u32 {
        self.blocks.iter().map(|block| block.moves).sum()
    }

    /// Those that a round needs, if its trips go in step.
    pub fn registers(&self, trips: u32) -> u32 {
        let peak = |block: &Profile| {
            let mut lives = FxHashMap::<Place, (RangeInclusive<usize>, u32)>::default();
            for step in block.steps.iter().filter(|step| step.work == Work::Load) {
                for (place, grain) in step.places([trips, 1]) {
                    let life = &mut lives
                        .entry(place)
                        .or_insert((step.life.clone(), step.words << u32::from(grain > 0)))
                        .0;
                    *life = *life.start()..=*life.end().max(step.life.end());
                }
            }
            let mut live = Vec::from_iter(block.held.iter().map(|held| held * trips));
            lives.into_values().for_each(|(life, words)| {
                live[*life.start()..*life.end()].iter_mut().for_each(|live| *live += words)
            });
            live.into_iter().max().unwrap_or(0)
        };
        self.blocks.iter().filter(|_| self.is_side_by_side).map(peak).max().unwrap_or(0)
    }

    /// The loads that a trip would have to do without, for its load units to have time to spare.
    pub fn excess_loads(&self) -> u32 {
        let excess = |block: &Profile| {
            let (amounts, resources) = (self.amounts(block, [1, 1]).0, &self.target.resources);
            let others = Work::ALL
                .into_iter()
                .filter(|&work| work != Work::Load)
                .map(|work| amounts[work as usize] / resources[work].rate);
            amounts[Work::Load as usize]
                - LOAD_SHARE * resources[Work::Load].rate * others.fold(0.0, f32::max)
        };
        self.blocks.iter().map(excess).fold(0.0, f32::max).ceil() as u32
    }

    /// Of so many `rounds`.
    pub fn cycles(&self, rounds: u32, trips: u32) -> f32 {
        let blocks = self.blocks.iter().map(|block| match block.repeats {
            Repeats::AsTheLoop => self.repeated(block, rounds, [trips, 1]),
            Repeats::No => rounds as f32 * block.runs * self.repeated(block, 1, [trips, 1]),
            Repeats::Within(inner) => {
                let together = if inner >= 2 * INNER_TRIPS { INNER_TRIPS } else { 1 };
                rounds as f32 * block.runs * self.repeated(block, inner.div_ceil(together), [trips, together])
            }
        });
        blocks.sum()
    }

    /// Of one trip, for the blocks that are in no inner loop.
    pub fn outside_inner_loops(&self, evolution: &Evolution) -> f32 {
        let own = evolution
            .shape
            .blocks
            .iter()
            .zip(&self.blocks)
            .filter(|(id, _)| evolution.flow.depth(**id) == evolution.shape.depth);
        own.map(|(_, block)| self.repeated(block, 1, [1, 1])).sum()
    }

    /// Of a block that runs so many `times` in a row, with so many copies for the loop's trips and for its own.
    fn repeated(&self, block: &Profile, times: u32, copies: [u32; 2]) -> f32 {
        let chained = copies[1] * if self.is_side_by_side { 1 } else { copies[0] };
        let (busiest, recurrence) = (self.load(block, copies).0, (chained * block.recurrence) as f32);
        let depth = (block.depth + (chained - 1) * block.recurrence) as f32;
        let (alone, interval) = (
            busiest.max(depth) + busiest.min(depth) / 2.0,
            busiest.max(recurrence).max(depth / STAGES).ceil() + self.slack * (1.0 + depth / 8.0),
        );
        if !self.target.overlaps {
            return times as f32 * (busiest + depth / self.target.turns as f32);
        }
        (times as f32 * alone).min((times as f32 + 0.5) * interval + depth)
    }

    /// Of each kind of work, and the instructions.
    fn amounts(&self, block: &Profile, copies @ [outer, inner]: [u32; 2]) -> ([f32; Work::ALL.len()], f32) {
        let (mut amounts, mut places) = ([0.0; Work::ALL.len()], FxHashSet::default());
        // A counter and an address.
        let mut instructions = (block.moves + if block.repeats == Repeats::No { 0 } else { 2 }) as f32;
        amounts[Work::Sum as usize] = instructions;
        for step in &block.steps {
            let copies = match step.copies {
                Copies::One => inner,
                Copies::EachTrip => outer * inner,
                Copies::EachPlace { .. } => step
                    .places(copies)
                    .filter(|(place, _)| places.insert((step.work as u8, step.part, *place)))
                    .count() as u32,
            };
            amounts[step.work as usize] += copies as f32 * step.amount;
            instructions += copies as f32 * step.instructions;
        }
        (amounts, instructions)
    }

    /// The cycles of the busiest unit, and the instructions.
    fn load(&self, block: &Profile, copies: [u32; 2]) -> (f32, f32) {
        let (resources, (amounts, instructions)) = (&self.target.resources, self.amounts(block, copies));
        let on_unit = |unit: usize| {
            Work::ALL
                .into_iter()
                .filter(move |&work| resources[work].unit == unit && amounts[work as usize] > 0.0)
        };
        // A block ends only when its results have arrived.
        let units = Work::ALL.map(|work| {
            let busy: f32 =
                on_unit(resources[work].unit).map(|it| amounts[it as usize] / resources[it].rate).sum();
            if amounts[work as usize] > 0.0 { busy + (resources[work].latency - 1) as f32 } else { 0.0 }
        });
        let ([stall, delay], busiest) =
            (resources.loop_cycles, units.into_iter().fold(instructions / resources.slots as f32, f32::max));
        (busiest.max(if delay > 0 { delay as f32 + 2.0 } else { 0.0 }) + stall as f32, instructions)
    }
}

type Place = (Value, u32);

impl Step {
    /// Those that its copies touch, each with its grain.
    fn places(&self, [outer, inner]: [u32; 2]) -> impl Iterator<Item = (Place, u32)> {
        (0..outer).flat_map(move |a| (0..inner).map(move |b| (a, b))).filter_map(|(a, b)| {
            let Copies::EachPlace { base, constant, strides, grain } = self.copies else { return None };
            Some((
                (
                    base,
                    constant
                        .wrapping_add(a.wrapping_mul(strides[0]))
                        .wrapping_add(b.wrapping_mul(strides[1]))
                        >> grain,
                ),
                grain,
            ))
        })
    }
}

struct Profiler<'p> {
    function: &'p Function,
    evolution: &'p Evolution<'p>,
    target: &'p Target,
    varying: FxHashSet<Value>,
    in_pairs: bool,
}

impl Profiler<'_> {
    /// `own` is the loop that the block is by itself.
    fn profile(&self, block: BlockId, own: Option<&Evolution>) -> Profile {
        let Profiler { function, evolution, target, .. } = *self;
        let is_index = |value: Value| {
            evolution.is_index(value) && own.is_none_or(|own| own.is_index(value))
                || own.is_some_and(|own| own.defines(value) && own.is_index(value))
        };
        let carried = own.iter().flat_map(|own| &own.carried).filter(|it| !is_index(it.parameter));
        // For each value, when it is ready; and how long after the latest carried value that leads to it.
        let mut times: FxHashMap<Value, (u32, Option<(u32, Value)>)> =
            carried.clone().map(|it| (it.parameter, (0, Some((0, it.parameter))))).collect();
        let (body, mut last_reads) = (&function[block].body, FxHashMap::default());
        for (at, &value) in body.iter().enumerate() {
            last_reads.extend(function[value].arguments.iter().map(|&argument| (argument, at)));
        }
        last_reads.extend(function[block].exit.uses().map(|value| (value, body.len())));
        // What the block does not read is read after it.
        let life = |value: Value, at: usize| {
            (
                at..=last_reads.get(&value).copied().unwrap_or(body.len()),
                target.words(function.bits(value)) as u32,
            )
        };
        let (mut profile, mut changes) = (Profile::default(), vec![0i32; body.len() + 1]);
        let mut hold = |value: Value, at: usize| {
            let (life, words) = life(value, at);
            if self.varying.contains(&value)
                && !is_index(value)
                && ![Type::VOID, Type::POINTER].contains(&function[value].ty)
            {
                changes[at] += words as i32;
                changes[*life.end()] -= words as i32;
            }
        };
        function[block].parameters.iter().for_each(|&value| hold(value, 0));
        for (at, &value) in body.iter().enumerate().filter(|&(_, &value)| !is_index(value)) {
            let is_place = matches!(self.copies(block, own, value, Work::Load), Copies::EachPlace { .. });
            let (mut life, words) = life(value, at);
            if !is_place {
                hold(value, at);
            } else if let Some(&extended) =
                body.get(*life.end()).filter(|&&user| function[user].op == Op::SignExtend)
            {
                life = at..=last_reads.get(&extended).copied().unwrap_or(body.len());
            }
            let (works, before) =
                (self.works(value), function[value].arguments.iter().filter_map(|it| times.get(it)));
            let latency: u32 = works.iter().map(|it| target.resources[it.0].latency).sum();
            let chain =
                before.clone().filter_map(|it| it.1).min().map(|(since, source)| (since + latency, source));
            let ready = before.map(|it| it.0).max().unwrap_or(0) + latency;
            times.insert(value, (ready, chain));
            profile.depth = profile.depth.max(ready);
            let steps = (0..).zip(works).map(|(part, (work, amount, instructions))| Step {
                work,
                part,
                amount,
                instructions,
                copies: self.copies(block, own, value, work),
                life: life.clone(),
                words,
            });
            profile.steps.extend(steps);
        }
        for next in carried.filter_map(|it| it.next.filter(|&next| next != it.parameter)) {
            profile.recurrence =
                profile.recurrence.max(times.get(&next).and_then(|it| it.1).map_or(0, |it| it.0));
            profile.moves += u32::from(function[block].parameters.contains(&next));
        }
        // The other copies keep what they carry while they wait.
        let waiting =
            function[block].parameters.iter().filter(|&&it| self.varying.contains(&it) && !is_index(it));
        let waiting = waiting.map(|&it| target.words(function.bits(it)) as i32).sum::<i32>()
            * (target.turns as i32 - 1);
        let held = changes.into_iter().scan(waiting, |held, change| {
            *held += change;
            Some(*held as u32)
        });
        Profile { held: held.collect(), ..profile }
    }

    fn copies(&self, block: BlockId, own: Option<&Evolution>, value: Value, work: Work) -> Copies {
        let Profiler { function, evolution, .. } = *self;
        // What is done to a loaded value alone is shared with the load.
        let access = if function[value].op == Op::SignExtend { function[value].arguments[0] } else { value };
        let place = function.access(access).and_then(|(address, size)| {
            let pointer = function[access].arguments[0];
            let stride = evolution.stride_of(&footprint(function, evolution, block, pointer)?.0)?;
            let strides = [stride, own.map_or(Some(0), |own| own.stride(pointer))?];
            let grain = if size == 4 && self.in_pairs && work != Work::Sum { 3 } else { 0 };
            Some(Copies::EachPlace { base: address.base, constant: address.constant, strides, grain })
        });
        place.unwrap_or(if self.varying.contains(&value) { Copies::EachTrip } else { Copies::One })
    }

    /// What an instruction becomes, one thing after the other: each with its share of a unit, and its instructions.
    fn works(&self, value: Value) -> Vec<(Work, f32, f32)> {
        let Profiler { function, target, .. } = *self;
        let (op, arguments) = function.parts(value);
        let types = || arguments.iter().chain([&value]).map(|&it| function[it].ty);
        let (parts, cost) = (
            if types().any(|ty| ty == Type::COMPLEX) { 2.0 } else { 1.0 },
            if types().any(Type::is_float) { 1.0 } else { target.cost(function, value) as f32 },
        );
        let split = if target.has.pairs { 1.0 } else { parts };
        let (work, amount) = match op {
            Op::Load | Op::Store => {
                return vec![(
                    if *op == Op::Load { Work::Load } else { Work::Store },
                    cost * split,
                    cost * split,
                )];
            }
            Op::Offset | Op::RealPart | Op::ImaginaryPart | Op::Result(_) | Op::Declassify => {
                return Vec::new();
            }
            Op::Gather(_)
                if function.bits(value) > function.bits(arguments[0])
                    && function.multiple(value).is_none()
                    && cost <= 1.0 =>
            {
                return Vec::new();
            }
            Op::TrapIf(_) => return vec![(Work::Check, 1.0, 0.0)],
            Op::Multiply if split > 1.0 => {
                return vec![(Work::FloatProduct, 4.0, 4.0), (Work::FloatSum, 2.0, 2.0)];
            }
            Op::SignExtend => return vec![(Work::Sum, 1.0, 1.0); 2],
            Op::Select if !target.has.select => return vec![(Work::Sum, cost, cost); 3],
            Op::Select | Op::MakeComplex | Op::Negate | Op::Absolute => (Work::Sum, cost * parts),
            Op::FloatDivide | Op::SquareRoot | Op::Unscale => (Work::Quotient, parts),
            Op::Scale => (Work::FloatProduct, parts),
            Op::Multiply if function[value].ty.is_float() => (Work::FloatProduct, parts * parts),
            _ if types().any(Type::is_float) => (Work::FloatSum, parts),
            Op::Multiply | Op::MultiplyWide => (Work::Product, cost),
            Op::Gather(_)
            | Op::ShiftLeft
            | Op::ShiftRight
            | Op::ShiftRightSigned
            | Op::RotateLeft
            | Op::RotateRight => (Work::Shift, cost),
            _ => (Work::Sum, cost),
        };
        vec![(work, amount, cost * split)]
    }
}
