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
            Self::Json => print_json(&format!("{json:#}")),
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

/// A runner looks for `##[` anywhere in a line, so JSON spells that with an escape.
pub fn print_json(json: &str) {
    print(json.replace("##", r"#\u0023"));
}

pub fn print(text: impl Display) {
    note_loss(writeln!(io::stdout(), "{}", without_runner_commands(&text.to_string())));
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
    let _ = writeln!(io::stderr(), "{}", without_runner_commands(&text.to_string()));
}

pub fn complain(message: &str) {
    remark(format_args!("{} {}", console::style("error:").for_stderr().red().bold(), printable(message)));
}

/// A CI runner obeys a line that begins with `::` or has `##[` in it, and names and messages come from pull requests.
fn without_runner_commands(text: &str) -> String {
    let defuse =
        |line: &str| if line.trim_start().starts_with("::") { line.replacen("::", ": :", 1) } else { line.into() };
    let lines: String = text.split_inclusive(['\n', '\r']).map(defuse).collect();
    lines.replace("##[", "## [").replace("##vso[", "## vso[")
}

impl From<Exit> for ExitCode {
    fn from(exit: Exit) -> Self {
        Self::from(exit as u8)
    }
}
