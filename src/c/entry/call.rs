//! The part of the entry that touches the data. It tests field elements and calls the kernel; and under `protect` it
//! gives each lane a copy of the arguments, and compares the outputs.

use super::Entry;
use crate::c::interface::{Interface, Passed, Passing, innermost};
use crate::c::print::{Callee, Lines, Unit, has_padding, holder};
use crate::data::Type;
use crate::ir;

pub struct Call<'c, 'a> {
    entry: &'c Entry<'c>,
    callees: &'c [Callee],
    unit: &'c mut Unit<'a>,
    /// These are joined in this order, with the kernel's call after `before`.
    before: Lines,
    input_checks: Lines,
    after: Lines,
    field_checks: Lines,
    arguments: Vec<String>,
}

/// How one lane reads a member of the arguments.
fn given(lane: u64) -> String {
    if lane == 0 { "Given->".into() } else { format!("Given{lane}->") }
}

impl<'c, 'a> Call<'c, 'a> {
    pub fn print(
        entry: &'c Entry<'c>,
        interface: &Interface,
        callees: &'c [Callee],
        unit: &'c mut Unit<'a>,
    ) -> String {
        let (before, input_checks, after, field_checks, arguments) = Default::default();
        let mut call = Call { entry, callees, unit, before, input_checks, after, field_checks, arguments };
        for (position, (passed, &[lanes, of_length])) in interface.passed.iter().zip(&entry.lanes).enumerate()
        {
            if position + 1 < entry.lanes.len() {
                call.check_fields(passed);
            }
            match &passed.passing {
                Passing::Omitted => (0..lanes).for_each(|_| call.arguments.push("(uint8_t[1]){0}".into())),
                Passing::Value => call.scalar(&passed.name, &passed.parameter.ty, lanes),
                Passing::Pointer => call.memory(position, passed),
                Passing::Slice(length) => {
                    call.memory(position, passed);
                    call.scalar(length, &Type::Word(32), of_length);
                }
            }
        }
        call.finish()
    }

    fn finish(mut self) -> String {
        let (entry, helpers, mut body) = (self.entry, self.unit.helpers, Lines::default());
        if entry.has_secrets {
            body.push(format!("{}(Deepest);", helpers.name("NoteDepth")));
            self.arguments.push("Deepest".into());
        }
        body.0.append(&mut self.before.0);
        if !self.field_checks.0.is_empty() {
            body.push("uint32_t InField = 1;");
            body.0.append(&mut self.field_checks.0);
            if self.unit.traps.is_some() {
                body.push("REVEAL(&InField, sizeof InField);");
            }
            body.push(format!("if (!{}(InField)) return CDSL_OUT_OF_FIELD;", helpers.name("Hide32")));
        }
        let run = |callee: &Callee| {
            let call = format!("{}({})", callee.name, self.arguments.join(", "));
            if callee.can_trap { format!("{}({call});", helpers.name("TRY")) } else { format!("{call};") }
        };
        if let Some((features, fast)) = entry.features.zip(self.callees.get(1)) {
            body.push("#if CDSL_FAST");
            body.push(format!("if ({}({features})) {}", helpers.name("HasFeatures"), run(fast)));
            body.push("else");
            body.push("#endif");
        }
        body.push(run(&self.callees[0]));
        body.0.extend(self.input_checks.0.into_iter().chain(self.after.0));
        body.push("return CDSL_OK;");
        let (mut views, text) = (Lines::default(), body.to_string());
        let ty = entry.name("Arguments");
        views.push(if text.contains("Given") {
            format!("const {ty} *Given = Untyped;")
        } else {
            "(void)Untyped;".into()
        });
        for lane in (1..entry.redundancy.map_or(1, |redundancy| redundancy.lanes.into()))
            .filter(|&lane| text.contains(&given(lane)))
        {
            views.push(format!(
                "const {ty} *Given{lane} = (const void *){}(Given + {lane});",
                helpers.name("OpaquePointer")
            ));
        }
        body.0.splice(..0, views.0);
        // Arithmetic must not move past a change of the mode of floats.
        let class = if entry.has_secrets || entry.has_floats { "APART" } else { "static" };
        let deepest = if entry.has_secrets { ", uintptr_t *Deepest" } else { "" };
        let mut whole = Lines::default();
        whole.brace(
            &format!("{class} cdsl_status {}(const void *Untyped{deepest})", entry.name("Call")),
            body,
        );
        whole.to_string()
    }

