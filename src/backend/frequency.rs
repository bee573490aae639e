//! A guess at how often each block runs.

use crate::ir::{Flow, Module, Op};

const TRIPS: f64 = 8.0;
const DEEPEST: u32 = 12;

/// How often a block runs for each call of its function.
pub fn at_depth(loop_depth: u32) -> f64 {
    TRIPS.powi(loop_depth.min(DEEPEST) as i32)
}

/// By function, then by block; empty for a function that the entry does not reach.
pub fn of_blocks(module: &Module) -> Vec<Vec<f64>> {
    let mut calls = vec![0.0; module.functions.len()];
    let mut runs = vec![Vec::new(); module.functions.len()];
    calls[module.entry.index()] = 1.0;
    for id in module.callees_first().into_iter().rev() {
        let (function, called) = (module.function(id), f64::min(calls[id.index()], at_depth(DEEPEST)));
        let flow = Flow::of(function);
        for block in function.block_ids() {
            let often = called * at_depth(flow.depth(block));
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
