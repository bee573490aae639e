//! In these texts `‸` is the cursor, and `→` stands before the definition that it should find.

use super::builtins::builtins;
use super::completion::KEYWORDS;
use super::{Outline, Symbol, complete, describe};
use crate::diagnostics::{FileId, Sources};
use crate::driver::NoFiles;

fn open(marked: &str) -> (FileId, u32, Sources) {
    let (text, mut sources) = (marked.replace('→', ""), Sources::default());
    (sources.add("main.cdsl", &text.replace('‸', "")), text.find('‸').unwrap() as u32, sources)
}

#[track_caller]
fn finds(marked: &str, declaration: &str) -> Symbol {
    let (file, offset, mut sources) = open(marked);
    let (_, symbol) = describe(file, offset, &mut sources, &NoFiles).expect("a meaning");
    assert_eq!(symbol.declaration, declaration);
    let here = symbol.origin.filter(|origin| origin.file == file).map(|origin| origin.start as usize);
    assert_eq!(here, marked.replace('‸', "").find('→'));
    symbol
}

fn offered(marked: &str) -> Vec<String> {
    let (file, offset, mut sources) = open(marked);
    complete(file, offset, &mut sources, &NoFiles).into_iter().map(|symbol| symbol.name).collect()
}

#[test]
fn variables_follow_the_rules_of_scope() {
    finds("fn f(→x: u8) { let x = concat(‸x, x); }", "x: u8");
    finds("fn f(x: u8) { let mut →x = concat(x, x); { let x = true; } x‸; }", "mut x: u16");
    finds("fn f(secret →密钥: &mut [u8]) { for i in 0..2 { 密‸钥[i] = 0; } }", "secret 密钥: &mut [u8]");
    finds("fn f(i: u8) { let t = [for →i in 0..2 => ‸i]; }", "i: u32");
    finds("fn f(→i: u8) { for i in 0..‸i {} }", "i: u8");
    finds("fn f((a, →b): (u8, bool)) -> bool { ‸b }", "b: bool");
    finds("fn f() -> u8 { let x = ‸N; const →N: u8 = 1; x }", "const N: u8");
}

#[test]
fn generic_code_shows_its_instances_or_else_what_is_written() {
    let generic = "fn f<T, const N: u32>(a: S<T, N>, →xs: [T; N]) { ‸xs; } struct S<T, const N: u32> {}";
    finds(generic, "xs: [T; N]");
    finds(
        &format!("{generic} fn g() {{ f(S {{}}, [1u8]); f(S {{}}, [true; 2]); }}"),
        "xs: [u8; 1]\nxs: [bool; 2]",
    );
    finds("fn f<T, const →N: u32>(xs: [T; ‸N]) {}", "const N: u32");
}

#[test]
fn items_fields_and_built_ins() {
    let documented = finds("fn f() { ‸g(1); }\n/// Does 它.\npub fn →g(x: u8) {}", "pub fn g(x: u8)");
    assert_eq!(documented.documentation, "Does 它.");
    finds("const →N: u8 = 2 + 3; const M: u8 = ‸N;", "const N: u8 = 2 + 3; // 5");
    let field =
        finds("struct S {\n/// Rows.\n→rows: [u8; 2 + 2] }\nfn f(s: &[S]) { s[0].‸rows; }", "rows: [u8; 4]");
    assert_eq!(field.documentation, "Rows.");
    finds("struct S { →a: u8 } fn f(a: u8) -> S { S { ‸a: a } }", "a: u8");
    finds("fn f(x: u8) { ‸rotl(x, 1); }", "rotl(x, n)");
    finds("fn →rotl() {} fn f() { ‸rotl(); }", "fn rotl()");
    assert!(builtins().all(|builtin| builtin.declaration.starts_with(&builtin.name)));
}

