//! Fills data memory before the first cycle, with constants, arguments and the elements of slices, and
//! reads the outputs after the last. A protected kernel has its constants once for each lane.

use std::ops::Range;

use crate::asm::{Constant, Lanes, Program};
use crate::data::{Type, Value};
use crate::diagnostics::{Code, Diagnostic};
use crate::machine::Machine;

/// Each slice starts at a multiple of the widest register.
const SLICE_ALIGNMENT: usize = 32;

/// Where the loader has put things, in the first lane.
pub struct Layout {
    pub lanes: Lanes,
    /// The bytes in use.
    pub end: u32,
    /// The bytes that were filled, each with the number of its parameter.
    pub arguments: Vec<(usize, Range<u32>)>,
    /// The type and address of each `&mut` argument, and last those of the result.
    pub outputs: Vec<(Type, u32)>,
}

pub fn load(
    program: &Program,
    machine: &Machine,
    arguments: &[Value],
) -> Result<(Vec<u8>, Layout), Diagnostic> {
    let (mut memory, lanes) = (vec![0; machine.memory_bytes as usize], program.lanes);
    let mut layout = Layout { lanes, end: program.static_bytes, arguments: Vec::new(), outputs: Vec::new() };
    for Constant { address, bytes } in program.initial_memory() {
        memory[address as usize..][..bytes.len()].copy_from_slice(&bytes);
    }
    let mut write = |address: u32, bytes: &[u8]| {
        for start in lanes.served().copies(address).filter(|_| !bytes.is_empty()) {
            memory[start as usize..][..bytes.len()].copy_from_slice(bytes);
        }
        address..address + bytes.len() as u32
    };
    let parameters = program.signature.parameters.iter().zip(&program.parameter_addresses);
    for (number, ((parameter, &declared), argument)) in parameters.zip(arguments).enumerate() {
        let mut address = declared;
        if let (true, Type::Array(_, length)) = (parameter.mode.is_slice(), &argument.ty) {
            let limit = lanes.room(machine) as usize;
            let start = (layout.end as usize).next_multiple_of(SLICE_ALIGNMENT).min(limit);
            let (size, room) = (argument.bytes.len(), limit - start);
            if size > room {
                let holder = if lanes.count > 1 { "each lane's" } else { "the machine's" };
                let message =
                    format!("`{}` takes {size} bytes, and {holder} memory has {room} left", parameter.name);
                return Err(Diagnostic::new(Code::DoesNotFit, message)
                    .with_help("pass less, or raise `memory.data_bytes`"));
            }
            (address, layout.end) = (start as u32, (start + size) as u32);
            let header = [address.to_le_bytes(), length.to_le_bytes()];
            layout.arguments.push((number, write(declared, header.as_flattened())));
        }
        layout.arguments.push((number, write(address, &argument.bytes)));
        if parameter.mode.is_mutable() {
            layout.outputs.push((argument.ty.clone(), address));
        }
    }
    layout.outputs.push((program.signature.result.clone(), program.result_address));
    Ok((memory, layout))
}

impl Layout {
    /// Each output, or `None` if the loader is to compare the lanes, and finds no majority.
    pub fn values(&self, memory: &[u8]) -> Option<Vec<Value>> {
        let output = |(ty, address): &(Type, u32)| {
            let size = ty.size() as usize;
            let starts = self.lanes.served().copies(if size == 0 { 0 } else { *address });
            let copies: Vec<&[u8]> = starts.map(|start| &memory[start as usize..][..size]).collect();
            let has_majority =
                |copy: &&&[u8]| 2 * copies.iter().filter(|other| other == copy).count() > copies.len();
            copies.iter().find(has_majority).map(|copy| Value { ty: ty.clone(), bytes: copy.to_vec() })
        };
        self.outputs.iter().map(output).collect()
    }
}
