//! Local arrays: how much of the stack they take, and which of them the user may move off it.

use rustc_hash::FxHashMap;

use super::helpers::Helpers;
use super::print::Lines;
use crate::ir::{FunctionId, Module};

/// What they may take unless the user says otherwise: three quarters of the smallest usual stack of a thread, musl's.
const USUAL_LIMIT: u64 = 96 << 10;

/// `CDSL_LARGE_ARRAYS` moves any that is larger, and the others too if they alone pass the limit.
const LARGEST_THAT_STAYS: u64 = 16 << 10;

pub struct Stack {
    /// The most that a kernel of the file needs.
    bytes: u64,
    bytes_that_stay: u64,
    largest_that_stays: u64,
    /// Those that move: the function, the name in it, and the size. Both forms of a function share them.
    large: Vec<(String, String, u64)>,
}

/// What one kernel needs.
pub struct Demand<'a> {
    /// Its function on each path.
    pub forms: Vec<(&'a Module, FunctionId)>,
    /// The sizes of the arrays that are made before that is called.
    pub of_entry: Vec<u64>,
}

impl Demand<'_> {
    /// The bytes of the arrays that exist at once, along the deepest chain of calls.
    pub fn bytes(&self) -> u64 {
        self.bytes_up_to(u64::MAX)
    }

    fn bytes_up_to(&self, largest: u64) -> u64 {
        let forms = self.forms.iter().map(|(module, entry)| {
            let mut deepest = FxHashMap::<FunctionId, u64>::default();
            for id in module.callees_first() {
                let function = module.function(id);
                let own = function.slots.iter().map(|slot| slot.ty.size()).filter(|&size| size <= largest);
                let below = function.callees().map(|callee| deepest[&callee]).max().unwrap_or(0);
                deepest.insert(id, own.sum::<u64>() + below);
            }
            deepest[entry]
        });
        forms.max().unwrap_or(0) + self.of_entry.iter().filter(|&&size| size <= largest).sum::<u64>()
    }
}

impl Stack {
    pub fn of(demands: &[Demand]) -> Stack {
        let bytes_up_to =
            |largest: u64| demands.iter().map(|demand| demand.bytes_up_to(largest)).max().unwrap_or(0);
        let largest_that_stays =
            if bytes_up_to(LARGEST_THAT_STAYS) > USUAL_LIMIT { 0 } else { LARGEST_THAT_STAYS };
        Stack {
            bytes: bytes_up_to(u64::MAX),
            bytes_that_stay: bytes_up_to(largest_that_stays),
            largest_that_stays,
            large: Vec::new(),
        }
    }

    /// Declares so many bytes, aligned for any scalar, and a long array for vectors.
    pub fn declare(&mut self, lines: &mut Lines, function: &str, name: &str, bytes: u64) {
        let alignment = if bytes >= 1024 { 32 } else { 8 };
        let declaration = format!("_Alignas({alignment}) uint8_t {name}[{}];", bytes.max(1));
        if bytes <= self.largest_that_stays {
            return lines.push(declaration);
        }
        let array = (function.to_owned(), name.to_owned(), bytes);
        let number = self.large.iter().position(|known| *known == array).unwrap_or_else(|| {
            self.large.push(array);
            self.large.len() - 1
        });
        lines.push("#ifdef CDSL_LARGE_ARRAYS");
        lines.push(format!("uint8_t *const {name} = Large{number};"));
        lines.push("#else");
        lines.push(declaration);
        lines.push("#endif");
    }

    /// The arrays that have moved, and the test that the others fit.
    pub fn definitions(&self) -> String {
        if self.bytes == 0 {
            return String::new();
        }
        let refusal = |bytes: u64, advice: &str| {
            format!(
                "#if {bytes} > CDSL_STACK_BYTES\n#error \"the kernel's local arrays take {bytes} bytes of stack: \
                 {advice}define CDSL_STACK_BYTES as what the stack can spare\"\n#endif\n"
            )
        };
        let limit = format!("#ifndef CDSL_STACK_BYTES\n#define CDSL_STACK_BYTES {USUAL_LIMIT}\n#endif\n");
        if self.large.is_empty() {
            return format!("{limit}{}\n", refusal(self.bytes, ""));
        }
        let define = |number: usize| {
            format!("CDSL_LARGE_ARRAYS _Alignas(8) uint8_t Large{number}[{}];\n", self.large[number].2)
        };
        format!(
            "{limit}#ifdef CDSL_LARGE_ARRAYS\n{}{}#else\n{}#endif\n\n",
            (0..self.large.len()).map(define).collect::<String>(),
            refusal(self.bytes_that_stay, ""),
            refusal(self.bytes, "define CDSL_LARGE_ARRAYS as static, or "),
        )
    }

    /// What has left the stack is not wiped with it.
    pub fn erase_large(&self, lines: &mut Lines, helpers: &Helpers) {
        if !self.large.is_empty() {
            lines.push("#ifdef CDSL_LARGE_ARRAYS");
            (0..self.large.len()).for_each(|number| {
                lines.push(format!("{}(Large{number}, sizeof Large{number});", helpers.name("Erase")))
            });
            lines.push("#endif");
        }
    }
}
