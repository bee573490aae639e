//! The operations that only C has. Each is an [`Op::Native`].

use crate::ir::{Builder, Op, Type, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Intrinsic {
    /// Its argument, of which the C compiler then knows nothing.
    Hide,
    /// The same, and no two of them are taken for one.
    Opaque,
    /// The bits of a float as a word, or the reverse.
    Reinterpret,
    /// `(table, length, index)`: one 64-bit word of a table, all of which is read.
    Scan,
    /// Between a word and its bytes in memory, the least significant first.
    Little,
    Big,
    /// Its argument, declassified.
    Reveal,
    /// Whether two lanes disagree. All NaNs agree.
    Differ,
    /// A vector of its arguments.
    Pack,
    /// `(vector, constant lane)`.
    Lane,
}

impl Intrinsic {
    const ALL: [Intrinsic; 10] = [
        Intrinsic::Hide,
        Intrinsic::Opaque,
        Intrinsic::Reinterpret,
        Intrinsic::Scan,
        Intrinsic::Little,
        Intrinsic::Big,
        Intrinsic::Reveal,
        Intrinsic::Differ,
        Intrinsic::Pack,
        Intrinsic::Lane,
    ];

    pub fn of(op: &Op) -> Option<Intrinsic> {
        let Op::Native(number) = *op else { return None };
        Intrinsic::ALL.into_iter().find(|&intrinsic| intrinsic as u32 == number)
    }

    pub fn emit(self, builder: &mut impl Builder, arguments: &[Value], ty: Type) -> Value {
        builder.emit(Op::Native(self as u32), arguments, ty)
    }

    /// For one whose result has the type of its only argument.
    pub fn apply(self, builder: &mut impl Builder, value: Value) -> Value {
        let ty = builder.ty(value);
        self.emit(builder, &[value], ty)
    }
}
