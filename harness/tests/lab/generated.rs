//! Generated workloads on real controllers.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;

use serde_json::Value;

use crate::bench::Bench;

/// Enough to have every feature.
const WORKLOADS_IN_CI: &str = "20";

/// `FLUXQUAKE_GENERATED=1000 cargo test --test lab agree` tries more.
#[test]
fn flux_the_model_and_the_renderer_agree() {
    let count = std::env::var("FLUXQUAKE_GENERATED").unwrap_or_else(|_| WORKLOADS_IN_CI.into());
    let bench = Bench::new();
    let report = bench.json(&["run", "--generated", &count, "--seed=1", "--shrink=0s", "--results=results"]);
    assert_eq!(report.verdicts(), vec!["pass"; count.parse().unwrap()]);
    let compared: Vec<_> = (0..report.runs.len()).flat_map(|run| compare(&report.events(run))).collect();
    let disagreements: Vec<_> = compared.iter().filter_map(|it| it.as_ref().err().map(String::as_str)).collect();
    assert!(compared.len() >= report.runs.len() && disagreements.is_empty(), "{}", disagreements.join("\n"));
}

#[test]
fn a_failure_is_shrunk_to_a_scenario_that_fails_by_itself() {
    // Under this flag, a source or a dependency in another namespace is out of reach.
    let bench = Bench::wrapping("exec \"$0\" \"$@\" --no-cross-namespace-refs");
    let crds = bench.program("kustomize").with_file_name("config/crd/bases/crds.yaml");
    let faulty = ["--kustomize=./manager", &format!("--crds=kustomize={}", crds.display())];
    let report = bench.json(&[&["run", "--generated=2", "--shard=2/2", "--results=shard"], &faulty[..]].concat());
    let shrunk = &report.json["generated"]["shrunk"][0];
    assert_eq!((report.exit, &shrunk["features"]), (1, &serde_json::json!(["source-elsewhere"])));

    let scenario = shrunk["scenario"].as_str().unwrap();
    assert!(fs::read_to_string(scenario).unwrap().lines().count() < 25);
    assert_eq!(bench.run(&[&[scenario], &faulty[..]].concat()).verdicts(), ["fail: at-first"]);
    assert_eq!(bench.run(&[scenario]).verdicts(), ["pass"]);
}

#[test]
fn a_change_that_no_check_notices_blocks_until_it_is_waived() {
    let bench = Bench::wrapping("exec \"$0\" \"$@\" --override-manager=by-hand");
    let steps = "
  - commit: {a.yaml: '{apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: app}}'}
  - kustomization: {name: apps}
  - patch: {object: ConfigMap/app/a, merge: {data: {note: mine}}, fieldManager: by-hand}
  - reconcile: apps";
    bench.scenario("s", "tags: [generated]", steps);
    let crds = format!(
        "--crds=kustomize={}",
        bench.program("kustomize").with_file_name("config/crd/bases/crds.yaml").display()
    );
    let gate = |waivers: &str| {
        fs::write(bench.path().join("m.yaml"), format!("{{format: 1, rows: [{{}}], waivers: [{waivers}]}}")).unwrap();
        let sides = ["--baseline=kustomize=v1.10.3", "--candidate=kustomize=./manager", &crds];
        let report = bench.json(
            &[&["gate", "s.yaml", "--matrix=m.yaml", "--reruns=1", "--results=results", "--resume"], &sides[..]]
                .concat(),
        );
        (report.exit, report.json["gate"]["differences"][0].clone())
    };
    let (exit, difference) = gate("");
    assert_eq!((exit, &difference["kind"]), (1, &"changed-behaviour".into()));
    assert!(difference["detail"].as_str().unwrap().contains("/data/note of ConfigMap/app/a"), "{difference}");
    assert_eq!(gate("{scenario: generated, check: same-data, containing: /data/note, reason: intended}").0, 0);
}

/// For each Kustomization that ended Ready, whether its inventory is what fluxquake has worked out from the commit.
fn compare(events: &[Value]) -> Vec<Result<(), String>> {
    let objects = events.iter().map(|event| &event["object"]["object"]).filter(|it| it["kind"] == "Kustomization");
    let is_ready = |it: &&Value| items(&it["status"]["conditions"]).any(|it| it["reason"] == "ReconciliationSucceeded");
    let is_settled = |it: &&Value| it["status"]["observedGeneration"] == it["metadata"]["generation"];
    let ready = objects.filter(is_ready).filter(is_settled);
    let latest: BTreeMap<_, _> = ready.map(|object| (object["metadata"]["name"].as_str().unwrap(), object)).collect();
    let compare_one = |(name, kustomization): (&str, &Value)| {
        let (status, metadata) = (&kustomization["status"], &kustomization["metadata"]);
        let is_its = |it: &&Value| {
            (&it["uid"], &it["generation"], &it["revision"])
                == (&metadata["uid"], &metadata["generation"], &status["lastAppliedRevision"])
        };
        let declaration = events.iter().map(|event| &event["declaration"]).rfind(is_its);
        let declaration = declaration.ok_or_else(|| format!("{name} has no declaration"))?;
        // Flux's namespace for a cluster-wide object that it has skipped is beside the point.
        let in_inventory_form = |declared: &Value| {
            ["name", "group", "kind"]
                .map(|part| declared["id"][part].as_str().unwrap_or("").replace(':', "__"))
                .join("_")
        };
        let declared: BTreeSet<_> = items(&declaration["objects"]).map(in_inventory_form).collect();
        let entries = items(&status["inventory"]["entries"]);
        let tracked: BTreeSet<_> =
            entries.map(|it| it["id"].as_str().unwrap().split_once('_').unwrap().1.to_owned()).collect();
        let (extra, lacking) = (&declared - &tracked, &tracked - &declared);
        (declared == tracked).then_some(()).ok_or(format!("{name}: only declared {extra:?}, only tracked {lacking:?}"))
    };
    latest.into_iter().map(compare_one).collect()
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}
