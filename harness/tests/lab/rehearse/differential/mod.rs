//! Compares what a rehearsal predicts for each commit with what Flux does in a lab that has lived through the earlier
//! ones. `FLUXQUAKE_COMMITS` says how many commits each of the two sources gives, and `FLUXQUAKE_SEED` which.
//! `FLUXQUAKE_HISTORY` begins at the history of that number, to repeat a mistake.

mod generated;
mod walk;

use std::collections::{BTreeMap, BTreeSet};
use std::fs;

use serde_json::{Value, json};

use crate::bench::Report;
use crate::rehearse::fleet::*;

/// The files that one commit writes, or with `None` removes.
type Commit = BTreeMap<String, Option<String>>;

/// The Kustomization that applies `cluster/`, and its source.
const ROOT: &str = "root";

fn setting(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |text| text.parse().unwrap())
}

#[test]
fn generated_workloads_are_predicted() {
    compare(generated::histories(setting("FLUXQUAKE_SEED", 0)));
}

#[test]
fn histories_with_pvcs_are_predicted() {
    compare((setting("FLUXQUAKE_SEED", 0) << 16..).map(walk::history));
}

fn compare(histories: impl Iterator<Item = Vec<Commit>>) {
    let mut left = usize::try_from(setting("FLUXQUAKE_COMMITS", 2)).unwrap();
    let (mut tally, mut mistakes) = (BTreeMap::<_, usize>::new(), Vec::new());
    for (number, mut commits) in histories.enumerate().skip(usize::try_from(setting("FLUXQUAKE_HISTORY", 0)).unwrap()) {
        commits.truncate(left + 1);
        left -= commits.len() - 1;
        let fleet = Fleet::empty();
        let losses = losses_of_each(&commits, &fleet);
        let source = flux("GitRepository", ROOT, "url: 'https://example.invalid/fleet', ref: {branch: main}");
        fleet.write("root.yaml", &[&source, &owner(ROOT, json!({"path": "./cluster"}))]);
        for (position, (commit, lost)) in commits.iter().zip(losses).enumerate() {
            write(commit, &fleet);
            if position > 0 {
                let report = fleet.rehearse(&["--root=root.yaml", "--base=HEAD~1"]);
                let outcome = outcome_of(&report, &lost);
                println!("commit {position} of history {number}: {outcome:?}");
                *tally.entry(outcome.clone().unwrap_or("wrong")).or_default() += 1;
                mistakes.extend(
                    outcome.err().map(|why| format!("commit {position} of history {number}: {why}\n{commit:#?}")),
                );
            }
        }
        if left == 0 {
            break;
        }
    }
    println!("{tally:?}");
    assert!(left == 0 && mistakes.is_empty(), "{}", mistakes.join("\n"));
}

fn outcome_of(report: &Report, lost: &BTreeSet<String>) -> Result<&'static str, String> {
    if !report.json["error"].is_null() {
        return Err(format!("the rehearsal broke off: {}", report.json["error"]));
    }
    let deletions = || report.changes().filter(|change| change["action"] == "delete" || change["action"] == "replace");
    let name = |change: &Value| change["object"].as_str().unwrap().to_owned();
    let is_data_loss = |change: &&Value| change["harm"].as_array().unwrap().contains(&"data-loss".into());
    let is_chance = |change: &&Value| {
        let mut causes = change["causes"].as_array().unwrap().iter();
        !change["race"].is_null() || causes.any(|cause| cause["cause"] == "may-be-pruned")
    };
    let certain_losses: BTreeSet<_> =
        deletions().filter(is_data_loss).filter(|change| !is_chance(change)).map(name).collect();
    if let Some(alarm) = certain_losses.difference(lost).next() {
        return Err(format!("{alarm} is predicted falsely"));
    }
    let is_claim = |change: &&Value| name(change).starts_with("PersistentVolumeClaim");
    let predicted: BTreeSet<_> =
        deletions().filter(|change| !is_claim(change) || is_data_loss(change)).map(name).collect();
    match lost.difference(&predicted).next() {
        _ if !report.doubts().is_empty() => Ok("no verdict"),
        Some(missed) => Err(format!("{missed} is lost, and that is not predicted")),
        None => match predicted.difference(lost).next() {
            Some(spared) if deletions().all(|change| !is_chance(&change)) => {
                Err(format!("{spared} is predicted falsely"))
            }
            _ if lost.is_empty() => Ok("nothing is lost, as predicted"),
            _ => Ok("the loss is predicted"),
        },
    }
}

