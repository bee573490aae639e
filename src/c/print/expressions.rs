//! The C for each operation that gives a value.

use dashu_int::UBig;

use super::statements::Printer;
use super::text::{Text, holder, suffix, word};
use crate::c::prepare::is_offset;
use crate::data::bits;
use crate::ir::{Comparison, FloatComparison, Intrinsic, Op, Scalar, Type, Value};

pub fn signed_literal(raw: &UBig, width: u32) -> Text {
    let number = bits::signed(raw, width).to_string();
    // The digits of the least number are not a literal of its type.
    Text::new(if number == i64::MIN.to_string() { "INT64_MIN".into() } else { number })
}

/// Its operator, and the name of its helpers.
fn arithmetic(op: &Op) -> Option<(&'static str, &'static str)> {
    Some(match op {
        Op::Add => ("+", "Add"),
        Op::Subtract => ("-", "Subtract"),
        Op::Multiply => ("*", "Multiply"),
        Op::Divide { .. } | Op::FloatDivide => ("/", "Divide"),
        Op::Remainder { .. } => ("%", "Remainder"),
        Op::And => ("&", "And"),
        Op::Or => ("|", "Or"),
        Op::Xor => ("^", "Xor"),
        Op::ShiftLeft => ("<<", "ShiftLeft"),
        Op::ShiftRight => (">>", "ShiftRight"),
        _ => return None,
    })
}

impl Printer<'_, '_> {
    pub fn expression(&mut self, value: Value) -> Text {
        let function = self.function;
        let ((op, arguments), ty) = (function.parts(value), function[value].ty);
        match (op, arguments) {
            _ if is_offset(function, value)
                && let Some((index, stride)) = function.multiple(value) =>
            {
                Text::new(stride.to_string()).infix("*", &self.text(index))
            }
            (Op::Offset, &[pointer, bytes]) => {
                let (pointer, known) = (self.text(pointer), function.small_constant(bytes));
                pointer
                    .infix("+", &known.map_or_else(|| self.text(bytes), |bytes| Text::new(bytes.to_string())))
            }
            (Op::Load, _) => {
                let loaded = self.call(format!("Load{}", Self::in_memory(ty)), arguments);
                if ty.bits() == 8 * ty.size() { loaded } else { self.helpers.trimmed(loaded, ty) }
            }
            (Op::Gather(gather), _) => self.gather(gather, arguments, ty, false),
            (Op::Xor, &[a, b]) if ty == Type::BOOL && function.small_constant(b) == Some(1) => {
                let a = self.text(a);
                Text::truth(a.negation(), a.to_string())
            }
            (Op::Add, &[a, b])
                if ty == Type::INDEX
                    && !is_offset(function, value)
                    && let Some(taken @ 1..0x10000) = function.small_constant(b).map(u32::wrapping_neg) =>
            {
                self.text(a).infix("-", &word(taken.into(), 32))
            }
            (Op::Xor, &[a, b])
                if ty.bits() == holder(ty.bits()) && function.constant(b) == Some(&bits::ones(ty.bits())) =>
            {
                self.text(a).complement()
            }
            (_, &[a, b]) if let Some((operator, name)) = arithmetic(op) => {
                self.arithmetic(value, operator, name, [a, b])
            }
            (Op::ShiftRightSigned, &[a, count]) => self
                .helpers
                .trimmed(self.signed(a).infix(">>", &self.text(count)).cast(self.helpers.type_name(ty)), ty),
            (Op::SignExtend, &[a]) => {
                self.helpers.trimmed(self.signed(a).cast(self.helpers.type_name(ty)), ty)
            }
            (Op::RotateLeft, _) => self.call(format!("RotateLeft{}", ty.bits()), arguments),
            (Op::RotateRight, _) => self.call(format!("RotateRight{}", ty.bits()), arguments),
            (&Op::Compare(comparison), &[a, b]) => self.compare(comparison, a, b),
            (Op::Select, _) => self.call(format!("Select{}", suffix(ty)), arguments),
            (Op::CountOnes, &[a]) => self.call(format!("CountOnes{}", holder(function.bits(a))), arguments),
            (Op::CarrylessMultiply, _) if ty.bits() == 64 => self.call("Carryless", arguments),
            (Op::CarrylessMultiply, &[a, b]) => self.product("Carryless", 32, [a, b]),
            (Op::FloatCompare(comparison), &[a, b]) => {
                let operator = match comparison {
                    FloatComparison::Equal => "==",
                    FloatComparison::Less => "<",
                    FloatComparison::LessOrEqual => "<=",
                };
                let code = self.text(a).infix(operator, &self.text(b)).to_string();
                Text::truth(code.clone(), format!("!({code})"))
            }
            (Op::Negate, &[a]) if ty.lanes > 1 => self.text(a).infix("*", &Text::new("-1")),
            (Op::Absolute, _) => self.call(format!("Absolute{}", suffix(ty)), arguments),
            (Op::SquareRoot, _) => self.call(format!("SquareRoot{}", ty.bits()), arguments),
            (Op::Reinterpret, &[a]) if ty.is_word() => {
                self.call(format!("BitsOf{}", suffix(function[a].ty)), arguments)
            }
            (Op::Reinterpret, _) => self.call(format!("As{}", suffix(ty)), arguments),
            (Op::FloatToFloat, &[a]) => {
                self.call(format!("Convert{}_{}", function.bits(a), ty.bits()), arguments)
            }
            (Op::WordToFloat { .. }, &[a]) => self.signed(a).cast(self.helpers.type_name(ty)),
            (Op::MakeComplex, _) => Text::new(format!(
                "({}){{{}}}",
                self.helpers.type_name(ty),
                Text::list(&self.texts(arguments))
            )),
            (Op::RealPart, &[z]) => Text::call("RE", &[self.hold(z)]),
            (Op::ImaginaryPart, &[z]) => Text::call("IM", &[self.hold(z)]),
            (Op::Negate, _) => self.call(format!("Negate{}", suffix(ty)), arguments),
            (Op::Conjugate, _) => self.call(format!("Conjugate{}", suffix(ty)), arguments),
            (Op::TimesJ, _) => self.call(format!("TimesJ{}", suffix(ty)), arguments),
            (Op::Scale, _) => self.call("Scale", arguments),
            (Op::Unscale, _) => self.call("Unscale", arguments),
            (&Op::Intrinsic(intrinsic), _) => self.intrinsic(intrinsic, arguments, ty),
            _ => unreachable!("{op:?} is expanded before it is printed"),
        }
    }

