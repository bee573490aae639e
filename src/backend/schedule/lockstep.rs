//! Routines that every cluster runs together: scheduled for one cluster, and then repeated in the others
//! on the same register numbers, which makes each instruction a SIMD one.

use std::ops::Range;

use super::scheduled::Scheduled;
use crate::asm::assignment::{Computation, Location, Name};
use crate::asm::{Address, Register};
use crate::backend::code::{Temp, Word};
use crate::backend::select::Selected;
use crate::backend::{Hindrance, Options};
use crate::machine::{ClusterId, Machine};

/// Runs `schedule` on what the program would be on one cluster, and repeats its routine in the others.
///
/// Each cluster spills to memory of its own, which takes an instruction for each. `None` if bundles have no room for those.
pub fn schedule(
    selected: &mut Selected,
    options: &Options,
    schedule: impl Fn(&mut Selected, &Options) -> Result<Scheduled, String>,
) -> Result<Option<Scheduled>, String> {
    let (whole, start) = (selected.catalog.machine, selected.memory.next_spill());
    let (machine, mut fitting) = (whole.first_clusters(1), Vec::new());
    for plain_loops in [false, true] {
        let mut alone = selected.clone();
        alone.catalog.machine = &machine;
        let mut scheduled = schedule(&mut alone, &Options { plain_loops, ..*options })?;
        let bytes = alone.memory.next_spill().wrapping_sub(start).next_multiple_of(8);
        repeat_in_all_clusters(&mut scheduled, whole, start..start.saturating_add(bytes));
        let is_pipelined = scheduled.routine.blocks.iter().any(|block| block.is_ramp);
        if plain_loops {
            scheduled
                .routine
                .blocks
                .iter_mut()
                .for_each(|block| block.hindrance = Some(Hindrance::Registers));
        }
        let mut bundles = scheduled.schedules.iter().flat_map(|schedule| &schedule.bundles);
        if bytes == 0
            || bundles.all(|it| {
                whole.bundle_instructions.is_none_or(|most| it.bundle.issues(whole).len() <= most as usize)
            })
        {
            fitting.push((scheduled, bytes));
        }
        if bytes == 0 || !is_pipelined {
            break;
        }
    }
    let fastest = fitting.into_iter().min_by(|a, b| cycles(&a.0).total_cmp(&cycles(&b.0)));
    Ok(fastest.map(|(scheduled, bytes)| {
        selected.memory.take_spills(bytes * whole.clusters.len() as u32);
        scheduled
    }))
}

fn cycles(Scheduled { routine, schedules, .. }: &Scheduled) -> f64 {
    routine
        .frequencies(&routine.flow())
        .iter()
        .zip(schedules)
        .map(|(runs, schedule)| runs * schedule.bundles.len() as f64)
        .sum()
}

/// Each cluster gets temps of its own, so that the checker follows each apart. Branches read the first cluster.
fn repeat_in_all_clusters(scheduled: &mut Scheduled, machine: &Machine, spills: Range<u32>) {
    let lanes = machine.cluster_ids().map(|cluster| Lane {
        cluster,
        first_temp: u32::from(cluster.0) * scheduled.routine.temps,
        spills: spills.clone(),
    });
    let lanes: Vec<Lane> = lanes.collect();
    for block in &mut scheduled.routine.blocks {
        block.parameters = each(&lanes, &block.parameters, |lane, temp| Temp(lane.first_temp + temp.0));
        for edge in block.exit.edges_mut() {
            edge.arguments = each(&lanes, &edge.arguments, |lane, &word| match word {
                Word::Temp(temp) if !scheduled.routine.constants.contains_key(&temp) => {
                    Word::Temp(Temp(lane.first_temp + temp.0))
                }
                constant => constant,
            });
        }
    }
    for held in &mut scheduled.on_entry {
        *held = each(&lanes, held, |lane, &(location, name)| (lane.location(location), lane.name(name)));
    }
    for annotated in scheduled.schedules.iter_mut().flat_map(|schedule| &mut schedule.bundles) {
        annotated.bundle.instructions = each(&lanes, &annotated.bundle.instructions, |lane, instruction| {
            let mut moved = instruction.moved_to(lane.cluster);
            if let Some(Address::Absolute(address)) = &mut moved.address {
                *address = lane.address(*address);
            }
            moved
        });
        annotated.computations = each(&lanes, &annotated.computations, |lane, computation| {
            let Computation { reads, writes, span } = computation.as_ref()?;
            let [reads, writes] =
                [reads, writes].map(|names| names.iter().map(|&name| lane.name(name)).collect());
            Some(Computation { reads, writes, span: *span })
        });
    }
    scheduled.parameters =
        each(&lanes, &scheduled.parameters, |lane, home| home.map(|home| lane.location(home)));
    let overwritten: Vec<Register> = scheduled.overwritten.iter().copied().collect();
    scheduled
        .overwritten
        .extend(each(&lanes, &overwritten, |lane, &register| Register { cluster: lane.cluster, ..register }));
}

fn each<T>(lanes: &[Lane], items: &[T], moved: impl Fn(&Lane, &T) -> T) -> Vec<T> {
    lanes.iter().flat_map(|lane| items.iter().map(|item| moved(lane, item))).collect()
}

struct Lane {
    cluster: ClusterId,
    first_temp: u32,
    /// Those of the first cluster, which the others' follow.
    spills: Range<u32>,
}

impl Lane {
    fn address(&self, address: u32) -> u32 {
        let distance = u32::from(self.cluster.0) * self.spills.len() as u32;
        if self.spills.contains(&address) { address.wrapping_add(distance) } else { address }
    }

    fn location(&self, location: Location) -> Location {
        match location {
            Location::Register(register) => {
                Location::Register(Register { cluster: self.cluster, ..register })
            }
            Location::Memory(address) => Location::Memory(self.address(address)),
        }
    }

    fn name(&self, name: Name) -> Name {
        match name {
            Name::Value(temp) => Name::Value(self.first_temp + temp),
            Name::Imaginary(temp) => Name::Imaginary(self.first_temp + temp),
            constant => constant,
        }
    }
}
