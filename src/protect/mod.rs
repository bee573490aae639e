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
    pub scheme: Scheme,
    /// In place of what the source says.
    pub lanes: Option<u8>,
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
pub struct Plan {
    pub scheme: Scheme,
    pub lanes: u8,
    /// `None` leaves them to the compiler.
    pub checkpoints: Option<Vec<Checkpoint>>,
    /// Whether everything is protected.
    pub is_whole: bool,
}

impl Plan {
    /// Whether the lanes meet only where they branch or vote, and nowhere to compare data.
    pub fn checks_only_control(&self) -> bool {
        self.is_whole && self.checkpoints.is_none()
    }
}

/// Marks the values that are to be protected, in a module that is not optimised yet. `None` if there are none.
pub fn prepare(module: &mut Module, options: Options) -> Result<Option<Plan>, Diagnostic> {
    if options.scheme == Scheme::Eddi && options.lanes.is_some_and(|lanes| lanes != DEFAULT_LANES) {
        return Err(Diagnostic::new(
            Code::WrongUsage,
            "EDDI has two copies, so `--lanes` cannot change them",
        ));
    }
    let mut requests: Vec<Protection> =
        module.functions.iter().filter_map(|function| function.protection.clone()).collect();
    let is_whole = options.extent == Extent::All
        || module.function(module.entry).protection.as_ref().is_some_and(|request| request.whole);
    if options.extent == Extent::None || is_whole {
        module.functions.iter_mut().for_each(|function| function.protection = None);
    }
    module.functions.iter_mut().for_each(marks::mark);
    requests.extend((options.extent == Extent::All).then(Protection::default));
    if options.extent == Extent::None || requests.is_empty() {
        return Ok(None);
    }
    let asked = requests.iter().filter_map(|request| request.lanes).max();
    let lists: Option<Vec<_>> = requests.into_iter().map(|request| request.checkpoints).collect();
    let (lanes, checkpoints) = match options.scheme {
        Scheme::Lanes => {
            (options.lanes.or(asked).unwrap_or(DEFAULT_LANES), lists.map(|lists| lists.concat()))
        }
        Scheme::Eddi => (DEFAULT_LANES, Some(vec![Checkpoint::Branch, Checkpoint::Store])),
    };
    Ok(Some(Plan { scheme: options.scheme, lanes, checkpoints, is_whole }))
}
