//! The custom kinds whose CRDs the real cluster got from a chart or a person, and the CRDs that stand in for those.

use std::cell::LazyCell;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;
use serde_json::{Value, json};

use super::charts;
use super::cluster::ClusterPlan;
use crate::model::object::{Kind, Object, ObjectId};
use crate::model::snapshot::{Crd, CrdVersion};
use crate::model::text::decode_lossy;
use crate::rehearse::facts::Answer;
use crate::rehearse::facts::settings::Scope;

/// The fields that Flux's CRDs have gained since the release of the flux CLI, which brings the lab's. Each is a kind,
/// the path of a schema below its spec, and what is merged into that schema.
const LATER_FIELDS: [(&str, &str, &str); 10] = [
    ("HelmRelease", "postRenderStrategy", r#"{"type": "string", "enum": ["nohooks", "combined", "separate"]}"#),
    ("HelmRelease", "upgrade/chartNameChangeStrategy", r#"{"type": "string", "enum": ["InPlaceUpdate", "Reinstall"]}"#),
    ("HelmRelease", "valuesFrom/*/literal", r#"{"type": "boolean"}"#),
    ("HelmRelease", "healthCheckExprs/*", r#"{"required": ["apiVersion", "current"]}"#),
    ("Provider", "type", r#"{"enum": null}"#),
    ("Receiver", "", r#"{"required": ["resources", "type"], "properties": {"type": {"enum": null}}}"#),
    ("Receiver", "oidcProviders", r#"{"x-kubernetes-preserve-unknown-fields": true}"#),
    ("Receiver", "resources/*/filter", r#"{"type": "string"}"#),
    ("ImageUpdateAutomation", "git/commit/signingKey/type", r#"{"type": "string"}"#),
    (
        "ArtifactGenerator",
        "",
        r#"{"properties": {"pathPattern": {"type": "string"}, "commonMetadata": {"x-kubernetes-preserve-unknown-fields": true}}}"#,
    ),
];

/// The Flux Operator lets these fields name its own kinds too.
const OPERATOR_FIELDS: [(&str, &str, &str); 2] =
    [("Alert", "eventSources/*/kind", r#"{"enum": null}"#), ("Receiver", "resources/*/kind", r#"{"enum": null}"#)];

#[expect(clippy::unwrap_used, reason = "the pattern is a literal")]
static CAPABILITY: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"APIVersions\.Has +"(?<api_version>(?<group>[a-z0-9.-]+\.[a-z]+)/v\w+)(/(?<kind>\w+))?""#).unwrap()
});
#[expect(clippy::unwrap_used, reason = "the pattern is a literal")]
static GROUP: LazyLock<Regex> = LazyLock::new(|| Regex::new(r#"group"?: *["']?([a-z0-9.-]+\.[a-z]+)"#).unwrap());

/// How the manifests use a kind.
#[derive(Clone, Default)]
pub struct Usage {
    pub api_versions: BTreeSet<String>,
    /// Those of them that the base has.
    pub at_base: BTreeSet<String>,
    /// Whether any manifest names a namespace.
    pub has_namespace: bool,
}

/// By an id without a namespace or a name. Flux installs a CRD that git has, and has to be the one to do so.
pub fn without_a_crd(plans: &[&ClusterPlan]) -> BTreeMap<ObjectId, Usage> {
    let mut used = BTreeMap::<_, Usage>::new();
    for manifests in plans.iter().map(|plan| plan.manifests()) {
        let mut defined = BTreeSet::new();
        for (side, is_base) in [(&manifests.base, true), (&manifests.head, false)] {
            defined.extend(side.iter().filter_map(|manifest| defined_by(manifest)));
            for manifest in side {
                let kind = kind_of(&manifest.id());
                if !kind.group.contains('.') || kind.group == "kustomize.config.k8s.io" || defined.contains(&kind) {
                    continue;
                }
                let usage = used.entry(kind).or_default();
                usage.api_versions.insert(manifest.text("/apiVersion").into());
                usage.at_base.extend(is_base.then(|| manifest.text("/apiVersion").into()));
                usage.has_namespace |= !manifest.namespace().is_empty();
            }
        }
    }
    used
}

/// Takes out the kinds whose real CRDs a chart may bring, and adds those that a chart asks about and the cluster has.
pub fn adjust_for_charts(usage: &mut BTreeMap<ObjectId, Usage>, plan: &ClusterPlan) {
    let revisions = plan.repositories.values().flat_map(|served| served.revisions.both());
    let contents = revisions.flat_map(|revision| charts::contents(revision.tree())).unique().collect_vec();
    let texts = contents.iter().map(|content| decode_lossy(content)).collect_vec();

    let in_use: BTreeSet<_> = usage.values().flat_map(|usage| usage.at_base.clone()).collect();
    let in_git: LazyCell<BTreeSet<_>, _> =
        LazyCell::new(|| plan.manifests().both().into_iter().flatten().filter_map(|crd| defined_by(crd)).collect());
    for asked in texts.iter().flat_map(|text| CAPABILITY.captures_iter(text)) {
        let (group, api_version) = (&asked["group"], &asked["api_version"]);
        let mut names = plan.facts.kinds_in(group).collect_vec();
        if let Some(name) = asked.name("kind").map(|name| name.as_str()) {
            // An operator installs all the kinds of its group.
            names = if names.contains(&name) || in_use.contains(api_version) { vec![name] } else { Vec::new() };
        }
        for name in names {
            let kind =
                ObjectId { kind: name.into(), group: group.into(), namespace: String::new(), name: String::new() };
            if !in_git.contains(&kind) {
                usage.entry(kind).or_default().api_versions.insert(api_version.into());
            }
        }
    }

    // If the chart does not install a CRD after all, Flux's complaint brings the stand-in.
    let crds = texts.iter().filter(|text| text.contains(Kind::CRD.kind));
    let groups: BTreeSet<_> =
        crds.flat_map(|text| GROUP.captures_iter(text)).map(|found| found[1].to_owned()).collect();
    usage.retain(|kind, _| kind.group.ends_with(".fluxcd.io") || !groups.contains(&kind.group));
}

pub fn kind_of(id: &ObjectId) -> ObjectId {
    ObjectId { namespace: String::new(), name: String::new(), ..id.clone() }
}

pub fn defined_by(crd: &Object) -> Option<ObjectId> {
    let (kind, group) = (crd.text("/spec/names/kind").into(), crd.text("/spec/group").into());
    crd.is(Kind::CRD).then_some(ObjectId { kind, group, namespace: String::new(), name: String::new() })
}

/// The names and the scope that a kind most likely has. A CRD anywhere in the repository knows them.
pub fn shape(kind: &ObjectId, plan: &ClusterPlan) -> (Value, Answer<Scope>) {
    let mut documents = plan.own().revisions.both().into_iter().flat_map(|side| side.documents());
    let written = documents.find(|(_, crd)| crd.is(Kind::CRD) && defined_by(crd).as_ref() == Some(kind));
    match written {
        Some((_, crd)) if crd["spec"]["names"]["plural"].is_string() => {
            let scope = if crd["spec"]["scope"] == "Cluster" { Scope::Cluster } else { Scope::Namespaced };
            (crd["spec"]["names"].clone(), Answer::Known(scope))
        }
        _ => (names(&kind.kind), plan.facts.scope(kind)),
    }
}

/// A tenant's Role names the resource, so the plural has to be what the real CRD most likely has.
pub fn names(kind: &str) -> Value {
    let singular = kind.to_lowercase();
    let plural = match singular.strip_suffix('y') {
        Some(stem) if !stem.ends_with(['a', 'e', 'o']) => format!("{stem}ies"),
        _ if singular.ends_with(['s', 'x']) || singular.ends_with("ch") => singular + "es",
        _ => singular + "s",
    };
    json!({"kind": kind, "plural": plural})
}

/// A CRD that accepts any object.
pub fn open_crd(group: &str, names: &Value, scope: Scope, api_versions: &BTreeSet<String>) -> Value {
    let schema = json!({"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": true}});
    let version = |(position, api_version): (usize, &String)| json!({"name": api_version.rsplit('/').next(), "served": true, "storage": position == 0, "schema": schema});
    let versions: Value = api_versions.iter().enumerate().map(version).collect();
    let name = format!("{}.{group}", names["plural"].as_str().unwrap_or_default());
    json!({
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": Kind::CRD.kind,
        // The groups that end in k8s.io ask for this annotation.
        "metadata": {"name": name, "annotations": {"api-approved.kubernetes.io": "unapproved"}},
        "spec": {"group": group, "scope": scope.to_string(), "names": names, "versions": versions},
    })
}

/// Made from named fields, so a snapshot cannot give the API server a webhook to call.
pub fn from_snapshot(crd: &Crd) -> Value {
    let scope = if crd.namespaced { Scope::Namespaced } else { Scope::Cluster };
    let mut manifest = open_crd(&crd.group, &json!({"kind": crd.kind, "plural": crd.plural}), scope, &BTreeSet::new());
    let stored = crd.versions.iter().position(|version| version.storage).unwrap_or(0);
    let version = |(position, CrdVersion { name, schema, .. }): (usize, &CrdVersion)| {
        let schema = json!({"openAPIV3Schema": schema});
        json!({"name": name, "served": true, "storage": position == stored, "schema": schema, "subresources": {"status": {}}})
    };
    manifest["spec"]["versions"] = crd.versions.iter().enumerate().map(version).collect();
    manifest
}

/// One of Flux's own CRDs, with the fields of later releases.
pub fn with_later_fields(crd: &Object, has_operator: bool) -> Value {
    let additions = || LATER_FIELDS.iter().chain(if has_operator { &OPERATOR_FIELDS[..] } else { &[] });
    let mut extended = Value::clone(crd);
    let versions = extended["spec"]["versions"].as_array_mut().into_iter().flatten();
    for version in versions.filter(|version| version["storage"] == true) {
        for (_, path, addition) in additions().filter(|(kind, ..)| crd["spec"]["names"]["kind"] == *kind) {
            let mut schema = &mut version["schema"]["openAPIV3Schema"]["properties"]["spec"];
            for key in path.split_terminator('/') {
                schema = if key == "*" { &mut schema["items"] } else { &mut schema["properties"][key] };
            }
            json_patch::merge(schema, &serde_json::from_str(addition).expect("the table holds JSON"));
        }
    }
    extended
}
