//! What users made with a release still works. `tests/released/N` holds such files, which are never edited, and in
//! `commands.txt` commands on them, each followed by the JSON that it printed.

use std::fs;
use std::path::Path;

use serde_json::Value;

use crate::Folder;

/// A later compiler may do better on these.
const FIGURES: [&str; 9] = [
    "cycles",
    "lower_bound",
    "bound_by",
    "bundles",
    "instructions",
    "spills",
    "constant_bytes",
    "pages",
    "page_bytes",
];

#[test]
fn the_files_of_every_release_give_what_they_gave() {
    for release in fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/released")).unwrap() {
        let folder = Folder::with(&[]);
        for file in fs::read_dir(release.unwrap().path()).unwrap().map(Result::unwrap) {
            folder.write(file.file_name().to_str().unwrap(), fs::read(file.path()).unwrap());
        }
        let commands = folder.read("commands.txt");
        let lines: Vec<&str> = commands.lines().collect();
        for pair in lines.chunks(2) {
            let (now, then) = (folder.json(pair[0]), serde_json::from_str::<Value>(pair[1]).unwrap());
            for (key, value) in then.as_object().unwrap() {
                let may_change = pair[0].starts_with("run") && FIGURES.contains(&key.as_str());
                let is_kept = now.get(key).is_some_and(|now| may_change || now == value);
                assert!(is_kept, "cdsl {}: `{key}` was {value}, and is {}", pair[0], now[key]);
            }
        }
    }
}
