//! The `test` blocks of the library and of the examples.

use std::path::Path;

use crate::harness::{ONE_SCHEDULER, cdsl};

/// Runs the tests of each source file in a folder of the repository; a file with none fails.
fn test_folder(folder: &str, options: &[&str]) {
    let entries = Path::new(env!("CARGO_MANIFEST_DIR")).join(folder).read_dir().unwrap();
    let paths = entries.map(|entry| entry.unwrap().path());
    let sources: Vec<_> =
        paths.filter(|path| path.extension().is_some_and(|ending| ending == "cdsl")).collect();
    assert!(!sources.is_empty());
    for source in sources {
        let report = cdsl(&[&["test", source.to_str().unwrap()], ONE_SCHEDULER, options].concat());
        assert!(report["passed"].as_u64() > Some(0), "{}: {report}", source.display());
    }
}

#[test]
fn the_library_passes_its_own_tests() {
    test_folder("stdlib", &["--target", "interp"]);
}

#[test]
fn the_examples_pass_on_the_interpreter_and_on_their_machines() {
    test_folder("examples", &["--target", "interp"]);
    test_folder("examples", &[]);
}
