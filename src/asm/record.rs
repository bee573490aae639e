//! The machine that an assembly file is meant for, and how another differs from it.

use std::collections::BTreeMap;

use crate::diagnostics::{Code, Diagnostic, Span};
use crate::machine::{self, Machine, Override};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct MachineRecord {
    pub name: String,
    pub overrides: Vec<Override>,
    /// A hand-written file may leave it out.
    pub fingerprint: Option<u64>,
}

impl MachineRecord {
    pub fn of(machine: &Machine) -> MachineRecord {
        MachineRecord {
            name: machine.name.clone(),
            overrides: machine.overrides.clone(),
            fingerprint: Some(machine.fingerprint()),
        }
    }

    /// The fingerprint decides if there is one; otherwise the name and the overrides do.
    pub fn require(&self, machine: &Machine, written_at: Span) -> Result<(), Diagnostic> {
        let mut differences = self.differences(machine);
        if self.fingerprint.map_or(differences.is_empty(), |recorded| recorded == machine.fingerprint()) {
            return Ok(());
        }
        let given = machine::describe(&machine.name, &machine.overrides);
        let mut message = format!("this program is not for {given}");
        if differences.is_empty() {
            message = format!("this program is for another version of {given}");
            differences
                .push("the machine file's contents differ from those that it was built with".to_owned());
        }
        let diagnostic = Diagnostic::new(Code::WrongMachine, message)
            .with_label(written_at, format!("it is for {}", machine::describe(&self.name, &self.overrides)))
            .with_help("give the machine that it was built for with `--target`, or build it again");
        Err(differences.into_iter().fold(diagnostic, Diagnostic::with_note))
    }

    fn differences(&self, machine: &Machine) -> Vec<String> {
        if self.name != machine.name {
            return vec![format!("the machine given is called `{}`, not `{}`", machine.name, self.name)];
        }
        let mut values: BTreeMap<&str, [Option<&str>; 2]> = BTreeMap::new();
        for (side, overrides) in [&self.overrides, &machine.overrides].into_iter().enumerate() {
            for setting in overrides {
                values.entry(&setting.key).or_default()[side] = Some(&setting.value);
            }
        }
        let differing = values.into_iter().filter(|(_, [recorded, given])| recorded != given);
        differing
            .map(|(key, sides)| {
                let [recorded, given] = sides.map(|value| value.unwrap_or("not overridden"));
                format!("`{key}` is {recorded} in the file, and {given} in the machine given")
            })
            .collect()
    }
}
