//! Which variables to protect: what a mark on each removes and costs, and the marks that give most cover within a budget.
//!
//! A mark is tried by writing it into the source, so what is measured is what the user would get.

use std::collections::BTreeMap;
use std::fmt;

use serde::Serialize;
use serde_json::json;

use super::Findings;
use crate::diagnostics::{Diagnostic, FileId, Sources, Span, grouped};
use crate::ir::Module;
use crate::syntax::ast::{ItemKind, Pattern, PatternKind, Statement};
use crate::syntax::{Node, parse_file};

/// Of the variables with most SDC.
const MOST_TRIED: usize = 24;
/// Of the best marks, those to which others are added.
const MOST_JOINED: usize = 8;
const MOST_SHOWN: usize = 12;

#[derive(Clone, Serialize)]
pub struct Mark {
    name: String,
    line: usize,
    /// That line, with the mark.
    text: String,
    /// Where `protect` goes.
    #[serde(skip)]
    at: usize,
}

#[derive(Serialize)]
struct Ranked {
    #[serde(flatten)]
    mark: Mark,
    /// In bit-cycles of SDC.
    removes: i64,
    adds_cycles: i64,
}

pub struct Advice {
    file: String,
    budget: f64,
    /// With any stalls, which a campaign leaves out.
    cycles: u64,
    plain: Findings,
    variables: Vec<Ranked>,
    marks: Vec<Mark>,
    /// A further campaign, on the kernel with those marks.
    confirmed: Option<(u64, Findings)>,
}

/// Runs campaigns on the kernel with another text for its file.
pub trait Laboratory {
    /// Its cycles, and a campaign unless they are over `most`. `None` if it does not compile.
    fn measure(
        &mut self,
        text: &str,
        most: u64,
        is_confirmation: bool,
    ) -> Result<Option<(u64, Option<Findings>)>, Diagnostic>;
}

fn names(pattern: &Pattern) -> Vec<&str> {
    match &pattern.kind {
        PatternKind::Binding { name, .. } => vec![&name.text],
        PatternKind::Tuple(parts) | PatternKind::Array(parts) => parts.iter().flat_map(names).collect(),
        _ => Vec::new(),
    }
}

/// The kernel itself, and each `let` and parameter of its own file that it reaches and that has no mark.
pub fn places(module: &Module, file: FileId, sources: &Sources) -> Vec<Mark> {
    let (text, mut found) = (sources.text(file), Vec::new());
    let is_reached = |span: Span| {
        module
            .assignments
            .iter()
            .any(|(own, _)| own.file == file && span.start <= own.start && own.end <= span.end)
    };
    let before = |keyword: &str, span: Span| text[..span.start as usize].rfind(keyword);
    for node in
        parse_file(file, text, &mut Vec::new()).items.iter().flat_map(|item| Node::Item(item).descendants())
    {
        match node {
            Node::Item(item) if let ItemKind::Function(function) = &item.kind => {
                let plain = function.parameters.iter().filter(|it| {
                    it.protect.is_none() && matches!(it.pattern.kind, PatternKind::Binding { .. })
                });
                let reached = plain.filter(|it| is_reached(it.pattern.span) && !it.is_receiver());
                found.extend(reached.map(|it| (names(&it.pattern).concat(), it.pattern.span.start as usize)));
                let is_kernel = function.name.text == module.signature.name && function.protect.is_none();
                found.extend(
                    before("fn", function.name.span)
                        .filter(|_| is_kernel)
                        .map(|at| (format!("all of {}", function.name.text), at)),
                );
            }
            Node::Block(block) => {
                let lets = block
                    .statements
                    .iter()
                    .filter_map(|it| if let Statement::Let(it) = it { Some(it) } else { None });
                let reached =
                    lets.filter(|it| it.protect.is_none() && is_reached(it.pattern.span.to(it.value.span)));
                found.extend(
                    reached.filter_map(|it| {
                        Some((names(&it.pattern).join(", "), before("let", it.pattern.span)?))
                    }),
                );
            }
            _ => {}
        }
    }
    found.sort_by_key(|(_, at)| *at);
    let marks = found.into_iter().map(|(name, at)| {
        let (start, rest) =
            (text[..at].rfind('\n').map_or(0, |end| end + 1), text[at..].lines().next().unwrap_or_default());
        let line = sources.line_number(Span::new(file, at..at));
        Mark { name, line, text: format!("{}protect {rest}", &text[start..at]).trim().to_owned(), at }
    });
    marks.collect()
}

fn marked(text: &str, marks: &[Mark]) -> String {
    let (mut text, mut places) = (text.to_owned(), Vec::from_iter(marks.iter().map(|mark| mark.at)));
    places.sort();
    places.into_iter().rev().for_each(|at| text.insert_str(at, "protect "));
    text
}

