//! The parts of a machine's datapath, on terms. What each meaning does with them is defined in `machine/`.

use dashu_int::UBig;

use super::memory::{Memory, Places};
use super::terms::{Term, Terms};
use crate::data::{bits, gf256_multiply};
use crate::ir::{self, FloatComparison, Modular, Op, Run, Type};
use crate::machine::{
    Comparison, Datapath, FieldOperation, FloatOperation, Machine, ModularOperation, Page, SboxKind,
    ShiftKind, Span,
};

/// For one instruction.
pub struct Symbols<'a> {
    pub terms: &'a mut Terms,
    pub machine: &'a Machine,
    pub literal: u8,
    /// That of each of its clusters.
    pub pages: Vec<&'a Page>,
    /// Holds if a custom instruction reads a table where it was not followed.
    pub strays: Term,
}

impl Terms {
    pub fn holds(&mut self, comparison: Comparison, a: Term, b: Term) -> Term {
        let (comparison, a, b) = match comparison {
            Comparison::Eq => (ir::Comparison::Equal, a, b),
            Comparison::Ne => (ir::Comparison::NotEqual, a, b),
            Comparison::Ltu => (ir::Comparison::Less, a, b),
            Comparison::Leu => (ir::Comparison::LessOrEqual, a, b),
            Comparison::Lts => (ir::Comparison::SignedLess, a, b),
            Comparison::Les => (ir::Comparison::SignedLessOrEqual, a, b),
            Comparison::Gtu => (ir::Comparison::Less, b, a),
            Comparison::Geu => (ir::Comparison::LessOrEqual, b, a),
            Comparison::Gts => (ir::Comparison::SignedLess, b, a),
            Comparison::Ges => (ir::Comparison::SignedLessOrEqual, b, a),
        };
        self.binary(&Op::Compare(comparison), a, b)
    }

    /// A function of the inputs by its truth table, as a sum of products.
    fn logic(&mut self, table: u8, inputs: &[Term], width: u32) -> Term {
        let Some((&last, rest)) = inputs.split_last() else {
            return self.constant(if table & 1 == 1 { bits::ones(width) } else { UBig::ZERO }, width);
        };
        let [without, change] =
            [table, table ^ table >> (1 << rest.len())].map(|it| self.logic(it, rest, width));
        if self.literal(change).is_some_and(|change| change.is_zero()) {
            return without;
        }
        let change = self.and(last, change);
        self.xor(without, change)
    }
}

impl Symbols<'_> {
    fn fill(&mut self, result: &mut [Term], value: Term) {
        let value = self.terms.resize(value, 32 * result.len() as u32);
        result.copy_from_slice(&self.terms.split(value, 32));
    }

    fn binary(&mut self, op: Op, sides: [&[Term]; 2], result: &mut [Term]) {
        let [a, b] = sides.map(|side| self.terms.join(side));
        let value = self.terms.binary(&op, a, b);
        self.fill(result, value)
    }

    /// Lane `i` is looked up in table `i`.
    fn look_up<const ENTRIES: usize>(&mut self, tables: &[[u8; ENTRIES]], lanes: Vec<Term>) -> Term {
        let entries = Vec::from_iter(tables.iter().zip(lanes).map(|(table, lane)| {
            let index = self.terms.resize(lane, ENTRIES.ilog2());
            self.terms.table(index, 32 / tables.len() as u32, |at| table[at].into())
        }));
        self.terms.join(&entries)
    }
}

