//! Joins programs that run one after another into one.

use std::mem::take;
use std::ops::Range;

use crate::asm::{Bundle, Control};
use crate::backend::{Bound, Built};
use crate::diagnostics::Span;

/// The `kernel` with stages before and after it. Their entries make one routine, and all other routines follow it.
pub fn link(before: Vec<Built>, mut kernel: Built, after: Vec<Built>) -> Built {
    let own = before.len();
    let code = Code::take(&mut kernel);
    let mut stages: Vec<Built> = before.into_iter().chain(after).collect();
    let mut parts: Vec<Code> = stages.iter_mut().map(Code::take).collect();
    let Built { program, origins, bounds, graphs, loops, .. } = &mut kernel;
    for (stage, part) in stages.into_iter().zip(&mut parts) {
        for control in part.bundles.iter_mut().filter_map(|bundle| bundle.control.as_mut()) {
            if let Control::Trap { site } | Control::TrapIf { site, .. } = control {
                *site += program.traps.len();
            }
        }
        program.traps.extend(stage.program.traps);
        program.constants.extend(stage.program.constants);
        program.spills += stage.program.spills;
        program.static_bytes = program.static_bytes.max(stage.program.static_bytes);
        origins.spread_routines.extend(stage.origins.spread_routines);
        graphs.blocks.extend(stage.graphs.blocks);
    }
    parts.insert(own, code);

    let last = parts.len() - 1;
    parts[..last].iter_mut().for_each(Code::fall_through);
    let entries = parts.iter().map(|part| part.entry.clone()).enumerate();
    let pieces: Vec<_> = entries.chain(parts.iter().map(Code::routines).enumerate()).collect();
    let starts = pieces.iter().scan(0, |end, (_, piece)| Some(std::mem::replace(end, *end + piece.len())));
    let starts: Vec<usize> = starts.collect();
    let moved = |part: usize, bundle: usize| match bundle.checked_sub(parts[part].routines().start) {
        Some(distance) => starts[parts.len() + part] + distance,
        None => starts[part] + bundle,
    };
    for bundles in loops.iter_mut().flat_map(|account| &mut account.bundles) {
        *bundles = moved(own, bundles.start)..moved(own, bundles.start) + bundles.len();
    }
    for (number, piece) in pieces {
        let part = &parts[number];
        for mut bundle in part.bundles[piece.clone()].iter().cloned() {
            bundle.target_mut().into_iter().for_each(|target| *target = moved(number, *target));
            if number < last
                && bundle.control == Some(Control::Halt)
                && graphs.machine.control.delay_slots == 0
            {
                bundle.control = Some(Control::Jump { target: starts[number + 1] });
            }
            program.bundles.push(bundle);
        }
        origins.spans.extend_from_slice(&part.spans[piece.clone()]);
        origins.exits.extend_from_slice(&part.exits[piece.clone()]);
        let within = part.bounds.iter().filter(|(bundle, _)| piece.contains(bundle));
        bounds.extend(within.map(|&(bundle, bound)| (moved(number, bundle), bound)));
    }
    let routines = parts.iter().enumerate().flat_map(|(number, part)| {
        part.labels.iter().skip(1).map(move |(bundle, label, name)| (moved(number, *bundle), label, name))
    });
    let (_, label, name) = &parts[own].labels[0];
    for (bundle, label, name) in [(0, label, name)].into_iter().chain(routines) {
        let mut label = label.clone();
        while program.labels.values().any(|taken| *taken == label) {
            label.push('_');
        }
        program.labels.insert(bundle, label);
        origins.routines.push(name.clone());
    }
    kernel
}

/// All that a program holds by the numbers of its bundles.
struct Code {
    bundles: Vec<Bundle>,
    spans: Vec<Vec<Option<Span>>>,
    exits: Vec<Span>,
    bounds: Vec<(usize, Bound)>,
    /// Where each routine starts, its label and its name.
    labels: Vec<(usize, String, String)>,
    entry: Range<usize>,
}

impl Code {
    fn take(Built { program, origins, bounds, .. }: &mut Built) -> Code {
        let labels = take(&mut program.labels).into_iter().zip(take(&mut origins.routines));
        let mut code = Code {
            bundles: take(&mut program.bundles),
            spans: take(&mut origins.spans),
            exits: take(&mut origins.exits),
            bounds: take(bounds),
            labels: labels.map(|((bundle, label), name)| (bundle, label, name)).collect(),
            entry: 0..0,
        };
        code.entry.end = code.routines().start;
        code
    }

    /// The bundles of all routines but the entry.
    fn routines(&self) -> Range<usize> {
        self.labels.get(1).map_or(self.bundles.len(), |second| second.0)..self.bundles.len()
    }

    /// A halt that ends the entry needs no jump in its place. If its bundle was added for it, that goes too.
    fn fall_through(&mut self) {
        let (last, earlier) =
            self.bundles[self.entry.clone()].split_last_mut().expect("the entry has a bundle");
        if last.control.take_if(|control| *control == Control::Halt).is_some() {
            // Within a block, an empty bundle may be waiting for a result.
            let ends_block = |bundle: &Bundle| bundle.control.as_ref().is_some_and(|it| !it.is_in_line());
            let is_added = last.instructions.is_empty() && earlier.last().is_none_or(ends_block);
            self.entry.end -= usize::from(is_added);
        }
    }
}
