//! What the C promises a caller who makes mistakes, or who has secrets. `scripts/traces` tries other processors.

use super::STRICT;
use crate::Folder;

const PRELUDE: &str = "#include <stdio.h>\n#include <string.h>\n#include \"k.h\"\n";

/// The kernel as `k.c` and `k.h`, beside a `main.c` that ends in `main`.
fn with_caller(kernel: &str, main: &str) -> Folder {
    let folder = Folder::with(&[("k.cdsl", kernel), ("main.c", &format!("{PRELUDE}{main}"))]);
    folder.json("build k.cdsl --emit c -o k.c");
    folder
}

impl Folder {
    fn called(&self, options: &str) -> String {
        self.system(&format!("cc {STRICT} {options} -c k.c && cc -O1 main.c k.o -lm && ./a.out"))
    }

    fn refusal(&self, arguments: &str) -> String {
        self.system(&format!("! cc {arguments} 2>&1"))
    }
}

#[test]
fn no_way_out_leaves_a_secret_on_the_stack() {
    let kernel = "
        #[no_inline] fn stretched(key: u64, at: u32) -> u64 {
            let mut schedule = [key; 40];
            for i in 1..40 { schedule[i] = (mul_wide(schedule[i - 1] as u200, key as u200) >> 9) as u64 + 1; }
            schedule[at]
        }
        pub fn f(secret key: u64, at: u32, out: &mut u64) { out = stretched(key, 3); out ^= stretched(key, at); }";
    let main = r#"
        enum { DEPTH = 1 << 16 };
        static volatile uint64_t key;
        static volatile uint32_t at;
        static uint8_t seen[3][DEPTH];
        __attribute__((noinline)) static void look(uint8_t *copy) {
            volatile uint8_t *dead = __builtin_alloca(DEPTH);
            for (int i = 0; i < DEPTH; i++) copy[i] = dead[i], dead[i] = 0;
        }
        __attribute__((noinline)) static int call(void) {
            static uint64_t out;
            volatile char below_what_look_misses[256];
            below_what_look_misses[0] = (char)cdsl_k_f(key, at, &out);
            return below_what_look_misses[0];
        }
        static int holds_key(const uint8_t *dead) {
            for (int i = 0; i + 8 <= DEPTH; i++) if (!memcmp(dead + i, (const void *)&key, 8)) return 1;
            return 0;
        }
        static int status, found, run;
        int main(void) {
            /* The first call is also the one in which the dynamic linker saves the registers. */
            for (at = 39; at <= 40; at++) {
                for (run = -1; run < 2; run++) {
                    key = 0x9e3779b97f4a7c15u * (uint64_t)(run + 2);
                    status = call();
                    look(seen[run > 0]);
                    found += holds_key(seen[run > 0]);
                    look(seen[2]);
                }
                printf("%d %d %d; ", status, found, memcmp(seen[0], seen[1], DEPTH) != 0);
            }
        }"#;
    let folder = with_caller(kernel, main);
    for level in ["-O0", "-O2"] {
        assert_eq!(folder.called(level), "0 0 0; 1 0 0; ", "{level}");
    }
    folder.write("k.c", folder.read("k.c").replace("Erase(dead, size);", "Erase(dead, 0);"));
    assert!(folder.called("-O2").ends_with(" 1; "), "without the wipe, the secrets must show");
}

#[test]
fn arrays_off_the_stack_and_spare_memory_are_erased_too() {
    let kernel = "
        pub protect fn f(secret key: u32, data: &mut [u32]) {
            let mut large = [0u32; 5000];
            for i in 0..5000 { large[i] = key + i; }
            for i in 0..data.len() { data[i] = large[i * 999]; }
        }";
    let main = r#"
        #define CDSL_LARGE_ARRAYS static
        #include "k.c"
        int main(void) {
            uint32_t data[2], spare[2], left = 0;
            printf("%d ", cdsl_k_f(7, data, 2, spare));
            for (size_t i = 0; i < sizeof Large0; i++) left |= Large0[i];
            printf("%u %u %u", data[1], spare[1], left);
        }"#;
    assert_eq!(with_caller(kernel, main).system("cc -O2 main.c && ./a.out"), "0 1006 0 0");
}

