//! RustCrypto has only ChaCha20, so Grain and Trivium are modelled here a bit at a time, as their designers
//! describe them, and ZUC is held to a published value far into its keystream.

use chacha20::ChaCha20;
use chacha20::cipher::{KeyIvInit, StreamCipher, StreamCipherSeek};

use crate::harness::{Cases, INTERP, Random, WITH_CRYPTO4, cdsl, traps};

const LENGTHS: [usize; 7] = [0, 1, 7, 63, 64, 65, 200];

fn check_keystream(module: &str, sizes: (usize, usize), oracle: fn(&[u8], &[u8], usize) -> Vec<u8>) {
    let (mut random, mut cases) = (Random::new(), Cases::default());
    for length in LENGTHS {
        let (key, iv) = (random.bytes(sizes.0), random.bytes(sizes.1));
        cases.add(&[("key", &key), ("iv", &iv), ("stream", &oracle(&key, &iv, length))]);
    }
    cases.check(&format!("{module}::keystream"), "out=stream", WITH_CRYPTO4);
}

/// Least significant first within each byte.
fn bits(bytes: &[u8]) -> impl DoubleEndedIterator<Item = u8> {
    bytes.iter().flat_map(|byte| (0..8).map(move |bit| byte >> bit & 1))
}

fn collect(length: usize, mut clock: impl FnMut() -> u8) -> Vec<u8> {
    (0..length).map(|_| (0..8).map(|bit| clock() << bit).sum()).collect()
}

/// A sum of products of cells.
fn polynomial(cells: &[u8], terms: &[&[usize]]) -> u8 {
    terms.iter().fold(0, |sum, term| sum ^ term.iter().map(|&index| cells[index]).product::<u8>())
}

#[test]
fn grain() {
    #[rustfmt::skip]
    const G: &[&[usize]] = &[
        &[62], &[60], &[52], &[45], &[37], &[33], &[28], &[21], &[14], &[9], &[0], &[63, 60], &[37, 33],
        &[15, 9], &[60, 52, 45], &[33, 28, 21], &[63, 45, 28, 9], &[60, 52, 37, 33], &[63, 60, 21, 15],
        &[63, 60, 52, 45, 37], &[33, 28, 21, 15, 9], &[52, 45, 37, 33, 28, 21],
    ];
    const H: &[&[usize]] =
        &[&[1], &[4], &[0, 3], &[2, 3], &[3, 4], &[0, 1, 2], &[0, 2, 3], &[0, 2, 4], &[1, 2, 4], &[2, 3, 4]];
    check_keystream("std::grain", (10, 8), |key, iv, length| {
        let (mut b, mut s): (Vec<u8>, Vec<u8>) = (bits(key).collect(), bits(iv).chain([1; 16]).collect());
        let mut clock = |feedback: u8| {
            let mask = polynomial(&b, &[&[1], &[2], &[4], &[10], &[31], &[43], &[56]]);
            let z = mask ^ polynomial(&[s[3], s[25], s[46], s[64], b[63]], H);
            b.push(s[0] ^ polynomial(&b, G) ^ (z & feedback));
            s.push(s[62] ^ s[51] ^ s[38] ^ s[23] ^ s[13] ^ s[0] ^ (z & feedback));
            b.remove(0);
            s.remove(0);
            z
        };
        collect(160 / 8, || clock(1));
        collect(length, || clock(0))
    });
}

#[test]
fn trivium() {
    check_keystream("std::trivium", (10, 10), |key, iv, length| {
        // The cells are numbered from 1.
        let mut s = vec![0; 289];
        s.splice(1..81, bits(key).rev());
        s.splice(94..174, bits(iv).rev());
        s[286..].fill(1);
        let stream = collect(4 * 288 / 8 + length, || {
            let (t1, t2, t3) = (s[66] ^ s[93], s[162] ^ s[177], s[243] ^ s[288]);
            let inputs = (
                t3 ^ (s[286] & s[287]) ^ s[69],
                t1 ^ (s[91] & s[92]) ^ s[171],
                t2 ^ (s[175] & s[176]) ^ s[264],
            );
            s.rotate_right(1);
            (s[1], s[94], s[178]) = inputs;
            t1 ^ t2 ^ t3
        });
        stream[4 * 288 / 8..].to_vec()
    });
}

