//! Running programs in a lab, with none of the user's configuration or credentials.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use anyhow::{Context, Result, ensure};
use tokio::process::Command;

use crate::tools::process::Tethered;

/// A command whose only inheritance is `PATH`, behind the lab's own programs.
pub fn isolated(lab: &Path, program: impl AsRef<OsStr>) -> Command {
    let mut path = OsString::from(lab.join("bin"));
    if let Some(inherited) = std::env::var_os("PATH") {
        path.extend([OsString::from(":"), inherited]);
    }
    let mut command = Command::new(program);
    command.env_clear().current_dir(lab);
    command.env("PATH", path).env("HOME", lab.join("home")).env("TMPDIR", lab.join("tmp"));
    command.env("GIT_CONFIG_NOSYSTEM", "1");
    command
}

pub fn git(lab: &Path) -> Command {
    // To look for a program on another PATH, the standard library forks, which copies the harness's page tables.
    static PROGRAM: LazyLock<PathBuf> = LazyLock::new(|| which::which("git").unwrap_or("git".into()));
    isolated(lab, &*PROGRAM)
}

/// The standard output of a command that has to succeed.
pub async fn stdout(command: &mut Command) -> Result<Vec<u8>> {
    stdout_from(command, &[]).await
}

pub async fn stdout_from(command: &mut Command, input: &[u8]) -> Result<Vec<u8>> {
    let program = command.as_std().get_program().to_string_lossy().into_owned();
    let output = Tethered::filter(command, input).await.with_context(|| format!("cannot run {program}"))?;
    let complaint = crate::model::text::tail(&String::from_utf8_lossy(&output.stderr), 3);
    ensure!(
        output.status.success() || !complaint.is_empty(),
        "{program} failed ({}), and printed no error",
        output.status
    );
    ensure!(output.status.success(), "{program} failed ({}): {complaint}", output.status);
    Ok(output.stdout)
}
