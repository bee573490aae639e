//! A function's variables, and the statements of its blocks.

use dashu_int::UBig;
use fixedbitset::FixedBitSet;
use rustc_hash::{FxHashMap, FxHashSet};

use super::control::Nesting;
use super::text::{Lines, Text};
use super::{Convention, Unit, data, goes_by_pointer, origin, vectors};
use crate::c::helpers::Helpers;
use crate::c::interface::status;
use crate::c::names::Scope;
use crate::c::prepare::is_offset;
use crate::c::secrets::repeating_stores;
use crate::c::{Path, Trap};
use crate::data::TrapKind;
use crate::diagnostics::Span;
use crate::ir::{BlockId, Flow, Function, FunctionId, Op, Type, Value};
use crate::opt::possible_bits;

/// A longer expression gets a variable.
const LONGEST_EXPRESSION: usize = 64;

pub struct Printer<'p, 'a> {
    unit: &'p mut Unit<'a>,
    pub helpers: &'a Helpers,
    id: FunctionId,
    pub function: &'p Function,
    pub flow: &'p Flow,
    pub nesting: Nesting,
    pub possible: Vec<UBig>,
    pub scope: Scope,
    pub lines: Lines,
    uses: Vec<u32>,
    secrets: FixedBitSet,
    repeating_stores: FxHashSet<Value>,
    /// The values that are in vector registers.
    pub vectors: FxHashSet<Value>,
    names: FxHashMap<Value, String>,
    /// Expressions that are written where their one use is.
    waiting: FxHashMap<Value, Text>,
    /// The values that are used outside the loop that makes them, and so are declared first.
    outliving: FxHashSet<Value>,
    declarations: Lines,
    slots: Vec<String>,
    results: Vec<String>,
}

impl<'p, 'a> Printer<'p, 'a> {
    pub fn print(unit: &mut Unit<'a>, id: FunctionId, function: &Function) -> String {
        let flow = &Flow::of(function);
        let (lines, names, waiting, declarations, slots, results) = Default::default();
        let mut printer = Printer {
            nesting: Nesting::of(function, flow),
            possible: possible_bits(function, flow),
            scope: unit.scope.inner(),
            uses: function.use_counts(),
            secrets: unit.secrets.as_ref().map(|secrets| secrets.values(id, function)).unwrap_or_default(),
            repeating_stores: repeating_stores(function, flow).into_iter().collect(),
            vectors: if unit.path == Path::Fast { vectors::choose(function) } else { FxHashSet::default() },
            outliving: outliving(function, flow),
            helpers: unit.helpers,
            unit,
            id,
            function,
            flow,
            lines,
            names,
            waiting,
            declarations,
            slots,
            results,
        };
        let head = printer.head();
        printer.declare_slots();
        printer.body();
        printer.declarations.0.append(&mut printer.lines.0);
        let mut whole = Lines::default();
        whole.brace(&head, printer.declarations);
        whole.to_string()
    }

    fn convention(&self) -> &Convention {
        &self.unit.conventions[&self.id]
    }

    pub fn is_observed(&self) -> bool {
        self.unit.traps.is_some()
    }

    fn head(&mut self) -> String {
        let mut parameters = Vec::new();
        for &parameter in self.function.parameters() {
            let (ty, name) = (self.type_of(parameter), self.name(parameter));
            let is_alone = self.function[parameter].ty == Type::POINTER && !self.unit.shares_memory;
            if goes_by_pointer(self.function[parameter].ty) {
                parameters.push(format!("const {ty}*{name}"));
                self.names.insert(parameter, format!("(*{name})"));
            } else {
                parameters.push(format!("{ty}{}{name}", if is_alone { "restrict " } else { "" }));
            }
            if self.uses[parameter.index()] == 0 {
                self.lines.push(format!("(void){name};"));
            }
        }
        let &Convention { can_trap, returns_result, .. } = self.convention();
        let returns =
            self.function.blocks.iter().any(|block| matches!(block.exit, crate::ir::Exit::Return(_)));
        for &ty in self.function.results.iter().filter(|_| !returns_result) {
            let name = self.scope.local("result");
            parameters.push(format!("{} *{name}", self.helpers.type_name(ty)));
            if !returns {
                self.lines.push(format!("(void){name};"));
            }
            self.results.push(name);
        }
        let result = match can_trap {
            true => "cdsl_status".into(),
            false if returns_result => self.helpers.type_name(self.function.results[0]),
            false => "void".into(),
        };
        // One that the compiler could split or inline might have a frame that is not noted.
        let class = if self.unit.secrets.is_some() { "APART" } else { "static" };
        if self.unit.secrets.is_some() {
            parameters.push("uintptr_t *Deepest".into());
            self.lines.push(format!("{}(Deepest);", self.helpers.name("NoteDepth")));
        }
        let parameters = if parameters.is_empty() { "void".into() } else { parameters.join(", ") };
        let features = if self.unit.path == Path::Fast { self.features(self.unit.has_sha) } else { "" };
        format!("{class}{features} {result} {}({parameters})", self.convention().name)
    }

