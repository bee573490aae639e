//! Functions and tests: their signatures, their bodies and what they call.

use std::collections::BTreeSet;

use super::constants::Event;
use super::patterns::bound_names;
use super::tree::{Expr, Instance, InstanceId, LocalId};
use super::types::passing;
use super::{Checked, Checker, all};
use crate::data::{Mode, Parameter, Signature, Type};
use crate::diagnostics::{Code, Diagnostic, Limit, Span};
use crate::syntax::ast::{self, Block, Function, Test};

impl Checker<'_> {
    /// An error in the body leaves an instance that callers can still be checked against.
    pub(super) fn function(&mut self, function: &Function, name: String) -> Checked<InstanceId> {
        let (signature, body) =
            self.code(name, &function.parameters, function.result.as_ref(), &function.body)?;
        let is_verdict = self.is_verdict(function, &signature.result);
        let instance = self.conclude_instance(signature, function.name.span, body);
        Ok(self.add_instance(Instance {
            inline: function.inline,
            protect: function.protect.clone(),
            is_verdict,
            ..instance
        }))
    }

    pub(super) fn test(&mut self, test: &Test) -> Checked<InstanceId> {
        self.frame.is_property = !test.parameters.is_empty();
        let (signature, body) = self.code(test.name.text.clone(), &test.parameters, None, &test.body)?;
        let mut instance = self.conclude_instance(signature, test.name.span, body);
        // A test must be able to compare its values, so a mark that came with a kernel's parameters means nothing here.
        instance.locals.iter_mut().take(test.parameters.len()).for_each(|parameter| parameter.secret = None);
        Ok(self.add_instance(Instance { is_test: true, ..instance }))
    }

    fn code(
        &mut self,
        name: String,
        parameters: &[ast::Parameter],
        result: Option<&ast::Type>,
        body: &Block,
    ) -> Checked<(Signature, Checked<Expr>)> {
        let types: Vec<_> =
            parameters.iter().map(|parameter| self.value_type(passing(&parameter.ty).1)).collect();
        let result = result.map_or(Ok(Type::unit()), |ty| self.value_type(ty));
        _ = self.distinct(parameters.iter().flat_map(|parameter| bound_names(&parameter.pattern)));
        if let Some(late) = parameters.iter().skip(1).find(|parameter| parameter.is_receiver()) {
            self.refuse(
                Code::InvalidPattern,
                "`self` must be the first parameter",
                late.pattern.span,
                "it comes later",
            )?
        }
        for (parameter, ty) in parameters.iter().zip(&types) {
            self.add_parameter(parameter, ty.clone().unwrap_or_else(|_| Type::unit()));
        }
        let unpacking = all(parameters.iter().zip(&types).enumerate().map(|(position, (parameter, ty))| {
            ty.clone().inspect_err(|_| self.bind_broken(&parameter.pattern))?;
            self.bind(&parameter.pattern, LocalId(position))
        }));
        let body = self.body(body, result.clone());
        let (_, result) = (all(types)?, result?);
        let parameters =
            self.frame.locals.iter().take(parameters.len()).enumerate().map(|(position, local)| {
                let name = if local.name.is_empty() { format!("_{position}") } else { local.name.clone() };
                Parameter { name, mode: local.mode, ty: local.ty.clone() }
            });
        let signature = Signature { name, parameters: parameters.collect(), result };
        Ok((signature, body.and_then(|body| Ok(body.after(unpacking?.into_iter().flatten().collect())))))
    }

    fn is_verdict(&mut self, function: &Function, result: &Type) -> bool {
        let Some(attribute) = function.verdict else { return false };
        if *result != Type::Bool {
            let error = Diagnostic::new(Code::InvalidAttribute, "a verdict must be a `bool`")
                .with_label(attribute, format!("this function returns `{}`", self.show(result)))
                .with_help("return `true` for what is accepted, and all else through `&mut` parameters");
            self.report(error);
        }
        *result == Type::Bool
    }

    fn add_parameter(&mut self, parameter: &ast::Parameter, ty: Type) {
        let id = self.add_local(ty, parameter.pattern.span);
        let local = &mut self.frame.locals[id.0];
        local.mode = passing(&parameter.ty).0;
        (local.secret, local.protect) = (parameter.secret, parameter.protect.clone());
    }

    fn body(&mut self, block: &Block, result: Checked<Type>) -> Checked<Expr> {
        self.frame.result = Some(result.clone());
        let draft = self.block(block);
        self.settle(draft, &result?)
    }

    /// Takes the frame's variables, and sums up its calls.
    fn conclude_instance(&mut self, signature: Signature, span: Span, body: Checked<Expr>) -> Instance {
        let (mut body, mut call_depth, mut compile_time_calls) = (body.ok(), 0, BTreeSet::new());
        let mut calls_verdict = false;
        for event in std::mem::take(&mut self.frame.events) {
            match event {
                Event::CompileTimeCall(name, call) => _ = compile_time_calls.insert((name, call)),
                Event::Call(callee, call) => {
                    let callee = &self.definitions.instances[callee.0];
                    compile_time_calls.extend(&callee.compile_time_calls);
                    calls_verdict |= callee.is_verdict;
                    call_depth = call_depth.max(callee.call_depth + 1);
                    if callee.body.is_none() {
                        body = None;
                    } else if call_depth > Limit::Nesting.maximum() && body.take().is_some() {
                        self.report(calls_too_deep(call));
                    }
                }
                _ => {}
            }
        }
        let locals = std::mem::take(&mut self.frame.locals);
        let has_secret_fields = (locals.iter().map(|local| &local.ty).chain([&signature.result]))
            .any(|ty| self.definitions.secret_fields.are_in(ty));
        Instance {
            has_secret_fields,
            signature,
            span,
            inline: None,
            protect: None,
            is_test: false,
            is_verdict: false,
            fates: Vec::new(),
            calls_verdict,
            locals,
            body,
            call_depth,
            compile_time_calls,
        }
    }

    fn add_instance(&mut self, instance: Instance) -> InstanceId {
        self.definitions.instances.push(instance);
        let id = InstanceId(self.definitions.instances.len() - 1);
        self.check_markers(id);
        id
    }

    /// Reports a kernel or a test that would have to run `sin` or its like.
    pub(super) fn refuse_compile_time_calls(&mut self, entry: InstanceId) {
        let entry = &self.definitions.instances[entry.0];
        let (entry_name, noun) = (entry.span, if entry.is_test { "test" } else { "kernel" });
        for (name, call) in entry.compile_time_calls.clone() {
            // The call has to go, so advice to convert its argument or its result would mislead.
            let is_inside =
                |span: Span| span.file == call.file && call.start <= span.start && span.end <= call.end;
            self.diagnostics
                .retain(|error| error.code != Code::TypeMismatch || !error.span().is_some_and(is_inside));
            let message =
                format!("`{}` can only be called while a constant is evaluated", self.sources.snippet(name));
            let error = Diagnostic::new(Code::CompileTimeOnly, message)
                .with_label(name, "called here")
                .with_label(entry_name, format!("this {noun} reaches it at run time"))
                .with_help(format!("compute the values in a `const`, or add `use std::math;` and call `math::{}` on an `f32`", self.sources.snippet(name)));
            self.report(error);
        }
    }
}

pub(super) fn calls_too_deep(call: Span) -> Diagnostic {
    Limit::Nesting.exceeded(call).with_note("each call within a call is a level")
}

/// Whether a parameter or variable may be written to.
pub(super) fn is_writable(mode: Mode, is_declared_mutable: bool) -> bool {
    if mode == Mode::Value { is_declared_mutable } else { mode.is_mutable() }
}
