//! Runs a package client, and makes its failures short enough to read.

use std::io;
use std::path::Path;
use std::process::{Output, Stdio};

use serde::de::DeserializeOwned;
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::process::Command;

use super::error::{Error, IoContext, Result};
use super::process::Tethered;

/// What a client said by the time it ended.
pub struct Reply {
    command: String,
    success: bool,
    pub stdout: String,
    pub stderr: String,
}

pub async fn run(command: &mut Command) -> Result<Reply> {
    let output = Tethered::output(command).await;
    reply(command, output)
}

/// For a client that only writes to standard error. The lines that `is_progress` accepts are not kept.
pub async fn follow(command: &mut Command, mut is_progress: impl FnMut(&str) -> bool) -> Result<Reply> {
    let output = async {
        let mut client = Tethered::spawn(command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::piped()))?;
        let mut lines = BufReader::new(client.stderr.take().ok_or(io::ErrorKind::BrokenPipe)?).split(b'\n');
        let mut kept = Vec::new();
        while let Some(line) = lines.next_segment().await? {
            kept.extend((!is_progress(&String::from_utf8_lossy(&line))).then_some(line));
        }
        Ok(Output { status: client.wait().await?, stdout: Vec::new(), stderr: kept.join(&b'\n') })
    };
    let output = output.await;
    reply(command, output)
}

fn reply(command: &Command, output: io::Result<Output>) -> Result<Reply> {
    let command = command.as_std();
    let program = Path::new(command.get_program());
    let output = output.at(program)?;
    let words = program.file_name().into_iter().chain(command.get_args().take(2));
    let words = words.filter_map(|word| word.to_str()).take_while(|word| !word.starts_with('-'));
    Ok(Reply {
        command: words.collect::<Vec<_>>().join(" "),
        success: output.status.success(),
        stdout: String::from_utf8_lossy(&output.stdout).into_owned(),
        stderr: String::from_utf8_lossy(&output.stderr).into_owned(),
    })
}

impl Reply {
    pub fn succeeded(&self) -> bool {
        self.success
    }

    pub fn checked(self) -> Result<Self> {
        if self.success { Ok(self) } else { Err(self.failure()) }
    }

    pub fn json<T: DeserializeOwned>(&self) -> Result<T> {
        serde_json::from_str(&self.stdout).map_err(|_| self.failure())
    }

    pub fn failure(&self) -> Error {
        self.failure_saying(if self.stderr.trim().is_empty() { &self.stdout } else { &self.stderr })
    }

    pub fn failure_saying(&self, output: &str) -> Error {
        Error::Client { command: self.command.clone(), output: gist(output) }
    }
}

/// The last few lines that are not progress, indented and cut to a readable width.
fn gist(output: &str) -> String {
    const LINES: usize = 6;
    const WIDTH: usize = 300;
    let output = console::strip_ansi_codes(output);
    let lines = output.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with("go: downloading"));
    let lines: Vec<_> = lines.map(|line| format!("  {}", console::truncate_str(line, WIDTH, "…"))).collect();
    if lines.is_empty() { "  it gave no reason".into() } else { crate::model::text::tail(&lines.join("\n"), LINES) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_wall_of_output_is_cut_to_its_end() {
        let wall = format!("{}{}\nthe cause\n\ngo: downloading x v1\n", "noise\n".repeat(500), "x".repeat(9000));
        let gist = gist(&wall);
        assert!(gist.ends_with("…\n  the cause") && gist.len() < 400, "{gist}");
    }
}
