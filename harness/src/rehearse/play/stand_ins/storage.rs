//! Does the work of a storage driver and of the StatefulSet controller. Kubernetes itself binds and releases.

use std::ops::Range;

use anyhow::Result;
use itertools::Itertools;
use serde_json::{Value, json};

use super::maker::StandIns;
use crate::lab::Lab;
use crate::lab::api::{found, refusal_code};
use crate::model::object::{Kind, Object, ObjectId, World};
use crate::model::rehearsal::StandInKind;
use crate::rehearse::boundary::objects::PROVISIONER;
use crate::rehearse::facts::settings::ReclaimPolicy;
use crate::rehearse::facts::{DEFAULT_CLASS, class_of};
use crate::rehearse::marks::{self, GUESSED};
use crate::rehearse::plan::cluster::ClusterPlan;

const IS_DEFAULT: [&str; 2] =
    ["storageclass.kubernetes.io/is-default-class", "storageclass.beta.kubernetes.io/is-default-class"];
/// A StatefulSet gets PVCs for this many of its first pods and of its last. Those between would show nothing new.
const PODS_AT_EACH_END: u64 = 10;

/// Replaces the classes that scenarios use.
pub async fn set_up(plan: &ClusterPlan, stand_ins: &StandIns) -> Result<()> {
    for class in stand_ins.admin.list(Kind::STORAGE_CLASS).await? {
        stand_ins.admin.delete(&class.id()).await?;
    }
    let is_default = |class: &&Object| {
        class.is(Kind::STORAGE_CLASS) && IS_DEFAULT.iter().any(|key| class.annotation(key) == Some("true"))
    };
    if !plan.manifests().base.iter().any(is_default) {
        create_class(DEFAULT_CLASS, true, plan, stand_ins).await?;
    }
    Ok(())
}

/// Gives a volume to each PVC that has none, once Flux has applied all the classes and volumes of a commit. Returns
/// whether there was any.
pub async fn provision(world: &World, plan: &ClusterPlan, lab: &Lab, stand_ins: &StandIns) -> Result<bool> {
    let is_unbound = |claim: &&Object| {
        let named = Kind::VOLUME.id("", claim.text("/spec/volumeName"));
        claim.text("/status/phase") == "Pending" && !claim.is_terminating() && world.get(&named).is_none()
    };
    let unbound = world.of(Kind::CLAIM).filter(is_unbound).collect_vec();
    let (mut taken, mut provisioned) = (Vec::new(), Vec::new());
    for claim in &unbound {
        let volume = match world.of(Kind::VOLUME).find(|volume| fits(volume, claim) && !taken.contains(&volume.name()))
        {
            Some(volume) => {
                taken.push(volume.name());
                volume.name().to_owned()
            }
            None => {
                provisioned.push(claim.id());
                create_volume(claim, world, plan, stand_ins).await?
            }
        };
        // Kubernetes refuses this if it has just bound the PVC itself.
        match stand_ins.admin.merge(&claim.id(), &json!({"spec": {"volumeName": volume}})).await {
            Err(error) if refusal_code(&error).is_none() => return Err(error),
            _ => {}
        }
    }
    let is_pending = |id: &&ObjectId| stand_ins.live(id).is_some_and(|claim| claim.text("/status/phase") == "Pending");
    lab.activity
        .until(|| async { Ok(provisioned.iter().find(is_pending).map(|id| format!("{id} to be bound"))) })
        .await?;
    Ok(!unbound.is_empty())
}

/// Whether Kubernetes would bind the PVC to this volume from git.
fn fits(volume: &Object, claim: &Object) -> bool {
    let reserved = &volume["spec"]["claimRef"];
    if !claim.text("/spec/volumeName").is_empty()
        || volume.text("/status/phase") == "Bound"
        || !reserved["uid"].is_null()
    {
        return false;
    }
    if !reserved.is_null() {
        return reserved["name"] == claim.name() && reserved["namespace"] == claim.namespace();
    }
    // Without a selector, a class with a provisioner may as well have made a new volume.
    let Some(labels) = claim["spec"]["selector"]["matchLabels"].as_object() else {
        return class_of(claim).is_empty() && class_of(volume).is_empty();
    };
    class_of(volume) == class_of(claim) && labels.iter().all(|(key, value)| volume["metadata"]["labels"][key] == *value)
}

