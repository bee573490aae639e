//! Chooses the protected values whose lanes share a vector register.

use petgraph::unionfind::UnionFind;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::c::prepare::is_offset;
use crate::ir::{BlockId, Flow, Function, Op, Type, Value};

const VECTOR_BITS: u32 = 128;

/// Operations that feed one another go together, if they save more than packing and unpacking cost.
pub fn choose(function: &Function, has_lanes: &[bool], lanes: u8) -> FxHashSet<Value> {
    let flow = Flow::of(function);
    let weight = |block: BlockId| flow.frequency(block) as i64;
    let is_candidate = |value: Value| has_lanes[value.index()] && fits(function, value, lanes);
    // Each use, as the value, what it goes into, and the weight of its block.
    let mut uses = Vec::new();
    for &block in &flow.order {
        for &value in &function[block].body {
            uses.extend(function[value].arguments.iter().map(|&argument| (argument, Some(value), block)));
        }
        uses.extend(function[block].exit.operands().iter().map(|&operand| (operand, None, block)));
        for edge in function[block].exit.edges() {
            let pairs = edge.arguments.iter().zip(&function[edge.target].parameters);
            uses.extend(pairs.map(|(&argument, &parameter)| (argument, Some(parameter), block)));
        }
    }
    let mut groups = UnionFind::<usize>::new(function.instructions.len());
    let mut crossings = FxHashSet::default();
    for (used, user, block) in uses.into_iter().filter(|(used, ..)| function.constant(*used).is_none()) {
        match (is_candidate(used), user.filter(|&user| is_candidate(user))) {
            (true, Some(user)) => _ = groups.union(used.index(), user.index()),
            (true, None) => _ = crossings.insert((used, used, block)),
            (false, Some(user)) => _ = crossings.insert((user, used, block)),
            (false, None) => {}
        }
    }
    let (mut gains, lanes) = (FxHashMap::<usize, i64>::default(), i64::from(lanes));
    let crossings =
        crossings.into_iter().map(|(member, used, block)| (groups.find(member.index()), used, block));
    for (group, _, block) in crossings.collect::<FxHashSet<_>>() {
        *gains.entry(group).or_default() -= lanes * weight(block);
    }
    for &block in &flow.order {
        for &value in function[block].body.iter().filter(|&&value| is_candidate(value)) {
            // A rotation is one scalar instruction, but two shifts in a vector.
            let cost =
                if let Op::Gather(gather) = &function[value].op { gather.pieces().min(2) as i64 } else { 1 };
            let parts = if function[value].ty == Type::COMPLEX { 2 } else { 1 };
            *gains.entry(groups.find(value.index())).or_default() += (lanes * parts - cost) * weight(block);
        }
    }
    let values = function.blocks.iter().flat_map(|block| block.parameters.iter().chain(&block.body)).copied();
    values.filter(|&value| is_candidate(value) && gains.get(&groups.find(value.index())) > Some(&0)).collect()
}

/// Whether both SSE2 and NEON do it on all the lanes at once.
fn fits(function: &Function, value: Value, lanes: u8) -> bool {
    let ((op, arguments), ty) = (function.parts(value), function[value].ty);
    let is_supported = match op {
        Op::Parameter => !function.parameters().contains(&value),
        Op::Add | Op::Subtract | Op::And | Op::Or | Op::Xor | Op::Negate | Op::Conjugate | Op::TimesJ => true,
        Op::FloatDivide => ty != Type::COMPLEX,
        Op::Multiply => ty.is_float(),
        Op::Gather(_) => arguments.iter().all(|&argument| function[argument].ty == ty),
        _ => false,
    };
    is_supported
        && [Type::word(32), Type::word(64), Type::F32, Type::F64, Type::COMPLEX].contains(&ty)
        && ty.bits() * u32::from(lanes) <= VECTOR_BITS
        && !is_offset(function, value)
}
