//! What only the syntax tree knows about a token, by the token's place in the text.

use rustc_hash::{FxHashMap, FxHashSet};

use super::pieces::Kind;
use crate::syntax::Node;
use crate::syntax::ast::{Expr, ExprKind, File, ItemKind, Statement};

#[derive(Default)]
pub(super) struct Marks {
    /// By its start, the end and the precedence of each binary or assignment operator.
    pub(super) operators: FxHashMap<u32, (u32, u8)>,
    /// By its end, the kind of a bracketed group and a place in the line that it is indented from.
    pub(super) groups: FxHashMap<u32, (Kind, u32)>,
    /// Where items, statements and arms end without punctuation.
    pub(super) ends: FxHashSet<u32>,
}

impl Marks {
    pub(super) fn of(file: &File) -> Marks {
        let mut marks = Marks::default();
        for node in file.items.iter().flat_map(|item| Node::Item(item).descendants()) {
            let span = node.span();
            match node {
                Node::Item(item) => {
                    marks.ends.insert(span.end);
                    let (name, kind) = match &item.kind {
                        ItemKind::Function(function) => (&function.name, Kind::Body),
                        ItemKind::Struct(declared) => (&declared.name, Kind::Declaration),
                        ItemKind::Enum(declared) => (&declared.name, Kind::Declaration),
                        ItemKind::Impl(block) => (&block.owner.name, Kind::Body),
                        ItemKind::Test(test) => (&test.name, Kind::Body),
                        _ => continue,
                    };
                    marks.group(span.end, kind, name.span.start);
                }
                Node::Block(block) => {
                    marks.group(span.end, Kind::Block, span.start);
                    marks.ends.extend(block.statements.iter().filter_map(|statement| match statement {
                        Statement::Expr { expr, semicolon: None } => Some(expr.span.end),
                        _ => None,
                    }));
                }
                Node::Generic(Expr { kind: ExprKind::Block(_), .. }) => {
                    marks.group(span.end, Kind::GenericValue, span.start);
                }
                Node::Expr(expr) => marks.expr(expr),
                Node::Generic(_) | Node::Type(_) => {}
            }
        }
        marks
    }

    fn expr(&mut self, Expr { kind, span, .. }: &Expr) {
        match kind {
            ExprKind::Binary { operator, operator_span: at, .. } => {
                self.operators.insert(at.start, (at.end, operator.precedence()));
            }
            ExprKind::Assign { operator_span: at, .. } => _ = self.operators.insert(at.start, (at.end, 0)),
            ExprKind::Array(_) => self.group(span.end, Kind::Array, span.start),
            ExprKind::If { branches, otherwise } => {
                for block in branches.iter().map(|(_, block)| block).chain(otherwise) {
                    self.group(block.span.end, Kind::Block, span.start);
                }
            }
            ExprKind::Loop(repeated) => self.group(repeated.body.span.end, Kind::Block, span.start),
            ExprKind::Match { arms, .. } => {
                self.group(span.end, Kind::Arms, span.start);
                self.ends.extend(arms.iter().map(|arm| arm.body.span.end));
            }
            _ => {}
        }
    }

    /// A parent comes first, and knows best.
    fn group(&mut self, end: u32, kind: Kind, anchor: u32) {
        self.groups.entry(end).or_insert((kind, anchor));
    }
}
