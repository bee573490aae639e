//! Rules on which cluster's registers an instruction or a branch may name, and on register pairs.

use super::Checker;
use crate::asm::{Condition, Instruction, Place, Register, Source};
use crate::diagnostics::Code;
use crate::machine::{ComplexOperation, Meaning};

impl Checker<'_> {
    pub(super) fn reach(&mut self, instruction: &Instruction, name: &str, place: Place) {
        let machine = self.machine;
        let group = instruction.group(machine);
        let cannot = |verb: &str, register: Register, rule: &str| {
            format!(
                "{name} on {} cannot {verb} `{}`: {rule}",
                machine.group_name(group),
                register.name(machine)
            )
        };
        let sends = machine[instruction.operation].meaning.is_send();
        if let Some(result) = instruction.writes().find(|result| group.contains(result.cluster) == sends) {
            let (code, rule) = match sends {
                true => (Code::WrongClusters, "it sends to another cluster"),
                false => (Code::ForeignWrite, "an operation writes only the files of its own clusters"),
            };
            self.report(code, place, cannot("write", result, rule));
        }
        if let Some(read) =
            instruction.reads().find(|read| machine[read.file].is_local && !group.contains(read.cluster))
        {
            let rule = format!(
                "{} is read only by its own cluster, so send the value first",
                machine[read.file].name
            );
            self.report(Code::ForeignRead, place, cannot("read", read, &rule));
        }
    }

    /// A branch is taken in one cluster, which may be any.
    pub(super) fn condition_reach(&mut self, condition: &Condition, place: Place) {
        let machine = self.machine;
        if let ([left], [right]) = (condition.left.registers(), condition.right.registers())
            && left.cluster != right.cluster
            && machine[left.file].is_local
            && machine[right.file].is_local
        {
            let message = format!(
                "a condition reads only one cluster, so it cannot compare `{}` with `{}`",
                left.name(machine),
                right.name(machine)
            );
            self.report(Code::ForeignRead, place, message);
        }
    }

    pub(super) fn pairs(&mut self, instruction: &Instruction, name: &str, place: Place) {
        let machine = self.machine;
        let meaning = machine[instruction.operation].meaning;
        if !meaning.shape().is_paired {
            return;
        }
        for operand in instruction.sources.iter().map(Source::registers).chain([&instruction.results[..]]) {
            if let &[first, second] = operand
                && first.pair() != [first, second]
            {
                let [first, second, odd, even] =
                    [first, second, first.pair()[0], first.pair()[1]].map(|register| register.name(machine));
                let message = format!(
                    "`({first}, {second})` is not a pair: that is an odd register and the one below it, as in `({odd}, {even})`"
                );
                self.report(Code::BadPair, place, message);
            }
        }
        if matches!(meaning, Meaning::Complex(ComplexOperation::Accumulate { .. }))
            && instruction.sources.first().is_some_and(|source| *source.registers() != *instruction.results)
        {
            self.report(Code::BadOperands, place, format!("{name} writes the registers of its first source"));
        }
    }
}
