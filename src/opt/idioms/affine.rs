//! Values as affine functions, over GF(2), of the bytes of other values.
//!
//! A form looks through whatever is computed from one value, and through the sums that only it uses.
//! Any other operand is an input, though its own form is still known.

use dashu_int::UBig;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::replace::width_up_to;
use crate::data::{Field, bits};
use crate::ir::{BlockId, Function, Op, Run, Table, Value, evaluate};
use crate::opt::simplify::Globals;

/// A form with more inputs than this is not followed further.
const MOST_INPUTS: usize = 24;

const MOST_WORK: usize = 256;

/// A value, and which of its bytes.
pub type Byte = (Value, u32);

/// What each bit of a byte adds to a word.
pub type Columns = [u32; 8];

#[derive(Clone, Debug, Default)]
pub struct Form {
    /// Sorted by byte, and none is all zeros.
    pub terms: SmallVec<[(Byte, Columns); 2]>,
    pub constant: u32,
}

impl Form {
    /// Bits `from..from + length` of a value that is not looked into.
    fn input(value: Value, from: u32, length: u32) -> Form {
        let column = |bit: u32| if (from..from + length).contains(&bit) { 1 << (bit - from) } else { 0 };
        let term = |byte: u32| ((value, byte), std::array::from_fn(|bit| column(8 * byte + bit as u32)));
        Form { terms: (from / 8..(from + length).div_ceil(8)).map(term).collect(), constant: 0 }
    }

    /// The form of `linear(self)`.
    pub fn map(&self, linear: impl Fn(u32) -> u32) -> Form {
        let image = |column: u32| if column == 0 { 0 } else { linear(column) };
        let terms = self.terms.iter().map(|&(byte, columns)| (byte, columns.map(image)));
        Form {
            terms: terms.filter(|(_, columns)| *columns != [0; 8]).collect(),
            constant: image(self.constant),
        }
    }

    pub fn plus(mut self, other: &Form) -> Form {
        for &(byte, columns) in &other.terms {
            match self.terms.binary_search_by_key(&byte, |term| term.0) {
                Ok(at) => (0..8).for_each(|bit| self.terms[at].1[bit] ^= columns[bit]),
                Err(at) => self.terms.insert(at, (byte, columns)),
            }
        }
        self.terms.retain(|(_, columns)| *columns != [0; 8]);
        self.constant ^= other.constant;
        self
    }

    pub fn inputs(&self) -> impl Iterator<Item = Byte> + Clone {
        self.terms.iter().map(|term| term.0)
    }

    /// The same function, with `definition` in place of one input.
    pub fn expand(&self, input: Byte, definition: &Form) -> Form {
        let Some(&term @ (_, columns)) = self.terms.iter().find(|term| term.0 == input) else {
            return self.clone();
        };
        let removed = Form { terms: [term][..].into(), constant: 0 };
        self.clone().plus(&removed).plus(&definition.map(|byte| apply(&columns, byte)))
    }

    pub fn byte(&self, byte: u32) -> Form {
        self.map(|word| word >> (8 * byte) & 0xff)
    }

    pub fn has_one_source(&self) -> bool {
        self.terms.windows(2).all(|pair| pair[0].0.0 == pair[1].0.0)
    }

    fn columns(&self) -> impl Iterator<Item = u32> {
        self.terms.iter().flat_map(|term| term.1).filter(|&column| column != 0)
    }

    /// Whether no two input bits reach one bit, so that the XOR of their columns is also their sum.
    fn has_no_carries(&self) -> bool {
        self.columns().try_fold(0, |taken, column| (taken & column == 0).then_some(taken | column)).is_some()
    }
}

pub fn apply(columns: &[u32], input: u32) -> u32 {
    columns
        .iter()
        .enumerate()
        .filter(|(bit, _)| input >> bit & 1 == 1)
        .fold(0, |sum, (_, column)| sum ^ column)
}

/// The forms of the values of one block.
pub struct Forms<'a> {
    function: &'a Function,
    globals: &'a Globals,
    uses: &'a [u32],
    forms: FxHashMap<Value, Form>,
    /// How many of a value's users have looked through it.
    absorbed: FxHashMap<Value, u32>,
}

