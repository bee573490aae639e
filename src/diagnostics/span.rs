//! Places in source text.

/// A text in [`Sources`](super::Sources).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct FileId(pub(crate) u32);

/// A range of bytes in one text.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Span {
    pub(crate) file: FileId,
    pub(crate) start: u32,
    pub(crate) end: u32,
}

impl Span {
    /// Offsets fit 32 bits because files are limited to 64 MiB.
    pub(crate) fn new(file: FileId, bytes: std::ops::Range<usize>) -> Span {
        Span { file, start: bytes.start as u32, end: bytes.end as u32 }
    }

    pub(crate) fn bytes(self) -> std::ops::Range<usize> {
        self.start as usize..self.end as usize
    }

    /// From the start of this span to the end of a later one.
    pub(crate) fn to(self, later: Span) -> Span {
        Span { end: later.end, ..self }
    }

    /// The empty span at the start.
    pub(crate) fn before(self) -> Span {
        Span { end: self.start, ..self }
    }

    /// The empty span at the end.
    pub(crate) fn after(self) -> Span {
        Span { start: self.end, ..self }
    }
}
