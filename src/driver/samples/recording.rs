//! Sampled signals, as WAV, SigMF and raw IQ files hold them: frames of codes, where integers stand for -1 to 1.

use super::number::Number;
use super::shape::Shape;
use crate::data::{Type, Value};
use crate::diagnostics::{Diagnostic, counted};
use crate::driver::slot::{Slot, assemble};

/// How one number is held, least significant byte first, in so many bytes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Encoding {
    Float(usize),
    Signed(usize),
    /// Its zero is half its range.
    Unsigned(usize),
    /// A byte whose zero is 127.5, as from an RTL-SDR.
    Balanced,
}

pub struct Recording {
    pub bytes: Vec<u8>,
    pub encoding: Encoding,
    pub channels: usize,
    /// Whether each channel has an I and a Q.
    pub is_complex: bool,
    /// Frames a second.
    pub rate: Option<f64>,
}

#[derive(Clone, Copy)]
pub struct Timing {
    rate: f64,
    frames: u64,
}

impl Timing {
    /// The rate of a value that was made from this one. If one's length is a multiple of the other's, the two are
    /// taken to last equally long.
    pub fn rate_of(self, ty: &Type) -> f64 {
        let frames = if let Type::Array(_, length) = ty { u64::from(*length) } else { 1 };
        let is_resampled =
            frames.min(self.frames) > 0 && frames.max(self.frames).is_multiple_of(frames.min(self.frames));
        if is_resampled { self.rate * frames as f64 / self.frames as f64 } else { self.rate }
    }
}

impl Encoding {
    pub fn size(self) -> usize {
        match self {
            Encoding::Float(size) | Encoding::Signed(size) | Encoding::Unsigned(size) => size,
            Encoding::Balanced => 1,
        }
    }

    /// The code of 0, and how far that of 1 lies from it.
    fn scale(self) -> (f64, f64) {
        let half = f64::from(8 * self.size() as u32 - 1).exp2();
        match self {
            Encoding::Float(_) => (0.0, 1.0),
            Encoding::Signed(_) => (0.0, half),
            Encoding::Unsigned(_) => (half, half),
            Encoding::Balanced => (127.5, 127.5),
        }
    }

    pub fn decode(self, bytes: &[u8]) -> f64 {
        let (raw, spare) =
            (bytes.iter().rfold(0, |raw, &byte| raw << 8 | u64::from(byte)), 64 - 8 * bytes.len());
        match self {
            Encoding::Float(4) => f32::from_bits(raw as u32).into(),
            Encoding::Float(_) => f64::from_bits(raw),
            Encoding::Signed(_) => ((raw << spare) as i64 >> spare) as f64,
            Encoding::Unsigned(_) | Encoding::Balanced => raw as f64,
        }
    }

    /// `None` if it has no such code.
    fn encode(self, code: f64) -> Option<impl Iterator<Item = u8>> {
        let raw = match self {
            Encoding::Float(4) => (code as f32).to_bits().into(),
            Encoding::Float(_) => code.to_bits(),
            _ => code as i64 as u64,
        };
        let fits =
            matches!(self, Encoding::Float(_)) || self.decode(&raw.to_le_bytes()[..self.size()]) == code;
        fits.then(|| raw.to_le_bytes().into_iter().take(self.size()))
    }

    /// That of a scalar, or of each part of a `complex`.
    fn of(ty: &Type) -> Option<Encoding> {
        match ty {
            Type::F32 | Type::Complex => Some(Encoding::Float(4)),
            Type::F64 => Some(Encoding::Float(8)),
            Type::Signed(8 | 16 | 32) => Some(Encoding::Signed(ty.size() as usize)),
            Type::Word(8 | 16 | 32) => Some(Encoding::Unsigned(ty.size() as usize)),
            _ => None,
        }
    }
}

impl Recording {
    pub fn interleaved(bytes: Vec<u8>, encoding: Encoding) -> Recording {
        Recording { bytes, encoding, channels: 1, is_complex: true, rate: None }
    }

    /// The numbers in a frame.
    pub fn columns(&self) -> usize {
        self.channels.saturating_mul(1 + usize::from(self.is_complex))
    }

