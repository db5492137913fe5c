//! Everything that has to hold, cheapest first.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use serde_json::Value;
use xshell::{Shell, cmd};

use crate::saved::Saved;
use crate::{build, cargo, generate, helm};

/// The tests that compare releases use these. The nightly matrix has the older ones.
const EARLIER: [&str; 3] = ["kustomize=v1.10.1", "source=v1.10.1", "source=v1.10.2"];
/// Every eighth scenario. The commit decides which eighth, and the nightly matrix has them all.
const SAMPLE_STEP: usize = 8;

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
    run_and_rejudge(shell, &fluxquake)
}

fn run_and_rejudge(shell: &Shell, fluxquake: &Path) -> Result<()> {
    let results = Saved::path("test");
    shell.remove_path(&results)?;
    let sample = sample(shell, fluxquake)?;
    cmd!(shell, "{fluxquake} run --results {results} {sample...}").run()?;
    require_same_when_rejudged(shell, fluxquake, &results)
}

/// Each saved history has to give the very result that its live run gave.
pub fn require_same_when_rejudged(shell: &Shell, fluxquake: &Path, results: &Path) -> Result<()> {
    let report = |flags: &[&str]| cmd!(shell, "{fluxquake} report {results} --output=json {flags...}").read();
    ensure!(report(&[])? == report(&["--rejudge"])?, "{} is judged differently from its histories", results.display());
    Ok(())
}

/// By name, since `report` refuses one shard without the others.
fn sample(shell: &Shell, fluxquake: &Path) -> Result<Vec<String>> {
    let listed: Value = serde_json::from_str(&cmd!(shell, "{fluxquake} list --output=json").read()?)?;
    let scenarios = listed["scenarios"].as_array().context("`list` prints no scenarios")?;
    let needs_helm = |name: &&str| name.split_once('/').is_some_and(|(theme, _)| helm::THEMES.contains(&theme));
    let names = scenarios.iter().filter_map(|it| it["scenario"].as_str()).filter(|name| !needs_helm(name));
    let commit = cmd!(shell, "git rev-parse --short=8 HEAD").read()?;
    Ok(names
        .skip(usize::from_str_radix(&commit[..8], 16)? % SAMPLE_STEP)
        .step_by(SAMPLE_STEP)
        .map(String::from)
        .collect())
}
