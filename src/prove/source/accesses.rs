//! Where the pointers of a symbolic run lead, and copies between them.

use super::Runner;
use super::state::{Held, State};
use crate::data::bits;
use crate::diagnostics::Span;
use crate::ir::{Comparison, Op};
use crate::prove::Doubt;
use crate::prove::memory::Places;
use crate::prove::terms::Term;

impl Runner<'_> {
    /// For an access that is made only if `guard` holds.
    pub(super) fn places(
        &mut self,
        state: &State,
        pointer: &Held,
        bytes: u32,
        guard: Term,
        span: Span,
    ) -> Result<Places, Doubt> {
        let Held::Pointer(object, offset) = pointer else { return Err(Doubt::Scouted) };
        let places = Places::of(self.terms, (object.start, *offset), bytes, object.clone(), 1);
        let strays = self.terms.and(guard, places.strays);
        let strays = self.terms.and(state.path.condition(), strays);
        self.ledger.gap(self.terms, strays, Doubt::Address(Some(span)));
        Ok(places)
    }

    /// Copies elements of `size` bytes, or if `from` is a word, fills them with it.
    pub(super) fn copy(
        &mut self,
        state: &mut State,
        [to, from]: [&Held; 2],
        size: u32,
        count: Term,
        span: Span,
    ) -> Result<(), Doubt> {
        let (Held::Pointer(object, _), false) = (to, *from == Held::Unsized) else {
            return Err(Doubt::Scouted);
        };
        let room = (object.len() as u32).checked_div(size).unwrap_or(0);
        let known = self.terms.settled(count).map(|count| bits::clamp(&count, room));
        if let (Some(count), Some(to), Some(from)) =
            (known, self.address(to, known, size), self.address(from, known, size))
        {
            state.memory.copy(from, to, count * size);
            return Ok(());
        }
        // All are read before any is written.
        let mut elements = Vec::new();
        for element in 0..known.unwrap_or(room) {
            self.terms.check()?;
            let (number, offset) =
                (self.terms.constant(element, 32), self.terms.constant(element * size, 32));
            let guard = self.terms.binary(&Op::Compare(Comparison::Less), number, count);
            let mut places = |pointer: &Held| match pointer {
                Held::Pointer(object, start) => {
                    let pointer = Held::Pointer(object.clone(), self.terms.binary(&Op::Add, *start, offset));
                    self.places(state, &pointer, size, guard, span)
                }
                _ => Err(Doubt::Scouted),
            };
            elements.push(match from {
                Held::Word(value) => (places(to)?, *value, guard),
                _ => {
                    let (to, from) = (places(to)?, places(from)?);
                    (to, state.memory.load(self.terms, &from), guard)
                }
            });
        }
        elements
            .iter()
            .for_each(|(places, value, guard)| state.memory.store(self.terms, places, *value, *guard));
        Ok(())
    }

    /// If it is one address, and so many elements fit there.
    fn address(&mut self, pointer: &Held, count: Option<u32>, size: u32) -> Option<u32> {
        let Held::Pointer(object, offset) = pointer else { return None };
        let offset = bits::low_u64(&self.terms.settled(*offset)?);
        (offset + u64::from(count? * size) <= object.len() as u64).then(|| object.start + offset as u32)
    }
}
