//! The reference interpreter. It also evaluates constants.

use std::ops::Range;
use std::sync::Arc;

use dashu_int::UBig;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::module::{Data, Module};
use super::{DataId, Exit, Function, FunctionId, Instruction, Op, SlotId, Type, Value, evaluate};
use crate::data::{self, Field, Mode, Signature, TrapKind, bits};
use crate::diagnostics::Span;

/// What a kernel left behind.
#[derive(Debug, PartialEq, Eq)]
pub struct Finished {
    pub result: data::Value,
    /// The `&mut` parameters, in order.
    pub outputs: Vec<data::Value>,
    pub steps: u64,
}

/// Why a kernel did not finish.
#[derive(Debug, PartialEq, Eq)]
pub enum Stopped {
    Trap { kind: TrapKind, span: Span, shown: Vec<data::Value> },
    OutOfSteps { span: Span },
    OutOfMemory { span: Span },
}

/// The parts of a module that code refers to.
#[derive(Clone, Copy)]
pub struct Code<'a> {
    pub functions: &'a [Function],
    pub data: &'a [Data],
    pub fields: &'a [Arc<Field>],
}

/// Follows a run, with a tag on each value. `()` follows nothing.
pub trait Watcher {
    type Tag: Copy + Default;

    /// The memory of an argument, or of the result.
    fn argument(&mut self, _place: Range<usize>, _is_input: bool, _is_output: bool) {}
    fn scalar(&mut self, _position: usize) -> Self::Tag {
        Self::Tag::default()
    }
    fn load(&mut self, _address: usize, _ty: Type, _pointer: Self::Tag) -> Self::Tag {
        Self::Tag::default()
    }
    fn store(&mut self, _address: usize, _ty: Type, _tag: Self::Tag) {}
    fn copy(&mut self, _from: Range<usize>, _to: usize) {}
    /// What a `dbg` prints.
    fn show(&mut self, _span: Span, _text: &str, _value: data::Value) {}
    /// A branch or a result depends on it.
    fn decide(&mut self, _condition: Self::Tag) {}
    fn compute(
        &mut self,
        _: &Function,
        _: &Instruction,
        _values: &[&UBig],
        _tags: &[Self::Tag],
    ) -> Self::Tag {
        Self::Tag::default()
    }
}

impl Watcher for () {
    type Tag = ();
}

type Tagged<W> = (UBig, <W as Watcher>::Tag);

/// Runs the module's entry. A slice's argument is an array. Steps are weighted by size.
pub fn run_kernel(module: &Module, arguments: &[data::Value], max_steps: u64) -> Result<Finished, Stopped> {
    watch_kernel(module, arguments, max_steps, &mut ())
}

pub fn watch_kernel(
    module: &Module,
    arguments: &[data::Value],
    max_steps: u64,
    watcher: &mut impl Watcher,
) -> Result<Finished, Stopped> {
    let code = Code { functions: &module.functions, data: &module.data, fields: &module.fields };
    run(code, module.function(module.entry), &module.signature, arguments, max_steps, watcher)
}

/// Runs `entry`, which need not be one of the code's functions.
pub fn run<W: Watcher>(
    code: Code,
    entry: &Function,
    signature: &Signature,
    arguments: &[data::Value],
    max_steps: u64,
    watcher: &mut W,
) -> Result<Finished, Stopped> {
    let mut machine = Interpreter {
        code,
        memory: Vec::new(),
        addresses: FxHashMap::default(),
        steps: 0,
        max_steps,
        watcher,
    };
    let (mut passed, plain) = (Vec::new(), |number: usize| (number.into(), W::Tag::default()));
    let mut outputs = Vec::new();
    for (parameter, argument) in signature.parameters.iter().zip(arguments) {
        if parameter.mode == Mode::Value && parameter.ty.bits().is_some() {
            passed.push((argument.raw(), machine.watcher.scalar(passed.len())));
            continue;
        }
        let address = machine.place(argument, entry.span)?;
        machine.watcher.argument(address..machine.memory.len(), true, parameter.mode.is_mutable());
        passed.push(plain(address));
        if let (Mode::Slice { .. }, data::Type::Array(_, length)) = (parameter.mode, &argument.ty) {
            passed.push(plain(*length as usize));
        }
        if parameter.mode.is_mutable() {
            outputs.push((address, &argument.ty));
        }
    }
    let result_address = machine.allocate(signature.result.size(), entry.span)?;
    machine.watcher.argument(result_address..machine.memory.len(), false, true);
    if passed.len() < entry.parameters().len() {
        passed.push(plain(result_address));
    }
    let result = match machine.call(entry, None, passed)?.first() {
        Some((raw, tag)) => {
            machine.watcher.store(result_address, entry.results[0], *tag);
            data::Value::scalar(signature.result.clone(), raw)
        }
        None => machine.read(result_address, &signature.result),
    };
    let outputs = outputs.into_iter().map(|(address, ty)| machine.read(address, ty)).collect();
    Ok(Finished { result, outputs, steps: machine.steps })
}

