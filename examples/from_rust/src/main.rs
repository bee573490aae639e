//! Prints the Adler-32 checksum of its argument: `cargo run -- Wikipedia`.

unsafe extern "C" {
    /// As the header declares it.
    fn cdsl_adler32(data: *const u8, data_length: usize, result: &mut u32) -> i32;
}

/// An error is the kernel's status.
fn adler32(data: &[u8]) -> Result<u32, i32> {
    let mut result = 0;
    // SAFETY: the kernel reads only within the slice, and keeps no pointer.
    match unsafe { cdsl_adler32(data.as_ptr(), data.len(), &mut result) } {
        0 => Ok(result),
        status => Err(status),
    }
}

fn main() -> Result<(), i32> {
    let text = std::env::args().nth(1).unwrap_or_default();
    println!("{:08x}", adler32(text.as_bytes())?);
    Ok(())
}