#[test]
fn chacha20() {
    check_keystream("std::chacha20", (32, 12), |key, iv, length| {
        let mut stream = vec![0; length];
        ChaCha20::new_from_slices(key, iv).unwrap().apply_keystream(&mut stream);
        stream
    });

    let (mut random, mut cases) = (Random::new(), Cases::default());
    for length in LENGTHS {
        let (key, nonce, first, plain) =
            (random.bytes(32), random.bytes(12), random.array(), random.bytes(length));
        let (mut oracle, mut encrypted) = (ChaCha20::new_from_slices(&key, &nonce).unwrap(), plain.clone());
        oracle.seek(64 * u64::from(u32::from_be_bytes(first)));
        oracle.apply_keystream(&mut encrypted);
        cases.add(&[
            ("key", &key),
            ("nonce", &nonce),
            ("first", &first),
            ("plain", &plain),
            ("encrypted", &encrypted),
        ]);
    }
    cases.check("std::chacha20::encrypt", "counter=first data=plain:encrypted", INTERP);
}

#[test]
fn chacha20_traps_after_its_last_block() {
    for (left, length, is_refused) in
        [(1, 0, false), (1, 64, false), (1, 65, true), (2, 128, false), (2, 129, true)]
    {
        let given = format!("key=random:32 nonce=random:12 counter=(1<<32)-{left} data=[0;{length}]");
        assert_eq!(traps("std::chacha20::encrypt", &given), is_refused, "{given}");
    }
}

#[test]
fn zuc_gives_word_2000_of_the_fourth_test_set() {
    let inputs =
        ["key=4d320bfad4c285bfd6b8bd00f39d8b41", "iv=52959daba0bf176ece2dc315049eb574", "out=[0;8000]"];
    for target in WITH_CRYPTO4 {
        let report =
            cdsl(&[&["run", "std::zuc", "--entry", "keystream", "--target", target], &inputs[..]].concat());
        assert_eq!(&report["outputs"]["out"].as_str().unwrap()[8 * 1999..], "7a574cdb", "on {target}");
    }
}

#[test]
fn chacha20_poly1305() {
    use chacha20poly1305::{AeadInOut, ChaCha20Poly1305, KeyInit};
    let (mut random, mut cases) = (Random::new(), Cases::default());
    let mut forged = Cases::default();
    for (aad, length) in [(0, 0), (1, 15), (16, 64), (17, 65), (0, 300)] {
        let (key, nonce, aad, plain) =
            (random.array::<32>(), random.array::<12>(), random.bytes(aad), random.bytes(length));
        let (oracle, mut encrypted) = (ChaCha20Poly1305::new(&key.into()), plain.clone());
        let mut tag =
            oracle.encrypt_inout_detached(&nonce.into(), &aad, (&mut encrypted[..]).into()).unwrap();
        let fields: [(&str, &[u8]); 5] =
            [("key", &key), ("nonce", &nonce), ("aad", &aad), ("plain", &plain), ("encrypted", &encrypted)];
        cases.add(&[&fields[..], &[("tag", &tag)]].concat());
        tag[length % 16] ^= 0x80;
        forged.add_rejected(&[&fields[..], &[("tag", &tag)]].concat());
    }
    cases.check("std::chacha20poly1305::encrypt", "data=plain:encrypted tag=tag", WITH_CRYPTO4);
    for cases in [cases, forged] {
        cases.check("std::chacha20poly1305::decrypt", "data=encrypted:plain", INTERP);
    }
}
