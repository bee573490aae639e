//! Blocks, their statements, and `return`.

use super::constants::Event;
use super::definitions::{Definition, Home, Syntax};
use super::draft::{Draft, Shape};
use super::patterns::bound_names;
use super::scope::{Meaning, Namespace, Scope};
use super::tree::{BinaryOperator, Builtin, Expr, Kind};
use super::{Checked, Checker, Reported, all};
use crate::data::Type;
use crate::diagnostics::{Code, Diagnostic, Span};
use crate::syntax::ast::{self, Block, Let, Statement};

impl Checker<'_> {
    pub(super) fn block(&mut self, block: &Block) -> Draft {
        let home = Home::Block(self.frame.scopes.len());
        let items = self.items(block, home);
        let outer_diverges = std::mem::take(&mut self.frame.diverges);
        let (statements, mut tail) = self.scoped(items, |this| {
            this.scoped(Scope::default(), |this| {
                let statements =
                    all(block.statements.iter().map(|statement| this.statement(statement, home)));
                (statements, block.tail.as_ref().map(|tail| this.infer(tail)))
            })
        });
        let diverges = self.frame.diverges;
        self.frame.diverges |= outer_diverges;

        let shape = match &tail {
            Some(tail) => tail.shape.clone(),
            // The statement with the syntax error may have been the block's value.
            None if matches!(block.statements.last(), Some(Statement::Broken(_))) => {
                return Draft::broken(block.span);
            }
            None if diverges => Shape::Never,
            None => Shape::Known(Type::unit()),
        };
        let span = block.span;
        let semicolon = match block.statements.last() {
            Some(Statement::Expr { semicolon, .. }) => *semicolon,
            _ => None,
        };
        let exact = tail.as_mut().filter(|_| block.statements.is_empty()).and_then(|tail| tail.exact.take());
        let draft = Draft::new(shape, span, move |this, ty| {
            let tail = tail.map(|tail| this.settle_boxed(tail, ty)).transpose();
            let (statements, tail): (Vec<Expr>, _) = (statements?.into_iter().flatten().collect(), tail?);
            if tail.is_some() || diverges || ty.is_unit() {
                statements.iter().filter_map(unused_value).for_each(|warning| _ = this.report(warning));
                return Ok(Kind::Block(statements, tail));
            }
            let error = Diagnostic::new(
                Code::TypeMismatch,
                format!("expected `{}`, but the block ends with no value", this.show(ty)),
            )
            .with_label(Span { start: span.end - 1, ..span }, "a value is missing before this");
            this.fail(match semicolon.filter(|_| statements.last().is_some_and(|last| last.ty == *ty)) {
                Some(semicolon) => {
                    error.with_fix("remove the `;`, so that the last expression is the value", semicolon, "")
                }
                None => error,
            })
        });
        draft.with_exact(exact)
    }

    /// The constants and types of a block, which all of it can see.
    fn items(&mut self, block: &Block, home: Home) -> Scope {
        let mut scope = Scope::default();
        for namespace in Namespace::BOTH {
            let items = block.statements.iter().filter_map(|statement| item(statement, home));
            let items: Vec<Definition> =
                items.filter(|item| item.syntax.namespace() == Some(namespace)).collect();
            _ = self.distinct(items.iter().map(|item| item.syntax.name()));
            items.iter().rev().for_each(|item| {
                scope.insert(namespace, item.syntax.name(), Meaning::Definition(item.clone()))
            });
        }
        scope
    }

    fn statement(&mut self, statement: &Statement, home: Home) -> Checked<Vec<Expr>> {
        match statement {
            Statement::Let(binding) => self.binding(binding),
            Statement::Expr { expr, semicolon: Some(_) } => self.check_alone(expr).map(|expr| vec![expr]),
            Statement::Expr { expr, semicolon: None } => {
                self.check(expr, &Type::unit()).map(|expr| vec![expr])
            }
            Statement::Constant(_) | Statement::Alias(_) | Statement::Empty(_) => {
                item(statement, home).and_then(|item| self.check_definition(&item));
                Ok(Vec::new())
            }
            Statement::Broken(names) => {
                for (name, namespace) in
                    names.iter().flat_map(|name| Namespace::BOTH.map(|namespace| (name, namespace)))
                {
                    self.declare(namespace, name, Meaning::Broken);
                }
                // It may have been a `return`.
                self.frame.diverges = true;
                Err(Reported)
            }
        }
    }

    fn binding(&mut self, Let { protect, pattern, ty, value }: &Let) -> Checked<Vec<Expr>> {
        let declared = ty.as_ref().map(|ty| self.value_type(ty));
        let draft = self.infer(value);
        _ = self.distinct(bound_names(pattern));
        let ty = declared
            .unwrap_or_else(|| self.resolve(&draft.shape, draft.span))
            .inspect_err(|_| self.bind_broken(pattern))?;
        let value = self.settle(draft, &ty);
        let local = self.add_local(ty, pattern.span);
        self.frame.locals[local.0].protect = protect.clone();
        let unpacking = self.bind(pattern, local)?;
        let value = value?;
        let span = pattern.span.to(value.span);
        Ok([Expr::unit(Kind::Let(local, Box::new(value)), span)].into_iter().chain(unpacking).collect())
    }

    pub(super) fn return_from(&mut self, value: Option<&ast::Expr>, span: Span) -> Checked<Draft> {
        let draft = match value {
            Some(value) => self.infer(value),
            None => Expr::unit(Kind::Block(Vec::new(), None), span).into(),
        };
        self.frame.diverges = true;
        let Some(result) = self.frame.result.clone() else {
            return self.refuse(
                Code::MisplacedJump,
                "`return` outside a function",
                span,
                "there is nothing to return from",
            );
        };
        self.frame.events.push(Event::Jump(None, span));
        let value = self.settle_boxed(draft, &result?)?;
        Ok(Draft::new(Shape::Never, span, |_, _| Ok(Kind::Return(value))))
    }
}

/// The warning for a statement that only computes, such as `rotl(x, 1);`.
fn unused_value(statement: &Expr) -> Option<Diagnostic> {
    use BinaryOperator::{And, Divide, Or, Remainder};
    let only_computes = match statement.kind {
        Kind::Binary(operator, ..) => !matches!(operator, And | Or | Divide | Remainder),
        Kind::Builtin(Builtin::Debug(_), _) => false,
        Kind::Builtin(..) => !statement.ty.is_unit(),
        _ => false,
    };
    only_computes.then(|| {
        Diagnostic::new(Code::UnusedValue, "this value is not used")
            .with_label(statement.span, "operators and built-ins give a new value, and change nothing")
            .with_help("assign it to a variable")
    })
}

fn item(statement: &Statement, home: Home) -> Option<Definition> {
    let syntax = match statement {
        Statement::Constant(constant) => Syntax::Constant(constant.clone()),
        Statement::Alias(alias) => Syntax::Alias(alias.clone()),
        _ => return None,
    };
    Some(Definition { syntax, home, public: false, owner: None })
}
