//! Affine points, added by chords and tangents, and multiplied by doubling and adding.

use dashu_int::UBig;
use dashu_int::fast_div::ConstDivisor;
use dashu_int::ops::BitTest;

/// (0, 0) is infinity.
pub type Point = (UBig, UBig);

const INFINITY: Point = (UBig::ZERO, UBig::ZERO);

/// Addition does not involve the coefficient b.
pub enum Curve {
    Prime { modulus: UBig, a: UBig },
    Binary { modulus: UBig, a: UBig },
}

impl Curve {
    /// A function from scalars of up to 163 bits to those multiples of `base`.
    pub fn multiples_of(self, base: Point) -> impl Fn(UBig) -> Point {
        let doublings: Vec<_> =
            std::iter::successors(Some(base), |p| Some(self.add(p, p))).take(163).collect();
        move |scalar| {
            let ones = (0..scalar.bit_len()).filter(|&bit| scalar.bit(bit));
            ones.fold(INFINITY, |sum, bit| self.add(&sum, &doublings[bit]))
        }
    }

    /// `q` is finite, and is not the negative of `p`.
    fn add(&self, p: &Point, q: &Point) -> Point {
        if *p == INFINITY {
            return q.clone();
        }
        match self {
            Curve::Prime { modulus, a } => {
                let ring = ConstDivisor::new(modulus.clone());
                let [x1, y1, x2, y2, a] = [&p.0, &p.1, &q.0, &q.1, a].map(|value| ring.reduce(value.clone()));
                let slope = if p == q {
                    (x1.sqr() * ring.reduce(3u8) + a) / (&y1 + &y1)
                } else {
                    (y2 - &y1) / (&x2 - &x1)
                };
                let x = slope.sqr() - &x1 - x2;
                (x.residue(), (slope * (x1 - x) - y1).residue())
            }
            Curve::Binary { modulus, a } => {
                let slope = match p == q {
                    true => &p.0 ^ divide(&p.1, &p.0, modulus),
                    false => divide(&(&p.1 ^ &q.1), &(&p.0 ^ &q.0), modulus),
                };
                let x = multiply(&slope, &slope, modulus) ^ &slope ^ &p.0 ^ &q.0 ^ a;
                let y = multiply(&slope, &(&p.0 ^ &x), modulus) ^ &x ^ &p.1;
                (x, y)
            }
        }
    }
}

fn multiply(a: &UBig, b: &UBig, modulus: &UBig) -> UBig {
    (0..b.bit_len()).rev().fold(UBig::ZERO, |sum, bit| {
        let shifted = if b.bit(bit) { (sum << 1) ^ a } else { sum << 1 };
        if shifted.bit_len() == modulus.bit_len() { shifted ^ modulus } else { shifted }
    })
}

/// Shantz's division of polynomials, by a binary greatest common divisor.
fn divide(dividend: &UBig, divisor: &UBig, modulus: &UBig) -> UBig {
    let (mut first, mut second) = ((divisor.clone(), dividend.clone()), (modulus.clone(), UBig::ZERO));
    while !first.0.is_one() {
        if first.0.bit(0) {
            if first.0 < second.0 {
                std::mem::swap(&mut first, &mut second);
            }
            first = (first.0 ^ &second.0, first.1 ^ &second.1);
        }
        first = (first.0 >> 1, if first.1.bit(0) { first.1 ^ modulus } else { first.1 } >> 1);
    }
    first.1
}
