//! A diagnostic as text for a terminal.

use std::fmt;
use std::ops::Range;

use ariadne::{Cache, Color, Config, Fmt, Report, ReportKind, Source};

use super::{Diagnostic, FileId, Help, Label, Severity, Sources, Span};

/// A longer line, such as a generated table, is named by its position instead of being quoted.
const LONGEST_QUOTED_LINE: usize = 400;

/// Whether to write terminal colour codes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Colour {
    On,
    Off,
}

impl Diagnostic {
    /// The message with the source lines that it points at. It ends in a line break.
    pub(crate) fn render(&self, sources: &Sources, colour: Colour) -> String {
        let accent = match self.severity() {
            Severity::Error => Color::Red,
            Severity::Warning => Color::Yellow,
        };
        let paint = |text: &str, tint: Color| text.fg((colour == Colour::On).then_some(tint)).to_string();
        let heading = format!("{}[{}]", self.severity().name(), self.code.number());
        let mut text = format!("{}: {}\n", paint(&heading, accent), self.message);

        let labels: Vec<&Label> = self.labels.iter().filter(|label| sources.contains(label.span)).collect();
        if labels.iter().all(|label| sources.line(label.span).len() <= LONGEST_QUOTED_LINE) {
            text += &quote(&labels, sources, colour, accent);
        } else {
            for label in labels {
                text += &format!("  at {}: {}\n", sources.location(label.span), label.message);
            }
        }
        for note in &self.notes {
            text += &format!("  {}: {note}\n", paint("note", Color::Cyan));
        }
        if let Some(help) = &self.help {
            text += &format!("  {}: {}\n", paint("help", Color::Green), help.message);
            if let Some(line) = mended_line(help, sources) {
                text += &format!("      {}\n", paint(&line, Color::Green));
            }
        }
        text
    }
}

/// The labelled source lines.
fn quote(labels: &[&Label], sources: &Sources, colour: Colour, accent: Color) -> String {
    let Some(primary) = labels.first().map(|label| label.span) else { return String::new() };
    let mut drawn: Vec<_> = labels.iter().enumerate().collect();
    // Ariadne opens a new excerpt whenever a label ends above the one before it.
    drawn.sort_by_key(|(_, label)| (label.span.file != primary.file, label.span.file.0, label.span.end));
    let report = Report::build(ReportKind::Error, characters(sources, primary))
        .with_config(Config::new().with_color(colour == Colour::On))
        .with_labels(drawn.into_iter().map(|(index, label)| {
            let message = if label.message.is_empty() { "here" } else { &label.message };
            ariadne::Label::new(characters(sources, label.span))
                .with_message(message)
                .with_color(if index == 0 { accent } else { Color::Blue })
        }))
        .finish();
    let mut bytes = Vec::new();
    report.write(sources, &mut bytes).expect("writing to memory cannot fail");
    // The first line is ariadne's own heading.
    String::from_utf8_lossy(&bytes).lines().skip(1).flat_map(|line| [line.trim_end(), "\n"]).collect()
}

/// A span counted in characters: with byte offsets, ariadne misplaces labels in a second file.
fn characters(sources: &Sources, span: Span) -> (FileId, Range<usize>) {
    let text = sources.text(span.file);
    let byte = text.floor_char_boundary(span.start as usize);
    let line = sources.quotable(span.file).get_byte_line(byte);
    let start = line.map_or(0, |(line, _, column)| line.offset() + text[byte - column..byte].chars().count());
    (span.file, start..start + sources.snippet(span).chars().count())
}

impl Cache<FileId> for &Sources {
    type Storage = String;

    fn fetch(&mut self, file: &FileId) -> Result<&Source, impl fmt::Debug> {
        Ok::<_, ()>(self.quotable(*file))
    }

    fn display<'a>(&self, file: &'a FileId) -> Option<impl fmt::Display + 'a> {
        Some(self.name(*file).to_owned())
    }
}

/// The line of a fix, as it reads once the fix is applied.
fn mended_line(help: &Help, sources: &Sources) -> Option<String> {
    let fix = help.fix.as_ref()?;
    let text = sources.text(fix.span.file);
    let before = text.get(..fix.span.start as usize)?.rsplit('\n').next()?;
    let after = text.get(fix.span.end as usize..)?.split('\n').next()?;
    let line = format!("{before}{}{after}", fix.replacement).trim().to_owned();
    (!line.is_empty() && !line.contains('\n') && line.len() <= LONGEST_QUOTED_LINE).then_some(line)
}
