//! `cdsl rtl`, and the option `--rtl` of the commands that run kernels.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use clap::Args;
use serde_json::json;

use super::console::Console;
use super::options::TargetChoice;
use super::outputs::{Outputs, unwritable};
use crate::diagnostics::{Code, Diagnostic, Sources, counted, grouped};
use crate::driver::Target;
use crate::rtl::{Bench, Core, HEADING};

pub const EXAMPLES: &str = "\
Examples:
  cdsl rtl --target crypto4 -o core
  cdsl rtl --target mine.toml --set clusters=2 -o core";

#[derive(Args)]
pub struct Rtl {
    #[command(flatten)]
    target: TargetChoice,
    /// The folder to write; it is made if it is missing
    #[arg(short, long, value_name = "DIR")]
    output: PathBuf,
}

#[derive(Args)]
pub struct OnCore {
    /// Also run on the machine's Verilog, built by Verilator, which must give the same results in the same cycles
    #[arg(long)]
    rtl: bool,
}

impl OnCore {
    pub fn bench(&self, target: &Target, console: Console) -> Result<Option<Bench>, Diagnostic> {
        let mut spinner = None;
        let building = || spinner = Some(console.spinner("building the core with Verilator, once"));
        self.rtl.then(|| Bench::of(target.machine("`--rtl`")?, building)).transpose()
    }
}

pub fn rtl(options: &Rtl, console: Console, sources: &mut Sources) -> Result<(), Diagnostic> {
    let (target, folder) = (options.target.load(Target::DEFAULT, sources)?, &options.output);
    let core = Core::of(target.machine("`rtl`")?);
    let files = BTreeMap::from_iter(core.files()?.into_iter().map(|(name, text)| (folder.join(name), text)));
    if let Some(path) = files.keys().find(|path| path.exists() && !is_ours(path)) {
        let message = format!("the core would overwrite `{}`, which cdsl did not write", path.display());
        return Err(Diagnostic::new(Code::UnwritableFile, message)
            .with_help("remove it, or give `-o` another folder"));
    }
    let mut folders = files.keys().filter_map(|path| path.parent());
    folders.try_for_each(|folder| fs::create_dir_all(folder).map_err(|error| unwritable(folder, &error)))?;
    Outputs::claim(files.keys().map(PathBuf::as_path))?.write(files.values())?;

    // A module of the core that was here before would be a second top.
    let others = fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
    let is_stale = |path: &PathBuf| {
        let module = format!("\nmodule {} ", path.file_stem().unwrap_or_default().display());
        let is_module =
            || fs::read_to_string(path).is_ok_and(|text| module.contains(" cdsl_") && text.contains(&module));
        !files.contains_key(path)
            && path.extension().is_some_and(|ending| ending == "v")
            && is_ours(path)
            && is_module()
    };
    others
        .filter(is_stale)
        .try_for_each(|path| fs::remove_file(&path).map_err(|error| unwritable(&path, &error)))?;
    let (area, paths) = (core.parts.area(), Vec::from_iter(files.keys().map(|path| path.to_string_lossy())));
    console.answer(
        || {
            format!(
                "{} in `{}`; about {} gate equivalents\n",
                counted(paths.len(), "file"),
                folder.display(),
                grouped(area)
            )
        },
        || json!({ "output": folder.to_string_lossy(), "files": paths, "area": area, "parts": core.parts }),
    )
}

fn is_ours(path: &Path) -> bool {
    path.is_file()
        && fs::read_to_string(path)
            .is_ok_and(|text| text.lines().next().is_some_and(|line| line.contains(HEADING)))
}
