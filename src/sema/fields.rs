//! `prime_field(…)` and `binary_field(…)`, and the proof that their moduli make fields.

use std::sync::Arc;

use dashu_int::ops::BitTest;
use dashu_int::{IBig, UBig};
use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{Rng, SeedableRng};

use super::draft::Shape;
use super::exact::apply;
use super::literals::number;
use super::modules::suggest;
use super::types::{Class, WIDEST_WORD};
use super::{Checked, Checker, all};
use crate::data::{Field, Type, bits};
use crate::diagnostics::{Code, Diagnostic, Span};
use crate::syntax::ast::{self, ExprKind, Name, UnaryOperator};

/// A composite passes each round of Miller and Rabin's test with a chance of at most one in four.
const PRIMALITY_ROUNDS: usize = 32;

impl Checker<'_> {
    pub(super) fn field_type(
        &mut self,
        name: &Name,
        constructor: &Name,
        arguments: &[ast::Expr],
        span: Span,
    ) -> Checked<Type> {
        let field = Arc::new(match constructor.text.as_str() {
            "prime_field" => {
                self.count_arguments(constructor, 1, arguments.len(), span)?;
                Field::Prime(self.unbounded(&arguments[0])?.try_into().unwrap_or_default())
            }
            "binary_field" => Field::Binary(self.polynomial(arguments, span)?),
            other => {
                let error = Diagnostic::new(Code::InvalidType, format!("`{other}` does not make a type"))
                    .with_label(constructor.span, "expected `prime_field` or `binary_field`");
                return self.fail(suggest(error, constructor, ["prime_field", "binary_field"]));
            }
        });
        if !self.definitions.fields.contains_key(&field) {
            if let Some((message, reason)) = flaw(&field) {
                return self.refuse(Code::InvalidModulus, message, span, reason);
            }
            // Messages and the names of instances must tell two fields apart.
            let is_taken = self.definitions.fields.values().any(|known| *known == name.text);
            let shown = if is_taken { field.to_string() } else { name.text.clone() };
            self.definitions.fields.insert(field.clone(), shown);
        }
        Ok(Type::Field(field))
    }

    fn polynomial(&mut self, exponents: &[ast::Expr], span: Span) -> Checked<UBig> {
        let values = all(exponents.iter().map(|exponent| self.constant_count(exponent, "an exponent")))?;
        let mut polynomial = UBig::ZERO;
        for (value, exponent) in values.iter().zip(exponents) {
            let bit = bits::clamp(value, WIDEST_WORD + 1) as usize;
            if bit > WIDEST_WORD as usize {
                return self.refuse(
                    Code::InvalidModulus,
                    TOO_WIDE,
                    exponent.span,
                    format!("this is {value}"),
                );
            }
            if polynomial.bit(bit) {
                return self.refuse(
                    Code::InvalidModulus,
                    format!("the exponent {bit} is given twice"),
                    exponent.span,
                    "repeated here",
                );
            }
            polynomial.set_bit(bit);
        }
        if polynomial <= UBig::ONE {
            return self.refuse(
                Code::InvalidModulus,
                "this polynomial is a constant",
                span,
                "its degree must be 1 or more",
            );
        }
        Ok(polynomial)
    }

    /// The value of a constant expression whose operators do not wrap.
    fn unbounded(&mut self, expr: &ast::Expr) -> Checked<IBig> {
        self.deeper(expr.span, |this| match &expr.without_parentheses().kind {
            ExprKind::Integer { value, suffix: None } => Ok(value.clone().into()),
            ExprKind::Unary(UnaryOperator::Negate, operand) => Ok(-this.unbounded(operand)?),
            ExprKind::Binary { operator, operator_span, left, right } => {
                let (left, right) = (this.unbounded(left), this.unbounded(right));
                apply(*operator, left?, right?).or_else(|reason| {
                    this.refuse(Code::InvalidModulus, "this modulus has no value", *operator_span, reason)
                })
            }
            _ => {
                let draft = this.constant_draft(expr, "a modulus")?;
                let ty = match &draft.shape {
                    Shape::Integer(_) => Type::Word(WIDEST_WORD),
                    shape => this.resolve(shape, expr.span)?,
                };
                this.require(&ty, Class::INTEGERS, "prime_field", expr.span)?;
                Ok(number(&*this.evaluate_as(draft, &ty)?))
            }
        })
    }
}

const TOO_WIDE: &str = "a field's elements have at most 1024 bits";

/// Why the modulus makes no field: a message and a label.
fn flaw(field: &Field) -> Option<(&'static str, String)> {
    let not_prime = "this modulus is not an odd prime";
    match field {
        _ if field.bits() > WIDEST_WORD => Some((TOO_WIDE, format!("this has {}", field.bits()))),
        Field::Prime(modulus) if *modulus < UBig::from(3u8) => {
            Some((not_prime, "it is less than 3".to_owned()))
        }
        Field::Prime(modulus) => {
            match (2u32..1000).find(|&small| modulus % small == 0 && *modulus != small.into()) {
                Some(factor) => Some((not_prime, format!("it is divisible by {factor}"))),
                None => (!is_probable_prime(field)).then(|| (not_prime, "it is composite".to_owned())),
            }
        }
        Field::Binary(_) => (!is_irreducible(field))
            .then(|| ("this polynomial is not irreducible", "it has a factor over GF(2)".to_owned())),
    }
}

/// The bases are drawn from a generator that the modulus seeds, so a composite cannot be built to fit them.
fn is_probable_prime(ring: &Field) -> bool {
    let minus_one = ring.modulus() - 1u8;
    let twos = minus_one.trailing_zeros().unwrap_or(0);
    let mut bytes = ring.modulus().to_le_bytes();
    let mut seed = [0; 32];
    bytes.iter().enumerate().for_each(|(position, byte)| seed[position % 32] ^= byte);
    let mut generator = ChaCha8Rng::from_seed(seed);
    (0..PRIMALITY_ROUNDS).all(|_| {
        generator.fill_bytes(&mut bytes);
        let first = ring.power(&(UBig::from_le_bytes(&bytes) % &minus_one + 1u8), &(&minus_one >> twos));
        let squares = |first| std::iter::successors(Some(first), |value| Some(ring.multiply(value, value)));
        first.is_one() || squares(first).take(twos).any(|value| value == minus_one)
    })
}

/// Rabin's test: `x^(2^m) = x`, and `x^(2^d) - x` shares no factor with the modulus for any proper divisor `d`.
fn is_irreducible(ring: &Field) -> bool {
    let (degree, x) = (ring.bits(), ring.reduce(2u8.into()));
    let mut power = x.clone();
    (1..=degree).all(|step| {
        power = ring.multiply(&power, &power);
        if step == degree {
            power == x
        } else {
            degree % step != 0 || are_coprime(ring.modulus().clone(), &power ^ &x)
        }
    })
}

fn are_coprime(mut a: UBig, mut b: UBig) -> bool {
    while !b.is_zero() {
        let remainder = bits::carryless_remainder(a, &b);
        (a, b) = (b, remainder);
    }
    a.is_one()
}
