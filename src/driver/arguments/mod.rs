//! Turns `NAME=VALUE` pairs into a kernel's arguments.

mod habits;
mod random;

use super::slot::Slot;
use super::{Errors, samples};
use crate::data::{Parameter, Signature, Type, Value};
use crate::diagnostics::{Code, Diagnostic, Sources, counted, listed, suggestion};
use crate::front::Program;

/// What the text of a value may refer to.
pub struct Surroundings<'a> {
    /// The items that an expression can use.
    pub scope: &'a mut Program,
    pub sources: &'a mut Sources,
    /// Gives the contents of the file of an `@PATH`.
    pub read: fn(&str) -> Result<Vec<u8>, Diagnostic>,
    /// That of the first recording that was read.
    pub timing: Option<samples::Timing>,
}

impl<'a> Surroundings<'a> {
    pub fn new(
        scope: &'a mut Program,
        sources: &'a mut Sources,
        read: fn(&str) -> Result<Vec<u8>, Diagnostic>,
    ) -> Self {
        Surroundings { scope, sources, read, timing: None }
    }
}

/// One value for each parameter, in order.
pub fn bind(
    signature: &Signature,
    given: &[(&str, &str)],
    surroundings: &mut Surroundings,
) -> Result<Vec<Value>, Errors> {
    let names = given.iter().map(|(name, _)| *name);
    check_names(signature, names, &[]).and_then(|()| check_complete(signature, given))?;
    let argument = |parameter: &Parameter| match given.iter().find(|(name, _)| *name == parameter.name) {
        Some((_, text)) => value(text, parameter, surroundings),
        None => Ok(Value::initial(parameter.ty.clone())),
    };
    signature.parameters.iter().map(argument).collect()
}

/// Each name must be given once, and be a parameter's or one of `others`.
pub fn check_names<'a>(
    signature: &Signature,
    given: impl Iterator<Item = &'a str>,
    others: &[&str],
) -> Result<(), Diagnostic> {
    let known =
        signature.parameters.iter().map(|parameter| parameter.name.as_str()).chain(others.iter().copied());
    let mut seen = Vec::new();
    for name in given {
        if !known.clone().any(|known| known == name) {
            let error = mismatch(signature, format!("there is no parameter `{name}`"));
            return Err(error.with_help(suggestion(name, known)));
        }
        if seen.contains(&name) {
            return Err(mismatch(signature, format!("`{name}` is given twice")));
        }
        seen.push(name);
    }
    Ok(())
}

/// An error in the arguments, which shows what the kernel takes.
pub fn mismatch(signature: &Signature, message: String) -> Diagnostic {
    let parameters: Vec<_> = signature.parameters.iter().map(Parameter::to_string).collect();
    let result = if signature.result.is_unit() { String::new() } else { format!(" -> {}", signature.result) };
    Diagnostic::new(Code::WrongArguments, message).with_note(format!(
        "the kernel is `{}({}){result}`",
        signature.name,
        parameters.join(", ")
    ))
}

/// Whether a parameter that is left out starts as zeros.
pub fn is_optional(parameter: &Parameter) -> bool {
    parameter.mode.is_mutable() && !parameter.mode.is_slice()
}

fn check_complete(signature: &Signature, given: &[(&str, &str)]) -> Result<(), Diagnostic> {
    let is_missing = |parameter: &&Parameter| {
        !is_optional(parameter) && !given.iter().any(|(name, _)| *name == parameter.name)
    };
    let missing: Vec<_> = signature.parameters.iter().filter(is_missing).collect();
    let Some(first) = missing.first() else { return Ok(()) };
    let example = match (first.mode.is_slice(), &first.ty) {
        (true, _) => "random:16".to_owned(),
        (_, Type::Array(_, length)) => format!("random:{length}"),
        (_, Type::Word(_) | Type::Signed(_) | Type::Field(_)) => "1".to_owned(),
        (_, Type::Enum(enumeration)) => enumeration.variants()[0].0.clone(),
        _ => "random:1".to_owned(),
    };
    let names = listed(missing.iter().map(|parameter| format!("`{}`", parameter.name)), "and");
    Err(mismatch(signature, format!("missing a value for {names}"))
        .with_help(format!("add NAME=VALUE, such as `{}={example}`", first.name)))
}

/// The argument that `text` stands for.
pub fn value(text: &str, parameter: &Parameter, surroundings: &mut Surroundings) -> Result<Value, Errors> {
    let slot = Slot::of(parameter);
    if let Some(location) = text.strip_prefix('@').map(samples::Location::parse) {
        let (value, timing) = samples::read(&surroundings.read, location, &slot)?;
        surroundings.timing = surroundings.timing.or(timing);
        return Ok(value);
    }
    if let Some(count) = text.strip_prefix("random:") {
        let count =
            count.parse().map_err(|_| slot.invalid(format!("`{count}` is not a count of elements")))?;
        return Ok(random::generate(count, &slot)?);
    }
    if let (Type::Enum(enumeration), false) = (&parameter.ty, parameter.mode.is_slice())
        && let Some(position) = enumeration.position(text.rsplit("::").next().unwrap_or(text).trim())
    {
        return Ok(Value::scalar(parameter.ty.clone(), &enumeration.raw(position)));
    }
    if *slot.element != Type::BYTE || !slot.is_sequence {
        let value = surroundings.scope.argument(
            &habits::with_quotients(&habits::with_real_literals(text, parameter)),
            parameter,
            surroundings.sources,
        );
        // A list with a mistake in every element is still one mistake.
        return value.map_err(|Errors(errors)| {
            Errors(errors.into_iter().take(1).map(|error| habits::advise(error, text, parameter)).collect())
        });
    }
    let digits: String = text.split_whitespace().collect();
    let is_one_number =
        digits.starts_with(|first: char| first.is_ascii_digit()) && digits.chars().all(char::is_alphanumeric);
    match digits.chars().find(|digit| !digit.is_ascii_hexdigit()) {
        None if text.starts_with(char::is_alphabetic)
            && surroundings.scope.constant(text, surroundings.sources).is_ok() =>
        {
            let error = slot.invalid(format!("`{text}` is both hex digits and a constant"));
            Err(error.with_help(format!("write `hex\"{text}\"` or `({text})`")).into())
        }
        None => {
            let odd =
                |_| slot.invalid(format!("{} cannot make whole bytes", counted(digits.len(), "hex digit")));
            Ok(slot.fill(hex::decode(&digits).map_err(odd)?)?)
        }
        Some('x') if is_one_number && digits.starts_with("0x") => {
            Err(slot.invalid("this is a number, not bytes").with_help("leave out the `0x`").into())
        }
        Some(other) if is_one_number => Err(slot.invalid(format!("`{other}` is not a hex digit")).into()),
        Some(other) => surroundings.scope.argument(text, parameter, surroundings.sources).map_err(
            |Errors(mut errors)| {
                let note = format!("this was read as an expression, since `{other}` is not a hex digit");
                errors
                    .iter_mut()
                    .filter(|error| error.code == Code::UnknownName)
                    .for_each(|error| error.notes.push(note.clone()));
                Errors(errors)
            },
        ),
    }
}
