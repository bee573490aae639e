//! The C output on this processor: what `protect` costs, and what flips in its registers do.

use std::fs;
use std::path::{Path, PathBuf};

use crate::tools::{ROOT, cdsl, command, geometric_mean, output, table, text};

const FLIPS: u32 = 15_000;

struct Workload {
    name: &'static str,
    kernel: &'static str,
    /// In C, with `in`, `out`, and `SPARE` for what a protected slice adds.
    call: &'static str,
    takes_floats: bool,
    bytes_in_place: usize,
}

const fn on_bytes(
    name: &'static str,
    kernel: &'static str,
    call: &'static str,
    bytes_in_place: usize,
) -> Workload {
    Workload { name, kernel, call, takes_floats: false, bytes_in_place }
}

const fn on_floats(name: &'static str, kernel: &'static str, call: &'static str) -> Workload {
    Workload { name, kernel, call, takes_floats: true, bytes_in_place: 0 }
}

const PROTECTED: [Workload; 7] = [
    on_bytes("SHA-256", "std::sha256 --entry hash", "cdsl_sha256_hash(in, 1024, out)", 0),
    on_bytes("CRC", "benches/programs/crc32.cdsl", "cdsl_crc32_crc32(in, 1024, out)", 0),
    on_bytes("Quicksort", "benches/programs/qsort.cdsl", "cdsl_qsort_sort(out, 256 SPARE)", 1024),
    on_floats("Degrees", "examples/protection/degrees.cdsl", "cdsl_degrees_degrees(in, out)"),
    on_floats("FFT", "examples/protection/fft64.cdsl", "cdsl_fft64_fft(in, out)"),
    on_floats(
        "Convolution",
        "examples/protection/convolution.cdsl",
        "cdsl_convolution_convolve(in, (float *)in + 256, out)",
    ),
    on_floats(
        "Matrix product",
        "benches/programs/matmul.cdsl",
        "cdsl_matmul_matmul(in, (float *)in + 256, out)",
    ),
];

const PLAIN: &str = "none";
const LANES: &str = "all";
const EDDI: &str = "all --protect-scheme eddi";

/// A C file that defines one form of a workload, as the function `FORM`.
fn form(before: &str, call: &str) -> String {
    format!("{before}\nint FORM(const void *in, void *out, void *spare) {{\n    return {call};\n}}\n")
}

impl Workload {
    fn ours(&self, protection: &str) -> String {
        let code = text(&mut cdsl(&format!("build {} --emit c --protect {protection}", self.kernel)));
        let (symbol, _) = self.call.split_once('(').expect("it is a call");
        let call = self.call.replace("SPARE", if code.contains("_spare") { ", spare" } else { "" });
        form(&format!("#define CDSL_PORTABLE\n#define {symbol} KERNEL\n{code}"), &call)
    }

    /// Builds the forms with the compiler, and gives what links them to a driver.
    fn build(&self, compiler: &str, forms: &[String], folder: &Path) -> Vec<PathBuf> {
        let names: Vec<String> = (0..forms.len()).map(|number| format!("form{number}")).collect();
        let list = format!(
            "#include \"{ROOT}/benches/native/workload.h\"\nForm {0};\nForm *const forms[] = {{{0}}};\n\
             const int form_count = {1}, takes_floats = {2};\nconst size_t bytes_in_place = {3};\n",
            names.join(", "),
            forms.len(),
            u8::from(self.takes_floats),
            self.bytes_in_place
        );
        let files = names.iter().map(String::as_str).zip(forms).chain([("list", &list)]);
        let objects = files.map(|(name, code)| {
            let (source, object) = (folder.join(format!("{name}.c")), folder.join(format!("{name}.o")));
            fs::write(&source, code).expect("the folder can be written");
            let flags = ["-O2", "-c", &format!("-DFORM={name}"), &format!("-DKERNEL={name}_kernel")];
            output(command(compiler, &flags).arg(source).arg("-o").arg(&object));
            object
        });
        objects.collect()
    }
}

/// The numbers that a driver of `benches/native` prints.
fn drive(driver: &str, linked: &[PathBuf], arguments: &[&str], folder: &Path) -> Vec<f64> {
    let program = folder.join(driver);
    output(
        command("gcc", &["-O2", &format!("benches/native/{driver}.c")])
            .args(linked)
            .args(["-lm", "-o"])
            .arg(&program),
    );
    let printed = text(&mut command(&program.to_string_lossy(), arguments));
    printed.split_whitespace().map(|number| number.parse().expect("it prints numbers")).collect()
}

fn times(ratio: f64) -> String {
    format!("{ratio:.2}×")
}

pub fn costs(folder: &Path) -> String {
    let ratios = PROTECTED.each_ref().map(|workload| {
        let [plain, lanes, three, eddi] =
            [PLAIN, LANES, "all --lanes 3", EDDI].map(|protection| workload.ours(protection));
        let scalars = format!("#define CDSL_VECTORS 0\n{lanes}");
        let forms = [plain, lanes, scalars, three, eddi];
        let [gcc, clang] = ["gcc", "clang"]
            .map(|compiler| drive("time", &workload.build(compiler, &forms, folder), &[], folder));
        let ratios = [
            gcc[1] / gcc[0],
            gcc[2] / gcc[0],
            gcc[3] / gcc[0],
            gcc[4] / gcc[0],
            clang[1] / clang[0],
            clang[4] / clang[0],
        ];
        (workload.name, format!("{:.0}", gcc[0]), ratios)
    });
    let means = std::array::from_fn(|at| geometric_mean(ratios.iter().map(|(.., ratios)| ratios[at])));
    let rows = ratios.into_iter().chain([("Geometric mean", String::new(), means)]);
    table(
        &[
            "Kernel",
            "Plain, ns",
            "Two lanes",
            "Without vectors",
            "Three lanes",
            "EDDI",
            "Two lanes, clang",
            "EDDI, clang",
        ],
        rows.map(|(name, time, ratios)| {
            [name.to_owned(), time].into_iter().chain(ratios.map(times)).collect()
        }),
    )
}

pub fn flips(folder: &Path) -> String {
    let rows = PROTECTED.iter().flat_map(|workload| {
        let linked =
            workload.build("gcc", &[PLAIN, LANES, EDDI].map(|protection| workload.ours(protection)), folder);
        let (time, tallies) =
            (drive("time", &linked, &[], folder), drive("flips", &linked, &[&FLIPS.to_string()], folder));
        let tallies = tallies.as_chunks::<5>().0;
        [(0, "plain"), (1, "two lanes"), (2, "EDDI")].map(|(form, name)| {
            // Where none was seen, there are fewer than three with 95% confidence.
            let (silent, bound) =
                if tallies[form][3] == 0.0 { (3.0, "over ") } else { (tallies[form][3], "") };
            let fewer = format!("{bound}{:.0}×", tallies[0][3] * time[0] / (silent * time[form]));
            let counts = tallies[form].map(|count| count.to_string());
            [format!("{}, {name}", workload.name)].into_iter().chain(counts).chain([fewer]).collect()
        })
    });
    table(&["Kernel", "Correct", "Detected", "Crashed", "SDC", "Timeout", "Fewer SDC, weighted"], rows)
}