const MEMORY_LIMIT: u64 = 1 << 31;

/// With no recursion every slot can have one address, which it gets when it is first used.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Object {
    Slot(Option<FunctionId>, SlotId),
    Data(DataId),
}

struct Interpreter<'a, W> {
    watcher: &'a mut W,
    code: Code<'a>,
    memory: Vec<u8>,
    addresses: FxHashMap<Object, usize>,
    steps: u64,
    max_steps: u64,
}

impl<W: Watcher> Interpreter<'_, W> {
    fn call(
        &mut self,
        function: &Function,
        id: Option<FunctionId>,
        mut passed: Vec<Tagged<W>>,
    ) -> Result<Vec<Tagged<W>>, Stopped> {
        let mut values = self.floating_values(function, id)?;
        let mut returned = Vec::new();
        let mut block = &function[Function::ENTRY];
        loop {
            for (parameter, argument) in block.parameters.iter().zip(passed.drain(..)) {
                values[parameter.index()] = argument;
            }
            for &value in &block.body {
                values[value.index()] = self.execute(function, &function[value], &values, &mut returned)?;
            }
            let span = block.exit_span;
            self.spend(1, span)?;
            let read = |value: &Value| values[value.index()].clone();
            let edge = match &block.exit {
                Exit::Jump(edge) => edge,
                Exit::Branch(condition, edges) => {
                    self.watcher.decide(values[condition.index()].1);
                    &edges[usize::from(values[condition.index()].0.is_zero())]
                }
                Exit::Return(results) => return Ok(results.iter().map(read).collect()),
                Exit::Trap(kind, shown) => {
                    let shown = shown.iter().filter_map(|&pointer| match function[pointer].op {
                        Op::Slot(slot) => {
                            Some(self.read(address(&read(&pointer).0), &function.slots[slot.index()].ty))
                        }
                        _ => None,
                    });
                    return Err(Stopped::Trap { kind: *kind, span, shown: shown.collect() });
                }
                Exit::Unreachable => unreachable!("`{}` reached a block that has no exit", function.name),
            };
            passed.extend(edge.arguments.iter().map(read));
            block = &function[edge.target];
        }
    }

    /// A frame for `function`, holding its constants and addresses.
    fn floating_values(
        &mut self,
        function: &Function,
        id: Option<FunctionId>,
    ) -> Result<Vec<Tagged<W>>, Stopped> {
        self.spend(function.instructions.len() as u64 / 16, function.span)?;
        let mut values = Vec::with_capacity(function.instructions.len());
        for Instruction { op, span, .. } in &function.instructions {
            let value = match op {
                Op::Constant(value) => value.clone(),
                Op::Slot(slot) => self.locate(Object::Slot(id, *slot), function, *span)?.into(),
                Op::Data(data) => self.locate(Object::Data(*data), function, *span)?.into(),
                _ => UBig::ZERO,
            };
            values.push((value, W::Tag::default()));
        }
        Ok(values)
    }

    fn execute(
        &mut self,
        function: &Function,
        instruction: &Instruction,
        values: &[Tagged<W>],
        returned: &mut Vec<Tagged<W>>,
    ) -> Result<Tagged<W>, Stopped> {
        let Instruction { op, ty, span, .. } = instruction;
        let arguments: SmallVec<[&UBig; 3]> =
            instruction.arguments.iter().map(|value| &values[value.index()].0).collect();
        let tag = |position: usize| values[instruction.arguments[position].index()].1;
        let argument_type =
            |position: usize| instruction.arguments.get(position).map_or(*ty, |&value| function[value].ty);
        let field = ty.field().map(|field| &*self.code.fields[field.index()]);
        self.spend(weight(op, ty.bits().max(argument_type(0).bits()), field), *span)?;
        match (op, &arguments[..]) {
            (Op::Load, &[from]) => {
                let loaded = UBig::from_le_bytes(&self.memory[address(from)..][..ty.size() as usize]);
                return Ok((loaded, self.watcher.load(address(from), *ty, tag(0))));
            }
            (Op::Store, &[to, value]) => {
                bits::write_le(value, &mut self.memory[address(to)..][..argument_type(1).size() as usize]);
                self.watcher.store(address(to), argument_type(1), tag(1));
            }
            (Op::Copy(element), &[to, from, count]) => {
                let bytes = address(count) * element.size() as usize;
                self.spend(bytes as u64 / 32, *span)?;
                self.memory.copy_within(address(from)..address(from) + bytes, address(to));
                self.watcher.copy(address(from)..address(from) + bytes, address(to));
            }
            (Op::Fill, &[to, value, count]) => {
                let size = argument_type(1).size() as usize;
                self.spend((address(count) * size) as u64 / 8, *span)?;
                let elements = self.memory[address(to)..][..address(count) * size].chunks_mut(size);
                elements.for_each(|element| bits::write_le(value, element));
                (0..address(count))
                    .for_each(|at| self.watcher.store(address(to) + at * size, argument_type(1), tag(1)));
            }
            (Op::Call(callee), _) => {
                // A function that clusters run in lockstep is given the arguments of each in turn.
                let function = &self.code.functions[callee.index()];
                let each = function.parameters().len();
                for cluster in 0..arguments.len().checked_div(each).unwrap_or(1) {
                    let passed = instruction.arguments[cluster * each..][..each]
                        .iter()
                        .map(|argument| values[argument.index()].clone())
                        .collect();
                    *returned = self.call(function, Some(*callee), passed)?;
                }
            }
            (Op::Show(shown), &[from, count]) => {
                let ty = shown.ty.clone();
                let value = self.read(
                    address(from),
                    &if shown.is_slice { data::Type::array(ty, address(count) as u32) } else { ty },
                );
                self.watcher.show(*span, &shown.text, value.canonical());
            }
            (Op::Result(position), _) => return Ok(returned[*position as usize].clone()),
            (Op::TrapIf(_), &[condition]) if condition.is_zero() => {}
            (Op::TrapIf(kind), _) => {
                return Err(Stopped::Trap { kind: *kind, span: *span, shown: Vec::new() });
            }
            _ => {
                let result = evaluate(op, &arguments, argument_type(0), *ty, self.code.fields);
                let tags: SmallVec<[W::Tag; 3]> = (0..arguments.len()).map(tag).collect();
                let tag = self.watcher.compute(function, instruction, &arguments, &tags);
                return Ok((result.unwrap_or_else(|| unreachable!("{op:?} cannot give a {ty:?}")), tag));
            }
        }
        Ok(Default::default())
    }

    fn spend(&mut self, steps: u64, span: Span) -> Result<(), Stopped> {
        self.steps += steps;
        if self.steps > self.max_steps { Err(Stopped::OutOfSteps { span }) } else { Ok(()) }
    }

    fn locate(&mut self, object: Object, function: &Function, span: Span) -> Result<usize, Stopped> {
        if let Some(&address) = self.addresses.get(&object) {
            return Ok(address);
        }
        let address = match object {
            Object::Slot(_, slot) => self.allocate(function.slots[slot.index()].ty.size(), span)?,
            Object::Data(data) => self.place(&self.code.data[data.index()].value, span)?,
        };
        self.addresses.insert(object, address);
        Ok(address)
    }

    fn allocate(&mut self, size: u64, span: Span) -> Result<usize, Stopped> {
        let address = self.memory.len();
        if size > MEMORY_LIMIT - address as u64 {
            return Err(Stopped::OutOfMemory { span });
        }
        self.spend(size / 64, span)?;
        self.memory.resize(address + size as usize, 0);
        Ok(address)
    }

    fn place(&mut self, value: &data::Value, span: Span) -> Result<usize, Stopped> {
        let address = self.allocate(value.bytes.len() as u64, span)?;
        self.memory[address..].copy_from_slice(&value.bytes);
        Ok(address)
    }

    fn read(&self, address: usize, ty: &data::Type) -> data::Value {
        data::Value { ty: ty.clone(), bytes: self.memory[address..][..ty.size() as usize].to_vec() }
    }
}

fn address(value: &UBig) -> usize {
    bits::low_u64(value) as usize
}

/// Roughly how many simple operations take as long as this one.
fn weight(op: &Op, bits: u32, field: Option<&Field>) -> u64 {
    let (bits, words) = (u64::from(bits), u64::from(bits.div_ceil(128).max(1)));
    let carryless = bits * words / 2 + 1;
    let product = match field {
        Some(Field::Binary(_)) => carryless,
        Some(Field::Prime(_)) => bits / 8 + 1,
        None => words,
    };
    match op {
        Op::Inverse => 2 * bits * product,
        Op::Power(exponent) => 2 * u64::from(bits::length(exponent)) * product + 1,
        Op::Multiply | Op::ToField => product,
        Op::CarrylessMultiply => carryless,
        Op::Sbox(_) | Op::Matrix(_) => bits / 8 + 1,
        Op::Gather(gather) => gather.runs().len().div_ceil(2) as u64,
        _ => words,
    }
}
