//! The C back end: from the IR to one C11 file and its header.
//!
//! ```text
//! prepare ─ optimise ─ expand ─ merge ─ lanes ─ print ─ entry
//! ```
//!
//! Each step up to `print` is from IR to IR. Memory holds scalars in the processor's own byte order.

mod barriers;
mod entry;
mod expand;
mod helpers;
mod interface;
mod lanes;
mod names;
mod prepare;
mod print;
mod secrets;
mod stack;

pub use interface::{HEADING, Interface, Passing};

use self::entry::Entry;
use self::expand::InC;
use self::helpers::Helpers;
use self::secrets::Secrets;
use self::stack::Stack;
use crate::data::{self, TrapKind};
use crate::diagnostics::{Diagnostic, Sources, Span};
use crate::ir::Module;
use crate::opt::Target;
use crate::opt::pipeline::{self, Log};
use crate::protect::{self, Scheme};

/// Enough to take the arrays of a cipher's or a hash's rounds out of memory.
const EXPANSION: u64 = 1800;

#[derive(Clone, Copy, Debug, Default)]
pub struct Options {
    pub protect: protect::Options,
    /// Whether the code tells of its traps and of what it declassifies, through `Trapped`, `Send` and `REVEAL`.
    /// What includes it defines those.
    pub is_observed: bool,
}

pub struct Code {
    pub header: String,
    /// It needs no other file, the header included.
    pub source: String,
    pub interface: Interface,
    /// By the numbers that `Trapped` is given.
    pub traps: Vec<Trap>,
}

pub struct Trap {
    pub kind: TrapKind,
    pub span: Span,
    pub shown: Vec<data::Type>,
}

pub fn compile(module: &Module, sources: &Sources, options: Options) -> Result<Code, Diagnostic> {
    compile_logged(module, sources, options, &mut Log::default())
}

pub fn compile_logged(
    module: &Module,
    sources: &Sources,
    options: Options,
    log: &mut Log,
) -> Result<Code, Diagnostic> {
    let mut module = module.clone();
    let mut interface = Interface::of(&module, sources);
    let has_secrets = module.has_secrets();
    prepare::prepare(&mut module, has_secrets);
    let plan = protect::prepare(&mut module, options.protect)?;
    let target = Target { word_bits: 64, expansion: EXPANSION, crowded_loop: 14, ..Target::default() };
    pipeline::run(&mut module, pipeline::FOR_C, &target, log)?;
    prepare::pass_as_c_does(&mut module);
    pipeline::expand(&mut module, &target, InC, log);
    pipeline::run(&mut module, pipeline::AFTER_EXPANSION_IN_C, &target, log)?;
    for id in module.callees_first() {
        prepare::end_at_traps(&mut module.functions[id.index()], options.is_observed);
    }
    let mut replicated = match &plan {
        Some(plan) => lanes::replicate(&mut module, plan),
        None => lanes::Replicated {
            parameters: vec![false; module.function(module.entry).parameters().len()],
            ..Default::default()
        },
    };
    let forms = module.functions.iter_mut().chain(replicated.with_vectors.values_mut());
    forms.filter(|function| function.is_test).for_each(barriers::hide_arguments);

    let has_floats =
        module.functions.iter().flat_map(|function| &function.instructions).any(|value| value.ty.is_float());
    let entry = Entry::new(&mut interface, plan.as_ref(), &replicated.parameters, has_secrets, has_floats);
    let helpers = Helpers::default();
    let mut unit =
        print::Unit::new(&module, sources, &helpers, Stack::of(&module, &entry.arrays(&interface)));
    unit.shares_memory = plan.as_ref().is_some_and(|plan| plan.scheme == Scheme::Eddi);
    unit.traps = options.is_observed.then(Vec::new);
    unit.secrets = has_secrets.then(|| Secrets::of(&module, &replicated.with_vectors, entry.may_be_secret()));
    let header = interface.header(unit.stack.bytes);
    let (tables, functions) = (unit.tables(&mut interface), unit.functions(&replicated.with_vectors));
    let entry = entry.print(&interface, &mut unit);
    let code = tables + &unit.stack.definitions() + &functions + &entry;
    let helpers = helpers.definitions(has_floats, has_secrets, &code);
    let source = format!("{}\n{helpers}{code}", interface.header(unit.stack.bytes));
    Ok(Code { header, source, interface, traps: unit.traps.unwrap_or_default() })
}
