//! One view of all the nodes of the tree, for tools that look at each of them.

use super::ast::*;
use crate::diagnostics::Span;

#[derive(Clone, Copy)]
pub(crate) enum Node<'a> {
    Item(&'a Item),
    Block(&'a Block),
    Expr(&'a Expr),
    Type(&'a Type),
    /// An expression among generic arguments.
    Generic(&'a Expr),
}

impl<'a> Node<'a> {
    pub(crate) fn span(self) -> Span {
        match self {
            Node::Item(item) => item.span,
            Node::Block(block) => block.span,
            Node::Expr(expr) | Node::Generic(expr) => expr.span,
            Node::Type(ty) => ty.span,
        }
    }

    pub(crate) fn children(self) -> Vec<Node<'a>> {
        let mut children = Children(Vec::new());
        match self {
            Node::Item(item) => children.item(&item.kind),
            Node::Block(block) => {
                block.statements.iter().for_each(|statement| children.statement(statement));
                children.exprs(block.tail.as_deref());
            }
            Node::Expr(expr) => children.expr(&expr.kind),
            Node::Generic(expr) => children.exprs([expr]),
            Node::Type(ty) => children.ty(&ty.kind),
        }
        children.0
    }

    /// This node and all below it, each before its children.
    pub(crate) fn descendants(self) -> impl Iterator<Item = Node<'a>> {
        let mut waiting = vec![self];
        std::iter::from_fn(move || waiting.pop().inspect(|node| waiting.extend(node.children())))
    }
}

struct Children<'a>(Vec<Node<'a>>);

impl<'a> Children<'a> {
    fn exprs(&mut self, exprs: impl IntoIterator<Item = &'a Expr>) {
        self.0.extend(exprs.into_iter().map(Node::Expr));
    }

    fn types(&mut self, types: impl IntoIterator<Item = &'a Type>) {
        self.0.extend(types.into_iter().map(Node::Type));
    }

    fn item(&mut self, kind: &'a ItemKind) {
        match kind {
            ItemKind::Function(function) => {
                self.generics(&function.generics);
                self.types(function.parameters.iter().map(|parameter| &parameter.ty).chain(&function.result));
                self.0.push(Node::Block(&function.body));
            }
            ItemKind::Constant(constant) => self.constant(constant),
            ItemKind::Struct(declared) => {
                self.generics(&declared.generics);
                self.types(declared.fields.iter().map(|field| &field.ty));
            }
            ItemKind::Enum(declared) => self.exprs(declared.variants.iter().flat_map(|(_, number)| number)),
            ItemKind::Impl(block) => {
                self.alias(&block.owner);
                self.0.extend(block.members.iter().map(Node::Item));
            }
            ItemKind::Alias(alias) => self.alias(alias),
            ItemKind::Test(test) => {
                self.types(test.parameters.iter().map(|parameter| &parameter.ty));
                self.0.push(Node::Block(&test.body));
            }
            ItemKind::Target(_) | ItemKind::Use(_) | ItemKind::Broken(_) => {}
        }
    }

    fn generics(&mut self, parameters: &'a [GenericParameter]) {
        self.types(parameters.iter().flat_map(|parameter| &parameter.constant_type));
    }

    fn constant(&mut self, constant: &'a Constant) {
        self.0.extend([Node::Type(&constant.ty), Node::Expr(&constant.value)]);
    }

    fn alias(&mut self, alias: &'a Alias) {
        self.generics(&alias.generics);
        match &alias.definition {
            AliasDefinition::Type(ty) => self.types([ty]),
            AliasDefinition::Field { arguments, .. } => self.exprs(arguments),
        }
    }

    fn statement(&mut self, statement: &'a Statement) {
        match statement {
            Statement::Let(binding) => {
                self.types(&binding.ty);
                self.exprs([&binding.value]);
            }
            Statement::Constant(constant) => self.constant(constant),
            Statement::Alias(alias) => self.alias(alias),
            Statement::Expr { expr, .. } => self.exprs([expr]),
            Statement::Empty(_) | Statement::Broken(_) => {}
        }
    }

    fn path(&mut self, path: &'a Path) {
        self.types(path.owner.as_deref());
        self.0.extend(path.generics.iter().flatten().filter_map(|argument| match argument {
            GenericArgument::Type(ty) => Some(Node::Type(ty)),
            GenericArgument::Value(value) => Some(Node::Generic(value)),
            GenericArgument::Inferred => None,
        }));
    }

    fn ty(&mut self, kind: &'a TypeKind) {
        match kind {
            TypeKind::Named(path) => self.path(path),
            TypeKind::Array(element, length) => self.0.extend([Node::Type(element), Node::Expr(length)]),
            TypeKind::Slice(inner) | TypeKind::Reference { target: inner, .. } => self.types([&**inner]),
            TypeKind::Tuple(members) => self.types(members),
            TypeKind::Error => {}
        }
    }

    fn expr(&mut self, kind: &'a ExprKind) {
        match kind {
            ExprKind::Integer { .. }
            | ExprKind::Real { .. }
            | ExprKind::Imaginary { .. }
            | ExprKind::Bool(_)
            | ExprKind::Bytes(_)
            | ExprKind::Text(_)
            | ExprKind::Underscore
            | ExprKind::Continue { .. }
            | ExprKind::Error => {}
            ExprKind::Path(path) => self.path(path),
            ExprKind::Parenthesised(inner)
            | ExprKind::Constant(inner)
            | ExprKind::Unary(_, inner)
            | ExprKind::Field(inner, _) => {
                self.exprs([&**inner]);
            }
            ExprKind::Cast(value, ty) => self.0.extend([Node::Expr(value), Node::Type(ty)]),
            ExprKind::Tuple(parts) | ExprKind::Array(parts) => self.exprs(parts),
            ExprKind::Repeat(left, right)
            | ExprKind::Comprehension { source: left, element: right, .. }
            | ExprKind::Binary { left, right, .. }
            | ExprKind::Assign { place: left, value: right, .. }
            | ExprKind::Range { start: left, end: right, .. } => self.exprs([&**left, &**right]),
            ExprKind::Struct { path, fields, base } => {
                self.path(path);
                self.exprs(fields.iter().map(|(_, value)| value).chain(base.as_deref()));
            }
            ExprKind::Call { callee, arguments } => {
                self.path(callee);
                self.exprs(arguments);
            }
            ExprKind::Method { receiver, method, arguments } => {
                self.path(method);
                self.exprs([&**receiver].into_iter().chain(arguments))
            }
            ExprKind::Index(base, index) => {
                self.exprs([&**base]);
                match &**index {
                    Index::Element(index) => self.exprs([index]),
                    Index::Range { start, end, .. } => self.exprs(start.iter().chain(end)),
                    Index::Window { start, length } => self.exprs([start, length]),
                }
            }
            ExprKind::Block(block) => self.0.push(Node::Block(block)),
            ExprKind::If { branches, otherwise } => {
                self.0.extend(branches.iter().flat_map(|(head, body)| [Node::Expr(head), Node::Block(body)]));
                self.0.extend(otherwise.iter().map(Node::Block));
            }
            ExprKind::Match { scrutinee, arms } => {
                self.exprs([&**scrutinee].into_iter().chain(arms.iter().map(|arm| &arm.body)));
                for case in arms.iter().flat_map(|arm| &arm.cases) {
                    match &case.kind {
                        CaseKind::Value(value) => self.exprs([value]),
                        CaseKind::Range { start, end, .. } => self.exprs(start.iter().chain(end)),
                        CaseKind::Wildcard => {}
                    }
                }
            }
            ExprKind::Loop(repeated) => {
                if let Some(Unroll::By(factor)) = &repeated.unroll {
                    self.exprs([factor]);
                }
                if let LoopHead::While(head) | LoopHead::For { source: head, .. } = &repeated.head {
                    self.exprs([head]);
                }
                self.0.push(Node::Block(&repeated.body));
            }
            ExprKind::Break { value, .. } | ExprKind::Return(value) => self.exprs(value.as_deref()),
        }
    }
}