/// Returns its name. The ledger has its reclaim policy, since Kubernetes must not act on that.
async fn create_volume(claim: &Object, world: &World, plan: &ClusterPlan, stand_ins: &StandIns) -> Result<String> {
    let class_name = class_of(claim);
    let class = world.get(&Kind::STORAGE_CLASS.id("", class_name));
    if class.is_none() && !class_name.is_empty() {
        create_class(class_name, false, plan, stand_ins).await?;
    }
    let policy = plan.facts.reclaim_policy(claim, class.filter(|class| !marks::is_stand_in(class)));
    let name = match claim.text("/spec/volumeName") {
        "" => format!("pvc-{}", claim.uid()),
        named => named.into(),
    };
    let mut volume = json!({
        "apiVersion": "v1",
        "kind": Kind::VOLUME.kind,
        "metadata": {"name": name},
        "spec": {
            "capacity": claim["spec"]["resources"]["requests"],
            "accessModes": claim["spec"]["accessModes"],
            "volumeMode": claim["spec"]["volumeMode"],
            "volumeAttributesClassName": claim["spec"]["volumeAttributesClassName"],
            "storageClassName": class_name,
            "persistentVolumeReclaimPolicy": "Retain",
            "claimRef": {"namespace": claim.namespace(), "name": claim.name(), "uid": claim.uid()},
            "csi": {"driver": PROVISIONER, "volumeHandle": name},
        },
    });
    stand_ins.admin.apply(&volume.clone().into()).await?;

    volume["spec"]["persistentVolumeReclaimPolicy"] = policy.value().to_string().into();
    if !policy.is_known() {
        marks::set_label(&mut volume, GUESSED, "");
    }
    stand_ins.note_original(&volume.into());
    let is_kept = policy.value() == ReclaimPolicy::Retain;
    stand_ins.list(if is_kept { StandInKind::KeptVolume } else { StandInKind::ErasedVolume }, claim.id());
    Ok(name)
}

async fn create_class(name: &str, is_default: bool, plan: &ClusterPlan, stand_ins: &StandIns) -> Result<()> {
    let class = json!({
        "apiVersion": "storage.k8s.io/v1",
        "kind": Kind::STORAGE_CLASS.kind,
        "metadata": {"name": name, "annotations": {IS_DEFAULT[0]: is_default.to_string()}},
        "provisioner": format!("{PROVISIONER}/stand-in"),
        "allowVolumeExpansion": plan.facts.storage_class(name).is_none_or(|real| real.allows_expansion),
    });
    stand_ins.create(StandInKind::StorageClass, class).await.map(drop)
}

/// Returns whether there was anything to do.
pub async fn keep_pvcs_of_stateful_sets(world: &World, stand_ins: &StandIns) -> Result<bool> {
    let mut has_acted = false;
    for set in world.of(Kind::STATEFUL_SET).filter(|set| !set.is_terminating()) {
        for template in set.items("/spec/volumeClaimTemplates") {
            has_acted |= keep_pvcs(set, template, world, stand_ins).await?;
        }
    }
    Ok(has_acted)
}

async fn keep_pvcs(set: &Object, template: &Value, world: &World, stand_ins: &StandIns) -> Result<bool> {
    let deletes = |when: &str| set["spec"]["persistentVolumeClaimRetentionPolicy"][when] == "Delete";
    let owner = json!({"apiVersion": "apps/v1", "kind": Kind::STATEFUL_SET.kind, "name": set.name(), "uid": set.uid()});
    let owners: Value = deletes("whenDeleted").then_some(owner).into_iter().collect();
    let prefix = format!("{}-{}-", template["metadata"]["name"].as_str().unwrap_or_default(), set.name());
    let ordinals = ordinals_of(set, deletes("whenScaled"));
    let mut has_acted = false;

    let is_near_an_end =
        |ordinal: &u64| ordinal - ordinals.start < PODS_AT_EACH_END || ordinals.end - ordinal <= PODS_AT_EACH_END;
    for ordinal in ordinals.clone().filter(is_near_an_end) {
        let id = Kind::CLAIM.id(set.namespace(), &format!("{prefix}{ordinal}"));
        if world.get(&id).is_none() {
            let metadata = json!({"name": id.name, "namespace": id.namespace, "ownerReferences": owners});
            let claim = json!({"apiVersion": "v1", "kind": id.kind, "metadata": metadata, "spec": template["spec"]});
            has_acted |= stand_ins.create(StandInKind::StatefulSetPvc, claim).await?.is_some();
        }
    }
    for claim in world.of(Kind::CLAIM).filter(|claim| claim.namespace() == set.namespace() && !claim.is_terminating()) {
        let Some(Ok(ordinal)) = claim.name().strip_prefix(&prefix).map(str::parse::<u64>) else { continue };
        if !ordinals.contains(&ordinal) && deletes("whenScaled") {
            stand_ins.admin.delete_now(&claim.id()).await?;
            has_acted = true;
        } else if claim.parents().any(|uid| uid == set.uid()) != deletes("whenDeleted") {
            found(stand_ins.admin.merge(&claim.id(), &json!({"metadata": {"ownerReferences": owners}})).await)?;
            has_acted = true;
        }
    }
    Ok(has_acted)
}

/// One that is scaled to zero still has the PVC of its first pod, unless scaling down deletes that.
fn ordinals_of(set: &Object, deletes_when_scaled: bool) -> Range<u64> {
    let start = set["spec"]["ordinals"]["start"].as_u64().unwrap_or(0);
    let replicas = set["spec"]["replicas"].as_u64().unwrap_or(1);
    start..start + if deletes_when_scaled { replicas } else { replicas.max(1) }
}
