//! Everything that has to hold, cheapest first.

use std::path::Path;

use anyhow::{Result, ensure};
use serde_json::Value;
use xshell::{Shell, cmd};

use crate::saved::Saved;
use crate::{build, cargo, generate};

/// The nightly matrix has the older ones. These share most of their build with the defaults.
const EARLIER: [&str; 3] = ["kustomize=v1.10.1", "source=v1.10.1", "source=v1.10.2"];

pub fn run(shell: &Shell) -> Result<()> {
    cargo(shell, "fmt --all --check").run()?;
    cargo(shell, "clippy --locked --workspace --all-targets --all-features -- --deny warnings").run()?;
    // "All" leaves out the tests that only run when named, and Cargo ignores their names beside it.
    cargo(shell, "clippy --locked --test * -- --deny warnings").run()?;
    cmd!(shell, "actionlint").run()?;
    cargo(shell, "test --locked").run()?;
    let fluxquake = build(shell)?;
    generate::run(shell, &fluxquake, true)?;

    // First, so that a build of several minutes shows its progress and counts against no test's patience.
    for program in ["kubernetes", "flux", "source", "kustomize"].into_iter().chain(EARLIER) {
        cmd!(shell, "{fluxquake} tools path {program}").run()?;
    }
    cargo(shell, "test --locked --test kstatus --test lab").run()?;
    run_and_rejudge(shell, &fluxquake, &[])?;

    let listed: Value = serde_json::from_str(&cmd!(shell, "{fluxquake} list --output json").read()?)?;
    let varies = |entry: &&Value| entry["variesWith"].as_array().is_some_and(|all| all.contains(&"source".into()));
    let scenarios = listed["scenarios"].as_array().into_iter().flatten();
    let names = scenarios.filter(varies).filter_map(|entry| entry["scenario"].as_str());
    run_and_rejudge(shell, &fluxquake, &names.chain(["--source=v1.10.1"]).collect::<Vec<_>>())
}

/// Each saved history has to give the very result that its live run gave.
fn run_and_rejudge(shell: &Shell, fluxquake: &Path, selection: &[&str]) -> Result<()> {
    let results = Saved::path("test");
    shell.remove_path(&results)?;
    cmd!(shell, "{fluxquake} run --results {results} {selection...}").run()?;
    let report = |flags: &[&str]| cmd!(shell, "{fluxquake} report {results} --output=json {flags...}").read();
    ensure!(report(&[])? == report(&["--rejudge"])?, "{} is judged differently from its histories", results.display());
    Ok(())
}
