//! Which fields give a kernel's arguments, and which say what it must produce.

use super::record::{Field, Record, is_called, is_tag_length};
use super::source::Source;
use super::verdict::{self, Verdict};
use crate::data::{Mode, Parameter, Signature, Type, Value};
use crate::diagnostics::{Code, Diagnostic, closest, counted, listed};
use crate::driver::arguments::{self, Surroundings, mismatch};
use crate::driver::{Errors, Report};

/// A record to run, and what the file says of it.
pub struct Test<'a> {
    pub record: &'a Record,
    pub verdict: Verdict,
}

pub struct Mapping {
    pub parameters: Vec<(Parameter, Input)>,
    pub checks: Vec<Check>,
    /// The `bool` by which the kernel accepts or rejects a record, if it has one that no field gives.
    pub verdict: Option<Output>,
    /// The field that `return` names for the verdict.
    pub verdict_field: Option<String>,
}

pub enum Input {
    /// They are read end to end.
    Fields(Vec<Source>),
    Constant(Value),
    /// Zeros, as many as the check of the same parameter needs.
    Blank,
}

pub struct Check {
    pub output: Output,
    /// The type that the fields are read as.
    pub target: Parameter,
    pub sources: Vec<Source>,
    /// The byte of the output at which the fields' bytes start, if they are only a stretch of it.
    pub offset: Option<usize>,
}

/// The result or a `&mut` parameter, or one member of it.
#[derive(Clone, PartialEq)]
pub struct Output {
    pub name: String,
    pub member: Option<usize>,
}

/// In place of a field's name, it leaves a member of the result unchecked.
const IGNORED: &str = "_";

impl Mapping {
    pub fn new(
        signature: &Signature,
        given: &[(&str, &str)],
        records: &[Record],
        surroundings: &mut Surroundings,
    ) -> Result<Mapping, Errors> {
        arguments::check_names(signature, given.iter().map(|(name, _)| *name), &[Report::RESULT])?;
        let text_for = |name: &str| given.iter().find(|(known, _)| *known == name).map(|(_, text)| *text);
        let fields = Fields::of(records);
        let mut mapping =
            Mapping { parameters: Vec::new(), checks: Vec::new(), verdict: None, verdict_field: None };
        for parameter in &signature.parameters {
            let name = parameter.name.as_str();
            let input = match text_for(name) {
                Some(text) if text.starts_with('=') => {
                    Input::Constant(arguments::value(&text[1..], parameter, surroundings)?)
                }
                Some(text) => mapping.map(parameter, text, &fields, signature)?,
                None if arguments::is_optional(parameter) => Input::Blank,
                None if !parameter.mode.is_mutable() && fields.has(name) => {
                    Input::Fields(vec![Source::whole(name)])
                }
                None => {
                    let form = if parameter.mode.is_mutable() { "IN:OUT" } else { "FIELD" };
                    let error = mismatch(signature, format!("no field is named for `{name}`"))
                        .with_note(fields.note());
                    return Err(error
                        .with_help(format!("add `{name}={form}`, or `{name}==VALUE` for a constant"))
                        .into());
                }
            };
            mapping.parameters.push((parameter.clone(), input));
        }
        mapping.map_result(signature, text_for(Report::RESULT).unwrap_or_default(), &fields)?;
        let is_invalid = |record| matches!(mapping.stated_verdict(record), Ok(Some(Verdict::Invalid)));
        // A kernel with nothing to give can still show that it traps where it should.
        if mapping.checks.is_empty() && mapping.verdict.is_none() && !records.iter().any(is_invalid) {
            let error = mismatch(signature, "nothing says what the kernel must produce".to_owned())
                .with_note(fields.note());
            return Err(error
                .with_help("add `return=FIELD`, or `NAME=IN:OUT` for a `&mut` parameter")
                .into());
        }
        Ok(mapping)
    }

    fn map(
        &mut self,
        parameter: &Parameter,
        text: &str,
        fields: &Fields,
        signature: &Signature,
    ) -> Result<Input, Diagnostic> {
        let name = &parameter.name;
        let (input, output) = match (text.split_once(':'), parameter.mode.is_mutable()) {
            (Some(both), true) => both,
            (None, true) => ("", text),
            (None, false) => (text, ""),
            (Some(_), false) => {
                return Err(mismatch(
                    signature,
                    format!("`{name}` is not `&mut`, so it takes one field, not `IN:OUT`"),
                ));
            }
        };
        let (output, offset) = without_offset(output);
        let (input, names) = (fields.names(input)?, fields.answers(output)?);
        if input.is_empty() && names.is_empty() {
            return Err(
                mismatch(signature, format!("no field is named for `{name}`")).with_note(fields.note())
            );
        }
        if !names.is_empty() {
            self.checks.push(Check {
                output: Output { name: name.clone(), member: None },
                target: parameter.clone(),
                sources: names,
                offset,
            });
        }
        Ok(if input.is_empty() { Input::Blank } else { Input::Fields(input) })
    }

