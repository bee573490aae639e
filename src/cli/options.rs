//! The command line's grammar and help.

use std::path::PathBuf;

use clap::builder::{PathBufValueParser, PossibleValuesParser, TypedValueParser};
use clap::{Args, Parser, Subcommand, ValueEnum};

use super::rtl::OnCore;
use crate::backend::{self, Effort, Scheduler, SpillPolicy};
use crate::driver::DEFAULT_MAX_CYCLES;
use crate::machine::Override;
use crate::opt::pipeline::pass_names;
use crate::protect::{self, Extent, Scheme};

const EXAMPLES: &str = "\
Examples:
  cdsl run std::aes --entry encrypt128 key=000102030405060708090a0b0c0d0e0f block=random:16
  cdsl test cipher.cdsl --target interp
  cdsl build cipher.cdsl -o cipher.s
  cdsl explain E0301

Exit status: 0 success; 1 an error in the program, machine or data, or a failed test;
2 wrong usage; 3 the kernel trapped or did not stop.";

const VALUES: &str = "\
Values:
  key=00ff1a       hex digits, for an array or slice of u8
  n=0xff xs=[1,2]  a constant expression, for any type
  data=@PATH       a file: raw bytes for u8, otherwise text, CSV, .npy, WAV, SigMF, .cf32, .cs16, .cs8 or .cu8
  data=@bytes:PATH raw bytes, whatever the ending; @numbers:PATH, @dec:PATH and @hex:PATH read numbers
  data=random:64   that many random elements, the same on every run
A &mut parameter that is not a slice may be left out, and starts as zeros.";

const FIELDS: &str = "\
Fields:
  key=KEY          a parameter's field; one of the same name need not be given
  key=KEY1,KEY2    fields end to end
  seed=PRIV[..32]  some of a field's bytes; [-16..] counts from the end
  counter==1       the same value in every record
  return=MD        the expected result; return=Qx,Qy for a tuple
  data=PT:CT       a &mut parameter before and after; out=KEYSTREAM starts as zeros
  data=PT:CT tag=CT  one field that holds two values, end to end
  out=stream       the ranges and the digest of an eSTREAM record
A bool result must be false for an invalid record (FAIL, Result = F, Valid = 0), and true for a valid one.

Example:
  cdsl vectors std::aes ECBVarKey128.rsp --entry encrypt128 block=PLAINTEXT return=CIPHERTEXT";

/// The Crypto-DSL compiler and cycle simulator for clustered VLIW processors.
#[derive(Parser)]
#[command(name = "cdsl", version, after_help = EXAMPLES)]
pub struct CommandLine {
    #[command(subcommand)]
    pub command: Command,
    /// Print one JSON value, and diagnostics as JSON lines on standard error
    #[arg(long, global = true)]
    pub json: bool,
}

