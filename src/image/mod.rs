//! The binary image of a program: its code, its pages and its constants, as a core loads them. `docs/hardware.md` has the format.

mod describe;
mod encoding;
mod pack;
pub mod pages;
#[cfg(test)]
pub mod tests;
mod unpack;

use std::collections::BTreeMap;
use std::hash::Hasher;

use fnv::FnvHasher;

pub use encoding::{
    Encoding, Field, OperandFields, Position, SCALE_BITS, Transfer, address_operands, bits_for,
};

use crate::asm::{Constant, MachineRecord, Program};
use crate::diagnostics::{Code, Diagnostic};
use crate::machine::{Machine, PageKind};

/// No text starts so.
pub const MAGIC: [u8; 4] = *b"\x89CDS";
pub const VERSION: u32 = 1;

/// The header's words of 32 bits, in order. The code follows them.
#[derive(Clone, Copy)]
pub enum Header {
    Version = 1,
    Length,
    /// It takes two.
    Fingerprint,
    Bundles = 5,
    Pages,
    Constants,
    NotesAt,
    End,
}

const CHECKSUM_BYTES: usize = 8;

/// Bytes that are whole, and of this version.
pub struct Image {
    bytes: Vec<u8>,
}

impl Header {
    pub fn at(self) -> usize {
        4 * self as usize
    }
}

fn checksum(bytes: &[u8]) -> [u8; CHECKSUM_BYTES] {
    let mut hasher = FnvHasher::default();
    hasher.write(bytes);
    hasher.finish().to_le_bytes()
}

impl Image {
    /// The program must have passed the checker.
    pub fn of(program: &Program, machine: &Machine) -> Result<Image, Diagnostic> {
        let encoding = Encoding::of(machine);
        let mut body = Vec::from_iter(program.bundles.iter().flat_map(|bundle| encoding.pack(bundle)));
        let mut record = |words: &[u32], bytes: &[u8]| {
            body.extend(words.iter().chain([&(bytes.len() as u32)]).flat_map(|word| word.to_le_bytes()));
            body.extend(bytes);
        };
        for (slot, number) in pages::page_slots(machine).into_iter().zip(0..) {
            let Some(page) = program.pages.get(&slot) else { continue };
            let mut bytes = vec![0; pages::page_bits(machine, slot.unit) as usize / 8];
            pages::pack(page, machine.word_bits, &mut bytes);
            let kind = PageKind::ALL.iter().position(|&kind| kind == page.kind()).expect("each is listed");
            record(&[number, kind as u32], &bytes);
        }
        let constants = program.initial_memory();
        constants.iter().for_each(|constant| record(&[constant.address], &constant.bytes));

        let declarations = Program {
            built_for: MachineRecord::of(machine),
            constants: Vec::new(),
            pages: BTreeMap::new(),
            bundles: Vec::new(),
            ..program.clone()
        };
        let (notes, notes_at) = (declarations.to_text(machine), Header::End.at() + body.len());
        let (length, fingerprint) = (notes_at + notes.len() + CHECKSUM_BYTES, machine.fingerprint());
        if u32::try_from(length).is_err() || program.traps.len() > 1 << encoding.control.target.bits {
            return Err(Diagnostic::new(
                Code::DoesNotFit,
                "the program has too many bytes or trap sites for an image",
            ));
        }
        let counts = [program.bundles.len(), program.pages.len(), constants.len(), notes_at]
            .map(|count| (count as u32).to_le_bytes());
        let start = [MAGIC, VERSION.to_le_bytes(), [0; 4]];
        let bytes = [
            start.as_flattened(),
            &fingerprint.to_le_bytes(),
            counts.as_flattened(),
            &body,
            notes.as_bytes(),
        ];
        Ok(Image { bytes: Image::sealed(bytes.concat()) })
    }

    /// With the length in the header, and the checksum at the end.
    pub fn sealed(mut bytes: Vec<u8>) -> Vec<u8> {
        let length = ((bytes.len() + CHECKSUM_BYTES) as u32).to_le_bytes();
        bytes.iter_mut().skip(Header::Length.at()).zip(length).for_each(|(byte, own)| *byte = own);
        bytes.extend(checksum(&bytes));
        bytes
    }

    /// Whether a file starts as an image does, in either form.
    pub fn is_one(bytes: &[u8]) -> bool {
        bytes.starts_with(&MAGIC) || hex_digits(bytes).take(8).eq(hex::encode(MAGIC).bytes())
    }

