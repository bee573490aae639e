//! The time of `cdsl build` beside that of `gcc -O2 -c` on the same algorithm.

use std::fs;
use std::path::Path;

use serde_json::Value;

use crate::kernels::{InC, Kernel};
use crate::tools::{CDSL, command, json, output, race, table};

pub fn measure(kernels: &[Kernel], folder: &Path) -> String {
    let rows = kernels.iter().filter_map(|kernel| Some(row(kernel, kernel.in_c.as_ref()?, folder)));
    table(&["Milliseconds", "gcc -O2", "unified", "best", "unified ÷ gcc", "best ÷ gcc"], rows)
}

fn row(kernel: &Kernel, in_c: &InC, folder: &Path) -> Vec<String> {
    let tables =
        in_c.tables.iter().map(|name| declare(name, &json(&mut command(CDSL, &["eval", kernel.file, name]))));
    fs::write(folder.join("tables.h"), tables.collect::<String>()).expect("the tables can be written");
    let source = format!("benches/c/{}.c", kernel.file.trim_start_matches("std::"));
    let mut gcc = command("gcc", &["-O2", "-c", &source, "-I"]);
    gcc.arg(folder).arg("-o").arg(folder.join("kernel.o"));
    let [unified, best] = ["unified", "best"].map(|scheduler| {
        let mut build = command(CDSL, &["build", "--scheduler", scheduler]);
        build.args(kernel.choice());
        build
    });
    let [gcc, unified, best] = race([gcc, unified, best]);
    check(kernel, in_c, folder);
    let times = [gcc, unified, best].map(|time| format!("{time:.0}"));
    let ratios = [unified, best].map(|time| format!("{:.2}", time / gcc));
    [kernel.name.to_owned()].into_iter().chain(times).chain(ratios).collect()
}

/// The object that was timed must compute what the kernel does.
fn check(kernel: &Kernel, in_c: &InC, folder: &Path) {
    let (saved, program) = (folder.join("result.bin"), folder.join("kernel"));
    let save = format!("--save={}={}", in_c.output, saved.display());
    output(command(CDSL, &["run", &save]).args(kernel.choice()).args(&kernel.arguments));
    let expected = fs::read(saved).expect("the result was saved");
    output(command("gcc", &["benches/c/main.c", "-o"]).arg(&program).arg(folder.join("kernel.o")));
    let actual = output(&mut command(&program.to_string_lossy(), &[&expected.len().to_string()]));
    assert_eq!(actual, expected, "the C version of {} gives another result", kernel.name);
}

/// A flat array, of bytes if the constant is.
fn declare(name: &str, value: &Value) -> String {
    let element = if value.is_string() { "uint8_t" } else { "uint32_t" };
    format!("static const {element} {name}[] = {{{}}};\n", elements(value))
}

fn elements(value: &Value) -> String {
    match value {
        Value::Array(items) => items.iter().map(elements).collect(),
        Value::String(bytes) => {
            hex::decode(bytes).expect("bytes are in hex").iter().map(|byte| format!("{byte},")).collect()
        }
        number => format!("{number},"),
    }
}
