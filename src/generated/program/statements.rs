//! Statements, but for loops.

use super::{Variable, Writer};
use crate::data::Type;
use crate::generated::marked::optional;

impl Writer<'_> {
    /// `nesting` is how deep its blocks may be.
    pub fn statement(&mut self, nesting: u32) -> String {
        let (random, depth) = (self.random, self.depth);
        let condition = self.expression(&Type::Bool, depth.min(2));
        let text = match random.below(if nesting == 0 { 14 } else { 21 }) {
            0..=4 if let Some(assignment) = self.assignment() => assignment,
            5 if let Some(call) = self.call(|_| true, 1) => format!("let _ = {call};"),
            6 if let Some(access) = self.guarded_access() => access,
            7 if let Some(copy) = self.copy() => copy,
            8 if self.loop_depth > 0 => format!("if {condition} {{ {}; }}", random.word_of("break continue")),
            9 if self.is_reckless() => match self.any_type() {
                _ if random.one_in(2) => format!("assert({condition}{});", random.pick(&["", ", \"why\""])),
                ty @ (Type::Word(_) | Type::Signed(_) | Type::F32) if random.one_in(2) => {
                    format!("assert_near({}, {}, {});", self.leaf(&ty), self.leaf(&ty), self.leaf(&ty))
                }
                ty => format!("assert_eq({}, {});", self.leaf(&ty), self.leaf(&ty)),
            },
            10 if random.one_in(3) => {
                let result =
                    if self.result.is_unit() { String::new() } else { self.expression(&self.result, 1) };
                format!("if {condition} {{ return {result}; }}")
            }
            11 if let Some(rotation) = self.rotation() => rotation,
            12 if self.loop_depth < 2 => self.idiom(),
            13 | 19 | 20 if let Some(stream) = self.stream() => stream,
            14 => format!("if {condition} {}", self.block(nesting)),
            15 => format!("if {condition} {} else {}", self.block(nesting), self.block(nesting)),
            16 if random.one_in(2) => {
                let ty = self.integer_type();
                let (value, last) =
                    (self.expression(&ty, 1), if ty.bits() > Some(4) { "1 | 3..=9" } else { "1" });
                let arms = [0; 3].map(|_| self.block(nesting));
                let rest =
                    if ty.bits() == Some(1) { String::new() } else { format!("{last} => {},", arms[1]) };
                format!("match {value} {{ 0 => {}, {rest} _ => {} }}", arms[0], arms[2])
            }
            16.. => self.a_loop(nesting),
            _ => {
                let ty = self.any_type();
                let value = self.expression(&ty, depth);
                format!("{}let mut {} = {value};", self.protect(&[""]), self.declare("v", &ty, true))
            }
        };
        optional(text + "\n")
    }

    pub fn statements(&mut self, nesting: u32) -> String {
        let outer = self.scope.len();
        let mut text: String = (0..self.random.below(3)).map(|_| self.statement(nesting - 1)).collect();
        text.extend(self.assignment().map(|assignment| optional(assignment + "\n")));
        self.scope.truncate(outer);
        text
    }

    fn block(&mut self, nesting: u32) -> String {
        format!("{{\n{}}}", self.statements(nesting))
    }

    fn assignment(&self) -> Option<String> {
        let (random, ty) = (self.random, self.any_type());
        let (place, _) = self.place(&ty, |it| it.is_mutable && (!it.is_slice || self.is_reckless()))?;
        Some(match ty {
            Type::Word(bits) if random.one_in(6) => {
                let part = random.within(1..=bits);
                format!(
                    "{place}{} = {};",
                    self.range(bits, part),
                    self.expression(&Type::Word(part), self.depth)
                )
            }
            Type::Word(bits) if random.one_in(12) => {
                format!("{place}[{}] ^= {};", self.index(bits), self.expression(&Type::Word(1), self.depth))
            }
            _ => self.update(&place, &ty, &self.expression(&ty, self.depth)),
        })
    }

    pub fn update(&self, place: &str, ty: &Type, value: &str) -> String {
        let operators = match ty {
            Type::Word(_) | Type::Signed(_) => "= = += += -= ^= ^= |= &=",
            Type::Field(_) | Type::F32 | Type::Complex => "= += += -= *=",
            Type::Bool => "= ^= &=",
            _ => "=",
        };
        format!("{place} {} {value};", self.random.word_of(operators))
    }

    /// Values that change places, as the words of a hash's state do.
    fn rotation(&self) -> Option<String> {
        let ty = self.any_type();
        let place = || Some(self.place(&ty, |it| it.is_mutable && !it.is_slice)?.0);
        let (a, b, c) = (place()?, place()?, place()?);
        Some(format!("({a}, {b}, {c}) = ({b}, {}, {a});", self.random.pick(&[&c, &self.expression(&ty, 1)])))
    }

    /// Reads or writes an element behind a test that is usually, but not always, enough.
    fn guarded_access(&self) -> Option<String> {
        let (variable, element, length) = self.sequence(|_, _| true)?;
        let (index, added) = (self.small(), self.random.below(3));
        let guards = ["I + A < L", "I < L && A < L - I", "L > A && I < L - A", "!(I + A >= L)"];
        let careless = [
            "I < L",
            "I + A <= L",
            "I < L - A",
            "I != L",
            "(I + A) as i32 < L as i32",
            "(I + A) as u8 < L as u8",
        ];
        let guard = self.random.pick(if self.is_reckless() { &careless[..] } else { &guards[..] });
        let guard = guard.replace('A', &added.to_string()).replace('L', &length).replace('I', &index);
        let access = self.access(variable, &element, &format!("{index} + {added}"))?;
        Some(format!("if {guard} {{ {access} }}"))
    }

    pub fn access(&self, sequence: &Variable, element: &Type, index: &str) -> Option<String> {
        let place = format!("{}[{index}]", sequence.name);
        if sequence.is_mutable && self.random.one_in(2) {
            return Some(self.update(&place, element, &self.expression(element, self.depth)));
        }
        Some(self.update(&self.place(element, |it| it.is_mutable && !it.is_slice)?.0, element, &place))
    }

    fn copy(&self) -> Option<String> {
        let (target, element, room) = self.sequence(|it, _| it.is_mutable)?;
        let (source, _, length) = self.sequence(|_, same| *same == element)?;
        let (to, from, count) = (self.small(), self.small(), self.random.pick(&[1, 2, 3, 5, 12]));
        let (target, source) = (&target.name, &source.name);
        Some(match self.random.one_in(2) || target == source {
            // The two may overlap, either way round.
            true if [target, source].iter().all(|name| self.may_hold(name, count)) => format!(
                "if {room} >= {count} && {length} >= {count} {{ {target}[{to} % ({room} - {0}) +: {count}] = \
                 {source}[{from} % ({length} - {0}) +: {count}]; }}",
                count - 1
            ),
            true => return None,
            false if self.is_reckless() => format!("copy(&mut {target}[{to}..], &{source}[..{from}]);"),
            false => format!(
                "{{ let c = min({to}, min({room}, {length})); copy(&mut {target}[..c], &{source}[{length} - c..]); }}"
            ),
        })
    }

    /// Whether a range of `count` elements of a sequence is not known to be too long.
    fn may_hold(&self, name: &str, count: u32) -> bool {
        let is_short = |it: &Variable| matches!(it.ty, Type::Array(_, length) if length < count);
        !self.scope.iter().any(|it| it.name == name && is_short(it))
    }
}
