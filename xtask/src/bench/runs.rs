//! What ordinary commands and runs take.

use std::path::Path;
use std::time::Instant;

use anyhow::{Context, Result};
use serde_json::Value;
use xshell::{Shell, cmd};

use super::{SCENARIO, WORKLOAD, compared_row, median, medians, peer, row, seconds};
use crate::engine::Engine;
use crate::saved::Saved;

const REPEATS: u32 = 20;

pub fn commands(shell: &Shell, fluxquake: &Path) -> Result<()> {
    for command in ["list", "check scenarios", "--help"] {
        let time = median(5, || seconds(shell, fluxquake, command))? * 1000.0;
        row(&format!("`{command}`"), &format!("{time:.0} ms"));
    }
    Ok(())
}

pub fn against_peer(shell: &Shell, fluxquake: &Path, engine: &Engine) -> Result<()> {
    seconds(shell, fluxquake, "tools path kustomize=v1.7.3")?;
    let [peer_cold, peer_warm, passing, failing, repeated] = medians(3, || {
        let (peer_cold, peer_warm) = peer::measure(shell, fluxquake, engine)?;
        let single = |version| seconds(shell, fluxquake, &format!("run {SCENARIO} --kustomize={version}"));
        let [passing, failing] = medians(5, || Ok([single("v1.10.3")?, single("v1.7.3")?]))?;
        Ok([peer_cold, peer_warm, passing, failing, seconds_for_a_repetition(shell, fluxquake, SCENARIO)?])
    })?;
    compared_row("The refused delete from nothing, against kind and kubectl", "s", passing, peer_cold);
    row("The same on v1.7.3, where it fails", &format!("{failing:.2} s"));
    compared_row("Each of 20 repetitions, against kubectl on a running cluster", "s", repeated, peer_warm);
    Ok(())
}

pub fn jobs(shell: &Shell, fluxquake: &Path) -> Result<()> {
    let [one, two, four] = [1, 2, 4].map(|jobs| seconds(shell, fluxquake, &format!("run prune --jobs={jobs}")));
    let (one, two, four) = (one?, two?, four?);
    row("`run prune` with 1, 2 and 4 jobs", &format!("{one:.0}, {two:.0} and {four:.0} s"));
    Ok(())
}

/// The gate takes its baseline from the results of the run that it is compared with.
pub fn catalogue(shell: &Shell, fluxquake: &Path) -> Result<()> {
    let baseline = Saved::path("bench-baseline");
    shell.remove_path(&baseline)?;
    let (total, runs) = timed_runs(shell, fluxquake, &[&format!("--results={}", baseline.display())])?;
    let each = total / runs.iter().filter(|run| run["outcome"] != "skip").count() as f64;
    row("The catalogue, for each scenario", &format!("{each:.2} s, {total:.0} s in all"));

    let sides = "--baseline=kustomize=v1.10.3 --candidate=kustomize=v1.10.3";
    let gate = seconds(shell, fluxquake, &format!("gate {sides} --baseline-results={}", baseline.display()))?;
    compared_row("A whole gate with a saved baseline, against the catalogue", "s", gate, total);
    Ok(())
}

/// With one job, so that no other run fills the time that a list waits.
pub fn on_other_etcd(shell: &Shell, fluxquake: &Path, etcd: &Path) -> Result<()> {
    let take = |flags: &[&str]| {
        timed_runs(shell, fluxquake, &[&[WORKLOAD, "--jobs=1"], flags].concat()).map(|(seconds, _)| seconds)
    };
    let other = format!("--etcd={}", etcd.display());
    // Each etcd gets a prepared folder of its own.
    take(&[&other])?;
    let [other, own] = medians(3, || Ok([take(&["--repeat=10", &other])?, take(&["--repeat=10"])?]))?;
    compared_row("Ten runs in a row on etcd 3.5, against 3.4", "s", other, own);
    Ok(())
}

pub fn generated(shell: &Shell, fluxquake: &Path) -> Result<()> {
    let [generated, written] = ["--generated=60", "--shard=1/2"].map(|runs| seconds_for_a_step(shell, fluxquake, runs));
    let (generated, written) = (generated? * 1000.0, written? * 1000.0);
    compared_row("A step of a generated workload, against one of the catalogue", "ms", generated, written);
    Ok(())
}

pub fn explore(shell: &Shell, fluxquake: &Path) -> Result<()> {
    let [fault_free, each] = medians(3, || {
        let fault_free = seconds_for_a_repetition(shell, fluxquake, WORKLOAD)?;
        Ok([fault_free, seconds_for_a_plan(shell, fluxquake)?])
    })?;
    compared_row("A plan of `explore`, against a run without faults", "s", each, fault_free);
    row("Plans a minute, with three commits", &format!("{:.0}", 60.0 / each));
    Ok(())
}

/// The seconds that `fluxquake run` takes, and the results of its runs.
fn timed_runs(shell: &Shell, fluxquake: &Path, arguments: &[&str]) -> Result<(f64, Vec<Value>)> {
    let began = Instant::now();
    let results = cmd!(shell, "{fluxquake} run {arguments...} --output=json").quiet().ignore_stderr().read()?;
    let (seconds, mut results) = (began.elapsed().as_secs_f64(), serde_json::from_str::<Value>(&results)?);
    Ok((seconds, serde_json::from_value(results["runs"].take()).context("the results have no runs")?))
}

fn seconds_for_a_repetition(shell: &Shell, fluxquake: &Path, scenario: &str) -> Result<f64> {
    Ok(seconds(shell, fluxquake, &format!("run {scenario} --repeat={REPEATS}"))? / f64::from(REPEATS))
}

/// The whole time, over the steps that the scenarios have played.
fn seconds_for_a_step(shell: &Shell, fluxquake: &Path, selection: &str) -> Result<f64> {
    let ((seconds, runs), mut steps) = (timed_runs(shell, fluxquake, &[selection])?, 0);
    for folder in runs.iter().filter_map(|run| run["saved"].as_str()) {
        let saved: Value = serde_json::from_str(&shell.read_file(Path::new(folder).join("history.json"))?)?;
        let history = saved["history"].as_array().into_iter().flatten();
        steps += history.filter(|it| it["event"]["step"]["at"].is_object()).count();
    }
    Ok(seconds / steps as f64)
}

/// With the runs that confirm findings, which are part of the search.
fn seconds_for_a_plan(shell: &Shell, fluxquake: &Path) -> Result<f64> {
    let folder = shell.create_temp_dir()?;
    let explore = cmd!(shell, "{fluxquake} explore {WORKLOAD} --budget=2m --output=json --out").arg(folder.path());
    let whole: Value = serde_json::from_str(&explore.quiet().ignore_stderr().ignore_status().read()?)?;
    let [seconds, plans] = ["searchSeconds", "plans"].map(|key| whole[key].as_f64());
    seconds.zip(plans).map(|(seconds, plans)| seconds / plans).with_context(|| format!("nothing was explored: {whole}"))
}
