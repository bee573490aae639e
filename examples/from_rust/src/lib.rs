//! A safe Rust function around the Adler-32 kernel. `cargo test` builds and calls it.

unsafe extern "C" {
    /// As the header declares it.
    fn cdsl_adler32(data: *const u8, data_length: usize, result: &mut u32) -> i32;
}

/// An error is the kernel's status.
pub fn adler32(data: &[u8]) -> Result<u32, i32> {
    let mut result = 0;
    // SAFETY: the kernel reads only within the slice, and keeps no pointer.
    match unsafe { cdsl_adler32(data.as_ptr(), data.len(), &mut result) } {
        0 => Ok(result),
        status => Err(status),
    }
}

#[test]
fn gives_the_known_checksum() {
    assert_eq!(adler32(b"Wikipedia"), Ok(0x11e6_0398));
}
