//! What `scripts/fuzz.sh` drives: each reader of users' text, and the first use of what it has read.

use crate::backend::{Options, Scheduler};
use crate::data::{Parameter, Value};
use crate::diagnostics::{Code, Colour, Sources};
use crate::driver::arguments::{self, Surroundings};
use crate::driver::samples::Location;
use crate::driver::slot::Slot;
use crate::driver::vectors::{self, Mapping, Outcome, Selection};
use crate::driver::{self, Errors, Executable, Target, plot, samples};
use crate::front::NoFiles;
use crate::front::Program;
use crate::image::Image;
use crate::ir::Module;
use crate::machine::Machine;

const MOST_CYCLES: u64 = 2000;

/// A parameter of each kind that values are read for.
const VALUES: &str = "
struct Pair { a: u5, b: [i8; 2] }
pub fn f(bytes: &[u8], block: [u8; 4], word: u163, signed: i16, real: f32, wide: f64, z: complex,
    zs: &[complex], rows: &[[f32; 2]], words: &[u32], flags: [bool; 3], pair: Pair, tuple: (u1, f32)) {}";

const CIPHER: &str = "
pub fn f(key: u32, iv: [u8; 2], data: &mut [u8]) -> (u12, bool) {
    for i in 0..data.len() { data[i] ^= iv[i & 1]; }
    (key as u12, key != 0)
}";

/// Whether the input is valid. It panics only by a fault of the compiler.
pub fn read(reader: &str, bytes: &[u8]) -> bool {
    let work = || {
        let (sources, text) = (&mut Sources::default(), &String::from_utf8_lossy(bytes));
        let outcome = match reader {
            "source" => source(text, sources),
            "assembly" => assembly(text, sources),
            "image" => image(bytes, sources),
            "machine" => machine(text, sources),
            "value" => value(bytes, sources),
            "vectors" => known_answers(text, sources),
            _ => panic!("there is no reader `{reader}`"),
        };
        for error in outcome.as_ref().err().into_iter().flat_map(|Errors(errors)| errors) {
            assert_ne!(error.code, Code::CompilerFault, "{}", error.render(sources, Colour::Off));
            assert!(!error.render(sources, Colour::Off).is_empty() && !error.to_json(sources).is_empty());
        }
        outcome.is_ok()
    };
    driver::on_deep_stack(work).unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}

fn kernel(text: &str, sources: &mut Sources) -> Result<(Module, Program), Errors> {
    let (program, diagnostics) = Program::check(sources.add("source", text), sources, &NoFiles);
    let program = program.ok_or(Errors(diagnostics))?;
    let name = program.kernels().first().map(|kernel| kernel.name.as_str());
    Ok((program.kernel(name)?, program))
}

fn compile(module: Module, target: &Target, sources: &Sources) -> Result<Executable, Errors> {
    let options = Options { scheduler: Scheduler::Unified, ..Options::default() };
    Ok(Executable::compile(module, target, &options, sources)?)
}

fn source(text: &str, sources: &mut Sources) -> Result<(), Errors> {
    let (module, _) = kernel(text, sources)?;
    let target = Target::named(if text.contains("f32") { "dsp4" } else { "crypto4" }, &[], sources)?;
    compile(module, &target, sources).map(drop)
}

fn assembly(text: &str, sources: &mut Sources) -> Result<(), Errors> {
    let file = sources.add("assembly", text);
    let (record, _) = crate::asm::parse_record(sources, file)?;
    let machine = driver::shipped_machine(&record.name, &record.overrides, sources)?;
    let executable = Executable::assemble(file, &machine, sources)?;
    let scope = &mut Program::for_signature(executable.signature(), sources);
    let mut surroundings = Surroundings::new(scope, sources, |_| Ok(Vec::new()));
    let argument = |parameter: &Parameter| match parameter.mode.is_slice() {
        true => arguments::value("random:3", parameter, &mut surroundings),
        false => Ok(Value::zero(parameter.ty.clone())),
    };
    let arguments: Vec<_> =
        executable.signature().parameters.iter().map(argument).collect::<Result<_, _>>()?;
    executable.run(&arguments, MOST_CYCLES, Some(&mut |_| {}), sources)?.to_json();
    Ok(())
}

