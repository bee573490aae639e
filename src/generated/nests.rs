//! Kernels of loops over arrays, long enough to be split, reordered, spread, jammed and pipelined.
//!
//! Most of their loops are nearly fit for that, and many have one small thing that forbids it.

use super::ON;
use super::marked::{mark, optional};
use super::random::Random;

/// Past the greatest counter, so that most indices stay in range.
const MARGIN: u32 = 24;

/// The marked text of a kernel and its machine.
pub fn case(seed: u64) -> String {
    let random = &Random::new(seed, "nests");
    let (ty, trips) = (
        random.word_of("f32 f32 complex u32 u32 i32 i16 u8"),
        random.pick(&[9, 13, 16, 17, 24, 31, 32, 45, 64, 70, 129]),
    );
    let nests = Nests { random, ty, trips };
    let (size, zero, loops) = (
        2 * trips + MARGIN,
        nests.literal(0),
        Vec::from_iter((0..random.within(1..=3)).map(|_| optional(nests.statement()))),
    );
    let source = format!(
        "pub fn f(a: &[{ty}; {size}], s: &[{ty}], x: &mut [{ty}; {size}], y: &mut [{ty}], m: &mut [[{ty}; 20]; 14], w: &mut [{ty}; 4], \
         n: u32, k: u32, c: {ty}) -> ({ty}, {ty}, {ty}, u32, u32) {{\n\
         let (mut sum, mut last, mut older): ({ty}, {ty}, {ty}) = (c, a[1], {zero});\n\
         let (mut phase, mut place) = (k, 7u32);\n{}\n(sum, last, older, phase, place)\n}}\n",
        loops.join("\n")
    );
    let changes = "files.drf.registers=16 files.drf.registers=32 units.alu.latency=3 units.mul.latency=4 units.load.latency=1 \
                   units.load.latency=5 units.load.count=1 units.store.count=2 simd=false clusters=1 clusters=2 clusters=3 \
                   bundle_instructions=6 operations.ADD2={unit=\"shift\",does=\"add\"} operations.MOV2={unit=\"mul\",does=\"move\"}";
    let changes = (0..random.below(3)).map(|_| optional(format!(" {}", random.word_of(changes))));
    match nests.is_float() || !random.one_in(4) {
        true => format!("{source}{ON}dsp4{}", changes.collect::<String>()),
        false => format!("{source}{ON}{}", random.word_of("crypto4 ecc4")),
    }
}

struct Nests<'n> {
    random: &'n Random,
    ty: &'n str,
    trips: u32,
}

