//! CRDs for the kinds that a chart or a person installed in the real cluster.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use anyhow::Result;
use futures::future::try_join_all;
use itertools::Itertools;
use regex::Regex;
use serde_json::{Value, json};

use super::StandIns;
use crate::judge::rehearsal::is_stand_in;
use crate::lab::Lab;
use crate::model::object::{Kind, Object, ObjectId, World};
use crate::run::rehearse::checkout::settings::Scope;
use crate::run::rehearse::subject::Subject;

pub const WHAT: &str = "This kind accepts any object";
/// Cluster-wide kinds whose name does not say so, for where a `targetNamespace` hides it.
const CLUSTER_WIDE: &str = "GatewayClass VolumeSnapshotClass NodeFeatureRule CiliumLoadBalancerIPPool \
    CiliumL2AnnouncementPolicy CiliumBGPClusterConfig CiliumBGPPeerConfig CiliumBGPAdvertisement \
    CiliumClusterwideNetworkPolicy NodePool EC2NodeClass";

#[expect(clippy::unwrap_used, reason = "the pattern is a literal")]
static UNKNOWN_KIND: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#"no matches for kind "(\w+)" in version "([^"/]+\.[^"/]+)/(\w+)""#).unwrap());

#[derive(Default)]
struct Usage {
    versions: BTreeSet<String>,
    lacks_namespace: bool,
}

/// `sides` has the manifests of each revision that will be played.
pub async fn provide(lab: &Lab, stand_ins: &StandIns, subject: &Subject, sides: &[Vec<(&Object, bool)>]) -> Result<()> {
    let served: BTreeSet<_> = lab.access.backstage.resources().await?.into_iter().map(|it| it.group).collect();
    let mut used = BTreeMap::<_, Usage>::new();
    // Flux installs a CRD that the same side has, and has to be the one to do so.
    for side in sides {
        let defined: BTreeSet<_> = side.iter().filter_map(|(it, _)| defined_by(it)).collect();
        for (manifest, has_namespace) in side {
            let ObjectId { kind, group, .. } = manifest.id();
            let is_custom = group.contains('.') && group != "kustomize.config.k8s.io" && !served.contains(&group);
            if is_custom && !defined.contains(&(kind.clone(), group.clone())) {
                let usage = used.entry((kind, group)).or_default();
                usage.versions.extend(manifest.text("/apiVersion").rsplit('/').next().map(String::from));
                usage.lacks_namespace |= !has_namespace;
            }
        }
    }

    let anywhere = subject.own().files.both().into_iter().flat_map(|side| side.documents());
    let written: BTreeMap<_, _> = anywhere.filter_map(|(_, it)| Some((defined_by(it)?, it))).collect();
    let manifests = used.iter().map(|(key @ (kind, group), usage)| {
        let real = written.get(key);
        let guessed = if usage.lacks_namespace { Scope::Cluster } else { scope_by_name(kind) };
        let given = subject.settings.crds.get(&format!("{kind}.{group}")).map(Scope::to_string);
        let scope = given.or(real.map(|it| it.text("/spec/scope").into())).unwrap_or(guessed.to_string());
        let mut manifest = crd(kind, group, usage.versions.iter().map(String::as_str), &scope);
        if let Some(real) = real {
            (manifest["metadata"]["name"], manifest["spec"]["names"]) =
                (real.name().into(), real["spec"]["names"].clone());
        }
        manifest
    });
    create(lab, stand_ins, manifests.collect()).await.map(drop)
}

/// What a chart needs shows only once Helm has complained of it. Returns whether that has added any kind.
///
/// A kind that `base` has had is left out, since the change has then really taken it away.
pub async fn provide_for_charts(
    complaints: &str,
    base: &World,
    lab: &Lab,
    stand_ins: &StandIns,
    subject: &Subject,
) -> Result<bool> {
    let served: BTreeSet<_> = lab.access.backstage.resources().await?.into_iter().map(|it| it.group).collect();
    let made_up =
        lab.journal().read().world.of(Kind::CRD).filter(|it| is_stand_in(it)).filter_map(defined_by).collect_vec();
    let taken = base.of(Kind::CRD).filter_map(defined_by).chain(made_up.clone()).collect_vec();
    let unknown = UNKNOWN_KIND.captures_iter(complaints).map(|it| it.extract().1).filter(|[kind, group, _]| {
        let is_open = !served.contains(*group) || made_up.iter().any(|(_, it)| it == group);
        is_open && !taken.contains(&(kind.to_string(), group.to_string()))
    });
    let manifests = unknown.map(|[kind, group, version]| {
        let given = subject.settings.crds.get(&format!("{kind}.{group}")).map(Scope::to_string);
        crd(kind, group, [version], &given.unwrap_or(scope_by_name(kind).to_string()))
    });
    create(lab, stand_ins, manifests.collect()).await
}

fn scope_by_name(kind: &str) -> Scope {
    let says_so = kind.strip_prefix("Cluster").is_some_and(|rest| rest.starts_with(char::is_uppercase));
    if says_so || CLUSTER_WIDE.split_whitespace().contains(kind) { Scope::Cluster } else { Scope::Namespaced }
}

/// Returns whether there was any that the API server took.
async fn create(lab: &Lab, stand_ins: &StandIns, crds: Vec<Value>) -> Result<bool> {
    let crds = crds.into_iter().unique_by(|it| it["metadata"]["name"].to_string());
    let created = try_join_all(crds.map(|manifest| stand_ins.create(WHAT, manifest)).collect_vec()).await?;
    for crd in created.iter().flatten() {
        lab.activity.until(|| lab.access.backstage.discovery().unserved(crd)).await?;
    }
    Ok(created.iter().any(Option::is_some))
}

fn defined_by(crd: &Object) -> Option<(String, String)> {
    crd.is(Kind::CRD).then(|| (crd.text("/spec/names/kind").into(), crd.text("/spec/group").into()))
}

pub fn crd<'a>(kind: &str, group: &str, versions: impl IntoIterator<Item = &'a str>, scope: &str) -> Value {
    let schema = json!({"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": true}});
    let version = |(at, name)| json!({"name": name, "served": true, "storage": at == 0, "schema": schema});
    let (versions, plural) = (versions.into_iter().enumerate().map(version).collect_vec(), plural(kind));
    json!({
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": Kind::CRD.kind,
        // The groups that end in k8s.io ask for this.
        "metadata": {"name": format!("{plural}.{group}"), "annotations": {"api-approved.kubernetes.io": "unapproved"}},
        "spec": {"group": group, "scope": scope, "names": {"kind": kind, "plural": plural}, "versions": versions},
    })
}

/// A tenant's Role names the resource, so it has to be what the real CRD most likely has.
fn plural(kind: &str) -> String {
    let singular = kind.to_lowercase();
    match singular.strip_suffix('y') {
        Some(stem) if !stem.ends_with(['a', 'e', 'o']) => format!("{stem}ies"),
        _ if singular.ends_with(['s', 'x']) || singular.ends_with("ch") => singular + "es",
        _ => singular + "s",
    }
}
