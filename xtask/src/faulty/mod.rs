//! Measures what the gate notices, with controllers that each ignore one part of Flux's API.

pub mod generated;
mod go_structs;
mod real;
mod surface;

use std::fs::Permissions;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::thread;

use anyhow::{Context, Result, ensure};
use serde_json::Value;
use xshell::{Shell, cmd};

use self::real::Real;
use self::surface::Defect;
use crate::saved::Saved;

/// Where the stated reasons are.
const COVERAGE: &str = "docs/coverage.md";

struct Scenario {
    name: String,
    text: String,
}

pub fn run(shell: &Shell, fluxquake: &Path, only: &[String]) -> Result<()> {
    let (coverage, scenarios) = (shell.read_file(COVERAGE)?, catalogue(shell)?);
    let mut got_through = Vec::new();
    for component in ["kustomize", "source"] {
        let real = Real::installed(shell, fluxquake, component)?;
        let mut defects = surface::of(component, &shell.read_file(&real.crds)?)?;
        defects.retain(|defect| defect.is_among(only));
        for (defect, listed) in defects.iter().filter_map(|defect| Some((defect, defect.out_of_reach()?))) {
            ensure!(coverage.contains(&format!("`{listed}`")), "{COVERAGE} gives no reason for `{listed}`");
            println!("not covered  {}", defect.name);
        }
        defects.retain(|defect| defect.out_of_reach().is_none());

        let gate = Gate { fluxquake, real: &real, scenarios: &scenarios };
        for defect in gate.unnoticed_by_likely_scenarios(shell, &defects)? {
            println!("trying the whole catalogue on {}", defect.name);
            if !gate.blocks(shell, defect, scenarios.iter(), "all", &[])? {
                println!("GETS THROUGH {}", defect.name);
                got_through.push(defect.name.clone());
            }
        }
    }
    ensure!(got_through.is_empty(), "the gate lets these through: {}", got_through.join(", "));
    Ok(())
}

struct Gate<'a> {
    fluxquake: &'a Path,
    real: &'a Real,
    scenarios: &'a [Scenario],
}

impl Gate<'_> {
    /// The first scenario that names a defect mostly blocks it, so these gates run one scenario at a time, side by side.
    fn unnoticed_by_likely_scenarios<'d>(&self, shell: &Shell, defects: &'d [Defect]) -> Result<Vec<&'d Defect>> {
        let try_each = |shell: Shell, folder: String, defects: &'d [Defect]| {
            let mut unnoticed = Vec::new();
            for defect in defects {
                let mut likely = self.scenarios.iter().filter(|it| defect.is_named_in(&it.text)).peekable();
                if likely.peek().is_none() || !self.blocks(&shell, defect, likely, &folder, &["--jobs=1"])? {
                    unnoticed.push(defect);
                }
            }
            anyhow::Ok(unnoticed)
        };
        // Neighbours stay together, since they tend to need the same runs of the baseline.
        let shares = defects.chunks(defects.len().div_ceil(2 * thread::available_parallelism()?.get()).max(1));
        thread::scope(|scope| {
            let start = |(number, share): (usize, _)| {
                let shell = shell.clone();
                scope.spawn(move || try_each(shell, number.to_string(), share))
            };
            let threads: Vec<_> = shares.enumerate().map(start).collect();
            let ended =
                threads.into_iter().map(|it| it.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
            Ok(ended.collect::<Result<Vec<_>>>()?.concat())
        })
    }

    /// The baseline's runs are kept in `folder` from one gate to the next.
    fn blocks<'s>(
        &self,
        shell: &Shell,
        defect: &Defect,
        scenarios: impl Iterator<Item = &'s Scenario>,
        folder: &str,
        flags: &[&str],
    ) -> Result<bool> {
        let Self { fluxquake, real, .. } = self;
        let results = shell.current_dir().join(Saved::path("faulty")).join(folder);
        let faulty = results.join("manager");
        shell.write_file(&faulty, real.with(&defect.flaw).with_context(|| defect.name.clone())?)?;
        std::fs::set_permissions(&faulty, Permissions::from_mode(0o755))?;

        let files: [(_, &PathBuf); 3] = [("baseline", &real.path), ("candidate", &faulty), ("crds", &real.crds)];
        let gate = cmd!(shell, "{fluxquake} gate --fail-fast --reruns=1 --resume --results={results} --output=json")
            .args(files.map(|(flag, path)| format!("--{flag}={}={}", real.component, path.display())))
            .args(flags)
            .args(scenarios.map(|scenario| &scenario.name));
        let printed: Value = serde_json::from_str(&gate.ignore_status().ignore_stderr().quiet().read()?)?;
        let differences =
            printed["gate"]["differences"].as_array().with_context(|| format!("no decision: {}", printed["error"]))?;
        let Some(regression) =
            differences.iter().find(|it| it["kind"] == "regression" || it["kind"] == "changed-behaviour")
        else {
            return Ok(false);
        };
        let [scenario, check] = ["scenario", "check"].map(|key| regression[key].as_str().unwrap_or_default());
        println!("blocked      {} by {scenario}: {check}", defect.name);
        Ok(true)
    }
}

/// Those that were written for the API come first.
fn catalogue(shell: &Shell) -> Result<Vec<Scenario>> {
    let mut scenarios = Vec::new();
    for folder in shell.read_dir("scenarios")? {
        for file in shell.read_dir(folder)? {
            let name =
                file.with_extension("").strip_prefix(shell.current_dir().join("scenarios"))?.display().to_string();
            if !name.split('/').any(|part| part.starts_with('_')) {
                scenarios.push(Scenario { name, text: shell.read_file(file)? });
            }
        }
    }
    scenarios.sort_by_key(|scenario| !scenario.text.contains("tags: [api"));
    Ok(scenarios)
}
