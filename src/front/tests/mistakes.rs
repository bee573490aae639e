//! The diagnostics of the programs in `tests/ui/`, each snapshot beside its source.
//!
//! A file holds many programs. Each starts with a line `//= CODES: what it shows`, whose codes are all that it
//! may report. A line `//+ NAME` starts a module of that program.

use super::{check, check_files, read};

fn diagnose(topic: &str) -> String {
    let (mut report, mut surprises) = (String::new(), Vec::new());
    for case in read(&format!("tests/ui/{topic}.cdsl")).split("//= ").skip(1) {
        let (title, text) = case.split_once('\n').unwrap();
        let mut parts = text.trim_end().split("//+ ");
        let root = ("main", parts.next().unwrap());
        let files: Vec<_> =
            [root].into_iter().chain(parts.map(|part| part.split_once('\n').unwrap())).collect();
        let outcome = check_files(&files);
        let codes: Vec<&str> =
            outcome.diagnostics.iter().map(|diagnostic| diagnostic.code.number()).collect();
        let shown = format!("=== {title}\n{}\n\n{}\n", text.trim_end(), outcome.rendered());
        if codes.join(" ") != title.split_once(':').unwrap().0 {
            surprises.push(shown.clone());
        }
        report += &shown;
    }
    assert!(surprises.is_empty(), "{}", surprises.concat());
    report
}

macro_rules! topics {
    ($($topic:ident)*) => {$(
        #[test]
        fn $topic() {
            insta::assert_snapshot!(diagnose(stringify!($topic)));
        }
    )*};
}

topics! { syntax names types generics builtins references control constants secrets literals verdicts members }

#[test]
fn line_endings_and_a_byte_order_mark_change_nothing() {
    let text = "fn f() -> [u8; 3] {\n    let 密钥 = b\"a\nb\";\n    密钥 + x\n}\n";
    let plain = check(text).rendered();
    assert!(plain.contains("main.cdsl:4:10"), "{plain}");
    assert_eq!(check(&format!("\u{feff}{}", text.replace('\n', "\r\n"))).rendered(), plain);
    assert_eq!(check(&text.replace('\n', "\r")).rendered(), plain);
}