#[test]
fn names_lead_into_the_library() {
    for marked in [
        "use std::sha1; fn f(sha1: &[u8]) { sha1::‸hash(sha1); }",
        "use std::sha1::hash as digest; fn f() { ‸digest(); }",
        "use std::{md5, sha1::{‸hash",
    ] {
        let (file, offset, mut sources) = open(marked);
        let origin = describe(file, offset, &mut sources, &NoFiles).unwrap().1.origin.unwrap();
        assert_eq!((sources.name(origin.file), sources.snippet(origin)), ("std::sha1", "hash"));
    }
}

#[test]
fn broken_text_keeps_its_meanings() {
    finds("fn f(x: u8) { let →y = x; let z = rotl(‸y, ; }", "y: u8");
    finds("fn f(x: u8) {\n let →y = x;\n if true { g(‸y\n}\nfn g() {}", "y: u8");
    finds("fn f(x: u8) {\n if true { ‸g(\n}\nfn →g() {}", "fn g()");
    finds("fn f() { ‸g(); }\nfn →g(x: ) {}", "fn g(x: )");
    let outline = Outline::of(FileId::default(), "fn f( {\nstruct S { a: u8 }\nuse ;\ntest \"它\" {}");
    assert_eq!(outline.entries.iter().map(|entry| &entry.symbol.name).collect::<Vec<_>>(), ["f", "S", "它"]);
}

#[test]
fn completion_offers_what_can_stand_there() {
    let names = offered("fn f(a: u8) { { let gone = a; } let b = a; let c = ‸; let later = a; }");
    assert_eq!(names[..4], ["b", "a", "f", "rotl"]);
    let state = "struct S { 行: [complex; 2], n: u8 }\nfn g() -> S {}\nfn f(s: S) {\n";
    for (typed, wanted) in [
        ("s.‸ }", &["行", "n"][..]),
        ("if true { rotl(s.行[0].r‸\n}", &["re", "im"]),
        ("s.行[..1].‸", &["len"]),
        ("g().‸ }", &["行", "n"]),
        ("// s.‸\n}", &[]),
        ("let ‸ }", &[]),
    ] {
        assert_eq!(offered(&format!("{state}{typed}")), wanted, "{typed}");
    }
    assert!(offered("use std::‸").contains(&"aes".to_owned()));
    let exported = offered("use std::sha1; fn f() { sha1::‸ }");
    assert!(exported.contains(&"hash".to_owned()) && !exported.contains(&"f".to_owned()));
    assert_eq!(offered("use std::sha1::{hash, ‸"), exported);
}

#[test]
fn every_prefix_of_a_program_can_be_asked() {
    let text = "#![target(dsp4)]\nuse a::{b as c};\nstruct S<T> { 行: T }\n\
                fn f<const N: u32>((a, b): (u8, u8), s: S<u8>) { let t = [for i in 0..N => S::<u8> { 行: s.行 }]; }";
    for (end, _) in text.char_indices() {
        for marked in [format!("{}‸", &text[..end]), format!("‸{}", &text[end..])] {
            let (file, offset, mut sources) = open(&marked);
            let found = describe(file, offset, &mut sources, &NoFiles);
            assert!(found.is_none_or(|(span, symbol)| sources.snippet(span) == symbol.name), "{marked}");
            assert!(offered(&marked).iter().all(|name| !name.is_empty()));
        }
    }
}

#[test]
fn the_textmate_grammar_has_every_keyword_and_built_in() {
    let grammar: serde_json::Value =
        serde_json::from_str(include_str!("../../editors/cdsl.tmLanguage.json")).unwrap();
    let patterns = grammar["repository"].as_object().unwrap().values();
    let patterns: String = patterns.filter_map(|rule| rule["match"].as_str()).collect();
    let words: Vec<&str> = patterns.split(['(', '|', ')']).collect();
    for word in KEYWORDS.split(' ').chain(crate::sema::builtin_names()) {
        assert!(words.contains(&word), "{word}");
    }
}