    /// Takes either form of the file called `name`.
    pub fn read(mut bytes: Vec<u8>, name: &str) -> Result<Image, Diagnostic> {
        let refuse = |reason: &str| Err(invalid(name, reason));
        if !Image::is_one(&bytes) {
            return refuse("is not an image of cdsl's, or has lost its start");
        } else if !bytes.starts_with(&MAGIC) {
            if let Some(line) = bytes
                .split(|&byte| byte == b'\n')
                .position(|line| hex_digits(line).any(|it| !it.is_ascii_hexdigit()))
            {
                return refuse(&format!("is damaged: line {} has text that is not hex digits", line + 1));
            }
            let Ok(decoded) = hex::decode(Vec::from_iter(hex_digits(&bytes))) else {
                return refuse("is cut short or damaged: it has an odd number of hex digits");
            };
            bytes = decoded;
        }
        let (image, length) = (Image { bytes }, |image: &Image| image.bytes.len());
        if length(&image) < Header::End.at() + CHECKSUM_BYTES {
            return refuse(&format!("is cut short: it has only {} bytes", length(&image)));
        }
        let (contents, recorded) = image.bytes.split_at(length(&image) - CHECKSUM_BYTES);
        match (image.word(Header::Version), image.word(Header::Length)) {
            (version, _) if version != VERSION as usize => refuse(&format!(
                "is an image of version {version}, and this cdsl reads only version {VERSION}"
            )),
            (_, whole) if whole > length(&image) => {
                refuse(&format!("is cut short: it has {} of its {whole} bytes", length(&image)))
            }
            (_, whole) if whole < length(&image) => {
                refuse(&format!("is damaged: it has {} bytes, and should have {whole}", length(&image)))
            }
            _ if checksum(contents) != recorded => refuse("is damaged: its checksum is wrong"),
            _ => Ok(image),
        }
    }

    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    pub fn to_hex(&self) -> String {
        hex_lines(&self.bytes)
    }

    /// The declarations, as assembly. They name the machine.
    pub fn notes(&self) -> String {
        let notes = self.bytes.get(self.word(Header::NotesAt)..self.bytes.len() - CHECKSUM_BYTES);
        String::from_utf8_lossy(notes.unwrap_or_default()).into_owned()
    }

    /// Completes the program that the notes declare. `None` unless that gives the very same bytes.
    pub fn decode(&self, mut program: Program, machine: &Machine) -> Option<Program> {
        let (encoding, mut rest) = (Encoding::of(machine), &self.bytes[Header::End.at()..]);
        let code = rest.split_off(..self.word(Header::Bundles).checked_mul(encoding.bundle_bytes())?)?;
        program.bundles = code
            .chunks(encoding.bundle_bytes())
            .map(|bytes| encoding.unpack(bytes))
            .collect::<Option<_>>()?;
        let slots = pages::page_slots(machine);
        for _ in 0..self.word(Header::Pages) {
            let (slot, kind) =
                (*slots.get(next_word(&mut rest)?)?, *PageKind::ALL.get(next_word(&mut rest)?)?);
            let mut bytes = next_bytes(&mut rest)?.to_vec();
            bytes.resize(pages::MOST_BYTES, 0);
            program.pages.insert(slot, pages::unpack(kind, machine.word_bits, &bytes)?);
        }
        let copies = usize::from(program.lanes.count);
        for number in
            0..self.word(Header::Constants).checked_sub(program.lanes.offset_at.map_or(0, |_| copies))?
        {
            let constant =
                Constant { address: next_word(&mut rest)? as u32, bytes: next_bytes(&mut rest)?.to_vec() };
            program.constants.extend((number % copies == 0).then_some(constant));
        }
        (crate::asm::check(&program, machine).is_empty()
            && Image::of(&program, machine).ok()?.bytes == self.bytes)
            .then_some(program)
    }

    fn word(&self, word: Header) -> usize {
        Field { at: 8 * word.at() as u32, bits: 32 }.get(&self.bytes) as usize
    }
}

pub fn invalid(name: &str, reason: &str) -> Diagnostic {
    Diagnostic::new(Code::InvalidImage, format!("`{name}` {reason}"))
        .with_help("write it again with `cdsl build --emit bin`")
}

/// As `$readmemh` reads them into a memory of bytes.
pub fn hex_lines(bytes: &[u8]) -> String {
    let line = |bytes: &[u8]| Vec::from_iter(bytes.chunks(1).map(hex::encode)).join(" ") + "\n";
    bytes.chunks(16).map(line).collect()
}

fn hex_digits(text: &[u8]) -> impl Iterator<Item = u8> {
    let text = text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(text);
    text.iter().filter(|byte| !byte.is_ascii_whitespace()).map(u8::to_ascii_lowercase)
}

fn next_word(rest: &mut &[u8]) -> Option<usize> {
    Some(u32::from_le_bytes(rest.split_off(..4)?.try_into().ok()?) as usize)
}

fn next_bytes<'b>(rest: &mut &'b [u8]) -> Option<&'b [u8]> {
    let length = next_word(rest)?;
    rest.split_off(..length)
}
