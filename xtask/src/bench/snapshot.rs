//! What a snapshot of a large cluster costs to take, to store and to rehearse with.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;

use anyhow::{Result, ensure};
use serde_json::{Map, Value, json};
use xshell::{Shell, cmd};

use super::fleet::{self, Fleet};
use super::kept::Kept;
use super::{compared_row, medians, rehearsal, row, timed};

const KUSTOMIZATIONS: usize = 300;
const CRDS: usize = 200;
const FIELDS: usize = 300;
/// The apps have the other 1,500.
const CUSTOM_OBJECTS: usize = 8_500;

pub fn of_a_large_cluster(shell: &Shell, fluxquake: &Path) -> Result<()> {
    let fleet = Fleet::empty(shell)?;
    let file = fleet.repository().with_file_name("snapshot.json.gz");
    let lab = large_cluster(shell, fluxquake, &fleet.repository())?;
    measure_taking(shell, fluxquake, &lab, &file)?;
    drop(lab);

    fleet.write(shell, &fleet::new_image())?;
    // The lab's Deployments of Flux name other images than it runs, so the versions are given.
    let flags = ["--kustomize=v1.10.3", "--source=v1.10.3", &format!("--snapshot={}", file.display())];
    let time = |flags| rehearsal::new_image(shell, fluxquake, &fleet, flags).map(|rehearsed| rehearsed.seconds);
    let [with, without] = medians(5, || Ok([time(&flags)?, time(&flags[..2])?]))?;
    compared_row("A new image tag in that cluster, with the snapshot and without", "s", with, without);
    Ok(())
}

fn large_cluster(shell: &Shell, fluxquake: &Path, clone: &Path) -> Result<Kept> {
    let spec = json!({"path": "cluster", "sourceRef": {"kind": "GitRepository", "name": "apps"}});
    let steps = json!([
        {"commit": fleet::base(KUSTOMIZATIONS)},
        {"source": {"name": "apps"}},
        {"kustomization": {"name": "root", "spec": spec}},
        {"run": {"command": ["git", "clone", ".", clone]}},
        {"kill": "kustomize"},
    ]);
    let lab = Kept::start(shell, fluxquake, &steps)?;
    let create = |items: Vec<Value>| {
        let list = json!({"apiVersion": "v1", "kind": "List", "items": items});
        lab.kubectl(shell, "create --validate=false -f -").stdin(list.to_string()).quiet().read()
    };
    create((0..CRDS).map(crd).collect())?;
    lab.kubectl(shell, "wait --for=condition=Established --timeout=5m crd --all").quiet().read()?;
    create((0..CUSTOM_OBJECTS).map(custom_object).collect())?;
    Ok(lab)
}

fn measure_taking(shell: &Shell, fluxquake: &Path, lab: &Kept, file: &Path) -> Result<()> {
    let kubeconfig = &lab.kubeconfig;
    let snapshot = || cmd!(shell, "{fluxquake} snapshot --kubeconfig {kubeconfig}").quiet().ignore_stderr();
    let take = || {
        let taken: Value = serde_json::from_str(&snapshot().arg("--output=json").arg("--out").arg(file).read()?)?;
        ensure!(taken["objects"].as_u64() > Some(10_000), "the snapshot lacks objects");
        Ok(())
    };
    let role = snapshot().arg("--print-role").read()?;
    let role = lab.kubectl(shell, "create --dry-run=client --output=json -f -").stdin(role).quiet().read()?;
    let get = format!("get {} --all-namespaces --output=name", listed_by(&serde_json::from_str(&role)?).join(","));
    let list = || Ok(lab.kubectl(shell, &get).quiet().read().map(drop)?);

    let [own, kubectl] = medians(3, || Ok([timed(take)?, timed(list)?]))?;
    compared_row("A snapshot of 10,000 objects, against kubectl listing the same kinds", "s", own, kubectl);
    let megabytes = file.metadata()?.len() as f64 / 1e6;
    row("Its size", &format!("{megabytes:.2} MB"));
    Ok(())
}

/// Each as `plural.group`. The lab has no helm-controller, and so none of its CRDs.
fn listed_by(role: &Value) -> Vec<String> {
    let mut kinds = Vec::new();
    for rule in role["rules"].as_array().into_iter().flatten().filter(|rule| rule["verbs"][0] == "list") {
        let group = rule["apiGroups"][0].as_str().unwrap_or_default();
        let plurals = rule["resources"].as_array().into_iter().flatten().filter_map(Value::as_str);
        kinds.extend(plurals.filter(|plural| *plural != "helmreleases").map(|plural| format!("{plural}.{group}")));
    }
    kinds
}

/// No two fields share a name, so the schemas compress no better than real ones.
fn crd(number: usize) -> Value {
    let field = |position: usize| {
        let mut hasher = DefaultHasher::new();
        (number, position).hash(&mut hasher);
        let description = "What this field means to the operator. ".repeat(4);
        (format!("field{:x}", hasher.finish()), json!({"type": "string", "description": description}))
    };
    let spec = json!({"type": "object", "properties": (0..FIELDS).map(field).collect::<Map<_, _>>()});
    let schema = json!({"openAPIV3Schema": {"type": "object", "properties": {"spec": spec}}});
    json!({
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": format!("things.group{number}.example.com")},
        "spec": {
            "group": format!("group{number}.example.com"),
            "scope": "Namespaced",
            "names": {"kind": "Thing", "plural": "things"},
            "versions": [{"name": "v1", "served": true, "storage": true, "schema": schema}],
        },
    })
}

fn custom_object(number: usize) -> Value {
    let metadata = json!({"name": format!("thing-{number}"), "namespace": "flux-system"});
    json!({"apiVersion": format!("group{}.example.com/v1", number % CRDS), "kind": "Thing", "metadata": metadata})
}
