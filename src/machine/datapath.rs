//! The one definition of what each [`Meaning`] computes, in terms of the parts of a datapath.
//!
//! The simulator's parts compute numbers, and those of a core are modules of Verilog.

use super::{
    Comparison, ComplexOperation, FieldOperation, FloatOperation, Meaning, ModularOperation, Product,
    SboxKind, ShiftKind, Span,
};

const SIGN: u32 = 1 << 31;

/// Numbers are slices of limbs, the least significant first. A configured part has the instruction's page.
pub trait Datapath {
    /// 32 bits.
    type Limb: Clone;

    fn constant(&mut self, value: u32) -> Self::Limb;
    /// The instruction's.
    fn literal(&mut self) -> Self::Limb;
    /// Each result bit is bit `a + 2b + 4c` of `table`. Inputs that are missing count as zeros.
    fn logic(&mut self, table: Self::Limb, inputs: &[&[Self::Limb]], result: &mut [Self::Limb]);
    /// The result may be only the low limbs.
    fn shift(
        &mut self,
        kind: ShiftKind,
        value: &[Self::Limb],
        count: &[Self::Limb],
        result: &mut [Self::Limb],
    );
    fn add(&mut self, span: Span, subtract: bool, sides: [&[Self::Limb]; 2], result: &mut [Self::Limb]);
    /// To 0 or 1.
    fn compare(&mut self, comparison: Comparison, sides: [&[Self::Limb]; 2]) -> Self::Limb;
    /// The first side, unless the condition is zero.
    fn select(&mut self, condition: &[Self::Limb], sides: [&[Self::Limb]; 2], result: &mut [Self::Limb]);
    fn multiply(&mut self, is_carryless: bool, sides: [Self::Limb; 2]) -> [Self::Limb; 2];
    /// To the quotient and the remainder.
    fn divide(&mut self, signed: bool, sides: [Self::Limb; 2]) -> [Self::Limb; 2];
    /// An operation of one source is given it twice.
    fn float(&mut self, operation: FloatOperation, sides: [Self::Limb; 2]) -> Self::Limb;
    fn halve(&mut self, real: Self::Limb) -> Self::Limb;
    fn modular(&mut self, operation: ModularOperation, sides: [Self::Limb; 2]) -> Self::Limb;
    fn substitute(&mut self, kind: SboxKind, sources: [Self::Limb; 2]) -> Self::Limb;
    fn matrix(&mut self, bytes: Self::Limb) -> Self::Limb;
    /// One word, by the page in that cluster of the instruction's.
    fn permute(&mut self, cluster: usize, sources: &[Self::Limb], result: &mut [Self::Limb]);
    fn field(&mut self, operation: FieldOperation, sides: [&[Self::Limb]; 2], result: &mut [Self::Limb]);
    /// A custom instruction, whose sources have so many limbs each.
    fn call(&mut self, number: u16, limbs: [usize; 4], sources: &[Self::Limb], result: &mut [Self::Limb]);
}

