//! In these texts `‸` is the cursor, and `→` stands before the definition that it should find.

use super::builtins::builtins;
use super::completion::KEYWORDS;
use super::{Outline, References, Symbol, complete, describe};
use crate::diagnostics::{FileId, Sources};
use crate::front::NoFiles;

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

/// The text after the name at the cursor is renamed, or the reason against that.
fn renamed(marked: &str, new: &str) -> Result<String, String> {
    let (file, offset, mut sources) = open(marked);
    let found = References::find(file, offset, &[], &mut sources, &NoFiles).ok_or("no definition")?;
    let mut text = sources.text(file).to_owned();
    found.renamed(new, &sources)?.iter().rev().for_each(|(span, new)| text.replace_range(span.bytes(), new));
    Ok(text)
}

#[test]
fn a_rename_changes_every_use_and_no_namesake() {
    // `#` stands for the name before and after.
    for case in [
        "fn f(‸#: u8) -> u8 { let a = # + 1; a }",
        "fn f(a: u8) -> u8 { let # = a; { let a = true; } [for a in 0..‸# => a][0] + # }",
        "const ‸#: u8 = 1; fn f<T>(x: u8, t: [T; # as u32]) -> u8 { match x { # => #, 0..=# => 2, _ => 3 } }",
        "struct # { a: u8 } const a: ‸# = # { a: 1 }; type B = [#; a.a as u32];",
        "struct S { #: u8 } struct T { a: u8 } fn f(s: S, t: T) -> S { S { #: s.‸# + t.a } }",
        "fn f<const ‸#: u32>(x: [u8; #]) -> u32 { f::<#>(x) + # } const a: u8 = 0;",
        "use std::sha1::hash as ‸#; fn f(x: &[u8]) { #(x); }",
    ] {
        assert_eq!(
            renamed(&case.replace('#', "a"), "新"),
            Ok(case.replace('#', "新").replace('‸', "")),
            "{case}"
        );
    }
    let shorthand = |at: &str| {
        format!("struct S {{ {at}a: u8 }} fn f(‸a: u8) -> S {{ S {{ a }} }}").replacen(
            "(‸",
            if at.is_empty() { "(‸" } else { "(" },
            1,
        )
    };
    assert!(renamed(&shorthand(""), "b").unwrap().ends_with("f(b: u8) -> S { S { a: b } }"));
    assert!(renamed(&shorthand("‸"), "b").unwrap().ends_with("f(a: u8) -> S { S { b: a } }"));
}

#[test]
fn a_rename_that_would_change_the_meaning_is_refused() {
    for (marked, new, reason) in [
        ("fn f(‸a: u8) {}", "fn", "not a name"),
        ("fn f(‸a: u8) {}", "b c", "not a name"),
        ("fn f(‸a: u8, b: u8) {}", "b", "already names"),
        ("fn f(‸a: u8) -> u8 { let b = 1u8; a }", "b", "already names"),
        ("fn f(b: u8) -> u8 { let ‸a = 1u8; b }", "b", "already names"),
        ("fn ‸a() {} fn f(x: u8) { rotl(x, 1); }", "rotl", "already names"),
        ("fn ‸a() {} fn b() {}", "b", "already names"),
        ("struct S { ‸a: u8, b: u8 }", "b", "already names"),
        ("struct S { ‸a: u8 } fn f<T>(t: T) { t.a; }", "b", "whose field"),
        ("fn f(‸a: u8) { let x = a +; }", "b", "syntax error"),
        ("use std::sha1; fn f(x: &[u8]) { sha1::‸hash(x); }", "b", "library"),
        ("use std::‸sha1;", "b", "module"),
    ] {
        assert!(
            renamed(marked, new).is_err_and(|error| error.contains(reason)),
            "{marked}: {:?}",
            renamed(marked, new)
        );
    }
    assert!(renamed("fn f(b: u8) -> u8 { let ‸a = b; a }", "b").is_ok());
}

/// The editor and the checker must agree on what each name means.
#[test]
fn no_rename_changes_what_a_program_compiles_to() {
    let text = include_str!("../../examples/speck.cdsl");
    let instructions = |text: &str| {
        let program = crate::generated::check(text, &mut Sources::default()).unwrap();
        let modules = program.kernels().iter().chain(program.tests()).map(|entry| program.lower(entry));
        let functions: Vec<_> = modules.flat_map(|module| module.functions).collect();
        functions
            .iter()
            .flat_map(|function| &function.instructions)
            .map(|it| (it.op.clone(), it.arguments.clone()))
            .collect::<Vec<_>>()
    };
    let (expected, lexed) = (instructions(text), crate::syntax::lex(FileId::default(), text));
    let places = lexed.lexemes.iter().map(|lexeme| text.split_at(lexeme.span.start as usize)).step_by(3);
    let texts: std::collections::BTreeSet<String> =
        places.flat_map(|(before, after)| renamed(&format!("{before}‸{after}"), "fresh")).collect();
    assert!(texts.len() > 8, "{}", texts.len());
    texts.iter().for_each(|text| assert!(instructions(text) == expected, "{text}"));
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
