//! Which lines the cache holds. A run needs to know if a miss costs cycles, and a campaign always.

use smallvec::SmallVec;

use super::Access;
use crate::machine;

/// Least-recently-used, write-back and write-allocate. A line is known by its address over the line size.
#[derive(Clone, Debug)]
pub struct Cache {
    ways: usize,
    line_bytes: u32,
    /// Set by set, the most recently used first.
    entries: Vec<Option<Line>>,
}

#[derive(Clone, Copy, Debug)]
pub struct Line {
    pub number: u32,
    pub is_dirty: bool,
}

impl Cache {
    pub fn new(shape: machine::Cache) -> Cache {
        let entries = vec![None; (shape.bytes / shape.line_bytes) as usize];
        Cache { ways: shape.ways as usize, line_bytes: shape.line_bytes, entries }
    }

    pub fn line_of(&self, address: u32) -> u32 {
        address / self.line_bytes
    }

    pub fn bytes_of(&self, line: u32) -> std::ops::Range<u32> {
        line * self.line_bytes..(line + 1).saturating_mul(self.line_bytes)
    }

    pub fn lines_of(&self, access: &Access) -> std::ops::RangeInclusive<u32> {
        self.line_of(access.bytes.start)..=self.line_of(access.bytes.end - 1)
    }

    pub fn find(&self, line: u32) -> Option<Line> {
        self.entries[self.set(line)].iter().flatten().copied().find(|held| held.number == line)
    }

    pub fn lines(&self) -> impl Iterator<Item = Line> {
        self.entries.iter().flatten().copied()
    }

    /// How many of the lines that one bundle wants are not here.
    pub fn misses(&self, accesses: &[Access]) -> usize {
        let lines = accesses.iter().flat_map(|access| self.lines_of(access));
        let mut missing: SmallVec<[u32; 8]> = lines.filter(|&line| self.find(line).is_none()).collect();
        missing.sort();
        missing.dedup();
        missing.len()
    }

    /// Serves one bundle, the hits before the misses and each by its address, and gives the lines that had to leave.
    pub fn serve(&mut self, accesses: impl Iterator<Item = Access>) -> SmallVec<[Line; 2]> {
        let mut wanted = SmallVec::<[(bool, Line); 8]>::new();
        for access in accesses {
            let line = |number| (self.find(number).is_none(), Line { number, is_dirty: access.is_store });
            wanted.extend(self.lines_of(&access).map(line));
        }
        wanted.sort_by_key(|&(misses, line)| (misses, line.number));
        wanted.into_iter().filter_map(|(_, line)| self.touch(line)).collect()
    }

    fn touch(&mut self, mut line: Line) -> Option<Line> {
        let set = self.set(line.number);
        let set = &mut self.entries[set];
        let hit = set.iter().position(|held| held.is_some_and(|held| held.number == line.number));
        let way = hit.unwrap_or(set.len() - 1);
        let old = set[way];
        line.is_dirty |= hit.and(old).is_some_and(|old| old.is_dirty);
        set[way] = Some(line);
        set[..=way].rotate_right(1);
        old.filter(|_| hit.is_none())
    }

    fn set(&self, line: u32) -> std::ops::Range<usize> {
        let start = line as usize % (self.entries.len() / self.ways) * self.ways;
        start..start + self.ways
    }
}
