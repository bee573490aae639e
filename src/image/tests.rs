use super::{CHECKSUM_BYTES, Header, Image};
use crate::asm::{self, Program};
use crate::diagnostics::{Code, Sources};
use crate::machine::Machine;
use crate::sim;

fn decoded(image: &Image, machine: &Machine) -> Option<Program> {
    let mut sources = Sources::default();
    let notes = sources.add("notes", &image.notes());
    image.decode(asm::parse(&sources, notes, machine).ok()?.0, machine)
}

/// From the image to the same instructions, and through their text to the same bytes.
pub fn round_trip(program: &Program, machine: &Machine) -> Result<(), String> {
    let image = Image::of(program, machine).map_err(|error| error.message)?;
    let back = decoded(&image, machine).ok_or("the image does not decode")?;
    let contents = |program: &Program| {
        let bundles = program.bundles.iter().map(|bundle| {
            let mut instructions =
                Vec::from_iter(bundle.instructions.iter().map(|it| (it.cluster, it.to_text(machine))));
            instructions.sort();
            (instructions, bundle.control.clone())
        });
        (Vec::from_iter(bundles), program.pages.clone(), program.initial_memory())
    };
    if contents(&back) != contents(program) {
        return Err("the image decodes to another program".to_owned());
    }
    let mut sources = Sources::default();
    let text = sources.add("text", &back.to_text(machine));
    let (again, _) = asm::assemble(&sources, text, machine).map_err(|errors| errors[0].message.clone())?;
    if Image::of(&again, machine).is_ok_and(|it| it.bytes == image.bytes) {
        Ok(())
    } else {
        Err("its text gives other bytes".to_owned())
    }
}

const PROGRAM: &str = "
.result u32 at 0
.data 4 [1, 2, 3, 4]
.page A.modadd.1 = modulus 7
.trap 0 assert
    { A: LOAD32 A.drf.0 = [4] }
    { A: MODADD A.drf.1 = A.drf.0, 5 page 1 | trap 0 if A.drf.0 eq 0 }
    { A: STORE32 [0] = A.drf.1 | halt }
";

fn sample() -> (Machine, Image) {
    let machine = Machine::for_test("crypto4", &[]);
    let image = Image::of(&asm::tests::assemble(&machine, PROGRAM).unwrap(), &machine).unwrap();
    (machine, image)
}

#[test]
fn every_cut_and_every_flip_is_refused() {
    let (_, image) = sample();
    let is_refused =
        |bytes: Vec<u8>| Image::read(bytes, "x").is_err_and(|error| error.code == Code::InvalidImage);
    assert!((0..image.bytes.len()).all(|length| is_refused(image.bytes[..length].to_vec())));
    for bit in 0..8 * image.bytes.len() {
        let mut bytes = image.bytes.clone();
        bytes[bit / 8] ^= 1 << (bit % 8);
        assert!(is_refused(bytes), "bit {bit}");
    }
    let untidy = format!("\u{feff}{}", image.to_hex().to_uppercase().replace('\n', "\r\n").trim_end());
    assert_eq!(Image::read(untidy.into(), "x").unwrap().bytes, image.bytes);
}

/// A checksum is no proof that cdsl wrote the image.
#[test]
fn whatever_decodes_can_run() {
    let ((machine, image), mut valid) = (sample(), 0);
    for bit in 8 * Header::Bundles.at()..8 * image.word(Header::NotesAt) {
        let mut bytes = image.bytes[..image.bytes.len() - CHECKSUM_BYTES].to_vec();
        bytes[bit / 8] ^= 1 << (bit % 8);
        if let Some(program) = decoded(&Image::read(Image::sealed(bytes), "x").unwrap(), &machine) {
            _ = sim::run(&program, &machine, &[], 100, None);
            valid += 1;
        }
    }
    assert!((100..400).contains(&valid), "{valid}");
}
