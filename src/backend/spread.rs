//! Spreads the trips of a loop over the clusters of a SIMD machine.
//!
//! A counted loop whose trips are independent becomes a function that all clusters run in lockstep, each
//! on its own share. A call of it lists the arguments of each cluster in turn. The loop itself stays behind
//! for the trips that are left over.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::diagnostics::Diagnostic;
use crate::ir::{
    BlockId, Builder, Comparison, Count, Edge, Exit, Flow, Function, FunctionId, Module, Op, TightLoop, Type,
    Value,
};
use crate::machine::{FileId, Machine};
use crate::opt::{self, Appender, Costs, Globals};

/// The body is repeated until it has this many stores, or twice as many loads, which lets pipelining hide
/// the latencies; but not beyond `LARGEST_BODY` instructions.
const STORES_A_TRIP: usize = 8;
const LARGEST_BODY: usize = 192;

/// How many clusters can run one instruction together: 1 unless all of them are alike and keep to themselves.
pub fn lanes(machine: &Machine) -> u32 {
    let count = machine.clusters.len();
    let is_uniform = machine.operation_ids().all(|id| machine[id].words == 1 && machine.runs_everywhere(id))
        && machine.units.iter().all(|unit| unit.pages == 0)
        && machine.files.iter().all(|file| file.is_local);
    if machine.simd && is_uniform && machine.call_depth > 0 { count as u32 } else { 1 }
}

/// Unrolls the loops that stay on their own too. Gives the functions that are to run in lockstep.
pub fn spread_loops(
    module: &mut Module,
    machine: &Machine,
    costs: &Costs,
) -> Result<FxHashSet<FunctionId>, Diagnostic> {
    let (globals, first, lanes) = (Globals::of(module), module.functions.len(), costs.lanes);
    for id in module.callees_first().into_iter().filter(|_| lanes > 1 || costs.batches) {
        let mut function = std::mem::take(&mut module.functions[id.index()]);
        opt::add_preheaders(&mut function);
        let (flow, uses, known) = (Flow::of(&function), function.use_counts(), module.functions.len());
        for candidate in flow.loops.iter().filter(|candidate| lanes > 1 && candidate.blocks.len() == 1) {
            let plan = flow.entrance(candidate).and_then(|preheader| {
                Plan::new(&function, candidate.header, preheader, &uses, machine, lanes)
            });
            if let Some(plan) = plan {
                let (mut shared, passed) = plan.lockstep_function(&function);
                opt::tidy(&mut shared, &globals);
                plan.call(&mut function, module.functions.len().into(), &passed);
                module.functions.push(shared);
            }
        }
        if module.functions.len() > known {
            opt::tidy(&mut function, &globals);
        }
        opt::unroll_unshared(&mut function, &globals, costs)?;
        module.functions[id.index()] = function;
    }
    Ok((first..module.functions.len()).map(FunctionId::from).collect())
}

struct Plan {
    tight: TightLoop,
    count: Count,
    preheader: BlockId,
    /// The stride of each of the loop's parameters.
    strides: Vec<u32>,
    lanes: u32,
    /// The trips that one cluster makes before it skips those of the others.
    copies: u32,
    /// Whether anything after the loop reads its values, so that it must make the last trip itself.
    is_read_after: bool,
}

impl Plan {
    fn new(
        function: &Function,
        block: BlockId,
        preheader: BlockId,
        uses: &[u32],
        machine: &Machine,
        lanes: u32,
    ) -> Option<Plan> {
        let tight = TightLoop::of(function, block)?;
        let (count, body) = (tight.count(function)?, &function[block].body);
        let strides = function[block]
            .parameters
            .iter()
            .map(|&parameter| tight.stride(parameter))
            .collect::<Option<_>>()?;
        let trips = count
            .known_trips(function, function[preheader].exit.edges()[0].arguments[count.counter])
            .unwrap_or(u32::MAX);
        // Clusters in lockstep cannot trap, call or branch on their own.
        let is_plain = |&value: &Value| {
            let (op, arguments) = function.parts(value);
            (!op.has_effect() || *op == Op::Store)
                && arguments.iter().chain([&value]).all(|&value| function[value].ty.field().is_none())
        };
        let operands = || body.iter().flat_map(|&value| function[value].arguments.iter().copied());
        let given = passed_for(function, operands().filter(|value| !tight.own.contains(value)).collect());
        let given_words: u32 =
            given.iter().map(|&value| function.bits(value).div_ceil(machine.word_bits)).sum();
        let [loads, stores] =
            [Op::Load, Op::Store].map(|op| body.iter().filter(|&&value| function[value].op == op).count());
        let fits = stores > 0 && trips >= 2 * lanes && given_words <= machine[FileId::DATA].registers / 2;
        if !fits || !body.iter().all(is_plain) || !tight.has_independent_trips(function, trips) {
            return None;
        }
        let mut copies = 1;
        while copies * stores.max(loads / 2) < STORES_A_TRIP
            && 2 * copies * body.len() <= LARGEST_BODY
            && 4 * copies as u32 * lanes <= trips
        {
            copies *= 2;
        }
        let inside = operands()
            .chain(function[block].exit.operands().iter().copied())
            .chain(tight.edges(function)[0].arguments.iter().copied());
        let inside = inside.filter(|value| tight.own.contains(value)).count();
        let is_read_after =
            tight.own.iter().map(|value| uses[value.index()] as usize).sum::<usize>() > inside;
        Some(Plan { tight, count, preheader, strides, lanes, copies: copies as u32, is_read_after })
    }

