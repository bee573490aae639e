//! The `native` target: builds a kernel's C with `$CC`, and runs it in a process of its own.

mod harness;
mod words;

use std::ffi::OsString;
use std::io::{Read, Write};
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::sync::mpsc;
use std::time::Duration;
use std::{env, fs, thread};

use self::harness::Order;
use self::words::words;
use crate::c;
use crate::data::{Signature, TrapKind, Type, Value, bits};
use crate::diagnostics::{Code, Diagnostic, Sources, Span};
use crate::ir::Module;
use crate::opt::pipeline::Log;
use crate::transient::{Exit, Folder, Process, finish};

/// A run may take this long to start, and then a time for each cycle that it is allowed.
const START: Duration = Duration::from_secs(2);
const NANOSECONDS_PER_CYCLE: u64 = 40;

pub struct Native {
    code: c::Code,
    /// What the assertion at each span says when it fails.
    pub messages: Vec<(Span, String)>,
    /// The runner, if there is one, and the program.
    line: Vec<OsString>,
    _folder: Folder,
}

/// Why a run gave no result.
pub enum Stopped {
    Trap { kind: TrapKind, span: Span, shown: Vec<Value> },
    Fault,
    OutOfTime(Duration),
    Failed(Diagnostic),
}

/// Builds the folder's `kernel.c`, and gives the program.
fn compile(folder: &Folder) -> Result<PathBuf, Diagnostic> {
    let mut line = Some(words("CC")?).filter(|words| !words.is_empty()).unwrap_or(vec!["cc".into()]);
    line.extend(words("CFLAGS")?);
    if !line.iter().any(|word| word.starts_with("-O")) {
        line.push("-O2".into());
    }
    let program = folder.path().join("kernel").with_extension(env::consts::EXE_EXTENSION);
    let mut command = Command::new(&line[0]);
    command.args(&line[1..]).arg(folder.path().join("kernel.c")).arg("-o").arg(&program).arg("-lm");
    // A compiler that is killed leaves its own temporary files behind.
    command.env("TMPDIR", folder.path()).stdin(Stdio::null()).stdout(Stdio::null());
    let ((), exit) = finish(command, |_| ()).map_err(|error| {
        Diagnostic::new(Code::NoCCompiler, format!("cannot run the C compiler `{}`: {error}", line[0]))
            .with_help("`--target native` needs one, such as gcc or clang: install it, or name it in `CC`")
    })?;
    // A cross-compiler for Windows adds the ending by itself.
    let built = [program.with_extension("exe"), program].into_iter().find(|path| path.exists());
    built.filter(|_| exit.status.success()).ok_or_else(|| {
        let message = format!("the C compiler `{}` built no program ({})", line.join(" "), exit.status);
        exit.quoted_in(Diagnostic::new(Code::NoCCompiler, message).with_help("check `CC` and `CFLAGS`"))
    })
}

impl Native {
    pub fn build(module: &Module, sources: &Sources, options: c::Options) -> Result<Native, Diagnostic> {
        let options = c::Options { is_observed: true, ..options };
        let code = c::compile(std::slice::from_ref(module), sources, options, &mut Log::default())?;
        let folder = Folder::new("cdsl-")
            .and_then(|folder| {
                fs::write(folder.path().join("kernel.c"), harness::program(&code)).map(|()| folder)
            })
            .map_err(|error| {
                Diagnostic::new(Code::UnwritableFile, format!("cannot write a temporary file: {error}"))
            })?;
        let mut line: Vec<OsString> = words("CDSL_RUNNER")?.into_iter().map(OsString::from).collect();
        line.push(compile(&folder)?.into());
        Ok(Native { code, messages: module.messages.clone(), line, _folder: folder })
    }

    pub fn signature(&self) -> &Signature {
        &self.code.interfaces[0].signature
    }

    /// Gives the result, and the `&mut` parameters.
    pub fn run(&self, arguments: &[Value], max_cycles: u64) -> Result<(Value, Vec<Value>), Stopped> {
        let passed = || self.code.interfaces[0].passed.iter().map(|passed| &passed.parameter);
        let arguments = [arguments, &[Value::zero(self.signature().result.clone())]].concat();
        let limit = START + Duration::from_nanos(max_cycles.saturating_mul(NANOSECONDS_PER_CYCLE));
        let (order, output, exit) = self.exchange(limit, |order| {
            let encoded = passed().zip(&arguments).map(|(parameter, argument)| match argument.ty {
                Type::Array(_, length) if parameter.mode.is_slice() => order.encode(length, argument.clone()),
                _ => order.encode(1, argument.clone()),
            });
            encoded.flatten().collect()
        })?;
        let crashed = || {
            let error =
                Diagnostic::new(Code::Crashed, format!("the native program failed ({})", exit.status));
            Stopped::Failed(exit.quoted_in(error))
        };
        let (&status, mut bytes) =
            output.split_last().filter(|_| exit.status.success()).ok_or_else(crashed)?;
        if status != 0 {
            return Err(self.trap(order, bytes).ok_or_else(crashed)?);
        }
        let outputs = passed().zip(&arguments).filter(|(parameter, _)| parameter.mode.is_mutable());
        let outputs = outputs.map(|(_, argument)| order.decode(&argument.ty, &mut bytes));
        let mut outputs: Vec<Value> = outputs.collect::<Option<_>>().ok_or_else(crashed)?;
        Ok((outputs.pop().expect("the result is the last"), outputs))
    }

    /// Every trap but a fault sends its number.
    fn trap(&self, order: Order, mut bytes: &[u8]) -> Option<Stopped> {
        let Some(number) = order.decode(&Type::Word(32), &mut bytes) else {
            return Some(Stopped::Fault);
        };
        let trap = self.code.traps.get(bits::low_u64(&number.raw()) as usize)?;
        let shown = trap.shown.iter().map(|ty| order.decode(ty, &mut bytes)).collect::<Option<_>>()?;
        Some(Stopped::Trap { kind: trap.kind, span: trap.span, shown })
    }

    /// Runs the program, through `$CDSL_RUNNER` if that is set, on the input for its byte order.
    fn exchange(
        &self,
        limit: Duration,
        input: impl FnOnce(Order) -> Vec<u8> + Send,
    ) -> Result<(Order, Vec<u8>, Exit), Stopped> {
        let mut command = Command::new(&self.line[0]);
        command.args(&self.line[1..]).stdin(Stdio::piped()).stdout(Stdio::piped());
        let converse = |child: &mut Process| {
            let (mut to, mut from) = child.stdin.take().zip(child.stdout.take()).expect("both are piped");
            let (finished, waiting) = mpsc::channel();
            thread::scope(|scope| {
                scope.spawn(move || {
                    // A program that stops early shows in its status, and in what is missing from its output.
                    let (mut first, mut bytes) = ([0], Vec::new());
                    _ = from.read_exact(&mut first);
                    let order = Order { is_little: first == [1] };
                    _ = to.write_all(&input(order));
                    drop(to);
                    _ = from.read_to_end(&mut bytes);
                    _ = finished.send((order, bytes));
                });
                waiting.recv_timeout(limit).inspect_err(|_| child.kill())
            })
        };
        let (answer, exit) = finish(command, converse).map_err(|error| {
            let message = format!("cannot run `{}`: {error}", self.line[0].display());
            Stopped::Failed(Diagnostic::new(Code::NoCCompiler, message).with_help(
                "`CDSL_RUNNER` names the emulator for a program that is built for another processor",
            ))
        })?;
        let (order, bytes) = answer.map_err(|_| Stopped::OutOfTime(limit))?;
        Ok((order, bytes, exit))
    }
}