    fn declare_slots(&mut self) {
        for slot in &self.function.slots {
            let name = self.scope.local(&slot.name);
            let function = &self.unit.conventions[&self.id].name;
            self.unit.stack.declare(&mut self.declarations, function, &name, slot.ty.size());
            // Whole values are copied, and under `protect` compared.
            if data::has_padding(&slot.ty) {
                self.lines.push(format!("FILL({name}, 0, {});", slot.ty.size()));
            }
            self.slots.push(name);
        }
    }

    /// With the space or the star that comes before a name.
    pub fn type_of(&self, value: Value) -> String {
        match self.function[value].ty {
            Type::POINTER => {
                let root = origin(self.function, value);
                let is_written = matches!(self.function[root].op, Op::Slot(_)) || self.is_written(root);
                format!("{}uint8_t *", if is_written { "" } else { "const " })
            }
            _ if is_offset(self.function, value) => "size_t ".into(),
            ty if self.vectors.contains(&value) => self.vector_type(ty.bits()) + " ",
            ty => self.helpers.type_name(ty) + " ",
        }
    }

    /// The convention is that of one form of the function, and holds for all by position.
    fn is_written(&self, root: Value) -> bool {
        let position = self.function.parameters().iter().position(|&parameter| parameter == root);
        let plain = self.unit.module.function(self.id).parameters();
        position.is_some_and(|position| self.convention().written.contains(&plain[position]))
    }

    /// The variable of a value. That of a block's parameter is declared when it is first needed.
    pub fn name(&mut self, value: Value) -> String {
        if let Some(name) = self.names.get(&value) {
            return name.clone();
        }
        let name = self.scope.local(&self.source_name(value));
        let is_passed = self.function[value].op == Op::Parameter;
        if is_passed && !self.function.parameters().contains(&value) || self.outliving.contains(&value) {
            self.declarations.push(format!("{}{name};", self.type_of(value)));
        }
        self.names.insert(value, name.clone());
        name
    }

    /// A parameter that the source does not name is the length of a slice, or the place for the result.
    fn source_name(&self, value: Value) -> String {
        let named = |value: &Value| self.unit.variables.at(self.function[*value].span);
        let parameters = self.function.parameters();
        match (named(&value), parameters.iter().position(|&parameter| parameter == value)) {
            (Some(name), _) => name.to_owned(),
            (_, Some(_)) if self.function[value].ty == Type::POINTER => "result".to_owned(),
            (_, Some(at)) if let Some(slice) = parameters[..at].iter().rev().find_map(named) => {
                format!("{slice}_length")
            }
            _ => "t".to_owned(),
        }
    }

    /// A word that is in a vector comes as limbs.
    pub fn text(&mut self, value: Value) -> Text {
        let (text, width) = (self.held_text(value), self.function.bits(value));
        if self.vectors.contains(&value) {
            self.helpers.call(format!("LimbsOfVector{}_{width}", width / 64), &[text])
        } else {
            text
        }
    }

    pub fn held_text(&mut self, value: Value) -> Text {
        match &self.function[value].op {
            Op::Constant(raw) => self.helpers.constant(raw, self.function[value].ty),
            Op::Slot(slot) => Text::new(&self.slots[slot.index()]),
            Op::Data(data) => Text::new(self.unit.tables[data.index()].as_deref().expect("it is used"))
                .cast("const uint8_t *"),
            _ => self.waiting.remove(&value).unwrap_or_else(|| Text::new(self.name(value))),
        }
    }

    pub fn texts(&mut self, values: &[Value]) -> Vec<Text> {
        values.iter().map(|&value| self.text(value)).collect()
    }

    /// Like `text`, but it may be repeated, and asked for again.
    pub fn hold(&mut self, value: Value) -> Text {
        if let Some(text) = self.waiting.remove(&value) {
            self.assign(value, &text);
        }
        if self.vectors.contains(&value) { self.held_text(value) } else { self.text(value) }
    }

    fn assign(&mut self, value: Value, text: &Text) {
        let ty = if self.outliving.contains(&value) { String::new() } else { self.type_of(value) };
        let name = self.name(value);
        self.lines.push(format!("{ty}{name} = {text};"));
    }

