//! What the change does to the objects, the references and the fields that the real cluster has and git does not.

use crate::flux;
use crate::model::json::texts;
use crate::model::object::{Kind, ObjectId, fields};
use crate::model::rehearsal::{Action, Cause, Changed, Doubt, HarmKind};
use crate::model::snapshot::{Live, Owner, Snapshot};
use crate::model::version::Controller;
use crate::rehearse::judge::findings::Findings;
use crate::rehearse::judge::unplayed::{self, Unplayed, input_differs};
use crate::rehearse::judge::view::View;
use crate::rehearse::plan::kinds;
use crate::rehearse::record::Observation;

/// The lab takes some of these fields from the snapshot, and the others decide nothing.
const SETTLED_FIELDS: [&str; 7] =
    ["prune", "deletionPolicy", "force", "suspend", "interval", "retryInterval", "timeout"];

pub fn find(snapshot: &Snapshot, observation: &Observation, view: &View, unplayed: &Unplayed, findings: &mut Findings) {
    for real in &snapshot.objects {
        let is_in_the_lab = view.live.base.get(&real.id).is_some();
        if is_in_the_lab && let Some(field) = deciding_field(real, snapshot, observation, view) {
            findings.doubt(&real.id, Doubt::SetByHand { field: field.clone() });
        }
        if real.needs.is_empty()
            || is_deleted(&real.id, findings)
            || (!is_in_the_lab && may_be_dropped(real, view, unplayed))
        {
            continue;
        }
        check_needs(real, snapshot, view, findings);
        if let Some(owner) = snapshot.owner(&real.id).filter(|_| !is_in_the_lab) {
            let mut changed = findings.changes.values();
            if observation.readers.contains(&real.id) {
                findings.doubt(&real.id, Doubt::OnlyInCluster);
            } else if let Some(change) = changed.find(|change| bears_on(change, owner, real, view)) {
                findings.doubt(&real.id, Doubt::NeedsInCluster { needed: change.object.clone() });
            }
        }
    }
    check_new_inputs(snapshot, view, findings);
}

/// Whether the changed object may decide if an owner that the lab lacks can apply its objects.
fn bears_on(change: &Changed, owner: &Owner, real: &Live, view: &View) -> bool {
    let id = &change.object;
    let is_new = change.action == Action::Create;
    let defined = view.written.base.get(id).filter(|_| id.is(Kind::CRD)).and_then(kinds::defined_by);
    let has_an_account = real.needs.iter().any(|needed| needed.is(Kind::SERVICE_ACCOUNT));
    let is_in_its_namespace = || owner.inventory.iter().any(|applied| applied.namespace == id.namespace);
    match (id.group.as_str(), id.kind.as_str()) {
        _ if owner.inventory.contains(id) => true,
        ("admissionregistration.k8s.io", _) => change.action != Action::Delete,
        // The snapshot does not say who is bound to which role.
        ("rbac.authorization.k8s.io", _) => has_an_account && !is_new,
        ("", "ResourceQuota" | "LimitRange") => change.action != Action::Delete && is_in_its_namespace(),
        _ if id.is(Kind::CRD) => owner.inventory.iter().any(|applied| Some(kinds::kind_of(applied)) == defined),
        _ => Controller::ALL.into_iter().any(|controller| *id == flux::deployment_id(controller)),
    }
}

/// A snapshot has the values of a ConfigMap only if Flux was reading them already.
fn check_new_inputs(snapshot: &Snapshot, view: &View, findings: &mut Findings) {
    for owner in flux::owners(&view.written.head) {
        let is_unseen =
            |id: &ObjectId| snapshot.object(id).is_some() && view.live.head.get(id).is_none() && !view.is_lost(id);
        let needed = owner.value_holders().into_iter().find(is_unseen);
        if let Some(needed) = needed.filter(|_| view.content_differs(&owner.id())) {
            findings.doubt(&owner.id(), Doubt::NeedsInCluster { needed });
        }
    }
}

