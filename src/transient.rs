//! Temporary folders and child processes, which go when they are dropped, or when a signal ends the command.
//!
//! Only the command calls [`sweep_on_signals`]. A program that uses the library keeps its signals, and our
//! children stay in its process group, where an interrupt from the terminal reaches them.

use std::io::{Read, Seek};
use std::ops::{Deref, DerefMut};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;
use std::{fs, io, thread};

use tempfile::TempDir;

use crate::diagnostics::Diagnostic;

/// The most lines of another program's complaint that an error repeats.
const MOST_LINES: usize = 30;

/// A process that is being killed may still add a file to its folder.
const REMOVAL_TRIES: usize = 50;
const REMOVAL_PAUSE: Duration = Duration::from_millis(10);

struct Live {
    is_swept: bool,
    folders: Vec<PathBuf>,
    /// Each leads a process group, so that a compiler's or a runner's own children go with it.
    leaders: Vec<u32>,
}

static LIVE: Mutex<Live> = Mutex::new(Live { is_swept: false, folders: Vec::new(), leaders: Vec::new() });

fn live() -> MutexGuard<'static, Live> {
    LIVE.lock().unwrap_or_else(PoisonError::into_inner)
}

pub struct Folder(PathBuf);

impl Folder {
    pub fn new(prefix: &str) -> io::Result<Folder> {
        let mut live = live();
        let path = TempDir::with_prefix(prefix)?.keep();
        live.folders.push(path.clone());
        Ok(Folder(path))
    }

    pub fn path(&self) -> &Path {
        &self.0
    }
}

impl Drop for Folder {
    fn drop(&mut self) {
        let mut live = live();
        _ = fs::remove_dir_all(&self.0);
        live.folders.retain(|folder| *folder != self.0);
    }
}

/// It must be dropped by the thread that spawned it.
pub struct Process(Child);

impl Process {
    pub fn spawn(command: &mut Command) -> io::Result<Process> {
        let mut live = live();
        system::prepare(command, live.is_swept);
        let child = command.spawn()?;
        if live.is_swept {
            live.leaders.push(child.id());
        }
        Ok(Process(child))
    }

    pub fn kill(&mut self) {
        if live().leaders.contains(&self.id()) {
            system::kill_group(self.id());
        }
        _ = self.0.kill();
    }
}

impl Deref for Process {
    type Target = Child;

    fn deref(&self) -> &Child {
        &self.0
    }
}

impl DerefMut for Process {
    fn deref_mut(&mut self) -> &mut Child {
        &mut self.0
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        if matches!(self.try_wait(), Ok(None)) {
            self.kill();
            _ = self.wait();
        }
        live().leaders.retain(|&leader| leader != self.id());
    }
}

/// How a process ended.
pub struct Exit {
    pub status: ExitStatus,
    complaint: Vec<u8>,
}

impl Exit {
    pub fn quoted_in(&self, mut error: Diagnostic) -> Diagnostic {
        error
            .notes
            .extend(String::from_utf8_lossy(&self.complaint).lines().take(MOST_LINES).map(str::to_owned));
        error
    }
}

/// Starts a command, lets `attend` deal with it, and waits for its end.
pub fn finish<T>(mut command: Command, attend: impl FnOnce(&mut Process) -> T) -> io::Result<(T, Exit)> {
    let (mut errors, mut complaint) = (tempfile::tempfile()?, Vec::new());
    let mut process = Process::spawn(command.stderr(errors.try_clone()?))?;
    let answer = attend(&mut process);
    let status = process.wait()?;
    errors.rewind()?;
    errors.read_to_end(&mut complaint)?;
    Ok((answer, Exit { status, complaint }))
}

/// From now on, an interrupt or a request to terminate first removes all that is transient.
pub fn sweep_on_signals() {
    live().is_swept = system::on_signal(sweep).is_ok();
}

fn sweep() {
    let live = live();
    for &leader in &live.leaders {
        system::kill_group(leader);
        system::reap(leader);
    }
    for folder in &live.folders {
        for _ in (0..REMOVAL_TRIES).take_while(|_| fs::remove_dir_all(folder).is_err() && folder.exists()) {
            thread::sleep(REMOVAL_PAUSE);
        }
    }
    // With the lock kept, no other thread starts anything, or reports the death of its child.
    std::mem::forget(live);
}

#[cfg(unix)]
mod system {
    use std::os::unix::process::CommandExt;
    use std::process::Command;
    use std::{io, mem, ptr, thread};

    use libc::{SIGHUP, SIGINT, SIGKILL, SIGQUIT, SIGTERM};
    use signal_hook::iterator::Signals;

    pub fn on_signal(sweep: fn()) -> io::Result<()> {
        let heeded = [SIGHUP, SIGINT, SIGQUIT, SIGTERM].into_iter().filter(|&signal| !is_ignored(signal));
        let mut signals = Signals::new(heeded)?;
        thread::spawn(move || {
            if let Some(signal) = signals.forever().next() {
                sweep();
                _ = signal_hook::low_level::emulate_default_handler(signal);
            }
        });
        Ok(())
    }

    /// As under `nohup`.
    fn is_ignored(signal: i32) -> bool {
        // SAFETY: zeros are a valid `sigaction`, and with no new action the call only fills it in.
        unsafe {
            let mut action: libc::sigaction = mem::zeroed();
            libc::sigaction(signal, ptr::null(), &mut action) == 0 && action.sa_sigaction == libc::SIG_IGN
        }
    }

    pub fn prepare(command: &mut Command, leads_group: bool) {
        if leads_group {
            command.process_group(0);
        }
        // This ends the child even if we are killed outright.
        // SAFETY: the closure makes one system call, and allocates nothing.
        #[cfg(target_os = "linux")]
        unsafe {
            command.pre_exec(|| {
                libc::prctl(libc::PR_SET_PDEATHSIG, SIGKILL as libc::c_ulong);
                Ok(())
            });
        }
    }

    pub fn kill_group(leader: u32) {
        // SAFETY: the call takes no pointer.
        unsafe { libc::killpg(leader as libc::pid_t, SIGKILL) };
    }

    pub fn reap(child: u32) {
        // SAFETY: the status may be null.
        unsafe { libc::waitpid(child as libc::pid_t, ptr::null_mut(), 0) };
    }
}

/// Windows sends a console's interrupt to the children too.
#[cfg(windows)]
mod system {
    pub fn on_signal(sweep: fn()) -> Result<(), ctrlc::Error> {
        const STATUS_CONTROL_C_EXIT: u32 = 0xc000_013a;
        ctrlc::set_handler(move || {
            sweep();
            std::process::exit(STATUS_CONTROL_C_EXIT as i32);
        })
    }

    pub fn prepare(_: &mut std::process::Command, _: bool) {}

    pub fn kill_group(_: u32) {}

    pub fn reap(_: u32) {}
}
