//! The critical path of a block: the longest chain of steps that each read a result of the one before.
//!
//! It is traced in the code as scheduled, so moves and spills count. In a block that is its own loop,
//! the chain that goes on from trip to trip is the path if it is no shorter, or if it sets the schedule bound.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use super::blocks::Block;
use super::steps::Step;
use crate::asm::assignment::Location;
use crate::backend::Cause;

/// A loop is traced through this many trips, and the middle half shows the chain that recurs.
const TRIPS: usize = 24;

#[derive(Default)]
pub struct Path {
    pub steps: BTreeSet<usize>,
    /// The sum of its latencies, for one run.
    pub cycles: f64,
}

/// One run of a step, and the longest chain that ends in it.
struct Link {
    step: usize,
    trip: usize,
    /// The cycles of the chain before it.
    start: u64,
    before: Option<usize>,
}

/// A result on its way to a location, or in it.
#[derive(Clone, Copy)]
struct Write {
    link: usize,
    latency: u32,
    arrival: usize,
}

/// Also gives each step of the block its producers, and marks those on the path.
pub fn trace(block: &Block, steps: &mut [Step]) -> Path {
    let mut path = within_run(&links(block, 1, steps), steps);
    if block.is_own_loop {
        let recurring = across_trips(&links(block, TRIPS, steps));
        if recurring.cycles >= path.cycles
            || block.bound.is_some_and(|bound| bound.cause == Cause::Recurrence)
        {
            path = recurring;
        }
    }
    path.steps.iter().for_each(|&step| steps[step].is_critical = true);
    path
}

fn links(block: &Block, trips: usize, steps: &mut [Step]) -> Vec<Link> {
    let (mut links, mut writes) = (Vec::<Link>::new(), FxHashMap::<Location, Vec<Write>>::default());
    for (trip, index) in (0..trips).flat_map(|trip| block.steps.clone().map(move |index| (trip, index))) {
        let step = &mut steps[index];
        let now = trip * block.bundles.len() + step.bundle;
        // A location keeps its old value until the new one arrives.
        let seen = |location| writes.get(location)?.iter().rev().find(|write| write.arrival <= now).copied();
        let inputs: Vec<Write> = step.reads.iter().filter_map(seen).collect();
        step.producers = inputs.iter().map(|write| links[write.link].step).collect();
        let last =
            inputs.iter().map(|write| (links[write.link].start + u64::from(write.latency), write.link)).max();
        for &(location, latency) in &step.writes {
            let write = Write { link: links.len(), latency, arrival: now + latency as usize };
            writes.entry(location).or_default().push(write);
        }
        links.push(Link {
            step: index,
            trip,
            start: last.map_or(0, |last| last.0),
            before: last.map(|last| last.1),
        });
    }

    links
}

fn within_run(links: &[Link], steps: &[Step]) -> Path {
    let end = |link: &Link| link.start + u64::from(steps[link.step].latency());
    let last = links.iter().max_by_key(|link| end(link));
    Path { steps: chain(links, last).map(|link| link.step).collect(), cycles: last.map_or(0, end) as f64 }
}

fn across_trips(links: &[Link]) -> Path {
    let (middle, last) = (TRIPS / 4..TRIPS * 3 / 4, links.iter().max_by_key(|link| link.start));
    let start_of =
        |trip| chain(links, last).take_while(|link| link.trip >= trip).last().map_or(0, |link| link.start);
    Path {
        steps: chain(links, last).filter(|link| middle.contains(&link.trip)).map(|link| link.step).collect(),
        cycles: start_of(middle.end).saturating_sub(start_of(middle.start)) as f64 / middle.len() as f64,
    }
}

/// From its end.
fn chain<'l>(links: &'l [Link], last: Option<&'l Link>) -> impl Iterator<Item = &'l Link> {
    std::iter::successors(last, |link| Some(&links[link.before?]))
}