    /// How the names of the helpers that load and store this type end.
    pub fn in_memory(ty: Type) -> String {
        if ty.is_word() && ty.bits() <= 64 { (8 * ty.size()).to_string() } else { suffix(ty) }
    }

    pub fn call(&mut self, name: impl std::fmt::Display, arguments: &[Value]) -> Text {
        self.helpers.call(name, &self.texts(arguments))
    }

    fn arithmetic(&mut self, value: Value, operator: &'static str, name: &str, [a, b]: [Value; 2]) -> Text {
        let (op, ty) = (&self.function[value].op, self.function[value].ty);
        let may_divide_by_zero = matches!(op, Op::Divide { .. } | Op::Remainder { .. })
            && self.function.constant(b).is_none_or(UBig::is_zero);
        let text = match ty.bits() {
            _ if ty.scalar == Scalar::Complex && ty.lanes > 1 && *op != Op::Multiply => {
                self.call(format!("{name}RealLanes32"), &[a, b])
            }
            65.. if *op == Op::Multiply => self.product(name, 64, [a, b]),
            bits if bits > 64 || ty.is_float() || may_divide_by_zero => {
                self.call(format!("{name}{}", suffix(ty)), &[a, b])
            }
            _ => self.text(a).infix(operator, &self.text(b)),
        };
        if matches!(op, Op::Add | Op::Subtract | Op::Multiply | Op::ShiftLeft) {
            self.helpers.trimmed(text, ty)
        } else {
            text
        }
    }

    /// The helper skips the digits, of `digit_bits` each, that are known to be zero.
    fn product(&mut self, name: &str, digit_bits: u32, factors: [Value; 2]) -> Text {
        let [a, b] =
            factors.map(|factor| bits::length(&self.possible[factor.index()]).div_ceil(digit_bits).max(1));
        self.call(format!("{name}{}_{a}_{b}", suffix(self.function[factors[0]].ty)), &factors)
    }

