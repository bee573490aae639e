//! No command writes over what it reads, or writes one file twice.

use std::collections::BTreeMap;
use std::fs;

use crate::Folder;

fn project() -> Folder {
    Folder::with(&[
        ("a.cdsl", "use b;\npub fn f(x: &mut [u32; 1], y: &mut [u32; 1]) { x[0] = y[0] + b::ONE; }"),
        ("b.cdsl", "use c;\npub const ONE: u32 = c::ONE;"),
        ("c.cdsl", "pub const ONE: u32 = 1;"),
        ("m.toml", include_str!("../../machines/crypto4.toml")),
        ("m.h", include_str!("../../machines/crypto4.toml")),
        ("in.csv", "7\n"),
        ("sub/kept.bin", "kept"),
    ])
}

fn assert_refused(folder: &Folder, lines: &[&str], cause: &str) {
    let contents = || {
        let paths = fs::read_dir(folder.path("")).unwrap().map(|entry| entry.unwrap().path());
        BTreeMap::from_iter(paths.map(|path| (path.clone(), fs::read(path).ok())))
    };
    let before = contents();
    for line in lines {
        let outcome = folder.run(line);
        assert!(outcome.status == 2 && outcome.errors.contains(cause), "{line}\n{}", outcome.errors);
        assert!(outcome.output.is_empty() && contents() == before, "{line}");
    }
}

#[test]
fn no_input_is_overwritten() {
    let folder = project();
    folder.json("build a.cdsl -o a.s");
    fs::hard_link(folder.path("c.cdsl"), folder.path("hard.s")).unwrap();
    let lines = [
        "build a.cdsl -o b.cdsl",
        "build a.cdsl -o sub/../c.cdsl",
        "build a.cdsl -o hard.s",
        "build a.cdsl --target m.toml -o ./m.toml",
        "build a.cdsl --target m.h --emit c -o m.c",
        "run a.cdsl --save x=new.csv --save y=bytes:c.cdsl",
        "run a.cdsl y=@in.csv --save x=in.csv",
        "run a.cdsl x=@in.csv y=@in.csv --save x=in.csv",
        "sim a.s --save x=a.s",
        "sim a.s --target m.toml --save x=m.toml",
        "report a.cdsl -o b.cdsl",
        "report a.cdsl x=@dec:in.csv -o in.csv",
        "explore a.cdsl --vary target=crypto4,m.toml --csv m.toml",
        "explore a.cdsl --vary clusters=1 --csv c.cdsl",
    ];
    assert_refused(&folder, &lines, "would overwrite");
}

#[test]
fn no_two_outputs_are_one_file() {
    let lines = [
        "run a.cdsl --save x=new.csv --save y=sub/../new.csv",
        "run a.cdsl x=@in.csv --save x=in.csv --save y=./in.csv --max-cycles 1",
        "explore a.cdsl --vary clusters=1 --csv new.svg --chart ./new.svg",
    ];
    assert_refused(&project(), &lines, "give the output a path of its own");
}

#[cfg(unix)]
#[test]
fn links_are_followed_even_to_files_that_do_not_exist() {
    let folder = project();
    for (link, target) in [("soft.s", "b.cdsl"), ("ahead.csv", "new.csv"), ("here", "."), ("k.h", "k.c")] {
        std::os::unix::fs::symlink(target, folder.path(link)).unwrap();
    }
    let lines = [
        "build a.cdsl -o soft.s",
        "build a.cdsl --emit c -o k.c",
        "run a.cdsl --save x=ahead.csv --save y=here/new.csv",
    ];
    assert_refused(&folder, &lines, "give the output a path of its own");
    folder.json("run a.cdsl --target interp --save x=ahead.csv --save y=/dev/null --save return=/dev/null");
    assert_eq!(folder.read("new.csv"), "1\n");
}

#[test]
fn a_parameter_may_be_saved_over_its_own_file_but_not_by_a_command_that_fails() {
    let folder = project();
    let line = "run a.cdsl --target interp x=@in.csv y=[4] --save x=./in.csv";
    for other in ["absent/y.csv", "sub", "y.mat"] {
        assert_ne!(folder.run(&format!("{line} --save y={other}")).status, 0);
        assert_eq!(folder.read("in.csv"), "7\n");
    }
    folder.json(line);
    assert_eq!(folder.read("in.csv"), "5\n");
}
