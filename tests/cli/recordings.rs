//! WAV, SigMF and raw IQ files, laid out here from their specifications; and plots.

use serde_json::{Value, json};

use crate::Folder;

const KERNELS: &str = "#![target(interp)]
pub fn reals(x: &mut [f32]) {}
pub fn iq(x: &mut [complex]) {}
pub fn codes(x: &mut [i16]) {}
pub fn frames(x: &mut [[f32; 2]]) {}
pub fn halve(x: &[f32]) -> [f32; 2] { [x[0], x[2]] }
";

fn folder() -> Folder {
    Folder::with(&[("k.cdsl", KERNELS)])
}

fn chunk(id: &[u8], body: &[u8]) -> Vec<u8> {
    [id, &(body.len() as u32).to_le_bytes(), body, &[0][..body.len() % 2]].concat()
}

/// At 8,000 Hz, with a chunk of odd length before the samples. Format 0xfffe holds PCM.
fn wav(format: u16, channels: u16, bits: u16, samples: &[u8]) -> Vec<u8> {
    let frame = channels * bits / 8;
    let mut header = vec![format, channels, 8000, 0, 8000 * frame, 0, frame, bits];
    if format == 0xfffe {
        header.extend([22, bits, 0, 0, 1, 0, 0, 0x10, 0x80, 0xaa00, 0x3800, 0x719b]);
    }
    let header = Vec::from_iter(header.into_iter().flat_map(u16::to_le_bytes));
    chunk(
        b"RIFF",
        &[&b"WAVE"[..], &chunk(b"fmt ", &header), &chunk(b"LIST", b"odd"), &chunk(b"data", samples)].concat(),
    )
}

fn read(folder: &Folder, kernel: &str, file: &str) -> Value {
    folder.json(&format!("run k.cdsl --entry {kernel} x=@{file}"))["outputs"]["x"].take()
}

#[track_caller]
fn assert_refused(folder: &Folder, line: &str, words: [&str; 2]) {
    let outcome = folder.run(&format!("run k.cdsl --entry {line}"));
    assert!(
        matches!(outcome.status, 1 | 2) && words.iter().all(|it| outcome.errors.contains(it)),
        "{line}\n{}",
        outcome.errors
    );
}

#[test]
fn every_encoding_of_wav_gives_the_same_levels() {
    let mut piped = wav(1, 1, 16, &[0, 0x40, 0, 0x80]);
    let length = piped.len();
    [4, length - 8].into_iter().for_each(|at| piped[at..at + 4].fill(0xff));
    for file in [
        wav(1, 1, 8, &[0xc0, 0]),
        wav(1, 1, 16, &[0, 0x40, 0, 0x80]),
        wav(0xfffe, 1, 24, &[0, 0, 0x40, 0, 0, 0x80]),
        wav(1, 1, 32, &[0, 0, 0, 0x40, 0, 0, 0, 0x80]),
        wav(3, 1, 32, [0.5f32, -1.0].map(f32::to_le_bytes).as_flattened()),
        wav(3, 1, 64, [0.5f64, -1.0].map(f64::to_le_bytes).as_flattened()),
        piped,
    ] {
        let folder = folder();
        folder.write("a.WAV", file);
        assert_eq!(read(&folder, "reals", "a.WAV"), json!([0.5, -1.0]));
    }
}

#[test]
fn stereo_is_iq_or_frames_and_never_one_channel() {
    let folder = folder();
    folder.write("a.wav", wav(1, 2, 8, &[0xc0, 0, 0x80, 0x60]));
    for kernel in ["iq", "frames"] {
        assert_eq!(read(&folder, kernel, "a.wav"), json!([[0.5, -1.0], [0.0, -0.25]]));
    }
    assert_refused(&folder, "reals x=@a.wav", ["a.wav", "2 channels"]);
}

#[test]
fn raw_iq_has_the_scale_of_its_ending() {
    let folder = folder();
    for (file, bytes, expected) in [
        ("a.cf32", [0.5f32, -1.0].map(f32::to_le_bytes).as_flattened(), [0.5, -1.0]),
        ("a.cs16", &[0, 0x40, 0, 0x80], [0.5, -1.0]),
        ("a.cs8", &[0x40, 0x80], [0.5, -1.0]),
        ("a.cu8", &[255, 0], [1.0, -1.0]),
    ] {
        folder.write(file, bytes);
        assert_eq!(read(&folder, "iq", file), json!([expected]));
        folder.json(&format!("run k.cdsl --entry iq x=@{file} --save x=saved-{file}"));
        assert_eq!(std::fs::read(folder.path(&format!("saved-{file}"))).unwrap(), bytes);
        folder.write(file, &bytes[1..]);
        assert_refused(&folder, &format!("iq x=@{file}"), [file, "cut short"]);
    }
    assert_refused(&folder, "iq x=[1.5] --save x=loud.cs16", ["loud.cs16", "between -1 and 1"]);
}

