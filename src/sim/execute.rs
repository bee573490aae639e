//! The inner loop. It is compiled once for each register width, `WORD` limbs, and does not allocate.

use std::ops::Range;

use super::decode::{Cell, DecodedBundle, NARROW_SOURCES, Operands, Simulator, Step, Sum, WideOperands};
use super::{Cache, Cause, Fault, Stalls};
use crate::asm::{Control, Register};
use crate::data::{Type, Value};
use crate::machine::{Datapath, Numbers};

/// Everything about a run that changes from cycle to cycle.
#[derive(Clone, Debug)]
pub struct State {
    /// The cycles completed, but for the stalls.
    pub cycle: u64,
    pub stalls: Stalls,
    /// The bundle that issues next.
    pub bundle: usize,
    pub halted: bool,
    pub memory: Vec<u8>,
    pub bundle_counts: Vec<u64>,
    pub(super) cells: Cells,
    /// For each coming cycle, modulo the length, the results that arrive in it: a cell, then its limbs.
    pub(super) arriving: Vec<Vec<u32>>,
    /// The stores of the bundle at hand.
    pub(super) stores: Vec<Store>,
    pub(super) sequencer: Sequencer,
    /// Only if a miss costs cycles.
    pub(super) cache: Option<Cache>,
}

/// What decides, beside the code, which bundles follow.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct Sequencer {
    return_stack: Vec<usize>,
    /// The last delay slot of a transfer that is taken, and where that goes.
    pending: Option<(usize, usize)>,
    loop_count: u32,
}

#[derive(Clone, Debug)]
pub(super) struct Cells {
    /// End to end.
    pub limbs: Vec<u32>,
    pub written: Vec<bool>,
}

#[derive(Clone, Debug)]
pub(super) struct Store {
    address: usize,
    length: usize,
    bytes: [u8; 32],
}

