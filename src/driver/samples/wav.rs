//! WAV files, of integers or floats. An error completes a sentence that starts with the file's name.

use std::io::Cursor;

use hound::{SampleFormat, WavSpec, WavWriter};
use riff::{Chunk, RIFF_ID};

use super::recording::{Encoding, Recording};

const PCM: u32 = 1;
const FLOAT: u32 = 3;
/// The real format is then at the start of a GUID.
const EXTENSIBLE: u32 = 0xfffe;
/// The lengths that FFmpeg, SoX and arecord state when they write to a pipe, and cannot go back.
const OPEN_ENDED: [u32; 4] = [u32::MAX, 0x7fff_f000, 0x7fff_ffff, 0x8000_0000];

/// hound's reader is not used: it refuses 64-bit floats, which SciPy writes, and chunks of odd length.
pub fn read(contents: &[u8]) -> Result<Recording, String> {
    let mut stream = Cursor::new(contents);
    let whole = Chunk::read(&mut stream, 0)
        .ok()
        .filter(|whole| whole.id() == RIFF_ID && contents.get(8..12) == Some(b"WAVE"));
    let whole = whole.ok_or("is not a WAV file: it does not start with `RIFF` and `WAVE`")?;
    // A cut file is found by the chunk that it lacks.
    let chunks = Vec::from_iter(whole.iter(&mut stream).map_while(Result::ok));
    let chunk = |id: &[u8; 4]| {
        let chunk = chunks.iter().find(|chunk| chunk.id().value == *id);
        let body = chunk.and_then(|chunk| {
            let rest = contents.get(chunk.offset() as usize + 8..)?;
            if OPEN_ENDED.contains(&chunk.len()) { Some(rest) } else { rest.get(..chunk.len() as usize) }
        });
        body.ok_or_else(|| format!("is cut short: it has no whole `{}` chunk", id.escape_ascii()))
    };
    let (header, samples) = (chunk(b"fmt ")?, chunk(b"data")?);
    if samples.is_empty() && samples.as_ptr() != contents.as_ptr_range().end {
        return Err("is damaged: its header was never finished, and says that it has no samples".to_owned());
    }
    let field = |at: usize, size: usize| {
        let bytes = header.get(at..at + size).ok_or("is damaged: its `fmt ` chunk is too short")?;
        Ok::<_, String>(Encoding::Unsigned(size).decode(bytes) as u32)
    };
    let format = if field(0, 2)? == EXTENSIBLE { field(24, 2)? } else { field(0, 2)? };
    let (channels, rate, frame, bits) =
        (field(2, 2)? as usize, field(4, 4)?, field(12, 2)? as usize, field(14, 2)?);
    let encoding = match (format, bits.div_ceil(8) as usize) {
        (PCM, 1) => Encoding::Unsigned(1),
        (PCM, size @ 2..=4) => Encoding::Signed(size),
        (FLOAT, size @ (4 | 8)) => Encoding::Float(size),
        _ => {
            return Err(format!(
                "has samples of {bits} bits in format {format:#x}, and cdsl reads only PCM and floats"
            ));
        }
    };
    if channels == 0 || rate == 0 || frame != channels * encoding.size() {
        return Err(format!(
            "is damaged: it claims {channels} channels of {bits} bits in frames of {frame} bytes, at {rate} Hz"
        ));
    }
    Ok(Recording { bytes: samples.to_vec(), encoding, channels, is_complex: false, rate: Some(rate.into()) })
}

pub fn write(recording: &Recording) -> Result<Vec<u8>, String> {
    let (encoding, rate) = (recording.encoding, recording.rate.unwrap_or_default());
    let sample_format = match encoding {
        Encoding::Float(4) => SampleFormat::Float,
        Encoding::Signed(_) | Encoding::Unsigned(1) => SampleFormat::Int,
        _ => return Err("takes `f32`, `complex`, `u8`, or signed integers of up to 32 bits".to_owned()),
    };
    let frame = recording.columns() * encoding.size();
    if !(1..=usize::from(u16::MAX)).contains(&frame) || rate * frame as f64 > f64::from(u32::MAX) {
        return Err(format!("cannot have {} channels at {rate} Hz", recording.columns()));
    }
    let (channels, bits_per_sample) = (recording.columns() as u16, 8 * encoding.size() as u16);
    let mut contents = Cursor::new(Vec::new());
    let written = WavWriter::new(
        &mut contents,
        WavSpec { channels, sample_rate: rate as u32, bits_per_sample, sample_format },
    )
    .and_then(|mut writer| {
        for code in recording.bytes.chunks(encoding.size()).map(|bytes| encoding.decode(bytes)) {
            match encoding {
                Encoding::Float(_) => writer.write_sample(code as f32)?,
                Encoding::Signed(_) => writer.write_sample(code as i32)?,
                _ => writer.write_sample(code as i32 - 128)?,
            }
        }
        writer.finalize()
    });
    written.map(|()| contents.into_inner()).map_err(|error| format!("cannot be written: {error}"))
}
