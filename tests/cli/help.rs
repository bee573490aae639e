//! `explain`, `completions` and `--help`, and how the command treats its streams.

use std::process::Stdio;

use serde_json::Value;

use crate::{Folder, MIX};

/// No valid input gives a fault of the compiler.
const WITHOUT_EXAMPLE: &str = "E0899";

/// The codes that an example's commands report, and whether they all succeed.
fn follow(example: &Value) -> (Vec<String>, bool) {
    let folder = Folder::with(&[]);
    for (name, text) in example["files"].as_object().unwrap() {
        folder.write(name, text.as_str().unwrap());
    }
    let (mut codes, mut succeeds) = (Vec::new(), true);
    for command in example["commands"].as_array().unwrap() {
        let (settings, command) = command.as_str().unwrap().split_once("cdsl ").unwrap();
        let (command, saved) = command.split_once(" > ").unwrap_or((command, "output"));
        let variables = settings.split_whitespace().map(|setting| setting.split_once('=').unwrap());
        let finished = folder.command(command).arg("--json").envs(variables).output().unwrap();
        folder.write(saved, finished.stdout);
        let code = |line| serde_json::from_str::<Value>(line).unwrap()["code"].as_str().unwrap().to_owned();
        codes.extend(String::from_utf8(finished.stderr).unwrap().lines().map(code));
        succeeds &= finished.status.success();
    }
    codes.dedup();
    (codes, succeeds)
}

#[test]
fn every_code_has_an_example_that_gives_it_and_a_fix_that_does_not() {
    let mut faults = Vec::new();
    for entry in Folder::with(&[]).json("explain").as_array().unwrap() {
        let code = entry["code"].as_str().unwrap();
        if entry["explanation"] == "" || entry["failing"].is_null() != (code == WITHOUT_EXAMPLE) {
            faults.push(format!("{code} needs a section with an example in docs/errors/"));
        } else if code != WITHOUT_EXAMPLE {
            let found = [follow(&entry["failing"]), follow(&entry["fixed"])];
            if found != [(vec![code.to_owned()], code.starts_with('W')), (Vec::new(), true)] {
                faults.push(format!("the example of {code} and its fix give {found:?}"));
            }
        }
    }
    assert!(faults.is_empty(), "{faults:#?}");
}

#[test]
fn a_code_is_explained_however_it_is_typed() {
    let folder = Folder::with(&[]);
    insta::assert_snapshot!(folder.transcript(&["explain E0204", "explain E9999"]));
    for (typed, code) in [("e0301", "E0301"), ("301", "E0301"), ("w301", "W0301")] {
        assert_eq!(folder.json(&format!("explain {typed}"))["code"], code);
    }
}

#[test]
fn every_command_has_an_example_and_is_completed() {
    let folder = Folder::with(&[]);
    let help = folder.run("--help").output;
    let listed = help.lines().skip_while(|line| *line != "Commands:").skip(1);
    let commands: Vec<&str> =
        listed.map_while(|line| line.split_whitespace().next()).filter(|name| *name != "help").collect();
    assert!(commands.contains(&"run"));
    let scripts = ["bash", "zsh", "fish"].map(|shell| folder.run(&format!("completions {shell}")).output);
    for command in commands {
        assert!(folder.run(&format!("{command} --help")).output.contains("\nExample"), "{command}");
        assert!(scripts.iter().all(|script| script.contains(command)), "{command}");
    }
}

#[test]
fn a_closed_pipe_is_no_error() {
    let folder = Folder::with(&[("mix.cdsl", MIX)]);
    for line in
        ["--help", "explain", "completions bash", "targets dsp4", "build mix.cdsl", "check mix.cdsl --json"]
    {
        let (_, writer) = std::io::pipe().unwrap();
        let finished = folder.command(line).stdout(writer).stderr(Stdio::piped()).output().unwrap();
        assert_eq!((finished.status.code(), &finished.stderr[..]), (Some(0), &b""[..]), "{line}");
    }
}
