//! Measures what docs/speed.md states, side by side in one run.

mod kept;
pub mod peer;
mod rehearsal;
mod scale;

use std::path::Path;
use std::time::Instant;

use anyhow::{Context, Result};
use xshell::{Shell, cmd};

use crate::engine::Engine;

const SCENARIO: &str = "prune/refused-delete";
const WORKLOAD: &str = "workloads/add-change-remove";
const REPEATS: u32 = 20;

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Part {
    Commands,
    Peer,
    Jobs,
    Catalogue,
    Generated,
    Explore,
    Overhead,
    Growth,
    Rehearsal,
    RehearsalGrowth,
}

pub fn run(shell: &Shell, fluxquake: &Path, engine: &Engine, only: &[Part]) -> Result<()> {
    let seconds = |arguments: &str| {
        timed(|| Ok(cmd!(shell, "{fluxquake}").args(arguments.split(' ')).quiet().read().map(drop)?))
    };
    let is_wanted = |part| only.is_empty() || only.contains(&part);
    // Installs the programs and prepares etcd, which are not what is measured.
    seconds(&format!("run {SCENARIO}"))?;
    println!("| What | Measured | Target | |\n|---|---|---|---|");

    if is_wanted(Part::Commands) {
        for command in ["list", "check scenarios", "--help"] {
            let time = median(5, || seconds(command))? * 1000.0;
            row(&format!("`{command}`"), &format!("{time:.0} ms"), "100 ms", time <= 100.0);
        }
    }
    if is_wanted(Part::Peer) {
        seconds("tools path kustomize=v1.7.3")?;
        let [peer_cold, peer_warm, passing, failing, repeated] = medians(3, || {
            let (peer_cold, peer_warm) = peer::measure(shell, fluxquake, engine)?;
            let single = |version| seconds(&format!("run {SCENARIO} --kustomize={version}"));
            let [passing, failing] = medians(5, || Ok([single("v1.10.3")?, single("v1.7.3")?]))?;
            let repeated = seconds(&format!("run {SCENARIO} --repeat={REPEATS}"))? / f64::from(REPEATS);
            Ok([peer_cold, peer_warm, passing, failing, repeated])
        })?;
        let faster = |what, own: f64, peer: f64, times: f64| {
            let measured = format!("{own:.2} s against {peer:.2} s: {:.1}×", peer / own);
            row(what, &measured, &format!("{times}× the peer"), peer / own >= times);
        };
        faster("The refused delete, from nothing", passing, peer_cold, 8.0);
        row("The same on v1.7.3, where it fails", &format!("{failing:.2} s"), "no longer", failing <= passing);
        faster("Each of 20 repetitions", repeated, peer_warm, 3.0);
    }
    if is_wanted(Part::Jobs) {
        let [one, two, four] = [1, 2, 4].map(|jobs| seconds(&format!("run prune --jobs={jobs}")));
        let (one, two, four) = (one?, two?, four?);
        row("`run prune` with 1, 2 and 4 jobs", &format!("{one:.0}, {two:.0} and {four:.0} s"), "falls", four < one);
    }
    if is_wanted(Part::Catalogue) {
        let began = Instant::now();
        let results = cmd!(shell, "{fluxquake} run --output=json").quiet().ignore_stderr().read()?;
        let total = began.elapsed().as_secs_f64();
        let results: serde_json::Value = serde_json::from_str(&results)?;
        let runs = results["runs"].as_array().context("the results have no runs")?;
        let each = total / runs.iter().filter(|run| run["outcome"] != "skip").count() as f64;
        row("The catalogue, for each scenario", &format!("{each:.2} s, {total:.0} s in all"), "3 s", each <= 3.0);
    }
    if is_wanted(Part::Generated) {
        let [generated, written] =
            ["--generated=60", "--shard=1/2"].map(|runs| seconds_for_a_step(shell, fluxquake, runs));
        let (generated, written) = (generated?, written?);
        let measured = format!("{:.0} ms against {:.0} ms", generated * 1000.0, written * 1000.0);
        row("A step of a generated workload, against one of the catalogue", &measured, "no more", generated <= written);
    }
    if is_wanted(Part::Explore) {
        let fault_free = seconds(&format!("run {WORKLOAD} --repeat={REPEATS}"))? / f64::from(REPEATS);
        let each = seconds_for_a_plan(shell, fluxquake)?;
        let measured = format!("{each:.2} s against {fault_free:.2} s: {:.2}×", each / fault_free);
        row("A plan of `explore`, against a run without faults", &measured, "1.5×", each <= fault_free * 1.5);
        row("Plans a minute, with three commits", &format!("{:.0}", 60.0 / each), "40", each <= 1.5);
    }
    if is_wanted(Part::Overhead) {
        scale::overhead(shell, fluxquake)?;
    }
    if is_wanted(Part::Growth) {
        scale::growth(shell, fluxquake)?;
    }
    if is_wanted(Part::Rehearsal) {
        rehearsal::against_flux(shell, fluxquake)?;
    }
    if is_wanted(Part::RehearsalGrowth) { rehearsal::growth(shell, fluxquake) } else { Ok(()) }
}

