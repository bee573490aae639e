//! The graphs of a program as Graphviz text.

use std::fmt;

use petgraph::visit::EdgeRef;

use super::Dfg;
use crate::backend::code::{Action, Word};
use crate::machine::Machine;

/// Each block's graph, with its label.
pub struct Graphs {
    pub machine: Machine,
    pub blocks: Vec<(String, Dfg)>,
}

impl fmt::Display for Graphs {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "digraph dfg {{\n    node [shape=box, fontname=monospace]")?;
        for (block, (label, dfg)) in
            self.blocks.iter().enumerate().filter(|(_, (_, dfg))| !dfg.order.is_empty())
        {
            // A label is an identifier, so it needs no escapes.
            writeln!(f, "    subgraph cluster_{block} {{\n        label=\"{label}\"")?;
            for index in dfg.graph.node_indices() {
                let node = &dfg.graph[index];
                let name = match node.action {
                    Action::Compute(opcode) | Action::Access(opcode, _) => {
                        self.machine[opcode.operation].name.clone()
                    }
                    Action::Check(comparison, ..) => format!("trap if {}", comparison.name()),
                    Action::Branch(comparison) => format!("branch if {}", comparison.name()),
                    Action::Loop => "loop".to_owned(),
                    Action::Deliver(_) => "pass on".to_owned(),
                };
                let word = |word: Word| match word {
                    Word::Temp(temp) => format!(" t{}", dfg.value(temp).name.0),
                    Word::Imaginary(temp) => format!(" t{}.im", dfg.value(temp).name.0),
                    Word::Immediate(value) => format!(" {value:#x}"),
                };
                let results: String = node.results.iter().map(|&temp| word(Word::Temp(temp))).collect();
                let sources: String = node.sources.iter().copied().map(word).collect();
                let (arrow, at) = (if results.is_empty() { "" } else { " →" }, index.index());
                let (asap, alap) = (dfg.asap[at], dfg.alap[at]);
                let style = if asap == alap { ", penwidth=2" } else { "" };
                writeln!(
                    f,
                    "        n{block}_{at} [label=\"{name}{sources}{arrow}{results}\\ncycles {asap} to {alap}\"{style}]"
                )?;
            }
            for edge in dfg.graph.edge_references() {
                let (from, to) = (edge.source().index(), edge.target().index());
                let carries_data =
                    dfg.graph[edge.target()].temps().any(|temp| dfg.value(temp).maker == Some(edge.source()));
                writeln!(
                    f,
                    "        n{block}_{from} -> n{block}_{to}{}",
                    if carries_data { "" } else { " [style=dashed]" }
                )?;
            }
            writeln!(f, "    }}")?;
        }
        writeln!(f, "}}")
    }
}