/// `plain` is a campaign on the kernel with no protection, which takes so many `cycles`.
pub fn advise(
    (file, text): (&str, &str),
    mut places: Vec<Mark>,
    (cycles, plain): (u64, Findings),
    budget: f64,
    laboratory: &mut impl Laboratory,
) -> Result<Advice, Diagnostic> {
    let blame = |mark: &Mark| {
        if mark.name.starts_with("all of ") {
            u64::MAX
        } else {
            mark.name.split(", ").map(|name| plain.sdc_of(name)).sum()
        }
    };
    places.sort_by_key(|mark| std::cmp::Reverse(blame(mark)));
    places.truncate(MOST_TRIED);
    let (most, mut variables, mut tried) = ((budget * cycles as f64) as u64, Vec::new(), BTreeMap::new());
    for mark in places {
        let Some((own, Some(findings))) =
            laboratory.measure(&marked(text, std::slice::from_ref(&mark)), u64::MAX, false)?
        else {
            continue;
        };
        let (removes, adds_cycles) =
            (plain.weighted_sdc() as i64 - findings.weighted_sdc() as i64, own as i64 - cycles as i64);
        tried.extend(
            (own <= most && removes > 0).then(|| ((findings.weighted_sdc(), own, mark.at), mark.clone())),
        );
        variables.push(Ranked { mark, removes, adds_cycles });
    }
    let worth = |it: &Ranked| it.removes as f64 / it.adds_cycles.max(1) as f64;
    variables.sort_by(|a, b| worth(b).total_cmp(&worth(a)).then(b.removes.cmp(&a.removes)));

    // One start covers most by itself, and the other is the cheapest for what it covers.
    let useful = Vec::from_iter(
        variables
            .iter()
            .filter_map(|it| tried.iter().find(|(_, mark)| mark.at == it.mark.at))
            .take(MOST_JOINED),
    );
    let mut starts = Vec::from_iter(tried.first_key_value().into_iter().chain(useful.first().copied()));
    starts.dedup_by_key(|(key, _)| **key);
    let mut best = (plain.weighted_sdc(), Vec::new());
    for (&(mut left, ..), first) in starts {
        let mut marks = vec![first.clone()];
        for (_, further) in useful.iter().filter(|(_, mark)| mark.at != first.at) {
            let more = [&marks[..], std::slice::from_ref(further)].concat();
            if left > 0
                && let Some((_, Some(findings))) = laboratory.measure(&marked(text, &more), most, false)?
                && findings.weighted_sdc() < left
            {
                (left, marks) = (findings.weighted_sdc(), more);
            }
        }
        if left < best.0 {
            best = (left, marks);
        }
    }
    let mut marks = best.1;
    marks.sort_by_key(|mark| mark.at);
    let confirmed = if marks.is_empty() {
        None
    } else {
        laboratory
            .measure(&marked(text, &marks), most, true)?
            .and_then(|(own, findings)| Some((own, findings?)))
    };
    // Marks that share a line show each other.
    for at in 0..marks.len() {
        marks[at].text =
            marked(text, &marks).lines().nth(marks[at].line - 1).unwrap_or_default().trim().to_owned();
    }
    Ok(Advice { file: file.to_owned(), budget, cycles, plain, variables, marks, confirmed })
}

impl Advice {
    pub fn to_json(&self) -> serde_json::Value {
        json!({
            "file": self.file,
            "budget": self.budget,
            "variables": self.variables,
            "marks": self.marks,
            "unprotected": self.plain.to_json(),
            "protected": self.confirmed.as_ref().map(|(_, findings)| findings.to_json()),
        })
    }
}

impl fmt::Display for Advice {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let (all, file) = (self.plain.weighted_sdc(), self.file.replace(char::is_control, " "));
        writeln!(
            formatter,
            "unprotected: {} cycles, and {} bit-cycles of SDC\n",
            grouped(self.cycles),
            grouped(all)
        )?;
        writeln!(formatter, "SDC removed  cycles added  mark")?;
        for Ranked { mark, removes, adds_cycles } in self.variables.iter().take(MOST_SHOWN) {
            writeln!(
                formatter,
                "{:>10.1}%  {adds_cycles:>12}  {} ({file}:{})",
                100.0 * *removes as f64 / all.max(1) as f64,
                mark.name,
                mark.line
            )?;
        }
        let Some((cycles, confirmed)) = &self.confirmed else {
            return writeln!(
                formatter,
                "\nNo mark removes any SDC within {} times the cycles. `--budget` allows more.",
                self.budget
            );
        };
        writeln!(formatter, "\nwithin {} times the cycles, these marks give the most cover", self.budget)?;
        for line in self.marks.chunk_by(|a, b| a.line == b.line) {
            writeln!(
                formatter,
                "  {file}:{}: {}",
                line[0].line,
                line[0].text.replace(char::is_control, " ")
            )?;
        }
        writeln!(formatter)?;
        confirmed.write_outcomes(formatter)?;
        confirmed.write_comparison(&self.plain, [*cycles, self.cycles], formatter)
    }
}