#[test]
fn a_trap_leaves_no_output_half_made() {
    let kernel = "
        pub fn f(first: &mut [u8; 2], rest: &mut [u16], by: u16) -> [u16; 200] {
            first = [5, 6];
            let mut large = [9u16; 200];
            rest[0] = 7;
            large[rest.len()] = 100 / by;
            large
        }";
    let main = r#"
        int main(void) {
            for (uint16_t by = 0; by < 2; by++) {
                uint8_t first[2] = {1, 1};
                uint16_t rest[3] = {1, 1, 1}, result[200] = {0};
                printf("%d:", cdsl_k_f(first, rest, 2, by, result));
                printf("%d %d %d %d %d; ", first[1], rest[0], rest[1], rest[2], result[0]);
            }
        }"#;
    assert_eq!(with_caller(kernel, main).called("-O2"), "2:0 0 0 1 0; 0:6 7 1 1 9; ");
}

#[test]
fn a_verdict_is_a_status_that_cannot_be_dropped() {
    let kernel = "#[verdict] pub fn f(secret want: u64, tag: u64, data: &mut [u8]) -> bool {
        let is_right = declassify(want == tag);
        if is_right { data[0] += 1; }
        is_right
    }";
    let main = r#"
        int main(void) {
            for (uint64_t tag = 4; tag < 6; tag++) {
                uint8_t data = 8;
                bool result = tag == 4;
                cdsl_status status = cdsl_k_f(5, tag, &data, 1, &result);
                printf("%d %d %d; ", status == CDSL_REJECTED ? -1 : status, result, data);
            }
        }"#;
    let folder = with_caller(kernel, main);
    assert_eq!(folder.called("-O2"), "-1 0 8; 0 1 9; ");
    folder.agrees_natively("run k.cdsl want=5 tag=4 data=08", "--protect all");
    folder.write("drop.c", format!("{PRELUDE}void drop(bool *result) {{ cdsl_k_f(1, 2, 0, 0, result); }}"));
    assert!(folder.refusal("-Werror -c drop.c").contains("unused-result"));
}

#[test]
fn outputs_that_overlap_are_refused_but_a_small_result_may_replace_an_input() {
    let kernel = "pub fn f(input: [u8; 4], more: &[u8], out: &mut [u8]) -> [u8; 4] {
        copy(out, more);
        [for i in 0..4 => input[3 - i]]
    }";
    let main = r#"
        int main(void) {
            uint8_t m[16] = {1, 2, 3, 4, 5, 6}, *volatile none = NULL;
            printf("%d ", cdsl_k_f(m, m + 4, 2, m + 5, 2, m + 12) == CDSL_OVERLAP);
            printf("%d ", cdsl_k_f(m, m + 4, 2, m + 2, 2, m + 12) == CDSL_OVERLAP);
            printf("%d ", cdsl_k_f(m, m + 4, 2, m + 11, 2, m + 12) == CDSL_OVERLAP);
            printf("%d ", cdsl_k_f(m, m + 4, 2, m + 6, 2, m + 8));
            printf("%d ", cdsl_k_f(m, m + 1, 0, m + 1, 0, m + 8));
            printf("%d ", cdsl_k_f(m, none, 0, none, 0, m));
            for (int i = 0; i < 13; i++) printf("%d", m[i]);
        }"#;
    let folder = with_caller(kernel, main);
    assert_eq!(folder.called("-O2"), "1 1 1 0 0 0 4321565643210");
    let strict_copy = "#define COPY(to, from, size) ((to) && (from) ? __builtin_memcpy(to, from, size) : (__builtin_trap(), NULL))";
    folder.write("k.c", folder.read("k.c").replace("#define COPY __builtin_memcpy", strict_copy));
    assert_eq!(folder.system("cc main.c k.c && ./a.out"), "1 1 1 0 0 0 4321565643210");
}

