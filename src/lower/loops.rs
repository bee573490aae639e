//! Loops. Where it can be, the test is at the top and on the counter itself, from which the optimiser
//! counts trips and proves indices. No counter ever wraps.

use dashu_int::UBig;

use super::control::OpenLoop;
use super::lowerer::Lowerer;
use crate::data::{self, TrapKind, bits};
use crate::ir::{BlockId, Builder, Comparison, Op, Type, Unrolling, Value};
use crate::sema::tree::{Expr, Head, Kind, Loop, Place, Range, Unroll};

/// Lowers one trip, given the loop's variable.
type Trip<'t, 'a> = &'t mut dyn FnMut(&mut Lowerer<'a>, Value);

/// What every form of loop needs.
#[derive(Clone, Copy)]
struct Outline {
    unrolling: Unrolling,
    exit: BlockId,
}

/// The bounds of a range, evaluated.
#[derive(Clone, Copy)]
struct Bounds {
    start: Value,
    end: Value,
    signed: bool,
    /// At least as wide as the bounds.
    step: Value,
    /// No array or slice has 2^31 elements, which leaves its length room for a step.
    ends_at_length: bool,
}

impl<'a> Lowerer<'a> {
    pub(super) fn repetition(
        &mut self,
        repeated: &'a Loop,
        ty: &data::Type,
        into: Option<Value>,
    ) -> Option<Value> {
        let exit = self.meeting(ty, into);
        let unrolling = match repeated.unroll {
            None => Unrolling::Automatic,
            Some(Unroll::Fully) => Unrolling::Full,
            Some(Unroll::By(factor)) => Unrolling::By(factor),
            Some(Unroll::Never) => Unrolling::Never,
        };
        self.iterate(&repeated.head, Outline { unrolling, exit: exit.block }, &mut |this| {
            let latch = this.new_block();
            this.loops.push(OpenLoop { exit, latch, values: &repeated.values });
            this.discard(&repeated.body);
            this.loops.pop();
            this.jump(latch, Vec::new());
            this.block = latch;
        });
        self.meet(exit)
    }

    pub(super) fn generate(&mut self, head: &'a Head, element: &'a Expr, into: Value) {
        let (position, zero) = (self.temporary(&data::Type::Word(32)), self.index(0));
        self.store(position, zero);
        let outline = self.plain_outline();
        self.iterate(head, outline, &mut |this| {
            let index = this.load(position, Type::INDEX);
            let destination = this.element(into, index, element.ty.size());
            this.write(element, destination);
            let next = this.binary_constant(Op::Add, index, 1u8);
            this.store(position, next);
        });
        self.block = outline.exit;
    }

    /// A loop over `0..count` that the source does not write.
    pub(super) fn count_below(&mut self, count: Value, trip: Trip<'_, 'a>) {
        let outline = self.plain_outline();
        self.count_indices(count, outline, trip);
        self.block = outline.exit;
    }

    fn plain_outline(&mut self) -> Outline {
        Outline { unrolling: Unrolling::Automatic, exit: self.new_block() }
    }

    fn iterate(&mut self, head: &'a Head, outline: Outline, body: &mut dyn FnMut(&mut Self)) {
        let mut trip = |this: &mut Self, value| {
            if let Head::Range(local, _) | Head::Elements(local, _) = head {
                this.bind(*local, value);
            }
            body(this);
        };
        match head {
            Head::Range(_, range) => self.over_range(range, outline, &mut trip),
            Head::Elements(_, place) => self.over_elements(place, outline, &mut trip),
            Head::Forever | Head::While(_) => {
                let header = self.open(outline, Vec::new());
                if let Head::While(condition) = head {
                    let holds = self.value(condition);
                    self.proceed_if(holds, outline.exit);
                }
                body(self);
                self.jump(header, Vec::new());
            }
        }
    }

    /// Enters a new header.
    fn open(&mut self, outline: Outline, arguments: Vec<Value>) -> BlockId {
        let header = self.new_block();
        let (_, span) = self.position();
        let block = &mut self.function_mut()[header];
        (block.unrolling, block.loop_span) = (outline.unrolling, span);
        self.jump(header, arguments);
        self.block = header;
        header
    }

    /// A loop with a counter. `trip` leaves by `outline.exit`, or gives the counter's next value.
    fn counted(&mut self, outline: Outline, first: Value, trip: impl FnOnce(&mut Self, Value) -> Value) {
        let (header, ty, span) = (self.open(outline, vec![first]), self.ty(first), self.span);
        let counter = self.function_mut().add_parameter(header, ty, span);
        let next = trip(self, counter);
        self.jump(header, vec![next]);
    }

    fn count_indices(&mut self, count: Value, outline: Outline, trip: Trip<'_, 'a>) {
        let bounds = Bounds {
            start: self.index(0),
            end: count,
            signed: false,
            step: self.index(1),
            ends_at_length: true,
        };
        self.upward(bounds, outline, trip);
    }

    fn over_elements(&mut self, place: &'a Place, outline: Outline, trip: Trip<'_, 'a>) {
        let (mut array, length) = self.elements(place);
        if !place.is_slice && self.is_written_within(place, self.span) {
            let original = std::mem::replace(&mut array, self.temporary(&place.ty));
            self.put(array, original, &place.ty);
        }
        let Some((element, _)) = place.elements() else {
            unreachable!("the checker allows only an array or a slice here")
        };
        self.count_indices(length, outline, &mut |this, index| {
            let pointer = this.element(array, index, element.size());
            let operand =
                Type::of(element, &mut this.unit.fields).map_or(pointer, |scalar| this.load(pointer, scalar));
            trip(this, operand);
        });
    }

