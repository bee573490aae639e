//! Checks what passes rely on:
//! - every value is defined once, before each use on every path;
//! - every instruction's arguments and result have the types that its operation takes;
//! - edges, calls and returns pass what their targets take, and no edge passes a pointer;
//! - nothing leads back to the entry block, and a call's results follow it at once.

use super::module::Module;
use super::types::{Scalar, Type};
use super::{BlockId, Exit, Flow, Function, FunctionId, Instruction, Op, Value};
use crate::data::bits;

/// The first rule that a function breaks, which is a fault of the compiler.
pub fn verify(module: &Module, id: FunctionId) -> Result<(), String> {
    let function = module.function(id);
    broken_rule(module, function).map_err(|rule| format!("in `{}`: {rule}", function.name))
}

fn broken_rule(module: &Module, function: &Function) -> Result<(), String> {
    let flow = Flow::of(function);
    let mut homes: Vec<Option<BlockId>> = vec![None; function.instructions.len()];
    let types = |values: &[Value]| values.iter().map(|&value| function[value].ty).collect::<Vec<_>>();
    for &id in &flow.order {
        let block = &function[id];
        let check_use = |homes: &[Option<BlockId>], value: Value| {
            let floats =
                function[value].op.is_floating() && is_well_typed(module, function, &function[value]);
            let defined = floats || homes[value.index()].is_some_and(|home| flow.dominates(home, id));
            require(defined, || format!("{:?} is used in {id:?}, where it is not defined", function[value]))
        };
        let mut last_call = None;
        for (position, &value) in block.parameters.iter().chain(&block.body).enumerate() {
            let instruction = &function[value];
            instruction.arguments.iter().try_for_each(|&argument| check_use(&homes, argument))?;
            require(homes[value.index()].replace(id).is_none(), || format!("{value:?} is defined twice"))?;
            let in_place = match instruction.op {
                Op::Result(_) => instruction.arguments.first().copied() == last_call,
                ref op => !op.is_floating() && (*op == Op::Parameter) == (position < block.parameters.len()),
            };
            require(in_place, || format!("{instruction:?} is out of place in {id:?}"))?;
            require(is_well_typed(module, function, instruction), || {
                format!("{instruction:?} cannot take {:?}", types(&instruction.arguments))
            })?;
            if !matches!(instruction.op, Op::Result(_)) {
                last_call = Some(value);
            }
        }
        block.exit.uses().try_for_each(|value| check_use(&homes, value))?;
        for edge in block.exit.edges() {
            let passed = types(&edge.arguments);
            let fits = passed == types(&function[edge.target].parameters) && !passed.contains(&Type::POINTER);
            require(fits && edge.target != Function::ENTRY, || format!("{id:?} has a bad edge, {edge:?}"))?;
        }
        let exit_fits = match &block.exit {
            Exit::Branch(condition, _) => function[*condition].ty == Type::BOOL,
            Exit::Return(values) => types(values) == function.results,
            Exit::Trap(_, shown) => shown.iter().all(|&value| matches!(function[value].op, Op::Slot(_))),
            Exit::Jump(_) | Exit::Unreachable => true,
        };
        require(exit_fits, || format!("{id:?} has a bad exit, {:?}", block.exit))?;
    }
    Ok(())
}

fn require(holds: bool, rule: impl FnOnce() -> String) -> Result<(), String> {
    if holds { Ok(()) } else { Err(rule()) }
}

