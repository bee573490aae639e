//! Lays the scheduled blocks out as one program, with labels, control transfers and source comments.

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};

use super::code::Exit;
use super::schedule::Scheduled;
use crate::asm::{Bundle, Control};
use crate::diagnostics::{Sources, Span};
use crate::ir::{BlockId, Flow, FunctionId};
use crate::machine::{Machine, is_identifier};

/// Longer source lines are cut in comments.
const COMMENT_CHARACTERS: usize = 100;

#[derive(Default)]
pub struct Code {
    pub bundles: Vec<Bundle>,
    /// These two are as in [`crate::asm::Origins`].
    pub spans: Vec<Vec<Option<Span>>>,
    pub exits: Vec<Span>,
    pub labels: BTreeMap<usize, String>,
    /// The first bundle of each block that has any.
    pub starts: FxHashMap<(FunctionId, BlockId), usize>,
}

/// The kernel, which is the last routine, comes first. If it `is_linked` to other code, its halts become jumps there; so
/// with delay slots it has only one, at its end.
pub fn lay_out(routines: &[Scheduled], delay_slots: usize, is_linked: bool, sources: &Sources) -> Code {
    let mut emitter = Emitter {
        code: Code::default(),
        sources,
        delay_slots,
        positions: FxHashMap::default(),
        targets: Vec::new(),
    };
    let mut names = FxHashSet::default();
    for scheduled in routines.iter().rev() {
        let stem = label_stem(&scheduled.routine.name);
        let name = (1..)
            .map(|copy| if copy == 1 { stem.clone() } else { format!("{stem}_{copy}") })
            .find(|name| names.insert(name.clone()));
        emitter.code.labels.entry(emitter.code.bundles.len()).or_insert(name.unwrap_or_default());
        emitter.routine(scheduled, is_linked && delay_slots > 0 && emitter.code.bundles.is_empty());
    }
    for (bundle, place) in emitter.targets {
        if let Some(target) = emitter.code.bundles[bundle].target_mut() {
            *target = emitter.positions[&place];
        }
    }
    emitter.code
}

/// For operations that were scheduled on a pool of units.
pub fn choose_units(bundle: &mut Bundle, machine: &Machine) {
    for cluster in machine.cluster_ids() {
        let mut own =
            Vec::from_iter(bundle.instructions.iter_mut().filter(|it| it.group(machine).contains(cluster)));
        let mut operations = Vec::from_iter(own.iter().map(|instruction| instruction.operation));
        machine.deal_out(&mut operations);
        own.iter_mut().zip(operations).for_each(|(instruction, operation)| instruction.operation = operation);
    }
}

pub fn label_stem(name: &str) -> String {
    let stem: String =
        name.chars().map(|letter| if letter.is_ascii_alphanumeric() { letter } else { '_' }).collect();
    let stem = stem.split('_').filter(|part| !part.is_empty()).collect::<Vec<_>>().join("_");
    if is_identifier(&stem) { stem } else { format!("routine{stem}") }
}

struct Emitter<'e> {
    code: Code,
    sources: &'e Sources,
    delay_slots: usize,
    positions: FxHashMap<(FunctionId, BlockId), usize>,
    /// The bundles whose control transfers go to blocks.
    targets: Vec<(usize, (FunctionId, BlockId))>,
}

