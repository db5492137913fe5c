//! Standard output and standard error.

use std::fmt::Display;
use std::io::{self, Write};
use std::process::ExitCode;
use std::sync::OnceLock;

use crate::model::text::printable;
use crate::model::verdict::Exit;

/// Why something that was printed is lost. Runs go on, since their results are saved too.
static LOSS: OnceLock<io::Error> = OnceLock::new();

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Output {
    #[default]
    Text,
    Json,
}

impl Output {
    /// Prints one or the other, and gives the JSON its format.
    pub fn either(self, text: impl Display, mut json: serde_json::Value) {
        json["format"] = 1.into();
        match self {
            Self::Text => print(text),
            Self::Json => print(format_args!("{json:#}")),
        }
    }

    /// Prints a line for people where it does not disturb the JSON.
    pub fn say(self, text: impl Display) {
        match self {
            Self::Text => print(text),
            Self::Json => remark(text),
        }
    }
}

pub fn print(text: impl Display) {
    note_loss(writeln!(io::stdout(), "{text}"));
}

/// A reader that has gone, as `head` does, changes neither the verdict nor the clean-up.
pub fn note_loss(printed: io::Result<()>) {
    if let Err(error) = printed
        && error.kind() != io::ErrorKind::BrokenPipe
    {
        LOSS.get_or_init(|| error);
    }
}

pub fn require_nothing_lost() -> anyhow::Result<()> {
    LOSS.get().map_or(Ok(()), |error| anyhow::bail!("cannot write to standard output: {error}"))
}

/// To standard error. If that fails, there is nowhere left to say so.
pub fn remark(text: impl Display) {
    let _ = writeln!(io::stderr(), "{text}");
}

pub fn complain(message: &str) {
    remark(format_args!("{} {}", console::style("error:").for_stderr().red().bold(), printable(message)));
}

impl From<Exit> for ExitCode {
    fn from(exit: Exit) -> Self {
        Self::from(exit as u8)
    }
}
