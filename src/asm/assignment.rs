//! Checks a register assignment: every read must find the value that the compiler meant.
//!
//! The compiler says what each location holds at the start of each block, and which values each
//! instruction reads and makes. The checker trusts none of the moves, spills and reloads in between: it runs
//! each block on the names of values, and demands of each way out what the next block starts with.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{Address, Bundle, Instruction, Register, Source};
use crate::diagnostics::Span;
use crate::machine::Machine;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Location {
    Register(Register),
    /// A word of memory that belongs to the compiler.
    Memory(u32),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Name {
    Value(u32),
    Imaginary(u32),
    Immediate(u32),
    /// The word of constant data at this address.
    Constant(u32),
}

impl Location {
    /// Where the imaginary part is, if the real part of a pair is here.
    pub fn imaginary(self) -> Location {
        match self {
            Location::Register(register) => Location::Register(register.pair()[1]),
            Location::Memory(address) => Location::Memory(address.wrapping_add(4)),
        }
    }
}

impl Name {
    /// A pair goes by the name of its real part, and this is the other.
    pub fn imaginary(self) -> Name {
        match self {
            Name::Value(value) => Name::Imaginary(value),
            Name::Constant(address) => Name::Constant(address.wrapping_add(4)),
            other => other,
        }
    }
}

pub type Names = SmallVec<[Name; 4]>;

/// The names in the registers that an instruction reads and writes, in order.
#[derive(Clone, Debug)]
pub struct Computation {
    pub reads: Names,
    pub writes: Names,
    pub span: Span,
}

/// A bundle, and what the compiler meant by it.
#[derive(Clone, Debug, Default)]
pub struct Annotated {
    pub bundle: Bundle,
    /// For each instruction; `None` for one that only carries a word from place to place.
    pub computations: Vec<Option<Computation>>,
    pub compared: Names,
}

#[derive(Clone, Default)]
pub struct Routine {
    /// The first is the entry.
    pub blocks: Vec<Block>,
    /// Where each name that it returns must be, if anywhere.
    pub results: Vec<Option<Location>>,
}

#[derive(Clone)]
pub struct Block {
    pub parameters: Vec<Name>,
    pub on_entry: Vec<(Location, Name)>,
    pub bundles: Vec<Annotated>,
    pub exit: Exit,
}

#[derive(Clone)]
pub enum Exit {
    /// Each block that may come next, with the values of its parameters.
    Edges(Vec<(usize, Vec<Name>)>),
    /// The callee is an earlier routine, and the parameters of `next` are its results.
    Call {
        callee: usize,
        arguments: Vec<Name>,
        next: usize,
    },
    Return(Vec<Name>),
}

type Contents = FxHashMap<Location, Name>;

/// The first read that may find the wrong value, which is a fault of the compiler.
pub fn check(routines: &[Routine], machine: &Machine) -> Result<(), String> {
    let mut overwritten: Vec<BTreeSet<Location>> = Vec::new();
    for (number, routine) in routines.iter().enumerate() {
        let mut own = BTreeSet::new();
        for (position, block) in routine.blocks.iter().enumerate() {
            let checked = run(block, machine, &mut own).and_then(|mut contents| match &block.exit {
                Exit::Edges(edges) => edges
                    .iter()
                    .try_for_each(|(next, passed)| enter(&routine.blocks[*next], passed, &contents)),
                Exit::Return(names) => routine
                    .results
                    .iter()
                    .zip(names)
                    .try_for_each(|(at, &name)| at.map_or(Ok(()), |at| expect(&contents, at, name))),
                Exit::Call { callee, arguments, next } => {
                    enter(&routines[*callee].blocks[0], arguments, &contents)?;
                    let next = &routine.blocks[*next];
                    contents.retain(|location, _| !overwritten[*callee].contains(location));
                    contents.extend(
                        routines[*callee]
                            .results
                            .iter()
                            .zip(&next.parameters)
                            .filter_map(|(&at, &name)| Some((at?, name))),
                    );
                    own.extend(&overwritten[*callee]);
                    let returns =
                        routines[*callee].blocks.iter().any(|block| matches!(block.exit, Exit::Return(_)));
                    if returns { enter(next, &next.parameters, &contents) } else { Ok(()) }
                }
            });
            checked.map_err(|fault| format!("in block {position} of routine {number}, {fault}"))?;
        }
        overwritten.push(own);
    }
    Ok(())
}

fn enter(block: &Block, arguments: &[Name], contents: &Contents) -> Result<(), String> {
    let passed: FxHashMap<&Name, &Name> = block.parameters.iter().zip(arguments).collect();
    block
        .on_entry
        .iter()
        .try_for_each(|(location, name)| expect(contents, *location, **passed.get(name).unwrap_or(&name)))
}

fn expect(contents: &Contents, location: Location, name: Name) -> Result<(), String> {
    match contents.get(&location) {
        Some(&held) if held == name => Ok(()),
        held => Err(format!("{location:?} should hold {name:?}, and holds {held:?}")),
    }
}

fn run(block: &Block, machine: &Machine, overwritten: &mut BTreeSet<Location>) -> Result<Contents, String> {
    let mut contents: Contents = block.on_entry.iter().copied().collect();
    let mut in_flight: Vec<(usize, Location, Name)> = Vec::new();
    for (cycle, Annotated { bundle, computations, compared }) in block.bundles.iter().enumerate() {
        let expect_all = |registers: &mut dyn Iterator<Item = Register>, names: &Names| {
            let mut names = names.iter();
            for register in registers {
                expect(&contents, Location::Register(register), *names.next().ok_or("a read has no name")?)?;
            }
            Ok::<(), String>(())
        };
        expect_all(&mut bundle.control.iter().flat_map(|control| control.reads()), compared)?;
        for (instruction, computation) in bundle.instructions.iter().zip(computations) {
            let arrival = cycle + machine.latency(instruction.operation) as usize - 1;
            let results = instruction.results.iter().map(|&register| Location::Register(register));
            if let Some(Computation { reads, writes, .. }) = computation {
                expect_all(&mut instruction.reads(), reads)?;
                in_flight.extend(results.zip(writes).map(|(location, &name)| (arrival, location, name)));
                continue;
            }
            let names = carried(instruction, &contents)
                .ok_or_else(|| format!("bundle {cycle} moves a word that means nothing"))?;
            if let (Some(Address::Absolute(address)), true) =
                (instruction.address, instruction.results.is_empty())
            {
                let places = [Location::Memory(address), Location::Memory(address).imaginary()];
                in_flight
                    .extend(places.into_iter().zip(names).map(|(location, name)| (cycle, location, name)));
            } else {
                in_flight.extend(results.zip(names).map(|(location, name)| (arrival, location, name)));
            }
        }
        for (_, location, name) in in_flight.extract_if(.., |(arrival, ..)| *arrival == cycle) {
            contents.insert(location, name);
            overwritten.insert(location);
        }
    }
    if in_flight.is_empty() {
        Ok(contents)
    } else {
        Err("a result arrives after the block has ended".to_owned())
    }
}

fn carried(instruction: &Instruction, contents: &Contents) -> Option<Names> {
    match (instruction.sources.first(), instruction.address) {
        (Some(Source::Immediate(value)), _) => Some([Name::Immediate(*value)][..].into()),
        (Some(Source::Registers(registers)), _) => {
            registers.iter().map(|&register| contents.get(&Location::Register(register)).copied()).collect()
        }
        (None, Some(Address::Absolute(address))) => {
            let loaded = |at: u32| contents.get(&Location::Memory(at)).copied().unwrap_or(Name::Constant(at));
            Some([loaded(address), loaded(address.wrapping_add(4))][..].into())
        }
        _ => None,
    }
}
