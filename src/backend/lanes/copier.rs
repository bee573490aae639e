//! Repeats a routine's nodes for each lane, and points each lane's accesses at its own bank.

use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

use super::widths::{Interfaces, Widths};
use crate::asm::Lanes;
use crate::backend::catalog::Opcode;
use crate::backend::code::{Access, Action, Addressing, Exit, Node, Rematerialisation, Routine, Temp, Word};
use crate::backend::select::Selected;
use crate::diagnostics::Span;
use crate::ir::{Checkpoint, Value};
use crate::machine::{self, Meaning};
use crate::protect::Redundancy;

pub struct Copier<'c, 'm> {
    pub routine: &'c mut Routine,
    pub selected: &'c mut Selected<'m>,
    pub redundancy: &'c Redundancy,
    pub widths: &'c Widths,
    banks: Lanes,
    is_copied: &'c dyn Fn(Value) -> bool,
    /// The lanes that get nodes of their own: under a mirror, only the first.
    pub written: u32,
    /// Lane `l` of temp `t` is temp `l * originals + t`.
    originals: u32,
    /// The new nodes of the block at hand, and its votes.
    pub nodes: Vec<Node>,
    pub votes: FxHashMap<(Word, u32), Word>,
    pub span: Span,
    /// Under a mirror, the address of the lane's bank.
    bank_address: Option<Temp>,
    /// Bases of addresses, moved to a bank, and for each base the nodes that must follow its definition.
    moved: FxHashMap<(Temp, u32), Temp>,
    followers: FxHashMap<Temp, Vec<Node>>,
}

impl<'c, 'm> Copier<'c, 'm> {
    pub fn new(
        routine: &'c mut Routine,
        selected: &'c mut Selected<'m>,
        redundancy: &'c Redundancy,
        banks: Lanes,
        widths: &'c Widths,
        is_copied: &'c dyn Fn(Value) -> bool,
    ) -> Self {
        let (written, originals) =
            (if banks.offset_at.is_some() { 1 } else { redundancy.lanes.into() }, routine.temps);
        routine.temps *= written;
        let bank_address = banks.offset_at.map(|_| routine.new_temp());
        let (nodes, votes, span, moved, followers) = Default::default();
        Copier {
            routine,
            selected,
            redundancy,
            widths,
            banks,
            is_copied,
            written,
            originals,
            nodes,
            votes,
            span,
            bank_address,
            moved,
            followers,
        }
    }

    pub fn run(mut self, callees: &Interfaces) {
        self.copy_temps();
        let receivers: Vec<Vec<bool>> = (self.routine.blocks.iter())
            .map(|block| block.parameters.iter().map(|&temp| self.widths.has(temp)).collect())
            .collect();
        for index in 0..self.routine.blocks.len() {
            let mut block = std::mem::take(&mut self.routine.blocks[index]);
            let parameters: Vec<Word> = block.parameters.iter().copied().map(Word::Temp).collect();
            block.parameters = self
                .pass(&parameters, &receivers[index], false)
                .iter()
                .filter_map(|word| word.temp())
                .collect();
            block.nodes.iter().for_each(|node| self.copy_node(node));
            self.span = block.exit_span;
            for edge in block.exit.edges_mut() {
                edge.arguments = self.pass(&edge.arguments, &receivers[edge.target.index()], false);
            }
            match &mut block.exit {
                Exit::Call(callee, words, _) => {
                    *words = self.pass(words, &callees[callee].parameters, self.checks_at(Checkpoint::Call))
                }
                Exit::Return(words) => *words = self.pass(words, &self.widths.interface.results, false),
                _ => {}
            }
            block.nodes = std::mem::take(&mut self.nodes);
            self.votes.clear();
            self.routine.blocks[index] = block;
        }
        self.guard_branches();
        self.place_followers();
    }

    /// A word as one lane sees it. All lanes read the same one if it is not protected.
    pub fn lane(&self, word: Word, lane: u32) -> Word {
        match word {
            Word::Temp(temp) => Word::Temp(self.temp(temp, lane)),
            Word::Imaginary(temp) => Word::Imaginary(self.temp(temp, lane)),
            Word::Immediate(_) => word,
        }
    }

