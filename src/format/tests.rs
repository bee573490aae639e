use std::fs;
use std::path::{Path, PathBuf};

use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{Rng, SeedableRng};

use crate::diagnostics::{Colour, FileId, Sources};
use crate::syntax::{Token, lex};

#[track_caller]
fn format(text: &str) -> String {
    let mut sources = Sources::default();
    super::format("test.cdsl", text, &mut sources)
        .unwrap_or_else(|errors| panic!("{}\n{text}", errors[0].render(&sources, Colour::Off)))
}

#[track_caller]
fn formats_to(written: &str, wanted: &str) {
    assert_eq!(format(written), wanted);
    assert_eq!(format(wanted), wanted);
}

fn sources_under(path: PathBuf) -> Vec<PathBuf> {
    match path.read_dir() {
        Ok(entries) => entries.flat_map(|entry| sources_under(entry.unwrap().path())).collect(),
        Err(_) => Vec::from_iter(path.extension().is_some_and(|ending| ending == "cdsl").then_some(path)),
    }
}

#[test]
fn the_library_and_the_examples_are_formatted() {
    for folder in ["stdlib", "examples"] {
        let mut paths = sources_under(Path::new(env!("CARGO_MANIFEST_DIR")).join(folder));
        assert!(!paths.is_empty());
        paths.retain(|path| fs::read_to_string(path).map(|text| format(&text) != text).unwrap());
        assert!(paths.is_empty(), "run `cdsl fmt` on {paths:#?}");
    }
}

#[test]
fn spaces_and_structure() {
    formats_to(
        "use std::aes::{ SBOX , };struct S<T,const N:u32>{a:[T;N],b:(u8,)}
         pub fn f(x:&mut[u8],n:u32)->u32{#[unroll(2)]for i in 0 .. n{x[i+:2]=[-x[0]>>1;2];}
         if n>=2&&!(n<4){g::<{1+1}>(&mut x[..n],)}else{match n{0|1=>2,_=>{n}}}}",
        "\
use std::aes::{SBOX};
struct S<T, const N: u32> {
    a: [T; N],
    b: (u8,),
}
pub fn f(x: &mut [u8], n: u32) -> u32 {
    #[unroll(2)]
    for i in 0..n {
        x[i +: 2] = [-x[0] >> 1; 2];
    }
    if n >= 2 && !(n < 4) {
        g::<{1 + 1}>(&mut x[..n])
    } else {
        match n {
            0 | 1 => 2,
            _ => { n }
        }
    }
}
",
    );
}

#[test]
fn tables_keep_their_rows_and_columns() {
    formats_to(
        "const T: [u8; 6] = [\n\t 1, 58,  3, // 第一\n\t40,  5, 61\n];\nconst U: [u8; 4] = [1,2,\n3,4];",
        "\
const T: [u8; 6] = [
     1, 58,  3, // 第一
    40,  5, 61,
];
const U: [u8; 4] = [
    1, 2,
    3, 4,
];
",
    );
}

#[test]
fn an_else_after_a_comment_lines_up_with_its_if() {
    formats_to(
        "fn f() { if a { b } // one\n else if c { d }\n// the rest\nelse { e } }",
        "\
fn f() {
    if a {
        b
    } // one
    else if c {
        d
    }
    // the rest
    else {
        e
    }
}
",
    );
}

#[test]
fn long_lines_are_broken() {
    let (table, sum) = (["0x12345678"; 16].join(", "), ["first * second"; 12].join(" + "));
    let formatted = format(&format!("const T: [u32; 16] = [{table}]; fn f() -> u8 {{ g({sum}, {sum}) }}"));
    assert!(formatted.lines().all(|line| line.len() <= super::pieces::WIDTH), "{formatted}");
    assert_eq!(formatted.lines().nth(1).unwrap().matches("0x").count(), 8);
}

#[test]
fn a_file_keeps_its_mark_and_its_line_ends() {
    formats_to("\u{feff}// 注释 \r\nfn  f(){}", "\u{feff}// 注释\r\nfn f() {}\r\n");
    formats_to("// one\rfn  f(){}\r", "// one\nfn f() {}\n");
    formats_to("\n \n", "");
}

/// `format` itself refuses to change a token or a comment.
#[test]
fn any_layout_settles_in_one_run() {
    const GAPS: [&str; 8] =
        ["\n", "\n\n\n", "\t ", " // 注释\n", "\n// own\n", " /* a */ ", "\n/* a\n b */", "\n  "];
    let mut random = ChaCha8Rng::seed_from_u64(1);
    for text in [
        include_str!("../../tests/edges.cdsl"),
        include_str!("../../tests/members.cdsl"),
        include_str!("../../stdlib/des.cdsl"),
    ] {
        let lexemes = lex(FileId::default(), text).lexemes;
        for round in 0..6 {
            let mut scattered = String::new();
            for lexeme in &lexemes {
                scattered += &text[lexeme.span.bytes()];
                let gap = GAPS.get(random.next_u32() as usize % (16 << round)).unwrap_or(&" ");
                scattered +=
                    if matches!(lexeme.token, Token::JointGreater | Token::CastWord) { "" } else { gap };
            }
            let once = format(&scattered);
            let twice = format(&once);
            let same = once.lines().zip(twice.lines()).take_while(|(a, b)| a == b).count();
            let around =
                |text: &str| text.lines().skip(same.saturating_sub(4)).take(9).collect::<Vec<_>>().join("\n");
            assert!(once == twice, "{}\n\nbecame\n\n{}", around(&once), around(&twice));
        }
    }
}
