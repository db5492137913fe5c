//! Shows that the tests notice when the judge or a fault is broken.

mod faults;
mod judge;

use anyhow::Result;
use xshell::Shell;

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Part {
    Judge,
    Faults,
}

/// `arguments` go to `cargo mutants`.
pub fn run(shell: &Shell, only: Option<Part>, arguments: &[String]) -> Result<()> {
    if only != Some(Part::Faults) {
        judge::run(shell, arguments)?;
    }
    if only != Some(Part::Judge) {
        faults::run(shell)?;
    }
    Ok(())
}
