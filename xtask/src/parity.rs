//! Both backends have to give the same verdicts.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use serde_json::Value;
use xshell::{Shell, cmd};

use crate::engine::Engine;
use crate::saved::Saved;

const VERSIONS: [&str; 2] = ["--kustomize", "v1.7.3,v1.10.3"];

pub fn run(shell: &Shell, fluxquake: &Path, engine: &Engine, saved: &Saved) -> Result<()> {
    let embedded = cmd!(shell, "{fluxquake} run {VERSIONS...}").args(saved.flags("embedded"));
    let kind = engine.run(shell, fluxquake, &VERSIONS)?.args(saved.flags("kind"));
    let [embedded, kind] = [embedded, kind].map(|run| verdicts(&run.arg("--output=json").ignore_status().read()?));
    let (embedded, kind) = (embedded?, kind?);

    let (mut compared, mut differences) = (0, Vec::new());
    for (run, verdict) in &kind {
        let other = embedded.get(run).with_context(|| format!("{run} was not run on the embedded backend"))?;
        let needs_pods = other.starts_with("skip") && !verdict.starts_with("error");
        compared += usize::from(!needs_pods);
        if !needs_pods && (verdict != other || verdict.starts_with("error")) {
            differences.push(format!("{run}\n  embedded: {other}\n  kind:     {verdict}"));
        }
    }
    ensure!(differences.is_empty(), "the backends do not agree:\n{}", differences.join("\n"));
    ensure!(compared > 0 && kind.len() == embedded.len(), "not every run was made");
    println!("The backends agree on all {compared} runs that both can make.");
    Ok(())
}

fn verdicts(json: &str) -> Result<BTreeMap<String, String>> {
    let results: Value = serde_json::from_str(json)?;
    let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
    let verdict = |run: &Value| {
        let name = format!("{} with {}", text(&run["scenario"]), text(&run["versions"]["kustomize"]));
        (name, format!("{} {}", text(&run["outcome"]), run["failed"]))
    };
    Ok(results["runs"].as_array().context("the results have no runs")?.iter().map(verdict).collect())
}
