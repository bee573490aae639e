//! The kernels that are measured.

pub struct Kernel {
    pub name: &'static str,
    pub file: &'static str,
    pub entry: &'static str,
    pub target: &'static str,
    pub arguments: Vec<String>,
    pub in_c: Option<InC>,
}

/// The same algorithm in `benches/c`, in the file that is named after the module.
pub struct InC {
    /// The module's constants that it uses.
    pub tables: &'static [&'static str],
    /// `return`, or a parameter.
    pub output: &'static str,
}

impl Kernel {
    /// What names it on a command line.
    pub fn choice(&self) -> [&str; 5] {
        [self.file, "--entry", self.entry, "--target", self.target]
    }
}

/// The bytes that `benches/c/main.c` gives a kernel as its first or second argument.
fn bytes(position: usize, count: usize) -> Vec<u8> {
    let (step, start) = [(7, 1), (11, 3)][position];
    (0..count).map(|i| (step * i + start) as u8).collect()
}

/// The two arguments of a cipher, and a kilobyte of zeros if its `output` is a parameter.
fn cipher(parameters: &[(&str, usize)], output: &str) -> Vec<String> {
    let given = parameters
        .iter()
        .enumerate()
        .map(|(at, (name, count))| format!("{name}={}", hex::encode(bytes(at, *count))));
    given.chain((output != "return").then(|| format!("{output}=[0;1024]"))).collect()
}

fn hash(state_words: usize) -> Vec<String> {
    let words = |position, count: usize| -> Vec<u32> {
        bytes(position, 4 * count).as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect()
    };
    vec![format!("words={:?}", words(0, state_words)), format!("block={:?}", words(1, 16))]
}

pub fn all() -> Vec<Kernel> {
    let symmetric = |name, file, entry, parameters, output, tables| Kernel {
        name,
        file,
        entry,
        target: "crypto4",
        arguments: cipher(parameters, output),
        in_c: Some(InC { tables, output }),
    };
    let compress = |name, file, words, tables| Kernel {
        arguments: hash(words),
        ..symmetric(name, file, "compress", &[], "return", tables)
    };
    let other = |name, file, entry, target, arguments: &[&str]| Kernel {
        name,
        file,
        entry,
        target,
        arguments: arguments.iter().map(|&argument| argument.to_owned()).collect(),
        in_c: None,
    };
    let des_tables = &["IP", "INVERSE_IP", "E", "P", "PC1", "PC2", "SHIFTS", "S"];
    let scalar = ["d=0x2b7e151628aed2a6abf7158809cf4f3c"];
    vec![
        symmetric("AES-128, 1 KiB", "std::aes", "ecb_encrypt128", &[("key", 16)], "data", &["SBOX"]),
        symmetric("DES, one block", "std::des", "encrypt", &[("key", 8), ("block", 8)], "return", des_tables),
        symmetric(
            "SM4, one block",
            "std::sm4",
            "encrypt",
            &[("key", 16), ("block", 16)],
            "return",
            &["SBOX", "FK", "CK"],
        ),
        symmetric("ChaCha20, 1 KiB", "std::chacha20", "keystream", &[("key", 32), ("iv", 12)], "out", &[]),
        symmetric("Grain v1, 1 KiB", "std::grain", "keystream", &[("key", 10), ("iv", 8)], "out", &[]),
        symmetric(
            "ZUC, 1 KiB",
            "std::zuc",
            "keystream",
            &[("key", 16), ("iv", 16)],
            "out",
            &["S0", "S1", "D"],
        ),
        compress("MD5, one block", "std::md5", 4, &["SINES", "ROTATIONS"]),
        compress("SHA-1, one block", "std::sha1", 5, &[]),
        compress("SHA-256, one block", "std::sha256", 8, &["K"]),
        other("secp128r1, public key", "std::secp128r1", "public_key", "ecc4", &scalar),
        other("K-163, public key", "std::k163", "public_key", "ecc4", &scalar),
        other(
            "Dot product, 1,024",
            "benches/programs/dot.cdsl",
            "dot",
            "dsp4",
            &["a=random:1024", "b=random:1024"],
        ),
        other("FFT, 1,024", "benches/programs/fft1024.cdsl", "fft", "dsp4", &["x=random:1024"]),
        other(
            "Matrix product, 16",
            "benches/programs/matmul.cdsl",
            "matmul",
            "dsp4",
            &["a=random:16", "b=random:16"],
        ),
    ]
}
