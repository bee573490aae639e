//! Hands cases to a library kernel as a known-answer file, so that each kernel is compiled once.

use std::fmt::Write;
use std::process::Command;

use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{Rng, SeedableRng};
use serde_json::{Value, json};

pub const INTERP: &[&str] = &["interp"];
pub const WITH_CRYPTO4: &[&str] = &["interp", "crypto4"];
pub const WITH_ECC4: &[&str] = &["interp", "ecc4"];

/// `best` tries them all, which is slow in a debug build.
pub const ONE_SCHEDULER: &[&str] = &["--scheduler", "unified"];

pub struct Random(ChaCha8Rng);

impl Random {
    pub fn new() -> Random {
        Random(ChaCha8Rng::seed_from_u64(0xcd51))
    }

    pub fn bytes(&mut self, length: usize) -> Vec<u8> {
        let mut bytes = vec![0; length];
        self.0.fill_bytes(&mut bytes);
        bytes
    }

    pub fn array<const N: usize>(&mut self) -> [u8; N] {
        self.bytes(N).try_into().unwrap()
    }
}

/// The records of a known-answer file. A field serves the parameter of the same name.
#[derive(Default)]
pub struct Cases {
    text: String,
    count: usize,
}

impl Cases {
    pub fn add(&mut self, fields: &[(&str, &[u8])]) {
        self.text.push('\n');
        for (name, bytes) in fields {
            writeln!(self.text, "{name} = {}", hex::encode(bytes)).unwrap();
        }
        self.count += 1;
    }

    /// Adds a case on which the kernel must give `false` or, if it gives no `bool`, trap.
    pub fn add_rejected(&mut self, fields: &[(&str, &[u8])]) {
        self.add(fields);
        self.text.push_str("FAIL\n");
    }

    /// `kernel` is a path such as `std::aes::encrypt128`, and `mapping` the `NAME=FIELD` of `cdsl vectors`.
    #[track_caller]
    pub fn check(&self, kernel: &str, mapping: &str, targets: &[&str]) {
        let (module, entry) = kernel.rsplit_once("::").unwrap();
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, &self.text).unwrap();
        for target in targets {
            let mut arguments = vec!["vectors", module, file.path().to_str().unwrap()];
            arguments.extend(mapping.split_whitespace().chain(["--entry", entry, "--target", target]));
            let report = cdsl(&[&arguments, ONE_SCHEDULER].concat());
            assert_eq!(report["passed"], json!(self.count), "{kernel} on {target}: {report}");
        }
    }
}

/// What a command that must succeed, with no warning, prints with `--json`.
#[track_caller]
pub fn cdsl(arguments: &[&str]) -> Value {
    let output = Command::new(env!("CARGO_BIN_EXE_cdsl")).args(arguments).arg("--json").output().unwrap();
    let errors = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success() && errors.is_empty(), "cdsl {}\n{errors}", arguments.join(" "));
    serde_json::from_slice(&output.stdout).unwrap()
}

/// Whether a kernel such as `std::dsp::add` traps on the interpreter. It must not fail in any other way.
#[track_caller]
pub fn traps(kernel: &str, arguments: &str) -> bool {
    let (module, entry) = kernel.rsplit_once("::").unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_cdsl"));
    command.args(["run", module, "--entry", entry, "--target", "interp"]).args(arguments.split(' '));
    let output = command.output().unwrap();
    assert!(matches!(output.status.code(), Some(0 | 3)), "{}", String::from_utf8_lossy(&output.stderr));
    !output.status.success()
}
