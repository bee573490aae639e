//! Every kind of text file, as editors and input methods leave it.

use serde_json::{Value, json};

use crate::Folder;

const SOURCE: &str = "// Adds them.\nuse 表;\npub fn sum(xs: [u8; 2], n: [u16; 2]) -> u16 {\n    \
                      (xs[0] + xs[1]) as u16 + n[0] * n[1] + 表::ONE\n}\n";
const MACHINE: &str = include_str!("../../machines/crypto4.toml");
const VECTORS: &str = "# Sums\n[ALL]\n\nXS = 0102\nSum = 0010\n\nXS = 0000\nSum = 000d\n";

/// The folder's name has a space, which a command line of these tests cannot hold.
fn run(folder: &Folder, line: &str) -> Value {
    let arguments = line.split(' ').map(|argument| argument.replace('~', "我的 文件/"));
    let finished = folder.command("--json").args(arguments).output().unwrap();
    assert!(finished.status.success(), "{line}\n{}", String::from_utf8_lossy(&finished.stderr));
    serde_json::from_slice(&finished.stdout).unwrap()
}

#[test]
fn line_ends_marks_blanks_and_paths_change_nothing() {
    let habits: [fn(&str) -> String; 4] = [
        |text| format!("\u{feff}{}", text.replace('\n', "\r\n")),
        |text| text.replace('\n', "\r"),
        |text| text.replace("  ", "\t").replace(" = ", "\t=\t").replace('\n', " \t\n"),
        |text| text.trim_end().to_owned(),
    ];
    for habit in habits {
        let folder = Folder::with(&[]);
        let save = |name: &str, text: &str| folder.write(&format!("我的 文件/{name}"), habit(text));
        save("求和.cdsl", SOURCE);
        save("表.cdsl", "/// One.\npub const ONE: u16 = 1;\n");
        save("机器.toml", MACHINE);
        save("答案.rsp", VECTORS);
        save("样本.csv", "n\n3\n4\n");
        let built = run(&folder, "build ~求和.cdsl --target ~机器.toml");
        save("求和.s", built["text"].as_str().unwrap());
        assert_eq!(run(&folder, "sim ~求和.s xs=0102 n=@~样本.csv")["result"], 16);
        let counts = run(&folder, "vectors ~求和.cdsl ~答案.rsp n==[3,4] return=Sum --target interp");
        assert_eq!(counts, json!({ "passed": 2, "failed": 0, "skipped": 0 }));
    }
}

#[test]
fn ascii_is_offered_for_its_look_alikes() {
    let folder = Folder::with(&[("f.cdsl", "pub fn f(x: u8) -> u8 { x }")]);
    for (name, text, line, mended) in [
        ("a.cdsl", "fn f(a: u8，b: u8) {}".to_owned(), "check a.cdsl", ","),
        ("a.cdsl", "test “它” {}".to_owned(), "check a.cdsl", "\"它\""),
        ("a.s", ".format 1\n.machine crypto4\ntop：{ halt }".to_owned(), "sim a.s", ":"),
        ("a.toml", MACHINE.replace("\"crypto4\"", "“mine”"), "check f.cdsl --target a.toml", "\"mine\""),
        ("a.toml", MACHINE.replace("slots = 1", "slots =\u{a0}1"), "check f.cdsl --target a.toml", " 1"),
        ("a.rsp", "X ＝ 01".to_owned(), "vectors f.cdsl a.rsp return=X", "X = 01"),
    ] {
        folder.write(name, text);
        let errors = folder.run(&format!("{line} --json")).errors;
        assert_eq!(serde_json::from_str::<Value>(&errors).unwrap()["fix"]["replacement"], mended, "{errors}");
    }
}

#[test]
fn bytes_saved_as_a_table_are_read_back_once_that_is_said() {
    let folder = Folder::with(&[("main.cdsl", "#![target(interp)]\npub fn keep(xs: &mut [u8]) {}")]);
    for file in ["xs.csv", "xs.npy"] {
        folder.json(&format!("run main.cdsl xs=07ff --save xs={file}"));
        assert_eq!(folder.run(&format!("run main.cdsl xs=@{file}")).status, 1);
        assert_eq!(folder.json(&format!("run main.cdsl xs=@numbers:{file}"))["outputs"]["xs"], "07ff");
    }
    folder.json("run main.cdsl xs=@bytes:xs.csv --save xs=bytes:xs.csv");
    assert_eq!(folder.read("xs.csv"), "7\n255\n");
}
