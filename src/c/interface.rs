//! What a caller sees: the kernel's prototype, its types and its statuses. `docs/c.md` states the promise.

use std::hash::Hasher;
use std::path::Path;
use std::sync::Arc;

use fnv::FnvHasher;

use super::names::{self, Scope};
use crate::data::{Enumeration, Mode, Parameter, Record, Signature, TrapKind, Type};
use crate::diagnostics::Sources;
use crate::ir::Module;

/// How each file that we write starts.
pub const HEADING: &str = "/* Made by cdsl from ";

const COMMON: &str = include_str!("common.h");
const COMMON_TYPES: [&str; 2] = ["cdsl_status", "cdsl_complex"];

/// A longer name of a tuple gives way to a hash.
const LONGEST_NAME: usize = 60;

pub struct Interface {
    pub symbol: String,
    pub signature: Signature,
    /// The parameters, and then the result.
    pub passed: Vec<Passed>,
    /// Whether a result of `false` is also a status.
    pub is_verdict: bool,
    file: String,
    prefix: String,
    scope: Scope,
    /// Each compound type with its name and its definition, after those that it holds.
    types: Vec<(Type, String, String)>,
}

pub struct Passed {
    pub parameter: Parameter,
    pub name: String,
    pub passing: Passing,
    /// The C type of the value, or of what is pointed to.
    pub ty: String,
    pub is_secret: bool,
    /// The name of the memory that the caller lends for a protected slice, and how many copies it holds.
    pub spare: Option<(String, u64)>,
}

#[derive(Clone, PartialEq, Eq)]
pub enum Passing {
    Value,
    Pointer,
    /// With the name of its length.
    Slice(String),
    /// It takes no memory.
    Omitted,
}

/// Whether C has a scalar type for it.
pub fn is_plain(ty: &Type) -> bool {
    ty.bits().is_some_and(|bits| bits <= 64) && *ty != Type::Complex
}

/// What an array of any depth is made of.
pub fn innermost(ty: &Type) -> &Type {
    if let Type::Array(element, _) = ty { innermost(element) } else { ty }
}

pub fn status(kind: TrapKind) -> &'static str {
    match kind {
        TrapKind::OutOfBounds => "CDSL_OUT_OF_BOUNDS",
        TrapKind::DivisionByZero => "CDSL_DIVISION_BY_ZERO",
        TrapKind::ZeroStep => "CDSL_ZERO_STEP",
        TrapKind::LengthMismatch => "CDSL_LENGTH_MISMATCH",
        TrapKind::Assertion => "CDSL_ASSERTION_FAILED",
        TrapKind::Unequal => "CDSL_VALUES_DIFFER",
        TrapKind::Fault => "CDSL_FAULT_DETECTED",
    }
}

/// A file's name without its folder, which must not change the output.
pub fn file_name(name: &str) -> &str {
    Path::new(name).file_name().and_then(|name| name.to_str()).unwrap_or(name)
}

fn hash(text: &str) -> u32 {
    let mut hasher = FnvHasher::default();
    hasher.write(text.as_bytes());
    hasher.finish() as u32
}

/// The brackets of an array, which is flat however deeply the source nests it.
fn extent(ty: &Type) -> String {
    if let Type::Array(..) = ty { format!("[{}]", ty.size() / innermost(ty).size()) } else { String::new() }
}

impl Interface {
    pub fn of(module: &Module, sources: &Sources) -> Interface {
        let file = file_name(sources.name(module.function(module.entry).span.file));
        let stem = file.strip_prefix("std::").or(file.strip_suffix(".cdsl")).unwrap_or_default();
        let (prefix, signature) = (names::spelled(&format!("cdsl_{stem}")), module.signature.clone());
        let mut symbol = names::spelled(&format!("{prefix}_{}", signature.name));
        if COMMON_TYPES.contains(&symbol.as_str()) {
            symbol.push('_');
        }
        let (passed, scope, types) = Default::default();
        let is_verdict = module.function(module.entry).is_verdict;
        let mut interface =
            Interface { symbol, signature, passed, is_verdict, file: file.to_owned(), prefix, scope, types };

        let result = Parameter {
            name: "result".into(),
            mode: Mode::Reference { mutable: true },
            ty: module.signature.result.clone(),
        };
        let mut position = 0;
        for parameter in module.signature.parameters.iter().cloned().chain([result]) {
            let name = interface.scope.local(&parameter.name);
            let is_secret = module.function(module.entry).secret_parameters.contains(&position);
            position += 1 + usize::from(parameter.mode.is_slice());
            let passing = match parameter.mode {
                Mode::Slice { .. } => Passing::Slice(interface.scope.local(&format!("{name}_length"))),
                _ if parameter.ty.size() == 0 => Passing::Omitted,
                Mode::Value if is_plain(&parameter.ty) => Passing::Value,
                _ => Passing::Pointer,
            };
            let ty = interface.type_name(&parameter.ty);
            interface.passed.push(Passed { parameter, name, passing, ty, is_secret, spare: None });
        }
        interface
    }