    /// Floats get the level of each code, and integers the code itself. Two columns are the parts of a `complex`.
    pub fn into_value(self, slot: &Slot, path: &str) -> Result<(Value, Option<Timing>), Diagnostic> {
        let refuse = |reason: String| slot.invalid(format!("`{path}` {reason}"));
        let (size, scalar) = (self.encoding.size(), slot.element.innermost());
        let frame = size.saturating_mul(self.columns());
        if frame == 0 || !self.bytes.len().is_multiple_of(frame) {
            let (length, frame) = (counted(self.bytes.len(), "byte"), counted(frame, "byte"));
            return Err(refuse(format!(
                "is cut short: it has {length} of samples, and a frame takes {frame}"
            )));
        }
        let joins = *scalar == Type::Complex && (self.is_complex || self.channels == 2);
        let (frames, columns) =
            ((self.bytes.len() / frame) as u64, self.columns() as u64 >> u32::from(joins));
        let is_one_frame_of_many = frames == 1 && columns > slot.element.scalar_count();
        if is_one_frame_of_many || !(Shape { axes: vec![frames, columns], is_list: false }).suits(slot) {
            let kind = if self.is_complex { "IQ channel" } else { "channel" };
            return Err(refuse(format!("has {}", counted(self.channels, kind))).with_help(
                "take I and Q, or stereo, as `complex`; or each frame as an array, as in `&[[f32; 2]]`",
            ));
        }
        let ty = slot.type_for(frames * columns, slot.element.scalar_count(), "sample");
        let ty = ty.map_err(|error| error.with_note(format!("that is what `{path}` holds")))?;
        let (zero, one) = self.encoding.scale();
        let mut codes = self.bytes.chunks(size).map(|bytes| self.encoding.decode(bytes)).enumerate();
        let value = assemble(ty, |_, ty| {
            let (position, code) = codes.next().expect("the codes were counted");
            let level = |code: f64| if one == 1.0 { code } else { (code - zero) / one };
            let number = match ty {
                Type::Complex if joins => {
                    Number::Complex(level(code), codes.next().map_or(0.0, |(_, code)| level(code)))
                }
                Type::F32 | Type::F64 | Type::Complex => Number::Real(level(code)),
                _ => Number::Real(code),
            };
            let frame = position / self.columns();
            number.to_bits(ty).ok_or_else(|| {
                refuse(format!("has {number} in frame {frame}, which is not a value of type `{ty}`"))
            })
        })?;
        Ok((value, self.rate.map(|rate| Timing { rate, frames })))
    }

    /// A frame for each element, in the value's own encoding unless another is `wanted`. An error completes a sentence
    /// that starts with the file's name.
    pub fn of(value: &Value, wanted: Option<Encoding>, rate: Option<f64>) -> Result<Recording, String> {
        let scalar = value.ty.innermost();
        let own = Encoding::of(scalar).ok_or_else(|| format!("cannot hold values of type `{scalar}`"))?;
        let channels = if let Type::Array(frame, _) = &value.ty { frame.scalar_count() as usize } else { 1 };
        let encoding = wanted.unwrap_or(own);
        let (zero, one) = encoding.scale();
        let is_quantised = matches!(own, Encoding::Float(_)) && !matches!(encoding, Encoding::Float(_));
        let mut bytes = Vec::new();
        for number in value.bytes.chunks(own.size()).map(|bytes| own.decode(bytes)) {
            let code = match is_quantised {
                // Full scale itself is one step past the greatest code.
                true => (number.abs() <= 1.0)
                    .then(|| (zero + number * one).round().min(zero.ceil() + one.ceil() - 1.0)),
                false => Some(number),
            };
            let limits = if is_quantised { ": scale the samples to lie between -1 and 1" } else { "" };
            bytes.extend(
                code.and_then(|code| encoding.encode(code))
                    .ok_or_else(|| format!("cannot hold {number}{limits}"))?,
            );
        }
        Ok(Recording { bytes, encoding, channels, is_complex: *scalar == Type::Complex, rate })
    }
}
