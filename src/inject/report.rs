//! What a campaign found, as JSON that shards can be merged from, and as text.

use std::cmp::Reverse;
use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use serde_json::json;

use super::fault::Sampling;
use super::tally::Counts;
use super::{Outcome, Site};
use crate::diagnostics::{Diagnostic, counted};

/// The version of the JSON.
const FORMAT: u32 = 1;

/// The culprits that the text lists.
const MOST_SHOWN: usize = 5;

/// The normal quantile for 95% confidence.
const Z: f64 = 1.96;

/// Every `count`th trial, from trial `index`, which counts from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Shard {
    pub(super) index: u32,
    pub(super) count: u32,
}

impl Shard {
    pub const WHOLE: Shard = Shard { index: 1, count: 1 };
}

impl FromStr for Shard {
    type Err = &'static str;
    fn from_str(text: &str) -> Result<Shard, Self::Err> {
        let parts =
            text.split_once('/').and_then(|(index, count)| Some((index.parse().ok()?, count.parse().ok()?)));
        let shard = parts.map(|(index, count)| Shard { index, count });
        shard
            .filter(|shard| (1..=shard.count).contains(&shard.index))
            .ok_or("expected I/N, with I from 1 to N")
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Findings {
    format: u32,
    campaign: String,
    site: Site,
    exhaustive: bool,
    shard: Shard,
    pub(super) cycles: u64,
    pub(super) trials: u64,
    pub(super) fault_space: u64,
    #[serde(flatten)]
    pub(super) counts: Counts,
    lines: Vec<Culprit>,
    variables: Vec<Culprit>,
    /// The same campaign on the kernel without its protection.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub unprotected: Option<Box<Findings>>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Culprit {
    name: String,
    sdc: u64,
    /// A fault to replay.
    example: String,
}

/// Which example stays does not depend on the order, so shards agree with the whole.
fn add(culprits: &mut Vec<Culprit>, new: Culprit) {
    let Some(known) = culprits.iter_mut().find(|known| known.name == new.name) else {
        return culprits.push(new);
    };
    known.sdc = known.sdc.saturating_add(new.sdc);
    let numbers = |example: &str| {
        let parts = example.split([':', '.']).map(|part| (part.len(), part.to_owned()));
        parts.collect::<Vec<_>>()
    };
    if numbers(&new.example) < numbers(&known.example) {
        known.example = new.example;
    }
}

impl Findings {
    pub(super) fn new(
        campaign: String,
        site: Site,
        plan: Sampling,
        shard: Shard,
        counts: Counts,
    ) -> Findings {
        let (cycles, trials, fault_space, lines, variables, unprotected) = Default::default();
        let exhaustive = matches!(plan, Sampling::Exhaustive);
        Findings {
            format: FORMAT,
            campaign,
            site,
            exhaustive,
            shard,
            cycles,
            trials,
            fault_space,
            counts,
            lines,
            variables,
            unprotected,
        }
    }

    pub(super) fn blame(&mut self, line: Option<String>, variable: Option<&str>, sdc: u64, example: String) {
        for (culprits, name) in [(&mut self.lines, line), (&mut self.variables, variable.map(str::to_owned))]
        {
            name.into_iter().for_each(|name| add(culprits, Culprit { name, sdc, example: example.clone() }));
        }
    }

    pub(super) fn rank(&mut self) {
        for culprits in [&mut self.lines, &mut self.variables] {
            culprits.sort_by_cached_key(|culprit| (Reverse(culprit.sdc), culprit.name.clone()));
        }
    }

    /// The whole campaign from all its shards, or why they do not make one.
    pub fn merge(mut shards: Vec<Findings>) -> Result<Findings, String> {
        if let Some(other) = shards.iter().find(|findings| findings.format != FORMAT) {
            return Err(format!(
                "one has format {}, and this version of cdsl reads format {FORMAT}",
                other.format
            ));
        }
        shards.sort_by_key(|findings| findings.shard);
        let identity = |findings: &Findings| {
            let baseline = findings.unprotected.as_ref().map(|baseline| baseline.campaign.clone());
            (findings.campaign.clone(), findings.shard.count, baseline)
        };
        if shards.windows(2).any(|pair| identity(&pair[0]) != identity(&pair[1])) {
            return Err("they come from different campaigns".to_owned());
        }
        if let Some(pair) = shards.windows(2).find(|pair| pair[0].shard == pair[1].shard) {
            return Err(format!("shard {} is given twice", pair[0].shard.index));
        }
        let count = shards.first().map_or(1, |first| first.shard.count);
        let is_given =
            |index: u32| shards.get(index as usize - 1).is_some_and(|given| given.shard.index == index);
        if let Some(missing) = (1..=count).find(|&index| !is_given(index)) {
            return Err(format!("shard {missing} of {count} is missing"));
        }
        let mut whole = shards.remove(0);
        shards.into_iter().for_each(|shard| whole.absorb(shard));
        Ok(whole)
    }

    /// Like [`super::Campaign::require_faults`], for a whole campaign. One shard may well be empty.
    pub fn require_faults(&self) -> Result<(), Diagnostic> {
        let is_empty =
            self.fault_space == 0 || self.counts.total() == 0 || self.exhaustive && self.trials == 0;
        if is_empty { Err(self.site.has_no_faults()) } else { Ok(()) }
    }

    fn absorb(&mut self, other: Findings) {
        (self.shard, self.trials) = (Shard::WHOLE, self.trials.saturating_add(other.trials));
        self.counts.absorb(&other.counts);
        other.lines.into_iter().for_each(|line| add(&mut self.lines, line));
        other.variables.into_iter().for_each(|variable| add(&mut self.variables, variable));
        self.rank();
        if let (Some(own), Some(other)) = (&mut self.unprotected, other.unprotected) {
            own.absorb(*other);
        }
    }

    fn share(&self, outcome: Outcome) -> f64 {
        self.counts[outcome] as f64 / self.counts.total().max(1) as f64
    }

    /// Wilson's score interval for the share of an outcome in a sample.
    fn interval(&self, outcome: Outcome) -> [f64; 2] {
        let (share, runs) = (self.share(outcome), self.counts.total().max(1) as f64);
        let spread = Z * (share * (1.0 - share) / runs + Z * Z / (4.0 * runs * runs)).sqrt();
        [-spread, spread]
            .map(|side| ((share + Z * Z / (2.0 * runs) + side) / (1.0 + Z * Z / runs)).clamp(0.0, 1.0))
    }

    /// The bit-cycles that end in SDC. Unlike a share, it can be compared between kernels.
    pub(super) fn weighted_sdc(&self) -> u64 {
        if self.exhaustive {
            self.counts.sdc
        } else {
            (self.share(Outcome::Sdc) * self.fault_space as f64).round() as u64
        }
    }

    pub fn to_json(&self) -> serde_json::Value {
        let mut fields = json!(self);
        // A shard's shares mean nothing.
        if self.shard == Shard::WHOLE {
            fields["weighted_sdc"] = self.weighted_sdc().into();
            for outcome in Outcome::ALL.into_iter().filter(|_| !self.exhaustive) {
                fields["intervals"][outcome.name()] = json!(self.interval(outcome));
            }
        }
        if let Some(baseline) = &self.unprotected {
            fields["unprotected"] = baseline.to_json();
        }
        fields
    }

    /// That which is blamed on the variables of this name.
    pub(super) fn sdc_of(&self, variable: &str) -> u64 {
        self.variables.iter().find(|culprit| culprit.name == variable).map_or(0, |culprit| culprit.sdc)
    }

    pub(super) fn write_comparison(
        &self,
        baseline: &Findings,
        cycles: [u64; 2],
        f: &mut fmt::Formatter,
    ) -> fmt::Result {
        write!(f, "\nprotection takes {:.2} times the cycles", cycles[0] as f64 / cycles[1] as f64)?;
        match (self.weighted_sdc(), baseline.weighted_sdc()) {
            (0, _) => writeln!(f, ", and no SDC was found"),
            (_, 0) => writeln!(f),
            (own, plain) => writeln!(f, ", and leaves {:.2}% of the SDC", 100.0 * own as f64 / plain as f64),
        }
    }

    pub(super) fn write_outcomes(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Findings { fault_space, cycles, .. } = self;
        let extent = if self.exhaustive { "all".to_owned() } else { format!("{} of", self.counts.total()) };
        let trials = counted(self.trials as usize, "trial");
        writeln!(f, "{}: {extent} {fault_space} faults over {cycles} cycles, in {trials}", self.site.name())?;
        for outcome in Outcome::ALL {
            write!(
                f,
                "  {:<9}{:>14} {:>9.4}%",
                outcome.name(),
                self.counts[outcome],
                100.0 * self.share(outcome)
            )?;
            let [low, high] = self.interval(outcome).map(|share| 100.0 * share);
            if !self.exhaustive {
                write!(f, "  (95%: {low:.4} to {high:.4})")?;
            }
            writeln!(f)?;
        }
        writeln!(f, "  {:<9}{:>14}  of the SDC", "boundary", self.counts.boundary)?;
        writeln!(f, "  weighted SDC: {} bit-cycles", self.weighted_sdc())
    }
}

impl fmt::Display for Findings {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.write_outcomes(f)?;
        if let Some(baseline) = &self.unprotected {
            write!(f, "\nunprotected, ")?;
            baseline.write_outcomes(f)?;
            self.write_comparison(baseline, [self.cycles, baseline.cycles], f)?;
        }
        for (title, culprits) in [("lines", &self.lines), ("variables", &self.variables)] {
            if !culprits.is_empty() {
                writeln!(f, "\nthe {title} with the most SDC, each with a fault for --replay")?;
            }
            for Culprit { name, sdc, example } in culprits.iter().take(MOST_SHOWN) {
                let name: String = name.replace(char::is_control, " ").chars().take(100).collect();
                writeln!(
                    f,
                    "  {:>5.1}%  {example:<18} {name}",
                    100.0 * *sdc as f64 / self.counts.sdc as f64
                )?;
            }
        }
        Ok(())
    }
}
