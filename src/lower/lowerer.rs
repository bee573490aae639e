//! The state of one function while it is lowered: its parameters, its variables and its current block.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::control::OpenLoop;
use super::places::Location;
use crate::data::{self, Field, Mode, TrapKind};
use crate::diagnostics::Span;
use crate::ir::{
    self, BlockId, Builder, Checkpoint, Data, DataId, Edge, Exit, Function, FunctionId, Inlining, Op,
    Protection, Type, Value,
};
use crate::sema::tree::{Expr, Inline, Instance, InstanceId, Local, LocalId, Protect, ProtectCheck};

/// What the functions of one module share.
#[derive(Default)]
pub(super) struct Unit {
    pub(super) functions: Vec<ir::Function>,
    pub(super) data: Vec<Data>,
    pub(super) fields: Vec<Arc<Field>>,
    pub(super) assignments: Vec<(Span, String)>,
    pub(super) messages: Vec<(Span, String)>,
    /// Whether `dbg` prints.
    pub(super) shows: bool,
    /// The instance of each function, those that are still to be lowered too.
    pub(super) sources: Vec<InstanceId>,
    pub(super) function_ids: FxHashMap<InstanceId, FunctionId>,
    /// By the address of the value, which `data` keeps alive, so that a large table is not hashed at each use.
    pub(super) data_ids: FxHashMap<usize, DataId>,
    pub(super) data_names: FxHashMap<String, u32>,
    pub(super) tables: FxHashMap<Arc<data::Value>, Arc<ir::Table>>,
}

impl Unit {
    pub(super) fn function(&mut self, instance: InstanceId) -> FunctionId {
        *self.function_ids.entry(instance).or_insert_with(|| {
            self.sources.push(instance);
            (self.sources.len() - 1).into()
        })
    }

    /// Lowers every function that has been asked for.
    pub(super) fn complete(&mut self, instances: &[Instance]) {
        while let Some(&InstanceId(next)) = self.sources.get(self.functions.len()) {
            let function = Lowerer::instance(self, instances, &instances[next]);
            self.functions.push(function);
        }
    }

    pub(super) fn table(&mut self, value: &Arc<data::Value>) -> Arc<ir::Table> {
        self.tables
            .entry(value.clone())
            .or_insert_with(|| Arc::new(super::builtins::look_up_table(value)))
            .clone()
    }

    pub(super) fn data(&mut self, value: &Arc<data::Value>, name: &str) -> DataId {
        *self.data_ids.entry(Arc::as_ptr(value).addr()).or_insert_with(|| {
            let uses = self.data_names.entry(name.to_owned()).and_modify(|uses| *uses += 1).or_insert(1);
            let name = if *uses == 1 { name.to_owned() } else { format!("{name}.{uses}") };
            self.data.push(Data { name, value: value.clone() });
            (self.data.len() - 1).into()
        })
    }
}

pub(super) struct Lowerer<'a> {
    pub(super) unit: &'a mut Unit,
    pub(super) instances: &'a [Instance],
    pub(super) locals: &'a [Local],
    pub(super) homes: FxHashMap<LocalId, Location>,
    pub(super) loops: Vec<OpenLoop<'a>>,
    pub(super) block: BlockId,
    pub(super) span: Span,
    function: Function,
    /// Where a result that is no scalar goes.
    result: Option<Value>,
}

/// Whether a value of this type is held behind a pointer. The others are scalars and unit.
pub(super) fn is_in_memory(ty: &data::Type) -> bool {
    ty.bits().is_none() && !ty.is_unit()
}

impl<'a> Lowerer<'a> {
    fn new(unit: &'a mut Unit, instances: &'a [Instance], locals: &'a [Local], span: Span) -> Self {
        let mut function = Function { span, ..Function::default() };
        let (block, homes, loops) = (function.add_block(), FxHashMap::default(), Vec::new());
        Lowerer { unit, instances, locals, homes, loops, block, span, function, result: None }
    }

    pub(super) fn instance(
        unit: &'a mut Unit,
        instances: &'a [Instance],
        instance: &'a Instance,
    ) -> Function {
        let mut this = Lowerer::new(unit, instances, &instance.locals, instance.span);
        this.function.name = instance.signature.name.clone();
        this.function.is_test = instance.is_test;
        this.function.is_verdict = instance.is_verdict;
        this.function.inlining = match instance.inline {
            None => Inlining::Automatic,
            Some(Inline::Always) => Inlining::Always,
            Some(Inline::Never) => Inlining::Never,
        };
        if let Some(protect) = &instance.protect {
            this.protection(protect).whole = true;
        }
        (0..instance.signature.parameters.len()).for_each(|position| this.parameter(LocalId(position)));
        this.finish(instance.body.as_ref().expect("only code without errors is lowered"))
    }

    /// A function that takes nothing and gives the value of `expr`.
    pub(super) fn expression(
        unit: &'a mut Unit,
        instances: &'a [Instance],
        locals: &'a [Local],
        expr: &'a Expr,
    ) -> Function {
        Lowerer::new(unit, instances, locals, expr.span).finish(expr)
    }

    fn finish(mut self, body: &'a Expr) -> Function {
        self.function.results.extend(Type::of(&body.ty, &mut self.unit.fields));
        self.result = is_in_memory(&body.ty).then(|| self.add_pointer(body.ty.size()));
        self.return_value(body);
        self.function
    }

    pub(super) fn return_value(&mut self, value: &'a Expr) {
        let result = self.produce(value, self.result);
        self.exit(Exit::Return(result.into_iter().collect()));
    }