#[test]
fn sigmf_follows_its_metadata() {
    let folder = folder();
    let captures = json!([{ "core:sample_start": 0 }, { "core:sample_start": 1, "core:header_bytes": 1 }]);
    let global =
        json!({ "core:datatype": "ci16_be", "core:version": "1.0.0", "core:sample_rate": 2.4e6, "x:y": 1 });
    folder.write(
        "a.sigmf-meta",
        json!({ "global": global, "captures": captures, "annotations": [] }).to_string(),
    );
    folder.write("a.sigmf-data", [0x40, 0, 0x80, 0, 0xee, 0, 0, 0x20, 0]);
    let expected = json!([[0.5, -1.0], [0.0, 0.25]]);
    assert_eq!(read(&folder, "iq", "a.sigmf-data"), expected);

    folder.json("run k.cdsl --entry iq x=@a.sigmf-meta --save x=b.sigmf-data");
    let saved: Value = serde_json::from_str(&folder.read("b.sigmf-meta")).unwrap();
    assert_eq!(saved["global"]["core:datatype"], "cf32_le");
    assert_eq!(saved["global"]["core:sample_rate"], 2.4e6);
    assert_eq!(read(&folder, "iq", "b.sigmf-meta"), expected);
    folder.write("b.sigmf-data", [0; 16]);
    assert_refused(&folder, "iq x=@b.sigmf-meta", ["b.sigmf-meta", "core:sha512"]);
}

#[test]
fn what_is_saved_is_read_back_and_no_cut_of_it_is() {
    let folder = folder();
    for (kernel, value) in [("reals", "[0.25,-3.0]"), ("iq", "[1j,2]"), ("codes", "[-32768,7]")] {
        for file in ["a.wav", "a.sigmf"] {
            let run =
                folder.json(&format!("run k.cdsl --entry {kernel} x={value} --save x={file} --rate 2.4e6"));
            assert_eq!(read(&folder, kernel, file), run["outputs"]["x"]);
        }
    }
    // An archive ends in blocks of zeros, which hold nothing.
    for (file, step) in [("a.wav", 5), ("a.sigmf", 219)] {
        let whole = std::fs::read(folder.path(file)).unwrap();
        for length in (0..whole.iter().rposition(|&byte| byte != 0).unwrap()).rev().step_by(step) {
            folder.write(file, &whole[..length]);
            assert_refused(&folder, &format!("codes x=@{file}"), [file, "E0906"]);
        }
    }
    folder.write("unfinished.wav", [wav(1, 1, 8, &[]), vec![1; 6]].concat());
    assert_refused(&folder, "reals x=@unfinished.wav", ["unfinished.wav", "never finished"]);
    folder.write("law.wav", wav(7, 1, 8, &[0]));
    assert_refused(&folder, "reals x=@law.wav", ["law.wav", "only PCM and floats"]);
}

#[test]
fn a_saved_rate_follows_the_input() {
    let folder = folder();
    folder.write("a.wav", wav(1, 1, 8, &[0; 4]));
    for (options, rate) in [("x=@a.wav", 4000), ("x=@a.wav --rate 44100", 44100), ("x=[0;4]", 48000)] {
        folder.json(&format!("run k.cdsl --entry halve {options} --save return=b.wav"));
        assert_eq!(hound::WavReader::open(folder.path("b.wav")).unwrap().spec().sample_rate, rate);
    }
}

#[test]
fn a_plot_has_decibels_for_complex_and_keeps_a_lone_peak() {
    let folder = folder();
    folder.json("run k.cdsl --entry iq x=[1,10j,100] --plot x=a.svg");
    insta::assert_snapshot!(folder.read("a.svg").replace("><", ">\n<"));

    folder.write("peak.txt", format!("{0}1\n{0}", "0\n".repeat(20_000)));
    folder.json("run k.cdsl --entry reals x=@peak.txt --plot x=b.svg");
    let chart = folder.read("b.svg");
    assert!(chart.contains("L480.0 52.4") && chart.len() < 40_000, "{chart}");
    assert_refused(&folder, "reals x=[1] --plot x=b.png", ["b.png", ".svg"]);
}
