//! Measures what docs/speed.md states, side by side in one run.

mod fleet;
mod kept;
pub mod peer;
mod rehearsal;
mod runs;
mod scale;
mod snapshot;

use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use clap::ValueEnum;
use xshell::{Shell, cmd};

use crate::engine::Engine;

const SCENARIO: &str = "prune/refused-delete";
const WORKLOAD: &str = "workloads/add-change-remove";

#[derive(clap::Args)]
pub struct Options {
    /// Default: all of them.
    only: Vec<Part>,
    /// An etcd 3.5, which the part `etcd` compares with conda-forge's 3.4.
    #[arg(long, value_name = "PATH")]
    etcd: Option<PathBuf>,
    /// The program that the part `flux-local` compares with. It needs flux and kustomize on the PATH.
    #[arg(long, value_name = "PATH")]
    flux_local: Option<PathBuf>,
    #[command(flatten)]
    engine: Engine,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
enum Part {
    Commands,
    Peer,
    Jobs,
    Catalogue,
    Etcd,
    Generated,
    Explore,
    Overhead,
    Growth,
    Rehearsal,
    RehearsalOfAMove,
    FluxLocal,
    RehearsalGrowth,
    Snapshot,
}

pub fn run(shell: &Shell, fluxquake: &Path, Options { only, etcd, flux_local, engine }: &Options) -> Result<()> {
    let parts = if only.is_empty() { Part::value_variants() } else { only };
    ensure!(etcd.is_some() || !parts.contains(&Part::Etcd), "pass an etcd 3.5 with --etcd, or name the other parts");
    ensure!(flux_local.is_some() || !parts.contains(&Part::FluxLocal), "pass --flux-local, or name the other parts");
    warm_up(shell, fluxquake)?;
    println!("| What | Measured |\n|---|---|");
    let measure = |part: &Part| match part {
        Part::Commands => runs::commands(shell, fluxquake),
        Part::Peer => runs::against_peer(shell, fluxquake, engine),
        Part::Jobs => runs::jobs(shell, fluxquake),
        Part::Catalogue => runs::catalogue(shell, fluxquake),
        Part::Etcd => runs::on_other_etcd(shell, fluxquake, etcd.as_deref().context("no etcd")?),
        Part::Generated => runs::generated(shell, fluxquake),
        Part::Explore => runs::explore(shell, fluxquake),
        Part::Overhead => scale::overhead(shell, fluxquake),
        Part::Growth => scale::growth(shell, fluxquake),
        Part::Rehearsal => rehearsal::small_changes(shell, fluxquake),
        Part::RehearsalOfAMove => rehearsal::large_change(shell, fluxquake),
        Part::FluxLocal => {
            rehearsal::against_flux_local(shell, fluxquake, flux_local.as_deref().context("no flux-local")?)
        }
        Part::RehearsalGrowth => rehearsal::growth(shell, fluxquake),
        Part::Snapshot => snapshot::of_a_large_cluster(shell, fluxquake),
    };
    // The whole takes over an hour, so a part that fails does not cost the rows after it.
    let failures = parts.iter().filter_map(|part| measure(part).err().map(|error| format!("{part:?}: {error:#}")));
    let failed = failures.inspect(|failure| eprintln!("{failure}")).count();
    ensure!(failed == 0, "{failed} of {} parts could not be measured", parts.len());
    Ok(())
}

/// Installs the programs and prepares etcd, which are not what is measured.
fn warm_up(shell: &Shell, fluxquake: &Path) -> Result<()> {
    seconds(shell, fluxquake, &format!("run {SCENARIO}")).map(drop)
}

/// What a command takes. It has to succeed.
fn seconds(shell: &Shell, fluxquake: &Path, arguments: &str) -> Result<f64> {
    timed(|| Ok(cmd!(shell, "{fluxquake}").args(arguments.split(' ')).quiet().read().map(drop)?))
}

fn row(what: &str, measured: &str) {
    println!("| {what} | {measured} |");
}

fn compared_row(what: &str, unit: &str, own: f64, other: f64) {
    row(what, &format!("{own:.2} {unit} against {other:.2} {unit}: {:.2}× as much", own / other));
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