#[test]
fn elements_outside_their_field_are_refused_wherever_they_are_read() {
    let kernel = "
        type Small = prime_field(251);
        type Large = prime_field((1 << 127) - 1);
        type Binary = binary_field(5, 2, 0);
        struct Mixed { tag: u8, parts: [Large; 2] }
        pub fn f(a: Small, bs: &[Binary], mixed: &mut Mixed, out: &mut Small) -> Binary {
            mixed.parts[0] += mixed.parts[1];
            out = a + a;
            bs[0] * bs[1]
        }";
    let main = r#"
        static void call(uint8_t a, uint8_t b, uint64_t low, uint64_t high) {
            uint8_t bs[2] = {1, b}, out = 255, result = 0;
            cdsl_k_Mixed mixed = {255, {{{0, 0}}, {{low, high}}}};
            cdsl_status status = cdsl_k_f(a, bs, 2, &mixed, &out, &result);
            printf("%d ", status == CDSL_OUT_OF_FIELD ? -1 : status + out + result);
        }
        int main(void) {
            call(250, 31, UINT64_MAX - 1, UINT64_MAX >> 1);
            call(251, 31, 0, 0);
            call(0, 32, 0, 0);
            call(0, 0, UINT64_MAX, UINT64_MAX >> 1);
            call(0, 0, 0, 1ull << 63);
        }"#;
    assert_eq!(with_caller(kernel, main).called("-O2"), "280 -1 -1 -1 -1 ");
}

#[test]
fn local_arrays_are_stated_and_past_the_limit_are_an_error() {
    let source = |functions: u32, words: u32| {
        let function = |level: u32| {
            let inner = if level == 0 { "0".into() } else { format!("f{}(n)", level - 1) };
            format!(
                "#[no_inline] fn f{level}(n: u32) -> u32 {{ let mut a = [n; {words}]; a[n] = {inner} + 1; a[1] }}\n"
            )
        };
        (0..functions).map(function).collect::<String>()
            + &format!("pub fn f(n: u32) -> u32 {{ f{}(n) }}", functions - 1)
    };
    let main = r#"int main(void) { uint32_t y; printf("%d ", cdsl_k_f(1, &y)); printf("%u", y); }"#;
    for (functions, words, bytes) in [(1, 1 << 22, 16_777_220), (8, 4000, 128_004)] {
        let folder = with_caller(&source(functions, words), main);
        assert!(folder.read("k.h").contains(&format!("take {bytes} bytes")));
        assert!(folder.refusal("-c k.c").contains(&format!("take {bytes} bytes")));
        assert_eq!(folder.called("-O1 -DCDSL_LARGE_ARRAYS=static"), format!("0 {functions}"));
    }
    let folder = with_caller(&source(2, 100), main);
    assert_eq!(folder.called("-DCDSL_STACK_BYTES=804"), "0 2");
    assert!(folder.refusal("-DCDSL_STACK_BYTES=803 -c k.c").contains("take 804 bytes"));
}

#[test]
fn a_protected_slice_that_changes_during_the_call_is_a_fault() {
    let kernel =
        "pub protect fn f(xs: &[u8]) -> u32 { let mut sum = 0u32; for x in xs { sum += x as u32; } sum }";
    let main = r#"
        int flipped;
        int main(void) {
            for (flipped = 0; flipped < 12; flipped++) {
                uint8_t xs[12] = {0};
                uint32_t sum = 9;
                printf("%d", cdsl_k_f(xs, 11, &sum));
                printf("%u ", sum);
            }
        }"#;
    let folder = with_caller(kernel, main);
    let flip = "extern int flipped; OpaquePointer(Given->xs)[flipped] ^= 4;\n    TRY(Kernel(";
    folder.write("k.c", folder.read("k.c").replace("TRY(Kernel(", flip));
    assert_eq!(folder.called("-O2"), "70 ".repeat(11) + "00 ");
}

const FLOATS: &str = "
    pub fn f(secret a: f32, secret b: f32, secret x: f64, secret y: f64, secret n: i64) -> ([f32; 7], [f64; 6], u8) {
        let order = concat((a < b) as u1, (a <= b) as u1, (a == b) as u1, (x < y) as u1, (x <= y) as u1, (x == y) as u3);
        (
            [a + b, a - b, a * b, sqrt(a), x as f32, n as f32, a * b + a],
            [x + y, x - y, x * y, sqrt(x), a as f64, n as f64],
            order,
        )
    }";

