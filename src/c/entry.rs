//! The function that the header declares. It checks and converts the arguments, and under `protect` it gives each
//! lane a copy of them, and compares the outputs.

use super::interface::{Interface, Passed, Passing, innermost};
use super::print::{KERNEL, Lines, array, has_padding, holder};
use crate::data::Type;
use crate::protect::{Plan, Scheme};

/// For each of the kernel's parameters in the IR, whether it is passed once for each lane.
pub struct Lanes<'a> {
    pub plan: Option<&'a Plan>,
    pub parameters: &'a [bool],
}

#[derive(Default)]
struct Entry {
    before: Lines,
    arguments: Vec<String>,
    after: Lines,
}

/// Also adds to the interface the spare memory that the lanes need.
pub fn entry(interface: &mut Interface, lanes: &Lanes, can_trap: bool) -> String {
    let count = lanes.plan.map_or(1, |plan| u64::from(plan.lanes));
    let has_banks = lanes.plan.is_some_and(|plan| plan.scheme == Scheme::Lanes);
    let mut widths = lanes.parameters.iter().map(|&has_lanes| if has_lanes { count } else { 1 });
    let (mut entry, last) = (Entry::default(), interface.passed.len() - 1);
    for position in 0..=last {
        // A unit result has no parameter.
        let Some(width) = widths.next() else { break };
        let copies = if has_banks { width - 1 } else { 0 };
        if copies > 0 {
            interface.add_spare(position, copies);
        }
        let passed = &interface.passed[position];
        let (name, ty) = (&passed.name, &passed.parameter.ty);
        match &passed.passing {
            Passing::Omitted => (0..width).for_each(|_| entry.arguments.push("(uint8_t[1]){0}".into())),
            Passing::Value => entry.scalar(name, ty, width),
            Passing::Pointer => {
                if position == last && has_padding(ty) {
                    entry.before.push(format!("memset({name}, 0, {});", ty.size()));
                }
                let spare = (copies > 0).then(|| format!("Copies{position}"));
                spare.iter().for_each(|spare| entry.before.push(array(spare, copies * ty.size())));
                entry.memory(
                    passed,
                    &ty.size().to_string(),
                    width,
                    spare.as_deref(),
                    position != last || has_padding(ty),
                );
            }
            Passing::Slice(length) => {
                entry.before.push(format!(
                    "if (IsTooLong({length}, {})) return CDSL_SLICE_TOO_LONG;",
                    ty.size().max(1)
                ));
                let spare = passed.spare.as_ref().map(|(name, _)| format!("(uint8_t *){name}"));
                entry.memory(passed, &format!("{} * {length}", ty.size()), width, spare.as_deref(), true);
                entry.scalar(length, &Type::Word(32), widths.next().expect("a slice has a length"));
            }
        }
    }
    let (mut body, call) = (entry.before, format!("{KERNEL}({})", entry.arguments.join(", ")));
    body.push(if can_trap { format!("TRY({call});") } else { format!("{call};") });
    body.0.extend(entry.after.0);
    body.push("return CDSL_OK;");
    let mut whole = Lines::default();
    whole.brace(&interface.prototype(), body);
    whole.to_string()
}

impl Entry {
    fn scalar(&mut self, name: &str, ty: &Type, width: u64) {
        let bits = ty.bits().expect("it is a scalar");
        let (value, suffix) = match ty {
            Type::F32 | Type::F64 => (name.to_owned(), format!("Real{bits}")),
            _ if bits == holder(bits) => (format!("(uint{bits}_t){name}"), bits.to_string()),
            _ => (
                format!("(uint{}_t){name} & {:#x}u", holder(bits), (1u64 << bits) - 1),
                holder(bits).to_string(),
            ),
        };
        self.arguments.push(value.clone());
        self.arguments.extend((1..width).map(|_| format!("Opaque{suffix}({value})")));
    }

    /// Without `spare`, all the lanes use the caller's memory.
    fn memory(&mut self, passed: &Passed, size: &str, width: u64, spare: Option<&str>, is_input: bool) {
        let (name, is_output) = (&passed.name, passed.parameter.mode.is_mutable());
        let own = format!("({}uint8_t *){name}", if is_output { "" } else { "const " });
        let mut places = vec![own.clone()];
        for lane in 1..width {
            let place = spare.map_or(own.clone(), |spare| match lane {
                1 => spare.to_owned(),
                _ => format!("{spare} + {} * {size}", lane - 1),
            });
            if spare.is_some() && is_input {
                self.before.push(format!("Spread({place}, {name}, {size});"));
            }
            places.push(place);
        }
        self.arguments.push(own);
        self.arguments.extend(places[1..].iter().map(|place| format!("OpaquePointer({place})")));
        let Some(spare) = spare.filter(|_| is_output) else { return };
        // With the first lane's own pointer, a fault in it would have the wrong place written and then found right.
        let output = format!("Output{}", self.arguments.len());
        self.before.push(format!("uint8_t *{output} = OpaquePointer({name});"));
        places[0] = output;
        let (lanes, mut settle) = (format!("{}, {spare}, {size}, {width}", places[0]), Lines::default());
        for place in &places {
            each_float(&mut settle, place, size, innermost(&passed.parameter.ty), 0);
        }
        settle.push(format!("TRY(Repair({lanes}));"));
        self.after.nest(&format!("if (Disagree({lanes}))"), settle);
    }
}

/// Lanes may rightly differ in the bits of a NaN, so each NaN among `size` bytes of elements becomes the same.
fn each_float(lines: &mut Lines, start: &str, size: &str, element: &Type, depth: u32) {
    let (at, mut body) = (format!("{start} + At{depth}"), Lines::default());
    let stride = if *element == Type::Complex { 4 } else { element.size() };
    match element {
        Type::F32 | Type::F64 | Type::Complex => body.push(format!("SettleNan{}({at});", 8 * stride)),
        Type::Record(record) => {
            for member in record.members.iter().filter(|member| member.ty.size() > 0) {
                let (start, size) = (format!("{at} + {}", member.offset), member.ty.size().to_string());
                each_float(&mut body, &start, &size, innermost(&member.ty), depth + 1);
            }
        }
        _ => {}
    }
    if !body.0.is_empty() {
        lines.nest(&format!("for (size_t At{depth} = 0; At{depth} < {size}; At{depth} += {stride})"), body);
    }
}