fn is_well_typed(
    module: &Module,
    function: &Function,
    Instruction { op, arguments, ty, .. }: &Instruction,
) -> bool {
    let ty = *ty;
    let given: Vec<Type> = arguments.iter().map(|&value| function[value].ty).collect();
    let is_scalar = |ty: Type| !matches!(ty.scalar, Scalar::Void | Scalar::Pointer | Scalar::Word(0));
    let is_real = |ty: Type| ty == Type::F32 || ty == Type::F64;
    let closed = given.iter().all(|&argument| argument == ty);
    match (op, &given[..]) {
        (Op::Parameter, []) => is_scalar(ty) || ty == Type::POINTER,
        (Op::Constant(value), []) => is_scalar(ty) && bits::length(value) <= ty.bits(),
        (Op::Slot(slot), []) => ty == Type::POINTER && slot.index() < function.slots.len(),
        (Op::Data(data), []) => ty == Type::POINTER && data.index() < module.data.len(),
        (Op::Add | Op::Subtract | Op::Multiply, [_, _]) | (Op::Declassify, [_]) => closed && is_scalar(ty),
        (Op::Divide { .. } | Op::Remainder { .. } | Op::And | Op::Or | Op::Xor | Op::Modular(..), [_, _]) => {
            closed && ty.is_word()
        }
        (
            Op::ShiftLeft | Op::ShiftRight | Op::ShiftRightSigned | Op::RotateLeft | Op::RotateRight,
            &[a, count],
        ) => a == ty && ty.is_word() && count.is_word(),
        (Op::Compare(comparison), &[a, b]) => {
            a == b && ty == Type::BOOL && (a.is_word() || a.field().is_some() && comparison.is_symmetric())
        }
        (Op::Select, &[Type::BOOL, a, b]) => a == ty && b == ty && is_scalar(ty),
        (Op::Gather(gather), _) => {
            let fits = |run: super::Run<Type>| {
                run.source.is_none_or(|of| of.is_word() && run.from + run.length <= of.bits())
            };
            ty == Type::word(gather.bits()) && is_scalar(ty) && gather.runs_of(&given).all(fits)
        }
        (Op::AddLanes(lane) | Op::SubtractLanes(lane), [_, _]) => {
            closed && ty.is_word() && ty.bits().is_multiple_of(*lane)
        }
        (Op::SignExtend, &[a]) => a.is_word() && ty.is_word() && ty.bits() > a.bits(),
        (Op::CountOnes | Op::LeadingZeros, &[a]) => a.is_word() && ty == Type::INDEX,
        (Op::MultiplyWide | Op::CarrylessMultiply, &[a, b]) => {
            a == b && a.is_word() && (ty == Type::word(2 * a.bits()) || ty == a && *op != Op::MultiplyWide)
        }
        (Op::Sbox(table), &[a]) => {
            a.is_word()
                && a.bits() % table.input_bits == 0
                && ty == Type::word(a.bits() / table.input_bits * table.output_bits)
        }
        (Op::Matrix(matrix), [_]) => {
            closed && ty.is_word() && (ty.bits() as usize).is_multiple_of(8 * matrix.rows.len())
        }
        (Op::Formula(formula), _) => formula
            .inputs()
            .chain([formula.ty()])
            .map(Type::bits)
            .eq(given.iter().chain([&ty]).map(|ty| ty.bits())),
        (Op::ToField, &[a]) => a.is_word() && ty.field().is_some(),
        (Op::FromField, &[a]) => a.field().is_some() && ty == Type::word(a.bits()),
        (Op::Inverse | Op::Power(_), [_]) => closed && ty.field().is_some(),
        (Op::Negate, [_]) | (Op::FloatDivide, [_, _]) => closed && ty.is_float(),
        (Op::Absolute | Op::SquareRoot | Op::Elementary(_), [_]) | (Op::Minimum | Op::Maximum, [_, _]) => {
            closed && is_real(ty)
        }
        (Op::FloatCompare(_), &[a, b]) => a == b && is_real(a) && ty == Type::BOOL,
        (Op::FloatToFloat, &[a]) => is_real(a) && is_real(ty),
        (Op::Reinterpret, &[a]) => {
            a.bits() == ty.bits() && (is_real(a) && ty.is_word() || a.is_word() && is_real(ty))
        }
        (Op::WordToFloat { .. }, &[a]) => a.is_word() && is_real(ty),
        (Op::FloatToWord { .. }, &[a]) => is_real(a) && ty.is_word(),
        (Op::MakeComplex, [Type::F32, Type::F32] | [Type::INDEX, Type::INDEX])
        | (Op::Conjugate | Op::TimesJ, [Type::COMPLEX])
        | (Op::Scale | Op::Unscale, [Type::COMPLEX, Type::F32]) => ty == Type::COMPLEX,
        (Op::RealPart | Op::ImaginaryPart, [Type::COMPLEX]) => ty == Type::F32 || ty == Type::word(32),
        (Op::Offset, [Type::POINTER, Type::INDEX]) => ty == Type::POINTER,
        (Op::Load, [Type::POINTER]) => is_scalar(ty) || ty == Type::POINTER,
        (Op::Store, &[Type::POINTER, value]) | (Op::Fill, &[Type::POINTER, value, Type::INDEX]) => {
            is_scalar(value) && ty == Type::VOID
        }
        (Op::Copy(_), [Type::POINTER, Type::POINTER, Type::INDEX]) | (Op::TrapIf(_), [Type::BOOL]) => {
            ty == Type::VOID
        }
        (Op::Native(_) | Op::Intrinsic(_), _) => true,
        (Op::Protect, _) | (Op::Show(_), [Type::POINTER, Type::INDEX]) => ty == Type::VOID,
        (Op::Call(callee), _) => {
            let callee = module.function(*callee);
            let taken: Vec<Type> = callee.parameters().iter().map(|&value| callee[value].ty).collect();
            ty == Type::VOID
                && if callee.is_lockstep {
                    given.chunks(taken.len()).all(|each| each == taken)
                } else {
                    given == taken
                }
        }
        (Op::Result(position), [_]) => matches!(function[arguments[0]].op,
            Op::Call(callee) if module.function(callee).results.get(*position as usize) == Some(&ty)),
        _ => false,
    }
}
