//! Pieces of C: expressions that know when they need brackets, types, and indented lines.

use std::fmt::{self, Display};

use dashu_int::UBig;

use crate::c::helpers::Helpers;
use crate::data::bits;
use crate::ir::{Scalar, Type};

const COLUMNS: usize = 110;

#[derive(Clone)]
pub struct Text {
    code: String,
    form: Form,
}

#[derive(Clone, PartialEq)]
enum Form {
    /// It binds at least as tightly as a cast.
    Tight,
    /// With its outermost operator.
    Infix(&'static str),
    /// An `int` that is 0 or 1, with the code of its negation.
    Truth(String),
}

impl Text {
    pub fn new(code: impl Into<String>) -> Text {
        Text { code: code.into(), form: Form::Tight }
    }

    pub fn call(name: impl Display, arguments: &[Text]) -> Text {
        Text::new(format!("{name}({})", Text::list(arguments)))
    }

    pub fn list(items: &[Text]) -> String {
        items.iter().map(|item| item.code.as_str()).collect::<Vec<_>>().join(", ")
    }

    pub fn truth(code: String, negation: String) -> Text {
        Text { code, form: Form::Truth(negation) }
    }

    pub fn infix(&self, operator: &'static str, right: &Text) -> Text {
        let chains = self.form == Form::Infix(operator) && !matches!(operator, "<<" | ">>");
        let is_term = |side: &Text| operator == "+" && side.form == Form::Infix("*");
        let left = if chains || is_term(self) { self.code.clone() } else { self.operand() };
        let right = if is_term(right) { right.code.clone() } else { right.operand() };
        Text { code: format!("{left} {operator} {right}"), form: Form::Infix(operator) }
    }

    pub fn cast(&self, ty: impl Display) -> Text {
        Text::new(if self.form == Form::Tight { format!("({ty}){self}") } else { format!("({ty})({self})") })
    }

    pub fn complement(&self) -> Text {
        Text::new(format!("~{}", self.operand()))
    }

    pub fn negation(&self) -> String {
        if let Form::Truth(negation) = &self.form { negation.clone() } else { format!("!{}", self.operand()) }
    }

    /// As it may stand beside any operator.
    pub fn operand(&self) -> String {
        match self.form {
            Form::Tight => self.code.clone(),
            Form::Infix(_) => format!("({self})"),
            Form::Truth(_) => format!("(uint32_t)({self})"),
        }
    }

    pub fn len(&self) -> usize {
        self.code.len()
    }

    pub fn words(&self) -> impl Iterator<Item = &str> {
        self.code.split(|sign: char| !sign.is_ascii_alphanumeric() && sign != '_')
    }
}

impl Display for Text {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.code)
    }
}

/// The bits of the C integer that holds a word, or each of its limbs.
pub fn holder(bits: u32) -> u32 {
    if bits <= 32 { 32 } else { 64 }
}

/// How the names of the helpers for this type end.
pub fn suffix(ty: Type) -> String {
    match (ty.scalar, ty.bits()) {
        (Scalar::Pointer, _) => "Pointer".into(),
        (Scalar::Complex, _) if ty.lanes > 1 => "ComplexLanes".into(),
        (Scalar::Complex, _) => "Complex".into(),
        (_, bits) if ty.lanes > 1 => format!("{}Lanes{bits}", if ty.is_float() { "Real" } else { "Word" }),
        (Scalar::F32 | Scalar::F64, bits) => format!("Real{bits}"),
        (_, bits @ ..=64) => holder(bits).to_string(),
        (_, bits) => format!("Limbs{}", bits.div_ceil(64)),
    }
}

/// An unsigned literal of the type that holds `bits`.
pub fn word(value: u64, bits: u32) -> Text {
    let ending = if bits <= 32 { "u" } else { "ull" };
    Text::new(if value < 255 { format!("{value}{ending}") } else { format!("{value:#x}{ending}") })
}

impl Helpers {
    pub fn call(&self, name: impl Display, arguments: &[Text]) -> Text {
        Text::call(self.name(name), arguments)
    }

