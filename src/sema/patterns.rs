//! The patterns of `let`, of parameters and of `for`.

use super::scope::{Meaning, Namespace};
use super::tree::{Expr, LocalId};
use super::{Checked, Checker, all};
use crate::data::Type;
use crate::diagnostics::{Code, counted};
use crate::syntax::ast::{Name, Pattern, PatternKind};

pub(super) fn bound_names(pattern: &Pattern) -> Vec<&Name> {
    match &pattern.kind {
        PatternKind::Binding { name, .. } => vec![name],
        PatternKind::Tuple(parts) | PatternKind::Array(parts) => parts.iter().flat_map(bound_names).collect(),
        PatternKind::Wildcard | PatternKind::Rest => Vec::new(),
    }
}

impl Checker<'_> {
    /// Gives `whole` the pattern's name, or else gives the statements that take it apart.
    pub(super) fn bind(&mut self, pattern: &Pattern, whole: LocalId) -> Checked<Vec<Expr>> {
        let parts = match &pattern.kind {
            PatternKind::Wildcard | PatternKind::Rest => return Ok(Vec::new()),
            PatternKind::Binding { name, mutable } => {
                let local = &mut self.frame.locals[whole.0];
                (local.name, local.span, local.is_mutable) = (name.text.clone(), name.span, *mutable);
                self.declare(Namespace::Value, name, Meaning::Local(whole));
                return Ok(Vec::new());
            }
            PatternKind::Tuple(parts) | PatternKind::Array(parts) => parts,
        };
        let positions = self.positions(pattern, parts, whole).inspect_err(|_| self.bind_broken(pattern))?;
        let statements = all(parts.iter().zip(positions).map(|(part, position)| {
            if matches!(part.kind, PatternKind::Wildcard | PatternKind::Rest) {
                return Ok(Vec::new());
            }
            let (local, binding) =
                self.hold(self.local_place(whole, part.span).part(position, part.span).read());
            Ok([binding].into_iter().chain(self.bind(part, local)?).collect())
        }))?;
        Ok(statements.into_iter().flatten().collect())
    }

    /// Silences the names of a pattern whose value has been reported.
    pub(super) fn bind_broken(&mut self, pattern: &Pattern) {
        bound_names(pattern)
            .into_iter()
            .for_each(|name| self.declare(Namespace::Value, name, Meaning::Broken));
    }

    /// The member or element that each part stands for.
    fn positions(&mut self, pattern: &Pattern, parts: &[Pattern], whole: LocalId) -> Checked<Vec<usize>> {
        let local = &self.frame.locals[whole.0];
        let (shown, is_slice) = (self.show(&local.ty), local.mode.is_slice());
        let (count, noun) = match (&pattern.kind, &local.ty) {
            _ if is_slice => {
                return self.refuse(
                    Code::InvalidPattern,
                    "a slice cannot be taken apart",
                    pattern.span,
                    "expected a name",
                );
            }
            (PatternKind::Tuple(_), Type::Record(record)) if record.name.is_none() => {
                (record.members.len(), "member")
            }
            (PatternKind::Array(_), Type::Array(_, length)) => (*length as usize, "element"),
            (kind, _) => {
                let label = if matches!(kind, PatternKind::Tuple(_)) {
                    "this takes a tuple"
                } else {
                    "this takes an array"
                };
                return self.refuse(
                    Code::InvalidPattern,
                    format!("this pattern does not fit `{shown}`"),
                    pattern.span,
                    label,
                );
            }
        };
        let mut rests =
            (0..parts.len()).filter(|&position| matches!(parts[position].kind, PatternKind::Rest));
        match (rests.next(), rests.next()) {
            (_, Some(second)) => self.refuse(
                Code::InvalidPattern,
                "a pattern has at most one `..`",
                parts[second].span,
                "a second one",
            ),
            (None, _) if parts.len() == count => Ok((0..count).collect()),
            (Some(rest), _) if parts.len() <= count + 1 => {
                Ok((0..=rest).chain(count + rest + 1 - parts.len()..count).collect())
            }
            (rest, _) => {
                let label = format!("this pattern has {}", parts.len() - usize::from(rest.is_some()));
                self.refuse(
                    Code::InvalidPattern,
                    format!("`{shown}` has {}", counted(count, noun)),
                    pattern.span,
                    label,
                )
            }
        }
    }
}
