//! The C output beside OpenSSL and FFTW, and its size on a microcontroller.

use std::fs;
use std::path::Path;

use crate::tools::{cdsl, command, geometric_mean, output, table, text};

/// In the order of `benches/native/peers.c`.
const KERNELS: [(&str, &str, &str); 13] = [
    ("AES-128-CTR", "aes", "ctr128"),
    ("AES-128-CBC", "aes", "cbc_encrypt128"),
    ("AES-128-GCM", "aes", "gcm_encrypt128"),
    ("SM4-ECB", "sm4", "ecb_encrypt"),
    ("ChaCha20", "chacha20", "encrypt"),
    ("SHA-1", "sha1", "hash"),
    ("SHA-256", "sha256", "hash"),
    ("SHA-512", "sha512", "hash"),
    ("SHA3-256", "sha3", "hash"),
    ("SM3", "sm3", "hash"),
    ("X25519", "x25519", "diffie_hellman"),
    ("P-256", "p256", "diffie_hellman"),
    ("FFT, 1,024 points", "fft", "fft1024"),
];

pub fn speed(folder: &Path) -> String {
    let sources = KERNELS.map(|(_, module, entry)| {
        let source = folder.join(format!("{module}_{entry}.c"));
        output(cdsl(&format!("build std::{module} --entry {entry} --emit c -o")).arg(&source));
        source
    });
    let includes = KERNELS.map(|(_, module, entry)| format!("#include \"{module}_{entry}.h\"\n"));
    fs::write(folder.join("kernels.h"), includes.concat()).expect("the folder can be written");
    let program = folder.join("peers");
    let columns = [("gcc", "-O2"), ("clang", "-O2"), ("gcc", "-DCDSL_PORTABLE")].map(|(compiler, option)| {
        let mut build = command(compiler, &["-O2", option, "-w", "benches/native/peers.c", "-I"]);
        output(build.arg(folder).args(&sources).args(["-lcrypto", "-lfftw3f", "-lm", "-o"]).arg(&program));
        let printed = text(&mut command(&program.to_string_lossy(), &[]));
        let ratios = printed.lines().map(|line| {
            let times = Vec::from_iter(line.split(' ').filter_map(|word| word.parse::<f64>().ok()));
            times[0] / times[1]
        });
        let mut ratios: Vec<f64> = ratios.collect();
        ratios.push(geometric_mean(ratios.iter().copied()));
        ratios
    });
    let names = KERNELS.iter().map(|(name, ..)| *name).chain(["Geometric mean"]);
    let rows = names.enumerate().map(|(row, name)| {
        [name.to_owned()]
            .into_iter()
            .chain(columns.iter().map(|ratios| format!("{:.2}×", ratios[row])))
            .collect()
    });
    table(&["Kernel", "gcc", "clang", "gcc, portable"], rows)
}

pub fn sizes(folder: &Path) -> String {
    let programs = [
        ("ML-KEM-768 as FIPS 203 prints it, three kernels", "benches/programs/mlkem768.cdsl"),
        ("`std::chacha20poly1305`, both kernels", "std::chacha20poly1305"),
        ("`std::x25519`, three kernels", "std::x25519"),
        (
            "`std::aes`, GCM both ways with one size of key",
            "std::aes --entry gcm_encrypt128 --entry gcm_decrypt128",
        ),
    ];
    let (source, object) = (folder.join("sized.c"), folder.join("sized.o"));
    let rows = programs.map(|(name, program)| {
        let cells = ["", "--small"].into_iter().flat_map(|option| {
            output(cdsl(&format!("build {program} {option} --emit c -o")).arg(&source));
            let flags =
                ["-mthumb", "-mcpu=cortex-m4", "-Os", "-ffreestanding", "-DCDSL_STACK_BYTES=1000000", "-c"];
            output(command("arm-none-eabi-gcc", &flags).arg(&source).arg("-o").arg(&object));
            let sections = text(command("arm-none-eabi-size", &[]).arg(&object));
            let header = fs::read_to_string(source.with_extension("h")).expect("it was just written");
            let arrays =
                header.split("arrays take ").filter_map(|rest| rest.split(' ').next()?.parse::<u32>().ok());
            [sections.split_whitespace().find_map(|word| word.parse().ok()), arrays.max()]
        });
        [name.to_owned()]
            .into_iter()
            .chain(cells.map(|bytes| bytes.expect("it is printed").to_string()))
            .collect()
    });
    table(
        &["Program", "Code and constants", "Arrays on the stack", "Code, `--small`", "Arrays, `--small`"],
        rows,
    )
}