#[derive(Subcommand)]
pub enum Command {
    /// Report every error and warning; with --target, compile every kernel too
    #[command(after_help = "Example:\n  cdsl check cipher.cdsl helpers.cdsl")]
    Check(Check),
    /// Compile a kernel, run it, and print its results and cycles
    #[command(after_help = format!("{VALUES}\n\nExample:\n  cdsl run std::sha1 --entry hash msg=616263"))]
    Run(Run),
    /// Compile a kernel to assembly, or to another form
    #[command(
        after_help = "Examples:\n  cdsl build std::aes --entry encrypt128 -o aes.s\n  cdsl build cipher.cdsl --emit dfg | dot -Tsvg -O"
    )]
    Build(Build),
    /// Check and run an assembly file or an image
    #[command(after_help = format!("{VALUES}\n\nExample:\n  cdsl sim aes.s key=random:16 block=random:16 --trace"))]
    Sim(Sim),
    /// Turn an image back into assembly
    #[command(after_help = super::assembly::EXAMPLES)]
    Disasm(super::assembly::Disassemble),
    /// Write a machine's core in Verilog, with a test bench
    #[command(after_help = super::rtl::EXAMPLES)]
    Rtl(super::rtl::Rtl),
    /// Run a kernel under every scheduler, and print their figures beside the bounds
    #[command(after_help = format!("{VALUES}\n\nExample:\n  cdsl compare std::sha1 --entry hash msg=616263"))]
    Compare(Compare),
    /// Run a kernel, and write a page that shows its schedule and what binds it
    #[command(after_help = format!("{VALUES}\n\n{}", super::report::EXAMPLES))]
    Report(super::report::Report),
    /// Run kernels on each variant of a machine, and mark those that no other beats
    #[command(after_help = format!("{VALUES}\n\n{}", super::explore::EXAMPLES))]
    Explore(super::explore::Explore),
    /// Find the custom instructions that save kernels most cycles, and write the machine with them
    #[command(after_help = format!("{VALUES}\n\n{}", super::suggest::EXAMPLES))]
    Suggest(super::suggest::Suggest),
    /// Run the `test` blocks
    #[command(after_help = super::test::EXAMPLES)]
    Test(super::test::Test),
    /// Decide each property for all inputs, or prove that a kernel is compiled right
    #[command(after_help = super::prove::EXAMPLES)]
    Prove(super::prove::Prove),
    /// Run a kernel on every record of a known-answer file
    #[command(after_help = FIELDS)]
    Vectors(Vectors),
    /// Flip single bits during a run, and count what comes of it
    #[command(after_help = format!("{VALUES}\n\n{}", super::inject::EXAMPLES))]
    Inject(super::inject::Inject),
    /// Print the value of a constant expression
    #[command(after_help = "Example:\n  cdsl eval std::aes 'SBOX[0..16]'")]
    Eval(Eval),
    /// List the built-in machines, or print the file or the encoding of one
    #[command(
        after_help = "Examples:\n  cdsl targets crypto4 > mine.toml\n  cdsl targets mine.toml --encoding"
    )]
    Targets(Targets),
    /// Lay out source files in the standard style
    #[command(after_help = super::fmt::EXAMPLES)]
    Fmt(super::fmt::Format),
    /// Serve an editor, by the Language Server Protocol on standard input and output
    #[command(after_help = "Example, for Neovim:\n  vim.lsp.start({ cmd = { 'cdsl', 'lsp' } })")]
    Lsp {
        /// Many editors pass this; there is no other transport
        #[arg(long)]
        stdio: bool,
        #[command(flatten)]
        libraries: Libraries,
    },
    /// Explain the code of an error or a warning, with an example and its fix
    #[command(after_help = super::explain::EXAMPLES)]
    Explain(super::explain::Explain),
    /// Print a script that completes commands and options in a shell
    #[command(after_help = "Examples:\n  source <(cdsl completions bash)\n  cdsl completions fish | source")]
    Completions { shell: clap_complete::Shell },
}

#[derive(Args)]
pub struct Check {
    /// Source files, or library modules such as std::aes
    #[arg(required = true, value_name = "FILE")]
    pub files: Vec<PathBuf>,
    #[command(flatten)]
    pub libraries: Libraries,
    #[command(flatten)]
    pub compiler: Compiler,
}

#[derive(Args)]
pub struct Run {
    #[command(flatten)]
    pub kernel: Kernel,
    #[command(flatten)]
    pub inputs: Inputs,
    #[command(flatten)]
    pub compiler: Compiler,
    /// Also say why each hot loop is not spread or overlapped, and what to change
    #[arg(long)]
    pub explain: bool,
    #[command(flatten)]
    pub core: OnCore,
}

#[derive(Args)]
pub struct Build {
    /// A source file, or a library module such as std::aes; or assembly, to make an image of
    pub file: PathBuf,
    /// The kernel, if the file has more than one; for C it may be repeated, and the default is all
    #[arg(long, value_name = "NAME")]
    pub entry: Vec<String>,
    #[command(flatten)]
    pub libraries: Libraries,
    /// What to write
    #[arg(long, value_enum, default_value = "asm")]
    pub emit: Emit,
    /// Where to write it [default: standard output]
    #[arg(short, long, value_name = "PATH")]
    pub output: Option<PathBuf>,
    /// Print each function's IR to standard error after this pass, or after `all`; it may be repeated
    #[arg(long, value_name = "PASS", hide_possible_values = true, value_parser = PossibleValuesParser::new(pass_names().chain(["all"])))]
    pub print_after: Vec<String>,
    /// Print the time of each pass to standard error
    #[arg(long)]
    pub time_passes: bool,
    #[command(flatten)]
    pub compiler: Compiler,
}

#[derive(Args)]
pub struct Sim {
    /// The assembly or the image; it names its own machine unless --target is given
    pub file: PathBuf,
    #[command(flatten)]
    pub inputs: Inputs,
    /// Print each cycle's bundle and what it changes
    #[arg(long)]
    pub trace: bool,
    #[command(flatten)]
    pub target: TargetChoice,
    #[command(flatten)]
    pub core: OnCore,
}