/// A change at the end of a cycle.
pub enum Event<'a> {
    Written { register: Register, limbs: &'a [u32] },
    Stored { address: usize, bytes: &'a [u8] },
}

/// Two operands of four words.
const WIDE_SOURCES: usize = 8;

impl Simulator<'_> {
    /// The state before the first cycle, with `memory` already loaded.
    pub fn start(&self, memory: Vec<u8>) -> State {
        let word = self.machine.word_limbs();
        let mut limbs = vec![0; self.registers.len() * word];
        let mut written = vec![false; self.registers.len()];
        for &immediate in &self.immediates {
            limbs.extend(std::iter::once(immediate).chain(std::iter::repeat_n(0, word - 1)));
            written.push(true);
        }
        let longest =
            self.steps.iter().map(|step| usize::from(step.delay.unwrap_or(0)) + 1).max().unwrap_or(1);
        State {
            cycle: 0,
            bundle: 0,
            halted: false,
            memory,
            bundle_counts: vec![0; self.bundles.len()],
            cells: Cells { limbs, written },
            arriving: vec![Vec::new(); longest.next_power_of_two()],
            stores: Vec::new(),
            sequencer: Sequencer::default(),
            stalls: Stalls::default(),
            cache: (self.machine.cache.miss_cycles > 0).then(|| Cache::new(self.machine.cache)),
        }
    }

    /// Runs until the kernel halts, or `state.cycle` reaches `until`.
    pub fn advance(
        &self,
        state: &mut State,
        until: u64,
        observe: &mut impl FnMut(Event),
    ) -> Result<(), Fault> {
        let outcome = match self.machine.word_limbs() {
            1 => self.run::<1>(state, until, observe),
            2 => self.run::<2>(state, until, observe),
            4 => self.run::<4>(state, until, observe),
            _ => self.run::<8>(state, until, observe),
        };
        outcome.map_err(|stop| state.fault(self.explain(stop, state)))
    }

    fn run<const WORD: usize>(
        &self,
        state: &mut State,
        until: u64,
        observe: &mut impl FnMut(Event),
    ) -> Result<(), Stop> {
        while !state.halted && state.cycle < until {
            let bundle = &self.bundles[state.bundle];
            if bundle.may_wait {
                self.wait_for_memory(state);
            }
            for step in &self.steps[bundle.steps.clone()] {
                self.issue::<WORD>(step, state, observe)?;
            }
            // A trap's bundle completes, so its verdict waits for the writes.
            let next = self.transfer::<WORD>(bundle, state);
            self.complete::<WORD>(state, observe);
            let next = next?;
            state.bundle_counts[state.bundle] += 1;
            state.bundle = next;
            state.cycle += 1;
        }
        Ok(())
    }

    #[inline(always)]
    fn issue<const WORD: usize>(
        &self,
        step: &Step,
        state: &mut State,
        observe: &mut impl FnMut(Event),
    ) -> Result<(), Stop> {
        match step.operands {
            Operands::Narrow { sources: [a, b, c], xored, result } => {
                let sources: [[u32; WORD]; NARROW_SOURCES] = [state.read(a)?, state.read(b)?, state.read(c)?];
                let mut limbs = [0; WORD];
                step.meaning.compute(&mut self.datapath(step), WORD, sources.as_flattened(), &mut limbs);
                self.deliver(step, result, xor(limbs, state.read(xored)?), state, observe);
            }
            Operands::Wide(ref operands) => self.issue_wide::<WORD>(step, operands, state, observe)?,
            Operands::Load { address, bytes, result } => {
                let limbs = state.load::<WORD>(state.address::<WORD>(address, bytes.into())?);
                self.deliver(step, result, limbs, state, observe);
            }
            Operands::LoadSigned { address, bytes, result } => {
                let (mut limbs, above) =
                    (state.load::<WORD>(state.address::<WORD>(address, bytes.into())?), 32 - 8 * bytes);
                limbs[0] = ((limbs[0] << above) as i32 >> above) as u32;
                self.deliver(step, result, limbs, state, observe);
            }
            Operands::Guarded { guard, if_zero, ref step } => {
                if (state.read::<WORD>(guard)? == [0; WORD]) == if_zero {
                    self.issue_guarded::<WORD>(step, state, observe)?
                }
            }
            Operands::Store { address, bytes, value } => {
                state.store::<WORD>(state.address::<WORD>(address, bytes.into())?, state.read(value)?)?;
            }
            // Only registers of one limb form pairs.
            Operands::Complex { operation, sources: [a, b, c, d], results } => {
                let parts: [[u32; 1]; 4] = [state.read(a)?, state.read(b)?, state.read(c)?, state.read(d)?];
                self.deliver_pair(
                    step,
                    results,
                    operation.compute(&mut self.datapath(step), parts.as_flattened()),
                    state,
                    observe,
                );
            }
            Operands::LoadPair { address, results } => {
                self.deliver_pair(step, results, state.load(state.address::<1>(address, 8)?), state, observe);
            }
            Operands::StorePair { address, values: [first, second] } => {
                let ([first], [second]) = (state.read(first)?, state.read(second)?);
                state.store(state.address::<1>(address, 8)?, [first, second])?;
            }
        }
        Ok(())
    }

    #[inline(never)]
    fn issue_guarded<const WORD: usize>(
        &self,
        step: &Step,
        state: &mut State,
        observe: &mut impl FnMut(Event),
    ) -> Result<(), Stop> {
        self.issue::<WORD>(step, state, observe)
    }

    /// Out of line, so that the common case stays small.
    #[inline(never)]
    fn issue_wide<const WORD: usize>(
        &self,
        step: &Step,
        operands: &WideOperands,
        state: &mut State,
        observe: &mut impl FnMut(Event),
    ) -> Result<(), Stop> {
        let mut sources = [[0; WORD]; WIDE_SOURCES];
        for (limbs, &cell) in sources.iter_mut().zip(&operands.sources) {
            *limbs = state.read(cell)?;
        }
        let results = &mut [[0; WORD]; 4][..operands.results.len()];
        step.meaning.compute(
            &mut self.datapath(step),
            WORD,
            sources.as_flattened(),
            results.as_flattened_mut(),
        );
        for (limbs, &(xored, _)) in results.iter_mut().zip(&operands.results) {
            *limbs = xor(*limbs, state.read(xored)?);
        }
        for (&limbs, &(_, result)) in results.iter().zip(&operands.results) {
            self.deliver(step, result, limbs, state, observe);
        }
        Ok(())
    }

    #[inline(always)]
    fn datapath(&self, step: &Step) -> impl Datapath<Limb = u32> {
        Numbers { literal: step.literal, page: |index: usize| &self.pages[step.pages[index] as usize] }
    }

    #[inline(always)]
    fn deliver<const WORD: usize>(
        &self,
        step: &Step,
        cell: Cell,
        limbs: [u32; WORD],
        state: &mut State,
        observe: &mut impl FnMut(Event),
    ) {
        match step.delay {
            None => self.write::<WORD>(cell, &limbs, &mut state.cells, observe),
            Some(delay) => {
                let queue = state.queue(delay);
                let queue = &mut state.arriving[queue];
                queue.push(cell);
                queue.extend_from_slice(&limbs);
            }
        }
    }

    #[inline(always)]
    fn deliver_pair(
        &self,
        step: &Step,
        cells: [Cell; 2],
        limbs: [u32; 2],
        state: &mut State,
        observe: &mut impl FnMut(Event),
    ) {
        self.deliver(step, cells[0], [limbs[0]], state, observe);
        self.deliver(step, cells[1], [limbs[1]], state, observe);
    }

    #[inline(always)]
    fn write<const WORD: usize>(
        &self,
        cell: Cell,
        limbs: &[u32],
        cells: &mut Cells,
        observe: &mut impl FnMut(Event),
    ) {
        cells.limbs.as_chunks_mut::<WORD>().0[cell as usize].copy_from_slice(limbs);
        cells.written[cell as usize] = true;
        observe(Event::Written { register: self.registers[cell as usize], limbs });
    }

    /// The bundle that follows.
    #[inline(always)]
    fn transfer<const WORD: usize>(&self, bundle: &DecodedBundle, state: &mut State) -> Result<usize, Stop> {
        if let Some(control) = bundle.control
            && let Some(target) = self.target::<WORD>(control, bundle.compared, state)?
        {
            if !control.is_delayed() {
                return Ok(target);
            }
            state.sequencer.pending =
                Some((state.bundle + self.machine.control.delay_slots as usize, target));
        }
        Ok(match state.sequencer.pending.take_if(|(last, _)| *last == state.bundle) {
            Some((_, target)) => {
                state.stalls.branches += u64::from(self.machine.control.branch_cycles);
                target
            }
            None => state.bundle + 1,
        })
    }

    /// `None` if the transfer is not taken.
    #[inline(always)]
    fn target<const WORD: usize>(
        &self,
        control: &Control,
        [left, right]: [Cell; 2],
        state: &mut State,
    ) -> Result<Option<usize>, Stop> {
        if let Some(condition) = control.condition()
            && !condition.comparison.holds(&state.read::<WORD>(left)?, &state.read::<WORD>(right)?)
        {
            return Ok(None);
        }
        let Sequencer { return_stack, loop_count, .. } = &mut state.sequencer;
        Ok(match *control {
            Control::Jump { target } | Control::Branch { target, .. } => Some(target),
            Control::Call { .. } if return_stack.len() == self.machine.call_depth as usize => {
                return Err(Stop::CallsTooDeep);
            }
            Control::Call { target } => {
                return_stack.push(state.bundle + 1 + self.machine.control.delay_slots as usize);
                Some(target)
            }
            Control::Return => Some(return_stack.pop().ok_or(Stop::ReturnWithoutCall)?),
            Control::TrapIf { site, .. } | Control::Trap { site } => return Err(Stop::Trap(site as u32)),
            Control::Halt => {
                state.halted = true;
                Some(state.bundle)
            }
            Control::Loop { .. } => {
                state.sequencer.loop_count = state.read::<WORD>(left)?[0];
                None
            }
            Control::EndLoop { target } => {
                *loop_count = loop_count.wrapping_sub(1);
                (*loop_count != 0).then_some(target)
            }
        })
    }

    /// Writes the results that arrive in this cycle, and the bundle's stores.
    #[inline(always)]
    fn complete<const WORD: usize>(&self, state: &mut State, observe: &mut impl FnMut(Event)) {
        let queue = state.queue(0);
        for arrival in state.arriving[queue].chunks_exact(1 + WORD) {
            self.write::<WORD>(arrival[0], &arrival[1..], &mut state.cells, observe);
        }
        state.arriving[queue].clear();
        for Store { address, length, bytes } in &state.stores {
            state.memory[*address..][..*length].copy_from_slice(&bytes[..*length]);
            observe(Event::Stored { address: *address, bytes: &bytes[..*length] });
        }
        state.stores.clear();
    }

    fn explain(&self, stop: Stop, state: &State) -> Cause {
        match stop {
            Stop::Trap(site) => {
                let site = self.program.traps[site as usize].clone();
                let sides = site
                    .values
                    .iter()
                    .flat_map(|values| [values.left, values.right].map(|at| state.value(&values.ty, at)));
                Cause::Trap { shown: sides.collect(), kind: site.kind, position: site.position }
            }
            Stop::Unwritten(cell) => {
                Cause::Unwritten { register: self.registers[cell as usize].name(self.machine) }
            }
            Stop::OutsideMemory(address) => Cause::OutsideMemory { address, size: self.machine.memory_bytes },
            Stop::Misaligned(address) => Cause::Misaligned { address },
            Stop::StoredTwice(address) => Cause::StoredTwice { address },
            Stop::CallsTooDeep => Cause::CallsTooDeep { depth: self.machine.call_depth },
            Stop::ReturnWithoutCall => Cause::ReturnWithoutCall,
        }
    }
}