    /// For any type but a pointer.
    pub fn type_name(&self, ty: Type) -> String {
        match (ty.scalar, ty.bits()) {
            _ if ty.scalar == Scalar::Complex || ty.lanes > 1 => self.name(suffix(ty)),
            (Scalar::F32, _) => "float".into(),
            (Scalar::F64, _) => "double".into(),
            (_, bits @ ..=64) => format!("uint{}_t", holder(bits)),
            _ => self.name(suffix(ty)),
        }
    }

    pub fn constant(&self, raw: &UBig, ty: Type) -> Text {
        let text = self.initialiser(raw, ty);
        if ty.bits() > 64 || ty == Type::COMPLEX { text.cast(self.type_name(ty)) } else { text }
    }

    /// Clears what lies above the width of a word.
    pub fn trimmed(&self, text: Text, ty: Type) -> Text {
        match ty.bits() {
            bits if !ty.is_word() || bits % holder(bits) == 0 => text,
            bits @ ..64 => text.infix("&", &word((1 << bits) - 1, bits)),
            bits => self.call(format!("Trim{}_{bits}", bits.div_ceil(64)), &[text]),
        }
    }

    pub fn hidden(&self, text: Text, ty: Type) -> Text {
        if ty.is_word() { self.call(format!("Hide{}", suffix(ty)), &[text]) } else { text }
    }

    /// What initialises a scalar.
    pub fn initialiser(&self, raw: &UBig, ty: Type) -> Text {
        let real = |is_nan: bool, is_negative: bool, digits: String| {
            let magnitude = if is_nan {
                self.name("NOT_A_NUMBER")
            } else if digits.starts_with("inf") {
                self.name("ENDLESS")
            } else {
                digits
            };
            Text::new(if is_negative { format!("(-{magnitude})") } else { magnitude })
        };
        let part = |from: u32, ty: Type| self.initialiser(&bits::extract(raw, from, ty.bits()), ty);
        match ty.scalar {
            Scalar::F32 => {
                let number = f32::from_bits(bits::low_u64(raw) as u32);
                real(number.is_nan(), number.is_sign_negative(), format!("{:?}f", number.abs()))
            }
            Scalar::F64 => {
                let number = f64::from_bits(bits::low_u64(raw));
                let text = real(number.is_nan(), number.is_sign_negative(), format!("{:?}", number.abs()));
                if number.is_finite() { self.call("DOUBLE", &[text]) } else { text.cast("double") }
            }
            Scalar::Complex => Text::new(format!("{{{}, {}}}", part(0, Type::F32), part(32, Type::F32))),
            _ if ty.bits() <= 64 => word(bits::low_u64(raw), ty.bits()),
            _ => {
                let limbs: Vec<Text> =
                    (0..ty.bits()).step_by(64).map(|from| part(from, Type::word(64))).collect();
                Text::new(format!("{{{{{}}}}}", Text::list(&limbs)))
            }
        }
    }
}

/// Statements, each with its depth.
#[derive(Default)]
pub struct Lines(pub Vec<(usize, String)>);

impl Lines {
    pub fn push(&mut self, line: impl Into<String>) {
        self.0.push((0, line.into()));
    }

    /// Adds `head`, and `body` under it.
    pub fn nest(&mut self, head: &str, body: Lines) {
        match &body.0[..] {
            [(_, only)]
                if head.starts_with("if") && !only.starts_with("if") && head.len() + only.len() < 90 =>
            {
                self.push(format!("{head} {only}"))
            }
            _ => self.brace(head, body),
        }
    }

    pub fn brace(&mut self, head: &str, body: Lines) {
        self.push(format!("{head} {{"));
        self.0.extend(body.0.into_iter().map(|(depth, line)| (depth + 1, line)));
        self.push("}");
    }
}

impl Display for Lines {
    /// A long line is broken at spaces, so none may hold a string or a long directive.
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        for (depth, line) in &self.0 {
            let (mut indent, mut rest) = (4 * depth, line.as_str());
            while let Some(end) = rest
                .get(..COLUMNS.saturating_sub(indent).max(60))
                .and_then(|head| head.rfind(", ").map(|at| at + 1).or(head.rfind(' ')))
            {
                writeln!(formatter, "{:indent$}{}", "", &rest[..end])?;
                (indent, rest) = (4 * depth + 4, &rest[end + 1..]);
            }
            writeln!(formatter, "{:indent$}{rest}", "")?;
        }
        Ok(())
    }
}