    /// An output that the kernel never reads may hold anything.
    fn check_fields(&mut self, passed: &Passed) {
        let start = match passed.passing {
            Passing::Value => format!("(const uint8_t *)&Given->{}", passed.name),
            _ if passed.is_in_memory() && self.callees[0].reads[self.arguments.len()] => {
                format!("Given->{}", passed.name)
            }
            _ => return,
        };
        let helpers = self.unit.helpers;
        each_scalar(
            &mut self.field_checks,
            &start,
            &passed.size("Given->"),
            &passed.parameter.ty,
            0,
            &|ty, at| {
                let Type::Field(field) = ty else { return None };
                let (bits, order) = (8 * ty.size() as u32, field.order());
                let (loaded, compared) = match bits {
                    ..=64 => (bits.to_string(), holder(bits).to_string()),
                    _ => (format!("Limbs{}", bits / 64), format!("Limbs{}", bits / 64)),
                };
                let greatest = helpers.constant(&(order - 1u8), ir::Type::word(bits));
                let [less, load] =
                    [format!("Less{compared}"), format!("Load{loaded}")].map(|name| helpers.name(name));
                Some(format!("InField &= {less}({greatest}, {load}({at})) ^ 1;"))
            },
        );
    }

    fn scalar(&mut self, name: &str, ty: &Type, lanes: u64) {
        let bits = ty.bits().expect("it is a scalar");
        self.arguments.extend((0..lanes).map(|lane| {
            let (value, holder) = (format!("{}{name}", given(lane)), holder(bits));
            let (value, suffix) = match ty {
                Type::F32 | Type::F64 => (value, format!("Real{bits}")),
                _ if bits == holder => (format!("(uint{bits}_t){value}"), bits.to_string()),
                _ => (format!("(uint{holder}_t){value} & {:#x}u", (1u64 << bits) - 1), holder.to_string()),
            };
            if lane > 0 || self.entry.has_secrets {
                format!("{}({value})", self.unit.helpers.name(format!("Opaque{suffix}")))
            } else {
                value
            }
        }));
    }

