//! Loops. Each comes to an end, and most of them soon.

use super::{INDEX, Writer};
use crate::data::Type;
use crate::generated::marked::optional;

impl Writer<'_> {
    pub fn a_loop(&mut self, nesting: u32) -> String {
        let (random, outer) = (self.random, self.scope.clone());
        let attribute =
            random.pick(&["", "", "", "#[no_unroll] ", "#[no_unroll] ", "#[unroll(2)] ", "#[unroll(3)] "]);
        let attribute = optional(attribute);
        let sequence = self.sequence(|_, _| true).filter(|_| !random.one_in(3));
        let sequence = sequence.map(|(variable, element, length)| (variable.clone(), element, length));
        let end = match &sequence {
            Some((_, _, length)) => length.clone(),
            None if random.one_in(2) => format!("({} % 7)", self.small()),
            None => random.pick(&[0, 1, 2, 3, 4, 5, 6, 9, 20]).to_string(),
        };
        let start = random.pick(&["0", "0", "0", "1", "2", self.counter()]).to_owned();
        let (counter, step) = (self.declare("i", &INDEX, false), random.within(1..=4));
        self.scope.last_mut().expect("it was declared").is_counter = true;
        let own = format!("c{}", self.names);

        let mut indices = vec![counter.clone()];
        let head = match (random.below(14), &sequence) {
            (0, _) => format!("{attribute}for {counter} in ({start}..{end}).rev() {{"),
            (1, _) if self.is_reckless() => {
                format!("{attribute}for {counter} in ({start}..{end}).step_by(n) {{")
            }
            (1, _) => format!("{attribute}for {counter} in ({start}..{end}).step_by({step}) {{"),
            (2, _) => {
                indices = vec![format!("{counter} - 1")];
                format!("{attribute}for {counter} in 1..={end} {{")
            }
            (3, _) => {
                indices.push(format!("{counter} + {}", step - u32::from(!self.is_reckless())));
                let advance = format!("let {counter} = {own}; {own} += {step};");
                format!(
                    "let mut {own}: u32 = {start};\n{attribute}while {own} + {step} <= {end} {{ {advance}"
                )
            }
            (4, _) => {
                let test = random.word_of("> !=");
                format!(
                    "let mut {own}: u32 = {end};\n{attribute}while {own} {test} 0 {{ {own} -= 1; let {counter} = {own};"
                )
            }
            (5, _) => format!(
                "let mut {own}: u32 = 0;\n{attribute}loop {{ if {own} >= {end} {{ break; }} let {counter} = {own}; {own} += 1;"
            ),
            (6, Some((variable, element, _))) => {
                indices.clear();
                self.scope.pop();
                self.scope
                    .iter_mut()
                    .for_each(|it| it.is_mutable &= !it.is_slice || it.name != variable.name);
                format!("{attribute}for {} in {} {{", self.declare("x", element, false), variable.name)
            }
            (7, _) => {
                indices.clear();
                self.scope.pop();
                let (ty, range) = self.edge_range();
                format!("{attribute}for {} in {range} {{", self.declare("e", &ty, false))
            }
            (8, _) => {
                indices.push(format!("{counter} - 1"));
                format!("{attribute}for {counter} in 1..{end} {{")
            }
            (9, None) => format!("{}for {counter} in 0..{step} {{", optional("#[unroll] ")),
            _ => {
                indices.push(format!("{end} - 1 - {counter}"));
                format!("{attribute}for {counter} in {start}..{end} {{")
            }
        };

        self.loop_depth += 1;
        let mut body = String::new();
        if let Some((variable, element, _)) = sequence.filter(|_| !indices.is_empty()) {
            for _ in 0..random.within(1..=3) {
                let access = self.access(&variable, &element, &random.pick(&indices));
                body.extend(access.map(|access| optional(access + "\n")));
            }
        }
        if body.is_empty() || random.one_in(2) {
            body += &self.statements(nesting);
        }
        self.loop_depth -= 1;
        self.scope = outer;
        format!("{head}\n{body}}}")
    }

    /// A loop over two sequences whose trips cannot trap, which may be pipelined or spread over clusters.
    pub fn stream(&mut self) -> Option<String> {
        let (random, outer) = (self.random, self.scope.clone());
        let (target, element, room) = self.sequence(|it, _| it.is_mutable)?;
        let (source, other, length) = self.sequence(|it, _| it.is_slice || random.one_in(2))?;
        let (target, source, ahead) =
            (target.name.clone(), source.name.clone(), random.pick(&[0, 0, 0, 1, 2]));
        let sum = self.place(&element, |it| it.is_mutable && !it.is_slice).filter(|_| random.one_in(3));
        let sum = sum.map(|(place, _)| place);
        self.scope.retain(|it| !it.is_slice && (it.is_counter || random.one_in(3)));
        let counter = self.declare("i", &INDEX, false);
        let [read, written] = [0; 2].map(|_| format!("{counter} + {}", random.within(0..=ahead)));
        let (x, y) = (self.declare("x", &other, false), self.declare("x", &element, false));
        let mut body = format!("let {x} = {source}[{read}]; let {y} = {target}[{counter}];\n");
        body += &self.update(&format!("{target}[{written}]"), &element, &self.expression(&element, 2));
        body.extend(sum.map(|sum| optional(self.update(&sum, &element, &self.expression(&element, 1)))));
        self.scope = outer;
        let (start, end) = (
            random.pick(&["0", "0", "0", "1", "n"]),
            format!("max(min({room}, {length}), {ahead}) - {ahead}"),
        );
        Some(format!("{}for {counter} in {start}..{end} {{\n{body}\n}}", optional("#[no_unroll] ")))
    }

    /// A short range at an end of its type, where a careless counter would wrap.
    fn edge_range(&self) -> (Type, String) {
        let random = self.random;
        let (ty, low, high) = random.pick(&[
            (Type::Word(3), "0u3", "7"),
            (Type::Word(8), "250u8", "255"),
            (Type::Word(32), "0xfffffffau32", "0xffffffff"),
            (Type::Word(40), "0xfffffffeu40", "0x100000002"),
            (Type::Signed(8), "-128i8", "-124"),
            (Type::Signed(16), "-3i16", "2"),
            (Type::Signed(32), "0x7ffffffai32", "0x7fffffff"),
        ]);
        let unknown = if random.one_in(2) { format!(" + (n % 4) as {ty}") } else { String::new() };
        let order = random.pick(&["", "", ".rev()", ".step_by(2)", ".step_by(3)"]);
        let range = format!("({low}{unknown}{}{high}){order}", random.word_of(".. ..="));
        (ty, range)
    }
}
