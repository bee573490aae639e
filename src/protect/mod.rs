//! `protect`, as far as the IR goes: what is asked for, and which values and objects it reaches.
//!
//! Marks go into the IR before it is optimised, and are spread only afterwards. An operation with lanes stays
//! one operation until a back end has stopped sharing computations, so nothing can merge its copies.

mod marks;
mod spread;

pub use spread::Reach;

use crate::diagnostics::{Code, Diagnostic};
use crate::ir::{Checkpoint, Module, Protection};

pub const DEFAULT_LANES: u8 = 2;

/// What a user can choose about protection.
#[derive(Clone, Copy, Debug, Default)]
pub struct Options {
    pub extent: Extent,
    pub scheme: Option<Scheme>,
    /// In place of what the source says.
    pub lanes: Option<u8>,
}

impl Options {
    /// Whether they leave any of a kernel or a test protected.
    pub fn cover(self, module: &Module) -> bool {
        match self.extent {
            Extent::None => false,
            Extent::Source => module.functions.iter().any(|function| function.protection.is_some()),
            Extent::All => true,
        }
    }

    /// For one of several kernels or tests, of which only some need be marked.
    pub fn for_one_of_many(self, module: &Module) -> Options {
        if self.cover(module) { self } else { Options { extent: self.extent, ..Options::default() } }
    }

    /// An option that says how to protect, if one is given.
    pub fn tuning(self) -> Option<&'static str> {
        self.lanes.map(|_| "--lanes").or(self.scheme.map(|_| "--protect-scheme"))
    }

    /// The error, if they say how to protect `what`, which has no protection.
    pub fn refuse_in_vain(self, what: &str) -> Result<(), Diagnostic> {
        let Some(option) = self.tuning() else { return Ok(()) };
        let (reason, help) = match self.extent {
            Extent::None => ("`--protect none` turns protection off".to_owned(), "leave out one of the two"),
            _ => (
                format!("nothing in {what} is marked `protect`"),
                "add `--protect all`, or write `protect` before a function, a parameter or a `let`",
            ),
        };
        Err(Diagnostic::new(Code::WrongUsage, format!("`{option}` would protect nothing: {reason}"))
            .with_help(help))
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Extent {
    None,
    #[default]
    Source,
    All,
}

impl Extent {
    pub const ALL: [Extent; 3] = [Extent::None, Extent::Source, Extent::All];

    pub fn name(self) -> &'static str {
        match self {
            Extent::None => "none",
            Extent::Source => "source",
            Extent::All => "all",
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Scheme {
    /// Copies in registers and in memory, after Zhang, Peng, Cao and Zhuang.
    #[default]
    Lanes,
    /// Two copies in registers, compared before stores and branches, after Oh, Shirvani and McCluskey.
    Eddi,
}

impl Scheme {
    pub const ALL: [Scheme; 2] = [Scheme::Lanes, Scheme::Eddi];

    pub fn name(self) -> &'static str {
        match self {
            Scheme::Lanes => "lanes",
            Scheme::Eddi => "eddi",
        }
    }
}

/// The protection of one kernel. Where its marks differ, the strongest holds for all.
#[derive(Clone, Debug)]
pub struct Redundancy {
    pub scheme: Scheme,
    pub lanes: u8,
    /// `None` leaves them to the compiler.
    pub checkpoints: Option<Vec<Checkpoint>>,
    /// Whether everything is protected.
    pub is_whole: bool,
}

impl Redundancy {
    /// Whether the lanes meet only where they branch or vote, and nowhere to compare data.
    pub fn checks_only_control(&self) -> bool {
        self.is_whole && self.checkpoints.is_none()
    }
}

/// Marks the values that are to be protected, in a module that is not optimised yet. `None` if there are none.
pub fn prepare(module: &mut Module, options: Options) -> Result<Option<Redundancy>, Diagnostic> {
    if !options.cover(module) {
        module.functions.iter_mut().for_each(|function| function.protection = None);
        return options.refuse_in_vain(&format!("`{}`", module.signature.name)).map(|()| None);
    }
    let scheme = options.scheme.unwrap_or_default();
    if scheme == Scheme::Eddi && options.lanes.is_some_and(|lanes| lanes != DEFAULT_LANES) {
        return Err(Diagnostic::new(
            Code::WrongUsage,
            "EDDI has two copies, so `--lanes` cannot change them",
        ));
    }
    let mut requests: Vec<Protection> =
        module.functions.iter().filter_map(|function| function.protection.clone()).collect();
    let is_whole = options.extent == Extent::All
        || module.function(module.entry).protection.as_ref().is_some_and(|request| request.whole);
    if is_whole {
        module.functions.iter_mut().for_each(|function| function.protection = None);
    }
    module.functions.iter_mut().for_each(marks::mark);
    requests.extend((options.extent == Extent::All).then(Protection::default));
    let asked = requests.iter().filter_map(|request| request.lanes).max();
    let lists: Option<Vec<_>> = requests.into_iter().map(|request| request.checkpoints).collect();
    let (lanes, checkpoints) = match scheme {
        Scheme::Lanes => {
            (options.lanes.or(asked).unwrap_or(DEFAULT_LANES), lists.map(|lists| lists.concat()))
        }
        Scheme::Eddi => (DEFAULT_LANES, Some(vec![Checkpoint::Branch, Checkpoint::Store])),
    };
    Ok(Some(Redundancy { scheme, lanes, checkpoints, is_whole }))
}
