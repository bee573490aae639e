//! The configurations that a unit's pages hold.

use std::num::NonZeroU32;

use crate::data::Field;

/// In the S-boxes, table 0 serves the least significant lane.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Page {
    Modulus(NonZeroU32),
    Sbox8x8(Box<[[u8; 256]; 4]>),
    /// Entries are below 16.
    Sbox4x4(Box<[[u8; 16]; 8]>),
    /// Entries are below 16. Lane `i` is the low 6 bits of byte `i % 4` of source `i / 4`.
    Sbox6x4(Box<[[u8; 64]; 8]>),
    Sbox8x32(Box<[u32; 256]>),
    /// For each bit of one result word, the source bit that it takes, or `None` for zero.
    Permutation(Vec<Option<u16>>),
    /// Result byte `i` is the sum of `rows[i][j]` times byte `j`, modulo `polynomial`, of degree 8.
    Matrix {
        polynomial: u16,
        rows: [[u8; 4]; 4],
    },
    Field(Field),
}

/// The configurations that a meaning can use.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum PageKind {
    Modulus,
    Sbox(SboxKind),
    Permutation,
    Matrix,
    /// Prime or binary.
    Field,
    BinaryField,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum SboxKind {
    EightToEight,
    FourToFour,
    SixToFour,
    EightToWord,
}

impl Page {
    /// The narrowest kind that it is of.
    pub fn kind(&self) -> PageKind {
        match self {
            Page::Modulus(_) => PageKind::Modulus,
            Page::Sbox8x8(_) => PageKind::Sbox(SboxKind::EightToEight),
            Page::Sbox4x4(_) => PageKind::Sbox(SboxKind::FourToFour),
            Page::Sbox6x4(_) => PageKind::Sbox(SboxKind::SixToFour),
            Page::Sbox8x32(_) => PageKind::Sbox(SboxKind::EightToWord),
            Page::Permutation(_) => PageKind::Permutation,
            Page::Matrix { .. } => PageKind::Matrix,
            Page::Field(Field::Binary { .. }) => PageKind::BinaryField,
            Page::Field(_) => PageKind::Field,
        }
    }

    /// The storage that it takes, with its entries packed.
    pub fn size_in_bytes(&self) -> usize {
        match self {
            Page::Modulus(_) => 4,
            Page::Sbox8x8(_) | Page::Sbox8x32(_) => 1024,
            Page::Sbox4x4(_) => 64,
            Page::Sbox6x4(_) => 256,
            // A selector picks a bit of up to four words, or zero.
            Page::Permutation(selectors) => {
                selectors.len() * (selectors.len().max(1).ilog2() as usize + 3) / 8
            }
            Page::Matrix { .. } => 17,
            Page::Field(field) => field.bits().div_ceil(8) as usize,
        }
    }
}

impl PageKind {
    /// In the order of their numbers in an image.
    pub const ALL: [PageKind; 9] = [
        PageKind::Modulus,
        PageKind::Sbox(SboxKind::EightToEight),
        PageKind::Sbox(SboxKind::FourToFour),
        PageKind::Sbox(SboxKind::SixToFour),
        PageKind::Sbox(SboxKind::EightToWord),
        PageKind::Permutation,
        PageKind::Matrix,
        PageKind::Field,
        PageKind::BinaryField,
    ];

    pub fn admits(self, page: &Page) -> bool {
        self == page.kind() || (self, page.kind()) == (PageKind::Field, PageKind::BinaryField)
    }

    /// The word that introduces such a page in assembly.
    pub fn keyword(self) -> &'static str {
        match self {
            PageKind::Modulus => "modulus",
            PageKind::Sbox(SboxKind::EightToEight) => "sbox_8x8",
            PageKind::Sbox(SboxKind::FourToFour) => "sbox_4x4",
            PageKind::Sbox(SboxKind::SixToFour) => "sbox_6x4",
            PageKind::Sbox(SboxKind::EightToWord) => "sbox_8x32",
            PageKind::Permutation => "permutation",
            PageKind::Matrix => "matrix",
            PageKind::Field => "prime_field",
            PageKind::BinaryField => "binary_field",
        }
    }
}
