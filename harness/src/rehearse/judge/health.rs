//! Health checks that can never pass. The lab takes all of them out, since nothing runs in it.

use std::collections::{BTreeMap, BTreeSet};

use super::findings::Findings;
use super::rights;
use super::view::View;
use crate::flux::kustomize::Kustomizations;
use crate::flux::{self, FluxObject, HealthChecks, Ownership};
use crate::model::json::texts;
use crate::model::object::{Kind, Object, ObjectId, World};
use crate::model::rehearsal::{Cause, Doubt, HarmKind};
use crate::rehearse::facts::class_of;
use crate::rehearse::plan::standing::is_at_work;

const NO_PROVISIONER: &str = "kubernetes.io/no-provisioner";

/// For each owner, the owners that have to be Ready before it can be.
type Waits = BTreeMap<ObjectId, BTreeSet<ObjectId>>;

pub fn find(view: &View, findings: &mut Findings) {
    let waits = view.written.map(waits_in);
    // The lab lets no release wait for one that it does not play.
    for release in view.written.head.of(Kind::HELM_RELEASE).filter(|release| view.content_differs(&release.id())) {
        let id = release.id();
        let mut awaited = waits.head.get(&id).into_iter().flatten();
        if let Some(other) = awaited.find(|other| waits_for(other, &id, &waits.head))
            && !waits_for(&id, &id, &waits.base)
        {
            findings.harm(&id, HarmKind::Breaks, Cause::Deadlock { with: other.clone() });
        }
    }
    for after in view.written.head.of(Kind::KUSTOMIZATION).filter(|after| is_at_work(after)) {
        let id = after.id();
        let before = view.written.base.get(&id);
        let checked = checked_by(after);
        let checked_before = before.map(checked_by).unwrap_or_default();

        let is_deadlock = |other: &&ObjectId| {
            let was_so = checked_before.contains(other) && waits_for(other, &id, &waits.base);
            waits_for(other, &id, &waits.head) && !was_so
        };
        if let Some(other) = checked.iter().find(is_deadlock) {
            findings.harm(&id, HarmKind::Breaks, Cause::Deadlock { with: other.clone() });
        }
        let has_new_rules =
            before.is_none_or(|old| old["spec"]["healthCheckExprs"] != after["spec"]["healthCheckExprs"]);
        if has_new_rules && Kustomizations.health_rules(after).is_err() {
            findings.doubt(&id, Doubt::InvalidHealthRule);
        }
        // It has applied all that `wait` checks, so it can read that.
        if after["spec"]["wait"] != true && !checked.is_empty() {
            let reach = rights::namespaces_of(after, &view.written.head, view);
            let reach_before = before.and_then(|before| rights::namespaces_of(before, &view.written.base, view));
            let is_outside = |other: &ObjectId, reach: &Option<BTreeSet<String>>| {
                reach.as_ref().is_some_and(|namespaces| !namespaces.contains(&other.namespace))
            };
            let is_newly_forbidden = |other: &&ObjectId| {
                is_outside(other, &reach) && !(checked_before.contains(other) && is_outside(other, &reach_before))
            };
            if let Some(other) = checked.iter().find(is_newly_forbidden) {
                findings.doubt(&id, Doubt::MayNotRead { checked: other.clone() });
            }
        }
        if after.holds("Ready") {
            checked.iter().for_each(|other| check_presence(&id, other, checked_before.contains(other), view, findings));
        }
    }
}

/// Flux leaves the Kustomization itself out.
fn checked_by(kustomization: &Object) -> BTreeSet<ObjectId> {
    let mut checked = match Kustomizations.health_checks(kustomization) {
        HealthChecks::Listed(listed) => listed.into_iter().collect(),
        HealthChecks::AllThatItApplies | HealthChecks::Written(_) => Kustomizations.inventory(kustomization),
    };
    checked.remove(&kustomization.id());
    checked
}

