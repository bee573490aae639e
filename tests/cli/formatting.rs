//! `cdsl fmt` on files and streams. The layout itself is tested beside the formatter.

use std::fs::File;

use crate::Folder;

const LOOSE: &str = "const  轮数:u32=10;";
const TIDY: &str = "const 轮数: u32 = 10;\n";

#[test]
fn files_are_rewritten_unless_they_are_broken_or_only_checked() {
    let folder = Folder::with(&[("a.cdsl", LOOSE), ("broken.cdsl", "fn  f( {")]);
    assert_eq!(folder.json_with_status("fmt --check a.cdsl", 1)["changed"][0], "a.cdsl");
    assert_eq!(folder.read("a.cdsl"), LOOSE);
    assert_eq!(folder.json_with_status("fmt broken.cdsl a.cdsl", 1)["failed"][0], "broken.cdsl");
    assert_eq!([folder.read("broken.cdsl"), folder.read("a.cdsl")], ["fn  f( {", TIDY]);
    assert_eq!(folder.run("fmt --check a.cdsl std::aes").status, 0);
}

#[test]
fn a_dash_is_standard_input() {
    let folder = Folder::with(&[("a.cdsl", LOOSE)]);
    let finished =
        folder.command("fmt -").stdin(File::open(folder.path("a.cdsl")).unwrap()).output().unwrap();
    assert_eq!(finished.stdout, TIDY.as_bytes());
}