/// For each commit, the objects that Flux had applied before it and that go once it has arrived.
fn losses_of_each(commits: &[Commit], fleet: &Fleet) -> Vec<BTreeSet<String>> {
    let mut steps = Vec::new();
    for (position, commit) in commits.iter().enumerate() {
        steps.push(json!({"commit": commit}));
        steps.push(match position {
            0 => json!({"kustomization": {"name": ROOT, "spec": {"path": "./cluster"}}}),
            _ => json!({"reconcile": ROOT}),
        });
        // What failed for want of another's work tries again, as it would at its interval.
        steps.extend([json!({"reconcileAll": {}}), json!({"reconcileAll": {}})]);
    }
    let scenario = json!({"format": 2, "title": "Lived through", "steps": steps});
    fs::write(fleet.bench.path().join("lived.yaml"), scenario.to_string()).unwrap();
    let report = fleet.bench.run(&["lived.yaml"]);

    let (mut losses, mut applied, mut applied_before) = (Vec::<BTreeSet<_>>::new(), BTreeSet::new(), BTreeSet::new());
    for event in report.events(0) {
        if !event["commit"].is_null() {
            losses.push(BTreeSet::new());
            applied_before.clone_from(&applied);
        }
        let (change, object) = (&event["object"]["change"], &event["object"]["object"]);
        let metadata = &object["metadata"];
        if !metadata["labels"]["kustomize.toolkit.fluxcd.io/name"].is_null() {
            let uid = metadata["uid"].to_string();
            if change != "deleted" && metadata["deletionTimestamp"].is_null() {
                applied.insert(uid);
            } else if applied.remove(&uid) && applied_before.contains(&uid) {
                let parts = [&object["kind"], &metadata["namespace"], &metadata["name"]];
                losses
                    .last_mut()
                    .unwrap()
                    .insert(Vec::from_iter(parts.into_iter().filter_map(Value::as_str)).join("/"));
            }
        }
    }
    assert_eq!(losses.len(), commits.len(), "the lab did not live through every commit: {}", report.runs[0]["message"]);
    losses
}

fn write(commit: &Commit, fleet: &Fleet) {
    for (path, content) in commit {
        let file = fleet.root().join(path);
        match content {
            Some(text) => fs::create_dir_all(file.parent().unwrap()).and_then(|()| fs::write(file, text)).unwrap(),
            None => fs::remove_file(file).unwrap(),
        }
    }
    // The lab's own repository takes the files that a workload's `.gitignore` names.
    fleet.git("add --all --force");
    fleet.commit();
}

/// A Kustomization on the root's source, which reconciles only when it is asked to. `name` may begin with a namespace.
fn owner(name: &str, fields: Value) -> String {
    let mut spec = json!({"prune": true});
    json_patch::merge(&mut spec, &fields);
    let source = json!({"kind": "GitRepository", "name": ROOT, "namespace": "flux-system"});
    json_patch::merge(&mut spec, &json!({"interval": "24h", "retryInterval": null, "sourceRef": source}));
    let (namespace, name) = name.split_once('/').unwrap_or(("flux-system", name));
    let metadata = json!({"name": name, "namespace": namespace, "finalizers": ["finalizers.fluxcd.io"]});
    json!({"apiVersion": "kustomize.toolkit.fluxcd.io/v1", "kind": "Kustomization", "metadata": metadata, "spec": spec})
        .to_string()
}

/// The commit that turns one set of files into another.
fn commit_between(old: &BTreeMap<String, String>, new: &BTreeMap<String, String>) -> Commit {
    let changed = old.keys().chain(new.keys()).filter(|path| old.get(*path) != new.get(*path));
    changed.map(|path| (path.clone(), new.get(path).cloned())).collect()
}
