//! Keeps in variables what a loop reads and writes at fixed places, such as a filter's state behind `&mut`. It is loaded
//! before the loop and stored after it; what a trap leaves in memory is unspecified.
//!
//! The accesses are turned to new slots, which promotion then removes.

use std::collections::BTreeMap;

use super::hoist::add_preheaders;
use crate::data;
use crate::ir::{Address, Appender, Builder, Edge, Flow, Function, Loop, Op, Type, Value};
use crate::opt::target::Target;

/// The accesses to one object.
#[derive(Default)]
struct Object {
    /// Each place with its type, whether the loop is sure to touch it, and its accesses.
    places: BTreeMap<Address, (Type, bool, Vec<Value>)>,
    is_written: bool,
    is_touched_elsewhere: bool,
}

pub fn keep_in_variables(function: &mut Function, target: &Target) -> bool {
    add_preheaders(function);
    let flow = Flow::of(function);
    let (homes, mut is_changed) = (function.homes(), vec![false; flow.loops.len()]);
    for (number, shape) in flow.loops.iter().enumerate().rev() {
        // A loop waits for those within it, whose loads and stores it may then take over.
        if !is_changed[number] {
            let is_outside =
                |value: Value| homes[value.index()].is_none_or(|home| !flow.contains(shape, home));
            let carried =
                function[shape.header].parameters.iter().map(|&value| target.words(function.bits(value)));
            let mut room = u64::from(2 * target.spare_registers).saturating_sub(carried.sum());
            for object in objects(function, shape, is_outside).into_values().filter(Object::can_be_kept) {
                let words: u64 = object.places.values().map(|place| target.words(place.0.bits())).sum();
                if words <= room {
                    keep(function, &flow, shape, object);
                    (room, is_changed[number]) = (room - words, true);
                }
            }
        }
        shape.parent.inspect(|&parent| is_changed[parent] |= is_changed[number]);
    }
    is_changed.contains(&true)
}

fn objects(function: &Function, shape: &Loop, is_outside: impl Fn(Value) -> bool) -> BTreeMap<Value, Object> {
    let mut objects = BTreeMap::<Value, Object>::new();
    for &block in &shape.blocks {
        // The start of the header runs whenever the loop is entered, until a check or a call may stop it.
        let mut is_certain = block == shape.header;
        for &value in &function[block].body {
            let (op, arguments) = function.parts(value);
            is_certain &= !matches!(op, Op::TrapIf(_) | Op::Call(_));
            if let Some((address, _)) = function.access(value).filter(|_| is_outside(arguments[0])) {
                let (object, ty) = (
                    objects.entry(address.root).or_default(),
                    function[*arguments.get(1).unwrap_or(&value)].ty,
                );
                let place = object.places.entry(address).or_insert((ty, is_certain, Vec::new()));
                place.2.push(value);
                object.is_touched_elsewhere |= place.0 != ty;
                object.is_written |= *op == Op::Store;
                continue;
            }
            for pointer in function.pointers_read(value).chain(function.pointers_written(value)) {
                objects.entry(function.root(pointer)).or_default().is_touched_elsewhere = true;
            }
        }
    }
    objects
}

impl Object {
    fn can_be_kept(&self) -> bool {
        let places = || self.places.iter().map(|(address, (ty, ..))| (address, ty.size()));
        let mut neighbours = places().zip(places().cycle().skip(1)).filter(|(a, b)| a != b);
        self.is_written
            && !self.is_touched_elsewhere
            && self.places.values().all(|place| place.1)
            && !neighbours.any(|((a, size), (b, other_size))| a.may_overlap(size, b, other_size))
    }
}

fn keep(function: &mut Function, flow: &Flow, shape: &Loop, object: Object) {
    let (preheader, mut written) = (flow.entrance(shape).expect("it has a preheader"), Vec::new());
    for (ty, _, accesses) in object.places.into_values() {
        let (pointer, span) = (function[accesses[0]].arguments[0], function[accesses[0]].span);
        let slot = function.add_slot("state", data::Type::Word(ty.bits()));
        let mut code = Appender { function, block: preheader, span };
        let (slot, first) = (code.emit(Op::Slot(slot), &[], Type::POINTER), code.load(pointer, ty));
        code.store(slot, first);
        accesses.iter().for_each(|&access| function[access].arguments[0] = slot);
        written.extend(
            accesses
                .iter()
                .any(|&access| function[access].op == Op::Store)
                .then_some((pointer, slot, ty, span)),
        );
    }
    for &block in &shape.blocks {
        for side in 0..function[block].exit.edges().len() {
            let edge = function[block].exit.edges()[side].clone();
            if !shape.blocks.contains(&edge.target) {
                let mut code =
                    Appender { block: function.add_block(), span: function[block].exit_span, function };
                code.function[block].exit.edges_mut()[side] = Edge::to(code.block);
                code.jump(edge.target, edge.arguments);
                for &(pointer, slot, ty, span) in &written {
                    code.span = span;
                    let last = code.load(slot, ty);
                    code.store(pointer, last);
                }
            }
        }
    }
}
