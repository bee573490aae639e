//! Names a candidate after the function of the source that it is, or else after its operations.

use super::cones::{Behaviour, Candidate, behaviour_of};
use super::source::is_permutation;
use crate::data::{self, Mode, Parameter, Signature};
use crate::ir::{Function, Module, Op, interpret};

const MOST_STEPS: u64 = 1 << 12;
const MOST_WORDS: usize = 4;

/// The small functions of words in some kernels.
pub struct Names(Vec<(Behaviour, String)>);

impl Names {
    pub fn of<'m>(modules: impl Iterator<Item = &'m Module>) -> Names {
        let functions =
            modules.flat_map(|module| module.functions.iter().map(move |function| (module, function)));
        Names(
            functions
                .filter_map(|(module, function)| Some((behaviour(module, function)?, function.name.clone())))
                .collect(),
        )
    }

    /// An identifier in lower case.
    pub fn of_candidate(&self, candidate: &Candidate) -> String {
        let own = self.0.iter().find(|(behaviour, _)| *behaviour == candidate.behaviour);
        if let Some(name) = own
            .and_then(|(_, name)| name.split('<').next()?.rsplit(':').next())
            .filter(|name| name.is_ascii() && !name.is_empty())
        {
            return name.to_ascii_lowercase();
        }
        let function = &candidate.formula.function;
        let mut words = Vec::from_iter(
            function.placed().filter_map(|value| word(&function[value].op, function.bits(value))),
        );
        words.dedup();
        words.truncate(MOST_WORDS);
        if words.is_empty() { "bits".to_owned() } else { words.join("_") }
    }
}

fn behaviour(module: &Module, function: &Function) -> Option<Behaviour> {
    let types = Vec::from_iter(function.parameters().iter().map(|&it| function[it].ty));
    let &[result] = &function.results[..] else { return None };
    ((1..=4).contains(&types.len()) && types.iter().chain([&result]).all(|ty| ty.is_word())).then_some(())?;
    let parameter = |ty: &crate::ir::Type| Parameter {
        name: String::new(),
        mode: Mode::Value,
        ty: data::Type::Word(ty.bits()),
    };
    let signature = Signature {
        name: String::new(),
        parameters: types.iter().map(parameter).collect(),
        result: data::Type::Word(result.bits()),
    };
    let code = interpret::Code { functions: &module.functions, data: &module.data, fields: &module.fields };
    Some(behaviour_of(&Vec::from_iter(types.iter().map(|ty| ty.bits())), |inputs| {
        let arguments = Vec::from_iter(
            signature
                .parameters
                .iter()
                .zip(inputs)
                .map(|(it, input)| data::Value::scalar(it.ty.clone(), input)),
        );
        interpret::run(code, function, &signature, &arguments, MOST_STEPS, &mut ())
            .map(|run| run.result.raw())
            .unwrap_or_default()
    }))
}

fn word(op: &Op, width: u32) -> Option<String> {
    let word = match op {
        Op::Gather(gather) if gather.rotation().is_none() && is_permutation(gather) => "shuffle",
        Op::Gather(gather) => {
            return gather.rotation().map(|count| {
                if 2 * count < width { format!("rotr{count}") } else { format!("rotl{}", width - count) }
            });
        }
        Op::Add => "add",
        Op::Subtract => "sub",
        Op::Multiply | Op::MultiplyWide => "mul",
        Op::And => "and",
        Op::Or => "or",
        Op::Xor => "xor",
        Op::ShiftLeft | Op::ShiftRight | Op::ShiftRightSigned => "shift",
        Op::RotateLeft | Op::RotateRight => "rotate",
        Op::Compare(_) => "compare",
        Op::Select => "pick",
        Op::CountOnes | Op::LeadingZeros => "count",
        Op::CarrylessMultiply => "carryless",
        Op::Sbox(_) => "lookup",
        Op::Matrix(_) => "mix",
        Op::ToField => "reduce",
        Op::Inverse => "inverse",
        _ => return None,
    };
    Some(word.to_owned())
}