#[inline(always)]
fn xor<const WORD: usize>(a: [u32; WORD], b: [u32; WORD]) -> [u32; WORD] {
    std::array::from_fn(|limb| a[limb] ^ b[limb])
}

/// A [`Cause`] small enough to be passed around in registers.
#[derive(Clone, Copy)]
enum Stop {
    Trap(u32),
    Unwritten(Cell),
    OutsideMemory(u32),
    Misaligned(u32),
    StoredTwice(u32),
    CallsTooDeep,
    ReturnWithoutCall,
}

impl State {
    /// The value at an address that the program declares.
    pub fn value(&self, ty: &Type, address: u32) -> Value {
        let bytes = self.memory.iter().skip(address as usize).take(ty.size() as usize);
        Value { ty: ty.clone(), bytes: bytes.copied().collect() }
    }

    pub(super) fn fault(&self, cause: Cause) -> Fault {
        Fault { cause: Box::new(cause), bundle: self.bundle, cycle: self.elapsed() }
    }

    pub fn elapsed(&self) -> u64 {
        self.cycle + self.stalls.total()
    }

    #[inline(always)]
    fn queue(&self, delay: u8) -> usize {
        (self.cycle as usize).wrapping_add(delay.into()) & (self.arriving.len() - 1)
    }

    #[inline(always)]
    fn read<const WORD: usize>(&self, cell: Cell) -> Result<[u32; WORD], Stop> {
        if !self.cells.written[cell as usize] {
            return Err(Stop::Unwritten(cell));
        }
        Ok(self.cells.limbs.as_chunks().0[cell as usize])
    }