#[derive(Args)]
pub struct Targets {
    /// The machine whose file to print; for --encoding it may be a machine file
    pub name: Option<String>,
    /// Print the fields of its bundles, and its opcodes
    #[arg(long, requires = "name")]
    pub encoding: bool,
    /// For --encoding, override a key of the machine file
    #[arg(long = "set", value_name = "KEY=VALUE", requires = "encoding")]
    pub overrides: Vec<Override>,
}

#[derive(Args)]
pub struct Compare {
    #[command(flatten)]
    pub kernel: Kernel,
    /// The kernel's arguments
    #[arg(value_name = "NAME=VALUE", value_parser = named)]
    pub arguments: Vec<(String, String)>,
    #[command(flatten)]
    pub limit: CycleLimit,
    #[command(flatten)]
    pub target: TargetChoice,
    #[command(flatten)]
    pub tuning: Tuning,
}

#[derive(Args)]
pub struct Vectors {
    #[command(flatten)]
    pub kernel: Kernel,
    /// A file of NIST, ACVP, Wycheproof, OpenSSL, BoringSSL, Crypto++, Botan or eSTREAM
    pub vectors: PathBuf,
    /// Where the arguments and the expected values are; after an ACVP prompt, first the file of its expected results
    #[arg(value_name = "NAME=FIELD")]
    pub fields: Vec<String>,
    /// Run only the records under this header, such as P-256
    #[arg(long = "section", value_name = "NAME")]
    pub sections: Vec<String>,
    /// Run only the records whose field has this value, or with != any other; it may be repeated
    #[arg(long = "where", value_name = "FIELD=VALUE", value_parser = named)]
    pub conditions: Vec<(String, String)>,
    #[command(flatten)]
    pub core: OnCore,
    #[command(flatten)]
    pub limit: CycleLimit,
    #[command(flatten)]
    pub compiler: Compiler,
}

#[derive(Args)]
pub struct Eval {
    /// A source file, or a library module such as std::aes
    pub file: PathBuf,
    /// An expression, which may use the file's constants and functions
    #[arg(value_name = "EXPR", allow_hyphen_values = true)]
    pub expression: String,
    #[command(flatten)]
    pub libraries: Libraries,
}

#[derive(Args)]
pub struct Kernel {
    /// A source file, or a library module such as std::aes
    pub file: PathBuf,
    /// The kernel, if the file has more than one
    #[arg(long, value_name = "NAME")]
    pub entry: Option<String>,
    #[command(flatten)]
    pub libraries: Libraries,
}

#[derive(Args, Clone)]
pub struct Libraries {
    /// A further folder in which `use` looks for modules; it may be repeated
    #[arg(long = "lib", value_name = "DIR", value_parser = PathBufValueParser::new().try_map(folder))]
    pub folders: Vec<PathBuf>,
}

fn folder(path: PathBuf) -> Result<PathBuf, &'static str> {
    if path.is_dir() { Ok(path) } else { Err("there is no such folder") }
}

#[derive(Args)]
pub struct Inputs {
    /// The kernel's arguments
    #[arg(value_name = "NAME=VALUE", value_parser = named)]
    pub arguments: Vec<(String, String)>,
    /// Write `return`, or a &mut parameter, to a file: .csv, .tsv, .txt, .npy, .bin, .wav, .sigmf-meta, .sigmf, .cf32, .cs16, .cs8 or .cu8; bytes:PATH is always raw
    #[arg(long, value_name = "NAME=PATH", value_parser = named)]
    pub save: Vec<(String, String)>,
    /// The samples a second of a WAV or SigMF file that is saved [default: from the input, or 48000]
    #[arg(long, value_name = "HZ", requires = "save", value_parser = rate)]
    pub rate: Option<f64>,
    /// Draw `return`, or a &mut parameter: its samples, or for complex their magnitude in dB
    #[arg(long, value_name = "NAME=PATH.svg", value_parser = named)]
    pub plot: Vec<(String, String)>,
    #[command(flatten)]
    pub limit: CycleLimit,
}

#[derive(Args)]
pub struct CycleLimit {
    /// End a run after this many cycles (steps, on interp; 40 ns each, on native)
    #[arg(long, value_name = "N", default_value_t = DEFAULT_MAX_CYCLES)]
    pub max_cycles: u64,
}

