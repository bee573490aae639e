//! The C back end: from the IR of some kernels to one C11 file and its header.
//!
//! ```text
//! prepare ─ optimise ─ spread ─ select ─ expand ─ merge ─ lanes ─ print ─ entry
//! ```
//!
//! Each step up to `print` is from IR to IR, and is taken once for each [`Path`]. Memory holds scalars in the processor's
//! own byte order.

mod arenas;
mod barriers;
mod entry;
mod expand;
mod fast;
mod fields;
mod header;
mod helpers;
mod interface;
mod lanes;
mod names;
mod part;
mod prepare;
mod print;
mod secrets;
mod spread;
mod stack;
mod types;

pub use header::HEADING;
pub use interface::{Interface, Passing};

use self::entry::{Callees, Entry};
use self::header::Header;
use self::helpers::Helpers;
use self::part::Part;
use self::print::Unit;
use self::stack::{Demand, Stack};
use crate::data::{self, TrapKind};
use crate::diagnostics::{Diagnostic, Sources, Span};
use crate::ir::Module;
use crate::opt::pipeline::Log;
use crate::protect;

#[derive(Clone, Copy, Debug, Default)]
pub struct Options {
    pub protect: protect::Options,
    /// Whether loops stay rolled and functions shared, with no fast path.
    pub is_small: bool,
    /// Whether there is a fast path even where it gains nothing, so that any program tests it.
    pub keeps_fast_path: bool,
    /// Whether the code tells of its traps and of what it declassifies, through `Trapped`, `Send` and `REVEAL`.
    /// What includes it defines those.
    pub is_observed: bool,
}

/// A form of all the code. The entry chooses one when it runs.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Path {
    Portable,
    /// With the vector and cipher instructions of x86-64 or AArch64.
    Fast,
}

pub struct Code {
    pub header: String,
    /// It needs no other file, the header included.
    pub source: String,
    /// Those of each module's entries in turn.
    pub interfaces: Vec<Interface>,
    /// By the numbers that `Trapped` is given.
    pub traps: Vec<Trap>,
}

pub struct Trap {
    pub kind: TrapKind,
    pub span: Span,
    pub shown: Vec<data::Type>,
}

/// A kernel of the file.
struct Kernel<'p> {
    part: usize,
    /// Among the entries of its part.
    position: usize,
    interface: Interface,
    entry: Entry<'p>,
}

/// The kernels of one module share their functions, and all share tables and helpers. A protected module has one kernel.
pub fn compile(
    modules: &[Module],
    sources: &Sources,
    options: Options,
    log: &mut Log,
) -> Result<Code, Diagnostic> {
    let own =
        |module| if modules.len() > 1 { options.protect.for_one_of_many(module) } else { options.protect };
    let parts =
        modules.iter().map(|module| Part::of(module, Options { protect: own(module), ..options }, log));
    let parts = parts.collect::<Result<Vec<_>, _>>()?;
    let (mut header, mut kernels) = (Header::new(modules, sources), Vec::new());
    for (number, (module, part)) in modules.iter().zip(&parts).enumerate() {
        for (position, (id, signature)) in module.entries().enumerate() {
            let mut interface = Interface::of(
                module.function(id),
                signature,
                header.symbol(kernels.len()),
                &mut header.types,
            );
            let entry = Entry::new(&mut interface, kernels.len(), part, position);
            kernels.push(Kernel { part: number, position, interface, entry });
        }
    }
    let demands =
        Vec::from_iter(kernels.iter().map(|kernel| {
            Demand {
                forms: parts[kernel.part]
                    .forms()
                    .map(|(_, module)| (module, module.entry_at(kernel.position)))
                    .collect(),
                of_entry: kernel.entry.arrays(&kernel.interface),
            }
        }));
    kernels
        .iter()
        .zip(&demands)
        .for_each(|(kernel, demand)| header.declare(&kernel.interface, demand.bytes()));
    let (declarations, helpers) = (header.to_string(), Helpers::default());

    let mut unit = Unit::new(&parts[0].portable, sources, &helpers, Stack::of(&demands));
    unit.traps = options.is_observed.then(Vec::new);
    let (mut functions, mut callees) =
        (String::new(), Vec::from_iter(kernels.iter().map(|_| Callees::default())));
    // A table that both paths read must stand outside the fast one.
    for wanted in [Path::Portable, Path::Fast] {
        for (number, part) in parts.iter().enumerate() {
            let Some((path, module)) = part.forms().find(|(path, _)| *path == wanted) else { continue };
            let first =
                kernels.iter().position(|kernel| kernel.part == number).expect("a module has an entry");
            let own = kernels.iter().filter(|kernel| kernel.part == number).map(|kernel| &kernel.entry);
            functions += &unit.print(part, (path, module), &Vec::from_iter(own), &mut header.types);
            module
                .entries()
                .zip(&mut callees[first..])
                .for_each(|((id, _), callees)| callees.push(unit.callee(id)));
        }
    }
    let entries = kernels
        .iter()
        .zip(&callees)
        .map(|(kernel, callees)| kernel.entry.print(&kernel.interface, callees, &mut unit));
    let entries = Vec::from_iter(entries).join("\n");
    let code = unit.stack.definitions() + &functions + &entries;
    let helpers = helpers.definitions(
        parts.iter().any(|it| it.has_floats),
        parts.iter().any(|it| it.has_secrets),
        &code,
    );
    Ok(Code {
        header: declarations,
        source: format!("{header}\n{helpers}{code}"),
        traps: unit.traps.unwrap_or_default(),
        interfaces: kernels.into_iter().map(|kernel| kernel.interface).collect(),
    })
}