impl Emitter<'_> {
    fn routine(&mut self, scheduled: &Scheduled, has_one_halt: bool) {
        let blocks = &scheduled.routine.blocks;
        let end = BlockId::from(blocks.len());
        let onward = |block: &BlockId| match &blocks[block.index()].exit {
            Exit::Jump(edge) if scheduled.schedules[block.index()].bundles.is_empty() => Some(edge.target),
            _ => None,
        };
        // A loop of empty blocks never ends, and is left as it is.
        let resolve = |block: BlockId| {
            std::iter::successors(Some(block), onward)
                .take(blocks.len())
                .last()
                .filter(|last| onward(last).is_none())
                .unwrap_or(block)
        };
        let returns: FxHashSet<BlockId> = blocks
            .iter()
            .filter_map(|block| if let Exit::Call(_, _, next) = block.exit { Some(next) } else { None })
            .collect();
        let mut order = placement(scheduled);
        order.retain(|&block| block == BlockId(0) || returns.contains(&block) || resolve(block) == block);

        for (position, &block) in order.iter().enumerate() {
            let (place, start) = ((scheduled.id, block), self.code.bundles.len());
            self.positions.insert(place, start);
            self.block(scheduled, block);
            let next = order.get(position + 1).copied().or(Some(end));
            let jump = |emitter: &mut Self, target: BlockId| {
                if Some(target) != next {
                    emitter.end_with(Control::Jump { target: 0 }, Some((scheduled.id, target)), start);
                }
            };
            match &blocks[block.index()].exit {
                Exit::Jump(edge) => jump(self, resolve(edge.target)),
                Exit::Branch(_, _, [again, out]) if blocks[block.index()].is_repeated => {
                    self.end_with(
                        Control::EndLoop { target: 0 },
                        Some((scheduled.id, resolve(again.target))),
                        start,
                    );
                    jump(self, resolve(out.target));
                }
                Exit::Branch(_, _, edges) => {
                    let [mut taken, mut other] = edges.each_ref().map(|edge| resolve(edge.target));
                    let last = self.code.bundles.len() - 1 - self.delay_slots;
                    if let (true, Some(Control::Branch { condition, .. })) =
                        (Some(taken) == next, &mut self.code.bundles[last].control)
                    {
                        (condition.comparison, taken, other) = (condition.comparison.negated(), other, taken);
                    }
                    self.targets.push((last, (scheduled.id, taken)));
                    jump(self, other);
                }
                Exit::Call(callee, ..) => {
                    self.end_with(Control::Call { target: 0 }, Some((*callee, BlockId(0))), start)
                }
                Exit::Return(_) => self.end_with(Control::Return, None, start),
                Exit::Trap(site) => self.end_with(Control::Trap { site: *site as usize }, None, start),
                Exit::Halt if has_one_halt => jump(self, end),
                Exit::Halt => self.end_with(Control::Halt, None, start),
            }
            self.code.exits.resize(self.code.bundles.len(), blocks[block.index()].exit_span);
        }
        if has_one_halt {
            self.positions.insert((scheduled.id, end), self.code.bundles.len());
            self.end_with(Control::Halt, None, self.code.bundles.len());
            self.code.exits.push(blocks[0].exit_span);
        }
    }

    /// Each source line is shown where the block first does some of its work.
    fn block(&mut self, scheduled: &Scheduled, block: BlockId) {
        let schedule = &scheduled.schedules[block.index()];
        self.code.starts.extend(
            (!schedule.bundles.is_empty()).then_some(((scheduled.id, block), self.code.bundles.len())),
        );
        let (mut seen, mut shown) = (FxHashSet::default(), FxHashSet::default());
        for (annotated, spans) in schedule.bundles.iter().zip(&schedule.spans) {
            let new = spans.iter().filter(|&&span| self.sources.contains(span) && seen.insert(span));
            let comments = new
                .map(|&span| comment(self.sources, span))
                .filter(|comment| shown.insert(comment.clone()))
                .collect();
            let made = annotated.computations.iter().map(|computation| Some(computation.as_ref()?.span));
            self.code.spans.push(made.collect());
            self.code.bundles.push(Bundle { comments, ..annotated.bundle.clone() });
        }
    }

    /// Uses the last bundles of the block that starts at `start` if it can, for the transfer and for its delay slots.
    fn end_with(&mut self, control: Control, target: Option<(FunctionId, BlockId)>, start: usize) {
        let slots = |control: &Control| if control.is_delayed() { self.delay_slots } else { 0 };
        let bundles = &mut self.code.bundles;
        let has_ended = bundles[start..].iter().flat_map(|it| &it.control).any(|it| !it.is_in_line());
        let earliest = if has_ended {
            bundles.len()
        } else {
            start.max(bundles.len().saturating_sub(slots(&control) + 1))
        };
        let at = (earliest..bundles.len()).find(|&at| bundles[at].control.is_none()).unwrap_or(bundles.len());
        bundles.resize(at + slots(&control) + 1, Bundle::default());
        self.code.spans.resize(bundles.len(), Vec::new());
        bundles[at].control = Some(control);
        self.targets.extend(target.map(|target| (at, target)));
    }
}

fn comment(sources: &Sources, span: Span) -> String {
    let line = sources.line_number(span);
    let text: String = sources.line(span).trim().chars().take(COMMENT_CHARACTERS).collect();
    format!("{}:{line}: {text}", sources.name(span.file))
}

/// The blocks in order, each loop in one piece, and each call right before the block that it returns to.
fn placement(scheduled: &Scheduled) -> Vec<BlockId> {
    let flow: Flow = scheduled.routine.flow();
    let mut keys = vec![Vec::new(); scheduled.routine.blocks.len()];
    for (position, &block) in flow.order.iter().enumerate() {
        let enclosing = flow.innermost(block).and_then(|inner| {
            if flow.loops[inner].header == block { flow.loops[inner].parent } else { Some(inner) }
        });
        keys[block.index()] =
            enclosing.map(|outer| keys[flow.loops[outer].header.index()].clone()).unwrap_or_default();
        keys[block.index()].push(position);
    }
    let mut order = flow.order;
    order.sort_by_key(|block| &keys[block.index()]);
    order
}
