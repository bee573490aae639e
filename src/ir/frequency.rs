//! The one guess at how often each block runs.

use super::module::Module;
use super::{BlockId, Flow, Op};

const TRIPS: f64 = 8.0;
const DEEPEST: i32 = 12;

impl Flow {
    /// For each call of its function.
    pub fn frequency(&self, block: BlockId) -> f64 {
        TRIPS.powi(DEEPEST.min(self.depth(block) as i32))
    }

    /// The same for each block, given better guesses at the `trips` of some loops, by their headers.
    pub fn frequencies(&self, trips: impl Fn(BlockId) -> Option<u32>) -> Vec<f64> {
        let mut runs = vec![1.0; self.block_count()];
        for shape in &self.loops {
            let often = f64::min(
                runs[shape.header.index()] * trips(shape.header).map_or(TRIPS, f64::from),
                TRIPS.powi(DEEPEST),
            );
            shape.blocks.iter().for_each(|block| runs[block.index()] = often);
        }
        runs
    }
}

impl Module {
    /// For each run of the kernel: by function, then by block; empty for a function that the entry does not reach.
    pub fn frequencies(&self) -> Vec<Vec<f64>> {
        let (mut calls, mut runs) = (vec![0.0; self.functions.len()], vec![Vec::new(); self.functions.len()]);
        calls[self.entry.index()] = 1.0;
        for id in self.callees_first().into_iter().rev() {
            let (function, called) = (self.function(id), f64::min(calls[id.index()], TRIPS.powi(DEEPEST)));
            let flow = Flow::of(function);
            for block in function.block_ids() {
                let often = called * flow.frequency(block);
                runs[id.index()].push(often);
                for &value in &function[block].body {
                    if let Op::Call(callee) = function[value].op {
                        calls[callee.index()] += often;
                    }
                }
            }
        }
        runs
    }
}
