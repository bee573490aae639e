//! A machine, as the middle end sees it.

use super::catalog::Catalog;
use crate::machine::{
    Comparison, FieldOperation, FileId, FloatOperation, Machine, Meaning, ModularOperation, Product,
    SboxKind, ShiftKind, Span,
};
use crate::opt::{Multiplier, Operations, Resources, Target, Timing, Units, Work};

pub fn of(catalog: &Catalog) -> Target {
    let machine = catalog.machine;
    let within_reach = machine.all_files().iter().map(|file| {
        machine[file].registers * if machine[file].is_local { 1 } else { machine.clusters.len() as u32 }
    });
    let has = |meaning| catalog.has(meaning);
    let resources = resources(catalog);
    Target {
        word_bits: machine.word_bits,
        logic_inputs: if has(Meaning::AnyLogic) { 3 } else { 2 },
        field_bits: match [Meaning::Field(FieldOperation::Mul), Meaning::Modular(ModularOperation::Mul)]
            .map(has)
        {
            [true, _] => machine.word_bits,
            [_, true] => 32,
            _ => 0,
        },
        // One call is kept for the subroutines of field arithmetic.
        call_depth: machine.call_depth.saturating_sub(1),
        has: operations(catalog),
        units: units(catalog),
        formulas: machine.formulas().map(|(_, formula)| formula.clone()).collect(),
        spare_registers: within_reach.sum::<u32>() / 4,
        clusters: lockstep_clusters(machine),
        resources,
        most_jammed: u32::MAX,
        reorders: true,
        lockstep_registers: resources.registers * 5 / 8,
        // A branch takes a cycle in which nothing else of its block can start, and stops trips from running together.
        speculation: Target::default().speculation.max(4 * u64::from(resources.slots))
            + u64::from(resources.transfer_cycles * resources.slots),
        ..Target::default()
    }
}

fn resources(catalog: &Catalog) -> Resources {
    let machine = catalog.machine;
    let clusters = if catalog.has_transfers() { 1 } else { machine.clusters.len() as u32 };
    let timing = |work| {
        let meaning = match work {
            Work::Check => return Timing { unit: usize::MAX, rate: 1.0, latency: 1 },
            Work::Load => Meaning::Load { bytes: 1 },
            Work::Store => Meaning::Store { bytes: 1 },
            Work::Sum => Meaning::XOR,
            Work::Shift => Meaning::Shift { kind: ShiftKind::Left, words: 1 },
            Work::Product => Meaning::Multiply(Product::Low),
            Work::FloatSum => Meaning::Float(FloatOperation::Add),
            Work::FloatProduct => Meaning::Float(FloatOperation::Mul),
            Work::Quotient => Meaning::Float(FloatOperation::Div),
        };
        let operation = &machine[catalog.find(meaning).unwrap_or(catalog.required(Meaning::XOR))];
        let (unit, clusters) = (&machine[operation.unit], clusters.min(operation.groups.len() as u32));
        let rate = (unit.count / operation.takes * clusters) as f32 / unit.busy as f32;
        Timing {
            unit: operation.unit.index(),
            rate,
            latency: if work == Work::Store { 1 } else { operation.latency },
        }
    };
    Resources {
        registers: machine[FileId::DATA].registers * clusters,
        slots: (machine.slots * clusters).min(machine.bundle_instructions.unwrap_or(u32::MAX)),
        timings: Work::ALL.map(timing),
        transfer_cycles: machine.control.branch_cycles + machine.control.delay_slots,
        loop_cycles: if machine.control.has_hardware_loop {
            [0; 2]
        } else {
            [machine.control.branch_cycles, machine.control.delay_slots]
        },
    }
}

fn operations(catalog: &Catalog) -> Operations {
    let has = |meaning| catalog.has(meaning);
    let widths = |sum: fn(Span) -> Meaning| {
        [4, 2].into_iter().filter(|&words| has(sum(Span::Words(words as u8)))).collect()
    };
    let multiplier = |product: fn(Product) -> Meaning| match [Product::Full, Product::Low, Product::High]
        .map(product)
        .map(has)
    {
        [true, _, _] | [_, true, true] => Multiplier::Whole,
        [_, true, _] => Multiplier::LowHalf,
        _ => Multiplier::None,
    };
    let moves = |&bytes: &u8| has(Meaning::Load { bytes }) && has(Meaning::Store { bytes });
    Operations {
        any_width: false,
        is_little_endian: true,
        pairs: catalog.has_pairs,
        select: has(Meaning::Select),
        signed_comparison: has(Meaning::Compare(Comparison::Lts)),
        adders: widths(Meaning::Add),
        subtractors: widths(Meaning::Sub),
        multiplier: multiplier(Meaning::Multiply),
        carryless_multiplier: multiplier(Meaning::CarrylessMultiply),
        access_bytes: [32, 16, 8, 4, 2].into_iter().filter(moves).map(u32::from).collect(),
        subroutine_depth: catalog.machine.call_depth.min(1),
    }
}

fn units(catalog: &Catalog) -> Units {
    let (machine, has) = (catalog.machine, |meaning| catalog.has(meaning));
    let adds = |bits| has(Meaning::Add(Span::Lanes(bits))) && has(Meaning::Sub(Span::Lanes(bits)));
    let pages = |meaning| {
        let operations = machine.operations_for(meaning).map(|id| &machine[id]);
        operations
            .map(|operation| machine[operation.unit].pages * operation.groups.len() as u32)
            .max()
            .unwrap_or(0)
    };
    Units {
        packs: true,
        table_pages: pages(Meaning::Sbox(SboxKind::EightToEight)),
        nibble_tables: has(Meaning::Sbox(SboxKind::FourToFour)) || has(Meaning::Sbox(SboxKind::SixToFour)),
        matrix: has(Meaning::Matrix),
        permutation: machine
            .operations
            .iter()
            .any(|operation| matches!(operation.meaning, Meaning::Permute { .. }) && has(operation.meaning)),
        byte_adder: adds(8),
        half_adder: adds(16),
    }
}

/// How many clusters can run one instruction together: 1 unless all of them are alike and keep to themselves.
pub fn lockstep_clusters(machine: &Machine) -> u32 {
    let is_uniform = machine.operation_ids().all(|id| machine[id].words == 1 && machine.runs_everywhere(id))
        && machine.units.iter().all(|unit| unit.pages == 0)
        && machine.files.iter().all(|file| file.is_local);
    if machine.simd && is_uniform && machine.call_depth > 0 { machine.clusters.len() as u32 } else { 1 }
}
