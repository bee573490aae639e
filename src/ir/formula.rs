//! Straight-line code that stands by itself, such as the meaning of a custom instruction.

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use dashu_int::UBig;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::types::Type;
use super::{Function, Op, Value, evaluate};
use crate::data::{self, Field, bits};

/// Formulas are told apart by name, as the operations of a machine are.
#[derive(Clone, Debug)]
pub struct Formula {
    /// One block, with its parameters first and each other instruction after its arguments.
    pub function: Function,
    pub results: Vec<Value>,
    pub data: Vec<Arc<data::Value>>,
    pub fields: Vec<Arc<Field>>,
}

impl Formula {
    /// The code that computes `results` from `inputs` and constant data. `None` if they depend on anything
    /// else, or on more than `most` instructions.
    pub fn cut(
        whole: &Function,
        inputs: &[Value],
        results: &[Value],
        (data, fields): (&[Arc<data::Value>], &[Arc<Field>]),
        most: usize,
    ) -> Option<Formula> {
        let mut function = Function::default();
        let block = function.add_block();
        let mut copies = FxHashMap::default();
        for &input in inputs {
            copies.insert(input, function.add_parameter(block, whole[input].ty, whole[input].span));
        }
        let mut pending = results.to_vec();
        while let Some(&value) = pending.last() {
            let (op, arguments) = whole.parts(value);
            if copies.contains_key(&value) {
                pending.pop();
            } else if matches!(op, Op::Slot(_))
                || !op.is_pure() && *op != Op::Load
                || pending.len().max(copies.len()) > most
            {
                return None;
            } else if let Some(&missing) = arguments.iter().find(|argument| !copies.contains_key(argument)) {
                pending.push(missing);
            } else {
                let arguments: SmallVec<[Value; 3]> = arguments.iter().map(|value| copies[value]).collect();
                let copy = function.define(op.clone(), &arguments, whole[value].ty, whole[value].span);
                function[block].body.extend((!op.is_floating()).then_some(copy));
                copies.insert(value, copy);
            }
        }
        let results = results.iter().map(|result| copies[result]).collect();
        Some(Formula { function, results, data: data.to_vec(), fields: fields.to_vec() })
    }

    pub fn name(&self) -> &str {
        &self.function.name
    }

    pub fn inputs(&self) -> impl ExactSizeIterator<Item = Type> {
        self.function.parameters().iter().map(|&input| self.function[input].ty)
    }

    /// The type of the first result.
    pub fn ty(&self) -> Type {
        self.function[self.results[0]].ty
    }

    pub fn operations(&self) -> usize {
        self.function[Function::ENTRY].body.len()
    }

    /// The results for any bits: an input is cut to its width, and reduced if it is in a field.
    pub fn evaluate(&self, inputs: &[&UBig]) -> SmallVec<[UBig; 1]> {
        let mut values: Vec<UBig> = Vec::with_capacity(self.function.instructions.len());
        for instruction in &self.function.instructions {
            let arguments: SmallVec<[&UBig; 3]> =
                instruction.arguments.iter().map(|argument| &values[argument.index()]).collect();
            let ty = instruction.ty;
            // A pointer has the number of its constant above the 32 bits of its offset.
            let value = match (&instruction.op, &arguments[..]) {
                (Op::Parameter, _) => {
                    let input = bits::extract(inputs[values.len()], 0, ty.bits());
                    if let Some(id) = ty.field() { self.fields[id.index()].reduce(input) } else { input }
                }
                (Op::Data(id), _) => UBig::from(id.0) << 32,
                (Op::Offset, &[pointer, bytes]) => pointer >> 32 << 32 | bits::truncate(pointer + bytes, 32),
                (Op::Load, &[pointer]) => self.load(bits::low_u64(pointer), ty),
                (op, _) => {
                    let operand = instruction.arguments.first().map_or(ty, |&first| self.function[first].ty);
                    evaluate(op, &arguments, operand, ty, &self.fields)
                        .expect("`cut` takes only what computes")
                }
            };
            drop(arguments);
            values.push(value);
        }
        self.results.iter().map(|result| values[result.index()].clone()).collect()
    }

    /// Zero outside the constant, where the code that this was cut from would have trapped.
    fn load(&self, pointer: u64, ty: Type) -> UBig {
        let bytes = self.data[(pointer >> 32) as usize].bytes.get(pointer as u32 as usize..);
        UBig::from_le_bytes(bytes.and_then(|bytes| bytes.get(..ty.size() as usize)).unwrap_or_default())
    }
}

impl PartialEq for Formula {
    fn eq(&self, other: &Formula) -> bool {
        self.name() == other.name()
    }
}

impl Eq for Formula {}

impl Hash for Formula {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.name().hash(state);
    }
}
