//! On the fast path, words of 128 or 256 bits that are in vector registers, as four or eight words of 32.

use dashu_int::UBig;
use rustc_hash::FxHashSet;

use super::statements::Printer;
use super::text::{Text, word};
use crate::data::bits;
use crate::ir::{Function, Gather, Intrinsic, Op, Run, Type, Value};
use crate::opt::exposure::reached;

/// A byte of a shuffle that gives zero.
const NO_BYTE: u8 = 0x80;

fn fills_vector(ty: Type) -> bool {
    ty.is_word() && matches!(ty.bits(), 128 | 256)
}

/// What only vectors do; what is simply made from that; and what is simply made for it.
pub fn choose(function: &Function) -> FxHashSet<Value> {
    let is_only = |value: &Value| match function[*value].op {
        Op::Intrinsic(Intrinsic::Routine(routine)) => routine.is_on_vectors(),
        ref op => matches!(op, Op::AddLanes(_) | Op::SubtractLanes(_)),
    };
    let is_simple = |value: Value| {
        matches!(
            function[value].op,
            Op::And | Op::Or | Op::Xor | Op::Load | Op::Gather(_) | Op::Intrinsic(Intrinsic::LittleEndian)
        )
    };
    let flows = function
        .flows()
        .filter(|&(used, user)| fills_vector(function[used].ty) && fills_vector(function[user].ty));
    let steps = flows.flat_map(|(used, user)| {
        let onward = is_simple(user) || function[user].op == Op::Parameter;
        onward.then_some((used, user)).into_iter().chain(is_simple(used).then_some((user, used)))
    });
    reached(function.placed().filter(is_only), steps, |_| true)
}

