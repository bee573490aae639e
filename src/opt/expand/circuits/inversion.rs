//! Finds whether an S-box is an inversion in GF(2^8) between two affine maps, as those of AES, SM4, Camellia and ARIA are.
//!
//! The search is that of Biryukov, De Cannière, Braeken and Preneel: each value of one map gives a value of the other.

use std::sync::LazyLock;

use crate::data::gf256_multiply;

/// All fields of this size are alike up to a linear map, so that of AES stands for them.
pub fn multiply(a: u8, b: u8) -> u8 {
    gf256_multiply(a, b, 0x11b)
}

pub fn power(base: u8, exponent: u8) -> u8 {
    (0..8).rev().fold(1, |power, bit| {
        multiply(multiply(power, power), if exponent >> bit & 1 == 1 { base } else { 1 })
    })
}

static INVERSES: LazyLock<[u8; 256]> = LazyLock::new(|| std::array::from_fn(|x| power(x as u8, 254)));

/// The S-box gives `output[inverse(input[x])]`.
pub struct Inversion {
    pub input: [u8; 256],
    pub output: [u8; 256],
}

/// A linear bijection, as far as it is known.
struct Partial {
    images: [Option<u8>; 256],
    /// In the order in which they became known.
    points: Vec<u8>,
}

impl Partial {
    fn new() -> Partial {
        Partial { images: std::array::from_fn(|x| (x == 0).then_some(0)), points: vec![0] }
    }

    fn at(&self, point: u8) -> u8 {
        self.images[usize::from(point)].expect("it is known")
    }

    /// `None` if that contradicts what is known.
    fn learn(&mut self, point: u8, image: u8) -> Option<()> {
        if let Some(known) = self.images[usize::from(point)] {
            return (known == image).then_some(());
        }
        for known in self.points.clone() {
            self.images[usize::from(known ^ point)] =
                Some(Some(self.at(known) ^ image).filter(|&sum| sum != 0)?);
            self.points.push(known ^ point);
        }
        Some(())
    }
}

impl Inversion {
    pub fn of(entries: &[u8]) -> Option<Inversion> {
        let entries: &[u8; 256] = entries.try_into().ok()?;
        let entry = |x: u8| entries[usize::from(x)];
        // Of an inversion's differences, only that at zero arises four times.
        let difference = |x: u8| entry(x) ^ entry(x ^ 1);
        let origins = Vec::from_iter(
            (0..=255).filter(|&x| (0..=255).filter(|&y| difference(y) == difference(x)).count() > 2),
        );
        // The first bit may be taken for 1. One of the next four then lies in no smaller field, and decides the rest.
        let guesses =
            || [2, 4, 8, 16].into_iter().flat_map(|point| (2..=255).map(move |image| (point, image)));
        origins.iter().filter(|_| origins.len() == 4).find_map(|&origin| {
            let [input, output] =
                guesses().find_map(|guess| maps(|x| entry(x ^ origin) ^ entry(origin), guess))?;
            Some(Inversion {
                input: std::array::from_fn(|x| input.at(x as u8 ^ origin)),
                output: std::array::from_fn(|x| output.at(x as u8) ^ entry(origin)),
            })
        })
    }

    /// The input that stands for zero.
    pub fn origin(&self) -> u8 {
        self.input.iter().position(|&image| image == 0).expect("it is a bijection") as u8
    }

    pub fn entry(&self, x: u8) -> u8 {
        self.output[usize::from(INVERSES[usize::from(self.input[usize::from(x)])])]
    }
}

/// The linear maps of a function that takes zero to zero, if the guess leads to them.
fn maps(function: impl Fn(u8) -> u8, (point, image): (u8, u8)) -> Option<[Partial; 2]> {
    let (mut input, mut output, mut done) = (Partial::new(), Partial::new(), [0, 0]);
    input.learn(1, 1).and(input.learn(point, image))?;
    while done != [input.points.len(), output.points.len()] {
        if let Some(&x) = input.points.get(done[0]) {
            output.learn(INVERSES[usize::from(input.at(x))], function(x))?;
            done[0] += 1;
        } else {
            let y = output.points[done[1]];
            input.learn((0..=255).find(|&x| function(x) == output.at(y))?, INVERSES[usize::from(y)])?;
            done[1] += 1;
        }
    }
    (done == [256, 256]).then_some([input, output])
}

#[test]
fn any_affine_maps_are_found_and_no_other_table_has_them() {
    for turn in 0..8 {
        let affine = |x: u8, constant: u8| x ^ x.rotate_left(1) ^ x.rotate_left(turn) ^ constant;
        let mut entries =
            Vec::from_iter((0..=255).map(|x| affine(power(affine(x, 37 * (turn as u8 % 7)), 254), 0xd3)));
        let found = Inversion::of(&entries).unwrap();
        assert!((0..=255).map(|x| found.entry(x)).eq(entries.iter().copied()));
        entries.swap(200, 100 + turn as usize);
        assert!(Inversion::of(&entries).is_none());
    }
}
