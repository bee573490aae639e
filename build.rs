//! Generates the parser from `grammar/`, and the table that embeds `stdlib/`.

use std::error::Error;
use std::path::{Path, PathBuf};
use std::{env, fs};

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=grammar");
    println!("cargo::rerun-if-changed=stdlib");
    let out = PathBuf::from(env::var("OUT_DIR")?);
    lalrpop::Configuration::new().set_in_dir("grammar").set_out_dir(&out).process()?;
    fs::write(out.join("stdlib.rs"), library_table(Path::new("stdlib"))?)?;
    Ok(())
}

/// A Rust slice of `(module name, source text)`, sorted by name.
fn library_table(folder: &Path) -> Result<String, Box<dyn Error>> {
    let mut rows = Vec::new();
    for entry in fs::read_dir(folder)? {
        let file = entry?.file_name();
        if let Some(name) = file.to_string_lossy().strip_suffix(".cdsl") {
            let path = format!(r#"concat!(env!("CARGO_MANIFEST_DIR"), "/stdlib/{name}.cdsl")"#);
            rows.push(format!("({name:?}, include_str!({path})),\n"));
        }
    }
    rows.sort();
    Ok(format!("&[\n{}]\n", rows.concat()))
}
