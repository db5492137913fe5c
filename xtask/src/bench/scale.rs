//! What the proxy and the recorder cost with many objects in one Kustomization.

use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};
use xshell::{Shell, cmd};

use super::{medians, row};

pub fn overhead(shell: &Shell, fluxquake: &Path) -> Result<()> {
    let [direct, reconcile, mebibytes] = medians(5, || {
        let Cost { reconcile, mebibytes, .. } = proxied(shell, fluxquake, 1000)?;
        Ok([unproxied(shell, fluxquake, 1000)?, reconcile, mebibytes])
    })?;
    let added = (reconcile / direct - 1.0) * 100.0;
    let measured = format!("{reconcile:.1} s against {direct:.1} s: {added:+.0}%");
    row("A reconcile of 1,000 objects, with the proxy and the recorder", &measured, "+15%", added <= 15.0);
    row("The harness's peak memory in that run", &format!("{mebibytes:.0} MiB"), "150 MiB", mebibytes < 150.0);
    Ok(())
}

/// Slow, since the controller's own build of so many objects takes minutes.
pub fn growth(shell: &Shell, fluxquake: &Path) -> Result<()> {
    let (small, large) = (proxied(shell, fluxquake, 1000)?, proxied(shell, fluxquake, 10_000)?);
    let growth = |what, unit, small: f64, large: f64| {
        let measured = format!("{large:.1} {unit} against {small:.1} {unit}: {:.1}×", large / small);
        row(&format!("With 10,000: {what}"), &measured, "10×", large <= small * 10.0);
    };
    growth("the harness's processor time", "s", small.processor, large.processor);
    growth("its peak memory", "MiB", small.mebibytes, large.mebibytes);
    growth("the whole run, with the controller and the CLI", "s", small.whole, large.whole);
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
    let lab = Kept::start(
        shell,
        fluxquake,
        objects,
        json!([{"kustomization": {"name": "apps", "spec": {"timeout": "1h"}}}]),
    )?;
    let whole = began.elapsed().as_secs_f64();
    let [status, stat] = ["status", "stat"].map(|file| shell.read_file(format!("/proc/{}/{file}", lab.harness.0.id())));
    let peak = status?.split("VmHWM:").nth(1).and_then(|rest| rest.split_whitespace().next()?.parse::<f64>().ok());
    let ticks: f64 = stat?.split(' ').skip(13).take(2).filter_map(|field| field.parse::<f64>().ok()).sum();
    let mebibytes = peak.context("the kernel reports no peak memory")? / 1024.0;
    Ok(Cost { reconcile: lab.first_reconcile(shell)?, whole, processor: ticks / 100.0, mebibytes })
}

/// The lab's controller is down, and one of ours talks straight to the API server, as admin. No ConfigMap passes the
/// proxy, so the recorder does not watch them.
fn unproxied(shell: &Shell, fluxquake: &Path, objects: usize) -> Result<f64> {
    let lab = Kept::start(shell, fluxquake, objects, json!([{"source": {"name": "apps"}}, {"kill": "kustomize"}]))?;
    let mut controller = Command::new(cmd!(shell, "{fluxquake} tools path kustomize").read()?);
    controller.args(["--metrics-addr=0", "--health-addr=0"]).env_clear().env("TMPDIR", lab.folder.path());
    controller.env("KUBECONFIG", &lab.kubeconfig).env("RUNTIME_NAMESPACE", "flux-system").env("GOGC", "400");
    let _controller = Owned(controller.stderr(Stdio::null()).spawn()?);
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
    lab.first_reconcile(shell)
}

/// Interrupted when dropped, which lets it clean up.
struct Owned(Child);

impl Drop for Owned {
    fn drop(&mut self) {
        let _ = Command::new("sh").args(["-c", "kill -s INT $0", &self.0.id().to_string()]).status();
        let _ = self.0.wait();
    }
}

/// A lab that stays up after a commit of many ConfigMaps, and more steps.
struct Kept {
    harness: Owned,
    kubeconfig: String,
    folder: xshell::TempDir,
}

impl Kept {
    fn start(shell: &Shell, fluxquake: &Path, objects: usize, more: Value) -> Result<Self> {
        let map = |n| format!("{{apiVersion: v1, kind: ConfigMap, metadata: {{name: m{n}, namespace: app}}}}\n---\n");
        let commit = json!({"commit": {"all.yaml": (0..objects).map(map).collect::<String>()}});
        let steps: Vec<_> = [&commit].into_iter().chain(more.as_array().into_iter().flatten()).collect();
        let folder = shell.create_temp_dir()?;
        let scenario = json!({"format": 1, "title": "Many objects", "namespaces": ["app"], "steps": steps});
        shell.write_file(folder.path().join("many.yaml"), scenario.to_string())?;

        let mut command = Command::new(fluxquake);
        command.args(["run", "many.yaml", "--keep", "--timeout=1h", "--results=results"]).current_dir(folder.path());
        let mut harness = Owned(command.stdout(Stdio::piped()).spawn()?);
        let lines = BufReader::new(harness.0.stdout.take().context("no output")?).lines().map_while(Result::ok);
        let printed = lines.take_while(|line| !line.contains("Ctrl-C")).collect::<Vec<_>>().join("\n");
        ensure!(printed.starts_with("PASS"), "{printed}");
        let kubeconfig =
            printed.split("KUBECONFIG=").nth(1).and_then(|rest| rest.split(' ').next()).context("no lab")?;
        Ok(Self { harness, kubeconfig: kubeconfig.into(), folder })
    }

    fn kubectl<'s>(&self, shell: &'s Shell, arguments: &str) -> xshell::Cmd<'s> {
        let (kubeconfig, kubectl) = (&self.kubeconfig, Path::new(&self.kubeconfig).with_file_name("bin/kubectl"));
        let kubectl = cmd!(shell, "{kubectl} --kubeconfig={kubeconfig} --namespace=flux-system");
        kubectl.env("HOME", self.folder.path()).args(arguments.split(' '))
    }

    /// As the controller logged it in an event.
    fn first_reconcile(&self, shell: &Shell) -> Result<f64> {
        let events = self.kubectl(shell, "get events --sort-by=.metadata.name -o jsonpath={..message}").read()?;
        let time = events.split("Reconciliation finished in ").nth(1).and_then(|rest| rest.split(',').next());
        let time = time.with_context(|| format!("no reconcile has finished: {events:.200}"))?;
        let (minutes, seconds) = time.split_once('m').unwrap_or(("0", time));
        Ok(minutes.parse::<f64>()? * 60.0 + seconds.trim_end_matches('s').parse::<f64>()?)
    }
}
