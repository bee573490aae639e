//! The actions of the grammar: they make nodes, and keep the tree within the limits.

mod attributes;
mod members;

use super::ast::*;
use super::lexer::lex;
use super::literal;
use super::token::Token;
use crate::diagnostics::{Code, Diagnostic, FileId, Limit, Span};

pub(crate) struct Builder<'a> {
    file: FileId,
    text: &'a str,
    pub(super) errors: Vec<Diagnostic>,
}

impl<'a> Builder<'a> {
    pub(super) fn new(file: FileId, text: &'a str) -> Self {
        Builder { file, text, errors: Vec::new() }
    }

    pub(super) fn span(&self, start: usize, end: usize) -> Span {
        Span::new(self.file, start..end)
    }

    pub(super) fn name(&self, span: Span) -> Name {
        Name { text: self.text[span.bytes()].to_owned(), span }
    }

    pub(super) fn number(&mut self, span: Span) -> ExprKind {
        literal::number(&self.text[span.bytes()], span).unwrap_or_else(|error| self.refuse(error))
    }

    pub(super) fn bytes(&mut self, span: Span) -> ExprKind {
        literal::bytes(&self.text[span.bytes()], span)
            .map_or_else(|error| self.refuse(error), ExprKind::Bytes)
    }

    pub(super) fn string(&mut self, span: Span) -> Name {
        let bytes = literal::unescape(&self.text[span.bytes()], span).map_err(|error| self.refuse(error));
        Name { text: String::from_utf8_lossy(&bytes.unwrap_or_default()).into_owned(), span }
    }

    /// Reports an error. One limit is reported for an item, since what follows passes it again.
    pub(super) fn refuse(&mut self, error: Diagnostic) -> ExprKind {
        let is_limit = |error: &Diagnostic| error.code == Code::LimitExceeded;
        if !(is_limit(&error) && self.errors.last().is_some_and(is_limit)) {
            self.errors.push(error);
        }
        ExprKind::Error
    }

    pub(super) fn expr(&mut self, span: Span, kind: ExprKind) -> Expr {
        let height = 1 + children_height(&kind);
        let passed = match &kind {
            ExprKind::If { branches, .. } if branches.len() > Limit::Chain.maximum() + 1 => Limit::Chain,
            ExprKind::Unary(_, operand) if prefix_count(operand) >= Limit::Nesting.maximum() => {
                Limit::Nesting
            }
            _ if height > Limit::TreeHeight.maximum() => Limit::TreeHeight,
            _ => return Expr { kind, span, height },
        };
        Expr { kind: self.refuse(passed.exceeded(span.before())), span, height: 1 }
    }

    pub(super) fn postfix(
        &mut self,
        base: Expr,
        end: usize,
        kind: impl FnOnce(Box<Expr>) -> ExprKind,
    ) -> Expr {
        let span = Span { end: end as u32, ..base.span };
        self.expr(span, kind(Box::new(base)))
    }

    pub(super) fn cast(&mut self, value: Expr, ty: Type) -> Expr {
        self.expr(value.span.to(ty.span), ExprKind::Cast(Box::new(value), Box::new(ty)))
    }

    pub(super) fn ty(&mut self, span: Span, kind: TypeKind) -> Type {
        let height = 1 + match &kind {
            TypeKind::Named(path) => path_height(path),
            TypeKind::Array(element, length) => element.height.max(length.height),
            TypeKind::Slice(inner) | TypeKind::Reference { target: inner, .. } => inner.height,
            TypeKind::Tuple(parts) => highest(parts.iter().map(|part| part.height)),
            TypeKind::Error => 0,
        };
        if height > Limit::TreeHeight.maximum() {
            self.refuse(Limit::Nesting.exceeded(span.before()));
            return Type { kind: TypeKind::Error, span, height: 1 };
        }
        Type { kind, span, height }
    }

    /// A block-like expression at the end of a block is the block's value.
    pub(super) fn block(&self, span: Span, written: Vec<Statement>, mut tail: Option<Expr>) -> Block {
        let mut statements = Vec::with_capacity(written.len());
        for statement in written {
            match (statement, statements.last_mut()) {
                (Statement::Empty(span), Some(Statement::Expr { semicolon: semicolon @ None, .. })) => {
                    *semicolon = Some(span);
                }
                (statement, _) => statements.push(statement),
            }
        }
        let is_open = |last: &mut Statement| matches!(last, Statement::Expr { semicolon: None, .. });
        if tail.is_none()
            && let Some(Statement::Expr { expr, .. }) = statements.pop_if(is_open)
        {
            tail = Some(expr);
        }
        Block { statements, tail: tail.map(Box::new), span }
    }

