//! Gives the lab's objects the protections and the suspensions that the real ones have.

use anyhow::Result;
use itertools::Itertools;
use serde_json::{Value, json};

use super::unless_refused;
use crate::flux::kustomize::Kustomizations;
use crate::flux::{self, FluxObject};
use crate::lab::api::found;
use crate::model::object::{Kind, Object, World};
use crate::model::rehearsal::Fact;
use crate::model::snapshot::{self, ConfigMap, Live, PROTECTIONS, Setter, Snapshot};
use crate::rehearse::marks;
use crate::rehearse::play::sealed::SealedLab;

/// Returns the settled world.
pub async fn take_over(lab: &SealedLab) -> Result<World> {
    let (world, plan) = (lab.settle().await?, lab.plan());
    let Some(snapshot) = &plan.facts.snapshot else { return Ok(world) };
    // A controller that saw these patches would reconcile, and put back what git says.
    lab.hold_all(&world).await?;
    lab.settle().await?;
    let written = lab.as_written(&world);
    for object in written.all().filter(|object| !marks::is_stand_in(object)) {
        let id = object.id();
        let Some(real) = snapshot.object(&id) else { continue };
        let mut patch = json!({});
        // A commit since the snapshot may have recreated the object, without what was set by hand.
        let is_current = real
            .applied_by
            .iter()
            .chain([&Kind::NAMESPACE.id("", &id.namespace)])
            .all(|above| plan.facts.is_current_for(above));
        let mut facts = protections(object, real, is_current, snapshot, &mut patch);
        if let Some(real) = snapshot.owner(&id) {
            facts.extend(settings(object, real, is_current, &mut patch));
        }
        let values = snapshot.config_maps.iter().find(|real| real.id == id && (is_current || real.is_edited));
        facts.extend(values.and_then(|real| other_values(object, real)));
        if patch != json!({}) {
            unless_refused(lab.stand_ins().admin.merge(&id, &patch).await)?;
        }
        facts.into_iter().for_each(|fact| lab.stand_ins().note(fact));
    }
    lab.settle().await
}

/// Resumes each Kustomization or HelmRelease that someone suspended by hand. No commit will resume it, so no later
/// rehearsal would show what resuming does.
pub async fn resume(lab: &SealedLab) -> Result<()> {
    let facts = lab.stand_ins().ledger.lock().facts.clone();
    if facts.is_empty() {
        return Ok(());
    }
    let written = lab.as_written(&lab.lab.journal().read().world.clone());
    for fact in facts {
        if let Fact::Suspended { object } = fact
            && written.get(&object).is_some_and(|owner| !owner.is_suspended() && !owner.is_terminating())
        {
            found(lab.stand_ins().admin.merge(&object, &json!({"spec": {"suspend": null}})).await)?;
        }
    }
    Ok(())
}

fn protections(object: &Object, real: &Live, is_current: bool, snapshot: &Snapshot, patch: &mut Value) -> Vec<Fact> {
    let owner = real.applied_by.as_ref().and_then(|id| snapshot.owner(id));
    let is_applied_again = owner.is_some_and(|owner| owner.id.is(Kind::KUSTOMIZATION) && owner.suspended.is_none());
    let mut facts = Vec::new();
    for (key, value) in PROTECTIONS {
        let in_git = [object.label(key), object.annotation(key)]
            .into_iter()
            .flatten()
            .any(|set| set.eq_ignore_ascii_case(value));
        let (id, setting) = (real.id.clone(), format!("{key}: {value}"));
        // Flux does not touch an object that has one of the other two protections.
        let is_undone = is_applied_again && key.ends_with("/prune") && real.protections.len() == 1;
        match real.protections.get(key) {
            None if in_git => {
                ["labels", "annotations"].iter().for_each(|place| patch["metadata"][place][key] = Value::Null);
                facts.push(Fact::Unprotected { object: id, lacks: setting });
            }
            Some(Setter::Kubectl) if !in_git && is_undone => facts.push(Fact::OnlyByKubectl { object: id, setting }),
            Some(Setter::Flux) if !in_git => facts.push(Fact::Dropped { object: id, setting }),
            Some(_) if !in_git && !is_current => facts.push(Fact::MayBeNewer { object: id, had: setting }),
            Some(_) if !in_git => {
                patch["metadata"]["annotations"][key] = value.into();
                facts.push(Fact::Protected { object: id, by: setting });
            }
            _ => {}
        }
    }
    if real.forced && !Kustomizations::is_forced(object) {
        patch["metadata"]["annotations"]["kustomize.toolkit.fluxcd.io/force"] = "enabled".into();
        facts.push(Fact::Forced { object: real.id.clone() });
    }
    facts
}

/// If git and the cluster disagree about pruning, the setting that deletes more counts, since a parent Kustomization
/// would restore the setting in git.
fn settings(object: &Object, real: &snapshot::Owner, is_current: bool, patch: &mut Value) -> Vec<Fact> {
    let (id, mut facts) = (|| real.id.clone(), Vec::new());
    if real.spec.get("prune") == Some(&true.into()) && object["spec"]["prune"] != true {
        patch["spec"]["prune"] = true.into();
        facts.push(Fact::Unprotected { object: id(), lacks: "prune: false".into() });
    }
    if real.spec.get("force") == Some(&true.into()) && object["spec"]["force"] != true {
        patch["spec"]["force"] = true.into();
        facts.push(Fact::Forced { object: id() });
    }
    let policy = real.spec.get("deletionPolicy").and_then(Value::as_str).unwrap_or("MirrorPrune");
    let deletes = ["Delete", "WaitForTermination"].contains(&policy);
    let in_git = object.text("/spec/deletionPolicy");
    if policy != in_git && (deletes || (in_git == "Orphan" && policy != "Orphan")) {
        patch["spec"]["deletionPolicy"] = policy.into();
        facts.push(Fact::Unprotected { object: id(), lacks: "deletionPolicy: Orphan".into() });
    }
    let has_a_parent = flux::owner_of(object).is_some();
    match real.suspended {
        _ if object.is_suspended() && real.suspended.is_none() => {
            facts.push(Fact::Unprotected { object: id(), lacks: "suspend: true".into() });
            patch["spec"]["suspend"] = false.into();
        }
        _ if object.is_suspended() => {}
        Some(Setter::Kubectl) if has_a_parent => {
            facts.push(Fact::OnlyByKubectl { object: id(), setting: "suspend: true".into() });
        }
        Some(Setter::Flux) => facts.push(Fact::Dropped { object: id(), setting: "suspend: true".into() }),
        Some(_) if !is_current => facts.push(Fact::MayBeNewer { object: id(), had: "suspend: true".into() }),
        Some(_) => {
            patch["spec"]["suspend"] = true.into();
            facts.push(Fact::Suspended { object: id() });
        }
        None => {}
    }
    facts
}

/// The lab keeps git's values, and the judge decides whether the difference matters.
fn other_values(object: &Object, real: &ConfigMap) -> Option<Fact> {
    // The snapshot has no login or query in a URL.
    let is_same =
        |key: &str, value: &str| object["data"][key].as_str().is_some_and(|own| own == value || own.contains("://"));
    let keys = real.data.iter().filter(|(key, value)| !is_same(key, value)).map(|(key, _)| key.clone()).collect_vec();
    (!keys.is_empty()).then(|| Fact::OtherValues { object: real.id.clone(), keys })
}