impl Printer<'_, '_> {
    /// The macro that says which instructions a function of the fast path may have. Given AVX2, a C compiler uses it
    /// where it only costs time.
    pub fn features(&self, has_sha: bool) -> &'static str {
        let is_wide = self.vectors.iter().any(|&value| self.function.bits(value) == 256);
        if is_wide || !self.vectors.is_empty() && !has_sha { " FAST" } else { " NARROW" }
    }

    pub fn vector_type(&self, bits: u32) -> String {
        self.helpers.name(format!("Vector{bits}"))
    }

    fn vector_of(&self, lanes: &[Text]) -> Text {
        Text::new(format!("(({}){{{}}})", self.vector_type(32 * lanes.len() as u32), Text::list(lanes)))
    }

    fn vector_constant(&self, raw: &UBig, width: u32) -> Text {
        let lanes = (0..width).step_by(32).map(|from| word(bits::low_u64(&bits::extract(raw, from, 32)), 32));
        self.vector_of(&Vec::from_iter(lanes))
    }

    /// Any word that fills one, as a vector.
    pub fn vector(&mut self, value: Value) -> Text {
        let width = self.function.bits(value);
        match self.function.constant(value) {
            Some(raw) => self.vector_constant(raw, width),
            None if self.vectors.contains(&value) => self.held_text(value),
            None => self.call(format!("VectorOfLimbs{}_{width}", width / 64), &[value]),
        }
    }

    /// No barrier follows: a compiler makes no branch of an operation on vectors.
    pub fn vector_expression(&mut self, value: Value) -> Text {
        let ((op, arguments), width) = (self.function.parts(value), self.function.bits(value));
        let operator = match op {
            Op::Load => return self.call(format!("LoadVector{width}"), arguments),
            Op::Gather(gather) => return self.vector_gather(gather, arguments),
            Op::Intrinsic(Intrinsic::Routine(routine)) => {
                let text =
                    |&it: &Value| if self.function.bits(it) == 32 { self.text(it) } else { self.vector(it) };
                let arguments = Vec::from_iter(arguments.iter().map(text));
                return self.helpers.call(format!("{routine:?}"), &arguments);
            }
            // Both processors have the least significant byte first.
            Op::Intrinsic(_) => return self.vector(arguments[0]),
            Op::And => "&",
            Op::Or => "|",
            Op::Xor => "^",
            Op::AddLanes(_) => "+",
            _ => "-",
        };
        self.vector(arguments[0]).infix(operator, &self.vector(arguments[1]))
    }

    fn vector_gather(&mut self, gather: &Gather, arguments: &[Value]) -> Text {
        let (width, function) = (gather.bits(), self.function);
        arguments.iter().for_each(|&source| _ = self.hold(source));
        let pieces = |size: u32| {
            Vec::from_iter(
                (0..width)
                    .step_by(size as usize)
                    .map(|from| Vec::from_iter(Run::slice(gather.runs_of(arguments), from, size))),
            )
        };
        let is_vector =
            |source: &Value| self.vectors.contains(source) || function.constant(*source).is_some();
        let are_alike = arguments.iter().all(|source| is_vector(source) && function.bits(*source) == width);
        let is_half = |runs: &Vec<Run<Value>>| matches!(runs[..], [Run { source: Some(source), from: 0 | 128, .. }] if self.vectors.contains(&source));
        if pieces(128).iter().all(is_half) {
            let halves = Vec::from_iter(pieces(128).iter().map(|runs| {
                let source = runs[0].source.expect("it is a half");
                let whole = self.vector(source);
                if function.bits(source) == 128 {
                    whole
                } else {
                    self.helpers.call(format!("Half{}", runs[0].from / 128), &[whole])
                }
            }));
            return if width == 128 { halves[0].clone() } else { self.helpers.call("Both", &halves) };
        }
        if let Some(resized) = self.resized(&pieces(width / 8), width) {
            return resized;
        }
        let found = are_alike
            .then(|| {
                let parts = pieces(width / arguments.len() as u32);
                self.column(&parts)
                    .or_else(|| self.shuffled(&pieces(8), arguments))
                    .or_else(|| self.shifted(&pieces(32)))
            })
            .flatten();
        found.unwrap_or_else(|| {
            if arguments.iter().all(|&source| function.bits(source) >= 64) {
                let limbs = self.gather(gather, arguments, Type::word(width), true);
                return self.helpers.call(format!("VectorOfLimbs{}_{width}", width / 64), &[limbs]);
            }
            let lanes = Vec::from_iter(pieces(32).iter().map(|runs| self.limb(runs, 32, true)));
            self.vector_of(&lanes)
        })
    }

    /// If its eight words are the low bits of those of one vector, which are half or twice as long.
    fn resized(&mut self, words: &[Vec<Run<Value>>], width: u32) -> Option<Text> {
        let Run { source, length, .. } = words[0][0];
        let source = source.filter(|it| self.vectors.contains(it) && self.function.bits(*it) != width)?;
        let stride = self.function.bits(source) / 8;
        let is_like_first = |(at, runs): (u32, &Vec<Run<Value>>)| {
            runs[0] == Run::of(source, at * stride, length)
                && runs[1..].iter().all(|run| run.source.is_none())
        };
        (length <= 16 && (0..).zip(words).all(is_like_first)).then_some(())?;
        let (name, mask) = (if width == 256 { "Widened" } else { "Narrowed" }, (1 << length) - 1);
        let masks = if stride == 16 { mask << 16 | mask } else { mask };
        Some(self.helpers.call(name, &[self.vector(source).infix("&", &word(masks, 32))]))
    }

    /// If it is the same word of each of four or eight vectors. The other columns share the steps, which transpose them all.
    fn column(&mut self, words: &[Vec<Run<Value>>]) -> Option<Text> {
        let Run { from, length, .. } = *words[0].first()?;
        let row = |runs: &Vec<Run<Value>>| match runs[..] {
            [run] if (run.from, run.length) == (from, length) => run.source,
            _ => None,
        };
        let rows = words.iter().map(row).collect::<Option<Vec<Value>>>()?;
        (matches!((length, rows.len()), (32, 8) | (64, 4)) && from % length == 0).then_some(())?;
        let mut rows = Vec::from_iter(rows.into_iter().map(|row| self.vector(row)));
        for (stage, size) in [32, 64].into_iter().filter(|&size| size >= length).enumerate() {
            let name = format!("Interleave{size}_{}", from >> (6 - stage) & 1);
            rows = rows.chunks(2).map(|pair| self.helpers.call(&name, pair)).collect();
        }
        Some(self.helpers.call(format!("Halves{}", from / 128), &rows))
    }

    /// If each byte is zero or comes from one byte of its own half, and all have their bits moved alike.
    fn shuffled(&mut self, bytes: &[Vec<Run<Value>>], sources: &[Value]) -> Option<Text> {
        let (width, mut pattern) = (8 * bytes.len() as u32, None);
        let mut choices = vec![vec![NO_BYTE; bytes.len()]; sources.len()];
        for (at, runs) in bytes.iter().enumerate() {
            let Some(first) = runs.iter().find(|run| run.source.is_some()) else { continue };
            let (byte, within) =
                (first.from / 8, |run: &Run<Value>| Run { from: run.from % 8, ..run.map(|_| 0) });
            let is_inside = |run: &Run<Value>| {
                run.source.is_none()
                    || run.source == first.source && run.from / 8 == byte && run.from % 8 + run.length <= 8
            };
            let own: Vec<Run> = runs.iter().map(within).collect();
            if !runs.iter().all(is_inside)
                || byte as usize / 16 != at / 16
                || *pattern.get_or_insert(own.clone()) != own
            {
                return None;
            }
            choices[sources.iter().position(|&source| Some(source) == first.source)?][at] = byte as u8 % 16;
        }
        let pattern = Gather::new(pattern?).0;
        let is_whole = pattern.runs().len() == 1;
        (is_whole || width == 128).then_some(())?;
        let parts = sources.iter().zip(choices).map(|(&source, choice)| {
            let arguments = [self.vector(source), self.vector_constant(&UBig::from_le_bytes(&choice), width)];
            self.helpers.call(format!("Shuffle{width}"), &arguments)
        });
        let moved = parts.reduce(|a, b| a.infix("|", &b))?;
        let table = |shift: u32| {
            let entries =
                (0..16u8).map(|nibble| bits::low_u64(&pattern.apply(&[&(nibble << shift).into()])) as u8);
            self.vector_constant(&UBig::from_le_bytes(&Vec::from_iter(entries)), 128)
        };
        Some(if is_whole { moved } else { self.helpers.call("MapBytes", &[moved, table(0), table(4)]) })
    }

    /// If each lane is made from the same lane of the sources, and all in the same way.
    fn shifted(&mut self, lanes: &[Vec<Run<Value>>]) -> Option<Text> {
        let is_like_first = |(lane, runs): (u32, &Vec<Run<Value>>)| {
            let moved = |run: &Run<Value>| Run {
                from: run.source.map_or(run.from, |_| run.from + 32 * lane),
                ..*run
            };
            lanes[0].iter().map(moved).eq(runs.iter().copied())
        };
        let stays_inside = |run: &Run<Value>| run.source.is_none_or(|_| run.from + run.length <= 32);
        ((0..).zip(lanes).all(is_like_first) && lanes[0].iter().all(stays_inside)).then_some(())?;
        let terms = Run::positioned(lanes[0].iter().copied()).filter_map(|(position, run)| {
            let (source, count) =
                (self.vector(run.source?), Text::new(position.abs_diff(run.from).to_string()));
            let (moved, present) = match position.checked_sub(run.from) {
                Some(0) => (source, u32::MAX),
                Some(up) => (source.infix("<<", &count), u32::MAX << up),
                None => (source.infix(">>", &count), u32::MAX >> (run.from - position)),
            };
            let mask = u32::MAX >> (32 - run.length) << position;
            Some(if mask == present { moved } else { moved.infix("&", &word(mask.into(), 32)) })
        });
        terms.reduce(|a, b| a.infix("|", &b))
    }
}