/// Prints how many results differ from the processor's own in its usual mode, on operands near every edge.
const FLOATS_CALLER: &str = r#"
    #include <fenv.h>
    #include <math.h>
    static uint64_t next(void) {
        static uint64_t state = 1;
        return state = (state ^ state >> 29) * 0xbf58476d1ce4e5b9u + 1;
    }
    static uint64_t edgy(int fraction, int exponent, uint64_t near) {
        uint64_t top = (1ull << exponent) - 1, kind = next() >> 40, digits = next();
        uint64_t fields[] = {0, 1, top, top - 1, top / 2, top / 4, (near >> fraction) + next() % 60 - 30, next() >> 20};
        uint64_t tails[] = {0, ~0ull, digits, digits << next() % 64, digits >> next() % 64, near, near + 1, 1};
        return (kind >> 8 & 1) << (fraction + exponent) | (fields[kind % 8] & top) << fraction
            | (tails[kind / 8 % 8] & ((1ull << fraction) - 1));
    }
    #define DIFFER(got, want) (isnan(want) ? !isnan(got) : (got) != (want) || signbit(got) != signbit(want))
    int main(void) {
        int wrong = 0;
        for (int trial = 0; trial < 100000; trial++) {
            union { uint32_t bits; float is; } a = {edgy(23, 8, next())}, b = {edgy(23, 8, a.bits)};
            union { uint64_t bits; double is; } x = {edgy(52, 11, (896 + trial % 2 * 250ull) << 52)}, y = {edgy(52, 11, x.bits)};
            int64_t n = (int64_t)(next() << next() % 64) >> next() % 64;
            volatile float product = a.is * b.is;
            volatile float singles[] = {a.is + b.is, a.is - b.is, product, sqrtf(a.is), x.is, n, product + a.is};
            volatile double doubles[] = {x.is + y.is, x.is - y.is, x.is * y.is, sqrt(x.is), a.is, n};
            int order = (a.is < b.is) << 7 | (a.is <= b.is) << 6 | (a.is == b.is) << 5 | (x.is < y.is) << 4
                | (x.is <= y.is) << 3 | (x.is == y.is);
            cdsl_tuple_f32_7_f64_6_u8 got;
            fesetround(trial % 4 ? FE_TONEAREST : FE_UPWARD);
            wrong += cdsl_k_f(a.is, b.is, x.is, y.is, n, &got) != CDSL_OK || got.item2 != order;
            wrong += fegetround() != (trial % 4 ? FE_TONEAREST : FE_UPWARD);
            fesetround(FE_TONEAREST);
            for (int i = 0; i < 7; i++) wrong += DIFFER(got.item0[i], singles[i]);
            for (int i = 0; i < 6; i++) wrong += DIFFER(got.item1[i], doubles[i]);
        }
        printf("%d", wrong);
    }"#;

#[test]
fn floats_keep_their_bits_with_no_unit_and_in_any_mode() {
    let folder = with_caller(FLOATS, FLOATS_CALLER);
    for options in ["-O2", "-O1 -DCDSL_FPU=0", "-O1 -DCDSL_FPU=0 -DCDSL_MULTIPLIER=16"] {
        assert_eq!(folder.called(options), "0", "{options}");
    }
    assert!(folder.refusal("-ffast-math -c k.c").contains("IEEE 754"));
}

#[test]
fn every_kind_of_core_gives_the_same_words() {
    let folder = Folder::with(&[("k.cdsl", include_str!("../../secrets.cdsl"))]);
    let calls = [
        "words a=random:1 b=random:1 n=37",
        "signed a=-99 b=random:1 n=33",
        "products a=random:1 b=random:1",
    ];
    for (call, multiplier) in calls.iter().flat_map(|call| [0, 32].map(|multiplier| (call, multiplier))) {
        let line = format!("run k.cdsl --entry {call} --json --target");
        let mut native = folder.command(&format!("{line} native"));
        let printed =
            native.env("CFLAGS", format!("-O0 -DCDSL_MULTIPLIER={multiplier}")).output().unwrap().stdout;
        assert_eq!(
            String::from_utf8(printed).unwrap(),
            folder.run(&format!("{line} interp")).output,
            "{multiplier}"
        );
    }
}
