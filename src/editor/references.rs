//! Every place that names one thing, and the edits that rename it.

use crate::diagnostics::{FileId, Sources, Span};
use crate::front::{self, ModuleLoader};
use crate::sema::{Mention, Mentions, Origin};
use crate::syntax::{Token, lex};

pub(crate) struct References {
    /// As it is spelt at the cursor, which an import may have chosen.
    name: String,
    pub(crate) definition: Span,
    is_field: bool,
    /// The files that hold the name, with the numbers of their mentions of the thing.
    files: Vec<(FileId, Mentions, Vec<usize>)>,
}

impl References {
    /// For the name at a byte of a file, in that file and in its `neighbours`.
    pub(crate) fn find(
        file: FileId,
        offset: u32,
        neighbours: &[FileId],
        sources: &mut Sources,
        loader: &dyn ModuleLoader,
    ) -> Option<References> {
        let survey = |file, sources: &mut Sources| {
            Mentions::of(&front::survey(file, sources, loader), file, sources.text(file))
        };
        let own = survey(file, sources);
        let asked = own
            .all
            .iter()
            .rfind(|mention| (mention.name.span.start..=mention.name.span.end).contains(&offset))?;
        let (name, is_field, origin) = (asked.name.text.clone(), asked.is_field, asked.origin?);
        let (definition, mut files) = (origin.span(), vec![(file, own)]);
        if files[0]
            .1
            .bindings
            .get(&name)
            .is_none_or(|same| same.iter().all(|binding| binding.name.span != definition))
        {
            for &other in neighbours {
                if [&name, sources.snippet(definition)].iter().any(|word| sources.text(other).contains(word))
                {
                    files.push((other, survey(other, sources)));
                }
            }
        }
        // Each survey reads its modules anew.
        let is_same = |other: Origin| {
            sources.name(other.span().file) == sources.name(definition.file)
                && other.span().bytes() == definition.bytes()
        };
        let files = files.into_iter().map(|(file, mentions)| {
            let numbers = (0..mentions.all.len())
                .filter(|&number| mentions.all[number].origin.is_some_and(is_same))
                .collect();
            (file, mentions, numbers)
        });
        Some(References { name, definition, is_field, files: files.collect() })
    }

    /// All but the definition, in order.
    pub(crate) fn uses(&self) -> Vec<Span> {
        let mentions = self
            .files
            .iter()
            .flat_map(|(_, mentions, numbers)| numbers.iter().map(|&number| &mentions.all[number]));
        let mut uses: Vec<Span> = mentions.filter(|it| !it.is_definition()).map(|it| it.name.span).collect();
        uses.sort();
        uses
    }

    /// What to write at each place, or why the program would not mean the same.
    pub(crate) fn renamed(&self, new: &str, sources: &Sources) -> Result<Vec<(Span, String)>, String> {
        let old = &self.name;
        if !matches!(&lex(FileId::default(), new).lexemes[..], [only] if only.token == Token::Name && only.span.bytes().len() == new.len())
        {
            return Err(format!("`{new}` is not a name"));
        }
        if old.eq_ignore_ascii_case("self") && lex(FileId::default(), old).lexemes[0].token != Token::Name {
            return Err(format!("`{old}` is a keyword"));
        }
        if self.definition.bytes().is_empty() {
            return Err("a module has the name of its file".to_owned());
        }
        if sources.snippet(self.definition) == old && sources.name(self.definition.file).starts_with("std::")
        {
            return Err(format!("`{old}` belongs to the library"));
        }
        let mut edits = Vec::new();
        for (file, mentions, numbers) in self.files.iter().filter(|_| new != old) {
            let renamed: Vec<&Mention> = numbers
                .iter()
                .map(|&number| &mentions.all[number])
                .filter(|it| it.name.text == *old)
                .collect();
            if !mentions.is_complete {
                return Err(format!(
                    "`{}` has a syntax error, which may hide a use of `{old}`",
                    sources.name(*file)
                ));
            }
            if let Some(doubt) = mentions
                .all
                .iter()
                .find(|it| self.is_field && it.is_field && it.origin.is_none() && it.name.text == *old)
            {
                return Err(format!(
                    "it is not known whose field or member `{old}` is at {}",
                    sources.location(doubt.name.span)
                ));
            }
            if let Some(rival) = self.rival(mentions, &renamed, new, sources) {
                return Err(format!("`{new}` already names something at {}", sources.location(rival)));
            }
            edits.extend(renamed.iter().map(|mention| {
                let is_shorthand = mentions
                    .all
                    .iter()
                    .any(|it| it.name.span == mention.name.span && it.is_field != self.is_field);
                (
                    mention.name.span,
                    match (is_shorthand, self.is_field) {
                        (false, _) => new.to_owned(),
                        (true, true) => format!("{new}: {old}"),
                        (true, false) => format!("{old}: {new}"),
                    },
                )
            }));
        }
        edits.sort();
        Ok(edits)
    }

    /// A use of the `new` name that the thing would capture, or a definition that would hide it.
    fn rival(&self, mentions: &Mentions, renamed: &[&Mention], new: &str, sources: &Sources) -> Option<Span> {
        let mut namesakes = mentions
            .all
            .iter()
            .filter(|it| it.name.text == new && it.is_field == self.is_field && !renamed.is_empty());
        if self.is_field {
            // Two fields or members may be of one type if no `struct` or `enum` stands between them.
            let is_beside = |span: Span| {
                let (first, second) =
                    (span.start.min(self.definition.start), span.start.max(self.definition.start));
                let between = &sources.text(span.file)[first as usize..second as usize];
                lex(span.file, between)
                    .lexemes
                    .iter()
                    .all(|lexeme| !matches!(lexeme.token, Token::Struct | Token::Enum))
            };
            let is_here = renamed.iter().any(|it| it.is_definition());
            return namesakes
                .find(|it| is_here && it.is_definition() && is_beside(it.name.span))
                .map(|it| it.name.span);
        }
        let own = mentions
            .bindings
            .get(&self.name)
            .into_iter()
            .flatten()
            .find(|it| it.name.span == self.definition);
        let inner = mentions.bindings.get(new).into_iter().flatten();
        let inner: Vec<_> =
            inner.filter(|it| own.is_none_or(|own| it.visible.start >= own.visible.start)).collect();
        let hides = inner.iter().find(|binding| {
            own.is_some_and(|own| own.visible == binding.visible)
                || renamed.iter().any(|it| binding.is_visible(it.name.span.start))
        });
        let is_captured = |it: &&Mention| {
            own.is_none_or(|own| own.is_visible(it.name.span.start))
                && inner.iter().all(|binding| it.origin != Some(Origin::Item(binding.name.span)))
        };
        hides.map(|binding| binding.name.span).or_else(|| namesakes.find(is_captured).map(|it| it.name.span))
    }
}
