//! An assembly program as data. Its ids refer to the [`Machine`] that it was built or parsed for.

use std::collections::BTreeMap;

use smallvec::SmallVec;

use super::{Lanes, MachineRecord};
use crate::data::{Signature, TrapKind, Type};
use crate::machine::{ClusterId, Comparison, FileId, Group, Machine, OperationId, Page, UnitId};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Program {
    pub built_for: MachineRecord,
    pub signature: Signature,
    /// Where each parameter of the signature lies. A slice has a 32-bit address and a 32-bit length there.
    pub parameter_addresses: Vec<u32>,
    /// Of no account if the result has no bytes.
    pub result_address: u32,
    /// The end of static memory. The loader puts the elements of slices after it.
    pub static_bytes: u32,
    /// The loader puts the constants in the bank of each.
    pub lanes: Lanes,
    pub constants: Vec<Constant>,
    pub pages: BTreeMap<PageSlot, Page>,
    pub traps: Vec<TrapSite>,
    pub spills: u32,
    /// Distinct identifiers for some bundles. The printer names the other targets itself.
    pub labels: BTreeMap<usize, String>,
    /// The kernel starts at the first.
    pub bundles: Vec<Bundle>,
}

/// Bytes that are in memory before the first cycle. All other memory starts as zeros.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Constant {
    pub address: u32,
    pub bytes: Vec<u8>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct PageSlot {
    pub cluster: ClusterId,
    pub unit: UnitId,
    pub number: u8,
}

/// What a trap means, and where in the source it comes from.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct TrapSite {
    pub kind: TrapKind,
    pub position: Option<SourcePosition>,
    pub values: Option<ComparedValues>,
}

/// Lines and columns count from 1, and columns count characters.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct SourcePosition {
    pub file: String,
    pub line: u32,
    pub column: u32,
}

/// Where the two sides of a failed `assert_eq` lie once the trapping bundle has completed.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct ComparedValues {
    pub ty: Type,
    pub left: u32,
    pub right: u32,
}

/// What issues in one cycle; it may be nothing.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Bundle {
    pub instructions: Vec<Instruction>,
    pub control: Option<Control>,
    /// Lines of text that are printed above it.
    pub comments: Vec<String>,
}

impl Bundle {
    /// The bundle that it jumps to, branches to or calls.
    pub fn target_mut(&mut self) -> Option<&mut usize> {
        match self.control.as_mut()? {
            Control::Jump { target }
            | Control::Branch { target, .. }
            | Control::Call { target }
            | Control::EndLoop { target } => Some(target),
            _ => None,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Instruction {
    pub operation: OperationId,
    /// The first of the clusters that it takes.
    pub cluster: ClusterId,
    /// Least significant first.
    pub results: Registers,
    /// One for each of the operation's sources.
    pub sources: SmallVec<[Source; 3]>,
    /// A truth table or a byte number, if the meaning has one.
    pub literal: Option<u8>,
    /// For a configured operation, the page in each of its clusters; otherwise empty.
    pub pages: SmallVec<[u8; 4]>,
    pub address: Option<Address>,
    pub guard: Option<Guard>,
}

/// An instruction with a guard has an effect only if this register is zero, or only if it is not.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Guard {
    pub register: Register,
    pub if_zero: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Register {
    pub cluster: ClusterId,
    pub file: FileId,
    pub number: u16,
}

pub type Registers = SmallVec<[Register; 4]>;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Source {
    /// Least significant first.
    Registers(Registers),
    /// Zero-extended to the whole source.
    Immediate(u32),
}

/// The low 32 bits of its registers count, and the sum wraps.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Address {
    Absolute(u32),
    Offset {
        base: Register,
        offset: u32,
    },
    Indexed {
        base: Register,
        index: Register,
        scale: u8,
    },
    /// The address is `base`, which the next bundle sees with `step` added.
    PostIncrement {
        base: Register,
        step: u32,
    },
}

/// Targets are indices of bundles, and sites are indices of [`Program::traps`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Control {
    Jump {
        target: usize,
    },
    /// Falls through unless the condition holds.
    Branch {
        condition: Condition,
        target: usize,
    },
    Call {
        target: usize,
    },
    Return,
    TrapIf {
        condition: Condition,
        site: usize,
    },
    Trap {
        site: usize,
    },
    Halt,
    /// Sets the hardware loop's counter.
    Loop {
        count: Source,
    },
    /// Takes 1 from that counter, and goes to the target unless that leaves 0. It has no stall and no delay slots.
    EndLoop {
        target: usize,
    },
}

/// Compares whole registers. Each side is one word, and at most one is an immediate.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Condition {
    pub comparison: Comparison,
    pub left: Source,
    pub right: Source,
}

impl Program {
    /// Control transfers count as instructions, and a SIMD instruction counts once.
    pub fn instruction_count(&self, machine: &Machine) -> usize {
        self.bundles
            .iter()
            .map(|bundle| bundle.issues(machine).len() + usize::from(bundle.control.is_some()))
            .sum()
    }

    /// The control transfer, if any, that decides what follows a bundle: its own, or the one whose last delay slot it is.
    pub fn transfer_after(&self, bundle: usize, machine: &Machine) -> Option<&Control> {
        let control = |bundle: usize| self.bundles[bundle].control.as_ref().filter(|it| !it.is_in_line());
        let delayed = bundle.checked_sub(machine.control.delay_slots as usize).and_then(control);
        delayed.filter(|it| it.is_delayed()).or(control(bundle).filter(|it| !it.is_delayed()))
    }

