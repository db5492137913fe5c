//! The few runs on kind that every change has to pass.

use std::path::Path;

use anyhow::Result;
use xshell::Shell;

use crate::engine::Engine;
use crate::{cargo, executable, image};

/// On one cluster, in this order, so that the others show that it recovers from self-pruning.
const SCENARIOS: [&str; 5] = [
    "self-prune/running-workload",
    "prune/refused-delete",
    "prune/forbidden-read",
    "checkout/artifact-lacks-file",
    "oci/truncated-layer",
];

/// Those of the ordinary repositories whose verdicts take another way on kind.
const CASES: [&str; 3] = [
    "harness/tests/cases/harmful/through-a-kubeconfig.yaml",
    "harness/tests/cases/healthy/encrypted-generator.yaml",
    "harness/tests/cases/healthy/unbindable-claims.yaml",
];

pub fn run(shell: &Shell, fluxquake: &Path, engine: &Engine) -> Result<()> {
    engine.run(shell, fluxquake, &SCENARIOS)?.arg("--jobs=1").run()?;
    engine.run(shell, fluxquake, &CASES)?.arg("--jobs=1").run()?;
    let tests = executable("kind", cargo(shell, "test --locked --test kind --no-run"))?;
    engine.command(shell, tests).arg("--test-threads=1").run()?;
    image::test(shell, fluxquake, engine)
}