    /// A slice that is written has no size at which a kernel could keep copies of it.
    pub fn add_spare(&mut self, position: usize, copies: u64) {
        let passed = &mut self.passed[position];
        if passed.parameter.mode == (Mode::Slice { mutable: true }) {
            passed.spare = Some((self.scope.local(&format!("{}_spare", passed.name)), copies));
        }
    }

    pub fn prototype(&self) -> String {
        let declared =
            self.passed.iter().filter_map(|Passed { parameter, name, passing, ty, spare, .. }| {
                let constant = if parameter.mode.is_mutable() { "" } else { "const " };
                Some(match passing {
                    Passing::Omitted => return None,
                    Passing::Value => format!("{ty} {name}"),
                    Passing::Slice(length) => {
                        let spare =
                            spare.as_ref().map(|(spare, _)| format!(", {ty} *{spare}")).unwrap_or_default();
                        format!("{constant}{ty} *{name}, size_t {length}{spare}")
                    }
                    Passing::Pointer if matches!(parameter.ty, Type::Array(..)) => {
                        format!("{constant}{ty} {name}{}", extent(&parameter.ty))
                    }
                    Passing::Pointer => format!("{constant}{ty} *{name}"),
                })
            });
        let declared = declared.collect::<Vec<_>>().join(", ");
        format!("cdsl_status {}({})", self.symbol, if declared.is_empty() { "void" } else { &declared })
    }

    /// It needs no guard: all that it defines has its own.
    pub fn header(&self, stack_bytes: u64) -> String {
        let (file, Signature { name, parameters, result }) = (names::remark(&self.file), &self.signature);
        let types: String = self.types.iter().map(|(.., definition)| definition.as_str()).collect();
        let parameters = parameters.iter().map(Parameter::to_string).collect::<Vec<_>>().join(", ");
        let result = if result.is_unit() { String::new() } else { format!(" -> {result}") };
        let mut notes = vec![format!("Its local arrays take {stack_bytes} bytes of stack.")];
        notes.extend(self.is_verdict.then(|| "Its result is a verdict: `false` gives CDSL_REJECTED.".into()));
        let spares = self.passed.iter().filter_map(|passed| match (&passed.spare, &passed.passing) {
            (Some((spare, copies)), Passing::Slice(length)) => {
                Some(format!("`{spare}` is scratch memory for {copies} * {length} elements."))
            }
            _ => None,
        });
        let notes: String = notes.into_iter().chain(spares).map(|note| format!("/* {note} */\n")).collect();
        format!(
            "{HEADING}{file}. */\n\n{COMMON}\n{types}/* {} */\n{notes}CDSL_KERNEL {};\n",
            names::remark(&format!("fn {name}({parameters}){result}")),
            self.prototype()
        )
    }

