//! Follows the manual as a reader would: saves each `cdsl` block, and types each command of a `console` block.

use std::path::Path;
use std::process::Command;

/// The language and the text of each fenced block.
fn blocks(page: &str) -> Vec<(&str, &str)> {
    page.split("```").skip(1).step_by(2).map(|block| block.split_once('\n').unwrap()).collect()
}

/// Every command must succeed, and print the lines that stand under it.
fn follow(session: &str, folder: &Path) {
    for exchange in session.split("$ cdsl ").skip(1) {
        let (command, expected) = exchange.split_once('\n').unwrap();
        let arguments = command.split_whitespace().map(|argument| argument.trim_matches('\''));
        let output =
            Command::new(env!("CARGO_BIN_EXE_cdsl")).args(arguments).current_dir(folder).output().unwrap();
        let (printed, errors) =
            (String::from_utf8_lossy(&output.stdout), String::from_utf8_lossy(&output.stderr));
        assert!(output.status.success() && errors.is_empty(), "cdsl {command}\n{printed}{errors}");
        for line in expected.lines() {
            assert!(printed.lines().any(|actual| actual == line), "cdsl {command}\n{printed}lacks\n{line}");
        }
    }
}

#[test]
fn the_tutorial_builds_one_file() {
    let (folder, mut source) = (tempfile::tempdir().unwrap(), String::new());
    for (language, text) in blocks(include_str!("../../docs/tutorial.md")) {
        match language {
            "cdsl" => source += text,
            "console" => follow(text, folder.path()),
            other => panic!("nothing runs a block of `{other}`"),
        }
        std::fs::write(folder.path().join("present.cdsl"), &source).unwrap();
    }
    // A reader may paste all the code before typing the first command.
    let first = blocks(include_str!("../../docs/tutorial.md")).into_iter().find(|block| block.0 == "console");
    follow(first.unwrap().1, folder.path());
}

#[test]
fn each_program_of_the_reference_passes_its_test() {
    let folder = tempfile::tempdir().unwrap();
    let modules = include_str!("../../docs/signals.md").split("## Complex instructions").next().unwrap();
    for (language, text) in [include_str!("../../docs/library.md"), modules].into_iter().flat_map(blocks) {
        match language {
            "cdsl" => {
                std::fs::write(folder.path().join("block.cdsl"), text).unwrap();
                follow("$ cdsl test block.cdsl --target interp\n", folder.path());
            }
            "console" => follow(text, folder.path()),
            other => panic!("nothing runs a block of `{other}`"),
        }
    }
}

/// For a page that has one program.
fn follow_page(page: &str, file: &str) {
    let folder = tempfile::tempdir().unwrap();
    for (language, text) in blocks(page) {
        match language {
            "cdsl" => std::fs::write(folder.path().join(file), text).unwrap(),
            "console" => follow(&text.replace("cargo run --release --", "cdsl"), folder.path()),
            _ => {}
        }
    }
}

#[test]
fn the_commands_of_the_readme_work_on_its_kernel() {
    follow_page(include_str!("../../README.md"), "kernel.cdsl");
}

#[test]
fn the_claims_of_the_manual_are_proved() {
    follow_page(include_str!("../../docs/properties.md"), "claims.cdsl");
}

#[test]
fn the_walk_through_builds_one_machine() {
    let (folder, mut machine) = (tempfile::tempdir().unwrap(), String::new());
    let (_, section) = include_str!("../../docs/machines.md").split_once("## Describing").unwrap();
    for (language, text) in blocks(section.split("\n## ").next().unwrap()) {
        match language {
            "toml" => machine += text,
            "cdsl" => std::fs::write(folder.path().join("speck.cdsl"), text).unwrap(),
            "console" => follow(text, folder.path()),
            other => panic!("nothing runs a block of `{other}`"),
        }
        std::fs::write(folder.path().join("pair.toml"), &machine).unwrap();
    }
}