    fn over_range(&mut self, range: &'a Range, outline: Outline, trip: Trip<'_, 'a>) {
        let (start, end) = (self.value(&range.start), self.value(&range.end));
        let step = match &range.step {
            Some(step) => self.step_size(step, self.bits(start)),
            None => self.constant(self.ty(start), 1u8),
        };
        let mut bounds = Bounds {
            start,
            end,
            signed: matches!(range.start.ty, data::Type::Signed(_)),
            step,
            ends_at_length: matches!(range.end.kind, Kind::Length(_)),
        };
        let mut inclusive = range.inclusive;
        if inclusive && self.has_room(bounds, 1u8.into()) {
            (bounds.end, inclusive) = (self.binary_constant(Op::Add, end, 1u8), false);
        }
        match (inclusive || range.is_reversed_after_step, range.descends) {
            (false, false) if !self.may_wrap_by_constant(bounds) => self.upward(bounds, outline, trip),
            (false, true) if range.step.is_none() => self.downward(bounds, outline, trip),
            _ => {
                let is_inhabited = self.ordered(start, bounds.end, bounds.signed, inclusive);
                self.proceed_if(is_inhabited, outline.exit);
                let end =
                    if inclusive { bounds.end } else { self.binary_constant(Op::Subtract, bounds.end, 1u8) };
                self.between(Bounds { end, ..bounds }, range, outline, trip);
            }
        }
    }

    fn step_size(&mut self, step: &'a Expr, counter_width: u32) -> Value {
        let size = self.value(step);
        let zero = self.constant(self.ty(size), 0u8);
        let is_zero = self.compare(Comparison::Equal, size, zero);
        self.at(step.span, |this| this.trap_if(is_zero, TrapKind::ZeroStep));
        self.resize(size, self.bits(size).max(counter_width))
    }

    /// Whether the end is known to lie at least `room` below the greatest value of its type.
    fn has_room(&self, Bounds { end, signed, ends_at_length, .. }: Bounds, room: UBig) -> bool {
        if ends_at_length && bits::length(&room) < 31 {
            return true;
        }
        let width = self.bits(end);
        // With its sign bit flipped, a signed number is in the order of the unsigned ones.
        let sign = UBig::from(signed) << (width as usize - 1);
        self.function().constant(end).is_some_and(|end| (end ^ sign) + room <= bits::ones(width))
    }

    /// Such a loop is better tested on what is left, which keeps its counter an induction.
    fn may_wrap_by_constant(&self, bounds: Bounds) -> bool {
        self.function()
            .constant(bounds.step)
            .is_some_and(|step| !step.is_one() && !self.has_room(bounds, step.clone()))
    }

    /// `start..end`, in steps.
    fn upward(&mut self, bounds: Bounds, outline: Outline, trip: Trip<'_, 'a>) {
        let Bounds { start, end, signed, step, .. } = bounds;
        let never_wraps = self.function().constant(step).is_some();
        self.counted(outline, start, |this, counter| {
            let is_inside = this.ordered(counter, end, signed, false);
            this.proceed_if(is_inside, outline.exit);
            trip(this, counter);
            let next = this.stepped(Op::Add, counter, step);
            if never_wraps {
                return next;
            }
            let remaining = this.distance(counter, end, step);
            let mut fits = this.compare(Comparison::Less, step, remaining);
            if !signed && this.ty(step) == this.ty(end) {
                // This folds once the step and the end turn out to be constants, and leaves a plain counter.
                let room = this.not(step);
                let has_room = this.compare(Comparison::LessOrEqual, end, room);
                fits = this.binary(Op::Or, has_room, fits);
            }
            this.select(fits, next, end)
        });
    }

    /// `(start..end).rev()`, whose counter is one above the variable.
    fn downward(
        &mut self,
        Bounds { start, end, signed, step, .. }: Bounds,
        outline: Outline,
        trip: Trip<'_, 'a>,
    ) {
        self.counted(outline, end, |this, above| {
            let is_inside = this.ordered(start, above, signed, false);
            this.proceed_if(is_inside, outline.exit);
            let counter = this.stepped(Op::Subtract, above, step);
            trip(this, counter);
            counter
        });
    }

    /// `start..=end`, which is not empty, in steps and in either direction.
    fn between(
        &mut self,
        Bounds { start, end, step, .. }: Bounds,
        range: &Range,
        outline: Outline,
        trip: Trip<'_, 'a>,
    ) {
        let (mut first, onward) = if range.descends { (end, Op::Subtract) } else { (start, Op::Add) };
        if range.is_reversed_after_step {
            let distance = self.distance(start, end, step);
            let unreached = self.binary(Op::Remainder { signed: false }, distance, step);
            first = self.stepped(onward.clone(), first, unreached);
        }
        self.counted(outline, first, |this, counter| {
            trip(this, counter);
            let remaining = if range.descends {
                this.distance(start, counter, step)
            } else {
                this.distance(counter, end, step)
            };
            let (fits, next) =
                (this.compare(Comparison::LessOrEqual, step, remaining), this.stepped(onward, counter, step));
            this.proceed_if(fits, outline.exit);
            next
        });
    }

    /// `high - low`, at the width of `step`.
    fn distance(&mut self, low: Value, high: Value, step: Value) -> Value {
        let distance = self.binary(Op::Subtract, high, low);
        self.resize(distance, self.bits(step))
    }

    fn stepped(&mut self, op: Op, counter: Value, step: Value) -> Value {
        let step = self.resize(step, self.bits(counter));
        self.binary(op, counter, step)
    }
}
