//! Calls of the program's own functions.

use super::lowerer::Lowerer;
use super::places::Location;
use crate::ir::{Builder, Type, Value};
use crate::sema::tree::{Argument, InstanceId};

impl<'a> Lowerer<'a> {
    pub(super) fn call_instance(
        &mut self,
        callee: InstanceId,
        arguments: &'a [Argument],
        into: Option<Value>,
    ) -> Option<Value> {
        let (signature, call) = (&self.instances[callee.0].signature, self.span);
        // Value arguments are evaluated and copied before anything is borrowed.
        let values = arguments.iter().map(|argument| match argument {
            Argument::Value(value) => Some(self.operand(value, call)),
            Argument::Reference(_) => None,
        });
        let values: Vec<Option<Value>> = values.collect();
        let (mut passed, mut written_back) = (Vec::new(), Vec::new());
        for ((argument, value), parameter) in arguments.iter().zip(values).zip(&signature.parameters) {
            let Argument::Reference(place) = argument else {
                passed.extend(value);
                continue;
            };
            let location =
                if parameter.mode.is_mutable() { self.locate_to_write(place) } else { self.locate(place) };
            match location {
                _ if parameter.mode.is_slice() => {
                    passed.extend(<[Value; 2]>::from(self.extent(location, &place.ty)))
                }
                Location::Memory(pointer) => passed.push(pointer),
                // What has no address is lent as a copy. No other reference can see the difference.
                _ => {
                    let (copy, value) = (self.temporary(&place.ty), self.read(location, &place.ty));
                    self.store(copy, value);
                    passed.push(copy);
                    written_back.extend(parameter.mode.is_mutable().then_some((location, copy, &place.ty)));
                }
            }
        }
        passed.extend(into);
        let (function, result) =
            (self.unit.function(callee), Type::of(&signature.result, &mut self.unit.fields));
        let result = self.call(function, &passed, result.as_slice()).pop();
        for (location, copy, ty) in written_back {
            let value = self.read(Location::Memory(copy), ty);
            self.overwrite(location, value, ty);
        }
        result
    }
}
