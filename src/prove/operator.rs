//! The few operators to which the prover brings every operation of the IR and of a machine.

use std::rc::Rc;

use dashu_int::UBig;

use crate::data::{self, bits};
use crate::ir::{self, Comparison, Gather, Modular, Op, Type};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Operator {
    /// The number of its lowest bit among all inputs.
    Input(u32),
    Constant(UBig),
    Gather(Gather),
    And,
    Xor,
    /// `(condition, if true, if false)`.
    Select,
    /// An entry for each value of its argument.
    Table(Rc<[UBig]>),
    Arithmetic(Arithmetic),
    Real(Real),
}

/// On two unsigned words of one width, with the IR's meanings.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Arithmetic {
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
    Modular(Modular, UBig),
    Equal,
    Less,
}

/// An operation of the IR on `f32` or `f64`, which gives only one NaN. All that a proof knows of it is that equal
/// operands give equal results.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Real {
    pub op: Op,
    pub operand: Type,
    pub ty: Type,
}

impl Operator {
    /// `width` is that of the first argument.
    pub fn evaluate(&self, arguments: &[&UBig], width: u32) -> UBig {
        let word = Type::word(width);
        let (op, operand, ty) = match self {
            Operator::Input(_) => unreachable!("an input is not computed"),
            Operator::Constant(value) => return value.clone(),
            Operator::Gather(gather) => return gather.apply(arguments),
            Operator::Table(entries) => return entries[bits::low_u64(arguments[0]) as usize].clone(),
            Operator::And => (Op::And, word, word),
            Operator::Xor => (Op::Xor, word, word),
            Operator::Select => (Op::Select, word, word),
            Operator::Arithmetic(operation) => (operation.op(), word, word),
            Operator::Real(Real { op, operand, ty }) => (op.clone(), *operand, *ty),
        };
        let result = ir::evaluate(&op, arguments, operand, ty, &[]).expect("each only computes");
        match ty {
            Type::F32 => data::Value::scalar(data::Type::F32, &result).canonical().raw(),
            Type::F64 => data::Value::scalar(data::Type::F64, &result).canonical().raw(),
            _ => result,
        }
    }

    pub fn is_commutative(&self) -> bool {
        match self {
            Operator::Arithmetic(operation) => operation.op().is_commutative(),
            Operator::Real(real) => real.op.is_commutative(),
            _ => false,
        }
    }
}

impl Arithmetic {
    fn op(&self) -> Op {
        match self {
            Arithmetic::Add => Op::Add,
            Arithmetic::Subtract => Op::Subtract,
            Arithmetic::Multiply => Op::Multiply,
            Arithmetic::Divide => Op::Divide { signed: false },
            Arithmetic::Remainder => Op::Remainder { signed: false },
            Arithmetic::Modular(kind, modulus) => Op::Modular(*kind, modulus.clone()),
            Arithmetic::Equal => Op::Compare(Comparison::Equal),
            Arithmetic::Less => Op::Compare(Comparison::Less),
        }
    }

    /// Whether no bit of its result depends on higher bits of its operands.
    pub fn is_upward(&self) -> bool {
        matches!(self, Arithmetic::Add | Arithmetic::Subtract | Arithmetic::Multiply)
    }
}
