//! Text in which each part that could be simpler says how: `«simpler¦part»`. Parts nest.
//!
//! Parts with the same simpler text can stand for one another, as expressions of one type can.

use std::fmt::Display;
use std::ops::Range;

pub fn mark(simpler: impl Display, part: impl Display) -> String {
    format!("«{simpler}¦{part}»")
}

/// A part that can be left out.
pub fn optional(part: impl Display) -> String {
    mark("", part)
}

/// The text with every part as it stands.
pub fn plain(marked: &str) -> String {
    let pieces = marked.split('«').map(|piece| piece.split_once('¦').map_or(piece, |(_, rest)| rest));
    pieces.collect::<String>().replace('»', "")
}

struct Part<'t> {
    whole: Range<usize>,
    simpler: &'t str,
}

/// Outer parts come before those within them.
fn parts(marked: &str) -> Vec<Part<'_>> {
    let (mut parts, mut open) = (Vec::new(), Vec::new());
    for (at, sign) in marked.match_indices(['«', '»']) {
        let after = at + sign.len();
        if sign == "«" {
            open.push(parts.len());
            let simpler = marked[after..].split('¦').next().expect("a part has a simpler text");
            parts.push(Part { whole: at..after, simpler });
        } else {
            parts[open.pop().expect("parts nest")].whole.end = after;
        }
    }
    parts
}

/// Simplifies parts for as long as the plain text `still_fails`, and gives that text.
pub fn shrink(mut marked: String, mut still_fails: impl FnMut(&str) -> bool) -> String {
    loop {
        let (before, mut position) = (marked.len(), 0);
        while let [part, later @ ..] = &parts(&marked)[position..] {
            let inner = later.iter().take_while(|inner| inner.whole.end < part.whole.end);
            let stand_ins = inner.filter(|inner| inner.simpler == part.simpler).take(3);
            let smaller = [part.simpler]
                .into_iter()
                .chain(stand_ins.map(|inner| &marked[inner.whole.clone()]))
                .map(|text| [&marked[..part.whole.start], text, &marked[part.whole.end..]].concat())
                .find(|smaller| still_fails(&plain(smaller)));
            match smaller {
                Some(smaller) => marked = smaller,
                None => position += 1,
            }
        }
        if marked.len() == before {
            return plain(&marked);
        }
    }
}

#[test]
fn shrinking_keeps_only_what_the_failure_needs() {
    let sum = mark(0, format!("{} + {}", mark(0, "a"), mark(0, format!("f({})", mark(0, "bad")))));
    let text = format!("{}x = {sum};{}", optional("first; "), optional(" last;"));
    assert_eq!(plain(&text), "first; x = a + f(bad); last;");
    assert_eq!(shrink(text, |text| text.contains("bad")), "x = bad;");
}
