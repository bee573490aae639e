//! The fast path, the portable one, `--small`, and several kernels in one file.

use serde_json::Value;

use super::STRICT;
use crate::Folder;

const PATHS: &str = include_str!("../../paths.cdsl");

fn passes(options: &str, flags: &str) {
    let folder = Folder::with(&[("k.cdsl", PATHS)]);
    let mut command = folder.command(&format!("test k.cdsl --target native {options}"));
    let finished = command.env("CFLAGS", format!("{STRICT} -O1 {flags}")).output().unwrap();
    assert!(finished.status.success(), "{}", String::from_utf8_lossy(&finished.stderr));
}

#[test]
fn the_path_that_this_processor_takes_gives_the_bits_of_the_interpreter() {
    passes("", "");
}

#[test]
fn so_does_the_portable_path() {
    passes("", "-DCDSL_PORTABLE");
}

#[test]
fn so_does_small_code() {
    passes("--small", "");
}

fn source(program: &str, entry: &str) -> String {
    cdsl::build_c(program, entry).unwrap().source
}

#[test]
fn instructions_are_found_in_programs_that_are_not_the_library() {
    let (sha256, rotation) = (include_str!("../../../benches/programs/sha256.cdsl"), "rotr(x, 25)");
    for (program, entry, routines) in [
        (
            include_str!("../../../benches/programs/aes128.cdsl"),
            "ecb",
            &["AesEncrypt(", "AesEncryptLast("][..],
        ),
        (include_str!("../../../benches/programs/sha1.cdsl"), "hash", &["Sha1Rounds(", "Sha1Schedule("]),
        (sha256, "hash", &["Sha256Rounds(", "Sha256Schedule("]),
        ("std::aes", "gcm_decrypt128", &["BinaryProduct("]),
        ("std::sm4", "ecb_encrypt", &["MapBytes(", "Vector256"]),
        ("std::chacha20", "encrypt", &["Interleave32_0("]),
        ("std::fft", "fft256", &["FourProducts(", "Interleave64_0(", "StoreVector256("]),
        (include_str!("../../../benches/kernels/ntt_kyber.cdsl"), "", &["EightProducts(", "Widened("]),
        ("std::mlkem", "", &["EightPrimeProducts(", "Narrowed("]),
    ] {
        let source = source(program, entry);
        assert!(routines.iter().all(|routine| source.contains(routine)), "{entry} lacks one of {routines:?}");
        assert!(!source.contains("Scan("), "{entry} reads a whole table");
    }
    assert!(
        sha256.contains(rotation)
            && !source(&sha256.replace(rotation, "rotr(x, 24)"), "hash").contains("Sha256Rounds")
    );
}

#[test]
fn a_machine_with_no_table_unit_gets_a_circuit() {
    let folder = Folder::with(&[("k.cdsl", PATHS)]);
    assert_eq!(folder.json("test k.cdsl --filter S-boxes --target dsp4 --scheduler unified")["passed"], 1);
    let line = "run std::aes --entry encrypt128 key=random:16 block=random:16 --scheduler unified --target";
    let [machine, reference] = ["dsp4", "interp"].map(|target| folder.json(&format!("{line} {target}")));
    assert_eq!(machine["result"], reference["result"]);
    assert!(machine["cycles"].as_u64() < Some(5000), "{machine}");
}

const KERNELS: &str = "
    const SQUARES: [u8; 16] = [for i in 0..16 => (i * i) as u8];
    #[no_inline] fn look_up(x: u8) -> u8 { SQUARES[x % 16] }
    /// Ends no */ comment.
    pub fn square(x: u8) -> u8 { look_up(x) }
    pub fn twice(x: u8) -> u8 { square(look_up(x)) }
    pub fn keyed(secret key: u8, x: u8) -> u8 { key ^ SQUARES[x % 16] }
    pub protect fn guarded(xs: &mut [u8; 2]) { xs[0] += xs[1]; }";

#[test]
fn a_library_has_each_function_and_table_once() {
    let main = r#"
        #include <stdio.h>
        #include "k.h"
        int main(void) {
            uint8_t a, b, c, xs[2] = {4, 5};
            int status = cdsl_k_square(3, &a) | cdsl_k_twice(3, &b) | cdsl_k_keyed(1, 4, &c) | cdsl_k_guarded(xs);
            printf("%d %d %d %d %d", status, a, b, c, xs[0]);
        }"#;
    let folder = Folder::with(&[("k.cdsl", KERNELS), ("main.c", main)]);
    for options in ["", "--small"] {
        folder.json(&format!("build k.cdsl --emit c -o k.c {options}"));
        assert_eq!(folder.system(&format!("cc {STRICT} main.c k.c && ./a.out")), "0 9 81 17 9");
        let source = folder.read("k.c");
        assert_eq!(["/* look_up, from", "static const uint8_t"].map(|it| source.matches(it).count()), [1, 1]);
        assert!(folder.read("k.h").contains("/* Ends no * / comment. */\n/* fn square(x: u8) -> u8 */"));
    }
}

#[test]
fn entries_choose_the_kernels_of_a_library() {
    let folder = Folder::with(&[("k.cdsl", KERNELS)]);
    let built = folder.json("build k.cdsl --emit c --entry twice --entry keyed --entry twice");
    let Value::String(header) = &built["header"] else { panic!("{built}") };
    for header in [header, &cdsl::build_c(KERNELS, "keyed, twice").unwrap().header] {
        assert_eq!(
            ["twice(", "keyed(", "square("].map(|name| header.matches(&format!("_{name}")).count()),
            [1, 1, 0]
        );
    }
    assert!(cdsl::build_c(KERNELS, "").unwrap().header.contains("cdsl_guarded("));
    for line in ["build k.cdsl --entry twice --entry keyed", "run k.cdsl --entry twice x=1 --small"] {
        assert!(folder.run(line).errors.contains("--emit c"), "{line}");
    }
}