impl<'a> Forms<'a> {
    pub fn of(function: &'a Function, block: BlockId, uses: &'a [u32], globals: &'a Globals) -> Self {
        let mut this =
            Forms { function, globals, uses, forms: FxHashMap::default(), absorbed: FxHashMap::default() };
        for &value in &function[block].body {
            if let Some(form) = this.form(value).filter(|form| form.terms.len() <= MOST_INPUTS) {
                for &argument in &function[value].arguments {
                    *this.absorbed.entry(argument).or_default() +=
                        u32::from(this.seen(value, argument).is_some());
                }
                this.forms.insert(value, form);
            }
        }
        this
    }

    pub fn get(&self, value: Value) -> Option<&Form> {
        self.forms.get(&value)
    }

    /// Whether something needs the value itself, rather than only its form.
    pub fn is_exposed(&self, value: Value) -> bool {
        self.absorbed.get(&value).copied().unwrap_or(0) < self.uses[value.index()]
    }

    /// How many instructions serve only the form of `root`, counted up to a limit.
    pub fn private_work(&self, root: Value) -> usize {
        let (mut seen_uses, mut pending, mut work) = (FxHashMap::<Value, u32>::default(), vec![root], 0);
        while let Some(user) = pending.pop().filter(|_| work < MOST_WORK) {
            work += 1;
            for &operand in
                self.function[user].arguments.iter().filter(|&&operand| self.seen(user, operand).is_some())
            {
                *seen_uses.entry(operand).or_default() += 1;
                pending.extend((seen_uses[&operand] == self.uses[operand.index()]).then_some(operand));
            }
        }
        work
    }

    /// The form of `operand`, if `user` looks through it.
    fn seen(&self, user: Value, operand: Value) -> Option<&Form> {
        let is_sum = self.function[user].op == Op::Xor && self.uses[operand.index()] == 1;
        self.get(operand).filter(|form| is_sum || form.has_one_source())
    }

    fn slice(&self, user: Value, operand: Value, from: u32, length: u32) -> Form {
        if let Some(constant) = self.function.constant(operand) {
            let constant = bits::low_u64(&bits::extract(constant, from, length)) as u32;
            return Form { constant, ..Form::default() };
        }
        match self.seen(user, operand) {
            Some(form) => form.map(|word| word >> from & u32::MAX >> (32 - length)),
            None => Form::input(operand, from, length),
        }
    }

    fn form(&self, value: Value) -> Option<Form> {
        let function = self.function;
        let (op, arguments) = function.parts(value);
        // An element of a small binary field is a polynomial, and so a word.
        let is_polynomial = |value: Value| {
            let ty = function[value].ty;
            ty.lanes == 1
                && ty.bits() <= 8
                && ty
                    .field()
                    .is_some_and(|id| matches!(*self.globals.fields[id.index()], Field::Binary { .. }))
        };
        let fits = |value: Value| width_up_to(function, value, 32).is_some() || is_polynomial(value);
        if !op.is_pure() || !fits(value) {
            return None;
        }
        if let Op::Gather(gather) = op {
            let placed = Run::positioned(gather.runs_of(arguments)).filter_map(|(position, run)| {
                Some(self.slice(value, run.source?, run.from, run.length).map(|word| word << position))
            });
            return Some(placed.fold(Form::default(), |sum, part| sum.plus(&part)));
        }
        let in_field = is_polynomial(value);
        let is_constant = |position: usize| function.constant(arguments[position]).is_some();
        let rule = match op {
            Op::Xor => Rule::Sum,
            Op::Add | Op::Subtract if in_field => Rule::Sum,
            Op::Select => Rule::Choice,
            Op::Sbox(table) if is_affine(table) => Rule::Affine,
            Op::Matrix(_) | Op::SignExtend => Rule::Affine,
            Op::ToField if in_field => Rule::Affine,
            Op::FromField => Rule::Affine,
            Op::Multiply if in_field && is_constant(1) => Rule::Affine,
            Op::ShiftRightSigned | Op::CarrylessMultiply if is_constant(1) => Rule::Affine,
            Op::Subtract => Rule::Integer,
            Op::Multiply | Op::MultiplyWide if is_constant(1) => Rule::Integer,
            Op::Add | Op::And | Op::Or | Op::Compare(_) => Rule::OneBit,
            _ => return None,
        };
        let is_hopeless = |&argument: &Value| {
            rule == Rule::OneBit && function.constant(argument).is_none() && self.get(argument).is_none()
        };
        if !arguments.iter().all(|&argument| fits(argument)) || arguments.iter().any(is_hopeless) {
            return None;
        }
        let operands: SmallVec<[Form; 3]> =
            arguments.iter().map(|&operand| self.slice(value, operand, 0, function.bits(operand))).collect();
        match rule {
            Rule::Sum => Some(operands[0].clone().plus(&operands[1])),
            Rule::Choice => {
                let difference = operands[1].clone().plus(&operands[2]);
                difference
                    .terms
                    .is_empty()
                    .then(|| operands[0].map(|_| difference.constant).plus(&operands[2]))
            }
            Rule::Affine => self.probe(value, &operands),
            _ if follow_one_bit(&operands) => self.probe(value, &operands),
            Rule::Integer => {
                let is_sum =
                    |form: &Form| form.terms.is_empty() || form.constant == 0 && form.has_no_carries();
                let form = operands.iter().all(is_sum).then(|| self.probe(value, &operands))??;
                Some(form).filter(|form| form.constant == 0 && form.has_no_carries())
            }
            Rule::OneBit => None,
        }
    }

