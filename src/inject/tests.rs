use super::tally::Counts;
use super::*;
use crate::backend::{self, Built};
use crate::data::Value;
use crate::diagnostics::Sources;
use crate::driver::arguments::{self, Surroundings};
use crate::driver::{self};
use crate::front::NoFiles;
use crate::front::Program;
use crate::machine::{Machine, SHIPPED};
use crate::protect::{self, Extent, Scheme};

/// It has a loop, a table, a branch on data, an output that is read again, and a result.
const SMALL: &str = "
const TABLE: [u8; 4] = [3, 1, 4, 9];
pub fn small(key: u8, data: &mut [u8]) -> u8 {
    let mut sum = key;
    for i in 0..data.len() {
        sum += TABLE[data[i] & 3];
        data[i] = sum & 0xf0;
    }
    if sum > 9 { sum ^ data[0] } else { 0 }
}";

/// Few registers keep the unpruned campaign short, and so small a cache drops lines all the time.
const TINY: &[&str] = &[
    "clusters=2",
    "files.drf.registers=8",
    "files.krf.registers=2",
    "cache.bytes=8",
    "cache.ways=1",
    "cache.line_bytes=4",
];

struct Subject {
    machine: Machine,
    built: Built,
    arguments: Vec<Value>,
    sources: Sources,
}

impl Subject {
    fn new(text: &str, values: &[(&str, &str)], machine: Machine, options: backend::Options) -> Subject {
        let build = || {
            let mut sources = Sources::default();
            let root = sources.add("small.cdsl", text);
            let mut program = Program::check(root, &mut sources, &NoFiles).0.unwrap();
            let module = program.kernel(None).unwrap();
            let built = backend::compile(&module, &machine, &sources, &options).unwrap();
            let mut surroundings = Surroundings::new(&mut program, &mut sources, |_| Ok(Vec::new()));
            let arguments = arguments::bind(&module.signature, values, &mut surroundings).unwrap();
            Subject { machine, built, arguments, sources }
        };
        driver::on_deep_stack(build).unwrap()
    }

    fn small(text: &str) -> Subject {
        let values = [("key", "7"), ("data", "c1027f")];
        Subject::new(text, &values, Machine::for_test("crypto4", TINY), backend::Options::default())
    }

    fn campaign(&self, site: Site) -> Campaign<'_> {
        let Built { program, origins, .. } = &self.built;
        Campaign::new((program, origins), &self.machine, &self.arguments, site).unwrap()
    }

    fn findings(&self, site: Site, plan: Sampling, shard: Shard) -> Findings {
        self.campaign(site).run(plan, shard, &|_, _| {}, &self.sources)
    }

    fn counts(&self, site: Site) -> Counts {
        self.findings(site, Sampling::Exhaustive, Shard::WHOLE).counts
    }
}

/// Runs every fault to its end. A bit of the cache that holds no line harms nothing.
fn unpruned(campaign: &Campaign) -> Counts {
    let (mut bench, mut counts) = (Bench::new(campaign), Counts::default());
    bench.stops_early = false;
    let banks = campaign.layout.lanes.copies(0);
    let places: Vec<u32> = match campaign.site {
        Site::Registers => (0..campaign.simulator.registers().len() as u32).collect(),
        _ => banks.flat_map(|start| start..start + campaign.layout.end).collect(),
    };
    for cycle in 0..campaign.cycles {
        for (&place, bit) in places.iter().flat_map(|place| (0..campaign.bits()).map(move |bit| (place, bit)))
        {
            counts[bench.try_fault(Fault { cycle, place, bit })] += 1;
        }
    }
    counts.correct = campaign.fault_space() - (counts.total() - counts.correct);
    counts
}

#[test]
fn the_pruned_campaign_equals_the_unpruned_one() {
    let subject = Subject::small(SMALL);
    for site in Site::ALL {
        let pruned = subject.counts(site);
        assert_eq!(Counts { boundary: 0, ..pruned }, unpruned(&subject.campaign(site)), "{site:?}");
        assert!(pruned.sdc > 0 && pruned.detected == 0, "{site:?}: {pruned:?}");
    }
}

#[test]
fn faults_in_arguments_and_results_are_boundary_faults() {
    let text = "pub fn not(x: u32) -> u32 { !x }";
    let subject =
        Subject::new(text, &[("x", "5")], Machine::for_test("crypto4", &[]), backend::Options::default());
    // A load, an XOR and a store: the argument waits for no cycle, and each of two values for one.
    assert_eq!(subject.campaign(Site::Memory).cycles, 3);
    let [registers, _, memory] = Site::ALL.map(|site| subject.counts(site));
    assert_eq!((registers.sdc, registers.boundary), (64, 0));
    assert_eq!((memory.sdc, memory.boundary), (32, 32));
}

#[test]
fn pruning_holds_for_a_protected_kernel_too() {
    let subject = Subject::small(&SMALL.replace("pub fn", "pub protect fn"));
    let pruned = subject.counts(Site::Memory);
    assert_eq!(Counts { boundary: 0, ..pruned }, unpruned(&subject.campaign(Site::Memory)));
    assert!(pruned.detected > 0);
}

