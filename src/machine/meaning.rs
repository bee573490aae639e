//! What an operation computes, apart from where and when. The selector and the simulator both read it.

use smallvec::{SmallVec, smallvec};

use super::float::{ComplexOperation, FloatOperation};
use super::page::{PageKind, SboxKind};

/// Sources are listed in order, and are one word each unless said otherwise. Meanings on 32 bits
/// read the low 32 bits of a wider register, and zero-extend their result.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Meaning {
    Move,
    /// `a`, `b`, `c`, as many as `inputs`: each result bit is bit `a + 2b + 4c` of `table`.
    Logic {
        inputs: u8,
        table: u8,
    },
    /// Three-input [`Meaning::Logic`] whose table is the instruction's literal.
    AnyLogic,
    /// A value of `words` words, and a count.
    Shift {
        kind: ShiftKind,
        words: u8,
    },
    /// `low`, `high`, `count`: the low word of `high:low >> count`.
    Window,
    Add(Span),
    Sub(Span),
    /// Two words, to 0 or 1.
    Compare(Comparison),
    /// `condition`, `a`, `b`: `a` if the condition is not zero.
    Select,
    /// 32 × 32 bits.
    Multiply(Product),
    /// 32 × 32 bits.
    CarrylessMultiply(Product),
    /// On 32 bits, truncating. By zero it gives all ones.
    Divide {
        signed: bool,
    },
    /// On 32 bits. By zero it gives the dividend.
    Remainder {
        signed: bool,
    },
    /// On 32 bits: the exact result, reduced by the page's modulus.
    Modular(ModularOperation),
    /// On 32 bits.
    Sbox(SboxKind),
    /// `inputs` one-word sources, whose bits are numbered from the first, to `words` words.
    Permute {
        inputs: u8,
        words: u8,
    },
    /// The page's matrix times the four low bytes.
    Matrix,
    Field(FieldOperation),
    /// No source but the address. It zero-extends.
    Load {
        bytes: u8,
    },
    /// One or two bytes, sign-extended to 32 bits.
    LoadSigned {
        bytes: u8,
    },
    /// One source, whose low bytes are stored.
    Store {
        bytes: u8,
    },
    /// Eight bytes, of which the first four go to the pair's first register.
    LoadPair,
    StorePair,
    /// A move that runs in the cluster of its source, and writes another's register.
    Send,
    SendPair,
    /// `a`, `b`: `a` if the comparison of the two holds, so `Ltu` is the unsigned minimum.
    Extreme(Comparison),
    /// Of a signed word, wrapping.
    Absolute,
    /// On 32 bits.
    Float(FloatOperation),
    Complex(ComplexOperation),
    /// One of [`super::Machine::functions`], from sources of so many words, up to the first 0, to `words` words.
    Function {
        number: u16,
        sources: [u8; 4],
        words: u8,
    },
}

/// A shift by the width or more gives zero, or the sign; a rotation is modulo the width.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ShiftKind {
    Left,
    Right,
    RightSigned,
    RotateLeft,
    RotateRight,
}

/// How far a carry travels.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Span {
    /// Within each lane of this many bits, 8, 16 or 32; always less than a word.
    Lanes(u8),
    /// Through operands of this many words.
    Words(u8),
}

/// Operations have the first six; branches and traps have their mirror images too.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Comparison {
    Eq,
    Ne,
    Ltu,
    Leu,
    Lts,
    Les,
    Gtu,
    Geu,
    Gts,
    Ges,
}

/// The part of a 64-bit product that is kept.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Product {
    Low,
    High,
    /// Only on registers wider than 32 bits.
    Full,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ModularOperation {
    Add,
    Sub,
    Mul,
}

/// The result is canonical, whatever the operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FieldOperation {
    Add,
    Sub,
    Mul,
    /// One source, and binary fields only.
    Square,
}

/// A number that is part of the instruction, and does not count as its immediate source.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LiteralKind {
    TruthTable,
    /// Which of the four low bytes to look up.
    Byte,
}

/// What an instruction with some meaning must name.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Shape {
    /// The words in each source.
    pub sources: SmallVec<[u8; 4]>,
    pub result_words: u8,
    pub page: Option<PageKind>,
    pub literal: Option<LiteralKind>,
    pub has_address: bool,
    /// Whether its two-word operands are register pairs of one cluster: an odd register, then the
    /// even one below it. Otherwise a wide result takes a cluster for each word.
    pub is_paired: bool,
}

impl Meaning {
    pub const AND: Meaning = Meaning::Logic { inputs: 2, table: 0b1000 };
    pub const OR: Meaning = Meaning::Logic { inputs: 2, table: 0b1110 };
    pub const XOR: Meaning = Meaning::Logic { inputs: 2, table: 0b0110 };

