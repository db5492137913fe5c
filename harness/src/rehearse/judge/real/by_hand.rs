//! What the change does to the objects, the references and the fields that the real cluster has and git does not.

use crate::flux;
use crate::model::json::texts;
use crate::model::object::{Kind, ObjectId, fields};
use crate::model::rehearsal::{Action, Cause, Doubt, HarmKind};
use crate::model::snapshot::{Live, Snapshot};
use crate::rehearse::judge::findings::Findings;
use crate::rehearse::judge::unplayed::{self, Unplayed, input_differs};
use crate::rehearse::judge::view::View;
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
        let inventory = snapshot.owner(&real.id).into_iter().flat_map(|owner| &owner.inventory);
        let is_reached =
            observation.readers.contains(&real.id) || inventory.into_iter().any(|id| findings.changes.contains_key(id));
        if is_reached && !is_in_the_lab {
            findings.doubt(&real.id, Doubt::OnlyInCluster);
        } else if let Some(needed) = right_at_stake(real, findings).filter(|_| !is_in_the_lab) {
            findings.doubt(&real.id, Doubt::NeedsInCluster { needed });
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

/// Any edited or deleted RBAC object may matter, since the snapshot does not say who is bound to which role.
fn right_at_stake(real: &Live, findings: &Findings) -> Option<ObjectId> {
    if !flux::is_owner(&real.id) || !real.needs.iter().any(|id| id.is(Kind::SERVICE_ACCOUNT)) {
        return None;
    }
    let mut changes = findings.changes.values().filter(|change| change.action != Action::Create);
    Some(changes.find(|change| change.object.group == "rbac.authorization.k8s.io")?.object.clone())
}