    pub fn constant_bytes(&self) -> usize {
        self.constants.iter().map(|constant| constant.bytes.len()).sum()
    }

    /// Each content, with all the slots that hold it.
    pub fn distinct_pages(&self) -> Vec<(&Page, Vec<PageSlot>)> {
        let mut distinct: Vec<(&Page, Vec<PageSlot>)> = Vec::new();
        for (&slot, page) in &self.pages {
            match distinct.iter_mut().find(|(known, _)| *known == page) {
                Some((_, slots)) => slots.push(slot),
                None => distinct.push((page, vec![slot])),
            }
        }
        distinct
    }

    pub fn page_bytes(&self) -> usize {
        self.pages.values().map(Page::size_in_bytes).sum()
    }
}

impl Instruction {
    pub fn group(&self, machine: &Machine) -> Group {
        Group { first: self.cluster, words: machine[self.operation].words }
    }

    /// The registers of its sources, then those of its address, then its guard.
    pub fn reads(&self) -> impl Iterator<Item = Register> {
        let sources = self.sources.iter().flat_map(Source::registers).copied();
        sources
            .chain(self.address.into_iter().flat_map(Address::registers))
            .chain(self.guard.map(|guard| guard.register))
    }

    /// Its results, then the address register that it increments.
    pub fn writes(&self) -> impl Iterator<Item = Register> {
        self.results.iter().copied().chain(self.increment().map(|(base, _)| base))
    }

    /// Whether the guards let at most one of the two have an effect.
    pub fn excludes(&self, other: &Instruction) -> bool {
        self.guard.zip(other.guard).is_some_and(|(a, b)| a.register == b.register && a.if_zero != b.if_zero)
    }

    /// The register and the step of a post-increment.
    pub fn increment(&self) -> Option<(Register, u32)> {
        match self.address? {
            Address::PostIncrement { base, step } => Some((base, step)),
            _ => None,
        }
    }

    pub fn page_slots(&self, machine: &Machine) -> impl Iterator<Item = PageSlot> {
        let unit = machine[self.operation].unit;
        self.group(machine).clusters().zip(&self.pages).map(move |(cluster, &number)| PageSlot {
            cluster,
            unit,
            number,
        })
    }
}

impl Register {
    /// The aligned pair that it is half of. The odd register is first, and holds a real part.
    pub fn pair(self) -> [Register; 2] {
        [self.number | 1, self.number & !1].map(|number| Register { number, ..self })
    }

    /// As in `A.drf.3`.
    pub fn name(self, machine: &Machine) -> String {
        format!("{}.{}.{}", machine.cluster_name(self.cluster), machine[self.file].name, self.number)
    }
}

impl PageSlot {
    /// As in `A.sbox.0`.
    pub fn name(self, machine: &Machine) -> String {
        format!("{}.{}.{}", machine.cluster_name(self.cluster), machine[self.unit].name, self.number)
    }
}

impl Source {
    pub fn registers(&self) -> &[Register] {
        match self {
            Source::Registers(registers) => registers,
            Source::Immediate(_) => &[],
        }
    }
}

impl From<Register> for Source {
    fn from(register: Register) -> Source {
        Source::Registers(smallvec::smallvec![register])
    }
}

impl Address {
    pub const SCALES: [u8; 6] = [1, 2, 4, 8, 16, 32];

    pub fn registers(self) -> impl Iterator<Item = Register> {
        let (first, second) = match self {
            Address::Absolute(_) => (None, None),
            Address::Offset { base, .. } | Address::PostIncrement { base, .. } => (Some(base), None),
            Address::Indexed { base, index, .. } => (Some(base), Some(index)),
        };
        first.into_iter().chain(second)
    }
}

impl Control {
    pub fn condition(&self) -> Option<&Condition> {
        match self {
            Control::Branch { condition, .. } | Control::TrapIf { condition, .. } => Some(condition),
            _ => None,
        }
    }

    pub fn target(&self) -> Option<usize> {
        match *self {
            Control::Jump { target }
            | Control::Branch { target, .. }
            | Control::Call { target }
            | Control::EndLoop { target } => Some(target),
            _ => None,
        }
    }

    pub fn site(&self) -> Option<usize> {
        match *self {
            Control::TrapIf { site, .. } | Control::Trap { site } => Some(site),
            _ => None,
        }
    }

    /// The sides of its condition, or its count.
    pub fn sources(&self) -> impl Iterator<Item = &Source> {
        let count = if let Control::Loop { count } = self { Some(count) } else { None };
        self.condition().into_iter().flat_map(|condition| [&condition.left, &condition.right]).chain(count)
    }

    pub fn reads(&self) -> impl Iterator<Item = Register> {
        self.sources().flat_map(Source::registers).copied()
    }

    /// Whether it takes effect only after the machine's delay slots, and stalls it if it is taken.
    pub fn is_delayed(&self) -> bool {
        matches!(self, Control::Jump { .. } | Control::Branch { .. } | Control::Call { .. } | Control::Return)
    }

    /// Whether a run that goes on always does so with the next bundle.
    pub fn is_in_line(&self) -> bool {
        matches!(self, Control::TrapIf { .. } | Control::Loop { .. })
    }

    /// The word that starts it in assembly.
    pub fn keyword(&self) -> &'static str {
        match self {
            Control::Jump { .. } => "jump",
            Control::Branch { .. } => "branch",
            Control::Call { .. } => "call",
            Control::Return => "return",
            Control::TrapIf { .. } | Control::Trap { .. } => "trap",
            Control::Halt => "halt",
            Control::Loop { .. } => "loop",
            Control::EndLoop { .. } => "endloop",
        }
    }
}
