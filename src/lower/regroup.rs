//! Packing and unpacking: the same bits, cut into words of another width.

use super::lowerer::Lowerer;
use crate::data;
use crate::ir::{Builder, Run, Type, Value};

/// One side of a regrouping: a word, or a pointer to an array of words.
#[derive(Clone, Copy)]
struct Side {
    width: u32,
    is_array: bool,
}

impl Side {
    fn of(ty: &data::Type) -> Side {
        match ty {
            data::Type::Array(element, _) => Side { is_array: true, ..Side::of(element) },
            word => Side { width: word.bits().unwrap_or(0), is_array: false },
        }
    }
}

impl Lowerer<'_> {
    /// `types` are those of `source` and of the result.
    pub(super) fn regroup(
        &mut self,
        source: Value,
        types: [&data::Type; 2],
        big_endian: bool,
        into: Option<Value>,
    ) -> Option<Value> {
        let [from, to] = types.map(Side::of);
        // A group is the shortest stretch of bits that both widths divide.
        let inputs = (1..).find(|count| (count * from.width).is_multiple_of(to.width)).unwrap_or(to.width);
        let outputs = inputs * from.width / to.width;
        let groups = (types[0].scalar_count() / u64::from(inputs)) as u32;
        let mut packed = None;
        self.each_index(groups, (inputs + outputs).div_ceil(2).into(), &mut |this, group| {
            let mut words = vec![source];
            if from.is_array {
                let pointers = this.group(source, group, inputs, from.width);
                words =
                    pointers.into_iter().map(|pointer| this.load(pointer, Type::word(from.width))).collect();
            }
            let mut words = this.recut(words, to.width, big_endian);
            match into {
                Some(into) => this
                    .group(into, group, outputs, to.width)
                    .into_iter()
                    .zip(words)
                    .for_each(|(to, word)| this.store(to, word)),
                None => packed = words.pop(),
            }
        });
        packed
    }

    /// Pointers to the `count` words of one group.
    fn group(&mut self, array: Value, group: Value, count: u32, width: u32) -> Vec<Value> {
        let size = data::Type::scalar_size(width);
        let first = self.element(array, group, (count * size).into());
        (0..count).map(|position| self.offset(first, position * size)).collect()
    }

    fn recut(&mut self, mut words: Vec<Value>, width: u32, big_endian: bool) -> Vec<Value> {
        if big_endian {
            words.reverse();
        }
        let runs: Vec<_> = words.iter().map(|&word| Run::of(word, 0, self.bits(word))).collect();
        let count = runs.iter().map(|run| run.length).sum::<u32>() / width;
        let position = |index: u32| width * if big_endian { count - 1 - index } else { index };
        (0..count)
            .map(|index| self.gather(Run::slice(runs.iter().copied(), position(index), width)))
            .collect()
    }
}
