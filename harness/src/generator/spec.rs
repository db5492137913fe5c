//! The specs of an app's Kustomization and of its source.

use itertools::Itertools;
use serde_json::{Value, json};

use super::app::{App, DIGEST, MIRROR, common_metadata};
use super::feature::Feature;
use super::feature::Feature::*;
use super::files::{from_root, patterns};
use super::manifests::{EDITION, IMAGE, NEIGHBOUR, PROBE, SIBLING};
use crate::scenario::layout::line;

/// Flux is to do nothing, and to say why.
pub struct Refusal {
    pub reason: &'static str,
    /// Its message has this.
    pub cause: &'static str,
    spec: Value,
}

pub fn refusal(app: &App) -> Option<Refusal> {
    let unfit = json!({"target": {"name": NEIGHBOUR}, "patch": "[{op: remove, path: /absent}]"});
    let unready = json!({"name": "infra", "namespace": "app", "readyExpr": "dep.spec.prune == false"});
    let (build, fetch, wait, apply) = ("BuildFailed", "ArtifactFailed", "DependencyNotReady", "ReconciliationFailed");
    let (reason, cause, spec) = app.features.choose([
        (MissingPath, (fetch, "absent", json!({"path": "./absent"}))),
        (MissingSource, (fetch, "absent", json!({"sourceRef": {"kind": "GitRepository", "name": "absent"}}))),
        (MissingDependency, (wait, "absent", json!({"dependsOn": [{"name": "absent"}]}))),
        (UnreadyDependency, (wait, "readyExpr", json!({"dependsOn": [unready]}))),
        (MissingKubeconfigSecret, (apply, "absent", json!({"kubeConfig": {"secretRef": {"name": "absent"}}}))),
        (
            MissingKubeconfigKey,
            (apply, "absent", json!({"kubeConfig": {"secretRef": {"name": "spoke", "key": "absent"}}})),
        ),
        (MissingKubeconfigMap, (apply, "absent", json!({"kubeConfig": {"configMapRef": {"name": "absent"}}}))),
        (
            MissingVariables,
            (build, "absent", json!({"postBuild": {"substituteFrom": [{"kind": "Secret", "name": "absent"}]}})),
        ),
        (MissingKey, (build, "absent", json!({"decryption": {"secretRef": {"name": "absent"}}}))),
        (FailingPatch, (build, "absent", json!({"patches": [unfit]}))),
        (UnsetVariable, (build, "UNSET", json!({}))),
        (BrokenManifest, (build, NEIGHBOUR, json!({}))),
    ])?;
    Some(Refusal { reason, cause, spec })
}

/// Without what a `kustomization` step has by default.
pub fn kustomization(app: &App) -> Value {
    let policy = [
        (DeletionDelete, "Delete"),
        (DeletionOrphan, "Orphan"),
        (DeletionWait, "WaitForTermination"),
        (DeletionMirror, "MirrorPrune"),
    ];
    let ignore = |target| json!([{"paths": [EDITION], "target": target}]);
    let always = json!({
        "path": format!("./{}", app.folder.trim_end_matches('/')),
        "sourceRef": app.features.has_any(&[SourceElsewhere, Nested]).then(|| source_of(app)),
        "targetNamespace": app.target_namespace(),
        "namePrefix": app.prefix(),
        "nameSuffix": app.suffix(),
        "deletionPolicy": app.features.choose(policy),
        "ignore": app.drift_ignored.as_ref().map(|selector| ignore(selector.target())),
        "components": list(app, [(Component, from_root(app, "parts/extra").into()), (MissingComponent, from_root(app, "parts/absent").into())]),
        "images": images(app),
        "patches": patches(app),
        "postBuild": post_build(app),
    });
    let optional = [
        (Suspended, json!({"suspend": true})),
        (PruneOff, json!({"prune": false})),
        (Force, json!({"force": true})),
        (Wait, json!({"wait": true})),
        (MissingComponent, json!({"ignoreMissingComponents": true})),
        (CommonMetadata, json!({"commonMetadata": common_metadata()})),
        (BuildMetadata, json!({"buildMetadata": ["originAnnotations", "transformerAnnotations"]})),
        (Encrypted, json!({"decryption": {"provider": "sops", "secretRef": {"name": "sops-age"}}})),
        (ServiceAccount, json!({"serviceAccountName": "deployer"})),
        (Dependency, json!({"dependsOn": [{"name": "infra", "namespace": "app"}]})),
        (Intervals, json!({"interval": "12h", "retryInterval": "6h", "timeout": "10m"})),
        (HealthCheck, json!({"healthChecks": [health_check(app)]})),
        (HealthExpression, json!({"healthCheckExprs": [health_expression()]})),
    ];
    let optional = optional.into_iter().filter_map(|row| app.features.choose([row]));
    merged([always].into_iter().chain(optional).chain(refusal(app).map(|refusal| refusal.spec)))
}

