//! Indices and ranges, on arrays, slices and words.

use dashu_int::UBig;

use super::places::Slicing;
use super::tree::{End, Expr, Part, Place};
use super::{Checked, Checker};
use crate::data::{Type, bits};
use crate::diagnostics::{Code, Diagnostic, Span, counted};
use crate::syntax::ast::{self, Index};

/// What is indexed: elements of a type or else bits, and their number unless it is a slice.
struct Sequence {
    element: Option<Type>,
    length: Option<u32>,
}

impl Checker<'_> {
    pub(super) fn index(
        &mut self,
        base: Checked<Place>,
        index: &Index,
        slicing: Slicing,
        span: Span,
    ) -> Checked<Place> {
        // A word has no slices, so its bounds are constants even behind `&`.
        let is_word = base.as_ref().is_ok_and(|base| base.elements().is_none());
        let slicing = if is_word { Slicing::Refused } else { slicing };
        let (start, end) = match index {
            Index::Element(position) => {
                let position = self.position(position, "an index");
                return self.element(base?, position?, span);
            }
            Index::Range { start, end, inclusive } => {
                let start = start
                    .as_ref()
                    .map_or(Ok(Expr::scalar(Type::Word(32), 0u8, span)), |start| self.bound(start, slicing));
                // Both bounds of `n..n + 4` are one mistake.
                let end = end
                    .as_ref()
                    .filter(|_| start.is_ok())
                    .map(|end| self.bound(end, slicing).map(if *inclusive { End::At } else { End::Before }));
                (start, end.unwrap_or(Ok(End::Open)))
            }
            Index::Window { start, length } => {
                (self.position(start, "a range's start"), self.bound(length, slicing).map(End::Length))
            }
        };
        self.range(base?, start?, end?, slicing, span)
    }

    /// An index, which is evaluated now if it is a constant expression.
    fn position(&mut self, expr: &ast::Expr, what: &str) -> Checked<Expr> {
        let mark = self.mark();
        let draft = self.infer(expr);
        let position = self.settle_count(draft, what)?;
        if !self.is_constant(mark) {
            return Ok(position);
        }
        self.close(mark, what)?;
        self.folded(&position)
    }

    fn bound(&mut self, expr: &ast::Expr, slicing: Slicing) -> Checked<Expr> {
        let what = "a range's bound";
        if slicing == Slicing::Allowed {
            return self.position(expr, what);
        }
        let mark = self.mark();
        let draft = self.infer(expr);
        let bound = self.settle_count(draft, what)?;
        if let Some((span, cause)) = self.run_time_cause(mark) {
            let error =
                Diagnostic::new(Code::NotConstant, "the length of this range must be known at compile time")
                    .with_label(span, cause)
                    .with_note("only a range of elements behind `&` or `&mut` may have run-time bounds")
                    .with_help("for a run-time start and a fixed length, write `[start +: LEN]`");
            return self.fail(error);
        }
        self.close(mark, what)?;
        self.folded(&bound)
    }

    fn sequence(&mut self, base: &Place) -> Checked<Sequence> {
        match (base.elements(), &base.ty) {
            (Some((element, length)), _) => Ok(Sequence { element: Some(element.clone()), length }),
            (None, Type::Word(width)) => Ok(Sequence { element: None, length: Some(*width) }),
            (None, other) => {
                let error = Diagnostic::new(
                    Code::InvalidOperand,
                    format!("`{}` cannot be indexed", self.show(other)),
                )
                .with_label(base.span, "not an array, a slice or an unsigned word");
                self.fail(match other {
                    Type::Signed(_) | Type::Field(_) => error.with_help(format!(
                        "to reach its bits, convert it with `as u{}`",
                        other.bits().unwrap_or(0)
                    )),
                    Type::Record(record) if record.name.is_none() => {
                        error.with_help("a tuple's members are `.0`, `.1` and so on")
                    }
                    _ => error,
                })
            }
        }
    }

    fn element(&mut self, base: Place, position: Expr, span: Span) -> Checked<Place> {
        let sequence = self.sequence(&base)?;
        if let Some(index) = position.raw() {
            self.within_bounds(&sequence, &(&index + 1u8), &format!("the index {index}"), position.span)?;
        }
        Ok(match sequence.element {
            Some(element) => base.then(Part::Element(position), element, span),
            None => base.then(Part::Bits { start: position, length: 1 }, Type::Word(1), span),
        })
    }

    fn range(&mut self, base: Place, start: Expr, end: End, slicing: Slicing, span: Span) -> Checked<Place> {
        let sequence = self.sequence(&base)?;
        // With a run-time bound, a range that can never fit is left to trap: it may be in a loop of no trips.
        let length = match (start.raw(), &end) {
            (Some(first), _) => self.constant_range(&sequence, first, &end, slicing, span)?,
            (None, End::Length(length)) => length.raw(),
            (None, _) => None,
        };
        match (sequence.element, length) {
            (Some(element), Some(length)) => {
                let length = self.limited_length(&length, span)?;
                let ty = self.within_limits(Type::array(element, length), span)?;
                Ok(base.then(Part::Window { start, length }, ty, span))
            }
            (Some(element), None) => Ok(base.then(Part::Range { start, end }, element, span)),
            (None, length) => {
                let length = length.map_or(0, |length| bits::clamp(&length, u32::MAX));
                Ok(base.then(Part::Bits { start, length }, self.word_of(length.into(), span)?, span))
            }
        }
    }

    /// The length of a range that starts at `first`, if its end is known too.
    fn constant_range(
        &mut self,
        sequence: &Sequence,
        first: UBig,
        end: &End,
        slicing: Slicing,
        span: Span,
    ) -> Checked<Option<UBig>> {
        let stop = match end {
            End::Open => sequence.length.map(UBig::from),
            End::Before(end) => end.raw(),
            End::At(last) => last.raw().map(|last| last + 1u8),
            End::Length(length) => length.raw().map(|length| length + &first),
        };
        let Some(stop) = stop else { return Ok(None) };
        self.within_bounds(sequence, &first, &format!("a range that starts at {first}"), span)?;
        self.within_bounds(sequence, &stop, &format!("a range that ends at {stop}"), span)?;
        if first <= stop {
            return Ok(Some(stop - first));
        }
        if sequence.length.is_none() && slicing == Slicing::Allowed {
            return Ok(None);
        }
        self.refuse(
            Code::OutOfBounds,
            "this range ends before it starts",
            span,
            format!("it goes from {first} back to {stop}"),
        )
    }

    /// Refuses `what`, which needs `needed` elements or bits, if there are known to be fewer.
    fn within_bounds(&mut self, sequence: &Sequence, needed: &UBig, what: &str, span: Span) -> Checked<()> {
        let Some(length) = sequence.length.filter(|&length| *needed > length.into()) else { return Ok(()) };
        let (whole, part) = if sequence.element.is_some() { ("array", "element") } else { ("word", "bit") };
        let label = format!("the {whole} has {}", counted(length as usize, part));
        self.refuse(Code::OutOfBounds, format!("{what} is out of bounds"), span, label)
    }
}