    fn map_result(&mut self, signature: &Signature, text: &str, fields: &Fields) -> Result<(), Diagnostic> {
        let (text, offset) = without_offset(text);
        let mut names = fields.answers(text)?;
        let output = |member| Output { name: Report::RESULT.to_owned(), member };
        let check = |member, ty: &Type, sources| {
            let target = Parameter { name: Report::RESULT.to_owned(), mode: Mode::Value, ty: ty.clone() };
            Check { output: output(member), target, sources, offset }
        };
        let members = match &signature.result {
            Type::Record(record) => &record.members,
            whole => {
                match &names[..] {
                    [] => self.verdict = (*whole == Type::Bool).then(|| output(None)),
                    [name] if *whole == Type::Bool && self.takes_verdict_from(&name.name) => {
                        self.verdict = Some(output(None))
                    }
                    _ => self.checks.push(check(None, whole, names)),
                }
                return Ok(());
            }
        };
        let flag = members.iter().position(|member| member.ty == Type::Bool);
        match flag {
            _ if names.is_empty() => names.resize(members.len(), Source::whole(IGNORED)),
            _ if names.len() == 1 && members.iter().all(|member| matches!(member.ty, Type::Array(..))) => {
                names.resize(members.len(), names[0].clone())
            }
            Some(flag) if names.len() + 1 == members.len() => names.insert(flag, Source::whole(IGNORED)),
            _ if names.len() == members.len() => {}
            _ => {
                let (has, named) = (counted(members.len(), "member"), counted(names.len(), "field"));
                let error = mismatch(signature, format!("the result has {has}, and `return` names {named}"));
                return Err(
                    error.with_help(format!("name a field for each member, or `{IGNORED}` to pass over it"))
                );
            }
        }
        if let Some(flag) = flag.filter(|&flag| self.takes_verdict_from(&names[flag].name)) {
            names[flag] = Source::whole(IGNORED);
            self.verdict = Some(output(Some(flag)));
        }
        let checked = members.iter().zip(names).enumerate().filter(|(_, (_, name))| name.name != IGNORED);
        self.checks.extend(checked.map(|(index, (member, name))| check(Some(index), &member.ty, vec![name])));
        Ok(())
    }

    /// Whether a `bool` that is given this field is the verdict.
    fn takes_verdict_from(&mut self, name: &str) -> bool {
        self.verdict_field = verdict::is_true_if_valid(name).then(|| name.to_owned());
        self.verdict_field.is_some() || name == IGNORED
    }

    /// Each parameter, with the fields that give its argument.
    pub fn inputs(&self) -> Vec<(&Parameter, &[Source])> {
        let inputs = self.parameters.iter().map(|(parameter, input)| match input {
            Input::Fields(sources) => (parameter, &sources[..]),
            _ => (parameter, &[][..]),
        });
        inputs.collect()
    }

    /// What each check reads its fields as, with those fields.
    pub fn outputs(&self) -> Vec<(&Parameter, &[Source])> {
        self.checks.iter().map(|check| (&check.target, &check.sources[..])).collect()
    }

    fn input_names(&self) -> impl Iterator<Item = &str> + Clone {
        self.inputs().into_iter().flat_map(|(_, sources)| sources).map(|source| source.name.as_str())
    }

    fn checked_names(&self) -> impl Iterator<Item = &str> + Clone {
        self.checks.iter().flat_map(|check| &check.sources).map(|source| source.name.as_str())
    }

    /// Whether the field gives an argument or an expected value.
    pub fn takes(&self, field: &Field) -> bool {
        self.input_names().chain(self.checked_names()).any(|name| field.answers_to(name))
    }

