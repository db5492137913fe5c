//! Measures what generated workloads notice by themselves.

use std::path::Path;

use anyhow::{Result, ensure};
use xshell::{Shell, cmd};

use super::real::Real;
use super::{Gate, Scenario, surface};
use crate::saved::Saved;

const WORKLOADS: &str = "60";

/// They have to block nine in ten of the controllers that ignore a field of a Kustomization.
pub fn run(shell: &Shell, fluxquake: &Path, only: &[String]) -> Result<()> {
    let folder = Saved::path("faulty").join("workloads");
    shell.remove_path(&folder)?;
    cmd!(shell, "{fluxquake} generate workloads {WORKLOADS} --out {folder}").run()?;
    let read =
        |file: std::path::PathBuf| Ok(Scenario { text: shell.read_file(&file)?, name: file.display().to_string() });
    let mut scenarios = shell.read_dir(&folder)?.into_iter().map(read).collect::<Result<Vec<_>>>()?;
    // A gate ends at its first regression, so the quick ones come first.
    scenarios.sort_by_key(|scenario| scenario.text.lines().count());

    let real = Real::installed(shell, fluxquake, "kustomize")?;
    let mut defects = surface::of(real.component, &shell.read_file(&real.crds)?)?;
    defects.retain(|defect| defect.name.starts_with("Kustomization ") && defect.is_among(only));
    defects.retain(|defect| defect.out_of_reach().is_none());
    let got_through =
        Gate { fluxquake, real: &real, scenarios: &scenarios }.unnoticed_by_likely_scenarios(shell, &defects)?;
    got_through.iter().for_each(|defect| println!("GETS THROUGH {}", defect.name));
    let (blocked, all) = (defects.len() - got_through.len(), defects.len());
    println!("{WORKLOADS} generated workloads block {blocked} of {all}");
    ensure!(blocked * 10 >= all * 9, "that is less than nine in ten");
    Ok(())
}
