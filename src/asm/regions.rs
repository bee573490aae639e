//! The parts of data memory that a program declares.

use super::{Constant, Place, Program};

pub struct Region {
    pub place: Place,
    pub start: u32,
    pub bytes: u64,
}

impl Region {
    pub fn end(&self) -> u64 {
        self.bytes.saturating_add(self.start.into())
    }
}

impl Program {
    /// What is in memory before the arguments: each constant in every bank, and then the address of each bank.
    pub fn initial_memory(&self) -> Vec<Constant> {
        let mut all = Vec::new();
        for Constant { address, bytes } in self.constants.iter().filter(|constant| !constant.bytes.is_empty())
        {
            all.extend(self.lanes.copies(*address).map(|address| Constant { address, bytes: bytes.clone() }));
        }
        if let Some(address) = self.lanes.offset_at {
            all.extend(
                self.lanes
                    .copies(0)
                    .map(|start| Constant { address: address + start, bytes: start.to_le_bytes().into() }),
            );
        }
        all
    }

    /// Every declared region that is not empty.
    pub fn regions(&self) -> Vec<Region> {
        let mut regions = Vec::new();
        let mut add =
            |place, start, bytes| regions.extend((bytes > 0).then_some(Region { place, start, bytes }));
        for (index, (parameter, &address)) in
            self.signature.parameters.iter().zip(&self.parameter_addresses).enumerate()
        {
            add(Place::Parameter(index), address, parameter.passed_bytes());
        }
        add(Place::Result, self.result_address, self.signature.result.size());
        self.lanes.offset_at.inspect(|&address| add(Place::Lanes, address, 4));
        for (index, constant) in self.constants.iter().enumerate() {
            add(Place::Constant(index), constant.address, constant.bytes.len() as u64);
        }
        for (index, site) in self.traps.iter().enumerate() {
            if let Some(values) = &site.values {
                add(Place::TrapSite(index), values.left.max(values.right), values.ty.size());
            }
        }
        regions
    }
}
