//! Compiles a kernel to C, and that into the library.

use std::path::PathBuf;
use std::{env, fs};

fn main() {
    println!("cargo::rerun-if-changed=src/adler.cdsl");
    let code =
        cdsl::build_c(include_str!("src/adler.cdsl"), "adler32").unwrap_or_else(|error| panic!("{error}"));
    for warning in &code.warnings {
        warning.to_string().lines().for_each(|line| println!("cargo::warning={line}"));
    }
    let path = PathBuf::from(env::var_os("OUT_DIR").expect("Cargo sets it")).join("adler.c");
    fs::write(&path, code.source).expect("the folder can be written");
    cc::Build::new().file(path).compile("adler");
}
