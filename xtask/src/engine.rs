//! Runs on kind, also where the Docker engine can only be reached through a wrapper.

use std::ffi::OsStr;
use std::path::Path;

use anyhow::Result;
use xshell::{Cmd, Shell, cmd};

#[derive(clap::Args)]
pub struct Engine {
    /// A command that runs its arguments where the engine is. Programs are installed outside it.
    #[arg(long, value_name = "COMMAND", value_delimiter = ' ')]
    within: Vec<String>,
}

impl Engine {
    pub fn command<'s>(&self, shell: &'s Shell, program: impl AsRef<OsStr>) -> Cmd<'s> {
        let (within, program) = (&self.within, program.as_ref());
        cmd!(shell, "env {within...} {program}")
    }

    /// `fluxquake run` on kind, for more arguments to be added.
    pub fn run<'s>(&self, shell: &'s Shell, fluxquake: &Path, selection: &[&str]) -> Result<Cmd<'s>> {
        if !self.within.is_empty() {
            // The embedded backend's programs include all that kind needs from outside.
            cmd!(shell, "{fluxquake} run --install-only {selection...}").run()?;
        }
        Ok(self.command(shell, fluxquake).args(["run", "--backend", "kind"]).args(selection))
    }
}
