//! Each mistake gets one clear error, and its exit status.

use insta::assert_snapshot;
use serde_json::Value;

use crate::{Folder, MIX};

#[test]
fn files_and_machines() {
    let folder = Folder::with(&[
        ("mix.cdsl", MIX),
        ("bad.toml", "format = 1\nclustres = 4\n"),
        ("far.cdsl", "#![target(dsp5)]"),
    ]);
    folder.write("latin.cdsl", b"// fine\n// caf\xe9\n");
    assert_snapshot!(folder.transcript(&[
        "run absent.cdsl",
        "run latin.cdsl",
        "run std::chacha2",
        "check far.cdsl",
        "run mix.cdsl key=1 data= --target bad.toml",
        "run mix.cdsl key=1 data= --target crypto",
        "run mix.cdsl key=1 data= --set clusters=0",
        "run mix.cdsl key=1 data= --target interp --set clusters=2",
        "run mix.cdsl key=1 data= --target interp --save data=no/folder.bin",
        "run mix.cdsl key=1 data= --target interp --save data=mix.cdsl",
    ]));
}

#[test]
fn arguments() {
    let folder = Folder::with(&[
        ("mix.cdsl", MIX),
        ("two.cdsl", "pub fn one(k: [u8; 2]) {}\npub fn two() {}"),
        ("none.cdsl", "fn f() {}"),
    ]);
    assert_snapshot!(folder.transcript(&[
        "run mix.cdsl data=00",
        "run mix.cdsl kye=1 data=00",
        "run mix.cdsl key=1 key=2 data=00",
        "run mix.cdsl key=0x100000000 data=00",
        "run mix.cdsl key=1 data=123",
        "run mix.cdsl key=1 data=0x12",
        "run mix.cdsl key=1 data=@absent",
        "run mix.cdsl key=1 data=00 --save dat=out",
        "run two.cdsl",
        "run two.cdsl --entry ome",
        "run two.cdsl --entry one k=00",
        "run none.cdsl",
    ]));
}

#[test]
fn traps_point_at_their_line() {
    let source = "pub fn pick(xs: &[u8], i: u32) -> u8 {\n    xs[i]\n}\npub fn spin(n: u32) {\n    while n != 0 {}\n}\n";
    let folder = Folder::with(&[("trap.cdsl", source)]);
    assert_snapshot!(folder.transcript(&[
        "run trap.cdsl --target interp --entry pick xs=00 i=1",
        "run trap.cdsl --target interp --entry spin n=1 --max-cycles 1000",
    ]));
}

#[test]
fn with_json_each_diagnostic_is_a_line() {
    let folder = Folder::with(&[("bad.cdsl", "fn f() -> u8 { one }\nfn g() -> u8 { true }\n")]);
    for (line, status, codes) in
        [("check bad.cdsl", 1, &["E0201", "E0301"][..]), ("run --colour", 2, &["E0856"])]
    {
        let outcome = folder.run(&format!("{line} --json"));
        let printed: Vec<_> = outcome
            .errors
            .lines()
            .map(|line| serde_json::from_str::<Value>(line).unwrap()["code"].clone())
            .collect();
        assert_eq!(printed, codes);
        assert_eq!(outcome.status, status);
    }
}