    /// The records that are tests, and not a line such as `N = 10` or a key for those that follow.
    pub fn tests<'r>(&self, records: &'r [Record]) -> Result<Vec<Test<'r>>, Diagnostic> {
        let has = |record: &Record, name: &str| record.fields.iter().any(|field| field.answers_to(name));
        // With no expected value to go by, a test is known by the inputs that are given most often.
        let uses = |name: &str| records.iter().filter(|record| has(record, name)).count();
        let most = self.input_names().map(uses).max();
        let commonest = Vec::from_iter(self.input_names().filter(|name| Some(uses(name)) == most));
        let mut tests = Vec::new();
        for record in records {
            let stated = self.stated_verdict(record)?;
            let verdict = stated.map_or_else(|| self.section_verdict(record), Ok)?;
            let has_inputs = match self.checks.is_empty() || verdict != Verdict::Valid {
                true => commonest.iter().any(|name| has(record, name)),
                false => self.input_names().all(|name| has(record, name)),
            };
            if stated.is_some() || has_inputs || self.checked_names().any(|name| has(record, name)) {
                tests.push(Test { record, verdict });
            }
        }
        Ok(tests)
    }

    /// The names of the fields that make no difference to any test, in order of first use.
    pub fn unused<'r>(&self, records: &'r [Record]) -> Vec<&'r str> {
        let takes = |name: &str| {
            self.input_names().chain(self.checked_names()).any(|it| it.eq_ignore_ascii_case(name))
        };
        let is_used = |record: &Record, field: &Field| match field.name.to_lowercase().as_str() {
            // These only number the records.
            "count" | "tcid" => true,
            // And these are remarks.
            "comment" | "flags" | "reason" | "deferred" => true,
            "msg" | "seed" if record.chain.is_some() => true,
            name if is_tag_length(name) => true,
            "len" if takes("Msg") => true,
            "xor-digest"
                if record.fields.iter().any(|it| it.stretch().is_some_and(|(whole, _)| takes(whole))) =>
            {
                true
            }
            _ => self.takes(field) || self.gives_verdict(field),
        };
        let unused =
            records.iter().flat_map(|record| record.fields.iter().filter(|field| !is_used(record, field)));
        super::distinct(unused.map(|field| field.name.as_str()))
    }
}

impl Output {
    pub fn of(&self, report: &Report) -> Value {
        let whole = report.value(&self.name).expect("the mapping was made from the kernel's signature");
        self.member.map_or_else(|| whole.clone(), |member| whole.parts().swap_remove(member))
    }
}

/// Splits `Z2000@7996`.
fn without_offset(text: &str) -> (&str, Option<usize>) {
    let split = text
        .rsplit_once('@')
        .and_then(|(names, offset)| Some((names, Some(offset.parse::<u32>().ok()? as usize))));
    split.unwrap_or((text, None))
}

struct Fields<'a> {
    /// Of all the fields that some records have, in order of first use.
    names: Vec<&'a str>,
    are_all_invalid: bool,
}

impl<'a> Fields<'a> {
    fn of(records: &'a [Record]) -> Fields<'a> {
        let all = records.iter().flat_map(|record| record.fields.iter().chain(&record.context));
        let names = all.flat_map(|field| {
            field.stretch().map(|(whole, _)| whole).into_iter().chain([field.name.as_str()])
        });
        Fields {
            names: super::distinct(names),
            are_all_invalid: records.iter().all(verdict::is_marked_invalid),
        }
    }

    fn has(&self, name: &str) -> bool {
        self.names.iter().any(|known| is_called(known, name))
    }

    fn note(&self) -> String {
        format!(
            "the records have the fields {}",
            listed(self.names.iter().map(|name| format!("`{name}`")), "and")
        )
    }

    /// Splits `Qx,Qy`.
    fn sources(&self, text: &str) -> Vec<Source> {
        let names = text.split(',').map(str::trim).filter(|name| !name.is_empty());
        names.map(|name| if self.has(name) { Source::whole(name) } else { Source::parse(name) }).collect()
    }

    /// Invalid records need not have the expected values.
    fn answers(&self, text: &str) -> Result<Vec<Source>, Diagnostic> {
        if self.are_all_invalid { Ok(self.sources(text)) } else { self.names(text) }
    }

    /// Refuses a field that no record has.
    fn names(&self, text: &str) -> Result<Vec<Source>, Diagnostic> {
        let sources = self.sources(text);
        let lacking = sources
            .iter()
            .map(|source| source.name.as_str())
            .find(|name| *name != IGNORED && !self.has(name));
        let Some(lacking) = lacking else { return Ok(sources) };
        let error = Diagnostic::new(Code::MissingVectors, format!("no record has a field `{lacking}`"))
            .with_note(self.note());
        let meant = closest(lacking, self.names.iter().copied());
        Err(meant.into_iter().fold(error, |error, meant| error.with_help(format!("did you mean `{meant}`?"))))
    }
}
