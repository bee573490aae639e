//! The `test` blocks of the library and of the examples.

use std::path::{Path, PathBuf};

use crate::harness::{ONE_SCHEDULER, cdsl};

/// Those in a folder of the repository.
fn sources(folder: &str) -> Vec<PathBuf> {
    let entries = Path::new(env!("CARGO_MANIFEST_DIR")).join(folder).read_dir().unwrap();
    let paths = entries.map(|entry| entry.unwrap().path());
    let sources: Vec<_> =
        paths.filter(|path| path.extension().is_some_and(|ending| ending == "cdsl")).collect();
    assert!(!sources.is_empty());
    sources
}

/// A file with no test fails.
fn test_folder(folder: &str, options: &[&str]) {
    for source in sources(folder) {
        let report = cdsl(&[&["test", source.to_str().unwrap()], ONE_SCHEDULER, options].concat());
        assert!(report["passed"].as_u64() > Some(0), "{}: {report}", source.display());
    }
}

#[test]
fn the_library_passes_its_own_tests() {
    test_folder("stdlib", &["--target", "interp", "--cases", "10"]);
}

#[test]
fn the_library_proves_its_properties() {
    let has_property = |source: &PathBuf| {
        std::fs::read_to_string(source)
            .unwrap()
            .lines()
            .any(|line| line.starts_with("test ") && line.contains("\" ("))
    };
    let sources = Vec::from_iter(sources("stdlib").into_iter().filter(has_property));
    let files = sources.iter().map(|source| source.to_str().unwrap());
    let report = cdsl(&Vec::from_iter(["prove", "--timeout", "600"].into_iter().chain(files)));
    assert!(report["proved"].as_u64() >= Some(sources.len().max(10) as u64), "{report}");
}

#[test]
fn the_examples_pass_on_the_interpreter_and_on_their_machines() {
    test_folder("examples", &["--target", "interp"]);
    test_folder("examples", &[]);
}
