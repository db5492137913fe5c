//! Everything that has to hold, cheapest first.

use anyhow::Result;
use serde_json::Value;
use xshell::{Shell, cmd};

use crate::{build, cargo, generate};

const OLDEST: [(&str, &str); 2] = [("kustomize", "v1.7.3"), ("source", "v1.10.1")];
const BISECTED: &str = "source=v1.10.2";

pub fn run(shell: &Shell) -> Result<()> {
    cargo(shell, "fmt --all --check").run()?;
    cargo(shell, "clippy --locked --workspace --all-targets -- --deny warnings").run()?;
    // "All" leaves out the tests that only run when named, and Cargo ignores their names beside it.
    cargo(shell, "clippy --locked --test * -- --deny warnings").run()?;
    cmd!(shell, "actionlint").run()?;
    cargo(shell, "test --locked").run()?;
    let fluxquake = build(shell)?;
    generate::run(shell, &fluxquake, true)?;

    // First, so that a build of several minutes shows its progress and counts against no test's patience.
    let defaults = ["kubernetes", "flux", "source", "kustomize"].map(String::from);
    let older = OLDEST.map(|(component, version)| format!("{component}={version}"));
    for program in defaults.into_iter().chain(older).chain([BISECTED.into()]) {
        cmd!(shell, "{fluxquake} tools path {program}").run()?;
    }
    cargo(shell, "test --locked --test kstatus --test lab").run()?;
    cmd!(shell, "{fluxquake} run").run()?;

    let listed: Value = serde_json::from_str(&cmd!(shell, "{fluxquake} list --output json").read()?)?;
    for (component, version) in OLDEST {
        let varies = |entry: &&Value| entry["variesWith"].as_array().is_some_and(|all| all.contains(&component.into()));
        let scenarios = listed["scenarios"].as_array().into_iter().flatten();
        let names = scenarios.filter(varies).filter_map(|entry| entry["scenario"].as_str());
        cmd!(shell, "{fluxquake} run --{component} {version} {names...}").run()?;
    }
    Ok(())
}