    /// It takes its number of rounds, the loop's parameters, and then the returned values of the caller.
    fn lockstep_function(&self, caller: &Function) -> (Function, Vec<Value>) {
        let original = &caller[self.tight.block];
        let mut function = Function {
            name: format!("{}_spread", caller.name),
            span: original.exit_span,
            ..Function::default()
        };
        let [entry, body, end] = [(); 3].map(|()| function.add_block());
        let [starts, carried] = [entry, body].map(|block| {
            (0..=self.strides.len())
                .map(|_| function.add_parameter(block, Type::INDEX, original.exit_span))
                .collect::<Vec<_>>()
        });
        let mut copier = Copier {
            caller,
            into: Appender { function: &mut function, block: entry, span: original.exit_span },
            copies: FxHashMap::default(),
            passed: Vec::new(),
        };
        for &argument in original
            .body
            .iter()
            .flat_map(|&value| &caller[value].arguments)
            .filter(|value| !self.tight.own.contains(value))
        {
            copier.outside(argument);
        }
        copier.into.jump(body, starts);
        copier.into.block = body;
        let advanced = |into: &mut Appender, trips: u32| -> Vec<Value> {
            carried[1..]
                .iter()
                .zip(&self.strides)
                .map(|(&value, stride)| into.binary_constant(Op::Add, value, stride.wrapping_mul(trips)))
                .collect()
        };
        for copy in 0..self.copies {
            copier.copies.extend(original.parameters.iter().copied().zip(advanced(&mut copier.into, copy)));
            original.body.iter().for_each(|&value| _ = copier.copy(value));
        }
        let Copier { mut into, passed, .. } = copier;
        let (left, zero) = (into.binary_constant(Op::Subtract, carried[0], 1u8), into.index(0));
        let arguments = [vec![left], advanced(&mut into, self.lanes * self.copies)].concat();
        let again = into.compare(Comparison::NotEqual, left, zero);
        into.exit(Exit::Branch(again, [Edge { target: body, arguments }, Edge::to(end)]));
        function[end].exit = Exit::Return(Vec::new());
        (function, passed)
    }

    /// Puts the call before the loop, which then starts at the first trip that is left.
    fn call(&self, function: &mut Function, callee: FunctionId, passed: &[Value]) {
        let (starts, way_out) = (
            function[self.preheader].exit.edges()[0].arguments.clone(),
            self.tight.edges(function)[1].clone(),
        );
        let [calling, rest] = [(); 2].map(|()| function.add_block());
        let mut code =
            Appender { span: function[self.tight.block].exit_span, function, block: self.preheader };
        let (later, zero) = (self.count.later_trips(&mut code, starts[self.count.counter]), code.index(0));
        let shared = code.binary_constant(Op::Add, later, u8::from(!self.is_read_after));
        let rounds = code.binary_constant(Op::Divide { signed: false }, shared, self.lanes * self.copies);
        let done = code.binary_constant(Op::Multiply, rounds, self.lanes * self.copies);
        let after = |code: &mut Appender, trips: Value| -> Vec<Value> {
            let moved = starts.iter().zip(&self.strides).map(|(&start, &stride)| {
                let distance = code.binary_constant(Op::Multiply, trips, stride);
                code.binary(Op::Add, start, distance)
            });
            moved.collect()
        };
        let any = code.compare(Comparison::NotEqual, rounds, zero);
        code.exit(Exit::Branch(any, [calling, rest].map(Edge::to)));

        code.block = calling;
        let mut arguments = Vec::new();
        for lane in 0..self.lanes {
            let skipped = code.index(lane * self.copies);
            arguments.extend([&[rounds], &after(&mut code, skipped)[..], passed].concat());
        }
        code.call(callee, &arguments, &[]);
        code.jump(rest, Vec::new());

        code.block = rest;
        let onward = Edge { target: self.tight.block, arguments: after(&mut code, done) };
        let is_left = code.compare(Comparison::LessOrEqual, done, later);
        code.exit(if self.is_read_after {
            Exit::Jump(onward)
        } else {
            Exit::Branch(is_left, [onward, way_out])
        });
    }
}

/// Whether a lockstep function makes an outer value for itself. Only whole objects are passed, so that two
/// pointer parameters never reach the same memory.
fn is_remade(op: &Op) -> bool {
    matches!(op, Op::Constant(_) | Op::Data(_) | Op::Offset)
}

/// What a lockstep function must be passed to have these values.
fn passed_for(function: &Function, mut wanted: Vec<Value>) -> FxHashSet<Value> {
    let mut passed = FxHashSet::default();
    while let Some(value) = wanted.pop() {
        match function.parts(value) {
            (op, arguments) if is_remade(op) => wanted.extend(arguments),
            _ => _ = passed.insert(value),
        }
    }
    passed
}

/// Copies instructions of one function into another.
struct Copier<'c> {
    caller: &'c Function,
    into: Appender<'c>,
    copies: FxHashMap<Value, Value>,
    passed: Vec<Value>,
}

impl Copier<'_> {
    fn copy(&mut self, value: Value) -> Value {
        let instruction = &self.caller[value];
        let arguments: Vec<Value> =
            instruction.arguments.iter().map(|&argument| self.outside(argument)).collect();
        self.into.span = instruction.span;
        let copy = self.into.emit(instruction.op.clone(), &arguments, instruction.ty);
        self.copies.insert(value, copy);
        copy
    }

    fn outside(&mut self, value: Value) -> Value {
        match (self.copies.get(&value), &self.caller[value].op) {
            (Some(&copy), _) => copy,
            (None, op) if is_remade(op) => self.copy(value),
            (None, _) => {
                let parameter =
                    self.into.function.add_parameter(Function::ENTRY, self.caller[value].ty, self.into.span);
                self.passed.push(value);
                *self.copies.entry(value).or_insert(parameter)
            }
        }
    }
}
