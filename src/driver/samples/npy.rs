//! Samples as a NumPy array.

use std::io;

use npyz::num_complex::{Complex32, Complex64};
use npyz::{AutoSerialize, DType, Deserialize, NpyFile, Order, TypeChar, WriteOptions, WriterBuilder};

use super::shape::{Cell, Samples};
use super::{Number, Shape};
use crate::data::{Type, Value};

/// NumPy's own limit.
const LONGEST_HEADER: usize = 10_000;
/// An array of numbers needs two. The parser of headers takes time exponential in their depth.
const MOST_BRACKETS: usize = 6;

fn has_unwieldy_header(contents: &[u8]) -> bool {
    let (length, rest) = match contents.strip_prefix(b"\x93NUMPY") {
        Some(&[1, _, a, b, ref rest @ ..]) => (u16::from_le_bytes([a, b]).into(), rest),
        Some(&[2 | 3, _, a, b, c, d, ref rest @ ..]) => (u32::from_le_bytes([a, b, c, d]) as usize, rest),
        _ => return false,
    };
    let brackets = rest.iter().take(length).filter(|byte| b"([{".contains(byte));
    length > LONGEST_HEADER || brackets.count() > MOST_BRACKETS
}

/// An error completes a sentence that starts with the file's name.
pub fn read(contents: &[u8]) -> Result<Samples, String> {
    let damaged = |error: io::Error| match error.kind() {
        io::ErrorKind::UnexpectedEof => "is cut short".to_owned(),
        _ => format!("is not a NumPy array: {error}"),
    };
    if has_unwieldy_header(contents) {
        return Err(
            "is not a plain array of numbers: its header is too long, or has too many brackets".to_owned()
        );
    }
    let file = NpyFile::new(contents).map_err(damaged)?;
    let (shape, order, dtype) = (file.shape().to_vec(), file.order(), file.dtype());
    if shape.iter().try_fold(1u64, |count, &size| count.checked_mul(size.max(1))).is_none() {
        return Err(format!("has the impossible shape {shape:?}"));
    }
    let kind = match &dtype {
        DType::Plain(plain) => Some((plain.type_char(), plain.size_field())),
        _ => None,
    };
    let numbers = match kind {
        Some((TypeChar::Bool, 1)) => integers::<bool>(file),
        Some((TypeChar::Uint, 1)) => integers::<u8>(file),
        Some((TypeChar::Uint, 2)) => integers::<u16>(file),
        Some((TypeChar::Uint, 4)) => integers::<u32>(file),
        Some((TypeChar::Uint, 8)) => integers::<u64>(file),
        Some((TypeChar::Int, 1)) => integers::<i8>(file),
        Some((TypeChar::Int, 2)) => integers::<i16>(file),
        Some((TypeChar::Int, 4)) => integers::<i32>(file),
        Some((TypeChar::Int, 8)) => integers::<i64>(file),
        Some((TypeChar::Float, 4)) => numbers(file, |real: f32| Number::Real(real.into())),
        Some((TypeChar::Float, 8)) => numbers(file, Number::Real),
        Some((TypeChar::Complex, 8)) => {
            numbers(file, |z: Complex32| Number::Complex(z.re.into(), z.im.into()))
        }
        Some((TypeChar::Complex, 16)) => numbers(file, |z: Complex64| Number::Complex(z.re, z.im)),
        _ => {
            return Err(format!(
                "has the dtype {}, which is not bool, an integer, float32, float64, complex64 or complex128",
                dtype.descr()
            ));
        }
    };
    let numbers = numbers.map_err(damaged)?;
    let stored_at = |index: usize| match order {
        Order::C => index,
        Order::Fortran => {
            let step = |(rest, at): (usize, usize), &size: &u64| {
                (rest / size as usize, at * size as usize + rest % size as usize)
            };
            shape.iter().rev().fold((index, 0), step).1
        }
    };
    let cells =
        (0..numbers.len()).map(|position| Cell { number: numbers[stored_at(position)].clone(), position });
    Ok(Samples { cells: cells.collect(), shape: Shape { axes: shape, is_list: false } })
}

fn numbers<T: Deserialize>(file: NpyFile<&[u8]>, convert: impl Fn(T) -> Number) -> io::Result<Vec<Number>> {
    Ok(file.into_vec()?.into_iter().map(convert).collect())
}

fn integers<T: Deserialize + Into<i128>>(file: NpyFile<&[u8]>) -> io::Result<Vec<Number>> {
    numbers(file, |integer: T| Number::Integer(integer.into().into()))
}

/// `None` if NumPy has no such type.
pub fn write(value: &Value) -> Option<Vec<u8>> {
    let scalar = value.ty.innermost().underlying();
    let part = |bytes: &[u8]| f32::from_le_bytes(std::array::from_fn(|index| bytes[index]));
    Some(match (scalar, scalar.size()) {
        (Type::Bool, _) => array(value, |[byte]| byte != 0),
        (Type::Word(_) | Type::Field(_), 1) => array(value, u8::from_le_bytes),
        (Type::Word(_) | Type::Field(_), 2) => array(value, u16::from_le_bytes),
        (Type::Word(_) | Type::Field(_), 4) => array(value, u32::from_le_bytes),
        (Type::Word(_) | Type::Field(_), 8) => array(value, u64::from_le_bytes),
        (Type::Signed(8), _) => array(value, i8::from_le_bytes),
        (Type::Signed(16), _) => array(value, i16::from_le_bytes),
        (Type::Signed(32), _) => array(value, i32::from_le_bytes),
        (Type::Signed(64), _) => array(value, i64::from_le_bytes),
        (Type::F32, _) => array(value, f32::from_le_bytes),
        (Type::F64, _) => array(value, f64::from_le_bytes),
        (Type::Complex, _) => array(value, |bytes: [u8; 8]| Complex32::new(part(&bytes), part(&bytes[4..]))),
        _ => return None,
    })
}

fn array<T: AutoSerialize, const BYTES: usize>(value: &Value, decode: impl Fn([u8; BYTES]) -> T) -> Vec<u8> {
    let (mut shape, mut ty) = (Vec::new(), &value.ty);
    while let Type::Array(element, length) = ty {
        shape.push(u64::from(*length));
        ty = element;
    }
    let mut contents = Vec::new();
    let written =
        WriteOptions::new().default_dtype().shape(&shape).writer(&mut contents).begin_nd().and_then(
            |mut writer| {
                writer.extend(value.bytes.as_chunks().0.iter().map(|&bytes| decode(bytes)))?;
                writer.finish()
            },
        );
    written.expect("writing to memory cannot fail");
    contents
}
