//! Keeps track of where bits come from: shifts, masks and joins all become one kind of instruction.

use dashu_int::UBig;
use smallvec::SmallVec;

use super::Simplifier;
use crate::data::bits;
use crate::ir::{Builder, Gather, Op, Run, Type, Value};

pub type Runs = SmallVec<[Run<Value>; 4]>;

impl Simplifier<'_> {
    pub(super) fn emit_gather(&mut self, runs: Runs) -> Value {
        let runs = self.look_through_gathers(runs);
        let width = runs.iter().map(|run| run.length).sum();
        let ty = Type::word(width);

        // All constant bits come from one constant, in place.
        let mut fixed = UBig::ZERO;
        for (position, run) in Run::positioned(runs.iter().copied()) {
            if let Some(constant) = run.source.and_then(|source| self.function.constant(source)) {
                fixed |= bits::extract(constant, run.from, run.length) << position as usize;
            }
        }
        let fixed = (!fixed.is_zero()).then(|| self.constant(ty, fixed));
        let (gather, arguments) =
            Gather::new(Run::positioned(runs).map(|(position, run)| match run.source {
                Some(source) if bits::extract(self.possible(source), run.from, run.length).is_zero() => {
                    Run::zeros(run.length)
                }
                Some(source) if self.function.constant(source).is_some() => {
                    Run { source: fixed, from: position, ..run }
                }
                _ => run,
            }));
        match arguments[..] {
            [] => self.constant(ty, 0u8),
            [only]
                if self.bits(only) == width && gather.is_in_place() && self.keeps_all_of(&gather, only) =>
            {
                only
            }
            _ => self.share(Op::Gather(gather), &arguments, ty),
        }
    }

    /// `value` with the bits of `mask` kept, and the others taken from `rest` or cleared.
    pub(super) fn blend(&mut self, value: Value, mask: &UBig, rest: Option<Value>) -> Value {
        let runs = bits::runs(mask, self.bits(value)).map(|(from, length, kept)| match (kept, rest) {
            (true, _) => Run::of(value, from, length),
            (false, Some(rest)) => Run::of(rest, from, length),
            (false, None) => Run::zeros(length),
        });
        self.emit_gather(runs.collect())
    }

    fn keeps_all_of(&self, gather: &Gather, source: Value) -> bool {
        gather.apply(&[self.possible(source)]) == *self.possible(source)
    }

    /// Takes bits from the sources of a source where that makes the rearrangement no more intricate:
    /// a rotation of four joined bytes is better left a rotation.
    fn look_through_gathers(&self, runs: Runs) -> Runs {
        let is_gather = |value: Value| matches!(self.function[value].op, Op::Gather(_));
        if !runs.iter().any(|run| run.source.is_some_and(is_gather)) {
            return runs;
        }
        let (outer, sources) = Gather::new(runs.iter().copied());
        let open =
            |chosen: &dyn Fn(Value) -> bool| -> Runs {
                runs.iter()
                    .flat_map(|&run| {
                        if run.source.is_some_and(chosen) { self.function.origins(run) } else { vec![run] }
                    })
                    .collect()
            };
        let all = open(&is_gather);
        let (flat, flat_sources) = Gather::new(all.iter().copied());
        // Whether other rounds share an intricate one is for `fuse_gathers` to see.
        if outer.is_intricate() && flat.is_intricate() && flat_sources.len() >= sources.len() {
            return runs;
        }
        if flat.pieces() <= outer.pieces() && flat_sources.len() <= sources.len() {
            return all;
        }
        let splits = |run: &&Run<Value>| {
            self.function.origins(**run).iter().filter(|part| part.source.is_some()).count() > 1
        };
        let intricate: Vec<Value> = runs.iter().filter(splits).filter_map(|run| run.source).collect();
        let is_wider = |source: Value| self.bits(source) > outer.bits();
        open(&|source| {
            !intricate.contains(&source) && (self.function[source].arguments.len() == 1 || is_wider(source))
        })
    }
}
