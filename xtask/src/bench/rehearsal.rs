//! What a rehearsal costs, against Flux alone syncing the same two commits.

use std::collections::{BTreeMap, HashSet};
use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use serde_json::{Value, json};
use xshell::{Shell, cmd};

use super::kept::{Kept, Owned, Usage};
use super::{growth_row, medians, row, timed};

pub fn against_flux(shell: &Shell, fluxquake: &Path) -> Result<()> {
    let [own, flux] = medians(3, || Ok([rehearse(shell, fluxquake, 100, 100)?.0, flux_alone(shell, fluxquake, 100)?]))?;
    let measured = format!("{own:.1} s against {flux:.1} s: {:.2}×", own / flux);
    row("A rehearsal of 100 Kustomizations, against Flux alone", &measured, "1.5×", own <= flux * 1.5);
    Ok(())
}

pub fn growth(shell: &Shell, fluxquake: &Path) -> Result<()> {
    let [small, padded, large] = [(100, 100), (100, 1000), (1000, 1000)]
        .map(|(size, padded_size)| rehearse(shell, fluxquake, size, padded_size).map(|(_, usage)| usage));
    let (small, padded, large) = (small?, padded?, large?);
    growth_row("With 1,000: the harness's processor time", "s", small.processor, large.processor);
    // Flux unpacks every file for each Kustomization, so only with the same files does it send requests at one pace.
    growth_row("The same, against 100 in a repository of the same size", "s", padded.processor, large.processor);
    growth_row("With 1,000: its peak memory", "MiB", small.mebibytes, large.mebibytes);
    Ok(())
}

fn kustomization(name: &str, path: &str) -> String {
    let spec =
        json!({"interval": "24h", "path": path, "prune": true, "sourceRef": {"kind": "GitRepository", "name": "apps"}});
    let metadata = json!({"name": name, "namespace": "flux-system"});
    json!({"apiVersion": "kustomize.toolkit.fluxcd.io/v1", "kind": "Kustomization", "metadata": metadata, "spec": spec})
        .to_string()
}

/// Five ConfigMaps with this value.
fn app(number: usize, value: &str) -> (String, String) {
    let metadata = |part| json!({"name": format!("app-{number}-{part}"), "namespace": "app"});
    let map = |part| json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata(part), "data": {"a": value}});
    (format!("apps/{number}/all.yaml"), (0..5).map(|part| format!("{}\n---\n", map(part))).collect())
}

fn child(number: usize) -> (String, String) {
    (format!("cluster/{number}.yaml"), kustomization(&format!("app-{number}"), &format!("apps/{number}")))
}

/// A root with its children. The head changes the first app.
fn base(size: usize) -> BTreeMap<String, String> {
    let root = ("root.yaml".into(), kustomization("root", "cluster"));
    (1..size).flat_map(|number| [child(number), app(number, "base")]).chain([root]).collect()
}

/// With the seconds that it took. The files are those of a fleet of `padded_size`, of which Flux applies `size`.
fn rehearse(shell: &Shell, fluxquake: &Path, size: usize, padded_size: usize) -> Result<(f64, Usage)> {
    let folder = shell.create_temp_dir()?;
    let (repository, _inside) = (folder.path().join("fleet"), shell.push_dir(folder.path()));
    let padding = (size..padded_size).flat_map(|number| [app(number, "base"), child(number)]);
    let mut files = padding.map(|(path, text)| (format!("unused/{path}.txt"), text)).chain(base(size));
    files.try_for_each(|(path, text)| shell.write_file(repository.join(path), text))?;
    for git in ["init --initial-branch=main", "add --all", "commit --message=base"] {
        let command = cmd!(shell, "git -C fleet -c user.name=bench -c user.email=bench@example.invalid");
        command.args(git.split(' ')).env("GIT_CONFIG_GLOBAL", "/dev/null").quiet().read()?;
    }
    let (path, text) = app(1, "head");
    shell.write_file(repository.join(path), text)?;

    let mut command = Command::from(cmd!(shell, "{fluxquake} rehearse fleet --output=json"));
    command.stdout(std::fs::File::create(folder.path().join("result.json"))?).stderr(Stdio::null());
    let (began, mut harness, mut usage) = (Instant::now(), command.spawn()?, None);
    while let Some(latest) = Usage::of(&harness) {
        usage = Some(latest);
        std::thread::sleep(Duration::from_millis(50));
    }
    let (status, seconds) = (harness.wait()?, began.elapsed().as_secs_f64());
    let result: Value = serde_json::from_str(&shell.read_file("result.json")?).context("the rehearsal broke off")?;
    let changed = result["objects"].as_array().map(Vec::len);
    ensure!(status.success() && changed == Some(5) && result["kustomizations"] == size, "the rehearsal is wrong");
    Ok((seconds, usage.context("the kernel reports no peak memory")?))
}

/// From the root's creation until each Kustomization has applied the head. The lab's start is left out.
fn flux_alone(shell: &Shell, fluxquake: &Path, size: usize) -> Result<f64> {
    let steps = json!([
        {"commit": base(size)},
        {"tag": "base"},
        {"commit": BTreeMap::from([app(1, "head")])},
        {"tag": "head"},
        {"source": {"name": "apps", "spec": {"ref": {"tag": "base"}}}},
        {"kill": "kustomize"},
    ]);
    let lab = Kept::start(shell, fluxquake, &steps)?;
    let _controller = lab.start_unproxied_controller(shell, fluxquake)?;
    let columns = "--output=custom-columns=NAME:.metadata.name,APPLIED:.status.lastAppliedRevision";
    let mut watch = Command::from(lab.kubectl(shell, "get kustomizations --watch").arg(columns));
    let mut watch = Owned(watch.stdout(Stdio::piped()).spawn()?);
    let mut lines = BufReader::new(watch.0.stdout.take().context("no output")?).lines().map_while(Result::ok);
    let mut until_all_have = |tag: &str| {
        let mut done = HashSet::new();
        for line in lines.by_ref().filter(|line| line.contains(tag)) {
            done.extend(line.split(' ').next().map(String::from));
            if done.len() == size {
                return Ok(());
            }
        }
        bail!("the watch of the Kustomizations has ended")
    };
    timed(|| {
        lab.kubectl(shell, "apply -f -").stdin(kustomization("root", "cluster")).read()?;
        until_all_have("base@")?;
        lab.kubectl(shell, r#"patch gitrepository apps --type=merge -p {"spec":{"ref":{"tag":"head"}}}"#).read()?;
        until_all_have("head@")
    })
}
