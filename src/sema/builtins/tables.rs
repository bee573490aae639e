//! The built-ins that a constant table configures.

use std::sync::Arc;

use super::Call;
use crate::data::{Type, Value, bits};
use crate::sema::draft::Draft;
use crate::sema::tree::Builtin;
use crate::sema::types::Class;
use crate::sema::{Checked, Checker};
use crate::syntax::ast;

impl Checker<'_> {
    pub(super) fn substitution(&mut self, call: Call) -> Checked<Draft> {
        let (table, input) = (self.table(&call.arguments[0], None), self.infer(&call.arguments[1]));
        let (table, table_span) = (table?, call.arguments[0].span);
        let (tables, one) = match &table.ty {
            Type::Array(one, count) if matches!(**one, Type::Array(..)) => (Some(*count), &**one),
            one => (None, one),
        };
        let (lane_bits, output_bits) = match one {
            Type::Array(entry, length @ 2..)
                if let (Type::Word(width), true) = (&**entry, length.is_power_of_two()) =>
            {
                (length.ilog2(), *width)
            }
            _ => {
                let label = format!("this is `{}`", self.show(&table.ty));
                return self.bad_argument(
                    "a table for `sbox` is `[uM; 2^K]`, or an array of these",
                    table_span,
                    label,
                );
            }
        };
        let (input, width) = self.word_operand(call, input)?;
        if width % lane_bits != 0 {
            let message = format!("{width} bits do not split into the table's lanes of {lane_bits}");
            return self.bad_argument(message, input.span, format!("this is `u{width}`"));
        }
        let lanes = width / lane_bits;
        if let Some(tables) = tables.filter(|&tables| tables != lanes) {
            let message = format!("`sbox` needs one table for each of the {lanes} lanes of `u{width}`");
            return self.bad_argument(message, table_span, format!("this has {tables}"));
        }
        let ty = self.word_of(u64::from(lanes) * u64::from(output_bits), call.span)?;
        call.giving(ty, Builtin::Sbox(table), vec![input])
    }

    pub(super) fn permutation(&mut self, call: Call) -> Checked<Draft> {
        let (table, input) =
            (self.table(&call.arguments[0], Some(Type::Word(32))), self.infer(&call.arguments[1]));
        let (table, table_span) = (table?, call.arguments[0].span);
        let ty = match &table.ty {
            Type::Array(entry, length) if **entry == Type::Word(32) => {
                self.word_of((*length).into(), table_span)?
            }
            other => {
                let label = format!("this is `{}`", self.show(other));
                return self.bad_argument("a table for `permute` is `[u32; N]`", table_span, label);
            }
        };
        let (input, width) = self.word_operand(call, input)?;
        let sources: Vec<u32> =
            table.parts().iter().map(|entry| bits::clamp(&entry.raw(), u32::MAX)).collect();
        if let Some((position, bit)) = sources.iter().enumerate().find(|(_, bit)| **bit >= width) {
            return self.bad_argument(
                format!("`u{width}` has no bit {bit}"),
                table_span,
                format!("entry {position} asks for it"),
            );
        }
        call.giving(ty, Builtin::Permute(sources), vec![input])
    }

    pub(super) fn matrix_product(&mut self, call: Call) -> Checked<Draft> {
        let [matrix_span, polynomial_span, input_span] =
            [0, 1, 2].map(|position| call.arguments[position].span);
        let matrix = self.table(&call.arguments[0], Some(Type::BYTE));
        let polynomial = self.constant_count(&call.arguments[1], "a polynomial");
        let input = self.infer(&call.arguments[2]);
        let (matrix, polynomial) = (matrix?, polynomial?);
        let size = match &matrix.ty {
            Type::Array(row, size @ 1..) if **row == Type::array(Type::BYTE, *size) => *size,
            other => {
                let label = format!("this is `{}`", self.show(other));
                return self.bad_argument("a matrix for `gf_matrix` is `[[u8; N]; N]`", matrix_span, label);
            }
        };
        let Ok(polynomial @ 0x100..0x200) = u16::try_from(&polynomial) else {
            let label = format!("this is {polynomial:#x}");
            return self.bad_argument(
                "the polynomial must have degree 8, as 0x11b does",
                polynomial_span,
                label,
            );
        };
        self.same_type(call, vec![input], &[Class::Word], move |this, ty| {
            match ty.bits().unwrap_or(0) % (8 * size) {
                0 => Ok(Builtin::Matrix(matrix, polynomial)),
                _ => this.bad_argument(
                    format!("this matrix works on groups of {} bits", 8 * size),
                    input_span,
                    format!("this is `{ty}`"),
                ),
            }
        })
    }

    /// A constant table. If it is written out with bare literals, they are of the type `entry`.
    fn table(&mut self, expr: &ast::Expr, entry: Option<Type>) -> Checked<Arc<Value>> {
        let draft = self.constant_draft(expr, "this table")?;
        let shape = entry.map_or(draft.shape.clone(), |entry| draft.shape.with_integers(&entry));
        let ty = self.resolve(&shape, expr.span)?;
        self.evaluate_as(draft, &ty)
    }
}
