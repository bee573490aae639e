//! Proves that no `secret` parameter or field decides a branch, an address or a division.
//!
//! Secrecy is followed through a function's statements in order, and round its loops until nothing changes.
//! A callee is summarised once for each pattern of secret arguments. Since no branch may depend on a secret,
//! only data can carry one.

mod fields;
mod secrecy;
mod walk;

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::tree::{Instance, InstanceId};
use crate::data::Type;
use crate::diagnostics::{Code, Diagnostic, Limit, Span};
pub(super) use fields::SecretFields;
use secrecy::{Secrecy, Trail};
use walk::Walk;

/// Of a longer path, the first and the last steps are drawn.
const MOST_DRAWN_STEPS: usize = 6;

/// An error for each place where a secret of this function leaks.
pub(super) fn leaks(instances: &[Instance], fields: &SecretFields, id: InstanceId) -> Vec<Diagnostic> {
    let instance = &instances[id.0];
    let parameters = instance.locals.iter().take(instance.signature.parameters.len());
    let arguments =
        parameters.map(|local| local.secret.map_or(Secrecy::Public, |_| Secrecy::Secret(Trail::default())));
    let mut analysis = Analysis {
        instances,
        fields,
        marked: FxHashMap::default(),
        steps: Vec::new(),
        summaries: FxHashMap::default(),
        depth: 0,
        passed: None,
    };
    // A test has no real secrets, and must be able to compare its values.
    let is_needed = !fields.is_empty() && !instance.is_test;
    let Some(summary) = analysis.summary(id, &arguments.collect::<Vec<_>>(), is_needed) else {
        return Vec::new();
    };
    match analysis.passed {
        Some(limit) => {
            vec![limit.exceeded(instance.span).with_note("while its secrets are followed through its calls")]
        }
        None => summary.leaks.iter().map(|leak| analysis.explain(leak)).collect(),
    }
}

struct Analysis<'a> {
    instances: &'a [Instance],
    fields: &'a SecretFields,
    /// The trail that starts at each marked field.
    marked: FxHashMap<Span, Trail>,
    steps: Vec<Step<'a>>,
    summaries: FxHashMap<(InstanceId, Vec<Secrecy>), Rc<Summary>>,
    depth: usize,
    /// The limit at which the analysis gave up.
    passed: Option<Limit>,
}

/// A variable that a secret reaches.
struct Step<'a> {
    /// `None` for a parameter or a field.
    previous: Option<Trail>,
    /// The parameter at which the trail starts, unless it starts at a field.
    origin: Option<usize>,
    name: &'a str,
    span: Span,
}

/// What a function does with one pattern of secret arguments.
struct Summary {
    result: Secrecy,
    /// Each parameter, when the function returns.
    parameters: Vec<Secrecy>,
    leaks: Vec<Leak>,
}

#[derive(Clone)]
struct Leak {
    sink: Sink,
    span: Span,
    /// One for each function on the way, outermost first, with the argument by which it leaves that function.
    trails: Vec<(Trail, Option<Span>)>,
}

#[derive(Clone, Copy)]
enum Sink {
    Branch,
    LoopBound,
    Assertion,
    Index,
    Division,
    Debug,
}

impl<'a> Analysis<'a> {
    /// `None` if there is nothing to follow.
    fn summary(&mut self, id: InstanceId, arguments: &[Secrecy], is_needed: bool) -> Option<Rc<Summary>> {
        let instance = &self.instances[id.0];
        let body = instance
            .body
            .as_ref()
            .filter(|_| is_needed || arguments.iter().any(|argument| argument.trail().is_some()))?;
        let key = (id, arguments.iter().map(|argument| argument.map(&mut |_| Trail::default())).collect());
        if let Some(summary) = self.summaries.get(&key) {
            return Some(summary.clone());
        }
        if self.summaries.len() > Limit::GenericInstances.maximum() {
            self.passed = Some(Limit::GenericInstances);
        }
        let parameters =
            arguments.iter().zip(&instance.locals).enumerate().map(|(origin, (argument, local))| {
                let trail = self.add(Step {
                    previous: None,
                    origin: Some(origin),
                    name: &local.name,
                    span: local.span,
                });
                argument.map(&mut |_| trail)
            });
        let parameters = parameters.collect();
        let summary = Rc::new(Walk::summarise(self, &instance.locals, parameters, body));
        self.summaries.insert(key, summary.clone());
        Some(summary)
    }

    /// What is secret in every value of a type.
    fn declared(&mut self, ty: &Type) -> Secrecy {
        let (Type::Record(record), true) = (ty.innermost(), self.fields.are_in(ty)) else {
            return Secrecy::Public;
        };
        let members = record.members.iter().enumerate().map(|(position, member)| {
            let Some(field) = self.fields.mark(record, position) else { return self.declared(&member.ty) };
            if !self.marked.contains_key(&field.span) {
                let trail =
                    self.add(Step { previous: None, origin: None, name: &field.text, span: field.span });
                self.marked.insert(field.span, trail);
            }
            Secrecy::Secret(self.marked[&field.span])
        });
        Secrecy::Members(members.collect())
    }

    fn add(&mut self, step: Step<'a>) -> Trail {
        self.steps.push(step);
        Trail(self.steps.len() - 1)
    }

    fn explain(&self, leak: &Leak) -> Diagnostic {
        let (mut labels, mut field) = (Vec::new(), None);
        for (last, argument) in &leak.trails {
            let back =
                std::iter::successors(Some(&self.steps[last.0]), |step| Some(&self.steps[step.previous?.0]));
            for step in back.collect::<Vec<_>>().into_iter().rev() {
                let subject =
                    if step.name.is_empty() { "this".to_owned() } else { format!("`{}`", step.name) };
                let verb = match step.previous {
                    None if labels.is_empty() => "is secret",
                    None => "receives it",
                    Some(_) => "is computed from it",
                };
                labels.push((step.span, format!("{subject} {verb}")));
                field = field.or(self.marked.contains_key(&step.span).then_some(step.name));
            }
            labels.extend(argument.map(|span| (span, "it is passed on here".to_owned())));
        }
        let (message, help) = leak.sink.wording();
        let mut error =
            Diagnostic::new(Code::SecretLeak, message).with_label(leak.span, "this depends on the secret");
        let count = labels.len();
        for (position, (span, label)) in labels.into_iter().enumerate() {
            if position < MOST_DRAWN_STEPS / 2 || position + MOST_DRAWN_STEPS / 2 >= count {
                error = error.with_label(span, format!("{}. {label}", position + 1));
            }
        }
        let note = field.map(|name| {
            format!("`{name}` is secret in every copy of its struct: `declassify` the field itself")
        });
        note.into_iter().fold(error, Diagnostic::with_note).with_help(help)
    }
}

impl Sink {
    fn wording(self) -> (&'static str, &'static str) {
        match self {
            Sink::Branch => {
                ("a secret decides a branch", "use `select`, `&` or `|`; or `declassify` what may be known")
            }
            Sink::LoopBound => {
                ("a secret decides how long a loop runs", "loop to a public bound, and `select` the result")
            }
            Sink::Assertion => {
                ("a secret decides an assertion", "`declassify` the outcome, if it may be known")
            }
            Sink::Index => (
                "a secret is an index or a range's bound",
                "look a table up with `sbox`, and reach bits with a shift",
            ),
            Sink::Division => (
                "a secret is an operand of a division",
                "divide it by a constant, or use a shift, a mask or a field",
            ),
            Sink::Debug => ("`dbg` would show a secret", "write `dbg(declassify(…))`, if it may be known"),
        }
    }
}