    pub fn signed(&mut self, value: Value) -> Text {
        let width = self.function.bits(value);
        if let Some(raw) = self.function.constant(value) {
            return signed_literal(raw, width).cast(format!("int{}_t", holder(width)));
        }
        match width {
            32 | 64 => self.text(value).cast(format!("int{width}_t")),
            _ => self.call(format!("Signed{}_{width}", holder(width)), &[value]),
        }
    }

    fn compare(&mut self, comparison: Comparison, a: Value, b: Value) -> Text {
        use Comparison::{Equal, Less, LessOrEqual, NotEqual, SignedLess, SignedLessOrEqual};
        let ty = self.function[a].ty;
        if ty.bits() > 64 {
            let (name, sides) = match comparison {
                Equal | NotEqual => ("Equal", [a, b]),
                Less => ("Less", [a, b]),
                _ => ("Less", [b, a]),
            };
            let test = self.call(format!("{name}{}", suffix(ty)), &sides);
            return if matches!(comparison, Equal | Less) {
                test
            } else {
                Text::truth(test.negation(), test.to_string())
            };
        }
        // Compilers warn of a test of bits whose outcome they can see, though it may be what the source says.
        for side in [a, b]
            .into_iter()
            .filter(|&side| matches!(self.function[side].op, Op::And | Op::Or | Op::Xor | Op::Gather(_)))
        {
            self.hold(side);
        }
        let is_turned = self.function.constant(a).is_some();
        let [a, b] =
            [a, b].map(|side| if comparison.is_signed() { self.signed(side) } else { self.text(side) });
        let (a, b) = if is_turned { (b, a) } else { (a, b) };
        let (holds, fails) = match comparison {
            Less | SignedLess if is_turned => (">", "<="),
            LessOrEqual | SignedLessOrEqual if is_turned => (">=", "<"),
            Equal => ("==", "!="),
            NotEqual => ("!=", "=="),
            Less | SignedLess => ("<", ">="),
            LessOrEqual | SignedLessOrEqual => ("<=", ">"),
        };
        Text::truth(a.infix(holds, &b).to_string(), a.infix(fails, &b).to_string())
    }

    fn intrinsic(&mut self, intrinsic: Intrinsic, arguments: &[Value], ty: Type) -> Text {
        let first = self.function[arguments[0]].ty;
        let name = match intrinsic {
            Intrinsic::Index => return self.text(arguments[0]).cast("size_t"),
            Intrinsic::Routine(routine) => {
                return self.call(format!("{routine:?}{}_{}", ty.bits().div_ceil(64), ty.bits()), arguments);
            }
            Intrinsic::Displacement => return self.signed(arguments[0]).cast("size_t"),
            Intrinsic::Scan => return self.call("Scan", arguments),
            Intrinsic::Pack if first == Type::COMPLEX => "Pack",
            Intrinsic::Lane if ty == Type::COMPLEX => "LaneOf",
            Intrinsic::Pack => {
                return Text::new(format!(
                    "({}){{{}}}",
                    self.helpers.type_name(ty),
                    Text::list(&self.texts(arguments))
                ));
            }
            Intrinsic::Lane => {
                return Text::new(format!("{}[{}]", self.hold(arguments[0]), self.text(arguments[1])));
            }
            Intrinsic::Reveal if !self.is_observed() => {
                return self.helpers.hidden(self.text(arguments[0]), ty);
            }
            Intrinsic::Reveal => {
                let (text, name) = (self.text(arguments[0]), self.scope.local("revealed"));
                self.lines.push(format!("{} {name} = {text};", self.helpers.type_name(ty)));
                self.lines.push(format!("REVEAL(&{name}, sizeof {name});"));
                return self.helpers.hidden(Text::new(name), ty);
            }
            Intrinsic::Hide => "Hide",
            Intrinsic::Opaque => "Opaque",
            Intrinsic::Differ => "Differ",
            Intrinsic::LittleEndian => "Little",
        };
        self.call(format!("{name}{}", suffix(first)), arguments)
    }
}