/// Whether a parent in git may have pruned the object since the snapshot.
fn may_be_dropped(real: &Live, view: &View, unplayed: &Unplayed) -> bool {
    let is_played = |parent: &ObjectId| view.live.base.get(parent).is_some() && !unplayed.contains_key(parent);
    real.applied_by.as_ref().is_some_and(is_played) && (!view.facts.is_current_for(&real.id) || !view.stages.is_empty())
}

fn check_needs(real: &Live, snapshot: &Snapshot, view: &View, findings: &mut Findings) {
    let is_suspended = snapshot.owner(&real.id).is_some_and(|owner| owner.suspended.is_some());
    for needed in real.needs.iter().filter(|needed| is_beyond_the_lab(real, needed, view)) {
        let is_gone = is_deleted(needed, findings);
        let may_be_optional = needed.is(Kind::CONFIG_MAP) || needed.is(Kind::SECRET);
        if is_gone && !is_suspended && !may_be_optional {
            findings.harm(&real.id, HarmKind::Breaks, Cause::LosesInCluster { needed: needed.clone() });
        // An update of a dependency matters only if it breaks the dependency, which is a harm by itself.
        } else if is_gone || (!flux::is_owner(needed) && input_differs(needed, view) && !is_played(real, needed, view))
        {
            findings.doubt(&real.id, Doubt::NeedsInCluster { needed: needed.clone() });
        }
    }
}

/// Whether the real cluster may still have this reference, and the lab has not seen its target go.
fn is_beyond_the_lab(real: &Live, needed: &ObjectId, view: &View) -> bool {
    if is_played(real, needed, view) {
        return !view.is_lost(needed);
    }
    let is_all_from_git =
        view.written.base.get(&real.id).is_some() && real.applied_by.is_some() && real.set_by_hand.is_empty();
    !is_all_from_git
}

fn is_played(real: &Live, needed: &ObjectId, view: &View) -> bool {
    view.written.base.get(&real.id).is_some_and(|object| texts(&object["spec"]).contains(&needed.name.as_str()))
}

/// A field that was set by hand, and that may decide what the change does to the object or through it.
fn deciding_field<'s>(
    real: &'s Live,
    snapshot: &Snapshot,
    observation: &Observation,
    view: &View,
) -> Option<&'s String> {
    let in_git = view.written.base.get(&real.id).filter(|_| !real.set_by_hand.is_empty())?;
    let Some(owner) = snapshot.owner(&real.id) else {
        let decides_data = |field: &&String| {
            field.starts_with("/spec/persistentVolumeClaimRetentionPolicy") || view.facts.decides_data(&real.id, field)
        };
        return real.set_by_hand.iter().find(decides_data).filter(|_| view.content_differs(&real.id));
    };
    let is_reached =
        view.is_lost(&real.id) || unplayed::trigger(&real.id, view).is_some() || observation.readers.contains(&real.id);
    let matters =
        |pointer: &&String| !SETTLED_FIELDS.iter().any(|field| fields::is_within(pointer, &format!("/spec/{field}")));
    // If no parent applies the object, a person has set all its fields, so only a difference from the base counts.
    let differs = |pointer: &&String| {
        let written = in_git.pointer(pointer).or_else(|| view.live.base.get(&real.id)?.pointer(pointer));
        let kept =
            pointer.strip_prefix("/spec/").filter(|field| *field != "path").and_then(|field| owner.spec.get(field));
        real.applied_by.is_some() || written.is_none_or(|written| kept.is_some_and(|kept| kept != written))
    };
    real.set_by_hand.iter().filter(matters).find(differs).filter(|_| is_reached)
}

fn is_deleted(id: &ObjectId, findings: &Findings) -> bool {
    findings.changes.get(id).is_some_and(|change| change.action == Action::Delete)
}