impl Nests<'_> {
    fn is_float(&self) -> bool {
        ["f32", "complex"].contains(&self.ty)
    }

    fn literal(&self, value: u32) -> String {
        format!("{value}{}", if self.is_float() { ".0" } else { "" })
    }

    fn range(&self) -> String {
        let (random, trips) = (self.random, self.trips);
        let start = random.word_of("0 0 0 0 1 3 n");
        match random.below(12) {
            0 => format!("({start}..{trips}).rev()"),
            1 => format!("({start}..{trips}).step_by({})", random.within(2..=3)),
            2 => format!("{start}..={}", trips - 1),
            3 | 4 => format!("{start}..{}.len()", random.word_of("s y")),
            5 => format!("{start}..{} + n", trips - 8),
            _ => format!("{start}..{trips}"),
        }
    }

    fn statement(&self) -> String {
        let (random, ty, trips, range) = (self.random, self.ty, self.trips, self.range());
        let zero = self.literal(0);
        match random.below(20) {
            0 => format!("x[{} +: {trips}] = a[{} +: {trips}];", random.word_of("0 2 n"), random.below(5)),
            1 => format!("x[n +: {}] = [c; {0}];", trips + 9),
            2 => {
                let (first, second) = (self.value(), random.word_of("t[i] t[i] t[i+1] t[i/2]"));
                let passes = format!(
                    "for i in {range} {{ t[i] = {first}; }} for i in {range} {{ x[i] += {second}; }}"
                );
                format!(
                    "for _ in 0..{} {{ let mut t: [{ty}; {}] = [{zero}; {1}]; {passes} }}",
                    random.word_of("1 1 n"),
                    trips + 40
                )
            }
            3 => format!("for i in {range} {{ {} }} for i in {range} {{ {} }}", self.store(), self.store()),
            6 => {
                let size = 2 * trips + MARGIN;
                let rows = format!(
                    "for r in 0..{} {{ for j in 0..{} {{ t[2 * j + r] = a[j] * c; }} }}",
                    random.word_of("2 2 1 n%3"),
                    size / 2 - random.below(2)
                );
                let end = random.pick(&[
                    "x = t;",
                    "if n > 2 { x = t; }",
                    "x = t; t[n] = c; last = x[n];",
                    "last = x[n]; x = t;",
                    "for _ in 0..n { let mut u = t; u[n] += c; sum += u[n / 2]; }",
                ]);
                format!("{{ let mut t = [c; {size}]; {rows} {end} }}")
            }
            7 | 8 => {
                let (lags, inner) = (
                    random.word_of("0..4 0..9 1..12 (0..8).rev()"),
                    random.word_of("l..T 0..T-l 0..=T-l 2*l..T+l 0..min(T,l+17) max(l,3)..T"),
                );
                let term = random.word_of(
                    "t+=a[j]*a[j+l]; t+=a[j]*a[j+l]; t=t*c+a[j];u+=t; t+=x[j]; t+=s[j]*a[l]; t+=a[j];x[j]=t;",
                );
                let inner = inner.replace('T', &(trips + 8).to_string());
                format!(
                    "for l in {lags} {{ let (mut t, mut u) = (c, a[l]); for j in {inner} {{ {term} }} x[l] = t + u; }}"
                )
            }
            9 => {
                let place = || {
                    random.word_of("x[r*n+j] x[j*n+r] y[r*n+j] x[j+n] x[j+5*n] x[j] x[r] x[40-r*n+j] y[j*(0-n)+60] s[r*n+j] a[r+j*n]")
                };
                let written =
                    std::iter::repeat_with(place).find(|it| it.starts_with(['x', 'y'])).unwrap_or_default();
                let (rows, columns) =
                    (random.word_of("0..1 0..3 0..n 0..6"), random.word_of("0..n 0..5*n 0..9 0..20 r..12"));
                format!(
                    "for r in {rows} {{ for j in {columns} {{ {written} += {} * {}; }} }}",
                    place(),
                    place()
                )
            }
            4 | 5 => {
                let (rows, columns) =
                    (random.word_of("0..12 1..13 0..9 0..n"), random.word_of("0..18 1..19 0..9 0..r"));
                let read =
                    || random.word_of("m[r][j] m[r+1][j] m[r][j+1] m[13][j] a[r+j] a[j] x[j] x[r] w[0] c");
                let body = format!(
                    "{} {} {} * {};",
                    random.word_of("m[r][j] m[r][j] x[j] x[r] x[r+j] sum"),
                    random.word_of("= +="),
                    read(),
                    read()
                );
                let body = if random.one_in(3) {
                    format!("if {} {{ {body} }}", random.word_of("r>=1&&j>=1 j<17 r!=j r+j<20"))
                } else {
                    body
                };
                let [outer, inner] = [format!("for r in {rows}"), format!("for j in {columns}")];
                match columns.ends_with('r') || random.one_in(2) {
                    true => format!("{outer} {{ {inner} {{ {body} }} }}"),
                    false => format!("{inner} {{ {outer} {{ {body} }} }}"),
                }
            }
            _ => format!(
                "for i in {range} {{ {} }}",
                (0..random.within(1..=3)).map(|_| optional(self.step())).collect::<String>()
            ),
        }
    }

    /// Part of a trip.
    fn step(&self) -> String {
        let (random, value) = (self.random, self.value());
        let is_ordered = self.ty != "complex";
        match random.below(17) {
            0 => format!(
                "sum {} {value};",
                random.word_of(if self.is_float() { "+= -=" } else { "+= -= ^= |= &=" })
            ),
            1 if is_ordered => format!("sum = {}(sum, {value});", random.word_of("min max")),
            2 if is_ordered => {
                format!("let v = {value}; if v {} sum {{ sum = v; place = i; }}", random.word_of("> < >= <="))
            }
            3 => format!(
                "x[i] = {value} - {}; older = last; last = {};",
                random.word_of("last older"),
                random.word_of("a[i] a[i+2] a[i]*c x[i] x[i+1]")
            ),
            4 => format!(
                "x[i] = a[phase >> 29] * {value}; phase {} {};",
                random.word_of("+= -="),
                random.word_of("k n 0x9e3779b9 i")
            ),
            5 => format!(
                "x[i] = w[{}] + {value}; w[{}] = w[0] * c + a[i];",
                random.below(2),
                random.word_of("0 1 n%4")
            ),
            6 => format!(
                "if i >= {} {{ x[i] = a[i - {}]; }} else {{ {} }}",
                random.word_of("2 5 n"),
                random.within(1..=2),
                optional(self.store())
            ),
            7 => format!(
                "if {} {{ {} }}",
                random.word_of("(i<<28)<9 i==0 i!=n i+3<s.len() 2*i<n+20 i-2<11 (i<12||i>14) y.len()-i>=4"),
                self.store()
            ),
            8 | 9 => {
                let taps = random.word_of("0..3 0..8 0..20 0..n 0..s.len()%20 i..i+4 0..s.len() 0..9*n");
                let term = random.word_of("t+=a[j]*a[i+j]; t+=a[j]*a[i+19-j]; t=t*c+a[j]; t+=x[i+j]; if(i>=j&&i-j<s.len()){t+=a[j]*s[i-j];} if(i>=j&&i-j<12){t+=a[i-j];} if(j+i>9&&j!=n){t+=a[j];} t+=s[j]*a[i];");
                format!(
                    "let mut t = c; for j in {taps} {{ {term} }} {} = t;",
                    random.word_of("x[i] x[i] y[i] last")
                )
            }
            10 if is_ordered => format!(
                "if a[i] > c {{ place += 1; }} x[i] = min(max({value}, {}), {});",
                self.literal(random.below(60)),
                self.literal(50)
            ),
            11 | 12 => {
                let part = if is_ordered { "" } else { ".re" };
                let arm = || match random.below(5) {
                    0 => format!("x[place] = {value}; place += 1;"),
                    1 => format!(
                        "sum += {}; {}",
                        random.word_of("a[place] s[i] a[4*i] a[i-1]"),
                        optional(self.store())
                    ),
                    _ => self.store(),
                };
                let more = random.word_of("true true true place<12 i<y.len() i>=n");
                format!(
                    "if a[i]{part} > c{part} && {more} {{ {} }} else {{ {} }}",
                    arm(),
                    optional(if random.one_in(3) { arm() } else { String::new() })
                )
            }
            _ => self.store(),
        }
    }

    fn store(&self) -> String {
        let place = self.random.word_of(
            "x[i] x[i] x[i] x[i] x[i+1] x[i+9] x[2*i] x[2*i+1] x[i+n] x[i+9*n] x[x.len()-1-i] x[i/2] x[3] y[i]",
        );
        format!("{} {} {};", mark("x[i]", place), self.random.word_of("= = +="), self.value())
    }

    fn value(&self) -> String {
        let reads = "a[i] a[i] a[i] a[i+1] a[i+5] a[2*i] a[a.len()-1-i] a[i%8] a[3] c c x[i] x[i] x[i+1] x[i+8] s[i] w[2]";
        let read = || mark("c", self.random.word_of(reads));
        let rest = (0..self.random.below(3))
            .map(|_| optional(format!(" {} {}", self.random.word_of("+ - *"), read())));
        format!("({}{})", read(), rest.collect::<String>())
    }
}
