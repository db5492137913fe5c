//! Measures what the gate notices, with controllers that each ignore one part of Flux's API.

mod go_structs;
mod surface;

use std::fs::Permissions;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde_json::Value;
use xshell::{Shell, cmd};

use self::go_structs::GoStructs;
use self::surface::{Defect, Flaw};
use crate::saved::Saved;

/// Where the stated reasons are.
const COVERAGE: &str = "docs/coverage.md";

pub fn run(shell: &Shell, fluxquake: &Path, only: &[String]) -> Result<()> {
    let (coverage, scenarios) = (shell.read_file(COVERAGE)?, scenario_files(shell)?);
    let mut got_through = Vec::new();
    for component in ["kustomize", "source"] {
        let real = PathBuf::from(cmd!(shell, "{fluxquake} tools path {component}").read()?);
        let (program, crds) = (shell.read_binary_file(&real)?, real.with_file_name("config/crd/bases/crds.yaml"));
        let structs = GoStructs::of(&program)?;
        let mut defects = surface::of(component, &shell.read_file(&crds)?)?;
        defects.retain(|defect| only.is_empty() || only.iter().any(|part| defect.name.contains(part)));
        for defect in defects {
            if let Some(listed) = defect.out_of_reach() {
                ensure!(coverage.contains(&format!("`{listed}`")), "{COVERAGE} gives no reason for `{listed}`");
                println!("not covered  {}", defect.name);
                continue;
            }
            let faulty = shell.current_dir().join(Saved::path("faulty/manager"));
            shell.write_file(&faulty, make(&defect, &real, &program, &structs).context(defect.name.clone())?)?;
            std::fs::set_permissions(&faulty, Permissions::from_mode(0o755))?;
            let sides = [("baseline", &real), ("candidate", &faulty)];
            let mut flags: Vec<_> = sides.map(|(side, path)| format!("--{side}={component}={}", path.display())).into();
            flags.push(format!("--crds={component}={}", crds.display()));

            // The scenarios that name it come first, since most of the time one of those is enough.
            let (likely, others): (Vec<_>, Vec<_>) = scenarios.iter().partition(|(_, text)| defect.is_named_in(text));
            let mut blocker = None;
            for selection in [likely, others].into_iter().filter(|selection| !selection.is_empty()) {
                let names = selection.iter().map(|(name, _)| name.clone());
                blocker =
                    blocker.map_or_else(|| gate(shell, fluxquake, names.chain(flags.clone())), |it| Ok(Some(it)))?;
            }
            match blocker {
                Some(blocker) => println!("blocked      {} by {blocker}", defect.name),
                None => {
                    println!("GETS THROUGH {}", defect.name);
                    got_through.push(defect.name);
                }
            }
        }
    }
    ensure!(got_through.is_empty(), "the gate lets these through: {}", got_through.join(", "));
    Ok(())
}

/// The bytes of a program that is the real one but for this defect.
fn make(defect: &Defect, real: &Path, program: &[u8], structs: &GoStructs) -> Result<Vec<u8>> {
    let wrapper =
        |before: &str, after: &str| format!("#!/bin/sh\n{before}\nexec '{}' \"$@\" {after}\n", real.display());
    Ok(match &defect.flaw {
        Flaw::IgnoresField { field, siblings } => structs.hide(field, siblings)?,
        Flaw::Misspells(text) => {
            let found = regex::bytes::Regex::new(&regex::escape(text))?;
            ensure!(found.is_match(program), "the program does not hold `{text}`");
            found.replace_all(program, format!("{}_", &text[..text.len() - 1]).as_bytes()).into()
        }
        Flaw::DropsFlag(flag) => {
            wrapper(&format!("for a; do shift; case $a in {flag}*) ;; *) set -- \"$@\" \"$a\";; esac; done"), "").into()
        }
        Flaw::AddsFlag(flag) => wrapper("", flag).into(),
    })
}

/// The first regression. The baseline's runs are kept from one gate to the next.
fn gate(shell: &Shell, fluxquake: &Path, arguments: impl Iterator<Item = String>) -> Result<Option<String>> {
    let results = Saved::path("faulty/results");
    let gate = cmd!(shell, "{fluxquake} gate --fail-fast --reruns=1 --resume --results={results} --output=json");
    let printed: Value = serde_json::from_str(&gate.args(arguments).ignore_status().ignore_stderr().quiet().read()?)?;
    let differences =
        printed["gate"]["differences"].as_array().with_context(|| format!("no decision: {}", printed["error"]))?;
    let regression = differences.iter().find(|difference| difference["kind"] == "regression");
    Ok(regression.map(|it| ["scenario", "check"].map(|key| it[key].as_str().unwrap_or_default()).join(": ")))
}

/// The name and the text of each scenario in the catalogue, with those that were written for the API first.
fn scenario_files(shell: &Shell) -> Result<Vec<(String, String)>> {
    let mut scenarios = Vec::new();
    for folder in shell.read_dir("scenarios")? {
        for file in shell.read_dir(folder)? {
            let name =
                file.with_extension("").strip_prefix(shell.current_dir().join("scenarios"))?.display().to_string();
            if !name.split('/').any(|part| part.starts_with('_')) {
                scenarios.push((name, shell.read_file(file)?));
            }
        }
    }
    scenarios.sort_by_key(|(_, text)| !text.contains("tags: [api"));
    Ok(scenarios)
}
