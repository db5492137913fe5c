//! What the proxy and the recorder cost with many objects in one Kustomization.

use std::path::Path;
use std::time::Instant;

use anyhow::{Context, Result};
use serde_json::{Value, json};
use xshell::Shell;

use super::kept::{Kept, Usage};
use super::{compared_row, medians, row};

pub fn overhead(shell: &Shell, fluxquake: &Path) -> Result<()> {
    let [direct, reconcile, mebibytes] = medians(5, || {
        let Cost { reconcile, mebibytes, .. } = proxied(shell, fluxquake, 1000)?;
        Ok([unproxied(shell, fluxquake, 1000)?, reconcile, mebibytes])
    })?;
    compared_row("A reconcile of 1,000 objects, with the proxy and the recorder and without", "s", reconcile, direct);
    row("The harness's peak memory in that run", &format!("{mebibytes:.0} MiB"));
    Ok(())
}

/// Slow, since the controller's own build of so many objects takes minutes.
pub fn growth(shell: &Shell, fluxquake: &Path) -> Result<()> {
    let (small, large) = (proxied(shell, fluxquake, 1000)?, proxied(shell, fluxquake, 10_000)?);
    compared_row("The harness's processor time with 10,000 objects and 1,000", "s", large.processor, small.processor);
    compared_row("Its peak memory", "MiB", large.mebibytes, small.mebibytes);
    compared_row("The whole run, with the controller and the render", "s", large.whole, small.whole);
    Ok(())
}

/// In seconds, but for the memory.
struct Cost {
    reconcile: f64,
    whole: f64,
    processor: f64,
    mebibytes: f64,
}

fn proxied(shell: &Shell, fluxquake: &Path, objects: usize) -> Result<Cost> {
    let began = Instant::now();
    let steps = json!([commit(objects), {"kustomization": {"name": "apps", "spec": {"timeout": "1h"}}}]);
    let lab = Kept::start(shell, fluxquake, &steps)?;
    let whole = began.elapsed().as_secs_f64();
    let Usage { processor, mebibytes } = Usage::of(&lab.harness.0).context("the kernel reports no peak memory")?;
    Ok(Cost { reconcile: first_reconcile(&lab, shell)?, whole, processor, mebibytes })
}

fn commit(objects: usize) -> Value {
    let map = |n| format!("{{apiVersion: v1, kind: ConfigMap, metadata: {{name: m{n}, namespace: app}}}}\n---\n");
    json!({"commit": {"all.yaml": (0..objects).map(map).collect::<String>()}})
}

/// No ConfigMap passes the proxy, so the recorder does not watch them.
fn unproxied(shell: &Shell, fluxquake: &Path, objects: usize) -> Result<f64> {
    let steps = json!([commit(objects), {"source": {"name": "apps"}}, {"kill": "kustomize"}]);
    let lab = Kept::start(shell, fluxquake, &steps)?;
    let _controller = lab.start_unproxied_controller(shell, fluxquake)?;
    let kustomization = json!({
        "apiVersion": "kustomize.toolkit.fluxcd.io/v1",
        "kind": "Kustomization",
        "metadata": {"name": "apps"},
        "spec": {"interval": "24h", "prune": true, "sourceRef": {"kind": "GitRepository", "name": "apps"}},
    });
    lab.kubectl(shell, "apply -f -").stdin(kustomization.to_string()).read()?;
    lab.kubectl(
        shell,
        "wait kustomization/apps --for=jsonpath={.status.history[0].lastReconciledDuration} --timeout=5m",
    )
    .read()?;
    first_reconcile(&lab, shell)
}

/// As the controller logged it in an event.
fn first_reconcile(lab: &Kept, shell: &Shell) -> Result<f64> {
    let events = lab.kubectl(shell, "get events --sort-by=.metadata.name -o jsonpath={..message}").read()?;
    let time = events.split("Reconciliation finished in ").nth(1).and_then(|rest| rest.split(',').next());
    let time = time.with_context(|| format!("no reconcile has finished: {events:.200}"))?;
    let (minutes, seconds) = time.split_once('m').unwrap_or(("0", time));
    Ok(minutes.parse::<f64>()? * 60.0 + seconds.trim_end_matches('s').parse::<f64>()?)
}
