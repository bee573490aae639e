//! The machine's units, as the expansions ask for them.

use std::num::NonZeroU32;

use dashu_int::UBig;
use rustc_hash::FxHashSet;

use crate::backend::catalog::{Catalog, ConfigurationId, Native, Opcode};
use crate::data::{Field, bits};
use crate::diagnostics::Span;
use crate::ir::{Builder, Formula, Modular, Op, Type, Value};
use crate::machine::{self, FieldOperation, Meaning, ModularOperation, Page, Product, ShiftKind};
use crate::opt::expand::{Expander, Instructions};

pub struct OnMachine<'a, 'm> {
    pub catalog: &'a mut Catalog<'m>,
    /// Configurations for which no page is left.
    pub refused: &'a FxHashSet<ConfigurationId>,
    /// The first operation on floats that the machine cannot do, and the unit that it needs, if a machine could have one.
    pub impossible: Option<Span>,
    pub lacking: Option<Meaning>,
}

impl Instructions for OnMachine<'_, '_> {
    fn unit(code: &mut Expander<Self>, op: &Op, arguments: &[Value], ty: Type) -> Option<Value> {
        match (op, arguments) {
            (_, &[a, b]) if let Some(id) = ty.field() => code.on_field_unit(op, &code.field(id), a, b),
            (Op::ToField, &[a]) => {
                let Field::Prime(prime) = &*code.field(ty.field()?) else { return None };
                let (word, zero) = (code.resize(a, code.bits(a).max(32)), code.zero(32));
                let reduced = code.on_modular_unit(Modular::Add, word, zero, prime)?;
                Some(code.resize(reduced, ty.bits()))
            }
            (Op::Add | Op::Subtract | Op::AddLanes(_) | Op::SubtractLanes(_), &[a, b]) => {
                code.on_adder(op, a, b, ty)
            }
            (&Op::Divide { signed }, &[a, b]) => code.on_divider(Meaning::Divide { signed }, signed, [a, b]),
            (&Op::Remainder { signed }, &[a, b]) => {
                code.on_divider(Meaning::Remainder { signed }, signed, [a, b])
            }
            // The selector makes it one with the load.
            (Op::SignExtend, &[a]) if code.function()[a].op == Op::Load && code.word_bits() == 32 => {
                let bytes = [1, 2].into_iter().find(|&bytes| 8 * u32::from(bytes) == code.bits(a))?;
                code.opcode(Meaning::LoadSigned { bytes }, None)?;
                let extended = code.new.emit(Op::SignExtend, arguments, Type::INDEX);
                Some(code.resize(extended, ty.bits()))
            }
            (Op::Multiply, _) => code.on_multiplier(Meaning::Multiply, arguments, ty.bits()),
            (Op::CarrylessMultiply, _) => {
                code.on_multiplier(Meaning::CarrylessMultiply, arguments, ty.bits())
            }
            (Op::ShiftLeft, &[a, count]) => code.on_shift_unit(op, ShiftKind::Left, a, count),
            (Op::ShiftRight, &[a, count]) => code.on_shift_unit(op, ShiftKind::Right, a, count),
            (Op::ShiftRightSigned, &[a, count]) => code.on_shift_unit(op, ShiftKind::RightSigned, a, count),
            (Op::RotateLeft, &[a, count]) => code.on_shift_unit(op, ShiftKind::RotateLeft, a, count),
            (Op::RotateRight, &[a, count]) => code.on_shift_unit(op, ShiftKind::RotateRight, a, count),
            (Op::Modular(kind, modulus), &[a, b]) => code.on_modular_unit(*kind, a, b, modulus),
            (Op::Sbox(table), &[a]) => Some(code.on_table_units(table, a)),
            (Op::Matrix(block), _) => {
                let rows = std::array::from_fn(|row| std::array::from_fn(|column| block.rows[row][column]));
                let opcode =
                    code.opcode(Meaning::Matrix, Some(Page::Matrix { polynomial: block.polynomial, rows }))?;
                Some(code.native(opcode, Some(u32::MAX), arguments, ty))
            }
            (Op::Formula(formula), _) => Some(code.custom_instruction(formula, arguments)),
            _ => None,
        }
    }

    fn on_floats(
        code: &mut Expander<Self>,
        op: &Op,
        arguments: &[Value],
        operand: Type,
        ty: Type,
    ) -> Option<Value> {
        match (op, arguments) {
            (Op::Select, &[condition, a, b]) if code.ty(a) == Type::COMPLEX => {
                Some(code.select_pair(condition, a, b))
            }
            (
                Op::Constant(_)
                | Op::Load
                | Op::Store
                | Op::Fill
                | Op::Select
                | Op::Declassify
                | Op::Native(_)
                | Op::Formula(_),
                _,
            ) => None,
            _ => code.in_floats(op, arguments, operand, ty).or_else(|| {
                code.shared.own.impossible.get_or_insert(code.new.span);
                Some(code.constant(code.shared.holder(ty), 0u8))
            }),
        }
    }
}

impl Expander<'_, '_, OnMachine<'_, '_>> {
    /// The operation with this meaning and this page, if the machine has it and a page is left.
    pub fn opcode(&mut self, meaning: Meaning, page: Option<Page>) -> Option<Opcode> {
        let OnMachine { catalog, refused, .. } = &mut self.shared.own;
        let operation = catalog.find(meaning)?;
        let opcode = page.map_or(operation.into(), |page| catalog.configured(operation, vec![page]));
        opcode.configuration.is_none_or(|id| !refused.contains(&id)).then_some(opcode)
    }

