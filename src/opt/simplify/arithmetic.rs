//! Algebraic identities. Constants are already folded, and stand last in a commutative operation.

use dashu_int::UBig;
use dashu_int::ops::PowerOfTwo;

use super::Simplifier;
use crate::data::bits;
use crate::ir::{Builder, Comparison, Modular, Op, Run, Type, Value};

/// How deep to look into an offset for its constant part.
const OFFSET_DEPTH: u32 = 6;

impl Simplifier<'_> {
    pub(super) fn apply_identities(&mut self, op: &Op, arguments: &[Value], ty: Type) -> Option<Value> {
        match (op, arguments) {
            (Op::Select, &[condition, if_true, if_false]) => {
                self.simplify_select(condition, if_true, if_false)
            }
            (Op::RealPart | Op::ImaginaryPart, &[whole])
                if let (Op::MakeComplex, parts) = self.parts(whole) =>
            {
                Some(parts[usize::from(*op == Op::ImaginaryPart)])
            }
            (Op::Offset, &[pointer, bytes]) => Some(self.normalise_offset(pointer, bytes)),
            (Op::Compare(comparison), &[a, b]) => self.simplify_comparison(*comparison, a, b),
            (Op::SignExtend, &[a]) if self.is_non_negative(a) => Some(self.resize(a, ty.bits())),
            (Op::SignExtend, &[a])
                if ty == Type::INDEX
                    && let Some((word, factor)) = self.with_constant(&Op::Multiply, a) =>
            {
                // The factor can shift the product to the top for nothing.
                let (count, [word, factor]) =
                    (32 - self.bits(a), [word, factor].map(|it| self.resize(it, 32)));
                let raised = self.binary_constant(Op::ShiftLeft, factor, count);
                let product = self.binary(Op::Multiply, word, raised);
                Some(self.binary_constant(Op::ShiftRightSigned, product, count))
            }
            (Op::Multiply, &[a, b]) if let Some(product) = self.narrow_signed_product(a, b) => Some(product),
            (_, &[a, b]) if ty.field().is_some() => self.simplify_in_field(op, a, b),
            (_, &[a, b]) if ty.is_word() && ty == self.ty(a) => match self.function.constant(b).cloned() {
                Some(constant) => self.simplify_with_constant(op, a, &constant),
                None => self.simplify_binary(op, a, b),
            },
            (Op::MultiplyWide | Op::CarrylessMultiply, &[a, b]) => {
                let factor = self.function.constant(b).filter(|factor| factor.count_ones() <= 1)?.clone();
                let wide = self.resize(a, ty.bits());
                Some(self.binary_constant(Op::Multiply, wide, factor))
            }
            _ => None,
        }
    }

    /// A wide product of two short signed numbers fits 32 bits.
    fn narrow_signed_product(&mut self, a: Value, b: Value) -> Option<Value> {
        let ((Op::SignExtend, &[x]), (Op::SignExtend, &[y])) = (self.parts(a), self.parts(b)) else {
            return None;
        };
        (self.bits(a) > 32 && self.bits(x) + self.bits(y) <= 32).then(|| {
            let [x, y] = [x, y].map(|factor| self.resize_signed(factor, 32));
            let product = self.binary(Op::Multiply, x, y);
            self.resize_signed(product, self.bits(a))
        })
    }

    fn simplify_in_field(&mut self, op: &Op, a: Value, b: Value) -> Option<Value> {
        match (op, self.function.small_constant(b)?) {
            (Op::Add | Op::Subtract, 0) | (Op::Multiply, 1) => Some(a),
            (Op::Multiply, 0) => Some(b),
            _ => None,
        }
    }

    fn simplify_with_constant(&mut self, op: &Op, a: Value, constant: &UBig) -> Option<Value> {
        let (ty, width) = (self.ty(a), self.bits(a));
        let count = bits::clamp(constant, width);
        let logarithm = constant.is_power_of_two().then(|| bits::length(constant) - 1);
        Some(match op {
            Op::ShiftLeft => self.gather([Run::zeros(count), Run::of(a, 0, width - count)]),
            Op::ShiftRight => self.shift_right(a, count),
            Op::ShiftRightSigned if self.is_non_negative(a) => self.shift_right(a, count),
            Op::RotateLeft => self.rotate_right(a, width - constant % width),
            Op::RotateRight => self.rotate_right(a, constant % width),
            Op::And => self.blend(a, constant, None),
            Op::Multiply if constant.is_zero() => self.constant(ty, 0u8),
            Op::Add | Op::Or | Op::Xor | Op::ShiftRightSigned if constant.is_zero() => a,
            Op::Modular(Modular::Add | Modular::Subtract, modulus)
                if constant.is_zero()
                    && matches!(self.parts(a).0, Op::Modular(_, inner) if inner <= modulus) =>
            {
                a
            }
            Op::Or if self.possible(a) | constant == *constant => self.constant(ty, constant.clone()),
            Op::Subtract => self.binary_constant(Op::Add, a, (UBig::ONE << width as usize) - constant),
            Op::Xor if let (Op::Compare(comparison), &[x, y]) = self.parts(a) => {
                self.compare(comparison.opposite(), y, x)
            }
            Op::Multiply if let Some(count) = logarithm => {
                self.gather([Run::zeros(count), Run::of(a, 0, width - count)])
            }
            Op::Divide { signed: false } if let Some(count) = logarithm => self.shift_right(a, count),
            Op::Remainder { signed: false } if logarithm.is_some() => self.blend(a, &(constant - 1u8), None),
            Op::Add | Op::Or | Op::Xor | Op::Multiply => {
                let (inner, first) = self.with_constant(op, a)?;
                let combined = self.binary_constant(op.clone(), first, constant.clone());
                self.binary(op.clone(), inner, combined)
            }
            _ => return None,
        })
    }

    fn simplify_binary(&mut self, op: &Op, a: Value, b: Value) -> Option<Value> {
        let disjoint = || (self.possible(a) & self.possible(b)).is_zero();
        let is_shift = matches!(
            op,
            Op::ShiftLeft | Op::ShiftRight | Op::ShiftRightSigned | Op::RotateLeft | Op::RotateRight
        );
        Some(match op {
            _ if is_shift && self.possible(a).is_zero() => a,
            Op::And | Op::Or if a == b => a,
            Op::Xor | Op::Subtract if a == b => self.constant(self.ty(a), 0u8),
            Op::And if disjoint() => self.constant(self.ty(a), 0u8),
            Op::Add | Op::Or | Op::Xor if disjoint() => self.join_disjoint(a, b),
            Op::Subtract => self.without(&Op::Add, a, b)?,
            Op::Xor => self.without(op, a, b).or_else(|| self.without(op, b, a))?,
            _ => return None,
        })
    }

    /// The other argument of `whole`, if `op` makes it from `part`.
    fn without(&self, op: &Op, whole: Value, part: Value) -> Option<Value> {
        match self.parts(whole) {
            (made_by, &[x, y]) if made_by == op && x == part => Some(y),
            (made_by, &[x, y]) if made_by == op && y == part => Some(x),
            _ => None,
        }
    }

    fn join_disjoint(&mut self, a: Value, b: Value) -> Value {
        let mut runs = Vec::new();
        for (from, length, from_a) in bits::runs(self.possible(a), self.bits(a)) {
            if from_a {
                runs.push(Run::of(a, from, length));
            } else {
                let of_b = bits::extract(self.possible(b), from, length);
                runs.extend(bits::runs(&of_b, length).map(|(start, length, from_b)| {
                    if from_b { Run::of(b, from + start, length) } else { Run::zeros(length) }
                }));
            }
        }
        self.gather(runs)
    }

    fn simplify_comparison(&mut self, comparison: Comparison, a: Value, b: Value) -> Option<Value> {
        use Comparison::{Equal, Less, LessOrEqual, NotEqual, SignedLess, SignedLessOrEqual};
        if a == b {
            return Some(self.constant(Type::BOOL, comparison.is_reflexive()));
        }
        if !self.ty(a).is_word() {
            return None;
        }
        let zero = UBig::ZERO;
        // The bits that are sure to be one.
        let least = |value: Value| match self.parts(value) {
            (Op::Or, &[_, mask]) => self.function.constant(mask).unwrap_or(&zero),
            _ => self.function.constant(value).unwrap_or(&zero),
        };
        let (below, at_most) = (self.possible(a) < least(b), self.possible(a) <= least(b));
        let (above, at_least) = (least(a) > self.possible(b), least(a) >= self.possible(b));
        let lacks_bits =
            [(a, b), (b, a)].iter().any(|&(a, b)| self.possible(a) | least(b) != *self.possible(a));
        let known = match comparison {
            Less if below || at_least => below,
            LessOrEqual if at_most || above => at_most,
            Equal | NotEqual if lacks_bits => comparison == NotEqual,
            Equal | NotEqual if self.possible(a).is_power_of_two() => {
                let wants_one = self.function.constant(b)?.is_zero() == (comparison == NotEqual);
                let bit = self.extract(a, bits::length(self.possible(a)) - 1, 1);
                return Some(if wants_one { bit } else { self.not(bit) });
            }
            SignedLess | SignedLessOrEqual if self.is_non_negative(a) && self.is_non_negative(b) => {
                return Some(self.compare(if comparison == SignedLess { Less } else { LessOrEqual }, a, b));
            }
            _ => return None,
        };
        Some(self.constant(Type::BOOL, known))
    }

    fn simplify_select(&mut self, condition: Value, if_true: Value, if_false: Value) -> Option<Value> {
        if let Some(known) = self.function.constant(condition) {
            return Some(if known.is_zero() { if_false } else { if_true });
        }
        if let Some(opposite) = self.negated(condition) {
            return Some(self.select(opposite, if_false, if_true));
        }
        let is_bool = self.ty(if_true) == Type::BOOL;
        Some(match (self.function.small_constant(if_true), self.function.small_constant(if_false)) {
            _ if if_true == if_false => if_true,
            (Some(1), Some(0)) if self.ty(if_true).is_word() => self.resize(condition, self.bits(if_true)),
            (Some(1), _) if is_bool => self.binary(Op::Or, condition, if_false),
            (_, Some(0)) if is_bool => self.binary(Op::And, condition, if_true),
            _ => self.select_one_bit(condition, if_true, if_false)?,
        })
    }

    /// A choice whether to set, flip or add one bit moves the condition to that bit.
    fn select_one_bit(&mut self, condition: Value, if_true: Value, if_false: Value) -> Option<Value> {
        let constant = |value: Value| self.function.constant(value);
        let (op, bit) = match self.parts(if_true) {
            _ if !self.ty(if_true).is_word() => return None,
            (Op::Constant(bits), _) => (Op::Xor, bits ^ constant(if_false)?),
            (op @ (Op::Or | Op::Xor | Op::Add), &[rest, bit]) if rest == if_false => {
                (op.clone(), constant(bit)?.clone())
            }
            _ => return None,
        };
        let below = bit.is_power_of_two().then(|| bits::length(&bit) - 1)?;
        let above = self.bits(if_true) - below - 1;
        let moved = self.gather([Run::zeros(below), Run::of(condition, 0, 1), Run::zeros(above)]);
        Some(self.binary(op, if_false, moved))
    }

    /// The condition of which this one is the negation.
    pub fn negated(&self, condition: Value) -> Option<Value> {
        self.with_constant(&Op::Xor, condition).map(|(opposite, _)| opposite)
    }

    /// Makes every pointer `root + variable + constant`, so that neighbours share the variable part.
    fn normalise_offset(&mut self, pointer: Value, bytes: Value) -> Value {
        let (mut variable, mut constant) = self.split_constant(bytes, OFFSET_DEPTH);
        let mut root = pointer;
        while let (Op::Offset, &[inner, step]) = self.parts(root) {
            match self.function.small_constant(step) {
                Some(step) => constant = constant.wrapping_add(step),
                None => variable = Some(variable.map_or(step, |other| self.binary(Op::Add, step, other))),
            }
            root = inner;
        }
        let base = variable.map_or(root, |variable| self.share(Op::Offset, &[root, variable], Type::POINTER));
        if constant == 0 {
            return base;
        }
        let constant = self.index(constant);
        self.share(Op::Offset, &[base, constant], Type::POINTER)
    }

    /// A 32-bit value as a variable part, if it has one, plus a constant.
    fn split_constant(&mut self, value: Value, depth: u32) -> (Option<Value>, u32) {
        if let Some(constant) = self.function.small_constant(value) {
            return (None, constant);
        }
        let Some(depth) = depth.checked_sub(1) else { return (Some(value), 0) };
        if let (Op::Add, &[a, b]) = self.parts(value) {
            match (self.split_constant(a, depth), self.split_constant(b, depth)) {
                ((Some(_), 0), (Some(_), 0)) => {}
                ((Some(a), first), (Some(b), second)) => {
                    return (Some(self.binary(Op::Add, a, b)), first.wrapping_add(second));
                }
                ((a, first), (b, second)) => return (a.or(b), first.wrapping_add(second)),
            }
        } else if let Some((inner, factor)) = self.function.multiple(value)
            && let (Some(variable), constant @ 1..) = self.split_constant(inner, depth)
        {
            return (
                Some(self.binary_constant(Op::Multiply, variable, factor)),
                constant.wrapping_mul(factor),
            );
        } else if let (Op::Gather(gather), sources) = self.parts(value)
            && let Some(fixed) = sources.iter().copied().find(|&it| self.function.constant(it).is_some())
        {
            let zero = UBig::ZERO;
            let known = Vec::from_iter(sources.iter().map(|&it| self.function.constant(it).unwrap_or(&zero)));
            let constant = bits::low_u64(&gather.apply(&known)) as u32;
            let runs = gather.runs_of(sources);
            let rest = runs.map(|run| if run.source == Some(fixed) { Run::zeros(run.length) } else { run });
            return (Some(self.gather(Vec::from_iter(rest))), constant);
        }
        (Some(value), 0)
    }

    fn shift_right(&mut self, value: Value, count: u32) -> Value {
        self.gather([Run::of(value, count, self.bits(value) - count), Run::zeros(count)])
    }

    fn rotate_right(&mut self, value: Value, count: u32) -> Value {
        self.gather([Run::of(value, count, self.bits(value) - count), Run::of(value, 0, count)])
    }

    fn is_non_negative(&self, value: Value) -> bool {
        bits::length(self.possible(value)) < self.bits(value)
    }

    fn parts(&self, value: Value) -> (&Op, &[Value]) {
        self.function.parts(value)
    }

    /// The variable and the constant from which `op` makes `value`.
    fn with_constant(&self, op: &Op, value: Value) -> Option<(Value, Value)> {
        match self.parts(value) {
            (made_by, &[a, b]) if made_by == op && self.function.constant(b).is_some() => Some((a, b)),
            _ => None,
        }
    }
}