    /// The form that agrees with `value` when no input bit is set, and when any one is.
    fn probe(&self, value: Value, operands: &[Form]) -> Option<Form> {
        let (op, arguments) = self.function.parts(value);
        let at = |change: &dyn Fn(&Form) -> u32| {
            let inputs: SmallVec<[UBig; 3]> =
                operands.iter().map(|form| (form.constant ^ change(form)).into()).collect();
            let inputs: SmallVec<[&UBig; 3]> = inputs.iter().collect();
            let (operand, ty) = (self.function[arguments[0]].ty, self.function[value].ty);
            Some(bits::low_u64(&evaluate(op, &inputs, operand, ty, &self.globals.fields)?) as u32)
        };
        let constant = at(&|_| 0)?;
        varying_bits(operands).into_iter().try_fold(
            Form { constant, ..Form::default() },
            |sum, (byte, bit)| {
                let mut columns = [0; 8];
                columns[bit] = constant
                    ^ at(&|form| {
                        form.terms.iter().find(|term| term.0 == byte).map_or(0, |term| term.1[bit])
                    })?;
                Some(sum.plus(&Form { terms: [(byte, columns)][..].into(), constant: 0 }))
            },
        )
    }
}

/// Why an operation keeps its operands' forms affine.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Rule {
    Sum,
    /// A choice between values that differ by a constant.
    Choice,
    /// It is affine itself.
    Affine,
    /// It is linear over the integers, which is the same where nothing carries.
    Integer,
    /// Any function of one bit, or of one parity, is affine.
    OneBit,
}

/// Whether every input bit that changes the forms changes them in the same way.
fn follow_one_bit(forms: &[Form]) -> bool {
    let Some(first) = forms.iter().find(|form| !form.terms.is_empty()) else { return false };
    let change = first.columns().next();
    first.columns().all(|column| Some(column) == change)
        && forms.iter().all(|form| form.terms.is_empty() || form.terms == first.terms)
}

fn varying_bits(forms: &[Form]) -> Vec<(Byte, usize)> {
    let terms = forms.iter().flat_map(|form| &form.terms);
    let mut varying: Vec<_> = terms
        .flat_map(|&(byte, columns)| (0..8).filter(move |&bit| columns[bit] != 0).map(move |bit| (byte, bit)))
        .collect();
    varying.sort_unstable();
    varying.dedup();
    varying
}

pub fn is_affine(table: &Table) -> bool {
    table.lanes.iter().all(|entries| {
        let entry = |index: usize| bits::low_u64(&entries[index]);
        (1..entries.len()).all(|index| {
            let rest = index & (index - 1);
            entry(index) == entry(rest) ^ entry(index ^ rest) ^ entry(0)
        })
    })
}