    fn memory(&mut self, position: usize, passed: &Passed) {
        let (entry, helpers, name, ty) = (self.entry, self.unit.helpers, &passed.name, &passed.parameter.ty);
        let (lanes, copies, size) =
            (entry.lanes[position][0], entry.copies(position), passed.size("Given->"));
        let (callers, is_result) = (format!("Given->{name}"), position + 1 == entry.lanes.len());
        // With the first lane's own pointer, a fault in it would have the wrong place written and then found right.
        let (witness, witnessed_size) =
            (format!("{}{name}", given(lanes.min(2) - 1)), passed.size(&given(lanes.min(2) - 1)));
        let mut first = callers.clone();
        if entry.is_stored_last(position, passed) {
            first = "Result".into();
            self.unit.stack.declare(&mut self.before, &entry.name("Call"), &first, ty.size());
            self.after.push(format!("COPY({callers}, {first}, {size});"));
            if entry.redundancy.is_some() && copies == 0 && lanes > 1 {
                self.after.push(format!(
                    "if ({}({witness}, {first}, {size}, 2)) return CDSL_FAULT_DETECTED;",
                    helpers.name("Disagree")
                ));
            }
        }
        if is_result && has_padding(ty) {
            self.before.push(format!("FILL({first}, 0, {size});"));
        }
        let spare = match (&passed.spare, &passed.passing) {
            _ if copies == 0 => None,
            (Some((spare, _)), _) => Some(format!("Given1->{spare}")),
            (None, Passing::Slice(_)) => {
                // It has no size at which copies could be kept, so it is tested for being the same at the end.
                let [checksum, differ] = ["Checksum", "Differ64"].map(|name| helpers.name(name));
                self.before.push(format!("uint64_t Sum{position} = {checksum}({callers}, {size});"));
                self.input_checks.push(format!(
                    "if ({differ}(Sum{position}, {checksum}({witness}, {witnessed_size}))) return CDSL_FAULT_DETECTED;"
                ));
                None
            }
            (None, _) => {
                let spare = format!("Copies{position}");
                self.unit.stack.declare(&mut self.before, &entry.name("Call"), &spare, copies * ty.size());
                Some(spare)
            }
        };
        self.arguments.push(first.clone());
        let mut places = vec![witness];
        for lane in 1..lanes {
            let own = if first == callers { format!("{}{name}", given(lane)) } else { first.clone() };
            let place = match &spare {
                Some(spare) if lane == 1 => spare.clone(),
                Some(spare) => format!("{spare} + {} * {witnessed_size}", lane - 1),
                None => own.clone(),
            };
            if spare.is_some() && (!is_result || has_padding(ty)) {
                self.before.push(format!("{}({place}, {own}, {witnessed_size});", helpers.name("Spread")));
            }
            self.arguments.push(format!("{}({place})", helpers.name("OpaquePointer")));
            places.push(place);
        }
        if let Some(spare) = spare.filter(|_| passed.parameter.mode.is_mutable()) {
            self.compare(&places, &spare, &witnessed_size, ty);
        }
    }

    /// `places` has each lane's copy of an output. All but the first are in `spare`.
    fn compare(&mut self, places: &[String], spare: &str, size: &str, ty: &Type) {
        let (lanes, mut mend) =
            (format!("{}, {spare}, {size}, {}", places[0], places.len()), Lines::default());
        let helpers = self.unit.helpers;
        // Whether a secret is a NaN must not decide the branch.
        let settle = if self.entry.has_secrets { &mut self.after } else { &mut mend };
        for place in places {
            each_scalar(settle, place, size, ty, 0, &|ty, at| match ty {
                Type::F32 | Type::F64 => {
                    Some(format!("{}({at});", helpers.name(format!("SettleNan{}", 8 * ty.size()))))
                }
                Type::Complex => Some(format!("{0}({at}), {0}({at} + 4);", helpers.name("SettleNan32"))),
                _ => None,
            });
        }
        mend.push(format!("{}({}({lanes}));", helpers.name("TRY"), helpers.name("Repair")));
        self.after.nest(&format!("if ({}({lanes}))", helpers.name("Disagree")), mend);
    }
}

/// Adds the statement that `visit` gives for a scalar's type and address, for each scalar among `size` bytes of `ty`.
fn each_scalar(
    lines: &mut Lines,
    start: &str,
    size: &str,
    ty: &Type,
    depth: u32,
    visit: &dyn Fn(&Type, &str) -> Option<String>,
) {
    let (element, at, mut body) = (innermost(ty), format!("{start} + At{depth}"), Lines::default());
    if let Type::Record(record) = element {
        for member in record.members.iter().filter(|member| member.ty.size() > 0) {
            let (start, size) = (format!("{at} + {}", member.offset), member.ty.size().to_string());
            each_scalar(&mut body, &start, &size, &member.ty, depth + 1, visit);
        }
    } else if let Some(statement) = visit(element, &at) {
        body.push(statement);
    }
    if !body.0.is_empty() {
        let stride = element.size();
        lines.nest(&format!("for (size_t At{depth} = 0; At{depth} < {size}; At{depth} += {stride})"), body);
    }
}
