//! The JSON of ACVP and of Wycheproof: sets of `testGroups` of `tests`, where the fields of a set or a group hold for
//! each of its tests.

use std::collections::BTreeMap;
use std::rc::Rc;

use serde::Deserialize;
use serde_json::value::RawValue;

use super::lines::check_width;
use super::{malformed, span_of};
use crate::diagnostics::{Diagnostic, FileId, Sources, Span};
use crate::driver::vectors::monte_carlo;
use crate::driver::vectors::record::{Field, Record, Spelling};

/// Of objects within a test or a group.
const DEEPEST: usize = 4;

type Object<'a> = BTreeMap<String, &'a RawValue>;

/// A header such as `[ENCRYPT]` starts with a bracket too.
pub fn is_json(text: &str) -> bool {
    text.trim_start().trim_start_matches('[').trim_start().starts_with('{')
}

/// A record, with the checkpoints of its `resultsArray`.
struct Case {
    record: Record,
    checkpoints: Vec<Vec<Rc<Field>>>,
}

pub fn records(sources: &Sources, file: FileId, answers: Option<FileId>) -> Result<Vec<Record>, Diagnostic> {
    let cases = |file| Reader { text: sources.text(file), file }.cases();
    let mut questions = cases(file)?;
    if let Some(answers) = answers {
        join(&mut questions, cases(answers)?)?;
    }
    Ok(questions.into_iter().flat_map(|case| monte_carlo::of_acvp(case.record, case.checkpoints)).collect())
}

fn join(questions: &mut [Case], answers: Vec<Case>) -> Result<(), Diagnostic> {
    let key = |case: &Case| ["vsId", "tgId", "tcId"].map(|name| case.record.get(name).map(Field::word));
    let mut by_key = BTreeMap::new();
    for answer in answers {
        if let Some(first) = by_key.insert(key(&answer), answer) {
            return Err(malformed(
                "two tests have the same `vsId`, `tgId` and `tcId`",
                first.record.span,
                "this is one",
            ));
        }
    }
    let unmatched = |case: &Case| {
        malformed(
            "the prompt and the expected results do not belong together",
            case.record.span,
            "the other file lacks this test",
        )
    };
    for question in questions {
        let mut answer = by_key.remove(&key(question)).ok_or_else(|| unmatched(question))?;
        for (own, others) in [
            (&mut question.record.fields, answer.record.fields),
            (&mut question.record.context, answer.record.context),
        ] {
            let new = Vec::from_iter(
                others.into_iter().filter(|other| own.iter().all(|known| known.name != other.name)),
            );
            own.extend(new);
        }
        question.checkpoints.append(&mut answer.checkpoints);
    }
    by_key.values().next().map_or(Ok(()), |answer| Err(unmatched(answer)))
}

struct Reader<'a> {
    text: &'a str,
    file: FileId,
}

impl<'a> Reader<'a> {
    fn cases(&self) -> Result<Vec<Case>, Diagnostic> {
        let whole: &RawValue = serde_json::from_str(self.text).map_err(|error| self.syntax_error(&error))?;
        let sets = if whole.get().starts_with('[') { self.parse(whole, "a list")? } else { vec![whole] };
        let mut cases = Vec::new();
        for set in sets {
            let mut set: Object = self.parse(set, "an object")?;
            let groups = self.list(&mut set, "testGroups")?;
            set.retain(|name, _| !matches!(&**name, "notes" | "header"));
            let of_set = self.fields(set, true)?;
            for group in groups {
                let mut group: Object = self.parse(group, "an object")?;
                let tests = self.list(&mut group, "tests")?;
                let context = [self.fields(group, true)?, of_set.clone()].concat();
                let is_title = |field: &&Rc<Field>| {
                    field.value.len() <= 40
                        && hex::decode(&field.value).is_err()
                        && field.spelling == Spelling::Hex
                };
                let sections =
                    Vec::from_iter(context.iter().filter(is_title).map(|field| field.value.clone()));
                for test in tests {
                    cases.push(self.case(test, &sections, &context)?);
                }
            }
        }
        Ok(cases)
    }

    fn case(
        &self,
        test: &'a RawValue,
        sections: &[String],
        context: &[Rc<Field>],
    ) -> Result<Case, Diagnostic> {
        let mut object: Object = self.parse(test, "an object")?;
        let checkpoints = self.list(&mut object, "resultsArray")?.into_iter();
        let checkpoints = checkpoints
            .map(|it| self.fields(self.parse(it, "an object")?, false))
            .collect::<Result<_, _>>()?;
        let span = self.span(object.get("tcId").unwrap_or(&test));
        let record = Record::new(span, sections.to_vec(), self.fields(object, false)?, context.to_vec());
        Ok(Case { record: Record { expects_refusals: true, ..record }, checkpoints })
    }

    fn list(&self, object: &mut Object<'a>, name: &str) -> Result<Vec<&'a RawValue>, Diagnostic> {
        object.remove(name).map_or(Ok(Vec::new()), |list| self.parse(list, "a list"))
    }

    fn fields(&self, object: Object<'a>, in_header: bool) -> Result<Vec<Rc<Field>>, Diagnostic> {
        let (mut waiting, mut fields) =
            (Vec::from_iter(object.into_iter().map(|(name, raw)| (name, raw, 0))), Vec::new());
        while let Some((name, raw, depth)) = waiting.pop() {
            let span = self.span(raw);
            let (value, spelling) = match raw.get().as_bytes()[0] {
                b'{' if depth < DEEPEST => {
                    let members: Object = self.parse(raw, "an object")?;
                    waiting.extend(
                        members.into_iter().map(|(inner, raw)| (format!("{name}.{inner}"), raw, depth + 1)),
                    );
                    check_width(waiting.len(), span)?;
                    continue;
                }
                b'"' => (self.parse::<String>(raw, "a string")?, Spelling::Hex),
                b'[' if let Ok(words) = serde_json::from_str::<Vec<String>>(raw.get()) => {
                    (words.join(","), Spelling::Hex)
                }
                b'{' | b'[' | b'n' => continue,
                _ => (raw.get().to_owned(), Spelling::Decimal),
            };
            fields.push(Rc::new(Field { spelling, in_header, ..Field::new(&name, &value, span) }));
            check_width(fields.len(), span)?;
        }
        fields.sort_by_key(|field| field.span);
        Ok(fields)
    }

    fn span(&self, raw: &RawValue) -> Span {
        span_of(raw.get(), self.text, self.file)
    }

    fn parse<T: Deserialize<'a>>(&self, raw: &'a RawValue, wanted: &str) -> Result<T, Diagnostic> {
        serde_json::from_str(raw.get()).map_err(|_| {
            malformed(
                "this JSON has the layout neither of ACVP nor of Wycheproof",
                self.span(raw).before(),
                &format!("expected {wanted}"),
            )
        })
    }

    fn syntax_error(&self, error: &serde_json::Error) -> Diagnostic {
        let line: usize =
            self.text.split_inclusive('\n').take(error.line().saturating_sub(1)).map(str::len).sum();
        let at = self.text.floor_char_boundary(line + error.column().saturating_sub(1));
        let message = if error.is_eof() { "the file is cut short" } else { "this is not valid JSON" };
        malformed(message, Span::new(self.file, at..at), &error.to_string())
    }
}
