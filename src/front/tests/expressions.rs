//! Values from outside a program, as on the command line.

use super::check;
use crate::data::Type;
use crate::diagnostics::Sources;
use crate::front::{Program, Wanted};

/// The value, or the message of the first error.
fn evaluate(program: &mut Program, sources: &mut Sources, text: &str, wanted: Wanted) -> String {
    let file = sources.add("value", text);
    program
        .evaluate(file, wanted, sources)
        .map_or_else(|errors| errors[0].message.clone(), |value| value.to_string())
}

#[test]
fn a_value_needs_no_program() {
    let point = Type::record(Some("shapes::Point<u8>".to_owned()), [("x".to_owned(), Type::BYTE)]);
    let cases = [
        ("1.5-2j", Wanted::Type(&Type::Complex), "1.5-2.0j"),
        ("[-1; 2]", Wanted::Elements(&Type::Signed(16)), "[-1, -1]"),
        ("[]", Wanted::Elements(&Type::F32), "[]"),
        ("Point { x: 3 }", Wanted::Type(&point), "shapes::Point<u8> { x: 3 }"),
        ("rotl(0x81u8, 1)", Wanted::Any, "3"),
        ("Pint { x: 3 }", Wanted::Type(&point), "expected `shapes::Point<u8>`, found `Pint`"),
        ("7", Wanted::Elements(&Type::F32), "expected an array of `f32`"),
        ("256", Wanted::Type(&Type::BYTE), "this literal does not fit `u8`"),
        ("1 +", Wanted::Any, "expected an expression, found nothing more"),
    ];
    for (text, wanted, expected) in cases {
        assert_eq!(evaluate(&mut Program::default(), &mut Sources::default(), text, wanted), expected);
    }
}

#[test]
fn a_value_sees_the_root_file() {
    let mut outcome =
        check("const N: u32 = 3; fn ramp<const L: u32>() -> [u32; L] { [for i in 0..L => 6 / (i + 1)] }");
    let mut program = outcome.program.unwrap();
    assert_eq!(evaluate(&mut program, &mut outcome.sources, "ramp::<N>()", Wanted::Any), "[6, 3, 2]");
    let trap = evaluate(&mut program, &mut outcome.sources, "1 / (N - 3)", Wanted::Any);
    assert_eq!(trap, "division by zero, while a constant is evaluated");
}