    pub fn statements(&mut self, block: BlockId) {
        let (function, movable) = (self.function, self.movable(block));
        for (position, &value) in function[block].body.iter().enumerate() {
            match function.parts(value) {
                (Op::Store, &[pointer, stored]) if self.vectors.contains(&stored) => {
                    let (arguments, width) =
                        ([self.text(pointer), self.vector(stored)], function.bits(stored));
                    self.lines
                        .push(format!("{};", self.helpers.call(format!("StoreVector{width}"), &arguments)));
                }
                (Op::Store, &[pointer, stored]) => {
                    let pointer = self.text(pointer);
                    let store = self.store(pointer, stored, self.repeating_stores.contains(&value));
                    self.lines.push(store);
                }
                (Op::Copy(element), &[to, from, count]) => {
                    let name = if origin(function, to) == origin(function, from) { "MOVE" } else { "COPY" };
                    let arguments = [self.text(to), self.text(from), self.bytes(count, element.size())];
                    self.lines.push(format!("{};", self.helpers.call(name, &arguments)));
                }
                (Op::Fill, &[to, stored, count]) => self.fill(to, stored, count),
                (&Op::Call(callee), arguments) => {
                    self.call_function(callee, arguments, &function[block].body[position + 1..])
                }
                (Op::Result(_), _) => {}
                (&Op::TrapIf(kind), conditions) => {
                    let conditions = self.texts(conditions);
                    let trap = self.trap(kind, function[value].span, conditions.get(1), &[]);
                    self.lines.nest(&format!("if ({})", conditions[0]), trap);
                }
                _ => {
                    let is_secret = self.secrets.contains(value.index());
                    let text = match is_secret {
                        _ if self.vectors.contains(&value) => self.vector_expression(value),
                        true => self.oblivious(value),
                        false => self.expression(value),
                    };
                    let span = function[value].span;
                    let is_named =
                        self.unit.variables.at(span).is_some() && text.len() > LONGEST_EXPRESSION / 2;
                    if movable.contains(&value) && text.len() <= LONGEST_EXPRESSION && !is_named {
                        self.waiting.insert(value, text);
                    } else {
                        self.assign(value, &text);
                    }
                }
            }
        }
    }

    /// The values with one use, in their own block, that would be the same if they were computed there.
    fn movable(&self, block: BlockId) -> FxHashSet<Value> {
        let (function, mut movable, mut writes) = (self.function, FxHashSet::default(), 0);
        // How many writes to memory follow the place where a value is needed.
        let mut needed: FxHashMap<Value, u32> = function[block].exit.uses().map(|value| (value, 0)).collect();
        for &value in function[block].body.iter().rev() {
            writes += u32::from(function.pointers_written(value).next().is_some());
            let later = needed.get(&value).copied().filter(|&later| {
                self.uses[value.index()] == 1 && (function[value].op.is_pure() || later == writes)
            });
            movable.extend(later.map(|_| value));
            needed.extend(
                function[value].arguments.iter().map(|&argument| (argument, later.unwrap_or(writes))),
            );
        }
        movable
    }

    fn bytes(&mut self, count: Value, size: u64) -> Text {
        match self.function.small_constant(count) {
            Some(count) => Text::new((u64::from(count) * size).to_string()),
            None if size == 1 => self.text(count),
            None => Text::new(size.to_string()).infix("*", &self.text(count).cast("size_t")),
        }
    }

    fn store(&mut self, pointer: Text, stored: Value, repeats: bool) -> String {
        let (ty, mut text) = (self.function[stored].ty, self.text(stored));
        // The compiler would call `memset`, which may take another path for zeros.
        if repeats && ty.size() == 1 && self.secrets.contains(stored.index()) {
            text = self.helpers.call("Opaque32", &[text]);
        }
        let padded = if ty.bits() > 64 { format!("_{}", ty.size() / 8) } else { String::new() };
        format!("{};", self.helpers.call(format!("Store{}{padded}", Self::in_memory(ty)), &[pointer, text]))
    }

    fn fill(&mut self, to: Value, stored: Value, count: Value) {
        let size = self.function[stored].ty.size();
        if size == 1 && !self.secrets.contains(stored.index())
            || self.function.small_constant(stored) == Some(0)
        {
            let byte = if size == 1 { self.text(stored).cast("int") } else { Text::new("0") };
            let arguments = [self.text(to), byte, self.bytes(count, size.into())];
            return self.lines.push(format!("{};", self.helpers.call("FILL", &arguments)));
        }
        let [to, _, count] = [to, stored, count].map(|value| self.hold(value));
        let store = self.store(Text::new(format!("{to} + {size} * At")), stored, true);
        self.lines.push(format!("for (size_t At = 0; At < {count}; At++) {store}"));
    }

