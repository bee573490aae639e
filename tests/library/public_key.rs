//! Signatures, key encapsulation, and the long arithmetic under RSA.
#![expect(deprecated, reason = "the standards' keys are the expanded ones, which the crates discourage")]

use dashu_int::UBig;
use dashu_int::fast_div::ConstDivisor;
use ed25519_dalek::Signer;
use ml_kem::{Decapsulate, ExpandedKeyEncoding, KeyExport};

use crate::harness::{Cases, INTERP, Random, WITH_CRYPTO4, WITH_ECC4};

/// The same bytes, with one bit flipped.
fn damaged(bytes: &[u8], random: &mut Random) -> Vec<u8> {
    let (mut bytes, bit) = (bytes.to_vec(), usize::from(u16::from_le_bytes(random.array())));
    let at = bit / 8 % bytes.len();
    bytes[at] ^= 1 << (bit % 8);
    bytes
}

#[test]
fn ed25519() {
    let (mut random, mut signed, mut checked) = (Random::new(), Cases::default(), Cases::default());
    for length in [0, 1, 47, 48, 200] {
        let (seed, msg) = (random.array(), random.bytes(length));
        let key = ed25519_dalek::SigningKey::from_bytes(&seed);
        let (public, signature) = (key.verifying_key().to_bytes(), key.sign(&msg).to_bytes());
        let fields: [(&str, &[u8]); 4] =
            [("seed", &seed), ("msg", &msg), ("public", &public), ("signature", &signature)];
        signed.add(&fields);
        checked.add(&fields);
        checked.add_rejected(&[fields[1], fields[2], ("signature", &damaged(&signature, &mut random))]);
        checked.add_rejected(&[fields[1], ("public", &damaged(&public, &mut random)), fields[3]]);
    }
    // The neutral point, as the key and as R, satisfies the equation for every message.
    let neutral: [u8; 64] = std::array::from_fn(|at| u8::from(at == 0));
    checked.add_rejected(&[("msg", b"any"), ("public", &neutral[..32]), ("signature", &neutral)]);
    signed.check("std::ed25519::public_key", "return=public", INTERP);
    signed.check("std::ed25519::sign", "return=signature", INTERP);
    checked.check("std::ed25519::verify", "", WITH_ECC4);
}

#[test]
fn ecdsa_has_the_nonces_of_rfc_6979() {
    let (mut random, mut signed, mut checked) = (Random::new(), Cases::default(), Cases::default());
    for length in [0, 55, 130] {
        let (d, msg) = (random.bytes(32), random.bytes(length));
        let key = p256::ecdsa::SigningKey::from_slice(&d).unwrap();
        let signature: p256::ecdsa::Signature = key.sign(&msg);
        let (point, (r, s)) = (key.verifying_key().to_sec1_point(false), signature.split_bytes());
        let fields: [(&str, &[u8]); 4] =
            [("msg", &msg), ("x", point.x().unwrap()), ("y", point.y().unwrap()), ("r", &r)];
        signed.add(&[("d", &d), ("msg", &msg), ("r", &r), ("s", &s)]);
        checked.add(&[&fields[..], &[("s", &s)]].concat());
        for wrong in [damaged(&s, &mut random), vec![0]] {
            checked.add_rejected(&[&fields[..], &[("s", &wrong)]].concat());
        }
    }
    signed.check("std::p256::sign", "return=r,s", WITH_ECC4);
    checked.check("std::p256::verify", "", INTERP);
}

macro_rules! check_ml_kem {
    ($set:ident, $size:literal, $targets:expr) => {
        let (mut random, mut cases, mut opened) = (Random::new(), Cases::default(), Cases::default());
        let (seed, m) = (random.array::<64>(), random.array::<32>());
        let key = ml_kem::DecapsulationKey::<ml_kem::$set>::from_seed(seed.into());
        let (mut ek, mut dk) = (key.encapsulation_key().to_bytes(), key.to_expanded_bytes());
        let (c, k) = key.encapsulation_key().encapsulate_deterministic(&m.into());
        cases.add(&[
            ("d", &seed[..32]),
            ("z", &seed[32..]),
            ("m", &m),
            ("ek", &ek),
            ("dk", &dk),
            ("c", &c),
            ("k", &k),
        ]);
        cases.check(concat!("std::mlkem::keygen", $size), "return=ek,dk", INTERP);
        ek[..2].fill(0xff);
        cases.add_rejected(&[("ek", &ek), ("m", &m)]);
        cases.check(concat!("std::mlkem::encaps", $size), "return=k,c", INTERP);

        for c in [c.to_vec(), damaged(&c, &mut random)] {
            opened.add(&[("dk", &dk), ("c", &c), ("k", &key.decapsulate_slice(&c).unwrap())]);
        }
        let hash_end = dk.len() - 33;
        dk[hash_end] ^= 1;
        opened.add_rejected(&[("dk", &dk), ("c", &c)]);
        opened.check(concat!("std::mlkem::decaps", $size), "return=k", $targets);
    };
}

