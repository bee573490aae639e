//! The path of a sample file, and the format that its ending and its prefix choose.

use std::path::Path;

use super::recording::Encoding;
use crate::data::Type;
use crate::diagnostics::{Code, Diagnostic};

/// Formats for data that we do not write. Raw bytes under such a name would be a broken file.
const DATA_ENDINGS: &str = "\
    mat npz h5 hdf hdf5 nc fits tdms lvm pkl pickle pt pth safetensors onnx rds rda rdata sav dta jld2 \
    xls xlsx xlsm xlsb ods numbers parquet feather arrow orc avro sqlite db arff mtx \
    json jsonl ndjson xml yaml yml toml cbor msgpack hex ihex srec mem coe mif vcd \
    w64 flac mp3 ogg opus aif aiff au caf m4a aac png jpg jpeg gif bmp tif tiff webp pgm ppm svg";
/// These hold no numbers either, but the bytes that a kernel has decrypted may well be such a file.
const DOCUMENT_ENDINGS: &str =
    "pdf doc docx odt rtf html htm md tex c h cpp py m r jl rs cdsl s zip gz bz2 xz zst 7z rar tar tgz";

/// What follows the `@` of an argument, or the `=` of `--save`.
#[derive(Clone, Copy)]
pub struct Location<'a> {
    pub path: &'a str,
    stated: Option<Stated>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Stated {
    Bytes,
    Numbers(Option<Radix>),
}

/// That of integers without a prefix.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Radix {
    Decimal,
    Hex,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Format {
    Raw,
    /// With what parts the cells that we write.
    Table(&'static str),
    Npy,
    Recording(Container),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Container {
    Wav,
    /// A `.sigmf-meta` file beside a `.sigmf-data` file.
    SigmfPair,
    SigmfArchive,
    /// I and Q in turn, with no header.
    Iq(Encoding),
}

impl Location<'_> {
    pub fn parse(text: &str) -> Location<'_> {
        let (stated, path) = match text.split_once(':') {
            Some(("bytes", path)) => (Stated::Bytes, path),
            Some(("numbers", path)) => (Stated::Numbers(None), path),
            Some(("dec", path)) => (Stated::Numbers(Some(Radix::Decimal)), path),
            Some(("hex", path)) => (Stated::Numbers(Some(Radix::Hex)), path),
            _ => return Location { path: text, stated: None },
        };
        Location { path, stated: Some(stated) }
    }

    pub(super) fn radix(self) -> Option<Radix> {
        if let Some(Stated::Numbers(radix)) = self.stated { radix } else { None }
    }

    /// Whether its ending, in any case, is one of the words of `endings`.
    pub(super) fn ends_in(self, endings: &str) -> bool {
        let ending = Path::new(self.path).extension().unwrap_or_default();
        endings.split(' ').any(|known| ending.eq_ignore_ascii_case(known))
    }

    pub(super) fn is_foreign(self) -> bool {
        self.ends_in(DATA_ENDINGS) || self.ends_in(DOCUMENT_ENDINGS)
    }

    /// The format of an ending that always stands for numbers.
    fn numeric(self) -> Option<Format> {
        let formats = [("npy", Format::Npy), ("csv", Format::Table(",")), ("tsv", Format::Table("\t"))];
        formats.into_iter().find(|(ending, _)| self.ends_in(ending)).map(|(_, format)| format)
    }

    fn container(self) -> Option<Container> {
        let containers = [
            ("wav wave", Container::Wav),
            ("sigmf-meta sigmf-data", Container::SigmfPair),
            ("sigmf", Container::SigmfArchive),
            ("cf32", Container::Iq(Encoding::Float(4))),
            ("cs16", Container::Iq(Encoding::Signed(2))),
            ("cs8", Container::Iq(Encoding::Signed(1))),
            ("cu8", Container::Iq(Encoding::Balanced)),
        ];
        containers.into_iter().find(|(endings, _)| self.ends_in(endings)).map(|(_, container)| container)
    }

    /// The files that it stands for, when a value of this type is read or saved.
    pub fn paths(self, ty: &Type) -> Vec<String> {
        match self.format_to_save(ty) {
            Ok(Format::Recording(Container::SigmfPair)) => self.sigmf_pair().into(),
            _ => vec![self.path.to_owned()],
        }
    }

    /// The metadata, and the dataset.
    pub(super) fn sigmf_pair(self) -> [String; 2] {
        ["sigmf-meta", "sigmf-data"].map(|ending| match self.ends_in(ending) {
            true => self.path.to_owned(),
            false => Path::new(self.path).with_extension(ending).to_string_lossy().into_owned(),
        })
    }

    /// `None` if bytes are wanted from a file of numbers: either may be meant.
    pub(super) fn format_to_read(self, is_bytes: bool) -> Option<Format> {
        match (self.stated, self.numeric()) {
            (Some(Stated::Bytes), _) => Some(Format::Raw),
            (None, Some(_)) if is_bytes => None,
            (None, None) if is_bytes || self.ends_in("bin raw") => Some(Format::Raw),
            _ if let Some(container) = self.container() => Some(Format::Recording(container)),
            (_, numeric) => Some(numeric.unwrap_or(Format::Table(" "))),
        }
    }

    pub(super) fn format_to_save(self, ty: &Type) -> Result<Format, Diagnostic> {
        let (path, is_bytes) = (self.path, ty.bits().is_none() && *ty.innermost() == Type::BYTE);
        let refuse = |message, help| Err(Diagnostic::new(Code::WrongUsage, message).with_help(help));
        match self.stated {
            Some(Stated::Bytes) => Ok(Format::Raw),
            Some(Stated::Numbers(Some(_))) => refuse(
                "`dec:` and `hex:` are for files that are read".to_owned(),
                format!("to save a table, write `numbers:{path}`"),
            ),
            None if is_bytes && self.ends_in("wav wave sigmf") => refuse(
                format!("these bytes may be the samples of `{path}`, or the whole file"),
                format!("write `numbers:{path}`, or `bytes:{path}`"),
            ),
            _ if let Some(container) = self.container().filter(|_| !is_bytes || self.stated.is_some()) => {
                Ok(Format::Recording(container))
            }
            _ if self.ends_in(DATA_ENDINGS) || !is_bytes && self.is_foreign() => refuse(
                format!("`{path}` is named for a format that cdsl does not write"),
                format!(
                    "save as `.csv`, `.tsv`, `.txt`, `.npy`, `.wav` or `.bin`, or write `bytes:{path}` for raw bytes"
                ),
            ),
            None if is_bytes || !self.ends_in("txt") => Ok(self.numeric().unwrap_or(Format::Raw)),
            _ => Ok(self.numeric().unwrap_or(Format::Table(" "))),
        }
    }
}
