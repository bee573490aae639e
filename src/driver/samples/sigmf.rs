//! SigMF recordings: metadata beside a dataset, or both in an archive. An error completes a sentence that starts with the
//! file's name.

use std::io::{self, Read};
use std::path::Path;

use sha2::{Digest, Sha512};
use sigmf::datatype::{ByteType, ComponentType, Endianness};
use sigmf::meta::Metadata;

use super::recording::{Encoding, Recording};
use super::{Location, Open};
use crate::diagnostics::Diagnostic;

const VERSION: &str = "1.2.0";

fn metadata(contents: &[u8]) -> Result<Metadata, String> {
    Metadata::from_slice(contents.strip_prefix("\u{feff}".as_bytes()).unwrap_or(contents))
        .map_err(|error| format!("has metadata that is not SigMF: {error}"))
}

pub fn read_pair(open: Open, location: Location) -> Result<Result<Recording, String>, Diagnostic> {
    let [meta, data] = location.sigmf_pair();
    let metadata = match metadata(&open(&meta)?) {
        Ok(metadata) => metadata,
        Err(reason) => return Ok(Err(reason)),
    };
    let dataset = match &metadata.global().dataset {
        Some(name) if Path::new(name).file_name() != Some(name.as_ref()) => {
            return Ok(Err(format!("names the dataset `{name}`, which is not a file beside it")));
        }
        Some(name) => Path::new(&meta).with_file_name(name).to_string_lossy().into_owned(),
        None => data,
    };
    Ok(recording(&metadata, &open(&dataset)?))
}

pub fn read_archive(contents: &[u8]) -> Result<Recording, String> {
    let mut files = [("sigmf-meta", Vec::new()), ("sigmf-data", Vec::new())];
    let unpacked = tar::Archive::new(contents).entries().and_then(|entries| {
        for entry in entries {
            let (mut entry, mut bytes) = (entry?, Vec::new());
            let path = entry.path()?.into_owned();
            // macOS adds a hidden twin of each file.
            let is_shown = path.file_name().is_some_and(|name| !name.as_encoded_bytes().starts_with(b"._"));
            let kind =
                files.iter_mut().find(|(ending, _)| path.extension().is_some_and(|own| own == *ending));
            if let Some((_, found)) = kind.filter(|_| is_shown && entry.header().entry_type().is_file()) {
                if entry.read_to_end(&mut bytes)? as u64 != entry.size() {
                    return Err(io::ErrorKind::UnexpectedEof.into());
                }
                found.push(bytes);
            }
        }
        Ok(())
    });
    unpacked.map_err(|error| format!("is cut short, or is not a tar archive: {}", error.kind()))?;
    match (&files[0].1[..], &files[1].1[..]) {
        ([meta], [data]) => recording(&metadata(meta)?, data),
        (metas, datasets) => Err(format!(
            "has {} metadata files and {} datasets, and one of each is wanted",
            metas.len(),
            datasets.len()
        )),
    }
}

fn recording(metadata: &Metadata, dataset: &[u8]) -> Result<Recording, String> {
    let (global, datatype) = (metadata.global(), &metadata.global().datatype);
    if global
        .get_sha512()
        .is_some_and(|hash| !hash.eq_ignore_ascii_case(&hex::encode(Sha512::digest(dataset))))
    {
        return Err(
            "is cut or damaged: its dataset does not have the `core:sha512` of its metadata".to_owned()
        );
    }
    let size = datatype.component_bytes();
    let encoding = match (datatype.get_dtype(), datatype.get_byte()) {
        (Some(ComponentType::F32 | ComponentType::F64), _) => Encoding::Float(size),
        (Some(ComponentType::I16 | ComponentType::I32), _) | (_, Some(ByteType::I8)) => {
            Encoding::Signed(size)
        }
        _ => Encoding::Unsigned(size),
    };
    let channels = global.num_channels.unwrap_or(1) as usize;
    if channels == 0 {
        return Err("is damaged: its `core:num_channels` is 0".to_owned());
    }
    let frame = channels.saturating_mul(datatype.bytes_per_channel_sample());
    let mut bytes = samples(metadata, dataset, frame)
        .ok_or("is cut short: its metadata speaks of more than its dataset has")?;
    if datatype.get_endian() == Some(Endianness::BE) {
        bytes.chunks_mut(size).for_each(<[u8]>::reverse);
    }
    Ok(Recording {
        bytes,
        encoding,
        channels,
        is_complex: datatype.is_complex(),
        rate: global.sample_rate.filter(|rate| *rate > 0.0),
    })
}

/// The dataset without the header of each capture, and without its trailer.
fn samples(metadata: &Metadata, dataset: &[u8], frame: usize) -> Option<Vec<u8>> {
    let global = metadata.global();
    let (mut rest, mut bytes) =
        (&dataset[..dataset.len().checked_sub(global.trailing_bytes.unwrap_or(0) as usize)?], Vec::new());
    for capture in metadata.captures() {
        let start = capture.sample_start.saturating_sub(global.offset.unwrap_or(0)) as usize;
        bytes.extend(rest.split_off(..start.checked_mul(frame)?.saturating_sub(bytes.len()))?);
        rest.split_off(..capture.header_bytes.unwrap_or(0) as usize)?;
    }
    bytes.extend(rest);
    Some(bytes)
}

/// The metadata, and the dataset.
pub fn write_pair(recording: Recording) -> Result<[Vec<u8>; 2], String> {
    let (domain, size) = (if recording.is_complex { 'c' } else { 'r' }, recording.encoding.size());
    let kind = match recording.encoding {
        Encoding::Float(_) => 'f',
        Encoding::Signed(_) => 'i',
        Encoding::Unsigned(_) | Encoding::Balanced => 'u',
    };
    let mut global = serde_json::json!({
        "core:datatype": format!("{domain}{kind}{}{}", 8 * size, if size > 1 { "_le" } else { "" }),
        "core:version": VERSION,
        "core:num_channels": recording.channels,
        "core:sha512": hex::encode(Sha512::digest(&recording.bytes)),
    });
    recording.rate.inspect(|rate| global["core:sample_rate"] = (*rate).into());
    let whole =
        serde_json::json!({ "global": global, "captures": [{ "core:sample_start": 0 }], "annotations": [] });
    if recording.channels == 0 {
        return Err("needs at least one channel".to_owned());
    }
    Ok([format!("{whole:#}\n").into_bytes(), recording.bytes])
}

pub fn write_archive(recording: Recording, path: &str) -> Result<Vec<u8>, String> {
    let (name, mut archive) =
        (Path::new(path).file_stem().unwrap_or_default().to_string_lossy(), tar::Builder::new(Vec::new()));
    let unwritable = |error: io::Error| format!("cannot be written: {error}");
    for (ending, contents) in ["sigmf-meta", "sigmf-data"].into_iter().zip(write_pair(recording)?) {
        let mut header = tar::Header::new_ustar();
        header.set_size(contents.len() as u64);
        header.set_mode(0o644);
        archive
            .append_data(&mut header, format!("{name}/{name}.{ending}"), &contents[..])
            .map_err(unwritable)?;
    }
    archive.into_inner().map_err(unwritable)
}
