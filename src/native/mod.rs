//! The `native` target: builds a kernel's C with `$CC`, and runs it in a process of its own.

mod harness;

use std::io::{self, Read, Write};
use std::process::{Command, Output, Stdio};
use std::sync::mpsc;
use std::time::Duration;
use std::{env, fs, thread};

use tempfile::TempDir;

use self::harness::Order;
use crate::c;
use crate::data::{Signature, TrapKind, Type, Value, bits};
use crate::diagnostics::{Code, Diagnostic, Sources, Span};
use crate::ir::Module;
use crate::protect;

/// A run may take this long to start, and then a time for each cycle that it is allowed.
const START: Duration = Duration::from_secs(2);
const NANOSECONDS_PER_CYCLE: u64 = 40;

/// The most lines of another program's complaint that an error repeats.
const MOST_LINES: usize = 30;

pub struct Native {
    code: c::Code,
    folder: TempDir,
}

/// Why a run gave no result.
pub enum Stopped {
    Trap { kind: TrapKind, span: Span, shown: Vec<Value> },
    Fault,
    OutOfTime(Duration),
    Failed(Diagnostic),
}

/// The words of an environment variable. A path may have spaces in it, if it stands alone.
fn words(variable: &str) -> Vec<String> {
    let text = env::var_os(variable).unwrap_or_default().to_string_lossy().into_owned();
    if std::path::Path::new(&text).is_file() {
        vec![text]
    } else {
        text.split_whitespace().map(str::to_owned).collect()
    }
}

fn with_complaint(mut error: Diagnostic, output: &Output) -> Diagnostic {
    error.notes.extend(String::from_utf8_lossy(&output.stderr).lines().take(MOST_LINES).map(str::to_owned));
    error
}

impl Native {
    pub fn build(
        module: &Module,
        sources: &Sources,
        protect: protect::Options,
    ) -> Result<Native, Diagnostic> {
        let code = c::compile(module, sources, c::Options { protect, is_observed: true })?;
        let folder = TempDir::new()
            .and_then(|folder| {
                fs::write(folder.path().join("kernel.c"), harness::program(&code)).map(|()| folder)
            })
            .map_err(|error| {
                Diagnostic::new(Code::UnwritableFile, format!("cannot write a temporary file: {error}"))
            })?;
        let mut line = Some(words("CC")).filter(|words| !words.is_empty()).unwrap_or(vec!["cc".into()]);
        line.extend(words("CFLAGS"));
        if !line.iter().any(|word| word.starts_with("-O")) {
            line.push("-O2".into());
        }
        let mut command = Command::new(&line[0]);
        command
            .args(&line[1..])
            .arg(folder.path().join("kernel.c"))
            .arg("-o")
            .arg(folder.path().join("kernel"))
            .arg("-lm");
        let output = command.output().map_err(|error| {
            Diagnostic::new(Code::NoCCompiler, format!("cannot run the C compiler `{}`: {error}", line[0]))
                .with_help(
                    "`--target native` needs one, such as gcc or clang: install it, or name it in `CC`",
                )
        })?;
        if !output.status.success() || !folder.path().join("kernel").exists() {
            let message = format!("the C compiler `{}` built no program ({})", line.join(" "), output.status);
            let error = Diagnostic::new(Code::NoCCompiler, message).with_help("check `CC` and `CFLAGS`");
            return Err(with_complaint(error, &output));
        }
        Ok(Native { code, folder })
    }

    pub fn signature(&self) -> &Signature {
        &self.code.interface.signature
    }

    /// Gives the result, and the `&mut` parameters.
    pub fn run(&self, arguments: &[Value], max_cycles: u64) -> Result<(Value, Vec<Value>), Stopped> {
        let passed = || self.code.interface.passed.iter().map(|passed| &passed.parameter);
        let arguments = [arguments, &[Value::zero(self.signature().result.clone())]].concat();
        let limit = START + Duration::from_nanos(max_cycles.saturating_mul(NANOSECONDS_PER_CYCLE));
        let (order, output) = self.exchange(limit, |order| {
            let encoded = passed().zip(&arguments).map(|(parameter, argument)| match argument.ty {
                Type::Array(_, length) if parameter.mode.is_slice() => order.encode(length, argument.clone()),
                _ => order.encode(1, argument.clone()),
            });
            encoded.flatten().collect()
        })?;
        let crashed = || {
            let error =
                Diagnostic::new(Code::Crashed, format!("the native program failed ({})", output.status));
            Stopped::Failed(with_complaint(error, &output))
        };
        let (&status, mut bytes) =
            output.stdout.split_last().filter(|_| output.status.success()).ok_or_else(crashed)?;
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
    ) -> Result<(Order, Output), Stopped> {
        let (mut line, errors) = (words("CDSL_RUNNER"), tempfile::tempfile());
        line.push(self.folder.path().join("kernel").to_string_lossy().into_owned());
        let failed = |error: io::Error| {
            let error = Diagnostic::new(Code::NoCCompiler, format!("cannot run `{}`: {error}", line[0]));
            Stopped::Failed(error.with_help(
                "`CDSL_RUNNER` names the emulator for a program that is built for another processor",
            ))
        };
        let mut errors = errors.map_err(failed)?;
        let mut command = Command::new(&line[0]);
        command
            .args(&line[1..])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(errors.try_clone().map_err(failed)?);
        let mut child = command.spawn().map_err(failed)?;
        let (mut to, mut from) = child.stdin.take().zip(child.stdout.take()).expect("both are piped");
        let (finished, waiting) = mpsc::channel();
        let answer = thread::scope(|scope| {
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
            waiting.recv_timeout(limit).inspect_err(|_| _ = child.kill())
        });
        let status = child.wait().map_err(failed)?;
        let ((order, stdout), mut stderr) = (answer.map_err(|_| Stopped::OutOfTime(limit))?, Vec::new());
        io::Seek::rewind(&mut errors).and_then(|()| errors.read_to_end(&mut stderr)).map_err(failed)?;
        Ok((order, Output { status, stdout, stderr }))
    }
}
