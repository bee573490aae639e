//! The C program around a kernel, and the bytes that pass to and from it.

use crate::c::{Code, Passing};
use crate::data::{Type, Value};

const START: &str = include_str!("harness.c");

pub fn program(code: &Code) -> String {
    let interface = &code.interfaces[0];
    let (mut before, mut arguments, mut outputs, mut after) =
        (String::new(), Vec::new(), String::new(), String::new());
    for (position, passed) in interface.passed.iter().enumerate() {
        let (place, length) = (format!("Argument{position}"), format!("Length{position}"));
        let element = passed.parameter.ty.size();
        let size = format!("{element} * {length}");
        before += &format!("    size_t {length};\n    void *{place} = Receive({element}, &{length});\n");
        if passed.is_secret {
            before += &format!("    CONCEAL({place}, {size});\n");
        }
        match &passed.passing {
            Passing::Omitted => {}
            Passing::Value => arguments.push(format!("*({} *){place}", passed.ty)),
            Passing::Pointer => arguments.push(place.clone()),
            Passing::Slice(_) => arguments.extend([place.clone(), length]),
        }
        if let Some((_, copies)) = passed.spare {
            before += &format!("    void *Spare{position} = Allocate({copies} * {size});\n");
            arguments.push(format!("Spare{position}"));
            after += &format!("    free(Spare{position});\n");
        }
        if passed.parameter.mode.is_mutable() {
            outputs += &format!("    if (Status == CDSL_OK) Send({place}, {size});\n");
        }
        after += &format!("    free({place});\n");
    }
    // A verdict is in the result too, where the other targets have it.
    let call = format!(
        "    uint8_t Status = (uint8_t){}({});\n    REVEAL(&Status, 1);\n    if (Status == CDSL_REJECTED) Status = CDSL_OK;\n",
        interface.symbol,
        arguments.join(", ")
    );
    format!(
        "{START}{}\nint main(void) {{\n    Begin();\n{before}{call}{outputs}    Send(&Status, 1);\n{after}}}\n",
        code.source
    )
}

/// The byte order of the processor that runs the kernel, which may be an emulated one.
#[derive(Clone, Copy)]
pub struct Order {
    pub is_little: bool,
}

impl Order {
    pub fn encode(self, count: u32, mut value: Value) -> Vec<u8> {
        let mut bytes = Vec::from(if self.is_little { count.to_le_bytes() } else { count.to_be_bytes() });
        self.convert(&mut value);
        bytes.append(&mut value.bytes);
        bytes
    }

    /// Takes a value from the front of `bytes`.
    pub fn decode(self, ty: &Type, bytes: &mut &[u8]) -> Option<Value> {
        let mut value = Value { ty: ty.clone(), bytes: bytes.split_off(..ty.size() as usize)?.to_vec() };
        self.convert(&mut value);
        Some(value)
    }

    fn convert(self, Value { ty, bytes }: &mut Value) {
        if !self.is_little {
            ty.for_each_scalar(0, &mut |offset, ty| {
                let scalar = &mut bytes[offset as usize..][..ty.size() as usize];
                scalar.chunks_mut(ty.alignment() as usize).for_each(<[u8]>::reverse);
            });
        }
    }
}
