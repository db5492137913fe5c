//! What has to be there before the first sync.

use serde_json::{Value, json};

use super::Dice;
use super::app::App;
use super::feature::Feature::*;
use super::feature::Features;
use super::manifests::{Place, SUBJECT};
use super::script::Script;
use super::spec::beside_source;
use crate::flux;
use crate::scenario::layout::line;

pub fn begin(features: &Features, dice: Dice) -> Script {
    let (mut script, app) = (Script::default(), App::main(features, dice));
    let own = |kind: &str, name: &str| json!({"apiVersion": "v1", "kind": kind, "metadata": {"name": name, "namespace": flux::NAMESPACE}});
    let variables =
        |kind, field: &str| super::spec::merged([own(kind, "variables"), json!({field: {"TIER": "green"}})]);
    let objects = [
        (CustomKind, crd("Widget", "Namespaced")),
        (ClusterWideCustomKind, crd("Gadget", "Cluster")),
        (VariablesInConfigMap, variables("ConfigMap", "data")),
        (VariablesInSecret, variables("Secret", "stringData")),
        (MissingKubeconfigKey, own("Secret", "spoke")),
        (ServiceAccount, own("ServiceAccount", "deployer")),
        (ServiceAccount, rights()),
    ];
    let objects: Vec<_> = objects.into_iter().filter_map(|row| features.choose([row])).map(|it| line(&it)).collect();
    if !objects.is_empty() {
        script.step("apply", objects.join("---\n"));
    }
    if let Some(mut subject) = app.find(SUBJECT).filter(|_| app.has(Adopted)) {
        // Any other label or annotation would stay the person's, and so outlast Flux's own.
        json_patch::merge(&mut subject.object, &json!({"metadata": {"labels": null, "annotations": null}}));
        subject.object["metadata"]["annotations"] = json!({"edition": "by-hand"});
        script.step("apply", line(&subject.object));
        script.model.create(subject);
    }
    if let Some(shared) = app.entries.iter().find(|entry| entry.place == Place::InLibrary) {
        script.step("repository", "library");
        script.step("commit", json!({shared.file.replace("vendor/", "base/"): line(&shared.manifest)}));
        script.step("source", json!({"name": beside_source(&app, "library"), "spec": {"url": "((git.url.library))"}}));
        script.step("repository", "default");
    }
    if app.has(Dependency) {
        script.step("commit", json!({"infra/README.md": "No more than this."}));
        script.step("kustomization", json!({"name": "app/infra", "spec": {"path": "./infra"}}));
    }
    script.apps.push(app);
    script.apps.extend(features.has_any(&[Move, MoveOldOwnerFirst]).then(|| App::empty("other", dice)));
    script.deliver();
    script.expect("at-first");
    script
}

fn crd(kind: &str, scope: &str) -> Value {
    let plural = format!("{}s", kind.to_lowercase());
    let schema = json!({"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": true}});
    json!({
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": format!("{plural}.example.com")},
        "spec": {
            "group": "example.com",
            "scope": scope,
            "names": {"kind": kind, "plural": plural},
            "versions": [{"name": "v1", "served": true, "storage": true, "schema": schema}],
        },
    })
}

fn rights() -> Value {
    json!({
        "apiVersion": "rbac.authorization.k8s.io/v1",
        "kind": "ClusterRoleBinding",
        "metadata": {"name": "deployer"},
        "roleRef": {"apiGroup": "rbac.authorization.k8s.io", "kind": "ClusterRole", "name": "cluster-admin"},
        "subjects": [{"kind": "ServiceAccount", "name": "deployer", "namespace": flux::NAMESPACE}],
    })
}
