//! Cluster assignment, scheduling and register allocation, in one pass over each block.
//!
//! The algorithm is that of Wu, Li, Bie, Nan and Chen. Its eight steps are marked where they are taken.

mod banks;
mod baselines;
mod best;
mod bookings;
mod boundary;
mod engine;
mod goal;
mod homes;
mod issue;
mod lockstep;
mod operands;
mod overlay;
mod portfolio;
mod ready;
mod registers;
mod scheduled;
mod slots;
mod strategy;
mod table;
mod transfers;

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use self::banks::Banks;
use self::homes::Homes;
use self::portfolio::{Candidate, Portfolio};
pub use self::scheduled::Scheduled;
use self::scheduled::name;
use super::code::{Exit, Routine, Word};
use super::dfg::Dfg;
use super::select::Selected;
use super::variables::{Passed, Point, Variables};
use super::{Options, narrow, pipeline, repeat};
use crate::asm::assignment::{self, Location};
use crate::ir::{BlockId, FunctionId};

/// Schedules the routines in order; `None` if one that is spread has too few registers. An error is a fault
/// of the compiler.
pub fn schedule(selected: &mut Selected, options: &Options) -> Result<Option<Vec<Scheduled>>, String> {
    let banks = Banks::new(&selected.catalog);
    selected.memory.align(selected.catalog.machine.alignment(8));
    let (mut done, mut numbers) = (Vec::new(), FxHashMap::default());
    for (id, routine) in std::mem::take(&mut selected.routines) {
        let callee = |id| &done[numbers[&id]];
        let scheduled = match routine.is_spread {
            true => lockstep::schedule(selected, options, |alone, options| {
                schedule_routine(id, routine.clone(), &callee, alone, &Banks::new(&alone.catalog), options)
            })?,
            false => Some(schedule_routine(id, routine, &callee, selected, &banks, options)?),
        };
        let Some(scheduled) = scheduled else { return Ok(None) };
        numbers.insert(id, done.len());
        done.push(scheduled);
    }
    if let Some(provisional) = selected.memory.provisional_spills() {
        selected.memory.spilled = overlay::place(&mut done, provisional, selected.catalog.machine);
    }
    let claims: Vec<_> = done.iter().map(|scheduled| scheduled.claims(&numbers)).collect();
    assignment::check(&claims, selected.catalog.machine)?;
    Ok(Some(done))
}

fn schedule_routine<'d>(
    id: FunctionId,
    mut routine: Routine,
    callee: &dyn Fn(FunctionId) -> &'d Scheduled,
    selected: &mut Selected,
    banks: &Banks,
    options: &Options,
) -> Result<Scheduled, String> {
    narrow::fit_constants(&mut routine, selected);
    if !options.plain_loops {
        pipeline::pipeline_loops(&mut routine, &selected.catalog);
    }
    // No lane checks the hardware's counter.
    let machine = selected.catalog.machine;
    if machine.control.has_hardware_loop && machine.word_bits == 32 && !selected.is_protected {
        repeat::use_hardware_loop(&mut routine, &selected.catalog);
        narrow::fit_constants(&mut routine, selected);
    }
    let called = |exit: &Exit| if let Exit::Call(id, ..) = exit { Some(callee(*id)) } else { None };
    let variables = Variables::of(&mut routine, |exit, at| {
        called(exit).is_none_or(|callee| callee.parameters[at].is_some())
    });
    let (mut homes, mut overwritten) = (Homes::new(&variables, banks), BTreeSet::new());
    for (id, block) in (0..).map(BlockId).zip(&routine.blocks) {
        for &register in called(&block.exit).into_iter().flat_map(|callee| &callee.overwritten) {
            homes.take(register, Point::exit(id));
            overwritten.insert(register);
        }
    }
    for &(block, place, variable) in &variables.passed {
        let home = called(&routine.blocks[block.index()].exit).and_then(|callee| match place {
            Passed::Argument(position) => callee.parameters[position],
            // A callee that always traps has no homes for its results.
            Passed::Result(position) => callee.results.get(position).map(|result| result.0),
        });
        home.inspect(|&home| homes.bind(variable, home));
    }

    let flow = routine.flow();
    let graphs = routine.blocks.iter().zip(&variables.blocks);
    let graphs: Vec<Dfg> =
        graphs.map(|(block, boundary)| Dfg::new(&routine, block, boundary, &selected.catalog)).collect();
    let portfolio = Portfolio {
        selected,
        banks,
        flow: &flow,
        frequencies: &routine.frequencies(&flow),
        graphs: &graphs,
        options,
    };
    let Candidate { mut homes, schedules, memory } =
        portfolio.schedule(&homes).ok_or_else(|| format!("`{}` could not be scheduled", routine.name))?;
    selected.memory.take_spills(memory);
    overwritten.extend(schedules.iter().flat_map(|schedule| &schedule.touched));

    // A parameter that is only handed back has had no block to give it a home.
    for &variable in
        variables.results.iter().filter(|&&variable| homes.of(variable).is_none()).collect::<Vec<_>>()
    {
        let mut registers = banks
            .with_files(machine.all_files())
            .flat_map(|bank| banks.home_numbers(bank).rev().map(move |number| bank.register(number)));
        let register = registers.find(|&register| homes.fits(variable, register));
        overwritten.extend(register.into_iter().flat_map(|register| homes.span(variable, register)));
        let in_memory = || {
            let address = selected.memory.next_spill();
            selected.memory.take_spills(selected.catalog.bytes(variables.is_pair[variable.index()]));
            Location::Memory(address)
        };
        homes.bind(variable, register.map_or_else(in_memory, Location::Register));
    }

    let home = |variable| homes.of(variable).ok_or("a variable has no home");
    let on_entry = variables.blocks.iter().map(|boundary| {
        let mut held = Vec::new();
        for &(variable, temp) in &boundary.inputs {
            let (home, name) = (home(variable)?, name(&routine, Word::Temp(temp)));
            held.push((home, name));
            held.extend(homes.is_pair(variable).then(|| (home.imaginary(), name.imaginary())));
        }
        Ok(held)
    });
    Ok(Scheduled {
        on_entry: on_entry.collect::<Result<_, &str>>()?,
        parameters: variables.parameters.iter().map(|variable| homes.of((*variable)?)).collect(),
        results: variables
            .results
            .iter()
            .map(|&variable| Ok((home(variable)?, homes.is_pair(variable))))
            .collect::<Result<_, &str>>()?,
        id,
        routine,
        graphs,
        schedules,
        overwritten,
    })
}
