//! Everything that has to hold for each change.

use std::path::Path;
use std::thread;

use anyhow::{Context, Result, anyhow, ensure};
use serde_json::Value;
use xshell::{Shell, cmd};

use crate::saved::Saved;
use crate::{build, cargo, generate, helm};

/// The tests that compare releases use these. The nightly matrix has the older ones.
const EARLIER: [&str; 3] = ["kustomize=v1.10.1", "source=v1.10.1", "source=v1.10.2"];
/// Every eighth scenario and every third lab test. The commit decides which, and the nightly workflow has them all.
const SCENARIO_STEP: usize = 8;
const LAB_TEST_STEP: usize = 3;

pub fn run(shell: &Shell) -> Result<()> {
    cargo(shell, "fmt --all --check").run()?;
    cmd!(shell, "actionlint").run()?;
    let fluxquake = build(shell)?;
    generate::run(shell, &fluxquake, true)?;

    // The compiler often leaves a core idle, which the builds of the controllers can use.
    let (installer, program) = (shell.clone(), fluxquake.clone());
    let installs = thread::spawn(move || install(&installer, &program));
    let linted = lint(shell);
    installs.join().map_err(|_| anyhow!("the installs have panicked"))??;
    linted?;

    cargo(shell, "test --locked").run()?;
    cargo(shell, "test --locked --test kstatus").run()?;
    let listed = cargo(shell, "test --locked --test lab -- --list").read()?;
    let tests = share(shell, listed.lines().filter_map(|line| line.strip_suffix(": test")), LAB_TEST_STEP)?;
    cargo(shell, "test --locked --test lab -- --exact").args(tests).run()?;
    run_and_rejudge(shell, &fluxquake)
}

fn lint(shell: &Shell) -> Result<()> {
    cargo(shell, "clippy --locked --workspace --all-targets --all-features -- --deny warnings").run()?;
    // "All" leaves out the tests that only run when named, and Cargo ignores their names beside it.
    Ok(cargo(shell, "clippy --locked --test * -- --deny warnings").run()?)
}

/// Before any test, so that a build of several minutes counts against no test's timeout.
fn install(shell: &Shell, fluxquake: &Path) -> Result<()> {
    for program in ["kubernetes", "flux", "source", "kustomize"].into_iter().chain(EARLIER) {
        cmd!(shell, "{fluxquake} tools path {program}").run()?;
    }
    Ok(())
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
    share(shell, names, SCENARIO_STEP)
}

fn share<'a>(shell: &Shell, names: impl Iterator<Item = &'a str>, step: usize) -> Result<Vec<String>> {
    let commit = cmd!(shell, "git rev-parse --short=8 HEAD").quiet().read()?;
    Ok(names.skip(usize::from_str_radix(&commit[..8], 16)? % step).step_by(step).map(String::from).collect())
}