/// The length and the checksum are made right, or nothing would get past them.
fn image(bytes: &[u8], sources: &mut Sources) -> Result<(), Errors> {
    let image = Image::read(Image::sealed(bytes.to_vec()), "image")?;
    let notes = sources.add("notes", &image.notes());
    let (record, _) = crate::asm::parse_record(sources, notes)?;
    let machine = driver::shipped_machine(&record.name, &record.overrides, sources)?;
    let program = image.decode(crate::asm::parse(sources, notes, &machine)?.0, &machine);
    assembly(&program.ok_or(Errors(Vec::new()))?.to_text(&machine), sources)
}

fn machine(text: &str, sources: &mut Sources) -> Result<(), Errors> {
    let file = sources.add("machine", text);
    let target = Target::Machine(Box::new(Machine::load(sources, file, &[])?));
    _ = crate::rtl::Core::of(target.machine("a core")?).files();
    compile(kernel(CIPHER, sources)?.0, &target, sources).map(drop)
}

/// The first byte picks a parameter, and the second whether the rest is an argument or a kind of file.
fn value(bytes: &[u8], sources: &mut Sources) -> Result<(), Errors> {
    let [parameter, kind, rest @ ..] = bytes else { return Err(Errors(Vec::new())) };
    let (module, mut program) = kernel(VALUES, sources)?;
    let parameters = &module.signature.parameters;
    let parameter = &parameters[usize::from(*parameter) % parameters.len()];
    let paths = [
        "x.txt",
        "x.csv",
        "x.npy",
        "x.bin",
        "hex:x.txt",
        "x.wav",
        "x.sigmf-meta",
        "x.sigmf",
        "x.cf32",
        "x.cs16",
        "x.cs8",
        "x.cu8",
    ];
    // A SigMF dataset follows its metadata, after a zero byte.
    let open = |path: &str| {
        let part = path
            .contains("sigmf-")
            .then(|| rest.splitn(2, |byte| *byte == 0).nth(usize::from(path.ends_with("data"))));
        Ok(part.unwrap_or(Some(rest)).unwrap_or_default().to_vec())
    };
    let value = match paths.get(usize::from(kind % 16)) {
        Some(path) => samples::read(&open, Location::parse(path), &Slot::of(parameter))?.0,
        None => {
            let mut surroundings = Surroundings::new(&mut program, sources, |_| Ok(Vec::new()));
            arguments::value(&String::from_utf8_lossy(rest), parameter, &mut surroundings)?
        }
    };
    for path in ["x.csv", "x.wav", "x.sigmf", "x.cs16"] {
        _ = samples::write(&value, Location::parse(path), None);
    }
    if plot::check(&value.ty, "x", "x.svg").is_ok() {
        assert!(!plot::svg(&value, "x").contains("NaN"));
    }
    Ok(())
}

fn known_answers(text: &str, sources: &mut Sources) -> Result<(), Errors> {
    // An ACVP prompt's expected results follow it, after a zero byte.
    let mut files = Vec::from_iter(text.splitn(2, '\0').map(|text| sources.add("vectors", text))).into_iter();
    let records =
        vectors::records(sources, files.next().unwrap_or_default(), files.next(), &Selection::default())?;
    let (module, mut program) = kernel(CIPHER, sources)?;
    let mut surroundings = Surroundings::new(&mut program, sources, |_| Ok(Vec::new()));
    let fields = [("data", if text.contains("stream") { "stream" } else { "PT:CT" })];
    let mapping = Mapping::new(&module.signature, &fields, &records, &mut surroundings)?;
    let executable = Executable::Interpreted(module);
    for test in mapping.tests(&records)? {
        let run = |arguments: &[_]| executable.run(arguments, MOST_CYCLES, None, sources);
        if let Outcome::Failed(failure) = mapping.judge(&test, run)? {
            return Err(failure.into());
        }
    }
    Ok(())
}

#[test]
fn each_reader_takes_a_good_input_and_refuses_a_bad_one() {
    let good: [(_, &[u8]); 5] = [
        ("source", CIPHER.as_bytes()),
        ("assembly", include_bytes!("../examples/checksum.s")),
        ("machine", include_bytes!("../machines/ecc4.toml")),
        ("value", b"\x07\x011.0,2\n3,4\n"),
        ("vectors", b"KEY = 01\nIV = 0102\nPT = 00\nCT = 01\n"),
    ];
    for (reader, bytes) in good {
        assert!(read(reader, bytes), "{reader}");
        assert!(!read(reader, &[bytes, b"]]"].concat()), "{reader}");
    }
}
