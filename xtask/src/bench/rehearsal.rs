//! What a rehearsal costs: against playing everything, against Flux alone, and against a tool that only renders.

use std::collections::HashSet;
use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use serde_json::{Value, json};
use xshell::{Shell, cmd};

use super::fleet::{self, Files, Fleet};
use super::kept::{Kept, Owned, Usage};
use super::{compared_row, median, medians, row, timed};

const SIZE: usize = 100;
const MOVED: usize = 80;

pub struct Rehearsed {
    pub seconds: f64,
    usage: Option<Usage>,
    report: Value,
}

pub fn small_changes(shell: &Shell, fluxquake: &Path) -> Result<()> {
    let [small, medium, large] = [30, SIZE, 300].map(|size| Fleet::new(shell, &fleet::base(size), &fleet::new_image()));
    let (small, medium, large) = (small?, medium?, large?);
    let time = |fleet, flags| new_image(shell, fluxquake, fleet, flags).map(|rehearsed| rehearsed.seconds);
    let [small, medium, large, full] =
        medians(3, || Ok([time(&small, &[])?, time(&medium, &[])?, time(&large, &[])?, time(&medium, &["--full"])?]))?;
    compared_row("A new image tag among 100 Kustomizations, against `--full`", "s", medium, full);
    compared_row("The same among 300, against 30", "s", large, small);

    let readme = Fleet::new(shell, &fleet::base(SIZE), &[("README.md".into(), "Hello.".into())].into())?;
    let seconds = median(5, || {
        let Rehearsed { seconds, report, .. } = rehearse(shell, fluxquake, &readme, &[])?;
        ensure!(report["clusters"][0]["played"] == false, "a change to the README was played");
        Ok(seconds)
    })?;
    row("A change that no cluster reads", &format!("{seconds:.2} s"));
    Ok(())
}

pub fn large_change(shell: &Shell, fluxquake: &Path) -> Result<()> {
    let fleet = Fleet::new(shell, &fleet::base(SIZE), &fleet::moved(MOVED))?;
    let for_each_order = || {
        let Rehearsed { seconds, report, .. } = rehearse(shell, fluxquake, &fleet, &[])?;
        let replaced = report["objects"].as_array().into_iter().flatten().filter(|it| it["action"] == "replace");
        ensure!(replaced.count() == MOVED * 5, "the rehearsal is wrong");
        Ok(seconds / report["orders"].as_array().map_or(1, Vec::len) as f64)
    };
    let [own, flux] = medians(3, || Ok([for_each_order()?, flux_alone(shell, fluxquake)?]))?;
    compared_row("Moving 80 of 100 Kustomizations, for each order, against Flux alone", "s", own, flux);
    Ok(())
}

pub fn against_flux_local(shell: &Shell, fluxquake: &Path, flux_local: &Path) -> Result<()> {
    let fleet = Fleet::new(shell, &fleet::base(SIZE), &fleet::new_image())?;
    let render = || {
        let _inside = shell.push_dir(fleet.repository());
        let diff =
            cmd!(shell, "{flux_local} diff ks -A --path cluster --branch-orig main --sources apps").quiet().read()?;
        ensure!(diff.contains("example.invalid/app:2"), "flux-local shows no new image");
        Ok(())
    };
    let [own, other] = medians(3, || Ok([new_image(shell, fluxquake, &fleet, &[])?.seconds, timed(render)?]))?;
    compared_row("That new image tag, against `flux-local diff ks -A`", "s", own, other);
    Ok(())
}

pub fn growth(shell: &Shell, fluxquake: &Path) -> Result<()> {
    let [small, large] = [SIZE, 10 * SIZE].map(|size| {
        let fleet = Fleet::new(shell, &fleet::base(size), &fleet::new_image())?;
        new_image(shell, fluxquake, &fleet, &["--full"])?.usage.context("the kernel reports no peak memory")
    });
    let (small, large) = (small?, large?);
    compared_row("The harness's processor time for `--full` with 1,000 and 100", "s", large.processor, small.processor);
    compared_row("Its peak memory", "MiB", large.mebibytes, small.mebibytes);
    Ok(())
}

