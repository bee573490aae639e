//! Fills data memory before the first cycle: constants, arguments, and the elements of slices.

use crate::asm::Program;
use crate::data::{Type, Value};
use crate::diagnostics::{Code, Diagnostic};
use crate::machine::Machine;

/// Each slice starts at a multiple of the widest register.
const SLICE_ALIGNMENT: usize = 32;

pub struct Image {
    pub memory: Vec<u8>,
    /// The type and address of each `&mut` argument.
    pub outputs: Vec<(Type, u32)>,
}

pub fn load(program: &Program, machine: &Machine, arguments: &[Value]) -> Result<Image, Diagnostic> {
    let mut image = Image { memory: vec![0; machine.memory_bytes as usize], outputs: Vec::new() };
    for constant in &program.constants {
        image.write(constant.address, &constant.bytes);
    }
    let mut free = program.static_bytes as usize;
    let parameters = program.signature.parameters.iter().zip(&program.parameter_addresses);
    for ((parameter, &declared), argument) in parameters.zip(arguments) {
        let mut address = declared;
        if let (true, Type::Array(_, length)) = (parameter.mode.is_slice(), &argument.ty) {
            let start = free.next_multiple_of(SLICE_ALIGNMENT).min(image.memory.len());
            let (size, room) = (argument.bytes.len(), image.memory.len() - start);
            if size > room {
                let message = format!(
                    "`{}` takes {size} bytes, and the machine's memory has {room} left",
                    parameter.name
                );
                return Err(Diagnostic::new(Code::DoesNotFit, message)
                    .with_help("pass less, or raise `memory.data_bytes`"));
            }
            (address, free) = (start as u32, start + size);
            image.write(declared, [address.to_le_bytes(), length.to_le_bytes()].as_flattened());
        }
        image.write(address, &argument.bytes);
        if parameter.mode.is_mutable() {
            image.outputs.push((argument.ty.clone(), address));
        }
    }
    Ok(image)
}

impl Image {
    fn write(&mut self, address: u32, bytes: &[u8]) {
        if !bytes.is_empty() {
            self.memory[address as usize..][..bytes.len()].copy_from_slice(bytes);
        }
    }
}