fn protected(machine: &str, scheme: Scheme, lanes: u8) -> Subject {
    let protect = protect::Options { extent: Extent::All, scheme: Some(scheme), lanes: Some(lanes) };
    let options = backend::Options { protect, ..backend::Options::default() };
    Subject::new(SMALL, &[("key", "7"), ("data", "c17f")], Machine::for_test(machine, &[]), options)
}

#[test]
fn two_lanes_leave_only_boundary_faults_on_any_machine() {
    for (machine, _) in SHIPPED {
        let subject = protected(machine, Scheme::Lanes, 2);
        for site in Site::ALL {
            let counts = subject.counts(site);
            assert_eq!(counts.sdc, counts.boundary, "{machine}, {site:?}");
            // The copies that the kernel makes never leave so large a cache.
            assert!(counts.detected > 0 || site == Site::Memory, "{machine}, {site:?}: {counts:?}");
        }
    }
}

#[test]
fn three_lanes_repair_what_two_detect() {
    for machine in ["crypto4", "dsp4"] {
        let [two, three] =
            [2, 3].map(|lanes| protected(machine, Scheme::Lanes, lanes).counts(Site::Registers));
        // A fault in the copying of the arguments, which is much of so short a run, can only be detected.
        assert!(three.sdc == 0 && 5 * three.detected < two.detected, "{machine}: {two:?}, {three:?}");
    }
}

#[test]
fn no_flip_in_an_argument_outvotes_the_lane_that_it_missed() {
    for lanes in [3, 5] {
        let text =
            format!("pub protect(lanes = {lanes}) fn add(x: u16, sum: &mut u32) {{ sum += x as u32; }}");
        let (values, machine) = ([("x", "5"), ("sum", "9")], Machine::for_test("crypto4", &["clusters=1"]));
        let subject = Subject::new(&text, &values, machine, backend::Options::default());
        for site in Site::ALL {
            let counts = subject.counts(site);
            assert_eq!(counts.sdc, counts.boundary, "{lanes} lanes, {site:?}");
        }
    }
}

#[test]
fn the_boundary_of_a_protected_kernel_is_the_time_of_its_lone_copies() {
    let text = "pub protect fn not(x: u32) -> u32 { !x }";
    let subject =
        Subject::new(text, &[("x", "5")], Machine::for_test("crypto4", &[]), backend::Options::default());
    // The argument is read in the first cycle. The result is read back, and three cycles later the kernel halts.
    let [registers, cache, memory] = Site::ALL.map(|site| subject.counts(site));
    assert_eq!(
        [registers, cache, memory].map(|counts| (counts.sdc, counts.boundary)),
        [(0, 0), (96, 96), (32, 32)]
    );
}

#[test]
fn eddi_guards_registers_but_not_memory() {
    let subject = protected("dsp4", Scheme::Eddi, 2);
    let [registers, _, memory] = Site::ALL.map(|site| subject.counts(site));
    assert!(registers.detected > 5 * registers.sdc, "{registers:?}");
    assert!(memory.sdc > memory.boundary && memory.boundary > 0, "{memory:?}");
}

#[test]
fn a_mark_protects_what_comes_of_it_and_no_more() {
    let text = "pub fn two(protect key: u32, open: u32, out: &mut u32) -> u32 {
        out = rotl(open, 3) + 1;
        rotl(key, 5) + 2
    }";
    let values = [("key", "1"), ("open", "2")];
    let subject = Subject::new(text, &values, Machine::for_test("crypto4", &[]), backend::Options::default());
    let findings = subject.findings(Site::Registers, Sampling::Exhaustive, Shard::WHOLE);
    assert!(findings.counts.detected > 0);
    let lines = findings.to_json()["lines"].as_array().unwrap().clone();
    let guilty = |number: u32| {
        lines.iter().any(|line| line["name"].as_str().unwrap().contains(&format!(":{number}:")))
    };
    assert!(guilty(2) && !guilty(3), "{lines:?}");
}

#[test]
fn shards_add_up_to_the_whole() {
    let subject = Subject::small(SMALL);
    for plan in [Sampling::Exhaustive, Sampling::Sampled { runs: 500, seed: 3 }] {
        let shard = |index| subject.findings(Site::Registers, plan, Shard { index, count: 3 });
        let whole = subject.findings(Site::Registers, plan, Shard::WHOLE);
        assert_eq!(Findings::merge(vec![shard(3), shard(1), shard(2)]), Ok(whole));
        assert_eq!(Findings::merge(vec![shard(3), shard(1)]), Err("shard 2 of 3 is missing".to_owned()));
    }
}

#[test]
fn a_sample_brackets_the_exhaustive_share() {
    let subject = Subject::small(SMALL);
    let exact = subject.counts(Site::Registers);
    let sample = subject.findings(Site::Registers, Sampling::Sampled { runs: 4000, seed: 1 }, Shard::WHOLE);
    assert_eq!(sample.counts.total(), 4000);
    let [low, high] = [0, 1].map(|end| sample.to_json()["intervals"]["sdc"][end].as_f64().unwrap());
    let share = exact.sdc as f64 / exact.total() as f64;
    assert!(low < share && share < high && high - low < 0.03, "{share} in {low}..{high}");
}