    #[inline(always)]
    fn address<const WORD: usize>(&self, sum: Sum, length: usize) -> Result<Range<usize>, Stop> {
        let scaled = self.read::<WORD>(sum.index)?[0].wrapping_mul(sum.scale);
        let address = self.read::<WORD>(sum.base)?[0].wrapping_add(scaled);
        if u64::from(address) + length as u64 > self.memory.len() as u64 {
            return Err(Stop::OutsideMemory(address));
        }
        if address as u8 & sum.unaligned != 0 {
            return Err(Stop::Misaligned(address));
        }
        Ok(address as usize..address as usize + length)
    }

    #[inline(always)]
    fn load<const WORD: usize>(&self, place: Range<usize>) -> [u32; WORD] {
        let mut limbs = [0; WORD];
        match &self.memory[place] {
            &[byte] => limbs[0] = byte.into(),
            &[low, high] => limbs[0] = u16::from_le_bytes([low, high]).into(),
            whole => limbs
                .iter_mut()
                .zip(whole.as_chunks().0)
                .for_each(|(limb, &bytes)| *limb = u32::from_le_bytes(bytes)),
        }
        limbs
    }

    #[inline(always)]
    fn store<const WORD: usize>(&mut self, place: Range<usize>, limbs: [u32; WORD]) -> Result<(), Stop> {
        let (address, length) = (place.start, place.len());
        let overlaps =
            |other: &&Store| other.address < address + length && address < other.address + other.length;
        if let Some(other) = self.stores.iter().find(overlaps) {
            return Err(Stop::StoredTwice(address.max(other.address) as u32));
        }
        let mut bytes = [0; 32];
        bytes.as_chunks_mut().0.iter_mut().zip(limbs).for_each(|(bytes, limb)| *bytes = limb.to_le_bytes());
        self.stores.push(Store { address, length, bytes });
        Ok(())
    }
}