impl Meaning {
    /// Computes `result` on registers of `word` limbs. `sources` starts with the sources' limbs, end to end, and `result` has
    /// the length that [`Meaning::shape`] says. Loads and stores are the business of whoever has the memory.
    #[inline(always)]
    pub fn compute<D: Datapath>(
        self,
        path: &mut D,
        word: usize,
        sources: &[D::Limb],
        result: &mut [D::Limb],
    ) {
        let source = |index: usize| &sources[index * word..][..word];
        let sides = |second: usize| [source(0), source(second)];
        let lows = |second: usize| [sources[0].clone(), sources[second * word].clone()];
        let subtract = matches!(self, Meaning::Sub(_));
        // Those that give one limb go on, to have it extended.
        let low = match self {
            Meaning::Move | Meaning::Send => return result[..word].clone_from_slice(source(0)),
            Meaning::SendPair => return result.clone_from_slice(&sources[..result.len()]),
            Meaning::Load { .. }
            | Meaning::LoadSigned { .. }
            | Meaning::Store { .. }
            | Meaning::LoadPair
            | Meaning::StorePair => {
                unreachable!("memory is not computed here")
            }
            Meaning::Logic { inputs, table } => {
                let (table, all) =
                    (path.constant(table.into()), [0, 1, 2].map(|at| source(usize::from(at % inputs))));
                return path.logic(table, &all[..inputs.into()], &mut result[..word]);
            }
            Meaning::AnyLogic => {
                let table = path.literal();
                return path.logic(table, &[0, 1, 2].map(source), &mut result[..word]);
            }
            Meaning::Shift { kind, words: 1 } => {
                return path.shift(kind, source(0), source(1), &mut result[..word]);
            }
            Meaning::Shift { kind, words } => {
                return path.shift(kind, &sources[..result.len()], source(words.into()), result);
            }
            Meaning::Window => {
                return path.shift(ShiftKind::Right, &sources[..2 * word], source(2), &mut result[..word]);
            }
            Meaning::Add(span) | Meaning::Sub(span) => {
                let (first, rest) = sources.split_at(result.len());
                return path.add(span, subtract, [first, &rest[..result.len()]], result);
            }
            Meaning::Select => return path.select(source(0), [source(1), source(2)], &mut result[..word]),
            Meaning::Extreme(comparison) => {
                let holds = path.compare(comparison, sides(1));
                return path.select(&[holds], sides(1), &mut result[..word]);
            }
            Meaning::Absolute => {
                let zeros: [D::Limb; 8] = std::array::from_fn(|_| path.constant(0));
                let (mut negated, zero) = (zeros.clone(), &zeros[..word]);
                path.add(Span::Words(1), true, [zero, source(0)], &mut negated[..word]);
                let is_negative = path.compare(Comparison::Lts, [source(0), zero]);
                return path.select(&[is_negative], [&negated[..word], source(0)], &mut result[..word]);
            }
            Meaning::Complex(operation) => return result.clone_from_slice(&operation.compute(path, sources)),
            Meaning::Permute { inputs, .. } => {
                let sources = &sources[..usize::from(inputs) * word];
                return result
                    .chunks_mut(word)
                    .enumerate()
                    .for_each(|(at, result)| path.permute(at, sources, result));
            }
            Meaning::Field(operation) => {
                return path.field(operation, sides((operation != FieldOperation::Square).into()), result);
            }
            Meaning::Function { number, sources: words, .. } => {
                return path.call(number, words.map(|words| usize::from(words) * word), sources, result);
            }
            Meaning::Multiply(Product::Full) | Meaning::CarrylessMultiply(Product::Full) => {
                result.fill(path.constant(0));
                return result[..2].clone_from_slice(
                    &path.multiply(matches!(self, Meaning::CarrylessMultiply(_)), lows(1)),
                );
            }
            Meaning::Multiply(part) => {
                path.multiply(false, lows(1))[usize::from(part == Product::High)].clone()
            }
            Meaning::CarrylessMultiply(part) => {
                path.multiply(true, lows(1))[usize::from(part == Product::High)].clone()
            }
            Meaning::Divide { signed } => path.divide(signed, lows(1))[0].clone(),
            Meaning::Remainder { signed } => path.divide(signed, lows(1))[1].clone(),
            Meaning::Compare(comparison) => path.compare(comparison, sides(1)),
            Meaning::Float(operation) => {
                path.float(operation, lows(usize::from(operation.source_count()) - 1))
            }
            Meaning::Modular(operation) => path.modular(operation, lows(1)),
            Meaning::Sbox(kind) => path.substitute(kind, lows((kind == SboxKind::SixToFour).into())),
            Meaning::Matrix => path.matrix(sources[0].clone()),
        };
        result[..word].fill(path.constant(0));
        result[0] = low;
    }
}

impl ComplexOperation {
    #[inline(always)]
    pub fn compute<D: Datapath>(self, path: &mut D, sources: &[D::Limb]) -> [D::Limb; 2] {
        let part = |index: usize| sources[index].clone();
        let product = |path: &mut D, a: usize, b: usize| path.float(FloatOperation::Mul, [part(a), part(b)]);
        let sum = |path: &mut D, subtract: bool, sides| {
            path.float(if subtract { FloatOperation::Sub } else { FloatOperation::Add }, sides)
        };
        match self {
            ComplexOperation::Sum { subtract, times_j, halved } => {
                let [re, im] = if times_j { [3, 2] } else { [2, 3] }.map(part);
                let parts =
                    [sum(path, subtract != times_j, [part(0), re]), sum(path, subtract, [part(1), im])];
                if halved { parts.map(|part| path.halve(part)) } else { parts }
            }
            ComplexOperation::Accumulate { subtract } => {
                [0, 1].map(|at| sum(path, subtract, [part(at), part(at + 2)]))
            }
            ComplexOperation::Mul => {
                let [ac, bc, ad, bd] = [(0, 2), (1, 2), (0, 3), (1, 3)].map(|(a, b)| product(path, a, b));
                [sum(path, true, [ac, bd]), sum(path, false, [ad, bc])]
            }
            ComplexOperation::Scale => [0, 1].map(|at| product(path, at, 2)),
            ComplexOperation::Conjugate => {
                let (table, sign, mut negated) = (path.constant(0b0110), [path.constant(SIGN)], [part(1)]);
                path.logic(table, &[&sources[1..2], &sign], &mut negated);
                [part(0), negated[0].clone()]
            }
            ComplexOperation::Zero => [0, 0].map(|zero| path.constant(zero)),
            ComplexOperation::Move => [0, 1].map(part),
        }
    }
}