pub fn new_image(shell: &Shell, fluxquake: &Path, fleet: &Fleet, flags: &[&str]) -> Result<Rehearsed> {
    let rehearsed = rehearse(shell, fluxquake, fleet, flags)?;
    let objects = &rehearsed.report["objects"];
    ensure!(
        objects[0]["fields"][0]["after"] == "example.invalid/app:2" && objects[1].is_null(),
        "the rehearsal is wrong"
    );
    Ok(rehearsed)
}

fn rehearse(shell: &Shell, fluxquake: &Path, fleet: &Fleet, flags: &[&str]) -> Result<Rehearsed> {
    let (repository, printed) = (fleet.repository(), fleet.repository().with_file_name("report.json"));
    let mut command = Command::from(cmd!(shell, "{fluxquake} rehearse {repository} --output=json {flags...}"));
    command.stdout(std::fs::File::create(&printed)?).stderr(Stdio::null());
    let (began, mut harness, mut usage) = (Instant::now(), command.spawn()?, None);
    while let Some(latest) = Usage::of(&harness) {
        usage = Some(latest);
        std::thread::sleep(Duration::from_millis(20));
    }
    harness.wait()?;
    let seconds = began.elapsed().as_secs_f64();
    let report = serde_json::from_str(&shell.read_file(printed)?).context("the rehearsal broke off")?;
    Ok(Rehearsed { seconds, usage, report })
}

/// From the root's creation until each Kustomization has applied the move. The lab's start is left out.
fn flux_alone(shell: &Shell, fluxquake: &Path) -> Result<f64> {
    let (base, moved) = (fleet::base(SIZE), fleet::moved(MOVED));
    let steps = json!([
        {"commit": base},
        {"tag": "base"},
        {"commit": moved},
        {"tag": "head"},
        {"source": {"name": "apps", "spec": {"ref": {"tag": "base"}}}},
        {"kill": "kustomize"},
    ]);
    let lab = Kept::start(shell, fluxquake, &steps)?;
    let _controller = lab.start_unproxied_controller(shell, fluxquake)?;
    let columns = "--output=custom-columns=IN:.metadata.namespace,NAME:.metadata.name,AT:.status.lastAppliedRevision";
    let mut watch = Command::from(lab.kubectl(shell, "get kustomizations --all-namespaces --watch").arg(columns));
    let mut watch = Owned(watch.stdout(Stdio::piped()).spawn()?);
    let mut lines = BufReader::new(watch.0.stdout.take().context("no output")?).lines().map_while(Result::ok);
    let mut until_applied = |tag: &str, files: &Files| {
        let mut awaited = kustomizations_in(files);
        for line in lines.by_ref().filter(|line| line.contains(tag)) {
            awaited.remove(&line.split_whitespace().take(2).collect::<Vec<_>>().join("/"));
            if awaited.is_empty() {
                return Ok(());
            }
        }
        bail!("the watch of the Kustomizations has ended")
    };
    timed(|| {
        lab.kubectl(shell, "apply -f -").stdin(&base["root.yaml"]).read()?;
        until_applied("base@", &base)?;
        lab.kubectl(shell, r#"patch gitrepository apps --type=merge -p {"spec":{"ref":{"tag":"head"}}}"#).read()?;
        until_applied("head@", &base.clone().into_iter().chain(moved.clone()).collect())
    })
}

/// Each as `namespace/name`.
fn kustomizations_in(files: &Files) -> HashSet<String> {
    let name = |manifest: Value| {
        Some(format!("{}/{}", manifest["metadata"]["namespace"].as_str()?, manifest["metadata"]["name"].as_str()?))
    };
    files.values().filter_map(|text| name(serde_json::from_str(text).ok()?)).collect()
}