    pub fn shape(self) -> Shape {
        let single = |count: u8| Shape {
            sources: smallvec![1; usize::from(count)],
            result_words: 1,
            page: None,
            literal: None,
            has_address: false,
            is_paired: false,
        };
        let configured = |count, page| Shape { page: Some(page), ..single(count) };
        let paired = |sources, result_words| Shape { sources, result_words, is_paired: true, ..single(0) };
        match self {
            Meaning::Move | Meaning::Send | Meaning::Absolute => single(1),
            Meaning::Logic { inputs, .. } => single(inputs),
            Meaning::AnyLogic => Shape { literal: Some(LiteralKind::TruthTable), ..single(3) },
            Meaning::Shift { words, .. } => {
                Shape { sources: smallvec![words, 1], result_words: words, ..single(0) }
            }
            Meaning::Window | Meaning::Select => single(3),
            Meaning::Add(Span::Words(words)) | Meaning::Sub(Span::Words(words)) => {
                Shape { sources: smallvec![words, words], result_words: words, ..single(0) }
            }
            Meaning::Add(Span::Lanes(_))
            | Meaning::Sub(Span::Lanes(_))
            | Meaning::Compare(_)
            | Meaning::Extreme(_)
            | Meaning::Multiply(_)
            | Meaning::Divide { .. }
            | Meaning::Remainder { .. }
            | Meaning::CarrylessMultiply(_) => single(2),
            Meaning::Modular(_) => configured(2, PageKind::Modulus),
            Meaning::Sbox(kind @ SboxKind::SixToFour) => configured(2, PageKind::Sbox(kind)),
            Meaning::Sbox(kind @ SboxKind::EightToWord) => {
                Shape { literal: Some(LiteralKind::Byte), ..configured(1, PageKind::Sbox(kind)) }
            }
            Meaning::Sbox(kind) => configured(1, PageKind::Sbox(kind)),
            Meaning::Permute { inputs, words } => {
                Shape { result_words: words, ..configured(inputs, PageKind::Permutation) }
            }
            Meaning::Matrix => configured(1, PageKind::Matrix),
            Meaning::Field(FieldOperation::Square) => configured(1, PageKind::BinaryField),
            Meaning::Field(_) => configured(2, PageKind::Field),
            Meaning::Load { .. } | Meaning::LoadSigned { .. } => Shape { has_address: true, ..single(0) },
            Meaning::Store { .. } => Shape { has_address: true, result_words: 0, ..single(1) },
            Meaning::LoadPair => Shape { has_address: true, ..paired(smallvec![], 2) },
            Meaning::StorePair => Shape { has_address: true, ..paired(smallvec![2], 0) },
            Meaning::SendPair => paired(smallvec![2], 2),
            Meaning::Float(operation) => single(operation.source_count()),
            Meaning::Complex(operation) => paired(operation.sources(), 2),
            Meaning::Function { sources, words, .. } => {
                let sources = sources.into_iter().take_while(|&words| words > 0).collect();
                Shape { sources, result_words: words, ..single(0) }
            }
        }
    }

    /// Those that it loads or stores.
    pub fn bytes(self) -> Option<u32> {
        match self {
            Meaning::Load { bytes } | Meaning::LoadSigned { bytes } | Meaning::Store { bytes } => {
                Some(bytes.into())
            }
            Meaning::LoadPair | Meaning::StorePair => Some(8),
            _ => None,
        }
    }

    pub fn is_send(self) -> bool {
        matches!(self, Meaning::Send | Meaning::SendPair)
    }
}

impl Comparison {
    pub const NAMES: [(Comparison, &str); 10] = [
        (Comparison::Eq, "eq"),
        (Comparison::Ne, "ne"),
        (Comparison::Ltu, "ltu"),
        (Comparison::Leu, "leu"),
        (Comparison::Lts, "lts"),
        (Comparison::Les, "les"),
        (Comparison::Gtu, "gtu"),
        (Comparison::Geu, "geu"),
        (Comparison::Gts, "gts"),
        (Comparison::Ges, "ges"),
    ];

    pub fn name(self) -> &'static str {
        Comparison::NAMES[self as usize].1
    }

    /// Bits 0 to 2 say whether it holds of a left side that is less, equal or greater, and bit 3 whether it is signed.
    pub fn outcomes(self) -> u32 {
        [0b0010, 0b0101, 0b0001, 0b0011, 0b1001, 0b1011, 0b0100, 0b0110, 0b1100, 0b1110][self as usize]
    }

    /// The comparison that holds exactly when this one does not.
    pub fn negated(self) -> Comparison {
        match self {
            Comparison::Eq => Comparison::Ne,
            Comparison::Ne => Comparison::Eq,
            Comparison::Ltu => Comparison::Geu,
            Comparison::Leu => Comparison::Gtu,
            Comparison::Lts => Comparison::Ges,
            Comparison::Les => Comparison::Gts,
            Comparison::Gtu => Comparison::Leu,
            Comparison::Geu => Comparison::Ltu,
            Comparison::Gts => Comparison::Les,
            Comparison::Ges => Comparison::Lts,
        }
    }
}

impl LiteralKind {
    /// The word that introduces it in assembly.
    pub fn keyword(self) -> &'static str {
        match self {
            LiteralKind::TruthTable => "table",
            LiteralKind::Byte => "byte",
        }
    }

    pub fn maximum(self) -> u8 {
        match self {
            LiteralKind::TruthTable => u8::MAX,
            LiteralKind::Byte => 3,
        }
    }
}