impl Datapath for Symbols<'_> {
    type Limb = Term;

    fn constant(&mut self, value: u32) -> Term {
        self.terms.constant(value, 32)
    }

    fn literal(&mut self) -> Term {
        self.constant(self.literal.into())
    }

    fn logic(&mut self, table: Term, inputs: &[&[Term]], result: &mut [Term]) {
        let table = self.terms.literal(table).map(bits::low_u64).expect("a truth table is a constant") as u8;
        for (limb, output) in result.iter_mut().enumerate() {
            let inputs = Vec::from_iter(inputs.iter().map(|input| input[limb]));
            // These two have gates of their own, so that they are those of the source.
            *output = match (table, &inputs[..]) {
                (0b1110, &[a, b]) => self.terms.or(a, b),
                (0b0100, &[a, b]) | (0b0010, &[b, a]) => self.terms.and_not(b, a),
                _ => self.terms.logic(table, &inputs, 32),
            };
        }
    }

    fn shift(&mut self, kind: ShiftKind, value: &[Term], count: &[Term], result: &mut [Term]) {
        let op = match kind {
            ShiftKind::Left => Op::ShiftLeft,
            ShiftKind::Right => Op::ShiftRight,
            ShiftKind::RightSigned => Op::ShiftRightSigned,
            ShiftKind::RotateLeft => Op::RotateLeft,
            ShiftKind::RotateRight => Op::RotateRight,
        };
        self.binary(op, [value, count], result)
    }

    fn add(&mut self, span: Span, subtract: bool, sides: [&[Term]; 2], result: &mut [Term]) {
        let lane = if let Span::Lanes(bits) = span { bits.into() } else { 32 * result.len() as u32 };
        self.binary(if subtract { Op::SubtractLanes(lane) } else { Op::AddLanes(lane) }, sides, result)
    }

    fn compare(&mut self, comparison: Comparison, sides: [&[Term]; 2]) -> Term {
        let [a, b] = sides.map(|side| self.terms.join(side));
        let holds = self.terms.holds(comparison, a, b);
        self.terms.resize(holds, 32)
    }

    fn select(&mut self, condition: &[Term], [a, b]: [&[Term]; 2], result: &mut [Term]) {
        let condition = self.terms.join(condition);
        let is_zero = self.terms.is(condition, 0u8);
        for (limb, output) in result.iter_mut().enumerate() {
            *output = self.terms.select(is_zero, b[limb], a[limb]);
        }
    }

    fn multiply(&mut self, is_carryless: bool, [a, b]: [Term; 2]) -> [Term; 2] {
        let whole =
            self.terms.binary(&if is_carryless { Op::CarrylessMultiply } else { Op::MultiplyWide }, a, b);
        let low =
            if is_carryless { self.terms.resize(whole, 32) } else { self.terms.binary(&Op::Multiply, a, b) };
        [low, self.terms.extract(whole, 32, 32)]
    }

    fn divide(&mut self, signed: bool, [a, b]: [Term; 2]) -> [Term; 2] {
        [Op::Divide { signed }, Op::Remainder { signed }].map(|op| self.terms.binary(&op, a, b))
    }

    fn float(&mut self, operation: FloatOperation, sides: [Term; 2]) -> Term {
        let on_reals = |op| (op, Type::F32, Type::F32);
        let test = |comparison| (Op::FloatCompare(comparison), Type::F32, Type::BOOL);
        let (op, operand, ty) = match operation {
            FloatOperation::Add => on_reals(Op::Add),
            FloatOperation::Sub => on_reals(Op::Subtract),
            FloatOperation::Mul => on_reals(Op::Multiply),
            FloatOperation::Div => on_reals(Op::FloatDivide),
            FloatOperation::Min => on_reals(Op::Minimum),
            FloatOperation::Max => on_reals(Op::Maximum),
            FloatOperation::Abs => on_reals(Op::Absolute),
            FloatOperation::Sqrt => on_reals(Op::SquareRoot),
            FloatOperation::Eq => test(FloatComparison::Equal),
            FloatOperation::Lt => test(FloatComparison::Less),
            FloatOperation::Le => test(FloatComparison::LessOrEqual),
            FloatOperation::FromInteger { signed } => (Op::WordToFloat { signed }, Type::word(32), Type::F32),
            FloatOperation::ToInteger { signed } => (Op::FloatToWord { signed }, Type::F32, Type::word(32)),
        };
        let value = self.terms.float(&op, &sides[..operation.source_count().into()], operand, ty);
        self.terms.resize(value, 32)
    }

    fn halve(&mut self, real: Term) -> Term {
        let half = self.constant(0.5f32.to_bits());
        self.terms.single(Op::Multiply, &[real, half])
    }

    fn modular(&mut self, operation: ModularOperation, [a, b]: [Term; 2]) -> Term {
        let Page::Modulus(modulus) = self.pages[0] else {
            unreachable!("the checker matches pages to meanings")
        };
        let kind = match operation {
            ModularOperation::Add => Modular::Add,
            ModularOperation::Sub => Modular::Subtract,
            ModularOperation::Mul => Modular::Multiply,
        };
        self.terms.binary(&Op::Modular(kind, modulus.get().into()), a, b)
    }

    fn substitute(&mut self, kind: SboxKind, sources: [Term; 2]) -> Term {
        let whole = self.terms.join(&sources);
        let lanes = self.terms.split(whole, if kind == SboxKind::FourToFour { 4 } else { 8 });
        match self.pages[0] {
            Page::Sbox8x8(tables) => self.look_up(&**tables, lanes),
            Page::Sbox4x4(tables) => self.look_up(&**tables, lanes),
            Page::Sbox6x4(tables) => self.look_up(&**tables, lanes),
            Page::Sbox8x32(table) => {
                self.terms.table(lanes[usize::from(self.literal)], 32, |at| table[at].into())
            }
            _ => unreachable!("the checker matches pages to meanings"),
        }
    }

    fn matrix(&mut self, bytes: Term) -> Term {
        let Page::Matrix { polynomial, rows } = self.pages[0] else {
            unreachable!("the checker matches pages to meanings")
        };
        self.terms.linear(bytes, 32, |bit| {
            let at = bits::length(bit) as usize - 1;
            UBig::from_le_bytes(&rows.map(|row| gf256_multiply(row[at / 8], 1 << (at % 8), *polynomial)))
        })
    }

    fn permute(&mut self, cluster: usize, sources: &[Term], result: &mut [Term]) {
        let Page::Permutation(selectors) = self.pages[cluster] else {
            unreachable!("the checker matches pages to meanings")
        };
        let run = |bit: u16| Some(Run::of(*sources.get(usize::from(bit / 32))?, u32::from(bit % 32), 1));
        let value = self
            .terms
            .gather(selectors.iter().map(|selector| selector.and_then(run).unwrap_or(Run::zeros(1))));
        self.fill(result, value)
    }

    fn field(&mut self, operation: FieldOperation, sides: [&[Term]; 2], result: &mut [Term]) {
        let Page::Field(field) = self.pages[0] else { unreachable!("the checker matches pages to meanings") };
        let op = match operation {
            FieldOperation::Add => Op::Add,
            FieldOperation::Sub => Op::Subtract,
            FieldOperation::Mul | FieldOperation::Square => Op::Multiply,
        };
        let sides = sides.map(|side| self.terms.join(side));
        let value = self.terms.in_field(&op, &sides, field);
        self.fill(result, value)
    }

    fn call(&mut self, number: u16, limbs: [usize; 4], mut sources: &[Term], result: &mut [Term]) {
        let formula = &*self.machine.functions[usize::from(number)].formula;
        let (function, terms) = (&formula.function, &mut *self.terms);
        // A pointer has its offset as its value, and its table beside that.
        let mut values: Vec<(Term, &[u8])> = Vec::new();
        for ir::Instruction { op, arguments, ty, .. } in &function.instructions {
            let given = Vec::from_iter(arguments.iter().map(|argument| values[argument.index()].0));
            let mut table = arguments.first().map_or(&[][..], |first| values[first.index()].1);
            let value = match op {
                Op::Parameter => {
                    let whole = terms.join(sources.split_off(..limbs[values.len()]).unwrap_or_default());
                    let word = terms.resize(whole, ty.bits());
                    ty.field()
                        .map_or(word, |id| terms.in_field(&Op::ToField, &[word], &formula.fields[id.index()]))
                }
                Op::Data(id) => {
                    table = &formula.data[id.index()].bytes;
                    terms.constant(0u8, 32)
                }
                Op::Offset => terms.binary(&Op::Add, given[0], given[1]),
                Op::Load => {
                    let (places, mut memory) = (
                        Places::of(terms, (0, given[0]), ty.size(), 0..table.len() as u32, 1),
                        Memory::default(),
                    );
                    memory.fill(terms, 0, table);
                    self.strays = terms.or(self.strays, places.strays);
                    let whole = memory.load(terms, &places);
                    terms.resize(whole, ty.bits())
                }
                _ => {
                    let operand = arguments.first().map_or(*ty, |&first| function[first].ty);
                    terms.compute(op, &given, operand, *ty, &formula.fields)
                }
            };
            values.push((value, table));
        }
        self.fill(result, values[formula.results[0].index()].0)
    }
}
