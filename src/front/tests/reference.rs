//! The examples of `docs/language.md`.
//!
//! A line that ends in `// error CODE` must give that error. An example with no such line must pass its tests,
//! and one that starts with `// NAME.cdsl` is a module for those after it.

use super::{check_files, read};

#[test]
fn every_example_does_what_it_says() {
    let page = read("docs/language.md");
    let (mut modules, mut tests) = (Vec::new(), 0);
    for example in page.split("```rust\n").skip(1).map(|rest| rest.split_once("```").unwrap().0) {
        let outcome = check_files(&[&[("main", example)], &modules[..]].concat());
        let promised = (1..)
            .zip(example.lines())
            .filter_map(|(line, text)| Some((line, text.split_once("// error ")?.1)));
        let given = outcome.diagnostics.iter().map(|diagnostic| {
            let span = diagnostic.span().unwrap();
            (outcome.sources.line_number(span), diagnostic.code.number())
        });
        assert!(given.eq(promised), "{example}\n{}", outcome.rendered());
        if outcome.program.is_some() {
            tests += outcome.pass_tests();
        }
        let name = example.lines().next().and_then(|line| line.strip_prefix("// ")?.strip_suffix(".cdsl"));
        modules.extend(name.map(|name| (name, example)));
    }
    assert_eq!(tests, page.matches("\ntest \"").count());
}
