//! Creates what the real cluster has and Flux has not applied in the lab.

use std::collections::BTreeSet;

use anyhow::Result;
use itertools::Itertools;
use serde_json::json;

use super::unless_refused;
use crate::flux::{self, Owner};
use crate::model::object::{Kind, ObjectId, World};
use crate::model::rehearsal::Fact;
use crate::model::snapshot::{ConfigMap, Snapshot};
use crate::rehearse::marks::FROM_SNAPSHOT;
use crate::rehearse::plan::{observed, standing};
use crate::rehearse::play::sealed::SealedLab;
use crate::rehearse::play::stand_ins::variables;

/// Returns whether it created or changed anything.
pub async fn provide(world: &World, lab: &SealedLab) -> Result<bool> {
    let plan = lab.plan();
    let Some(snapshot) = &plan.facts.snapshot else { return Ok(false) };
    if config_maps(snapshot, world, lab).await? || namespaces(snapshot, world, lab).await? {
        return Ok(true);
    }
    if !lab.phase().is_before_the_head() {
        return Ok(false);
    }
    Ok(replicas(snapshot, world, lab).await? || kustomizations(snapshot, world, lab).await)
}

async fn config_maps(snapshot: &Snapshot, world: &World, lab: &SealedLab) -> Result<bool> {
    let holders: BTreeSet<_> = flux::owners(world).flat_map(Owner::value_holders).collect();
    let mut has_acted = false;
    for ConfigMap { id, data, .. } in snapshot.config_maps.iter().filter(|real| holders.contains(&real.id)) {
        let is_from_git = snapshot.object(id).is_some_and(|live| live.applied_by.is_some());
        let is_left_to_git =
            is_from_git && (!lab.phase().is_before_the_head() || variables::written_in_git(id, &lab.plan()).is_some());
        if world.get(id).is_none() && id.is(Kind::CONFIG_MAP) && !is_left_to_git {
            let metadata = json!({"name": id.name, "namespace": id.namespace, "labels": {FROM_SNAPSHOT: ""}});
            let manifest = json!({"apiVersion": "v1", "kind": id.kind, "metadata": metadata, "data": data});
            has_acted |= unless_refused(lab.stand_ins().admin.apply(&manifest.into()).await)?;
            lab.stand_ins().note(Fact::Variables { object: id.clone() });
        }
    }
    Ok(has_acted)
}

/// Creates only the namespaces that Flux reports as missing, since the head may be the first to use a namespace.
async fn namespaces(snapshot: &Snapshot, world: &World, lab: &SealedLab) -> Result<bool> {
    let complaints = flux::owners(world).map(|owner| standing::message(owner.object)).join("\n");
    let names = complaints.split("namespaces \"").skip(1).filter_map(|rest| Some(rest.split_once("\" not found")?.0));
    let missing = names.map(|name| Kind::NAMESPACE.id("", name)).filter(|id| world.get(id).is_none());
    let missing = missing.filter(|id| snapshot.object(id).is_some() && !has_a_parent(id, snapshot)).collect_vec();
    for namespace in &missing {
        lab.stand_ins().namespace(&namespace.name).await?;
    }
    Ok(!missing.is_empty())
}

async fn replicas(snapshot: &Snapshot, world: &World, lab: &SealedLab) -> Result<bool> {
    let mut has_acted = false;
    for set in world.of(Kind::STATEFUL_SET) {
        let Some(replicas) = snapshot.object(&set.id()).and_then(|real| real.replicas) else { continue };
        let fact = Fact::Scaled { object: set.id(), replicas };
        // Scale only once, since Flux resets `replicas` if the base sets that field.
        if set["spec"]["replicas"] != replicas && !lab.stand_ins().ledger.lock().facts.contains(&fact) {
            lab.stand_ins().note(fact);
            let patch = json!({"spec": {"replicas": replicas}});
            has_acted |= unless_refused(lab.stand_ins().admin.merge(&set.id(), &patch).await)?;
        }
    }
    Ok(has_acted)
}

async fn kustomizations(snapshot: &Snapshot, world: &World, lab: &SealedLab) -> bool {
    let mut has_acted = false;
    let readers = observed::readers(snapshot, &lab.plan()).into_keys();
    for id in readers.filter(|id| world.get(id).is_none() && !has_a_parent(id, snapshot)) {
        if let Some(manifest) = snapshot.owner(&id).and_then(observed::manifest_of)
            && lab.gate.apply(&manifest).await.is_ok()
        {
            lab.stand_ins().note(Fact::OnlyInCluster { object: id });
            has_acted = true;
        }
    }
    has_acted
}

/// Whether a Kustomization applied the object in the real cluster. If so, and the lab lacks it, git has dropped it.
fn has_a_parent(id: &ObjectId, snapshot: &Snapshot) -> bool {
    snapshot.object(id).and_then(|live| live.applied_by.as_ref()).is_some_and(|by| by.is(Kind::KUSTOMIZATION))
}
