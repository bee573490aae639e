//! Takes a module as far as printing, on each path that it gains by.

use std::sync::Arc;

use super::expand::InC;
use super::lanes::{self, Replicated};
use super::spread::Lanes;
use super::{Options, Path, arenas, barriers, fast, fields, prepare, spread};
use crate::diagnostics::Diagnostic;
use crate::ir::{Module, Op};
use crate::opt::pipeline::{self, Log};
use crate::opt::{Operations, Resources, Target};
use crate::protect::{self, Redundancy};

/// Enough to take the arrays of a cipher's or a hash's rounds out of memory.
const EXPANSION: u64 = 1800;
/// Enough for a loop of a few trips whose body folds to nearly nothing.
const SMALL_EXPANSION: u64 = 12;

pub struct Part {
    pub portable: Module,
    /// With what `HasFeatures` must find.
    pub fast: Option<(Module, u32)>,
    pub redundancy: Option<Redundancy>,
    pub replicated: Option<Replicated>,
    pub has_secrets: bool,
    pub has_floats: bool,
}

impl Part {
    pub fn of(module: &Module, options: Options, log: &mut Log) -> Result<Part, Diagnostic> {
        let (mut module, has_secrets) = (module.clone(), module.has_secrets());
        prepare::set_entries_apart(&mut module);
        prepare::mark_declassifications(&mut module, has_secrets);
        let is_plain = options.is_small || options.protect.cover(&module);
        let mut instructions = module.functions.iter().flat_map(|function| &function.instructions);
        let has_circuits =
            has_secrets && instructions.any(|instruction| matches!(instruction.op, Op::Sbox(_)));

        let mut in_lanes = |path: Path| {
            let (mut module, lanes) = (module.clone(), Lanes { path, fields: module.fields.clone() });
            protect::prepare(&mut module, options.protect)?;
            pipeline::run(&mut module, pipeline::FOR_C_IN_LANES, &target_in(lanes.clone(), options), log)?;
            let is_spread = module.callees_first().into_iter().any(|id| module.function(id).is_lockstep);
            spread::write_out(&mut module, &lanes);
            if is_spread && path == Path::Portable {
                pipeline::run(&mut module, pipeline::AFTER_SPREADING, &target(path, options), log)?;
            }
            let mut expanded =
                (is_spread || path == Path::Fast).then(|| expand(module, path, options, log)).transpose()?;
            expanded.iter_mut().flat_map(|module| &mut module.functions).for_each(prepare::join_offsets);
            Ok::<_, Diagnostic>(expanded)
        };
        let fast = if is_plain { None } else { in_lanes(Path::Fast)? };
        let spread = if is_plain || !has_circuits { None } else { in_lanes(Path::Portable)? };
        let (mut portable, redundancy) = match spread {
            Some(spread) => (spread, None),
            None => {
                module.functions.iter_mut().for_each(prepare::mark_indices);
                let redundancy = protect::prepare(&mut module, options.protect)?;
                pipeline::run(&mut module, pipeline::FOR_C, &target(Path::Portable, options), log)?;
                (expand(module, Path::Portable, options, log)?, redundancy)
            }
        };
        let mut replicated = redundancy.as_ref().map(|plan| lanes::replicate(&mut portable, plan));
        let mut fast = fast.and_then(|module| {
            fast::features(&module)
                .or(options.keeps_fast_path.then_some(0))
                .map(|features| (module, features))
        });

        let others = replicated.iter_mut().flat_map(|it| it.with_vectors.values_mut());
        let forms = portable
            .functions
            .iter_mut()
            .chain(others)
            .chain(fast.iter_mut().flat_map(|it| &mut it.0.functions));
        forms.filter(|function| function.is_test).for_each(barriers::hide_arguments);
        let has_floats = portable.functions.iter().flat_map(|it| &it.instructions).any(|it| it.ty.is_float());
        Ok(Part { portable, fast, redundancy, replicated, has_secrets, has_floats })
    }

    pub fn forms(&self) -> impl Iterator<Item = (Path, &Module)> {
        [(Path::Portable, &self.portable)]
            .into_iter()
            .chain(self.fast.iter().map(|(module, _)| (Path::Fast, module)))
    }
}

fn target(path: Path, options: Options) -> Target {
    let access_bytes = if path == Path::Fast { vec![32, 16, 8, 4] } else { vec![8, 4] };
    Target {
        word_bits: 64,
        expansion: if options.is_small { SMALL_EXPANSION } else { EXPANSION },
        is_small: options.is_small,
        crowded_loop: 14,
        resources: Resources { registers: 16, ..Resources::default() },
        has: Operations { access_bytes, ..Operations::default() },
        ..Target::default()
    }
}

fn target_in(lanes: Lanes, options: Options) -> Target {
    let plain = target(lanes.path, options);
    Target {
        // A loop's counter costs little here, and its code is copied several times.
        crowded_loop: usize::MAX,
        clusters: lanes.count(),
        // Round keys that are loaded before a loop are put into planes only once.
        spare_registers: if lanes.path == Path::Portable { 64 } else { plain.spare_registers },
        // What a C compiler keeps on the stack costs little more.
        resources: Resources { registers: 256, ..Resources::default() },
        lane_gain: Some(Arc::new(move |function, value| lanes.gain(function, value))),
        ..plain
    }
}

fn expand(mut module: Module, path: Path, options: Options, log: &mut Log) -> Result<Module, Diagnostic> {
    let target = target(path, options);
    if path == Path::Fast {
        log.time("select", || fast::select(&mut module));
    }
    let in_montgomery_form = fields::to_montgomery(&mut module, options.is_observed);
    prepare::pass_as_c_does(&mut module);
    pipeline::expand(&mut module, &target, InC { path, in_montgomery_form }, log);
    pipeline::run(&mut module, pipeline::AFTER_EXPANSION_IN_C, &target, log)?;
    for id in module.callees_first() {
        prepare::end_at_traps(&mut module.functions[id.index()], options.is_observed);
    }
    if options.is_small && !options.protect.cover(&module) {
        arenas::share_arrays(&mut module);
    }
    Ok(module)
}
