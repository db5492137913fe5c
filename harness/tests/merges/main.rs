//! On kind, each commit is really merged right after a snapshot. A rehearsal with that snapshot has to predict what
//! was deleted, which volumes were erased, and which Kustomizations broke.
#![allow(clippy::unwrap_used)]

#[expect(dead_code, reason = "the other real runs use the rest")]
#[path = "../lab/bench.rs"]
mod bench;
mod cases;
#[expect(dead_code, reason = "the other rehearsals use the rest")]
#[path = "../lab/rehearse/fleet.rs"]
mod fleet;
#[expect(dead_code, reason = "the other rehearsals use the rest")]
#[path = "../lab/rehearse/lived.rs"]
mod lived;

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

use self::bench::Report;
use self::fleet::Fleet;
use self::lived::{Lived, PROGRAM};

/// `observe FILE` waits until Kubernetes has nothing left to bind, start or delete, and saves what is live then.
const OBSERVE: &str = r#"observe() {
  kinds=namespaces,pv,pvc,configmaps,pods,replicasets,deployments,statefulsets,customresourcedefinitions
  until
    custom=$(kubectl get crd --output name | cut -d/ -f2 | grep -v source.toolkit | paste -s -d,)
    kubectl get "$kinds,$custom" --all-namespaces --output json >"$BENCH/$1" &&
      jq --exit-status '[.items[].metadata.uid] as $live | all(.items[];
        .metadata.deletionTimestamp == null and .status.phase != "Pending"
        and (.status.phase != "Released" or .spec.persistentVolumeReclaimPolicy == "Retain")
        and (.kind != "StatefulSet" or .status.replicas == .spec.replicas)
        and (.metadata.namespace == "kube-system" or ([.metadata.ownerReferences[]?.uid] - $live) == []))' "$BENCH/$1"
  do :; done
}"#;

#[derive(Debug, PartialEq)]
struct Outcome {
    lost: BTreeSet<String>,
    erased: BTreeSet<String>,
    broken: BTreeSet<String>,
}

type Live = BTreeMap<String, Value>;

#[test]
fn what_is_predicted_is_what_happens() {
    let cases = cases::all();
    let apps: Vec<_> = cases.iter().map(|case| (case.name, &case.base[..])).collect();
    let mut lived = Lived::new(&apps);
    let mut names = Vec::new();
    for case in &cases {
        // Flux reconciles many times between a nightly snapshot and a merge.
        lived = lived.by_hand(&format!("{OBSERVE}\n{}\nobserve ignored", case.by_hand));
        for files in &case.commits {
            let number = names.len();
            let before = format!("observe before-{number}; {PROGRAM} snapshot --out $BENCH/snapshot-{number}");
            lived = lived.by_hand(&format!("{OBSERVE}\n{before}")).then(json!({"reconcileAll": {}}));
            lived = lived.merged(files.clone());
            lived = lived.by_hand(&format!("{OBSERVE}\n{}\nobserve after-{number}", case.afterwards));
            names.push(case.name);
        }
    }
    let (fleet, _) = lived.run(&["--backend=kind", "--timeout=5m"]);

    let mut wrong = Vec::new();
    for (number, name) in names.iter().enumerate() {
        let [base, head] =
            [("base", 0), ("head", 1)].map(|(side, step)| format!("--{side}=HEAD~{}", names.len() - number - step));
        let report = fleet.rehearse_with(&format!("snapshot-{number}"), &[&base, &head]);
        let [before, after] = ["before", "after"].map(|side| live(&fleet, &format!("{side}-{number}")));
        let (predicted, happened) = (predicted(&report, &before), happened(&before, &after));
        println!("MERGED {name}: exit {}, {happened:?}", report.exit);
        let is_harmless = happened.erased.is_empty() && happened.broken.is_empty();
        if predicted != happened || is_harmless == (report.exit == 1) {
            wrong.push(format!("{name}: exit {}, predicted {predicted:?}, but {happened:?}", report.exit));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

fn live(fleet: &Fleet, file: &str) -> Live {
    let list: Value = serde_json::from_slice(&std::fs::read(fleet.bench.path().join(file)).unwrap()).unwrap();
    let name = |object: &Value| {
        let parts = [&object["kind"], &object["metadata"]["namespace"], &object["metadata"]["name"]];
        parts.into_iter().filter_map(Value::as_str).collect::<Vec<_>>().join("/")
    };
    list["items"].as_array().unwrap().iter().map(|object| (name(object), object.clone())).collect()
}

/// A report leaves out what Kubernetes or an operator makes for an object, apart from PVCs.
fn is_told(object: &Value) -> bool {
    let is_made = object["metadata"]["ownerReferences"].is_array() || object["metadata"]["name"] == "kube-root-ca.crt";
    object["kind"] == "PersistentVolumeClaim" || !(is_made || object["kind"] == "PersistentVolume")
}

fn happened(before: &Live, after: &Live) -> Outcome {
    let those = |holds: &dyn Fn(&Value, Option<&Value>) -> bool| {
        let told = before.iter().filter(|(name, object)| is_told(object) && holds(object, after.get(*name)));
        told.map(|(name, _)| name.clone()).collect()
    };
    let is_ready = |object: &Value| {
        let mut conditions = object["status"]["conditions"].as_array().into_iter().flatten();
        conditions.any(|condition| condition["type"] == "Ready" && condition["status"] == "True")
    };
    let volume = |object: &Value| Some(format!("PersistentVolume/{}", object["spec"]["volumeName"].as_str()?));
    Outcome {
        lost: those(&|old, new| new.is_none_or(|new| new["metadata"]["uid"] != old["metadata"]["uid"])),
        erased: those(&|old, _| volume(old).is_some_and(|volume| !after.contains_key(&volume))),
        broken: those(&|old, new| {
            old["kind"] == "Kustomization" && is_ready(old) && new.is_some_and(|new| !is_ready(new))
        }),
    }
}

fn predicted(report: &Report, before: &Live) -> Outcome {
    let those = |holds: &dyn Fn(&Value) -> bool| {
        let names = report.changes().filter(|change| holds(change)).map(|change| change["object"].as_str().unwrap());
        names.filter(|name| before.get(*name).is_some_and(is_told)).map(String::from).collect()
    };
    let has = |change: &Value, harm: &str| change["harm"].as_array().unwrap().contains(&harm.into());
    let is_a_pvc = |change: &Value| change["object"].as_str().unwrap().starts_with("PersistentVolumeClaim/");
    Outcome {
        lost: those(&|change| change["action"] == "delete" || change["action"] == "replace"),
        erased: those(&|change| is_a_pvc(change) && has(change, "data-loss")),
        broken: those(&|change| has(change, "breaks")),
    }
}
