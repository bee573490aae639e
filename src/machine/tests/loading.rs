use crate::diagnostics::{Colour, Sources};
use crate::machine::{FileId, Machine, Override, SHIPPED, shipped};

fn load(text: &str, overrides: &[&str]) -> Result<Machine, String> {
    let mut sources = Sources::default();
    let file = sources.add("machine.toml", text);
    let overrides: Vec<Override> = overrides.iter().map(|text| text.parse().unwrap()).collect();
    Machine::load(&sources, file, &overrides).map_err(|error| error.render(&sources, Colour::Off))
}

fn crypto4() -> &'static str {
    shipped("crypto4").unwrap()
}

fn dropped(machine: &Machine) -> Vec<&str> {
    machine.dropped.iter().map(|dropped| dropped.name.as_str()).collect()
}

#[test]
fn shipped_machines_load_whole_under_their_own_names() {
    for (name, _) in SHIPPED {
        let machine = Machine::for_test(name, &[]);
        assert_eq!((machine.name.as_str(), dropped(&machine)), (*name, vec![]));
    }
}

/// Built assembly records these, so a change here refuses every file built so far.
#[test]
fn fingerprints_are_stable() {
    let lines = SHIPPED
        .iter()
        .map(|(name, _)| format!("{name} {:016x}\n", Machine::for_test(name, &[]).fingerprint()));
    insta::assert_snapshot!(lines.collect::<String>());
}

#[test]
fn the_fingerprint_follows_figures_and_not_layout() {
    let fingerprint = |text: &str, overrides| load(text, overrides).unwrap().fingerprint();
    let plain = fingerprint(crypto4(), &[]);
    let untidy = format!("\u{feff}{}", crypto4().replace(" = ", "\t=\t").replace('\n', " \r\n").trim_end());
    assert_eq!(fingerprint(&untidy, &["name=copy", "clusters=4"]), plain);
    assert_ne!(fingerprint(crypto4(), &["units.mul.latency=2"]), plain);
}

#[test]
fn overrides_replace_and_add_keys() {
    let settings = [
        "files.drf.registers=0x10",
        "files.drf.read_ports=3",
        "units.mul.busy=2",
        "units.mul.clusters=[\"B\"]",
    ];
    let machine = Machine::for_test("crypto4", &settings);
    assert_eq!((machine[FileId::DATA].registers, machine[FileId::DATA].read_ports), (16, 3));
    let multiply = machine.operation_named("MULLO").unwrap();
    assert_eq!(machine[machine[multiply].unit].busy, 2);
    assert_eq!(machine.where_it_runs(multiply), "`MULLO` runs only on B");
}

#[test]
fn the_data_file_is_the_first_written() {
    let machine = load(&crypto4().replace("drf", "zrf"), &[]).unwrap();
    assert_eq!(machine[FileId::DATA].name, "zrf");
}

#[test]
fn operations_that_could_never_issue_are_dropped() {
    let two = Machine::for_test("crypto4", &["clusters=2"]);
    assert!(two.operation_named("ADD64").is_some() && two.operation_named("ADD128").is_none());
    let three = Machine::for_test("crypto4", &["clusters=3"]);
    assert_eq!(three.where_it_runs(three.operation_named("ADD64").unwrap()), "`ADD64` runs only on A+B");
    let no_pages = Machine::for_test("crypto4", &["units.modadd.pages=0"]);
    assert_eq!(dropped(&no_pages), ["MODADD", "MODSUB"]);
    let few_ports = Machine::for_test("crypto4", &["clusters=1", "files.drf.read_ports=1"]);
    assert!(dropped(&few_ports).contains(&"LOGIC3") && few_ports.operation_named("GFMAT_XOR").is_some());
}

#[test]
fn bad_overrides_are_explained() {
    let cases: &[(&str, &[&str])] = &[
        ("crypto4", &["files.drf.register=4"]),
        ("crypto4", &["files.dfr.registers=4"]),
        ("crypto4", &["cluster=2"]),
        ("crypto4", &["clusters.count=2"]),
        ("crypto4", &["clusters=9"]),
        ("crypto4", &["clusters=many"]),
        ("crypto4", &["files.drf=3"]),
        ("crypto4", &["files.drf.registers=-1"]),
        ("crypto4", &["memory.data_bytes=99999999999"]),
        ("crypto4", &["units.logic.clusters=[\"A\"]"]),
        ("crypto4", &["units.memory.count=0"]),
        ("crypto4", &["operations.XOR32.writes=[\"krf\"]"]),
        ("ecc4", &["clusters=2"]),
        ("ecc4", &["clusters=1", "files.drf.read_ports=1"]),
    ];
    let errors = cases.iter().map(|(name, settings)| load(shipped(name).unwrap(), settings).unwrap_err());
    insta::assert_snapshot!(errors.collect::<Vec<_>>().join("\n"));
}

#[test]
fn bad_files_are_explained_at_their_line() {
    let edits = [
        ("format = 1", "format = 2\nfuture = true"),
        ("format = 1", ""),
        ("slots = 1 ", "slots = "),
        ("word_bits = 32", "word_bits = 24"),
        ("read_ports = 2", "read_port = 2"),
        ("registers = 64\n", ""),
        ("ways = 4", "ways = 3"),
        ("does = \"window\"", "does = \"windwo\""),
        ("unit = \"mul\"", "unit = \"multiplier\""),
        ("does = \"select\"", "does = \"select\", words = 2"),
        ("table = 0b1000", "table = 0x80"),
        ("does = \"window\"", "does = \"window\", reads = [[\"drf\"]]"),
        ("WINDOW =", "\"WIN DOW\" ="),
        ("LTU =", "# LTU ="),
    ];
    let errors = edits.map(|(from, to)| load(&crypto4().replacen(from, to, 1), &[]).unwrap_err());
    insta::assert_snapshot!(errors.join("\n"));
}

#[test]
fn local_files_need_sends_and_pairs_need_their_units() {
    let dsp4 = shipped("dsp4").unwrap();
    assert!(load(dsp4, &["units.bus.count=0"]).unwrap_err().contains("does = \"send\""));
    assert!(load(dsp4, &["files.drf.dedicated=true"]).unwrap_err().contains("cannot be dedicated"));
    assert_eq!(dropped(&load(dsp4, &["units.bus.count=0", "clusters=1"]).unwrap()), ["SEND", "SENDPAIR"]);
    assert_eq!(dropped(&load(dsp4, &["units.mul.count=2"]).unwrap()), ["CMUL"]);
    assert!(dropped(&load(dsp4, &["files.drf.write_ports=1"]).unwrap()).contains(&"LOADPAIR"));
}
