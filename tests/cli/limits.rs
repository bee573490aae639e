//! The limits that lie past the front end, and those on files other than sources.

use std::fs::File;

use serde_json::Value;

use crate::Folder;

#[test]
fn each_refusal_names_the_limit_and_the_place() {
    let folder = Folder::with(&[]);
    let looping = |attribute: &str, trips: &str| {
        format!("pub fn f(mut x: u32) -> u32 {{\n{attribute} for i in 0..{trips} {{ x = x * x + i; }}\nx }}")
    };
    let assembly = |line: String| format!(".format 1\n.machine crypto4\n{line}\n{{ halt }}");
    for (command, text, limit, line) in [
        ("build a.cdsl -o out.s", looping("#[unroll(1_000_000_000)]", "x"), "10^6", 2),
        ("sim a.s", assembly(format!(".static {}", "0".repeat(4097))), "4096", 3),
        ("sim a.s", assembly(format!(".result {}u8 at 0", "[".repeat(300))), "256", 3),
        ("sim a.s", assembly(".result [[(); 60000]; 60000] at 0".to_owned()), "2^24", 3),
    ] {
        folder.write(command.split(' ').nth(1).unwrap(), text);
        let outcome = folder.run(&format!("{command} --json"));
        let error: Value = serde_json::from_str(&outcome.errors).unwrap();
        assert!(error["message"].as_str().unwrap().contains(limit), "{error}");
        assert_eq!((outcome.status, &error["code"], &error["line"]), (1, &"E0504".into(), &line.into()));
    }
    assert!(!folder.path("out.s").exists());
}

#[test]
fn every_kind_of_file_is_limited_in_size() {
    let folder = Folder::with(&[("f.cdsl", "pub fn f(x: &[u32]) {}"), ("user.cdsl", "use large;")]);
    File::create(folder.path("large.cdsl")).unwrap().set_len((64 << 20) + 1).unwrap();
    for line in [
        "check user.cdsl",
        "fmt large.cdsl",
        "sim large.cdsl",
        "check f.cdsl --target large.cdsl",
        "run f.cdsl x=@large.cdsl",
        "vectors f.cdsl large.cdsl",
    ] {
        let outcome = folder.run(line);
        assert!(outcome.errors.contains("`large.cdsl` is larger than the limit of 64 MiB"), "{line}");
        assert_eq!(outcome.status, 1);
    }
}
