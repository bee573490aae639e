//! RustCrypto judges P-256, and dalek X25519. The smaller curves, which neither has, are judged by
//! textbook affine arithmetic.

mod textbook;

use dashu_int::UBig;
use dashu_int::ops::BitTest;
use p256::elliptic_curve::PrimeField;
use p256::elliptic_curve::point::AffineCoordinates;

use self::textbook::{Curve, Point};
use crate::harness::{Cases, INTERP, Random, WITH_ECC4, cdsl};

fn number(digits: &str) -> UBig {
    UBig::from_str_radix(digits, 16).unwrap()
}

/// A number as a field of a record, which cannot be empty.
fn field(value: &UBig) -> Vec<u8> {
    [&[0], &value.to_be_bytes()[..]].concat()
}

/// Random scalars, and those at which recodings and ladders tend to go wrong.
fn scalars(order: &UBig) -> Vec<UBig> {
    let (mut random, limit) = (Random::new(), UBig::ONE << order.bit_len());
    let mut scalars = Vec::from([0u8, 1, 2, 8, 9, 16].map(UBig::from));
    scalars.extend([order / 2u8, order / 2u8 + 1u8, order - 2u8, order - 1u8, order.clone(), order + 1u8]);
    scalars.extend([&limit - 1u8, &limit / 4u8, number(&"8".repeat(order.bit_len() / 4 - 1))]);
    scalars.extend((0..3).map(|_| UBig::from_be_bytes(&random.bytes(32)) % &limit));
    scalars
}

/// `times_generator` is the oracle; `invalid` holds points to be rejected.
fn check(
    module: &str,
    order: &UBig,
    cofactor: u8,
    invalid: &[Point],
    times_generator: impl Fn(UBig) -> Point,
) {
    let (mut keys, mut exchanges) = (Cases::default(), Cases::default());
    let other = number("5eed");
    let (peer_x, peer_y) = times_generator(other.clone());
    for d in scalars(order) {
        let (x, y) = times_generator(&d % order);
        keys.add(&[("d", &field(&d)), ("x", &field(&x)), ("y", &field(&y))]);

        let given: [(&str, &[u8]); 3] = [("d", &field(&d)), ("x", &field(&peer_x)), ("y", &field(&peer_y))];
        match &d * &other * cofactor % order {
            product if product.is_zero() => exchanges.add_rejected(&given),
            product => {
                exchanges.add(&[&given[..], &[("shared", &field(&times_generator(product).0))]].concat())
            }
        }
    }
    for (x, y) in invalid.iter().chain(&[(peer_x, peer_y ^ 1u8), (UBig::ZERO, UBig::ZERO)]) {
        exchanges.add_rejected(&[("d", &[5]), ("x", &field(x)), ("y", &field(y))]);
    }
    keys.check(&format!("{module}::public_key"), "return=x,y", WITH_ECC4);
    exchanges.check(&format!("{module}::diffie_hellman"), "return=shared", WITH_ECC4);
}

const P256_ORDER: &str = "ffffffff00000000ffffffffffffffffbce6faada7179e84f3b9cac2fc632551";
/// The y of the point of P-256 that has x = 0.
const P256_ROOT_OF_B: &str = "66485c780e2f83d72433bd5d84a06bb6541c2af31dae871728bf856a174f93f4";

fn p256_multiply(point: p256::AffinePoint, scalar: UBig) -> Point {
    let bytes = hex::decode(format!("{scalar:064x}")).unwrap();
    let product = (point * p256::Scalar::from_repr(bytes[..].try_into().unwrap()).unwrap()).to_affine();
    (UBig::from_be_bytes(&product.x()), UBig::from_be_bytes(&product.y()))
}

#[test]
fn p256() {
    // The modulus in place of 0 satisfies the equation, but is no field element.
    let modulus = number("ffffffff00000001000000000000000000000000ffffffffffffffffffffffff");
    let unreduced = (modulus, number(P256_ROOT_OF_B));
    let oracle = |scalar| p256_multiply(p256::AffinePoint::GENERATOR, scalar);
    check("std::p256", &number(P256_ORDER), 1, &[unreduced], oracle);
}