fn waits_in(written: &World) -> Waits {
    let owners = written.all().filter(|object| flux::is_owner(&object.id()) && is_at_work(object));
    let awaited = |owner: &Object| {
        let mut awaited = if owner.is(Kind::KUSTOMIZATION) { checked_by(owner) } else { BTreeSet::new() };
        awaited.retain(flux::is_owner);
        awaited.extend(flux::dependencies::of(owner).map(|(id, _)| id));
        awaited
    };
    owners.map(|owner| (owner.id(), awaited(owner))).collect()
}

/// Directly, or through others.
fn waits_for(waiting: &ObjectId, awaited: &ObjectId, waits: &Waits) -> bool {
    let (mut seen, mut unvisited) = (BTreeSet::new(), vec![waiting]);
    while let Some(id) = unvisited.pop() {
        unvisited.extend(waits.get(id).into_iter().flatten().filter(|next| seen.insert(*next)));
    }
    seen.contains(awaited)
}

fn check_presence(owner: &ObjectId, checked: &ObjectId, was_checked: bool, view: &View, findings: &mut Findings) {
    let existed = view.live.base.get(checked).is_some();
    match view.live.head.get(checked) {
        None if existed => findings.harm(owner, HarmKind::Breaks, Cause::ChecksHealthOf { gone: checked.clone() }),
        None if !was_checked => findings.doubt(owner, Doubt::NotInGit { needed: checked.clone() }),
        Some(_)
            if !existed
                && flux::is_reconciled(checked)
                && view.versions(checked).head.is_some_and(FluxObject::is_suspended) =>
        {
            findings.harm(owner, HarmKind::Breaks, Cause::StartsSuspended { checked: checked.clone() });
        }
        Some(claim) if claim.is(Kind::CLAIM) && !existed && claim.text("/status/phase") == "Pending" => {
            check_binding(owner, claim, view, findings);
        }
        _ => {}
    }
}

/// A PVC is healthy only once it is bound.
fn check_binding(owner: &ObjectId, claim: &Object, view: &View, findings: &mut Findings) {
    let class_id = Kind::STORAGE_CLASS.id("", class_of(claim));
    let class = view.written.head.get(&class_id);
    let named_volume = view.live.head.get(&Kind::VOLUME.id("", claim.text("/spec/volumeName")));
    let uses_it = |other: &Object| other.id() != claim.id() && texts(&other["spec"]).contains(&claim.name());
    // A chart may mount it under a name that it puts together.
    let may_mount_it =
        |other: &Object| uses_it(other) || (other.is(Kind::HELM_RELEASE) && other.namespace() == claim.namespace());
    let stays_pending = match (named_volume, class) {
        (Some(volume), _) => ["Released", "Bound"].contains(&volume.text("/status/phase")),
        (None, Some(class)) if class["provisioner"] == NO_PROVISIONER && !has_free_volume(claim, view) => true,
        (None, Some(class)) => {
            class["volumeBindingMode"] == "WaitForFirstConsumer" && !view.written.head.all().any(may_mount_it)
        }
        (None, None) => false,
    };
    if stays_pending {
        findings.harm(owner, HarmKind::Breaks, Cause::NeverBound { claim: claim.id() });
    } else if class.is_none() && !class_id.name.is_empty() && !view.facts.reclaim_policy(claim, None).is_known() {
        findings.doubt(owner, Doubt::NotInGit { needed: class_id });
    } else if let Some(needed) = data_source_of(claim).filter(|id| view.live.head.get(id).is_none()) {
        findings.doubt(owner, Doubt::NotInGit { needed });
    }
}

fn has_free_volume(claim: &Object, view: &View) -> bool {
    let mut volumes = view.live.head.of(Kind::VOLUME);
    volumes.any(|volume| class_of(volume) == class_of(claim) && volume.text("/status/phase") == "Available")
}

/// What a PVC is cloned or restored from. The API server fills in this field from `dataSource` too.
fn data_source_of(claim: &Object) -> Option<ObjectId> {
    let [kind, group, name] =
        ["kind", "apiGroup", "name"].map(|key| claim.text(&format!("/spec/dataSourceRef/{key}")).to_owned());
    (!name.is_empty()).then(|| ObjectId { kind, group, namespace: claim.namespace().into(), name })
}
