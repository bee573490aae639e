//! An encoding, as `cdsl targets --encoding` prints it.

use std::fmt;

use serde_json::{Value, json};

use super::pages::page_slots;
use super::{Encoding, Field, OperandFields, Transfer, VERSION};
use crate::machine::Comparison;

struct Row {
    name: String,
    field: Field,
    holds: String,
}

impl Encoding<'_> {
    /// The bundle, and then the formats within it.
    fn tables(&self) -> [(&str, Vec<Row>); 4] {
        let Encoding { machine, control, part, detail, operand, .. } = self;
        let row = |name: &str, field: Field, holds: &str| Row {
            name: name.to_owned(),
            field,
            holds: holds.to_owned(),
        };
        let numbered = |name: &str, fields: &[Field], holds: &str| {
            Vec::from_iter(
                fields.iter().enumerate().map(|(at, &field)| row(&format!("{name} {at}"), field, holds)),
            )
        };
        let mut bundle = vec![
            row("transfer", control.transfer, "0 for none, or a number from the list"),
            row("comparison", control.comparison, "a number from the list"),
            row("left", control.sides[0], "an operand, as in the first cluster; or a loop's count"),
            row("right", control.sides[1], "an operand, as in the first cluster"),
            row("immediate", control.immediate, "signed"),
            row("target", control.target, "the number of a bundle, or of a trap site"),
        ];
        for (at, &field) in self.parts.iter().enumerate() {
            let (cluster, slot) = (at / machine.slots as usize, at % machine.slots as usize);
            let owner = if self.shares_parts() {
                "the clusters that it names".to_owned()
            } else {
                format!("slot {slot} of {}", machine.clusters[cluster])
            };
            bundle.push(row(&format!("part {at}"), field, &format!("for {owner}")));
        }
        let mut parts = vec![
            row("clusters", part.clusters, "a bit for each"),
            row(
                "opcode",
                part.opcode,
                "from the list; 0 if it is idle, or a further part of a wide instruction",
            ),
        ];
        parts.extend(numbered("result", &part.results, "an operand"));
        parts.extend(numbered("source", &part.sources, "an operand"));
        parts.extend([
            row("guard", part.guard, "an operand"),
            row("unless", part.if_zero, "1 if the instruction runs when its guard is zero"),
            row("immediate", part.immediate, "signed"),
            row("detail", part.detail, "see below"),
        ]);
        let details = vec![
            row(
                "offset",
                detail.offset,
                "of an access, and signed; or its address, its step or the logarithm of its scale",
            ),
            row("indexed", detail.is_indexed, "1 if source 1 is an index"),
            row("increments", detail.increments, "1 for a post-increment"),
            row("literal", detail.literal, "of any other operation"),
            row("page", detail.page, "of any other operation"),
        ];
        let files = machine
            .files
            .iter()
            .zip(OperandFields::FIRST_FILE..)
            .map(|(file, kind)| format!(", {kind} {}", file.name));
        let operands = vec![
            row("number", operand.number, "of a register"),
            row("cluster", operand.cluster, "XORed with the part's own"),
            row("kind", operand.kind, &format!("0 none, 1 the immediate{}", String::from_iter(files))),
        ];
        [("bundle", bundle), ("part", parts), ("detail", details), ("operand", operands)]
            .map(|(name, rows)| (name, rows.into_iter().filter(|row| row.field.bits > 0).collect()))
    }

    fn lists(&self) -> [(&str, Vec<(String, u32)>); 4] {
        let machine = self.machine;
        [
            ("transfers", Transfer::ALL.iter().map(|&it| (it.name().to_owned(), it as u32)).collect()),
            (
                "comparisons",
                Comparison::NAMES.iter().map(|&(it, name)| (name.to_owned(), it.outcomes())).collect(),
            ),
            ("opcodes", self.operations.iter().map(|&id| machine[id].name.clone()).zip(1..).collect()),
            ("pages", page_slots(machine).into_iter().map(|slot| slot.name(machine)).zip(0..).collect()),
        ]
    }

    pub fn to_json(&self) -> Value {
        let mut all = json!({
            "name": self.machine.name,
            "version": VERSION,
            "fingerprint": format!("{:#018x}", self.machine.fingerprint()),
            "bundle_bits": self.bundle_bits(),
            "bundle_bytes": self.bundle_bytes(),
        });
        for (name, rows) in self.tables() {
            let fields = rows.iter().map(|Row { name, field, holds }| json!({ "name": name, "at": field.at, "bits": field.bits, "holds": holds }));
            all["fields"][name] = fields.collect();
        }
        self.lists().into_iter().for_each(|(name, numbers)| all[name] = numbers.into_iter().collect());
        all
    }
}

impl fmt::Display for Encoding<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let (bits, bytes) = (self.bundle_bits(), self.bundle_bytes());
        writeln!(formatter, "A bundle has {bits} bits, in {bytes} bytes, the least significant first.")?;
        for (name, rows) in self.tables() {
            writeln!(formatter, "\nfields of the {name}:")?;
            for Row { name, field, holds } in rows {
                writeln!(
                    formatter,
                    "  {:>11}  {name:<11} {holds}",
                    format!("{}:{}", field.end() - 1, field.at)
                )?;
            }
        }
        for (name, numbers) in self.lists().into_iter().filter(|(_, numbers)| !numbers.is_empty()) {
            writeln!(formatter, "\n{name}:")?;
            for line in numbers.chunks(5) {
                let cells = line.iter().map(|(name, number)| format!("{number:>5} {name:<14}"));
                writeln!(formatter, "{}", String::from_iter(cells).trim_end())?;
            }
        }
        Ok(())
    }
}
