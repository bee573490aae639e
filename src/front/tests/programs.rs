//! Whole programs, unoptimised, on the interpreter.

use super::{check, read};

macro_rules! reference_programs {
    ($($name:ident)*) => {$(
        #[test]
        fn $name() {
            let text = read(concat!("benches/programs/", stringify!($name), ".cdsl"));
            assert_eq!(check(&text).pass_tests(), text.matches("\ntest \"").count());
        }
    )*};
}

reference_programs! {
    aes128 aes128_textbook chacha20 crc32 dot fft1024 grain_v1 k163 matmul qsort secp128r1 semantics
    semantics_float sha1 sha256
}