    fn temp(&self, temp: Temp, lane: u32) -> Temp {
        if self.widths.has(temp) { Temp(lane % self.written * self.originals + temp.0) } else { temp }
    }

    pub fn compute(&mut self, opcode: Opcode, sources: &[Word], result: Temp) -> Word {
        let (action, results) = (Action::Compute(opcode), smallvec![result]);
        self.nodes.push(Node { action, sources: sources.into(), results, span: self.span, planned: None });
        Word::Temp(result)
    }

    fn copy_temps(&mut self) {
        // Lanes take turns along the clusters, since like units tend to be neighbours.
        let (machine, count) = (self.selected.catalog.machine, self.written as usize);
        let are_parted = self.banks.count > 1 && count > 1 && machine.clusters.len().is_multiple_of(count);
        for temp in (0..self.originals).map(Temp).filter(|&temp| self.widths.has(temp)) {
            for lane in 0..self.written {
                let copy = self.temp(temp, lane);
                let clusters = machine.cluster_ids().skip(lane as usize).step_by(count);
                self.routine.clusters.extend(are_parted.then(|| (copy, clusters.collect())));
                self.routine
                    .turns
                    .extend((!are_parted && self.banks.count > 1 && count > 1).then_some((copy, lane as u8)));
                self.routine.pairs.extend(self.routine.pairs.contains(&temp).then_some(copy));
                let constant = self.routine.constants.get(&temp).map(|&constant| match constant {
                    Rematerialisation::Load(address) => {
                        Rematerialisation::Load(address.wrapping_add(lane * self.banks.stride))
                    }
                    Rematerialisation::Immediate(_) => constant,
                });
                self.routine.constants.extend(constant.map(|constant| (copy, constant)));
            }
        }
    }

    /// The words for receivers, some of which take every lane. A spread loop is given them once a cluster.
    fn pass(&mut self, words: &[Word], receivers: &[bool], is_checked: bool) -> Vec<Word> {
        let mut passed = Vec::new();
        for (&word, &is_wide) in words.iter().zip(receivers.iter().cycle()) {
            let lanes = self.lanes_of(word, is_checked);
            passed.extend(&lanes[..if is_wide { lanes.len() } else { 1 }]);
        }
        passed
    }

    fn copy_node(&mut self, node: &Node) {
        self.span = node.span;
        let is_wide = if node.results.is_empty() {
            node.temps().any(|temp| self.widths.has(temp))
        } else {
            self.widths.has(node.results[0])
        };
        match node.action {
            Action::Check(comparison, site, _) if is_wide => self.copy_check(comparison, site, &node.sources),
            Action::Access(opcode, access) => self.copy_access(node, opcode, access, is_wide),
            _ => {
                for lane in 0..if is_wide { self.written } else { 1 } {
                    let sources = node.sources.iter().map(|&word| self.lane(word, lane)).collect();
                    let results = node.results.iter().map(|&temp| self.temp(temp, lane)).collect();
                    self.nodes.push(Node { sources, results, ..node.clone() });
                }
            }
        }
    }

    fn copy_access(&mut self, node: &Node, opcode: Opcode, access: Access, is_wide: bool) {
        let is_store = node.results.is_empty();
        let is_copied =
            access.place.map_or(self.banks.count > 1, |(address, _)| (self.is_copied)(address.root));
        let is_checked = access.place.is_some()
            && self.checks_at(if is_store { Checkpoint::Store } else { Checkpoint::Load });
        // A lane that is outvoted goes on running, so its addresses must not stray.
        let repairs_address = self.repairs() && (is_checked || self.redundancy.checkpoints.is_none());
        let sources = node.sources.iter().enumerate().map(|(position, &word)| {
            let is_address = !is_store || position > 0;
            self.lanes_of(word, is_store && (is_checked || !is_copied) || is_address && repairs_address)
        });
        let sources: SmallVec<[_; 3]> = sources.collect();
        let count = if is_store && is_copied || !is_store && is_wide { self.written } else { 1 };
        let mut loaded = Vec::new();
        for lane in 0..count {
            let mut sources: SmallVec<[Word; 4]> = sources.iter().map(|lanes| lanes[lane as usize]).collect();
            let access = self.in_bank(access, &mut sources, if is_copied { lane } else { 0 });
            let results = node.results.iter().map(|&temp| match is_checked && is_wide && self.repairs() {
                true => self.routine.new_temp_or_pair(self.routine.pairs.contains(&temp)),
                false => self.temp(temp, lane),
            });
            let results: SmallVec<[Temp; 2]> = results.collect();
            loaded.extend(results.iter().copied().map(Word::Temp));
            self.nodes.push(Node {
                action: Action::Access(opcode, access),
                sources,
                results,
                span: node.span,
                planned: None,
            });
        }
        if let Some(&result) = node.results.first().filter(|_| is_checked && is_wide) {
            match self.repairs() {
                true => (0..count).for_each(|lane| _ = self.vote(&loaded, lane, self.temp(result, lane))),
                false => self.compare(loaded[0], loaded[1]),
            }
        }
    }

