//! The hashes, whole and in pieces, HMAC and HKDF.

use hmac::digest::common::BlockSizeUser;
use hmac::digest::{Digest, KeyInit};
use hmac::{Mac, SimpleHmac};

use crate::harness::{Cases, INTERP, Random, WITH_CRYPTO4, traps};

/// A kernel that feeds the module `HASH` a message in pieces of a given size.
const IN_PIECES: &str = "
use std::HASH;

pub fn in_pieces(msg: &[u8], piece: u8) -> [u8; SIZE] {
    let mut state = HASH::start();
    for offset in (0..msg.len()).step_by(piece as u32) {
        HASH::update(&mut state, &msg[offset..min(offset + piece as u32, msg.len())]);
        HASH::update(&mut state, &msg[..0]);
    }
    HASH::finish(&state)
}
";

fn check<Oracle: Digest + BlockSizeUser>(name: &str, hmac_targets: &[&str]) {
    let (mut random, block) = (Random::new(), Oracle::block_size());

    let mut cases = Cases::default();
    // Each side of the points at which the padding, with a length of 8 or 16 bytes, needs another block.
    let edges = [17, 16, 9, 8, 2, 1, 0].map(|short| block - short);
    let lengths = edges.into_iter().chain([0, 1, block + 1, 2 * block - 1, 2 * block, 3 * block + 5]);
    for (length, piece) in lengths.zip([1, 7, 64, 150, 63].into_iter().cycle()) {
        let msg = random.bytes(length);
        cases.add(&[("msg", &msg), ("piece", &[piece]), ("digest", &Oracle::digest(&msg))]);
    }
    cases.check(&format!("std::{name}::hash"), "return=digest", WITH_CRYPTO4);

    let folder = tempfile::tempdir().unwrap();
    let source = folder.path().join("pieces.cdsl");
    let size = <Oracle as Digest>::output_size().to_string();
    std::fs::write(&source, IN_PIECES.replace("HASH", name).replace("SIZE", &size)).unwrap();
    cases.check(&format!("{}::in_pieces", source.display()), "return=digest", INTERP);

    let mut cases = Cases::default();
    for (key_length, length) in [(0, 0), (20, 50), (block - 1, block), (block, 1), (block + 1, 2 * block + 3)]
    {
        let (key, msg) = (random.bytes(key_length), random.bytes(length));
        let tag = SimpleHmac::<Oracle>::new_from_slice(&key).unwrap().chain_update(&msg).finalize();
        cases.add(&[("key", &key), ("msg", &msg), ("tag", &tag.into_bytes())]);
    }
    cases.check(&format!("std::hmac::{name}"), "return=tag", hmac_targets);
}

#[test]
fn md5() {
    check::<md5::Md5>("md5", INTERP);
}

#[test]
fn sha1() {
    check::<sha1::Sha1>("sha1", WITH_CRYPTO4);
}

#[test]
fn sha256() {
    check::<sha2::Sha256>("sha256", INTERP);
}

#[test]
fn sha512() {
    check::<sha2::Sha512>("sha512", INTERP);
}

#[test]
fn sha3() {
    check::<sha3::Sha3_256>("sha3", INTERP);
}

#[test]
fn sm3() {
    check::<sm3::Sm3>("sm3", INTERP);
}

fn check_digest<Oracle: Digest + BlockSizeUser>(kernel: &str) {
    let (mut random, mut cases) = (Random::new(), Cases::default());
    for length in [0, Oracle::block_size() - 1, Oracle::block_size(), 300] {
        let msg = random.bytes(length);
        cases.add(&[("msg", &msg), ("digest", &Oracle::digest(&msg))]);
    }
    cases.check(kernel, "return=digest", INTERP);
}

#[test]
fn the_other_sizes() {
    check_digest::<sha2::Sha224>("std::sha256::hash224");
    check_digest::<sha2::Sha384>("std::sha512::hash384");
    check_digest::<sha3::Sha3_224>("std::sha3::hash224");
    check_digest::<sha3::Sha3_384>("std::sha3::hash384");
    check_digest::<sha3::Sha3_512>("std::sha3::hash512");
}

#[test]
fn hkdf_gives_up_to_255_digests() {
    let (mut random, mut cases) = (Random::new(), Cases::default());
    for (salt, length) in [(0, 1), (13, 32), (65, 33), (64, 255 * 32)] {
        let (salt, ikm, info, mut out) =
            (random.bytes(salt), random.bytes(22), random.bytes(length % 7), vec![0; length]);
        hkdf::Hkdf::<sha2::Sha256>::new(Some(&salt), &ikm).expand(&info, &mut out).unwrap();
        cases.add(&[("salt", &salt), ("ikm", &ikm), ("info", &info), ("okm", &out)]);
    }
    cases.check("std::hkdf::sha256", "out=okm", WITH_CRYPTO4);
    assert!(traps("std::hkdf::sha256", "salt= ikm=00 info= out=[0;8161]"));
}
