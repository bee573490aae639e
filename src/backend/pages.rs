//! Places configurations in the units' pages, and copies the busy ones to more clusters.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};

use smallvec::SmallVec;

use super::catalog::{Catalog, ConfigurationId, Opcode};
use crate::asm::PageSlot;
use crate::machine::{ClusterId, Group, OperationId, Page, UnitId};

/// What each configuration would be worth.
#[derive(Default)]
pub struct Bids(BTreeMap<ConfigurationId, Bid>);

struct Bid {
    operation: OperationId,
    /// How often it is expected to run.
    runs: f64,
    /// The operations that its first copy saves over all those runs.
    saving: f64,
}

impl Bids {
    pub fn add(&mut self, opcode: Opcode, runs: f64, saving_each: u32) {
        let Some(id) = opcode.configuration else { return };
        let bid = self.0.entry(id).or_insert(Bid { operation: opcode.operation, runs: 0.0, saving: 0.0 });
        bid.runs += runs;
        bid.saving += runs * f64::from(saving_each);
    }

    pub fn configurations(&self) -> impl Iterator<Item = ConfigurationId> {
        self.0.keys().copied()
    }
}

/// Where a configuration can run, and its page in each of those clusters.
#[derive(Clone)]
pub struct Site {
    pub group: Group,
    pub numbers: SmallVec<[u8; 4]>,
}

#[derive(Clone, Default)]
pub struct Pages {
    sites: BTreeMap<ConfigurationId, Vec<Site>>,
    taken: BTreeMap<(UnitId, ClusterId), u32>,
}

impl Pages {
    /// Hands out the free pages, each to whatever gains most from one more copy.
    pub fn grant(&mut self, bids: &Bids, catalog: &Catalog) {
        // Positive floats order as their bits do.
        let offer = |id: ConfigurationId, gain: f64| (gain.to_bits(), Reverse(id));
        let mut offers: BinaryHeap<_> = bids.0.iter().map(|(&id, bid)| offer(id, bid.saving)).collect();
        while let Some((_, Reverse(id))) = offers.pop() {
            let bid = &bids.0[&id];
            if self.add_site(id, bid.operation, catalog) {
                offers.push(offer(id, bid.runs / (2 * self.sites(id).len()) as f64));
            }
        }
    }

    pub fn sites(&self, id: ConfigurationId) -> &[Site] {
        self.sites.get(&id).map_or(&[], Vec::as_slice)
    }

    pub fn can_run(&self, opcode: Opcode) -> bool {
        opcode.configuration.is_none_or(|id| !self.sites(id).is_empty())
    }

    pub fn contents(&self, catalog: &Catalog) -> BTreeMap<PageSlot, Page> {
        let mut contents = BTreeMap::new();
        for (id, sites) in &self.sites {
            let configuration = catalog.configuration(*id);
            for site in sites {
                for ((cluster, &number), page) in
                    site.group.clusters().zip(&site.numbers).zip(&configuration.pages)
                {
                    contents.insert(PageSlot { cluster, unit: configuration.unit, number }, page.clone());
                }
            }
        }
        contents
    }

    fn add_site(&mut self, id: ConfigurationId, operation: OperationId, catalog: &Catalog) -> bool {
        let operation = &catalog.machine[operation];
        let unit = operation.unit;
        let fullest = |group: Group| {
            group.clusters().map(|cluster| self.taken.get(&(unit, cluster)).copied().unwrap_or(0)).max()
        };
        let lacking = operation.groups.iter().copied().filter(|&group| {
            fullest(group) < Some(catalog.machine[unit].pages)
                && self.sites(id).iter().all(|site| site.group != group)
        });
        let Some(group) = lacking.min_by_key(|&group| fullest(group)) else { return false };
        let numbers = group.clusters().map(|cluster| {
            let taken = self.taken.entry((unit, cluster)).or_default();
            *taken += 1;
            (*taken - 1) as u8
        });
        let site = Site { group, numbers: numbers.collect() };
        self.sites.entry(id).or_default().push(site);
        true
    }
}