    fn in_bank(&mut self, mut access: Access, sources: &mut [Word], bank: u32) -> Access {
        let offset = bank * self.banks.stride;
        let from_end = match &mut access.addressing {
            Addressing::Indexed { .. } => Some(2),
            Addressing::Offset(_) if self.bank_address.is_some() => Some(1),
            Addressing::Absolute(constant) | Addressing::Offset(constant) => {
                *constant = constant.wrapping_add(offset);
                None
            }
        };
        if let Some(from_end) = from_end.filter(|_| bank > 0 || self.bank_address.is_some()) {
            let base = &mut sources[sources.len() - from_end];
            *base = Word::Temp(self.move_base(base.temp().expect("constants have been placed"), offset));
        }
        // The banks do not overlap, which is all that a root says from here on.
        if let Some((address, _)) = &mut access.place {
            address.root = Value(address.root.0 * self.written + bank);
        }
        access
    }

    /// The sum is made where the base is, which is often outside the loop.
    fn move_base(&mut self, base: Temp, offset: u32) -> Temp {
        *self.moved.entry((base, offset)).or_insert_with(|| {
            let (moved, add) = (self.routine.new_temp(), Meaning::Add(machine::Span::Words(1)));
            let (meaning, sources) = match (self.routine.constants.get(&base).copied(), self.bank_address) {
                (Some(Rematerialisation::Immediate(start)), Some(bank)) => {
                    (add, smallvec![Word::Temp(bank), Word::Immediate(start)])
                }
                (_, Some(bank)) => (add, smallvec![Word::Temp(base), Word::Temp(bank)]),
                (Some(Rematerialisation::Immediate(start)), None) => {
                    self.routine
                        .constants
                        .insert(moved, Rematerialisation::Immediate(start.wrapping_add(offset)));
                    (Meaning::Move, smallvec![Word::Immediate(start.wrapping_add(offset))])
                }
                (_, None) => (add, smallvec![Word::Temp(base), Word::Immediate(offset)]),
            };
            let action = Action::Compute(self.selected.catalog.required(meaning).into());
            let node = Node { action, sources, results: smallvec![moved], span: self.span, planned: None };
            self.followers.entry(base).or_default().push(node);
            moved
        })
    }

    fn place_followers(&mut self) {
        for block in &mut self.routine.blocks {
            let mut after = |temps: &[Temp]| -> Vec<Node> {
                temps.iter().filter_map(|temp| self.followers.remove(temp)).flatten().collect()
            };
            for node in std::mem::replace(&mut block.nodes, after(&block.parameters)) {
                let followers = after(&node.results);
                block.nodes.extend([node].into_iter().chain(followers));
            }
        }
        if let (Some(temp), Some(address)) = (self.bank_address, self.banks.offset_at) {
            let access =
                Access { addressing: Addressing::Absolute(address), place: None, stride: None, guard: None };
            let action = Action::Access(self.selected.catalog.load(false).into(), access);
            let entry = &mut self.routine.blocks[0];
            entry.nodes.insert(
                0,
                Node {
                    action,
                    sources: smallvec![],
                    results: smallvec![temp],
                    span: entry.exit_span,
                    planned: None,
                },
            );
            self.routine.constants.insert(temp, Rematerialisation::Load(address));
        }
    }
}