#[test]
fn p256_multiplies_the_point_whose_x_is_zero() {
    let y = hex::decode(P256_ROOT_OF_B).unwrap();
    let point = p256::AffinePoint::from_coordinates(&[0; 32].into(), y[..].try_into().unwrap()).unwrap();
    let mut cases = Cases::default();
    for d in [1, 2, 3, 0xfeed_f00d_u32].map(UBig::from) {
        cases.add(&[
            ("d", &field(&d)),
            ("x", &[0]),
            ("y", &y),
            ("shared", &field(&p256_multiply(point, d).0)),
        ]);
    }
    cases.check("std::p256::diffie_hellman", "return=shared", INTERP);
}

#[test]
fn secp128r1() {
    let modulus = number("fffffffdffffffffffffffffffffffff");
    let curve = Curve::Prime { a: &modulus - 3u8, modulus };
    let generator = (number("161ff7528b899b2d0c28607ca52c5b86"), number("cf5ac8395bafeb13c02da292dded7a83"));
    check(
        "std::secp128r1",
        &number("fffffffe0000000075a30d1b9038a115"),
        1,
        &[],
        curve.multiples_of(generator),
    );
}

fn over_gf_2_163() -> Curve {
    Curve::Binary { a: UBig::ONE, modulus: (UBig::ONE << 163) + 0xc9u8 }
}

#[test]
fn k163() {
    let generator = (
        number("2fe13c0537bbc11acaa07d793de4e6d5e5c94eee8"),
        number("289070fb05d38ff58321f2e800536d538ccdaa3d9"),
    );
    let (order, of_order_two) =
        (number("4000000000000000000020108a2e0cc0d99f8a5ef"), (UBig::ZERO, UBig::ONE));
    // The generator plus that point.
    let outside = (
        number("63f514f39f4587684f96c8dd6558e69339a1efed9"),
        number("6e880da4f20e0ac54ef4a4c71f176345d744bebed"),
    );
    check("std::k163", &order, 2, &[of_order_two, outside], over_gf_2_163().multiples_of(generator));
}

#[test]
fn b163() {
    let generator = (
        number("3f0eba16286a2d57ea0991168d4994637e8343e36"),
        number("d51fbc6c71a0094fa2cdd545b11c5c0c797324f1"),
    );
    let order = number("40000000000000000000292fe77e70c12a4234c33");
    check("std::b163", &order, 2, &[], over_gf_2_163().multiples_of(generator));
}

#[test]
fn x25519() {
    let (mut random, mut cases) = (Random::new(), Cases::default());
    // The last has its top bit set, and the rest of it is above the modulus.
    for u in [random.array(), random.array(), random.array(), [0xff; 32]] {
        let scalar = random.array();
        cases.add(&[("scalar", &scalar), ("u", &u), ("shared", &x25519_dalek::x25519(scalar, u))]);
    }
    for small_order in [0, 1] {
        cases.add_rejected(&[("scalar", &random.bytes(32)), ("u", &[&[small_order], &[0; 31][..]].concat())]);
    }
    cases.check("std::x25519::diffie_hellman", "return=shared", WITH_ECC4);
}

#[test]
fn cycles_on_ecc4_are_within_budget_and_the_same_for_every_scalar() {
    let peer = ["x=0".to_owned(), format!("y=0x{P256_ROOT_OF_B}")];
    let kernels = [
        ("std::p256", "public_key", &[][..], 8_000),
        ("std::p256", "diffie_hellman", &peer[..], 22_000),
        ("std::k163", "public_key", &[][..], 5_000),
    ];
    for (module, entry, rest, budget) in kernels {
        let cycles = ["d=1", "d=!0x123456789abcdef"].map(|d| {
            let mut arguments = vec!["run", module, "--entry", entry, "--target", "ecc4", d];
            arguments.extend(rest.iter().map(String::as_str));
            cdsl(&arguments)["cycles"].as_u64().unwrap()
        });
        assert!(cycles[0] == cycles[1] && cycles[0] <= budget, "{module}::{entry} took {cycles:?}");
    }
}
