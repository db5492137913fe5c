//! After a sync without faults, what fluxquake works out from a commit has to equal Flux's inventory.
//!
//! `FLUXQUAKE_SEEDS=1000..2000 cargo test --test lab differential` tries other repositories, and more.

mod repository;

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::ops::Range;

use serde_json::{Value, json};

use self::repository::Repository;
use crate::bench::Bench;

const SEEDS_IN_CI: &str = "0..40";
const PER_LAB: usize = 20;

#[test]
fn the_declaration_equals_the_inventory() {
    let (bench, seeds) = (Bench::new(), seeds().collect::<Vec<_>>());
    for batch in seeds.chunks(PER_LAB) {
        let scenario = scenario(&batch.iter().map(|seed| Repository::generate(*seed)).collect::<Vec<_>>());
        fs::write(bench.path().join(format!("from-{}.yaml", batch[0])), format!("{scenario:#}")).unwrap();
    }
    let report = bench.json(&["run", ".", "--results=results"]);
    let compared: Vec<_> = (0..report.runs.len()).flat_map(|run| compare(&report.events(run))).collect();
    let disagreements: Vec<_> = compared.iter().filter_map(|it| it.as_ref().err().map(String::as_str)).collect();
    assert!(disagreements.is_empty(), "{}", disagreements.join("\n"));
    assert_eq!((compared.len(), report.exit), (seeds.len(), 0));
    println!("{} repositories with {} objects agree", seeds.len(), compared.into_iter().flatten().sum::<usize>());
}

fn seeds() -> Range<u64> {
    let range = std::env::var("FLUXQUAKE_SEEDS").unwrap_or_else(|_| SEEDS_IN_CI.into());
    let (first, end) = range.split_once("..").expect("FLUXQUAKE_SEEDS is a range, such as 0..1000");
    first.parse().unwrap()..end.parse().unwrap()
}

/// Each stage of objects needs the one before it.
fn scenario(repositories: &[Repository]) -> Value {
    let commits = repositories.iter().flat_map(|repository| &repository.commits);
    let commits = commits.flat_map(|(name, files)| [json!({"repository": name}), json!({"commit": files})]);
    let stages = (0..3).map(|stage| {
        let objects = repositories.iter().flat_map(|repository| &repository.stages[stage]);
        json!({"apply": objects.map(|object| format!("---\n{object}\n")).collect::<String>()})
    });
    let steps: Vec<_> = commits.chain(stages).collect();
    json!({"format": 1, "title": "Generated repositories", "namespaces": ["app", "elsewhere"], "steps": steps})
}

/// For each Kustomization, the number of objects that both sides agree on, or how they differ.
fn compare(events: &[Value]) -> Vec<Result<usize, String>> {
    let objects = events.iter().map(|event| &event["object"]["object"]).filter(|it| it["kind"] == "Kustomization");
    let latest: BTreeMap<_, _> = objects.map(|object| (object["metadata"]["name"].as_str().unwrap(), object)).collect();
    let compare_one = |(name, kustomization): (&str, &Value)| {
        let (status, uid) = (&kustomization["status"], &kustomization["metadata"]["uid"]);
        let ready = items(&status["conditions"]).find(|condition| condition["type"] == "Ready");
        if ready.is_none_or(|ready| ready["status"] != "True") {
            return Err(format!("{name} is not healthy: {}", status["conditions"]));
        }
        let declaration = events.iter().map(|event| &event["declaration"]).rfind(|it| it["uid"] == *uid);
        let declaration = declaration.ok_or_else(|| format!("{name} has no declaration"))?;
        let in_inventory_form = |declared: &Value| {
            ["namespace", "name", "group", "kind"].map(|part| declared["id"][part].as_str().unwrap_or("")).join("_")
        };
        let declared: BTreeSet<_> = items(&declaration["objects"]).map(in_inventory_form).collect();
        let entries = items(&status["inventory"]["entries"]);
        let tracked: BTreeSet<_> = entries.map(|entry| entry["id"].as_str().unwrap().to_owned()).collect();
        if declared == tracked && !tracked.is_empty() {
            return Ok(tracked.len());
        }
        let (extra, lacking) = (&declared - &tracked, &tracked - &declared);
        Err(format!("{name}: only declared {extra:?}, only tracked {lacking:?}, error {}", declaration["error"]))
    };
    latest.into_iter().map(compare_one).collect()
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}