    /// The C type of a value, or of the elements of an array. A compound one gets its definition.
    pub fn type_name(&mut self, ty: &Type) -> String {
        let ty = innermost(ty);
        if let Some((_, name, _)) = self.types.iter().find(|(known, ..)| known == ty) {
            return name.clone();
        }
        let bits = 8 * ty.size();
        let (name, members) = match ty {
            _ if bits == 0 => return "void".into(),
            Type::Bool => return "bool".into(),
            Type::F32 => return "float".into(),
            Type::F64 => return "double".into(),
            Type::Complex => return "cdsl_complex".into(),
            Type::Signed(_) => return format!("int{bits}_t"),
            Type::Record(record) => self.record(record),
            Type::Enum(enumeration) => return self.enumeration(ty, enumeration),
            _ if bits <= 64 => return format!("uint{bits}_t"),
            _ if *ty != Type::Word(bits as u32) => return self.type_name(&Type::Word(bits as u32)),
            _ => (format!("cdsl_u{bits}"), format!("    CDSL_ALIGNED(8) uint64_t limb[{}];\n", bits / 64)),
        };
        self.define(ty, name, &members, |name| format!("typedef struct {{\n{members}}} {name};\n"))
    }

    /// Gives the name that the type gets, which is `name` unless that is taken.
    fn define(
        &mut self,
        ty: &Type,
        name: String,
        contents: &str,
        text: impl FnOnce(&str) -> String,
    ) -> String {
        let is_taken = name == self.symbol
            || COMMON_TYPES.contains(&name.as_str())
            || self.types.iter().any(|(_, taken, _)| *taken == name);
        let name = if is_taken { format!("{name}_{:08x}", hash(&format!("{ty:?}"))) } else { name };
        // Two headers share a type only if they agree on it, and otherwise fail to compile together.
        let guard = format!("CDSL_DEFINED_{}_{:08x}", &name["cdsl_".len()..], hash(contents));
        let definition = format!("#ifndef {guard}\n#define {guard}\n{}#endif\n\n", text(&name));
        self.types.push((ty.clone(), name.clone(), definition));
        name
    }

    /// An integer and its constants, since C leaves the size of an `enum` to the compiler.
    fn enumeration(&mut self, ty: &Type, enumeration: &Enumeration) -> String {
        let (integer, name) = (self.type_name(enumeration.integer()), self.name_of(&enumeration.name));
        self.define(ty, name, &enumeration.body(str::to_owned), |name| {
            let constants = enumeration.variants().iter().map(|(variant, number)| {
                let number = if *number == i64::MIN { "INT64_MIN".to_owned() } else { number.to_string() };
                format!("#define {} (({name}){number})\n", names::spelled(&format!("{name}_{variant}")))
            });
            format!("typedef {integer} {name};\n{}", String::from_iter(constants))
        })
    }

    /// That of a struct or an enum. One of another module carries that module's name.
    fn name_of(&self, name: &str) -> String {
        let is_foreign = name.split('<').next().is_some_and(|bare| bare.contains("::"));
        shortened(&format!("{}_{name}", if is_foreign { "cdsl" } else { &self.prefix }))
    }

    /// Its name and its members.
    fn record(&mut self, record: &Arc<Record>) -> (String, String) {
        let (mut scope, mut members, mut end) = (Scope::default(), String::new(), 0);
        let whole = Type::Record(record.clone());
        for member in record.members.iter().filter(|member| member.ty.size() > 0) {
            // Some processors align 64 bits less strictly, and a member that takes no memory is left out.
            let natural = member.ty.alignment();
            let needed = match member.offset {
                0 => whole.alignment(),
                offset if offset == u64::next_multiple_of(end, natural) => natural,
                offset => 1 << offset.trailing_zeros().min(whole.alignment().ilog2()),
            };
            let is_implied = needed == natural && (natural < 8 || !is_plain(innermost(&member.ty)));
            let is_gapless = member.offset == 0 && record.members.iter().all(|other| other.ty.size() > 0);
            let aligned = match is_implied || is_gapless && natural < 8 {
                true => String::new(),
                false => format!("CDSL_ALIGNED({needed}) "),
            };
            let (ty, name) = (self.type_name(&member.ty), scope.local(&member.name));
            members += &format!("    {aligned}{ty} {name}{};\n", extent(&member.ty));
            end = member.offset + member.ty.size();
        }
        let name = record.name.as_ref().map(|name| self.name_of(name));
        (name.unwrap_or_else(|| shortened(&format!("cdsl_tuple_{whole}"))), members)
    }
}

fn shortened(name: &str) -> String {
    let name = names::spelled(name);
    if name.len() > LONGEST_NAME { format!("{}_{:08x}", &name[..LONGEST_NAME], hash(&name)) } else { name }
}