/// The whole time, over the steps that the scenarios have played.
fn seconds_for_a_step(shell: &Shell, fluxquake: &Path, runs: &str) -> Result<f64> {
    let began = Instant::now();
    let results = cmd!(shell, "{fluxquake} run {runs} --output=json").quiet().ignore_stderr().read()?;
    let (seconds, results) = (began.elapsed().as_secs_f64(), serde_json::from_str::<serde_json::Value>(&results)?);
    let mut steps = 0;
    for folder in results["runs"].as_array().into_iter().flatten().filter_map(|run| run["saved"].as_str()) {
        let saved: serde_json::Value = serde_json::from_str(&shell.read_file(Path::new(folder).join("history.json"))?)?;
        steps += saved["history"]
            .as_array()
            .into_iter()
            .flatten()
            .filter(|it| it["event"]["step"]["at"].is_object())
            .count();
    }
    Ok(seconds / steps as f64)
}

/// With the runs that confirm findings, which are part of the search.
fn seconds_for_a_plan(shell: &Shell, fluxquake: &Path) -> Result<f64> {
    let folder = shell.create_temp_dir()?;
    let explore = cmd!(shell, "{fluxquake} explore {WORKLOAD} --budget=4m --output=json --out").arg(folder.path());
    let whole: serde_json::Value = serde_json::from_str(&explore.quiet().ignore_stderr().ignore_status().read()?)?;
    let [seconds, plans] = ["searchSeconds", "plans"].map(|key| whole[key].as_f64());
    seconds.zip(plans).map(|(seconds, plans)| seconds / plans).with_context(|| format!("nothing was explored: {whole}"))
}

fn row(what: &str, measured: &str, target: &str, is_met: bool) {
    println!("| {what} | {measured} | {target} | {} |", if is_met { "met" } else { "**missed**" });
}

/// Ten times the input may cost ten times as much.
fn growth_row(what: &str, unit: &str, small: f64, large: f64) {
    let measured = format!("{large:.1} {unit} against {small:.1} {unit}: {:.1}×", large / small);
    row(what, &measured, "10×", large <= small * 10.0);
}

fn timed(work: impl FnOnce() -> Result<()>) -> Result<f64> {
    let began = Instant::now();
    work().map(|()| began.elapsed().as_secs_f64())
}

fn median(samples: usize, mut measure: impl FnMut() -> Result<f64>) -> Result<f64> {
    medians(samples, || Ok([measure()?])).map(|[only]| only)
}

/// For figures that are compared: measured in turns, they share the machine's slow spells.
fn medians<const N: usize>(samples: usize, mut measure: impl FnMut() -> Result<[f64; N]>) -> Result<[f64; N]> {
    let mut all = (0..samples).map(|_| measure()).collect::<Result<Vec<_>>>()?;
    Ok(std::array::from_fn(|figure| {
        all.sort_by(|a, b| a[figure].total_cmp(&b[figure]));
        all[samples / 2][figure]
    }))
}
