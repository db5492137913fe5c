//! Disables each fault in turn. The catalogue has to notice every one.

use anyhow::{Context, Result, ensure};
use serde_json::Value;
use xshell::{Shell, cmd};

use crate::{cargo, executable};

/// The fault that is disabled, and the run that should then go red.
const WITNESSES: [(&str, &str); 12] = [
    ("api", "apply/half-applied-revert"),
    ("denyDelete", "prune/refused-delete"),
    ("denyUpdate", "force/denied-update"),
    ("download", "checkout/download-cut"),
    ("git", "checkout/git-fail"),
    ("layer", "oci/layer-cut"),
    ("outliveDeployment", "self-prune/stuck-namespace"),
    ("partialArtifact", "checkout/artifact-lacks-file"),
    ("partialCheckout", "checkout/pipeline"),
    ("partialLayer", "oci/truncated-layer"),
    ("revoke", "prune/forbidden-read"),
    ("stallWatch", "prune/stale-cache"),
];

pub fn run(shell: &Shell) -> Result<()> {
    let fluxquake = executable("fluxquake", cargo(shell, "build --locked --features _duds"))?;
    let schema: Value = serde_json::from_str(&cmd!(shell, "{fluxquake} generate schema").read()?)?;
    let keys = schema["definitions"]["Inject"]["properties"].as_object().context("the schema has no faults")?.keys();
    for fault in keys.filter(|key| !["name", "fires"].contains(&key.as_str())) {
        ensure!(WITNESSES.iter().any(|(mutant, _)| mutant == fault), "the fault {fault} has no witness");
    }

    let mut survivors = Vec::new();
    for (mutant, witness) in WITNESSES {
        let run = cmd!(shell, "{fluxquake} run --output=json --timeout=30s").args(witness.split(' '));
        let results = run.env("FLUXQUAKE_DUD", mutant).ignore_status().ignore_stderr().quiet().read()?;
        let run = serde_json::from_str::<Value>(&results)?["runs"][0].take();
        println!("without {mutant}: {witness} is {}, and fails {}", run["outcome"], run["failed"]);
        // An error alone could have any cause, so a check has to have changed.
        let is_undeclared = |check: &Value| run["known"].as_array().is_some_and(|known| !known.contains(check));
        let fails_anew = run["failed"].as_array().is_some_and(|failed| failed.iter().any(is_undeclared));
        if !fails_anew && run["outcome"] != "unexpected-pass" {
            survivors.push(mutant);
        }
    }
    ensure!(survivors.is_empty(), "nothing went red without {}", survivors.join(", "));
    Ok(())
}
