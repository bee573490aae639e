//! Typed tree to IR.
//!
//! A scalar that is never written is an SSA value. Every other variable has a slot, which the optimiser takes
//! out of memory where it can. Arrays and records are built in place, and copied only where a later write
//! could be seen. Code after a jump goes to a block that nothing reaches.

mod builtins;
mod calls;
mod casts;
mod control;
mod expressions;
mod interpreter;
mod loops;
mod lowerer;
mod memory;
mod operators;
mod places;
mod regroup;

use std::sync::Arc;

use rustc_hash::FxHashMap;

pub(crate) use interpreter::Interpreter;

use crate::data::{self, Field};
use crate::diagnostics::Span;
use crate::ir::{self, Data, DataId, FunctionId};
use crate::sema::Entry;
use crate::sema::tree::{Instance, InstanceId};
use lowerer::Lowerer;

/// A kernel or a test, with all that it reaches.
pub(crate) fn module(instances: &[Instance], entry: &Entry) -> ir::Module {
    let mut unit = Unit::default();
    let id = unit.function(entry.instance);
    unit.complete(instances);
    let signature = instances[entry.instance.0].signature.clone();
    ir::Module {
        functions: unit.functions,
        data: unit.data,
        fields: unit.fields,
        entry: id,
        signature,
        assignments: unit.assignments,
    }
}

/// What the functions of one module share.
#[derive(Default)]
struct Unit {
    functions: Vec<ir::Function>,
    data: Vec<Data>,
    fields: Vec<Arc<Field>>,
    assignments: Vec<(Span, String)>,
    /// The instance of each function, those that are still to be lowered too.
    sources: Vec<InstanceId>,
    function_ids: FxHashMap<InstanceId, FunctionId>,
    /// By the address of the value, which `data` keeps alive, so that a large table is not hashed at each use.
    data_ids: FxHashMap<usize, DataId>,
    data_names: FxHashMap<String, u32>,
    tables: FxHashMap<Arc<data::Value>, Arc<ir::Table>>,
}

impl Unit {
    fn function(&mut self, instance: InstanceId) -> FunctionId {
        *self.function_ids.entry(instance).or_insert_with(|| {
            self.sources.push(instance);
            (self.sources.len() - 1).into()
        })
    }

    /// Lowers every function that has been asked for.
    fn complete(&mut self, instances: &[Instance]) {
        while let Some(&InstanceId(next)) = self.sources.get(self.functions.len()) {
            let function = Lowerer::instance(self, instances, &instances[next]);
            self.functions.push(function);
        }
    }

    fn table(&mut self, value: &Arc<data::Value>) -> Arc<ir::Table> {
        self.tables.entry(value.clone()).or_insert_with(|| Arc::new(builtins::look_up_table(value))).clone()
    }

    fn data(&mut self, value: &Arc<data::Value>, name: &str) -> DataId {
        *self.data_ids.entry(Arc::as_ptr(value).addr()).or_insert_with(|| {
            let uses = self.data_names.entry(name.to_owned()).and_modify(|uses| *uses += 1).or_insert(1);
            let name = if *uses == 1 { name.to_owned() } else { format!("{name}.{uses}") };
            self.data.push(Data { name, value: value.clone() });
            (self.data.len() - 1).into()
        })
    }
}
