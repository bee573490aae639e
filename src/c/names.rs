//! Makes the source's names and text safe in C.
//!
//! A name in lower case stays as it is, unless C or C++ claims it. Any other ends in an underscore, as no macro or
//! function of the C library does. That leaves names with capitals and no final underscore to the helpers.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::diagnostics::{FileId, Span};
use crate::ir::Module;

const RESERVED: &str = "alignas alignof and and_eq asm auto bitand bitor bool break case catch char class co_await \
    co_return co_yield compl complex concept const const_cast consteval constexpr constinit continue decltype default \
    delete do double dynamic_cast else enum errno explicit export extern false far float for friend goto i386 if \
    imaginary inline int linux long math_errhandling memcpy memmove memset mips mutable namespace near new noexcept \
    noreturn not not_eq nullptr operator or or_eq pixel powerpc private protected public register reinterpret_cast \
    requires restrict return short signed sizeof sparc static static_assert static_cast stderr stdin stdout struct \
    sun switch template this thread_local throw true try typedef typeid typename typeof typeof_unqual union unix \
    unsigned using vector virtual void volatile while xor xor_eq";

/// `text` in ASCII letters and digits, with single underscores between its words.
pub fn spelled(text: &str) -> String {
    let words =
        text.split(|sign: char| !sign.is_alphanumeric() && sign.is_ascii()).filter(|word| !word.is_empty());
    let letter =
        |sign: char| if sign.is_ascii() { sign.to_string() } else { format!("u{:04x}", sign as u32) };
    words.map(|word| word.chars().map(letter).collect::<String>()).collect::<Vec<_>>().join("_")
}

/// The names that are taken in one scope.
#[derive(Default)]
pub struct Scope {
    /// Those of the file, if this is a function's scope.
    outer: Arc<FxHashSet<String>>,
    taken: Arc<FxHashSet<String>>,
    /// The last number that each name was given.
    numbers: FxHashMap<String, u32>,
}

impl Scope {
    /// The scope of a function in this file.
    pub fn inner(&self) -> Scope {
        Scope { outer: self.taken.clone(), ..Scope::default() }
    }

    /// For a variable or a member.
    pub fn local(&mut self, name: &str) -> String {
        self.fresh(name, |name| {
            name.contains(|sign: char| sign.is_ascii_uppercase())
                || name.ends_with("_t")
                || name.starts_with("cdsl")
                || RESERVED.split(' ').any(|word| word == name)
        })
    }

    /// For a function or a table, whose name the C library might have too.
    pub fn global(&mut self, name: &str) -> String {
        self.fresh(name, |_| true)
    }

    fn fresh(&mut self, name: &str, needs_underscore: impl Fn(&str) -> bool) -> String {
        let mut stem = spelled(name);
        if !stem.starts_with(|sign: char| sign.is_ascii_alphabetic()) {
            stem.insert_str(0, "item");
        }
        let number = self.numbers.entry(stem.clone()).or_default();
        loop {
            *number += 1;
            let mut name = if *number == 1 { stem.clone() } else { format!("{stem}_{number}") };
            name.extend(needs_underscore(&name).then_some('_'));
            if !self.outer.contains(&name) && Arc::make_mut(&mut self.taken).insert(name.clone()) {
                return name;
            }
        }
    }
}

/// `text` as it may stand within a comment: on one line, with nothing that could end the comment or reorder it.
pub fn remark(text: &str) -> String {
    let is_invisible = |sign: char| {
        sign.is_control()
            || matches!(sign, '\u{61c}' | '\u{200b}'..='\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
    };
    text.replace(is_invisible, " ")
        .replace("*/", "* /")
        .replace("/*", "/ *")
        .replace('?', "? ")
        .trim()
        .to_owned()
}

#[test]
fn names_stay_apart_and_clear_of_the_language() {
    let mut scope = Scope::default();
    let given = ["sum", "sum", "sum_2", "int", "int_", "NULL", "_", "0", "密钥", "size_t", "Add4"];
    let names = given.map(|name| scope.local(name)).join(" ");
    assert_eq!(names, "sum sum_2 sum_2_2 int_ int_2 NULL_ item item0 u5bc6u94a5 size_t_ Add4_");
    assert_eq!(remark("a /*/ b\r*/ ??/"), "a / * / b * / ? ? /");
}

/// The source's variables, by the places where their declarations and assignments end.
pub struct Variables(FxHashMap<(FileId, u32), Vec<(u32, String)>>);

impl Variables {
    pub fn of(module: &Module) -> Variables {
        let mut ends = FxHashMap::<_, Vec<_>>::default();
        for (span, name) in &module.assignments {
            ends.entry((span.file, span.end)).or_default().push((span.start, name.clone()));
        }
        Variables(ends)
    }

    /// The variable that gets the value which is made at `span`.
    pub fn at(&self, span: Span) -> Option<&str> {
        let around = self.0.get(&(span.file, span.end))?.iter().filter(|(start, _)| *start <= span.start);
        around.max_by_key(|(start, _)| start).map(|(_, name)| name.as_str())
    }
}
