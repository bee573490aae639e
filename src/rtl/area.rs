//! The model of a core's area: the amount of each part that it is made of, times that part's weight.

use std::collections::BTreeMap;
use std::sync::LazyLock;

/// In gate equivalents. `scripts/area.py` fits them to Yosys.
static WEIGHTS: LazyLock<BTreeMap<String, BTreeMap<String, f64>>> =
    LazyLock::new(|| toml::from_str(include_str!("area.toml")).expect("the script writes TOML"));

/// By names such as `registers.cells`: a kind of module, and something that its area grows with.
#[derive(Clone, Debug, Default, PartialEq, serde::Serialize)]
pub struct Parts(BTreeMap<String, u64>);

impl Parts {
    pub fn add(&mut self, part: String, amount: u64) {
        if amount > 0 {
            *self.0.entry(part).or_default() += amount;
        }
    }

    pub fn include(&mut self, other: &Parts) {
        other.0.iter().for_each(|(part, &amount)| self.add(part.clone(), amount));
    }

    /// In gate equivalents.
    pub fn area(&self) -> u64 {
        let weight =
            |part: &str| part.split_once('.').and_then(|(kind, size)| WEIGHTS.get(kind)?.get(size)).copied();
        self.0.iter().map(|(part, &amount)| weight(part).unwrap_or(0.0) * amount as f64).sum::<f64>().round()
            as u64
    }
}

#[test]
fn every_part_of_the_built_in_machines_has_a_weight() {
    for (name, _) in crate::machine::SHIPPED {
        for part in super::Core::of(&crate::machine::Machine::for_test(name, &[])).parts.0.keys() {
            let (kind, size) = part.split_once('.').unwrap();
            assert!(WEIGHTS.get(kind).is_some_and(|sizes| sizes.contains_key(size)), "{name}: {part}");
        }
    }
}
