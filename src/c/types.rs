//! The C types of a file's kernels and tables, under names that no two share.

use std::hash::Hasher;
use std::sync::Arc;

use fnv::FnvHasher;

use super::interface::{extent, innermost, is_plain};
use super::names::{self, Scope};
use crate::data::{Enumeration, Record, Type};

const COMMON_TYPES: [&str; 2] = ["cdsl_status", "cdsl_complex"];

/// A longer name of a tuple gives way to a hash.
const LONGEST_NAME: usize = 60;

pub struct Types {
    prefix: String,
    /// Those of the kernels, which no type may have.
    pub symbols: Vec<String>,
    /// Each compound type with its name and its definition, after those that it holds.
    defined: Vec<(Type, String, String)>,
}

fn hash(text: &str) -> u32 {
    let mut hasher = FnvHasher::default();
    hasher.write(text.as_bytes());
    hasher.finish() as u32
}

impl Types {
    pub fn new<'k>(prefix: String, kernels: impl Iterator<Item = &'k str>) -> Types {
        let mut symbols = Vec::new();
        for kernel in kernels {
            let mut symbol = names::spelled(&format!("{prefix}_{kernel}"));
            while COMMON_TYPES.contains(&symbol.as_str()) || symbols.contains(&symbol) {
                symbol.push('_');
            }
            symbols.push(symbol);
        }
        Types { prefix, symbols, defined: Vec::new() }
    }

    pub fn definitions(&self) -> String {
        self.defined.iter().map(|(.., definition)| definition.as_str()).collect()
    }

    /// The C type of a value, or of the elements of an array. A compound one gets its definition.
    pub fn name(&mut self, ty: &Type) -> String {
        let ty = innermost(ty);
        if let Some((_, name, _)) = self.defined.iter().find(|(known, ..)| known == ty) {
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
            _ if *ty != Type::Word(bits as u32) => return self.name(&Type::Word(bits as u32)),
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
        let is_taken = self.symbols.contains(&name)
            || COMMON_TYPES.contains(&name.as_str())
            || self.defined.iter().any(|(_, taken, _)| *taken == name);
        let name = if is_taken { format!("{name}_{:08x}", hash(&format!("{ty:?}"))) } else { name };
        // Two headers share a type only if they agree on it, and otherwise fail to compile together.
        let guard = format!("CDSL_DEFINED_{}_{:08x}", &name["cdsl_".len()..], hash(contents));
        let definition = format!("#ifndef {guard}\n#define {guard}\n{}#endif\n\n", text(&name));
        self.defined.push((ty.clone(), name.clone(), definition));
        name
    }

    /// An integer and its constants, since C leaves the size of an `enum` to the compiler.
    fn enumeration(&mut self, ty: &Type, enumeration: &Enumeration) -> String {
        let (integer, name) = (self.name(enumeration.integer()), self.name_of(&enumeration.name));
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
            let (ty, name) = (self.name(&member.ty), scope.local(&member.name));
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
