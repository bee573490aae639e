//! CBC, CTR and GCM.

use aes::cipher::array::ArraySize;
use aes::cipher::consts::{U1, U12, U16, U60};
use aes::cipher::{Array, BlockCipherEncrypt, BlockModeEncrypt, KeyInit, KeyIvInit, StreamCipher};
use aes::{Aes128, Aes192, Aes256};
use aes_gcm::{AeadInOut, AesGcm};

use crate::harness::{Cases, INTERP, Random, WITH_CRYPTO4, traps};

trait Aes: KeyInit + BlockCipherEncrypt<BlockSize = U16> {
    fn kernel(mode: &str) -> String {
        format!("std::aes::{mode}{}", 8 * Self::key_size())
    }
}

impl<Cipher: KeyInit + BlockCipherEncrypt<BlockSize = U16>> Aes for Cipher {}

const LENGTHS: [usize; 7] = [0, 1, 15, 16, 17, 48, 77];

fn check_cbc<Oracle: Aes>(targets: &[&str]) {
    let (mut random, mut cases) = (Random::new(), Cases::default());
    for blocks in 0..6 {
        let (key, iv, plain) =
            (random.bytes(Oracle::key_size()), random.bytes(16), random.bytes(16 * blocks));
        let mut encrypted = plain.clone();
        let mut oracle = cbc::Encryptor::<Oracle>::new_from_slices(&key, &iv).unwrap();
        oracle.encrypt_blocks(Array::slice_as_chunks_mut(&mut encrypted).0);
        cases.add(&[("key", &key), ("iv", &iv), ("plain", &plain), ("encrypted", &encrypted)]);
    }
    let key = random.bytes(Oracle::key_size());
    cases.add_rejected(&[("key", &key), ("iv", &[0; 16]), ("plain", &[0; 20]), ("encrypted", &[0; 20])]);
    cases.check(&Oracle::kernel("cbc_encrypt"), "data=plain:encrypted", targets);
    cases.check(&Oracle::kernel("cbc_decrypt"), "data=encrypted:plain", targets);
}

fn check_ctr<Oracle: Aes>(targets: &[&str]) {
    let (mut random, mut cases) = (Random::new(), Cases::default());
    // Counters that end in ones carry across words, or wrap.
    for (length, ones) in LENGTHS.into_iter().flat_map(|length| [0, 4, 8, 16].map(|ones| (length, ones))) {
        let (key, plain) = (random.bytes(Oracle::key_size()), random.bytes(length));
        let first = [random.bytes(16 - ones), vec![0xff; ones]].concat();
        let mut encrypted = plain.clone();
        ctr::Ctr128BE::<Oracle>::new_from_slices(&key, &first).unwrap().apply_keystream(&mut encrypted);
        cases.add(&[("key", &key), ("first", &first), ("plain", &plain), ("encrypted", &encrypted)]);
    }
    cases.check(&Oracle::kernel("ctr"), "counter=first data=plain:encrypted", targets);
}

/// Adds honest messages to both lists, and to `opened` a forgery of each.
fn add_gcm_cases<Oracle: Aes, IvSize: ArraySize>(
    tag_lengths: &[usize],
    sealed: &mut Cases,
    opened: &mut Cases,
) {
    let mut random = Random::new();
    for (index, &tag_length) in tag_lengths.iter().enumerate() {
        let (key, iv) = (random.bytes(Oracle::key_size()), random.bytes(IvSize::USIZE));
        let (aad, plain) = (random.bytes(LENGTHS[(index + 3) % 7]), random.bytes(LENGTHS[6 - index]));
        let mut encrypted = plain.clone();
        let oracle = AesGcm::<Oracle, IvSize>::new_from_slice(&key).unwrap();
        let tag =
            oracle.encrypt_inout_detached(iv[..].try_into().unwrap(), &aad, (&mut encrypted[..]).into());
        let mut tag = tag.unwrap()[..tag_length].to_vec();
        let fields: [(&str, &[u8]); 4] =
            [("key", &key), ("iv", &iv), ("aad", &aad), ("encrypted", &encrypted)];
        for cases in [&mut *sealed, &mut *opened] {
            cases.add(&[&fields[..], &[("plain", &plain), ("tag", &tag)]].concat());
        }
        tag[tag_length - 1] ^= 1 << index;
        opened.add_rejected(&[&fields[..], &[("tag", &tag)]].concat());
    }
}

fn check_gcm<Oracle: Aes>(targets: &[&str]) {
    for (variant, tag_lengths, targets) in
        [("", &[12, 13, 14, 15, 16, 12, 16][..], targets), ("_short_tag", &[4, 8, 16], INTERP)]
    {
        let (mut sealed, mut opened) = (Cases::default(), Cases::default());
        add_gcm_cases::<Oracle, U1>(tag_lengths, &mut sealed, &mut opened);
        add_gcm_cases::<Oracle, U12>(tag_lengths, &mut sealed, &mut opened);
        add_gcm_cases::<Oracle, U60>(tag_lengths, &mut sealed, &mut opened);
        sealed.check(
            &Oracle::kernel(&format!("gcm_encrypt{variant}")),
            "data=plain:encrypted tag=tag",
            targets,
        );
        opened.check(&Oracle::kernel(&format!("gcm_decrypt{variant}")), "data=encrypted:plain", targets);
    }
}

#[test]
fn cbc() {
    check_cbc::<Aes128>(WITH_CRYPTO4);
    check_cbc::<Aes192>(INTERP);
    check_cbc::<Aes256>(INTERP);
}

#[test]
fn ctr() {
    check_ctr::<Aes128>(WITH_CRYPTO4);
    check_ctr::<Aes192>(INTERP);
    check_ctr::<Aes256>(INTERP);
}

#[test]
fn gcm() {
    check_gcm::<Aes128>(WITH_CRYPTO4);
    check_gcm::<Aes192>(INTERP);
    check_gcm::<Aes256>(INTERP);
}

#[test]
fn gcm_traps_on_an_empty_iv_or_a_tag_of_the_wrong_size() {
    for (variant, wrong_tags) in [("", [0, 4, 8, 11, 17]), ("_short_tag", [0, 3, 5, 11, 17])] {
        for (iv, tag) in wrong_tags.map(|tag| (12, tag)).into_iter().chain([(0, 16)]) {
            for direction in ["encrypt", "decrypt"] {
                let given = format!("key=random:16 iv=[0;{iv}] aad= data=00 tag=[0;{tag}]");
                assert!(traps(&format!("std::aes::gcm_{direction}{variant}128"), &given), "{given}");
            }
        }
    }
}
