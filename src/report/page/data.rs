//! What `page.js` reads.

use serde_json::{Value, json};

use super::Page;
use super::tables::anchor;
use crate::report::Profile;
use crate::report::blocks::routine_of;

impl Page<'_> {
    /// JSON that can stand in a `script` element: no text in it can end the element.
    pub(super) fn data(&self) -> String {
        let Profile { machine, steps, blocks, routines, files, sources, .. } = self.profile;
        let works =
            self.works.iter().map(|&work| json!({ "name": work.name(machine), "colour": self.colour(work) }));
        let blocks = blocks.iter().enumerate().map(|(index, block)| {
            let around = self.profile.loops.iter().rfind(|found| found.blocks.contains(&index));
            json!({
                "start": block.bundles.start,
                "end": block.bundles.end,
                "runs": block.runs,
                "routine": routines[routine_of(index, routines)].name,
                "loop": around.and_then(|found| found.line).map(|line| line.name(sources)),
                "bound": block.bound.map(|bound| json!([bound.cycles, bound.cause.describe(machine)])),
            })
        });
        // There are many steps, so they go without keys. A control transfer is in the column after the clusters.
        let steps = steps.iter().map(|step| {
            let (column, width) =
                step.group.map_or((machine.clusters.len(), 1), |it| (it.first.index(), it.words));
            let work = self.works.iter().position(|&known| known == step.work);
            let is_critical = u8::from(step.is_critical);
            json!([
                step.bundle,
                column,
                width,
                work,
                step.line.map(anchor),
                is_critical,
                step.latency(),
                step.text,
                step.producers[..]
            ])
        });
        let files = machine.files.iter().zip(files).map(|(file, used)| {
            let most =
                json!({ "live": file.registers, "reads": file.read_ports, "writes": file.write_ports });
            json!({ "name": file.name, "most": most, "used": used, "peak": used.peak(&self.profile.figures.bundle_counts) })
        });
        let loops = self.profile.source_loops.iter().map(
            |it| json!({ "line": anchor(it.line), "name": it.line.name(sources), "steps": runs(&it.steps) }),
        );
        let data = json!({
            "loops": Value::from_iter(loops),
            "clusters": machine.clusters,
            "slots": machine.slots,
            "works": Value::from_iter(works),
            "blocks": Value::from_iter(blocks),
            "steps": Value::from_iter(steps),
            "files": Value::from_iter(files),
        });
        data.to_string().replace('<', "\\u003c")
    }
}

/// Ascending numbers, as the start and the end of each run of them.
fn runs(numbers: &[usize]) -> Vec<[usize; 2]> {
    numbers.chunk_by(|a, b| a + 1 == *b).map(|run| [run[0], run[0] + run.len()]).collect()
}
