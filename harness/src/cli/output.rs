//! Standard output.

use std::fmt::Display;
use std::io::Write;
use std::process::ExitCode;

use crate::model::verdict::Exit;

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
            Self::Json => drop(writeln!(std::io::stderr(), "{text}")),
        }
    }
}

/// A reader that has gone, as `head` does, changes neither the verdict nor the clean-up.
pub fn print(text: impl Display) {
    let _ = writeln!(std::io::stdout(), "{text}");
}

impl From<Exit> for ExitCode {
    fn from(exit: Exit) -> Self {
        Self::from(exit as u8)
    }
}