    fn argument(&mut self, value: Value) -> Text {
        match self.function[value].ty {
            ty if !goes_by_pointer(ty) => self.text(value),
            ty if self.vectors.contains(&value) => {
                Text::new(format!("({}[]){{{}}}", self.helpers.type_name(ty), self.text(value)))
            }
            _ => Text::new(format!("&{}", self.hold(value))),
        }
    }

    fn call_function(&mut self, callee: FunctionId, arguments: &[Value], after: &[Value]) {
        let (function, mut arguments) =
            (self.function, Vec::from_iter(arguments.iter().map(|&it| self.argument(it))));
        let results = after.iter().map_while(|&value| match function[value].op {
            Op::Result(position) => Some((position, value)),
            _ => None,
        });
        let results: FxHashMap<u32, Value> = results.collect();
        let Convention { name, can_trap, returns_result, .. } = &self.unit.conventions[&callee];
        let (name, can_trap) = (name.clone(), *can_trap);
        let deepest = self.unit.secrets.as_ref().map(|_| Text::new("Deepest"));
        if *returns_result && let Some(&result) = results.get(&0) {
            arguments.extend(deepest);
            return self.assign(result, &Text::call(name, &arguments));
        }
        let types = if *returns_result { &[][..] } else { &self.unit.module.function(callee).results };
        for (position, &ty) in (0..).zip(types) {
            let result = results.get(&position).copied();
            let name = match result {
                Some(result) => self.name(result),
                None => self.scope.local("unused"),
            };
            if result.is_none_or(|result| !self.outliving.contains(&result)) {
                self.lines.push(format!("{} {name};", self.helpers.type_name(ty)));
            }
            arguments.push(Text::new(format!("&{name}")));
        }
        arguments.extend(deepest);
        let call = Text::call(name, &arguments);
        self.lines.push(if can_trap {
            format!("{};", self.helpers.call("TRY", &[call]))
        } else {
            format!("{call};")
        });
    }

    /// Without `confirmed`, the trap is a lane's own, and so a fault.
    pub fn trap(&mut self, kind: TrapKind, span: Span, confirmed: Option<&Text>, shown: &[Value]) -> Lines {
        let (function, mut lines) = (self.function, Lines::default());
        if let Some(confirmed) = confirmed {
            lines.push(format!("if ({}) return {};", confirmed.negation(), status(TrapKind::Fault)));
        }
        if let Some(traps) = self.unit.traps.as_mut().filter(|_| kind != TrapKind::Fault) {
            lines.push(format!("Trapped({});", traps.len()));
            let mut types = Vec::new();
            for &pointer in shown {
                let Op::Slot(slot) = function[pointer].op else { continue };
                let ty = &function.slots[slot.index()].ty;
                lines.push(format!("Send({}, {});", self.slots[slot.index()], ty.size()));
                types.push(ty.clone());
            }
            traps.push(Trap { kind, span, shown: types });
        }
        lines.push(format!("return {};", status(kind)));
        lines
    }

    pub fn return_values(&mut self, values: &[Value], is_last: bool) {
        let (texts, &Convention { can_trap, returns_result, .. }) = (self.texts(values), self.convention());
        self.results
            .iter()
            .zip(&texts)
            .for_each(|(result, text)| self.lines.push(format!("*{result} = {text};")));
        match can_trap {
            true => self.lines.push("return CDSL_OK;"),
            false if returns_result => self.lines.push(format!("return {};", texts[0])),
            false if is_last => {}
            false => self.lines.push("return;"),
        }
    }

    /// Whether C wants the function to end in a `return`, even where control cannot get to.
    pub fn dead_end(&self) -> String {
        match self.convention() {
            Convention { can_trap: true, .. } => format!("return {};", status(TrapKind::Fault)),
            Convention { returns_result: true, .. } => {
                format!("return {};", self.helpers.constant(&UBig::ZERO, self.function.results[0]))
            }
            _ => "return;".into(),
        }
    }
}

fn outliving(function: &Function, flow: &Flow) -> FxHashSet<Value> {
    let (homes, mut outliving) = (function.homes(), FxHashSet::default());
    for &block in &flow.order {
        let arguments = function[block].body.iter().flat_map(|&value| &function[value].arguments).copied();
        outliving.extend(arguments.chain(function[block].exit.uses()).filter(|value| {
            let around = homes[value.index()].and_then(|home| flow.innermost(home));
            around.is_some_and(|around| !flow.contains(&flow.loops[around], block))
        }));
    }
    outliving
}
