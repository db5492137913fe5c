//! The real runs that need helm-controller. Not every machine can get that, so they are a tier of their own.

use std::path::Path;

use anyhow::{Result, ensure};
use xshell::{Shell, cmd};

use crate::cargo;
use crate::engine::Engine;
use crate::saved::Saved;
use crate::test::require_same_when_rejudged;

pub const THEMES: [&str; 2] = ["helm", "helm-workloads"];

#[derive(clap::Args)]
pub struct Options {
    /// A helm-controller with Helm 3, as for `--helm`. A program is given as PATH@VERSION.
    #[arg(long, value_name = "SPEC", default_value = "v1.4.5")]
    old: String,
    /// One with Helm 4, likewise.
    #[arg(long, value_name = "SPEC", default_value = "v1.5.5")]
    new: String,
    /// How often each scenario is played on the embedded backend.
    #[arg(long, value_name = "N", default_value = "1")]
    repeat: String,
    /// Play them on kind too, and rewrite the two files in results/.
    #[arg(long)]
    publish: bool,
    #[command(flatten)]
    engine: Engine,
    #[command(flatten)]
    saved: Saved,
}

pub fn run(shell: &Shell, fluxquake: &Path, options: &Options) -> Result<()> {
    let Options { old, new, repeat, publish, engine, saved } = options;
    let [embedded, kind] = ["helm", "helm-kind"].map(Saved::path);
    let both = format!("--helm={old},{new}");
    // First, so that a program that cannot be had is named once, and not by each run.
    cmd!(shell, "{fluxquake} run {THEMES...} {both} --install-only").run()?;
    cmd!(shell, "{fluxquake} run {THEMES...} {both} --repeat {repeat}").args(saved.flags("helm")).run()?;
    require_same_when_rejudged(shell, fluxquake, &embedded)?;

    compare(shell, fluxquake, old, new)?;

    // The tests run in folders of their own.
    let from_anywhere = |spec: &str| if spec.starts_with("./") { shell.current_dir().join(spec) } else { spec.into() };
    let programs = [("FLUXQUAKE_HELM", from_anywhere(new)), ("FLUXQUAKE_OLD_HELM", from_anywhere(old))];
    cargo(shell, "test --locked --test helm").envs(programs).run()?;

    if *publish {
        let on_kind = engine.command(shell, fluxquake).args(["run", "--backend=kind", &both]);
        on_kind.args(THEMES).args(saved.flags("helm-kind")).run()?;
        cmd!(shell, "{fluxquake} report {embedded} {kind} --json results/helm.json --markdown results/helm.md")
            .run()?;
    }
    Ok(())
}

/// The workloads have to survive the upgrade and its rollback, and the gate has to tell the two versions apart.
fn compare(shell: &Shell, fluxquake: &Path, old: &str, new: &str) -> Result<()> {
    let [upgrades, same, back] = ["helm-upgrades", "helm-gate-same", "helm-gate-back"].map(Saved::path);
    cmd!(
        shell,
        "{fluxquake} run helm-workloads --helm={new} --upgrade-from helm={old} --roll-back --results {upgrades}"
    )
    .run()?;
    cmd!(shell, "{fluxquake} gate helm-workloads --baseline helm={new} --candidate helm={new} --results {same}")
        .run()?;
    let gate = cmd!(
        shell,
        "{fluxquake} gate helm/refused-delete --baseline helm={new} --candidate helm={old} --results {back}"
    );
    ensure!(gate.ignore_status().output()?.status.code() == Some(1), "the gate does not block the way back to {old}");
    Ok(())
}
