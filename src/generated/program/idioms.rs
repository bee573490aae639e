//! Code as textbooks write it, a byte at a time, and near misses of it. The optimiser looks for such code.

use super::Writer;
use crate::data::Type;
use crate::generated::marked::{mark, optional};

impl Writer<'_> {
    /// Statements that declare a variable.
    pub fn idiom(&mut self) -> String {
        if self.random.one_in(4) { self.exchanges() } else { self.lane_by_lane() }
    }

    /// Bits that change places under a mask.
    fn exchanges(&mut self) -> String {
        let (random, ty) = (self.random, Type::Word(self.random.pick(&[16, 32, 32, 64])));
        let pair = Type::array(ty.clone(), 2);
        let first = format!("[{}, {}]", self.leaf(&ty), self.leaf(&ty));
        let x = self.declare("v", &pair, true);
        let step = |_| {
            let (count, mask) =
                random.pick(&[(1, 0x5555_5555u32), (2, 0x3333_3333), (4, 0x0f0f_0f0f), (8, 0xff_00ff)]);
            let (count, mask) =
                (count + u32::from(random.one_in(8)), mask | u32::from(random.one_in(8)) << 9);
            let (a, b) = (format!("{x}[{}]", random.below(2)), format!("{x}[{}]", random.below(2)));
            optional(format!(
                "{{ let t = ({a} >> {count} ^ {b}) & {mask}u32 as {ty}; {b} ^= t; {a} ^= t << {count}; }}\n"
            ))
        };
        format!("let mut {x} = {first};\n{}", (0..random.within(1..=5)).map(step).collect::<String>())
    }

    fn lane_by_lane(&mut self) -> String {
        let random = self.random;
        let (bits, length) = (random.pick(&[8, 8, 8, 8, 4, 16]), random.pick(&[2, 3, 4, 4, 4, 6, 8, 8, 16]));
        let (lanes, whole) = (Type::array(Type::Word(bits), length), Type::Word(bits * length));
        let input = || match self.place(&lanes, |it| !it.is_slice) {
            Some((place, _)) if random.one_in(2) => place,
            _ => {
                let mixed = format!("({} + n as {whole}) * {}", self.leaf(&whole), self.constant(&whole));
                format!("unpack_{}::<{bits}>({mixed})", random.word_of("le be"))
            }
        };
        let (first, other) = (input(), input());
        let table = |seed: u32| {
            format!("[for k in 0..{} => ((k + {seed}) * 0x9e3779b9 >> 13) as u{bits}]", 1 << bits.min(8))
        };
        let mut rounds: String = ["T", "U"]
            .map(|name| {
                optional(format!(
                    "const {name}: [u{bits}; {}] = {};\n",
                    1 << bits.min(8),
                    table(random.below(3))
                ))
            })
            .concat();
        let x = self.declare("v", &lanes, true);
        for _ in 0..random.within(1..=3) {
            let lane = self.lane(bits, length, 3);
            rounds += &optional(format!("{{ let a = {x}; for k in 0..{length} {{ {x}[k] = {lane}; }} }}\n"));
        }
        format!("let mut {x} = {first};\n{{ let b = {other};\n{rounds}}}")
    }

    /// Lane `k` of the result, from the arrays `a` and `b`.
    fn lane(&self, bits: u32, length: u32, depth: u32) -> String {
        let (random, top) = (self.random, bits - 1);
        let same = || self.lane(bits, length, depth - 1);
        let polynomial = random.pick(&[0x1b, 0x1b, 0x1b, 0x4d]) % (1 << bits);
        let text = match if depth == 0 { 0 } else { random.below(14) } {
            0..=2 => {
                let index = random.pick(&[
                    "k",
                    "k",
                    "k + 1",
                    "5 * k",
                    "k ^ 1",
                    "k & 12 | (k + 1) & 3",
                    "k & 12 | (k + 2) & 3",
                ]);
                format!("{}[({index}) % {length}]", random.word_of("a a b"))
            }
            3 | 4 => format!(
                "{}[{} as u{}]",
                random.word_of("T T U"),
                same(),
                bits.min(random.pick(&[8, 8, 8, 6, 4]))
            ),
            5 => format!("({{ let x = {}; x << 1 ^ (x >> {top}) * {polynomial} }})", same()),
            6 => format!(
                "({{ let x = {}; if x >> {top} != 0 {{ x << 1 ^ {polynomial} }} else {{ x << 1 }} }})",
                same()
            ),
            7 => format!("({} {} {})", same(), random.word_of("<< >>"), random.below(bits)),
            8 => format!("rotl({}, {})", same(), random.pick(&["1", "3", "k"])),
            9 => format!("({} {} {})", same(), random.word_of("^ & | + *"), self.constant(&Type::Word(bits))),
            _ => format!("({} {} {})", same(), random.word_of("^ ^ ^ ^ + - & |"), same()),
        };
        mark("a[k]", text)
    }
}
