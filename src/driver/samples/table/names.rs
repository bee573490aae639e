//! The names that a heading gives to columns, and what they mean.

use super::rows::Heading;
use super::spelling::is_digits;

/// For the real and the imaginary part. A pair must be of one family, and the first counts for more.
const FAMILIES: [[&str; 2]; 2] = [
    [
        "re real realteil reell réel réelle reel reelle reale действительная вещественная 实部 實部 実部 실수부",
        "im imag imaginary imaginär imaginärteil imaginaerteil imaginaire imaginaria imaginária immaginaria \
         мнимая 虚部 虛部 허수부",
    ],
    ["i inphase", "q quadrature"],
];
/// These make a header of what might be a title.
const QUANTITIES: &str = "t time n index freq frequency value mag magnitude amplitude phase angle left right \
    zeit wert temps valeur tiempo valor время 时间 序号 频率 幅度 幅值 相位";
/// One of these makes a title of what might be a header.
const PROSE: &str = "from by of for the with and then my our this these generated created saved";
/// So do these, with no other word beside them.
const TITLES: &str = "a two complex iq input raw test example sample samples data signal capture recording file \
    comment line note";

/// Ways to part names, from the surest.
const SEPARATORS: [&str; 5] = ["\t", ";", ",", "  ", " "];

pub struct Names {
    pub line: usize,
    pub all: Vec<String>,
    /// Whether it reads as a title or a remark, and not as a list of columns.
    pub is_prose: bool,
}

impl Names {
    /// Parted so as to give `columns` names, if they can be. `is_delimited` says that the cells have a delimiter.
    pub fn of(heading: &Heading, columns: usize, is_delimited: bool) -> Names {
        let text = heading.text.trim_start_matches(['#', '%', '/']).trim();
        let is_remark = heading.is_comment || text.len() < heading.text.len();
        // As in `# Columns: time, value`.
        let text = text.split_once(": ").filter(|_| is_remark).map_or(text, |(_, rest)| rest);
        let ways = SEPARATORS.map(|separator| (split(text, separator), separator));
        let fitting = ways.iter().find(|(names, _)| names.len() == columns && columns > 1);
        let (all, separator) = fitting.or(ways.iter().find(|(names, _)| names.len() > 1)).unwrap_or(&ways[0]);
        let has = |list: &str| all.iter().any(|name| is_among(name, list));
        let is_spaced = *separator == " ";
        // A channel has a number too, but a short one.
        let is_figure = |word: &str| is_digits(word) && (is_spaced || word.len() > 1);
        let names_both =
            |name: &String| FAMILIES.iter().any(|lists| lists.iter().all(|list| is_among(name, list)));
        let is_worded = has(PROSE)
            || text.split([' ', ',', ':', '-', '.']).any(is_figure)
            || all.iter().any(names_both)
            || is_spaced && (is_delimited || all.iter().all(|name| is_among(name, TITLES)));
        let is_prose = (is_spaced || is_remark) && (text.contains('=') || is_worded && !has(QUANTITIES));
        Names { line: heading.line, all: all.clone(), is_prose }
    }

    /// The columns that are named as real parts, and those named as imaginary parts.
    pub fn parts(&self) -> [Vec<usize>; 2] {
        let columns = |own: &str, other: &str| {
            let is_named = |&at: &usize| is_among(&self.all[at], own) && !is_among(&self.all[at], other);
            let mut columns = Vec::from_iter((0..self.all.len()).filter(is_named));
            // That is a column of row numbers.
            if columns.len() > 1 && columns[0] == 0 && self.all[0] == "i" {
                columns.remove(0);
            }
            columns
        };
        let families = FAMILIES.map(|[re, im]| [columns(re, im), columns(im, re)]);
        let found = |parts: &[Vec<usize>; 2]| parts.iter().filter(|columns| !columns.is_empty()).count();
        families.into_iter().rev().max_by_key(found).expect("there are families")
    }

    /// How many name something that is no part of a complex number.
    pub fn quantities(&self) -> usize {
        self.all.iter().filter(|name| is_among(name, QUANTITIES)).count()
    }

    /// Whether they are the numbers that pandas gives to columns with no names.
    pub fn are_default(&self) -> bool {
        self.all.iter().enumerate().all(|(index, name)| *name == index.to_string())
    }
}

/// A separator within quotes or brackets parts nothing, and a unit in brackets stays with its name.
fn split(text: &str, separator: &str) -> Vec<String> {
    let (mut names, mut depth, mut is_quoted) = (Vec::<String>::new(), 0, false);
    let is_spaced = separator.starts_with(' ');
    for piece in text.split(separator).filter(|piece| !is_spaced || !piece.trim().is_empty()) {
        match names.last_mut() {
            Some(last)
                if depth > 0 || is_quoted || is_spaced && piece.trim_start().starts_with(['(', '[']) =>
            {
                *last += &format!("{separator}{piece}")
            }
            _ => names.push(piece.to_owned()),
        }
        depth += piece.matches(['(', '[']).count() as isize - piece.matches([')', ']']).count() as isize;
        is_quoted ^= piece.matches('"').count() % 2 == 1;
    }
    let mut names: Vec<String> = names.iter().map(|name| name.trim().trim_matches('"').to_owned()).collect();
    while names.pop_if(|last| last.is_empty()).is_some() {}
    names
}

/// Whether a word of the name, as in `z_im`, `Re(z)` or `realPart`, is in the list.
pub fn is_among(name: &str, list: &str) -> bool {
    let (mut spaced, mut previous) = (String::new(), ' ');
    for letter in name.chars() {
        spaced.extend((previous.is_lowercase() && letter.is_uppercase()).then_some(' '));
        spaced.push(if letter.is_alphabetic() { letter } else { ' ' });
        previous = letter;
    }
    let spaced = spaced.to_lowercase().replace("in phase", "inphase");
    // Chinese, Japanese and Korean put no spaces between words.
    let is_unspaced = |known: &str| known.starts_with(|first| first >= '\u{3000}');
    list.split(' ').any(|known| {
        spaced.split(' ').any(|word| word == known) || is_unspaced(known) && spaced.contains(known)
    })
}
