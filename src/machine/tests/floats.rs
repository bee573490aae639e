//! The float and complex meanings against the reference interpreter, bit for bit.

use dashu_int::UBig;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::data::bits;
use crate::ir::{self, FloatComparison, Op, Type};
use crate::machine::{Comparison, ComplexOperation, FloatOperation, Meaning, Numbers};

fn on_machine(meaning: Meaning, sources: &[u32]) -> u64 {
    let mut result = [0; 2];
    let words = meaning.shape().result_words.into();
    meaning.compute(
        &mut Numbers { literal: 0, page: |_| unreachable!("no pages") },
        1,
        sources,
        &mut result[..words],
    );
    pack(result[0], result[1])
}

fn reference(op: Op, arguments: &[(u64, Type)], ty: Type) -> u64 {
    let values: Vec<UBig> = arguments.iter().map(|&(raw, _)| raw.into()).collect();
    let values: Vec<&UBig> = values.iter().collect();
    bits::low_u64(&ir::evaluate(&op, &values, arguments[0].1, ty, &[]).unwrap())
}

fn pack(re: u32, im: u32) -> u64 {
    u64::from(re) | u64::from(im) << 32
}

/// A NaN's bits are unspecified.
fn with_one_nan(raw: u64) -> [u32; 2] {
    [raw as u32, (raw >> 32) as u32].map(|part| if f32::from_bits(part).is_nan() { u32::MAX } else { part })
}

fn float() -> impl Strategy<Value = u32> {
    prop_oneof![prop::num::f32::ANY, -4.0f32..4.0, -5e9f32..5e9].prop_map(f32::to_bits)
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 1000, ..ProptestConfig::default() })]

    #[test]
    fn reals(a in float(), b in float()) {
        let mut cases = vec![
            (FloatOperation::Add, Op::Add, Type::F32, Type::F32),
            (FloatOperation::Sub, Op::Subtract, Type::F32, Type::F32),
            (FloatOperation::Mul, Op::Multiply, Type::F32, Type::F32),
            (FloatOperation::Div, Op::FloatDivide, Type::F32, Type::F32),
            (FloatOperation::Min, Op::Minimum, Type::F32, Type::F32),
            (FloatOperation::Max, Op::Maximum, Type::F32, Type::F32),
            (FloatOperation::Abs, Op::Absolute, Type::F32, Type::F32),
            (FloatOperation::Sqrt, Op::SquareRoot, Type::F32, Type::F32),
            (FloatOperation::Eq, Op::FloatCompare(FloatComparison::Equal), Type::F32, Type::BOOL),
            (FloatOperation::Lt, Op::FloatCompare(FloatComparison::Less), Type::F32, Type::BOOL),
            (FloatOperation::Le, Op::FloatCompare(FloatComparison::LessOrEqual), Type::F32, Type::BOOL),
        ];
        for signed in [false, true] {
            cases.push((FloatOperation::FromInteger { signed }, Op::WordToFloat { signed }, Type::INDEX, Type::F32));
            cases.push((FloatOperation::ToInteger { signed }, Op::FloatToWord { signed }, Type::F32, Type::INDEX));
        }
        for (operation, op, operand, ty) in cases {
            let arguments = &[(a.into(), operand), (b.into(), operand)][..operation.source_count().into()];
            let (actual, expected) = (on_machine(Meaning::Float(operation), &[a, b]), reference(op, arguments, ty));
            let both_nan = ty == Type::F32 && with_one_nan(actual) == with_one_nan(expected);
            assert!(actual == expected || both_nan, "{operation:?}");
        }
    }

    #[test]
    fn complex_forms_round_each_step(parts in [float(), float(), float(), float()]) {
        let (a, b) = ((pack(parts[0], parts[1]), Type::COMPLEX), (pack(parts[2], parts[3]), Type::COMPLEX));
        let step = |op, arguments: &[_]| (reference(op, arguments, Type::COMPLEX), Type::COMPLEX);
        let mut cases = vec![
            (ComplexOperation::Mul, step(Op::Multiply, &[a, b])),
            (ComplexOperation::Scale, step(Op::Scale, &[a, (parts[2].into(), Type::F32)])),
            (ComplexOperation::Conjugate, step(Op::Conjugate, &[a])),
        ];
        for (subtract, op) in [(false, Op::Add), (true, Op::Subtract)] {
            cases.push((ComplexOperation::Accumulate { subtract }, step(op.clone(), &[a, b])));
            for (times_j, b) in [(false, b), (true, step(Op::TimesJ, &[b]))] {
                let sum = step(op.clone(), &[a, b]);
                let half = step(Op::Unscale, &[sum, (2f32.to_bits().into(), Type::F32)]);
                cases.push((ComplexOperation::Sum { subtract, times_j, halved: false }, sum));
                cases.push((ComplexOperation::Sum { subtract, times_j, halved: true }, half));
            }
        }
        for (operation, (expected, _)) in cases {
            assert_eq!(with_one_nan(on_machine(Meaning::Complex(operation), &parts)), with_one_nan(expected), "{operation:?}");
        }
    }

    #[test]
    fn integer_extremes(a: u32, b: u32) {
        let extreme = |comparison| on_machine(Meaning::Extreme(comparison), &[a, b]) as u32;
        assert_eq!((extreme(Comparison::Ltu), extreme(Comparison::Gts) as i32), (a.min(b), (a as i32).max(b as i32)));
        assert_eq!(on_machine(Meaning::Absolute, &[a]) as u32, (a as i32).unsigned_abs());
    }
}
