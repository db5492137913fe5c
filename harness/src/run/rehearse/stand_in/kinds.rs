//! CRDs for the kinds that a chart or a person installed in the real cluster.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use futures::future::try_join_all;
use itertools::Itertools;
use serde_json::{Value, json};

use super::StandIns;
use crate::lab::Lab;
use crate::model::object::{Kind, Object, ObjectId};
use crate::run::rehearse::checkout::settings::Scope;
use crate::run::rehearse::subject::Subject;

pub const WHAT: &str = "This kind accepts any object";
/// Cluster-wide kinds whose name does not say so, for where a `targetNamespace` hides it.
const CLUSTER_WIDE: &str = "GatewayClass VolumeSnapshotClass NodeFeatureRule CiliumLoadBalancerIPPool \
    CiliumL2AnnouncementPolicy CiliumBGPClusterConfig CiliumBGPPeerConfig CiliumBGPAdvertisement \
    CiliumClusterwideNetworkPolicy NodePool EC2NodeClass";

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
        let is_cluster_wide = usage.lacks_namespace
            || kind.strip_prefix("Cluster").is_some_and(|rest| rest.starts_with(char::is_uppercase))
            || CLUSTER_WIDE.split_whitespace().contains(kind.as_str());
        let guessed = if is_cluster_wide { Scope::Cluster } else { Scope::Namespaced };
        let given = subject.settings.crds.get(&format!("{kind}.{group}")).map(Scope::to_string);
        let scope = given.or(real.map(|it| it.text("/spec/scope").into())).unwrap_or(guessed.to_string());
        let mut manifest = crd(kind, group, usage.versions.iter().map(String::as_str), &scope);
        if let Some(real) = real {
            (manifest["metadata"]["name"], manifest["spec"]["names"]) =
                (real.name().into(), real["spec"]["names"].clone());
        }
        manifest
    });
    let manifests = manifests.unique_by(|it| it["metadata"]["name"].to_string());
    let created = try_join_all(manifests.map(|manifest| stand_ins.create(WHAT, manifest)).collect_vec()).await?;
    for crd in created.iter().flatten() {
        lab.activity.until(|| lab.access.backstage.discovery().unserved(crd)).await?;
    }
    Ok(())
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