/// The `source` step, unless the defaults will do. `tag` is that of the latest commit.
pub fn source(app: &App, tag: &str) -> Option<Value> {
    let reference = app.features.choose([
        (TagRef, json!({"tag": tag})),
        (SemverRef, json!({"semver": "1.x"})),
        (CommitRef, json!({"commit": tag})),
        (NamedRef, json!({"name": format!("refs/tags/{tag}")})),
    ]);
    let folders = [
        Some(app.folder.trim_end_matches('/')),
        app.has(Component).then_some("parts"),
        app.has(Sibling).then_some(SIBLING),
    ];
    let include =
        json!([{"repository": {"name": "library"}, "fromPath": "base", "toPath": format!("{}vendor", app.folder)}]);
    // These patterns begin at the root, and not at the app's folder.
    let anchor = |pattern: &str| match pattern.trim_start_matches('!').starts_with('/') {
        true => pattern.replacen('/', &format!("/{}", app.folder), 1),
        false => pattern.into(),
    };
    let spec = merged([json!({
        "ref": reference,
        "sparseCheckout": app.has(SparseCheckout).then(|| folders.into_iter().flatten().collect_vec()),
        "include": app.has(Include).then_some(include),
        "ignore": app.has(SourceIgnores).then(|| patterns(app).split_inclusive('\n').map(anchor).collect::<String>()),
    })]);
    let spec = Some(spec).filter(|spec| *spec != json!({}));
    let step = json!({"name": beside_source(app, app.name), "kind": app.has(OciSource).then_some("OCIRepository"), "spec": spec});
    (spec.is_some() || app.features.has_any(&[OciSource, SourceElsewhere, Nested])).then(|| merged([step]))
}

/// What a step calls an object in the namespace of the app's source.
pub fn beside_source(app: &App, name: &str) -> String {
    format!("{}{name}", if app.has(SourceElsewhere) { "app/" } else { "" })
}

pub fn source_of(app: &App) -> Value {
    let kind = if app.has(OciSource) { "OCIRepository" } else { "GitRepository" };
    merged([json!({"kind": kind, "name": app.name, "namespace": app.has(SourceElsewhere).then_some("app")})])
}

fn images(app: &App) -> Option<Value> {
    let changes = [
        (ImageName, json!({"newName": MIRROR})),
        (ImageTag, json!({"newTag": "2"})),
        (ImageDigest, json!({"digest": DIGEST})),
    ];
    Some(json!([merged(list(app, changes)?.into_iter().chain([json!({"name": IMAGE})]))]))
}

fn patches(app: &App) -> Option<Vec<Value>> {
    let change =
        json!({"apiVersion": "v1", "kind": "Any", "metadata": {"name": "any", "annotations": {"patched": "by-flux"}}});
    let removal = json!({"$patch": "delete", "apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "unwanted", "namespace": "app"}});
    let target = app.patched.as_ref().map(|selector| selector.target());
    let text = |patch| line(patch).trim_end().to_owned();
    list(
        app,
        [(PatchDeletes, json!({"patch": text(&removal)})), (Patch, json!({"target": target, "patch": text(&change)}))],
    )
}

fn post_build(app: &App) -> Option<Value> {
    let holders = [
        (VariablesInConfigMap, json!({"kind": "ConfigMap", "name": "variables"})),
        (VariablesInSecret, json!({"kind": "Secret", "name": "variables"})),
        (OptionalVariables, json!({"kind": "ConfigMap", "name": "absent", "optional": true})),
    ];
    let post_build = merged([json!({
        "substitute": app.has(InlineVariables).then(|| json!({"TIER": "green"})),
        "substituteFrom": list(app, holders),
        "substituteStrategy": app.has(SubstituteAlways).then_some("Always"),
    })]);
    Some(post_build).filter(|it| *it != json!({}))
}

fn health_check(app: &App) -> Option<Value> {
    let id = app.find(PROBE)?.id;
    Some(json!({"apiVersion": "policy/v1", "kind": id.kind, "namespace": id.namespace, "name": id.name}))
}

fn health_expression() -> Value {
    let has =
        |condition: &str| format!("has(status.conditions) && status.conditions.exists(it, it.type == '{condition}')");
    json!({"apiVersion": "policy/v1", "kind": "PodDisruptionBudget", "inProgress": has("Busy"), "failed": has("Broken"), "current": "true"})
}

/// The items whose features the app has, unless there is none.
fn list<const N: usize>(app: &App, items: [(Feature, Value); N]) -> Option<Vec<Value>> {
    Some(items.into_iter().filter_map(|row| app.features.choose([row])).collect_vec()).filter(|list| !list.is_empty())
}

/// Later ones win, and no key is left with `null`.
pub fn merged(parts: impl IntoIterator<Item = Value>) -> Value {
    parts.into_iter().fold(json!({}), |mut whole, part| {
        json_patch::merge(&mut whole, &part);
        whole
    })
}