    /// Runs `opcode` on words, of which only the bits of `reads` matter. Its result has zeros above `ty`.
    pub fn native(&mut self, opcode: Opcode, reads: Option<u32>, words: &[Value], ty: Type) -> Value {
        let native = self.shared.own.catalog.native(Native { opcode, reads });
        self.new.emit(native, words, ty)
    }

    fn on_adder(&mut self, op: &Op, a: Value, b: Value, ty: Type) -> Option<Value> {
        let (span, words) = match *op {
            Op::AddLanes(lane) | Op::SubtractLanes(lane) => (machine::Span::Lanes(lane as u8), vec![a, b]),
            _ => (
                machine::Span::Words((self.bits(a) / self.word_bits()) as u8),
                [self.words(a), self.words(b)].concat(),
            ),
        };
        let meaning =
            if matches!(op, Op::Add | Op::AddLanes(_)) { Meaning::Add(span) } else { Meaning::Sub(span) };
        let opcode = self.opcode(meaning, None)?;
        Some(self.native(opcode, None, &words, ty))
    }

    fn on_divider(&mut self, meaning: Meaning, signed: bool, sides: [Value; 2]) -> Option<Value> {
        let (opcode, bits) =
            (self.opcode(meaning, None)?, Some(self.bits(sides[0])).filter(|&bits| bits <= 32)?);
        let sides =
            sides.map(|side| if signed { self.resize_signed(side, 32) } else { self.resize(side, 32) });
        let result = self.native(opcode, Some(u32::MAX), &sides, Type::INDEX);
        Some(self.resize(result, bits))
    }

    /// At least the low `bits` of a product of two digits.
    fn on_multiplier(
        &mut self,
        meaning: fn(Product) -> Meaning,
        digits: &[Value],
        bits: u32,
    ) -> Option<Value> {
        let whole = self.significant(digits[0]) + self.significant(digits[1]);
        let mut part = |part: Product, bits: u32| {
            let opcode = self.opcode(meaning(part), None)?;
            Some(self.native(opcode, Some(u32::MAX), digits, Type::word(bits)))
        };
        if let Some(full) = part(Product::Full, whole) {
            return Some(full);
        }
        let mut halves = vec![part(Product::Low, bits.min(32))?];
        if bits > 32 {
            halves.push(part(Product::High, bits - 32)?);
        }
        Some(self.whole(&halves))
    }

    fn on_shift_unit(&mut self, op: &Op, kind: ShiftKind, value: Value, count: Value) -> Option<Value> {
        let (width, word) = (self.bits(value), self.word_bits());
        let words = u8::try_from(width.div_ceil(word).next_power_of_two()).ok()?;
        let full = u32::from(words) * word;
        if width != full && !matches!(kind, ShiftKind::Left | ShiftKind::Right) {
            return None;
        }
        let opcode = self.opcode(Meaning::Shift { kind, words }, None)?;
        let value = self.resize(value, full);
        let shifted = if words == 1 {
            self.new.binary(op.clone(), value, count)
        } else {
            let operands = [self.words(value), vec![count]].concat();
            self.native(opcode, None, &operands, Type::word(full))
        };
        Some(self.resize(shifted, width))
    }

    fn on_modular_unit(&mut self, kind: Modular, a: Value, b: Value, modulus: &UBig) -> Option<Value> {
        let small = NonZeroU32::new(modulus.try_into().ok()?)?;
        if self.significant(a).max(self.significant(b)) > 32 {
            return None;
        }
        let operation = match kind {
            Modular::Add => ModularOperation::Add,
            Modular::Subtract => ModularOperation::Sub,
            Modular::Multiply => ModularOperation::Mul,
        };
        let opcode = self.opcode(Meaning::Modular(operation), Some(Page::Modulus(small)))?;
        let operands = [a, b].map(|side| self.resize(side, 32));
        let ty = Type::word(bits::length(&(modulus - 1u8)).max(1));
        let result = self.native(opcode, Some(u32::MAX), &operands, ty);
        Some(self.resize(result, self.bits(a)))
    }

    fn on_field_unit(&mut self, op: &Op, field: &Field, a: Value, b: Value) -> Option<Value> {
        let (operation, kind) = match op {
            _ if field.bits() > self.word_bits() => return None,
            Op::Add => (FieldOperation::Add, Modular::Add),
            Op::Subtract => (FieldOperation::Sub, Modular::Subtract),
            Op::Multiply => (FieldOperation::Mul, Modular::Multiply),
            _ => return None,
        };
        let mut on = |operation, operands: &[Value]| {
            let opcode = self.opcode(Meaning::Field(operation), Some(Page::Field(field.clone())))?;
            Some(self.native(opcode, None, operands, Type::word(field.bits())))
        };
        match field {
            Field::Binary(_) => (a == b)
                .then(|| on(FieldOperation::Square, &[a]))
                .flatten()
                .or_else(|| on(operation, &[a, b])),
            Field::Prime(prime) => on(operation, &[a, b]).or_else(|| self.on_modular_unit(kind, a, b, prime)),
        }
    }

    fn custom_instruction(&mut self, formula: &Formula, arguments: &[Value]) -> Value {
        let mut known = self.shared.own.catalog.machine.formulas();
        let (meaning, _) = known.find(|(_, own)| ***own == *formula).expect("it came from this machine");
        let (shape, mut words) = (meaning.shape(), Vec::new());
        for (&argument, count) in arguments.iter().zip(shape.sources) {
            let whole = self.assemble(&[argument], u32::from(count) * self.word_bits());
            words.extend(self.words(whole));
        }
        let opcode = self.shared.own.catalog.required(meaning).into();
        let result =
            self.native(opcode, None, &words, Type::word(u32::from(shape.result_words) * self.word_bits()));
        self.assemble(&[result], formula.ty().bits())
    }
}
