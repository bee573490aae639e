//! Hands libFuzzer's inputs to the reader that `CDSL_READER` names.

#![no_main]

use std::sync::LazyLock;

static READER: LazyLock<String> = LazyLock::new(|| std::env::var("CDSL_READER").expect("CDSL_READER is set"));

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    cdsl::fuzzing::read(&READER, bytes);
});
