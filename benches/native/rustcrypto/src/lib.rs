//! RustCrypto's portable SHA-256 and ChaCha20, for the benchmark in C to call.

use chacha20::ChaCha20;
use chacha20::cipher::{KeyIvInit, StreamCipher};
use sha2::{Digest, Sha256};

#[cfg(not(all(sha2_backend = "soft", chacha20_backend = "soft")))]
compile_error!("RUSTFLAGS has replaced the flags in .cargo/config.toml");

#[unsafe(no_mangle)]
extern "C" fn rustcrypto_sha256(message: &[u8; 16384], digest: &mut [u8; 32]) {
    *digest = Sha256::digest(message).into();
}

#[unsafe(no_mangle)]
extern "C" fn rustcrypto_chacha20(key: &[u8; 32], nonce: &[u8; 12], data: &mut [u8; 16384]) {
    ChaCha20::new(key.into(), nonce.into()).apply_keystream(data);
}