#[test]
fn ml_kem() {
    check_ml_kem!(MlKem512, 512, WITH_CRYPTO4);
    check_ml_kem!(MlKem768, 768, INTERP);
    check_ml_kem!(MlKem1024, 1024, INTERP);
}

fn check_ml_dsa<Set: ml_dsa::MlDsaParams>(size: u32) {
    let (mut random, mut cases) = (Random::new(), Cases::default());
    let (seed, rnd, msg, context) =
        (random.array::<32>(), random.array::<32>(), random.bytes(70), random.bytes(3));
    let key = ml_dsa::ExpandedSigningKey::<Set>::from_seed(&seed.into());
    let signature = key.sign_internal(&[&[0, 3], &context, &msg], &rnd.into()).encode();
    let (pk, sk) = (key.verifying_key().encode(), key.to_expanded());
    let public: [(&str, &[u8]); 3] = [("pk", &pk), ("msg", &msg), ("context", &context)];
    cases.add(
        &[&public[..], &[("seed", &seed), ("rnd", &rnd), ("sk", &sk), ("signature", &signature)]].concat(),
    );
    cases.check(&format!("std::mldsa::keygen{size}"), "return=pk,sk", INTERP);
    cases.check(&format!("std::mldsa::sign{size}"), "return=signature", INTERP);
    for wrong in [&damaged(&signature, &mut random), &signature[1..]] {
        cases.add_rejected(&[&public[..], &[("signature", wrong)]].concat());
    }
    cases.check(&format!("std::mldsa::verify{size}"), "", INTERP);
}

#[test]
fn ml_dsa() {
    check_ml_dsa::<ml_dsa::MlDsa44>(44);
    check_ml_dsa::<ml_dsa::MlDsa65>(65);
    check_ml_dsa::<ml_dsa::MlDsa87>(87);
}

#[test]
fn montgomery_arithmetic_on_each_side_of_a_limb() {
    let (mut random, mut cases) = (Random::new(), Cases::default());
    for (length, is_full) in
        [1, 15, 16, 17, 48, 512].into_iter().flat_map(|length| [(length, false), (length, true)])
    {
        let mut modulus = if is_full { vec![0xff; length] } else { random.bytes(length) };
        modulus[length - 1] |= 3;
        let n = UBig::from_be_bytes(&modulus);
        let a = if is_full { &n - 1u8 } else { UBig::from_be_bytes(&random.bytes(length)) % &n };
        let (b, exponent) = (UBig::from_be_bytes(&random.bytes(length)) % &n, random.bytes(length % 3));
        let power =
            ConstDivisor::new(n.clone()).reduce(a.clone()).pow(&UBig::from_be_bytes(&exponent)).residue();
        let [product, power, a, b] = [&a * &b % &n, power, a, b].map(|number| {
            let bytes = number.to_be_bytes();
            [&vec![0; length - bytes.len()], &bytes[..]].concat()
        });
        cases.add(&[
            ("a", &a),
            ("b", &b),
            ("exponent", &exponent),
            ("modulus", &modulus),
            ("product", &product),
            ("power", &power),
        ]);
    }
    for (a, modulus) in [(1, 4), (0, 1), (7, 7)] {
        cases.add_rejected(&[
            ("a", &[a]),
            ("b", &[0]),
            ("exponent", &[1]),
            ("modulus", &[modulus]),
            ("product", &[0]),
            ("power", &[0]),
        ]);
    }
    cases.check("std::bigint::mod_mul", "out=product", WITH_CRYPTO4);
    cases.check("std::bigint::mod_pow", "base=a out=power", INTERP);
}