    fn add_parameter(&mut self, ty: Type) -> Value {
        self.function.add_parameter(Function::ENTRY, ty, self.span)
    }

    fn add_pointer(&mut self, bytes: u64) -> Value {
        self.function.sizes.push((self.function.parameters().len(), bytes));
        self.add_parameter(Type::POINTER)
    }

    fn parameter(&mut self, id: LocalId) {
        let (local, position) = (&self.locals[id.0], self.function.parameters().len());
        self.function.secret_parameters.extend(local.secret.map(|_| position));
        self.function.lengths.extend(local.mode.is_slice().then_some(position + 1));
        if let Some(protect) = &local.protect {
            self.protection(protect).parameters.push(position);
        }
        let scalar = Type::of(&local.ty, &mut self.unit.fields).filter(|_| local.mode == Mode::Value);
        let passed = match scalar {
            Some(ty) => self.add_parameter(ty),
            None => self.add_pointer(local.ty.size()),
        };
        self.name(passed, local);
        let home = match local.mode {
            Mode::Value => return self.bind(id, passed),
            Mode::Reference { .. } => Location::Memory(passed),
            Mode::Slice { .. } => Location::Slice(passed, self.add_parameter(Type::INDEX)),
        };
        self.homes.insert(id, home);
    }

    /// Starts a variable as a scalar, or as a value in memory that stays as it is while the variable lives.
    pub(super) fn bind(&mut self, id: LocalId, operand: Value) {
        let local = &self.locals[id.0];
        if self.function[operand].op == Op::Parameter {
            self.name(operand, local);
        }
        if local.is_written() {
            let slot = self.variable_slot(id);
            self.put(slot, operand, &local.ty);
        } else {
            self.homes.insert(id, Location::of(operand, &local.ty));
        }
    }

    pub(super) fn variable_slot(&mut self, id: LocalId) -> Value {
        let local = &self.locals[id.0];
        let slot = self.function.add_slot(&local.name, local.ty.clone());
        if let Some(protect) = &local.protect {
            self.protection(protect).slots.push(slot);
        }
        let pointer = self.emit(Op::Slot(slot), &[], Type::POINTER);
        self.name(pointer, local);
        self.homes.insert(id, Location::Memory(pointer));
        pointer
    }

    /// A value that holds a variable stands where that is declared.
    fn name(&mut self, value: Value, local: &Local) {
        self.function[value].span = local.span;
        self.unit.assignments.push((local.span, local.name.clone()));
    }

    pub(super) fn temporary(&mut self, ty: &data::Type) -> Value {
        let slot = self.function.add_slot("temporary", ty.clone());
        self.emit(Op::Slot(slot), &[], Type::POINTER)
    }

    /// The function's request, with the options of this mark added.
    fn protection(&mut self, mark: &Protect) -> &mut Protection {
        let protection = self.function.protection.get_or_insert_default();
        (protection.span, protection.lanes) = (mark.span, protection.lanes.max(mark.lanes));
        if let Some(checks) = &mark.checks {
            protection.checkpoints.get_or_insert_default().extend(checks.iter().map(|check| match check {
                ProtectCheck::Branch => Checkpoint::Branch,
                ProtectCheck::Load => Checkpoint::Load,
                ProtectCheck::Store => Checkpoint::Store,
                ProtectCheck::Call => Checkpoint::Call,
            }));
        }
        protection
    }

    pub(super) fn scalar_type(&mut self, ty: &data::Type) -> Type {
        Type::of(ty, &mut self.unit.fields).expect("the checker allows only a scalar here")
    }

    pub(super) fn new_block(&mut self) -> BlockId {
        self.function.add_block()
    }

    /// Goes on in a new block if the condition holds, and otherwise goes to `otherwise`.
    pub(super) fn proceed_if(&mut self, condition: Value, otherwise: BlockId) {
        let next = self.new_block();
        self.exit(Exit::Branch(condition, [Edge::to(next), Edge::to(otherwise)]));
        self.block = next;
    }

    pub(super) fn trap_if(&mut self, condition: Value, kind: TrapKind) {
        if self.function.small_constant(condition) != Some(0) {
            self.emit(Op::TrapIf(kind), &[condition], Type::VOID);
        }
    }

    /// An operation whose result has the type of its argument.
    pub(super) fn unary(&mut self, op: Op, value: Value) -> Value {
        self.emit(op, &[value], self.ty(value))
    }

    /// Does `work` with its instructions attributed to `span`.
    pub(super) fn at<T>(&mut self, span: Span, work: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.span, span);
        let outcome = work(self);
        self.span = outer;
        outcome
    }
}

impl Builder for Lowerer<'_> {
    fn function(&self) -> &Function {
        &self.function
    }

    fn function_mut(&mut self) -> &mut Function {
        &mut self.function
    }

    fn position(&self) -> (BlockId, Span) {
        (self.block, self.span)
    }

    /// Folds what is cheap, so that constant bounds and offsets can be told from the others.
    fn emit(&mut self, op: Op, arguments: &[Value], ty: Type) -> Value {
        let constants: Option<Vec<_>> =
            arguments.iter().map(|&argument| self.function.constant(argument)).collect();
        let folded = constants
            .filter(|constants| {
                !constants.is_empty() && op.is_pure() && !matches!(op, Op::Inverse | Op::Power(_))
            })
            .and_then(|constants| {
                ir::evaluate(&op, &constants, self.ty(arguments[0]), ty, &self.unit.fields)
            });
        match folded {
            Some(raw) => self.append(Op::Constant(raw), &[], ty),
            None => self.append(op, arguments, ty),
        }
    }
}
