//! Runs the cases of `tests/passes/PASS.ir`. A case is a title, the machine if it is not for C's target, the IR before
//! the pass, and the IR after it and `tidy`:
//!
//! ```text
//! === a sum with zero is its other term
//! // on crypto4
//! entry fn f -> (u32) { … }
//! --- becomes
//! entry fn f -> (u32) { … }
//! ```
//!
//! With `--- stays` and no more, the pass must change nothing. Both forms must also give the same results.
//! `INSTA_UPDATE=always` writes what comes out in place of what was expected.

use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{Rng, SeedableRng};

use super::expand::{Expander, Instructions};
use super::passes::Pass;
use super::pipeline::{self, Log, Step};
use super::target::{Multiplier, Operations, Target};
use crate::data::{self, Mode, Parameter, Signature};
use crate::ir::{self, Builder, Module, Op, Type, Value, interpret};
use crate::machine::Machine;

/// A target with limbs of 32 bits, and no unit but a shifter.
struct Bare;

impl Instructions for Bare {
    fn unit(code: &mut Expander<Self>, op: &Op, arguments: &[Value], ty: Type) -> Option<Value> {
        (matches!(op, Op::ShiftLeft | Op::ShiftRight) && ty == Type::INDEX)
            .then(|| code.new.emit(op.clone(), arguments, ty))
    }

    fn on_floats(_: &mut Expander<Self>, _: &Op, _: &[Value], _: Type, _: Type) -> Option<Value> {
        None
    }
}

/// A shipped one, or `crypto4` with the additions of a file in `tests/`.
fn machine(name: &str) -> Machine {
    let Ok(text) = std::fs::read_to_string(format!("{}/tests/{name}", env!("CARGO_MANIFEST_DIR"))) else {
        return Machine::for_test(name, &[]);
    };
    let mut sources = crate::diagnostics::Sources::default();
    let file = sources.add(name, &[include_str!("../../machines/crypto4.toml"), &text].concat());
    Machine::load(&sources, file, &[]).unwrap()
}

fn after(pass: Option<Pass>, mut module: Module, target: &Target) -> Module {
    let log = &mut Log::default();
    if pass.is_none() {
        let has = Operations {
            any_width: false,
            multiplier: Multiplier::None,
            access_bytes: vec![4, 2],
            ..Operations::default()
        };
        pipeline::expand(&mut module, &Target { has, ..target.clone() }, Bare, log);
    }
    let steps: Vec<Step> = pass.into_iter().chain([Pass::Tidy]).map(Step::Do).collect();
    pipeline::run(&mut module, &steps, target, log).unwrap();
    module
}

/// On seeded arguments. Each pointer is to 4 KiB, and a length is below 64.
fn results(module: &Module) -> Vec<Option<Vec<data::Value>>> {
    let (entry, random) = (module.function(module.entry), &mut ChaCha8Rng::seed_from_u64(0));
    let parameter = |&value: &Value| {
        let (mode, ty) = match entry[value].ty {
            Type::POINTER => (Mode::Reference { mutable: true }, data::Type::array(data::Type::BYTE, 4096)),
            ty => (Mode::Value, data::Type::Word(ty.bits())),
        };
        Parameter { name: String::new(), mode, ty }
    };
    let result = entry.results.first().map_or(data::Type::unit(), |ty| data::Type::Word(ty.bits()));
    let signature = Signature {
        name: String::new(),
        parameters: entry.parameters().iter().map(parameter).collect(),
        result,
    };
    let module = Module { signature, ..module.clone() };
    let run = |run: u32| {
        let argument = |(position, parameter): (usize, &Parameter)| {
            let mut value = data::Value::zero(parameter.ty.clone());
            random.fill_bytes(&mut value.bytes);
            let Some(bits) = parameter.ty.bits() else { return value };
            let is_small = run.is_multiple_of(2) || entry.lengths.contains(&position);
            data::Value::scalar(
                value.ty.clone(),
                &data::bits::truncate(value.raw(), if is_small { bits.min(6) } else { bits }),
            )
        };
        let arguments: Vec<data::Value> =
            module.signature.parameters.iter().enumerate().map(argument).collect();
        let finished = interpret::run_kernel(&module, &arguments, 100_000).ok()?;
        Some([finished.outputs, vec![finished.result]].concat())
    };
    (0..16).map(run).collect()
}

#[test]
fn each_pass_does_what_its_cases_show() {
    for name in pipeline::pass_names() {
        let path = format!("{}/tests/passes/{name}.ir", env!("CARGO_MANIFEST_DIR"));
        let (text, pass) = (
            std::fs::read_to_string(&path).expect(&path),
            Pass::ALL.iter().copied().find(|pass| pass.name() == name),
        );
        let (mut given, mut changes) = (String::new(), 0);
        for case in text.split("=== ").skip(1) {
            let (title, rest) = case.split_once('\n').unwrap();
            let input = rest.split("--- ").next().unwrap();
            let machine = input.lines().find_map(|line| line.strip_prefix("// on ")).map(machine);
            let target = machine.as_ref().map_or_else(Target::default, crate::backend::target_of);
            let before = ir::parse(input, &target.formulas);
            let (tidied, module) =
                (after(Some(Pass::Tidy), before.clone(), &target), after(pass, before.clone(), &target));
            let module = ir::reread(&module, &target.formulas).unwrap();
            let (expected, signature) =
                (results(&before), |module: &Module| module.function(module.entry).parameters().len());
            assert!(expected.iter().any(Option::is_some), "{name}: {title}: every run traps");
            assert!(
                signature(&before) == signature(&module) && expected == results(&module),
                "{name}: {title}: the results differ\n{module}"
            );
            let stays =
                module.to_string() == if pass == Some(Pass::Tidy) { before } else { tidied }.to_string();
            changes += usize::from(!stays);
            let outcome =
                if stays { "stays".to_owned() } else { format!("becomes\n{}", module.to_string().trim()) };
            given += &format!("=== {title}\n{input}--- {outcome}\n\n");
        }
        let given = format!("{}\n", given.trim_end());
        if std::env::var("INSTA_UPDATE").is_ok_and(|when| when == "always") {
            std::fs::write(&path, &given).unwrap();
        } else {
            assert!(given == text, "{path} now gives\n{given}");
        }
        assert!(changes > 0, "no case shows what `{name}` does");
    }
}