    pub(super) fn broken_statement(&self, span: Span) -> Statement {
        let text = &self.text[span.bytes()];
        let lexemes = lex(self.file, text).lexemes;
        // In a `let`, braces before the `=` are a struct pattern, as Rust has them.
        let is_let = lexemes.first().is_some_and(|first| first.token == Token::Let);
        let ends_names = |token| token == Token::Equal || token == Token::OpenBrace && !is_let;
        let names = lexemes.iter().take_while(|lexeme| !ends_names(lexeme.token));
        let names = names.filter(|lexeme| lexeme.token == Token::Name);
        Statement::Broken(names.map(|name| Name { text: text[name.span.bytes()].to_owned(), span }).collect())
    }
}

fn prefix_count(expr: &Expr) -> usize {
    match &expr.kind {
        ExprKind::Unary(_, operand) => 1 + prefix_count(operand),
        _ => 0,
    }
}

fn highest(heights: impl IntoIterator<Item = usize>) -> usize {
    heights.into_iter().max().unwrap_or(0)
}

fn tallest<'a>(exprs: impl IntoIterator<Item = &'a Expr>) -> usize {
    highest(exprs.into_iter().map(|expr| expr.height))
}

fn path_height(path: &Path) -> usize {
    let arguments = path.generics.iter().flatten().map(|argument| match argument {
        GenericArgument::Type(ty) => ty.height,
        GenericArgument::Value(value) => value.height,
        GenericArgument::Inferred => 0,
    });
    highest(arguments.chain(path.owner.as_ref().map(|owner| owner.height)))
}

fn block_height(block: &Block) -> usize {
    let statements = block.statements.iter().map(|statement| match statement {
        Statement::Let(binding) => binding.value.height.max(binding.ty.as_ref().map_or(0, |ty| ty.height)),
        Statement::Constant(constant) => constant.value.height.max(constant.ty.height),
        Statement::Alias(alias) => match &alias.definition {
            AliasDefinition::Type(ty) => ty.height,
            AliasDefinition::Field { arguments, .. } => tallest(arguments),
        },
        Statement::Expr { expr, .. } => expr.height,
        Statement::Empty(_) | Statement::Broken(_) => 0,
    });
    highest(statements).max(tallest(block.tail.as_deref()))
}

fn children_height(kind: &ExprKind) -> usize {
    match kind {
        ExprKind::Integer { .. }
        | ExprKind::Real { .. }
        | ExprKind::Imaginary { .. }
        | ExprKind::Bool(_)
        | ExprKind::Bytes(_)
        | ExprKind::Text(_)
        | ExprKind::Underscore
        | ExprKind::Continue { .. }
        | ExprKind::Error => 0,
        ExprKind::Path(path) => path_height(path),
        ExprKind::Parenthesised(inner) | ExprKind::Unary(_, inner) | ExprKind::Field(inner, _) => {
            inner.height
        }
        ExprKind::Constant(inner) => inner.height,
        ExprKind::Cast(inner, ty) => inner.height.max(ty.height),
        ExprKind::Tuple(parts) | ExprKind::Array(parts) => tallest(parts),
        ExprKind::Repeat(left, right)
        | ExprKind::Comprehension { source: left, element: right, .. }
        | ExprKind::Binary { left, right, .. }
        | ExprKind::Assign { place: left, value: right, .. }
        | ExprKind::Range { start: left, end: right, .. } => left.height.max(right.height),
        ExprKind::Struct { path, fields, base } => {
            path_height(path).max(tallest(fields.iter().map(|(_, value)| value).chain(base.as_deref())))
        }
        ExprKind::Call { callee, arguments } => path_height(callee).max(tallest(arguments)),
        ExprKind::Method { receiver, method, arguments } => {
            receiver.height.max(path_height(method)).max(tallest(arguments))
        }
        ExprKind::Index(base, index) => base.height.max(match &**index {
            Index::Element(index) => index.height,
            Index::Range { start, end, .. } => tallest(start.iter().chain(end)),
            Index::Window { start, length } => start.height.max(length.height),
        }),
        ExprKind::Block(block) => block_height(block),
        ExprKind::If { branches, otherwise } => {
            let branches = branches.iter().map(|(condition, body)| condition.height.max(block_height(body)));
            highest(branches.chain(otherwise.iter().map(block_height)))
        }
        ExprKind::Match { scrutinee, arms } => {
            scrutinee.height.max(tallest(arms.iter().map(|arm| &arm.body)))
        }
        ExprKind::Loop(repeated) => block_height(&repeated.body).max(match &repeated.head {
            LoopHead::Forever => 0,
            LoopHead::While(head) | LoopHead::For { source: head, .. } => head.height,
        }),
        ExprKind::Break { value, .. } | ExprKind::Return(value) => tallest(value.as_deref()),
    }
}
