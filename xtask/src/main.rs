//! The project's own jobs. Each has a file.

mod generate;
mod test;

use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::Parser;
use xshell::{Cmd, Shell, cmd};

#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Job {
    /// Format, lints, unit tests, generated files, then real runs.
    Test,
    /// Rewrite the files that follow from the program.
    Generate {
        /// Only fail if one is stale.
        #[arg(long)]
        check: bool,
    },
}

fn main() -> Result<()> {
    let job = Job::parse();
    let shell = Shell::new()?;
    shell.change_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/.."));
    match job {
        Job::Test => test::run(&shell),
        Job::Generate { check } => generate::run(&shell, &build(&shell)?, check),
    }
}

/// Builds `fluxquake` and returns its path.
fn build(shell: &Shell) -> Result<PathBuf> {
    let messages = cargo(shell, "build --locked --message-format json-render-diagnostics").read()?;
    let executable = |line| Some(serde_json::from_str::<serde_json::Value>(line).ok()?["executable"].as_str()?.into());
    messages.lines().rev().find_map(executable).context("cargo built no program")
}

/// Without the variables that `cargo run` sets. Build scripts watch them, and would start over.
fn cargo<'s>(shell: &'s Shell, arguments: &str) -> Cmd<'s> {
    let names = std::env::vars_os().filter_map(|(name, _)| name.into_string().ok());
    let of_this_package = names.filter(|name| name.starts_with("CARGO_PKG_") || name.starts_with("CARGO_MANIFEST_"));
    of_this_package.fold(cmd!(shell, "cargo").args(arguments.split(' ')), Cmd::env_remove)
}
