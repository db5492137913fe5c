//! Takes a cluster back to how it was, by comparing a list of everything with the one made then.
//!
//! Finalizers are stripped and namespaces are finalized by hand, which saves the five seconds that Kubernetes waits.

use std::collections::{HashMap, HashSet};

use anyhow::{Result, ensure};
use futures::{StreamExt, TryStreamExt, stream};

use crate::lab::Activity;
use crate::lab::api::{Api, METADATA_ONLY, found, get, items};
use crate::model::object::{Kind, Object, ObjectId};

const EVENT: Kind = Kind::new("Event", "");
const SIDE_BY_SIDE: usize = 16;
/// Beyond this, a new cluster is the quicker way.
const MAX_STRAYS: usize = 2000;

/// The resource version of each object, by UID.
#[derive(Default)]
pub struct Baseline(HashMap<String, (ObjectId, u64)>);

/// Kubernetes changes these by itself, so they cannot be compared.
fn is_kubernetes_own(id: &ObjectId) -> bool {
    ["kube-system", "kube-node-lease", "kube-public", "local-path-storage"].contains(&id.namespace.as_str())
        || ["flowcontrol.apiserver.k8s.io", "apiregistration.k8s.io", "certificates.k8s.io", "events.k8s.io"]
            .contains(&id.group.as_str())
        || ["Node", "CSINode", "IPAddress", "ServiceCIDR"].contains(&id.kind.as_str())
        || (id.kind == "ClusterRole" && ["admin", "edit", "view"].contains(&id.name.as_str()))
        || (id.namespace == "default" && ["default", "kube-root-ca.crt", "kubernetes"].contains(&id.name.as_str()))
}

/// Whether a write to this object may outlast a reset. Admission follows its configuration only with a delay.
pub fn is_beyond_reach(id: &ObjectId) -> bool {
    is_kubernetes_own(id) || id.group == "admissionregistration.k8s.io"
}

impl Baseline {
    pub async fn take(api: &Api) -> Result<Self> {
        let lasting = census(api).await?.into_iter().filter(|(id, _)| !id.is(EVENT));
        Ok(Self(lasting.map(|(id, object)| (object.uid().into(), (id, object.resource_version()))).collect()))
    }

    /// Deletes what is new or changed, and returns what is then missing.
    pub async fn restore(&self, api: &Api, has_controllers: bool, activity: &Activity) -> Result<Vec<ObjectId>> {
        activity.wait_for("the cluster to be reset");
        let mut doomed = HashSet::new();
        loop {
            let is_kept = |(_, live): &(ObjectId, Object)| {
                self.0.get(live.uid()).is_some_and(|(_, version)| *version == live.resource_version())
            };
            let (kept, strays): (Vec<_>, Vec<_>) = census(api).await?.into_iter().partition(is_kept);
            ensure!(strays.len() <= MAX_STRAYS, "too much is left");
            let (namespaces, others): (Vec<_>, Vec<_>) = strays.into_iter().partition(|(id, _)| id.is(Kind::NAMESPACE));
            let mut is_clean = others.iter().all(|(id, _)| id.is(EVENT) && id.namespace == "default");

            // First, so that nothing new is admitted to them.
            for (id, namespace) in &namespaces {
                if !namespace.is_terminating() {
                    ensure!(!self.0.contains_key(namespace.uid()), "{id} has changed");
                    // Without its finalizer the namespace controller leaves it alone. Once that has begun to empty
                    // a namespace, it goes on in the next lab's of the same name.
                    api.finalize(id).await?;
                    doomed.insert(id.clone());
                    is_clean = false;
                }
                purge(api, id, namespace).await?;
            }
            let purges: Vec<_> = others.iter().map(|(id, object)| purge(api, id, object)).collect();
            stream::iter(purges).buffer_unordered(SIDE_BY_SIDE).try_collect::<()>().await?;

            let is_ours = |id| !has_controllers || doomed.contains(id);
            // Without controllers nothing can have come back since the list was made.
            if (is_clean || !has_controllers) && namespaces.iter().all(|(id, _)| is_ours(id)) {
                for (id, _) in &namespaces {
                    api.finalize(id).await?;
                }
                if is_clean || !others.iter().any(|(id, _)| id.is(Kind::CRD)) {
                    return Ok(self.missing_from(&kept));
                }
            }
        }
    }

    fn missing_from(&self, live: &[(ObjectId, Object)]) -> Vec<ObjectId> {
        let mut missing = self.0.clone();
        live.iter().for_each(|(_, object)| drop(missing.remove(object.uid())));
        missing.into_values().map(|(id, _)| id).collect()
    }
}

async fn purge(api: &Api, id: &ObjectId, object: &Object) -> Result<()> {
    if !object.is_terminating() || id.is(Kind::POD) {
        api.delete_now(id).await?;
    }
    // A CRD's own finalizer is what deletes its resources.
    if object.finalizers().next().is_some()
        && !(id.is(Kind::CRD) && object.finalizers().all(|it| it.ends_with(".k8s.io")))
    {
        api.strip_finalizers(id).await?;
    }
    Ok(())
}

/// The metadata of every object that a lab could have made or changed.
async fn census(api: &Api) -> Result<Vec<(ObjectId, Object)>> {
    let resources = api.resources().await?;
    let list = |resource: crate::lab::Resource| async move {
        let list = found(get(api.client(), &resource.path(""), METADATA_ONLY).await)?.unwrap_or_default();
        anyhow::Ok(items(list).into_iter().map(|item| (resource.id_of(&item), item)).collect::<Vec<_>>())
    };
    let lists: Vec<_> = resources.into_iter().filter(|resource| resource.watchable).map(list).collect();
    let all: Vec<_> = stream::iter(lists).buffer_unordered(SIDE_BY_SIDE).try_concat().await?;
    Ok(all.into_iter().filter(|(id, _)| !is_kubernetes_own(id)).collect())
}
