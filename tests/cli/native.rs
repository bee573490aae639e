//! The processes and the folder of the `native` target. Shell scripts stand in for compilers and runners.
#![cfg(unix)]

use std::fs;
use std::io::{BufRead, BufReader, Read};
use std::os::unix::process::ExitStatusExt;
use std::process::{Command, Stdio};

use crate::Folder;

const RUN: &str = "run k.cdsl x=0x1a0d0a --target native";

fn with_kernel() -> Folder {
    Folder::with(&[("k.cdsl", "pub fn f(x: u32) -> u32 { x }")])
}

#[test]
fn commands_are_split_as_a_shell_would() {
    let folder = with_kernel();
    // Like MinGW, this compiler adds `.exe`, and defines `_WIN32`.
    folder.write("my tools/cc.sh", r#"[ "$1" = '-DA="b c"' ] && cc -D_WIN32 -I. "$3" -o "$5.exe""#);
    folder.write("my tools/run.sh", r#"[ "$1" = 'a b' ] && exec "$2""#);
    folder.write("fcntl.h", "#define _O_BINARY 2\n");
    folder.write("io.h", "#define _fileno fileno\nstatic int Modes;\n#define _setmode(file, mode) (Modes += (mode) << (file))\n#define fread(...) (Modes == 6 ? fread(__VA_ARGS__) : 0)\n");
    let mut command = folder.command(RUN);
    command.env("CC", "sh 'my tools/cc.sh'").env("CFLAGS", r#"-DA=\"b\ c\" -O0"#);
    let finished = command.env("CDSL_RUNNER", r#"sh "my tools"/run.sh 'a b'"#).output().unwrap();
    assert_eq!(finished.stdout, b"result = 0x1a0d0a\n", "{}", String::from_utf8_lossy(&finished.stderr));

    let errors = command.env("CFLAGS", "'-O2").output().unwrap().stderr;
    assert!(String::from_utf8_lossy(&errors).contains("`CFLAGS` has a quote that is not closed"));
}

#[test]
fn a_signal_leaves_no_process_and_no_folder() {
    for variable in ["CC", "CDSL_RUNNER"] {
        let folder = with_kernel();
        fs::create_dir(folder.path("tmp")).unwrap();
        assert!(Command::new("mkfifo").arg(folder.path("alive")).status().unwrap().success());
        // The script and its own child hold the pipe, so it ends only when both have gone.
        folder.write("hang.sh", "exec >alive\n(echo started; sleep 20; echo survived) &\nwait\n");
        let mut command = folder.command(RUN);
        command.env(variable, "sh hang.sh").env("TMPDIR", folder.path("tmp")).stderr(Stdio::piped());
        let cdsl = command.spawn().unwrap();
        let (mut alive, mut said) =
            (BufReader::new(fs::File::open(folder.path("alive")).unwrap()), String::new());
        alive.read_line(&mut said).unwrap();
        assert_eq!(fs::read_dir(folder.path("tmp")).unwrap().count(), 1);
        // SAFETY: the call takes no pointer.
        unsafe { libc::kill(cdsl.id() as libc::pid_t, libc::SIGTERM) };
        let finished = cdsl.wait_with_output().unwrap();
        alive.read_to_string(&mut said).unwrap();
        assert_eq!(
            (finished.status.signal(), said.as_str(), finished.stderr),
            (Some(libc::SIGTERM), "started\n", vec![])
        );
        assert_eq!(fs::read_dir(folder.path("tmp")).unwrap().count(), 0);
    }
}
