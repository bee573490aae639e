//! Routines that every cluster runs together: scheduled for one cluster, and then repeated in the others
//! on the same register numbers, which makes each instruction a SIMD one.

use super::scheduled::Scheduled;
use crate::asm::Register;
use crate::asm::assignment::{Computation, Location, Name};
use crate::backend::code::{Temp, Word};
use crate::backend::select::Selected;
use crate::backend::{Effort, Options};
use crate::machine::{ClusterId, Machine};

/// Runs `schedule` on what the program would be on one cluster, and repeats its routine in the others.
/// `None` if it needs memory for its values even unpipelined, since the clusters would share that memory.
pub fn schedule(
    selected: &mut Selected,
    options: &Options,
    schedule: impl Fn(&mut Selected, &Options) -> Result<Scheduled, String>,
) -> Result<Option<Scheduled>, String> {
    let machine = selected.catalog.machine.first_clusters(1);
    // A longer search may find a schedule that needs none.
    let more = Effort(options.effort.0.saturating_mul(8));
    for (plain_loops, effort) in [(false, options.effort), (false, more), (true, more)] {
        let mut alone = selected.clone();
        alone.catalog.machine = &machine;
        let mut scheduled = schedule(&mut alone, &Options { plain_loops, effort, ..*options })?;
        if alone.memory.end() == selected.memory.end() {
            repeat_in_all_clusters(&mut scheduled, selected.catalog.machine);
            return Ok(Some(scheduled));
        }
    }
    Ok(None)
}

/// Each cluster gets temps of its own, so that the checker follows each apart. Branches read the first cluster.
fn repeat_in_all_clusters(scheduled: &mut Scheduled, machine: &Machine) {
    let lanes = machine
        .cluster_ids()
        .map(|cluster| Lane { cluster, first_temp: u32::from(cluster.0) * scheduled.routine.temps });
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
            instruction.moved_to(lane.cluster)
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
}

impl Lane {
    fn location(&self, location: Location) -> Location {
        match location {
            Location::Register(register) => {
                Location::Register(Register { cluster: self.cluster, ..register })
            }
            Location::Memory(_) => location,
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
