//! Single blocks and ECB.

use aes::cipher::{Array, BlockCipherEncrypt, KeyInit};

use crate::harness::{Cases, INTERP, Random, WITH_CRYPTO4};

/// Messages of each of these numbers of blocks, under random keys and the two keys whose bits are all alike.
fn cases<Oracle: KeyInit + BlockCipherEncrypt>(block_counts: &[usize]) -> Cases {
    let (mut random, mut cases) = (Random::new(), Cases::default());
    let mut keys = vec![vec![0; Oracle::key_size()], vec![0xff; Oracle::key_size()]];
    keys.extend((0..10).map(|_| random.bytes(Oracle::key_size())));
    for (key, count) in keys.iter().zip(block_counts.iter().cycle()) {
        let plain = random.bytes(count * Oracle::block_size());
        let mut encrypted = plain.clone();
        Oracle::new_from_slice(key).unwrap().encrypt_blocks(Array::slice_as_chunks_mut(&mut encrypted).0);
        cases.add(&[("key", key), ("plain", &plain), ("encrypted", &encrypted)]);
    }
    cases
}

/// In `kernels`, `*` stands for `encrypt` and `decrypt`.
fn check_block<Oracle: KeyInit + BlockCipherEncrypt>(kernels: &str, targets: &[&str]) {
    let cases = cases::<Oracle>(&[1]);
    cases.check(&kernels.replace('*', "encrypt"), "block=plain return=encrypted", targets);
    cases.check(&kernels.replace('*', "decrypt"), "block=encrypted return=plain", targets);
}

fn check_ecb<Oracle: KeyInit + BlockCipherEncrypt>(kernels: &str, targets: &[&str]) {
    let mut cases = cases::<Oracle>(&[0, 1, 2, 5]);
    let partial = vec![0; Oracle::block_size() + 1];
    cases.add_rejected(&[
        ("key", &vec![1; Oracle::key_size()]),
        ("plain", &partial),
        ("encrypted", &partial),
    ]);
    cases.check(&kernels.replace('*', "encrypt"), "data=plain:encrypted", targets);
    cases.check(&kernels.replace('*', "decrypt"), "data=encrypted:plain", INTERP);
}

#[test]
fn aes() {
    check_block::<aes::Aes128>("std::aes::*128", WITH_CRYPTO4);
    check_block::<aes::Aes192>("std::aes::*192", WITH_CRYPTO4);
    check_block::<aes::Aes256>("std::aes::*256", WITH_CRYPTO4);
    check_ecb::<aes::Aes128>("std::aes::ecb_*128", WITH_CRYPTO4);
    check_ecb::<aes::Aes192>("std::aes::ecb_*192", INTERP);
    check_ecb::<aes::Aes256>("std::aes::ecb_*256", INTERP);
}

#[test]
fn des() {
    check_block::<des::Des>("std::des::*", WITH_CRYPTO4);
    check_block::<des::TdesEde3>("std::des::triple_*", INTERP);
    check_ecb::<des::TdesEde3>("std::des::triple_ecb_*", INTERP);
}

#[test]
fn sm4() {
    check_block::<sm4::Sm4>("std::sm4::*", WITH_CRYPTO4);
    check_ecb::<sm4::Sm4>("std::sm4::ecb_*", INTERP);
}

#[test]
fn idea() {
    check_block::<idea::Idea>("std::idea::*", WITH_CRYPTO4);
}
