//! Finds what earlier commits may have left in the cluster. Flux leaves an object in place when it is told not to
//! prune, and Kubernetes leaves the PVCs of a StatefulSet.

use itertools::Itertools;

use super::cluster::ClusterPlan;
use super::past::Commit;
use crate::model::object::{Kind, Object, ObjectId};
use crate::rehearse::facts::Facts;
use crate::rehearse::record::Leftovers;

/// How many commits are searched.
pub const MAX_COMMITS: usize = 5_000;

/// `log` has the newest commit first, which is the base.
pub fn among(log: &[Commit], is_shallow: bool, plan: &ClusterPlan) -> Leftovers {
    let mut removed = Vec::new();
    for commit in log {
        let (old, new): (Vec<_>, Vec<_>) =
            commit.edits.iter().map(|edit| edit.manifests()).map(|sides| (sides.base, sides.head)).unzip();
        let remaining = new.concat();
        for manifest in old.concat() {
            let successor = remaining.iter().find(|other| other.id() == manifest.id());
            let left = match successor {
                None => may_hold_data(&manifest, &plan.facts).then(|| manifest.id()),
                Some(successor) => former_target(&manifest, successor),
            };
            removed.extend(left.map(|id| (id, commit.id.clone())));
        }
    }
    let documents = plan.own().revisions.base.documents().map(|(_, manifest)| manifest);
    Leftovers {
        removed: removed.into_iter().unique_by(|(id, _)| id.clone()).collect(),
        in_files: documents.filter(|manifest| may_hold_data(manifest, &plan.facts)).map(Object::id).unique().collect(),
        is_complete: !is_shallow && log.len() < MAX_COMMITS,
    }
}

/// A Kustomization or a HelmRelease that has moved its objects, as if it were in the namespace that they left.
fn former_target(before: &Object, after: &Object) -> Option<ObjectId> {
    let moves_them = |field: &&str| !before.text(field).is_empty() && before.text(field) != after.text(field);
    let field = ["/spec/targetNamespace", "/namespace"].into_iter().find(moves_them)?;
    Some(ObjectId { namespace: before.text(field).into(), kind: "Kustomization".into(), ..before.id() })
}

fn may_hold_data(manifest: &Object, facts: &Facts) -> bool {
    let id = manifest.id();
    let is_built_in = !id.group.contains('.') || id.group.ends_with("k8s.io") && !id.group.starts_with("snapshot.");
    if is_built_in || id.is(Kind::KUSTOMIZATION) {
        return id.is(Kind::CLAIM) || !manifest.items("/spec/volumeClaimTemplates").is_empty();
    }
    !facts.is_data_free(&id)
}