#[derive(Args, Default)]
pub struct TargetChoice {
    /// A built-in machine (see `cdsl targets`), a machine file, interp, or native (C, built by $CC)
    #[arg(long, value_name = "TARGET")]
    pub target: Option<PathBuf>,
    /// Override a key of the machine file, such as files.drf.registers=8
    #[arg(long = "set", value_name = "KEY=VALUE")]
    pub overrides: Vec<Override>,
}

#[derive(Args)]
pub struct Compiler {
    #[command(flatten)]
    pub target: TargetChoice,
    /// How operations are given clusters, cycles and registers
    #[arg(long, default_value = Scheduler::default().name(), value_parser = one_of(&Scheduler::ALL, |scheduler| scheduler.name()))]
    scheduler: Scheduler,
    #[command(flatten)]
    tuning: Tuning,
}

impl Compiler {
    pub fn backend(&self) -> backend::Options {
        self.tuning.backend(self.scheduler)
    }
}

/// The back end's options, but for the scheduler.
#[derive(Args)]
pub struct Tuning {
    /// Which value leaves a full register file; `best` also tries furthest
    #[arg(long, value_name = "POLICY", default_value = SpillPolicy::default().name(), value_parser = one_of(&SpillPolicy::ALL, |policy| policy.name()))]
    spill: SpillPolicy,
    /// How long `best` searches, from 0 to 255: more may give fewer cycles
    #[arg(long, value_name = "N", default_value_t = Effort::default().0)]
    effort: u8,
    /// Ignore `protect`, follow it, or protect the whole kernel
    #[arg(long, value_name = "EXTENT", default_value = Extent::default().name(), value_parser = one_of(&Extent::ALL, |extent| extent.name()))]
    protect: Extent,
    /// Copies in registers and memory, or EDDI's in registers alone [default: lanes]
    #[arg(long, value_name = "SCHEME", value_parser = one_of(&Scheme::ALL, |scheme| scheme.name()))]
    protect_scheme: Option<Scheme>,
    /// The copies of each protected value; three or more repair a fault [default: as the source says, or 2]
    #[arg(long, value_name = "K", value_parser = clap::value_parser!(u8).range(2..=16))]
    lanes: Option<u8>,
    /// Expand complex operations into real ones, all else equal
    #[arg(long)]
    no_complex: bool,
    /// Neither spread loops over clusters nor pipeline them
    #[arg(long)]
    plain_loops: bool,
    /// For C: keep loops rolled and functions shared, and leave out the fast path
    #[arg(long)]
    small: bool,
}

impl Tuning {
    pub fn backend(&self, scheduler: Scheduler) -> backend::Options {
        backend::Options {
            scheduler,
            spill: self.spill,
            effort: Effort(self.effort),
            protect: protect::Options {
                extent: self.protect,
                scheme: self.protect_scheme,
                lanes: self.lanes,
            },
            no_complex: self.no_complex,
            plain_loops: self.plain_loops,
            is_small: self.small,
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Emit {
    /// Assembly, which `cdsl sim` runs
    Asm,
    /// A binary image, which `cdsl sim` and the machine's core run
    Bin,
    /// The same bytes as text, for $readmemh
    Hex,
    /// The intermediate representation: optimised, unless the target is interp
    Ir,
    /// The data-flow graphs, for Graphviz
    Dfg,
    /// The bundles, as JSON
    Schedule,
    /// C11, for any target; -o also writes the header beside it
    C,
}

pub fn one_of<T: Copy + Send + Sync>(
    all: &'static [T],
    name: fn(T) -> &'static str,
) -> impl TypedValueParser<Value = T> {
    PossibleValuesParser::new(all.iter().copied().map(name)).map(move |given| {
        all.iter().copied().find(|&choice| name(choice) == given).expect("clap checked the name")
    })
}

pub fn borrowed(pairs: &[(String, String)]) -> Vec<(&str, &str)> {
    pairs.iter().map(|(name, value)| (name.as_str(), value.as_str())).collect()
}

pub fn named(text: &str) -> Result<(String, String), &'static str> {
    let mistake = if text.contains('＝') {
        "write the ASCII `=` for `＝`"
    } else {
        "expected a name, `=` and a value"
    };
    let (name, value) = text.split_once('=').filter(|(name, _)| !name.is_empty()).ok_or(mistake)?;
    Ok((name.to_owned(), value.to_owned()))
}

fn rate(text: &str) -> Result<f64, &'static str> {
    let rate = text.parse().ok().filter(|rate: &f64| rate.is_finite() && *rate > 0.0);
    rate.ok_or("expected a number above 0, such as 48000 or 2.4e6")
}
