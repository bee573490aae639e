//! Parts the faults in cache and memory into classes with one outcome each, as the fault-free run goes by.

use rustc_hash::FxHashMap;

use super::Site;
use super::blame::Blame;
use crate::sim::Access;
use crate::sim::Cache;

/// The faults in one place, over some cycles, that do the same as the one at `cycle`.
#[derive(Clone, Copy)]
pub struct Class {
    pub cycle: u32,
    pub place: u32,
    pub cycles: u32,
    pub blame: Blame,
    /// Whether it is in a lone copy of an argument before the first read, or of an output after the last write.
    pub is_boundary: bool,
}

pub struct ByteClasses {
    site: Site,
    cache: Cache,
    /// For each line, the first cycle whose faults are not yet accounted for.
    lines: FxHashMap<u32, u32>,
    /// The same for each byte in the cache, where it is later.
    bytes: FxHashMap<u32, u32>,
    /// The faults in memory that have been fetched and not yet read: one's cycle, and how many cycles in all.
    fetched: FxHashMap<u32, (u32, u32)>,
    pub classes: Vec<Class>,
}

impl ByteClasses {
    pub fn new(site: Site, cache: Cache) -> Self {
        let (lines, bytes, fetched, classes) = Default::default();
        ByteClasses { site, cache, lines, bytes, fetched, classes }
    }

    /// `blame` is given a byte, and the number of the access that reads it.
    pub fn serve(&mut self, cycle: u32, accesses: &[Access], blame: impl Fn(u32, Option<usize>) -> Blame) {
        for line in accesses.iter().flat_map(|access| self.cache.lines_of(access)).collect::<Vec<_>>() {
            if self.cache.find(line).is_none() {
                self.fetch(line, cycle);
            }
        }
        for is_store in [false, true] {
            for (number, access) in
                accesses.iter().enumerate().filter(|(_, access)| access.is_store == is_store)
            {
                for address in access.bytes.clone() {
                    let open = self.close(address, cycle).filter(|_| !is_store);
                    self.add(open, address, || blame(address, Some(number)));
                }
            }
        }
        for line in self.cache.serve(accesses.iter().cloned()).into_iter().filter(|line| line.is_dirty) {
            // The write-back takes the cache's faults to memory, and wipes out memory's own.
            for address in
                self.cache.bytes_of(line.number).filter(|_| self.site == Site::Cache).collect::<Vec<_>>()
            {
                let open = self.close(address, cycle);
                self.add(open, address, || blame(address, None));
            }
            self.lines.insert(line.number, cycle + 1);
        }
    }

    /// After the `last` cycle the cache is written back, and the outputs are read from memory.
    pub fn finish(&mut self, last: u32, outputs: &[u32], blame: impl Fn(u32) -> Blame) {
        let dirty: Vec<u32> =
            self.cache.lines().filter(|line| line.is_dirty).map(|line| line.number).collect();
        for &address in outputs {
            let line = self.cache.line_of(address);
            if !dirty.contains(&line) {
                self.fetch(line, last);
            }
            let open = self.close(address, last);
            self.add(open, address, || blame(address));
        }
    }

    fn fetch(&mut self, line: u32, cycle: u32) {
        let cycles = cycle + 1 - self.lines.insert(line, cycle + 1).unwrap_or(0);
        for address in self.cache.bytes_of(line).filter(|_| self.site == Site::Memory && cycles > 0) {
            self.fetched.entry(address).or_insert((cycle, 0)).1 += cycles;
        }
    }

    /// Ends the class that an access in this cycle would see: the cycle of one of its faults, and their count.
    fn close(&mut self, address: u32, cycle: u32) -> Option<(u32, u32)> {
        if self.site == Site::Memory {
            return self.fetched.remove(&address);
        }
        let since =
            self.bytes.insert(address, cycle + 1).unwrap_or(0).max(self.lines[&self.cache.line_of(address)]);
        (since <= cycle).then(|| (cycle, cycle + 1 - since))
    }

    fn add(&mut self, open: Option<(u32, u32)>, place: u32, blame: impl FnOnce() -> Blame) {
        let class = |(cycle, cycles)| Class { cycle, place, cycles, blame: blame(), is_boundary: false };
        self.classes.extend(open.map(class));
    }
}
