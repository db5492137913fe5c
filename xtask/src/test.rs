//! Everything that has to hold, cheapest first.

use anyhow::Result;
use xshell::{Shell, cmd};

use crate::{build, cargo, generate};

const OLDEST: &str = "v1.7.3";

pub fn run(shell: &Shell) -> Result<()> {
    cargo(shell, "fmt --all --check").run()?;
    cargo(shell, "clippy --locked --workspace --all-targets --test lab -- --deny warnings").run()?;
    cargo(shell, "test --locked").run()?;
    let fluxquake = build(shell)?;
    generate::run(shell, &fluxquake, true)?;

    // First, so that a build of several minutes shows its progress and counts against no test's patience.
    for program in ["kubernetes", "flux", "source", "kustomize", &format!("kustomize={OLDEST}")] {
        cmd!(shell, "{fluxquake} tools path {program}").run()?;
    }
    cargo(shell, "test --locked --test lab").run()?;
    cmd!(shell, "{fluxquake} run").run()?;

    let listed: serde_json::Value = serde_json::from_str(&cmd!(shell, "{fluxquake} list --output json").read()?)?;
    let scenarios = listed["scenarios"].as_array().into_iter().flatten();
    let version_dependent = scenarios.filter(|entry| entry["versionDependent"] == true);
    let names = version_dependent.filter_map(|entry| entry["scenario"].as_str());
    cmd!(shell, "{fluxquake} run --kustomize {OLDEST} {names...}").run()?;
    Ok(())
}
