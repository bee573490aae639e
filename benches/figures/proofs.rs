//! How long proofs take.

use std::time::Instant;

use crate::tools::{cdsl, cores, json, table};

const CLAIMS: &str = "benches/claims.cdsl --lib benches/programs --filter";
const COMPILED: [(&str, &str); 6] = [
    ("AES-128", "std::aes --entry encrypt128"),
    ("AES-128, bitsliced on `rv32`", "std::aes --entry encrypt128 --target rv32"),
    ("SHA-256", "std::sha256 --entry compress"),
    ("ChaCha20", "std::chacha20 --entry block"),
    ("Grain's initialisation", "std::grain --entry start"),
    ("the 64-point FFT", "std::fft --entry fft64"),
];

pub fn times() -> String {
    let own = ["textbook", "SHA-256", "Barrett"].map(|word| (None, format!("{CLAIMS} {word}")));
    let library = [("AES", "aes"), ("DES", "des"), ("SM4", "sm4")].map(|(name, module)| {
        (Some(format!("{name} decrypts what it encrypts")), format!("std::{module} --filter decrypting"))
    });
    let compiled =
        COMPILED.map(|(name, words)| (Some(format!("`--compiled`: {name}")), format!("{words} --compiled")));
    let rows = own.into_iter().chain(library).chain(compiled).map(|(name, words)| {
        let (start, found) = (Instant::now(), json(&mut cdsl(&format!("prove {words}"))));
        let own_name = found["properties"][0]["name"].as_str().map(str::to_owned);
        vec![name.or(own_name).unwrap_or_default(), format!("{:.1}", start.elapsed().as_secs_f64())]
    });
    table(&["Claim", &format!("Seconds, on {} cores", cores())], rows)
}
