//! Tests through the binary and the public API. They share one executable, which links once.

mod api;
mod building;
mod c;
mod custom;
mod editing;
mod exploring;
mod formatting;
mod hardware;
mod help;
mod idioms;
mod language;
mod limits;
mod loops;
mod mistakes;
mod native;
mod nests;
mod outputs;
mod pipelines;
mod properties;
mod protection;
mod recordings;
mod released;
mod running;
mod saved_files;
mod schedulers;
mod suggestions;
mod vector_formats;
mod vectors;

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;

/// A scratch folder in which commands run.
struct Folder(TempDir);

struct Outcome {
    status: i32,
    output: String,
    errors: String,
}

impl Folder {
    fn with(files: &[(&str, &str)]) -> Folder {
        let folder = Folder(TempDir::new().unwrap());
        files.iter().for_each(|(name, text)| folder.write(name, text));
        folder
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), contents).unwrap();
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    /// The arguments are parted by spaces.
    fn command(&self, line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_cdsl"));
        command.args(line.split_whitespace()).current_dir(self.0.path());
        command
    }

    fn run(&self, line: &str) -> Outcome {
        let finished = self.command(line).output().unwrap();
        let [output, errors] =
            [finished.stdout, finished.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        Outcome { status: finished.status.code().unwrap(), output, errors }
    }

    /// What a command that must end with `status` prints with `--json`.
    fn json_with_status(&self, line: &str, status: i32) -> Value {
        let outcome = self.run(&format!("{line} --json"));
        assert_eq!(outcome.status, status, "cdsl {line}\n{}", outcome.errors);
        serde_json::from_str(&outcome.output).unwrap()
    }

    fn json(&self, line: &str) -> Value {
        self.json_with_status(line, 0)
    }

    /// The commands with all that they print, for a snapshot.
    fn transcript(&self, lines: &[&str]) -> String {
        let entry = |line: &&str| {
            let Outcome { status, output, errors } = self.run(line);
            format!("$ cdsl {line}\n{errors}{output}status {status}\n")
        };
        lines.iter().map(entry).collect::<Vec<_>>().join("\n")
    }
}

/// A kernel with a loop, a slice, an output and a result.
const MIX: &str = "
pub fn mix(key: u32, data: &mut [u8]) -> u32 {
    let mut sum = key;
    for i in 0..data.len() {
        sum = rotl(sum, 3) + data[i] as u32;
        data[i] ^= sum as u8;
    }
    sum
}
";
