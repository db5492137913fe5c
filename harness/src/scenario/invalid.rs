//! Errors in scenario files, with the line, the offending text and a suggestion.

use std::fmt;

use miette::{GraphicalReportHandler, GraphicalTheme, LabeledSpan, MietteDiagnostic, NamedSource};
use serde_saphyr::Error as Saphyr;

use crate::model::complaint::YamlError;
use crate::model::text::closest;

/// What is wrong, before it is known where.
#[derive(Debug)]
pub struct Problem {
    message: String,
    /// The text to point at.
    culprit: Option<String>,
    help: Option<String>,
}

impl Problem {
    pub fn new(message: impl Into<String>) -> Self {
        Self { message: message.into(), culprit: None, help: None }
    }

    /// `word` is not one of `choices`.
    pub fn unknown<'a>(what: &str, word: &str, choices: impl IntoIterator<Item = &'a str>) -> Self {
        let choices: Vec<_> = choices.into_iter().collect();
        let help = match closest(word, choices.iter().copied()) {
            Some(choice) => format!("did you mean `{choice}`?"),
            None if choices.is_empty() => "there is none at this point".into(),
            None => format!("here it can be one of: {}", choices.join(", ")),
        };
        Self::new(format!("unknown {what} `{word}`")).at(word).help(help)
    }

    #[must_use]
    pub fn at(self, culprit: impl fmt::Display) -> Self {
        Self { culprit: Some(culprit.to_string()), ..self }
    }

    #[must_use]
    pub fn help(self, help: impl Into<String>) -> Self {
        Self { help: Some(help.into()), ..self }
    }

    /// Places it at the first sight of its culprit from `line` on, or else at that line.
    pub fn locate(self, file: &str, text: &str, line: u64) -> Invalid {
        let start: usize = text.split_inclusive('\n').take(line.saturating_sub(1) as usize).map(str::len).sum();
        let rest = &text[start..];
        let is_word_at = |at: usize, word: &str| {
            let is_letter = |c: char| c.is_alphanumeric() || c == '-';
            !rest[..at].ends_with(is_letter) && !rest[at + word.len()..].starts_with(is_letter)
        };
        let found = self.culprit.as_deref().filter(|culprit| !culprit.is_empty()).and_then(|culprit| {
            let (at, _) = rest.match_indices(culprit).find(|(at, _)| is_word_at(*at, culprit))?;
            Some((start + at, culprit.len()))
        });
        let whole_line = rest.lines().next().unwrap_or_default();
        let span = found.unwrap_or((start + whole_line.len() - whole_line.trim_start().len(), whole_line.trim().len()));
        let line = text[..span.0].matches('\n').count() + 1;
        let invisible = whole_line.contains('\u{a0}').then(|| "this line has a no-break space; retype it".into());
        let snippet = (whole_line.len() <= MAX_QUOTED_LINE).then_some((file, text, span));
        Invalid::new(format!("{file}:{line}: {}", self.message), invisible.or(self.help), snippet)
    }

    /// For a problem with the file as a whole.
    pub fn in_file(self, file: &str) -> Invalid {
        Invalid::new(format!("{file}: {}", self.message), self.help, None)
    }
}

/// In bytes. A longer line would bury the message.
const MAX_QUOTED_LINE: usize = 500;

/// A file that was refused, rendered for the terminal.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Invalid(String);

impl Invalid {
    pub fn yaml(file: &str, text: &str, error: &YamlError) -> Self {
        let problem = match error.cause() {
            Saphyr::SerdeUnknownField { field, expected, .. } => {
                Problem::unknown("key", field, expected.iter().copied())
            }
            Saphyr::SerdeUnknownVariant { variant, expected, .. } => {
                Problem::unknown("word", variant, expected.iter().copied())
            }
            Saphyr::DuplicateMappingKey { key: Some(key), .. } => {
                Problem::new(error.message()).at(key).help("remove one of the two, or start a new step with `- `")
            }
            _ => {
                let message = error.message();
                // Our own parsers begin with the text that they refuse.
                let culprit = message.strip_prefix('`').and_then(|rest| rest.split('`').next()).map(String::from);
                Problem { culprit, ..Problem::new(message) }
            }
        };
        match error.line() {
            Some(line) => problem.locate(file, text, line),
            None => problem.in_file(file),
        }
    }

    fn new(headline: String, help: Option<String>, snippet: Option<(&str, &str, (usize, usize))>) -> Self {
        let mut diagnostic = MietteDiagnostic::new(&headline);
        diagnostic.help = help;
        let report = match snippet {
            Some((file, text, span)) => miette::Report::new(diagnostic.with_label(LabeledSpan::underline(span)))
                .with_source_code(NamedSource::new(file, text.to_owned())),
            None => miette::Report::new(diagnostic),
        };
        let mut theme = GraphicalTheme::unicode_nocolor();
        theme.characters.error = String::new();
        let mut rendered = String::new();
        let handler = GraphicalReportHandler::new_themed(theme).with_wrap_lines(false).with_context_lines(1);
        match handler.render_report(&mut rendered, report.as_ref()) {
            Ok(()) => Self(rendered.trim().into()),
            Err(fmt::Error) => Self(headline),
        }
    }
}
